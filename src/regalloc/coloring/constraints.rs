//! The registers that machine constraints forbid for a live range: its edges to precolored nodes.

use super::ColoringInput;
use crate::ir::{Inst, InstKind, Point, Range, Value, ValueType};
use crate::target::{Register, RegisterSet};

/// A point at which a clobber or the def of a precolored value overwrites registers.
#[derive(Clone, Copy, Debug)]
struct FixedWrite {
    point: Point,
    clobbered: RegisterSet,
    /// The registers in which a precolored value is defined.
    written: RegisterSet,
}

/// Why a register is forbidden for a live range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ForbidReason {
    Clobbered(Inst),
    /// The register is written, as a precolored value, while the range is live.
    RegisterDefined(Point),
    /// The range is written while the register holds a precolored value.
    RegisterOccupied(Point),
    /// A value of this type cannot stay in any register across this safepoint or call.
    ValueType(Inst),
}

impl ForbidReason {
    /// The point at which the register is overwritten, or the range is.
    pub fn point(self) -> Point {
        match self {
            Self::Clobbered(inst) | Self::ValueType(inst) => Point::after(inst),
            Self::RegisterDefined(point) | Self::RegisterOccupied(point) => point,
        }
    }
}

pub struct FixedConstraints {
    fixed_writes: Vec<FixedWrite>,
    /// A segment tree over `fixed_writes`. Each entry is the union of their registers.
    union_tree: Vec<RegisterSet>,
    /// The registers of the live precolored values, by point. Empty if nothing is precolored.
    occupied_registers: Vec<RegisterSet>,
    safepoints: Vec<Inst>,
    calls: Vec<Inst>,
}

impl ColoringInput<'_> {
    /// Returns the destination and source of the copy that writes at `point`, if they may share a
    /// register even when the source stays live.
    pub fn find_shareable_copy(self, point: Point) -> Option<(Value, Value)> {
        let (function, inst) = (self.function, point.inst());
        let may_share =
            !self.options.has_copy_interference() && self.method != super::ColoringMethod::Chordal;
        let is_copy = function.inst(inst).kind == InstKind::Copy
            && self.analysis.intervals.numbering.def_point(inst) == point;
        let get_def_and_use = || (function.defs(inst)[0].value, function.uses(inst)[0].value);
        let copy_operands = (may_share && is_copy).then(get_def_and_use);
        copy_operands.filter(|&(to, from)| function.value_type(to) == function.value_type(from))
    }

    /// Whether `value` may be in a register that `inst` clobbers, although it is live after it.
    fn is_defined_after_clobber(self, inst: Inst, value: Value) -> bool {
        self.function.defs(inst).iter().any(|def| def.value == value && !def.late)
    }
}

impl FixedConstraints {
    pub(super) fn new(coloring_input: ColoringInput) -> Self {
        let ColoringInput { function, analysis, machine, .. } = coloring_input;
        let empty = RegisterSet::EMPTY;
        let mut fixed_writes = Vec::new();
        for inst in function.insts() {
            let (point, clobbered) = (Point::after(inst), function.clobbers(inst, machine));
            fixed_writes.extend((clobbered != empty).then_some(FixedWrite {
                point,
                clobbered,
                written: empty,
            }));
        }
        let mut occupied_registers = Vec::new();
        for (value, register) in function.pins() {
            occupied_registers.resize(2 * function.insts().len(), empty);
            for range in &analysis.intervals.ranges[value] {
                let points =
                    &mut occupied_registers[range.first.0 as usize..=range.last.0 as usize];
                points.iter_mut().for_each(|set| set.insert(register));
            }
            let writes = analysis.intervals.uses[value]
                .iter()
                .filter(|use_position| use_position.bytes_written > 0);
            let phis =
                function.blocks().filter(|&block| function.phis(block).any(|phi| phi.1 == value));
            let points = writes
                .map(|def| def.point)
                .chain(phis.map(|block| function.get_block_range(block).first));
            let written = RegisterSet::from_iter([register]);
            fixed_writes.extend(points.map(|point| FixedWrite {
                point,
                clobbered: empty,
                written,
            }));
        }
        fixed_writes.sort_by_key(|fixed_write| fixed_write.point);

        let mut union_tree = vec![empty; fixed_writes.len()];
        union_tree.extend(
            fixed_writes.iter().map(|fixed_write| fixed_write.clobbered.union(fixed_write.written)),
        );
        for index in (1..fixed_writes.len()).rev() {
            union_tree[index] = union_tree[2 * index].union(union_tree[2 * index + 1]);
        }
        let collect_insts_of_kind = |predicate: fn(InstKind) -> bool| {
            function.insts().filter(|&inst| predicate(function.inst(inst).kind)).collect()
        };
        let (safepoints, calls) = (
            collect_insts_of_kind(InstKind::is_safepoint),
            collect_insts_of_kind(InstKind::is_call),
        );
        Self { fixed_writes, union_tree, occupied_registers, safepoints, calls }
    }

    /// The registers that precolored values are in at `point`.
    pub fn get_occupied_at(&self, point: Point) -> RegisterSet {
        self.occupied_registers.get(point.0 as usize).copied().unwrap_or_default()
    }

    fn find_fixed_writes(&self, range: Range) -> std::ops::Range<usize> {
        range.find_overlapping(&self.fixed_writes, |fixed_write| Range::at(fixed_write.point))
    }

    fn query_union(&self, index_range: std::ops::Range<usize>) -> RegisterSet {
        let (mut low, mut high) = (
            index_range.start + self.fixed_writes.len(),
            index_range.end + self.fixed_writes.len(),
        );
        let mut registers = RegisterSet::EMPTY;
        while low < high {
            let boundaries = [(low % 2 == 1).then_some(low), (high % 2 == 1).then(|| high - 1)];
            registers = boundaries
                .into_iter()
                .flatten()
                .fold(registers, |registers, index| registers.union(self.union_tree[index]));
            (low, high) = (low.div_ceil(2), high / 2);
        }
        registers
    }

    /// Returns the clobbered and the written registers of `fixed_write` that conflict with `value`.
    fn compute_conflicts(
        coloring_input: ColoringInput,
        fixed_write: FixedWrite,
        value: Value,
    ) -> [RegisterSet; 2] {
        let is_copied = coloring_input
            .find_shareable_copy(fixed_write.point)
            .is_some_and(|(_, from)| from == value);
        let is_defined_after =
            coloring_input.is_defined_after_clobber(fixed_write.point.inst(), value);
        [(fixed_write.clobbered, is_defined_after), (fixed_write.written, is_copied)]
            .map(|(registers, is_exempt)| if is_exempt { RegisterSet::EMPTY } else { registers })
    }

    fn compute_def_conflicts(
        &self,
        coloring_input: ColoringInput,
        value: Value,
        write: Point,
    ) -> RegisterSet {
        let copy = coloring_input.find_shareable_copy(write).filter(|&(to, _)| to == value);
        let source = copy.and_then(|(_, from)| coloring_input.function.pin(from));
        self.get_occupied_at(write).difference(source.into_iter().collect())
    }

    fn find_type_clobber(
        &self,
        coloring_input: ColoringInput,
        value: Value,
        range: Range,
    ) -> Option<Inst> {
        let clobbering_insts = match coloring_input.function.value_type(value) {
            ValueType::Pointer => &self.safepoints,
            value_type if !value_type.can_use_callee_saved() => &self.calls,
            _ => return None,
        };
        let crossed_insts = &clobbering_insts
            [range.find_overlapping(clobbering_insts, |&inst| Range::at(Point::after(inst)))];
        crossed_insts
            .iter()
            .copied()
            .find(|&inst| !coloring_input.function.defines_value(inst, value))
    }

    /// The registers that `value` cannot be in over `ranges`, in which it is written at `writes`.
    pub(super) fn compute_forbidden_registers(
        &self,
        coloring_input: ColoringInput,
        value: Value,
        ranges: &[Range],
        writes: &[Point],
    ) -> RegisterSet {
        let mut registers = RegisterSet::EMPTY;
        for &range in ranges {
            if self.find_type_clobber(coloring_input, value, range).is_some() {
                return coloring_input.machine.named_registers;
            }
            // Only an instruction that has `value` as an operand can exempt it from a conflict.
            let mut remaining_writes = self.find_fixed_writes(range);
            for inst in
                coloring_input.find_uses(value, range).map(|use_position| use_position.point.inst())
            {
                if remaining_writes.is_empty() {
                    break;
                }
                let inst_writes =
                    self.find_fixed_writes(Range::new(Point::at(inst), Point::after(inst)));
                let [start, end] = [inst_writes.start, inst_writes.end]
                    .map(|index| index.clamp(remaining_writes.start, remaining_writes.end));
                let conflicts = self.fixed_writes[start..end].iter().flat_map(|&fixed_write| {
                    Self::compute_conflicts(coloring_input, fixed_write, value)
                });
                registers = conflicts.fold(
                    registers.union(self.query_union(remaining_writes.start..start)),
                    RegisterSet::union,
                );
                remaining_writes.start = end;
            }
            registers = registers.union(self.query_union(remaining_writes));
        }
        writes.iter().fold(registers, |registers, &write| {
            registers.union(self.compute_def_conflicts(coloring_input, value, write))
        })
    }

    /// Returns the first reason of each kind why [`Self::compute_forbidden_registers`] includes `register`,
    /// the most restrictive kind first.
    pub(super) fn find_forbid_reasons(
        &self,
        coloring_input: ColoringInput,
        value: Value,
        ranges: &[Range],
        writes: &[Point],
        register: Register,
    ) -> [Option<ForbidReason>; 3] {
        let type_clobber =
            ranges.iter().find_map(|&range| self.find_type_clobber(coloring_input, value, range));
        let mut fixed_writes =
            ranges.iter().flat_map(|&range| &self.fixed_writes[self.find_fixed_writes(range)]);
        let to_reason = |&fixed_write: &FixedWrite| match Self::compute_conflicts(
            coloring_input,
            fixed_write,
            value,
        ) {
            [clobbered, _] if clobbered.contains(register) => {
                Some(ForbidReason::Clobbered(fixed_write.point.inst()))
            }
            [_, written] => written
                .contains(register)
                .then_some(ForbidReason::RegisterDefined(fixed_write.point)),
        };
        let is_occupied = |&point: &Point| {
            self.compute_def_conflicts(coloring_input, value, point).contains(register)
        };
        let writes = if self.occupied_registers.is_empty() { &[] } else { writes };
        [
            type_clobber.map(ForbidReason::ValueType),
            fixed_writes.find_map(to_reason),
            writes.iter().copied().find(is_occupied).map(ForbidReason::RegisterOccupied),
        ]
    }
}
