//! The order in which the checker visits the reachable blocks.

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::ir::{Block, Edge, Function};

/// The strongly connected components in topological order, each in reverse postorder. Every block
/// but the entry follows one of its predecessors, and only edges within a component go back.
pub struct BlockOrder {
    blocks: Vec<Block>,
    /// Each block's component number and reverse postorder number, both starting at 1.
    rank: SecondaryMap<Block, (u32, u32)>,
}

impl BlockOrder {
    /// Kosaraju's algorithm.
    pub fn compute(function: &Function) -> Self {
        let mut blocks = compute_postorder(function);
        blocks.reverse();
        let mut rank = SecondaryMap::<Block, (u32, u32)>::new();
        for (index, &block) in (1..).zip(&blocks) {
            rank[block].1 = index;
        }
        let mut stack = Vec::new();
        for (component, &root) in (1..).zip(&blocks) {
            stack.push(root);
            while let Some(block) = stack.pop() {
                if let (0, 1..) = rank[block] {
                    rank[block].0 = component;
                    stack.extend(function.predecessors(block));
                }
            }
        }
        blocks.sort_by_key(|&block| rank[block]);
        Self { blocks, rank }
    }

    pub fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    pub fn components(&self) -> impl Iterator<Item = &[Block]> {
        self.blocks.chunk_by(|&a, &b| self.is_same_component(a, b))
    }

    fn is_same_component(&self, a: Block, b: Block) -> bool {
        self.rank[a].0 == self.rank[b].0
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.rank[block].0 != 0
    }

    #[inline]
    pub fn is_back_edge(&self, function: &Function, edge: Edge) -> bool {
        let edge = function.edge(edge);
        self.rank[edge.to] <= self.rank[edge.from]
    }
}

fn compute_postorder(function: &Function) -> Vec<Block> {
    let entry = function.entry_block();
    let (mut visited, mut postorder) = (EntitySet::new(), Vec::new());
    let mut stack = vec![(entry, function.successors(entry))];
    while let Some((block, successors)) = stack.last_mut() {
        // Visit the last successor first, so that the result tends to match the source order.
        match successors.next_back() {
            Some(next) if visited.insert(next) => stack.push((next, function.successors(next))),
            Some(_) => {}
            None => {
                postorder.push(*block);
                stack.pop();
            }
        }
    }
    postorder
}
