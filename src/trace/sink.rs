//! The receivers of events: [`Trace`] stores them, and [`Untraced`] never constructs them.

use std::ops::Range;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::overrides::OverrideQueue;
use super::{Action, DetailEvent, Override, OverrideChoice, Phase, Position, StepEvent};
use crate::ir::Value;
use crate::target::{Register, RegisterSet};

/// Details, decision events and actions belong to the step that the next step event or decision
/// ends.
pub trait EventSink {
    const ENABLED: bool;

    /// Calls `write` only if tracing is enabled.
    fn record(&mut self, write: impl FnOnce(&mut Trace));

    /// Discards all recorded events, because the pipeline restarts with another function.
    fn reset(&mut self) {
        self.record(|trace| {
            *trace = Trace { overrides: std::mem::take(&mut trace.overrides), ..Trace::default() };
        });
    }

    fn emit_detail(&mut self, detail: impl FnOnce() -> DetailEvent) {
        self.record(|trace| trace.details.push(detail()));
    }

    fn emit_action(&mut self, action: impl FnOnce() -> Action) {
        self.record(|trace| trace.actions.push(action()));
    }

    /// Records evidence for the step's explanation. An allocator has one type for all its decision
    /// events.
    fn emit_decision_event<N: Serialize>(&mut self, decision_event: impl FnOnce() -> N) {
        self.record(|trace| {
            let payload = trace.encode(&decision_event());
            trace.details.push(DetailEvent::DecisionEvent(payload));
        });
    }

    fn emit_step(&mut self, event: impl FnOnce() -> StepEvent) {
        self.record(|trace| {
            let details_end = trace.details.len() as u32;
            let actions_end = trace.actions.len() as u32;
            trace.steps.push(StepRecord { event: event(), details_end, actions_end });
        });
    }

    /// Ends a step of the allocation phase. An allocator has one type for all its reasons.
    fn emit_decision<R: Serialize>(
        &mut self,
        position: Option<Position>,
        reason: impl FnOnce() -> R,
    ) {
        self.record(|trace| {
            let reason = trace.encode(&reason());
            trace.emit_step(|| StepEvent::Decision { position, reason });
        });
    }

    /// Records that the next decision can give `value` any of `registers`. Returns the one that an
    /// override chooses, which the allocator must then take.
    fn query_register_override(
        &mut self,
        value: Value,
        registers: RegisterSet,
    ) -> Option<Register> {
        let mut chosen_register = None;
        self.record(|trace| {
            if !registers.is_empty() {
                trace.details.push(DetailEvent::RegisterOverrideCandidates(value, registers));
            }
            if let Some(choice) = trace.find_pending_choice() {
                let is_chosen =
                    |&register: &Register| choice == OverrideChoice::Register(value, register);
                chosen_register =
                    registers.iter().find(is_chosen).inspect(|_| trace.overrides.advance());
            }
        });
        chosen_register
    }

    /// Like [`Self::query_register_override`], for the values that the next decision can spill. Each comes
    /// with the allocator's own data. An untraced run does not consume `candidates`.
    fn query_spill_override<T>(
        &mut self,
        candidates: impl IntoIterator<Item = (Value, T)>,
    ) -> Option<T> {
        let mut chosen_candidate = None;
        self.record(|trace| {
            for (value, candidate) in candidates {
                trace.details.push(DetailEvent::SpillOverrideCandidate(value));
                if trace.find_pending_choice() == Some(OverrideChoice::Spill(value)) {
                    trace.overrides.advance();
                    chosen_candidate = Some(candidate);
                }
            }
        });
        chosen_candidate
    }

    /// Adds the pending actions to the previous step, as the state in which the allocator starts.
    fn commit_initial_state(&mut self) {
        self.record(|trace| {
            if let Some(step) = trace.steps.last_mut() {
                step.actions_end = trace.actions.len() as u32;
            }
        });
    }
}

pub struct Untraced;

impl EventSink for Untraced {
    const ENABLED: bool = false;

    fn record(&mut self, _: impl FnOnce(&mut Trace)) {}
}

/// The events of one run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trace {
    steps: Vec<StepRecord>,
    details: Vec<DetailEvent>,
    actions: Vec<Action>,
    /// The serialized reasons and decision events, whose types only their allocator knows.
    payloads: Vec<u8>,
    overrides: OverrideQueue,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct StepRecord {
    event: StepEvent,
    details_end: u32,
    actions_end: u32,
}

/// The offset of a serialized reason or decision event within its [`Trace`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Payload(u32);

impl EventSink for Trace {
    const ENABLED: bool = true;

    fn record(&mut self, write: impl FnOnce(&mut Trace)) {
        write(self);
    }
}

impl Trace {
    /// Creates an empty trace that applies `overrides` to the run that it records.
    pub fn with_overrides(overrides: &[Override]) -> Self {
        Self { overrides: OverrideQueue::new(overrides), ..Self::default() }
    }

    /// A prefix of the requested overrides, with ascending decisions.
    pub fn applied_overrides(&self) -> &[Override] {
        self.overrides.applied()
    }

    /// The index of `step` from the start of the allocation phase, or `None` before that phase.
    pub fn find_decision_index(&self, step: usize) -> Option<usize> {
        step.checked_sub(self.partition_steps(|event| event.phase() < Phase::Allocate))
    }

    /// The user's choice for the step being recorded, unless that step has applied one.
    fn find_pending_choice(&self) -> Option<OverrideChoice> {
        let Override { decision, choice } = self.overrides.peek()?;
        let is_repeated =
            self.applied_overrides().last().is_some_and(|last| last.decision == decision);
        (!is_repeated && self.find_decision_index(self.step_count())? == decision).then_some(choice)
    }

    pub fn step_count(&self) -> usize {
        self.steps.len()
    }

    pub fn step_event(&self, step: usize) -> StepEvent {
        self.steps[step].event
    }

    pub fn step_events(&self) -> impl Iterator<Item = StepEvent> {
        self.steps.iter().map(|step| step.event)
    }

    /// The first step for which `is_before` is false.
    pub fn partition_steps(&self, is_before: impl Fn(StepEvent) -> bool) -> usize {
        self.steps.partition_point(|step| is_before(step.event))
    }

    /// If `step` equals the step count, these are the details of the step being recorded.
    pub fn details(&self, step: usize) -> &[DetailEvent] {
        &self.details
            [self.compute_index_range(step, |record| record.details_end, self.details.len())]
    }

    pub fn actions(&self, step: usize) -> &[Action] {
        &self.actions
            [self.compute_index_range(step, |record| record.actions_end, self.actions.len())]
    }

    fn compute_index_range(
        &self,
        step: usize,
        get_end: fn(&StepRecord) -> u32,
        len: usize,
    ) -> Range<usize> {
        let start = self.steps[..step].last().map_or(0, get_end) as usize;
        start..self.steps.get(step).map_or(len, |record| get_end(record) as usize)
    }

    /// `None` unless `step` is a decision. `R` must be the type that was emitted.
    pub fn reason<R: DeserializeOwned>(&self, step: usize) -> Option<R> {
        match self.step_event(step) {
            StepEvent::Decision { reason, .. } => Some(self.decode(reason)),
            _ => None,
        }
    }

    /// `N` must be the type that was emitted.
    pub fn decision_events<N: DeserializeOwned>(
        &self,
        step: usize,
    ) -> impl Iterator<Item = N> + Clone {
        self.details(step).iter().filter_map(|detail| match *detail {
            DetailEvent::DecisionEvent(payload) => Some(self.decode(payload)),
            _ => None,
        })
    }

    /// Discards the steps outside `steps`, which must not be empty.
    pub fn retain_steps(&mut self, steps: Range<usize>) {
        self.steps.truncate(steps.end);
        let last = self.steps[steps.end - 1];
        self.details.truncate(last.details_end as usize);
        self.actions.truncate(last.actions_end as usize);
        let Some(last_discarded_step) = self.steps.drain(..steps.start).next_back() else { return };
        self.details.drain(..last_discarded_step.details_end as usize);
        self.actions.drain(..last_discarded_step.actions_end as usize);
        for step in &mut self.steps {
            step.details_end -= last_discarded_step.details_end;
            step.actions_end -= last_discarded_step.actions_end;
        }
    }

    fn encode(&mut self, value: &impl Serialize) -> Payload {
        let offset = self.payloads.len() as u32;
        postcard::to_extend(value, &mut self.payloads).expect("a payload is plain data");
        Payload(offset)
    }

    fn decode<T: DeserializeOwned>(&self, Payload(offset): Payload) -> T {
        let (value, _) = postcard::take_from_bytes(&self.payloads[offset as usize..])
            .expect("a payload is decoded as the type that was emitted");
        value
    }
}
