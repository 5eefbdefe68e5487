//! The moves that allocation inserts and the operands that it leaves in slots, with their costs.

use crate::allocation::listing::MovePosition;
use crate::allocation::{Location, Move, MoveKind};
use crate::ir::{Edge, Inst, Point, Value};
use crate::pipeline::Compiled;
use crate::replay::Replay;
use crate::support::lists::EntityLists;
use crate::trace::{Phase, StepEvent};

#[derive(Clone, Copy)]
pub enum AccessKind {
    Move {
        step: usize,
        insertion_point: MovePosition,
        inserted_move: Move,
    },
    /// The instruction uses the slot as a memory operand.
    Operand(Inst),
}

#[derive(Clone, Copy)]
pub struct Access {
    pub kind: AccessKind,
    /// Its share of [`crate::allocation::Stats::weighted_memory_ops`].
    pub cost: u64,
    /// The value is on the stack at `point` or, if `precedes_spill`, is spilled at or after it.
    pub point: Point,
    pub precedes_spill: bool,
}

pub struct SpillCode {
    pub accesses_by_value: EntityLists<Value, Access>,
    /// Saves and restores of callee-saved registers and of scavenged registers.
    pub unattributed_accesses: Vec<Access>,
}

impl SpillCode {
    pub fn new(replay: &Replay) -> Self {
        let (compiled, function) = (replay.compiled(), replay.function());
        let mut accesses = Vec::new();
        for step in replay.phase_steps(Phase::Resolve) {
            let state = replay.at(step);
            accesses.extend(state.iter_new_moves().filter_map(|(position, inserted_move)| {
                build_move_access(compiled, step, state.event, position, inserted_move)
            }));
        }
        for inst in function.insts().filter(|_| function.exercise.is_none()) {
            let (uses, defs) =
                (function.inst(inst).use_indexes(), function.inst(inst).def_indexes());
            for index in uses.start..defs.end {
                let slot = compiled.allocation.operands[index].and_then(Location::slot);
                let slot = slot.and_then(|slot| compiled.allocation.frame.slots.get(slot));
                if slot.is_some_and(|slot| !slot.kind.is_argument()) {
                    let cost = compiled.analysis.flow.loop_weight(function.get_inst_block(inst));
                    let point =
                        if index < defs.start { Point::at(inst) } else { Point::after(inst) };
                    let access = Access {
                        kind: AccessKind::Operand(inst),
                        cost,
                        point,
                        precedes_spill: false,
                    };
                    accesses.push((Some(function.operands()[index].value), access));
                }
            }
        }
        let value_accesses = accesses.iter().filter_map(|&(value, access)| Some((value?, access)));
        Self {
            accesses_by_value: EntityLists::from_pairs(function.values().len(), value_accesses),
            unattributed_accesses: accesses
                .iter()
                .filter(|entry| entry.0.is_none())
                .map(|entry| entry.1)
                .collect(),
        }
    }

    pub fn compute_cost(&self, value: Value) -> u64 {
        self.accesses_by_value[value].iter().map(|access| access.cost).sum()
    }

    /// Returns the access of `expected_move`, and the value that its cost is attributed to.
    pub fn find_move(
        &self,
        expected_point: MovePosition,
        expected_move: Move,
    ) -> Option<(Option<Value>, Access)> {
        let value_accesses =
            self.accesses_by_value.pairs().map(|(value, access)| (Some(value), access));
        value_accesses.chain(self.unattributed_accesses.iter().map(|&access| (None, access))).find(|(_, access)| {
            matches!(access.kind, AccessKind::Move { insertion_point, inserted_move, .. } if insertion_point == expected_point && inserted_move == expected_move)
        })
    }
}

fn build_move_access(
    compiled: &Compiled,
    step: usize,
    event: StepEvent,
    insertion_point: MovePosition,
    inserted_move: Move,
) -> Option<(Option<Value>, Access)> {
    let (function, flow) = (&compiled.function, &compiled.analysis.flow);
    let is_store = inserted_move.kind() == MoveKind::Store;
    let (attributed_value, point) = match event {
        StepEvent::GapResolved(inst) => {
            let point = if is_store { Point::at(inst).previous() } else { Point::at(inst) };
            (inserted_move.value, point)
        }
        StepEvent::EdgeResolved { edge, .. } => {
            let (from, to) = (function.edge(edge).from, function.edge(edge).to);
            let point = if is_store {
                function.get_block_range(to).first
            } else {
                function.get_block_range(from).last
            };
            (find_reloaded_phi_input(compiled, edge, inserted_move).or(inserted_move.value), point)
        }
        _ => return None,
    };
    let weight = match insertion_point {
        MovePosition::Before(inst) => flow.loop_weight(function.get_inst_block(inst)),
        MovePosition::OnEdge(edge) => {
            flow.loop_weight(function.edge(edge).from).min(flow.loop_weight(function.edge(edge).to))
        }
    };
    let accesses_memory = (is_store || inserted_move.kind() == MoveKind::Reload)
        && !compiled.allocation.frame.is_callee_save_move(inserted_move);
    let access = Access {
        kind: AccessKind::Move { step, insertion_point, inserted_move },
        cost: if accesses_memory { weight } else { 0 },
        point,
        precedes_spill: is_store && matches!(event, StepEvent::GapResolved(_)),
    };
    Some((attributed_value, access))
}

/// Returns the phi input that `inserted_move` reloads. A phi move belongs to the phi's result, but the
/// cost of a reload is attributed to the spilled input.
fn find_reloaded_phi_input(compiled: &Compiled, edge: Edge, inserted_move: Move) -> Option<Value> {
    let slot = inserted_move.from.location()?.slot()?;
    let mut copies = compiled.function.edge_copies(edge);
    let input = copies.find(|&(result, _)| Some(result) == inserted_move.value)?.1.value()?;
    (compiled.allocation.frame.spill_slot(input) == Some(slot)).then_some(input)
}
