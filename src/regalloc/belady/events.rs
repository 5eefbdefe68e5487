//! The reasons and decision events that the allocator records.

use serde::{Deserialize, Serialize};

use crate::ir::{Block, Inst, Point, Value};
use crate::target::Register;
use crate::trace::WorklistId;

/// The values in registers, in the order in which they would be evicted.
pub const ACTIVE: WorklistId = WorklistId(0);

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Reason {
    Precolored {
        value: Value,
        register: Register,
    },
    BlockStarted(Block),
    /// The operand got `register`, which was free unless there is a `victim`.
    Assigned {
        operand: OperandPosition,
        register: Register,
        victim: Option<Value>,
    },
    /// A result that may be written to memory got no register.
    WrittenToSlot {
        value: Value,
        next_use: Option<Point>,
    },
    /// Operands left their registers voluntarily.
    RegistersFreed,
    /// Values left registers that the instruction does not preserve.
    Clobbered(Inst),
}

/// A use or a def of `value`. They differ in the parity of `point`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct OperandPosition {
    pub value: Value,
    pub point: Point,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum DecisionEvent {
    /// The state of one register of the operand's bank before the decision.
    Candidate(Register, RegisterState),
    /// `value` left `register`, and is in its slot from then on if `is_live`.
    Removed { value: Value, register: Register, is_live: bool },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum RegisterState {
    Free,
    /// Taken by a clobber, a fixed operand or a precolored value.
    Blocked,
    /// The current instruction needs the value there.
    Locked(Value),
    /// The value may be evicted. The point is its next use in the block, if any.
    Evictable(Value, Option<Point>),
}
