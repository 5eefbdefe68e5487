//! The "My answer" mode, which checks and shows a user-supplied allocation.

use std::rc::Rc;

use super::document::{self, FileError, LoadedFile};
use super::session::{self, Mode};
use super::{State, TransitionContext};
use crate::app::service::Grade;
use crate::ir::SourceKind;
use crate::trace::Phase;

#[derive(Clone)]
pub enum AnswerAction {
    Toggle,
    Edit(String),
    OpenFile(LoadedFile),
}

pub(super) fn apply_action(
    state: &mut State,
    context: &mut TransitionContext,
    action: AnswerAction,
) {
    match action {
        AnswerAction::Toggle if state.session.mode.is_answer() => {
            session::set_mode(state, Mode::Stepping);
        }
        AnswerAction::Toggle => enter_answer_mode(state),
        AnswerAction::Edit(text) => edit_answer(state, context, &text),
        AnswerAction::OpenFile(LoadedFile { name, text }) => match text {
            Ok(text) => edit_answer(state, context, &text),
            Err(FileError::TooLarge) => state.ui.report_open_error(&name, "it is too large."),
            Err(FileError::Unreadable(error)) => state.ui.report_open_error(&name, &error),
        },
    }
}

fn enter_answer_mode(state: &mut State) {
    state.ui.is_playing = false;
    session::set_mode(state, Mode::Answer);
}

pub(super) fn edit_answer(state: &mut State, context: &mut TransitionContext, text: &str) {
    state.session.answer = text.into();
    document::mark_edited(state, context);
    enter_answer_mode(state);
    state.pending_position.shows_result = true;
    session::invalidate_allocation(state);
}

/// Shows the answer that was saved with a draft, if there is one.
pub(super) fn restore_answer(state: &mut State, text: &str) {
    if !text.is_empty() {
        state.session.answer = text.into();
        enter_answer_mode(state);
    }
}

/// Requires the model of the analysis that computed `grade`.
pub(super) fn apply_grade(state: &mut State, grade: Option<Grade>) {
    let was_incomplete = state.analysis.is_answer_incomplete();
    state.analysis.grade = grade.map(Rc::new);
    let Some(model) = &state.analysis.model else { return };
    if state.analysis.is_answer_incomplete() {
        // The last step that shows the problem and no decision. A graph is built by the first
        // step of the phase, and intervals by the step before it.
        let first_step = model.replay.phase_steps(Phase::Allocate).start;
        let is_graph = state.analysis.source_kind() == SourceKind::Graph;
        state.session.step = if is_graph { first_step } else { first_step - 1 };
    } else if was_incomplete {
        state.session.step = model.last_step();
    }
}
