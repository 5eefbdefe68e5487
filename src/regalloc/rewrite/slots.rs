//! Stack slot assignment.
//!
//! Slot sharing uses closed spans in which a whole instruction is one position, so a def never
//! takes the slot of one of the instruction's uses.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::phi_slots;
use crate::allocation::{Frame, Segment, Slot, SlotKind};
use crate::analysis::{Analysis, Intervals};
use crate::ir::{ControlTransfer, Function, Point, Range, SlotPool, Value};
use crate::regalloc::{Assignment, SlotStrategy};
use crate::trace::{DetailEvent, EventSink, StepEvent};

/// The inclusive range of positions over which a value occupies its slot. Parameters are at 0.
/// Each label then has one position, as does each instruction with its synthetic instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SlotSpan {
    pub value: Value,
    pub start: u32,
    pub end: u32,
}

/// Returns the extent of each of the sorted `values`, including the labels of its phi defs.
pub fn compute_extents(
    function: &Function,
    intervals: &Intervals,
    values: &[Value],
) -> Vec<Option<Range>> {
    let mut extents: Vec<_> = values.iter().map(|&value| intervals.extent(value)).collect();
    for (block, result) in function.all_phis() {
        if let Ok(index) = values.binary_search(&result) {
            let label = function.get_block_range(block).first;
            let old_extent = extents[index].unwrap_or(Range::at(label));
            extents[index] =
                Some(Range::new(old_extent.first.min(label), old_extent.last.max(label)));
        }
    }
    for value in collect_dedicated_slot_values(function, intervals, values) {
        if let Ok(index) = values.binary_search(&value) {
            let last = function.insts().last().map_or(Point(0), Point::at);
            extents[index] = Some(Range::new(Point(0), last));
        }
    }
    extents
}

/// The values that keep their slot throughout the function: the variadic snapshot, and those of
/// `values` that are live across a call that returns twice.
pub(super) fn collect_dedicated_slot_values(
    function: &Function,
    intervals: &Intervals,
    values: &[Value],
) -> Vec<Value> {
    let mut calls = Vec::new();
    for &(inst, transfer) in function.control_transfers() {
        if transfer == ControlTransfer::ReturnsTwice {
            calls.push(inst);
        }
    }
    let mut dedicated_slot_values = Vec::from_iter(function.va_snapshot);
    for &value in values.iter().take_while(|_| !calls.is_empty()) {
        let crosses_call = |range: &Range| {
            let indexes = range.find_overlapping(&calls, |&call| Range::at(Point::after(call)));
            calls[indexes].iter().any(|&call| !function.defines_value(call, value))
        };
        if intervals.ranges[value].iter().any(crosses_call) {
            dedicated_slot_values.push(value);
        }
    }
    dedicated_slot_values
}

/// Returns the spans of the sorted `values`, in packing order.
pub fn compute_spans(
    function: &Function,
    intervals: &Intervals,
    values: &[Value],
) -> Vec<SlotSpan> {
    let get_position = |point: Point| {
        let inst = point.inst();
        let synthetic_count =
            function.synthetic_insts().partition_point(|&synthetic| synthetic <= inst) as u32;
        let first_label = u32::from(inst.index() > 0);
        first_label + function.get_block_at(point).as_u32() + inst.as_u32() - synthetic_count
    };
    let compute_span = |(&value, extent): (&Value, Option<Range>)| {
        let end_padding = u32::from(function.va_snapshot == Some(value));
        let (start, end) = (get_position(extent?.first), get_position(extent?.last) + end_padding);
        Some(SlotSpan { value, start, end })
    };
    let mut spans = Vec::with_capacity(values.len());
    spans.extend(
        values.iter().zip(compute_extents(function, intervals, values)).filter_map(compute_span),
    );
    spans.sort_unstable_by(|a, b| {
        let get_tie_break_key =
            |value| (function.value_type(value).pool(), function.value_name(value), value);
        (a.start, a.end)
            .cmp(&(b.start, b.end))
            .then_with(|| get_tie_break_key(a.value).cmp(&get_tie_break_key(b.value)))
    });
    spans
}

/// First fit: each span takes the first slot of its pool whose last span ended before it starts.
pub fn pack_slots(function: &Function, spans: &[SlotSpan], sink: &mut impl EventSink) -> Frame {
    pack_slots_into(Frame::default(), function, spans, |value| value, sink)
}

/// Values that have the same `find_leader` get one slot, from the first start to the last end.
fn pack_slots_into(
    mut frame: Frame,
    function: &Function,
    spans: &[SlotSpan],
    mut find_leader: impl FnMut(Value) -> Value,
    sink: &mut impl EventSink,
) -> Frame {
    #[derive(Default)]
    struct PoolState {
        count: u32,
        free_slots: BinaryHeap<Reverse<u32>>,
        active_slots: BinaryHeap<Reverse<(u32, u32)>>,
    }
    let mut pools: [PoolState; SlotPool::ALL.len()] = Default::default();
    // For each leader, the end of its group, and its slot's number once it has one.
    let mut groups = vec![(0, None); if spans.is_empty() { 0 } else { function.values().len() }];
    for span in spans {
        let (end, _) = &mut groups[find_leader(span.value).index()];
        *end = span.end.max(*end);
    }
    let mut assign_slot = |span: &SlotSpan| {
        let (end, group_slot) = &mut groups[find_leader(span.value).index()];
        if let Some((number, first)) = *group_slot {
            return (number, true, Some(first));
        }
        let pool = &mut pools[function.value_type(span.value).pool() as usize];
        while let Some(&Reverse((_, number))) =
            pool.active_slots.peek().filter(|top| top.0.0 < span.start)
        {
            pool.active_slots.pop();
            pool.free_slots.push(Reverse(number));
        }
        let reused_number = pool.free_slots.pop().map(|Reverse(number)| number);
        let number = reused_number.unwrap_or(pool.count);
        pool.count = pool.count.max(number + 1);
        pool.active_slots.push(Reverse((*end, number)));
        *group_slot = Some((number, span.value));
        (number, reused_number.is_some(), None)
    };
    let assignments: Vec<_> = spans.iter().map(&mut assign_slot).collect();

    frame.reserve(function.values().len(), pools.iter().map(|pool| pool.count as usize).sum());
    // Pointers come first, which keeps the rows of the GC maps short.
    let first_slots = SlotPool::ALL.map(|pool| {
        let first = frame.slots.len() as u32;
        for _ in 0..pools[pool as usize].count {
            frame.add_slot(SlotKind::SlotPool(pool), pool.slot_bytes());
        }
        first
    });
    for (&SlotSpan { value, .. }, (number, shared, group_leader)) in spans.iter().zip(assignments) {
        let slot = Slot::from_u32(first_slots[function.value_type(value).pool() as usize] + number);
        frame.set_spill_slot(value, slot);
        group_leader.inspect(|&first| sink.emit_detail(|| DetailEvent::SlotCoalesced(first)));
        sink.emit_step(|| StepEvent::SlotAssigned { value, slot, shared });
    }
    frame
}

/// Factor's spill area: a slot for each value and size, in the order of the requests.
#[derive(Default)]
pub struct SpillArea {
    pub frame: Frame,
    slots: FxHashMap<(Value, u8), Slot>,
}

impl SpillArea {
    pub fn get_or_add_slot(
        &mut self,
        value: Value,
        pool: SlotPool,
        bytes: u8,
        sink: &mut impl EventSink,
    ) -> Slot {
        *self.slots.entry((value, bytes)).or_insert_with(|| {
            let slot = self.frame.add_slot(SlotKind::SlotPool(pool), bytes.into());
            self.frame.set_spill_slot(value, slot);
            sink.emit_step(|| StepEvent::SlotAssigned { value, slot, shared: false });
            slot
        })
    }
}

pub(super) fn assign_slots(
    frame: Frame,
    function: &Function,
    analysis: &Analysis,
    assignment: &Assignment,
    sink: &mut impl EventSink,
) -> Frame {
    let intervals = &analysis.intervals;
    let ranges_and_segments = intervals.ranges.iter().zip(assignment.segments.iter());
    let spilled_values: Vec<Value> = ranges_and_segments
        .filter(|((_, ranges), (_, segments))| !is_covered(ranges, segments))
        .map(|((value, _), _)| value)
        .collect();
    let frame = match &assignment.slots {
        SlotStrategy::ShareAll => {
            let values =
                Vec::from_iter(function.values().filter(|&value| function.pin(value).is_none()));
            pack_slots_into(
                frame,
                function,
                &compute_spans(function, intervals, &values),
                |value| value,
                sink,
            )
        }
        SlotStrategy::ShareSpilled | SlotStrategy::ShareWithPhis if spilled_values.is_empty() => {
            frame
        }
        SlotStrategy::ShareSpilled => pack_slots_into(
            frame,
            function,
            &compute_spans(function, intervals, &spilled_values),
            |value| value,
            sink,
        ),
        SlotStrategy::ShareWithPhis => {
            let groups = phi_slots::coalesce_phi_slots(function, analysis, &spilled_values);
            let spans = compute_spans(function, intervals, &spilled_values);
            pack_slots_into(frame, function, &spans, |value| groups.find_root(value), sink)
        }
        SlotStrategy::Unshared(requests) => {
            // A value accessed only by calls and phis can be spilled without a store or a reload.
            let implicit_requests =
                spilled_values.iter().map(|&value| (value, function.value_type(value).bytes()));
            let mut area = SpillArea { frame, ..SpillArea::default() };
            for (value, bytes) in requests.iter().copied().chain(implicit_requests) {
                area.get_or_add_slot(value, function.value_type(value).pool(), bytes, sink);
            }
            area.frame
        }
    };
    sink.emit_step(|| StepEvent::SlotsPacked);
    if cfg!(debug_assertions) {
        assert_slots_disjoint(function, intervals, &spilled_values, &frame);
    }
    frame
}

/// Postcondition: each of `spilled_values` has a slot of its pool, unshared while it is live.
fn assert_slots_disjoint(
    function: &Function,
    intervals: &Intervals,
    spilled_values: &[Value],
    frame: &Frame,
) {
    let mut occupancy = Vec::new();
    for &value in spilled_values {
        let Some(slot) = frame.spill_slot(value) else { panic!("{value} has no slot") };
        assert_eq!(frame.slots[slot].kind, SlotKind::SlotPool(function.value_type(value).pool()));
        occupancy.extend(intervals.ranges[value].iter().map(|&range| (slot, range, value)));
    }
    occupancy.sort_unstable();
    for &[(slot, range, a), (next_slot, next_range, b)] in occupancy.array_windows() {
        assert!(
            slot != next_slot || range.last < next_range.first,
            "{a} and {b} overlap in {slot}"
        );
    }
}

/// Whether every point of `ranges` lies in one of `segments`.
fn is_covered(ranges: &[Range], segments: &[Segment]) -> bool {
    if let ([first, ..], [.., last], [segment]) = (ranges, ranges, segments) {
        return segment.range.first <= first.first && last.last <= segment.range.last;
    }
    let mut segments = segments.iter().map(|segment| segment.range).peekable();
    ranges.iter().all(|range| {
        let mut point = range.first;
        while point <= range.last {
            while segments.next_if(|segment| segment.last < point).is_some() {}
            match segments.peek() {
                Some(segment) if segment.first <= point => point = segment.last.next(),
                _ => return false,
            }
        }
        true
    })
}
