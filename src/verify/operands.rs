//! The check of an instruction's uses, and the transfer function of its defs.

use super::CheckError;
use super::executor::SymbolicExecutor;
use super::keys::CellId;
use super::state::{Cell, State};
use super::symbols::SymbolOrigin;
use crate::allocation::Location;
use crate::ir::{Inst, InstKind, InstOrigin, SyntheticInst, Value, ValueType};
use crate::target::ByteRange;

impl SymbolicExecutor<'_> {
    /// The bytes that the operand at `index` accesses, unless it accesses its whole value.
    fn find_accessed_range(&self, index: usize) -> Option<ByteRange> {
        let function = self.context.function;
        if function.insts_with_operand_constraints().is_empty() {
            return None;
        }
        function.find_sub_register_range(index)
    }

    /// What the use at `index` must find at its location, and the size of the access.
    fn get_used_cell(&self, state: &State, index: usize) -> (Cell, u8) {
        let value = self.context.function.operands()[index].value;
        let cell = self.get(state, CellId::Value(value));
        match self.find_accessed_range(index) {
            Some(range) => (cell.slice(range), range.bytes),
            None => (cell, self.context.function.value_type(value).bytes()),
        }
    }

    pub fn check_uses(&self, inst: Inst, state: &State) -> Result<(), CheckError> {
        let indexes = self.context.function.inst(inst).use_indexes();
        for (index, value, location) in self.iter_operand_locations(indexes) {
            let (location, actual) = match self.find_accessed_range(index) {
                Some(range) => self.read_byte_range(state, location, range),
                None => (location, self.get(state, CellId::Location(location))),
            };
            let (expected, bytes) = self.get_used_cell(state, index);
            if !actual.has_same_start(expected) || actual.bytes < bytes {
                return Err(self.explain_wrong_read(
                    state,
                    inst,
                    value,
                    location,
                    [actual, expected],
                ));
            }
        }
        Ok(())
    }

    /// The existing contents that `inst` gives its def `value`, if it does not compute new ones.
    fn find_copied_cell(&self, state: &State, inst: Inst, value: Value) -> Option<Cell> {
        let function = self.context.function;
        let instruction = function.inst(inst);
        if instruction.kind == InstKind::Copy {
            let (cell, bytes) = self.get_used_cell(state, instruction.use_indexes().start);
            // The extra bytes of a widening copy are not those of the source's symbol.
            (function.value_type(value).bytes() <= bytes).then_some(cell)
        } else if instruction.kind == InstKind::Entry {
            let register = function.precolor(value)?;
            self.caller_values.iter().find(|entry| entry.0 == register).map(|entry| entry.1)
        } else if function.origin(inst) == InstOrigin::Synthetic(SyntheticInst::ZeroInit) {
            Some(Cell::new(self.zero_symbol, u8::MAX))
        } else {
            None
        }
    }

    pub fn apply_defs(&mut self, inst: Inst, state: &mut State) {
        let function = self.context.function;
        let instruction = function.inst(inst);
        let mut sources =
            self.iter_operand_locations(instruction.use_indexes()).map(|entry| entry.1);
        let base_source = match instruction.kind {
            InstKind::Copy
                if self.find_accessed_range(instruction.use_indexes().start).is_none() =>
            {
                sources.next()
            }
            InstKind::DerivePointer => {
                sources.find(|&value| function.value_type(value) == ValueType::Pointer)
            }
            _ => None,
        };
        let mut base = base_source.map(|value| self.get_base(state, value));
        for (index, value, location) in self.iter_operand_locations(instruction.def_indexes()) {
            if let (Some(range), Location::Register(register)) =
                (self.find_accessed_range(index), location)
            {
                self.write_byte_range(state, inst, (value, register), range);
                continue;
            }
            let bytes = function.value_type(value).bytes();
            let cell = match self.find_copied_cell(state, inst, value) {
                Some(source_cell) => Cell { bytes, ..source_cell },
                None => {
                    Cell::new(self.symbols.create_symbol(SymbolOrigin::Def(value, inst)), bytes)
                }
            };
            self.assign_value(state, value, cell, base.take().unwrap_or(cell));
            self.write_location(state, location, cell);
        }
    }
}
