//! The context in which an allocator explains one step of its trace.

use serde::de::DeserializeOwned;

use super::Options;
use super::coloring::ColoringHistory;
use crate::compiled::Compiled;
use crate::explain::rich_text::{RichText, TextList, rich_text};
use crate::explain::{
    Claim, CountKind, Explanation, SpillExplanation, SpillTrigger, ValueFact, describe_instruction,
};
use crate::ir::{Function, Point, Value};
use crate::target::Register;
use crate::trace::{
    Action, Fragment, LocationState, Position, StepEvent, Trace, TraceIndex, WorklistEntry,
    WorklistId,
};

/// One step of a recorded run. Queries describe the state after it.
#[derive(Clone, Copy)]
pub struct Step<'a> {
    pub compiled: &'a Compiled<'static>,
    pub options: Options,
    pub trace: &'a Trace,
    pub index: &'a TraceIndex,
    /// `Some` if the allocator's capabilities include nodes.
    pub coloring_history: Option<&'a ColoringHistory>,
    pub number: usize,
    /// How many rows to build of a table whose length depends on the size of the function.
    pub row_limit: usize,
}

/// Filters and maps the decision events of a step by a pattern.
macro_rules! decision_events {
    ($step:expr, $pattern:pat $(if $guard:expr)? => $result:expr) => {
        $step.decision_events().filter_map(move |decision_event| match decision_event {
            $pattern $(if $guard)? => Some($result),
            _ => None,
        })
    };
}
pub(super) use decision_events;

impl<'a> Step<'a> {
    pub fn function(self) -> &'a Function {
        &self.compiled.function
    }

    /// `None` unless the step is a decision. `R` must be the allocator's reason type.
    pub fn reason<R: DeserializeOwned>(self) -> Option<R> {
        self.trace.reason(self.number)
    }

    /// `N` must be the allocator's decision event type.
    pub fn decision_events<N: DeserializeOwned>(self) -> impl Iterator<Item = N> + Clone {
        self.trace.decision_events(self.number)
    }

    pub fn actions(self) -> &'a [Action] {
        self.trace.actions(self.number)
    }

    pub fn position(self) -> Option<Position> {
        self.trace.step_event(self.number).position()
    }

    /// The program point that a step of any phase refers to.
    pub fn point(self) -> Option<Point> {
        let function = self.function();
        match self.trace.step_event(self.number) {
            StepEvent::BlockVisited { block, .. } | StepEvent::PhisScanned(block) => {
                Some(function.get_block_range(block).first)
            }
            StepEvent::DefsScanned(point) => Some(point),
            StepEvent::BlockEndScanned(block) => Some(function.get_block_range(block).last),
            StepEvent::EdgeResolved { edge, .. } => {
                Some(function.get_block_range(function.edge(edge).from).last)
            }
            StepEvent::InstVisited(inst)
            | StepEvent::InstScanned(inst)
            | StepEvent::GapResolved(inst)
            | StepEvent::GcMapBuilt { safepoint: inst, .. } => Some(Point::at(inst)),
            StepEvent::SlotAssigned { value, .. } => {
                Some(self.compiled.analysis.intervals.extent(value)?.first)
            }
            event => event.position().map(Position::point),
        }
    }

    pub fn focused_values(self) -> &'a [Value] {
        self.index.focused_values(self.number)
    }

    pub fn iter_worklist(self, id: WorklistId) -> impl Iterator<Item = WorklistEntry> {
        self.index.worklists.iter_entries(id, self.number).map(|(entry, _)| entry)
    }

    pub fn assignments(self) -> impl Iterator<Item = (Fragment, Register)> {
        self.actions().iter().filter_map(|action| match *action {
            Action::Assign(fragment, register) => Some((fragment, register)),
            _ => None,
        })
    }

    /// The values that this step takes out of a register, other than by a restart.
    pub fn iter_evicted_values(self) -> impl Iterator<Item = Value> {
        let actions = if self.index.is_restart(self.number) { &[] } else { self.actions() };
        actions.iter().filter_map(move |action| match *action {
            Action::Spill(fragment) | Action::Unassign(fragment) => {
                self.find_previous_register(fragment).map(|_| fragment.value)
            }
            _ => None,
        })
    }

    /// The register in which `fragment` started before this step.
    pub fn find_previous_register(self, fragment: Fragment) -> Option<Register> {
        let previous = self.number.checked_sub(1)?;
        match self.index.locations.find_location(fragment.value, fragment.range.first, previous) {
            LocationState::Register(register) => Some(register),
            _ => None,
        }
    }

    /// Whether `fragment` starts after the start of its value's interval.
    pub fn is_split_child(self, fragment: Fragment) -> bool {
        let extent = self.compiled.analysis.intervals.extent(fragment.value);
        extent.is_some_and(|extent| extent.first < fragment.range.first)
    }

    /// Explains the end of allocation. `reason` is a sentence that says why it ends.
    pub fn explain_completion(self, reason: impl Into<RichText>) -> Explanation {
        let slot_assignments = self.compiled.allocation.frame.spilled_values();
        let spilled_names =
            slot_assignments.map(|(value, slot)| ValueFact::HasSlot(slot).attach_to(value));
        let spilled_names = TextList::new(spilled_names);
        let outcome = match spilled_names.count {
            0 => "Everything fits in registers.".into(),
            _ if self.function().exercise.is_some() => {
                rich_text![&spilled_names, spilled_names.pluralize(" is spilled.", " are spilled.")]
            }
            _ => rich_text![
                &spilled_names,
                spilled_names
                    .pluralize(" is spilled, and gets a slot.", " are spilled, and get slots.")
            ],
        };
        let count = Claim::Count(spilled_names.count as u64, CountKind::SpilledValues);
        Explanation::new(
            "Every value has a location",
            rich_text![reason, " ", outcome, count],
            0..0,
        )
    }

    /// Explains the spill of `spilled_fragment` from this step's position and actions alone.
    pub fn explain_spill(self, spilled_fragment: Fragment) -> SpillExplanation {
        let Fragment { value, range } = spilled_fragment;
        let name = ValueFact::Spilled(range).attach_to(value);
        let point = match self.position() {
            Some(Position::LiveThrough(inst)) => {
                let inst_text = describe_instruction(self.function(), inst);
                let statement = rich_text![name, " was spilled for ", inst_text];
                return SpillExplanation::new(statement, Some(SpillTrigger::LiveAcross(inst)));
            }
            Some(position) => position.point(),
            None => range.first,
        };
        let value_assignment = self.assignments().find(|(fragment, _)| fragment.value == value);
        let predicate = match (self.find_previous_register(spilled_fragment), value_assignment) {
            (Some(register), _) => self.describe_eviction(spilled_fragment, register, point),
            (None, Some((fragment, register))) => {
                let last = fragment.range.last;
                let claim = Claim::Value(value, ValueFact::Assigned(register, last));
                rich_text![" could have ", register, " only up to ", last, claim]
            }
            (None, None) => rich_text![" got no register at ", point],
        };
        let trigger = SpillTrigger::from_pressure_point(point, None);
        SpillExplanation::new(rich_text![name, predicate], Some(trigger))
    }

    /// Describes the eviction of `spilled_fragment` at `point`. It can take back the part of the assignment
    /// before `point` too, so that the final code never has the value in `register`.
    fn describe_eviction(
        self,
        spilled_fragment: Fragment,
        register: Register,
        point: Point,
    ) -> RichText {
        let (value, first) = (spilled_fragment.value, spilled_fragment.range.first);
        let new_assignment = self.assignments().find(|assignment| assignment.1 == register);
        let purpose = new_assignment.map(|(Fragment { value, range }, _)| {
            rich_text![
                " to make room for ",
                ValueFact::Assigned(register, range.first).attach_to(value)
            ]
        });
        let claim = Claim::Value(value, ValueFact::Evicted(register));
        let last_assigned_point = first.previous();
        if last_assigned_point == first
            || self.compiled.allocation.find_register(value, last_assigned_point) != Some(register)
        {
            let no_use_claim =
                Claim::Value(value, ValueFact::NoRegisterUse { from: first, until: point });
            return rich_text![
                " was tentatively given ",
                register,
                " from ",
                first,
                ". That was taken back at ",
                point,
                purpose,
                ", before any use needed it",
                claim,
                no_use_claim
            ];
        }
        let in_register_claim =
            Claim::Value(value, ValueFact::InRegister(register, last_assigned_point));
        let is_earlier = first.next() < point
            && self.function().get_line_at(first.next()) != self.function().get_line_at(point);
        let start = is_earlier.then(|| rich_text![", which put it on the stack from ", first]);
        rich_text![
            " was evicted from ",
            register,
            " at ",
            point,
            purpose,
            start,
            claim,
            in_register_claim
        ]
    }
}
