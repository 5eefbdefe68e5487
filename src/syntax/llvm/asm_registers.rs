//! Translates the register names of LLVM's constraints to those of the built-in machines.
//!
//! An unknown name is kept. It is an error unless the machine has such a register.

use crate::target::Target;

const X86_REGISTERS: [[&str; 5]; 8] = [
    ["rax", "eax", "ax", "al", "ah"],
    ["rbx", "ebx", "bx", "bl", "bh"],
    ["rcx", "ecx", "cx", "cl", "ch"],
    ["rdx", "edx", "dx", "dl", "dh"],
    ["rsi", "esi", "si", "sil", "sil"],
    ["rdi", "edi", "di", "dil", "dil"],
    ["rbp", "ebp", "bp", "bpl", "bpl"],
    ["rsp", "esp", "rsp", "spl", "spl"],
];

/// The ABI names of `x0` to `x31`, and of `f0` to `f31`.
const RISCV_INTEGER_REGISTERS: &str = "zero ra sp gp tp t0 t1 t2 s0 s1 a0 a1 a2 a3 a4 a5 a6 a7 \
    s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 t3 t4 t5 t6";
const RISCV_FLOAT_REGISTERS: &str = "ft0 ft1 ft2 ft3 ft4 ft5 ft6 ft7 fs0 fs1 fa0 fa1 fa2 fa3 fa4 \
    fa5 fa6 fa7 fs2 fs3 fs4 fs5 fs6 fs7 fs8 fs9 fs10 fs11 ft8 ft9 ft10 ft11";

/// State that holds no allocated value. The return address is always saved with the frame pointer.
const UNALLOCATED_STATE: &str = "memory cc flags eflags dirflag fpsr fpcr fpsw mxcsr redzone nzcv \
    ffr lr x30 ra vl vtype vxsat vxrm fflags frm st";

/// Splits `xmm12` into `xmm` and 12.
fn split_number(name: &str) -> Option<(&str, usize)> {
    let (prefix, digits) = name.split_at(name.find(|c: char| c.is_ascii_digit())?);
    Some((prefix, digits.parse().ok()?))
}

pub fn translate_register(name: &str, architecture: Option<Target>) -> String {
    let name = name.to_ascii_lowercase();
    let find_riscv_name = |names: &str, number| names.split(' ').nth(number).map(str::to_owned);
    let translated_name = match (architecture, split_number(&name)) {
        (Some(Target::Riscv64), Some(("x", number))) => {
            find_riscv_name(RISCV_INTEGER_REGISTERS, number)
        }
        (Some(Target::Riscv64), Some(("f", number))) => {
            find_riscv_name(RISCV_FLOAT_REGISTERS, number)
        }
        (Some(Target::Riscv64), _) => None,
        (_, Some(("w", number))) => Some(format!("x{number}")),
        (_, Some(("b" | "h" | "d" | "q" | "z", number)))
        | (Some(Target::Aarch64), Some(("s", number))) => Some(format!("v{number}")),
        (_, Some(("ymm" | "zmm", number))) => Some(format!("xmm{number}")),
        _ => match split_number(name.trim_end_matches(['b', 'w', 'd'])) {
            Some(("r", number)) => Some(format!("r{number}")),
            _ => X86_REGISTERS
                .iter()
                .find(|names| names.contains(&&*name))
                .map(|names| names[0].to_owned()),
        },
    };
    translated_name.unwrap_or(name)
}

/// Returns `None` for a register in which the built-in machine allocates nothing.
pub fn translate_clobber(name: &str, architecture: Option<Target>) -> Option<String> {
    let name = translate_register(name, architecture);
    let is_unallocated = match (architecture, split_number(&name)) {
        (_, Some(("st" | "mm" | "k" | "tmm", _) | ("xmm", 16..)))
        | (Some(Target::Aarch64), Some(("p", _)))
        | (Some(Target::Riscv64), Some(("v", _))) => true,
        _ => name.starts_with("st(") || UNALLOCATED_STATE.split(' ').any(|state| state == name),
    };
    (!is_unallocated).then_some(name)
}
