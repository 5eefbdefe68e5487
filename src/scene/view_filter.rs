//! The user's view filter: folded lines and the selection of visible values.

use crate::ir::{Block, Function, Value};

/// An inclusive range of lines that the editor collapses to one row.
pub type Fold = [u32; 2];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ViewFilter {
    /// Sorted and disjoint.
    folds: Vec<Fold>,
    /// Empty to show every value.
    pub visible_values: Vec<Value>,
}

impl ViewFilter {
    pub const EMPTY: Self = Self { folds: Vec::new(), visible_values: Vec::new() };

    pub fn new(mut folds: Vec<Fold>, visible_values: Vec<Value>) -> Self {
        folds.sort();
        // Edits can make two folds overlap, so merge them.
        folds.dedup_by(|next_fold, previous_fold| {
            let overlaps = next_fold[0] <= previous_fold[1];
            previous_fold[1] =
                if overlaps { previous_fold[1].max(next_fold[1]) } else { previous_fold[1] };
            overlaps
        });
        Self { folds, visible_values }
    }

    /// The same folds, with every value visible.
    pub fn clone_folds(&self) -> Self {
        Self { folds: self.folds.clone(), visible_values: Vec::new() }
    }

    pub fn fold_count(&self) -> usize {
        self.folds.len()
    }

    pub fn find_fold_at(&self, line: u32) -> Option<Fold> {
        let preceding_folds = &self.folds[..self.folds.partition_point(|fold| fold[0] <= line)];
        preceding_folds.last().copied().filter(|fold| line <= fold[1])
    }

    pub fn is_folded(&self, line: u32) -> bool {
        self.find_fold_at(line).is_some()
    }
}

/// Returns `None` if `block` occupies only one line.
pub fn compute_block_fold(function: &Function, block: Block) -> Option<Fold> {
    let first = function.block_span(block).line;
    let last = match function.blocks().nth(block.as_u32() as usize + 1) {
        Some(next) => function.block_span(next).line.saturating_sub(1),
        None => function.block_insts(block).map(|inst| function.inst(inst).span.line).max()?,
    };
    (0 < first && first < last).then_some([first, last])
}
