//! The persistent part of the state: what the user opened, chose and is doing.

use std::rc::Rc;

use super::document::Document;
use super::dump::DumpState;
use super::exercise::Exercise;
use super::lessons::{self, LessonProgress};
use super::run::{self, RunState, SavedRun};
use super::saved_exercise::SavedExercise;
use super::{CowRc, EditorCommand, State, TransitionContext, navigation};
use crate::app::service::{AnalysisConfig, InjectedFault};
use crate::app::teaching::problems::ProblemFeature;
use crate::app::workbench_config::WorkbenchConfig;
use crate::pipeline::Settings;
use crate::replay::Selection;
use crate::scene::{View, interference};
use crate::syntax::Notation;
use crate::target::Target;
use crate::trace::Override;

/// With the text, this determines what the page shows. [`super::saved_state`] serializes it.
#[derive(Clone, Default)]
pub struct Session {
    pub document: Document,
    /// `None` detects the notation from the text.
    pub notation: Option<Notation>,
    /// `None` selects the function at the cursor.
    pub function: Option<String>,
    pub settings: Settings,
    /// The decisions that the user made in place of the allocator, in ascending order.
    pub overrides: Vec<Override>,
    /// Faults that the user injected into the current allocation.
    pub faults: Vec<InjectedFault>,
    /// The text of "My answer". It is retained in other modes, and saved with the draft.
    pub answer: Rc<str>,
    pub mode: Mode,
    /// The run that the user left. Entering [`Mode::Run`] resumes it.
    pub paused_run: Option<SavedRun>,
    pub view: &'static View,
    pub step: usize,
    pub selection: Option<Selection>,
    /// A lesson spans modes and documents, because each of its pages sets both.
    pub lesson: Option<LessonProgress>,
    /// The feature and seed that generated the document, until it is edited.
    pub problem: Option<(ProblemFeature, u64)>,
}

/// What the user is doing with the allocation. Entering a mode leaves the previous one.
#[derive(Clone, Default)]
pub enum Mode {
    /// Steps through the allocator's decisions.
    #[default]
    Stepping,
    /// Executes the allocated code.
    Run(RunState),
    /// Shows the allocation under `baseline` (side A) beside the session's own (side B).
    Compare {
        baseline: Settings,
    },
    /// Checks and shows [`Session::answer`] instead of a computed allocation.
    Answer,
    Exercise(Exercise),
    /// Shows a compiler's dump instead of the document. Only [`super::dump`] enters and leaves it.
    Dump(CowRc<DumpState>),
}

impl Mode {
    pub fn baseline(&self) -> Option<Settings> {
        if let Mode::Compare { baseline } = *self { Some(baseline) } else { None }
    }

    pub fn is_answer(&self) -> bool {
        matches!(self, Mode::Answer)
    }

    pub fn is_dump(&self) -> bool {
        matches!(self, Mode::Dump(_))
    }

    pub fn is_run(&self) -> bool {
        matches!(self, Mode::Run(_))
    }
}

impl Session {
    pub(super) fn build_config(&self, cursor_line: u32) -> AnalysisConfig {
        AnalysisConfig {
            notation: self.notation,
            function: self.function.clone(),
            line: cursor_line,
            settings: self.settings,
            overrides: self.overrides.clone(),
            faults: self.faults.clone(),
            baseline: self.mode.baseline(),
            answer: self.mode.is_answer().then(|| self.answer.to_string()),
        }
    }
}

/// A position that can only be resolved against an analysis that has not arrived yet.
#[derive(Default)]
pub(super) struct PendingPosition {
    /// Supplies the step, the selection and whether to run.
    pub config: Option<WorkbenchConfig>,
    /// Overrides the selection of `config`.
    pub selection: Option<Selection>,
    pub exercise: Option<SavedExercise>,
    /// Whether to show the last step instead of the one that corresponds to the current step.
    pub shows_result: bool,
}

/// Changes the mode, discards the results that belong to the previous one, and requests those
/// that `mode` needs.
pub(super) fn set_mode(state: &mut State, mode: Mode) {
    let previous_mode = std::mem::replace(&mut state.session.mode, mode);
    state.pending_position.exercise = None;
    if let Some(config) = &mut state.pending_position.config {
        config.is_run_phase = false;
    }
    if let Mode::Run(run) = &previous_mode
        && !state.session.mode.is_run()
    {
        state.session.paused_run = Some(run.capture());
    }
    match (previous_mode.baseline(), state.session.mode.baseline()) {
        (_, Some(_)) => state.scheduler.invalidate_analysis(),
        (Some(_), None) => state.analysis.comparison.clear_baseline(),
        (None, None) => {}
    }
    if previous_mode.is_answer() != state.session.mode.is_answer() {
        state.analysis.grade = None;
        state.pending_position.shows_result = true;
        invalidate_allocation(state);
    }
}

/// Requests an analysis. Overrides and faults refer to the previous allocation, so they are cleared.
pub(super) fn invalidate_allocation(state: &mut State) {
    if !state.session.overrides.is_empty() {
        state.session.overrides.clear();
    }
    clear_faults(state);
}

pub(super) fn clear_faults(state: &mut State) {
    if !state.session.faults.is_empty() {
        state.session.faults.clear();
    }
    state.scheduler.invalidate_analysis();
}

pub(super) fn toggle_fault(state: &mut State, fault: InjectedFault) {
    fault.toggle_in_list(&mut state.session.faults);
    state.scheduler.invalidate_analysis();
}

pub(super) fn set_notation(state: &mut State, notation: Option<Notation>) {
    state.session.notation = notation;
    state.ui.menu = None;
    invalidate_allocation(state);
}

pub(super) fn select_function(state: &mut State, context: &mut TransitionContext, name: String) {
    let line = state.analysis.find_function(&name).map_or(1, |summary| summary.first_line);
    context.send_editor_command(EditorCommand::ScrollToLine(line));
    state.session.function = Some(name);
    state.ui.menu = None;
    invalidate_allocation(state);
}

pub(super) fn set_settings(state: &mut State, settings: Settings) {
    let [had_graph, has_graph] = [state.session.settings, settings]
        .map(|settings| settings.algorithm.capabilities().has_graph());
    // A comparison is drawn in columns.
    if has_graph && !had_graph && state.session.mode.baseline().is_none() {
        state.session.view = &interference::VIEW;
    }
    state.session.settings = settings;
    state.analysis.spill_counts = Default::default();
    invalidate_allocation(state);
}

/// Keeps the register limit if `target` is selected already.
pub(super) fn select_target(state: &mut State, target: Target) {
    if target != state.session.settings.target {
        set_settings(state, Settings { target, limit: None, ..state.session.settings });
    }
}

pub(super) fn show_view(state: &mut State, view: &'static View) {
    state.session.view = view;
    if state.session.mode.is_run() {
        set_mode(state, Mode::Stepping);
    }
}

/// Applies the settings of `config` now, and its position when the analysis arrives.
pub(super) fn apply_config(state: &mut State, config: WorkbenchConfig) {
    let session = &mut *state.session;
    session.notation = config.notation;
    session.function = config.function.clone();
    session.settings = config.settings;
    session.view = config.view;
    match (config.baseline, &session.mode) {
        (Some(baseline), _) => set_mode(state, Mode::Compare { baseline }),
        // A config does not record the answer, so it does not end that mode.
        (None, Mode::Answer) => {}
        (None, Mode::Run(_)) if config.is_run_phase => {}
        (None, _) => set_mode(state, Mode::Stepping),
    }
    state.session.paused_run = None;
    state.pending_position.config = Some(config);
    state.pending_position.selection = None;
    state.ui.is_playing = false;
    state.analysis.spill_counts = Default::default();
    invalidate_allocation(state);
}

/// Requires a model that was computed from the current session.
pub(super) fn apply_pending_position(state: &mut State, context: &mut TransitionContext) {
    let Some(model) = state.analysis.model.clone() else { return };
    let pending_position = std::mem::take(&mut state.pending_position);
    if let Some(config) = pending_position.config {
        lessons::check_page_config(state, &config);
        state.session.step = model.replay.find_step(&config.step).unwrap_or(model.last_step());
        let value = config.selection.and_then(|name| model.find_value(&name));
        let selection =
            pending_position.selection.filter(|&selection| model.contains_selection(selection));
        state.session.selection = selection.or(value.map(Selection::Value));
        let can_run = state.analysis.notation.is_executable() && !state.session.mode.is_answer();
        if config.is_run_phase && can_run {
            run::start_run(state, &model.parameters);
        }
        navigation::reveal_current_line(state, context);
    } else if pending_position.shows_result {
        state.session.step = model.last_step();
    }
    if let Some(exercise) = pending_position.exercise {
        exercise.restore(state, context);
    }
}
