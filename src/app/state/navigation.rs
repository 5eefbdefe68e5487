//! Stepping, playback and selection.

use super::debugger::Tab;
use super::session::{self, Mode};
use super::{EditorCommand, Effect, State, Timer, TimingMark, TransitionContext, dump, exercise};
use crate::app::service::InjectedFault;
use crate::replay::Selection;
use crate::trace::Phase;

/// The number of lines shown above a selected line.
const CONTEXT_LINES: u32 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Navigation {
    First,
    Back,
    Forward,
    /// Like `Forward`, but goes from the result to the first step.
    ForwardWrapping,
    Last,
    /// Like `Back` and `Forward`, but liveness proceeds by blocks instead of instructions.
    PreviousBlock,
    NextBlock,
    /// To the next spill or, in a run, the next collection.
    NextEvent,
    ToStep(usize),
    ToPhase(Phase),
}

/// Handles a navigation command from the user.
pub(super) fn navigate(state: &mut State, context: &mut TransitionContext, navigation: Navigation) {
    let navigation = match navigation {
        Navigation::ForwardWrapping if !state.session.mode.is_run() && is_at_end(state) => {
            Navigation::First
        }
        Navigation::ForwardWrapping => Navigation::Forward,
        Navigation::PreviousBlock if state.session.mode.is_run() => Navigation::Back,
        Navigation::NextBlock if state.session.mode.is_run() => Navigation::Forward,
        _ => navigation,
    };
    if state.ui.is_playing || state.ui.is_first_visit {
        state.ui.is_playing = false;
        state.ui.is_first_visit = false;
    }
    if exercise::allow_navigation(state) {
        seek(state, context, navigation);
    }
}

/// Moves the position without ending playback or an exercise.
pub(super) fn seek(state: &mut State, context: &mut TransitionContext, navigation: Navigation) {
    let Some(model) = state.analysis.model.clone() else { return };
    if state.analysis.is_answer_incomplete() {
        return;
    }
    if let Mode::Run(run) = &mut state.session.mode {
        if !matches!(navigation, Navigation::ToPhase(_) | Navigation::ToStep(_)) {
            return run.navigate(navigation);
        }
        session::set_mode(state, Mode::Stepping);
    }
    let current_step = state.session.step;
    let step = match navigation {
        Navigation::First => 0,
        Navigation::Back => model.replay.find_previous_step(current_step),
        Navigation::Forward | Navigation::ForwardWrapping => {
            model.replay.find_next_step(current_step)
        }
        Navigation::PreviousBlock => model.replay.find_previous_block_step(current_step),
        Navigation::NextBlock => model.replay.find_next_block_step(current_step),
        Navigation::Last => model.last_step(),
        Navigation::NextEvent => {
            let spills = &model.replay.spill_steps;
            let next_spill = spills.get(spills.partition_point(|&spill| spill <= current_step));
            *next_spill.or(spills.first()).unwrap_or(&current_step)
        }
        Navigation::ToStep(step) => step,
        Navigation::ToPhase(phase) => model.replay.phase_steps(phase).start,
    };
    context.emit(Effect::MarkTiming(TimingMark::StepStarted));
    state.session.step = step.min(model.last_step());
    reveal_current_line(state, context);
}

pub(super) fn reveal_current_line(state: &State, context: &mut TransitionContext) {
    if let Some(model) = state.analysis.current_model()
        && let Some(line) = model.replay.at(state.session.step).line()
    {
        context.send_editor_command(EditorCommand::RevealLine(line));
    }
}

fn is_at_end(state: &State) -> bool {
    match (&state.session.mode, &state.analysis.model) {
        (Mode::Run(run), _) => run.has_ended(),
        (_, Some(model)) => state.session.step == model.last_step(),
        (_, None) => true,
    }
}

pub(super) fn toggle_playback(state: &mut State, context: &mut TransitionContext) {
    if state.ui.is_playing {
        state.ui.is_playing = false;
    } else if exercise::allow_navigation(state) {
        state.ui.is_first_visit = false;
        let navigation = if is_at_end(state) { Navigation::First } else { Navigation::Forward };
        play_step(state, context, navigation);
    }
}

pub(super) fn advance_playback(state: &mut State, context: &mut TransitionContext) {
    if !state.ui.is_playing {
        return;
    }
    if is_at_end(state) {
        state.ui.is_playing = false;
    } else {
        play_step(state, context, Navigation::Forward);
    }
}

/// Takes one step of playback, and schedules the next unless this one has a breakpoint.
fn play_step(state: &mut State, context: &mut TransitionContext, navigation: Navigation) {
    seek(state, context, navigation);
    state.ui.is_playing =
        state.session.mode.is_run() || !state.debugger.has_breakpoint_at(state.session.step);
    if state.ui.is_playing {
        context.emit(Effect::StartTimer(Timer::Playback));
    }
}

/// Handles a click on `selection`. Lines and edges are revealed, a loop is collapsed or expanded,
/// and a GC map bit is flipped.
pub(super) fn select_entity(
    state: &mut State,
    context: &mut TransitionContext,
    selection: Selection,
) {
    match selection {
        Selection::Line(line) => {
            context.send_editor_command(EditorCommand::ScrollToLine(
                line.saturating_sub(CONTEXT_LINES),
            ));
            dump::go_to_line(state, context, line);
        }
        Selection::Edge(..) | Selection::MoveEdge(_) => {
            if let Some(model) = &state.analysis.model
                && let Some(line) = model.replay.at(state.session.step).find_source_line(selection)
            {
                context.send_editor_command(EditorCommand::RevealLine(line));
            }
        }
        Selection::Loop(header) => {
            if let Some(model) = &state.analysis.model {
                let name = model.replay.function().block_name(header);
                state.ui.display.overrides.toggle_loop(name);
            }
        }
        Selection::Bit(bit) => {
            if state.debugger.tab == Tab::Why {
                state.session.selection = Some(selection);
            }
            session::toggle_fault(state, InjectedFault::FlipBit(bit));
        }
        _ if state.session.selection == Some(selection) => state.session.selection = None,
        _ => state.session.selection = Some(selection),
    }
}
