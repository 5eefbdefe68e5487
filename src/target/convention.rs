//! Calling conventions. [`crate::ir::Function::assign_abi_locations`] applies them.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::Register;

/// Argument and result locations. Values without a register are passed on the stack, in order.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CallingConvention {
    pub abi: Abi,
    /// The registers of each bank are assigned in this order.
    pub arguments: SmallVec<Register, 16>,
    /// Replaces `arguments` under LLVM's `fastcc`, unless it is empty.
    pub fastcc_arguments: SmallVec<Register, 32>,
    pub results: SmallVec<Register, 4>,
    /// The registers of x87 results. They are not allocatable.
    pub x87_results: SmallVec<Register, 2>,
    /// Holds the address of a result in memory. If `None`, that is an ordinary argument.
    pub result_address: Option<Register>,
    /// Holds the target address of an indirect call.
    pub callee: Option<Register>,
    /// Holds the environment of a closure, which the ABIs call the static chain.
    pub environment: Option<Register>,
    /// Whether a float is passed as an integer if it is variadic or no float register remains.
    pub floats_as_integers: bool,
    /// The operations that are library calls, because the machine has no instruction for them.
    pub library_operations: SmallVec<OptionalOperation, 4>,
}

/// Selects the rules for values that do not simply take the next register of their bank.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Abi {
    /// A declared machine, which has no such rules.
    #[default]
    Custom,
    SystemV,
    Aapcs64,
    RiscV,
}

/// An operation that is an instruction on some machines and a library call on others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum OptionalOperation {
    /// `floor`, `ceil`, `trunc`, `round` and `rint`.
    Rounding,
    /// `nearbyint`, which must not raise the inexact exception.
    NearbyInt,
    FusedMultiplyAdd,
    /// Arithmetic on, or a conversion of, a 16-bit float.
    HalfPrecision,
}
