//! Generates slots, moves and GC maps for an answer that gives only the locations of its values.

use super::{locations, scavenge};
use crate::allocation::{Allocation, Location, Segment};
use crate::analysis::{Analysis, Intervals};
use crate::ir::{Function, Point, Range, Value, ValueType};
use crate::regalloc::rewrite;
use crate::regalloc::{Assignment, SlotStrategy, StoreStrategy};
use crate::support::Diagnostic;
use crate::support::lists::EntityLists;
use crate::target::Machine;
use crate::trace::Trace;
use crate::verify::CheckError;

/// Also returns an error if a pointer stays in a register across a safepoint.
pub fn complete_allocation(
    function: &Function,
    analysis: &Analysis,
    machine: &Machine,
    assigned_segments: &EntityLists<Value, Segment>,
    trace: &mut Trace,
) -> Result<(Allocation, Option<CheckError>), Diagnostic> {
    let intervals = &analysis.intervals;
    let segments =
        scavenge::scavenge_for_spilled_operands(function, intervals, machine, assigned_segments)?;
    let unrooted_pointer_error = find_unrooted_pointer(function, intervals, machine, &segments);
    // The maps cannot be built unless such a pointer has a slot as well.
    let slots = if unrooted_pointer_error.is_some() {
        SlotStrategy::ShareAll
    } else {
        SlotStrategy::ShareSpilled
    };
    let assignment =
        Assignment { segments, slots, stores: StoreStrategy::Cheapest, scratch_register: true };
    Ok((
        rewrite::rewrite_function(function, analysis, machine, assignment, trace)?,
        unrooted_pointer_error,
    ))
}

fn find_unrooted_pointer(
    function: &Function,
    intervals: &Intervals,
    machine: &Machine,
    segments: &EntityLists<Value, Segment>,
) -> Option<CheckError> {
    let safepoints =
        Vec::from_iter(function.insts().filter(|&inst| function.inst(inst).kind.is_safepoint()));
    let live_segments = locations::compute_live_segments(segments, intervals).into_iter();
    live_segments.filter(|&(value, _)| function.value_type(value) == ValueType::Pointer).find_map(
        |(value, segment)| {
            let crossed_indexes =
                segment.range.find_overlapping(&safepoints, |&inst| Range::at(Point::after(inst)));
            let inst = *safepoints[crossed_indexes]
                .iter()
                .find(|&&inst| !function.defines_value(inst, value))?;
            let (span, name) = (function.inst(inst).span, function.value_name(value));
            Some(CheckError {
                span,
                message: format!(
                    "line {} may move objects while the pointer {name} is in {}",
                    span.line,
                    machine.register_name(segment.register)
                ),
                help: "the collector updates only slots, so spill it there".to_owned(),
                value: Some(value),
                location: Some(Location::Register(segment.register)),
            })
        },
    )
}
