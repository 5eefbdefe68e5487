//! Schedules worker requests and routes their responses.
//!
//! At most one request is in flight. The next is built from the current state when the worker
//! becomes idle, so a burst of edits is coalesced into one analysis.

use super::session::Mode;
use super::{Effect, State, Timer, TimingMark, TransitionContext, analysis, comparison, export};
use crate::app::service::{Request, Response};
use crate::pipeline::Settings;

/// Approximate instructions per spill count request. Bounds how long an edit waits for one.
const SPILL_COUNT_BATCH_INSTRUCTIONS: u32 = 10_000;

pub enum WorkerEvent {
    Ready,
    Response(Response),
    /// The worker has failed and must be replaced.
    Failure(String),
}

enum Job {
    Analyze,
    Run,
    RunForHandout,
    Measure(Settings),
    /// Holds the fingerprints of the requested functions.
    CountSpills(Vec<u32>),
}

#[derive(Default)]
enum WorkerStatus {
    #[default]
    Stopped,
    Starting,
    Idle,
    Busy(Job),
}

#[derive(Default)]
pub struct Scheduler {
    worker: WorkerStatus,
    /// Whether [`Timer::Worker`] expired while the worker was starting or busy.
    is_slow: bool,
    needs_analysis: bool,
    /// Whether the worker has this document, so that it needs only the edits.
    worker_has_text: bool,
    /// Whether the editor has yet to confirm that it has this document.
    is_editor_opening: bool,
    /// Whether the spill counts of all functions have been requested since the last analysis.
    has_all_spill_counts: bool,
}

impl Scheduler {
    /// Whether an analysis is pending or in flight.
    pub fn is_analyzing(&self) -> bool {
        self.needs_analysis || matches!(self.worker, WorkerStatus::Busy(Job::Analyze))
    }

    /// Whether an analysis has been delayed long enough to tell the user.
    pub fn is_analysis_slow(&self) -> bool {
        self.is_slow && self.is_analyzing()
    }

    pub(super) fn invalidate_analysis(&mut self) {
        self.needs_analysis = true;
    }

    /// Requests an analysis of the whole text, to be sent after [`Self::finish_opening`].
    pub(super) fn start_opening(&mut self) {
        self.needs_analysis = true;
        self.worker_has_text = false;
        self.is_editor_opening = true;
    }

    pub(super) fn finish_opening(&mut self) {
        self.is_editor_opening = false;
    }

    /// Whether the editor may still have the previous document's text.
    pub(super) fn is_editor_opening(&self) -> bool {
        self.is_editor_opening
    }

    /// Stops the worker unless it has nothing to do. Returns whether any work was lost.
    pub(super) fn cancel_pending_work(&mut self, context: &mut TransitionContext) -> bool {
        let is_idle = matches!(self.worker, WorkerStatus::Idle | WorkerStatus::Stopped);
        if is_idle && !self.needs_analysis {
            return false;
        }
        *self = Self::default();
        context.emit(Effect::StopWorker);
        true
    }

    pub(super) fn handle_worker_timeout(&mut self) {
        self.is_slow = matches!(self.worker, WorkerStatus::Starting | WorkerStatus::Busy(_));
    }

    fn wait_for_worker(&mut self, context: &mut TransitionContext, status: WorkerStatus) {
        self.worker = status;
        self.is_slow = false;
        context.emit(Effect::StartTimer(Timer::Worker));
    }

    fn start_worker(&mut self, context: &mut TransitionContext) {
        self.worker_has_text = false;
        context.emit(Effect::StartWorker);
        self.wait_for_worker(context, WorkerStatus::Starting);
    }
}

/// Runs after every message.
pub(super) fn send_next_request(state: &mut State, context: &mut TransitionContext) {
    let scheduler = &mut state.scheduler;
    match scheduler.worker {
        WorkerStatus::Stopped if scheduler.needs_analysis => scheduler.start_worker(context),
        // A worker cannot be interrupted, so a slow job that is no longer needed costs a restart.
        WorkerStatus::Busy(_) if scheduler.is_slow && scheduler.needs_analysis => {
            scheduler.start_worker(context);
        }
        WorkerStatus::Idle if !scheduler.is_editor_opening => {
            if let Some((job, request)) = take_next_request(state, context) {
                context.emit(Effect::SendRequest(request));
                state.scheduler.wait_for_worker(context, WorkerStatus::Busy(job));
            }
        }
        _ => {}
    }
}

/// Requests are tried in order of priority.
fn take_next_request(state: &mut State, context: &mut TransitionContext) -> Option<(Job, Request)> {
    if state.scheduler.needs_analysis {
        return Some((Job::Analyze, take_analysis_request(state, context)));
    }
    if state.analysis.is_outdated {
        return None;
    }
    if let Some(request) = export::get_handout_request(state) {
        return Some((Job::RunForHandout, Request::Run(request)));
    }
    if matches!(&state.session.mode, Mode::Run(run) if run.has_target())
        && let Mode::Run(run) = &mut state.session.mode
    {
        return Some((Job::Run, Request::Run(run.take_request()?)));
    }
    if let Some(settings) = comparison::find_unmeasured_settings(state) {
        return Some((Job::Measure(settings), Request::Measure(settings)));
    }
    take_spill_count_request(state)
}

fn take_analysis_request(state: &mut State, context: &mut TransitionContext) -> Request {
    let scheduler = &mut state.scheduler;
    scheduler.needs_analysis = false;
    scheduler.has_all_spill_counts = false;
    let had_text = std::mem::replace(&mut scheduler.worker_has_text, true);
    let config = state.session.build_config(state.debugger.cursor_line);
    match context.host.take_edits() {
        _ if !had_text => Request::Analyze { text: Some(context.host.read_text()), config },
        Some(splice) => Request::Edit { splice, config },
        None => Request::Analyze { text: None, config },
    }
}

fn take_spill_count_request(state: &mut State) -> Option<(Job, Request)> {
    // Avoids a scan of all functions on every step.
    if state.scheduler.has_all_spill_counts {
        return None;
    }
    let mut fingerprints = Vec::new();
    let mut names = Vec::new();
    let mut instruction_count = 0;
    for summary in state.analysis.iterate_uncounted_functions() {
        fingerprints.push(summary.fingerprint);
        names.push(summary.name.clone());
        instruction_count += summary.instruction_count;
        if instruction_count >= SPILL_COUNT_BATCH_INSTRUCTIONS {
            break;
        }
    }
    state.scheduler.has_all_spill_counts = instruction_count < SPILL_COUNT_BATCH_INSTRUCTIONS;
    (!names.is_empty()).then_some((Job::CountSpills(fingerprints), Request::CountSpills(names)))
}

pub(super) fn handle_event(state: &mut State, context: &mut TransitionContext, event: WorkerEvent) {
    // A response of the previous worker can still be queued when its replacement starts.
    if matches!(
        (&event, &state.scheduler.worker),
        (WorkerEvent::Response(_), WorkerStatus::Starting)
    ) {
        return;
    }
    let status = std::mem::replace(&mut state.scheduler.worker, WorkerStatus::Idle);
    state.scheduler.is_slow = false;
    match (event, status) {
        (WorkerEvent::Failure(error), status) => {
            state.scheduler.worker = WorkerStatus::Stopped;
            // Otherwise a worker that cannot start would be restarted without end.
            if matches!(status, WorkerStatus::Starting) {
                state.scheduler.needs_analysis = false;
            }
            state.analysis.worker_error = Some(error);
            state.analysis.is_outdated = true;
            context.emit(Effect::StopWorker);
            context.emit(Effect::MarkTiming(TimingMark::EditFailed));
        }
        (WorkerEvent::Response(response), WorkerStatus::Busy(job)) => {
            apply_response(state, context, response, job);
        }
        _ => {}
    }
}

fn apply_response(
    state: &mut State,
    context: &mut TransitionContext,
    response: Response,
    job: Job,
) {
    let is_latest = !state.scheduler.needs_analysis;
    match (response, job) {
        (Response::Analyzed(result), _) => {
            analysis::apply_result(state, context, *result, is_latest)
        }
        _ if !is_latest => {}
        (Response::Ran(report), Job::RunForHandout) => {
            export::apply_handout_report(state, context, *report)
        }
        (Response::Ran(report), _) => {
            if let Mode::Run(run) = &mut state.session.mode {
                run.apply_report(*report);
            }
        }
        (Response::Measured(cost), Job::Measure(settings)) => {
            state.analysis.comparison.insert_cost(settings, cost);
        }
        (Response::SpillCounts(counts), Job::CountSpills(fingerprints)) => {
            state.analysis.spill_counts.extend(fingerprints.into_iter().zip(counts));
        }
        _ => {}
    }
}
