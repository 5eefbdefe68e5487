//! Lets a plain result of inline assembly share a register with a use when registers are scarce.
//!
//! An operand avoids the clobbers by being late, which also keeps the uses apart from the defs. That
//! is stricter than the source. Where it leaves too few registers, a def reuses a use instead.

use super::ConstraintBuilder;
use crate::ir::{Bank, Operand, OperandAnnotation, OperandConstraint, OperandRef};
use crate::target::REGISTER_LIMIT;

impl ConstraintBuilder<'_> {
    /// Runs after all other rules of the instruction have been lowered.
    pub(super) fn reuse_inputs_under_pressure(&mut self) {
        let (source, inst) = (self.source, self.inst);
        let annotations = source.annotations(inst);
        let has_class = annotations.iter().any(|rule| matches!(rule, OperandAnnotation::Class(..)));
        // No bank could hold more operands, and the bound keeps the searches below short.
        let is_oversized = self.operand_indexes().len() > 2 * REGISTER_LIMIT;
        if source.has_target_constraints(inst) || has_class || is_oversized {
            return;
        }
        let instruction = source.inst(inst);
        for (def_index, def) in instruction.def_indexes().zip(0..=u8::MAX) {
            let bank = source.value_type(source.operands()[def_index].value).bank();
            let is_reused = |input: &Operand| input.constraint == OperandConstraint::Reused { def };
            let early_clobber = OperandAnnotation::EarlyClobber(OperandRef::Def(def.into()));
            if !self.has_register_deficit(bank)
                || !self.is_shareable(def_index, bank)
                || annotations.contains(&early_clobber)
                || self.function.uses(inst).iter().any(is_reused)
            {
                continue;
            }
            if let Some(index) =
                instruction.use_indexes().find(|&index| self.is_shareable(index, bank))
            {
                let operand = self.operand_mut(index);
                *operand = Operand::new(operand.value, OperandConstraint::Reused { def });
            }
        }
    }

    /// Whether the late operands of `bank` outnumber the registers that the clobbers leave.
    fn has_register_deficit(&self, bank: Bank) -> bool {
        let mut values = Vec::new();
        for operand in &self.function.operands()[self.operand_indexes()] {
            let is_in_bank = self.source.value_type(operand.value).bank() == bank;
            if operand.late && operand.constraint.needs_register() && is_in_bank {
                values.push(operand.value);
            }
        }
        values.sort_unstable();
        values.dedup();
        let clobbers = self.function.explicit_clobbers(self.inst);
        values.len() > self.machine.bank(bank).difference(clobbers).len()
    }

    /// Whether the operand at `index` may be in any register of `bank`, and is the instruction's
    /// only mention of its value.
    fn is_shareable(&self, index: usize, bank: Bank) -> bool {
        let Operand { value, constraint, .. } = self.function.operands()[index];
        let operands = &self.function.operands()[self.operand_indexes()];
        constraint == OperandConstraint::Register
            && self.source.value_type(value).bank() == bank
            && self.source.pin(value).is_none()
            && operands.iter().filter(|operand| operand.value == value).count() == 1
    }
}
