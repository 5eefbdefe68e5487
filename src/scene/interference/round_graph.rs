//! The graph of a coloring round, as of the current step.

use std::collections::BTreeMap;

use super::content::{
    Badge, EdgeKind, EdgeStyle, Emphasis, Excerpt, GraphContent, GraphSource, HighlightRing,
    NodeKind, NodeStyle, node_to_selection,
};
use crate::regalloc::NodeOrder;
use crate::regalloc::coloring::{ColoringDetail, ColoringEvent, Worklist};
use crate::replay::{ColoringState, Neighborhood, NodeState, Selection};
use crate::scene::Color;
use crate::trace::Node;

/// A graph is sparse if no node has more neighbors than this.
const MAX_SPARSE_DEGREE: usize = 10;
/// The focus is searched among this many members of a coalesced node.
const MAX_SEARCHED_MEMBERS: usize = 32;

/// Whether a node's badge is its saturation instead of its degree.
pub fn shows_saturation(state: ColoringState) -> bool {
    matches!(state.node_order(), Some(NodeOrder::Saturation | NodeOrder::Imported))
}

pub struct RoundGraph<'a> {
    /// The state of the graph that is drawn, and the state at the current step.
    state: ColoringState<'a>,
    current_state: ColoringState<'a>,
    step_nodes: Vec<Node>,
    focus: Option<Selection>,
    has_check_error: bool,
}

impl<'a> RoundGraph<'a> {
    pub fn new(
        current_state: ColoringState<'a>,
        focus: Option<Selection>,
        has_check_error: bool,
    ) -> Self {
        let state = match current_state.event() {
            // Show the degrees and spill priorities as they were when the node was chosen.
            Some(ColoringEvent::PotentialSpill { .. }) => current_state.previous_step(),
            // Show the final coloring on the graph as it was built.
            None => current_state.at_round(current_state.round),
            Some(_) => current_state,
        };
        Self {
            state,
            current_state,
            step_nodes: current_state.collect_involved_nodes(),
            focus,
            has_check_error,
        }
    }

    fn is_removed(&self, node: Node) -> bool {
        matches!(
            self.state.node_state(node),
            NodeState::Simplified | NodeState::PotentialSpill | NodeState::Spilled
        )
    }

    fn is_focused(&self, root: Node) -> bool {
        let mut members = self.state.members(root).take(MAX_SEARCHED_MEMBERS);
        members.any(|member| Some(node_to_selection(self.state, member)) == self.focus)
    }

    fn blocks_coalescing(&self, node: Node) -> bool {
        matches!(self.current_state.event(), Some(ColoringEvent::CoalesceRejected { .. }))
            && self.state.details().any(|detail| {
                matches!(detail, ColoringDetail::SignificantNeighbor { node: blocking_neighbor, .. } if blocking_neighbor == node)
            })
    }

    fn get_node_state(&self, node: Node) -> NodeState {
        match self.current_state.event() {
            None => self.current_state.node_state(self.current_state.find_representative(node)),
            Some(_) => self.state.node_state(node),
        }
    }

    fn style_node(&self, node: Node, neighborhood: &Neighborhood) -> NodeStyle {
        let state = self.state;
        let mut style = NodeStyle::new(node, state.format_label(node), NodeKind::Placeholder);
        style.selection = Some(node_to_selection(state, node));
        if self.step_nodes.contains(&node) {
            style.highlight_ring = Some(HighlightRing::Current);
        } else if self.is_focused(node) || self.blocks_coalescing(node) {
            style.highlight_ring = Some(HighlightRing::Outlined);
        }
        match self.get_node_state(node) {
            NodeState::Colored(register) if state.nodes.register(node).is_some() => {
                style.kind = NodeKind::Precolored(register);
            }
            NodeState::Colored(register) => {
                let name = state.coloring_input.machine.register_name(register);
                style.kind = NodeKind::Colored(register);
                style.annotation = Some((name.to_owned(), Color::Register(register)));
            }
            NodeState::Spilled => {
                style.kind = NodeKind::Spilled;
                style.annotation = Some(("spill".to_owned(), Color::Text));
            }
            NodeState::InGraph => {
                style.kind = NodeKind::Uncolored;
                self.add_badge(neighborhood, &mut style);
            }
            NodeState::Simplified | NodeState::PotentialSpill | NodeState::Coalesced(_) => {}
        }
        style
    }

    /// Adds the degree or the saturation and, for a spill candidate, its priority.
    fn add_badge(&self, neighborhood: &Neighborhood, style: &mut NodeStyle) {
        let state = self.state;
        let is_saturation = shows_saturation(state);
        let number = match is_saturation {
            true => state.compute_saturation(neighborhood),
            false => state.compute_degree(neighborhood),
        };
        let Some(number) = number else { return };
        let is_significant = (state.has_simplify_phase() || is_saturation)
            && number as usize >= state.available_registers(style.node).len();
        style.badge = Some(Badge { number, is_significant });
        let needs_spill = matches!(
            self.current_state.event(),
            Some(ColoringEvent::CostsComputed | ColoringEvent::PotentialSpill { .. })
        ) || [Worklist::Simplify, Worklist::Moves]
            .iter()
            .all(|&list| state.worklist_len(list) == 0);
        if is_significant && state.has_simplify_phase() && needs_spill {
            style.annotation =
                Some((state.format_spill_priority(neighborhood.cost, number), Color::Muted));
        }
    }

    fn style_edge(
        &self,
        ends: [Node; 2],
        kind: EdgeKind,
        selection: Selection,
        focused_nodes: &[Node],
    ) -> EdgeStyle {
        let is_step_node = |end: &Node| self.step_nodes.contains(end);
        let emphasis = match ends.map(|end| self.current_state.node_state(end)) {
            [NodeState::Colored(first), NodeState::Colored(second)]
                if first == second && self.has_check_error && kind == EdgeKind::Interference =>
            {
                Emphasis::Conflict
            }
            _ if self.focus == Some(selection) => Emphasis::Focused,
            _ if ends.iter().any(|end| focused_nodes.contains(end)) => Emphasis::Adjacent,
            _ if ends.iter().any(|end| self.is_removed(*end) && !is_step_node(end)) => {
                Emphasis::Dimmed
            }
            _ if ends.iter().any(is_step_node) => Emphasis::Current,
            _ => Emphasis::Normal,
        };
        EdgeStyle { ends, kind, emphasis, selection: Some(selection) }
    }

    /// The node of `selection`, or else one that the nearest steps involve.
    fn find_central_node(&self, selection: Option<Selection>) -> Node {
        let (state, start) =
            (self.current_state, self.current_state.at_round(self.current_state.round));
        if let Some(Selection::Value(value)) = selection
            && let Some(extent) = state.coloring_input.analysis.intervals.extent(value)
            && let Some((_, node)) =
                state.find_overlapping_nodes(value, extent).find(|entry| start.exists(entry.1))
        {
            return node;
        }
        let nearby_steps = [state.step, state.step + 1, state.step.saturating_sub(1)].into_iter();
        let mut nodes = nearby_steps
            .filter_map(|step| state.at_step(step))
            .flat_map(ColoringState::collect_involved_nodes);
        let node = nodes.find(|&node| state.nodes.register(node).is_none() && start.exists(node));
        node.unwrap_or_else(|| state.find_max_degree_node())
    }
}

impl GraphSource for RoundGraph<'_> {
    fn build_content(&self, nodes: &[Node]) -> GraphContent {
        let state = self.state;
        let roots = nodes.iter().copied().filter(|&node| state.find_representative(node) == node);
        let neighborhoods =
            BTreeMap::from_iter(roots.clone().map(|node| (node, state.compute_neighborhood(node))));
        let focused_nodes = Vec::from_iter(roots.clone().filter(|&node| self.is_focused(node)));
        let (mut interferences, mut moves) = (BTreeMap::new(), BTreeMap::new());
        for (&node, neighborhood) in &neighborhoods {
            let find_ends = |other: Node| {
                neighborhoods.contains_key(&other).then(|| [node.min(other), node.max(other)])
            };
            for ends @ [a, b] in neighborhood.neighbors.iter().filter_map(|&other| find_ends(other))
            {
                // Interference between two precolored nodes is implicit and is not drawn.
                if state.nodes.register(a).and(state.nodes.register(b)).is_none() {
                    interferences.insert(ends, Selection::Edge(a, b));
                }
            }
            for &(move_edge, other) in &neighborhood.move_edges {
                moves.extend(find_ends(other).map(|ends| (ends, Selection::MoveEdge(move_edge))));
            }
        }

        let mut content = GraphContent::default();
        content.nodes.extend(roots.map(|node| self.style_node(node, &neighborhoods[&node])));
        for (kind, edges) in [(EdgeKind::Interference, interferences), (EdgeKind::Move, moves)] {
            for (ends, selection) in edges {
                content.edges.push(self.style_edge(ends, kind, selection, &focused_nodes));
            }
        }
        if let Some(ColoringEvent::Coalesced { representative, merged, .. }) =
            self.current_state.event()
            && nodes.contains(&representative)
            && nodes.contains(&merged)
        {
            let label = state.previous_step().format_label(merged);
            content.nodes.push(NodeStyle::new(merged, label, NodeKind::Placeholder));
            content.edges.push(EdgeStyle {
                ends: [merged, representative],
                kind: EdgeKind::Coalescing,
                emphasis: Emphasis::Current,
                selection: None,
            });
        }
        content
    }

    fn find_excerpt(&self, selection: Option<Selection>) -> Option<Excerpt> {
        let state = self.state;
        if state.graph().0.is_empty() {
            return None;
        }
        let center = state.find_representative(self.find_central_node(selection));
        let Neighborhood { mut neighbors, move_edges, is_complete, .. } =
            state.compute_neighborhood(center);
        neighbors.extend(move_edges.iter().map(|&(_, other)| other));
        neighbors.sort_by_cached_key(|&node| {
            let is_register = state.nodes.register(node).is_some();
            (!self.step_nodes.contains(&node), self.is_removed(node), is_register, node)
        });
        neighbors.dedup();
        neighbors.insert(0, center);
        let max_degree = state.graph().1.adjacent[state.find_max_degree_node()].len();
        Some(Excerpt {
            nodes: neighbors,
            is_truncated: !is_complete,
            description: format!("{} and its neighbors", state.format_label(center)),
            is_sparse: max_degree <= MAX_SPARSE_DEGREE,
        })
    }
}
