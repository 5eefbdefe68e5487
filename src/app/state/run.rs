//! The Run mode. The program itself runs in the worker.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::State;
use super::navigation::Navigation;
use super::session::{self, Mode};
use crate::app::service::{GcStage, Parameter, RunReport, RunRequest, RunTarget};
use crate::run::Status;
use crate::support::Diagnostic;

#[derive(Clone)]
pub enum RunAction {
    Start,
    /// Stops seeking, and stays in the mode.
    Stop,
    SetArgument {
        index: usize,
        text: String,
    },
    SetGcStress(bool),
}

#[derive(Clone, PartialEq)]
pub struct Argument {
    pub parameter: String,
    pub text: String,
}

#[derive(Clone, PartialEq)]
pub struct RunState {
    pub arguments: Vec<Argument>,
    pub gc_stress: bool,
    /// The stage of the collection that the report shows, if it shows one.
    pub stage: GcStage,
    /// The worker's last response: the machine state, or why the run cannot start.
    pub result: Option<Result<Rc<RunReport>, Diagnostic>>,
    /// The target of the next request.
    pending_target: Option<RunTarget>,
    /// The target of the last request, until it is reached.
    active_target: Option<RunTarget>,
    /// The stage to show when the target is reached, if the run is being restored.
    pending_stage: Option<GcStage>,
}

/// The inputs and the position of a run. Execution is deterministic, so they reproduce it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SavedRun {
    /// By parameter name.
    pub arguments: BTreeMap<String, String>,
    pub gc_stress: bool,
    #[serde(rename = "goal")]
    pub target: RunTarget,
    pub stage: GcStage,
}

impl Default for SavedRun {
    fn default() -> Self {
        let arguments = BTreeMap::new();
        Self { arguments, gc_stress: true, target: RunTarget::Step(0), stage: GcStage::ReadMaps }
    }
}

impl RunState {
    fn restore(saved_run: SavedRun, parameters: &[Parameter]) -> Self {
        let to_argument = |(parameter, text)| Argument { parameter, text };
        let mut run = Self {
            arguments: saved_run.arguments.into_iter().map(to_argument).collect(),
            gc_stress: saved_run.gc_stress,
            stage: saved_run.stage,
            result: None,
            pending_target: None,
            active_target: None,
            pending_stage: None,
        };
        run.restart(parameters);
        run.pending_target = Some(saved_run.target);
        run.pending_stage = Some(saved_run.stage);
        run
    }

    pub(super) fn capture(&self) -> SavedRun {
        let target = match (self.pending_target.or(self.active_target), self.report()) {
            // A saved target is relative to the start of the run, and this one is not.
            (Some(RunTarget::NextCollection), _) => RunTarget::Step(self.get_target_step() + 1),
            (Some(target), _) => target,
            (None, Some(report)) if report.status != Status::Running => RunTarget::End,
            (None, _) => RunTarget::Step(self.get_target_step()),
        };
        let to_entry = |argument: &Argument| (argument.parameter.clone(), argument.text.clone());
        SavedRun {
            arguments: self.arguments.iter().map(to_entry).collect(),
            gc_stress: self.gc_stress,
            target,
            stage: self.pending_stage.unwrap_or(self.stage),
        }
    }

    pub fn report(&self) -> Option<&Rc<RunReport>> {
        self.result.as_ref()?.as_ref().ok()
    }

    /// Whether the worker needs further time slices to reach the active target.
    pub fn is_seeking(&self) -> bool {
        self.active_target.is_some() && self.report().is_some_and(|report| !report.reached_target)
    }

    pub(super) fn has_ended(&self) -> bool {
        match &self.result {
            Some(Ok(report)) => report.status != Status::Running,
            Some(Err(_)) => true,
            None => false,
        }
    }

    /// Restarts at step 0, retaining the arguments of parameters that still exist.
    pub(super) fn restart(&mut self, parameters: &[Parameter]) {
        let previous_arguments = std::mem::take(&mut self.arguments);
        for Parameter { name, default_argument } in parameters {
            let existing_argument =
                previous_arguments.iter().find(|argument| argument.parameter == *name);
            let text = existing_argument.map_or(default_argument, |argument| &argument.text);
            self.arguments.push(Argument { parameter: name.clone(), text: text.clone() });
        }
        self.pending_target = Some(RunTarget::Step(0));
        self.pending_stage = None;
    }

    /// The requested step, or else the current one.
    fn get_target_step(&self) -> u64 {
        match self.pending_target.or(self.active_target) {
            Some(RunTarget::Step(step)) => step,
            _ => self.report().map_or(0, |report| report.steps),
        }
    }

    /// The stages of a collection count as steps.
    pub(super) fn navigate(&mut self, navigation: Navigation) {
        self.pending_stage = None;
        let adjacent_stage = match navigation {
            Navigation::Forward => self.stage.next(),
            Navigation::Back => self.stage.previous(),
            _ => None,
        };
        if let Some(stage) = adjacent_stage
            && self.report().is_some_and(|report| report.collection.is_some())
        {
            self.stage = stage;
            return;
        }
        self.pending_target = Some(match navigation {
            Navigation::Forward if self.has_ended() => return,
            Navigation::Forward => RunTarget::Step(self.get_target_step().saturating_add(1)),
            Navigation::Back => RunTarget::Step(self.get_target_step().saturating_sub(1)),
            Navigation::Last => RunTarget::End,
            Navigation::NextEvent => RunTarget::NextCollection,
            _ => RunTarget::Step(0),
        });
    }

    pub(super) fn has_target(&self) -> bool {
        self.pending_target.is_some() || self.active_target.is_some()
    }

    pub(super) fn take_request(&mut self) -> Option<RunRequest> {
        self.active_target = self.pending_target.take().or(self.active_target);
        let arguments = self.arguments.iter().map(|argument| argument.text.clone()).collect();
        Some(RunRequest { target: self.active_target?, arguments, gc_stress: self.gc_stress })
    }

    pub(super) fn apply_report(&mut self, result: Result<RunReport, Diagnostic>) {
        let previous_steps = self.report().map(|report| report.steps);
        self.result = Some(result.map(Rc::new));
        let is_backward_step = self.report().map(|report| report.steps) < previous_steps;
        self.stage = if is_backward_step { GcStage::FollowPointers } else { GcStage::ReadMaps };
        if self.report().is_none_or(|report| report.reached_target) {
            self.active_target = None;
            self.stage = self.pending_stage.take().unwrap_or(self.stage);
        }
    }
}

/// Enters the mode, and resumes the run that the user left, if there is one.
pub(super) fn start_run(state: &mut State, parameters: &[Parameter]) {
    let saved_run = state.session.paused_run.take().unwrap_or_default();
    session::set_mode(state, Mode::Run(RunState::restore(saved_run, parameters)));
}

/// Fails a request that the worker cannot serve, because there is no allocation. Runs after every
/// message.
pub(super) fn reject_outdated_request(state: &mut State) {
    if state.analysis.is_outdated
        && !state.scheduler.is_analyzing()
        && matches!(&state.session.mode, Mode::Run(run) if run.has_target())
        && let Mode::Run(run) = &mut state.session.mode
    {
        let message = "the text has no allocation to run";
        run.pending_target = None;
        run.apply_report(Err(Diagnostic::new(Default::default(), message, "fix its errors first")));
    }
}

pub(super) fn apply_action(state: &mut State, action: RunAction) {
    match (action, &mut state.session.mode) {
        (RunAction::Start, Mode::Run(_)) => state.ui.is_playing = false,
        (RunAction::Start, _) => {
            if let Some(model) = state.analysis.model.clone() {
                state.ui.is_playing = false;
                start_run(state, &model.parameters);
            }
        }
        (RunAction::Stop, Mode::Run(run)) => {
            run.pending_target = None;
            run.active_target = None;
        }
        (RunAction::SetArgument { index, text }, Mode::Run(run)) => {
            run.arguments[index].text = text;
            run.navigate(Navigation::First);
        }
        (RunAction::SetGcStress(is_enabled), Mode::Run(run)) => {
            run.gc_stress = is_enabled;
            run.navigate(Navigation::First);
        }
        _ => {}
    }
}
