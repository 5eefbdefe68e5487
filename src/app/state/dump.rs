//! The mode that shows a compiler's dump. The document is suspended, and resumes when it closes.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::analysis::Analysis;
use super::debugger::{Debugger, Tab};
use super::document::DocumentAction;
use super::function_model::FunctionModel;
use super::navigation::{self, Navigation};
use super::saved_state::{self, SavedDebugger, SavedState};
use super::session::{Mode, Session};
use super::{Action, CowRc, EditorCommand, State, TransitionContext, autosave, history};
use crate::import::dump::{self, Conflict, DumpFile, Phase, RecordedPhase};
use crate::replay::Selection;
use crate::support::Diagnostic;
use crate::support::text_format::capitalize;

/// The width that the listing asks for, in characters. Longer lines scroll.
const TEXT_COLUMNS: u32 = 60;

/// One phase of an open dump. Its recording is the model of [`State::analysis`].
pub struct DumpState {
    pub file_name: String,
    /// The text that `file` was parsed from.
    pub text: Rc<str>,
    pub file: CowRc<DumpFile>,
    pub compilation_index: usize,
    pub phase_index: usize,
    /// In order of position.
    pub conflicts: Vec<Conflict>,
    /// From [`Phase::format_check_summary`].
    pub check_summary: String,
    /// Whether any value has a register or a slot, so that conflicts are possible.
    pub has_assignments: bool,
    /// For each value, the indexes of its intervals in order of position.
    pub intervals_by_value: Vec<Vec<usize>>,
    /// The position of each step.
    step_positions: Vec<u32>,
    suspended_document: Rc<SuspendedDocument>,
}

/// A dump's state, without its text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SavedDump {
    pub name: String,
    compilation: usize,
    phase: usize,
    step: usize,
    selection: Option<Selection>,
    debugger: SavedDebugger,
}

/// A parsed dump file.
struct DumpSource {
    name: String,
    text: Rc<str>,
    file: CowRc<DumpFile>,
}

struct SuspendedDocument {
    saved: SavedState,
    session: CowRc<Session>,
    analysis: CowRc<Analysis>,
    debugger: CowRc<Debugger>,
    highlighted_name: String,
    /// Whether the worker was stopped before it had finished.
    needs_analysis: bool,
}

#[derive(Clone, Copy)]
pub enum DumpAction {
    /// Shows the last phase of the compilation with this index.
    SelectCompilation(usize),
    /// Shows the phase with this index, at the current position.
    SelectPhase(usize),
    GoToPosition(u32),
    Close,
}

impl DumpState {
    pub fn phase(&self) -> &Phase {
        &self.file.compilations[self.compilation_index].phases[self.phase_index]
    }

    /// Requires that `state` shows this dump.
    pub(super) fn capture(&self, state: &State) -> SavedDump {
        SavedDump {
            name: self.file_name.clone(),
            compilation: self.compilation_index,
            phase: self.phase_index,
            step: state.session.step,
            selection: state.session.selection,
            debugger: SavedDebugger::capture(state),
        }
    }

    /// The state of the suspended document.
    pub(super) fn get_document_state(&self) -> &SavedState {
        &self.suspended_document.saved
    }

    /// The first step at or after `position`, or else the last step.
    fn find_step(&self, position: u32) -> usize {
        let step = self.step_positions.partition_point(|&other| other < position);
        step.min(self.step_positions.len() - 1)
    }
}

pub(super) fn apply_action(state: &mut State, context: &mut TransitionContext, action: DumpAction) {
    let Mode::Dump(dump) = state.session.mode.clone() else { return };
    let file = &dump.file;
    let source = DumpSource {
        name: dump.file_name.clone(),
        text: Rc::clone(&dump.text),
        file: file.clone(),
    };
    match action {
        DumpAction::SelectCompilation(index) => {
            let phase_index = file.compilations[index].choose_default_phase();
            show_phase(state, context, source, [index, phase_index], None);
        }
        DumpAction::SelectPhase(index) => {
            let position = dump.step_positions[state.session.step];
            show_phase(state, context, source, [dump.compilation_index, index], Some(position));
        }
        DumpAction::GoToPosition(position) => {
            navigation::navigate(state, context, Navigation::ToStep(dump.find_step(position)));
        }
        DumpAction::Close => close_dump(state, context),
    }
}

/// Goes to the position of the listing's `line`. Does nothing unless a dump is open.
pub(super) fn go_to_line(state: &mut State, context: &mut TransitionContext, line: u32) {
    if let Mode::Dump(dump) = &state.session.mode
        && let Some(row) = dump.phase().rows.get(line.saturating_sub(1) as usize)
    {
        apply_action(state, context, DumpAction::GoToPosition(row.position));
    }
}

/// Whether `action` applies to the document, so that an open dump must be closed first. Opening a
/// file decides that by its content.
pub(super) fn needs_document(action: &Action) -> bool {
    match action {
        Action::Document(action) => !matches!(
            action,
            DocumentAction::OpenFile(_)
                | DocumentAction::DeleteDraft(_)
                | DocumentAction::RenameDraft { .. }
        ),
        Action::Dump(_)
        | Action::Navigate(_)
        | Action::TogglePlayback
        | Action::Hover(_)
        | Action::Select(_)
        | Action::Debug(_)
        | Action::Share
        | Action::Ui(_) => false,
        _ => true,
    }
}

/// Shows the first compilation, or reports why `text` cannot be shown.
pub(super) fn open_dump(
    state: &mut State,
    context: &mut TransitionContext,
    name: &str,
    text: &str,
) {
    let Some(source) = parse_dump(state, name, text.into()) else { return };
    let phase_index = source.file.compilations[0].choose_default_phase();
    if show_phase(state, context, source, [0, phase_index], None) {
        state.autosave.dump = Default::default();
        autosave::save_state(state, context);
    }
}

/// Starts from the first phase if the saved one does not exist.
pub(super) fn restore_dump(
    state: &mut State,
    context: &mut TransitionContext,
    saved_dump: SavedDump,
    text: Rc<str>,
) {
    let Some(source) = parse_dump(state, &saved_dump.name, text) else { return };
    let compilation = source.file.compilations.get(saved_dump.compilation);
    let has_phase =
        compilation.is_some_and(|compilation| saved_dump.phase < compilation.phases.len());
    let indexes = if has_phase { [saved_dump.compilation, saved_dump.phase] } else { [0, 0] };
    if show_phase(state, context, source, indexes, None)
        && let Some(model) = state.analysis.model.clone()
    {
        state.session.step = saved_dump.step.min(model.last_step());
        state.session.selection =
            saved_dump.selection.filter(|&item| model.contains_selection(item));
        let marks = saved_dump.debugger.marks.restrict_to(model.replay.function().last_line);
        context.send_editor_command(EditorCommand::ToggleBreakpoints(marks.breakpoints));
        context.send_editor_command(EditorCommand::SetFolds(marks.folds));
        saved_dump.debugger.restore(state);
        state.debugger.set_model(model);
        navigation::reveal_current_line(state, context);
    }
}

/// Reports an error, or a truncated file, as a notice.
fn parse_dump(state: &mut State, name: &str, text: Rc<str>) -> Option<DumpSource> {
    let format_error = |error: &Diagnostic| {
        let help =
            if error.help.is_empty() { String::new() } else { capitalize(&error.help) + "." };
        format!("{name}, line {}: {}. {help}", error.span.line, error.message)
    };
    match dump::read(&text) {
        Ok(file) => {
            state.ui.notice = file.truncation.as_ref().map(format_error);
            Some(DumpSource { name: name.to_owned(), text, file: CowRc::new(file) })
        }
        Err(error) => {
            state.ui.notice = Some(format!("Cannot open {}", format_error(&error)));
            None
        }
    }
}

/// `position` defaults to that of the first conflict, or else to the start. Returns `false` after
/// reporting that the phase cannot be shown.
fn show_phase(
    state: &mut State,
    context: &mut TransitionContext,
    DumpSource { name: file_name, text, file }: DumpSource,
    [compilation_index, phase_index]: [usize; 2],
    position: Option<u32>,
) -> bool {
    let RecordedPhase { listing, recording, conflicts } =
        match file.record_phase(compilation_index, phase_index) {
            Ok(recorded_phase) => recorded_phase,
            Err(cause) => {
                state.ui.report_open_error(&file_name, &format!("{cause}."));
                return false;
            }
        };
    let phase = &file.compilations[compilation_index].phases[phase_index];
    let position = position.or(conflicts.first().map(|conflict| conflict.range.0));
    let dump = DumpState {
        file_name,
        text,
        compilation_index,
        phase_index,
        check_summary: phase.format_check_summary(conflicts.len()),
        conflicts,
        has_assignments: phase.count_assignments().0 > 0,
        intervals_by_value: group_intervals_by_value(phase),
        step_positions: phase.collect_event_positions(),
        suspended_document: suspend_document(state, context),
        file,
    };
    let model = CowRc::new(FunctionModel::new(recording, TEXT_COLUMNS, Vec::new()));
    state.session = CowRc::new(Session {
        document: state.session.document.clone(),
        step: dump.find_step(position.unwrap_or(0)),
        mode: Mode::Dump(CowRc::new(dump)),
        ..Session::default()
    });
    state.analysis = CowRc::new(Analysis {
        model: Some(model.clone()),
        is_outdated: false,
        is_opening: false,
        ..Analysis::default()
    });
    state.debugger.reset_for_new_text();
    state.debugger.set_model(model);
    if state.debugger.tab == Tab::Why {
        state.debugger.tab = Tab::Step;
    }
    state.highlighted_name.clear();
    state.hovered = None;
    state.ui.menu = None;
    state.ui.is_first_visit = false;
    state.ui.is_playing = false;
    context.send_editor_command(EditorCommand::ShowListing(listing));
    navigation::reveal_current_line(state, context);
    true
}

fn group_intervals_by_value(phase: &Phase) -> Vec<Vec<usize>> {
    let mut indexes = Vec::from_iter(0..phase.intervals.len());
    indexes.sort_by_key(|&index| phase.intervals[index].extent());
    let mut groups = vec![Vec::new(); phase.values.len()];
    for index in indexes {
        if let Some(value) = phase.intervals[index].value {
            groups[value].push(index);
        }
    }
    groups
}

/// Saves the draft and silences the worker, so that nothing changes the document meanwhile.
fn suspend_document(state: &mut State, context: &mut TransitionContext) -> Rc<SuspendedDocument> {
    if let Mode::Dump(dump) = &state.session.mode {
        return Rc::clone(&dump.suspended_document);
    }
    autosave::save_state(state, context);
    state.history.pending_load = None;
    Rc::new(SuspendedDocument {
        saved: saved_state::capture_state(state),
        session: state.session.clone(),
        analysis: state.analysis.clone(),
        debugger: state.debugger.clone(),
        highlighted_name: state.highlighted_name.clone(),
        needs_analysis: state.scheduler.cancel_pending_work(context),
    })
}

/// Resumes the document. Does nothing unless a dump is open.
pub(super) fn close_dump(state: &mut State, context: &mut TransitionContext) {
    let Mode::Dump(dump) = &state.session.mode else { return };
    let suspended_document = Rc::clone(&dump.suspended_document);
    // The document may have been saved or renamed meanwhile.
    let document = state.session.document.clone();
    state.session = CowRc::new(Session { document, ..Session::clone(&suspended_document.session) });
    state.analysis = suspended_document.analysis.clone();
    state.debugger = suspended_document.debugger.clone();
    state.highlighted_name.clone_from(&suspended_document.highlighted_name);
    state.hovered = None;
    state.ui.notice = None;
    state.ui.is_playing = false;
    if suspended_document.needs_analysis {
        state.scheduler.invalidate_analysis();
    }
    context.send_editor_command(EditorCommand::CloseListing);
    // A link or `regscope view` can start with a dump, before any document is open.
    if state.is_empty() {
        history::open_latest_document(state, context);
    }
}
