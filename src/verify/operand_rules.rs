//! Checks the rules that a reader states for single operands: fixed registers, early clobbers,
//! register classes, reuses and sub-register accesses.

use super::machine::InstChecker;
use super::{CheckError, structure};
use crate::allocation::Location;
use crate::ir::{ControlTransfer, OperandAnnotation, OperandRef, RegisterName};
use crate::target::{ByteRange, RegisterClass};

impl InstChecker<'_> {
    pub fn check_operand_rules(&mut self) -> Result<(), CheckError> {
        let (function, inst) = (self.context.function, self.inst);
        let to_index = |operand_ref| function.get_operand_index(inst, operand_ref);
        for &annotation in function.annotations(inst) {
            match annotation {
                OperandAnnotation::FixedRegister(operand, name) => {
                    self.check_fixed_register(to_index(operand), name)?
                }
                OperandAnnotation::EarlyClobber(def) => self.check_early_clobber(to_index(def))?,
                OperandAnnotation::Class(operand, class) => {
                    self.check_class(to_index(operand), class)?
                }
                OperandAnnotation::Reuse { def, input } => self.check_reuse(
                    to_index(OperandRef::Def(def.into())),
                    to_index(OperandRef::Use(input.into())),
                )?,
                OperandAnnotation::SubRegister(operand, range) => {
                    self.check_sub_register(operand, range)?
                }
                OperandAnnotation::Control(ControlTransfer::LandingPad) => {
                    self.check_landing_pad()?
                }
                OperandAnnotation::Argument(_)
                | OperandAnnotation::Constant(_)
                | OperandAnnotation::Variadic
                | OperandAnnotation::PassingRule(_)
                | OperandAnnotation::Results
                | OperandAnnotation::OptionalOperation(_)
                | OperandAnnotation::Control(_)
                | OperandAnnotation::Callee(_)
                | OperandAnnotation::Environment(_)
                | OperandAnnotation::Clobbers(_) => {}
            }
        }
        Ok(())
    }

    fn check_fixed_register(&mut self, index: usize, name: RegisterName) -> Result<(), CheckError> {
        let (name, _) = self.context.function.register_name(name);
        let Some(register) = self.context.machine.find_register(name) else {
            let reason = format!("the machine has no {name}");
            return Err(self.make_error(index, &reason, "choose another machine"));
        };
        self.require_location(index, Ok(register), "its constraint")
    }

    fn check_early_clobber(&self, def: usize) -> Result<(), CheckError> {
        for index in self.use_indexes() {
            if let (Some(def_location), Some(use_location)) =
                (self.location(def), self.location(index))
                && structure::overwrites(self.context, def_location, use_location)
                && self.value(index) != self.value(def)
                && !self.is_reuse(def, index)
            {
                let name = self.context.function.value_name(self.value(def));
                let help = "an early-clobber result must not share a location with a use";
                return Err(self.make_error(
                    index,
                    &format!("{name} is written there early"),
                    help,
                ));
            }
        }
        Ok(())
    }

    /// Whether an annotation requires the operands at `def_index` and `use_index` to coincide.
    fn is_reuse(&self, def_index: usize, use_index: usize) -> bool {
        let function = self.context.function;
        let instruction = function.inst(self.inst);
        function.annotations(self.inst).iter().any(|&annotation| {
            matches!(annotation, OperandAnnotation::Reuse { def, input }
                if instruction.def_indexes().start + usize::from(def) == def_index
                    && instruction.use_indexes().start + usize::from(input) == use_index)
        })
    }

    /// A class does not apply to an operand in a slot, which its constraint allows or forbids.
    fn check_class(&self, index: usize, class: RegisterClass) -> Result<(), CheckError> {
        let machine = self.context.machine;
        let Some(Location::Register(register)) = self.location(index) else { return Ok(()) };
        if !machine.has_class(class) {
            let reason = "the machine does not have its register class";
            return Err(self.make_error(index, reason, "choose another machine"));
        }
        if machine.class_members(class).contains(&register) {
            return Ok(());
        }
        let reason = format!("that register is not in class `{}`", machine.class_name(class));
        Err(self.make_error(index, &reason, "use a register of the operand's class"))
    }

    fn check_reuse(&self, def: usize, input: usize) -> Result<(), CheckError> {
        if self.location(def) == self.location(input) {
            return Ok(());
        }
        Err(self.make_reuse_error(def, input, "a def must be in the location of the use it reuses"))
    }

    /// A slot can be read in part. Everything else needs a register that names `range`.
    fn check_sub_register(&self, operand: OperandRef, range: ByteRange) -> Result<(), CheckError> {
        let index = self.context.function.get_operand_index(self.inst, operand);
        let is_addressable = match self.location(index) {
            Some(Location::Register(register)) => {
                self.context.machine.find_sub_register(register, range).is_some()
            }
            _ => matches!(operand, OperandRef::Use(_)),
        };
        if is_addressable {
            return Ok(());
        }
        let reason = format!("it has no sub-register for bytes {}..{}", range.offset, range.end());
        Err(self.make_error(index, &reason, "use a register in which that part has a name"))
    }
}
