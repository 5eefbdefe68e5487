//! Keeps the allocator's moves out of the gaps around a [`ControlTransfer::AbnormalEdges`].
//!
//! A move before the terminator would not run on the abnormal edge, and one before a landing pad could
//! overwrite the exception. Neither instruction needs a value in a register, so every value can
//! stay where it is at one end of the gap. The moves then arise on the edges instead.

use cranelift_entity::EntityRef;

use crate::allocation::Segment;
use crate::ir::{ControlTransfer, Function, Inst, Point, Range, Value};
use crate::support::lists::EntityLists;

/// Points over which every value keeps the location that it has at `reference_point`.
struct NoSplitRange {
    range: Range,
    reference_point: Point,
    /// The terminator or landing pad. Its own defs are exempt.
    inst: Inst,
}

pub fn move_splits_to_edges(function: &Function, segments: &mut EntityLists<Value, Segment>) {
    let no_split_ranges = collect_no_split_ranges(function);
    if no_split_ranges.is_empty() {
        return;
    }
    let mut adjusted_segments =
        EntityLists::with_capacity(segments.key_count(), segments.items().len());
    for (value, value_segments) in segments.iter() {
        let find_no_split_range = |point| {
            let indexes = Range::at(point)
                .find_overlapping(&no_split_ranges, |no_split_range| no_split_range.range);
            no_split_ranges[indexes]
                .first()
                .filter(|no_split_range| !function.defines_value(no_split_range.inst, value))
        };
        for &Segment { range, register } in value_segments {
            let first = match find_no_split_range(range.first) {
                Some(no_split_range) if range.contains(no_split_range.reference_point) => {
                    no_split_range.range.first
                }
                Some(no_split_range) => no_split_range.range.last.next(),
                None => range.first,
            };
            let last = match find_no_split_range(range.last) {
                Some(no_split_range) if range.contains(no_split_range.reference_point) => {
                    no_split_range.range.last
                }
                Some(no_split_range) => no_split_range.range.first.previous(),
                None => range.last,
            };
            if first <= last {
                adjusted_segments.push(Segment { range: Range::new(first, last), register });
            }
        }
        adjusted_segments.end_list();
    }
    *segments = adjusted_segments;
}

/// The ranges are ascending and disjoint.
fn collect_no_split_ranges(function: &Function) -> Vec<NoSplitRange> {
    let mut no_split_ranges = Vec::new();
    for &(inst, transfer) in function.control_transfers() {
        let previous_point = Point::after(Inst::new(inst.index() - 1));
        let (last, reference_point) = match transfer {
            ControlTransfer::AbnormalEdges => (Point::at(inst), previous_point),
            ControlTransfer::LandingPad => (Point::after(inst), Point::after(inst)),
            ControlTransfer::ReturnsTwice | ControlTransfer::IndirectJump => continue,
        };
        no_split_ranges.push(NoSplitRange {
            range: Range::new(previous_point, last),
            reference_point,
            inst,
        });
    }
    no_split_ranges
}
