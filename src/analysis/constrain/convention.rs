//! Lowers calling conventions, landing pads and clobber masks.

use super::ConstraintBuilder;
use crate::ir::{AbiLocation, OperandConstraint, StackWordOffset};
use crate::support::Diagnostic;
use crate::target::{CallingConvention, ClobberMask, RegisterSet};

impl ConstraintBuilder<'_> {
    /// Applies the calling convention to a call, the entry or a return.
    pub(super) fn apply_calling_convention(
        &mut self,
        convention: &CallingConvention,
    ) -> Result<(), Diagnostic> {
        let (source, machine) = (self.source, self.machine);
        let assignment =
            source.assign_abi_locations(self.inst, machine, convention).map_err(|feature| {
                let title = machine.name();
                let message = format!("passing {feature} on `{title}` is not supported");
                self.make_error(message, "pass a pointer instead, or choose another machine")
            })?;
        let to_stack_word = |builder: &Self, word| {
            StackWordOffset::new(word).ok_or_else(|| {
                let message = "the stack arguments exceed the limit of 512 KiB".to_owned();
                builder.make_error(message, "pass the address of a structure instead")
            })
        };
        for (index, location) in self.operand_indexes().zip(assignment.locations) {
            let constraint = match location {
                Some(AbiLocation::Register(register)) => OperandConstraint::Fixed(register),
                Some(AbiLocation::Stack(word)) => {
                    OperandConstraint::Stack(to_stack_word(self, word)?)
                }
                None => continue,
            };
            self.operand_mut(index).constraint = constraint;
        }
        if assignment.stack_words > 0 && source.inst(self.inst).kind.is_call() {
            let bytes = to_stack_word(self, assignment.stack_words - 1)?.offset() + 8;
            self.function.outgoing_bytes = self.function.outgoing_bytes.max(bytes);
        }
        if source.machine.is_some() { self.check_fixed_register_conflicts() } else { Ok(()) }
    }

    pub(super) fn constrain_landing_pad(&mut self) {
        let block = self.source.get_inst_block(self.inst);
        let registers = self.source.find_exception_registers(block, self.machine);
        for (index, register) in self.source.inst(self.inst).def_indexes().zip(registers) {
            self.operand_mut(index).constraint = OperandConstraint::Fixed(register);
        }
        self.add_clobbers(RegisterSet::EMPTY);
    }

    /// Records what a call with its own `mask` overwrites beyond the machine's mask, and the
    /// argument and result registers that `mask` preserves but the moves around the call overwrite.
    pub(super) fn lower_mask(&mut self, mask: ClobberMask) {
        let extra_clobbers = mask.clobbered.difference(self.machine.call_clobbers);
        let preserved_operands = self.collect_fixed_registers().difference(mask.clobbered);
        self.function.set_clobbers(self.inst, extra_clobbers.union(preserved_operands));
    }
}
