//! Explains a step. The shared passes are explained here, and a decision by its allocator.

mod exercise;
mod frame;
mod interference;
mod intervals;
mod liveness;
mod machine;
mod result;

use super::StepState;
use crate::explain::{Explanation, MAX_TABLE_ROWS, Row, Table};
use crate::trace::Phase;

/// Filters and maps the detail events of this step by a pattern.
macro_rules! details {
    ($state:expr, $pattern:pat $(if $guard:expr)? => $result:expr) => {
        $state.details().filter_map(move |detail| match detail {
            $pattern $(if $guard)? => Some($result),
            _ => None,
        })
    };
}
use details;

impl StepState<'_> {
    /// The table of the explanation, with at least its first `omitted_count` omitted rows. Unlike
    /// [`Self::explain`], this may take time linear in the size of the function.
    pub fn expand_table(&self, omitted_count: usize) -> Option<Table> {
        Self { row_limit: MAX_TABLE_ROWS + omitted_count, ..*self }.explain().table
    }

    pub fn explain(&self) -> Explanation {
        if let Some(dump) = self.dump() {
            return self.explain_dump_step(dump);
        }
        if let Some(explanation) = self.explain_imported_step() {
            return explanation;
        }
        let allocator_pseudocode =
            self.explainer().map_or(&[][..], |explainer| explainer.pseudocode);
        let (explanation, pseudocode) = match self.phase() {
            Phase::Intervals if self.replay.function().exercise.is_some() => {
                (exercise::explain_exercise(self), allocator_pseudocode)
            }
            Phase::Liveness => (liveness::explain_liveness(self), liveness::PSEUDOCODE),
            Phase::Intervals => (intervals::explain_intervals(self), intervals::PSEUDOCODE),
            Phase::Interference => (interference::explain_def_scan(self), interference::PSEUDOCODE),
            Phase::Allocate if let Some(choice) = self.find_override() => {
                (self.explain_override(choice), allocator_pseudocode)
            }
            Phase::Allocate => {
                let explainer = self.explainer().expect("an imported step is explained above");
                ((explainer.explain_step)(self.context()), allocator_pseudocode)
            }
            Phase::Slots => (frame::explain_slots(self), frame::SLOTS_PSEUDOCODE),
            Phase::Resolve => (frame::explain_moves(self), frame::MOVES_PSEUDOCODE),
            Phase::Maps => (frame::explain_gc_maps(self), frame::MAPS_PSEUDOCODE),
            Phase::Result => {
                let explain_result = || result::explain_result(self.replay, self.row_limit);
                return match self.row_limit {
                    MAX_TABLE_ROWS => self.replay.result.get_or_init(explain_result).clone(),
                    _ => explain_result(),
                };
            }
        };
        Explanation { pseudocode, ..explanation }
    }
}
