//! Recomputes the spill costs of nodes and the order of ties, from the program.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use regscope::explain::{Claim, NodeFact};
use regscope::ir::{Point, Value};
use regscope::regalloc::{SpillHeuristic, TieBreak};
use regscope::replay::{ColoringState, NodeState};
use regscope::trace::Node;

use super::nodes::collect_remaining_neighbors;
use super::oracle::{ClaimContext, Oracle};
use super::program::has_phi_result;

impl Oracle<'_> {
    /// `None` is infinite. A coalesced node costs the sum of its members' finite costs.
    pub fn compute_spill_cost(&self, state: ColoringState, node: Node) -> Option<u64> {
        let costs =
            state.members(node).filter_map(|member| self.compute_member_cost(state, member));
        costs.reduce(|sum, cost| sum + cost)
    }

    fn compute_member_cost(&self, state: ColoringState, member: Node) -> Option<u64> {
        let (function, value) = (self.function, state.nodes.value(member));
        let (mut cost, mut frees_register) = (0, false);
        for &range in state.nodes.ranges(member) {
            let accesses = self.program.get_accesses_from(value, range.first).iter();
            let accesses = Vec::from_iter(accesses.take_while(|access| access.point <= range.last));
            // An instruction loads a value once, also for several uses or a late one.
            let memory_ops =
                accesses.iter().filter(|access| !access.is_use || access.point.is_use_point());
            for (point, _) in
                BTreeSet::from_iter(memory_ops.map(|access| (access.point, access.is_use)))
            {
                cost += self.compute_frequency(function.get_block_at(point));
            }
            let mut register_points = BTreeSet::new();
            for access in accesses.iter().filter(|access| access.needs_register) {
                register_points.insert(access.point);
                register_points
                    .extend((!access.is_use).then_some(Point::after(access.point.inst())));
            }
            for point in (range.first.0..=range.last.0).map(Point) {
                frees_register |= !register_points.contains(&point);
                cost += self.count_phi_operands(value, point)
                    * self.compute_frequency(function.get_block_at(point));
            }
        }
        frees_register.then(|| function.explicit_spill_cost(value).unwrap_or(cost))
    }

    fn count_phi_operands(&self, value: Value, point: Point) -> u64 {
        let block = self.function.get_block_at(point);
        let range = self.function.get_block_range(block);
        if point == range.last {
            let copies = self.function.outgoing_copies(block).iter();
            return copies.filter(|copy| copy.2.value() == Some(value)).count() as u64;
        }
        u64::from(point == range.first && has_phi_result(self.function, block, value))
    }

    pub fn is_best_spill_candidate(
        &self,
        state: ColoringState,
        node: Node,
        context: ClaimContext,
    ) -> bool {
        let compute_score = |node| {
            let Some(cost) = self.compute_spill_cost(state, node) else { return f64::INFINITY };
            let degree = collect_remaining_neighbors(state, node).len() as f64;
            match state.coloring_input.options.spill_heuristic() {
                SpillHeuristic::CostPerDegree => cost as f64 / degree,
                SpillHeuristic::Cost => cost as f64,
                SpillHeuristic::Degree => 1.0 / degree,
                SpillHeuristic::Equal => 1.0,
            }
        };
        let has_tie_claim = context
            .claims
            .iter()
            .any(|claim| matches!(claim, Claim::Node(_, NodeFact::WinsTie(_))));
        let score = compute_score(node);
        let mut others = state
            .graph()
            .0
            .iter()
            .copied()
            .filter(|&other| other != node && state.node_state(other) == NodeState::InGraph);
        others.all(|other| match score.total_cmp(&compute_score(other)) {
            Ordering::Equal => has_tie_claim && self.wins_node_tie(state, node, other),
            ordering => ordering.is_lt(),
        })
    }

    /// The explanation states the order of two nodes of one value from their numbers.
    pub fn wins_node_tie(&self, state: ColoringState, winner: Node, other: Node) -> bool {
        let [winner, other] = [winner, other].map(|node| state.nodes.value(node));
        let get_name_key = |value| {
            let name = self.function.value_name(value);
            let stem = name.trim_end_matches(|character: char| character.is_ascii_digit());
            (stem, name.len(), name)
        };
        let get_start_key = |value| (self.program.get_extent(value).unwrap().first, value);
        match state.coloring_input.options.tie_break() {
            TieBreak::Name => get_name_key(winner) <= get_name_key(other),
            TieBreak::First => get_start_key(winner) <= get_start_key(other),
            TieBreak::Last => get_start_key(winner) >= get_start_key(other),
        }
    }
}
