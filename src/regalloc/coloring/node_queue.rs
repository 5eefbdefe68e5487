//! The priority queue of the allocators that color the nodes in one pass.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::EntityRef;

use super::Round;
use super::cost::MAX_TRACED_CANDIDATES;
use super::{ColoringDetail, Worklist};
use crate::trace::{EventSink, Node};

/// Primary score, secondary score, rank and node. The greatest key is popped first.
type PriorityKey = (u32, u32, Reverse<u32>, Node);

/// A priority queue of the remaining nodes, with updatable scores.
pub struct NodeQueue {
    /// May contain stale entries. `keys` has the current key of each node.
    heap: BinaryHeap<PriorityKey>,
    keys: Vec<Option<PriorityKey>>,
}

impl NodeQueue {
    pub fn new(
        round: &Round,
        scores: impl Fn(Node) -> (u32, u32),
        sink: &mut impl EventSink,
    ) -> Self {
        let mut keys = vec![None; round.nodes.len()];
        for &node in &round.members {
            let (score, secondary_score) = scores(node);
            keys[node.index()] =
                Some((score, secondary_score, Reverse(round.nodes.rank(node)), node));
            round.nodes.emit_enqueue(node, Worklist::Pending, None, sink);
        }
        round.emit_graph_built(sink);
        Self { heap: keys.iter().flatten().copied().collect(), keys }
    }

    pub fn score(&self, node: Node) -> Option<u32> {
        self.keys[node.index()].map(|key| key.0)
    }

    pub fn set_score(&mut self, node: Node, score: u32) {
        if let Some(key) = self.keys[node.index()].as_mut().filter(|key| key.0 != score) {
            key.0 = score;
            self.heap.push(*key);
        }
    }

    /// Does nothing if `node` has been popped.
    pub fn decrement_secondary_score(&mut self, node: Node) {
        if let Some(key) = &mut self.keys[node.index()] {
            key.1 -= 1;
            self.heap.push(*key);
        }
    }

    /// Pops the best node with its score, and traces the runners-up.
    pub fn pop_best<S: EventSink>(&mut self, sink: &mut S) -> Option<(Node, u32)> {
        let mut best_keys = Vec::new();
        while best_keys.len() < if S::ENABLED { MAX_TRACED_CANDIDATES } else { 1 }
            && let Some(key @ (score, degree, _, node)) = self.heap.pop()
        {
            if self.keys[node.index()] == Some(key) && best_keys.last() != Some(&key) {
                sink.emit_decision_event(|| ColoringDetail::OrderCandidate { node, score, degree });
                best_keys.push(key);
            }
        }
        let (&(score, _, _, node), other_keys) = best_keys.split_first()?;
        self.heap.extend(other_keys);
        self.keys[node.index()] = None;
        Some((node, score))
    }
}
