//! Draws a graph as nodes and lines.
//!
//! Each node has a bounding box for its widest label, its badge and its annotation. The boxes do not
//! change within a round, so neither do the positions.

use std::collections::{BTreeMap, BTreeSet};
use std::f64::consts::TAU;

use super::content::{
    EdgeKind, EdgeStyle, Emphasis, GraphContent, HighlightRing, NodeStyle, build_annotation,
};
use super::layout::{HEIGHT, WIDTH};
use crate::scene::{Color, DragHandle, LayoutOverrides, Rect, Scene, ScenePoint, Stroke, Text};
use crate::trace::Node;

const FONT_SIZE: f64 = 12.5;
const NODE_HEIGHT: f64 = 28.0;
const MAX_NODE_WIDTH: f64 = 130.0;
const BOUNDING_BOX_HEIGHT: f64 = 54.0;
/// The width of a bounding box minus the width of its node.
const BOUNDING_BOX_PADDING: f64 = 22.0;
const MARGIN: ScenePoint = (44.0, 34.0);
const SEPARATION_PASSES: usize = 80;

#[derive(Clone)]
pub struct DiagramNode {
    pub node: Node,
    /// Its key in [`LayoutOverrides::node_positions`], if it can be dragged.
    pub name: Option<String>,
    /// In the coordinate space of [`super::layout`].
    pub position: ScenePoint,
    /// From [`measure_node`].
    pub width: f64,
}

/// Nodes whose bounding boxes are placed in an area.
pub struct Diagram<'a> {
    nodes: &'a [DiagramNode],
    bounding_boxes: Vec<Rect>,
    area: Rect,
    /// Whether no two bounding boxes overlap, before any override.
    pub is_overlap_free: bool,
}

pub fn measure_node(label: &str) -> f64 {
    let text = Text::code(label, (0.0, 0.0), Color::Text).with_size(FONT_SIZE);
    (text.width() + 14.0).clamp(NODE_HEIGHT, MAX_NODE_WIDTH)
}

/// Puts the first of `nodes` inside a ring of the others.
pub fn compute_circular_layout(nodes: &[NodeStyle]) -> Vec<DiagramNode> {
    let center = (WIDTH / 2.0, HEIGHT / 2.0);
    let compute_position = |index: usize| {
        // Labels are wide, so space them further apart at the top and bottom than at the sides.
        let angle = TAU * (index as f64 - 0.5) / (nodes.len() - 1) as f64;
        let (x, y) = (angle + 0.16 * (2.0 * angle).sin()).sin_cos();
        (center.0 * (1.0 + 0.94 * x), center.1 * (1.0 - y))
    };
    let build_node = |(index, style): (usize, &NodeStyle)| DiagramNode {
        node: style.node,
        name: None,
        position: if index == 0 { center } else { compute_position(index) },
        width: measure_node(&style.label),
    };
    nodes.iter().enumerate().map(build_node).collect()
}

impl<'a> Diagram<'a> {
    pub fn new(nodes: &'a [DiagramNode], area: Rect, overrides: &LayoutOverrides) -> Self {
        let (width, height) = (area.width - 2.0 * MARGIN.0, area.height - 2.0 * MARGIN.1);
        // Limit the aspect ratio, since a distorted graph is hard to read.
        let size = (width.min(height * 1.7).max(1.0), height.min(width * 1.7).max(1.0));
        let frame = Rect::from_center(area.center(), size.0, size.1);
        let build_bounding_box = |&DiagramNode { position: (x, y), width, .. }: &DiagramNode| {
            let center = (frame.x + x / WIDTH * size.0, frame.y + y / HEIGHT * size.1);
            Rect::from_center(center, width + BOUNDING_BOX_PADDING, BOUNDING_BOX_HEIGHT)
        };
        let bounding_boxes = nodes.iter().map(build_bounding_box).collect();
        let mut diagram = Self { nodes, bounding_boxes, area, is_overlap_free: false };
        diagram.is_overlap_free = diagram.separate_bounding_boxes();
        if !overrides.node_positions.is_empty() {
            for (node, bounding_box) in nodes.iter().zip(&mut diagram.bounding_boxes) {
                if let Some(name) = &node.name
                    && let Some(position) = overrides.node_positions.get(name)
                {
                    let center = position.to_point(area);
                    *bounding_box =
                        Rect::from_center(center, bounding_box.width, bounding_box.height);
                }
            }
            diagram.separate_bounding_boxes();
        }
        diagram
    }

    /// Separates overlapping bounding boxes within the area, and returns whether that succeeded.
    fn separate_bounding_boxes(&mut self) -> bool {
        let Self { bounding_boxes, area, .. } = self;
        for _ in 0..SEPARATION_PASSES {
            for bounding_box in bounding_boxes.iter_mut() {
                bounding_box.x = bounding_box.x.min(area.right() - bounding_box.width).max(area.x);
                bounding_box.y =
                    bounding_box.y.min(area.bottom() - bounding_box.height).max(area.y);
            }
            let mut has_overlap = false;
            for second in 0..bounding_boxes.len() {
                for first in 0..second {
                    if let Some((dx, dy)) =
                        compute_separation_offset(bounding_boxes[first], bounding_boxes[second])
                    {
                        bounding_boxes[first] = bounding_boxes[first].translate((-dx, -dy));
                        bounding_boxes[second] = bounding_boxes[second].translate((dx, dy));
                        has_overlap = true;
                    }
                }
            }
            if !has_overlap {
                return bounding_boxes.iter().all(|rect| rect.width <= area.width)
                    && BOUNDING_BOX_HEIGHT <= area.height;
            }
        }
        false
    }

    /// Ignores the parts of `content` that have no node in the diagram.
    pub fn draw(&self, mut content: GraphContent, scene: &mut Scene) {
        let placed_nodes = self.nodes.iter().zip(self.bounding_boxes.iter().copied());
        let placed_nodes = BTreeMap::from_iter(placed_nodes.map(|entry| (entry.0.node, entry)));
        let mut rects = BTreeMap::new();
        for style in &content.nodes {
            if let Some((node, bounding_box)) = placed_nodes.get(&style.node) {
                let width = measure_node(&style.label).min(node.width);
                rects.insert(
                    style.node,
                    Rect::from_center(bounding_box.center(), width, NODE_HEIGHT),
                );
            }
        }

        content.edges.sort_by_key(|edge| edge.emphasis);
        let interferences = content.edges.iter().filter(|edge| edge.kind == EdgeKind::Interference);
        let interferences = BTreeSet::from_iter(interferences.map(|edge| edge.ends));
        for edge in &content.edges {
            if let [Some(&from), Some(&to)] = edge.ends.map(|end| rects.get(&end)) {
                draw_edge(edge, [from, to], interferences.contains(&edge.ends), scene);
            }
        }
        for style in &content.nodes {
            let Some(&rect) = rects.get(&style.node) else { continue };
            let (node, bounding_box) = placed_nodes[&style.node];
            draw_node(style, rect, bounding_box.width, scene);
            if let Some(name) = node.name.clone() {
                scene.add_drag_handle(DragHandle { name, rect, area: self.area });
            }
        }
    }
}

/// If the rectangles overlap, returns the shortest offset that parts them when it is applied to
/// `second` and its opposite to `first`.
fn compute_separation_offset(first: Rect, second: Rect) -> Option<ScenePoint> {
    let (dx, dy) = (second.center().0 - first.center().0, second.center().1 - first.center().1);
    let overlap_x = first.width.midpoint(second.width) - dx.abs();
    let overlap_y = first.height.midpoint(second.height) - dy.abs();
    // The extra pixel makes a chain of pushes converge in a few passes.
    (overlap_x > 0.0 && overlap_y > 0.0).then(|| match overlap_x < overlap_y {
        true => ((overlap_x / 2.0 + 1.0).copysign(dx), 0.0),
        false => (0.0, (overlap_y / 2.0 + 1.0).copysign(dy)),
    })
}

fn draw_edge(edge: &EdgeStyle, ends: [Rect; 2], has_interference: bool, scene: &mut Scene) {
    let [from, to] = ends.map(Rect::center);
    let (dx, dy) = (to.0 - from.0, to.1 - from.1);
    let length = dx.hypot(dy).max(1.0);
    let width = match edge.emphasis {
        Emphasis::Dimmed => 1.0,
        Emphasis::Normal => 1.2,
        Emphasis::Current | Emphasis::Adjacent => 1.9,
        Emphasis::Focused => 3.0,
        Emphasis::Conflict => 4.0,
    };
    let color = edge.emphasis.get_color();
    let (points, stroke) = match edge.kind {
        EdgeKind::Interference => (vec![from, to], Stroke::solid(color, width)),
        // A move that coincides with an interference edge bends away from it.
        EdgeKind::Move if has_interference => {
            let bend = 12.0 / length;
            let middle = (from.0.midpoint(to.0) - dy * bend, from.1.midpoint(to.1) + dx * bend);
            (vec![from, middle, to], Stroke::dashed(color, width + 0.3))
        }
        EdgeKind::Move => (vec![from, to], Stroke::dashed(color, width + 0.3)),
        EdgeKind::Coalescing => {
            let target = ends[1].inflate(6.0);
            let inset = (target.width / dx.abs()).min(target.height / dy.abs()).min(2.0) / 2.0;
            let tip = (to.0 - dx * inset, to.1 - dy * inset);
            return scene.draw_arrow(vec![from, tip], Stroke::dashed(color, width));
        }
    };
    match edge.selection {
        Some(selection) => scene.draw_selectable_path(points, stroke, selection),
        None => scene.draw_path(points, stroke),
    }
}

fn draw_node(style: &NodeStyle, rect: Rect, max_annotation_width: f64, scene: &mut Scene) {
    if let Some(highlight_ring) = style.highlight_ring {
        let (fill, border) = match highlight_ring {
            HighlightRing::Current => (Color::Current, Stroke::solid(Color::CurrentLine, 2.0)),
            HighlightRing::Outlined => (Color::Background, Stroke::solid(Color::Text, 1.3)),
        };
        scene.draw_box(rect.inflate(4.0), style.get_corner_radius(rect) + 4.0, fill, border);
    }
    style.draw_body(rect, FONT_SIZE, scene);
    if let Some(badge) = style.badge {
        badge.draw((rect.right() - 1.0, rect.y - 1.0), scene);
    }
    if let Some((text, color)) = &style.annotation {
        let annotation =
            build_annotation(text, (rect.center().0, rect.bottom() + 7.5), *color).centered();
        let annotation = annotation.truncate_to(max_annotation_width - 3.0);
        let background = Rect::from_center(annotation.position, annotation.width() + 3.0, 11.0);
        scene.fill_rect(background, 3.0, Color::Background);
        scene.draw_text(annotation);
    }
}
