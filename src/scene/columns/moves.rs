//! Draws the inserted moves as arrows between the register and slot columns.

use super::RenderContext;
use crate::allocation::listing::MovePosition;
use crate::allocation::{Move, MoveKind};
use crate::ir::Point;
use crate::replay::Selection;
use crate::scene::{Color, InsertedRowFilter, Rect, Scene, Stroke};
use crate::trace::Phase;

/// Without inserted rows, the moves at one insertion point are spread over at most this height.
const MOVE_GROUP_HEIGHT: f64 = 14.0;
const MAX_GROUP_MOVES: usize = 64;

impl RenderContext<'_> {
    pub(super) fn draw_moves(&self, scene: &mut Scene) {
        if self.viewport.inserted_rows == InsertedRowFilter::All {
            for &(row, top) in &self.layout.inserted_rows {
                if let Some((position, inserted_move)) = row.inserted_move() {
                    let y = top + self.layout.inserted_row_height() / 2.0;
                    self.draw_move(position, inserted_move, y, scene);
                }
            }
            return;
        }
        for inst in self.iterate_visible_insts() {
            self.draw_move_group(
                MovePosition::Before(inst),
                self.compute_start_y(Point::at(inst)),
                scene,
            );
        }
        for block in self.iterate_visible_blocks() {
            for edge in self.function.outgoing_edges(block) {
                self.draw_move_group(
                    MovePosition::OnEdge(edge),
                    self.compute_block_y_span(block).1,
                    scene,
                );
            }
        }
    }

    fn draw_move_group(&self, position: MovePosition, y: f64, scene: &mut Scene) {
        let moves = Vec::from_iter(self.state.iter_emitted_moves(position).take(MAX_GROUP_MOVES));
        let spacing = (MOVE_GROUP_HEIGHT / moves.len() as f64).min(6.0);
        for (index, &inserted_move) in moves.iter().enumerate() {
            // Here the arrows would cover the bars, so most are drawn only while they are resolved.
            if self.state.phase() == Phase::Resolve
                || self.is_move_highlighted(position, inserted_move)
            {
                let offset = (index as f64 - (moves.len() - 1) as f64 / 2.0) * spacing;
                self.draw_move(position, inserted_move, y + offset, scene);
            }
        }
    }

    fn is_move_highlighted(&self, position: MovePosition, inserted_move: Move) -> bool {
        self.current_moves.contains(&(position, inserted_move))
            || self.focus == Some(Selection::Move(position, inserted_move))
            || inserted_move.value.is_some_and(|value| self.is_focused(value))
    }

    /// Unless it is highlighted, a store or reload is a short arrow within its slot's column.
    fn draw_move(&self, position: MovePosition, inserted_move: Move, y: f64, scene: &mut Scene) {
        let from = inserted_move.from.location().and_then(|location| self.find_column(location));
        let is_highlighted = self.is_move_highlighted(position, inserted_move);
        let get_half_length = |column_width: f64| (0.3 * column_width).min(12.0);
        let (from_x, to_x) = match (inserted_move.kind(), from, self.find_column(inserted_move.to))
        {
            (kind, Some(from), Some(to)) if is_highlighted || kind == MoveKind::Copy => {
                (from.0, to.0)
            }
            (MoveKind::Store, _, Some((x, width))) => {
                (x - get_half_length(width), x + get_half_length(width))
            }
            (MoveKind::Reload, Some((x, width)), _) => {
                (x + get_half_length(width), x - get_half_length(width))
            }
            _ => return,
        };
        let area = Rect::new(from_x.min(to_x), y - 4.0, (to_x - from_x).abs(), 8.0);
        scene.add_hit_region(area, Selection::Move(position, inserted_move));
        let (color, width) = if is_highlighted { (Color::Text, 2.2) } else { (Color::Muted, 1.4) };
        if is_highlighted || inserted_move.kind() == MoveKind::Copy {
            scene.draw_line((from_x, y), (to_x, y), Stroke::solid(Color::Background, width + 1.6));
        }
        scene.draw_arrow(vec![(from_x, y), (to_x, y)], Stroke::solid(color, width));
    }
}
