//! Converts one phase of a dump to the model that regscope's own allocators produce.

use std::borrow::Cow;

use cranelift_entity::EntityRef;

use super::listing::{InstRole, Listing};
use super::locations::LocationTable;
use super::{Interval, Phase, RowKind};
use crate::allocation::{Allocation, Frame, GcMaps, Location, Segment};
use crate::analysis::{Analysis, CfgInfo, Intervals, Liveness, Numbering, Use};
use crate::ir::{
    Bank, Function, FunctionBuilder, Inst, InstKind, Label, NewInstruction, Operand,
    OperandConstraint, Point, Range, SourceKind, Value, ValueType, template,
};
use crate::pipeline::Compiled;
use crate::recording::dump::IntervalStart;
use crate::support::Span;
use crate::support::limits::MAX_FUNCTION_INSTRUCTIONS;
use crate::support::lists::EntityLists;
use crate::target::{MAX_BANKS, MAX_REGISTERS_PER_BANK};
use crate::trace::{LocationState, Untraced};

/// Value `i` of the function is `phase.values[i]`.
pub(super) struct Converter<'a> {
    pub phase: &'a Phase,
    pub listing: Listing,
    pub location_table: LocationTable,
    /// Each value's ranges in order, each with the index of its interval.
    ranges: EntityLists<Value, ((u32, u32), usize)>,
}

impl<'a> Converter<'a> {
    /// The error is a lower-case phrase that names what the model cannot represent.
    pub fn new(phase: &'a Phase, producer: &str) -> Result<Self, String> {
        let listing = Listing::new(phase);
        if listing.insts.len() > MAX_FUNCTION_INSTRUCTIONS {
            return Err(format!("it has more than {MAX_FUNCTION_INSTRUCTIONS} positions"));
        }
        let Some(location_table) = LocationTable::new(phase, producer) else {
            return Err(format!(
                "its registers do not fit {MAX_BANKS} banks of {MAX_REGISTERS_PER_BANK}"
            ));
        };
        let mut ranges = Vec::new();
        for (index, interval) in phase.intervals.iter().enumerate() {
            if let Some(value) = interval.value {
                let value = Value::new(value);
                ranges.extend(interval.ranges.iter().map(|&range| (value, (range, index))));
            }
        }
        ranges.sort();
        let ranges = EntityLists::from_pairs(phase.values.len(), ranges.iter().copied());
        let converter = Self { phase, listing, location_table, ranges };
        converter.check_one_location_per_point()?;
        Ok(converter)
    }

    fn check_one_location_per_point(&self) -> Result<(), String> {
        for (value, ranges) in self.ranges.iter() {
            for &[((_, end), first), ((start, _), second)] in ranges.array_windows() {
                if start < end {
                    let [first, second] = [first, second].map(|it| &self.phase.intervals[it].id);
                    let name = &self.phase.values[value.index()];
                    return Err(format!(
                        "intervals {first} and {second} of {name} overlap at position {start}"
                    ));
                }
            }
        }
        Ok(())
    }

    pub fn find_location(&self, interval: &Interval) -> Option<Location> {
        self.location_table.locations[interval.location?]
    }

    /// Requires that `interval` is not fixed.
    pub fn get_location_state(&self, interval: &Interval) -> LocationState {
        match self.find_location(interval) {
            Some(Location::Register(register)) => LocationState::Register(register),
            Some(Location::Slot(_)) => LocationState::Stack,
            None if interval.location.is_some() => LocationState::Constant,
            None => LocationState::Unknown,
        }
    }

    /// Yields each range of `value` with its interval.
    fn iter_ranges(&self, value: Value) -> impl Iterator<Item = (Range, &'a Interval)> {
        let intervals = &self.phase.intervals;
        let ranges = self.ranges[value].iter();
        ranges.map(move |&(range, index)| (self.listing.to_range(range), &intervals[index]))
    }

    fn values(&self) -> impl Iterator<Item = Value> + use<> {
        (0..self.phase.values.len()).map(Value::new)
    }

    pub fn build_compiled(&self, name: &str) -> Result<Compiled<'static>, String> {
        let accesses = self.collect_accesses();
        let function = self.build_function(name, &accesses);
        let flow = CfgInfo::compute(&function);
        let liveness = Liveness::compute(&function, &flow, &mut Untraced);
        let allocation = Allocation {
            operands: vec![None; function.operands().len()],
            moves_before: EntityLists::from_pairs(function.insts().len(), std::iter::empty()),
            edge_moves: EntityLists::default(),
            frame: self.build_frame()?,
            gc_maps: GcMaps::default(),
            segments: self.build_segments(),
        };
        Ok(Compiled {
            function: Cow::Owned(function),
            machine: self.location_table.machine.clone(),
            analysis: Analysis { flow, liveness, intervals: self.build_intervals(&accesses) },
            allocation,
        })
    }

    /// The use positions, sorted. One at the start of its value's lifetime is the def, and has a
    /// def point; the file does not say which of the others write.
    fn collect_accesses(&self) -> Vec<(Point, Value)> {
        let mut accesses = Vec::new();
        for interval in &self.phase.intervals {
            let Some(value) = interval.value.map(Value::new) else { continue };
            let ((start, _), _) = self.ranges[value][0];
            for &position in &interval.uses {
                let point = match position == start {
                    true => self.listing.to_point(position),
                    false => Point::at(self.listing.find_last_inst(position)),
                };
                accesses.push((point, value));
            }
        }
        accesses.sort();
        accesses.dedup();
        accesses
    }

    /// The blocks have no edges, because a dump's liveness is taken as given.
    fn build_function(&self, name: &str, accesses: &[(Point, Value)]) -> Function {
        let mut builder = FunctionBuilder::new(name);
        for value in self.values() {
            builder.add_value(&self.phase.values[value.index()], self.infer_value_type(value));
        }
        let find_operands_at = |point: Point| {
            let access_indexes = Range::at(point).find_overlapping(accesses, |it| Range::at(it.0));
            let to_operand = |&(_, value)| Operand::new(value, OperandConstraint::Anywhere);
            Vec::from_iter(accesses[access_indexes].iter().map(to_operand))
        };
        self.start_block(&mut builder, 0);
        for (index, listing_inst) in self.listing.insts.iter().enumerate() {
            let (inst, row) = (Inst::new(index), listing_inst.row);
            let mut template = String::new();
            if listing_inst.role == InstRole::Row {
                template::push_literal(&mut template, &self.phase.rows[row].text);
            }
            let kind = match listing_inst.role {
                InstRole::Entry => InstKind::Entry,
                InstRole::Row | InstRole::Position => InstKind::Plain,
                InstRole::Terminator => InstKind::FallThrough,
            };
            let new_inst = NewInstruction {
                kind,
                template: &template,
                uses: &find_operands_at(Point::at(inst)),
                defs: &find_operands_at(Point::after(inst)),
                span: self.listing.spans[row],
            };
            builder.push(&new_inst, &[]);
            if kind == InstKind::FallThrough && row + 1 < self.phase.rows.len() {
                self.start_block(&mut builder, row + 1);
            }
        }
        let span = Span { start: 0, end: self.listing.text.len() as u32, line: 1 };
        let mut function = builder.finish(span, self.phase.rows.len() as u32);
        function.source_kind = SourceKind::Intervals;
        function.inst_positions = self.listing.insts.iter().map(|inst| inst.position).collect();
        function
    }

    fn start_block(&self, builder: &mut FunctionBuilder, row_index: usize) {
        let row = &self.phase.rows[row_index];
        let name = match row.kind {
            RowKind::Label => row.text.split(' ').next().unwrap_or_default(),
            _ => "",
        };
        builder.start_block(Label::new(row_index), name, self.listing.spans[row_index]);
    }

    /// The type only records whether the value is ever outside the integer bank.
    fn infer_value_type(&self, value: Value) -> ValueType {
        for &(_, index) in &self.ranges[value] {
            let location = self.find_location(&self.phase.intervals[index]);
            if location.and_then(Location::register).is_some_and(|it| it.bank() != Bank::INTEGER) {
                return ValueType::Double;
            }
        }
        ValueType::Long
    }

    fn build_intervals(&self, accesses: &[(Point, Value)]) -> Intervals {
        let mut ranges = EntityLists::default();
        for value in self.values() {
            for range in merge_ranges(self.iter_ranges(value).map(|(range, _)| range)) {
                ranges.push(range);
            }
            ranges.end_list();
        }
        let uses = accesses.iter().map(|&(point, value)| {
            let (bytes_read, bytes_written) = if point.is_use_point() { (8, 0) } else { (0, 8) };
            (value, Use { point, bytes_read, bytes_written, next_register_use: Point::MAX })
        });
        Intervals {
            numbering: Numbering::DefsAfterUses,
            ranges,
            uses: EntityLists::from_pairs(self.phase.values.len(), uses),
            constrained_operands: Vec::new(),
        }
    }

    fn build_segments(&self) -> EntityLists<Value, Segment> {
        let mut segments = EntityLists::default();
        for value in self.values() {
            for (range, interval) in self.iter_ranges(value) {
                if let Some(Location::Register(register)) = self.find_location(interval) {
                    segments.push(Segment { range, register });
                }
            }
            segments.end_list();
        }
        segments
    }

    fn build_frame(&self) -> Result<Frame, String> {
        let mut frame = self.location_table.frame.clone();
        for interval in &self.phase.intervals {
            let Some(value) = interval.value.map(Value::new) else { continue };
            let Some(Location::Slot(slot)) = self.find_location(interval) else { continue };
            if let Some(other) = frame.spill_slot(value).filter(|&other| other != slot) {
                let name = self.phase.value_name(interval);
                let [first, second] = [other, slot].map(|slot| frame.slot_name(slot));
                return Err(format!("{name} has two spill slots, {first} and {second}"));
            }
            frame.set_spill_slot(value, slot);
        }
        Ok(frame)
    }

    /// Whether `value` is live anywhere before `position`.
    pub fn is_split_child(&self, value: Value, position: u32) -> bool {
        let ((start, _), _) = self.ranges[value][0];
        start < position
    }

    pub fn collect_location_ranges(&self) -> EntityLists<Value, (Range, LocationState)> {
        let mut ranges = EntityLists::default();
        for value in self.values() {
            for (range, interval) in self.iter_ranges(value) {
                ranges.push((range, self.get_location_state(interval)));
            }
            ranges.end_list();
        }
        ranges
    }

    pub fn collect_interval_starts(&self) -> Vec<IntervalStart> {
        let mut starts = Vec::new();
        for value in self.values() {
            let mut previous_location = None;
            for (range, interval) in self.iter_ranges(value) {
                let (point, location) = (range.first, self.get_location_state(interval));
                if point == self.listing.to_point(interval.extent().0) {
                    starts.push(IntervalStart { point, value, location, previous_location });
                }
                previous_location = Some(location);
            }
        }
        starts.sort_by_key(|start| start.point);
        starts
    }

    /// For each location that a value has, the disjoint ranges of its fixed intervals, in order.
    pub fn collect_fixed_intervals(&self) -> Vec<(Location, Vec<Range>)> {
        let mut ranges = Vec::new();
        for interval in self.phase.intervals.iter().filter(|interval| interval.value.is_none()) {
            if let Some(location) = self.find_location(interval) {
                let points = interval.ranges.iter().map(|&range| self.listing.to_range(range));
                ranges.extend(points.map(|range| (location, range)));
            }
        }
        ranges.sort();
        let mut fixed_intervals = Vec::new();
        for group in ranges.chunk_by(|a, b| a.0 == b.0) {
            fixed_intervals.push((group[0].0, merge_ranges(group.iter().map(|entry| entry.1))));
        }
        fixed_intervals
    }
}

/// Joins those of the sorted `ranges` that overlap or are adjacent.
fn merge_ranges(ranges: impl Iterator<Item = Range>) -> Vec<Range> {
    let mut merged_ranges: Vec<Range> = Vec::new();
    for range in ranges {
        match merged_ranges.last_mut() {
            Some(last) if range.first <= last.last.next() => last.last = last.last.max(range.last),
            _ => merged_ranges.push(range),
        }
    }
    merged_ranges
}
