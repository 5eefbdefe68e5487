//! The transfer function of a garbage collection, and the checks on its GC map.

use rustc_hash::FxHashMap;

use super::CheckError;
use super::executor::SymbolicExecutor;
use super::keys::CellId;
use super::state::{Cell, State};
use super::symbols::{Derivation, Symbol};
use crate::allocation::{Location, Slot, WORD_BYTES};
use crate::ir::{Inst, Value};

/// A pointer and its base. The two are equal unless the pointer is derived.
type Pointer = (Symbol, Symbol);

/// The value of a live pointer after a collection.
struct RelocatedPointer {
    cell: Cell,
    /// Whether a slot listed in the GC map holds the pointer.
    is_in_map: bool,
}

impl SymbolicExecutor<'_> {
    /// Assumes that every object moves. Copies of a pointer that the GC map does not list keep the
    /// old symbol, which makes them stale.
    pub fn apply_safepoint(
        &mut self,
        safepoint: Inst,
        state: &mut State,
    ) -> Result<(), CheckError> {
        let live = &self.live_pointers[safepoint];
        let pointers: Vec<_> =
            live.iter().map(|live| self.get_pointer(state, live.value)).collect();
        let mut relocated_pointers = FxHashMap::<Pointer, RelocatedPointer>::default();
        for &(pointer, base) in pointers.iter().flatten() {
            for from in [base, pointer] {
                relocated_pointers.entry((from, base)).or_insert_with(|| {
                    let origin = self.symbols.provenance(from).origin;
                    let symbol = self
                        .symbols
                        .create_derived(origin, Derivation::Relocated { from, safepoint });
                    RelocatedPointer { cell: Cell::new(symbol, WORD_BYTES as u8), is_in_map: false }
                });
            }
        }

        let mut updates = Vec::new();
        for &entry in self.maps.entries(safepoint) {
            let pointer = self
                .get_slot_content(state, entry.slot)
                .zip(self.get_slot_content(state, entry.base));
            let pointer = pointer.filter(|_| entry.base_is_root);
            let Some(relocated_pointer) =
                pointer.and_then(|pointer| relocated_pointers.get_mut(&pointer))
            else {
                return Err(self.explain_wrong_map_entry(state, safepoint, entry));
            };
            relocated_pointer.is_in_map = true;
            updates.push((CellId::Location(Location::Slot(entry.slot)), relocated_pointer.cell));
        }
        for (live, pointer) in live.iter().zip(pointers) {
            if !live.is_optional
                && !pointer.is_some_and(|pointer| relocated_pointers[&pointer].is_in_map)
            {
                return Err(self.explain_missing_root(state, safepoint, live.value));
            }
            if let Some((pointer, base)) = pointer {
                updates
                    .push((CellId::Value(live.value), relocated_pointers[&(pointer, base)].cell));
                updates.push((CellId::BaseOf(live.value), relocated_pointers[&(base, base)].cell));
            }
        }
        for (owner, cell) in updates {
            self.set(state, owner, cell);
        }
        Ok(())
    }

    /// Returns `None` if `value` is undefined on some path.
    pub fn get_pointer(&self, state: &State, value: Value) -> Option<Pointer> {
        let pointer = self.get(state, CellId::Value(value));
        let base = self.get(state, CellId::BaseOf(value));
        (!pointer.is_empty() && !base.is_empty()).then_some((pointer.symbol, base.symbol))
    }

    /// Returns the symbol in `slot`, if its first word is there.
    pub fn get_slot_content(&self, state: &State, slot: Slot) -> Option<Symbol> {
        let cell = self.get(state, CellId::Location(Location::Slot(slot)));
        (cell.offset == 0 && u32::from(cell.bytes) >= WORD_BYTES).then_some(cell.symbol)
    }
}
