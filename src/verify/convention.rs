//! Checks the operands of the entry, calls, returns and landing pads against the calling convention.

use super::CheckError;
use super::machine::InstChecker;
use crate::ir::AbiLocation;
use crate::target::CallingConvention;

impl InstChecker<'_> {
    pub fn check_calling_convention(
        &mut self,
        convention: &CallingConvention,
    ) -> Result<(), CheckError> {
        let (function, machine) = (self.context.function, self.context.machine);
        let instruction = function.inst(self.inst);
        let assignment =
            function.assign_abi_locations(self.inst, machine, convention).map_err(|feature| {
                let message = format!("line {} passes {feature}", instruction.span.line);
                CheckError::new(instruction.span, message, "the checker does not model that")
            })?;
        for (index, location) in (instruction.use_indexes().start..).zip(assignment.locations) {
            let expected = match location {
                Some(AbiLocation::Register(register)) => Ok(register),
                Some(AbiLocation::Stack(word)) => Err(word.saturating_mul(8)),
                None => continue,
            };
            self.require_location(index, expected, "the calling convention")?;
        }
        Ok(())
    }

    pub fn check_landing_pad(&mut self) -> Result<(), CheckError> {
        let (function, machine) = (self.context.function, self.context.machine);
        let registers =
            function.find_exception_registers(function.get_inst_block(self.inst), machine);
        for (index, register) in function.inst(self.inst).def_indexes().zip(registers) {
            self.require_location(index, Ok(register), "the unwinder")?;
        }
        Ok(())
    }
}
