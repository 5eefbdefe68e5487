//! Draws the live sets between the lines, which replace the register columns before allocation.

use super::{RenderContext, axis};
use crate::analysis::has_liveness_step;
use crate::ir::{Block, Inst, Point, Value};
use crate::replay::{LiveSetPosition, LiveValues, Selection};
use crate::scene::name_list::{self, NameListItem};
use crate::scene::{Color, Rect, Scene, Text};
use crate::trace::{Phase, StepEvent};

const MARKER_HEIGHT: f64 = 5.0;
/// The height of a set's text, and so the minimum distance between two sets.
const SET_HEIGHT: f64 = 11.5;
/// The distance of a block's live-in and live-out set from its boundaries.
const BLOCK_INSET: f64 = 6.0;
const SET_MARGIN: f64 = 8.0;
const TITLE_WIDTH: f64 = 28.0;
/// The width of a count such as "+123". In less than this, only the markers are drawn.
const MIN_NAMES_WIDTH: f64 = 28.0;

#[derive(Clone, Copy)]
struct SetRow {
    block: Block,
    position: LiveSetPosition,
    title: Option<&'static str>,
    y: f64,
}

impl RenderContext<'_> {
    pub(super) fn draw_live_sets(&self, scene: &mut Scene) {
        let state = self.state;
        // The step of a block highlights what the whole visit has added.
        let previous_end_step = match (state.event, state.find_visit()) {
            (StepEvent::InstVisited(_), _) => state.step,
            (_, Some(visit)) => visit.steps.start,
            (_, None) => state.step + 1,
        };
        for row in self.layout_set_rows() {
            let Some(values) = state.find_live_values(row.position) else { continue };
            let previous_values = state.replay.find_live_values(row.position, previous_end_step);
            let is_new = |value| !previous_values.is_some_and(|values| values.contains(value));
            if self.is_label_visible(row.y) {
                self.draw_set_names(row, values, is_new, scene);
            }
            if state.phase() == Phase::Liveness {
                self.draw_live_markers(row.y, values, is_new, scene);
            }
        }
    }

    /// The visible sets from top to bottom. Of two that would overlap, the upper one is kept, unless
    /// the step is about the lower one.
    fn layout_set_rows(&self) -> Vec<SetRow> {
        let function = self.function;
        let insts = self.iterate_visible_insts().filter(|&inst| has_liveness_step(function, inst));
        let insts = Vec::from_iter(insts);
        let mut rows: Vec<SetRow> = Vec::new();
        for block in self.iterate_visible_blocks() {
            let start = insts.partition_point(|&inst| inst < function.first_inst(block));
            let end = insts.partition_point(|&inst| inst <= function.terminator(block));
            for row in self.list_block_sets(block, &insts[start..end]) {
                match rows.last_mut() {
                    Some(previous_row) if row.y - previous_row.y < SET_HEIGHT => {
                        if self.is_current_set(row) && !self.is_current_set(*previous_row) {
                            *previous_row = SetRow { y: row.y.max(previous_row.y), ..row };
                        }
                    }
                    _ => rows.push(row),
                }
            }
        }
        rows
    }

    /// The live-in set of `block`, the set above each line of `insts`, and the live-out set.
    fn list_block_sets(&self, block: Block, insts: &[Inst]) -> Vec<SetRow> {
        let function = self.function;
        let (top, bottom) = self.compute_block_rows(block);
        let top = self.row_to_y(top) + BLOCK_INSET;
        let bottom = self.row_to_y(bottom) - BLOCK_INSET;
        let mut rows =
            vec![SetRow { block, position: LiveSetPosition::In(block), title: Some("in"), y: top }];
        let is_same_line =
            |&a: &Inst, &b: &Inst| function.inst(a).span.line == function.inst(b).span.line;
        for line_insts in insts.chunk_by(is_same_line) {
            // While the analysis is within a line, the set above it is the one that it has reached.
            let inst = match self.state.event {
                StepEvent::InstVisited(inst) if line_insts.contains(&inst) => inst,
                _ => line_insts[0],
            };
            let y = self.compute_start_y(Point::at(line_insts[0]));
            rows.push(SetRow { block, position: LiveSetPosition::Before(inst), title: None, y });
        }
        let position = LiveSetPosition::Out(block);
        rows.push(SetRow { block, position, title: Some("out"), y: bottom });
        rows
    }

    /// The rows from the label of `block` to its terminator, excluding the function header.
    fn compute_block_rows(&self, block: Block) -> (f64, f64) {
        let (top, bottom) = self.chart.axis.get_block_rows(self.function, block);
        let last_line = self.function.inst(self.function.terminator(block)).span.line;
        let label = axis::line_to_row(self.function.block_span(block).line);
        (top.max(label), bottom.min(axis::line_to_row(last_line) + 1.0))
    }

    /// Whether the step reads or computes the set of `row`.
    fn is_current_set(&self, row: SetRow) -> bool {
        match self.state.event {
            StepEvent::InstVisited(inst) => {
                row.position == LiveSetPosition::Before(inst)
                    || row.position == LiveSetPosition::after(self.function, inst)
            }
            StepEvent::BlockVisited { block, .. } => row.block == block && row.title.is_some(),
            _ => false,
        }
    }

    fn draw_set_names(
        &self,
        row: SetRow,
        values: LiveValues,
        is_new: impl Fn(Value) -> bool,
        scene: &mut Scene,
    ) {
        let title_x = self.groups.intervals.right() + SET_MARGIN;
        let left = title_x + TITLE_WIDTH;
        let width = self.get_columns_right() - SET_MARGIN - left;
        if width < MIN_NAMES_WIDTH {
            return;
        }
        if let Some(title) = row.title {
            scene.draw_text(Text::label(title, (title_x, row.y), Color::Muted).with_size(11.0));
        }
        if values.count() == 0 {
            scene.draw_text(Text::label("none", (left, row.y), Color::Muted).with_size(11.0));
        }
        let is_dimmed = self.state.find_visit().is_some() && !self.is_current_set(row);
        let names = values.iter().map(|value| NameListItem {
            name: self.function.value_name(value).to_owned(),
            selection: Selection::Value(value),
            color: if is_dimmed { Color::Muted } else { Color::Text },
            is_bold: is_new(value),
        });
        let rect = Rect::new(left, row.y - SET_HEIGHT / 2.0, width, SET_HEIGHT);
        name_list::draw_names(names, values.count(), rect, self.focus, scene);
    }

    /// Draws a short bar in the lane of each of `values`.
    fn draw_live_markers(
        &self,
        y: f64,
        values: LiveValues,
        is_new: impl Fn(Value) -> bool,
        scene: &mut Scene,
    ) {
        let width = self.compute_bar_width();
        for &value in &self.values {
            if let Some(x) = self.find_lane_x(value)
                && values.contains(value)
            {
                let color = if is_new(value) { Color::CurrentLine } else { Color::Outline };
                scene.fill_rect(Rect::from_center((x, y), width, MARKER_HEIGHT), 1.5, color);
            }
        }
    }
}
