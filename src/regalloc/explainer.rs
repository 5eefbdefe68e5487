//! How an allocator explains its own trace.

use super::Step;
use crate::explain::{Explanation, PromptAndAnswers, SpillExplanation};
use crate::trace::{Fragment, WorklistDescriptor};

/// The functions receive only steps of the allocator's own allocation phase. Except for those of
/// `keywords`, they receive none that the user overrode, whose reason says only what happened.
pub struct Explainer {
    pub pseudocode: &'static [&'static str],
    /// In display order.
    pub worklists: &'static [WorklistDescriptor],
    /// Explains a decision or, if the step has no reason, the end of allocation.
    pub explain_step: fn(Step) -> Explanation,
    /// Explains a fragment that the step spills.
    pub explain_spill: fn(Step, Fragment) -> SpillExplanation,
    /// Why a value is in its slot although no step spilled it.
    pub implicit_spill_reason: Option<&'static str>,
    pub keywords: &'static [Keyword],
    /// Builds the quiz question whose answer the step reveals.
    pub build_question: fn(Step) -> Option<PromptAndAnswers>,
}

/// A word by which a step selector names a kind of step, as in `simplify %a 2`.
pub struct Keyword {
    pub word: &'static str,
    pub matches: fn(Step) -> bool,
}

impl Explainer {
    /// Takes the required parts. Spills are explained from the actions, and the rest is empty.
    pub const fn new(
        pseudocode: &'static [&'static str],
        worklists: &'static [WorklistDescriptor],
        explain_step: fn(Step) -> Explanation,
    ) -> Self {
        Self {
            pseudocode,
            worklists,
            explain_step,
            explain_spill: |step, fragment| step.explain_spill(fragment),
            implicit_spill_reason: None,
            keywords: &[],
            build_question: |_| None,
        }
    }
}
