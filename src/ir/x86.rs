//! What printing allocated x86-64 assembly needs beyond the templates: the size of each operand, and
//! where the spill slots are while the program itself moves `%rsp` and `%rbp`.
//!
//! The generated prologue allocates a frame, and the program's own stack grows below it. A *depth*
//! is a distance in bytes below the lowest address of that frame.

use cranelift_entity::PrimaryMap;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::{Function, Inst, InstOrigin};

pub const REGISTER_BYTES: u8 = 8;

/// The names of the low 1, 2, 4 and 8 bytes of each general-purpose register.
const REGISTER_NAMES: [[&str; 4]; 16] = [
    ["al", "ax", "eax", "rax"],
    ["bl", "bx", "ebx", "rbx"],
    ["cl", "cx", "ecx", "rcx"],
    ["dl", "dx", "edx", "rdx"],
    ["sil", "si", "esi", "rsi"],
    ["dil", "di", "edi", "rdi"],
    ["bpl", "bp", "ebp", "rbp"],
    ["spl", "sp", "esp", "rsp"],
    ["r8b", "r8w", "r8d", "r8"],
    ["r9b", "r9w", "r9d", "r9"],
    ["r10b", "r10w", "r10d", "r10"],
    ["r11b", "r11w", "r11d", "r11"],
    ["r12b", "r12w", "r12d", "r12"],
    ["r13b", "r13w", "r13d", "r13"],
    ["r14b", "r14w", "r14d", "r14"],
    ["r15b", "r15w", "r15d", "r15"],
];

/// Returns the 64-bit register that is or contains `name`, and the size of `name` in bytes.
pub fn find_register(name: &str) -> Option<(&'static str, u8)> {
    REGISTER_NAMES.iter().find_map(|names| {
        let index = names.iter().position(|&candidate| candidate == name)?;
        Some((names[3], 1 << index))
    })
}

/// Returns the name of the low `bytes` bytes of the 64-bit register `full_name`.
pub fn find_sub_register(full_name: &str, bytes: u8) -> Option<&'static str> {
    let names = REGISTER_NAMES.iter().find(|names| names[3] == full_name)?;
    Some(names[bytes.ilog2() as usize])
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FunctionInfo {
    pub is_global: bool,
    /// Whether the program overwrites the `%rbp` of the generated prologue.
    pub writes_frame_pointer: bool,
    /// The bytes that the program addresses below the `%rbp` of the generated prologue.
    pub local_bytes: u32,
    /// Indexed by the ids that the parser assigned: see [`Function::origin`].
    pub insts: PrimaryMap<Inst, InstInfo>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct InstInfo {
    /// Valid just before the instruction.
    pub frame_base: FrameBase,
    /// Whether the memory operand is at or above the return address. The generated frame then lies
    /// between it and its base register.
    pub accesses_caller_frame: bool,
    pub operand_sizes: OperandSizes,
}

/// A register whose distance from the generated frame is the same on every path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FrameBase {
    StackPointer {
        depth: i64,
    },
    /// `%rbp`, as the program has set it.
    FramePointer {
        depth: i64,
    },
    /// `%rbp`, as the generated prologue has set it.
    Prologue,
}

/// How many low bytes of its operands an instruction accesses.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OperandSizes {
    /// Missing trailing entries are whole registers.
    pub uses: SmallVec<u8, 4>,
    pub defs: u8,
}

impl Default for OperandSizes {
    fn default() -> Self {
        Self { uses: SmallVec::new(), defs: REGISTER_BYTES }
    }
}

impl OperandSizes {
    pub fn use_bytes(&self, index: usize) -> u8 {
        self.uses.get(index).copied().unwrap_or(REGISTER_BYTES)
    }

    /// `index` must be greater than in any earlier call.
    pub fn set_use_bytes(&mut self, index: usize, bytes: u8) {
        self.uses.resize(index, REGISTER_BYTES);
        self.uses.push(bytes);
    }
}

impl Function {
    /// `None` unless `inst` is in x86 source text.
    pub fn get_x86_inst_info(&self, inst: Inst) -> Option<&InstInfo> {
        match self.origin(inst) {
            InstOrigin::Source(source) => self.x86.as_ref()?.insts.get(source),
            InstOrigin::Synthetic(_) => None,
        }
    }
}
