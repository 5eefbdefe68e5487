//! The active and inactive sets, stored per register so that a query visits only the intervals of
//! its candidate registers.

use super::events::DecisionEvent;
use super::fixed_intervals::FixedLimits;
use super::inactive::InactiveSet;
use super::interval::{Interval, RangeSlice};
use crate::allocation::Segment;
use crate::ir::{Point, Value};
use crate::target::{REGISTER_LIMIT, Register, RegisterSet};
use crate::trace::EventSink;

/// An interval that has a register.
#[derive(Clone, Copy, Debug)]
pub struct AssignedInterval<'a> {
    pub interval: Interval<'a>,
    pub register: Register,
    /// The ranges that the scan has not passed.
    pub remaining: RangeSlice<'a>,
    /// Insertion order in its set. Factor stores the sets as lists, whose order breaks ties.
    pub sequence_number: u32,
    /// An index into `RegisterState::segments`.
    pub segment_index: u32,
}

impl AssignedInterval<'_> {
    pub fn next_range_start(&self) -> Point {
        self.remaining.bounds.first
    }

    pub fn next_range_starts_with_def(&self) -> bool {
        self.interval.find_use_at(self.next_range_start()).is_some_and(|use_position| {
            use_position.bytes_written > 0 && use_position.bytes_read == 0
        })
    }

    /// Returns the next use at or after `point` that requires a register, and the value.
    pub fn find_next_use(&self, point: Point) -> (Point, Value) {
        (self.interval.find_next_register_use(point), self.interval.value)
    }
}

fn sort_by_sequence_number(intervals: &mut [AssignedInterval]) {
    intervals.sort_unstable_by_key(|assigned_interval| assigned_interval.sequence_number);
}

pub struct RegisterState<'a> {
    /// An entry is valid only while its register is in `occupied`, so expiry only clears a bit.
    active: Vec<Option<AssignedInterval<'a>>>,
    inactive: Vec<InactiveSet<'a>>,
    /// The registers that have an active interval, and those that have inactive ones.
    pub occupied: RegisterSet,
    registers_with_inactive: RegisterSet,
    /// The occupied registers whose intervals have a hole ahead.
    registers_with_holes: RegisterSet,
    /// For each point from `cursor` on, the registers whose active ranges end there.
    range_ends: Vec<RegisterSet>,
    cursor: usize,
    /// For each register, lower bounds on the next register use of its active interval and on the
    /// start of the next range of its inactive intervals.
    next_uses: [Point; REGISTER_LIMIT],
    next_range_starts: [Point; REGISTER_LIMIT],
    /// A lower bound on `next_range_starts`.
    min_next_range_start: Point,
    sequence_counter: u32,
    transitioning_intervals: Vec<AssignedInterval<'a>>,
    /// One per assignment. It spans its interval until an eviction truncates or invalidates it.
    segments: Vec<(Value, Segment)>,
    /// The fixed conflicts of the current interval.
    pub limits: FixedLimits,
}

impl<'a> RegisterState<'a> {
    /// Supports register indices below `register_count`, and intervals that end by `last`.
    pub fn new(register_count: usize, last: Point) -> Self {
        Self {
            active: vec![None; register_count],
            inactive: std::iter::repeat_with(InactiveSet::default).take(register_count).collect(),
            occupied: RegisterSet::EMPTY,
            registers_with_inactive: RegisterSet::EMPTY,
            registers_with_holes: RegisterSet::EMPTY,
            range_ends: vec![RegisterSet::EMPTY; last.0 as usize + 1],
            cursor: 0,
            next_uses: [Point(0); REGISTER_LIMIT],
            next_range_starts: [Point::MAX; REGISTER_LIMIT],
            min_next_range_start: Point::MAX,
            sequence_counter: 0,
            transitioning_intervals: Vec::new(),
            segments: Vec::with_capacity(last.0 as usize * 5 / 8),
            limits: FixedLimits::default(),
        }
    }

    pub fn active(&self, register: Register) -> Option<&AssignedInterval<'a>> {
        self.active[register.index()].as_ref().filter(|_| self.occupied.contains(register))
    }

    /// Returns the `registers` whose active intervals need them at `point`. `point` must not
    /// decrease between calls.
    pub fn find_used_at(&mut self, registers: RegisterSet, point: Point) -> RegisterSet {
        let is_needed = |&register: &Register| {
            let (next_use, assigned_interval) =
                (&mut self.next_uses[register.index()], &self.active[register.index()]);
            if let Some(assigned_interval) =
                assigned_interval.as_ref().filter(|_| *next_use < point.next())
            {
                *next_use = assigned_interval.interval.find_next_register_use(point);
            }
            *next_use == point
        };
        registers.intersection(self.occupied).iter().filter(is_needed).collect()
    }

    pub fn inactive(&self, register: Register) -> &InactiveSet<'a> {
        &self.inactive[register.index()]
    }

    /// Whether `current` ends before any inactive interval of `register` becomes active.
    pub fn ends_before_inactive(&self, register: Register, current: &Interval) -> bool {
        current.end() < self.next_range_starts[register.index()]
    }

    #[inline]
    pub fn create_assignment(
        &mut self,
        interval: Interval<'a>,
        remaining: RangeSlice<'a>,
        register: Register,
    ) -> AssignedInterval<'a> {
        let segment_index = self.segments.len() as u32;
        self.segments.push((interval.value, Segment { range: interval.ranges.bounds, register }));
        self.sequence_counter += 1;
        AssignedInterval {
            interval,
            register,
            remaining,
            sequence_number: self.sequence_counter,
            segment_index,
        }
    }

    #[inline]
    pub fn activate(&mut self, assigned_interval: AssignedInterval<'a>) {
        let register = assigned_interval.register;
        assert!(!self.occupied.contains(register), "two intervals are active in one register");
        self.occupied.insert(register);
        self.registers_with_holes.set(register, assigned_interval.remaining.count() > 1);
        self.range_ends[assigned_interval.remaining.first().last.0 as usize].insert(register);
        self.next_uses[register.index()] = Point(0);
        self.active[register.index()] = Some(assigned_interval);
    }

    pub fn deactivate(&mut self, assigned_interval: AssignedInterval<'a>) {
        self.registers_with_inactive.insert(assigned_interval.register);
        let next_range_start = &mut self.next_range_starts[assigned_interval.register.index()];
        *next_range_start = assigned_interval.next_range_start().min(*next_range_start);
        self.min_next_range_start = self.min_next_range_start.min(*next_range_start);
        self.inactive[assigned_interval.register.index()].insert(assigned_interval);
    }

    pub fn take_active(&mut self, register: Register) -> Option<AssignedInterval<'a>> {
        let assigned_interval = *self.active(register)?;
        self.occupied.remove(register);
        self.range_ends[assigned_interval.remaining.first().last.0 as usize].remove(register);
        Some(assigned_interval)
    }

    /// Removes the inactive intervals of `register` that intersect `current`.
    pub fn take_inactive(
        &mut self,
        register: Register,
        current: &Interval<'a>,
    ) -> Vec<AssignedInterval<'a>> {
        if self.ends_before_inactive(register, current) {
            return Vec::new();
        }
        let inactive = &mut self.inactive[register.index()];
        let keys: Vec<_> =
            inactive.find_conflicts(current).map(AssignedInterval::next_range_start).collect();
        let mut removed_intervals: Vec<_> =
            keys.into_iter().filter_map(|key| inactive.remove(key)).collect();
        sort_by_sequence_number(&mut removed_intervals);
        removed_intervals
    }

    /// Ends the segment of `victim` at `last`, or invalidates it if `last` is `None`.
    pub fn truncate_segment(&mut self, victim: &AssignedInterval, last: Option<Point>) {
        self.segments[victim.segment_index as usize].1.range.last = last.unwrap_or(Point::MAX);
    }

    pub fn take_segments(&mut self) -> Vec<(Value, Segment)> {
        self.segments.retain(|(_, segment)| segment.range.last != Point::MAX);
        std::mem::take(&mut self.segments)
    }

    /// Updates the sets for `point`. Returns whether an interval moved between active and inactive.
    #[inline]
    pub fn advance<S: EventSink>(&mut self, point: Point, sink: &mut S) -> bool {
        let mut ended_registers = RegisterSet::EMPTY;
        while let Some(&range_ends) =
            self.range_ends.get(self.cursor).filter(|_| self.cursor < point.0 as usize)
        {
            (ended_registers, self.cursor) = (ended_registers.union(range_ends), self.cursor + 1);
        }
        let mut registers_entering_hole = ended_registers.intersection(self.registers_with_holes);
        for register in registers_entering_hole.iter() {
            registers_entering_hole.set(
                register,
                self.active(register)
                    .is_some_and(|assigned_interval| point <= assigned_interval.interval.end()),
            );
        }
        let expired_registers = ended_registers.difference(registers_entering_hole);
        for assigned_interval in expired_registers
            .iter()
            .take_while(|_| S::ENABLED)
            .filter_map(|register| self.active(register))
        {
            sink.emit_decision_event(|| DecisionEvent::Expired {
                fragment: assigned_interval.interval.fragment(),
                register: assigned_interval.register,
            });
        }
        self.occupied = self.occupied.difference(expired_registers);
        (!registers_entering_hole.is_empty() | (self.min_next_range_start <= point))
            && self.update_active_sets(registers_entering_hole, point, sink)
    }

    fn update_active_sets(
        &mut self,
        registers_entering_hole: RegisterSet,
        point: Point,
        sink: &mut impl EventSink,
    ) -> bool {
        let mut transitioning_intervals = std::mem::take(&mut self.transitioning_intervals);
        transitioning_intervals.extend(
            registers_entering_hole.iter().filter_map(|register| self.take_active(register)),
        );
        let active_count = transitioning_intervals.len();
        if self.min_next_range_start <= point {
            self.min_next_range_start = Point::MAX;
            for register in self.registers_with_inactive.iter() {
                let next_range_start = &mut self.next_range_starts[register.index()];
                if *next_range_start <= point {
                    let inactive = &mut self.inactive[register.index()];
                    transitioning_intervals
                        .extend(std::iter::from_fn(|| inactive.pop_started(point)));
                    *next_range_start = inactive.next_range_start();
                }
                if *next_range_start == Point::MAX {
                    self.registers_with_inactive.remove(register);
                }
                self.min_next_range_start = self.min_next_range_start.min(*next_range_start);
            }
        }
        sort_by_sequence_number(&mut transitioning_intervals[..active_count]);
        sort_by_sequence_number(&mut transitioning_intervals[active_count..]);

        let mut has_changed = false;
        for (index, assigned_interval) in transitioning_intervals.drain(..).enumerate() {
            let AssignedInterval { interval, register, .. } = assigned_interval;
            let Some(remaining) = assigned_interval.remaining.skip_to(point) else {
                sink.emit_decision_event(|| DecisionEvent::Expired {
                    fragment: interval.fragment(),
                    register,
                });
                continue;
            };
            let (was_active, is_active) = (index < active_count, remaining.covers(point));
            let assigned_interval = if was_active == is_active {
                AssignedInterval { remaining, ..assigned_interval }
            } else {
                has_changed = true;
                self.sequence_counter += 1;
                AssignedInterval {
                    remaining,
                    sequence_number: self.sequence_counter,
                    ..assigned_interval
                }
            };
            if !is_active {
                self.deactivate(assigned_interval);
                sink.emit_decision_event(|| DecisionEvent::Deactivated {
                    fragment: interval.fragment(),
                    register,
                    next_range_start: remaining.bounds.first,
                });
            } else {
                self.activate(assigned_interval);
                if !was_active {
                    sink.emit_decision_event(|| DecisionEvent::Reactivated {
                        fragment: interval.fragment(),
                        register,
                    });
                }
            }
        }
        self.transitioning_intervals = transitioning_intervals;
        has_changed
    }
}
