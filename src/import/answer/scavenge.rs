//! Scavenges a register, for the duration of one instruction, for each operand that an answer
//! leaves on the stack.
//!
//! Unlike Poletto's scan, this spills nothing else, since that would change the answer.

use super::locations::{compute_live_segments, find_register_at};
use crate::allocation::Segment;
use crate::analysis::Intervals;
use crate::ir::{Function, Inst, OperandConstraint, Point, Range, Value};
use crate::regalloc::{AvailableRegisters, Scavenger};
use crate::support::Diagnostic;
use crate::support::lists::EntityLists;
use crate::target::Machine;

pub fn scavenge_for_spilled_operands(
    function: &Function,
    intervals: &Intervals,
    machine: &Machine,
    assigned_segments: &EntityLists<Value, Segment>,
) -> Result<EntityLists<Value, Segment>, Diagnostic> {
    let available_registers = AvailableRegisters::new(function, intervals, machine);
    let mut scavenger =
        Scavenger::new(function, intervals, compute_live_segments(assigned_segments, intervals));
    let mut scavenged_segments = Vec::new();
    for inst in function.insts() {
        let requests = find_register_requests(function, intervals, assigned_segments, inst);
        if requests.is_empty() {
            continue;
        }
        scavenger.advance_to(inst);
        for (value, range) in requests {
            let candidates = available_registers.compute_at(inst)
                [usize::from(!range.first.is_use_point())]
            .in_bank(function.value_type(value).bank());
            let Some(register) = scavenger.scavenge(range, candidates) else {
                let (name, text) = (function.value_name(value), function.format_inst(inst));
                let message = format!("`{text}` has no register left for the spilled {name}");
                let help = "its other operands take them all: spill one of those instead";
                return Err(Diagnostic::new(function.inst(inst).span, message, help));
            };
            scavenged_segments.push((value, Segment { range, register }));
        }
    }
    scavenged_segments.extend(scavenger.apply_evictions(assigned_segments).pairs());
    scavenged_segments.sort_by_key(|&(value, segment)| (value, segment.range));
    Ok(EntityLists::from_pairs(assigned_segments.key_count(), scavenged_segments.iter().copied()))
}

/// The operands of `inst` that lack a register, with the range in which each needs one. Those that
/// need it at both points of `inst` come first, because they are the most constrained.
fn find_register_requests(
    function: &Function,
    intervals: &Intervals,
    assigned_segments: &EntityLists<Value, Segment>,
    inst: Inst,
) -> Vec<(Value, Range)> {
    let (inst_range, mut requests) = (Range::new(Point::at(inst), Point::after(inst)), Vec::new());
    for operand in function.uses(inst).iter().chain(function.defs(inst)) {
        let (value, mut ranges) = (operand.value, Vec::<Range>::new());
        let is_spilled_at = |point| find_register_at(&assigned_segments[value], point).is_none();
        let is_tied = function
            .defs(inst)
            .iter()
            .any(|def| def.value == value && def.constraint == OperandConstraint::Tied);
        for use_position in intervals.iter_uses_in(value, inst_range).filter(|use_position| {
            use_position.needs_register() && is_spilled_at(use_position.point)
        }) {
            // With closed ends, a def starts at the read point but is stored after the instruction.
            let last = if use_position.bytes_written > 0 && is_spilled_at(inst_range.last) {
                inst_range.last
            } else {
                use_position.point
            };
            match ranges.last_mut() {
                Some(range) if use_position.bytes_read > 0 || is_tied || range.last == last => {
                    range.last = last
                }
                _ => ranges.push(Range::new(use_position.point, last)),
            }
        }
        requests.extend(ranges.into_iter().map(|range| (value, range)));
    }
    requests.sort_by_key(|&(value, range)| (range != inst_range, range, value));
    requests.dedup();
    requests
}
