//! Infers which registers each call reads, by a forward dataflow analysis.

use super::instruction::InstProperties;
use super::partial_writes::MIN_FULL_WRITE_BYTES;
use crate::ir::{InstKind, Value, ValueType};
use crate::syntax::function_builder::{InstBuilder, SourceCfg};

pub const ARGUMENT_REGISTERS: [&str; 6] = ["%rdi", "%rsi", "%rdx", "%rcx", "%r8", "%r9"];
/// Its low byte tells a variadic callee how many vector registers hold arguments.
const VARIADIC_COUNT_REGISTER: &str = "%rax";
const VARIADIC_COUNT_BIT: u8 = 1 << ARGUMENT_REGISTERS.len();

/// Bit sets over `ARGUMENT_REGISTERS` and then `VARIADIC_COUNT_REGISTER`.
#[derive(Clone, Copy, PartialEq)]
struct RegisterState {
    /// Written on some path since the last call.
    written_mask: u8,
    /// Written on every path since the last call.
    always_written_mask: u8,
    /// Like `written_mask`, by a write that leaves no old bytes.
    fully_written_mask: u8,
    /// Like `written_mask`, as an explicit operand, and not read since.
    unread_mask: u8,
    /// Clobbered by a call on some path, and not written since.
    clobbered_mask: u8,
}

impl RegisterState {
    const ENTRY: Self = Self {
        written_mask: 0,
        always_written_mask: 0,
        fully_written_mask: 0,
        unread_mask: 0,
        clobbered_mask: 0,
    };
    const AFTER_CALL: Self = Self { clobbered_mask: VARIADIC_COUNT_BIT - 1, ..Self::ENTRY };

    fn join(self, other: Self) -> Self {
        Self {
            written_mask: self.written_mask | other.written_mask,
            fully_written_mask: self.fully_written_mask | other.fully_written_mask,
            always_written_mask: self.always_written_mask & other.always_written_mask,
            unread_mask: self.unread_mask | other.unread_mask,
            clobbered_mask: self.clobbered_mask | other.clobbered_mask,
        }
    }

    fn apply(
        self,
        inst: &InstBuilder,
        properties: &InstProperties,
        registers: &[Option<Value>],
    ) -> Self {
        if inst.kind == InstKind::Call {
            return Self::AFTER_CALL;
        }
        let collect_bits = |values: &[Value]| {
            let mut bits = 0;
            for (index, register) in registers.iter().enumerate() {
                if register.is_some_and(|register| values.contains(&register)) {
                    bits |= 1 << index;
                }
            }
            bits
        };
        let (uses, defs): (u8, u8) = (collect_bits(&inst.uses), collect_bits(&inst.defs));
        let explicit_defs = if properties.has_explicit_def { defs } else { 0 };
        let full_defs =
            if properties.operand_sizes.defs >= MIN_FULL_WRITE_BYTES { defs } else { 0 };
        Self {
            written_mask: self.written_mask | defs,
            always_written_mask: self.always_written_mask | defs,
            fully_written_mask: self.fully_written_mask | full_defs,
            unread_mask: (self.unread_mask & !(uses | defs)) | explicit_defs,
            clobbered_mask: self.clobbered_mask & !defs,
        }
    }

    /// The arguments of a call without a count: every register up to the last unread one, and the
    /// ones after it that every path writes, without a gap. A clobbered register holds no argument.
    /// If there are none, the call may forward the function's own `parameter_count` arguments.
    fn infer_arguments(self, parameter_count: usize) -> u8 {
        let mut count = (self.unread_mask & !self.clobbered_mask & !VARIADIC_COUNT_BIT).bit_width();
        count += ((self.always_written_mask & !VARIADIC_COUNT_BIT) >> count).trailing_ones();
        if count == 0 {
            count = parameter_count as u32;
        }
        ((1 << count) - 1) & !self.clobbered_mask
    }
}

/// Appends to each call a use of each register that it reads. `properties` is indexed like `cfg`.
/// `max_parameter_count` is the number of argument registers that the caller may have set.
pub fn add_argument_uses(
    cfg: &mut SourceCfg,
    properties: &mut [Vec<InstProperties>],
    max_parameter_count: usize,
) {
    // Inputs that are variables occupy the argument registers, so none is left to forward.
    let is_variable = |input: Value| !cfg.function.variables[input].name.starts_with('%');
    let has_variable_inputs = cfg.compute_inputs(&[]).into_iter().any(is_variable);
    let parameter_count = if has_variable_inputs { 0 } else { max_parameter_count };
    let names = Vec::from_iter(ARGUMENT_REGISTERS.into_iter().chain([VARIADIC_COUNT_REGISTER]));
    let registers = Vec::from_iter(names.iter().map(|name| cfg.function.find_variable(name)));
    let states =
        cfg.solve_forward(RegisterState::ENTRY, RegisterState::join, |block, mut state| {
            for (inst, properties) in cfg.insts(block).iter().zip(&properties[block]) {
                state = state.apply(inst, properties, &registers);
            }
            state
        });
    for (block, state) in states.into_iter().enumerate() {
        let mut state = state.unwrap_or(RegisterState::ENTRY);
        for (index, properties) in properties[block].iter_mut().enumerate() {
            let inst = &cfg.insts(block)[index];
            let (kind, span, state_before) = (inst.kind, inst.span, state);
            state = state.apply(inst, properties, &registers);
            if kind != InstKind::Call {
                continue;
            }
            let arguments = match properties.argument_count {
                Some(count) => (1 << count) - 1,
                None => state_before.infer_arguments(parameter_count),
            };
            let bits = arguments | (state_before.unread_mask & VARIADIC_COUNT_BIT);
            // The upper bytes of a register that was only partly written are no part of the argument.
            let narrow_bits =
                (state_before.written_mask & !state_before.fully_written_mask) | VARIADIC_COUNT_BIT;
            for (bit, &name) in names.iter().enumerate().filter(|(bit, _)| (bits >> bit) & 1 == 1) {
                let register = cfg.function.intern_variable(name, ValueType::Long, span);
                let uses = &mut cfg.insts_mut(block)[index].uses;
                if !uses.contains(&register) {
                    if (narrow_bits >> bit) & 1 == 1 {
                        properties.operand_sizes.set_use_bytes(uses.len(), 1);
                    }
                    uses.push(register);
                }
            }
        }
    }
}
