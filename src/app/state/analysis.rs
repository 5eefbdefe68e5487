//! The results of the worker's last analysis.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::comparison::Comparison;
use super::function_model::FunctionModel;
use super::session::{self, Mode};
use super::{
    CowRc, EditorCommand, Effect, State, TimingMark, TransitionContext, answer, exercise, overrides,
};
use crate::app::service::{AnalysisResult, EditorDiagnostic, FunctionSummary, Grade};
use crate::ir::SourceKind;
use crate::pipeline::score::Score;
use crate::replay::Selection;
use crate::scene::{self, Layout, View};
use crate::syntax::Notation;

/// When a document opens, the editor scrolls to a function that starts after this line.
const FIRST_SCREEN_LINES: u32 = 10;

/// Everything here can be recomputed from the text and the session.
#[derive(Clone)]
pub struct Analysis {
    pub notation: Notation,
    /// From the last text that could be parsed.
    pub functions: Rc<[FunctionSummary]>,
    pub diagnostics: Rc<[EditorDiagnostic]>,
    /// From the last successful analysis of this document.
    pub model: Option<CowRc<FunctionModel>>,
    /// Whether `model` is absent, or a later analysis has failed.
    pub is_outdated: bool,
    /// Whether the first analysis of this document is still pending.
    pub is_opening: bool,
    /// The error that terminated the worker.
    pub worker_error: Option<String>,
    /// The score of the allocation without pin directives, if the function has any.
    pub unpinned_score: Option<Score>,
    /// The line of the pin directive that made allocation fail.
    pub rejected_pin_line: Option<u32>,
    pub supports_pins: bool,
    /// Set only in [`Mode::Answer`].
    pub grade: Option<Rc<Grade>>,
    pub comparison: Comparison,
    /// The store and reload count of each function under the current settings, by fingerprint.
    /// The count is `None` if allocation fails.
    pub spill_counts: CowRc<FxHashMap<u32, Option<u32>>>,
}

impl Default for Analysis {
    fn default() -> Self {
        Self {
            notation: Notation::default(),
            functions: Rc::default(),
            diagnostics: Rc::default(),
            model: None,
            is_outdated: true,
            is_opening: true,
            worker_error: None,
            unpinned_score: None,
            rejected_pin_line: None,
            supports_pins: false,
            grade: None,
            comparison: Comparison::default(),
            spill_counts: CowRc::default(),
        }
    }
}

impl Analysis {
    pub fn source_kind(&self) -> SourceKind {
        self.notation.source_kind()
    }

    /// The model, unless it is outdated.
    pub fn current_model(&self) -> Option<&CowRc<FunctionModel>> {
        self.model.as_ref().filter(|_| !self.is_outdated)
    }

    /// In tab order. Empty without a model.
    pub fn list_available_views(&self) -> Vec<&'static View> {
        let Some(model) = &self.model else { return Vec::new() };
        // The model of an incomplete answer is a computed allocation, whose code is the solution.
        let is_hidden = |view: &View| view.layout == Layout::Listing && self.is_answer_incomplete();
        scene::iterate_available_views(&model.replay).filter(|view| !is_hidden(view)).collect()
    }

    pub fn find_function(&self, name: &str) -> Option<&FunctionSummary> {
        self.functions.iter().find(|summary| summary.name == name)
    }

    /// Functions with no spill count. Empty for a single function, which has no picker.
    pub fn iterate_uncounted_functions(&self) -> impl Iterator<Item = &FunctionSummary> {
        self.functions.iter().filter(|summary| {
            self.functions.len() > 1 && !self.spill_counts.contains_key(&summary.fingerprint)
        })
    }

    /// Whether the answer is unparsable or incomplete. The views then show only the problem.
    pub fn is_answer_incomplete(&self) -> bool {
        self.grade.as_ref().is_some_and(|grade| grade.diagnostic.is_some())
    }
}

/// `is_latest` is false if the text or the session changed after the request. Such a result is
/// still newer than the model, so it is shown, but its offsets and its function name are ignored.
pub(super) fn apply_result(
    state: &mut State,
    context: &mut TransitionContext,
    result: AnalysisResult,
    is_latest: bool,
) {
    let is_answer = state.session.mode.is_answer();
    // A stale result may belong to another document, or reveal the solution to the user's task.
    let is_unusable = state.analysis.is_opening
        || result.grade.is_some() != is_answer
        || matches!(state.session.mode, Mode::Exercise(_));
    if !is_latest && is_unusable {
        return;
    }
    context.send_editor_command(EditorCommand::SetNotation(result.notation));
    if is_latest && let Some(recording) = &result.recording {
        overrides::retain_applied_overrides(state, recording);
    }
    let analysis = &mut *state.analysis;
    analysis.notation = result.notation;
    analysis.worker_error = None;
    analysis.is_outdated = result.recording.is_none();
    analysis.rejected_pin_line = result.rejected_pin_line;
    if let Some(functions) = result.functions {
        analysis.functions = functions.into();
    }
    if is_latest {
        analysis.diagnostics = result.diagnostics.as_slice().into();
        context.send_editor_command(EditorCommand::ShowDiagnostics(result.diagnostics));
        context.emit(Effect::MarkTiming(TimingMark::EditAnalyzed));
        if result.function.is_some() {
            state.session.function = result.function;
        }
    }
    if let Some(recording) = result.recording {
        let summary = analysis.find_function(&recording.compiled.function.name);
        let fingerprint = summary.map(|summary| summary.fingerprint);
        let model = FunctionModel::new(recording, result.text_columns, result.parameters);
        // Otherwise the worker would allocate this function again, and delay the next edit.
        if let Some(fingerprint) = fingerprint
            && is_latest
            && !is_answer
            && state.session.overrides.is_empty()
            && state.session.faults.is_empty()
        {
            let spill_count = model.stats.stores + model.stats.reloads;
            analysis.spill_counts.insert(fingerprint, Some(spill_count));
        }
        let baseline = result.baseline.filter(|_| state.session.mode.baseline().is_some());
        analysis.comparison.set_baseline(baseline, &model, fingerprint);
        analysis.unpinned_score = result.unpinned_score;
        analysis.supports_pins = result.supports_comments;
        set_model(state, context, model);
        if is_latest {
            session::apply_pending_position(state, context);
        }
    }
    answer::apply_grade(state, result.grade);
    state.analysis.is_opening = false;
}

/// Replaces the model. If the function is the same, the step and the selection carry over.
pub(super) fn set_model(state: &mut State, context: &mut TransitionContext, model: FunctionModel) {
    let model = CowRc::new(model);
    let function = model.replay.function();
    let previous_model = state.analysis.model.replace(model.clone()).filter(|previous_model| {
        let previous_model = previous_model.replay.function();
        previous_model.name == function.name || previous_model.span.line == function.span.line
    });
    let session = &mut *state.session;
    session.step = match &previous_model {
        Some(previous_model) => model.map_step_from(session.step, previous_model),
        None => model.last_step(),
    };
    session.selection = match (session.selection, &previous_model) {
        (Some(Selection::Value(value)), Some(previous_model)) => model
            .find_value(previous_model.replay.function().value_name(value))
            .map(Selection::Value),
        (bit @ Some(Selection::Bit(_)), Some(_)) if !session.faults.is_empty() => bit,
        _ => None,
    };
    match &mut session.mode {
        Mode::Run(run) if state.analysis.notation.is_executable() => run.restart(&model.parameters),
        Mode::Run(_) => session::set_mode(state, Mode::Stepping),
        // An exercise refers to the values and steps of one recording, so it restarts.
        Mode::Exercise(exercise) => {
            let kind = exercise.kind();
            exercise::defer_exercise(state, kind);
        }
        _ => {}
    }
    state.hovered = None;
    if state.analysis.is_opening && function.span.line > FIRST_SCREEN_LINES {
        context.send_editor_command(EditorCommand::ScrollToLine(function.span.line));
    }
    state.debugger.set_model(model);
}
