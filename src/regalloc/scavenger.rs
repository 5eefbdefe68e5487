//! Finds a register for a spilled operand, for the duration of its instruction.
//!
//! A register without a live value is preferred. Otherwise the victims are values that the
//! instruction does not need in a register, and they are spilled until the next instruction.

use std::cmp::Reverse;

use crate::allocation::Segment;
use crate::analysis::Intervals;
use crate::ir::{Function, Inst, Point, Range, Value};
use crate::support::lists::EntityLists;
use crate::target::{REGISTER_LIMIT, Register, RegisterSet};

/// Visits instructions in ascending order. Segments in one register may overlap, as they do in a
/// wrong answer.
pub struct Scavenger<'a> {
    function: &'a Function,
    intervals: &'a Intervals,
    /// The segments that start after the current instruction, the earliest last.
    unhandled: Vec<(Value, Segment)>,
    /// For each register, the segments that overlap the current instruction.
    active: Vec<Vec<(Value, Range)>>,
    /// The registers scavenged for the current instruction, and their victims.
    scavenged_segments: Vec<Segment>,
    victims: Vec<Value>,
    evicted_ranges: Vec<(Value, Range)>,
}

impl<'a> Scavenger<'a> {
    /// `occupied_segments` lists where each value is both live and in a register.
    pub fn new(
        function: &'a Function,
        intervals: &'a Intervals,
        mut occupied_segments: Vec<(Value, Segment)>,
    ) -> Self {
        occupied_segments.sort_unstable_by_key(|&(value, segment)| Reverse((segment.range, value)));
        Self {
            function,
            intervals,
            unhandled: occupied_segments,
            active: vec![Vec::new(); REGISTER_LIMIT],
            scavenged_segments: Vec::new(),
            victims: Vec::new(),
            evicted_ranges: Vec::new(),
        }
    }

    pub fn advance_to(&mut self, inst: Inst) {
        let has_started = |entry: &mut (Value, Segment)| entry.1.range.first <= Point::after(inst);
        while let Some((value, segment)) = self.unhandled.pop_if(has_started) {
            self.active[segment.register.index()].push((value, segment.range));
        }
        for entries in &mut self.active {
            entries.retain(|(_, range)| range.last >= Point::at(inst));
        }
        self.scavenged_segments.clear();
        self.victims.clear();
    }

    /// The values in `register` during `range`, which lies within the current instruction.
    pub fn find_occupants(&self, register: Register, range: Range) -> impl Iterator<Item = Value> {
        let entries = self.active[register.index()].iter();
        entries.filter(move |entry| entry.1.intersect(range).is_some()).map(|entry| entry.0)
    }

    /// Whether an instruction in `range` needs `value` in a register.
    pub fn needs_register(&self, value: Value, range: Range) -> bool {
        self.intervals.iter_uses_in(value, range).any(|use_position| use_position.needs_register())
    }

    /// Takes the first of `candidates` that adds the fewest victims for `range`, and evicts its
    /// occupants. `None` if the instruction needs every candidate for another operand.
    pub fn scavenge(&mut self, range: Range, mut candidates: RegisterSet) -> Option<Register> {
        for segment in &self.scavenged_segments {
            if segment.range.intersect(range).is_some() {
                candidates.remove(segment.register);
            }
        }
        let is_evictable = |&register: &Register| {
            !self.find_occupants(register, range).any(|value| self.needs_register(value, range))
        };
        let count_new_victims = |&register: &Register| {
            self.find_occupants(register, range)
                .filter(|value| !self.victims.contains(value))
                .count()
        };
        let register = candidates.iter().filter(is_evictable).min_by_key(count_new_victims)?;

        self.scavenged_segments.push(Segment { range, register });
        let victims: Vec<Value> = self.find_occupants(register, range).collect();
        for victim in victims {
            self.victims.push(victim);
            self.evicted_ranges.push((victim, self.compute_evicted_range(victim, range)));
        }
        Some(register)
    }

    /// A victim can reenter its register only at a def or between two instructions.
    pub fn compute_evicted_range(&self, victim: Value, range: Range) -> Range {
        let inst = range.first.inst();
        let mut uses_after = self.intervals.iter_uses_in(victim, Range::at(Point::after(inst)));
        let is_redefined = uses_after.any(|use_position| use_position.bytes_read == 0);
        if is_redefined || self.function.inst(inst).kind.is_terminator() {
            range
        } else {
            Range::new(range.first, Point::after(inst))
        }
    }

    /// Returns `segments` without the ranges in which their values were evicted.
    pub fn apply_evictions(
        mut self,
        segments: &EntityLists<Value, Segment>,
    ) -> EntityLists<Value, Segment> {
        self.evicted_ranges.sort();
        let evicted_ranges =
            EntityLists::from_pairs(segments.key_count(), self.evicted_ranges.iter().copied());
        let mut remaining_segments = EntityLists::default();
        for (value, segments) in segments.iter() {
            let evictions = &evicted_ranges[value];
            for &(mut segment) in segments {
                for evicted_range in
                    &evictions[segment.range.find_overlapping(evictions, |&range| range)]
                {
                    if segment.range.first < evicted_range.first {
                        let range = Range::new(segment.range.first, evicted_range.first.previous());
                        remaining_segments.push(Segment { range, ..segment });
                    }
                    segment.range.first = segment.range.first.max(evicted_range.last.next());
                }
                if segment.range.first <= segment.range.last {
                    remaining_segments.push(segment);
                }
            }
            remaining_segments.end_list();
        }
        remaining_segments
    }
}
