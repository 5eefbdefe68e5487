//! The registers that an instruction overwrites without defining a value in them.

use cranelift_entity::EntityRef;

use super::{Function, Inst, OpcodeKind, OperandAnnotation, Operator};
use crate::target::{ClobberMask, Machine, RegisterSet};

impl Function {
    /// The calls that have a mask of their own, in order.
    pub fn explicit_clobber_masks(&self) -> &[(Inst, ClobberMask)] {
        &self.tables.clobber_masks
    }

    pub fn find_explicit_clobber_mask(&self, call: Inst) -> Option<ClobberMask> {
        let masks = self.explicit_clobber_masks();
        let index = masks.binary_search_by_key(&call, |entry| entry.0).ok()?;
        Some(masks[index].1)
    }

    /// The mask of `call`, or else that of the machine.
    pub fn get_clobber_mask(&self, call: Inst, machine: &Machine) -> ClobberMask {
        self.find_explicit_clobber_mask(call)
            .unwrap_or_else(|| machine.compute_default_clobber_mask())
    }

    /// The registers that `inst` overwrites, or reserves for fixed operands, between its uses and
    /// its defs. A last use or a def may be assigned one of them, unless the operand is late.
    pub fn clobbers(&self, inst: Inst, machine: &Machine) -> RegisterSet {
        if self.inst(inst).kind.is_call() {
            return self
                .explicit_clobbers(inst)
                .union(self.get_clobber_mask(inst, machine).clobbered);
        }
        self.explicit_clobbers(inst)
    }

    /// The clobbers that constraint lowering recorded. For a call, these and
    /// [`Machine::call_clobbers`] together include [`Self::clobbers`].
    pub fn explicit_clobbers(&self, inst: Inst) -> RegisterSet {
        self.clobbers.get(inst.index()).copied().unwrap_or_default()
    }

    /// The instructions that have [`Self::explicit_clobbers`].
    pub fn clobbering_insts(&self) -> impl Iterator<Item = (Inst, RegisterSet)> {
        self.insts()
            .zip(self.clobbers.iter().copied())
            .filter(|(_, registers)| !registers.is_empty())
    }

    pub fn set_clobbers(&mut self, inst: Inst, registers: RegisterSet) {
        if !registers.is_empty() {
            self.clobbers.resize(self.tables.insts.len(), RegisterSet::EMPTY);
            self.clobbers[inst.index()] = registers;
        }
    }

    /// The registers whose contents are undefined after `inst`, unless they hold a def. Used for
    /// verification, so it is independent of the results of constraint lowering.
    pub fn compute_actual_clobbers(&self, inst: Inst, machine: &Machine) -> RegisterSet {
        let mut clobbers = match self.opcode_kind(inst) {
            _ if self.inst(inst).kind.is_call() => self.get_clobber_mask(inst, machine).clobbered,
            OpcodeKind::Arithmetic { operator: Operator::Divide | Operator::Remainder, .. } => {
                machine.division.into_iter().flatten().collect()
            }
            _ => RegisterSet::EMPTY,
        };
        for &annotation in self.annotations(inst) {
            if let OperandAnnotation::Clobbers(name) = annotation
                && let Some(register) = machine.find_register(self.register_name(name).0)
            {
                clobbers = clobbers.union(machine.full_registers(register));
            }
        }
        clobbers
    }
}
