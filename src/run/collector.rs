//! Triggers garbage collection and updates the pointers in frames.

use cranelift_entity::EntityRef;

use super::Run;
use super::cell::Cell;
use super::heap::{Evacuation, OBJECT_ENTRY_BYTES, compute_padded_size};
use super::memory::WORD_BYTES;
use super::report::{Collection, FrameScan};
use super::trap::TrapResult;
use crate::allocation::Slot;
use crate::ir::ValueType;
use crate::support::limits::MAX_REPORTED_ITEMS;

/// A collection must leave free at least the live heap size divided by this. Otherwise a program
/// near the memory limit would collect at almost every `new` before running out of memory.
const MIN_FREE_DIVISOR: u64 = 8;
/// The fuel cost of scanning one frame, block or object, expressed in bytes.
const VISIT_COST_BYTES: u64 = 128;

impl Run {
    /// `result` is a callee's return value that has not yet been written to the innermost frame.
    #[inline]
    pub(super) fn handle_safepoint(&mut self, result: Option<&mut Cell>) -> TrapResult<()> {
        if self.options.gc_stress { self.collect_garbage(result) } else { Ok(()) }
    }

    pub(super) fn collect_and_allocate(&mut self, bytes: u32) -> TrapResult<Cell> {
        let (heap, cost) = (&self.memory.heap, compute_padded_size(bytes) + OBJECT_ENTRY_BYTES);
        let is_full = heap.space.segment.len() + compute_padded_size(bytes) > heap.capacity;
        if self.options.gc_stress || is_full || !self.memory.has_capacity(cost) {
            self.collect_garbage(None)?;
            self.memory.check_capacity(
                cost + self.memory.heap.space.compute_accounted_bytes() / MIN_FREE_DIVISOR,
            )?;
        }
        self.allocate_object(bytes)
    }

    /// Never collects.
    pub(super) fn allocate_object(&mut self, bytes: u32) -> TrapResult<Cell> {
        self.memory.reserve(compute_padded_size(bytes) + OBJECT_ENTRY_BYTES)?;
        let object = self.memory.heap.allocate(bytes);
        Ok(object.make_pointer(object.address))
    }

    /// Does nothing if the heap has no objects.
    fn collect_garbage(&mut self, result: Option<&mut Cell>) -> TrapResult<()> {
        if self.memory.heap.space.objects.is_empty() {
            return Ok(());
        }
        // Decode all maps before moving objects, so that an invalid map leaves a displayable state.
        let mut scans = Vec::new();
        for (activation, operation) in self.iter_activations() {
            if let Some(metadata) = &self.program.functions[activation.function].frame_metadata {
                scans.push(self.scan_frame(activation, operation, metadata)?);
            }
        }

        let bytes_before = self.memory.heap.space.compute_accounted_bytes();
        let mut evacuation = self.memory.heap.begin_evacuation();
        for (scan, activation) in scans.iter_mut().zip(self.call_stack.iter().rev()) {
            update_slots(&mut self.cells[activation.base..], scan, &mut evacuation);
        }
        if self.program.machine.is_none() {
            self.update_values(&mut evacuation);
        }
        result.into_iter().for_each(|cell| forward_cell(cell, &mut evacuation));
        let frame_cell_count = self.cells.len() - self.call_stack[0].base;
        let mut scanned_bytes =
            WORD_BYTES * frame_cell_count as u64 + VISIT_COST_BYTES * self.call_stack.len() as u64;
        for segment in self.memory.iter_unmanaged_segments() {
            segment.update_pointers(|pointer| evacuation.forward(pointer));
            scanned_bytes += segment.pointer_scan_bytes() + VISIT_COST_BYTES;
        }

        scans.truncate(MAX_REPORTED_ITEMS);
        let (step, line) = (self.steps, self.get_current_line());
        let mut report = Collection { step, line, frames: scans, ..Collection::default() };
        let heap = &mut self.memory.heap;
        heap.finish_evacuation(evacuation, line, |outcome| {
            let (list, count) = match outcome.to {
                Some(_) => (&mut report.moved, &mut report.moved_count),
                None => (&mut report.freed, &mut report.freed_count),
            };
            *count += 1;
            list.extend((list.len() < MAX_REPORTED_ITEMS).then_some(outcome));
        });
        report.number = heap.collection_count;
        // Size the heap so that allocation before the next collection amortizes this one's work.
        let live_bytes = heap.space.segment.len();
        heap.capacity = self
            .options
            .space_bytes
            .max(2 * live_bytes + scanned_bytes.saturating_sub(self.options.space_bytes));
        let bytes_after = heap.space.compute_accounted_bytes();
        self.memory.release(bytes_before - bytes_after);
        self.memory.consume_fuel(
            scanned_bytes
                + live_bytes
                + VISIT_COST_BYTES * (report.moved_count + report.freed_count),
        );
        self.last_collection = Some(report);
        Ok(())
    }

    /// In a source program, every `p` value of every frame is a root, whether or not it is live.
    fn update_values(&mut self, evacuation: &mut Evacuation) {
        for activation in self.call_stack.iter().rev() {
            let function = &self.program.functions[activation.function].function;
            for value in
                function.values().filter(|&value| function.value_type(value) == ValueType::Pointer)
            {
                forward_cell(&mut self.cells[activation.base + value.index()], evacuation);
            }
        }
    }
}

/// Forwards the pointer in `cell`, preserving its offset from its base object.
fn forward_cell(cell: &mut Cell, evacuation: &mut Evacuation) {
    if let Cell::Pointer { address, object, .. } = cell {
        let new_object = evacuation.forward(*object);
        (*address, *object) = (address.wrapping_add(new_object - *object), new_object);
    }
}

/// Runs the GC map's three passes (subtract bases, forward roots, add bases) on raw slot bits.
fn update_slots(frame: &mut [Cell], scan: &mut FrameScan, evacuation: &mut Evacuation) {
    let read_slot_bits =
        |frame: &[Cell], slot: Slot| frame[slot.index()].bits().unwrap_or_default() as u64;
    for derived in &mut scan.derived {
        let offset = derived.old.wrapping_sub(read_slot_bits(frame, derived.base));
        derived.offset = offset.cast_signed();
        set_bits(&mut frame[derived.slot.index()], offset);
    }
    for root in &mut scan.roots {
        root.new = evacuation.forward(root.old);
        set_bits(&mut frame[root.slot.index()], root.new);
    }
    for derived in &mut scan.derived {
        derived.new = read_slot_bits(frame, derived.base).wrapping_add_signed(derived.offset);
        set_bits(&mut frame[derived.slot.index()], derived.new);
    }

    // A pointer whose offset within its object changed keeps the old object, and so becomes stale.
    let roots = scan.roots.iter().map(|root| (root.slot, root.old));
    for (slot, old) in roots.chain(scan.derived.iter().map(|derived| (derived.slot, derived.old))) {
        if let Cell::Pointer { address, object, .. } = &mut frame[slot.index()]
            && let Some(copy) = evacuation.find_forwarded_address(*object)
            && address.wrapping_sub(copy) == old.wrapping_sub(*object)
        {
            *object = copy;
        }
    }
}

fn set_bits(cell: &mut Cell, new_bits: u64) {
    match cell {
        Cell::Number { bits, .. }
        | Cell::Wide { low: bits, .. }
        | Cell::Pointer { address: bits, .. } => {
            *bits = new_bits;
        }
        Cell::Poison(_) => {}
    }
}
