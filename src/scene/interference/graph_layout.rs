//! The positions of the nodes of a small graph.

use std::collections::BTreeSet;

use super::diagram::{DiagramNode, measure_node};
use super::layout;
use crate::replay::ColoringState;
use crate::trace::Node;

/// For a graph with more nodes, only an excerpt is drawn.
pub const MAX_NODES: usize = 48;
/// With more precolored nodes than this, only the move-related ones are drawn.
const MAX_REGISTERS: usize = 6;

#[derive(Clone)]
pub struct GraphLayout {
    /// In ascending order.
    pub nodes: Vec<DiagramNode>,
    pub edge_count: usize,
}

impl GraphLayout {
    /// Lays out the value nodes `members` and the precolored nodes that they have edges to. Nodes
    /// stay near their positions in `previous_layout`, and have room for their labels as of `state`.
    pub fn new(
        state: ColoringState,
        members: &[Node],
        [interferences, moves]: [Vec<[Node; 2]>; 2],
        previous_layout: Option<&Self>,
    ) -> Self {
        let collect_registers = |edges: &[[Node; 2]]| {
            let ends = edges.as_flattened().iter().copied();
            BTreeSet::from_iter(ends.filter(|&node| state.nodes.register(node).is_some()))
        };
        let move_registers = collect_registers(&moves);
        let registers = &collect_registers(&interferences) | &move_registers;
        let mut nodes = if registers.len() > MAX_REGISTERS { move_registers } else { registers };
        nodes.extend(members);
        let nodes = Vec::from_iter(nodes);

        let mut edges = BTreeSet::new();
        for ends in interferences.into_iter().chain(moves) {
            if let [Ok(a), Ok(b)] = ends.map(|end| nodes.binary_search(&end)) {
                edges.insert((a.min(b), a.max(b)));
            }
        }
        let edges = Vec::from_iter(edges);
        let find_previous_position = |&node: &Node| {
            Some(previous_layout?.nodes.iter().find(|other| other.node == node)?.position)
        };
        let previous_positions = Vec::from_iter(nodes.iter().map(find_previous_position));
        let build_node = |(node, position)| DiagramNode {
            node,
            name: Some(state.format_base_name(node).spell(state.context().compiled)),
            position,
            width: measure_node(&state.format_label(node)),
        };
        let positions = layout::compute_positions(&edges, &previous_positions);
        Self {
            nodes: nodes.into_iter().zip(positions).map(build_node).collect(),
            edge_count: edges.len(),
        }
    }

    /// Returns `None` if the graph of the round of `state` has more than [`MAX_NODES`] nodes.
    pub fn from_round<'a>(
        state: ColoringState,
        find_previous: impl FnOnce() -> Option<&'a Self>,
    ) -> Option<Self> {
        let start = state.at_round(state.round);
        let members = start.graph().0;
        if members.len() > MAX_NODES {
            return None;
        }
        let (mut interferences, mut moves) = (Vec::new(), Vec::new());
        for &node in members {
            let neighborhood = start.compute_neighborhood(node);
            interferences.extend(neighborhood.neighbors.iter().map(|&other| [node, other]));
            moves.extend(neighborhood.move_edges.iter().map(|&(_, other)| [node, other]));
        }
        Some(Self::new(state.at_round_end(), members, [interferences, moves], find_previous()))
    }
}
