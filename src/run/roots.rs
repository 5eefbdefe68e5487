//! Finds the pointers in an allocated frame, using only the encoded bytes of its GC maps.

use cranelift_entity::EntityRef;

use super::calls::Activation;
use super::program::FrameMetadata;
use super::report::{DerivedSlot, FrameScan, Root};
use super::trap::{Trap, TrapResult};
use super::{CellValue, Run};
use crate::allocation::gc_map::Decoder;
use crate::allocation::listing::INSTRUCTION_BYTES;
use crate::allocation::{Location, Slot};

const INVALID_MAP_HELP: &str = "a map may name only slots that hold live pointers";

impl Run {
    /// Decodes the GC map of the frame suspended at `operation`, without side effects. Rejects a
    /// map that would crash a real collector. In the result, each `new` address equals `old`.
    pub(super) fn scan_frame(
        &self,
        activation: &Activation,
        operation: usize,
        metadata: &FrameMetadata,
    ) -> TrapResult<FrameScan> {
        let span = self.find_source_span(activation, operation);
        let make_map_error = |problem: String, slot: Option<Slot>| {
            let number = self.memory.heap.collection_count + 1;
            let message = format!("has a GC map that stops collection {number}: {problem}");
            let trap =
                Trap::new(message, INVALID_MAP_HELP).with_operand(None, slot.map(Location::Slot));
            trap.with_source_position(activation.function, span)
        };
        let maps = Decoder::new(&metadata.map_bytes)
            .map_err(|error| make_map_error(error.to_string(), None))?;
        let return_address = self.program.positions[operation].address + INSTRUCTION_BYTES;
        let row = metadata.rows.get(&return_address).copied();
        let site = row.map(|row| maps.decode_site(row)).unwrap_or_default();
        let bits = row.map(|row| {
            (0..maps.layout.root_slot_count).map(|word| maps.is_root(row, word)).collect()
        });

        let make_slot_error = |slot: Slot, role: &str, reason: String| {
            let name = metadata.frame.slots[slot].name();
            make_map_error(format!("it names {name} as {role}, but {reason}"), Some(slot))
        };
        let get_cell = |slot: Slot| self.cells[activation.base + slot.index()];
        let read_slot = |word: u32, role: &str| {
            let slot = metadata.frame.find_slot_at_word(word).ok_or_else(|| {
                make_map_error(
                    format!("it names word {word} of the frame, where no slot starts"),
                    None,
                )
            })?;
            let bits = get_cell(slot)
                .bits()
                .map_err(|poison| make_slot_error(slot, role, poison.to_string()))?;
            Ok((slot, bits as u64))
        };

        let mut roots = Vec::new();
        for &word in &site.roots {
            let (slot, old) = read_slot(word, "a root")?;
            if old != 0 && self.memory.heap.space.find_object(old).is_none() {
                let reason = match self.inspect_cell(get_cell(slot)) {
                    CellValue::Stale { outcome: Some(outcome), .. } => {
                        format!("that is stale: {outcome}")
                    }
                    content => format!("that holds {content}, which is in no object"),
                };
                return Err(make_slot_error(slot, "a root", reason));
            }
            roots.push(Root { slot, old, new: old });
        }
        let mut derived = Vec::new();
        for &(word, base_word) in &site.derived {
            let ((slot, old), (base, _)) =
                (read_slot(word, "derived")?, read_slot(base_word, "a base")?);
            if site.roots.binary_search(&word).is_ok() {
                return Err(make_slot_error(slot, "derived", "also as a root".to_owned()));
            }
            derived.push(DerivedSlot { slot, base, old, offset: 0, new: old });
        }
        let (function, line, bits) = (activation.function, span.line, bits.unwrap_or_default());
        Ok(FrameScan { function, line, return_address, row, bits, roots, derived })
    }
}
