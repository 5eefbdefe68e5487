//! Target-independent instruction properties, and the constraints that are derived from them.
//!
//! Parsers record an [`OpcodeKind`] and [`OperandAnnotation`]s, which are the same for every
//! machine. [`crate::analysis::apply_constraints`] converts them to operand constraints and
//! clobbers. An allocator reads only those, and must maintain four invariants:
//!
//! 1. A value with a [`Function::pin`] is in that register wherever it is live, and has no slot.
//! 2. A value that is live across an instruction is not in its [`Function::clobbers`].
//! 3. Nor is an [`Operand::late`] operand, and a late use shares no register with a def.
//! 4. A value may stay in a register across a call only if [`ValueType::can_use_callee_saved`].
//!
//! Everything else is a hint, listed by [`Function::hints`]. The rewrite passes insert the moves
//! for unsatisfied hints, and the saves of callee-saved registers.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::semantics::{Argument, Arithmetic, Input, Operation, Type};
use super::{
    ControlTransfer, Function, Inst, InstKind, Operand, OperandConstraint, PassingRule, Value,
    ValueType, id,
};
use crate::support::Span;
use crate::target::{ByteRange, OptionalOperation, Register, RegisterClass};

id! {
    /// A register name from the source, resolved once the machine is known.
    RegisterName, "name"
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum OpcodeKind {
    #[default]
    Other,
    /// The uses are those of the left and the right operand that are not constants.
    Arithmetic {
        operator: Operator,
        constant_left: bool,
    },
    Return,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Operator {
    Commutative,
    /// Subtraction, negation, and the division of floats.
    NonCommutative,
    Divide,
    Remainder,
    Shift,
}

/// An operand, identified by its index in its instruction's use list or def list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum OperandRef {
    Use(u32),
    Def(u32),
}

/// A property of an instruction or one of its operands, as a reader states it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum OperandAnnotation {
    /// The next argument of a call, result of a return or parameter of the entry.
    Argument(OperandRef),
    /// The next argument is a constant, which still occupies an argument location.
    Constant(ValueType),
    /// The remaining arguments are variadic.
    Variadic,
    PassingRule(PassingRule),
    /// The remaining arguments are results, which must fit the ABI's result registers.
    Results,
    Callee(OperandRef),
    Environment(OperandRef),
    /// The constraints of inline assembly.
    FixedRegister(OperandRef, RegisterName),
    EarlyClobber(OperandRef),
    Clobbers(RegisterName),
    /// If the operand is in a register, it is in a member of this class of [`Function::machine`].
    Class(OperandRef, RegisterClass),
    /// The def with index `def` is written over the use with index `input`.
    Reuse {
        def: u8,
        input: u8,
    },
    /// The instruction accesses only these bytes of the value. The operand's location is still that
    /// of the whole value, and a def keeps the other bytes.
    SubRegister(OperandRef, ByteRange),
    Control(ControlTransfer),
    /// On a machine that lacks this operation the instruction is a call, to which its argument
    /// annotations then apply.
    OptionalOperation(OptionalOperation),
}

impl std::fmt::Display for OperandRef {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            OperandRef::Use(index) => write!(f, "use {index}"),
            OperandRef::Def(index) => write!(f, "def {index}"),
        }
    }
}

/// Coalescing hint: assigning the same register eliminates a move.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Hint {
    Value(Value),
    Register(Register),
}

impl OpcodeKind {
    /// `result` is the type of def 0.
    pub fn from_operation(
        operation: Operation,
        result: Option<ValueType>,
        arguments: &[Argument],
    ) -> Self {
        use Arithmetic::*;
        let operator = match operation {
            Operation::Return => return OpcodeKind::Return,
            Operation::Negate | Operation::Arithmetic(Subtract) => Operator::NonCommutative,
            Operation::Arithmetic(Add | Multiply | And | Or | Xor | LogicalAnd | LogicalOr) => {
                Operator::Commutative
            }
            Operation::Arithmetic(Divide | DivideUnsigned) => Operator::Divide,
            Operation::Arithmetic(Remainder | RemainderUnsigned) => Operator::Remainder,
            Operation::Arithmetic(ShiftLeft | ShiftRight | ShiftRightUnsigned) => Operator::Shift,
            _ => return OpcodeKind::Other,
        };
        let is_constant = |left: &Argument| matches!(left.input, Input::Literal(_));
        Self::from_operator(operator, result, arguments.first().is_some_and(is_constant))
    }

    pub fn from_operator(
        operator: Operator,
        result: Option<ValueType>,
        constant_left: bool,
    ) -> Self {
        let Some(value_type) = result else { return OpcodeKind::Other };
        let is_operator_applicable =
            operator == Operator::Commutative || value_type.bank() == super::Bank::INTEGER;
        let operator = if is_operator_applicable { operator } else { Operator::NonCommutative };
        OpcodeKind::Arithmetic { operator, constant_left }
    }
}

impl OperandAnnotation {
    pub fn is_asm_constraint(self) -> bool {
        matches!(self, Self::FixedRegister(..) | Self::EarlyClobber(_) | Self::Clobbers(_))
    }

    /// Whether the annotation applies on every machine, unlike those of a calling convention.
    pub fn is_operand_constraint(self) -> bool {
        self.is_asm_constraint()
            || matches!(self, Self::Class(..) | Self::Reuse { .. } | Self::SubRegister(..))
    }

    /// The annotations of a call or a return.
    pub fn from_call(
        operation: Operation,
        arguments: &[Argument],
    ) -> impl Iterator<Item = OperandAnnotation> {
        let (has_callee, fixed_count) = match operation {
            Operation::Call { fixed_count } => (true, fixed_count),
            _ => (false, None),
        };
        arguments.iter().enumerate().flat_map(move |(index, argument)| {
            let is_callee = has_callee && index == 0;
            let annotation = match (argument.input, argument.ty) {
                (Input::Use(use_index), _) if is_callee => {
                    Some(OperandAnnotation::Callee(OperandRef::Use(use_index)))
                }
                (Input::Use(use_index), Type::Environment) => {
                    Some(OperandAnnotation::Environment(OperandRef::Use(use_index)))
                }
                (Input::Use(use_index), _) => {
                    Some(OperandAnnotation::Argument(OperandRef::Use(use_index)))
                }
                (_, ty) if is_callee || ty == Type::Environment => None,
                (_, ty) => Some(OperandAnnotation::Constant(ty.value_type())),
            };
            annotation
                .into_iter()
                .chain((fixed_count == Some(index as u32)).then_some(OperandAnnotation::Variadic))
        })
    }

    /// The annotations of the entry instruction.
    pub fn from_parameters(types: &[Type]) -> impl Iterator<Item = OperandAnnotation> {
        types.iter().zip(0..).map(|(&ty, index)| match ty {
            Type::Environment => OperandAnnotation::Environment(OperandRef::Def(index)),
            _ => OperandAnnotation::Argument(OperandRef::Def(index)),
        })
    }
}

impl ValueType {
    /// Whether a callee-saved register can hold this type across a call. The collector does not
    /// scan them, and a callee preserves only their low [`crate::target::PRESERVED_BYTES`].
    pub fn can_use_callee_saved(self) -> bool {
        self.pool() == super::SlotPool::Scalar
    }
}

impl Function {
    /// The register of a precolored or user-pinned value. Values that are live at the same point
    /// never have the same pin.
    pub fn pin(&self, value: Value) -> Option<Register> {
        self.tables.values[value].pin
    }

    /// Every precolored value.
    pub fn pins(&self) -> impl Iterator<Item = (Value, Register)> + Clone {
        // Only a function with a declared machine or with pin directives can name registers.
        let count = if self.machine.is_some() || !self.pinned_locations.is_empty() {
            self.tables.values.len()
        } else {
            0
        };
        self.values().take(count).filter_map(|value| Some((value, self.pin(value)?)))
    }

    /// Precolors `value` with a register of [`Self::machine`].
    pub fn set_pin(&mut self, value: Value, register: Register) {
        Arc::make_mut(&mut self.tables).values[value].pin = Some(register);
    }

    /// The coalescing hints of `inst`. Unlike the source and destination of a copy, a def and the
    /// use that it reuses interfere if that use is live after `inst`.
    pub fn hints(&self, inst: Inst) -> impl Iterator<Item = (Value, Hint)> + Clone {
        self.tables.get_operand_range(inst, inst).filter_map(|index| self.get_operand_hint(index))
    }

    /// The instructions on which a machine may impose operand constraints.
    pub fn constrainable_insts(&self) -> &[Inst] {
        &self.tables.constrainable_insts
    }

    /// The indexes of the operands that are late, fixed, reused or copied, in order.
    pub fn find_constrained_operands(&self) -> Vec<u32> {
        let mut indexes: Vec<u32> = (0..self.operands.len() as u32)
            .filter(|&index| self.operands[index as usize].is_lowered())
            .collect();
        if !self.copy_insts().is_empty() {
            indexes.extend(
                self.copy_insts().iter().map(|&inst| self.inst(inst).use_indexes().start as u32),
            );
            indexes.sort();
            indexes.dedup();
        }
        indexes
    }

    /// The entry, if any, that the operand at `index` contributes to [`Self::hints`].
    pub fn get_operand_hint(&self, index: usize) -> Option<(Value, Hint)> {
        let Operand { value, constraint, .. } = self.operands[index];
        if let OperandConstraint::Fixed(register) = constraint {
            return Some((value, Hint::Register(register)));
        }
        let instruction = self.inst(self.sites()[index].inst());
        let def = match constraint {
            OperandConstraint::Reused { def } => usize::from(def),
            _ if instruction.kind == InstKind::Copy && index == instruction.use_indexes().start => {
                0
            }
            _ => return None,
        };
        Some((self.operands[instruction.def_indexes().start + def].value, Hint::Value(value)))
    }

    #[inline]
    pub fn opcode_kind(&self, inst: Inst) -> OpcodeKind {
        self.tables.insts[inst].opcode_kind
    }

    pub fn annotations(&self, inst: Inst) -> &[OperandAnnotation] {
        &self.tables.annotations[inst]
    }

    /// The index in [`Self::operands`] of one of the operands of `inst`.
    pub fn get_operand_index(&self, inst: Inst, operand_ref: OperandRef) -> usize {
        match operand_ref {
            OperandRef::Use(index) => self.inst(inst).use_indexes().start + index as usize,
            OperandRef::Def(index) => self.inst(inst).def_indexes().start + index as usize,
        }
    }

    pub fn operand_mut(&mut self, index: usize) -> &mut Operand {
        &mut self.operands[index]
    }

    pub fn register_name(&self, name: RegisterName) -> (&str, Span) {
        let (text, span) = self.tables.register_names[name];
        (&self.tables.text[text.indexes()], span)
    }

    /// The instructions with an annotation for which [`OperandAnnotation::is_operand_constraint`] holds.
    pub fn insts_with_operand_constraints(&self) -> &[Inst] {
        &self.tables.insts_with_operand_constraints
    }

    /// The instructions with an [`OperandAnnotation::OptionalOperation`].
    pub fn optional_operations(&self) -> &[(Inst, OptionalOperation)] {
        &self.tables.optional_operations
    }

    /// Whether `inst` is subject to a calling convention or to a machine's rules for arithmetic.
    pub fn has_target_constraints(&self, inst: Inst) -> bool {
        let kind = self.inst(inst).kind;
        kind.is_call() || kind == InstKind::Entry || self.opcode_kind(inst) != OpcodeKind::Other
    }

    /// The bytes that the operand at `index` accesses, unless it accesses its whole value.
    pub fn find_sub_register_range(&self, index: usize) -> Option<ByteRange> {
        let inst = self.sites()[index].inst();
        self.annotations(inst).iter().find_map(|&annotation| match annotation {
            OperandAnnotation::SubRegister(operand, range) => {
                (self.get_operand_index(inst, operand) == index).then_some(range)
            }
            _ => None,
        })
    }
}
