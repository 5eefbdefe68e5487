//! Selects the visible columns. If all fit, all are shown and keep their positions during
//! scrolling. Otherwise a group shows those that matter most to the step and the visible lines,
//! and its last column counts the others.

use rustc_hash::FxHashSet;

use super::RenderContext;
use super::groups::{ColumnCounts, ColumnGroup, ColumnGroups, GroupPriority};
use super::lanes::Lanes;
use crate::allocation::{Location, Move};
use crate::ir::Value;
use crate::replay::{LocationState, Selection};
use crate::target::Register;
use crate::trace::Phase;

/// Before allocation, the live sets get this fraction of the width, or `LIVE_SETS_WIDTH` if less.
const LIVE_SETS_FRACTION: f64 = 0.42;
const LIVE_SETS_WIDTH: f64 = 260.0;

/// Why a column is worth its width, from the strongest reason to the weakest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Relevance {
    /// It is focused, or the step or a conflict involves it.
    Highlighted,
    /// A visible instruction or move uses or defines it.
    Referenced,
    /// A value that is in a register, or a register that the allocator may choose.
    Register,
    /// It is only live. Such columns are shown only if all of them fit.
    LiveThrough,
}

/// The columns of each group that have content but do not fit.
#[derive(Default)]
pub struct OmittedColumns {
    pub values: Vec<Selection>,
    pub registers: Vec<Selection>,
    pub slots: Vec<Selection>,
    pub gc_map_slots: Vec<Selection>,
}

/// Returns the `candidates` that get a column of `group`, in order, and the others. Reduces the
/// group to those columns and, if there are others, one for their count.
fn select_by_relevance<T: Copy + Ord>(
    mut candidates: Vec<(T, Relevance)>,
    group: &mut ColumnGroup,
    to_selection: fn(T) -> Selection,
) -> (Vec<T>, Vec<Selection>) {
    candidates.sort();
    candidates.dedup_by_key(|candidate| candidate.0);
    let mut count = candidates.len();
    if count > group.count {
        candidates.sort_by_key(|candidate| candidate.1);
        count = candidates.partition_point(|candidate| candidate.1 < Relevance::LiveThrough);
        count = count.min(group.count.saturating_sub(1));
        candidates[..count].sort();
        candidates[count..].sort();
    }
    let (selected, omitted) = candidates.split_at(count);
    group.count = group.count.min(count + omitted.len().min(1));
    (
        selected.iter().map(|candidate| candidate.0).collect(),
        omitted.iter().map(|candidate| to_selection(candidate.0)).collect(),
    )
}

impl RenderContext<'_> {
    pub(super) fn select_columns(&mut self) {
        let (groups, has_all_columns) = self.compute_groups();
        self.groups = groups;
        let mut locations = Vec::new();
        if !has_all_columns {
            let values = self.rank_values();
            locations = self.rank_locations(&values);
            self.select_lanes(values);
        }
        self.select_registers(&locations);
        self.select_slots(&locations);
    }

    fn select_registers(&mut self, locations: &[(Location, Relevance)]) {
        if self.groups.registers.count == self.chart.registers.len() {
            self.registers = self.chart.registers;
            return;
        }
        let candidates = self.rank_registers(locations);
        let (registers, omitted_registers) =
            select_by_relevance(candidates, &mut self.groups.registers, Selection::Register);
        self.registers = registers.into_iter().collect();
        self.omitted_columns.registers = omitted_registers;
    }

    fn select_slots(&mut self, locations: &[(Location, Relevance)]) {
        let (frame, pointer_slots) =
            (&self.state.replay.compiled().allocation.frame, &self.chart.pointer_slots);
        let (mut slots, mut gc_map_slots) = (Vec::new(), Vec::new());
        for &(location, relevance) in locations {
            let Location::Slot(slot) = location else { continue };
            slots.push((slot, relevance));
            // A GC map covers every live pointer, including those that no visible line references.
            if pointer_slots.binary_search(&slot).is_ok() {
                gc_map_slots.push((slot, relevance.min(Relevance::Register)));
            }
        }
        if self.groups.slots.count == frame.slots.len() {
            self.slots = frame.slots.keys().collect();
        } else {
            (self.slots, self.omitted_columns.slots) =
                select_by_relevance(slots, &mut self.groups.slots, Selection::Slot);
        }
        if self.groups.maps.count == pointer_slots.len() {
            self.gc_map_slots.clone_from(pointer_slots);
        } else {
            (self.gc_map_slots, self.omitted_columns.gc_map_slots) =
                select_by_relevance(gc_map_slots, &mut self.groups.maps, Selection::Slot);
        }
    }

    /// Returns the groups, and whether each visible one has all of its columns.
    fn compute_groups(&self) -> (ColumnGroups, bool) {
        let (chart, phase) = (self.chart, self.state.phase());
        let mut counts = ColumnCounts {
            banks: chart.bank_peaks.len(),
            lanes: chart.lanes.count(true),
            registers: chart.registers.len(),
            slots: self.state.replay.compiled().allocation.frame.slots.len(),
            gc_map_words: chart.pointer_slots.len(),
        };
        let (left, right) = (self.viewport.text_width, self.get_columns_right());
        let is_filtered = !self.filter.visible_values.is_empty();
        let fit_all = |counts, width| {
            ColumnGroups::fit_all(counts, chart.lanes.count(false), left, width)
                .filter(|_| !is_filtered)
        };
        let mut width = right - left;
        let mut groups = fit_all(counts, width);
        // If possible, the intervals are where they will be during allocation.
        let sets_width = (LIVE_SETS_FRACTION * width).min(LIVE_SETS_WIDTH);
        if phase < Phase::Allocate
            && groups.is_none_or(|groups| groups.intervals.right() + sets_width > right)
        {
            (counts.registers, counts.slots, counts.gc_map_words) = (0, 0, 0);
            width -= sets_width;
            groups = fit_all(counts, width);
        }
        if let Some(groups) = groups {
            return (groups, true);
        }
        let priority = match phase {
            _ if phase < Phase::Allocate || is_filtered || self.state.dump().is_some() => {
                GroupPriority::Intervals
            }
            Phase::Allocate => GroupPriority::Registers,
            Phase::Result if self.conflicts.is_empty() => GroupPriority::Locations,
            _ => GroupPriority::Step,
        };
        (ColumnGroups::fit_subset(counts, priority, left, width), false)
    }

    /// Packs the most relevant of `values` into the lanes that fit.
    fn select_lanes(&mut self, mut values: Vec<(Value, Relevance)>) {
        let intervals = &self.state.replay.compiled().analysis.intervals;
        if self.groups.is_compact {
            values.retain(|&(_, relevance)| relevance == Relevance::Highlighted);
        }
        values.sort_by_key(|&(_, relevance)| relevance);
        let pack_prefix = |count: usize| {
            let extents = values[..count].iter().filter_map(|&(value, _)| {
                Some((intervals.extent(value)?.intersect(self.points)?, value))
            });
            Lanes::pack(extents.collect())
        };
        let capacity = self.groups.intervals.count;
        let (mut count, mut lanes) = (values.len(), pack_prefix(values.len()));
        if lanes.count(true) > capacity {
            let relevant_count = values.partition_point(|value| value.1 < Relevance::LiveThrough);
            let prefix_lengths = Vec::from_iter(1..=relevant_count);
            count = prefix_lengths
                .partition_point(|&length| pack_prefix(length).count(true) < capacity);
            lanes = pack_prefix(count);
        }
        let mut omitted_values = Vec::from_iter(values[count..].iter().map(|&(value, _)| value));
        omitted_values.sort();
        self.groups.intervals.count = lanes.count(true) + omitted_values.len().min(1);
        self.omitted_columns.values = omitted_values.into_iter().map(Selection::Value).collect();
        self.visible_lanes = Some(lanes);
    }

    fn iterate_visible_moves(&self) -> impl Iterator<Item = Move> {
        self.layout.inserted_rows.iter().filter_map(|(row, _)| Some(row.inserted_move()?.1))
    }

    /// The visible values, except those that are in a lifetime hole on every visible line.
    fn rank_values(&self) -> Vec<(Value, Relevance)> {
        let function = self.function;
        let mut referenced_values = FxHashSet::default();
        for inst in self.iterate_visible_insts() {
            let operands = function.uses(inst).iter().chain(function.defs(inst));
            referenced_values.extend(operands.map(|operand| operand.value));
        }
        for block in self.iterate_visible_blocks() {
            referenced_values.extend(function.phis(block).map(|(_, value)| value));
        }
        referenced_values
            .extend(self.iterate_visible_moves().filter_map(|inserted_move| inserted_move.value));

        let mut values = Vec::new();
        for &value in &self.values {
            let segments = self.get_segments(value);
            let relevance = if self.step_values.contains(&value)
                || self.is_focused(value)
                || self.conflicts.iter().any(|conflict| conflict.involves(value))
            {
                Relevance::Highlighted
            } else if segments.is_empty() {
                continue;
            } else if referenced_values.contains(&value) {
                Relevance::Referenced
            } else if segments
                .iter()
                .any(|segment| matches!(segment.location, LocationState::Register(_)))
            {
                Relevance::Register
            } else {
                Relevance::LiveThrough
            };
            values.push((value, relevance));
        }
        values
    }

    /// The locations of the visible bars, operands and inserted moves, with duplicates.
    fn rank_locations(&self, values: &[(Value, Relevance)]) -> Vec<(Location, Relevance)> {
        let allocation = &self.state.replay.compiled().allocation;
        let mut locations = Vec::new();
        for &(value, relevance) in values {
            for segment in self.get_segments(value) {
                if let LocationState::Register(register) = segment.location {
                    locations
                        .push((Location::Register(register), relevance.min(Relevance::Referenced)));
                }
            }
            if let Some(slot) = allocation.frame.spill_slot(value)
                && !self.compute_slot_spans(value).is_empty()
            {
                locations.push((Location::Slot(slot), relevance));
            }
        }
        let mut add_move = |inserted_move: Move, relevance| {
            let ends = inserted_move.from.location().into_iter().chain([inserted_move.to]);
            locations.extend(ends.map(|location| (location, relevance)));
        };
        for inserted_move in self.iterate_visible_moves() {
            add_move(inserted_move, Relevance::Referenced);
        }
        for &(_, inserted_move) in &self.current_moves {
            add_move(inserted_move, Relevance::Highlighted);
        }
        if self.state.is_allocated() {
            for inst in self.iterate_visible_insts().map(|inst| self.function.inst(inst)) {
                let operands =
                    &allocation.operands[inst.use_indexes().start..inst.def_indexes().end];
                locations.extend(
                    operands.iter().flatten().map(|&location| (location, Relevance::Register)),
                );
            }
        }
        match self.focus {
            Some(Selection::Register(register)) => {
                locations.push((Location::Register(register), Relevance::Highlighted));
            }
            Some(Selection::Slot(slot)) => {
                locations.push((Location::Slot(slot), Relevance::Highlighted))
            }
            _ => {}
        }
        locations
    }

    /// The registers among `locations`. While one is being chosen, the rest of its bank matters too.
    fn rank_registers(&self, locations: &[(Location, Relevance)]) -> Vec<(Register, Relevance)> {
        let mut registers = Vec::new();
        for &(location, relevance) in locations {
            let register =
                location.register().filter(|&register| self.chart.registers.contains(register));
            registers.extend(register.map(|register| (register, relevance)));
        }
        if self.state.phase() == Phase::Allocate
            && let Some(&value) = self.state.context().focused_values().first()
        {
            let bank = self.chart.registers.in_bank(self.function.value_type(value).bank());
            registers.extend(bank.iter().map(|register| (register, Relevance::Register)));
        }
        registers
    }
}
