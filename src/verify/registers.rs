//! Reads and writes registers in the abstract state, which has one cell for each register unit.

use super::executor::SymbolicExecutor;
use super::keys::CellId;
use super::state::{Cell, State};
use super::symbols::SymbolOrigin;
use crate::allocation::Location;
use crate::ir::{Inst, Value};
use crate::target::{ByteRange, PRESERVED_BYTES, Register};

impl SymbolicExecutor<'_> {
    /// The longest run of consecutive bytes of one symbol that starts at the low end of `register`.
    #[inline]
    pub fn read_register(&self, state: &State, register: Register) -> Cell {
        let units = self.context.machine.units(register);
        let mut content = self.states.get(state, units[0].index.into());
        let mut position = units[0].bytes;
        for unit in &units[1..] {
            let cell = self.states.get(state, unit.index.into());
            if content.bytes != position || !cell.is_continuation_of(content) {
                break;
            }
            content.bytes += cell.bytes;
            position += unit.bytes;
        }
        content
    }

    /// Distributes `cell` over the units of `register`, and destroys those that the write clears.
    #[inline]
    pub fn write_register(&mut self, state: &mut State, register: Register, cell: Cell) {
        let machine = self.context.machine;
        let mut offset = 0;
        for unit in machine.units(register) {
            let part = cell.slice(ByteRange { offset, bytes: unit.bytes });
            self.states.set(state, unit.index.into(), part);
            offset += unit.bytes;
        }
        for unit in machine.cleared_units(register) {
            let clobbered_cell = self.create_clobbered_cell(SymbolOrigin::SubRegister(register));
            self.states.set(state, unit.index.into(), clobbered_cell.truncate_to_size(unit.bytes));
        }
    }

    /// Invalidates all but the low [`PRESERVED_BYTES`] of `register`.
    pub fn truncate_register(&mut self, state: &mut State, register: Register) {
        let mut remaining_bytes = PRESERVED_BYTES;
        for unit in self.context.machine.units(register) {
            let cell = self.states.get(state, unit.index.into());
            if cell.bytes > remaining_bytes {
                self.states.set(state, unit.index.into(), cell.truncate_to_size(remaining_bytes));
            }
            remaining_bytes = remaining_bytes.saturating_sub(unit.bytes);
        }
    }

    /// The location that holds the bytes `range` of a value in `location`, and their contents.
    pub fn read_byte_range(
        &self,
        state: &State,
        location: Location,
        range: ByteRange,
    ) -> (Location, Cell) {
        match location {
            Location::Register(register) => {
                let sub_register = self.get_sub_register(register, range);
                (Location::Register(sub_register), self.read_register(state, sub_register))
            }
            Location::Slot(_) => {
                (location, self.get(state, CellId::Location(location)).slice(range))
            }
        }
    }

    /// `inst` replaces the bytes `range` of `value`, which is in `register`. The value gets a new
    /// symbol, so every other copy of it becomes stale. Its other bytes stay valid only in those
    /// units of `register` that held them.
    pub fn write_byte_range(
        &mut self,
        state: &mut State,
        inst: Inst,
        (value, register): (Value, Register),
        range: ByteRange,
    ) {
        let old_cell = self.get(state, CellId::Value(value));
        let symbol = self.symbols.create_symbol(SymbolOrigin::Def(value, inst));
        let new = Cell::new(symbol, self.context.function.value_type(value).bytes());
        let mut offset = 0;
        for unit in self.context.machine.units(register) {
            let unit_range = ByteRange { offset, bytes: unit.bytes };
            let actual = self.states.get(state, unit.index.into());
            let expected = old_cell.slice(unit_range);
            if !expected.is_empty() && actual.has_same_start(expected) {
                let renamed_cell =
                    new.slice(unit_range).truncate_to_size(actual.bytes.min(expected.bytes));
                self.states.set(state, unit.index.into(), renamed_cell);
            }
            offset += unit.bytes;
        }
        self.write_register(state, self.get_sub_register(register, range), new.slice(range));
        self.set(state, CellId::Value(value), new);
    }

    fn get_sub_register(&self, register: Register, range: ByteRange) -> Register {
        let sub_register = self.context.machine.find_sub_register(register, range);
        sub_register.expect("`check_structure` has verified that the sub-register exists")
    }
}
