//! Feasibility check: finds instructions whose operand constraints no allocator can satisfy.

use crate::analysis::{Intervals, Numbering};
use crate::ir::{Bank, Function, Inst, Operand, OperandConstraint, Point, Range, Value, ValueType};
use crate::support::Diagnostic;
use crate::target::{MAX_REGISTERS_PER_BANK, Machine, Register, RegisterSet};

/// Computes the registers available to an instruction's operands that are not precolored.
pub struct AvailableRegisters<'a> {
    function: &'a Function,
    intervals: &'a Intervals,
    machine: &'a Machine,
    pins: Vec<(Value, Register)>,
}

impl<'a> AvailableRegisters<'a> {
    pub fn new(function: &'a Function, intervals: &'a Intervals, machine: &'a Machine) -> Self {
        Self { function, intervals, machine, pins: function.pins().collect() }
    }

    fn compute_pinned_at(&self, point: Point) -> RegisterSet {
        let live =
            self.pins.iter().filter(|pin| self.intervals.find_range_at(pin.0, point).is_some());
        live.map(|pin| pin.1).collect()
    }

    /// Returns the registers for the uses and for the defs of `inst`. If an operand spans both
    /// points, the sets are equal, so no operand can take the only register that another can use.
    pub fn compute_at(&self, inst: Inst) -> [RegisterSet; 2] {
        let (function, registers) = (self.function, self.machine.registers);
        let clobbers = function.explicit_clobbers(inst);
        if self.pins.is_empty() || function.inst(inst).kind.is_terminator() {
            return [registers.difference(clobbers.union(self.compute_pinned_at(Point::at(inst))));
                2];
        }
        let [before, after] =
            [Point::at(inst), Point::after(inst)].map(|point| self.compute_pinned_at(point));
        let has_spanning_use = function
            .uses(inst)
            .iter()
            .any(|operand| operand.late || operand.constraint == OperandConstraint::Tied);
        let defs_overlap_uses = self.intervals.numbering == Numbering::DefsAtUses;
        match has_spanning_use
            || defs_overlap_uses
            || !clobbers.is_empty()
            || function.defs(inst).len() > 1
        {
            true => [registers.difference(before.union(after).union(clobbers)); 2],
            false => [registers.difference(before), registers.difference(after)],
        }
    }

    /// Counts the distinct values among `operands` that need a register of `bank`.
    fn count_register_operands<'o>(
        &self,
        bank: Bank,
        operands: impl Iterator<Item = &'o Operand>,
    ) -> usize {
        let register_operands = operands.filter(|operand| operand.constraint.needs_register());
        let mut values: Vec<_> = register_operands.map(|operand| operand.value).collect();
        values.retain(|&value| {
            self.function.value_type(value).bank() == bank && self.function.pin(value).is_none()
        });
        values.sort();
        values.dedup();
        values.len()
    }
}

/// If this succeeds, no allocator can run out of registers. The error reports the instruction with
/// the largest deficit, so the register count that it suggests suffices for the whole function.
pub fn check_feasibility(
    function: &Function,
    intervals: &Intervals,
    machine: &Machine,
) -> Result<(), Diagnostic> {
    let available_registers = AvailableRegisters::new(function, intervals, machine);
    available_registers
        .pins
        .iter()
        .try_for_each(|&pin| check_pin(function, intervals, machine, pin))?;
    let min_bank_size = machine
        .banks()
        .filter(|&bank| function.uses_bank(bank))
        .map(|bank| machine.bank(bank).len())
        .min()
        .unwrap_or(0);
    let mut worst_deficit: Option<(usize, Inst, RegisterSet, Bank)> = None;
    for inst in function.insts() {
        if available_registers.pins.is_empty()
            && is_trivially_feasible(function, inst, min_bank_size)
        {
            continue;
        }
        let (uses, defs) = (function.uses(inst), function.defs(inst));
        let defs_overlap_uses = intervals.numbering == Numbering::DefsAtUses;
        let [use_registers, def_registers] = available_registers.compute_at(inst);
        for bank in machine.banks() {
            let def_operands =
                uses.iter().filter(|read| defs_overlap_uses || read.late).chain(defs);
            let requirements = [
                (available_registers.count_register_operands(bank, uses.iter()), use_registers),
                (available_registers.count_register_operands(bank, def_operands), def_registers),
            ];
            for (required_count, usable_registers) in
                requirements.map(|(required_count, usable_registers)| {
                    (required_count, usable_registers.in_bank(bank))
                })
            {
                let deficit = required_count.saturating_sub(usable_registers.len());
                if deficit > worst_deficit.map_or(0, |(max_deficit, ..)| max_deficit) {
                    worst_deficit = Some((deficit, inst, usable_registers, bank));
                }
            }
        }
    }
    let Some((deficit, inst, usable_registers, bank)) = worst_deficit else { return Ok(()) };
    let (text, bank_registers) = (function.format_inst(inst), machine.bank(bank));
    let reserved_clause = match bank_registers.difference(usable_registers) {
        reserved_registers if reserved_registers.is_empty() => String::new(),
        reserved_registers => format!(
            ", and fixed operands, clobbers or precolored values take {}",
            machine.format_registers(reserved_registers)
        ),
    };
    let (required_count, available_count) =
        (usable_registers.len() + deficit, bank_registers.len());
    let registers = if required_count == 1 { "register" } else { "registers at once" };
    let message = format!(
        "`{text}` needs {required_count} {} {registers}, but the machine has {available_count}{reserved_clause}",
        machine.bank_name(bank)
    );
    let help = match u8::try_from(available_count + deficit) {
        Ok(min_registers @ ..=MAX_REGISTERS_PER_BANK) => {
            format!("use at least {min_registers} registers")
        }
        _ => format!("no machine has more than {MAX_REGISTERS_PER_BANK}: split the instruction"),
    };
    Err(Diagnostic::new(function.inst(inst).span, message, help))
}

fn is_trivially_feasible(function: &Function, inst: Inst, register_count: usize) -> bool {
    let (instruction, clobbers) = (function.inst(inst), function.explicit_clobbers(inst));
    let operand_count = instruction.def_indexes().end - instruction.use_indexes().start;
    operand_count + if clobbers.is_empty() { 0 } else { clobbers.len() } <= register_count
}

/// A precolored value cannot be evicted, so `register` must not be clobbered while it is live.
fn check_pin(
    function: &Function,
    intervals: &Intervals,
    machine: &Machine,
    (value, register): (Value, Register),
) -> Result<(), Diagnostic> {
    let Some((inst, description)) =
        find_clobbering_inst(function, intervals, machine, (value, register))
    else {
        return Ok(());
    };
    let (text, name) = (function.format_inst(inst), function.value_name(value));
    let message = format!("`{text}` {description} while the precolored {name} is needed");
    let help =
        format!("keep the value in a variable, and copy it to {name} only where it must be there");
    Err(Diagnostic::new(function.inst(inst).span, message, help))
}

/// Returns the first instruction that invalidates `value` in `register`, and a description.
pub(super) fn find_clobbering_inst(
    function: &Function,
    intervals: &Intervals,
    machine: &Machine,
    (value, register): (Value, Register),
) -> Option<(Inst, String)> {
    let iterate_points = |range: &Range| (range.first.0..=range.last.0).map(Point);
    let write_points = intervals.ranges[value]
        .iter()
        .flat_map(iterate_points)
        .filter(|point| !point.is_use_point());
    let name = machine.register_name(register);
    write_points.map(Point::inst).find_map(|inst| {
        let is_result = function.defs(inst).iter().any(|def| def.value == value && !def.late);
        // A fixed use of `value` in the register that it already occupies is not a conflict.
        let fixed = Operand::new(value, OperandConstraint::Fixed(register));
        let is_fixed_use = function.uses(inst).contains(&fixed)
            && !function.compute_actual_clobbers(inst, machine).contains(register)
            && function
                .defs(inst)
                .iter()
                .all(|def| def.value != value && def.constraint != fixed.constraint);
        if is_result || is_fixed_use {
            return None;
        }
        let description = match find_clobber_kind(function, machine, inst, value, register)? {
            ClobberKind::Overwritten => format!("overwrites {name}"),
            ClobberKind::StalePointer => {
                format!("may move the object in {name}, which no GC map can name,")
            }
            ClobberKind::PartlyPreserved => format!("preserves only half of {name}"),
        };
        Some((inst, description))
    })
}

/// Why a value does not survive an instruction in its register.
#[derive(Clone, Copy)]
pub(super) enum ClobberKind {
    Overwritten,
    /// The collector may move the object, and updates only slots.
    StalePointer,
    /// The callee preserves only the low bytes of the register.
    PartlyPreserved,
}

/// Returns `None` if `value` can stay in `register` across `inst`.
pub(super) fn find_clobber_kind(
    function: &Function,
    machine: &Machine,
    inst: Inst,
    value: Value,
    register: Register,
) -> Option<ClobberKind> {
    let (kind, value_type) = (function.inst(inst).kind, function.value_type(value));
    if function.clobbers(inst, machine).contains(register) {
        Some(ClobberKind::Overwritten)
    } else if kind.is_safepoint() && value_type == ValueType::Pointer {
        Some(ClobberKind::StalePointer)
    } else if kind.is_call() && !value_type.can_use_callee_saved() {
        Some(ClobberKind::PartlyPreserved)
    } else {
        None
    }
}
