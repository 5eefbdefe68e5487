//! The transfer functions of moves, instructions and phis.

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashMap;

use super::gc_maps::DecodedMaps;
use super::keys::{CellId, Key, KeyMap};
use super::liveness::LivePointer;
use super::state::{Cell, State, StateArena};
use super::symbols::{Symbol, SymbolOrigin, SymbolTable};
use super::{CheckContext, CheckError, structure};
use crate::allocation::{Allocation, Location, Move, MoveSource, Slot, SlotData};
use crate::ir::{
    Block, Constant, Edge, Inst, OpcodeKind, OperandConstraint, PhiInput, Value, ValueType,
};
use crate::support::lists::EntityLists;
use crate::target::{PRESERVED_BYTES, Register, RegisterSet};

/// Symbolically executes code that has passed [`structure::check_structure`].
pub struct SymbolicExecutor<'a> {
    pub context: CheckContext<'a>,
    pub maps: &'a DecodedMaps,
    pub live_pointers: &'a EntityLists<Inst, LivePointer>,
    pub symbols: SymbolTable,
    pub states: StateArena,
    keys: KeyMap,
    /// The most recent cell of each block-local value.
    locals: Vec<Cell>,
    overlapping_slots: Option<[Slot; 2]>,
    /// Constants with the same text share a symbol.
    constants: SecondaryMap<Constant, Symbol>,
    pub zero_symbol: Symbol,
    /// The caller's value in each callee-saved register.
    pub caller_values: Vec<(Register, Cell)>,
    /// The registers that are read anywhere. Clobbers of other registers can be skipped.
    read_registers: RegisterSet,
}

impl<'a> SymbolicExecutor<'a> {
    pub fn new(
        context: CheckContext<'a>,
        maps: &'a DecodedMaps,
        live_pointers: &'a EntityLists<Inst, LivePointer>,
        overlapping_slots: Option<[Slot; 2]>,
    ) -> Self {
        let mut symbols = SymbolTable::new(context.function.operands().len());
        let zero_symbol = symbols.create_symbol(SymbolOrigin::Zero);
        let mut symbols_by_text = FxHashMap::from_iter([("0", zero_symbol)]);
        let mut constants = SecondaryMap::new();
        for constant in structure::iter_phi_constants(context.function) {
            constants[constant] = *symbols_by_text
                .entry(context.function.constant_text(constant))
                .or_insert_with(|| symbols.create_symbol(SymbolOrigin::Constant(constant)));
        }
        let create_caller_value = |register| {
            let symbol = symbols.create_symbol(SymbolOrigin::Caller(register));
            (
                register,
                Cell::new(symbol, PRESERVED_BYTES.min(context.machine.register_bytes(register))),
            )
        };
        let caller_values =
            context.machine.callee_saved().iter().map(create_caller_value).collect();
        let Allocation { operands, moves_before, edge_moves, .. } = context.allocation;
        let sources =
            moves_before.items().iter().chain(edge_moves.items()).map(|mov| mov.from.location());
        let mut read_registers = context.machine.callee_saved();
        for location in operands.iter().copied().chain(sources) {
            match location {
                Some(Location::Register(register)) if register.is_full() => {
                    read_registers.insert(register)
                }
                Some(Location::Register(alias)) => {
                    read_registers = read_registers.union(context.machine.full_registers(alias))
                }
                _ => {}
            }
        }
        let (keys, locals) =
            (KeyMap::new(context), vec![Cell::default(); context.function.values().len()]);
        let states = StateArena::new(keys.count);
        Self {
            context,
            maps,
            live_pointers,
            symbols,
            states,
            keys,
            locals,
            overlapping_slots,
            constants,
            zero_symbol,
            caller_values,
            read_registers,
        }
    }

    /// The state before the entry, in which only the callee-saved registers hold anything.
    pub fn build_initial_state(&mut self) -> State {
        let mut state = State::default();
        for (register, cell) in self.caller_values.clone() {
            self.set(&mut state, CellId::Location(Location::Register(register)), cell);
        }
        state
    }

    #[inline]
    pub fn get(&self, state: &State, owner: CellId) -> Cell {
        match self.keys.get(owner) {
            Key::InState(key) => self.states.get(state, key),
            Key::Register(register) => self.read_register(state, register),
            Key::Local(value) => self.locals[value.index()],
        }
    }

    #[inline]
    pub fn set(&mut self, state: &mut State, owner: CellId, cell: Cell) {
        match self.keys.get(owner) {
            Key::InState(key) => self.states.set(state, key, cell),
            Key::Register(register) => self.write_register(state, register, cell),
            Key::Local(value) => self.locals[value.index()] = cell,
        }
    }

    /// Clears the local values of `block`, whose symbols are about to be removed.
    pub fn clear_locals(&mut self, block: Block) {
        let function = self.context.function;
        for operand in &function.operands()[function.get_block_operand_range(block)] {
            self.locals[operand.value.index()] = Cell::default();
        }
    }

    pub fn write_location(&mut self, state: &mut State, location: Location, cell: Cell) {
        let Location::Slot(slot) = location else {
            return self.set(state, CellId::Location(location), cell);
        };
        let capacity = structure::get_location_capacity(self.context, location);
        self.set(state, CellId::Location(location), cell.truncate_to_size(capacity));
        if let Some([a, b]) = self.overlapping_slots
            && (slot == a || slot == b)
        {
            let other = Location::Slot(if slot == a { b } else { a });
            let clobbered_cell = self.create_clobbered_cell(SymbolOrigin::Overlap(slot));
            self.set(state, CellId::Location(other), clobbered_cell);
        }
        let slots = &self.context.allocation.frame.slots;
        if slots[slot].kind.is_argument() {
            // Argument slots are sorted, and a 16-byte slot overlaps at most two others.
            let (data, adjacent_indexes) =
                (slots[slot], slot.index().saturating_sub(2)..slots.len().min(slot.index() + 3));
            for other in adjacent_indexes.map(Slot::new).filter(|&other| other != slot) {
                let SlotData { kind, offset, bytes, .. } = slots[other];
                if kind == data.kind
                    && offset < data.offset + data.bytes
                    && data.offset < offset + bytes
                {
                    let clobbered_cell = self.create_clobbered_cell(SymbolOrigin::Overlap(slot));
                    self.set(state, CellId::Location(Location::Slot(other)), clobbered_cell);
                }
            }
        }
    }

    /// Creates a cell whose symbol equals that of no value.
    pub fn create_clobbered_cell(&mut self, origin: SymbolOrigin) -> Cell {
        Cell::new(self.symbols.create_symbol(origin), u8::MAX)
    }

    fn make_constant_cell(&self, constant: Constant) -> Cell {
        Cell::new(self.constants[constant], u8::MAX)
    }

    /// The base that a copy of `value` inherits. An integer cast to a pointer is its own base.
    pub fn get_base(&self, state: &State, value: Value) -> Cell {
        match self.context.function.value_type(value) {
            ValueType::Pointer => self.get(state, CellId::BaseOf(value)),
            _ => self.get(state, CellId::Value(value)),
        }
    }

    pub fn assign_value(&mut self, state: &mut State, value: Value, cell: Cell, base: Cell) {
        let value_type = self.context.function.value_type(value);
        // Safepoints identify a pointer by its symbol alone, so it cannot be an inner part of one.
        let is_trackable = value_type != ValueType::Pointer || cell.offset == 0;
        let cell = if is_trackable { cell } else { Cell::default() };
        self.set(state, CellId::Value(value), cell.truncate_to_size(value_type.bytes()));
        if value_type == ValueType::Pointer {
            self.set(state, CellId::BaseOf(value), base.truncate_to_size(value_type.bytes()));
        }
    }

    fn apply_moves(&mut self, state: &mut State, moves: &[Move]) {
        for mov in moves {
            let cell = match mov.from {
                MoveSource::Location(location) => self.get(state, CellId::Location(location)),
                MoveSource::Constant(constant) => self.make_constant_cell(constant),
            };
            self.write_location(state, mov.to, cell);
        }
    }

    /// Applies the moves of `edge`, then its phis in parallel. A phi needs no check of its own: if
    /// its input is not in the result's location, a use of the result fails.
    pub fn execute_edge(&mut self, edge: Edge, state: &mut State) {
        if self.context.function.is_abnormal_edge(edge) {
            self.apply_abnormal_edge(edge, state);
        }
        self.apply_moves(state, &self.context.allocation.edge_moves[edge]);
        let read_phi_input = |(result, input)| match input {
            PhiInput::Value(value) => {
                (result, self.get(state, CellId::Value(value)), self.get_base(state, value))
            }
            PhiInput::Constant(id) => {
                (result, self.make_constant_cell(id), self.make_constant_cell(id))
            }
        };
        let assignments: Vec<_> =
            self.context.function.edge_copies(edge).map(read_phi_input).collect();
        for (result, cell, base) in assignments {
            self.assign_value(state, result, cell, base);
        }
    }

    pub fn execute_block(&mut self, block: Block, state: &mut State) -> Result<(), CheckError> {
        let CheckContext { function, allocation, .. } = self.context;
        for inst in function.block_insts(block) {
            self.apply_moves(state, &allocation.moves_before[inst]);
            self.check_uses(inst, state)?;
            let kind = function.inst(inst).kind;
            if kind.is_safepoint() {
                self.apply_safepoint(inst, state)?;
            }
            if function.opcode_kind(inst) == OpcodeKind::Return {
                self.check_callee_saved(inst, state)?;
            }
            self.apply_clobbers(inst, state);
            self.apply_defs(inst, state);
        }
        Ok(())
    }

    fn apply_clobbers(&mut self, inst: Inst, state: &mut State) {
        let CheckContext { function, machine, allocation } = self.context;
        let (clobbers, is_call) =
            (function.compute_actual_clobbers(inst, machine), function.inst(inst).kind.is_call());
        if clobbers.is_empty() && !is_call {
            return;
        }
        let clobbered_cell = self.create_clobbered_cell(SymbolOrigin::Clobber(inst));
        // A callee may overwrite its stack arguments.
        let use_locations = self
            .iter_operand_locations(function.inst(inst).use_indexes())
            .map(|(.., location)| location);
        let arguments = use_locations.filter(|location| {
            location.slot().is_some_and(|slot| allocation.frame.slots[slot].kind.is_argument())
        });
        for location in clobbers
            .intersection(self.read_registers)
            .iter()
            .map(Location::Register)
            .chain(arguments)
        {
            self.set(state, CellId::Location(location), clobbered_cell);
        }
        if is_call {
            let partly_clobbered = function.get_clobber_mask(inst, machine).partly_clobbered;
            for register in partly_clobbered.intersection(self.read_registers).iter() {
                self.truncate_register(state, register);
            }
        }
    }

    /// Checks that the callee-saved registers hold the caller's values at the return `inst`.
    /// A precolored register that the return uses in place is exempt.
    fn check_callee_saved(&self, inst: Inst, state: &State) -> Result<(), CheckError> {
        let function = self.context.function;
        for &(register, cell) in &self.caller_values {
            let location = Location::Register(register);
            let mut uses = self.iter_operand_locations(function.inst(inst).use_indexes());
            if self.get(state, CellId::Location(location)) != cell
                && !uses.any(|(_, value, from)| {
                    from == location && function.precolor(value) == Some(register)
                })
            {
                return Err(self.explain_unpreserved_register(state, inst, location));
            }
        }
        Ok(())
    }

    /// The index, value and location of each operand among `indexes` that has a location.
    #[inline]
    pub fn iter_operand_locations(
        &self,
        indexes: std::ops::Range<usize>,
    ) -> impl Iterator<Item = (usize, Value, Location)> + use<'a> {
        let CheckContext { function, allocation, .. } = self.context;
        indexes.filter_map(move |index| {
            let operand = function.operands()[index];
            let location = allocation.operands[index]?;
            let is_accessed = operand.constraint != OperandConstraint::KeepAlive;
            is_accessed.then_some((index, operand.value, location))
        })
    }
}
