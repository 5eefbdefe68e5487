//! "Choose otherwise": the decisions that the user makes in place of the allocator.

use super::State;
use crate::replay::Recording;
use crate::trace::{Override, Phase};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OverrideAction {
    /// Lists the alternatives to the current step.
    ShowAlternatives,
    Add(Override),
    /// Returns the decision with this index to the allocator.
    Undo(usize),
}

pub(super) fn apply_action(state: &mut State, action: OverrideAction) {
    match action {
        OverrideAction::ShowAlternatives => {
            state.debugger.alternatives_step = Some(state.session.step);
        }
        OverrideAction::Add(entry) => branch_at_decision(state, entry.decision, Some(entry)),
        OverrideAction::Undo(decision) => branch_at_decision(state, decision, None),
    }
}

/// Goes to `decision`, and replaces its override. Those of later decisions belong to the previous
/// branch, so they are dropped.
fn branch_at_decision(state: &mut State, decision: usize, replacement: Option<Override>) {
    // `decision` refers to the model, which a pending analysis is about to replace.
    let model = state.analysis.current_model().filter(|_| !state.scheduler.is_analyzing());
    let Some(step) =
        model.and_then(|model| model.replay.phase_steps(Phase::Allocate).nth(decision))
    else {
        return;
    };
    let session = &mut *state.session;
    session.step = step;
    session.overrides.retain(|entry| entry.decision < decision);
    session.overrides.extend(replacement);
    session.faults.clear();
    state.ui.is_playing = false;
    state.scheduler.invalidate_analysis();
}

/// Drops the overrides that `recording`, the result for the current session, could not apply.
pub(super) fn retain_applied_overrides(state: &mut State, recording: &Recording) {
    let applied_count = recording.trace.applied_overrides().len();
    if applied_count < state.session.overrides.len() {
        state.session.overrides.truncate(applied_count);
        state.ui.notice = Some("A choice no longer applies, so the allocator decides.".to_owned());
    }
}
