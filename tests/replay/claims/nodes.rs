//! Decides the claims about nodes. Degrees are counted anew from the round's initial graph, while
//! the allocators update theirs incrementally.

use std::collections::BTreeSet;

use regscope::explain::{Claim, NodeFact};
use regscope::ir::{Bank, Point, Range};
use regscope::regalloc::coloring::Worklist;
use regscope::replay::{ColoringState, LocationState, NodeState};
use regscope::target::{Register, RegisterSet};
use regscope::trace::{Action, Node};

use super::oracle::{ClaimContext, Oracle};

/// The neighbors of `node`, including precolored ones and those that have left the graph.
fn collect_neighbors(state: ColoringState, node: Node) -> BTreeSet<Node> {
    let mut neighbors = BTreeSet::new();
    for member in state.members(node) {
        neighbors.extend(
            state.graph().1.adjacent[member].iter().map(|&other| state.find_representative(other)),
        );
        let forbidden = state.get_forbidden_registers(member);
        neighbors.extend(forbidden.iter().map(|register| state.nodes.precolored_node(register)));
    }
    neighbors
}

pub fn collect_remaining_neighbors(state: ColoringState, node: Node) -> BTreeSet<Node> {
    let mut neighbors = collect_neighbors(state, node);
    neighbors.retain(|&other| {
        matches!(state.node_state(other), NodeState::InGraph | NodeState::Colored(_))
    });
    neighbors
}

fn collect_neighbor_colors(state: ColoringState, node: Node) -> RegisterSet {
    collect_neighbors(state, node).into_iter().filter_map(|other| get_color(state, other)).collect()
}

fn get_color(state: ColoringState, node: Node) -> Option<Register> {
    match state.node_state(node) {
        NodeState::Colored(register) => Some(register),
        _ => None,
    }
}

fn has_interference(state: ColoringState, node: Node, other: Node) -> bool {
    let is_unavailable = |register| !state.available_registers(node).contains(register);
    state.nodes.register(node).is_some()
        || state.nodes.register(other).is_some_and(is_unavailable)
        || collect_neighbors(state, node).contains(&other)
}

impl Oracle<'_> {
    pub fn check_node(&self, node: Node, fact: NodeFact, context: ClaimContext) -> bool {
        use NodeFact::*;
        let state_after = self.replay.coloring(context.step).unwrap();
        let (state_before, nodes) = (state_after.previous_step(), state_after.nodes);
        let count_neighbors = |node| collect_remaining_neighbors(state_before, node).len() as u32;
        let count_registers = |node| state_before.available_registers(node).len() as u32;
        match fact {
            Exists => state_before.exists(node) || state_after.exists(node),
            Degree(degree) => count_neighbors(node) == degree,
            LowDegree(degree) => count_neighbors(node) == degree && degree < count_registers(node),
            PotentialSpill(degree) => {
                let mut remaining_nodes = state_before.graph().0.iter().copied().filter(|&other| state_before.node_state(other) == NodeState::InGraph);
                count_neighbors(node) == degree && remaining_nodes.all(|other| count_neighbors(other) >= count_registers(other))
            }
            Saturation(count) => collect_neighbor_colors(state_before, node).len() as u32 == count,
            OrderedNeighbors(count) => {
                let mut neighbors = collect_neighbors(state_before, node);
                let precolored_count = neighbors.extract_if(.., |&other| nodes.register(other).is_some()).count();
                let ordered_neighbors = state_before.iter_worklist_nodes(Worklist::Ordered).filter(|other| neighbors.contains(other));
                (precolored_count + ordered_neighbors.count()) as u32 == count
            }
            Interferes(other, expected) => has_interference(state_before, node, other) == expected,
            MoveRelated(other) => {
                let graph = state_before.graph().1;
                let mut moves = state_before.members(node).flat_map(|member| &graph.moves_by_node[member]);
                moves.any(|&index| {
                    let move_edge = graph.moves[index as usize];
                    [move_edge.to, move_edge.from].map(|end| state_before.find_representative(end)).contains(&other)
                })
            }
            BriggsCount(other, count) => {
                let [first, second] = [node, other].map(|end| collect_remaining_neighbors(state_before, end));
                let significant_neighbors = first.union(&second).filter(|&&neighbor| {
                    let is_shared = first.contains(&neighbor) && second.contains(&neighbor);
                    nodes.register(neighbor).is_some() || count_neighbors(neighbor) - u32::from(is_shared) >= count_registers(node)
                });
                count_registers(node).min(significant_neighbors.count() as u32) == count
            }
            GeorgeTest(other, expected) => {
                let passes_george_test = |neighbor| has_interference(state_before, neighbor, other) || count_neighbors(neighbor) < count_registers(node);
                collect_remaining_neighbors(state_before, node).into_iter().all(passes_george_test) == expected
            }
            Blocks { node: blocked_node, register } => {
                let is_neighbor = match self.replay.capabilities().has_graph() {
                    true => collect_neighbors(state_before, blocked_node).contains(&node),
                    false => nodes.extent(node).intersect(nodes.extent(blocked_node)).is_some(),
                };
                is_neighbor && get_color(state_before, node) == Some(register)
            }
            Colored(register) => state_after.members(node).all(|member| {
                let point = nodes.extent(member).first;
                self.find_location(nodes.value(member), point, context.step) == LocationState::Register(register)
            }),
            NoFreeRegister => collect_neighbor_colors(state_before, node) == state_before.available_registers(node),
            Spilled => state_after.members(node).filter(|&member| !nodes[member].is_temporary).all(|member| {
                let (value, point) = (nodes.value(member), nodes.extent(member).first);
                state_after.context().actions().iter().any(|action| {
                    matches!(action, Action::Spill(fragment) if fragment.value == value && fragment.range.contains(point))
                })
            }),
            EndsAt(point) => self.program.get_extent(nodes.value(node)).is_some_and(|extent| extent.last == point),
            EndsLast => context.claims.iter().all(|claim| {
                !matches!(*claim, Claim::Node(_, EndsAt(point)) if point > nodes.extent(node).last)
            }),
            Forbidden(register) if self.replay.capabilities().has_graph() => collect_neighbors(state_before, node).contains(&nodes.precolored_node(register)),
            Forbidden(register) => nodes[node].forbidden.contains(register),
            SpillCost(cost) => self.compute_spill_cost(state_before, node) == cost,
            Length(length) => {
                let ranges = nodes.ranges(node).iter();
                ranges.map(|&range| self.program.get_points_in(nodes.value(node), range).len() as u32).sum::<u32>().div_ceil(2) == length
            }
            BestSpillCandidate => self.is_best_spill_candidate(state_before, node, context),
            WinsTie(other) => self.wins_node_tie(state_before, node, other),
            Versions(count) => {
                let versions = state_after.find_overlapping_nodes(nodes.value(node), nodes.extent(node));
                let versions = versions.map(|entry| entry.1).filter(|&version| state_after.exists(version));
                BTreeSet::from_iter(versions).len() as u32 == count
            }
        }
    }

    pub fn count_live_nodes(
        &self,
        bank: Option<Bank>,
        point: Point,
        is_across: bool,
        step: usize,
    ) -> usize {
        let state_before = self.replay.coloring(step).unwrap().previous_step();
        let is_counted = |(range, node): (Range, Node)| {
            state_before.exists(node) && (!is_across || range.first < point)
        };
        let values = self.iter_live_values(bank, point);
        values
            .filter(|&value| {
                self.function.pin(value).is_none()
                    && state_before.find_overlapping_nodes(value, Range::at(point)).any(is_counted)
            })
            .count()
    }
}
