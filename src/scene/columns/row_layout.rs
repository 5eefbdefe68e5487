//! The y coordinates of the visible source lines, and of the inserted rows between them.

use super::inserted_rows::{INSERTED_ROW_HEIGHT, InsertedRow};
use super::{Chart, HEADER_HEIGHT, Viewport};
use crate::ir::Point;
use crate::replay::StepState;
use crate::scene::view_filter::ViewFilter;

/// Bounds the layout even if the row height is zero, as it is before the editor has been measured.
const MAX_LINE_COUNT: usize = 2048;

/// One line of the editor: a source line, or a fold.
#[derive(Clone, Copy)]
struct DisplayLine {
    /// The source rows that it covers.
    first_row: f64,
    end_row: f64,
    y: f64,
}

pub struct RowLayout {
    /// Not empty. The last is below the viewport.
    lines: Vec<DisplayLine>,
    /// Each visible inserted row, with the y coordinate of its top.
    pub inserted_rows: Vec<(InsertedRow, f64)>,
    row_height: f64,
    /// Coordinates are clamped near the viewport, which bounds the length of the bars.
    max_y: f64,
}

impl RowLayout {
    pub(super) fn new(
        chart: &Chart,
        state: &StepState,
        filter: &ViewFilter,
        viewport: Viewport,
    ) -> Self {
        let Viewport { top_row, row_height, .. } = viewport;
        let (mut lines, mut inserted_rows) = (Vec::new(), Vec::new());
        let mut row = top_row.max(0.0) as u32;
        let mut y = HEADER_HEIGHT
            + (f64::from(row) - top_row - viewport.inserted_row_scroll_offset) * row_height;
        loop {
            let gap_rows =
                chart.list_inserted_rows(state, filter, viewport.inserted_rows, row..=row);
            // The viewport locates the first line, so that line's gap extends upwards.
            if lines.is_empty() {
                y -= gap_rows.len() as f64 * INSERTED_ROW_HEIGHT * row_height;
            }
            for inserted_row in gap_rows {
                inserted_rows.push((inserted_row, y));
                y += INSERTED_ROW_HEIGHT * row_height;
            }
            let end_row = filter.find_fold_at(row + 1).map_or(row + 1, |[_, last]| last);
            lines.push(DisplayLine { first_row: row.into(), end_row: end_row.into(), y });
            if y > viewport.height || lines.len() == MAX_LINE_COUNT {
                let max_y = viewport.height + HEADER_HEIGHT;
                return Self { lines, inserted_rows, row_height, max_y };
            }
            (row, y) = (end_row, y + row_height);
        }
    }

    pub fn inserted_row_height(&self) -> f64 {
        INSERTED_ROW_HEIGHT * self.row_height
    }

    /// The source rows at the top and the bottom of the viewport.
    pub fn get_visible_row_range(&self) -> [f64; 2] {
        [self.lines[0].first_row, self.lines[self.lines.len() - 1].first_row]
    }

    /// The y coordinate of `row`. At the boundary of two lines, it is the top of the lower line.
    pub fn row_to_y(&self, row: f64) -> f64 {
        let y = match self.lines[..self.lines.partition_point(|line| line.first_row <= row)].last()
        {
            Some(line) => {
                line.y + (row - line.first_row) / (line.end_row - line.first_row) * self.row_height
            }
            None => 0.0,
        };
        y.clamp(0.0, self.max_y)
    }

    /// The inserted rows at `row`, with their y coordinates. Empty unless `row` is between two lines.
    pub fn find_gap_rows(&self, row: f64) -> &[(InsertedRow, f64)] {
        let start = self.inserted_rows.partition_point(|entry| f64::from(entry.0.gap) < row);
        let end = self.inserted_rows.partition_point(|entry| f64::from(entry.0.gap) <= row);
        &self.inserted_rows[start..end]
    }

    /// The y coordinate of `point`, which is at `row`. It is below the inserted rows that precede it.
    pub fn point_to_y(&self, row: f64, point: Point) -> f64 {
        match self.find_gap_rows(row).iter().find(|entry| entry.0.point >= point) {
            Some(&(_, y)) => y.clamp(0.0, self.max_y),
            None => self.row_to_y(row),
        }
    }

    /// The top and bottom of source line `line`, without the inserted rows around it.
    pub fn compute_line_y_span(&self, line: u32) -> (f64, f64) {
        let row = super::axis::line_to_row(line);
        (self.row_to_y(row), self.point_to_y(row + 1.0, Point(0)))
    }
}
