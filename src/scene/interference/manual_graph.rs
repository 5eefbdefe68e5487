//! Draws a graph that a student colors manually, with the same layout as the allocator's graph.

use super::content::{EdgeKind, EdgeStyle, Emphasis, GraphContent, NodeKind, NodeStyle};
use super::diagram::{Diagram, measure_node};
use super::{CAPTION_HEIGHT, INTERFERENCE_EDGE, InterferenceGraph, MOVE_EDGE, REMOVED_NODE};
use crate::replay::StepState;
use crate::scene::{Color, DrawRequest, LegendEntry, Rect, Scene};
use crate::target::Register;
use crate::trace::Node;

pub const MANUAL_LEGEND: &[LegendEntry] = &[INTERFERENCE_EDGE, MOVE_EDGE, REMOVED_NODE];

pub struct ManualNode {
    pub node: Node,
    pub name: String,
    pub register: Option<Register>,
    /// Whether the node is on the select stack or spilled.
    pub is_removed: bool,
    /// The node's degree, or "spilled".
    pub annotation: String,
}

#[derive(Default)]
pub struct ManualGraph {
    pub nodes: Vec<ManualNode>,
    pub edges: Vec<[Node; 2]>,
    pub moves: Vec<[Node; 2]>,
}

impl ManualGraph {
    fn build_content(&self) -> GraphContent {
        let mut content = GraphContent::default();
        for ManualNode { node, name, register, is_removed, annotation } in &self.nodes {
            let kind = match *register {
                Some(register) => NodeKind::Colored(register),
                None if *is_removed => NodeKind::Placeholder,
                None => NodeKind::Uncolored,
            };
            let annotation = (!annotation.is_empty()).then(|| (annotation.clone(), Color::Text));
            content
                .nodes
                .push(NodeStyle { annotation, ..NodeStyle::new(*node, name.clone(), kind) });
        }
        for (kind, edges) in [(EdgeKind::Interference, &self.edges), (EdgeKind::Move, &self.moves)]
        {
            for &[a, b] in edges {
                let is_dimmed =
                    self.nodes.iter().any(|end| end.is_removed && [a, b].contains(&end.node));
                let emphasis = if is_dimmed { Emphasis::Dimmed } else { Emphasis::Normal };
                let ends = [a.min(b), a.max(b)];
                content.edges.push(EdgeStyle { ends, kind, emphasis, selection: None });
            }
        }
        content
    }
}

impl InterferenceGraph {
    /// Returns `None` if the graph is too large to lay out.
    pub fn draw_manual_graph(
        &self,
        step_state: &StepState,
        request: &DrawRequest,
        graph: &ManualGraph,
    ) -> Option<Scene> {
        let state = step_state.coloring()?;
        let mut nodes = self.get_round_layout(state, state.round)?.nodes.clone();
        // The student may coalesce other nodes than the allocator does.
        for node in &mut nodes {
            if let Some(manual_node) =
                graph.nodes.iter().find(|manual_node| manual_node.node == node.node)
            {
                node.width = node.width.max(measure_node(&manual_node.name));
            }
        }
        let Rect { width, height, .. } = request.viewport;
        let area = Rect::new(0.0, CAPTION_HEIGHT, width, height - CAPTION_HEIGHT);
        let mut scene = Scene::default();
        Diagram::new(&nodes, area, request.overrides).draw(graph.build_content(), &mut scene);
        Some(scene)
    }
}
