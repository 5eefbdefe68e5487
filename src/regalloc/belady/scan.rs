//! The walk over each block: reload the uses, free registers, and place the defs.

use std::cmp::Reverse;

use super::events::{DecisionEvent, OperandPosition, Reason, RegisterState};
use super::register_file::{ActiveValue, RegisterFile};
use crate::allocation::Segment;
use crate::analysis::Intervals;
use crate::ir::{Block, Function, Inst, Operand, OperandConstraint, Point, Value};
use crate::regalloc::feasibility::find_clobber_kind;
use crate::regalloc::{AvailableRegisters, Input, build_pinned_segments};
use crate::support::lists::EntityLists;
use crate::target::{Machine, Register, RegisterSet};
use crate::trace::{Action, EventSink, Fragment, Position, StepEvent};

struct Scan<'a, S> {
    function: &'a Function,
    intervals: &'a Intervals,
    machine: &'a Machine,
    registers: RegisterFile<'a>,
    /// The last point of the current block.
    block_end: Point,
    sink: &'a mut S,
}

pub fn compute_segments(input: Input, sink: &mut impl EventSink) -> EntityLists<Value, Segment> {
    let Input { function, machine, .. } = input;
    let intervals = &input.analysis.intervals;
    let pinned_segments: Vec<_> = build_pinned_segments(function, intervals).collect();
    for &(value, Segment { range, register }) in &pinned_segments {
        sink.emit_action(|| Action::Assign(Fragment { range, value }, register));
        let position = Position::Point(range.first);
        sink.emit_decision(Some(position), || Reason::Precolored { value, register });
    }

    let available_registers = AvailableRegisters::new(function, intervals, machine);
    let registers = RegisterFile::new(intervals, pinned_segments);
    let mut scan = Scan { function, intervals, machine, registers, block_end: Point(0), sink };
    for block in function.blocks() {
        scan.block_end = function.get_block_range(block).last;
        if block != function.entry_block() {
            scan.start_block(block);
        }
        for inst in function.block_insts(block) {
            scan.allocate_inst(inst, available_registers.compute_at(inst));
        }
    }
    scan.sink.emit_action(|| Action::SpillUndecidedThrough(scan.block_end));
    scan.sink.emit_step(|| StepEvent::AllocationFinished);
    scan.registers.into_segments(function.values().len())
}

impl<S: EventSink> Scan<'_, S> {
    /// Records that the phi results of `block` start in their slots.
    fn start_block(&mut self, block: Block) {
        let label = self.function.get_block_range(block).first;
        for (_, value) in self.function.phis(block) {
            if self.function.pin(value).is_none()
                && let Some(range) = self.intervals.find_range_at(value, label)
            {
                let fragment = Fragment::new(value, label, range.last.min(self.block_end));
                self.sink.emit_action(|| Action::Spill(fragment));
            }
        }
        self.emit_decision(Position::Point(label), Reason::BlockStarted(block));
    }

    fn allocate_inst(&mut self, inst: Inst, [use_registers, def_registers]: [RegisterSet; 2]) {
        let (uses, defs) = (self.function.uses(inst), self.function.defs(inst));
        let (use_point, def_point) = (Point::at(inst), Point::after(inst));
        let reserved_registers = self.machine.registers.difference(def_registers);

        // A late use in a clobbered register has to leave it before it can get another.
        if uses.iter().any(|operand| operand.constraint.needs_register()) {
            self.evict_clobbered(inst, reserved_registers, use_point.previous());
        }
        for operand in uses.iter().filter(|operand| operand.constraint.needs_register()) {
            self.assign_register(operand, use_point, use_registers);
        }
        for operand in uses {
            let is_late = self.is_late_use(inst, operand.value);
            let from = if is_late { def_point.next() } else { def_point };
            self.registers.set_next_use(
                operand.value,
                self.find_next_use(operand.value, from),
                self.sink,
            );
        }
        self.release_operands(inst, use_point);
        self.evict_clobbered(inst, reserved_registers, use_point);

        // Defs that require a register choose first, so that the others cannot exhaust the bank.
        for needs_register in [true, false] {
            for operand in
                defs.iter().filter(|def| def.constraint.needs_register() == needs_register)
            {
                self.assign_register(operand, def_point, def_registers);
            }
        }
        self.release_operands(inst, def_point);
    }

    /// The first read of `value` from `point` on, unless the block ends or redefines it first.
    fn find_next_use(&self, value: Value, point: Point) -> Option<Point> {
        let next = self.intervals.get_uses_from(value, point).first()?;
        (next.point <= self.block_end && next.bytes_read > 0).then_some(next.point)
    }

    /// Whether `inst` needs `value` in one location until it has written its defs.
    fn is_late_use(&self, inst: Inst, value: Value) -> bool {
        let is_late =
            |operand: &Operand| operand.late || operand.constraint == OperandConstraint::Tied;
        self.function.uses(inst).iter().any(|operand| operand.value == value && is_late(operand))
    }

    /// The last point at which `value` can be in a register that `inst` overwrites.
    fn find_last_safe_point(&self, inst: Inst, value: Value) -> Point {
        let is_read = self.function.uses(inst).iter().any(|operand| operand.value == value);
        if is_read && !self.is_late_use(inst, value) {
            Point::at(inst)
        } else {
            Point::at(inst).previous()
        }
    }

    /// Whether the instruction at `point` needs the value to stay in its register there.
    fn is_locked(&self, Fragment { value, range }: Fragment, point: Point) -> bool {
        let inst = point.inst();
        let needs_register =
            |operand: &Operand| operand.value == value && operand.constraint.needs_register();
        let is_register_use = self.function.uses(inst).iter().any(needs_register);
        range.first == point
            || is_register_use && (point.is_use_point() || self.is_late_use(inst, value))
    }

    /// Puts `operand` in a register at `point`, unless it is in one or its slot serves as well.
    fn assign_register(&mut self, operand: &Operand, point: Point, allowed_registers: RegisterSet) {
        let value = operand.value;
        if self.function.pin(value).is_some() || self.registers.find_value(value).is_some() {
            return;
        }
        let live_range = self.intervals.find_range_at(value, point).expect("an operand is live");
        let fragment = Fragment::new(value, point, live_range.last.min(self.block_end));
        let next_use = self.find_next_use(value, point.next());
        let position = Position::Point(point);
        let is_optional = !operand.constraint.needs_register();
        let is_only_live_out = next_use.is_none() && point < fragment.range.last;
        let prefers_slot =
            is_optional && (is_only_live_out || self.function.is_pinned_to_stack(value));

        // An optional operand evicts only a value that is needed later than itself.
        let min_distance = is_optional.then(|| to_distance(next_use));
        let selection = if prefers_slot {
            None
        } else {
            self.choose_register(value, point, allowed_registers, min_distance)
        };
        let Some((register, victim)) = selection else {
            assert!(is_optional, "`check_feasibility` guarantees a register for each operand");
            self.sink.emit_action(|| Action::Spill(fragment));
            self.emit_decision(position, Reason::WrittenToSlot { value, next_use });
            return;
        };
        self.sink.emit_action(|| Action::Focus(value));
        if let Some(victim) = victim {
            let last = self.find_last_safe_point(point.inst(), victim.fragment.value);
            self.registers.remove(victim, last.min(point.previous()), self.sink);
        }
        self.registers.insert(ActiveValue { fragment, register, next_use }, self.sink);
        let victim = victim.map(|victim| victim.fragment.value);
        let operand = OperandPosition { value, point };
        self.emit_decision(position, Reason::Assigned { operand, register, victim });
    }

    /// Returns the first free register, or else the first whose value has the furthest next use.
    /// That use must come after `min_distance`.
    fn choose_register(
        &mut self,
        value: Value,
        point: Point,
        allowed_registers: RegisterSet,
        min_distance: Option<Point>,
    ) -> Option<(Register, Option<ActiveValue>)> {
        let mut free_registers = RegisterSet::EMPTY;
        let mut candidates = Vec::new();
        for register in self.machine.bank(self.function.value_type(value).bank()).iter() {
            let state = match self.registers.find_occupant(register) {
                _ if !allowed_registers.contains(register) => RegisterState::Blocked,
                Some(active) if self.is_locked(active.fragment, point) => {
                    RegisterState::Locked(active.fragment.value)
                }
                Some(active) => {
                    candidates.push(active);
                    RegisterState::Evictable(active.fragment.value, active.next_use)
                }
                None => {
                    free_registers.insert(register);
                    RegisterState::Free
                }
            };
            self.sink.emit_decision_event(|| DecisionEvent::Candidate(register, state));
        }
        if let Some(first_free) = free_registers.first() {
            let register =
                self.sink.query_register_override(value, free_registers).unwrap_or(first_free);
            return Some((register, None));
        }
        candidates.retain(|active| Some(to_distance(active.next_use)) > min_distance);
        let furthest =
            *candidates.iter().min_by_key(|active| Reverse(to_distance(active.next_use)))?;
        let override_candidates = candidates.iter().map(|&active| (active.fragment.value, active));
        let victim = self.sink.query_spill_override(override_candidates).unwrap_or(furthest);
        Some((victim.register, Some(victim)))
    }

    /// Frees the registers of the operands of `inst` that need none after `point`.
    fn release_operands(&mut self, inst: Inst, point: Point) {
        let mut has_released = false;
        for operand in self.function.uses(inst).iter().chain(self.function.defs(inst)) {
            let value = operand.value;
            if let Some(active) = self.registers.find_value(value)
                && (active.next_use.is_none() || self.function.is_pinned_to_stack(value))
                && !(point.is_use_point() && self.is_late_use(inst, value))
            {
                self.registers.remove(active, point.min(self.block_end), self.sink);
                has_released = true;
            }
        }
        if has_released {
            self.emit_decision(Position::Point(point.min(self.block_end)), Reason::RegistersFreed);
        }
    }

    /// Evicts the values that would not survive `inst` and that must be gone after `eviction_point`.
    fn evict_clobbered(
        &mut self,
        inst: Inst,
        reserved_registers: RegisterSet,
        eviction_point: Point,
    ) {
        let mut evictions = Vec::new();
        for &active in self.registers.active() {
            let value = active.fragment.value;

            let is_clobbered = reserved_registers.contains(active.register)
                || find_clobber_kind(self.function, self.machine, inst, value, active.register)
                    .is_some();
            if is_clobbered
                && let last = self.find_last_safe_point(inst, value)
                && last <= eviction_point
            {
                evictions.push((active, last));
            }
        }
        evictions.sort_by_key(|(active, _)| active.register);
        for &(active, last) in &evictions {
            self.registers.remove(active, last, self.sink);
        }
        if !evictions.is_empty() {
            self.emit_decision(Position::LiveThrough(inst), Reason::Clobbered(inst));
        }
    }

    fn emit_decision(&mut self, position: Position, reason: Reason) {
        self.sink.emit_action(|| Action::SpillUndecidedThrough(position.point()));
        self.sink.emit_decision(Some(position), || reason);
    }
}

/// Orders next uses, with no next use as the furthest.
pub fn to_distance(next_use: Option<Point>) -> Point {
    next_use.unwrap_or(Point::MAX)
}
