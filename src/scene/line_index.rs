//! Maps a source line to its block.

use crate::ir::{Block, Function};

/// The first line of each block, in ascending order.
pub struct LineIndex(Vec<(u32, Block)>);

impl LineIndex {
    pub fn new(function: &Function) -> Self {
        let mut first_lines =
            Vec::from_iter(function.blocks().map(|block| (function.block_span(block).line, block)));
        first_lines.sort();
        Self(first_lines)
    }

    /// A `line` outside the function maps to its first or last block.
    pub fn find_block(&self, line: u32) -> Block {
        let count = self.0.partition_point(|&(first_line, _)| first_line <= line);
        self.0[count.saturating_sub(1)].1
    }
}
