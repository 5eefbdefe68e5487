//! The rewrite passes that all allocators share: from an [`Assignment`] to slots, moves, GC maps.
//!
//! Slots are assigned before moves are resolved. Values share slots, so only the final slots
//! determine which moves on an edge overwrite each other's sources.

mod abnormal_edges;
mod callee_saves;
mod fixed;
mod gc_maps;
mod live_registers;
mod operands;
pub mod parallel_moves;
mod phi_slots;
mod required_moves;
mod resolve;
pub mod slots;

pub use fixed::create_argument_frame;

use crate::allocation::Allocation;
use crate::allocation::listing::AllocatedCode;
use crate::analysis::Analysis;
use crate::ir::Function;
use crate::regalloc::Assignment;
use crate::support::Diagnostic;
use crate::target::Machine;
use crate::trace::EventSink;

pub fn rewrite_function(
    function: &Function,
    analysis: &Analysis,
    machine: &Machine,
    mut assignment: Assignment,
    sink: &mut impl EventSink,
) -> Result<Allocation, Diagnostic> {
    abnormal_edges::move_splits_to_edges(function, &mut assignment.segments);
    if cfg!(debug_assertions) {
        assert_assignment_well_formed(function, machine, &assignment);
    }
    let intervals = &analysis.intervals;
    let frame = fixed::create_argument_frame(function, &intervals.constrained_operands, machine);
    let mut frame = slots::assign_slots(frame, function, analysis, &assignment, sink);
    let mut operands = operands::locate_operands(function, intervals, &assignment.segments, &frame);
    let required_moves =
        required_moves::RequiredMoves::compute(function, analysis, &assignment, &frame);
    let resolver = parallel_moves::ParallelMoveResolver::new(function, assignment.scratch_register);
    let (segments, required_moves) = (&assignment.segments, &required_moves);
    let constraints = fixed::ConstraintResolver {
        function,
        intervals,
        machine,
        segments,
        required_moves,
        operands: &mut operands,
    };
    let (moves_before, edge_moves) =
        resolve::resolve_required_moves(constraints, resolver, &mut frame, sink);
    let code = AllocatedCode {
        function,
        operands: &operands,
        moves_before: &moves_before,
        edge_moves: &edge_moves,
    };
    if cfg!(debug_assertions) {
        resolve::assert_constraints_satisfied(code);
    }
    let gc_maps = gc_maps::build_gc_maps(code, intervals, &frame, sink)?;
    Ok(Allocation {
        operands,
        moves_before,
        edge_moves,
        frame,
        gc_maps,
        segments: assignment.segments,
    })
}

/// Postcondition of every allocator: segments are in order, and in a register that their value may
/// have. Whether two values conflict in a register is for the checker to decide.
fn assert_assignment_well_formed(function: &Function, machine: &Machine, assignment: &Assignment) {
    assert_eq!(assignment.segments.key_count(), function.values().len());
    for (value, segments) in assignment.segments.iter() {
        assert!(
            segments.iter().all(|segment| segment.range.first <= segment.range.last)
                && segments.is_sorted_by(|a, b| a.range.last < b.range.first),
            "the segments of {value} are not ascending and disjoint"
        );
        let bank = machine.bank(function.value_type(value).bank());
        for register in segments.iter().map(|segment| segment.register) {
            let is_allowed = match function.pin(value) {
                Some(pin) => register == pin,
                None => register.is_full() && bank.contains(register),
            };
            assert!(is_allowed, "{value} may not be assigned {register:?}");
        }
    }
}
