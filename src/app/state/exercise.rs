//! The exercise modes: predicting the allocator's decisions, and coloring a graph by hand.

use serde::{Deserialize, Serialize};

use super::navigation::{self, Navigation};
use super::saved_exercise::SavedExercise;
use super::session::{self, Mode};
use super::{CowRc, Effect, FileContent, State, TransitionContext, document};
use crate::app::teaching::manual_coloring::{ColoringAction, MAX_NODES, ManualColoring};
use crate::app::teaching::problems::{self, ProblemFeature};
use crate::app::teaching::quiz::{self, Question};
use crate::app::teaching::worksheet;
use crate::app::workbench_config::WorkbenchConfig;
use crate::scene::{columns, interference};

/// Seeds are part of a problem's title, so they are kept short.
const SEED_LIMIT: u32 = 1_000_000;

#[derive(Clone)]
pub enum ExerciseAction {
    /// Starts predicting, or continues with the next question.
    AskQuestion,
    /// Selects the answer with this index.
    AnswerQuestion(usize),
    StartColoring,
    Color(ColoringAction),
    /// Opens a generated program that has the feature, and starts predicting.
    GenerateProblem(ProblemFeature),
    DownloadWorksheet,
    Leave,
}

#[derive(Clone, PartialEq)]
pub enum Exercise {
    /// `selected_answer` is an index into the question's answers.
    Prediction { question: CowRc<Question>, selected_answer: Option<usize> },
    /// No decision is left to predict.
    PredictionFinished,
    /// `feedback` explains why the last action was accepted or rejected.
    Coloring { graph: CowRc<ManualColoring>, feedback: Option<Result<String, String>> },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ExerciseKind {
    Prediction,
    Coloring,
}

impl Exercise {
    pub(super) fn kind(&self) -> ExerciseKind {
        match self {
            Exercise::Prediction { .. } | Exercise::PredictionFinished => ExerciseKind::Prediction,
            Exercise::Coloring { .. } => ExerciseKind::Coloring,
        }
    }
}

pub(super) fn apply_action(
    state: &mut State,
    context: &mut TransitionContext,
    action: ExerciseAction,
) {
    state.ui.menu = None;
    match action {
        // The model is the user's answer, so the exercise waits for a computed allocation.
        ExerciseAction::AskQuestion if state.session.mode.is_answer() => {
            defer_exercise(state, ExerciseKind::Prediction);
        }
        ExerciseAction::StartColoring if state.session.mode.is_answer() => {
            defer_exercise(state, ExerciseKind::Coloring);
        }
        ExerciseAction::AskQuestion => ask_next_question(state, context),
        ExerciseAction::AnswerQuestion(index) => answer_question(state, context, index),
        ExerciseAction::StartColoring => start_coloring(state, context),
        ExerciseAction::Color(action) => {
            if let Mode::Exercise(Exercise::Coloring { graph, feedback }) = &mut state.session.mode
            {
                *feedback = Some(graph.apply_action(action));
            }
        }
        ExerciseAction::GenerateProblem(feature) => generate_problem(state, context, feature),
        ExerciseAction::DownloadWorksheet => {
            if let Some((feature, seed)) = state.session.problem {
                context.emit(Effect::Download {
                    name: format!("{}-{seed}.html", feature.name()),
                    content: FileContent::Text(worksheet::render_worksheet(feature, seed, 1)),
                });
            }
        }
        ExerciseAction::Leave => session::set_mode(state, Mode::Stepping),
    }
}

/// Returns whether the user may leave the current step. That ends a prediction, whose question it
/// could skip. It would discard a coloring, which therefore only [`ExerciseAction::Leave`] ends.
pub(super) fn allow_navigation(state: &mut State) -> bool {
    // A mutable borrow copies the session, so other modes must not take one.
    if !matches!(state.session.mode, Mode::Exercise(_)) {
        return true;
    }
    if let Mode::Exercise(Exercise::Coloring { feedback, .. }) = &mut state.session.mode {
        *feedback = Some(Err("Leave the exercise to see the allocator's steps.".to_owned()));
        return false;
    }
    session::set_mode(state, Mode::Stepping);
    true
}

/// Starts an exercise as soon as the model is up to date, unless the mode changes first.
pub(super) fn defer_exercise(state: &mut State, kind: ExerciseKind) {
    session::set_mode(state, Mode::Stepping);
    state.pending_position.exercise = Some(SavedExercise::Start(kind));
}

pub(super) fn start_exercise(
    state: &mut State,
    context: &mut TransitionContext,
    kind: ExerciseKind,
) {
    match kind {
        ExerciseKind::Prediction => ask_next_question(state, context),
        ExerciseKind::Coloring => start_coloring(state, context),
    }
}

/// Asks about the next decision after the current step. Wraps around at the last step.
fn ask_next_question(state: &mut State, context: &mut TransitionContext) {
    let Some(model) = state.analysis.model.clone() else { return };
    let current_step = state.session.step;
    let start = if current_step == model.last_step() { 0 } else { current_step + 1 };
    match quiz::find_next_question(&model.replay, start) {
        Some(question) => {
            let step = question.step - 1;
            let question = CowRc::new(question);
            let exercise = Exercise::Prediction { question, selected_answer: None };
            enter_exercise(state, context, exercise, step);
        }
        None => enter_exercise(state, context, Exercise::PredictionFinished, model.last_step()),
    }
}

fn answer_question(state: &mut State, context: &mut TransitionContext, index: usize) {
    let Mode::Exercise(Exercise::Prediction { question, selected_answer }) =
        &mut state.session.mode
    else {
        return;
    };
    *selected_answer = Some(index);
    if question.answers[index].error_feedback.is_none() {
        let step = question.step;
        navigation::seek(state, context, Navigation::ToStep(step));
    }
}

fn start_coloring(state: &mut State, context: &mut TransitionContext) {
    let model = state.analysis.model.as_ref();
    let Some(graph) = model.and_then(|model| ManualColoring::from_replay(&model.replay)) else {
        state.ui.notice =
            Some(format!("Coloring by hand needs a graph of at most {MAX_NODES} nodes."));
        return;
    };
    let step = graph.step;
    let exercise = Exercise::Coloring { graph: CowRc::new(graph), feedback: None };
    enter_exercise(state, context, exercise, step);
    state.session.view = &interference::VIEW;
}

fn enter_exercise(
    state: &mut State,
    context: &mut TransitionContext,
    exercise: Exercise,
    step: usize,
) {
    state.ui.is_playing = false;
    session::set_mode(state, Mode::Exercise(exercise));
    navigation::seek(state, context, Navigation::ToStep(step));
}

fn generate_problem(state: &mut State, context: &mut TransitionContext, feature: ProblemFeature) {
    let seed = u64::from(context.host.generate_random(SEED_LIMIT));
    let (text, _) = problems::generate_problem(feature, seed);
    if !document::open_text(state, context, &format!("{} {seed}", feature.title()), &text) {
        return;
    }
    let view = match feature {
        ProblemFeature::FailedCoalesce => &interference::VIEW,
        _ => &columns::VIEW,
    };
    session::apply_config(
        state,
        WorkbenchConfig { settings: feature.settings(), view, ..WorkbenchConfig::default() },
    );
    state.session.lesson = None;
    state.session.problem = Some((feature, seed));
    defer_exercise(state, ExerciseKind::Prediction);
}
