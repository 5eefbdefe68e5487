//! What a reader states about an argument beyond its [`ValueType`], independently of the machine.

use serde::{Deserialize, Serialize};

use crate::ir::ValueType;

/// Applies to the next argument, unless the variant says otherwise. Only the built-in ABIs have
/// rules for these; on a declared machine each operand is an ordinary argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum PassingRule {
    /// The next two arguments are the halves of one integer, low half first. `is_i128` is false for
    /// a narrower integer and for a member of an aggregate, which LLVM treats differently.
    Pair { is_i128: bool },
    /// The next `length` arguments are the elements of one array.
    Array { length: u8, element: ValueType },
    /// The x87's 80-bit float.
    X87Float,
    /// A 128-bit float.
    Float128,
    /// A vector that fits one 16-byte register.
    Vector,
    /// A type whose passing depends on processor features or on the code generator.
    TargetDependent,
    /// The address at which the callee stores its result: LLVM's `sret`.
    ResultAddress,
    /// The address of an object that is copied among the stack arguments: LLVM's `byval`.
    ByVal { bytes: u32, alignment: u32 },
    /// The address of a C structure or union that is passed by value: QBE's `:type`.
    Structure(StructureLayout),
    /// The callee returns this structure, which may take a hidden argument. It precedes all others.
    StructureResult(StructureLayout),
    /// All further arguments follow LLVM's `fastcc`.
    FastCc,
}

/// The properties by which the C ABIs classify a structure or a union.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StructureLayout {
    pub bytes: u32,
    pub alignment: u32,
    /// System V: the classes of its eightbytes, or `None` for class MEMORY.
    pub eightbytes: Option<RegisterCounts>,
    /// AAPCS64: the number of members of a homogeneous floating-point aggregate, or else 0.
    pub homogeneous_count: u8,
    /// RISC-V: its fields, if it has at most two and one of them is a float.
    pub flattened_counts: Option<RegisterCounts>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RegisterCounts {
    pub integer: u8,
    pub float: u8,
}
