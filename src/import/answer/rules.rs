//! The constraints on an answer beyond correctness: the register limit, the pins, closed ends, and
//! the purpose of the slots that are not spill slots. The allocators obey them by construction, so
//! the checker does not know them.

use cranelift_entity::EntitySet;

use super::occupancy::{Occupancy, ValueFlow};
use crate::allocation::listing::Printer;
use crate::allocation::{Location, SlotKind};
use crate::analysis::Numbering;
use crate::ir::{Block, Inst, InstKind, OperandConstraint, PinnedLocation, Value};
use crate::pipeline::Compiled;
use crate::target::RegisterSet;
use crate::verify::CheckError;

const PIN_HELP: &str = "the program's pins bind an answer too";

struct RuleChecker<'a> {
    code_printer: Printer<'a>,
    precolors: RegisterSet,
}

pub fn find_unreachable_blocks(Compiled { function, analysis, .. }: &Compiled) -> EntitySet<Block> {
    let blocks = analysis.flow.postorder.iter().copied().rev();
    let mut unreachable_blocks = EntitySet::new();
    unreachable_blocks.extend(blocks.take_while(|&block| block != function.entry_block()));
    unreachable_blocks
}

/// Reports the first violation in the reachable part of `compiled`, which has passed the checker.
pub fn check_rules(compiled: &Compiled, flow: &ValueFlow) -> Result<(), CheckError> {
    let Compiled { function, analysis, .. } = compiled;
    let precolors = function.pins().filter_map(|(value, _)| function.precolor(value)).collect();
    let checker = RuleChecker { code_printer: compiled.printer(), precolors };
    let unreachable_blocks = find_unreachable_blocks(compiled);
    let is_reachable = |inst| !unreachable_blocks.contains(function.get_inst_block(inst));
    let mut errors = Vec::new();
    for occupancy in flow.occupancies.iter().filter(|it| is_reachable(it.last_inst)) {
        errors.extend(checker.find_reserved_location_error(occupancy));
        errors.extend(checker.find_pin_error(occupancy));
    }
    for inst in function.insts().filter(|&inst| is_reachable(inst)) {
        errors.extend(checker.find_pinned_operand_error(inst));
        if analysis.intervals.numbering == Numbering::DefsAtUses {
            errors.extend(checker.find_closed_end_error(inst));
        }
    }
    errors.into_iter().min_by_key(|error| error.span).map_or(Ok(()), Err)
}

/// Whether the machine, rather than the allocator, chooses the operand's location.
fn is_machine_constrained(constraint: OperandConstraint) -> bool {
    constraint.is_fixed() || matches!(constraint, OperandConstraint::Reused { .. })
}

impl RuleChecker<'_> {
    /// Builds "x is in r1 `preposition` line 3, but `reason`".
    fn build_error(
        &self,
        (value, location): (Value, Location),
        (preposition, inst): (&str, Inst),
        reason: &str,
        help: &str,
    ) -> CheckError {
        let function = self.code_printer.function;
        let (name, span) = (function.value_name(value), function.inst(inst).span);
        let (location_name, line) = (self.code_printer.location_name(location), span.line);
        CheckError {
            span,
            message: format!(
                "{name} is in {location_name} {preposition} line {line}, but {reason}"
            ),
            help: help.to_owned(),
            value: Some(value),
            location: Some(location),
        }
    }

    fn find_reserved_location_error(&self, occupancy: &Occupancy) -> Option<CheckError> {
        let Printer { function, machine, allocation } = self.code_printer;
        let &Occupancy { value, location, range, last_inst, is_operand } = occupancy;
        let mut crossed_insts = occupancy.iter_crossed_insts().map(|inst| ("across", inst));
        let (position, reason, help) = match location {
            Location::Register(register) => {
                if machine.registers.contains(register) || function.pin(value) == Some(register) {
                    return None;
                }
                // A phi of a precolored value has its register at the block boundary.
                let is_transient =
                    is_operand || range.is_some() && self.precolors.contains(register);
                (
                    crossed_insts.next().or((!is_transient).then_some(("before", last_inst)))?,
                    "that register is not allocatable",
                    "a register beyond --registers holds a value only next to an instruction that \
                     requires it there",
                )
            }
            Location::Slot(slot) => match allocation.frame.slots[slot].kind {
                SlotKind::Saved => (
                    ("before", last_inst),
                    "a `save` slot holds only the caller's content of a register",
                    "use an `sc` slot",
                ),
                SlotKind::Outgoing => (
                    crossed_insts.find(|&(_, inst)| function.inst(inst).kind.is_call())?,
                    "a call may overwrite the slots for stack arguments",
                    "use an `sc` slot",
                ),
                _ => return None,
            },
        };
        Some(self.build_error((value, location), position, reason, help))
    }

    fn describe_pin(&self, pin: PinnedLocation) -> String {
        match pin {
            PinnedLocation::Register(register) => {
                format!("it is pinned to {}", self.code_printer.machine.register_name(register))
            }
            PinnedLocation::Stack => "it is pinned to the stack".to_owned(),
        }
    }

    fn find_pin_error(&self, occupancy: &Occupancy) -> Option<CheckError> {
        let (function, &Occupancy { value, location, .. }) =
            (self.code_printer.function, occupancy);
        let (pin, mut crossed_insts) =
            (function.find_pinned_location(value)?, occupancy.iter_crossed_insts());
        let inst = match (pin, location) {
            (PinnedLocation::Register(register), _) => {
                crossed_insts.next().filter(|_| location != Location::Register(register))?
            }
            (PinnedLocation::Stack, Location::Slot(_)) => return None,
            (PinnedLocation::Stack, Location::Register(_)) => crossed_insts.find(|&inst| {
                let mut operands = function.uses(inst).iter().chain(function.defs(inst));
                operands.all(|operand| operand.value != value)
            })?,
        };
        let reason = self.describe_pin(pin);
        Some(self.build_error((value, location), ("across", inst), &reason, PIN_HELP))
    }

    /// The value and location of each operand among `indexes` whose location the answer chooses.
    fn iter_unconstrained_operands(
        &self,
        indexes: std::ops::Range<usize>,
    ) -> impl Iterator<Item = (Value, Location)> {
        indexes.filter_map(|index| {
            let operand = self.code_printer.function.operands()[index];
            let location = self.code_printer.allocation.operands[index]?;
            (!is_machine_constrained(operand.constraint)).then_some((operand.value, location))
        })
    }

    fn find_pinned_operand_error(&self, inst: Inst) -> Option<CheckError> {
        let (function, instruction) =
            (self.code_printer.function, self.code_printer.function.inst(inst));
        let indexes = instruction.use_indexes().start..instruction.def_indexes().end;
        for operand @ (value, location) in self.iter_unconstrained_operands(indexes) {
            if let Some(pin @ PinnedLocation::Register(register)) =
                function.find_pinned_location(value)
                && location != Location::Register(register)
            {
                let reason = self.describe_pin(pin);
                return Some(self.build_error(operand, ("at", inst), &reason, PIN_HELP));
            }
        }
        None
    }

    /// With closed ends, a def is live together with the uses, unless it is a copy of one.
    fn find_closed_end_error(&self, inst: Inst) -> Option<CheckError> {
        let (function, instruction) =
            (self.code_printer.function, self.code_printer.function.inst(inst));
        if instruction.kind == InstKind::Copy {
            return None;
        }
        for (result, location) in self.iter_unconstrained_operands(instruction.def_indexes()) {
            let mut uses = self.iter_unconstrained_operands(instruction.use_indexes());
            if location.register().is_some()
                && let Some(input) = uses.find(|input| input.1 == location && input.0 != result)
            {
                let reason = format!("so is {}, and ends are closed", function.value_name(result));
                let help = "with closed ends, a result overlaps its instruction's operands";
                return Some(self.build_error(input, ("at", inst), &reason, help));
            }
        }
        None
    }
}
