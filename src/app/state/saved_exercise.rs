//! The serialized progress of an exercise. Questions and graphs are rebuilt from the model.

use serde::{Deserialize, Serialize};

use super::exercise::{self, Exercise, ExerciseKind};
use super::session::{self, Mode};
use super::{CowRc, State, TransitionContext};
use crate::app::teaching::manual_coloring::{ColoringAction, ManualColoring};
use crate::app::teaching::quiz;
use crate::replay::Replay;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SavedExercise {
    /// The exercise has yet to start.
    Start(ExerciseKind),
    /// `step` is the step that the question asks about.
    Prediction {
        step: usize,
        answer: Option<usize>,
    },
    PredictionFinished,
    /// `actions` are the accepted ones, in order.
    Coloring {
        actions: Vec<ColoringAction>,
        feedback: Option<Result<String, String>>,
    },
}

impl SavedExercise {
    pub(super) fn capture(exercise: &Exercise) -> Self {
        match exercise {
            Exercise::Prediction { question, selected_answer } => {
                Self::Prediction { step: question.step, answer: *selected_answer }
            }
            Exercise::PredictionFinished => Self::PredictionFinished,
            Exercise::Coloring { graph, feedback } => Self::Coloring {
                actions: graph.accepted_actions.clone(),
                feedback: feedback.clone(),
            },
        }
    }

    /// Requires a current model. The exercise starts again if the progress does not fit it.
    pub(super) fn restore(self, state: &mut State, context: &mut TransitionContext) {
        let Some(model) = state.analysis.model.clone() else { return };
        let rebuild_result = match self {
            Self::Start(kind) => Err(kind),
            Self::Prediction { step, answer } => {
                rebuild_prediction(&model.replay, step, answer).ok_or(ExerciseKind::Prediction)
            }
            Self::PredictionFinished => Ok(Exercise::PredictionFinished),
            Self::Coloring { actions, feedback } => rebuild_coloring(&model.replay, &actions)
                .map(|graph| Exercise::Coloring { graph: CowRc::new(graph), feedback })
                .ok_or(ExerciseKind::Coloring),
        };
        match rebuild_result {
            Ok(exercise) => session::set_mode(state, Mode::Exercise(exercise)),
            Err(kind) => exercise::start_exercise(state, context, kind),
        }
    }
}

fn rebuild_prediction(replay: &Replay, step: usize, answer: Option<usize>) -> Option<Exercise> {
    if !(1..replay.step_count()).contains(&step) {
        return None;
    }
    let question = quiz::build_question(replay, step)?;
    let selected_answer = answer.filter(|&index| index < question.answers.len());
    Some(Exercise::Prediction { question: CowRc::new(question), selected_answer })
}

fn rebuild_coloring(replay: &Replay, actions: &[ColoringAction]) -> Option<ManualColoring> {
    let mut graph = ManualColoring::from_replay(replay)?;
    for &action in actions {
        let is_in_range = match action {
            ColoringAction::Push(node) => node < graph.nodes.len(),
            ColoringAction::Coalesce(a, b) => a.max(b) < graph.nodes.len(),
            ColoringAction::Color(register) => replay.compiled().machine.has_register(register),
            ColoringAction::Spill => true,
        };
        if !is_in_range || graph.apply_action(action).is_err() {
            return None;
        }
    }
    Some(graph)
}
