//! The source text of a figure, with its line numbers and the inserted rows between its lines.

use super::columns::inserted_rows::{INSERTED_ROW_HEIGHT, InsertedRow};
use super::columns::{self, Chart, JUMP_GUTTER_WIDTH};
use super::figure::{Figure, MARGIN, build_code_text, clip_range};
use super::view_filter::{Fold, ViewFilter};
use super::{
    Align, Color, DrawRequest, HEADER_HEIGHT, InsertedRowFilter, Rect, Scene, SourceLayout, Text,
    ViewCache,
};
use crate::replay::StepState;
use crate::support::text_format::format_count;

const ROW_HEIGHT: f64 = 25.0;
const PADDING: f64 = 4.0;

pub struct SourceText<'a> {
    pub cache: &'a ViewCache,
    /// Returns a source line by its 1-based number.
    pub get_line: &'a dyn Fn(u32) -> String,
    pub inserted_rows: InsertedRowFilter,
    pub filter: &'a ViewFilter,
}

impl SourceText<'_> {
    /// Draws the function's source lines, and calls `draw` for `width` pixels to their right.
    pub fn draw_with_view(
        &self,
        state: &StepState,
        width: f64,
        draw: impl FnOnce(&DrawRequest) -> Scene,
    ) -> Figure {
        let function = state.replay.function();
        let chart = columns::get_chart(self.cache, state.replay);
        let lines = self.list_display_lines(state);
        let (first_line, last_line) = (lines[0][0], lines[lines.len() - 1][1]);
        let numbers_right = MARGIN + build_code_text(&last_line.to_string(), (0.0, 0.0)).width();
        let jump_gutter_right =
            chart.is_some_and(Chart::has_jumps).then_some(numbers_right + JUMP_GUTTER_WIDTH + 4.0);
        let left = jump_gutter_right.map_or(numbers_right + MARGIN, |right| right + 6.0);

        let mut text = Scene::default();
        let mut y = HEADER_HEIGHT + PADDING;
        let draw_inserted_rows = |gap: u32, y: &mut f64, text: &mut Scene| {
            let list_rows = |chart: &Chart| {
                chart.list_inserted_rows(state, self.filter, self.inserted_rows, gap..=gap)
            };
            for row in chart.map(list_rows).unwrap_or_default() {
                let position = (left + MARGIN, *y + INSERTED_ROW_HEIGHT * ROW_HEIGHT / 2.0);
                let label = build_code_text(&format_row(row, state), position).with_size(11.5);
                text.draw_text(Text { color: Color::Muted, ..label });
                *y += INSERTED_ROW_HEIGHT * ROW_HEIGHT;
            }
        };
        draw_inserted_rows(first_line - 1, &mut y, &mut text);
        let first_line_y = y;
        for [first, last] in lines {
            let middle = y + ROW_HEIGHT / 2.0;
            let number = Text::code(first.to_string(), (numbers_right, middle), Color::Muted);
            text.draw_text(number.with_align(Align::End));
            let code = build_code_text(&(self.get_line)(first), (left, middle));
            if first < last {
                let summary = format!("… {}", format_count(last - first, "line"));
                text.draw_text(Text::code(
                    summary,
                    (code.bounds().right() + MARGIN, middle),
                    Color::Muted,
                ));
            }
            text.draw_text(code);
            y += ROW_HEIGHT;
            draw_inserted_rows(last, &mut y, &mut text);
        }
        let code = text.texts().filter(|label| label.align == Align::Start);
        let text_width =
            code.map(|label| label.position.0 + label.width()).fold(left, f64::max) + MARGIN;
        let size = (text_width + width, y + PADDING);
        let offset = (HEADER_HEIGHT - first_line_y) / ROW_HEIGHT;
        // An exercise has no inserted rows, and is positioned by `top_row` alone.
        let (row_offset, inserted_row_scroll_offset) =
            if function.exercise.is_some() { (offset, 0.0) } else { (0.0, offset) };
        let source = SourceLayout {
            text_width,
            top_row: f64::from(first_line - 1) + row_offset,
            row_height: ROW_HEIGHT,
            inserted_row_scroll_offset,
            inserted_rows: self.inserted_rows,
            jump_gutter_right,
        };
        let mut scene = draw(&DrawRequest {
            source,
            filter: self.filter,
            ..DrawRequest::new(Rect::new(0.0, 0.0, size.0, size.1))
        });
        scene.append(text);
        Figure::new(scene, size)
    }

    /// The first and last source line of each row of the figure, which is a line or a fold.
    fn list_display_lines(&self, state: &StepState) -> Vec<Fold> {
        let function = state.replay.function();
        let (mut lines, mut line) = (Vec::new(), function.span.line);
        while lines.is_empty() || line <= function.last_line {
            let fold = self.filter.find_fold_at(line).unwrap_or([line, line]);
            lines.push(fold);
            line = fold[1] + 1;
        }
        let current_index =
            state.line().map(|line| lines.partition_point(|fold| fold[1] < line) as u32);
        let indices = clip_range(0..=lines.len() as u32 - 1, current_index);
        indices.map(|index| lines[index as usize]).collect()
    }
}

fn format_row(row: InsertedRow, state: &StepState) -> String {
    match row.frequency(state) {
        Some(frequency) => format!("{}  ×{frequency}", row.format(state)),
        None => row.format(state),
    }
}
