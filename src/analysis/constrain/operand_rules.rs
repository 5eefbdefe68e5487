//! Lowers reuses and register classes to the constraints that every allocator understands.
//!
//! A class that excludes an allocatable register becomes a fixed register, reserved across the
//! instruction like that of an inline assembly operand. This can cost a move that an allocator with
//! native classes would avoid, but no allocator needs to know about classes.

use smallvec::SmallVec;

use super::ConstraintBuilder;
use crate::ir::{InstKind, OpcodeKind, Operand, OperandAnnotation, OperandConstraint, OperandRef};
use crate::support::Diagnostic;
use crate::target::{RegisterClass, RegisterSet};

/// Operands that must be in one register: a single operand, or a def and its tied or reused uses.
struct OperandGroup {
    indexes: SmallVec<usize, 2>,
    /// One of the classes of these operands, for error messages.
    class: RegisterClass,
    /// The allocatable registers that are in all of their classes.
    allowed_registers: RegisterSet,
}

impl ConstraintBuilder<'_> {
    /// Runs after the other rules of the instruction have been lowered.
    pub(super) fn lower_operand_rules(
        &mut self,
        pinned_registers: RegisterSet,
    ) -> Result<(), Diagnostic> {
        let mut has_reuse = false;
        for &annotation in self.source.annotations(self.inst) {
            if let OperandAnnotation::Reuse { def, input } = annotation {
                self.lower_reuse(def, input)?;
                has_reuse = true;
            }
        }
        if has_reuse {
            // Copying a reused input into its def's register must not overwrite another use.
            self.mark_operands_late();
        }
        self.disable_commutation();
        let groups = self.collect_restricted_groups()?;
        self.assign_fixed_registers(groups, pinned_registers)
    }

    fn lower_reuse(&mut self, def: u8, input: u8) -> Result<(), Diagnostic> {
        let (source, inst) = (self.source, self.inst);
        if source.inst(inst).kind != InstKind::Plain
            || source.opcode_kind(inst) != OpcodeKind::Other
        {
            return Err(self.make_unsupported_error("a reused operand on this kind of instruction"));
        }
        for (operand_ref, constraint) in [
            (OperandRef::Def(def.into()), OperandConstraint::Register),
            (OperandRef::Use(input.into()), OperandConstraint::Reused { def }),
        ] {
            let operand = self.operand_mut(source.get_operand_index(inst, operand_ref));
            if operand.constraint.is_fixed() || operand.constraint == OperandConstraint::Tied {
                return Err(self.make_unsupported_error("a reuse of a fixed or tied operand"));
            }
            operand.constraint = constraint;
            operand.late = false;
        }
        Ok(())
    }

    fn collect_full_members(&self, class: RegisterClass) -> RegisterSet {
        let members = self.machine.class_members(class).iter().copied();
        members.filter(|member| member.is_full()).collect()
    }

    /// The rewrite passes may put either commutative operand in the def's register.
    /// Under a restrictive class it must be the left one, so that its register is known.
    fn disable_commutation(&mut self) {
        let reuse_constraint = OperandConstraint::Reused { def: 0 };
        let is_restrictive = |&annotation: &OperandAnnotation| {
            let OperandAnnotation::Class(_, class) = annotation else { return false };
            let bank = self.machine.bank(self.machine.class_members(class)[0].bank());
            let is_precolored = |index| self.pinned_register(index).is_some();
            !bank.difference(self.collect_full_members(class)).is_empty()
                || self.operand_indexes().any(is_precolored)
        };
        if let [left, right, ..] = self.function.uses(self.inst)
            && left.constraint == reuse_constraint
            && right.constraint == reuse_constraint
            && self.source.annotations(self.inst).iter().any(is_restrictive)
        {
            let right = self.operand_mut(self.operand_indexes().start + 1);
            right.constraint = OperandConstraint::Register;
            right.late = true;
        }
    }

    /// The def whose register the operand at `index` must be in, or else `index` itself.
    fn find_group_leader(&self, index: usize) -> usize {
        let operands = self.function.operands();
        let mut defs = self.source.inst(self.inst).def_indexes();
        match operands[index].constraint {
            OperandConstraint::Reused { def } => defs.start + usize::from(def),
            OperandConstraint::Tied => {
                defs.find(|&def| operands[def].value == operands[index].value).unwrap_or(index)
            }
            _ => index,
        }
    }

    /// Returns the groups whose classes an allocator could violate.
    fn collect_restricted_groups(&self) -> Result<Vec<OperandGroup>, Diagnostic> {
        let mut groups = Vec::<OperandGroup>::new();
        for &annotation in self.source.annotations(self.inst) {
            let OperandAnnotation::Class(operand_ref, class) = annotation else { continue };
            let members = self.collect_full_members(class);
            let index = self.source.get_operand_index(self.inst, operand_ref);
            let leader = self.find_group_leader(index);
            let operand = self.function.operands()[leader];
            let bank = self.machine.bank(self.source.value_type(operand.value).bank());
            let required_register = match operand.constraint {
                OperandConstraint::Fixed(register) => Some(register),
                OperandConstraint::Stack(_) => continue,
                _ => self.pinned_register(leader),
            };
            if let Some(register) = required_register {
                if !members.contains(register) {
                    return Err(self.make_class_error(index, class));
                }
            } else if let Some(group) =
                groups.iter_mut().find(|group| group.indexes.contains(&leader))
            {
                group.allowed_registers = group.allowed_registers.intersection(members);
            } else if !bank.difference(members).is_empty() {
                let indexes =
                    self.operand_indexes().filter(|&index| self.find_group_leader(index) == leader);
                let allowed_registers = bank.intersection(members);
                groups.push(OperandGroup { indexes: indexes.collect(), class, allowed_registers });
            }
        }
        Ok(groups)
    }

    /// Fixes each group to a register, avoiding the precolored registers `pinned_registers` if it can.
    fn assign_fixed_registers(
        &mut self,
        mut groups: Vec<OperandGroup>,
        pinned_registers: RegisterSet,
    ) -> Result<(), Diagnostic> {
        if groups.is_empty() {
            return Ok(());
        }
        // The gaps around other instructions have their own moves, or cannot reserve a register.
        let instruction = self.source.inst(self.inst);
        if !matches!(instruction.kind, InstKind::Plain | InstKind::Copy | InstKind::DerivePointer) {
            let feature = "a restrictive register class on the entry, a call or a terminator";
            return Err(self.make_unsupported_error(feature));
        }
        // Smallest first finds a solution, if there is one, when classes are nested or disjoint.
        groups.sort_by_key(|group| group.allowed_registers.len());
        let mut use_registers = self.function.explicit_clobbers(self.inst);
        let mut def_registers = use_registers;
        for OperandGroup { indexes, class, allowed_registers } in groups {
            let first_def = instruction.def_indexes().start;
            let is_late = indexes.iter().any(|&index| self.function.operands()[index].late);
            let conflicts_with_uses = is_late || indexes.iter().any(|&index| index < first_def);
            let conflicts_with_defs = is_late || indexes.iter().any(|&index| index >= first_def);
            let mut free_registers = allowed_registers;
            if conflicts_with_uses {
                free_registers = free_registers.difference(use_registers);
            }
            if conflicts_with_defs {
                free_registers = free_registers.difference(def_registers);
            }
            let Some(register) =
                free_registers.difference(pinned_registers).first().or(free_registers.first())
            else {
                return Err(self.make_class_error(indexes[0], class));
            };
            if conflicts_with_uses {
                use_registers.insert(register);
            }
            if conflicts_with_defs {
                def_registers.insert(register);
            }
            for index in indexes {
                let operand = self.operand_mut(index);
                *operand = Operand::new(operand.value, OperandConstraint::Fixed(register));
            }
        }
        self.add_clobbers(self.function.explicit_clobbers(self.inst));
        Ok(())
    }

    fn make_class_error(&self, index: usize, class: RegisterClass) -> Diagnostic {
        let message = format!(
            "no register of class `{}` is available for {}",
            self.machine.class_name(class),
            self.value_name(index)
        );
        self.make_error(message, "use a larger class, or make more registers allocatable")
    }
}
