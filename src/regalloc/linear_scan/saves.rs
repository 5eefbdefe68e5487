//! Factor's treatment of a collector call. It is not a clobber site: each register that is in use
//! across it is stored before it and reloaded after it.

use super::actions::record_decision;
use super::events::{DecisionEvent, Reason};
use super::split::get_size_after_use;
use crate::allocation::Segment;
use crate::analysis::{Intervals, Use};
use crate::ir::{Function, Inst, InstKind, Point, Range, Value};
use crate::support::lists::EntityLists;
use crate::trace::EventSink;

/// Returns the size in bytes of a value at `point`, from its latest use or else from its first.
pub fn compute_saved_size(uses: &[Use], point: Point) -> Option<u8> {
    let use_count = uses.partition_point(|use_position| use_position.point <= point);
    uses.get(use_count.saturating_sub(1)).map(get_size_after_use)
}

/// Removes the write point of each safepoint from `segments`, which spills their values there.
pub fn save_around_safepoints(
    function: &Function,
    intervals: &Intervals,
    segments: &mut Vec<(Value, Segment)>,
    slot_requests: &mut Vec<(Value, u8)>,
    sink: &mut impl EventSink,
) {
    let is_safepoint = |&inst: &Inst| function.inst(inst).kind == InstKind::Safepoint;
    let safepoints: Vec<_> = function.safepoints().iter().copied().filter(is_safepoint).collect();
    if safepoints.is_empty() {
        return;
    }
    let mut saves = Vec::new();
    for (value, mut segment) in std::mem::take(segments) {
        let live_ranges = intervals.find_overlapping_ranges(value, segment.range).iter();
        let extent = segment.range;
        for range in live_ranges.filter_map(|range| range.intersect(extent)) {
            for &inst in &safepoints
                [range.find_overlapping(&safepoints, |&inst| Range::at(Point::after(inst)))]
            {
                let range_before_safepoint = Range::new(segment.range.first, Point::at(inst));
                segments.push((value, Segment { range: range_before_safepoint, ..segment }));
                segment.range.first = Point::after(inst).next();
                saves.push((inst, (value, segment.register)));
            }
        }
        if segment.range.first <= segment.range.last {
            segments.push((value, segment));
        }
    }
    let saves = EntityLists::from_pairs(function.insts().len(), saves.iter().copied());
    for inst in safepoints {
        for &(value, register) in &saves[inst] {
            let bytes = compute_saved_size(&intervals.uses[value], Point::at(inst));
            slot_requests.extend(bytes.map(|bytes| (value, bytes)));
            sink.emit_decision_event(|| DecisionEvent::Saved { value, register });
        }
        sink.record(|trace| record_decision(trace, Reason::SavedAroundCall(inst)));
    }
}
