//! Decides the claims about values.

use regscope::allocation::gc_map::Decoder;
use regscope::allocation::listing::MovePosition;
use regscope::allocation::{Location, Move, MoveSource};
use regscope::explain::ValueFact;
use regscope::ir::{
    Inst, InstKind, Operand, OperandConstraint, PhiInput, PinnedLocation, Point, Range, Value,
    ValueType,
};
use regscope::replay::LocationState;
use regscope::trace::{Action, Fragment, Item, MoveReason, StepEvent, WorklistEntry};

use super::oracle::Oracle;
use super::program::{has_phi_input, has_phi_result, has_use};

impl Oracle<'_> {
    pub fn check_value(&self, value: Value, fact: ValueFact, step: usize) -> bool {
        let verdict = self.check_program_fact(value, fact);
        let verdict = verdict.or_else(|| self.check_step_fact(value, fact, step));
        verdict.unwrap_or_else(|| self.check_final_fact(value, fact, step))
    }

    /// Returns `None` unless `fact` is about the program.
    fn check_program_fact(&self, value: Value, fact: ValueFact) -> Option<bool> {
        use ValueFact::*;
        let (function, program) = (self.function, &self.program);
        let is_def = |inst| function.defines_value(inst, value);
        let is_use = |inst| has_use(function, inst, value);
        let has_operand = |operands: &[Operand], value, constraint| {
            operands
                .iter()
                .any(|operand| operand.value == value && operand.constraint == constraint)
        };
        let list_insts = |block| {
            function.block_insts(block).filter(|&inst| function.inst(inst).kind != InstKind::Entry)
        };
        let extent = program.get_extent(value);
        Some(match fact {
            LiveIn(block) => program.is_live_in(value, block),
            LiveOut(block) => program.is_live_after(value, function.terminator(block)),
            DefinedIn(block) => {
                has_phi_result(function, block, value) || list_insts(block).any(is_def)
            }
            UpwardExposed(block) => {
                !has_phi_result(function, block, value)
                    && list_insts(block)
                        .find(|&inst| is_use(inst) || is_def(inst))
                        .is_some_and(is_use)
            }
            PhiInput(block) => has_phi_input(function, block, value),
            PhiResult { block, is_live } => {
                has_phi_result(function, block, value)
                    && program.is_live_at(value, function.get_block_range(block).first) == is_live
            }
            Def { inst, is_live_after } => {
                is_def(inst) && !is_use(inst) && program.is_live_after(value, inst) == is_live_after
            }
            Use { inst, is_live_after } => {
                is_use(inst) && !is_def(inst) && program.is_live_after(value, inst) == is_live_after
            }
            Redefined(inst) => is_use(inst) && is_def(inst),
            KeptAlive(inst) => {
                has_operand(function.uses(inst), value, OperandConstraint::KeepAlive)
            }
            LiveAt(point) => program.is_live_at(value, point),
            LiveBefore(inst) => is_use(inst) || program.is_live_across(value, inst),
            LiveAfter(inst) => program.is_live_after(value, inst),
            LiveAcross(inst) => program.is_live_across(value, inst),
            HoleAt(point) => {
                extent.is_some_and(|extent| extent.contains(point))
                    && !program.is_live_at(value, point)
            }
            HasHole => program.get_points(value).array_windows().any(|[a, b]| a.next() != *b),
            Extent(expected) => extent == expected,
            StartsAt(point) => extent.is_some_and(|extent| extent.first == point),
            EndsBefore(point) => extent.is_none_or(|extent| extent.last < point),
            ReachesUse { from, inst } => {
                let block = function.get_inst_block(inst);
                let is_phi_input =
                    inst == function.terminator(block) && has_phi_input(function, block, value);
                // A def at a use point precedes the path.
                let from = if is_def(from.inst()) && !is_use(from.inst()) {
                    Point::after(from.inst())
                } else {
                    from
                };
                (is_use(inst) || is_phi_input) && program.has_path(value, from, inst)
            }
            NoRegisterUse { from, until } => {
                let mut accesses = program
                    .get_accesses_from(value, from)
                    .iter()
                    .take_while(|access| access.point < until);
                !accesses.any(|access| access.needs_register)
            }
            RegisterUse(point) => {
                let mut accesses = program
                    .get_accesses_from(value, point)
                    .iter()
                    .take_while(|access| access.point == point);
                accesses.any(|access| access.needs_register)
            }
            AccessFrequency { point, frequency } => {
                let block = function.get_block_at(point);
                let range = function.get_block_range(block);
                let is_access = program
                    .get_accesses_from(value, point)
                    .first()
                    .is_some_and(|access| access.point == point)
                    || point == range.first && has_phi_result(function, block, value)
                    || point == range.last && has_phi_input(function, block, value);
                is_access && self.compute_frequency(block) == frequency
            }
            PhiEdgeFrequency { edge, frequency } => {
                let mut copies = function.edge_copies(edge);
                copies.any(|(result, input)| result == value || input.value() == Some(value))
                    && self.compute_edge_frequency(edge) == frequency
            }
            SpillWeight(weight) => self.compute_spill_weight(value) == weight,
            NextUseInBlock { from, next_use } => {
                let end = function.get_block_range(function.get_inst_block(from.inst())).last;
                let access = program.get_accesses_from(value, from).first();
                access
                    .filter(|access| access.is_use && access.point <= end)
                    .map(|access| access.point)
                    == next_use
            }
            Copied { other, inst } => {
                function.inst(inst).kind == InstKind::Copy
                    && is_use(inst)
                    && function.defines_value(inst, other)
            }
            ReusesInput { input, inst } => {
                function.defs(inst).iter().zip(0..).any(|(operand, def)| {
                    operand.value == value
                        && has_operand(
                            function.uses(inst),
                            input,
                            OperandConstraint::Reused { def },
                        )
                })
            }
            PhiRelated(other) => function.all_edge_copies().any(|(_, result, input)| {
                [(value, Some(other)), (other, Some(value))].contains(&(result, input.value()))
            }),
            SameWeb(other) => program.are_in_same_web(value, other),
            WebCrossesCall => function.safepoints().iter().any(|&inst| {
                let mut live_values = program.get_live_at(Point::at(inst)).iter();
                function.inst(inst).kind.is_call()
                    && live_values.any(|&other| {
                        program.are_in_same_web(value, other)
                            && program.is_live_at(other, Point::after(inst))
                    })
            }),
            FixedOperand { inst, register, is_def } => {
                let operands = if is_def { function.defs(inst) } else { function.uses(inst) };
                has_operand(operands, value, OperandConstraint::Fixed(register))
            }
            Pinned(None) => function.find_pinned_location(value) == Some(PinnedLocation::Stack),
            Pinned(register) => function.pin(value) == register,
            IsPointer(expected) => (function.value_type(value) == ValueType::Pointer) == expected,
            _ => return None,
        })
    }

    /// Returns `None` unless `fact` is about the state before or after `step`.
    fn check_step_fact(&self, value: Value, fact: ValueFact, step: usize) -> Option<bool> {
        use ValueFact::*;
        let mut actions = self.replay.recording.trace.actions(step).iter().copied();
        let was_in_register = |register, point| {
            self.find_location(value, point, step - 1) == LocationState::Register(register)
        };
        Some(match fact {
            Assigned(register, point) => self.find_location(value, point, step) == LocationState::Register(register),
            Occupies(register, point) => was_in_register(register, point),
            WasAssigned(register) => self.iter_assignments(register, step).any(|fragment| fragment.value == value),
            Evicted(register) => {
                let leaves_register = |fragment: Fragment| fragment.value == value && was_in_register(register, fragment.range.first);
                actions.any(|action| match action {
                    Action::Spill(fragment) | Action::Unassign(fragment) | Action::Split(fragment) => leaves_register(fragment),
                    Action::Dequeue(Item::Fragment(fragment))
                    | Action::Enqueue(_, WorklistEntry { item: Item::Fragment(fragment), .. }) => leaves_register(fragment),
                    _ => false,
                })
            }
            SpilledAt(point) => self.find_location(value, point, step) == LocationState::Stack,
            Spilled(range) => actions.any(|action| {
                matches!(action, Action::Spill(fragment) if fragment.value == value && fragment.range.intersect(range) == Some(range))
            }),
            Requeued(point) => actions.any(|action| {
                matches!(action, Action::Split(child) if child.value == value && child.range.first == point)
            }),
            NextUse { register, from, next_use } => {
                let mut accesses = self.program.get_accesses_from(value, from).iter();
                let first = accesses.find(|access| access.needs_register).map(|access| access.point);
                first.filter(|&point| was_in_register(register, point)) == next_use
            }
            NoFreeRegister(range) => {
                let mut registers = self.machine.bank(self.function.value_type(value).bank()).iter();
                registers.all(|register| self.has_conflict(register, Fragment { value, range }, step))
            }
            _ => return None,
        })
    }

    fn check_final_fact(&self, value: Value, fact: ValueFact, step: usize) -> bool {
        use ValueFact::*;
        let spill_slot = self.allocation.frame.spill_slot(value);
        match fact {
            InRegister(register, point) => {
                self.find_final_location(value, point) == Some(Location::Register(register))
            }
            HasSlot(slot) => spill_slot == Some(slot),
            Moved { from, to, reason } => self.check_move(value, (from, to), reason, step),
            InsertedMove(position, inserted_move) => {
                let is_phi_input = |result| self.check_value(value, PhiRelated(result), step);
                self.get_moves(position).contains(&inserted_move)
                    && inserted_move.value.is_some_and(|moved_value| {
                        moved_value == value || is_phi_input(moved_value)
                    })
            }
            StackOperand(inst) => spill_slot
                .is_some_and(|slot| self.has_operand_at(inst, value, Location::Slot(slot))),
            InGcMap { safepoint, is_derived } => {
                let (addresses, _) = self.allocation.code(self.function).compute_return_addresses();
                let &(_, address) = addresses.iter().find(|entry| entry.0 == safepoint).unwrap();
                let site = Decoder::new(&self.allocation.gc_maps.bytes)
                    .unwrap()
                    .find_site(address)
                    .unwrap_or_default();
                let word = self.allocation.frame.slots[spill_slot.unwrap()].word_index();
                self.program.is_live_across(value, safepoint)
                    && site.roots.contains(&word) != is_derived
                    && site.derived.iter().any(|entry| entry.0 == word) == is_derived
            }
            _ => unreachable!("{fact:?} is about the program or a step"),
        }
    }

    pub fn get_moves(&self, position: MovePosition) -> &[Move] {
        match position {
            MovePosition::Before(inst) => &self.allocation.moves_before[inst],
            MovePosition::OnEdge(edge) => &self.allocation.edge_moves[edge],
        }
    }

    fn has_operand_at(&self, inst: Inst, value: Value, location: Location) -> bool {
        let instruction = self.function.inst(inst);
        (instruction.use_indexes().start..instruction.def_indexes().end).any(|index| {
            self.function.operands()[index].value == value
                && self.allocation.operands[index] == Some(location)
        })
    }

    fn check_move(
        &self,
        value: Value,
        (from, to): (MoveSource, Location),
        reason: MoveReason,
        step: usize,
    ) -> bool {
        let function = self.function;
        let spill_slot = self.allocation.frame.spill_slot(value).map(Location::Slot);
        // A store at each def keeps the slot up to date, so a move may use it instead of a register.
        let is_located_at = |location: Option<Location>, point| {
            location.is_some()
                && (location == self.find_final_location(value, point) || location == spill_slot)
        };
        let inst = match self.replay.step_event(step) {
            StepEvent::GapResolved(inst) => inst,
            StepEvent::EdgeResolved { edge, .. } => {
                let [source, target] = [function.edge(edge).from, function.edge(edge).to]
                    .map(|block| function.get_block_range(block));
                let input = function
                    .edge_copies(edge)
                    .find(|copy| copy.0 == value)
                    .filter(|_| reason == MoveReason::Phi);
                let is_source = match input {
                    Some((_, PhiInput::Constant(constant))) => {
                        from == MoveSource::Constant(constant)
                    }
                    Some((_, PhiInput::Value(input))) => {
                        from.location() == self.find_final_location(input, source.last)
                    }
                    None => {
                        reason != MoveReason::Phi
                            && self.program.is_live_at(value, source.last)
                            && is_located_at(from.location(), source.last)
                    }
                };
                return is_source && is_located_at(Some(to), target.first);
            }
            _ => return false,
        };
        let (previous_point, use_point) = (Point::at(inst).previous(), Point::at(inst));
        let moves = &self.allocation.moves_before[inst];
        let is_emitted = moves.iter().any(|inserted_move| inserted_move.from == from)
            && moves.iter().any(|inserted_move| inserted_move.to == to);
        let is_located_in_gap = |location| {
            is_located_at(location, previous_point) || is_located_at(location, use_point)
        };
        is_emitted
            && match reason {
                MoveReason::LocationChange => {
                    self.program.get_points_in(value, Range::new(previous_point, use_point)).len()
                        == 2
                        && is_located_in_gap(from.location())
                        && is_located_in_gap(Some(to))
                }
                MoveReason::StoreAtDef => {
                    let is_def = function.defines_value(previous_point.inst(), value)
                        || function
                            .find_label_at(previous_point)
                            .is_some_and(|block| has_phi_result(function, block, value));
                    is_def
                        && Some(to) == spill_slot
                        && is_located_at(from.location(), previous_point)
                }
                MoveReason::FixedDef => {
                    from.location()
                        .is_some_and(|from| self.has_operand_at(previous_point.inst(), value, from))
                        && is_located_at(Some(to), previous_point)
                }
                MoveReason::FixedUse | MoveReason::ReusedInput => {
                    self.has_operand_at(inst, value, to) && is_located_in_gap(from.location())
                }
                MoveReason::Phi => false,
            }
    }
}
