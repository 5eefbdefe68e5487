//! Divides the view between the graph, the rewritten code, the select stack and the spilled nodes.

use super::code_pane;
use super::content::node_to_selection;
use super::history::RewriteHistory;
use crate::regalloc::NodeOrder;
use crate::regalloc::coloring::Worklist;
use crate::replay::{ColoringState, NodeState, Selection};
use crate::scene::{Color, Rect, Scene, Stroke, Text, name_list};
use crate::trace::Node;

const STACK_WIDTH: f64 = 92.0;
const STRIP_HEIGHT: f64 = 32.0;
const STRIP_TITLE_WIDTH: f64 = 68.0;
const ITEM_HEIGHT: f64 = 18.0;
const MAX_ITEM_WIDTH: f64 = 110.0;
const ITEM_GAP: f64 = 3.0;
/// The stack is a column if the graph keeps this width, and otherwise a strip.
const MIN_GRAPH_WIDTH: f64 = 420.0;
/// A narrower view shows the code instead of the graph, and only at the steps that rewrite it.
const MIN_SPLIT_WIDTH: f64 = 500.0;

/// Returns the part of `area` that remains for the graph, if any.
pub fn draw_panes(
    state: ColoringState,
    history: &RewriteHistory,
    mut area: Rect,
    focus: Option<Selection>,
    scene: &mut Scene,
) -> Option<Rect> {
    let painter = NodeListPainter { state, step_nodes: state.collect_involved_nodes(), focus };
    let spilled_nodes = history.get_spilled_nodes(state.step);
    if !spilled_nodes.is_empty() {
        let iterate_items =
            || spilled_nodes.iter().rev().map(|&(_, node)| painter.build_spilled_item(node));
        painter.draw_strip("Spilled", iterate_items, spilled_nodes.len(), &mut area, scene);
    }
    if state.coloring_input.function.source_kind.is_program() && history.is_rewritten(state.step) {
        if area.width >= MIN_SPLIT_WIDTH {
            let width = (0.47 * area.width).min(440.0);
            code_pane::draw_code(state, Rect { width, ..area }, focus, scene);
            area = Rect { x: area.x + width, width: area.width - width, ..area };
        } else if state.is_rewriting() {
            code_pane::draw_code(state, area, focus, scene);
            return None;
        }
    }
    let (list, title) = match state.node_order() {
        Some(NodeOrder::MaximumCardinality) => (Worklist::Ordered, "Order"),
        Some(NodeOrder::Simplify) => (Worklist::Stack, "Stack"),
        _ => return Some(area),
    };
    if area.width - STACK_WIDTH >= MIN_GRAPH_WIDTH {
        area.width -= STACK_WIDTH;
        painter.draw_column(
            title,
            list,
            Rect { x: area.right(), width: STACK_WIDTH, ..area },
            scene,
        );
    } else {
        let iterate_items =
            || state.iter_worklist_nodes(list).map(|node| painter.build_worklist_item(node));
        painter.draw_strip(title, iterate_items, state.worklist_len(list), &mut area, scene);
    }
    Some(area)
}

/// A node in a list.
struct NodeItem {
    node: Node,
    label: Text,
    fill: Color,
    is_dashed: bool,
}

struct NodeListPainter<'a> {
    state: ColoringState<'a>,
    step_nodes: Vec<Node>,
    focus: Option<Selection>,
}

fn build_item_label(text: String, color: Color) -> Text {
    Text::code(text, (0.0, 0.0), color).with_size(11.0).centered()
}

impl NodeListPainter<'_> {
    fn build_worklist_item(&self, node: Node) -> NodeItem {
        let is_dashed = self.state.node_state(node) == NodeState::PotentialSpill;
        let text = self.state.format_label(node) + if is_dashed { " ?" } else { "" };
        NodeItem {
            node,
            label: build_item_label(text, Color::Text),
            fill: Color::Background,
            is_dashed,
        }
    }

    fn build_spilled_item(&self, node: Node) -> NodeItem {
        let text = self.state.format_base_name(node).spell(self.state.context().compiled);
        let label = build_item_label(text, Color::Text).with_bold(true);
        NodeItem { node, label, fill: Color::Slot, is_dashed: true }
    }

    fn draw_item(
        &self,
        NodeItem { node, label, fill, is_dashed }: NodeItem,
        rect: Rect,
        scene: &mut Scene,
    ) {
        let selection = node_to_selection(self.state, node);
        let border = match is_dashed {
            _ if self.focus == Some(selection) => Stroke::solid(Color::Text, 1.4),
            true => Stroke::dashed(Color::Muted, 1.2),
            false => Stroke::solid(Color::Outline, 1.0),
        };
        let fill = if self.step_nodes.contains(&node) { Color::Current } else { fill };
        scene.draw_box(rect, 4.0, fill, border);
        scene.draw_text(Text { position: rect.center(), ..label }.truncate_to(rect.width - 2.0));
        scene.add_hit_region(rect, selection);
    }

    fn draw_overflow_marker(
        &self,
        marker: Text,
        items: impl Iterator<Item = NodeItem>,
        scene: &mut Scene,
    ) {
        let items = items.map(|item| (item.label.text, node_to_selection(self.state, item.node)));
        name_list::draw_overflow_marker(marker, items, self.focus, scene);
    }

    /// Takes a strip from the bottom of `area`, and draws as many of the `count` items as fit.
    fn draw_strip<I: Iterator<Item = NodeItem>>(
        &self,
        title: &str,
        iterate_items: impl Fn() -> I,
        count: usize,
        area: &mut Rect,
        scene: &mut Scene,
    ) {
        area.height -= STRIP_HEIGHT;
        let strip = Rect::new(area.x + 8.0, area.bottom(), area.width - 16.0, STRIP_HEIGHT - 6.0);
        scene.fill_rect(strip, 6.0, Color::Band);
        let (mut x, y) = (strip.x + STRIP_TITLE_WIDTH, strip.center().1);
        scene.draw_text(Text::heading(title, (strip.x + 8.0, y)));
        for (index, item) in iterate_items().enumerate() {
            let marker =
                Text::label(format!("+{}", count - index), (x, y), Color::Muted).with_size(11.0);
            let reserved_width = if index + 1 < count { ITEM_GAP + marker.width() } else { 0.0 };
            let width = (item.label.width() + 12.0).min(MAX_ITEM_WIDTH);
            if x + width + reserved_width > strip.right() - ITEM_GAP {
                return self.draw_overflow_marker(marker, iterate_items(), scene);
            }
            self.draw_item(item, Rect::new(x, y - ITEM_HEIGHT / 2.0, width, ITEM_HEIGHT), scene);
            x += width + ITEM_GAP;
        }
    }

    /// The select stack is aligned to the bottom of `area`, and any other `list` to the top.
    fn draw_column(&self, title: &str, list: Worklist, area: Rect, scene: &mut Scene) {
        const ROW_STRIDE: f64 = ITEM_HEIGHT + ITEM_GAP;
        let area = area.inflate(-8.0);
        scene.fill_rect(area, 6.0, Color::Band);
        scene.draw_text(Text::heading(title, (area.center().0, area.y + 13.0)).centered());
        let count = self.state.worklist_len(list);
        let capacity = ((area.height - 30.0) / ROW_STRIDE).max(1.0) as usize;
        let visible_count = if count > capacity { capacity - 1 } else { count };
        let top = match list {
            Worklist::Stack => area.bottom() - 2.0 - count.min(capacity) as f64 * ROW_STRIDE,
            _ => area.y + 26.0,
        };
        let get_row_rect = |index: usize| {
            Rect::new(area.x + 4.0, top + index as f64 * ROW_STRIDE, area.width - 8.0, ITEM_HEIGHT)
        };
        for (index, node) in self.state.iter_worklist_nodes(list).take(visible_count).enumerate() {
            self.draw_item(self.build_worklist_item(node), get_row_rect(index), scene);
        }
        if visible_count < count {
            let (text, rect) = (format!("+{}", count - visible_count), get_row_rect(visible_count));
            let marker = Text::label(text, rect.center(), Color::Muted).with_size(11.0).centered();
            let items =
                self.state.iter_worklist_nodes(list).map(|node| self.build_worklist_item(node));
            self.draw_overflow_marker(marker, items, scene);
        }
    }
}
