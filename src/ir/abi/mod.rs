//! Where a calling convention puts the operands of a call, the entry or a return.
//!
//! This is the specification: constraint lowering implements it and the checker enforces it.
//! `tests/vectors/llvm-abi.txt` compares it with LLVM's code generator.

mod assigner;
mod passing;

use smallvec::SmallVec;

pub use passing::{PassingRule, RegisterCounts, StructureLayout};

use super::{Function, Inst, InstKind, OperandAnnotation, OperandConstraint};
use crate::target::{Bank, CallingConvention, Machine, Register, RegisterSet};
use assigner::AbiAssigner;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AbiLocation {
    Register(Register),
    /// An offset in the stack argument area, in 8-byte words. It saturates.
    Stack(u32),
}

pub struct AbiAssignment {
    /// For each use and then each def. `None` if the convention does not constrain the operand.
    pub locations: SmallVec<Option<AbiLocation>, 8>,
    /// The size of the stack arguments, including constants and aggregates.
    pub stack_words: u32,
}

/// A noun phrase for what a machine's convention passes in a way that the IR cannot express.
pub type UnsupportedFeature = &'static str;

impl Function {
    /// Applies `convention`, which is that of `machine`, to a call, the entry or a return.
    pub fn assign_abi_locations(
        &self,
        inst: Inst,
        machine: &Machine,
        convention: &CallingConvention,
    ) -> Result<AbiAssignment, UnsupportedFeature> {
        let instruction = self.inst(inst);
        let first_index = instruction.use_indexes().start;
        let operands = &self.operands[first_index..instruction.def_indexes().end];
        let get_position = |operand_ref| self.get_operand_index(inst, operand_ref) - first_index;
        let get_type = |position: usize| self.value_type(operands[position].value);
        let is_precolored = |position: usize| self.precolor(operands[position].value).is_some();

        let mut locations = SmallVec::from_iter(std::iter::repeat_n(None, operands.len()));
        let mut arguments = AbiAssigner::for_arguments(convention);
        let mut results = AbiAssigner::for_results(convention);
        let mut is_result = instruction.kind.is_terminator();
        let mut special_operands = [(None, convention.environment), (None, convention.callee)];
        let mut aggregate_addresses = Vec::new();
        for &annotation in self.annotations(inst) {
            let assigner = if is_result { &mut results } else { &mut arguments };
            match annotation {
                OperandAnnotation::Argument(operand_ref) => {
                    let position = get_position(operand_ref);
                    if instruction.kind == InstKind::Entry && is_precolored(position) {
                        continue;
                    }
                    locations[position] = assigner.assign_argument(get_type(position))?;
                    if locations[position].is_none() {
                        aggregate_addresses.push(position);
                    }
                }
                OperandAnnotation::Constant(value_type) => {
                    assigner.assign_argument(value_type)?;
                }
                OperandAnnotation::Variadic => assigner.is_variadic = true,
                OperandAnnotation::PassingRule(passing) => assigner.apply_passing(passing)?,
                OperandAnnotation::Results => {
                    is_result = true;
                    results.requires_registers = true;
                }
                OperandAnnotation::Environment(operand_ref) => {
                    special_operands[0].0 = Some(get_position(operand_ref));
                }
                OperandAnnotation::Callee(operand_ref) => {
                    special_operands[1].0 = Some(get_position(operand_ref));
                }
                _ => {}
            }
        }

        let is_return = instruction.kind.is_terminator();
        let assigner = if is_return { &mut results } else { &mut arguments };
        for (position, register) in special_operands {
            if let Some(position) = position {
                locations[position] = Some(match register {
                    Some(register) => assigner.reserve_register(register),
                    None => assigner.assign_stack(get_type(position)),
                });
            }
        }
        for position in aggregate_addresses {
            let register = find_temporary(machine, convention, assigner.occupied_registers)
                .ok_or("more by-value aggregates than it has temporary registers")?;
            locations[position] = Some(assigner.reserve_register(register));
        }
        // Uses without an annotation, such as a list of live-out names, follow the others.
        let use_count = instruction.use_indexes().len();
        for position in 0..use_count {
            let is_read = operands[position].constraint != OperandConstraint::KeepAlive;
            if locations[position].is_none() && is_read && !is_precolored(position) {
                locations[position] = Some(assigner.assign_scalar(get_type(position))?);
            }
        }
        if instruction.kind.is_call() {
            for position in use_count..operands.len() {
                if locations[position].is_none() {
                    locations[position] = Some(results.assign_scalar(get_type(position))?);
                }
            }
        }
        Ok(AbiAssignment { locations, stack_words: arguments.stack_words })
    }
}

/// A caller-saved integer register that is not `occupied_registers`, preferably not an argument register.
fn find_temporary(
    machine: &Machine,
    convention: &CallingConvention,
    occupied_registers: RegisterSet,
) -> Option<Register> {
    let free_registers =
        machine.call_clobbers.in_bank(Bank::INTEGER).difference(occupied_registers);
    let argument_registers = convention.arguments.iter().copied().collect();
    free_registers.difference(argument_registers).first().or(free_registers.first())
}
