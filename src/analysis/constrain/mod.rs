//! Translates a machine's rules into operand constraints, late operands and clobbers.
//!
//! It adds no values or instructions, except in the rare [`super::prepare::copy_late_uses`] case.
//! A call therefore costs an allocator no more than it does on the teaching machine.

mod convention;
mod operand_rules;
mod sharing;
mod support;

use std::borrow::Cow;

use super::Numbering;
use crate::ir::{
    self, ControlTransfer, Function, Inst, InstKind, OpcodeKind, Operand, OperandAnnotation,
    OperandConstraint, OperandRef, Operator, RegisterName, Stage,
};
use crate::support::Diagnostic;
use crate::target::{Machine, Register, RegisterSet};

/// Returns `source` with the constraints of `machine`, or borrowed if there are none. Fails if they
/// conflict, or if `source` uses a feature that the allocators do not support.
pub fn apply_constraints<'a>(
    source: &'a Function,
    machine: &Machine,
    numbering: Numbering,
) -> Result<Cow<'a, Function>, Diagnostic> {
    ir::debug_assert_valid(source, Stage::Source);
    support::check_support(source, machine)?;
    let pinned_registers = RegisterSet::from_iter(source.pins().map(|(_, register)| register));
    if !machine.has_constraints()
        && source.insts_with_operand_constraints().is_empty()
        && source.explicit_clobber_masks().is_empty()
        && pinned_registers.is_empty()
    {
        return Ok(Cow::Borrowed(source));
    }
    let specialized_function = super::prepare::specialize_calls(source, machine);
    let source = specialized_function.as_ref().unwrap_or(source);
    let mut function = source.clone();
    let mut late_use_conflicts = Vec::new();
    let mut insts_with_rules = source.insts_with_operand_constraints().iter().peekable();
    for &inst in source.constrainable_insts() {
        let mut builder = ConstraintBuilder { source, function: &mut function, machine, inst };
        builder.lower_machine_rules(numbering)?;
        if insts_with_rules.next_if_eq(&&inst).is_some() {
            builder.lower_operand_rules(pinned_registers)?;
            builder.reuse_inputs_under_pressure();
        }
        let is_conflict = |read: &Operand| read.late && source.defines_value(inst, read.value);
        if function.uses(inst).iter().any(is_conflict) {
            late_use_conflicts.push(inst);
        }
    }
    for &(inst, mask) in source.explicit_clobber_masks() {
        ConstraintBuilder { source, function: &mut function, machine, inst }.lower_mask(mask);
    }
    if !late_use_conflicts.is_empty() {
        function = super::prepare::copy_late_uses(&function, &late_use_conflicts);
    }
    ir::debug_assert_valid(&function, Stage::Constrained);
    Ok(Cow::Owned(function))
}

/// Constrains one instruction. Operands are identified by their index in the operand table.
struct ConstraintBuilder<'a> {
    source: &'a Function,
    function: &'a mut Function,
    machine: &'a Machine,
    inst: Inst,
}

impl ConstraintBuilder<'_> {
    fn operand_indexes(&self) -> std::ops::Range<usize> {
        let instruction = self.source.inst(self.inst);
        instruction.use_indexes().start..instruction.def_indexes().end
    }

    fn operand_mut(&mut self, index: usize) -> &mut Operand {
        self.function.operand_mut(index)
    }

    fn pinned_register(&self, index: usize) -> Option<Register> {
        self.source.pin(self.source.operands()[index].value)
    }

    fn value_name(&self, index: usize) -> &str {
        self.source.value_name(self.source.operands()[index].value)
    }

    fn make_error(&self, message: String, help: &str) -> Diagnostic {
        Diagnostic::new(self.source.inst(self.inst).span, message, help)
    }

    fn make_unsupported_error(&self, feature: &str) -> Diagnostic {
        support::make_unsupported_error(self.source, self.inst, feature)
    }

    fn lower_machine_rules(&mut self, numbering: Numbering) -> Result<(), Diagnostic> {
        let (source, inst) = (self.source, self.inst);
        if let OpcodeKind::Arithmetic { operator, constant_left } = source.opcode_kind(inst) {
            self.constrain_arithmetic(operator, constant_left);
        } else if source.has_target_constraints(inst) {
            if let Some(convention) = &self.machine.convention {
                self.apply_calling_convention(convention)?;
            }
        } else if source.has_control_transfer(inst, ControlTransfer::LandingPad) {
            self.constrain_landing_pad();
        } else if !source.annotations(inst).is_empty() {
            self.constrain_inline_asm()?;
        } else if source.inst(inst).kind == InstKind::Copy && numbering == Numbering::DefsAtUses {
            self.relax_precolored_copy();
        }
        Ok(())
    }

    /// Rejects two distinct uses, or two distinct defs, that are fixed to the same register.
    fn check_fixed_register_conflicts(&self) -> Result<(), Diagnostic> {
        let instruction = self.source.inst(self.inst);
        for indexes in [instruction.use_indexes(), instruction.def_indexes()] {
            let mut fixed_operands: Vec<(Register, usize)> = Vec::new();
            for index in indexes {
                let fixed_register = match self.function.operands()[index].constraint {
                    OperandConstraint::Fixed(register) => Some(register),
                    OperandConstraint::Stack(_) | OperandConstraint::KeepAlive => None,
                    _ => self.pinned_register(index),
                };
                let Some(register) = fixed_register else { continue };
                match fixed_operands.iter().find(|entry| entry.0 == register) {
                    None => fixed_operands.push((register, index)),
                    Some(&(_, other)) if self.value_name(other) == self.value_name(index) => {}
                    Some(&(_, other)) => {
                        let (a, b) = (self.value_name(other), self.value_name(index));
                        let (register, line) =
                            (self.machine.register_name(register), instruction.span.line);
                        let message = format!("line {line} needs both {a} and {b} in {register}");
                        return Err(self.make_error(message, "give one of them another register"));
                    }
                }
            }
        }
        Ok(())
    }

    fn constrain_arithmetic(&mut self, operator: Operator, constant_left: bool) {
        let (instruction, machine) = (self.source.inst(self.inst), self.machine);
        let (mut uses, def) = (instruction.use_indexes(), instruction.def_indexes().start);
        let left = if constant_left { None } else { uses.next() };
        let right = uses.next();
        if let (Operator::Divide | Operator::Remainder, Some(division_registers)) =
            (operator, machine.division)
        {
            left.inspect(|&left| {
                self.operand_mut(left).constraint = OperandConstraint::Fixed(division_registers[0])
            });
            let result = division_registers[usize::from(operator == Operator::Remainder)];
            self.operand_mut(def).constraint = OperandConstraint::Fixed(result);
            return self.add_clobbers(division_registers.into_iter().collect());
        }
        let shift_count = right.zip(machine.shift_count).filter(|_| operator == Operator::Shift);
        if machine.two_address {
            self.operand_mut(def).constraint = OperandConstraint::Register;
            left.inspect(|&left| {
                self.operand_mut(left).constraint = OperandConstraint::Reused { def: 0 }
            });
            match right.filter(|_| shift_count.is_none()) {
                Some(right) if operator == Operator::Commutative => {
                    self.operand_mut(right).constraint = OperandConstraint::Reused { def: 0 };
                }
                // Copying the left operand into the result must not overwrite the right operand.
                Some(right) => {
                    let value = self.operand_mut(right).value;
                    let is_left = left.is_some_and(|left| self.operand_mut(left).value == value);
                    self.operand_mut(right).late = !is_left;
                }
                None => {}
            }
        }
        if let Some((shift_count, register)) = shift_count {
            self.operand_mut(shift_count).constraint = OperandConstraint::Fixed(register);
            self.add_clobbers(RegisterSet::EMPTY);
        }
    }

    fn constrain_inline_asm(&mut self) -> Result<(), Diagnostic> {
        let (source, inst) = (self.source, self.inst);
        let (mut declared_clobbers, mut early_clobbers) = (RegisterSet::EMPTY, Vec::new());
        for &annotation in source.annotations(inst) {
            match annotation {
                OperandAnnotation::FixedRegister(operand_ref, name) => {
                    self.set_fixed_register(source.get_operand_index(inst, operand_ref), name)?
                }
                OperandAnnotation::EarlyClobber(operand_ref) => early_clobbers.push(operand_ref),
                OperandAnnotation::Clobbers(name) => {
                    declared_clobbers.insert(self.resolve_register(name)?)
                }
                _ => {}
            }
        }
        self.check_fixed_register_conflicts()?;
        early_clobbers.iter().try_for_each(|&operand_ref| self.check_early_clobber(operand_ref))?;
        self.add_clobbers(declared_clobbers);
        if !early_clobbers.is_empty() {
            self.mark_operands_late();
        }
        Ok(())
    }

    fn set_fixed_register(&mut self, index: usize, name: RegisterName) -> Result<(), Diagnostic> {
        let register = self.resolve_register(name)?;
        let bank = self.source.value_type(self.operand_mut(index).value).bank();
        if register.bank() != bank {
            let ((text, span), bank) =
                (self.source.register_name(name), self.machine.bank_name(bank));
            let message =
                format!("{} needs one of the {bank} registers, not {text}", self.value_name(index));
            return Err(Diagnostic::new(span, message, "name a register of its class"));
        }
        self.operand_mut(index).constraint = OperandConstraint::Fixed(register);
        Ok(())
    }

    fn check_early_clobber(&self, operand_ref: OperandRef) -> Result<(), Diagnostic> {
        let index = self.source.get_operand_index(self.inst, operand_ref);
        let Operand { value, constraint, .. } = self.function.operands()[index];
        let OperandConstraint::Fixed(register) = constraint else { return Ok(()) };
        let mut uses = self.function.uses(self.inst).iter();
        let Some(conflicting_use) = uses.find(|conflicting_use| {
            conflicting_use.constraint == constraint && conflicting_use.value != value
        }) else {
            return Ok(());
        };
        let (use_name, register) =
            (self.source.value_name(conflicting_use.value), self.machine.register_name(register));
        let message = format!(
            "{} is written early to {register}, where {use_name} is still to be read",
            self.value_name(index)
        );
        Err(self.make_error(message, "give one of them another register"))
    }

    fn resolve_register(&self, name: RegisterName) -> Result<Register, Diagnostic> {
        let ((text, span), machine) = (self.source.register_name(name), self.machine);
        machine.find_register(text).ok_or_else(|| {
            let is_reserved = machine.reserved().iter().any(|reserved| reserved == text);
            let verb = if is_reserved { "reserves" } else { "has no register" };
            let message = format!("the machine `{}` {verb} {text}", machine.name());
            let help = format!(
                "choose another machine, or one of {}",
                machine.format_registers(machine.named_registers)
            );
            Diagnostic::new(span, message, help)
        })
    }

    fn collect_fixed_registers(&self) -> RegisterSet {
        let mut registers = RegisterSet::EMPTY;
        for operand in &self.function.operands()[self.operand_indexes()] {
            if let OperandConstraint::Fixed(register) = operand.constraint {
                registers.insert(register);
            }
        }
        registers
    }

    /// Marks `clobbers` and the registers of fixed operands as unavailable to all other values.
    fn add_clobbers(&mut self, clobbers: RegisterSet) {
        let clobbers = clobbers.union(self.collect_fixed_registers());
        if !clobbers.is_empty() {
            self.function.set_clobbers(self.inst, clobbers);
            self.mark_operands_late();
        }
    }

    /// Skips tied and reused uses, which take the location of their def.
    fn mark_operands_late(&mut self) {
        let first_def = self.source.inst(self.inst).def_indexes().start;
        for index in self.operand_indexes() {
            let operand = self.operand_mut(index);
            operand.late |= matches!(
                operand.constraint,
                OperandConstraint::Register | OperandConstraint::Anywhere
            ) || operand.constraint == OperandConstraint::Tied
                && index >= first_def;
        }
    }

    /// If the source and destination of a copy overlap and one is precolored, no register may be
    /// left for the other. Allows it a stack slot, which turns the copy into a store or a reload.
    fn relax_precolored_copy(&mut self) {
        let (from, to) = (self.operand_indexes().start, self.operand_indexes().end - 1);
        match (self.pinned_register(from), self.pinned_register(to)) {
            (Some(_), None) => self.operand_mut(to).constraint = OperandConstraint::Anywhere,
            (None, Some(_)) => self.operand_mut(from).constraint = OperandConstraint::Anywhere,
            _ => {}
        }
    }
}
