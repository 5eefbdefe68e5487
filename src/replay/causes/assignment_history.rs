//! The decisions that are still in effect when the allocator finishes, for any allocator.

use std::collections::BTreeMap;

use crate::ir::{Point, Range, Value};
use crate::replay::Replay;
use crate::support::lists::EntityLists;
use crate::target::Register;
use crate::trace::{Action, Fragment, Phase};

#[derive(Clone, Copy)]
pub struct AssignmentRecord {
    pub step: usize,
    pub register: Register,
    pub from: Point,
}

#[derive(Clone, Copy)]
pub struct SpillRecord {
    pub step: usize,
    pub range: Range,
}

/// The records of each value are sorted by their first points.
pub struct AssignmentHistory {
    pub assignments: EntityLists<Value, AssignmentRecord>,
    pub spills: EntityLists<Value, SpillRecord>,
    /// The steps since the last restart at which coalescing failed.
    pub failed_coalesces: EntityLists<Value, usize>,
}

/// The decisions of one kind, keyed by the fragment for which they still hold.
struct DecisionMap<T>(BTreeMap<(Value, Range), T>);

impl<T: Copy> DecisionMap<T> {
    /// Removes the decisions that start within `fragment`, or their parts within it.
    fn remove_range(&mut self, Fragment { value, range }: Fragment) {
        let keys = (value, Range::at(range.first))..=(value, Range::new(range.last, Point::MAX));
        let removed_entries: Vec<_> = self.0.extract_if(keys, |_, _| true).collect();
        for ((_, removed_range), decision) in removed_entries {
            if range.last < removed_range.last {
                self.0.insert((value, Range::new(range.last.next(), removed_range.last)), decision);
            }
        }
    }
}

impl AssignmentHistory {
    pub fn new(replay: &Replay) -> Self {
        let mut assignments = DecisionMap(BTreeMap::new());
        let mut spills = DecisionMap(BTreeMap::new());
        let mut failed_coalesces = Vec::new();
        for step in replay.phase_steps(Phase::Allocate) {
            for &action in replay.recording.trace.actions(step) {
                match action {
                    Action::Assign(fragment, register) => {
                        assignments.remove_range(fragment);
                        assignments.0.insert((fragment.value, fragment.range), (step, register));
                    }
                    // If a fragment is spilled twice, the first decision is the cause.
                    Action::Spill(fragment) => {
                        assignments.remove_range(fragment);
                        spills.0.entry((fragment.value, fragment.range)).or_insert(step);
                    }
                    Action::Unassign(fragment) => {
                        assignments.remove_range(fragment);
                        spills.remove_range(fragment);
                    }
                    Action::Restart => {
                        assignments.0.clear();
                        failed_coalesces.clear();
                    }
                    _ => {}
                }
            }
            if let Some(state) = replay.coloring(step)
                && let Some(move_edge) = state.find_uncoalesced_move()
            {
                for endpoint in [move_edge.to, move_edge.from] {
                    failed_coalesces
                        .extend(state.nodes[endpoint].value().map(|value| (value, step)));
                }
            }
        }
        let assignments = assignments.0.iter().map(|(&(value, range), &(step, register))| {
            (value, AssignmentRecord { step, register, from: range.first })
        });
        let spills =
            spills.0.iter().map(|(&(value, range), &step)| (value, SpillRecord { step, range }));
        let value_count = replay.function().values().len();
        Self {
            assignments: EntityLists::from_pairs(value_count, assignments),
            spills: EntityLists::from_pairs(value_count, spills),
            failed_coalesces: EntityLists::from_pairs(
                value_count,
                failed_coalesces.iter().copied(),
            ),
        }
    }
}
