//! The state of any allocator at any step, derived from its actions alone.
//!
//! There are no keyframes, because a state can be as large as the function. The index keeps the
//! history of each value and worklist instead, and a query is a few binary searches in one.

mod locations;
mod worklists;

use cranelift_entity::EntityRef;

pub use locations::{LocationHistory, partition_by_segments};
pub use worklists::WorklistHistory;

use super::{Action, StepEvent, Trace, WorklistDescriptor};
use crate::ir::{Value, id};
use crate::support::lists::EntityLists;

/// A step that assigns a coalesced node may concern thousands of values.
const MAX_FOCUSED_VALUES: usize = 64;

id! {
    /// The index of a step.
    StepId, "step"
}

pub struct TraceIndex {
    pub locations: LocationHistory,
    pub worklists: WorklistHistory,
    /// The steps that restart the allocation, in ascending order.
    restart_steps: Vec<usize>,
    focused_values: EntityLists<StepId, Value>,
    finish_step: Option<usize>,
}

impl TraceIndex {
    /// `worklists` must describe every worklist that `trace` refers to.
    pub fn new(trace: &Trace, value_count: usize, worklists: &[WorklistDescriptor]) -> Self {
        let mut restart_steps = Vec::new();
        let mut focused_values = EntityLists::default();
        for (step, event) in trace.step_events().enumerate() {
            let actions = trace.actions(step);
            if actions.contains(&Action::Restart) {
                restart_steps.push(step);
            } else if matches!(event, StepEvent::Decision { .. } | StepEvent::Imported { .. }) {
                for value in collect_focused_values(actions) {
                    focused_values.push(value);
                }
            }
            focused_values.end_list();
        }
        Self {
            locations: LocationHistory::new(trace, value_count),
            worklists: WorklistHistory::new(trace, worklists),
            restart_steps,
            focused_values,
            finish_step: trace
                .step_events()
                .position(|event| event == StepEvent::AllocationFinished),
        }
    }

    /// The distinct values that `step` concerns, the principal one first.
    pub fn focused_values(&self, step: usize) -> &[Value] {
        &self.focused_values[StepId::new(step)]
    }

    pub fn is_restart(&self, step: usize) -> bool {
        self.restart_steps.binary_search(&step).is_ok()
    }

    /// Whether the allocator has finished by `step`.
    pub fn is_finished(&self, step: usize) -> bool {
        self.finish_step.is_some_and(|finish_step| finish_step <= step)
    }
}

/// Returns the values in focus or, if there are none, those assigned and then those displaced.
fn collect_focused_values(actions: &[Action]) -> Vec<Value> {
    let mut explicit_values = Vec::new();
    let mut assigned_values = Vec::new();
    let mut evicted_values = Vec::new();
    for &action in actions {
        match action {
            Action::Focus(value) => explicit_values.push(value),
            Action::Assign(fragment, _) => assigned_values.push(fragment.value),
            Action::Spill(fragment) | Action::Unassign(fragment) => {
                evicted_values.push(fragment.value)
            }
            _ => {}
        }
    }
    let candidates = if explicit_values.is_empty() {
        [assigned_values, evicted_values].concat()
    } else {
        explicit_values
    };
    let mut focused_values = Vec::new();
    for value in candidates {
        if focused_values.len() < MAX_FOCUSED_VALUES && !focused_values.contains(&value) {
            focused_values.push(value);
        }
    }
    focused_values
}
