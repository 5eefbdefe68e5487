//! The stack frame: its slots and the values assigned to them.

use cranelift_entity::{PrimaryMap, SecondaryMap, packed_option::PackedOption};
use serde::{Deserialize, Serialize};

use super::{Location, Move};
use crate::ir::{SlotPool, Value, id};
use crate::support::lists::EntityLists;

/// GC maps count the frame in words of this size.
pub const WORD_BYTES: u32 = 8;

id! {
    /// A stack slot.
    Slot, "slot"
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum SlotKind {
    SlotPool(SlotPool),
    /// Holds a value only in the middle of one parallel move.
    Scratch,
    /// Holds the caller's content of a callee-saved register.
    Saved,
    /// Stack arguments of calls, at the lowest offsets of the frame.
    Outgoing,
    /// The function's own stack arguments. Offsets are relative to the top of the caller's frame.
    Incoming,
}

impl SlotKind {
    /// Describes a slot of this kind that has no value assigned to it.
    pub fn description(self) -> &'static str {
        match self {
            SlotKind::SlotPool(_) | SlotKind::Scratch => "scratch",
            SlotKind::Saved => "a callee-saved register",
            SlotKind::Outgoing => "an argument for a callee",
            SlotKind::Incoming => "an argument, in the caller's frame",
        }
    }

    /// Argument slots overlap where calls lay their arguments out differently.
    pub fn is_argument(self) -> bool {
        matches!(self, SlotKind::Outgoing | SlotKind::Incoming)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SlotData {
    pub kind: SlotKind,
    /// The position among the slots of its kind.
    pub number: u32,
    /// Bytes from the top of the frame.
    pub offset: u32,
    pub bytes: u32,
}

impl SlotData {
    pub fn name(&self) -> String {
        let prefix = match self.kind {
            SlotKind::SlotPool(SlotPool::Pointer) => "ptr",
            SlotKind::SlotPool(SlotPool::Scalar) => "sc",
            SlotKind::SlotPool(SlotPool::Wide) => "wide",
            SlotKind::Scratch => "tmp",
            SlotKind::Saved => "save",
            SlotKind::Outgoing => return format!("out{}", self.word_index()),
            SlotKind::Incoming => return format!("in{}", self.word_index()),
        };
        format!("{prefix}{}", self.number)
    }

    /// The word index that identifies this slot in GC maps.
    pub fn word_index(&self) -> u32 {
        self.offset / WORD_BYTES
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Frame {
    /// The argument slots, and then the others in order of offset.
    pub slots: PrimaryMap<Slot, SlotData>,
    spill_slots: SecondaryMap<Value, PackedOption<Slot>>,
    /// The names of the slots from [`Self::add_named_slot`], indexed by slot.
    slot_names: Vec<String>,
    /// How many slots there are of each pool, and then of each other kind.
    counts: [u32; 7],
    outgoing_bytes: u32,
    /// The stack pointer alignment that the machine requires.
    stack_alignment: u32,
}

impl Frame {
    /// A frame that has only argument slots, each given as its kind, offset and size.
    pub fn new(stack_alignment: u32, mut arguments: Vec<(SlotKind, u32, u32)>) -> Self {
        arguments.sort();
        arguments.dedup();
        let mut frame = Self { stack_alignment, ..Self::default() };
        for (kind, offset, bytes) in arguments {
            frame.push_slot(kind, offset, bytes);
            if kind == SlotKind::Outgoing {
                frame.outgoing_bytes = frame.outgoing_bytes.max(offset + bytes);
            }
        }
        frame
    }

    /// Extends the area for stack arguments to `bytes`, for those that have no slot: constants and
    /// the contents of aggregates. The frame must have no locals yet.
    pub fn reserve_outgoing_bytes(&mut self, bytes: u32) {
        self.outgoing_bytes = self.outgoing_bytes.max(bytes);
    }

    pub fn find_argument_slot(&self, key: (SlotKind, u32, u32)) -> Option<Slot> {
        let arguments = &self.slots.as_values_slice()[..self.find_first_local_index()];
        let index =
            arguments.binary_search_by_key(&key, |slot| (slot.kind, slot.offset, slot.bytes));
        index.ok().map(|index| Slot::from_u32(index as u32))
    }

    fn find_first_local_index(&self) -> usize {
        self.slots.as_values_slice().partition_point(|slot| slot.kind.is_argument())
    }

    /// The slots that are not for arguments.
    pub fn locals(&self) -> impl Iterator<Item = (Slot, &SlotData)> + Clone {
        (self.find_first_local_index()..self.slots.len())
            .map(|index| Slot::from_u32(index as u32))
            .map(|slot| (slot, &self.slots[slot]))
    }

    /// Whether `mov` saves or restores a callee-saved register.
    pub fn is_callee_save_move(&self, mov: Move) -> bool {
        let mut slots = mov.from.location().into_iter().chain([mov.to]).filter_map(Location::slot);
        slots.any(|slot| self.slots.get(slot).is_some_and(|data| data.kind == SlotKind::Saved))
    }

    /// Appends a slot, aligned to its own size.
    pub fn add_slot(&mut self, kind: SlotKind, bytes: u32) -> Slot {
        self.push_slot(kind, self.used_bytes().next_multiple_of(bytes), bytes)
    }

    /// Appends a slot with the name and offset that an imported allocation specifies.
    pub fn add_imported_slot(&mut self, slot: SlotData) -> Slot {
        self.counts[Self::get_count_index(slot.kind)] += 1;
        self.slots.push(slot)
    }

    /// Appends a slot of which only the name is known. Every earlier slot must be named too.
    pub fn add_named_slot(&mut self, name: &str) -> Slot {
        debug_assert_eq!(self.slot_names.len(), self.slots.len());
        self.slot_names.push(name.to_owned());
        self.add_slot(SlotKind::SlotPool(SlotPool::Scalar), WORD_BYTES)
    }

    pub fn slot_name(&self, slot: Slot) -> String {
        match self.slot_names.get(slot.as_u32() as usize) {
            Some(name) => name.clone(),
            None => self.slots[slot].name(),
        }
    }

    fn push_slot(&mut self, kind: SlotKind, offset: u32, bytes: u32) -> Slot {
        let count = &mut self.counts[Self::get_count_index(kind)];
        let number = std::mem::replace(count, *count + 1);
        self.slots.push(SlotData { kind, number, offset, bytes })
    }

    fn get_count_index(kind: SlotKind) -> usize {
        match kind {
            SlotKind::SlotPool(pool) => pool as usize,
            SlotKind::Scratch => SlotPool::ALL.len(),
            SlotKind::Saved => SlotPool::ALL.len() + 1,
            SlotKind::Outgoing => SlotPool::ALL.len() + 2,
            SlotKind::Incoming => SlotPool::ALL.len() + 3,
        }
    }

    pub fn slot_count(&self, kind: SlotKind) -> u32 {
        self.counts[Self::get_count_index(kind)]
    }

    /// Reserves capacity for `value_count` values and `slot_count` additional slots.
    pub fn reserve(&mut self, value_count: usize, slot_count: usize) {
        const SAVE_SLOT_CAPACITY: usize = 8;
        self.spill_slots.resize(value_count);
        self.slots.reserve(slot_count + SAVE_SLOT_CAPACITY);
    }

    pub fn set_spill_slot(&mut self, value: Value, slot: Slot) {
        self.spill_slots[value] = slot.into();
    }

    pub fn clear_spill_slots(&mut self) {
        self.spill_slots.clear();
    }

    /// The one slot in which `value` is kept whenever it is on the stack.
    pub fn spill_slot(&self, value: Value) -> Option<Slot> {
        self.spill_slots[value].expand()
    }

    /// The values that have a slot.
    pub fn spilled_values(&self) -> impl Iterator<Item = (Value, Slot)> {
        self.spill_slots.iter().filter_map(|(value, slot)| Some((value, slot.expand()?)))
    }

    /// Returns the values assigned to each slot.
    pub fn group_values_by_slot(&self) -> EntityLists<Slot, Value> {
        let pairs: Vec<_> = self.spilled_values().map(|(value, slot)| (slot, value)).collect();
        EntityLists::from_pairs(self.slots.len(), pairs.iter().copied())
    }

    /// The offset of the end of the last slot.
    pub fn used_bytes(&self) -> u32 {
        let last = self.slots.last().filter(|(_, slot)| !slot.kind.is_argument());
        last.map_or(self.outgoing_bytes, |(_, slot)| slot.offset + slot.bytes)
    }

    pub fn alignment(&self) -> u32 {
        self.slots
            .values()
            .map(|slot| slot.bytes)
            .fold(WORD_BYTES.max(self.stack_alignment), u32::max)
    }

    pub fn bytes(&self) -> u32 {
        self.used_bytes().next_multiple_of(self.alignment())
    }

    /// The bytes that slot sharing saves, compared with one slot per value.
    pub fn slot_sharing_savings(&self) -> u32 {
        let unshared_bytes: u32 =
            self.spilled_values().map(|(_, slot)| self.slots[slot].bytes).sum();
        let pool_slots =
            self.slots.values().filter(|slot| matches!(slot.kind, SlotKind::SlotPool(_)));
        unshared_bytes.saturating_sub(pool_slots.map(|slot| slot.bytes).sum())
    }

    /// The slot that starts at a GC map's word index.
    pub fn find_slot_at_word(&self, word_index: u32) -> Option<Slot> {
        let offset = word_index.checked_mul(WORD_BYTES)?;
        let first = self.find_first_local_index();
        let slots = &self.slots.as_values_slice()[first..];
        let index = slots.binary_search_by_key(&offset, |slot| slot.offset).ok()?;
        Some(Slot::from_u32((first + index) as u32))
    }
}
