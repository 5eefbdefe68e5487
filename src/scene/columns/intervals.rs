//! Draws the live interval columns.

use super::RenderContext;
use super::labels::{BarLabel, Layers};
use super::segments::Segment;
use crate::ir::{OperandConstraint, Point, Range, Value};
use crate::replay::{LocationState, Selection};
use crate::scene::{Color, Rect, Scene, Stroke};
use crate::trace::Phase;

/// The vertical offset of use and def marks from the middle of their instruction.
pub(super) const MARK_OFFSET: f64 = 5.0;

impl<'a> RenderContext<'a> {
    pub(super) fn find_lane_index(&self, value: Value) -> Option<usize> {
        let lanes = self.visible_lanes.as_ref().unwrap_or(&self.chart.lanes);
        lanes.column(value, self.groups.shares_lanes)
    }

    pub(super) fn find_lane_x(&self, value: Value) -> Option<f64> {
        Some(self.groups.intervals.get_column_center(self.find_lane_index(value)?))
    }

    pub(super) fn compute_bar_width(&self) -> f64 {
        (self.groups.intervals.column_width() * 0.62).min(15.0)
    }

    /// The header names the lanes of `named_values`.
    pub(super) fn draw_intervals(&self, named_values: &[Value], layers: &mut Layers<'a>) {
        let intervals = &self.state.replay.compiled().analysis.intervals;
        let lane_width = self.groups.intervals.column_width();
        for &value in &self.values {
            let Some((extent, x)) = intervals.extent(value).zip(self.find_lane_x(value)) else {
                continue;
            };
            let (mut top, mut bottom) = self.compute_y_span(value, extent);
            for segment in self.get_segments(value) {
                (top, bottom) = (top.min(segment.top), bottom.max(segment.bottom));
            }
            let lane = Rect::new(x - lane_width / 2.0, top - 3.0, lane_width, bottom - top + 6.0);
            let selection = Selection::Value(value);
            layers.bars.add_hit_region(lane, selection);
            if self.is_focused(value) {
                layers.bars.fill_rect(lane, 5.0, Color::Focus);
            }
            if !named_values.contains(&value) {
                let width = self.compute_bar_width();
                let rect = Rect::new(x - width / 2.0, top, width, (bottom - top).max(2.0));
                let name = self.function.value_name(value);
                layers.bar_labels.push(BarLabel {
                    name,
                    selection,
                    rect,
                    fill: None,
                    is_dimmed: false,
                });
            }
            self.draw_guide_line(x, (top, bottom), &mut layers.bars);
            if self.state.phase() > Phase::Liveness {
                self.draw_interval(value, extent, x, &mut layers.bars);
            }
        }
        self.draw_operand_marks(&mut layers.marks);
    }

    /// Until an interval is built, a line connects its name and its marks.
    fn draw_guide_line(&self, x: f64, (top, bottom): (f64, f64), scene: &mut Scene) {
        let (top, bottom) = match (self.state.phase(), self.groups.shares_lanes) {
            (Phase::Liveness, false) => (0.0, self.viewport.height),
            (Phase::Liveness | Phase::Intervals, true) => (top, bottom),
            _ => return,
        };
        scene.draw_line((x, top), (x, bottom), Stroke::solid(Color::GridLine, 1.0));
    }

    fn draw_interval(&self, value: Value, extent: Range, x: f64, scene: &mut Scene) {
        let has_holes = self.state.replay.compiled().analysis.intervals.ranges[value].len() > 1;
        let are_holes_known =
            self.state.get_interval_scan_position() <= extent.first.max(self.points.last);
        let ((top, bottom), scan_y) = (self.compute_y_span(value, extent), self.compute_scan_y());
        let hole_stroke = Stroke::dotted(Color::Outline, 1.5);
        let mut previous_bottom = top.max(scan_y);
        for &segment in self.get_segments(value).iter().filter(|segment| segment.bottom > scan_y) {
            let top = segment.top.max(scan_y);
            if has_holes && are_holes_known && top > previous_bottom + 1.0 {
                scene.draw_line((x, previous_bottom + 2.0), (x, top), hole_stroke);
            }
            self.draw_segment(value, Segment { top, ..segment }, x, scene);
            previous_bottom = segment.bottom;
        }
        if has_holes && bottom > previous_bottom + 1.0 {
            scene.draw_line((x, previous_bottom + 2.0), (x, bottom), hole_stroke);
        }
    }

    fn draw_segment(&self, value: Value, segment: Segment, x: f64, scene: &mut Scene) {
        let width = self.compute_bar_width();
        let bar =
            Rect::new(x - width / 2.0, segment.top, width, (segment.bottom - segment.top).max(2.0));
        let radius = (width / 4.0).min(3.0);
        match segment.location {
            LocationState::Register(register) => {
                scene.fill_rect(bar, radius, Color::Register(register));
                if self.is_dimmed(value) {
                    scene.fill_rect(bar, radius, Color::Dim);
                }
            }
            LocationState::Stack => {
                scene.fill_rect(
                    Rect::from_center(bar.center(), width * 0.62, bar.height),
                    0.0,
                    Color::Hatch,
                );
            }
            LocationState::Constant => scene.fill_rect(bar, radius, Color::GridLine),
            LocationState::Undecided | LocationState::Unknown => {
                let color =
                    if self.step_values.contains(&value) { Color::Text } else { Color::Outline };
                scene.draw_box(bar, radius, Color::Background, Stroke::solid(color, 1.3));
            }
        }
    }

    /// Draws a ring for each use and a dot for each def.
    fn draw_operand_marks(&self, scene: &mut Scene) {
        let (function, intervals) =
            (self.function, &self.state.replay.compiled().analysis.intervals);
        let size = (self.compute_bar_width() * 0.62).clamp(4.0, 8.0);
        let mut draw_mark = |value: Value, y: f64, is_def: bool| {
            if let Some(x) = self.find_lane_x(value).filter(|_| self.segments.contains_key(&value))
            {
                let rect = Rect::from_center((x, y), size, size);
                let (fill, border) = if is_def {
                    (Color::Text, Color::Background)
                } else {
                    (Color::Background, Color::Text)
                };
                scene.draw_box(rect, size / 2.0, fill, Stroke::solid(border, 1.2));
            }
        };
        for inst in self.iterate_visible_insts() {
            let middle = self.compute_middle_y(inst);
            let offset = MARK_OFFSET.min(middle - self.compute_start_y(Point::at(inst)));
            let is_early_def = intervals.numbering.def_point(inst).is_use_point();
            for operand in function
                .uses(inst)
                .iter()
                .filter(|operand| operand.constraint != OperandConstraint::KeepAlive)
            {
                draw_mark(operand.value, middle - offset, false);
            }
            let def_y = match self.find_inputs_y() {
                Some(y) if inst.as_u32() == 0 => y,
                _ if is_early_def => middle - offset,
                _ => middle + offset,
            };
            for def in function.defs(inst) {
                draw_mark(def.value, def_y, true);
            }
        }
        for block in self
            .iterate_visible_blocks()
            .filter(|&block| !self.filter.is_folded(function.block_span(block).line))
        {
            let label = function.get_block_range(block).first;
            for (_, result) in function
                .phis(block)
                .filter(|&(_, value)| intervals.find_range_at(value, label).is_some())
            {
                draw_mark(
                    result,
                    self.row_to_y(self.chart.axis.find_phi_row(result, label).unwrap_or(0.0))
                        + MARK_OFFSET,
                    true,
                );
            }
            let bottom = self.compute_block_y_span(block).1;
            for (_, input) in
                function.outgoing_edges(block).flat_map(|edge| function.edge_copies(edge))
            {
                if let Some(value) = input.value() {
                    draw_mark(value, bottom - MARK_OFFSET, false);
                }
            }
        }
    }
}
