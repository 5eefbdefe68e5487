//! The spill-everywhere allocator: every value lives in its slot, and is in a register only during
//! an instruction that requires one.

mod explain;

use super::{
    Algorithm, Allocator, Assignment, AvailableRegisters, Capabilities, Input, SlotStrategy,
    StoreStrategy,
};
use crate::allocation::Segment;
use crate::ir::{Operand, OperandConstraint, Point, Range, Value};
use crate::support::Diagnostic;
use crate::support::lists::EntityLists;
use crate::target::RegisterSet;
use crate::trace::{Action, EventSink, Fragment, Position, StepEvent};

pub const ALLOCATOR: Allocator = Allocator {
    name: "stack",
    title: "Stack",
    summary: "Every value lives in a stack slot",
    default_switches: None,
    coloring_options: |_| &[],
    capabilities: Capabilities::INTERVALS,
    max_instructions: None,
    baseline: Algorithm::LinearScan,
    explainer: explain::EXPLAINER,
};

pub fn allocate(input: Input, sink: &mut impl EventSink) -> Result<Assignment, Diagnostic> {
    let Input { function, machine, .. } = input;
    let intervals = &input.analysis.intervals;
    let mut segments: Vec<(Value, Segment)> =
        super::build_pinned_segments(function, intervals).collect();
    let available_registers = AvailableRegisters::new(function, intervals, machine);
    for inst in function.insts() {
        let first_index = segments.len();
        let operand_groups =
            [(function.uses(inst), Point::at(inst)), (function.defs(inst), Point::after(inst))];
        for ((operands, point), allowed_registers) in
            operand_groups.into_iter().zip(available_registers.compute_at(inst))
        {
            let needs_register = |operand: &&Operand| {
                operand.constraint.needs_register() && function.pin(operand.value).is_none()
            };
            let spanning_uses = function.uses(inst).iter().filter(needs_register);
            let spanning_uses = spanning_uses.filter(|use_operand| {
                use_operand.late || use_operand.constraint == OperandConstraint::Tied
            });
            for (value, segment) in &mut segments[first_index..] {
                if spanning_uses.clone().any(|use_operand| use_operand.value == *value) {
                    segment.range.last = point;
                }
            }
            for operand in operands.iter().filter(needs_register) {
                let live_segments = segments[first_index..]
                    .iter()
                    .filter(|(_, segment)| segment.range.contains(point));
                if live_segments.clone().all(|&(value, _)| value != operand.value) {
                    let occupied_registers: RegisterSet =
                        live_segments.map(|(_, segment)| segment.register).collect();
                    let free_registers = allowed_registers
                        .in_bank(function.value_type(operand.value).bank())
                        .difference(occupied_registers);
                    let register = free_registers
                        .first()
                        .expect("`check_feasibility` guarantees a free register");
                    segments.push((operand.value, Segment { range: Range::at(point), register }));
                }
            }
        }
        if segments.len() > first_index {
            sink.record(|trace| {
                for &(value, Segment { range, register }) in &segments[first_index..] {
                    trace.emit_action(|| Action::Assign(Fragment { range, value }, register));
                }
                trace.emit_action(|| Action::SpillUndecidedThrough(Point::after(inst)));
                trace.emit_decision(Some(Position::Operands(inst)), || inst);
            });
        }
    }
    sink.emit_action(|| Action::SpillUndecidedThrough(Point::MAX));
    sink.emit_step(|| StepEvent::AllocationFinished);
    Ok(Assignment {
        segments: EntityLists::from_pairs(function.values().len(), segments.iter().copied()),
        slots: SlotStrategy::ShareAll,
        stores: StoreStrategy::AtDef,
        scratch_register: true,
    })
}
