//! Per-node queries on the interference graph at a given step.

use super::{ColoringState, NodeState};
use crate::regalloc::NodeOrder;
use crate::regalloc::coloring::Cost;
use crate::regalloc::coloring::cost;
use crate::target::RegisterSet;
use crate::trace::{MoveEdge, Node};

/// Limit on the members and edges visited per node, which bounds the cost of a step.
const MAX_VISITED: usize = 400;

/// The interference and move edges of a node, including those of nodes coalesced into it.
pub struct Neighborhood {
    /// Sorted, registers first. Includes nodes that have been removed from the graph.
    pub neighbors: Vec<Node>,
    /// Each move edge to another node, paired with that node.
    pub move_edges: Vec<(MoveEdge, Node)>,
    pub cost: Cost,
    /// False if the traversal was truncated at [`MAX_VISITED`].
    pub is_complete: bool,
}

impl ColoringState<'_> {
    pub fn compute_neighborhood(self, root: Node) -> Neighborhood {
        self.traverse_neighborhood(root, MAX_VISITED)
    }

    /// Never truncated, so its cost depends on the size of the graph.
    pub fn compute_complete_neighborhood(self, root: Node) -> Neighborhood {
        self.traverse_neighborhood(root, usize::MAX)
    }

    fn traverse_neighborhood(self, root: Node, limit: usize) -> Neighborhood {
        let (_, graph) = self.graph();
        let members: Vec<_> = self.members(root).take(limit).collect();
        let adjacent = members.iter().flat_map(|&member| &graph.adjacent[member]);
        let mut neighbors: Vec<_> =
            adjacent.take(limit).map(|&neighbor| self.find_representative(neighbor)).collect();
        let is_complete = members.len().max(neighbors.len()) < limit;
        let forbidden = members.iter().map(|&member| self.get_forbidden_registers(member));
        let registers = forbidden.fold(RegisterSet::EMPTY, RegisterSet::union).iter();
        neighbors.extend(registers.map(|register| self.nodes.precolored_node(register)));
        neighbors.sort();
        neighbors.dedup();

        let indexes = members.iter().flat_map(|&member| &graph.moves_by_node[member]).take(limit);
        let move_edges = indexes.filter_map(|&index| {
            let move_edge = graph.moves[index as usize];
            let other = [move_edge.to, move_edge.from]
                .map(|endpoint| self.find_representative(endpoint))
                .into_iter()
                .find(|&node| node != root);
            Some((move_edge, other?))
        });
        let cost =
            members.iter().map(|&member| self.nodes[member].cost).fold(None, cost::combine_costs);
        Neighborhood { neighbors, move_edges: move_edges.collect(), cost, is_complete }
    }

    /// `None` if there is no graph.
    pub fn node_order(self) -> Option<NodeOrder> {
        self.coloring_input.method.capabilities().node_order()
    }

    /// Whether the algorithm removes nodes from the graph before coloring them.
    pub fn has_simplify_phase(self) -> bool {
        self.node_order() == Some(NodeOrder::Simplify)
    }

    /// Counts the neighbors that are still in the graph. Only meaningful during simplification.
    pub fn compute_degree(self, neighborhood: &Neighborhood) -> Option<u32> {
        let is_in_graph = |&&node: &&Node| {
            matches!(self.node_state(node), NodeState::InGraph | NodeState::Colored(_))
        };
        neighborhood
            .is_complete
            .then(|| neighborhood.neighbors.iter().filter(is_in_graph).count() as u32)
    }

    /// Counts the distinct registers assigned to the neighbors.
    pub fn compute_saturation(self, neighborhood: &Neighborhood) -> Option<u32> {
        let get_color = |&node: &Node| match self.node_state(node) {
            NodeState::Colored(register) => Some(register),
            _ => None,
        };
        let neighbor_registers: RegisterSet =
            neighborhood.neighbors.iter().filter_map(get_color).collect();
        neighborhood.is_complete.then_some(neighbor_registers.len() as u32)
    }
}
