//! Reconstructs the candidates of a decision beyond the few that the trace records.
//!
//! The iterators yield the best candidate first, and do no work until they are advanced, because
//! that work grows with the graph.

use std::cmp::Reverse;
use std::iter::once_with;

use rustc_hash::FxHashSet;

use super::coloring_details;
use crate::ir::{Point, Range};
use crate::regalloc::coloring::cost::{self, MAX_TRACED_CANDIDATES, SpillCandidate};
use crate::regalloc::coloring::{ColoringDetail, ColoringState, Cost, Worklist};
use crate::trace::Node;

/// Returns the `nodes` that the step does not mention, unless it has traced every candidate.
fn collect_untraced(state: ColoringState, nodes: impl Iterator<Item = Node>) -> Vec<Node> {
    let mut traced_nodes = Vec::from_iter(coloring_details!(
        state,
        ColoringDetail::OrderCandidate { node, .. } | ColoringDetail::SpillCandidate { node, .. } => node
    ));
    if traced_nodes.len() < MAX_TRACED_CANDIDATES {
        return Vec::new();
    }
    traced_nodes.extend(coloring_details!(state, ColoringDetail::RegisterOperand(node) => node));
    let mut untraced_nodes = Vec::from_iter(nodes.filter(|node| !traced_nodes.contains(node)));
    untraced_nodes.sort_by_key(|&node| (state.nodes.rank(node), node));
    untraced_nodes
}

fn compute_degree_and_cost(state: ColoringState, node: Node) -> (u32, Cost) {
    let neighborhood = state.compute_complete_neighborhood(node);
    (state.compute_degree(&neighborhood).expect("the neighborhood is complete"), neighborhood.cost)
}

fn build_candidate(
    state: ColoringState,
    node: Node,
    cost: Cost,
    cost_divisor: u32,
) -> SpillCandidate {
    let heuristic = state.coloring_input.options.spill_heuristic();
    SpillCandidate { node, cost, cost_divisor, rank: state.nodes.rank(node), heuristic }
}

/// The other nodes that could be simplified, with their degrees.
pub fn iter_simplify_candidates(state: ColoringState) -> impl Iterator<Item = (Node, u32)> {
    let previous_state = state.previous_step();
    once_with(move || {
        collect_untraced(state, previous_state.iter_worklist_nodes(Worklist::Simplify))
    })
    .flatten()
    .map(move |node| (node, compute_degree_and_cost(previous_state, node).0))
}

/// The other unordered nodes, with the number of their precolored or ordered neighbors.
pub fn iter_order_candidates(state: ColoringState) -> impl Iterator<Item = (Node, u32)> {
    let previous_state = state.previous_step();
    let collect_candidates = move || {
        let ordered_nodes =
            FxHashSet::from_iter(previous_state.iter_worklist_nodes(Worklist::Ordered));
        let mut candidates = Vec::new();
        for node in collect_untraced(state, previous_state.iter_worklist_nodes(Worklist::Pending)) {
            let mut neighbors = previous_state.compute_complete_neighborhood(node).neighbors;
            neighbors.retain(|other| {
                state.nodes.register(*other).is_some() || ordered_nodes.contains(other)
            });
            candidates.push((node, neighbors.len() as u32));
        }
        candidates.sort_by_key(|&(_, count)| Reverse(count));
        candidates
    };
    once_with(collect_candidates).flatten()
}

/// The other nodes of the spill worklist, which is read at `worklist_state`.
pub fn iter_spill_candidates<'a>(
    state: ColoringState<'a>,
    worklist_state: ColoringState<'a>,
) -> impl Iterator<Item = SpillCandidate> {
    let collect_candidates = move || {
        let mut candidates = Vec::new();
        for node in collect_untraced(state, worklist_state.iter_worklist_nodes(Worklist::Spill)) {
            let (degree, cost) = compute_degree_and_cost(worklist_state, node);
            candidates.push(build_candidate(state, node, cost, degree));
        }
        candidates.sort();
        candidates
    };
    once_with(collect_candidates).flatten()
}

/// The other nodes of the bank of `victim` that are live at `point`, or across its call. They
/// include the register operands that rank below the traced candidates.
pub fn iter_pressure_candidates(
    state: ColoringState,
    victim: Node,
    point: Point,
    is_across_call: bool,
) -> impl Iterator<Item = SpillCandidate> {
    let (function, nodes) = (state.coloring_input.function, state.nodes);
    let is_live = move |&(range, node): &(Range, Node)| {
        state.previous_step().exists(node)
            && nodes[node].bank == nodes[victim].bank
            && (!is_across_call || range.first < point)
    };
    let collect_candidates = move || {
        let values = function.values().filter(|&value| function.pin(value).is_none());
        let entries =
            values.flat_map(|value| state.find_overlapping_nodes(value, Range::at(point)));
        let mut candidates = Vec::new();
        for node in collect_untraced(state, entries.filter(is_live).map(|(_, node)| node)) {
            let length = cost::measure_length(nodes.ranges(node));
            candidates.push(build_candidate(state, node, nodes[node].cost, length));
        }
        candidates.sort();
        candidates
    };
    once_with(collect_candidates).flatten()
}
