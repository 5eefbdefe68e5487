//! The steps at which a coloring allocator rewrites the code.

use crate::regalloc::coloring::ColoringDetail;
use crate::replay::Replay;
use crate::trace::{Node, Phase};

pub struct RewriteHistory {
    first_rewrite_step: Option<usize>,
    /// The nodes that spill temporaries have replaced, by ascending step.
    spilled_nodes: Vec<(usize, Node)>,
}

impl RewriteHistory {
    pub fn new(replay: &Replay) -> Self {
        let mut history = Self { first_rewrite_step: None, spilled_nodes: Vec::new() };
        let states = replay.phase_steps(Phase::Allocate).filter_map(|step| replay.coloring(step));
        for state in states.filter(|state| state.is_rewriting()) {
            history.first_rewrite_step.get_or_insert(state.step);
            for detail in state.details() {
                if let ColoringDetail::Spilled(node) = detail {
                    history.spilled_nodes.push((state.step, node));
                }
            }
        }
        history
    }

    /// Whether the code differs from the source after `step`.
    pub fn is_rewritten(&self, step: usize) -> bool {
        self.first_rewrite_step.is_some_and(|first_step| first_step <= step)
    }

    pub fn get_spilled_nodes(&self, step: usize) -> &[(usize, Node)] {
        &self.spilled_nodes[..self.spilled_nodes.partition_point(|entry| entry.0 <= step)]
    }
}
