//! What allocation needs to know about each of LLVM's instructions and intrinsics.

use crate::ir::Operator;
use crate::syntax::errors::suggest_similar_name;

/// How an instruction's operands are written, and which type its result has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InstFormat {
    /// `T a, b`, giving `T`.
    Binary,
    /// `T a, b`, giving `i1` or a vector of it.
    Compare,
    /// `T a to U`, giving `U`.
    Cast,
    /// Typed operands. The result has the type at this index among them.
    SameAsOperand(usize),
    Alloca,
    ElementPointer,
    ExtractElement,
    Shuffle,
    /// `extractvalue` or `insertvalue`.
    MemberAccess,
    CompareExchange,
    Phi,
    Call,
    NoResult,
    Jump,
    /// Holds the help text of the error.
    Unsupported(&'static str),
}

const FORMATS: [(InstFormat, &[&str]); 17] = [
    (InstFormat::SameAsOperand(0), &["load", "fneg", "freeze", "insertelement", "landingpad"]),
    (InstFormat::Jump, &["br", "ret", "switch", "unreachable", "resume", "indirectbr"]),
    (InstFormat::ElementPointer, &["getelementptr"]),
    (InstFormat::Call, &["call", "tail", "notail", "invoke", "callbr"]),
    (InstFormat::NoResult, &["store", "fence"]),
    (InstFormat::Compare, &["icmp", "fcmp"]),
    (InstFormat::Phi, &["phi"]),
    (
        InstFormat::Cast,
        &[
            "bitcast",
            "zext",
            "sext",
            "trunc",
            "ptrtoint",
            "inttoptr",
            "ptrtoaddr",
            "addrspacecast",
            "fpext",
            "fptrunc",
            "fptosi",
            "fptoui",
            "sitofp",
            "uitofp",
        ],
    ),
    (
        InstFormat::Binary,
        &[
            "add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr", "sdiv", "udiv", "srem",
            "urem", "fadd", "fsub", "fmul", "fdiv", "frem",
        ],
    ),
    (InstFormat::SameAsOperand(1), &["select", "atomicrmw", "va_arg"]),
    (InstFormat::Alloca, &["alloca"]),
    (InstFormat::MemberAccess, &["extractvalue", "insertvalue"]),
    (InstFormat::Shuffle, &["shufflevector"]),
    (InstFormat::ExtractElement, &["extractelement"]),
    (InstFormat::CompareExchange, &["cmpxchg"]),
    (
        InstFormat::Unsupported("a guaranteed tail call reuses the frame: write `tail`"),
        &["musttail"],
    ),
    (
        InstFormat::Unsupported(
            "it belongs to Windows funclets: compile for Linux, which uses `landingpad`",
        ),
        &["catchswitch", "catchpad", "catchret", "cleanuppad", "cleanupret"],
    ),
];

pub fn find_format(opcode: &str) -> Option<InstFormat> {
    FORMATS.iter().find(|(_, opcodes)| opcodes.contains(&opcode)).map(|&(format, _)| format)
}

pub fn suggest_opcode(opcode: &str) -> Option<String> {
    suggest_similar_name(opcode, FORMATS.iter().flat_map(|(_, opcodes)| opcodes.iter().copied()))
}

pub fn find_operator(opcode: &str) -> Option<Operator> {
    Some(match opcode {
        "add" | "mul" | "and" | "or" | "xor" | "fadd" | "fmul" => Operator::Commutative,
        "sub" | "fsub" | "fdiv" | "fneg" => Operator::NonCommutative,
        "sdiv" | "udiv" => Operator::Divide,
        "srem" | "urem" => Operator::Remainder,
        "shl" | "lshr" | "ashr" => Operator::Shift,
        _ => return None,
    })
}

/// Whether `opcode` preserves the bits when its operand and result have the same `ValueType`.
pub fn is_noop_cast(opcode: &str) -> bool {
    matches!(opcode, "bitcast" | "freeze" | "ptrtoint" | "inttoptr" | "ptrtoaddr")
}

/// How a `call` is lowered to machine code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CalleeKind<'a> {
    Function,
    Assembly,
    /// An intrinsic that becomes instructions or a library call, with its family, such as `sin`.
    Intrinsic(&'a str),
    /// An intrinsic whose operands must exist, in registers or in slots.
    KeepAlive,
    /// An intrinsic that only informs the optimizer or the debugger.
    NoCode,
    Statepoint,
    StatepointResult,
    Relocate,
    Unsupported,
}

pub fn classify_callee(callee: &str) -> CalleeKind<'_> {
    let Some(name) = callee.strip_prefix("@llvm.") else {
        return if callee == "asm" { CalleeKind::Assembly } else { CalleeKind::Function };
    };
    let name = name.trim_start_matches("experimental.").trim_start_matches("constrained.");
    let mut words = name.split('.');
    match (words.next().unwrap_or(""), words.next().unwrap_or("")) {
        (
            "dbg" | "lifetime" | "assume" | "invariant" | "noalias" | "donothing" | "sideeffect"
            | "pseudoprobe" | "var" | "codeview" | "va_end",
            _,
        ) => CalleeKind::NoCode,
        ("fake" | "stackmap", _) => CalleeKind::KeepAlive,
        ("gc", "statepoint") => CalleeKind::Statepoint,
        ("gc", "result") => CalleeKind::StatepointResult,
        ("gc", "relocate") => CalleeKind::Relocate,
        ("deoptimize" | "objc" | "clear_cache", _) => CalleeKind::Function,
        ("eh", "typeid") => CalleeKind::Intrinsic("typeid"),
        (
            "eh"
            | "seh"
            | "coro"
            | "patchpoint"
            | "guard"
            | "call"
            | "localescape"
            | "gcroot"
            | "read_register"
            | "read_volatile_register"
            | "write_register",
            _,
        ) => CalleeKind::Unsupported,
        (_, "inline") => CalleeKind::Intrinsic("inline"),
        (family, _) => CalleeKind::Intrinsic(family),
    }
}
