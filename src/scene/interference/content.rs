//! What a picture of a graph shows, whether it is drawn as a diagram or as a matrix.

use crate::replay::{ColoringState, Selection};
use crate::scene::{Color, Rect, Scene, ScenePoint, Stroke, Text};
use crate::target::Register;
use crate::trace::Node;

/// A graph in one state.
pub trait GraphSource {
    /// The subgraph on `nodes`, in their order, without those that coalescing has removed.
    fn build_content(&self, nodes: &[Node]) -> GraphContent;

    /// The part to show of a graph that is too large to draw, if any is relevant.
    fn find_excerpt(&self, selection: Option<Selection>) -> Option<Excerpt>;
}

pub struct Excerpt {
    /// The central node, and then the others by descending relevance.
    pub nodes: Vec<Node>,
    /// Whether there are further nodes than `nodes`.
    pub is_truncated: bool,
    /// What the nodes are, such as "a and its neighbors".
    pub description: String,
    /// Whether every excerpt of this graph is small, so that none needs a matrix.
    pub is_sparse: bool,
}

#[derive(Default)]
pub struct GraphContent {
    pub nodes: Vec<NodeStyle>,
    /// Both ends of each are in `nodes`.
    pub edges: Vec<EdgeStyle>,
}

pub struct NodeStyle {
    pub node: Node,
    pub label: String,
    pub kind: NodeKind,
    pub highlight_ring: Option<HighlightRing>,
    pub badge: Option<Badge>,
    /// A word or number beside the node.
    pub annotation: Option<(String, Color)>,
    pub selection: Option<Selection>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NodeKind {
    Uncolored,
    Colored(Register),
    Precolored(Register),
    /// On the select stack, just coalesced, or not yet defined.
    Placeholder,
    Spilled,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum HighlightRing {
    Current,
    Outlined,
}

#[derive(Clone, Copy)]
pub struct Badge {
    pub number: u32,
    pub is_significant: bool,
}

#[derive(Clone, Copy)]
pub struct EdgeStyle {
    pub ends: [Node; 2],
    pub kind: EdgeKind,
    pub emphasis: Emphasis,
    pub selection: Option<Selection>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EdgeKind {
    Interference,
    Move,
    /// The first end is being coalesced into the second.
    Coalescing,
}

/// In painting order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Emphasis {
    Dimmed,
    Normal,
    Current,
    /// An end has the focus.
    Adjacent,
    Focused,
    /// Both ends have the same register.
    Conflict,
}

pub fn node_to_selection(state: ColoringState, node: Node) -> Selection {
    match state.nodes.register(node) {
        Some(register) => Selection::Register(register),
        None => Selection::Value(state.nodes.value(node)),
    }
}

impl NodeStyle {
    pub fn new(node: Node, label: String, kind: NodeKind) -> Self {
        Self {
            node,
            label,
            kind,
            highlight_ring: None,
            badge: None,
            annotation: None,
            selection: None,
        }
    }

    /// Draws the outline and the label in `rect`, and makes it selectable.
    pub fn draw_body(&self, rect: Rect, font_size: f64, scene: &mut Scene) {
        let (fill, border, color) = match self.kind {
            NodeKind::Colored(register) | NodeKind::Precolored(register) => {
                let fill = Color::Register(register);
                (fill, Stroke::solid(fill, 1.0), Color::Background)
            }
            NodeKind::Uncolored => {
                (Color::Background, Stroke::solid(Color::Text, 1.3), Color::Text)
            }
            NodeKind::Placeholder => {
                (Color::Background, Stroke::dotted(Color::Outline, 1.3), Color::Muted)
            }
            NodeKind::Spilled => (Color::Slot, Stroke::dashed(Color::Muted, 1.3), Color::Text),
        };
        scene.draw_box(rect, self.get_corner_radius(rect), fill, border);
        let label = Text::code(&self.label, rect.center(), color).with_size(font_size).centered();
        scene.draw_text(
            label.with_bold(self.kind != NodeKind::Placeholder).truncate_to(rect.width - 6.0),
        );
        if let Some(selection) = self.selection {
            scene.add_hit_region(rect, selection);
        }
    }

    pub fn get_corner_radius(&self, rect: Rect) -> f64 {
        if matches!(self.kind, NodeKind::Precolored(_)) { 3.0 } else { rect.height / 2.0 }
    }
}

impl Badge {
    pub fn draw(self, center: ScenePoint, scene: &mut Scene) {
        let (fill, color) = match self.is_significant {
            true => (Color::Text, Color::Background),
            false => (Color::Slot, Color::Text),
        };
        let text = Text::label(self.number.to_string(), center, color).with_size(10.0).centered();
        let rect = Rect::from_center(center, (text.width() + 5.0).max(15.0), 15.0);
        scene.draw_box(rect, 7.5, fill, Stroke::solid(Color::Background, 1.0));
        scene.draw_text(text);
    }
}

impl Emphasis {
    pub fn get_color(self) -> Color {
        match self {
            Self::Dimmed => Color::GridLine,
            Self::Normal => Color::Muted,
            Self::Current => Color::CurrentLine,
            Self::Adjacent | Self::Focused => Color::Text,
            Self::Conflict => Color::Danger,
        }
    }
}

/// The register of a node, its spill priority or the like, on one line.
pub fn build_annotation(text: &str, position: ScenePoint, color: Color) -> Text {
    Text::code(text, position, color).with_size(10.5).with_bold(true)
}
