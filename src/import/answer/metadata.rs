//! Replaces the parts of an allocation that the checker ignores, and that views and scores read,
//! with what its code does: the segments, the spill slots and the values that the moves name.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashSet;

use super::occupancy::{MoveSite, ValueFlow};
use crate::allocation::{Allocation, Frame, Location, Move, Segment, SlotKind};
use crate::analysis::Numbering;
use crate::ir::{Function, OperandConstraint, Point, Range, Value};
use crate::support::lists::EntityLists;

pub fn derive_metadata(
    function: &Function,
    numbering: Numbering,
    flow: &ValueFlow,
    allocation: &mut Allocation,
) {
    allocation.segments = build_segments(function, numbering, flow, allocation);
    assign_spill_slots(function, flow, &mut allocation.frame);

    let mut phi_related_pairs = FxHashSet::default();
    for (_, result, input) in function.all_edge_copies() {
        phi_related_pairs
            .extend(input.value().into_iter().flat_map(|it| [(it, result), (result, it)]));
    }
    let correct_moved_value = |site, index: usize, mov: Move| {
        let position = (site, index as u32);
        let start = flow.moved_values.partition_point(|entry| entry.0 < position);
        let moved_values =
            flow.moved_values[start..].iter().take_while(|entry| entry.0 == position);
        let mut moved_values = moved_values.map(|entry| entry.1);
        // The move for a phi may declare either its input or its result as its `value`.
        let is_same_value = |declared_value, value| {
            declared_value == value || phi_related_pairs.contains(&(declared_value, value))
        };
        match (mov.value, moved_values.clone().next()) {
            (Some(declared_value), Some(first))
                if !moved_values.any(|value| is_same_value(declared_value, value)) =>
            {
                Move { value: Some(first), ..mov }
            }
            _ => mov,
        }
    };
    allocation.moves_before =
        map_moves(&allocation.moves_before, MoveSite::Inst, correct_moved_value);
    allocation.edge_moves = map_moves(&allocation.edge_moves, MoveSite::Edge, correct_moved_value);
}

fn map_moves<K: EntityRef>(
    lists: &EntityLists<K, Move>,
    to_site: fn(K) -> MoveSite,
    map_move: impl Fn(MoveSite, usize, Move) -> Move,
) -> EntityLists<K, Move> {
    let mut mapped_lists = EntityLists::default();
    for (key, moves) in lists.iter() {
        for (index, &mov) in moves.iter().enumerate() {
            mapped_lists.push(map_move(to_site(key), index, mov));
        }
        mapped_lists.end_list();
    }
    mapped_lists
}

/// Where a value is in several registers at once, its segment is in the one that it entered first.
fn build_segments(
    function: &Function,
    numbering: Numbering,
    flow: &ValueFlow,
    allocation: &Allocation,
) -> EntityLists<Value, Segment> {
    let mut candidates = Vec::new();
    for occupancy in &flow.occupancies {
        if let (Some(range), Location::Register(register)) = (occupancy.range, occupancy.location) {
            candidates.push((occupancy.value, range, register));
        }
    }
    // Live intervals also cover the def point of a late use, and the use point of an early def.
    for (index, (operand, &site)) in function.operands().iter().zip(function.sites()).enumerate() {
        if let Some(Location::Register(register)) = allocation.operands[index] {
            let is_late = operand.late && !site.is_def();
            let point =
                if is_late { Point::after(site.inst()) } else { numbering.operand_point(site) };
            candidates.push((operand.value, Range::at(point), register));
        }
    }
    candidates.sort_by_key(|&(value, range, _)| (value, range.first, u32::MAX - range.last.0));
    let mut segments = Vec::<(Value, Segment)>::new();
    for (value, mut range, register) in candidates {
        if let Some((_, previous)) = segments.last_mut().filter(|entry| entry.0 == value) {
            if range.last <= previous.range.last {
                continue;
            }
            range.first = range.first.max(previous.range.last.next());
            if register == previous.register && range.first == previous.range.last.next() {
                previous.range.last = range.last;
                continue;
            }
        }
        segments.push((value, Segment { range, register }));
    }
    EntityLists::from_pairs(function.values().len(), segments.iter().copied())
}

/// A value that is in several slots gets the first. One that is only kept alive is never read, so
/// it retains the slot that the answer declares.
fn assign_spill_slots(function: &Function, flow: &ValueFlow, frame: &mut Frame) {
    let mut assignments = Vec::new();
    for operand in function.operands() {
        if operand.constraint == OperandConstraint::KeepAlive {
            assignments.extend(frame.spill_slot(operand.value).map(|slot| (operand.value, slot)));
        }
    }
    for occupancy in flow.occupancies.iter().rev() {
        let Location::Slot(slot) = occupancy.location else { continue };
        let is_spill = match frame.slots[slot].kind {
            SlotKind::SlotPool(_) => true,
            SlotKind::Scratch => occupancy.iter_crossed_insts().next().is_some(),
            _ => false,
        };
        if is_spill {
            assignments.push((occupancy.value, slot));
        }
    }
    frame.clear_spill_slots();
    for (value, slot) in assignments {
        frame.set_spill_slot(value, slot);
    }
}
