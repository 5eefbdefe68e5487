//! Explains a value, move, slot or GC map bit by a chain of causes, each linked to its step.
//!
//! [`CauseIndex`] is built once per recording. Stepping does not use it.

mod access;
mod assignment_history;
mod chain;
mod frame;
mod lifetime;
mod pressure;
mod program_cause;
mod ranking;
mod spill_cause;
mod spill_code;

pub use pressure::RegisterPressure;
pub(super) use pressure::count_preserved_registers;
pub use ranking::{PressurePeak, SpillRanking, SpillSummary};

use super::rich_text::RichText;
use super::{Replay, Selection, Table};
use assignment_history::AssignmentHistory;
use spill_code::SpillCode;

pub struct CauseIndex {
    history: AssignmentHistory,
    spill_code: SpillCode,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CauseReport {
    pub question: RichText,
    pub summary: RichText,
    /// Ordered from the cause in the program to the effect.
    pub chain: Vec<Reason>,
    /// Related selections with their labels.
    pub related: Vec<(Selection, RichText)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reason {
    pub statement: RichText,
    /// `None` for a fact about the program that no step decided.
    pub step: Option<usize>,
    /// For an allocator decision, the body of that step's explanation.
    pub rationale: Option<RichText>,
    /// The candidates that the decision compared.
    pub table: Option<Table>,
}

/// A [`CauseIndex`] paired with the replay that it indexes.
#[derive(Clone, Copy)]
pub struct CauseQuery<'a> {
    replay: &'a Replay,
    causes: &'a CauseIndex,
}

impl CauseIndex {
    pub fn new(replay: &Replay) -> Self {
        Self { history: AssignmentHistory::new(replay), spill_code: SpillCode::new(replay) }
    }

    pub fn query<'a>(&'a self, replay: &'a Replay) -> CauseQuery<'a> {
        CauseQuery { replay, causes: self }
    }
}

impl Reason {
    fn new(statement: RichText, step: impl Into<Option<usize>>) -> Self {
        Self { statement, step: step.into(), rationale: None, table: None }
    }
}
