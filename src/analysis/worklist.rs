//! The block worklist of the liveness analysis.
//!
//! A round visits blocks in postorder, so it propagates liveness across one more back edge. Nested
//! `while` loops would need one round per nesting level. If the round number or the loop depth
//! exceeds `MAX_POSTORDER_ONLY_ROUNDS`, even rounds therefore use the reverse postorder of the
//! reversed CFG, which propagates through all levels at once.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::{EntityRef, EntitySet};

use super::CfgInfo;
use crate::ir::{Block, Function};

const MAX_POSTORDER_ONLY_ROUNDS: u32 = 5;

pub struct BlockWorklist<'a> {
    function: &'a Function,
    flow: &'a CfgInfo,
    /// Each block's index in postorder and in the reversed-CFG order. Computed lazily.
    ranks: [Vec<u32>; 2],
    is_queued: Vec<bool>,
    round: u32,
    /// Blocks queued at the start of the round, in reverse visit order.
    scheduled_blocks: Vec<Block>,
    /// Blocks queued during the round that rank after the current block.
    requeued_blocks: BinaryHeap<Reverse<(u32, Block)>>,
    next_round: Vec<Block>,
}

impl<'a> BlockWorklist<'a> {
    /// Creates a worklist that contains every block.
    pub fn new(function: &'a Function, flow: &'a CfgInfo) -> Self {
        Self {
            function,
            flow,
            ranks: Default::default(),
            // In an acyclic CFG no block is requeued.
            is_queued: vec![true; if flow.has_loops() { flow.postorder.len() } else { 0 }],
            round: 1,
            scheduled_blocks: flow.postorder.iter().rev().copied().collect(),
            requeued_blocks: BinaryHeap::new(),
            next_round: Vec::new(),
        }
    }

    /// Returns the next block to visit and its round number.
    pub fn pop(&mut self) -> Option<(Block, u32)> {
        if self.scheduled_blocks.is_empty()
            && self.requeued_blocks.is_empty()
            && !self.next_round.is_empty()
        {
            self.round += 1;
            let mut scheduled_blocks = std::mem::take(&mut self.next_round);
            let ranks = self.get_current_ranks();
            scheduled_blocks.sort_unstable_by_key(|block| Reverse(ranks[block.index()]));
            self.scheduled_blocks = scheduled_blocks;
        }
        let candidates = self
            .requeued_blocks
            .peek()
            .map(|&requeued_blocks| (requeued_blocks, self.scheduled_blocks.last().copied()));
        let precedes_scheduled = |(Reverse((rank, _)), scheduled_blocks): (_, Option<Block>)| {
            scheduled_blocks.is_none_or(|block| rank < self.get_current_ranks()[block.index()])
        };
        let block = match candidates.is_some_and(precedes_scheduled) {
            true => self.requeued_blocks.pop()?.0.1,
            false => self.scheduled_blocks.pop()?,
        };
        self.is_queued.get_mut(block.index()).into_iter().for_each(|is_queued| *is_queued = false);
        Some((block, self.round))
    }

    /// Whether a predecessor of `block` may already have been visited. In the first round, that
    /// holds only for the source of a back edge.
    pub fn may_have_visited_predecessor(&self, block: Block) -> bool {
        self.round > 1 || self.flow.is_header(block)
    }

    /// Queues the predecessors of `block`, whose live-in set has changed.
    pub fn requeue_predecessors(&mut self, block: Block) {
        for predecessor in self.function.predecessors(block) {
            if !std::mem::replace(&mut self.is_queued[predecessor.index()], true) {
                match [predecessor, block].map(|block| self.get_current_ranks()[block.index()]) {
                    [rank, current_rank] if rank > current_rank => {
                        self.requeued_blocks.push(Reverse((rank, predecessor)))
                    }
                    _ => self.next_round.push(predecessor),
                }
            }
        }
    }

    /// Returns each block's index in the visit order of the current round.
    fn get_current_ranks(&mut self) -> &[u32] {
        let should_alternate = self.round.max(self.flow.max_depth()) > MAX_POSTORDER_ONLY_ROUNDS;
        let use_reverse_cfg = should_alternate && self.round.is_multiple_of(2);
        let cached_ranks = &mut self.ranks[usize::from(use_reverse_cfg)];
        if cached_ranks.is_empty() {
            *cached_ranks = match use_reverse_cfg {
                true => compute_ranks(&compute_reverse_cfg_order(self.function, self.flow)),
                false => compute_ranks(&self.flow.postorder),
            };
        }
        cached_ranks
    }
}

fn compute_ranks(order: &[Block]) -> Vec<u32> {
    let mut ranks = vec![0; order.len()];
    for (rank, block) in (0..).zip(order) {
        ranks[block.index()] = rank;
    }
    ranks
}

/// Computes the reverse postorder of the reversed CFG. A loop header precedes its latch.
fn compute_reverse_cfg_order(function: &Function, flow: &CfgInfo) -> Vec<Block> {
    let (mut visited, mut order) = (EntitySet::new(), Vec::new());
    for &root in flow.postorder.iter().rev() {
        let mut stack =
            Vec::from_iter(visited.insert(root).then(|| (root, function.predecessors(root))));
        while let Some((block, predecessors)) = stack.last_mut() {
            match predecessors.find(|&predecessor| visited.insert(predecessor)) {
                Some(predecessor) => stack.push((predecessor, function.predecessors(predecessor))),
                None => {
                    order.push(*block);
                    stack.pop();
                }
            }
        }
    }
    order.reverse();
    order
}
