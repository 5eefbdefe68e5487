//! Sequentializes the required moves, and chooses an insertion point for the moves of each edge.
//!
//! The order within a gap is: callee-saved register saves, defs out of their fixed locations,
//! stores, the allocator's other moves, uses into their fixed locations, callee-saved restores.

use std::cell::OnceCell;

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::callee_saves::CalleeSaves;
use super::fixed::{
    ConstraintResolver, FIX_DEFS, FIX_USES, GapTasks, MoveBatch, REQUIRED_MOVES, RESTORES, SAVES,
};
use super::live_registers::LiveRegisters;
use super::parallel_moves::{ParallelMoveResolver, PendingMove, ScratchContext, is_slot_to_slot};
use super::required_moves::RequiredMove;
use crate::allocation::listing::AllocatedCode;
use crate::allocation::{Frame, Location, Move, MoveSource};
use crate::ir::{Edge, Function, Inst, OpcodeKind, OperandConstraint};
use crate::support::lists::EntityLists;
use crate::target::RegisterSet;
use crate::trace::{DetailEvent, EdgeSite, EventSink, StepEvent};

pub fn resolve_required_moves(
    mut constraints: ConstraintResolver,
    resolver: ParallelMoveResolver,
    frame: &mut Frame,
    sink: &mut impl EventSink,
) -> (EntityLists<Inst, Move>, EntityLists<Edge, Move>) {
    let ConstraintResolver { function, intervals, machine, required_moves, segments, .. } =
        constraints;
    let saves = CalleeSaves::compute(function, machine, segments, frame);
    let scratch_candidates =
        machine.registers.intersection(machine.call_clobbers.union(saves.registers));
    let (tasks, live_registers) = (compute_gap_tasks(&constraints, &saves), OnceCell::new());
    let (mut def_required_moves, mut use_required_moves) = (MoveBatch::new(), MoveBatch::new());
    let (mut label_moves, mut gap_moves, mut edge_moves) =
        (Vec::new(), Vec::with_capacity(function.insts().len()), Vec::new());
    let mut buffer = MoveBuffer {
        function,
        resolver,
        registers: machine.registers,
        frame,
        parallel_moves: SmallVec::new(),
        moves: Vec::with_capacity(16),
    };
    for block in function.blocks() {
        for inst in function.block_insts(block) {
            let has_task = |task| tasks[inst.index()] & task != 0;
            if !has_task(GapTasks::MAX) {
                continue;
            }
            let allocator_moves = &required_moves.gap_moves[inst];
            def_required_moves.clear();
            use_required_moves.clear();
            if has_task(SAVES) {
                buffer.moves.extend(saves.stores());
                sink.emit_detail(|| DetailEvent::RegistersSaved(saves.registers));
            }
            if has_task(FIX_DEFS) {
                constraints.fix_defs(inst, buffer.frame, &mut def_required_moves);
                let previous_inst = Inst::from_u32(inst.as_u32() - 1);
                let find_free_registers = || {
                    constraints.find_scratch_registers(
                        previous_inst,
                        function.inst(previous_inst).def_indexes(),
                        &def_required_moves,
                    )
                };
                buffer.add_required_moves(&def_required_moves, &find_free_registers, sink);
            }
            for batch in allocator_moves.chunk_by(|a, b| a.is_store() == b.is_store()) {
                buffer.add_required_moves(batch, &RegisterSet::default, sink);
            }
            if has_task(FIX_USES) {
                constraints.fix_uses(inst, buffer.frame, &mut use_required_moves);
                let find_free_registers = || {
                    constraints.find_scratch_registers(
                        inst,
                        function.inst(inst).use_indexes(),
                        &use_required_moves,
                    )
                };
                buffer.add_required_moves(&use_required_moves, &find_free_registers, sink);
            }
            if has_task(RESTORES) {
                buffer.moves.extend(saves.reloads());
                sink.emit_detail(|| DetailEvent::RegistersRestored(saves.registers));
            }
            if !buffer.moves.is_empty() {
                let all_required_moves =
                    def_required_moves.iter().chain(allocator_moves).chain(&use_required_moves);
                trace_moves(all_required_moves, &buffer.moves, StepEvent::GapResolved(inst), sink);
            }
            gap_moves.extend(buffer.moves.drain(..).map(|mov| (inst, mov)));
        }
        for edge in function.outgoing_edges(block) {
            let allocator_moves = &required_moves.edge_moves[edge];
            if allocator_moves.is_empty() {
                sink.emit_step(|| StepEvent::EdgeResolved {
                    edge,
                    site: choose_edge_site(function, edge, allocator_moves),
                });
                continue;
            }
            let get_live_registers = || {
                let exception_registers =
                    function.find_exception_registers(function.edge(edge).to, machine);
                live_registers
                    .get_or_init(|| LiveRegisters::compute(function, intervals, segments))
                    .get_registers_on_edge(edge)
                    .union(exception_registers.into_iter().collect())
            };
            buffer.add_required_moves(
                allocator_moves,
                &|| scratch_candidates.difference(get_live_registers()),
                sink,
            );
            let site = choose_edge_site(function, edge, allocator_moves);
            trace_moves(
                allocator_moves,
                &buffer.moves,
                StepEvent::EdgeResolved { edge, site },
                sink,
            );
            let (moves, target) = (buffer.moves.drain(..), function.edge(edge).to);
            match site {
                EdgeSite::EndOfSource => {
                    gap_moves.extend(moves.map(|mov| (function.terminator(block), mov)))
                }
                EdgeSite::StartOfTarget => {
                    label_moves.extend(moves.map(|mov| (function.first_inst(target), mov)))
                }
                EdgeSite::SplitEdge => edge_moves.extend(moves.map(|mov| (edge, mov))),
            }
        }
    }
    sink.emit_step(|| StepEvent::ResolutionFinished);
    (
        EntityLists::from_pairs(
            function.insts().len(),
            label_moves.iter().chain(&gap_moves).copied(),
        ),
        EntityLists::from_pairs(function.edges().len(), edge_moves.iter().copied()),
    )
}

/// Postcondition: every move is one machine instruction, and every operand meets its constraint.
pub fn assert_constraints_satisfied(code: AllocatedCode) {
    let AllocatedCode { function, operands: locations, moves_before, edge_moves } = code;
    for mov in moves_before.items().iter().chain(edge_moves.items()) {
        assert!(!is_slot_to_slot(mov.from, mov.to), "{mov:?} is from a slot to a slot");
        assert_ne!(mov.from, MoveSource::Location(mov.to), "a move has no effect");
    }
    for inst in function.insts() {
        let uses = function.inst(inst).use_indexes();
        let defs = function.inst(inst).def_indexes();
        for index in uses.start..defs.end {
            let constraint = function.operands()[index].constraint;
            let location = locations[index];
            let is_satisfied = match constraint {
                OperandConstraint::KeepAlive => location.is_none(),
                OperandConstraint::Anywhere => location.is_some(),
                OperandConstraint::Register | OperandConstraint::Tied => {
                    matches!(location, Some(Location::Register(_)))
                }
                OperandConstraint::Fixed(register) => {
                    location == Some(Location::Register(register))
                }
                OperandConstraint::Stack(_) => matches!(location, Some(Location::Slot(_))),
                OperandConstraint::Reused { def } => uses.clone().any(|input| {
                    function.operands()[input].constraint == constraint
                        && locations[input] == locations[defs.start + usize::from(def)]
                }),
            };
            assert!(is_satisfied, "an operand of {inst} is {constraint:?}, but is at {location:?}");
        }
    }
}

/// Returns the work required in the gap before each instruction.
fn compute_gap_tasks(constraints: &ConstraintResolver, saves: &CalleeSaves) -> Vec<GapTasks> {
    let ConstraintResolver { function, required_moves, .. } = constraints;
    let mut tasks = Vec::from_iter(
        required_moves
            .gap_moves
            .iter_lengths()
            .map(|count| GapTasks::from(count > 0) * REQUIRED_MOVES),
    );
    constraints.mark_unsatisfied_constraints(&mut tasks);
    if !saves.registers.is_empty() {
        tasks[1] |= SAVES;
        for inst in function.blocks().map(|block| function.terminator(block)) {
            tasks[inst.index()] |=
                GapTasks::from(function.opcode_kind(inst) == OpcodeKind::Return) * RESTORES;
        }
    }
    tasks
}

/// Accumulates the moves of one gap or edge.
struct MoveBuffer<'a> {
    function: &'a Function,
    resolver: ParallelMoveResolver,
    registers: RegisterSet,
    frame: &'a mut Frame,
    parallel_moves: SmallVec<PendingMove, 16>,
    moves: Vec<Move>,
}

impl MoveBuffer<'_> {
    /// Appends moves that are equivalent to performing `required_moves` in parallel.
    #[inline]
    fn add_required_moves(
        &mut self,
        required_moves: &[RequiredMove],
        find_free_registers: &dyn Fn() -> RegisterSet,
        sink: &mut impl EventSink,
    ) {
        match *required_moves {
            [RequiredMove { value, from, to, .. }] if !is_slot_to_slot(from, to) => {
                self.moves.push(Move { from, to, value: Some(value) });
            }
            _ => self.sequentialize_moves(required_moves, find_free_registers, sink),
        }
    }

    fn sequentialize_moves(
        &mut self,
        required_moves: &[RequiredMove],
        find_free_registers: &dyn Fn() -> RegisterSet,
        sink: &mut impl EventSink,
    ) {
        let to_pending_move = |&RequiredMove { value, from, to, .. }| PendingMove {
            value,
            value_type: self.function.value_type(value),
            from,
            to,
        };
        self.parallel_moves.clear();
        self.parallel_moves.extend(required_moves.iter().map(to_pending_move));
        let mut context =
            ScratchContext { frame: self.frame, registers: self.registers, find_free_registers };
        self.resolver.sequentialize(&self.parallel_moves, &mut context, &mut self.moves, sink);
    }
}

fn choose_edge_site(function: &Function, edge: Edge, allocator_moves: &[RequiredMove]) -> EdgeSite {
    let (from, to) = (function.edge(edge).from, function.edge(edge).to);
    let terminator_has_uses = function
        .uses(function.terminator(from))
        .iter()
        .any(|operand| operand.constraint != OperandConstraint::KeepAlive);
    let has_constants = allocator_moves
        .iter()
        .any(|required_move| matches!(required_move.from, MoveSource::Constant(_)));
    if function.outgoing_edges(from).len() == 1 && !terminator_has_uses {
        EdgeSite::EndOfSource
    } else if function.incoming_edges(to).len() == 1 && !has_constants {
        EdgeSite::StartOfTarget
    } else {
        EdgeSite::SplitEdge
    }
}

fn trace_moves<'a>(
    allocator_moves: impl IntoIterator<Item = &'a RequiredMove>,
    moves: &[Move],
    event: StepEvent,
    sink: &mut impl EventSink,
) {
    for &RequiredMove { value, from, to, reason } in allocator_moves {
        sink.emit_detail(|| DetailEvent::MoveRequired { value, from, to, reason });
    }
    for &mov in moves {
        sink.emit_detail(|| DetailEvent::MoveEmitted(mov));
    }
    sink.emit_step(|| event);
}
