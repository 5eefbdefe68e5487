//! Checks the moves around indirect jumps, abnormal edges and landing pads.

use cranelift_entity::EntityRef;

use super::executor::SymbolicExecutor;
use super::keys::CellId;
use super::state::State;
use super::symbols::SymbolOrigin;
use super::{CheckContext, CheckError};
use crate::allocation::{Location, Move};
use crate::ir::{ControlTransfer, Edge, Inst};

/// Rejects a block of moves that an indirect jump bypasses, and a move that destroys the exception
/// before its landing pad. A register that is stored and reloaded in one gap is not destroyed.
pub fn check_control_transfers(context: CheckContext) -> Result<(), CheckError> {
    let CheckContext { function, machine, allocation } = context;
    for &(inst, transfer) in function.control_transfers() {
        let (block, span) = (function.get_inst_block(inst), function.inst(inst).span);
        match transfer {
            ControlTransfer::IndirectJump => {
                for edge in function.outgoing_edges(block) {
                    if !allocation.edge_moves[edge].is_empty() {
                        let target = function.block_name(function.edge(edge).to);
                        let message = format!(
                            "the indirect jump on line {} bypasses the moves on its edge to {target}",
                            span.line
                        );
                        return Err(CheckError::new(span, message, "put them after the label"));
                    }
                }
            }
            ControlTransfer::LandingPad => {
                let edge_moves =
                    function.incoming_edges(block).iter().map(|&edge| &allocation.edge_moves[edge]);
                for moves in edge_moves.chain([&allocation.moves_before[inst]]) {
                    for register in function.find_exception_registers(block, machine) {
                        let location = Location::Register(register);
                        if !is_preserved(moves, location) {
                            let message = format!(
                                "a move overwrites the exception in {} before the landing pad on line {}",
                                context.location_name(location),
                                span.line
                            );
                            let help = "the register is occupied from the start of the unwind edge";
                            return Err(
                                CheckError::new(span, message, help).with_operand(None, location)
                            );
                        }
                    }
                }
            }
            ControlTransfer::ReturnsTwice | ControlTransfer::AbnormalEdges => {}
        }
    }
    Ok(())
}

/// Whether `location` has the same contents after `moves` as before them.
fn is_preserved(moves: &[Move], location: Location) -> bool {
    let mut source = Some(location);
    for mov in moves.iter().rev() {
        if source == Some(mov.to) {
            source = mov.from.location();
        }
    }
    source == Some(location)
}

impl SymbolicExecutor<'_> {
    /// On an abnormal edge the moves before the terminator have not run, so `state` does not describe
    /// the locations that they write. The unwinder overwrites the exception registers.
    pub fn apply_abnormal_edge(&mut self, edge: Edge, state: &mut State) {
        let CheckContext { function, machine, allocation } = self.context;
        let terminator = function.terminator(function.edge(edge).from);
        let clobbered_cell =
            self.create_clobbered_cell(SymbolOrigin::Clobber(Inst::new(terminator.index() - 1)));
        for mov in &allocation.moves_before[terminator] {
            self.set(state, CellId::Location(mov.to), clobbered_cell);
        }
        for register in function.find_exception_registers(function.edge(edge).to, machine) {
            self.set(state, CellId::Location(Location::Register(register)), clobbered_cell);
        }
    }
}
