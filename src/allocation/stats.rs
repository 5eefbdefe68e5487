//! Cost statistics of an allocation.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Allocation, Frame, Move, MoveKind};
use crate::ir::{Block, Function, InstKind};
use crate::support::text_format::format_count;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stats {
    pub stores: u32,
    pub reloads: u32,
    /// Register-to-register moves: the inserted ones, and the copies that could not be dropped.
    pub moves: u32,
    /// Operands that an instruction reads or writes straight in a slot.
    pub stack_operands: u32,
    /// The stores and reloads of callee-saved registers, which the other figures leave out.
    pub saves: u32,
    pub restores: u32,
    pub frame_bytes: u32,
    /// Stores, reloads and stack operands, each times the weight of its block.
    pub weighted_memory_ops: u64,
    pub weighted_moves: u64,
}

impl Stats {
    /// `weight` estimates a block's execution frequency. An edge has its endpoints' lesser weight.
    pub fn compute(
        function: &Function,
        allocation: &Allocation,
        weight: impl Fn(Block) -> u64,
    ) -> Self {
        let mut stats = Stats { frame_bytes: allocation.frame.bytes(), ..Stats::default() };
        let frame = &allocation.frame;
        let code = allocation.code(function);
        for inst in function.insts() {
            let weight = weight(function.get_inst_block(inst));
            stats.count_moves(frame, &allocation.moves_before[inst], weight);
            let instruction = function.inst(inst);
            let operands = instruction.use_indexes().start..instruction.def_indexes().end;
            let locations = allocation.operands[operands].iter().flatten();
            // A stack argument has been counted as the store or reload that moved it.
            let slots = locations.filter_map(|location| frame.slots.get(location.slot()?));
            let stack_operand_count = slots.filter(|slot| !slot.kind.is_argument()).count();
            stats.stack_operands += stack_operand_count as u32;
            stats.weighted_memory_ops += stack_operand_count as u64 * weight;
            if instruction.kind == InstKind::Copy
                && stack_operand_count == 0
                && !code.is_elided(inst)
            {
                stats.moves += 1;
                stats.weighted_moves += weight;
            }
        }
        for (edge, moves) in allocation.edge_moves.iter() {
            let edge = function.edge(edge);
            stats.count_moves(frame, moves, weight(edge.from).min(weight(edge.to)));
        }
        stats
    }

    fn count_moves(&mut self, frame: &Frame, moves: &[Move], weight: u64) {
        for &mov in moves {
            if frame.is_callee_save_move(mov) {
                *if mov.kind() == MoveKind::Store {
                    &mut self.saves
                } else {
                    &mut self.restores
                } += 1;
                continue;
            }
            if mov.kind() == MoveKind::Copy {
                self.weighted_moves += weight;
            }
            match mov.kind() {
                MoveKind::Store => self.stores += 1,
                MoveKind::Reload => self.reloads += 1,
                MoveKind::Copy => self.moves += 1,
                MoveKind::Constant => {}
            }
            if matches!(mov.kind(), MoveKind::Store | MoveKind::Reload) {
                self.weighted_memory_ops += weight;
            }
        }
    }
}

impl fmt::Display for Stats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (stores, reloads) =
            (format_count(self.stores, "store"), format_count(self.reloads, "reload"));
        let moves = format_count(self.moves, "move");
        write!(f, "{stores}, {reloads}, {moves}, ")?;
        if self.saves > 0 {
            write!(
                f,
                "{}, {}, ",
                format_count(self.saves, "save"),
                format_count(self.restores, "restore")
            )?;
        }
        write!(f, "{}-byte frame", self.frame_bytes)
    }
}
