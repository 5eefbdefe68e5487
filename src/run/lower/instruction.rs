//! Lowers one instruction, given the cells of its operands.

use super::Lowering;
use crate::ir::semantics::{self, Argument, Arithmetic, Literal, Operation, Type};
use crate::ir::{Inst, InstKind, InstOrigin, SyntheticInst, ValueType};
use crate::run::memory;
use crate::run::operation::{Call, Input, Op, Output};
use crate::run::trap::{Trap, TrapResult};

impl Lowering<'_> {
    fn lower_input(&mut self, inst: Inst, argument: Argument) -> TrapResult<Input> {
        let value_type = argument.ty.value_type();
        let (cell_ref, value) = match argument.input {
            semantics::Input::Literal(literal) => {
                (self.program.intern_literal(literal, value_type), None)
            }
            semantics::Input::Use(index) => {
                let index = self.function.inst(inst).use_indexes().start + index as usize;
                (self.lower_operand(index)?.cell_ref, Some(self.function.operands()[index].value))
            }
        };
        Ok(Input { cell_ref, value_type, value: value.into() })
    }

    pub(super) fn lower_instruction(&mut self, inst: Inst) -> TrapResult<Op> {
        let instruction = self.function.inst(inst);
        let first_def = instruction.def_indexes().start;
        let inst_semantics = match self.function.origin(inst) {
            InstOrigin::Source(source) => self.semantics.inst(source),
            InstOrigin::Synthetic(synthetic) => {
                let to = self.lower_operand(first_def)?;
                let from = match synthetic {
                    SyntheticInst::ZeroInit => {
                        self.program.intern_literal(Literal::Bits(0), to.value_type)
                    }
                    SyntheticInst::CopyBasePointer | SyntheticInst::CopyLateOperand => {
                        self.lower_operand(instruction.use_indexes().start)?.cell_ref
                    }
                };
                return Ok(Op::Move { from, to });
            }
        };
        let arguments = self.semantics.arguments(inst_semantics).iter();
        let inputs =
            arguments.map(|&argument| Ok((self.lower_input(inst, argument)?, argument.ty)));
        let inputs = inputs.collect::<TrapResult<Vec<_>>>()?;
        let result = inst_semantics.result.map(|ty| {
            Ok((Output { value_type: ty.value_type(), ..self.lower_operand(first_def)? }, ty))
        });
        let result = result.transpose()?;
        if let Operation::Call { .. } = inst_semantics.operation {
            return Ok(self.lower_call(&inputs, result));
        }

        let get_input = |index: usize| inputs[index].0;
        let get_base_index = || usize::from(get_input(0).value_type != ValueType::Pointer);
        let to = || result.expect("the parser guarantees that this operation has a result").0;
        let get_target = |index: usize| {
            let edge = self.function.outgoing_edges(self.function.get_inst_block(inst)).nth(index);
            let edge = edge.expect("the parser guarantees that a jump has its targets");
            self.edge_starts[edge].unwrap_or(self.block_starts[self.function.edge(edge).to])
        };
        Ok(match inst_semantics.operation {
            Operation::Nop => Op::Nop,
            Operation::Copy if get_input(0).value_type == to().value_type => {
                Op::Move { from: get_input(0).cell_ref, to: to() }
            }
            Operation::Copy => Op::Cast { input: get_input(0), to: to() },
            Operation::Negate => Op::Negate { input: get_input(0), to: to() },
            Operation::Extend(width) => Op::Extend { width, input: get_input(0), to: to() },
            Operation::Convert { signed } => Op::Convert { signed, input: get_input(0), to: to() },
            Operation::Arithmetic(operator) if instruction.kind == InstKind::DerivePointer => {
                let subtract = operator == Arithmetic::Subtract;
                Op::DerivePointer {
                    subtract,
                    base: get_input(get_base_index()),
                    offset: get_input(1 - get_base_index()),
                    to: to(),
                }
            }
            Operation::Arithmetic(operator) => {
                let clobbers = self
                    .program
                    .machine
                    .as_ref()
                    .map(|machine| self.function.compute_actual_clobbers(inst, machine));
                let clobbers = clobbers.unwrap_or_default();
                Op::Arithmetic {
                    operator,
                    left: get_input(0),
                    right: get_input(1),
                    to: to(),
                    clobbers,
                }
            }
            Operation::Compare(comparison) => {
                Op::Compare { comparison, left: get_input(0), right: get_input(1), to: to() }
            }
            Operation::Load(width) => Op::Load { width, address: get_input(0), to: to() },
            Operation::Store { bytes } => {
                Op::Store { bytes, value: get_input(0), address: get_input(1) }
            }
            Operation::Index { bytes } => {
                Op::Index { bytes, address: get_input(0), index: get_input(1), to: to() }
            }
            Operation::LoadWord => Op::LoadWord {
                base: get_input(get_base_index()),
                offset: get_input(1 - get_base_index()),
                to: to(),
            },
            Operation::StoreWord => Op::StoreWord {
                base: get_input(get_base_index()),
                offset: get_input(1 - get_base_index()),
                value: get_input(2),
            },
            Operation::Print => Op::Print(inputs.as_slice().into()),
            Operation::PrintWord => Op::PrintWord { address: get_input(0) },
            Operation::CopyMemory => {
                Op::CopyMemory { from: get_input(0), to: get_input(1), bytes: get_input(2) }
            }
            Operation::StackAllocate { alignment } => {
                Op::StackAllocate { alignment, bytes: get_input(0), to: to() }
            }
            Operation::New => Op::New { bytes: get_input(0), to: to() },
            Operation::Safepoint => Op::Safepoint,
            Operation::VaStart => Op::VaStart { list: get_input(0) },
            Operation::VaArg => Op::VaArg { list: get_input(0), to: to() },
            Operation::Jump => Op::Jump { target: get_target(0) },
            Operation::Branch => {
                Op::Branch { condition: get_input(0), targets: [get_target(0), get_target(1)] }
            }
            Operation::BranchIf(comparison) => Op::BranchIf {
                comparison,
                left: get_input(0),
                right: get_input(1),
                targets: [get_target(0), get_target(1)],
            },
            Operation::Return => Op::Return(inputs.first().copied()),
            Operation::Halt => {
                Op::Trap(Trap::new("reaches `hlt`", "`hlt` marks code that must never run"))
            }
            Operation::Opaque => Op::Trap(Trap::new(
                if self.program.conventions.has_c_runtime {
                    "is an `asm` instruction, which cannot be run"
                } else if instruction.kind.is_terminator() {
                    "has an unknown branch condition, so it cannot be run"
                } else {
                    "reads input, which a run does not have"
                },
                "only its operands are known, so it can be allocated and checked, but no more",
            )),
            Operation::Call { .. } => unreachable!("calls are lowered above"),
        })
    }

    /// As in compiled code, each call site reuses one buffer for its aggregate result.
    fn lower_call(&mut self, inputs: &[(Input, Type)], result: Option<(Output, Type)>) -> Op {
        let mut result_offset = 0;
        if let Some((_, Type::Aggregate(aggregate))) = result {
            let layout = self.program.layouts[aggregate];
            result_offset =
                self.result_area.bytes.next_multiple_of(layout.alignment.max(memory::WORD_BYTES));
            self.result_area.bytes = result_offset + layout.bytes;
            self.result_area.alignment = self.result_area.alignment.max(layout.alignment);
        }
        let (callee, arguments) = (inputs[0].0, inputs[1..].to_vec());
        Op::Call(Box::new(Call { callee, arguments, result, result_offset }))
    }
}
