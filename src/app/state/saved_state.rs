//! The one value that links, drafts, embeds and history entries store. `docs/page.md` describes
//! its format.
//!
//! To save another field, add it to [`SavedState`], [`capture_state`] and [`restore_page`]. Older
//! data gets the field's default. A field of [`DisplayOptions`] needs none of these steps.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::debugger::Tab;
use super::document::{self, Document};
use super::dump::{self, SavedDump};
use super::lessons::{self, SavedLesson};
use super::run::SavedRun;
use super::saved_exercise::SavedExercise;
use super::session::{self, Mode};
use super::source::EditorMarks;
use super::ui::DisplayOptions;
use super::{Effect, State, Timer, TransitionContext};
use crate::app::service::InjectedFault;
use crate::app::teaching::problems::ProblemFeature;
use crate::app::workbench_config::WorkbenchConfig;
use crate::replay::{Selection, StepSelector};
use crate::trace::Override;

/// A state with its texts. `T` is the text itself, or a reference to it in storage.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SavedPage<T> {
    #[serde(flatten)]
    pub state: SavedState,
    #[serde(default)]
    pub text: T,
    /// The content of [`SavedState::dump`].
    pub dump_text: Option<T>,
}

/// With the texts, this determines what the page shows. It may come from another release, so every
/// index in it is validated when it is restored.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SavedState {
    /// The document's name. Empty if there is only a dump.
    pub name: String,
    /// A serialized [`WorkbenchConfig`].
    #[serde(rename = "setup")]
    pub config: String,
    /// Selects the function if `config` names none, as after an edit.
    pub cursor_line: u32,
    /// A selection that `config` cannot name.
    pub selection: Option<Selection>,
    pub mode: SavedMode,
    pub answer: Rc<str>,
    pub overrides: Vec<Override>,
    pub faults: Vec<InjectedFault>,
    /// The current run, or the one that the user left.
    pub run: Option<SavedRun>,
    pub problem: Option<(ProblemFeature, u64)>,
    pub lesson: Option<SavedLesson>,
    pub debugger: SavedDebugger,
    pub display: DisplayOptions,
    /// The dump that is shown in front of the document.
    pub dump: Option<SavedDump>,
}

/// A comparison is `Stepping` with a baseline in the config.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SavedMode {
    #[default]
    Stepping,
    Run,
    Answer,
    Exercise(SavedExercise),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SavedDebugger {
    pub tab: Tab,
    pub query: String,
    pub visible_names: Vec<String>,
    pub marks: EditorMarks,
}

impl SavedDebugger {
    pub(super) fn capture(state: &State) -> Self {
        let debugger = &state.debugger;
        Self {
            tab: debugger.tab,
            query: debugger.query.clone(),
            visible_names: debugger.visible_names.clone(),
            marks: EditorMarks {
                breakpoints: debugger.breakpoints.to_vec(),
                folds: debugger.folds.to_vec(),
            },
        }
    }

    /// Must precede the debugger's model. The editor owns the marks, so they are not restored here.
    pub(super) fn restore(self, state: &mut State) {
        state.debugger.tab = self.tab;
        state.debugger.query = self.query;
        state.debugger.visible_names = self.visible_names;
    }
}

/// Its cost does not depend on the size of the program. A position that still waits for an analysis
/// is captured as it was requested.
pub fn capture_state(state: &State) -> SavedState {
    let State { session, pending_position: pending, .. } = state;
    let name = session.document.name.clone();
    let display = state.ui.display.clone();
    let mode = match &session.mode {
        Mode::Dump(dump) => {
            let document_state = dump.get_document_state().clone();
            return SavedState { name, display, dump: Some(dump.capture(state)), ..document_state };
        }
        Mode::Answer => SavedMode::Answer,
        Mode::Exercise(exercise) => SavedMode::Exercise(SavedExercise::capture(exercise)),
        Mode::Run(_) => SavedMode::Run,
        Mode::Stepping | Mode::Compare { .. } => match (&pending.exercise, &pending.config) {
            (Some(exercise), _) => SavedMode::Exercise(exercise.clone()),
            (None, Some(config)) if config.is_run_phase => SavedMode::Run,
            (None, _) => SavedMode::Stepping,
        },
    };
    let (config, selection) = capture_config(state);
    SavedState {
        name,
        config: config.to_string(),
        cursor_line: if session.function.is_none() { state.debugger.cursor_line } else { 0 },
        selection,
        mode,
        answer: Rc::clone(&session.answer),
        overrides: session.overrides.clone(),
        faults: session.faults.clone(),
        run: match &session.mode {
            Mode::Run(run) => Some(run.capture()),
            _ => session.paused_run.clone(),
        },
        problem: session.problem,
        lesson: session.lesson.as_ref().map(SavedLesson::capture),
        debugger: SavedDebugger::capture(state),
        display,
        dump: None,
    }
}

/// Also returns the selection if the config cannot name it.
fn capture_config(state: &State) -> (WorkbenchConfig, Option<Selection>) {
    let State { session, pending_position: pending, .. } = state;
    let mut config = WorkbenchConfig {
        notation: session.notation,
        function: session.function.clone(),
        settings: session.settings,
        baseline: session.mode.baseline(),
        view: session.view,
        ..WorkbenchConfig::default()
    };
    if let Some(requested_config) = &pending.config {
        config.step = requested_config.step.clone();
        config.selection = requested_config.selection.clone();
        return (config, pending.selection);
    }
    let Some(model) = &state.analysis.model else { return (config, None) };
    config.step = if pending.shows_result {
        StepSelector::End
    } else {
        model.replay.build_step_selector(session.step)
    };
    if let Some(Selection::Value(value)) = session.selection
        && let name = model.replay.function().value_name(value)
        && model.find_value(name) == Some(value)
    {
        config.selection = Some(name.to_owned());
        return (config, None);
    }
    (config, session.selection)
}

/// Shows `page`, with its text as `document`. A page that has only a dump leaves the open document
/// behind it. Returns `false` if the user declined to discard unsaved edits.
pub(super) fn restore_page(
    state: &mut State,
    context: &mut TransitionContext,
    page: SavedPage<Rc<str>>,
    document: Document,
) -> bool {
    let SavedPage { state: saved, text, dump_text } = page;
    let dump = saved.dump.zip(dump_text);
    if saved.name.is_empty() {
        if let Some((dump, text)) = dump {
            dump::restore_dump(state, context, dump, text);
        }
        state.ui.display = saved.display;
        state.autosave.dump = Default::default();
        context.emit(Effect::StartTimer(Timer::Save));
        return true;
    }
    dump::close_dump(state, context);
    let marks = saved.debugger.marks.restrict_to(text.split('\n').count() as u32);
    if !document::replace_document(state, context, document, &text, marks) {
        return false;
    }
    state.session.document.name = saved.name;
    state.ui.display = saved.display;
    state.debugger.cursor_line = saved.cursor_line;
    saved.debugger.restore(state);
    lessons::restore_lesson(state, saved.lesson);

    // An invalid config must not make the text inaccessible.
    let mut config = WorkbenchConfig::parse(&saved.config).unwrap_or_default();
    config.is_run_phase |= saved.mode == SavedMode::Run;
    session::apply_config(state, config);
    match saved.mode {
        SavedMode::Answer => session::set_mode(state, Mode::Answer),
        SavedMode::Exercise(exercise) => state.pending_position.exercise = Some(exercise),
        SavedMode::Stepping | SavedMode::Run => {}
    }
    state.pending_position.selection = saved.selection;
    state.pending_dump = dump;
    state.autosave.dump = Default::default();

    // The transitions above clear these.
    let session = &mut *state.session;
    session.answer = saved.answer;
    session.overrides = saved.overrides;
    session.faults = saved.faults;
    session.paused_run = saved.run;
    session.problem = saved.problem;
    true
}
