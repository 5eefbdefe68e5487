//! The graph of the source program, as far as the current step has built it.

use std::cell::RefCell;
use std::collections::BTreeMap;

use super::content::{
    EdgeKind, EdgeStyle, Emphasis, Excerpt, GraphContent, GraphSource, HighlightRing, NodeKind,
    NodeStyle, node_to_selection,
};
use super::graph_layout::{GraphLayout, MAX_NODES};
use crate::ir::Point;
use crate::regalloc::coloring::{DefScan, InterferenceGraph};
use crate::replay::{ColoringState, Selection};
use crate::trace::{MoveEdge, Node, Phase};

/// The edges of the source graph that have been looked up.
pub struct SourceEdges {
    /// The results of [`ColoringState::find_edge_point`].
    points: RefCell<BTreeMap<[Node; 2], Option<Point>>>,
    /// The first move between each pair. Empty if the graph has more than [`MAX_NODES`] nodes.
    moves: BTreeMap<[Node; 2], MoveEdge>,
}

fn sort_ends([a, b]: [Node; 2]) -> [Node; 2] {
    [a.min(b), a.max(b)]
}

impl SourceEdges {
    pub fn new(state: ColoringState) -> Self {
        let (members, mut moves) = (state.source_members(), BTreeMap::new());
        if members.len() <= MAX_NODES {
            let mut graph = InterferenceGraph::new(state.coloring_input, state.nodes, members);
            graph.moves.sort_by_key(|move_edge| move_edge.point);
            for move_edge in graph.moves {
                moves.entry(sort_ends([move_edge.to, move_edge.from])).or_insert(move_edge);
            }
        }
        Self { points: RefCell::default(), moves }
    }

    fn find_point(&self, state: ColoringState, ends: [Node; 2]) -> Option<Point> {
        *self.points.borrow_mut().entry(ends).or_insert_with(|| state.find_edge_point(ends))
    }

    /// Returns `None` if the graph has more than [`MAX_NODES`] nodes.
    pub fn compute_layout(
        &self,
        state: ColoringState,
        previous_layout: Option<&GraphLayout>,
    ) -> Option<GraphLayout> {
        let members = Some(state.source_members()).filter(|members| members.len() <= MAX_NODES)?;
        let mut interferences = Vec::new();
        for (index, &node) in members.iter().enumerate() {
            let other_nodes =
                state.iter_source_registers(node).chain(members[..index].iter().copied());
            let pairs = other_nodes.map(|other| [other, node]);
            interferences.extend(pairs.filter(|&ends| self.find_point(state, ends).is_some()));
        }
        let moves = self.moves.keys().copied().collect();
        Some(GraphLayout::new(state, members, [interferences, moves], previous_layout))
    }
}

pub struct SourceGraph<'a> {
    state: ColoringState<'a>,
    edges: &'a SourceEdges,
    scan: Option<DefScan>,
    /// The last point that has been scanned, if any.
    last_scanned_point: Option<Point>,
    focus: Option<Selection>,
}

impl<'a> SourceGraph<'a> {
    pub fn new(
        state: ColoringState<'a>,
        phase: Phase,
        edges: &'a SourceEdges,
        focus: Option<Selection>,
    ) -> Self {
        let scan = state.scan_defs();
        let last_scanned_point = match &scan {
            Some(scan) => Some(scan.range.last),
            None => (phase > Phase::Interference).then_some(Point::MAX),
        };
        Self { state, edges, scan, last_scanned_point, focus }
    }

    fn style_node(&self, node: Node, step_nodes: &[Node]) -> NodeStyle {
        let (state, selection) = (self.state, node_to_selection(self.state, node));
        let kind = match state.nodes.register(node) {
            Some(register) => NodeKind::Precolored(register),
            None if Some(state.nodes.extent(node).first) <= self.last_scanned_point => {
                NodeKind::Uncolored
            }
            None => NodeKind::Placeholder,
        };
        let is_live = self.scan.as_ref().is_some_and(|scan| scan.live_after.contains(&node));
        let highlight_ring = match step_nodes.contains(&node) {
            true => Some(HighlightRing::Current),
            false => (is_live || self.focus == Some(selection)).then_some(HighlightRing::Outlined),
        };
        let style = NodeStyle::new(node, state.format_label(node), kind);
        NodeStyle { highlight_ring, selection: Some(selection), ..style }
    }

    /// Returns `None` if `point`, which causes the edge, has not been scanned.
    fn style_edge(
        &self,
        ends: [Node; 2],
        kind: EdgeKind,
        point: Point,
        selection: Selection,
    ) -> Option<EdgeStyle> {
        let emphasis = match &self.scan {
            _ if Some(point) > self.last_scanned_point => return None,
            _ if self.focus == Some(selection) => Emphasis::Focused,
            _ if ends.iter().any(|&end| self.focus == Some(node_to_selection(self.state, end))) => {
                Emphasis::Adjacent
            }
            Some(scan) if scan.range.contains(point) => Emphasis::Current,
            _ => Emphasis::Normal,
        };
        Some(EdgeStyle { ends, kind, emphasis, selection: Some(selection) })
    }

    fn collect_step_nodes(&self) -> Vec<Node> {
        match &self.scan {
            Some(scan) => scan.defs.clone(),
            None => self.state.collect_involved_nodes(),
        }
    }
}

impl GraphSource for SourceGraph<'_> {
    fn build_content(&self, nodes: &[Node]) -> GraphContent {
        let (mut content, step_nodes) = (GraphContent::default(), self.collect_step_nodes());
        let current_move = self.scan.as_ref().and_then(|scan| {
            scan.exempt_move.map(|[to, from]| MoveEdge { to, from, point: scan.range.first })
        });
        for (index, &node) in nodes.iter().enumerate() {
            content.nodes.push(self.style_node(node, &step_nodes));
            for ends @ [a, b] in nodes[..index].iter().map(|&other| sort_ends([node, other])) {
                if let Some(point) = self.edges.find_point(self.state, ends) {
                    let selection = Selection::Edge(a, b);
                    content.edges.extend(self.style_edge(
                        ends,
                        EdgeKind::Interference,
                        point,
                        selection,
                    ));
                }
                let current_move =
                    current_move.filter(|edge| sort_ends([edge.to, edge.from]) == ends);
                if let Some(edge) = current_move.or(self.edges.moves.get(&ends).copied()) {
                    let selection = Selection::MoveEdge(edge);
                    content.edges.extend(self.style_edge(
                        ends,
                        EdgeKind::Move,
                        edge.point,
                        selection,
                    ));
                }
            }
        }
        content
    }

    fn find_excerpt(&self, _: Option<Selection>) -> Option<Excerpt> {
        let point = self.last_scanned_point.and(self.state.context().point())?;
        let line = self.state.coloring_input.function.get_line_at(point);
        let mut nodes = self.collect_step_nodes();
        let (other_nodes, is_truncated, description) = match &self.scan {
            Some(scan) => (
                [&scan.live_after[..], scan.new_edges.as_flattened()].concat(),
                !scan.is_complete,
                format!("The defs and the live-after set of line {line}"),
            ),
            None => {
                let live_nodes =
                    Vec::from_iter(self.state.iter_live_source_nodes(point).take(MAX_NODES));
                // An SSA version is not in the source graph.
                nodes.retain(|&node| self.state.nodes[node].number == 0);
                let is_truncated = live_nodes.len() == MAX_NODES;
                (live_nodes, is_truncated, format!("Live on line {line}"))
            }
        };
        for node in other_nodes {
            if !nodes.contains(&node) {
                nodes.push(node);
            }
        }
        (!nodes.is_empty()).then_some(Excerpt {
            nodes,
            is_truncated,
            description,
            is_sparse: false,
        })
    }
}
