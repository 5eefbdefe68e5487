//! An index from filters to matching steps, so that finding the next match is a binary search.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::{ColoringState, Replay, StepState};
use crate::allocation::Location;
use crate::ir::{Block, Function, Value};
use crate::target::Register;
use crate::trace::{Action, DetailEvent, StepEvent};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum StepFilter {
    Value(Value),
    /// The register is assigned, or an inserted move reads or writes it.
    Register(Register),
    Line(u32),
    Spill,
    /// A fragment is split off: a split child, an SSA version or a spill temporary.
    Split,
    FailedCoalesce,
}

/// The line of each phi, by its block and result. The phis of a block share the program point of
/// its label, so [`StepState::line`] is never a phi's line.
struct PhiLines(FxHashMap<(Block, Value), u32>);

impl PhiLines {
    fn new(function: &Function) -> Self {
        let mut lines = FxHashMap::default();
        for block in function.blocks() {
            for (phi, value) in function.phis(block) {
                lines.insert((block, value), function.phi(phi).span.line);
            }
        }
        Self(lines)
    }

    /// The lines of the phis whose results the step scans, assigns or moves.
    fn find_lines(&self, state: &StepState) -> Vec<u32> {
        let function = state.replay.function();
        let block = match state.event {
            StepEvent::EdgeResolved { edge, .. } => Some(function.edge(edge).to),
            _ => state.point().and_then(|point| function.find_label_at(point)),
        };
        let Some(block) = block else { return Vec::new() };
        let values = state.collect_involved_values().into_iter();
        values.filter_map(|value| self.0.get(&(block, value)).copied()).collect()
    }
}

pub struct StepIndex(BTreeMap<StepFilter, Vec<usize>>);

impl StepIndex {
    pub fn new(replay: &Replay) -> Self {
        let mut steps_by_filter = BTreeMap::from([(StepFilter::Spill, replay.spill_steps.clone())]);
        let phi_lines = PhiLines::new(replay.function());
        for step in 0..replay.step_count() {
            let mut add_match = |filter| {
                let steps: &mut Vec<_> = steps_by_filter.entry(filter).or_default();
                steps.extend((steps.last() != Some(&step)).then_some(step));
            };
            let state = replay.at(step);
            state
                .collect_involved_values()
                .into_iter()
                .map(StepFilter::Value)
                .for_each(&mut add_match);
            state.line().map(StepFilter::Line).into_iter().for_each(&mut add_match);
            for line in phi_lines.find_lines(&state) {
                add_match(StepFilter::Line(line));
            }
            if state.coloring().and_then(ColoringState::find_uncoalesced_move).is_some() {
                add_match(StepFilter::FailedCoalesce);
            }
            for &action in state.context().actions() {
                match action {
                    Action::Assign(fragment, register) => {
                        add_match(StepFilter::Value(fragment.value));
                        add_match(StepFilter::Register(register));
                    }
                    Action::Spill(fragment) => add_match(StepFilter::Value(fragment.value)),
                    Action::Split(_) => add_match(StepFilter::Split),
                    _ => {}
                }
            }
            for detail in state.details() {
                let DetailEvent::MoveEmitted(inserted_move) = detail else { continue };
                let locations =
                    [inserted_move.from.location(), Some(inserted_move.to)].into_iter().flatten();
                for register in locations.filter_map(Location::register) {
                    add_match(StepFilter::Register(register));
                }
            }
        }
        Self(steps_by_filter)
    }

    /// The steps that match `filter`, in ascending order.
    pub fn get_matching_steps(&self, filter: StepFilter) -> &[usize] {
        self.0.get(&filter).map_or(&[], Vec::as_slice)
    }

    /// The first step after `step` that matches any of `filters`.
    pub fn find_next(&self, step: usize, filters: &[StepFilter]) -> Option<usize> {
        let step_lists = filters.iter().map(|&filter| self.get_matching_steps(filter));
        step_lists
            .filter_map(|steps| steps.get(steps.partition_point(|&candidate| candidate <= step)))
            .min()
            .copied()
    }

    pub fn find_previous(&self, step: usize, filters: &[StepFilter]) -> Option<usize> {
        let step_lists = filters.iter().map(|&filter| self.get_matching_steps(filter));
        step_lists
            .filter_map(|steps| {
                steps[..steps.partition_point(|&candidate| candidate < step)].last()
            })
            .max()
            .copied()
    }
}
