//! The steps that stepping skips: those that have no output and, when stepping by block,
//! the instruction steps of liveness. They keep their numbers.

use super::Replay;
use crate::trace::{DetailEvent, Phase, StepEvent};

impl Replay {
    /// Whether `phase` has steps, and produced something.
    pub fn has_phase(&self, phase: Phase) -> bool {
        let allocation = &self.compiled().allocation;
        let has_output = match phase {
            Phase::Slots => allocation.frame.spilled_values().next().is_some(),
            Phase::Resolve => {
                !allocation.moves_before.items().is_empty()
                    || !allocation.edge_moves.items().is_empty()
            }
            Phase::Maps => !allocation.gc_maps.sites.is_empty(),
            _ => true,
        };
        has_output && !self.phase_steps(phase).is_empty()
    }

    /// Never true for the first and the last step.
    pub fn is_trivial(&self, step: usize) -> bool {
        let is_move = |detail| matches!(detail, DetailEvent::MoveEmitted(_));
        match self.step_event(step) {
            _ if step == 0 || step + 1 == self.step_count() => false,
            StepEvent::EdgeResolved { .. } => !self.details(step).any(is_move),
            event => !self.has_phase(event.phase()),
        }
    }

    /// The nearest step after `step` that is not trivial, or else the last step.
    pub fn find_next_step(&self, step: usize) -> usize {
        let last = self.step_count() - 1;
        (step + 1..last).find(|&next| !self.is_trivial(next)).unwrap_or(last)
    }

    pub fn find_previous_step(&self, step: usize) -> usize {
        (0..step).rfind(|&previous| !self.is_trivial(previous)).unwrap_or(0)
    }

    /// Like [`Self::find_next_step`], but skips the instruction steps of liveness.
    pub fn find_next_block_step(&self, step: usize) -> usize {
        let next_step = self.find_next_step(step);
        self.at(next_step).find_visit().map_or(next_step, |visit| visit.steps.end - 1)
    }

    /// From the first visit, returns the first step.
    pub fn find_previous_block_step(&self, step: usize) -> usize {
        let visit_start = self.at(step).find_visit().map_or(step, |visit| visit.steps.start);
        self.find_previous_step(visit_start)
    }
}
