//! Derives a trace from a phase's ranges: one step for each position, in order.
//!
//! A dump does not record the order of its allocator's decisions. A step therefore has the state
//! that the ranges imply at its position, and no reason.

use cranelift_entity::EntityRef;

use super::Interval;
use super::convert::Converter;
use crate::ir::Value;
use crate::recording::dump::{self, IntervalStart};
use crate::trace::{
    Action, EventSink, Fragment, Item, LocationState, StepEvent, Trace, WorklistEntry,
};

/// `interval_starts` must be sorted by point.
pub(super) fn build_trace(converter: &Converter, interval_starts: &[IntervalStart]) -> Trace {
    let mut actions = Vec::new();
    for interval in &converter.phase.intervals {
        collect_actions(converter, interval, &mut actions);
    }
    // The sort is stable, so the actions of one interval at one position keep their order.
    actions.sort_by_key(|&(position, _)| position);

    let mut trace = Trace::default();
    let mut actions = actions.into_iter().peekable();
    let mut starts = interval_starts.iter().peekable();
    for (position, index) in converter.phase.collect_event_positions().into_iter().zip(0..) {
        let point = converter.listing.to_point(position);
        while let Some(start) = starts.next_if(|start| start.point <= point) {
            trace.emit_action(|| Action::Focus(start.value));
        }
        while let Some((_, action)) = actions.next_if(|entry| entry.0 <= position) {
            trace.emit_action(|| action);
        }
        trace.emit_step(|| StepEvent::Imported { index, point: Some(point) });
    }
    trace
}

/// Appends the actions of `interval`, each with its position. A fixed interval has none.
fn collect_actions(converter: &Converter, interval: &Interval, actions: &mut Vec<(u32, Action)>) {
    let Some(value) = interval.value.map(Value::new) else { return };
    let (start, end) = interval.extent();
    let fragment = Fragment { value, range: converter.listing.to_range((start, end)) };
    let location = converter.get_location_state(interval);
    let mut entry = WorklistEntry::new(Item::Fragment(fragment));
    entry.priority = start.into();
    actions.push((0, Action::Enqueue(dump::UNHANDLED, entry)));
    if converter.is_split_child(value, start) {
        actions.push((start, Action::Split(fragment)));
    }

    if let LocationState::Register(register) = location {
        actions.push((start, Action::Assign(fragment, register)));
        entry.register = Some(register);
        entry.priority = register.index() as u64;
        for &(range_start, range_end) in &interval.ranges {
            actions.push((range_start, Action::Enqueue(dump::ACTIVE, entry)));
            if range_end < end {
                actions.push((range_end, Action::Enqueue(dump::INACTIVE, entry)));
            }
        }
    } else {
        if location == LocationState::Stack {
            actions.push((start, Action::Spill(fragment)));
        }
        entry.priority = value.index() as u64;
        actions.push((start, Action::Enqueue(dump::NOT_IN_REGISTER, entry)));
    }
    actions.push((end, Action::Enqueue(dump::HANDLED, entry)));
}
