//! Reconstructs and explains the state at any step of a recorded run, whoever allocated.

pub mod causes;
pub mod compare;
mod dump;
mod emitted_moves;
mod explain;
mod gc_map_inspector;
pub mod glossary;
mod imported;
mod live_sets;
mod locations;
mod overrides;
mod pin_suggestions;
mod pressure_peaks;
pub mod search;
mod selection;
pub mod step_index;
mod step_selector;
mod trivial_steps;
mod worklist_views;

use std::sync::OnceLock;

use cranelift_entity::SecondaryMap;

pub use gc_map_inspector::{GcMapBit, GcMapInspector, GcMapSection};
pub use live_sets::{BlockVisit, LiveSetPosition, LiveValues};
pub use overrides::describe_choice;
pub use pressure_peaks::MaxLivePoint;
pub use selection::Selection;
pub use step_selector::StepSelector;
pub use worklist_views::{WorklistMember, WorklistView};

pub use crate::explain::{Explanation, Row, Table, rich_text};
pub use crate::recording::Recording;
pub use crate::regalloc::coloring::{CodeLine, ColoringState, Neighborhood, NodeState};
pub use crate::trace::LocationState;

use crate::allocation::Slot;
use crate::explain::MAX_TABLE_ROWS;
use crate::ir::{Function, Inst, Point, Value};
use crate::pipeline::Compiled;
use crate::regalloc::coloring::{ColoringHistory, ColoringInput};
use crate::regalloc::{Capabilities, Explainer, Input, Options, Step};
use crate::support::lists::EntityLists;
use crate::trace::{Action, DetailEvent, Phase, StepEvent, TraceIndex};

/// A recording, indexed so that any step costs about the same to reach.
pub struct Replay {
    pub recording: Recording,
    /// The locations, worklists and focused values of the allocation phase.
    pub index: TraceIndex,
    /// The steps that spill a fragment, in ascending order.
    pub spill_steps: Vec<usize>,
    options: Options,
    /// `Some` if the capabilities include nodes.
    coloring_history: Option<ColoringHistory>,
    liveness_history: live_sets::LivenessHistory,
    slot_steps: SecondaryMap<Value, u32>,
    /// The values in each slot, in assignment order.
    slot_occupants: EntityLists<Slot, Value>,
    // Each of these is computed on first use.
    pressure: OnceLock<causes::RegisterPressure>,
    causes: OnceLock<causes::CauseIndex>,
    move_steps: OnceLock<emitted_moves::MoveSteps>,
    result: OnceLock<Explanation>,
}

/// The state after one step.
pub struct StepState<'a> {
    pub replay: &'a Replay,
    pub step: usize,
    pub event: StepEvent,
    /// The last step whose decision the locations include.
    location_step: usize,
    /// See [`Step::row_limit`].
    row_limit: usize,
}

impl Replay {
    pub fn new(recording: Recording) -> Self {
        let Recording { compiled, trace, .. } = &recording;
        let mut slot_steps = SecondaryMap::with_default(u32::MAX);
        let mut slot_occupants = Vec::new();
        for (event, step) in trace.step_events().zip(0..) {
            if let StepEvent::SlotAssigned { value, slot, .. } = event {
                slot_steps[value] = step;
                slot_occupants.push((slot, value));
            }
        }
        // A dump has no slot assignment phase, so its slots exist from the first step.
        if recording.origin.dump().is_some() {
            for (value, slot) in compiled.allocation.frame.spilled_values() {
                slot_steps[value] = 0;
                slot_occupants.push((slot, value));
            }
        }
        let is_spill = |action: &Action| matches!(action, Action::Spill(_));
        let spill_steps = (0..trace.step_count())
            .filter(|&step| trace.actions(step).iter().any(is_spill))
            .collect();
        let options = recording.options();
        let coloring_history = recording.capabilities().coloring_method.map(|method| {
            ColoringHistory::new(ColoringInput::new(Input::new(compiled, options), method), trace)
        });
        let slot_count = compiled.allocation.frame.slots.len();
        Self {
            index: TraceIndex::new(trace, compiled.function.values().len(), recording.worklists()),
            spill_steps,
            options,
            coloring_history,
            liveness_history: live_sets::LivenessHistory::new(&compiled.function, trace),
            slot_steps,
            slot_occupants: EntityLists::from_pairs(slot_count, slot_occupants.iter().copied()),
            pressure: OnceLock::new(),
            causes: OnceLock::new(),
            move_steps: OnceLock::new(),
            result: OnceLock::new(),
            recording,
        }
    }

    pub fn causes(&self) -> &causes::CauseIndex {
        self.causes.get_or_init(|| causes::CauseIndex::new(self))
    }

    pub fn compiled(&self) -> &Compiled<'static> {
        &self.recording.compiled
    }

    pub fn capabilities(&self) -> Capabilities {
        self.recording.capabilities()
    }

    pub fn function(&self) -> &Function {
        &self.compiled().function
    }

    pub fn step_count(&self) -> usize {
        self.recording.trace.step_count()
    }

    pub fn step_event(&self, step: usize) -> StepEvent {
        self.recording.trace.step_event(step)
    }

    pub fn details(&self, step: usize) -> impl Iterator<Item = DetailEvent> + Clone {
        self.recording.trace.details(step).iter().copied()
    }

    fn partition_steps(&self, is_before: impl Fn(StepEvent) -> bool) -> usize {
        self.recording.trace.partition_steps(is_before)
    }

    /// Never empty for a program that an algorithm allocated.
    pub fn phase_steps(&self, phase: Phase) -> std::ops::Range<usize> {
        self.partition_steps(|event| event.phase() < phase)
            ..self.partition_steps(|event| event.phase() <= phase)
    }

    /// The pointers that are live across `safepoint`, and its return address.
    pub fn find_gc_map(
        &self,
        safepoint: Inst,
    ) -> Option<(u32, impl Iterator<Item = Value> + Clone)> {
        let step = self.partition_steps(|event| match event {
            StepEvent::GcMapBuilt { safepoint: other, .. } => other < safepoint,
            other => other.phase() < Phase::Maps,
        });
        match self.step_event(step) {
            StepEvent::GcMapBuilt { safepoint: map_safepoint, return_address }
                if map_safepoint == safepoint =>
            {
                Some((return_address, self.iter_gc_roots(step)))
            }
            _ => None,
        }
    }

    fn iter_gc_roots(&self, step: usize) -> impl Iterator<Item = Value> + Clone {
        self.details(step).filter_map(|detail| match detail {
            DetailEvent::Root(value) => Some(value),
            _ => None,
        })
    }

    pub fn at(&self, step: usize) -> StepState<'_> {
        StepState {
            replay: self,
            step,
            event: self.step_event(step),
            location_step: step,
            row_limit: MAX_TABLE_ROWS,
        }
    }

    /// Returns `None` unless the capabilities include nodes.
    pub fn coloring(&self, step: usize) -> Option<ColoringState<'_>> {
        self.at(step).coloring()
    }
}

impl<'a> StepState<'a> {
    /// The step as its allocator sees it.
    pub fn context(&self) -> Step<'a> {
        let Replay { recording, index, options, coloring_history, .. } = self.replay;
        Step {
            compiled: &recording.compiled,
            options: *options,
            trace: &recording.trace,
            index,
            coloring_history: coloring_history.as_ref(),
            number: self.step,
            row_limit: self.row_limit,
        }
    }

    /// `None` for an allocation that was made elsewhere.
    pub fn explainer(&self) -> Option<&'static Explainer> {
        self.replay.recording.explainer()
    }

    pub fn coloring(&self) -> Option<ColoringState<'a>> {
        self.replay.coloring_history.is_some().then(|| ColoringState::new(self.context()))
    }

    pub fn phase(&self) -> Phase {
        self.event.phase()
    }

    pub fn details(&self) -> impl Iterator<Item = DetailEvent> + Clone {
        self.replay.details(self.step)
    }

    /// The program point that this step refers to.
    pub fn point(&self) -> Option<Point> {
        self.context().point()
    }

    pub fn line(&self) -> Option<u32> {
        let function = self.replay.function();
        // In an exercise, only values and moves have lines.
        let find_move = || self.coloring()?.event()?.move_edge();
        match &function.exercise {
            Some(exercise) if find_move().is_none() => {
                self.collect_involved_values().first().map(|&value| exercise.spans[value].line)
            }
            _ => self.point().map(|point| function.get_line_at(point)),
        }
    }

    /// The values that this step refers to.
    pub fn collect_involved_values(&self) -> Vec<Value> {
        let function = self.replay.function();
        match self.event {
            StepEvent::InstVisited(inst) | StepEvent::InstScanned(inst) => {
                let operands = function.defs(inst).iter().chain(function.uses(inst));
                operands.map(|operand| operand.value).collect()
            }
            StepEvent::PhisScanned(block) => function.phis(block).map(|(_, value)| value).collect(),
            StepEvent::DefsScanned(point) => match function.find_label_at(point) {
                Some(block) => function.phis(block).map(|(_, value)| value).collect(),
                None => function.defs(point.inst()).iter().map(|def| def.value).collect(),
            },
            StepEvent::SlotAssigned { value, .. } => vec![value],
            _ if self.phase() == Phase::Allocate => self.context().focused_values().to_vec(),
            _ => self
                .details()
                .filter_map(|detail| match detail {
                    DetailEvent::MoveRequired { value, .. } | DetailEvent::Root(value) => {
                        Some(value)
                    }
                    _ => None,
                })
                .collect(),
        }
    }

    pub fn has_slot(&self, value: Value) -> bool {
        self.replay.slot_steps[value] as usize <= self.step
    }

    /// The values assigned to `slot` up to this step, in assignment order.
    pub fn slot_occupants(&self, slot: Slot) -> &[Value] {
        let slot_occupants = &self.replay.slot_occupants[slot];
        &slot_occupants[..slot_occupants.partition_point(|&value| self.has_slot(value))]
    }

    /// Whether the moves before `point`, and those on earlier outgoing edges, have been emitted.
    pub fn is_resolved(&self, point: Point) -> bool {
        self.has_reached(Phase::Resolve, point)
    }

    pub fn has_gc_map(&self, safepoint: Inst) -> bool {
        self.has_reached(Phase::Maps, Point::at(safepoint))
    }

    /// Whether `phase`, which must process the function in program order, has reached `point`.
    fn has_reached(&self, phase: Phase, point: Point) -> bool {
        self.phase() > phase
            || self.phase() == phase
                && self.point().is_none_or(|current_point| point <= current_point)
    }
}
