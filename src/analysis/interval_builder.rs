//! Builds the live intervals in one backward pass over the function.

use std::hint::select_unpredictable;

use cranelift_entity::EntityRef;

use super::{Intervals, Liveness, Numbering, Use};
use crate::ir::{Function, Inst, Operand, OperandConstraint, Point, Range, Value};
use crate::support::lists::EntityLists;
use crate::trace::{EventSink, LiveSet, StepEvent};

struct IntervalBuilder<'a> {
    function: &'a Function,
    numbering: Numbering,
    ranges: RangeBuilder,
    /// From last to first, one for each value and point.
    uses: Vec<(Value, Use)>,
    /// The earliest use position of each value seen so far.
    earliest: Vec<EarliestUse>,
}

#[derive(Clone, Copy)]
struct EarliestUse {
    point: Point,
    register_use: Point,
    /// The index into [`IntervalBuilder::uses`].
    index: u32,
    bytes: u8,
}

impl Intervals {
    /// The cost of a block boundary is proportional to the change in the live set across it.
    pub fn compute<S: EventSink>(
        function: &Function,
        liveness: &Liveness,
        numbering: Numbering,
        sink: &mut S,
    ) -> Self {
        let mut builder = IntervalBuilder::new(function, numbering);
        let constrained_operands = function.find_constrained_operands();
        let find_late_inst = |&index: &u32| {
            function.operands()[index as usize]
                .late
                .then(|| function.sites()[index as usize].inst())
        };
        let mut insts_with_late_operands =
            Vec::from_iter(constrained_operands.iter().filter_map(find_late_inst));
        insts_with_late_operands.dedup();
        let mut previous_live_in = LiveSet::default();
        for block in function.blocks().rev() {
            let extent = function.get_block_range(block);
            liveness.for_each_change(
                previous_live_in,
                liveness.live_out(block),
                |value, becomes_live| {
                    builder.ranges.add_access(
                        value,
                        Point(extent.last.0 + u32::from(!becomes_live)),
                        !becomes_live,
                    );
                },
            );
            sink.emit_step(|| StepEvent::BlockEndScanned(block));
            let mut remaining_operands = function.get_block_operand_range(block);
            while let Some(inst) =
                insts_with_late_operands.pop_if(|inst| *inst >= function.first_inst(block))
            {
                let end = function.inst(inst).def_indexes().end;
                builder.scan_operands(end..std::mem::replace(&mut remaining_operands.end, end));
                builder.scan_late_operands(inst);
            }
            builder.scan_operands(remaining_operands);
            for inst in function.block_insts(block).rev().take_while(|_| S::ENABLED) {
                if !(function.uses(inst).is_empty() && function.defs(inst).is_empty()) {
                    sink.emit_step(|| StepEvent::InstScanned(inst));
                }
            }
            for (_, result) in function.phis(block) {
                if builder.ranges.is_open(result) {
                    builder.ranges.set_range_start(result, extent.first);
                }
            }
            if function.phis(block).next().is_some() {
                sink.emit_step(|| StepEvent::PhisScanned(block));
            }
            previous_live_in = liveness.live_in(block);
        }
        sink.emit_step(|| StepEvent::IntervalsBuilt);
        let uses =
            EntityLists::from_pairs(function.values().len(), builder.uses.iter().rev().copied());
        let intervals =
            Self { numbering, ranges: builder.ranges.finish(), uses, constrained_operands };
        if cfg!(debug_assertions) {
            intervals.assert_well_formed(function);
        }
        intervals
    }

    /// Postcondition: ranges and use positions are in order, and every operand is in a range.
    fn assert_well_formed(&self, function: &Function) {
        for (value, ranges) in self.ranges.iter() {
            assert!(
                ranges.iter().all(|range| range.first <= range.last)
                    && ranges.is_sorted_by(|a, b| a.last.next() < b.first),
                "the ranges of {value} are not ascending and non-adjacent"
            );
            assert!(
                self.uses[value].is_sorted_by(|a, b| a.point < b.point),
                "the use positions of {value} are not ascending"
            );
        }
        for (&Operand { value, late, .. }, &site) in
            function.operands().iter().zip(function.sites())
        {
            let point =
                if late { Point::after(site.inst()) } else { self.numbering.operand_point(site) };
            assert!(
                site.is_phi() || self.find_range_at(value, point).is_some(),
                "{value} is not live at its operand in {}",
                site.inst()
            );
        }
    }
}

impl<'a> IntervalBuilder<'a> {
    fn new(function: &'a Function, numbering: Numbering) -> Self {
        let get_initial_state = |value| {
            let bytes = function.value_type(value).bytes();
            EarliestUse { point: Point::MAX, register_use: Point::MAX, index: 0, bytes }
        };
        Self {
            function,
            numbering,
            ranges: RangeBuilder::new(function.values().len()),
            uses: Vec::with_capacity(function.operands().len() * 9 / 8),
            earliest: function.values().map(get_initial_state).collect(),
        }
    }

    fn scan_operands(&mut self, indexes: std::ops::Range<usize>) {
        let (operands, sites) = (self.function.operands(), self.function.sites());
        let numbering = self.numbering;
        for (&operand, &site) in operands[indexes.clone()].iter().zip(&sites[indexes]).rev() {
            if site.is_phi() {
                continue;
            }
            let point = numbering.operand_point(site);
            self.ranges.add_access(operand.value, point, site.is_def());
            if operand.constraint != OperandConstraint::KeepAlive {
                self.record_use(operand, point, site.is_def());
            }
        }
    }

    fn scan_late_operands(&mut self, inst: Inst) {
        let (function, after) = (self.function, Point::after(inst));
        for &operand in
            function.uses(inst).iter().chain(function.defs(inst)).filter(|operand| operand.late)
        {
            let is_defined_after = self.numbering == Numbering::DefsAfterUses
                && function.defines_value(inst, operand.value);
            self.ranges.add_access(operand.value, after, false);
            // No reload can be inserted at this point, so a stack operand has no use position.
            if operand.constraint.needs_register() && !is_defined_after {
                self.record_use(operand, after, false);
            }
        }
    }

    #[inline]
    fn record_use(&mut self, operand: Operand, point: Point, is_def: bool) {
        let earliest = &mut self.earliest[operand.value.index()];
        let next_register_use =
            select_unpredictable(operand.constraint.needs_register(), point, earliest.register_use);
        let bytes_written = earliest.bytes * u8::from(is_def);
        let new_use = Use {
            point,
            bytes_read: earliest.bytes - bytes_written,
            bytes_written,
            next_register_use,
        };
        earliest.register_use = next_register_use;
        if earliest.point == point {
            let (_, existing_use) = &mut self.uses[earliest.index as usize];
            *existing_use = Use {
                bytes_read: existing_use.bytes_read | new_use.bytes_read,
                bytes_written: existing_use.bytes_written | bytes_written,
                ..new_use
            };
        } else {
            (earliest.point, earliest.index) = (point, self.uses.len() as u32);
            self.uses.push((operand.value, new_use));
        }
    }
}

/// Collects ranges that arrive from last to first.
pub struct RangeBuilder {
    /// At [`Point::MAX`] for a value that has none yet.
    earliest: Vec<Range>,
    completed_ranges: Vec<(Value, Range)>,
}

impl RangeBuilder {
    pub fn new(value_count: usize) -> Self {
        Self {
            earliest: vec![Range::at(Point::MAX); value_count],
            completed_ranges: Vec::with_capacity(2 * value_count),
        }
    }

    /// Merges `range` into the earliest range of `value` if they overlap or are adjacent. In either
    /// case the earliest range then starts at `range.first`.
    #[inline]
    pub fn add_range(&mut self, value: Value, range: Range) {
        let earliest = &mut self.earliest[value.index()];
        let is_adjacent = earliest.first.0 <= range.last.0 + 1;
        // Tests "has a range, and is not adjacent" in one comparison, which is rarely true.
        if earliest.first.0.wrapping_add(1) > range.last.0 + 2 {
            self.completed_ranges.push((value, *earliest));
        }
        *earliest =
            Range::new(range.first, select_unpredictable(is_adjacent, earliest.last, range.last));
    }

    /// Makes the earliest range of `value` start at `first`. A dead def is live for one point.
    pub fn set_range_start(&mut self, value: Value, first: Point) {
        self.add_range(value, Range::at(first));
    }

    /// A use makes `value` live from point 0 to `point`, until a def shortens the range.
    #[inline]
    fn add_access(&mut self, value: Value, point: Point, is_def: bool) {
        self.add_range(value, Range::new(select_unpredictable(is_def, point, Point(0)), point));
    }

    fn is_open(&self, value: Value) -> bool {
        self.earliest[value.index()].first == Point(0)
    }

    pub fn finish(mut self) -> EntityLists<Value, Range> {
        for (value, &range) in (0..).map(Value::new).zip(&self.earliest) {
            if range.first != Point::MAX {
                self.completed_ranges.push((value, range));
            }
        }
        EntityLists::from_pairs(self.earliest.len(), self.completed_ranges.iter().rev().copied())
    }
}
