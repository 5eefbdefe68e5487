//! An instruction: a use list, a def list and a print template.

use serde::{Deserialize, Serialize};

use super::{Inst, Value, tables::IndexRange};
use crate::support::Span;
use crate::target::Register;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Operand {
    pub value: Value,
    pub constraint: OperandConstraint,
    /// A late operand must not be in its instruction's [`super::Function::clobbers`] or in another
    /// def's register. A late use is therefore live until the defs are written, and its register,
    /// if any, is the same at both points. Early clobbers are expressed with this flag.
    pub late: bool,
}

/// Where an operand must be when its instruction runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum OperandConstraint {
    Register,
    /// Like `Register`, and the use and the def of this value share one register.
    Tied,
    /// A register or the value's stack slot.
    Anywhere,
    /// Like `Register`, and the def with this index overwrites it. If the two are assigned
    /// different registers, the rewrite passes first copy the use into the def's register. Of
    /// several uses that name one def, only one needs to be there: the instruction is commutative.
    Reused {
        def: u8,
    },
    /// Allocators treat this as `Anywhere` with a hint. The rewrite passes move a use into this
    /// register just before the instruction, and a def out of it just after.
    Fixed(Register),
    /// Like `Fixed`, with a location in the stack argument area.
    Stack(StackWordOffset),
    /// Never read or printed: the use only extends the value's live range to this instruction.
    KeepAlive,
}

/// An offset in the stack argument area, in 8-byte words. A byte array keeps [`Operand`] small.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StackWordOffset([u8; 2]);

impl StackWordOffset {
    pub fn new(word: u32) -> Option<Self> {
        u16::try_from(word).ok().map(|word| Self(word.to_le_bytes()))
    }

    pub fn offset(self) -> u32 {
        8 * u32::from(u16::from_le_bytes(self.0))
    }
}

impl Operand {
    pub fn new(value: Value, constraint: OperandConstraint) -> Self {
        Self { value, constraint, late: false }
    }

    /// Whether the operand is late, fixed or reused, which only constraint lowering makes it.
    pub fn is_lowered(&self) -> bool {
        self.late
            || self.constraint.is_fixed()
            || matches!(self.constraint, OperandConstraint::Reused { .. })
    }
}

impl OperandConstraint {
    pub fn needs_register(self) -> bool {
        matches!(
            self,
            OperandConstraint::Register
                | OperandConstraint::Tied
                | OperandConstraint::Reused { .. }
        )
    }

    /// Whether the operand has a fixed location, independent of the value's assignment.
    pub fn is_fixed(self) -> bool {
        matches!(self, OperandConstraint::Fixed(_) | OperandConstraint::Stack(_))
    }
}

/// The properties of an instruction, apart from its operands, that affect allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum InstKind {
    Plain,
    /// The first instruction of every function. It writes the parameters and emits no code.
    Entry,
    /// Copies use 0 to def 0. It emits no code when both get the same location.
    Copy,
    /// Def 0 points into the same object as the one managed pointer among the uses.
    DerivePointer,
    /// Clobbers the caller-saved registers, and may run the garbage collector.
    Call,
    /// A heap allocation: a runtime call whose result is defined in a register.
    Allocate,
    /// May run the garbage collector, which moves objects but clobbers no registers.
    Safepoint,
    /// Ends a block, and has no defs.
    Terminator,
    /// An implicit terminator that emits no code: control falls through to the next block.
    FallThrough,
    Phi,
}

impl InstKind {
    pub fn is_call(self) -> bool {
        matches!(self, InstKind::Call | InstKind::Allocate)
    }

    pub fn is_safepoint(self) -> bool {
        self.is_call() || self == InstKind::Safepoint
    }

    /// Whether the instruction emits no code and has no line in the listing.
    pub fn is_pseudo(self) -> bool {
        matches!(self, InstKind::Entry | InstKind::FallThrough)
    }

    pub fn is_terminator(self) -> bool {
        matches!(self, InstKind::Terminator | InstKind::FallThrough)
    }
}

/// Whether an instruction comes from the source or was inserted by the compiler.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum InstOrigin {
    /// A source instruction, with its id in the function that the parser produced.
    Source(Inst),
    /// Inserted by [`crate::analysis::prepare`] for an adjacent source instruction.
    Synthetic(SyntheticInst),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SyntheticInst {
    /// Initializes def 0 to zero, because some path uses it before any def.
    ZeroInit,
    /// Copies the base of a derived pointer into that pointer's hidden base value.
    CopyBasePointer,
    /// Copies a late operand of the next instruction, which also writes that operand's value.
    CopyLateOperand,
}

/// The operand lists and the template are stored in the tables of the [`super::Function`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Instruction {
    pub kind: InstKind,
    pub span: Span,
    pub(super) template: IndexRange,
    /// The uses, then the defs.
    pub(super) operands: IndexRange,
    pub(super) use_count: u32,
}

impl Instruction {
    /// The indexes of the uses in the function's operand table.
    pub fn use_indexes(&self) -> std::ops::Range<usize> {
        let start = self.operands.start as usize;
        start..start + self.use_count as usize
    }

    /// The indexes of the defs in the function's operand table.
    pub fn def_indexes(&self) -> std::ops::Range<usize> {
        self.use_indexes().end..self.operands.end as usize
    }
}
