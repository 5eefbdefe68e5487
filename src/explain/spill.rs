//! An allocator's account of one spill, from which the chain of causes is built.

use super::rich_text::RichText;
use crate::ir::{Inst, Point, Range};

pub struct SpillExplanation {
    /// A clause such as "%a was evicted from r0 at line 4 to make room for %b".
    pub statement: RichText,
    /// The decisions that led to the spill, the earliest first.
    pub earlier_decisions: Vec<EarlierDecision>,
    pub trigger: Option<SpillTrigger>,
}

pub struct EarlierDecision {
    pub statement: RichText,
    pub step: usize,
    /// Whether the explanation of `step` is shown with the statement.
    pub has_rationale: bool,
}

/// The property of the program that the allocator responded to.
pub enum SpillTrigger {
    /// The instruction forbids registers to the values that are live across it.
    LiveAcross(Inst),
    /// The peak of register pressure in `ranges`. The cause is `crossed_inst` instead, if the
    /// values that are live across it exceed its preserved registers by at least as many.
    Pressure { ranges: Vec<Range>, crossed_inst: Option<Inst> },
}

impl SpillExplanation {
    pub fn new(statement: RichText, trigger: Option<SpillTrigger>) -> Self {
        Self { statement, earlier_decisions: Vec::new(), trigger }
    }
}

impl SpillTrigger {
    pub fn from_pressure_point(point: Point, crossed_inst: Option<Inst>) -> Self {
        Self::Pressure { ranges: vec![Range::at(point)], crossed_inst }
    }
}
