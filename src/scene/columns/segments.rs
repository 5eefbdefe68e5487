//! Computes the y extent and the location of each visible part of an interval.

use super::RenderContext;
use crate::allocation::{Location, Move};
use crate::ir::{OperandConstraint, Point, Range, Value};
use crate::replay::LocationState;
use crate::target::Register;

/// A part of an interval that has one location.
#[derive(Clone, Copy)]
pub struct Segment {
    pub top: f64,
    pub bottom: f64,
    pub location: LocationState,
}

impl RenderContext<'_> {
    /// Removes the values that the filter hides, and computes the segments of the others.
    pub(super) fn collect_segments(&mut self) {
        let intervals = &self.state.replay.compiled().analysis.intervals;
        let chosen_values = &self.filter.visible_values;
        for value in std::mem::take(&mut self.values) {
            if (chosen_values.is_empty() || chosen_values.contains(&value))
                && intervals.extent(value).is_some_and(|extent| !self.is_within_fold(extent))
            {
                self.values.push(value);
                self.segments.insert(value, self.compute_segments(value));
            }
        }
    }

    /// `value` must be one of `self.values`. The segments are in order.
    pub(super) fn get_segments(&self, value: Value) -> &[Segment] {
        &self.segments[&value]
    }

    /// Whether `range` lies within one fold, where it would be too small to see.
    fn is_within_fold(&self, range: Range) -> bool {
        let fold = self.filter.find_fold_at(self.function.get_line_at(range.first));
        fold.is_some_and(|[_, last_line]| self.function.get_line_at(range.last) <= last_line)
    }

    /// Returns the top and bottom y coordinates of `range` within the interval of `value`.
    pub(super) fn compute_y_span(&self, value: Value, range: Range) -> (f64, f64) {
        let (axis, liveness) = (&self.chart.axis, &self.state.replay.compiled().analysis.liveness);
        let top = match axis.find_phi_row(value, range.first) {
            Some(row) => self.row_to_y(row),
            None => self.compute_start_y(range.first),
        };
        let (inst, block) = (range.last.inst(), self.function.get_block_at(range.last));
        let bottom = if range.last != self.function.get_block_range(block).last {
            self.compute_start_y(range.last.next())
        } else if liveness.contains(liveness.live_out(block), value) {
            self.compute_block_y_span(block).1
        } else {
            self.compute_middle_y(inst)
        };
        (top.min(bottom), bottom)
    }

    /// The moves in the gap at which `point` starts, each with the top of its row.
    fn iterate_gap_moves(&self, point: Point) -> impl Iterator<Item = (Move, f64)> {
        let rows = self.layout.find_gap_rows(self.chart.axis.get_start_row(point)).iter();
        rows.filter_map(|&(row, y)| Some((row.inserted_move()?.1, y)))
    }

    /// If `value` is defined at `point` in a fixed register and an inserted row moves it to the location
    /// of `segment`, starts `segment` at that row and returns the part in the fixed register.
    fn split_fixed_def(
        &self,
        value: Value,
        point: Point,
        segment: &mut Segment,
    ) -> Option<Segment> {
        let def = self.function.defs(point.inst()).iter().find(|def| def.value == value)?;
        let (OperandConstraint::Fixed(source), LocationState::Register(destination)) =
            (def.constraint, segment.location)
        else {
            return None;
        };
        if source == destination || point.is_use_point() {
            return None;
        }
        let iterate_moves = || {
            self.iterate_gap_moves(point.next())
                .filter(|(inserted_move, _)| inserted_move.value == Some(value))
        };
        let (_, read_y) = iterate_moves().next()?;
        let (_, write_y) = iterate_moves()
            .find(|(inserted_move, _)| inserted_move.to == Location::Register(destination))?;
        let top = std::mem::replace(&mut segment.top, (write_y + 2.0).min(segment.bottom));
        let bottom = read_y + self.layout.inserted_row_height() / 2.0 + 2.0;
        Some(Segment { top: top.min(bottom), bottom, location: LocationState::Register(source) })
    }

    /// Like [`Self::compute_y_span`], but starts at the inserted row that writes `value` to `register`
    /// and ends at the one that reads it from there.
    fn compute_register_span(&self, value: Value, range: Range, register: Register) -> (f64, f64) {
        let (mut top, mut bottom) = self.compute_y_span(value, range);
        let (location, height) = (Location::Register(register), self.layout.inserted_row_height());
        for (inserted_move, y) in self.iterate_gap_moves(range.first) {
            let moves_value = inserted_move.value == Some(value);
            if moves_value && inserted_move.to == location {
                top = y + 2.0;
                break;
            }
            if !moves_value && inserted_move.from.location() == Some(location) {
                top = top.max(y + height);
            }
        }
        for (inserted_move, y) in self.iterate_gap_moves(range.last.next()) {
            if inserted_move.to == location {
                bottom = bottom.min(y);
                break;
            }
            if inserted_move.value == Some(value) && inserted_move.from.location() == Some(location)
            {
                bottom = bottom.max(y + height / 2.0 + 2.0);
            }
        }
        (top.min(bottom), bottom)
    }

    fn compute_segments(&self, value: Value) -> Vec<Segment> {
        let intervals = &self.state.replay.compiled().analysis.intervals;
        let ranges = intervals.find_overlapping_ranges(value, self.points).iter();
        let mut segments: Vec<Segment> = Vec::new();
        for live_range in ranges.filter_map(|range| range.intersect(self.points)) {
            let mut is_contiguous = false;
            for (range, location) in self.state.compute_location_ranges(value, live_range) {
                if self.is_within_fold(range) {
                    is_contiguous = false;
                    continue;
                }
                let (mut top, bottom) = match location {
                    LocationState::Register(register) => {
                        self.compute_register_span(value, range, register)
                    }
                    _ => self.compute_y_span(value, range),
                };
                // Inserted rows can separate adjacent segments. The value is on the stack in between.
                if let Some(previous) = segments.last_mut().filter(|_| is_contiguous) {
                    match location {
                        LocationState::Register(_) if previous.location == LocationState::Stack => {
                            previous.bottom = top.max(previous.top);
                        }
                        LocationState::Register(_) => {}
                        _ => top = previous.bottom.min(bottom),
                    }
                }
                let mut segment = Segment { top, bottom, location };
                segments.extend(self.split_fixed_def(value, range.first, &mut segment));
                segments.push(segment);
                is_contiguous = true;
            }
        }
        segments.retain(|segment| self.is_span_visible(segment.top, segment.bottom));
        segments
    }
}
