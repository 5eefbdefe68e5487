//! Fixed intervals: the ranges in which a clobber or a precolored value blocks a register.

use smallvec::SmallVec;

use super::events::FixedConflict;
use super::interval::Interval;
use crate::analysis::Intervals;
use crate::ir::{Bank, Function, Operand, Point, Range, Value, ValueType};
use crate::target::{MAX_BANKS, Machine, Register, RegisterSet};

/// Registers that are unavailable over the same ranges.
struct FixedInterval {
    registers: RegisterSet,
    kind: FixedKind,
    /// Ascending. A clobber covers the single point after its instruction.
    ranges: Vec<Range>,
    /// The number of ranges that end before the scan position.
    cursor: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum FixedKind {
    Calls,
    Clobbers,
    Pinned(Value),
}

#[derive(Default)]
pub struct FixedIntervals<'a> {
    /// `None` for intervals that belong to no function, which have no fixed conflicts.
    function: Option<&'a Function>,
    fixed_intervals: Vec<FixedInterval>,
    /// For each bank, whether a value may cross a call in a register.
    is_bank_preserved: [bool; MAX_BANKS],
    /// The registers that no clobber site spills.
    pub call_preserved_registers: RegisterSet,
    /// A lower bound on the start of the fixed ranges that the scan has not passed.
    next_start: u32,
}

/// The first intersection of an interval with one fixed interval.
#[derive(Clone, Copy)]
pub struct FixedLimit {
    pub conflict: FixedConflict,
    /// The first point at which the interval cannot be in those registers. It is one point before
    /// the conflict if the interval cannot be split in the middle of the instruction.
    pub end: Point,
}

#[derive(Default)]
pub struct FixedLimits {
    entries: SmallVec<FixedLimit, 4>,
    constrained: RegisterSet,
}

impl FixedLimits {
    pub fn entries(&self) -> &[FixedLimit] {
        &self.entries
    }

    /// The registers that have a limit.
    pub fn constrained(&self) -> RegisterSet {
        self.constrained
    }

    pub fn end(&self, register: Register) -> Point {
        if !self.constrained.contains(register) {
            return Point::MAX;
        }
        let matching_limits =
            self.entries.iter().filter(|limit| limit.conflict.registers.contains(register));
        matching_limits.map(|limit| limit.end).min().unwrap_or(Point::MAX)
    }
}

impl<'a> FixedIntervals<'a> {
    /// Without `callee_saved`, calls are handled only by clobber sites, which spill every register.
    pub fn new(
        function: &'a Function,
        intervals: &Intervals,
        machine: &Machine,
        calls: &[Point],
        callee_saved: bool,
    ) -> Self {
        let is_bank_preserved = std::array::from_fn(|index| {
            callee_saved
                && !machine.bank(Bank::new(index)).difference(machine.call_clobbers).is_empty()
        });
        let build_fixed_interval =
            |registers, kind, ranges| FixedInterval { registers, kind, ranges, cursor: 0 };
        let calls = if is_bank_preserved == [false; MAX_BANKS] { &[] } else { calls };
        let calls = calls.iter().map(|point| Range::at(point.next()));
        // A fixed interval is split only when a clobber covers part of its set, so there are few.
        let mut fixed_intervals = Vec::with_capacity(4);
        fixed_intervals.push(build_fixed_interval(
            machine.registers,
            FixedKind::Clobbers,
            Vec::new(),
        ));
        for (inst, clobbers) in function.clobbering_insts() {
            let range = Range::at(Point::after(inst));
            for index in 0..fixed_intervals.len() {
                let (clobbered, unclobbered_registers) = (
                    fixed_intervals[index].registers.intersection(clobbers),
                    fixed_intervals[index].registers.difference(clobbers),
                );
                if clobbered.is_empty() {
                    continue;
                }
                if !unclobbered_registers.is_empty() {
                    fixed_intervals.push(build_fixed_interval(
                        unclobbered_registers,
                        FixedKind::Clobbers,
                        fixed_intervals[index].ranges.clone(),
                    ));
                }
                fixed_intervals[index].registers = clobbered;
                fixed_intervals[index].ranges.push(range);
            }
        }
        fixed_intervals.push(build_fixed_interval(
            machine.call_clobbers,
            FixedKind::Calls,
            calls.collect(),
        ));
        fixed_intervals.extend(function.pins().map(|(value, register)| {
            build_fixed_interval(
                RegisterSet::singleton(register),
                FixedKind::Pinned(value),
                intervals.ranges[value].to_vec(),
            )
        }));
        fixed_intervals.retain(|fixed_interval| !fixed_interval.ranges.is_empty());
        let mut call_preserved_registers = machine.registers;
        for value_type in function.distinct_value_types() {
            if !(value_type.can_use_callee_saved() && is_bank_preserved[value_type.bank().index()])
            {
                call_preserved_registers =
                    call_preserved_registers.difference(machine.bank(value_type.bank()));
            }
        }
        Self {
            function: Some(function),
            fixed_intervals,
            is_bank_preserved,
            call_preserved_registers,
            next_start: 0,
        }
    }

    /// Whether a value of `value_type` stays in its register at the clobber site of a call.
    pub fn can_cross_calls(&self, value_type: ValueType) -> bool {
        value_type.can_use_callee_saved() && self.is_bank_preserved[value_type.bank().index()]
    }

    pub fn has_pins(&self) -> bool {
        self.function.is_some_and(|function| !function.pinned_locations().is_empty())
    }

    /// Whether the user has pinned `value` to the stack.
    pub fn is_pinned_to_stack(&self, value: Value) -> bool {
        self.function.is_some_and(|function| function.is_pinned_to_stack(value))
    }

    /// Fills `limits` for `current`. Must be called in order of interval start.
    #[inline]
    pub fn compute_limits(
        &mut self,
        current: &Interval,
        bank: RegisterSet,
        limits: &mut FixedLimits,
    ) {
        limits.entries.clear();
        limits.constrained = RegisterSet::EMPTY;
        if current.end().0 >= self.next_start {
            self.find_limits(current, bank, limits);
        }
    }

    fn find_limits(&mut self, current: &Interval, bank: RegisterSet, limits: &mut FixedLimits) {
        self.next_start = Point::MAX.0;
        let Some(function) = self.function else { return };
        let can_cross_calls = self.can_cross_calls(current.value_type);
        for fixed_interval in &mut self.fixed_intervals {
            while fixed_interval
                .ranges
                .get(fixed_interval.cursor)
                .is_some_and(|range| range.last < current.start())
            {
                fixed_interval.cursor += 1;
            }
            let next = fixed_interval
                .ranges
                .get(fixed_interval.cursor)
                .map_or(Point::MAX, |next| next.first);
            self.next_start = self.next_start.min(next.0);
            if current.end() < next {
                continue;
            }
            let registers = fixed_interval.registers.intersection(bank);
            if registers.is_empty() || fixed_interval.kind == FixedKind::Calls && !can_cross_calls {
                continue;
            }
            let Some(point) = fixed_interval.find_first_intersection(function, current) else {
                continue;
            };
            let inst = point.inst();
            let is_late = || {
                function
                    .uses(inst)
                    .iter()
                    .any(|operand| operand.late && operand.value == current.value)
            };
            let spans_inst = !point.is_use_point()
                && current.start() < point
                && (function.defines_value(inst, current.value)
                    || fixed_interval.kind != FixedKind::Calls && is_late());
            let pinned =
                if let FixedKind::Pinned(value) = fixed_interval.kind { Some(value) } else { None };
            let end = if spans_inst { point.previous() } else { point };
            limits.constrained = limits.constrained.union(registers);
            limits
                .entries
                .push(FixedLimit { conflict: FixedConflict { registers, point, pinned }, end });
        }
    }
}

impl FixedInterval {
    fn find_first_intersection(&self, function: &Function, current: &Interval) -> Option<Point> {
        let (mut fixed_ranges, mut current_ranges) = (&self.ranges[self.cursor..], current.ranges);
        loop {
            let next = *fixed_ranges.first()?;
            current_ranges = current_ranges.skip_to(next.first)?;
            let Some(overlap) = current_ranges.first().intersect(next) else {
                fixed_ranges = &fixed_ranges[fixed_ranges
                    .partition_point(|range| range.last < current_ranges.bounds.first)..];
                continue;
            };
            // A def that is not `late` is written after the clobber, so it does not conflict.
            let inst = overlap.first.inst();
            let is_early = |def: &Operand| def.value == current.value && !def.late;
            let is_result = function.defines_value(inst, current.value)
                && (self.kind == FixedKind::Calls || function.defs(inst).iter().any(is_early));
            if !is_result || matches!(self.kind, FixedKind::Pinned(_)) {
                return Some(overlap.first);
            }
            fixed_ranges = &fixed_ranges[1..];
        }
    }
}
