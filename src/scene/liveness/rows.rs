//! The rows of the table: one for each block, phi and instruction.

use std::collections::BTreeSet;
use std::rc::Rc;

use cranelift_entity::EntityRef;

use crate::analysis::has_liveness_step;
use crate::ir::{Block, Function, Inst, InstKind, Instruction, Phi, Value};
use crate::replay::{LiveSetPosition, Replay};

/// Rows are ordered as in the table.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Row {
    pub block: Block,
    pub content: RowContent,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum RowContent {
    Block,
    Phi(Phi),
    Inst(Inst),
}

pub struct Rows {
    pub rows: Vec<Row>,
    /// The use and def sets of each block.
    block_operands: Vec<[Rc<[Value]>; 2]>,
}

fn sort_distinct(values: impl Iterator<Item = Value>) -> Rc<[Value]> {
    BTreeSet::from_iter(values).into_iter().collect()
}

impl Row {
    fn find_instruction(self, function: &Function) -> Option<Instruction> {
        match self.content {
            RowContent::Block => None,
            RowContent::Phi(phi) => Some(function.phi(phi)),
            RowContent::Inst(inst) => Some(function.inst(inst)),
        }
    }

    pub fn format_label(self, function: &Function) -> String {
        match self.find_instruction(function) {
            Some(instruction) => function.format_instruction(instruction, self.block),
            None => function.block_name(self.block).to_owned(),
        }
    }

    pub fn get_line(self, function: &Function) -> u32 {
        let instruction = self.find_instruction(function);
        instruction.map_or(function.block_span(self.block), |instruction| instruction.span).line
    }

    /// The positions of the row's in and out sets. The phis of a block take effect together.
    pub fn get_live_positions(self, function: &Function) -> [LiveSetPosition; 2] {
        let block = self.block;
        match self.content {
            RowContent::Block => [LiveSetPosition::In(block), LiveSetPosition::Out(block)],
            RowContent::Phi(_) => {
                [LiveSetPosition::In(block), LiveSetPosition::Before(function.first_inst(block))]
            }
            RowContent::Inst(inst) => {
                [LiveSetPosition::Before(inst), LiveSetPosition::after(function, inst)]
            }
        }
    }
}

impl Rows {
    pub fn new(replay: &Replay) -> Self {
        let (function, liveness) = (replay.function(), &replay.compiled().analysis.liveness);
        let (mut rows, mut block_operands) = (Vec::new(), Vec::new());
        for block in function.blocks() {
            let phis = function.source_phis(block).map(RowContent::Phi);
            let insts =
                function.block_insts(block).filter(|&inst| has_liveness_step(function, inst));
            let contents =
                [RowContent::Block].into_iter().chain(phis).chain(insts.map(RowContent::Inst));
            let start = rows.len();
            rows.extend(contents.map(|content| Row { block, content }));

            // The analysis omits block-local values, but the textbook def set includes them.
            let instructions =
                rows[start..].iter().filter_map(|row| row.find_instruction(function));
            let defs = instructions
                .flat_map(|instruction| &function.operands()[instruction.def_indexes()]);
            block_operands.push([
                sort_distinct(liveness.members(liveness.local_sets(block).upward_exposed)),
                sort_distinct(defs.map(|operand| operand.value)),
            ]);
        }
        Self { rows, block_operands }
    }

    pub fn find_index(&self, row: Row) -> usize {
        self.rows.partition_point(|&other| other < row)
    }

    /// The uses and the defs of `row`. A phi's uses belong to the predecessors.
    pub fn list_operands(&self, function: &Function, row: Row) -> [Rc<[Value]>; 2] {
        let Some(instruction) = row.find_instruction(function) else {
            return self.block_operands[row.block.index()].clone();
        };
        let uses = if instruction.kind == InstKind::Phi { 0..0 } else { instruction.use_indexes() };
        [uses, instruction.def_indexes()].map(|indexes| {
            sort_distinct(function.operands()[indexes].iter().map(|operand| operand.value))
        })
    }
}
