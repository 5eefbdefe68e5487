//! Executes operations.

use smallvec::SmallVec;

use super::Run;
use super::arithmetic::{
    apply_operator, compare_numbers, convert_number, extend_integer, negate_number,
};
use super::cell::{Cell, Poison};
use super::operation::{CellRef, Input, Op, Output};
use super::program::{Layout, Program};
use super::trap::{Trap, TrapResult};
use crate::ir::ValueType;

impl Run {
    #[inline]
    pub(super) fn execute(&mut self, program: &Program, operation: &Op) -> TrapResult<()> {
        match *operation {
            Op::Nop => {}
            Op::Move { from, to } => self.write_cell(to, self.read_cell(from)),
            Op::Cast { ref input, to } => self.write_number(to, self.read_number(input)?),
            Op::Negate { ref input, to } => {
                self.write_number(to, negate_number(self.read_number(input)?, to.value_type))
            }
            Op::Extend { width, ref input, to } => {
                self.write_number(to, extend_integer(self.read_number(input)?, width));
            }
            Op::Convert { signed, ref input, to } => {
                self.write_number(
                    to,
                    convert_number(
                        self.read_number(input)?,
                        input.value_type,
                        to.value_type,
                        signed,
                    ),
                );
            }
            Op::Arithmetic { operator, ref left, ref right, to, clobbers } => {
                let result = apply_operator(
                    operator,
                    to.value_type,
                    self.read_number(left)?,
                    self.read_number(right)?,
                );
                let make_division_trap = || Trap::new("divides by zero", "test the divisor first");
                let result = result.ok_or_else(make_division_trap)?;
                if !clobbers.is_empty() {
                    self.poison_registers(clobbers, |line| Poison::Divided { line });
                }
                self.write_number(to, result);
            }
            Op::Compare { comparison, ref left, ref right, to } => {
                let is_true = compare_numbers(
                    comparison,
                    left.value_type,
                    self.read_number(left)?,
                    self.read_number(right)?,
                );
                self.write_number(to, is_true.into());
            }
            Op::DerivePointer { subtract, ref base, ref offset, to } => {
                self.derive_pointer(subtract, base, offset, to)?
            }
            Op::Index { bytes, ref address, ref index, to } => {
                let offset = self.read_number(index)?.wrapping_mul(bytes.into());
                self.write_number(to, self.read_number(address)?.wrapping_add(offset));
            }
            Op::LoadWord { ref base, ref offset, to } => self.load_word(base, offset, to)?,
            Op::StoreWord { ref base, ref offset, ref value } => {
                self.store_word(base, offset, value)?
            }
            Op::Print(ref values) => self.print_values(values)?,
            Op::PrintWord { ref address } => self.print_word(address)?,
            Op::Load { width, ref address, to } => {
                let bits = self
                    .memory
                    .load(self.read_address(address, width.bytes.into())?, width.bytes)?;
                match to.value_type {
                    ValueType::Pointer | ValueType::Wide => {
                        self.write_cell(to, self.decode_cell(to.value_type, bits, "loads")?)
                    }
                    _ => self.write_number(to, extend_integer(bits as u64, width)),
                }
            }
            Op::Store { bytes, ref value, ref address } => {
                let (bits, address) =
                    (self.read_escaping_bits(value)?, self.read_address(address, bytes.into())?);
                match value.value_type {
                    ValueType::Pointer => self.memory.store_pointer(address, bits as u64)?,
                    _ => self.memory.store(address, bytes, bits)?,
                }
            }
            Op::CopyMemory { ref from, ref to, ref bytes } => {
                let bytes = self.read_number(bytes)?;
                self.memory.copy(
                    self.read_address(from, bytes)?,
                    self.read_address(to, bytes)?,
                    bytes,
                )?;
            }
            Op::StackAllocate { alignment, ref bytes, to } => {
                let layout =
                    Layout { bytes: self.read_number(bytes)?, alignment: alignment.into() };
                let address = self.memory.push_stack(layout)?;
                self.write_number(to, address);
            }
            Op::New { ref bytes, to } => {
                let object = self.collect_and_allocate(self.read_number(bytes)? as u32)?;
                self.poison_call_clobbers();
                self.write_cell(to, object);
            }
            Op::Safepoint => self.handle_safepoint(None)?,
            Op::Call(ref call) => return self.execute_call(program, call),
            Op::VaStart { ref list } => self.execute_va_start(list)?,
            Op::VaArg { ref list, to } => self.execute_va_arg(list, to)?,
            Op::Jump { target } => return self.jump(target),
            Op::Branch { ref condition, targets: [nonzero_target, zero_target] } => {
                return self.jump(if self.read_number(condition)? != 0 {
                    nonzero_target
                } else {
                    zero_target
                });
            }
            Op::BranchIf {
                comparison,
                ref left,
                ref right,
                targets: [true_target, false_target],
            } => {
                let is_true = compare_numbers(
                    comparison,
                    left.value_type,
                    self.read_number(left)?,
                    self.read_number(right)?,
                );
                return self.jump(if is_true { true_target } else { false_target });
            }
            Op::Phis { ref copies, target } => {
                self.copy_parallel(copies);
                return self.jump(target);
            }
            Op::Return(ref result) => return self.execute_return(program, result.as_ref()),
            Op::Trap(ref trap) => return Err(trap.clone()),
        }
        self.next_operation += 1;
        Ok(())
    }

    #[inline]
    fn jump(&mut self, target: u32) -> TrapResult<()> {
        self.next_operation = target as usize;
        Ok(())
    }

    fn derive_pointer(
        &mut self,
        subtract: bool,
        base: &Input,
        offset: &Input,
        to: Output,
    ) -> TrapResult<()> {
        let (start, offset) = (self.read_number(base)?, self.read_number(offset)?);
        let address =
            if subtract { start.wrapping_sub(offset) } else { start.wrapping_add(offset) };
        match self.read_cell(base.cell_ref) {
            Cell::Pointer { object, bytes, .. } => {
                self.write_cell(to, Cell::Pointer { address, object, bytes })
            }
            _ => self.write_number(to, address),
        }
        Ok(())
    }

    fn copy_parallel(&mut self, copies: &[(CellRef, Output)]) {
        let cells: SmallVec<Cell, 8> =
            copies.iter().map(|&(from, _)| self.read_cell(from)).collect();
        for (&(_, to), cell) in copies.iter().zip(cells) {
            self.write_cell(to, cell);
        }
    }
}
