//! Transfers of control on which inserted moves cannot be placed freely.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::{Block, Edge, Function, Inst};
use crate::target::{Bank, Machine, Register};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ControlTransfer {
    /// A call such as `setjmp`, which can return again after any code that follows it has run. A
    /// value that is live across it must not share its slot.
    ReturnsTwice,
    /// A terminator that jumps to an address computed earlier, so its edges cannot be split. Each
    /// of its successors has no other predecessor and no phi.
    IndirectJump,
    /// A terminator whose edges, except the first, leave from the preceding instruction: a call
    /// that unwinds, or `asm goto`. The moves before the terminator do not run on those edges.
    AbnormalEdges,
    /// The first instruction of a block that only abnormal edges reach. It has no uses, and its defs
    /// are in [`Function::find_exception_registers`] from the start of each incoming edge.
    LandingPad,
}

impl Function {
    /// In order of instruction.
    pub fn control_transfers(&self) -> &[(Inst, ControlTransfer)] {
        &self.tables.control_transfers
    }

    pub fn has_control_transfer(&self, inst: Inst, transfer: ControlTransfer) -> bool {
        let transfers = self.control_transfers();
        let index = transfers.partition_point(|entry| entry.0 < inst);
        transfers.get(index) == Some(&(inst, transfer))
    }

    pub fn is_abnormal_edge(&self, edge: Edge) -> bool {
        let from = self.edge(edge).from;
        self.has_control_transfer(self.terminator(from), ControlTransfer::AbnormalEdges)
            && self.outgoing_edges(from).next() != Some(edge)
    }

    /// The registers in which the unwinder passes the defs of the landing pad that starts `block`:
    /// the first integer result registers. Empty for any other block.
    pub fn find_exception_registers(
        &self,
        block: Block,
        machine: &Machine,
    ) -> SmallVec<Register, 2> {
        let inst = self.first_inst(block);
        match &machine.convention {
            Some(convention) if self.has_control_transfer(inst, ControlTransfer::LandingPad) => {
                let results = convention.results.iter().copied();
                let integer_results = results.filter(|register| register.bank() == Bank::INTEGER);
                integer_results.take(self.defs(inst).len()).collect()
            }
            _ => SmallVec::new(),
        }
    }
}
