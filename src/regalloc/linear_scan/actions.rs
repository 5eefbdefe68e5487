//! Translates each step of the scan into neutral actions on locations and on the four sets.

use super::events::{DecisionEvent, Reason, SplitReason};
use crate::analysis::Intervals;
use crate::ir::{Function, Inst, Point, Range};
use crate::target::Register;
use crate::trace::{
    Action, EventSink, Fragment, Item, Position, StepEvent, Trace, WorklistDescriptor,
    WorklistEntry, WorklistId, WorklistOrder,
};

const UNHANDLED: WorklistId = WorklistId(0);
pub const ACTIVE: WorklistId = WorklistId(1);
pub const INACTIVE: WorklistId = WorklistId(2);
const HANDLED: WorklistId = WorklistId(3);

pub const WORKLISTS: &[WorklistDescriptor] = &[
    WorklistDescriptor::new(
        UNHANDLED,
        "unhandled",
        "Intervals, calls and safepoints that the scan has not reached, the next first",
        WorklistOrder::Priority,
    ),
    WorklistDescriptor {
        // The register count bounds this set.
        max_visible: usize::MAX,
        ..WorklistDescriptor::new(
            ACTIVE,
            "active",
            "Intervals that are live here and in a register",
            WorklistOrder::Priority,
        )
    },
    WorklistDescriptor::new(
        INACTIVE,
        "inactive",
        "Intervals that have a register, but are in a lifetime hole here",
        WorklistOrder::Priority,
    ),
    WorklistDescriptor::new(
        HANDLED,
        "handled",
        "Intervals that have ended or been spilled, the latest first",
        WorklistOrder::NewestFirst,
    ),
];

/// Fills the unhandled set.
pub fn record_initial_state(
    trace: &mut Trace,
    function: &Function,
    intervals: &Intervals,
    clobber_sites: impl Iterator<Item = Inst>,
) {
    for value in function.values().filter(|&value| function.pin(value).is_none()) {
        if let Some(range) = intervals.extent(value) {
            add_unhandled(trace, Item::Fragment(Fragment { range, value }), range);
        }
    }
    for inst in clobber_sites {
        add_unhandled(trace, Item::Inst(inst), Range::new(Point::at(inst), Point::MAX));
    }
    trace.commit_initial_state();
}

/// Ends the step whose decision events are pending.
pub fn record_decision(trace: &mut Trace, reason: Reason) {
    let decision_events = record_event_actions(trace);
    let position = match reason {
        Reason::Pinned { fragment, register } => {
            trace.emit_action(|| Action::Assign(fragment, register));
            Position::Point(fragment.range.first)
        }
        Reason::PositionAdvanced(point) => {
            for &decision_event in &decision_events {
                if let DecisionEvent::Deactivated { fragment, .. }
                | DecisionEvent::Reactivated { fragment, .. } = decision_event
                {
                    trace.emit_action(|| Action::Focus(fragment.value));
                }
            }
            Position::Point(point)
        }
        Reason::Assigned { fragment, register, .. } => {
            trace.emit_action(|| Action::Assign(fragment, register));
            add_assigned(trace, ACTIVE, fragment, register, None);
            for &decision_event in &decision_events {
                if let DecisionEvent::Dequeued(current) = decision_event {
                    release_tail(trace, current, Some(fragment.range.last), &decision_events);
                }
            }
            Position::Point(fragment.range.first)
        }
        Reason::SpilledUntilUse { fragment, .. } => {
            release_tail(trace, fragment, None, &decision_events);
            let entry = WorklistEntry::new(Item::Fragment(fragment));
            trace.emit_action(|| Action::Enqueue(HANDLED, entry));
            Position::Point(fragment.range.first)
        }
        Reason::SpilledAtClobber(inst) => {
            trace.emit_action(|| Action::Dequeue(Item::Inst(inst)));
            Position::LiveThrough(inst)
        }
        Reason::SavedAroundCall(inst) => {
            for &decision_event in &decision_events {
                if let DecisionEvent::Saved { value, .. } = decision_event {
                    let range = Range::at(Point::after(inst));
                    trace.emit_action(|| Action::Spill(Fragment { range, value }));
                }
            }
            Position::LiveThrough(inst)
        }
    };
    for decision_event in decision_events {
        if let DecisionEvent::Queued(child, _) = decision_event {
            trace.emit_action(|| Action::Split(child));
        }
    }
    trace.emit_decision(Some(position), || reason);
}

pub fn record_completion(trace: &mut Trace) {
    record_event_actions(trace);
    trace.emit_step(|| StepEvent::AllocationFinished);
}

/// Emits the actions that the pending decision events imply, and returns those decision events.
fn record_event_actions(trace: &mut Trace) -> Vec<DecisionEvent> {
    let decision_events: Vec<DecisionEvent> = trace.decision_events(trace.step_count()).collect();
    for (index, &decision_event) in decision_events.iter().enumerate() {
        match decision_event {
            DecisionEvent::Dequeued(fragment) => {
                trace.emit_action(|| Action::Dequeue(Item::Fragment(fragment)));
            }
            DecisionEvent::Queued(fragment, _) => {
                add_unhandled(trace, Item::Fragment(fragment), fragment.range);
            }
            DecisionEvent::Expired { fragment, register } => {
                add_assigned(trace, HANDLED, fragment, register, None);
            }
            DecisionEvent::Deactivated { fragment, register, next_range_start } => {
                add_assigned(trace, INACTIVE, fragment, register, Some(next_range_start));
            }
            DecisionEvent::Reactivated { fragment, register } => {
                add_assigned(trace, ACTIVE, fragment, register, None);
            }
            DecisionEvent::Evicted { fragment, register, assigned_until } => {
                // The decision event that requeues the victim, if any, comes directly after this
                // one.
                let next_event = &decision_events[index + 1..decision_events.len().min(index + 2)];
                release_tail(trace, fragment, assigned_until, next_event);
                add_assigned(trace, HANDLED, fragment, register, None);
            }
            _ => {}
        }
    }
    decision_events
}

/// Takes the part of `fragment` after `assigned_until` out of registers, up to the first child that
/// `decision_events` requeue. That part is spilled, unless it is only a lifetime hole.
fn release_tail(
    trace: &mut Trace,
    fragment: Fragment,
    assigned_until: Option<Point>,
    decision_events: &[DecisionEvent],
) {
    let first = assigned_until.map_or(fragment.range.first, Point::next);
    let mut tail = Fragment::new(fragment.value, first, fragment.range.last);
    let mut is_hole = false;
    for &decision_event in decision_events {
        if let DecisionEvent::Queued(child, reason) = decision_event
            && child.value == tail.value
            && child.range.first <= tail.range.last
        {
            tail.range.last = child.range.first.previous();
            is_hole = matches!(reason, SplitReason::AtSplit | SplitReason::AfterHole);
        }
    }
    // A spill may be followed by its reload at once. The child's `Split` then overrides this point.
    if !is_hole && first <= fragment.range.last {
        tail.range.last = tail.range.last.max(first);
    }
    if tail.range.first <= tail.range.last {
        trace.emit_action(|| if is_hole { Action::Unassign(tail) } else { Action::Spill(tail) });
    }
}

fn pack_priority(primary: u32, secondary: u32) -> u64 {
    u64::from(primary) << 32 | u64::from(secondary)
}

fn add_unhandled(trace: &mut Trace, item: Item, range: Range) {
    let priority = pack_priority(range.first.0, range.last.0);
    let entry = WorklistEntry { priority, ..WorklistEntry::new(item) };
    trace.emit_action(|| Action::Enqueue(UNHANDLED, entry));
}

fn add_assigned(
    trace: &mut Trace,
    worklist: WorklistId,
    fragment: Fragment,
    register: Register,
    resume_point: Option<Point>,
) {
    let entry = WorklistEntry {
        item: Item::Fragment(fragment),
        priority: pack_priority(resume_point.map_or(0, |point| point.0), register.index() as u32),
        register: Some(register),
        resume_point,
    };
    trace.emit_action(|| Action::Enqueue(worklist, entry));
}
