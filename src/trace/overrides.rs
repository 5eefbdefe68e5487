//! Overrides: choices that the user makes in place of an allocator's.
//!
//! Before a decision, an allocator passes the choices that it could apply to
//! [`EventSink::query_register_override`] or [`EventSink::query_spill_override`]. If the next override names that
//! decision and one of those choices, the allocator takes it. No earlier decision can depend on it.
//!
//! [`EventSink::query_register_override`]: super::EventSink::offer_registers
//! [`EventSink::query_spill_override`]: super::EventSink::offer_spills

use serde::{Deserialize, Serialize};

use crate::ir::Value;
use crate::target::Register;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OverrideChoice {
    /// The value gets this register, and nothing is evicted.
    Register(Value, Register),
    /// The value is the one to be spilled or evicted, or the potential spill.
    Spill(Value),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Override {
    /// The index of the step within the allocation phase.
    pub decision: usize,
    pub choice: OverrideChoice,
}

/// The overrides of one run, in the order of their decisions. Each was chosen in the run that those
/// before it produce, so none applies after one that does not.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct OverrideQueue {
    overrides: Vec<Override>,
    applied_count: usize,
}

impl OverrideQueue {
    pub fn new(overrides: &[Override]) -> Self {
        Self { overrides: overrides.to_vec(), applied_count: 0 }
    }

    pub fn applied(&self) -> &[Override] {
        &self.overrides[..self.applied_count]
    }

    pub fn peek(&self) -> Option<Override> {
        self.overrides.get(self.applied_count).copied()
    }

    /// Marks the result of [`Self::peek`] as applied.
    pub fn advance(&mut self) {
        self.applied_count += 1;
    }
}
