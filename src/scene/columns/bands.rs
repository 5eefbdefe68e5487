//! Draws the bands behind the source lines: loops, block boundaries, the current line and errors.

use std::collections::BTreeSet;

use super::RenderContext;
use crate::scene::{Color, Rect, Scene, Stroke};
use crate::trace::StepEvent;

impl RenderContext<'_> {
    fn fill_band(&self, (top, bottom): (f64, f64), color: Color, scene: &mut Scene) {
        scene.fill_rect(Rect::new(0.0, top, self.viewport.width, bottom - top), 0.0, color);
    }

    pub(super) fn draw_bands(&self, scene: &mut Scene) {
        self.draw_blocks(scene);
        match self.state.event {
            StepEvent::BlockVisited { block, .. } => {
                self.fill_band(self.compute_block_y_span(block), Color::Current, scene);
            }
            _ => self.draw_current_lines(scene),
        }
        let focused_row = self
            .layout
            .inserted_rows
            .iter()
            .find(|(row, _)| self.focus.is_some() && row.selection() == self.focus);
        if let Some(&(_, y)) = focused_row {
            self.fill_band((y, y + self.layout.inserted_row_height()), Color::Focus, scene);
        } else if let Some(line) = self.focus.and_then(|focus| self.state.find_source_line(focus)) {
            self.fill_band(self.layout.compute_line_y_span(line), Color::Focus, scene);
        }
        if let Err(error) = &self.state.replay.recording.verdict {
            let clobber_lines = self
                .conflicts
                .iter()
                .map(|conflict| self.function.get_line_at(conflict.write_point()));
            for line in BTreeSet::from_iter(clobber_lines.chain([error.span.line])) {
                self.fill_band(self.layout.compute_line_y_span(line), Color::DangerTint, scene);
            }
        }
    }

    /// Shades the blocks of loops, in a color that alternates with the loop depth.
    fn draw_blocks(&self, scene: &mut Scene) {
        let flow = &self.state.replay.compiled().analysis.flow;
        for block in self.iterate_visible_blocks() {
            let (top, bottom) = self.compute_block_y_span(block);
            match flow.depth(block) {
                0 => {}
                depth if depth % 2 == 1 => self.fill_band((top, bottom), Color::Band, scene),
                _ => self.fill_band((top, bottom), Color::Slot, scene),
            }
            if block != self.function.entry_block() && bottom - top >= 4.0 {
                let stroke = Stroke::solid(Color::GridLine, 0.6);
                scene.draw_line((0.0, top), (self.viewport.width, top), stroke);
            }
        }
    }

    /// Highlights the inserted rows that the step inserted, or else its source line.
    fn draw_current_lines(&self, scene: &mut Scene) {
        let mut has_rows = false;
        for &(row, y) in &self.layout.inserted_rows {
            if row
                .inserted_move()
                .is_some_and(|inserted_move| self.current_moves.contains(&inserted_move))
            {
                self.fill_band((y, y + self.layout.inserted_row_height()), Color::Current, scene);
                has_rows = true;
            }
        }
        if has_rows {
            return;
        }
        let edge_target = match self.state.event {
            StepEvent::EdgeResolved { edge, .. } => Some(self.function.edge(edge).to),
            _ => None,
        };
        let target_line = edge_target.map(|block| self.function.block_span(block).line);
        for line in self.state.line().into_iter().chain(target_line) {
            self.fill_band(self.layout.compute_line_y_span(line), Color::Current, scene);
        }
    }
}
