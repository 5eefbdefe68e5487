//! The interference graph, and the moves that join its nodes.
//!
//! Two nodes interfere if one is defined where the other is live, unless that def copies the other.
//! Edges to precolored nodes are stored in [`super::NodeData::forbidden`].

use std::cmp::Reverse;

use cranelift_entity::EntityRef;

use super::{ColoringInput, Nodes};
use crate::ir::{Hint, Point, Range};
use crate::support::lists::EntityLists;
use crate::trace::{MoveEdge, Node};

pub struct InterferenceGraph {
    /// Each list is sorted.
    pub adjacent: EntityLists<Node, Node>,
    /// Sorted by descending loop depth, and then by program point.
    pub moves: Vec<MoveEdge>,
    /// Indexes into `moves`, ascending.
    pub moves_by_node: EntityLists<Node, u32>,
}

impl InterferenceGraph {
    pub fn new(coloring_input: ColoringInput, nodes: &Nodes, members: &[Node]) -> Self {
        let edges = collect_edges(coloring_input, nodes, members);
        let directed_edges = edges.iter().map(|&(a, b)| (b, a)).chain(edges.iter().copied());
        let moves = collect_moves(coloring_input, nodes, members);
        let endpoints = moves
            .iter()
            .zip(0..)
            .flat_map(|(move_edge, index)| [(move_edge.to, index), (move_edge.from, index)]);
        Self {
            adjacent: EntityLists::from_pairs(nodes.len(), directed_edges),
            moves_by_node: EntityLists::from_pairs(nodes.len(), endpoints),
            moves,
        }
    }

    pub fn has_edge(&self, a: Node, b: Node) -> bool {
        let (neighbors_a, neighbors_b) = (&self.adjacent[a], &self.adjacent[b]);
        if neighbors_a.len() < neighbors_b.len() {
            neighbors_a.binary_search(&b)
        } else {
            neighbors_b.binary_search(&a)
        }
        .is_ok()
    }

    /// Returns the first def that makes `a` and `b` interfere, and the node that it defines.
    pub fn find_interfering_def(
        coloring_input: ColoringInput,
        nodes: &Nodes,
        a: Node,
        b: Node,
    ) -> Option<(Point, Node)> {
        let find_first_def = |(defined_node, other): (Node, Node)| {
            let writes = nodes.writes(defined_node);
            let candidates =
                nodes.extent(other).find_overlapping(writes, |&point| Range::at(point));
            let point = writes[candidates].iter().copied().find(|&point| {
                nodes.is_live(other, point)
                    && build_interference_test(coloring_input, nodes, point, defined_node)(other)
            });
            Some((point?, defined_node))
        };
        [(a, b), (b, a)].into_iter().filter_map(find_first_def).min()
    }
}

/// Returns a predicate: whether the def of `defined_node` at `point` interferes with a live node.
fn build_interference_test(
    coloring_input: ColoringInput,
    nodes: &Nodes,
    point: Point,
    defined_node: Node,
) -> impl Fn(Node) -> bool {
    let copy = coloring_input
        .find_shareable_copy(point)
        .filter(|&(to, _)| to == nodes.value(defined_node));
    move |other| other != defined_node && copy.is_none_or(|(_, from)| from != nodes.value(other))
}

/// Returns the sorted, deduplicated interference edges, each with its lower node first.
fn collect_edges(
    coloring_input: ColoringInput,
    nodes: &Nodes,
    members: &[Node],
) -> Vec<(Node, Node)> {
    let (mut starts, mut writes) = (Vec::new(), Vec::new());
    for &node in members {
        starts.extend(nodes.ranges(node).iter().map(|&range| (range, node)));
        writes.extend(nodes.writes(node).iter().map(|&point| (point, node)));
    }
    starts.sort_unstable();
    writes.sort_unstable();
    let mut starts = starts.into_iter().peekable();
    let mut live: [Vec<(Point, Node)>; crate::target::MAX_BANKS] = Default::default();
    let mut edges = Vec::new();
    for (point, node) in writes {
        while let Some((range, node)) = starts.next_if(|(range, _)| range.first <= point) {
            live[nodes[node].bank.index()].push((range.last, node));
        }
        let live = &mut live[nodes[node].bank.index()];
        live.retain(|&(last, _)| point <= last);
        let interferes = build_interference_test(coloring_input, nodes, point, node);
        let interfering_nodes =
            live.iter().map(|&(_, other)| other).filter(|&other| interferes(other));
        edges.extend(interfering_nodes.map(|other| (node.min(other), node.max(other))));
    }
    edges.sort_unstable_by_key(|&(a, b)| (a.index() as u64) << 32 | b.index() as u64);
    edges.dedup();
    edges
}

fn collect_moves(coloring_input: ColoringInput, nodes: &Nodes, members: &[Node]) -> Vec<MoveEdge> {
    let ColoringInput { function, analysis, machine, .. } = coloring_input;
    let node_map = nodes.build_node_map(coloring_input, members);
    let mut moves = Vec::new();
    let mut add_move = |to: Option<Node>, from: Option<Node>, point: Point, weight_rank: u32| {
        let endpoints =
            to.zip(from).filter(|&(to, from)| to != from && nodes[to].bank == nodes[from].bank);
        moves.extend(
            endpoints.map(|(to, from)| (Reverse(weight_rank), MoveEdge { to, from, point })),
        );
    };
    for inst in function.insts() {
        let (read, write) = (Point::at(inst), analysis.intervals.numbering.def_point(inst));
        let weight_rank = analysis.flow.weight_rank(function.get_inst_block(inst));
        for (value, hint) in function.hints(inst) {
            match hint {
                Hint::Value(from) => {
                    add_move(
                        node_map.find_at(value, write),
                        node_map.find_at(from, read),
                        read,
                        weight_rank,
                    );
                }
                Hint::Register(register) if machine.registers.contains(register) => {
                    let register = Some(nodes.precolored_node(register));
                    match function.defines_value(inst, value) {
                        true => {
                            add_move(node_map.find_at(value, write), register, read, weight_rank)
                        }
                        false => {
                            add_move(register, node_map.find_at(value, read), read, weight_rank)
                        }
                    }
                }
                Hint::Register(_) => {}
            }
        }
    }
    let mut add_edge_move = |edge, result, input| {
        let (from, to) = (function.edge(edge).from, function.edge(edge).to);
        let (exit, label) =
            (function.get_block_range(from).last, function.get_block_range(to).first);
        let weight_rank = analysis.flow.weight_rank(from).min(analysis.flow.weight_rank(to));
        add_move(
            node_map.find_at(result, label),
            node_map.find_at(input, exit),
            label,
            weight_rank,
        );
    };
    for edge in function.edges() {
        let copies = function.edge_copies(edge).filter_map(|(to, from)| Some((to, from.value()?)));
        copies.for_each(|(result, input)| add_edge_move(edge, result, input));
    }
    for &node in members {
        for &edge in nodes[node].phi.map_or(&[][..], |block| function.incoming_edges(block)) {
            add_edge_move(edge, nodes.value(node), nodes.value(node));
        }
    }
    moves.sort_by_key(|&(weight_rank, move_edge)| (weight_rank, move_edge.point));
    moves.into_iter().map(|(_, move_edge)| move_edge).collect()
}
