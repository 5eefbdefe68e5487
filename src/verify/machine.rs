//! Checks operand locations against the machine's rules. It uses the parser's opcode kinds and
//! operand annotations, not the constraints, late flags and clobbers that allocators were given.

use smallvec::SmallVec;

use super::{CheckContext, CheckError};
use crate::allocation::{Location, SlotKind};
use crate::ir::{Inst, OpcodeKind, OperandConstraint, Operator, Value};
use crate::target::Register;

/// Checks one instruction whose operands all have locations. Operands are identified by index.
pub struct InstChecker<'a> {
    pub context: CheckContext<'a>,
    pub inst: Inst,
    /// Whether each operand has been verified to be in a location that the machine fixes.
    is_fixed: SmallVec<bool, 16>,
}

pub fn check_machine_rules(context: CheckContext, inst: Inst) -> Result<(), CheckError> {
    let (function, instruction) = (context.function, context.function.inst(inst));
    let is_fixed =
        std::iter::repeat_n(false, instruction.def_indexes().end - instruction.use_indexes().start)
            .collect();
    let mut checker = InstChecker { context, inst, is_fixed };
    if let OpcodeKind::Arithmetic { operator, constant_left } = function.opcode_kind(inst) {
        checker.check_arithmetic(operator, constant_left)?;
    } else if function.has_target_constraints(inst)
        && let Some(convention) = &context.machine.convention
    {
        checker.check_calling_convention(convention)?;
    }
    if !function.annotations(inst).is_empty() {
        checker.check_operand_rules()?;
        if !function.has_target_constraints(inst) {
            checker.check_clobbers()?;
        }
    }
    checker.check_unfixed_operands()
}

impl InstChecker<'_> {
    pub fn value(&self, index: usize) -> Value {
        self.context.function.operands()[index].value
    }

    pub fn location(&self, index: usize) -> Option<Location> {
        self.context.allocation.operands[index]
    }

    fn get_first_operand_index(&self) -> usize {
        self.context.function.inst(self.inst).use_indexes().start
    }

    pub fn use_indexes(&self) -> impl Iterator<Item = usize> + Clone + use<'_> {
        let function = self.context.function;
        let uses = function.inst(self.inst).use_indexes();
        uses.filter(move |&index| {
            function.operands()[index].constraint != OperandConstraint::KeepAlive
        })
    }

    /// The indexes of the uses and defs that are not marked in `is_fixed`.
    pub fn iter_unfixed_operands(&self) -> impl Iterator<Item = usize> {
        let indexes = self.use_indexes().chain(self.context.function.inst(self.inst).def_indexes());
        indexes.filter(|index| !self.is_fixed[index - self.get_first_operand_index()])
    }

    /// Builds the error "line 3 has x in r1, but `reason`" for the operand at `index`.
    pub fn make_error(&self, index: usize, reason: &str, help: &str) -> CheckError {
        let (function, value, location) =
            (self.context.function, self.value(index), self.location(index));
        let (span, location_name) = (
            function.inst(self.inst).span,
            location.map(|location| self.context.location_name(location)),
        );
        let (line, name, location_name) =
            (span.line, function.value_name(value), location_name.unwrap_or_default());
        CheckError::new(
            span,
            format!("line {line} has {name} in {location_name}, but {reason}"),
            help,
        )
        .with_operand(value, location)
    }

    /// Builds the error for a `def` that is not in the location of the `input` that it overwrites.
    pub fn make_reuse_error(&self, def: usize, input: usize, help: &str) -> CheckError {
        let name = self.context.function.value_name(self.value(input));
        let location = self.location(input).map(|location| self.context.location_name(location));
        let reason = format!("it is written over {name} in {}", location.unwrap_or_default());
        self.make_error(def, &reason, help)
    }

    /// Checks that operand `index` is at `expected`: a register, or a stack argument offset.
    pub fn require_location(
        &mut self,
        index: usize,
        expected: Result<Register, u32>,
        rule_name: &str,
    ) -> Result<(), CheckError> {
        let CheckContext { function, machine, allocation } = self.context;
        let area = if function.inst(self.inst).kind.is_call() {
            SlotKind::Outgoing
        } else {
            SlotKind::Incoming
        };
        let slot =
            self.location(index).and_then(Location::slot).map(|slot| allocation.frame.slots[slot]);
        let expected_text = match expected {
            Ok(register) if self.location(index) != Some(Location::Register(register)) => {
                format!("in {}", machine.register_name(register))
            }
            Err(offset) if slot.is_none_or(|slot| (slot.kind, slot.offset) != (area, offset)) => {
                format!("at offset {offset} of the stack arguments")
            }
            _ => {
                let first_index = self.get_first_operand_index();
                self.is_fixed[index - first_index] = true;
                return Ok(());
            }
        };
        Err(self.make_error(
            index,
            &format!("{rule_name} has it {expected_text}"),
            "the machine requires a fixed location for this operand",
        ))
    }

    fn check_arithmetic(
        &mut self,
        operator: Operator,
        constant_left: bool,
    ) -> Result<(), CheckError> {
        let CheckContext { function, machine, .. } = self.context;
        let result = function.inst(self.inst).def_indexes().start;
        let (left, right) = (
            self.use_indexes().next().filter(|_| !constant_left),
            self.use_indexes().nth(usize::from(!constant_left)),
        );
        if let Some([quotient, remainder]) = machine.division
            && matches!(operator, Operator::Divide | Operator::Remainder)
        {
            left.map_or(Ok(()), |left| self.require_location(left, Ok(quotient), "division"))?;
            let register = if operator == Operator::Divide { quotient } else { remainder };
            self.require_location(result, Ok(register), "division")?;
            return self.check_clobbers();
        }
        if let (Operator::Shift, Some(count), Some(register)) =
            (operator, right, machine.shift_count)
        {
            self.require_location(count, Ok(register), "a shift")?;
        }
        let holds_result = |index: Option<usize>| {
            index.is_some_and(|index| self.location(index) == self.location(result))
        };
        let help = "a two-address instruction writes its result over its left operand";
        let is_commutative = operator == Operator::Commutative;
        if !machine.two_address || holds_result(left) || is_commutative && holds_result(right) {
            Ok(())
        } else if let Some(operand) = left.or(right.filter(|_| is_commutative)) {
            Err(self.make_reuse_error(result, operand, help))
        } else if holds_result(right) {
            Err(self.make_error(
                result,
                "its constant goes there before the other operand is read",
                help,
            ))
        } else {
            Ok(())
        }
    }

    fn check_clobbers(&self) -> Result<(), CheckError> {
        let clobbers =
            self.context.function.compute_actual_clobbers(self.inst, self.context.machine);
        let is_clobbered = |&index: &usize| {
            self.location(index).and_then(Location::register).is_some_and(|register| {
                let full_registers = self.context.machine.full_registers(register);
                !clobbers.intersection(full_registers).is_empty()
            })
        };
        self.iter_unfixed_operands().find(is_clobbered).map_or(Ok(()), |index| {
            Err(self.make_error(
                index,
                "the instruction clobbers that register",
                "only a fixed operand may be there",
            ))
        })
    }

    /// Whether the operand at `index` is a use that has been copied to the location of a def.
    fn is_overwritten_copy(&self, index: usize) -> bool {
        let function = self.context.function;
        let mut defs = function.inst(self.inst).def_indexes();
        let constraint = function.operands()[index].constraint;
        index < defs.start
            && matches!(constraint, OperandConstraint::Reused { .. } | OperandConstraint::Fixed(_))
            && defs.any(|def| self.location(def) == self.location(index))
    }

    fn check_unfixed_operands(&self) -> Result<(), CheckError> {
        let CheckContext { function, machine, .. } = self.context;
        for index in self.iter_unfixed_operands() {
            let register = self.location(index).and_then(Location::register);
            // The copy that a two-address instruction overwrites is in the def's register, which
            // is checked with the def.
            if self.is_overwritten_copy(index) {
                continue;
            }
            let reason = match function.precolor(self.value(index)) {
                Some(pin) if register != Some(pin) => {
                    format!("it is precolored {}", machine.register_name(pin))
                }
                None if register.is_some_and(|register| {
                    !machine.full_registers(register).difference(machine.registers).is_empty()
                }) =>
                {
                    "that register is not allocatable".to_owned()
                }
                None if register.is_some_and(|register| {
                    register.bank() != function.value_type(self.value(index)).bank()
                }) =>
                {
                    "that register is of another bank".to_owned()
                }
                _ => continue,
            };
            return Err(self.make_error(
                index,
                &reason,
                "use the precolored register, or an allocatable one of the value's bank",
            ));
        }
        Ok(())
    }
}
