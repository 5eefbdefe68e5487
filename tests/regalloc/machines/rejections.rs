//! Decides whether a rejection is justified, from the source function and the rules of
//! `docs/machines.md`. It shares no code with the constraint builder or the feasibility check.

use std::collections::BTreeSet;

use regscope::analysis::Numbering;
use regscope::ir::{
    Function, Inst, OpcodeKind, Operand, OperandAnnotation, OperandConstraint, Operator, Value,
};
use regscope::pipeline::Settings;
use regscope::support::Diagnostic;
use regscope::target::{Machine, Register, RegisterSet};

/// Whether an instruction on the line of `error` has the conflict that its message claims.
/// `function` must have no phis, if it has precolored values.
pub fn is_justified(error: &Diagnostic, function: &Function, settings: &Settings) -> bool {
    let machine = &settings.build_machine(function);
    let defs_overlap_uses = settings.select_numbering(function) == Numbering::DefsAtUses;
    let mut insts =
        function.insts().filter(|&inst| function.inst(inst).span.line == error.span.line);
    insts.any(|inst| {
        let context = InstContext { function, machine, inst, defs_overlap_uses };
        match &error.message {
            message if message.contains(" needs both ") => context.has_fixed_conflict(),
            message if message.contains(" is written early ") => {
                context.has_early_clobber_conflict()
            }
            message if message.contains(" but the machine has ") => context.lacks_registers(),
            message => function.pins().any(|(value, register)| {
                let name = function.value_name(value);
                message.ends_with(&format!("the precolored {name} is needed"))
                    && context.clobbers_precolored(value, register)
            }),
        }
    })
}

struct InstContext<'a> {
    function: &'a Function,
    machine: &'a Machine,
    inst: Inst,
    defs_overlap_uses: bool,
}

/// An operand of `asm` that names its register.
struct FixedOperand {
    index: usize,
    is_def: bool,
    value: Value,
    register: Register,
}

impl InstContext<'_> {
    fn collect_fixed_operands(&self) -> Vec<FixedOperand> {
        let Self { function, machine, inst, .. } = *self;
        let mut operands = Vec::new();
        for &annotation in function.annotations(inst) {
            if let OperandAnnotation::FixedRegister(operand, name) = annotation {
                let index = function.get_operand_index(inst, operand);
                operands.push(FixedOperand {
                    index,
                    is_def: function.inst(inst).def_indexes().contains(&index),
                    value: function.operands()[index].value,
                    register: machine.find_register(function.register_name(name).0).unwrap(),
                });
            }
        }
        operands
    }

    fn collect_early_def_indexes(&self) -> Vec<usize> {
        let mut indexes = Vec::new();
        for &annotation in self.function.annotations(self.inst) {
            if let OperandAnnotation::EarlyClobber(operand) = annotation {
                indexes.push(self.function.get_operand_index(self.inst, operand));
            }
        }
        indexes
    }

    /// Whether two different values are fixed to one register, in a pair that satisfies `predicate`.
    fn has_fixed_pair(&self, predicate: impl Fn(&FixedOperand, &FixedOperand) -> bool) -> bool {
        let operands = self.collect_fixed_operands();
        operands.iter().any(|a| {
            operands
                .iter()
                .any(|b| a.register == b.register && a.value != b.value && predicate(a, b))
        })
    }

    fn has_fixed_conflict(&self) -> bool {
        self.has_fixed_pair(|a, b| a.is_def == b.is_def)
    }

    fn has_early_clobber_conflict(&self) -> bool {
        let early_indexes = self.collect_early_def_indexes();
        self.has_fixed_pair(|a, b| early_indexes.contains(&a.index) && !b.is_def)
    }

    fn get_operator(&self) -> Option<Operator> {
        match self.function.opcode_kind(self.inst) {
            OpcodeKind::Arithmetic { operator, .. } => Some(operator),
            _ => None,
        }
    }

    /// The registers that the instruction clobbers or fixes an operand to.
    fn compute_reserved_registers(&self) -> RegisterSet {
        let mut registers = self.function.compute_actual_clobbers(self.inst, self.machine);
        for operand in self.collect_fixed_operands() {
            registers.insert(operand.register);
        }
        if let (Some(Operator::Shift), Some(register)) =
            (self.get_operator(), self.machine.shift_count)
        {
            registers.insert(register);
        }
        registers
    }

    fn uses_value(&self, value: Value) -> bool {
        self.function.uses(self.inst).iter().any(|operand| operand.value == value)
    }

    /// Whether some path from the instruction reaches a use of `value` before a def.
    fn is_live_after(&self, value: Value) -> bool {
        let function = self.function;
        let mut visited = BTreeSet::new();
        let mut worklist = vec![self.inst];
        while let Some(inst) = worklist.pop() {
            let block = function.get_inst_block(inst);
            let successors = if inst == function.terminator(block) {
                function.successors(block).map(|block| function.first_inst(block)).collect()
            } else {
                vec![Inst::from_u32(inst.as_u32() + 1)]
            };
            for successor in successors {
                if function.uses(successor).iter().any(|operand| operand.value == value) {
                    return true;
                }
                if !function.defines_value(successor, value) && visited.insert(successor) {
                    worklist.push(successor);
                }
            }
        }
        false
    }

    /// Whether the instruction reserves `register`, while `value` is live across it or is an operand
    /// that must be in another register: an input of a division, or an input or result of a shift.
    fn clobbers_precolored(&self, value: Value, register: Register) -> bool {
        let is_def = self.function.defines_value(self.inst, value);
        let is_live_across = !is_def && self.is_live_after(value);
        let is_excluded_operand = match self.get_operator() {
            Some(Operator::Shift) => self.uses_value(value) || is_def,
            Some(_) => self.uses_value(value),
            None => false,
        };
        self.compute_reserved_registers().contains(register)
            && (is_live_across || is_excluded_operand)
    }

    /// Whether the operands that need a register outnumber those that are neither reserved nor
    /// occupied by a live precolored value.
    fn lacks_registers(&self) -> bool {
        let Self { function, machine, inst, .. } = *self;
        let mut unavailable_registers = self.compute_reserved_registers();
        let has_reserved_registers = !unavailable_registers.is_empty();
        for (value, register) in function.pins() {
            if self.uses_value(value)
                || function.defines_value(inst, value)
                || self.is_live_after(value)
            {
                unavailable_registers.insert(register);
            }
        }
        let operands_overlap = self.defs_overlap_uses
            || has_reserved_registers
            || !self.collect_early_def_indexes().is_empty()
            || machine.two_address && self.get_operator().is_some();
        let fixed_indexes =
            Vec::from_iter(self.collect_fixed_operands().iter().map(|operand| operand.index));

        let instruction = function.inst(inst);
        let mut banks = function.values().map(|value| function.value_type(value).bank());
        banks.any(|bank| {
            let collect_values = |indexes: std::ops::Range<usize>| {
                let mut values = BTreeSet::new();
                for index in indexes.filter(|index| !fixed_indexes.contains(index)) {
                    let Operand { value, constraint, .. } = function.operands()[index];
                    // In `x = a - x` on two addresses, the old `x` is first copied to another register.
                    let is_copied = machine.two_address
                        && instruction.use_indexes().skip(1).any(|other| other == index)
                        && function.defines_value(inst, value);
                    let needs_register = constraint != OperandConstraint::Anywhere
                        && (function.pin(value).is_none() || is_copied);
                    if needs_register && function.value_type(value).bank() == bank {
                        values.insert(value);
                    }
                }
                values
            };
            let uses = collect_values(instruction.use_indexes());
            let defs = collect_values(instruction.def_indexes());
            let required_count =
                if operands_overlap { uses.len() + defs.len() } else { uses.len().max(defs.len()) };
            required_count > machine.bank(bank).difference(unavailable_registers).len()
        })
    }
}
