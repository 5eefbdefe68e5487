//! Keeps the state and the editor consistent with each other.

use serde::{Deserialize, Serialize};

use super::analysis::Analysis;
use super::session::{Mode, Session};
use super::ui::Ui;
use super::{
    EditorCommand, Effect, State, TimingMark, TransitionContext, autosave, document, dump, session,
};
use crate::app::service::RunTarget;
use crate::replay::Selection;
use crate::scene::InsertedRowFilter;
use crate::scene::view_filter::Fold;
use crate::syntax;

/// Line numbers are 1-based.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct EditorMarks {
    pub breakpoints: Vec<u32>,
    pub folds: Vec<Fold>,
}

impl EditorMarks {
    /// The marks that lie within `line_count` lines, without overlapping folds.
    pub(super) fn restrict_to(&self, line_count: u32) -> Self {
        let lines = 1..=line_count;
        let Self { mut breakpoints, mut folds } = self.clone();
        breakpoints.retain(|line| lines.contains(line));
        let mut previous_last = 0;
        folds.retain(|&[first, last]| {
            let is_valid = previous_last < first && first < last && lines.contains(&last);
            if is_valid {
                previous_last = last;
            }
            is_valid
        });
        Self { breakpoints, folds }
    }
}

/// Line numbers are 1-based.
pub enum EditorEvent {
    /// The editor has executed [`EditorCommand::Open`].
    Opened,
    Edited {
        cursor_line: u32,
    },
    /// The last edit has inserted these lines at once.
    Pasted(String),
    CursorMoved {
        cursor_line: u32,
    },
    /// The pointer is over `name`, which is empty between names.
    NameHovered {
        name: String,
        line: u32,
    },
    /// The user changed the marks, or an edit moved them.
    MarksChanged {
        breakpoints: Vec<u32>,
        folds: Vec<Fold>,
    },
}

pub(super) fn handle_event(state: &mut State, context: &mut TransitionContext, event: EditorEvent) {
    match event {
        EditorEvent::Opened => {
            state.scheduler.finish_opening();
            if let Some((saved, text)) = state.pending_dump.take() {
                dump::restore_dump(state, context, saved, text);
            }
            autosave::save_state(state, context);
        }
        EditorEvent::Edited { cursor_line } => {
            context.emit(Effect::MarkTiming(TimingMark::EditStarted));
            state.debugger.cursor_line = cursor_line;
            // The edit may have renamed the function, so the cursor line selects it.
            state.session.function = None;
            if let Some(run) = &mut state.session.paused_run {
                run.target = RunTarget::Step(0);
            }
            document::mark_edited(state, context);
            session::invalidate_allocation(state);
        }
        EditorEvent::Pasted(text) => {
            if let Some(target) = syntax::detect_target(&text) {
                session::select_target(state, target);
            }
        }
        EditorEvent::CursorMoved { cursor_line } => {
            move_cursor(state, cursor_line);
            dump::go_to_line(state, context, cursor_line);
        }
        EditorEvent::NameHovered { name, line } => {
            state.hovered = match state.analysis.current_model() {
                Some(model) if model.contains_line(line) && !name.is_empty() => {
                    model.find_value(&name).map(Selection::Value)
                }
                _ => None,
            };
        }
        EditorEvent::MarksChanged { breakpoints, folds } => {
            state.debugger.set_marks(breakpoints, folds);
        }
    }
}

/// Selects the function at `line`.
fn move_cursor(state: &mut State, line: u32) {
    let has_moved = state.debugger.cursor_line != line;
    if has_moved {
        state.debugger.cursor_line = line;
    }
    let Some(selected_name) = &state.session.function else {
        // A pending analysis would select the function by the previous cursor line.
        if has_moved && state.scheduler.is_analyzing() {
            session::invalidate_allocation(state);
        }
        return;
    };
    // As in the worker, a line between two functions belongs to the next one.
    let functions = &state.analysis.functions;
    let summary = functions.iter().find(|summary| line <= summary.last_line).or(functions.last());
    if let Some(summary) = summary
        && summary.name != *selected_name
    {
        state.session.function = Some(summary.name.clone());
        session::invalidate_allocation(state);
    }
}

/// Highlights the name of the focused value in the editor. Runs after every message.
pub(super) fn highlight_focus(state: &mut State, context: &mut TransitionContext) {
    let Some(model) = &state.analysis.model else { return };
    let function = model.replay.function();
    let value = match state.focus() {
        Some(Selection::Value(value)) => Some(value),
        Some(Selection::Bit(bit)) => {
            model.replay.inspect_gc_maps().and_then(|inspector| inspector.find_value(bit))
        }
        _ => None,
    };
    let name = value.map_or("", |value| function.value_name(value));
    if name != state.highlighted_name {
        state.highlighted_name = name.to_owned();
        context.send_editor_command(EditorCommand::HighlightName {
            name: name.to_owned(),
            first_line: function.span.line,
            last_line: function.last_line,
        });
    }
}

/// Whether the mode shows exactly one allocation, whose code the user may see.
pub fn allows_spill_code(session: &Session, analysis: &Analysis) -> bool {
    !matches!(session.mode, Mode::Compare { .. } | Mode::Dump(_))
        && !analysis.is_answer_incomplete()
}

/// The rows that the editor and figures show between the lines.
pub fn select_inserted_rows(session: &Session, analysis: &Analysis, ui: &Ui) -> InsertedRowFilter {
    match session.mode {
        Mode::Dump(_) => InsertedRowFilter::None,
        _ if allows_spill_code(session, analysis) && !ui.display.hides_spill_code => {
            InsertedRowFilter::All
        }
        _ => InsertedRowFilter::Inputs,
    }
}
