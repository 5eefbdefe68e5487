//! Enforces the operand constraints that the allocator treated as hints: moves operands to and from
//! their fixed locations, and copies each reused input into the register of its def.

use cranelift_entity::EntityRef;

use super::required_moves::{RequiredMove, RequiredMoves};
use crate::allocation::{Frame, Location, MoveSource, Segment, SlotKind};
use crate::analysis::Intervals;
use crate::ir::{
    Function, Inst, InstKind, OpcodeKind, OperandConstraint, Point, Range, StackWordOffset, Value,
};
use crate::support::lists::EntityLists;
use crate::target::{Machine, RegisterSet};
use crate::trace::MoveReason;

/// The kind, offset and size of the slot for a stack operand of `inst`.
fn compute_argument_slot_key(
    function: &Function,
    inst: Inst,
    value: Value,
    word: StackWordOffset,
) -> (SlotKind, u32, u32) {
    let kind =
        if function.inst(inst).kind.is_call() { SlotKind::Outgoing } else { SlotKind::Incoming };
    (kind, word.offset(), function.value_type(value).pool().slot_bytes())
}

/// Creates a frame with the argument slots that `constrained_operands` require.
pub fn create_argument_frame(
    function: &Function,
    constrained_operands: &[u32],
    machine: &Machine,
) -> Frame {
    let mut argument_slots = Vec::new();
    for &index in constrained_operands {
        let (operand, site) =
            (function.operands()[index as usize], function.sites()[index as usize]);
        if let OperandConstraint::Stack(word) = operand.constraint {
            argument_slots.push(compute_argument_slot_key(
                function,
                site.inst(),
                operand.value,
                word,
            ));
        }
    }
    let mut frame = Frame::new(machine.frame_alignment, argument_slots);
    frame.reserve_outgoing_bytes(function.outgoing_bytes);
    frame
}

/// A bit set of the work required in the gap before an instruction.
pub type GapTasks = u8;
pub const FIX_USES: GapTasks = 1;
pub const FIX_DEFS: GapTasks = 2;
pub const REQUIRED_MOVES: GapTasks = 4;
pub const SAVES: GapTasks = 8;
pub const RESTORES: GapTasks = 16;

/// Simultaneous moves.
pub type MoveBatch = smallvec::SmallVec<RequiredMove, 8>;

pub struct ConstraintResolver<'a> {
    pub function: &'a Function,
    pub intervals: &'a Intervals,
    pub machine: &'a Machine,
    pub segments: &'a EntityLists<Value, Segment>,
    pub required_moves: &'a RequiredMoves,
    /// The assigned location of each operand. Fixing an operand sets it to the required location.
    pub operands: &'a mut [Option<Location>],
}

impl ConstraintResolver<'_> {
    fn find_fixed_location(&self, inst: Inst, index: usize, frame: &Frame) -> Option<Location> {
        let operand = self.function.operands()[index];
        match operand.constraint {
            OperandConstraint::Fixed(register) => Some(Location::Register(register)),
            OperandConstraint::Stack(word) => {
                let slot_key = compute_argument_slot_key(self.function, inst, operand.value, word);
                frame.find_argument_slot(slot_key).map(Location::Slot)
            }
            _ => None,
        }
    }

    /// Flags in `tasks` the gaps where [`Self::fix_defs`] or [`Self::fix_uses`] may need moves.
    pub fn mark_unsatisfied_constraints(&self, tasks: &mut [GapTasks]) {
        let (function, sites) = (self.function, self.function.sites());
        for &index in &self.intervals.constrained_operands {
            let (index, site) = (index as usize, sites[index as usize]);
            let required_location = match function.operands()[index].constraint {
                OperandConstraint::Fixed(register) => Some(Location::Register(register)),
                OperandConstraint::Reused { def } => {
                    self.operands[function.inst(site.inst()).def_indexes().start + usize::from(def)]
                }
                OperandConstraint::Stack(_) => None,
                _ => continue,
            };
            let gap_index = site.inst().index() + usize::from(site.is_def());
            let is_unsatisfied =
                required_location.is_none() | (self.operands[index] != required_location);
            tasks[gap_index] |=
                GapTasks::from(is_unsatisfied) * if site.is_def() { FIX_DEFS } else { FIX_USES };
        }
    }

    /// Next to a call, the entry or a return, only operands occupy caller-saved registers. Returns
    /// those that neither the operands at `indexes` nor `batch` use, and none elsewhere.
    pub fn find_scratch_registers(
        &self,
        inst: Inst,
        indexes: std::ops::Range<usize>,
        batch: &[RequiredMove],
    ) -> RegisterSet {
        let kind = self.function.inst(inst).kind;
        if !(kind.is_call()
            || kind == InstKind::Entry
            || self.function.opcode_kind(inst) == OpcodeKind::Return)
        {
            return RegisterSet::EMPTY;
        }
        let endpoints = batch
            .iter()
            .flat_map(|required_move| [required_move.from.location(), Some(required_move.to)]);
        let occupied_locations = self.operands[indexes].iter().copied().chain(endpoints).flatten();
        let mut clobbered = self.machine.registers.intersection(self.machine.call_clobbers);
        if let Some(mask) = self.function.find_explicit_clobber_mask(inst) {
            clobbered = clobbered.intersection(mask.clobbered);
        }
        clobbered.difference(occupied_locations.filter_map(Location::register).collect())
    }

    /// Appends to `batch` the moves that put the uses of `inst` in their required locations.
    /// They run after the allocator's moves in the gap before `inst`.
    pub fn fix_uses(&mut self, inst: Inst, frame: &Frame, batch: &mut MoveBatch) {
        let instruction = self.function.inst(inst);
        let uses = instruction.use_indexes();
        for index in uses.clone() {
            let operand = self.function.operands()[index];
            let (to, reason) = if let OperandConstraint::Reused { def } = operand.constraint {
                let result = self.operands[instruction.def_indexes().start + usize::from(def)];
                // Either input of a commutative instruction may be in the def's register.
                let is_satisfied = |other_index: usize| {
                    self.function.operands()[other_index].constraint == operand.constraint
                        && self.operands[other_index] == result
                };
                if uses.clone().any(is_satisfied) {
                    continue;
                }
                (result, MoveReason::ReusedInput)
            } else {
                (self.find_fixed_location(inst, index, frame), MoveReason::FixedUse)
            };
            let Some((to, from)) = to.zip(self.operands[index]) else { continue };
            let from = if from.slot().is_some() {
                self.find_just_spilled_register(inst, operand.value).unwrap_or(from)
            } else {
                from
            };
            self.operands[index] = Some(to);
            // Inline assembly may name one operand twice.
            let is_new =
                to.slot().is_some() || batch.iter().all(|required_move| required_move.to != to);
            if from != to && is_new {
                let (value, from) = (operand.value, MoveSource::Location(from));
                batch.push(RequiredMove { value, from, to, reason });
            }
        }
    }

    /// Returns the register from which `value` is spilled just before `inst`, unless a move in
    /// the same gap overwrites it.
    fn find_just_spilled_register(&self, inst: Inst, value: Value) -> Option<Location> {
        let (segments, before) = (&self.segments[value], Range::at(Point::at(inst).previous()));
        let segment =
            segments[before.find_overlapping(segments, |segment| segment.range)].first()?;
        let register = Location::Register(segment.register);
        self.required_moves.gap_moves[inst]
            .iter()
            .all(|required_move| required_move.to != register)
            .then_some(register)
    }

    /// Appends to `batch` the moves that take the preceding instruction's defs out of their
    /// fixed locations. They run before the allocator's moves in the gap before `next_inst`.
    pub fn fix_defs(&mut self, next_inst: Inst, frame: &Frame, batch: &mut MoveBatch) {
        let Some(inst) = next_inst.index().checked_sub(1).map(Inst::new) else { return };
        let defs = self.function.inst(inst).def_indexes();
        for index in defs {
            let Some(from) = self.find_fixed_location(inst, index, frame) else { continue };
            let (value, assigned_location) =
                (self.function.operands()[index].value, self.operands[index].replace(from));
            let is_live = || self.intervals.is_live_into(value, Point::at(next_inst));
            if let Some(to) = assigned_location.filter(|&to| to != from && is_live()) {
                let (from, reason) = (MoveSource::Location(from), MoveReason::FixedDef);
                batch.push(RequiredMove { value, from, to, reason });
            }
        }
    }
}
