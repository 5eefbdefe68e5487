//! Which value is in which register, and the segments and actions that follow from each change.

use super::events::{ACTIVE, DecisionEvent};
use crate::allocation::Segment;
use crate::analysis::Intervals;
use crate::ir::{Point, Range, Value};
use crate::support::lists::EntityLists;
use crate::target::Register;
use crate::trace::{Action, EventSink, Fragment, Item, WorklistEntry};

#[derive(Clone, Copy)]
pub struct ActiveValue {
    /// From where the value entered `register` to where its live range or the block ends.
    pub fragment: Fragment,
    pub register: Register,
    /// `None` if the block does not read the value again.
    pub next_use: Option<Point>,
}

pub struct RegisterFile<'a> {
    intervals: &'a Intervals,
    /// At most one entry for each register and for each value.
    active: Vec<ActiveValue>,
    precolored_values: Vec<(Value, Register)>,
    /// The completed segments. Those of one value are in ascending order.
    segments: Vec<(Value, Segment)>,
}

impl<'a> RegisterFile<'a> {
    pub fn new(intervals: &'a Intervals, pinned_segments: Vec<(Value, Segment)>) -> Self {
        let precolored_values =
            pinned_segments.iter().map(|&(value, segment)| (value, segment.register)).collect();
        Self { intervals, active: Vec::new(), precolored_values, segments: pinned_segments }
    }

    pub fn active(&self) -> &[ActiveValue] {
        &self.active
    }

    pub fn find_value(&self, value: Value) -> Option<ActiveValue> {
        self.active.iter().copied().find(|active| active.fragment.value == value)
    }

    pub fn find_occupant(&self, register: Register) -> Option<ActiveValue> {
        self.active.iter().copied().find(|active| active.register == register)
    }

    pub fn insert(&mut self, active: ActiveValue, sink: &mut impl EventSink) {
        debug_assert!(self.find_occupant(active.register).is_none());
        self.active.push(active);
        sink.emit_action(|| Action::Assign(self.clip_to_precolored(active), active.register));
        sink.emit_action(|| build_enqueue_action(active));
    }

    /// The part of the value's fragment before a precolored value needs its register.
    fn clip_to_precolored(
        &self,
        ActiveValue { mut fragment, register, .. }: ActiveValue,
    ) -> Fragment {
        for &(value, _) in self.precolored_values.iter().filter(|entry| entry.1 == register) {
            if let Some(range) =
                self.intervals.find_overlapping_ranges(value, fragment.range).first()
            {
                fragment.range.last = range.first.previous();
            }
        }
        fragment
    }

    /// Does nothing unless `value` is in a register.
    pub fn set_next_use(
        &mut self,
        value: Value,
        next_use: Option<Point>,
        sink: &mut impl EventSink,
    ) {
        if let Some(active) = self.active.iter_mut().find(|active| active.fragment.value == value) {
            active.next_use = next_use;
            sink.emit_action(|| build_enqueue_action(*active));
        }
    }

    /// Ends the value's segment at `last`. If it is live after that, it is in its slot.
    pub fn remove(&mut self, removed_value: ActiveValue, last: Point, sink: &mut impl EventSink) {
        let ActiveValue { fragment, register, .. } = removed_value;
        let Fragment { value, range } = fragment;
        self.active.retain(|active| active.register != register);
        self.segments.push((value, Segment { range: Range::new(range.first, last), register }));

        let is_live = last < range.last && self.intervals.is_live_into(value, last.next());
        sink.emit_decision_event(|| DecisionEvent::Removed { value, register, is_live });
        sink.emit_action(|| Action::Dequeue(Item::Fragment(fragment)));
        sink.emit_action(|| Action::Focus(value));
        if is_live {
            sink.emit_action(|| Action::Spill(Fragment::new(value, last.next(), range.last)));
        } else if last < range.last {
            // The instruction redefines the value, and the def gets a location of its own.
            sink.emit_action(|| Action::Unassign(Fragment::new(value, last.next(), range.last)));
        }
    }

    pub fn into_segments(self, value_count: usize) -> EntityLists<Value, Segment> {
        debug_assert!(self.active.is_empty(), "no value stays in a register past its block");
        EntityLists::from_pairs(value_count, self.segments.iter().copied())
    }
}

fn build_enqueue_action(active: ActiveValue) -> Action {
    let entry = WorklistEntry {
        item: Item::Fragment(active.fragment),
        priority: u64::from(Point::MAX.0 - active.next_use.unwrap_or(Point::MAX).0),
        register: Some(active.register),
        resume_point: None,
    };
    Action::Enqueue(ACTIVE, entry)
}
