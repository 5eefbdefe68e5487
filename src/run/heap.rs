//! The managed heap and its Cheney copying collector.

use std::collections::VecDeque;

use super::cell::Cell;
use super::memory::{HEAP_BASE, WORD_BYTES, find_region_start};
use super::report::{GcOutcome, ObjectId};
use super::segment::MemorySegment;
use crate::support::limits;

/// The alignment of each semispace, which makes a relocation easy to see in an address.
const SPACE_ALIGNMENT: u64 = 0x1000;

#[derive(Clone, Copy)]
pub struct Object {
    pub identity: ObjectId,
    pub address: u64,
    pub bytes: u32,
}

impl Object {
    pub fn end(self) -> u64 {
        self.address + u64::from(self.bytes)
    }

    pub fn make_pointer(self, address: u64) -> Cell {
        Cell::Pointer { address, object: self.address, bytes: self.bytes }
    }
}

/// Includes one word of padding, so that a one-past-the-end pointer identifies its object.
pub fn compute_padded_size(bytes: u32) -> u64 {
    u64::from(bytes).next_multiple_of(WORD_BYTES) + WORD_BYTES
}

#[derive(Clone, Default)]
pub struct Semispace {
    pub segment: MemorySegment,
    /// In order of address.
    pub objects: Vec<Object>,
}

impl Semispace {
    fn new(start: u64) -> Self {
        Self { segment: MemorySegment::new(start, Vec::new()), objects: Vec::new() }
    }

    fn push(&mut self, identity: ObjectId, bytes: u32) -> Object {
        let object = Object { identity, address: self.segment.end(), bytes };
        self.segment.set_end(object.address + compute_padded_size(bytes));
        self.objects.push(object);
        object
    }

    fn find_object_index(&self, address: u64) -> Option<usize> {
        let index =
            self.objects.partition_point(|object| object.address <= address).checked_sub(1)?;
        (address <= self.objects[index].end()).then_some(index)
    }

    /// The object that contains `address` or ends at it.
    pub fn find_object(&self, address: u64) -> Option<Object> {
        self.find_object_index(address).map(|index| self.objects[index])
    }

    /// The size of the segment plus the object table.
    pub fn compute_accounted_bytes(&self) -> u64 {
        self.segment.len() + self.objects.len() as u64 * OBJECT_ENTRY_BYTES
    }
}

/// Accounted size of an [`Object`]. Fixed, so that every host reaches the limit at the same step.
pub const OBJECT_ENTRY_BYTES: u64 = 24;

#[derive(Clone)]
pub struct Heap {
    pub space: Semispace,
    /// The size of the space beyond which the next `new` collects.
    pub capacity: u64,
    pub collection_count: u64,
    allocation_count: u64,
    /// The most recent outcomes. Addresses increase monotonically, so these are sorted by `from`.
    history: VecDeque<GcOutcome>,
}

impl Heap {
    pub fn new(capacity: u64) -> Self {
        let history = VecDeque::new();
        Self {
            space: Semispace::new(HEAP_BASE),
            capacity,
            collection_count: 0,
            allocation_count: 0,
            history,
        }
    }

    pub fn allocate(&mut self, bytes: u32) -> Object {
        self.allocation_count += 1;
        self.space.push(ObjectId(self.allocation_count), bytes)
    }

    /// Whether `address` is in the from-space of an earlier collection.
    pub fn is_stale(&self, address: u64) -> bool {
        (HEAP_BASE..self.space.segment.start()).contains(&address)
    }

    /// The outcome for the object that was at `address`, or `None` if it is no longer in `history`.
    pub fn find_outcome(&self, address: u64) -> Option<GcOutcome> {
        let index =
            self.history.partition_point(|outcome| outcome.from <= address).checked_sub(1)?;
        Some(self.history[index])
            .filter(|outcome| address <= outcome.from + u64::from(outcome.bytes))
    }

    /// Formats [`Self::find_outcome`] as a clause of an error message.
    pub fn describe_outcome(&self, address: u64) -> String {
        let describe_unknown_object =
            || "a collection has since moved or freed what was there".to_owned();
        self.find_outcome(address)
            .map_or_else(describe_unknown_object, |outcome| outcome.to_string())
    }

    pub fn begin_evacuation(&mut self) -> Evacuation {
        let from = std::mem::take(&mut self.space);
        let start = find_region_start((from.segment.end() + 1).next_multiple_of(SPACE_ALIGNMENT));
        Evacuation {
            forwarding_table: vec![None; from.objects.len()],
            from,
            to: Semispace::new(start),
        }
    }

    /// Copies all objects reachable from to-space, and calls `record` with each object's outcome.
    pub fn finish_evacuation(
        &mut self,
        mut evacuation: Evacuation,
        line: u32,
        mut record: impl FnMut(GcOutcome),
    ) {
        evacuation.scan_to_space();
        self.collection_count += 1;
        let Evacuation { from, to, forwarding_table } = evacuation;
        for (Object { identity, address, bytes }, copy) in
            from.objects.into_iter().zip(forwarding_table)
        {
            let to = copy.map(|index| to.objects[index as usize].address);
            let outcome = GcOutcome {
                identity,
                bytes,
                from: address,
                to,
                collection: self.collection_count,
                line,
            };
            if self.history.len() == limits::MAX_RECORDED_RELOCATIONS {
                self.history.pop_front();
            }
            self.history.push_back(outcome);
            record(outcome);
        }
        self.space = to;
    }
}

/// The state of a collection in progress.
pub struct Evacuation {
    from: Semispace,
    to: Semispace,
    /// For each object of `from`, its index in `to`.
    forwarding_table: Vec<Option<u32>>,
}

impl Evacuation {
    /// Copies the object at `address` and returns the new address, or `address` if there is none.
    pub fn forward(&mut self, address: u64) -> u64 {
        let Some(index) = self.from.find_object_index(address) else { return address };
        let old = self.from.objects[index];
        let copy = *self.forwarding_table[index].get_or_insert_with(|| {
            let (new, bytes) = (self.to.push(old.identity, old.bytes), old.bytes.into());
            let (from, to) = (&self.from.segment, &mut self.to.segment);
            to.write(new.address, bytes).copy_from_slice(from.read(old.address, bytes));
            for field in from.find_pointers(old.address, bytes) {
                to.set_pointer(field - old.address + new.address, from.read_word(field));
            }
            self.to.objects.len() as u32 - 1
        });
        address - old.address + self.to.objects[copy as usize].address
    }

    /// The new address of the object that started at `object`, if it has been copied.
    pub fn find_forwarded_address(&self, object: u64) -> Option<u64> {
        let copy = self.forwarding_table[self.from.find_object_index(object)?]?;
        Some(self.to.objects[copy as usize].address)
    }

    /// Cheney scan: to-space is the queue. Forwarding a pointer may append more objects.
    fn scan_to_space(&mut self) {
        let mut field = self.to.segment.start();
        while field < self.to.segment.start() + self.to.segment.pointer_scan_bytes() {
            if self.to.segment.is_pointer(field) {
                let pointer = self.forward(self.to.segment.read_word(field));
                self.to.segment.set_pointer(field, pointer);
            }
            field += WORD_BYTES;
        }
    }
}
