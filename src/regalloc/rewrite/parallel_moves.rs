//! Sequentializes parallel moves.
//!
//! Each location is written at most once. After all moves whose destination has no pending reader
//! are emitted, each remaining location has one reader and one writer: only simple cycles remain.

use cranelift_entity::EntityRef;

use crate::allocation::{Frame, Location, Move, MoveSource, Slot, SlotKind};
use crate::ir::{Function, Value, ValueType};
use crate::support::count_work;
use crate::target::{MAX_BANKS, REGISTER_LIMIT, Register, RegisterSet};
use crate::trace::{DetailEvent, EventSink};

#[derive(Clone, Copy, Debug)]
pub struct PendingMove {
    pub value: Value,
    pub value_type: ValueType,
    pub from: MoveSource,
    pub to: Location,
}

/// The registers and frame from which the resolver may take temporaries.
pub struct ScratchContext<'a> {
    pub frame: &'a mut Frame,
    pub registers: RegisterSet,
    /// Computes the members of `registers` that hold no live value. Lazy because rarely needed.
    pub find_free_registers: &'a dyn Fn() -> RegisterSet,
}

#[derive(Clone, Copy, Default)]
struct LocationState {
    reader_count: u32,
    /// The index of the pending move that writes this location.
    writer: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum ScratchPurpose {
    Cycle,
    Scavenge,
}

pub struct ParallelMoveResolver {
    allow_scratch_register: bool,
    /// For each bank, the size of a slot that can save any value of this function.
    max_value_bytes: [u8; MAX_BANKS],
    scratch_slots: Vec<(ScratchPurpose, u8, Slot)>,
    /// Indexed by [`get_location_index`]. All entries have the default value between calls.
    location_states: Vec<LocationState>,
}

fn get_location_index(location: Location) -> usize {
    count_work();
    match location {
        Location::Register(register) => register.index(),
        Location::Slot(slot) => REGISTER_LIMIT + slot.index(),
    }
}

impl ParallelMoveResolver {
    pub fn new(function: &Function, allow_scratch_register: bool) -> Self {
        let mut max_value_bytes = [ValueType::Long.bytes(); MAX_BANKS];
        for value_type in function.distinct_value_types() {
            let bytes = &mut max_value_bytes[value_type.bank().index()];
            *bytes = value_type.bytes().max(*bytes);
        }
        Self {
            allow_scratch_register,
            max_value_bytes,
            scratch_slots: Vec::new(),
            location_states: Vec::new(),
        }
    }

    /// Appends to `output` a sequence equivalent to the parallel `moves`, which has no self-moves.
    pub fn sequentialize(
        &mut self,
        moves: &[PendingMove],
        context: &mut ScratchContext,
        output: &mut Vec<Move>,
        sink: &mut impl EventSink,
    ) {
        if are_independent(moves) {
            let to_move = |pending_move: &PendingMove| Move {
                from: pending_move.from,
                to: pending_move.to,
                value: Some(pending_move.value),
            };
            return output.extend(moves.iter().map(to_move));
        }
        self.location_states
            .resize(REGISTER_LIMIT + context.frame.slots.len(), LocationState::default());
        for (index, pending_move) in moves.iter().enumerate() {
            // An imported allocation may put equal values in one register; one move then suffices.
            if *self.location_states[get_location_index(pending_move.to)]
                .writer
                .get_or_insert(index as u32)
                != index as u32
            {
                continue;
            }
            if let Some(from) = pending_move.from.location() {
                self.location_states[get_location_index(from)].reader_count += 1;
            }
        }
        for pending_move in moves {
            self.emit_ready_chain(pending_move.to, moves, context, output, sink);
        }
        for &pending_move in moves {
            let Some(from) = pending_move.from.location() else { continue };
            if self.location_states[get_location_index(pending_move.to)].writer.take().is_some() {
                let temporary =
                    self.choose_cycle_temporary(pending_move.value_type, moves, context);
                sink.emit_detail(|| DetailEvent::CycleBroken { temporary });
                self.emit_move(
                    PendingMove { to: temporary, ..pending_move },
                    context,
                    output,
                    sink,
                );
                self.location_states[get_location_index(from)].reader_count -= 1;
                self.emit_ready_chain(from, moves, context, output, sink);
                self.emit_move(
                    PendingMove { from: MoveSource::Location(temporary), ..pending_move },
                    context,
                    output,
                    sink,
                );
            }
        }
    }

    /// Emits the move to `target` if it has no pending reader, then repeats for the source.
    fn emit_ready_chain(
        &mut self,
        mut target: Location,
        moves: &[PendingMove],
        context: &mut ScratchContext,
        output: &mut Vec<Move>,
        sink: &mut impl EventSink,
    ) {
        while self.location_states[get_location_index(target)].reader_count == 0
            && let Some(index) = self.location_states[get_location_index(target)].writer.take()
        {
            let pending_move = moves[index as usize];
            self.emit_move(pending_move, context, output, sink);
            let Some(from) = pending_move.from.location() else { break };
            self.location_states[get_location_index(from)].reader_count -= 1;
            target = from;
        }
    }

    fn choose_cycle_temporary(
        &mut self,
        value_type: ValueType,
        moves: &[PendingMove],
        context: &mut ScratchContext,
    ) -> Location {
        // Slot-to-slot moves use the first free register, so it cannot also be the cycle temporary.
        let has_slot_to_slot_move =
            || moves.iter().any(|pending_move| is_slot_to_slot(pending_move.from, pending_move.to));
        let mut free_registers = (context.find_free_registers)()
            .in_bank(value_type.bank())
            .iter()
            .filter(|_| self.allow_scratch_register);
        let (first, second) = (free_registers.next(), free_registers.next());
        match second.or_else(|| first.filter(|_| !has_slot_to_slot_move())) {
            Some(register) => Location::Register(register),
            None => Location::Slot(self.get_or_add_scratch_slot(
                ScratchPurpose::Cycle,
                value_type.bytes(),
                context.frame,
            )),
        }
    }

    fn get_or_add_scratch_slot(
        &mut self,
        purpose: ScratchPurpose,
        bytes: u8,
        frame: &mut Frame,
    ) -> Slot {
        let entry = self.scratch_slots.iter().find(|entry| (entry.0, entry.1) == (purpose, bytes));
        entry.map(|entry| entry.2).unwrap_or_else(|| {
            let slot = frame.add_slot(SlotKind::Scratch, bytes.into());
            self.scratch_slots.push((purpose, bytes, slot));
            slot
        })
    }

    fn emit_move(
        &mut self,
        pending_move: PendingMove,
        context: &mut ScratchContext,
        output: &mut Vec<Move>,
        sink: &mut impl EventSink,
    ) {
        let PendingMove { value, value_type, from, to } = pending_move;
        if !is_slot_to_slot(from, to) {
            return output.push(Move { from, to, value: Some(value) });
        }
        let free_register = (context.find_free_registers)().in_bank(value_type.bank()).first();
        let temporary: Register = free_register
            .or(context.registers.in_bank(value_type.bank()).first())
            .expect("every bank has an allocatable register");
        sink.emit_detail(|| DetailEvent::SlotToSlotMove {
            temporary,
            scavenged: free_register.is_none(),
        });
        let temporary_location = Location::Register(temporary);
        let move_pair = [
            Move { from, to: temporary_location, value: Some(value) },
            Move { from: MoveSource::Location(temporary_location), to, value: Some(value) },
        ];
        if free_register.is_some() {
            return output.extend(move_pair);
        }
        let bytes = self.max_value_bytes[value_type.bank().index()];
        let emergency_slot = Location::Slot(self.get_or_add_scratch_slot(
            ScratchPurpose::Scavenge,
            bytes,
            context.frame,
        ));
        let restore = Move {
            from: MoveSource::Location(emergency_slot),
            to: temporary_location,
            value: None,
        };
        // Consecutive slot-to-slot moves share one save and restore of the scavenged register.
        if output.pop_if(|last| *last == restore).is_none() {
            output.push(Move {
                from: MoveSource::Location(temporary_location),
                to: emergency_slot,
                value: None,
            });
        }
        output.extend(move_pair);
        output.push(restore);
    }
}

/// Whether `moves` can be emitted in any order. Locations are hashed to 64 bits for registers and
/// 64 for slots, so false negatives are possible.
fn are_independent(moves: &[PendingMove]) -> bool {
    let get_location_bit = |location| match location {
        Location::Register(register) => 1u128 << (register.index() % 64),
        Location::Slot(slot) => 1 << (64 + slot.index() % 64),
    };
    let mut read_mask = 0;
    let mut write_mask = 0;
    for pending_move in moves {
        if is_slot_to_slot(pending_move.from, pending_move.to)
            || write_mask & get_location_bit(pending_move.to) != 0
        {
            return false;
        }
        read_mask |= pending_move.from.location().map_or(0, get_location_bit);
        write_mask |= get_location_bit(pending_move.to);
    }
    read_mask & write_mask == 0
}

pub fn is_slot_to_slot(from: MoveSource, to: Location) -> bool {
    from.location().and_then(Location::slot).is_some() && to.slot().is_some()
}
