//! The allocator's IR: functions made of blocks of instructions that use and define values.
//!
//! There are no opcodes. An instruction consists of operands, an [`InstKind`] and a print template.

mod abi;
mod builder;
mod clobbers;
mod constraints;
mod control;
mod exercise;
mod function;
mod instruction;
mod module;
mod pin;
mod point;
pub mod semantics;
mod source;
mod tables;
pub mod template;
mod value_type;
mod verifier;
pub mod x86;

pub use crate::target::Bank;
pub use abi::{
    AbiAssignment, AbiLocation, PassingRule, RegisterCounts, StructureLayout, UnsupportedFeature,
};
pub use builder::{FunctionBuilder, Label, NewInstruction};
pub use constraints::{Hint, OpcodeKind, OperandAnnotation, OperandRef, Operator, RegisterName};
pub use control::ControlTransfer;
pub use exercise::Exercise;
pub use function::{Function, MAX_BLOCK_FREQUENCY};
pub use instruction::{
    InstKind, InstOrigin, Instruction, Operand, OperandConstraint, StackWordOffset, SyntheticInst,
};
pub use module::{Module, UnparsedFunction};
pub use pin::{PinDirective, PinnedLocation};
pub use point::{Point, Range};
pub use semantics::Semantics;
pub use source::{ListingSyntax, RunConventions, SourceKind};
pub use tables::{EdgeData, OperandSite, PhiInput};
pub use value_type::{SlotPool, ValueType};
pub use verifier::{Stage, debug_assert_valid, verify_function};

/// Declares a typed 32-bit index into one of the flat tables.
macro_rules! id {
    ($(#[$doc:meta])* $name:ident, $prefix:literal) => {
        $(#[$doc])*
        #[derive(
            Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
        )]
        pub struct $name(u32);
        cranelift_entity::entity_impl!($name, $prefix);
    };
}
pub(crate) use id;

id! {
    /// A virtual register. It may have more than one def.
    Value, "v"
}
id! {
    /// A basic block. Blocks are numbered in source order, and the first is the entry.
    Block, "block"
}
id! {
    /// An instruction id, numbered in source order.
    Inst, "inst"
}
id! {
    /// A phi. All phis of a block execute in parallel, on the incoming edge.
    Phi, "phi"
}
id! {
    /// One target of one terminator. Two edges may join the same two blocks.
    Edge, "edge"
}
id! {
    /// A constant phi input, which must be materialized by a move on its edge.
    Constant, "const"
}
