//! Draws a graph as an adjacency matrix, which stays legible however dense the graph is.

use std::collections::BTreeMap;

use super::content::{
    EdgeKind, Emphasis, GraphContent, HighlightRing, NodeKind, NodeStyle, build_annotation,
};
use crate::scene::{Color, Rect, Scene, Stroke, Text};

const FONT_SIZE: f64 = 11.0;
const MIN_CELL_SIZE: f64 = 15.0;
const MAX_CELL_SIZE: f64 = 28.0;
const MAX_LABEL_WIDTH: f64 = 130.0;
/// The column at the right, for a badge or an annotation.
const NOTE_WIDTH: f64 = 46.0;
const MARGIN: f64 = 8.0;
/// Bounds the cost of a frame on a large screen.
const MAX_ROWS: usize = 48;

/// The greatest width of a row heading, and height of a column heading.
fn compute_heading_limits(area: Rect) -> (f64, f64) {
    (MAX_LABEL_WIDTH.min(0.28 * area.width), MAX_LABEL_WIDTH.min(0.22 * area.height))
}

/// The side of the largest square of cells that fits in `area` beside the headings.
fn compute_grid_size(area: Rect, (heading_width, heading_height): (f64, f64)) -> f64 {
    (area.width - heading_width - NOTE_WIDTH).min(area.height - heading_height) - 2.0 * MARGIN
}

/// The number of nodes that a matrix in `area` can show.
pub fn compute_capacity(area: Rect) -> usize {
    let grid_size = compute_grid_size(area, compute_heading_limits(area));
    ((grid_size / MIN_CELL_SIZE) as usize).min(MAX_ROWS)
}

fn build_heading(style: &NodeStyle) -> Text {
    let color = match style.kind {
        NodeKind::Colored(register) | NodeKind::Precolored(register) => Color::Register(register),
        NodeKind::Placeholder => Color::Muted,
        NodeKind::Uncolored | NodeKind::Spilled => Color::Text,
    };
    Text::code(&style.label, (0.0, 0.0), color).with_size(FONT_SIZE)
}

/// `content` must have at most [`compute_capacity`] nodes.
pub fn draw_matrix(mut content: GraphContent, area: Rect, scene: &mut Scene) {
    if content.nodes.is_empty() {
        return;
    }
    let count = content.nodes.len() as f64;
    let widths = content.nodes.iter().map(|style| build_heading(style).width() + 16.0);
    let (max_width, limits) = (widths.fold(0.0, f64::max), compute_heading_limits(area));
    let headings = (max_width.min(limits.0), max_width.min(limits.1));
    let cell_size = (compute_grid_size(area, headings) / count).min(MAX_CELL_SIZE);
    let side = count * cell_size;
    let left = area.center().0 - (side + NOTE_WIDTH - headings.0) / 2.0;
    let grid = Rect::new(left, area.y + MARGIN + headings.1, side, side);
    let get_cell = |row: usize, column: usize| {
        let (x, y) = (grid.x + column as f64 * cell_size, grid.y + row as f64 * cell_size);
        Rect::new(x, y, cell_size, cell_size)
    };

    for (index, style) in content.nodes.iter().enumerate() {
        if let Some(highlight_ring) = style.highlight_ring {
            let fill =
                if highlight_ring == HighlightRing::Current { Color::Current } else { Color::Band };
            let (row, column) = (get_cell(index, 0), get_cell(0, index));
            let row = Rect { x: row.x - headings.0 - 2.0, width: side + headings.0 + 2.0, ..row };
            let column = Rect { y: column.y - headings.1, height: side + headings.1, ..column };
            scene.fill_rect(row, 2.0, fill);
            scene.fill_rect(column, 2.0, fill);
        }
    }
    for index in 0..=content.nodes.len() {
        let (Rect { x, y, .. }, stroke) =
            (get_cell(index, index), Stroke::solid(Color::GridLine, 1.0));
        scene.draw_line((x, grid.y), (x, grid.bottom()), stroke);
        scene.draw_line((grid.x, y), (grid.right(), y), stroke);
    }
    scene.draw_line(
        (grid.x, grid.y),
        (grid.right(), grid.bottom()),
        Stroke::solid(Color::Outline, 1.0),
    );
    for (index, style) in content.nodes.iter().enumerate() {
        let (row, column) = (get_cell(index, 0), get_cell(0, index));
        let heading = Rect::new(row.x - headings.0, row.y + 1.0, headings.0 - 4.0, cell_size - 2.0);
        style.draw_body(heading, FONT_SIZE, scene);
        draw_column_heading(
            style,
            Rect { y: column.y - headings.1, height: headings.1, ..column },
            scene,
        );
        let y = row.center().1;
        if let Some(badge) = style.badge {
            badge.draw((grid.right() + 15.0, y), scene);
        } else if let Some((text, color)) = &style.annotation {
            let annotation = build_annotation(text, (grid.right() + 6.0, y), *color);
            scene.draw_text(annotation.truncate_to(NOTE_WIDTH - 6.0));
        }
    }

    let indexes = BTreeMap::from_iter(content.nodes.iter().map(|style| style.node).zip(0..));
    // A move is drawn over an interference of the same nodes.
    content.edges.sort_by_key(|edge| edge.kind != EdgeKind::Interference);
    for edge in &content.edges {
        let [a, b] = edge.ends.map(|end| indexes[&end]);
        let color = match edge.emphasis {
            Emphasis::Normal => Color::Outline,
            emphasis => emphasis.get_color(),
        };
        for cell in [get_cell(a, b), get_cell(b, a)] {
            if edge.kind == EdgeKind::Interference {
                scene.fill_rect(cell.inflate(-0.18 * cell_size), 2.0, color);
            } else {
                let ring = cell.inflate(-0.28 * cell_size);
                scene.draw_box(
                    ring,
                    ring.width / 2.0,
                    Color::Background,
                    Stroke::solid(color, 1.6),
                );
            }
            if let Some(selection) = edge.selection {
                scene.add_hit_region(cell, selection);
            }
        }
    }
}

fn draw_column_heading(style: &NodeStyle, rect: Rect, scene: &mut Scene) {
    let (text, x) = (build_heading(style), rect.center().0);
    scene.draw_text(if text.width() <= rect.width - 1.0 {
        Text { position: (x, rect.bottom() - 9.0), ..text }.centered()
    } else {
        let text = text.truncate_to(rect.height - 4.0);
        Text { position: (x, rect.bottom() - 4.0 - text.width()), is_rotated: true, ..text }
    });
    if let Some(selection) = style.selection {
        scene.add_hit_region(rect, selection);
    }
}
