//! Draws the register and stack slot columns.

use cranelift_entity::SecondaryMap;

use super::labels::{BarLabel, Layers};
use super::{HEADER_HEIGHT, RenderContext};
use crate::allocation::Location;
use crate::ir::{Range, Value};
use crate::pipeline::Compiled;
use crate::regalloc::rewrite::slots;
use crate::replay::{LocationState, Selection};
use crate::scene::{Color, Rect, Scene, Stroke};
use crate::target::Register;
use crate::trace::Phase;

/// The range over which each spilled value has its slot to itself. `None` for a value that shares
/// the slot during its lifetime holes, as a phi can with its inputs.
pub fn compute_slot_extents(compiled: &Compiled) -> SecondaryMap<Value, Option<Range>> {
    let (function, frame) = (&compiled.function, &compiled.allocation.frame);
    let values =
        Vec::from_iter(function.values().filter(|&value| frame.spill_slot(value).is_some()));
    let extents = slots::compute_extents(function, &compiled.analysis.intervals, &values);
    let mut occupants = Vec::from_iter(
        values.into_iter().zip(extents).filter_map(|(value, extent)| Some((value, extent?))),
    );
    occupants.sort_by_key(|&(value, extent)| (frame.spill_slot(value), extent.first));

    let mut slot_extents = SecondaryMap::new();
    for slot_occupants in occupants.chunk_by(|a, b| frame.spill_slot(a.0) == frame.spill_slot(b.0))
    {
        let mut previous_end = None;
        for (index, &(value, extent)) in slot_occupants.iter().enumerate() {
            let overlaps_next =
                slot_occupants.get(index + 1).is_some_and(|next| next.1.first <= extent.last);
            if previous_end < Some(extent.first) && !overlaps_next {
                slot_extents[value] = Some(extent);
            }
            previous_end = previous_end.max(Some(extent.last));
        }
    }
    slot_extents
}

impl<'a> RenderContext<'a> {
    pub(super) fn compute_register_x(&self, register: Register) -> f64 {
        self.groups.registers.get_column_center(self.registers.rank(register))
    }

    /// The center and the width of the column of `location`, if it is shown.
    pub(super) fn find_column(&self, location: Location) -> Option<(f64, f64)> {
        let (group, column) = match location {
            Location::Register(register) if !self.registers.contains(register) => return None,
            Location::Register(register) => (self.groups.registers, self.registers.rank(register)),
            Location::Slot(slot) => (self.groups.slots, self.slots.binary_search(&slot).ok()?),
        };
        Some((group.get_column_center(column), group.column_width()))
    }

    pub(super) fn draw_storage(&self, layers: &mut Layers<'a>) {
        let frame = &self.state.replay.compiled().allocation.frame;
        self.draw_fixed_intervals(&mut layers.bars);
        for &value in &self.values {
            for segment in self.get_segments(value) {
                if let LocationState::Register(register) = segment.location
                    && let Some(column) = self.find_column(Location::Register(register))
                {
                    let rect = compute_bar_rect(column, (segment.top, segment.bottom));
                    let is_dimmed = self.is_dimmed(value);
                    layers.bars.fill_rect(rect, 3.0, Color::Register(register));
                    if is_dimmed {
                        layers.bars.fill_rect(rect, 3.0, Color::Dim);
                    }
                    self.add_bar_label(value, rect, Color::Register(register), is_dimmed, layers);
                }
            }
            let slot = frame.spill_slot(value);
            let Some(column) = slot.and_then(|slot| self.find_column(Location::Slot(slot))) else {
                continue;
            };
            let is_current =
                self.state.phase() == Phase::Slots && self.step_values.contains(&value);
            let border = if is_current {
                Stroke::solid(Color::CurrentLine, 2.0)
            } else if self.state.has_slot(value) {
                Stroke::solid(Color::Outline, 0.8)
            } else {
                Stroke::dashed(Color::Outline, 0.8)
            };
            for y_span in self.compute_slot_spans(value) {
                let rect = compute_bar_rect(column, y_span);
                layers.bars.draw_box(rect, 3.0, Color::Slot, border);
                self.add_bar_label(value, rect, Color::Slot, false, layers);
            }
        }
    }

    /// The top and bottom of each visible bar that `value` has in its slot's column. Until its slot is
    /// assigned, and in a dump, these are only the ranges in which the value is on the stack.
    pub(super) fn compute_slot_spans(&self, value: Value) -> Vec<(f64, f64)> {
        if self.state.dump().is_some() || !self.state.has_slot(value) {
            let segments = self.get_segments(value).iter();
            let stack_segments =
                segments.filter(|segment| segment.location == LocationState::Stack);
            return stack_segments.map(|segment| (segment.top, segment.bottom)).collect();
        }
        let extents = match self.chart.slot_extents[value] {
            Some(extent) => &[extent],
            None => self
                .state
                .replay
                .compiled()
                .analysis
                .intervals
                .find_overlapping_ranges(value, self.points),
        };
        let spans = extents.iter().map(|&extent| self.compute_y_span(value, extent));
        spans.filter(|&(top, bottom)| self.is_span_visible(top, bottom)).collect()
    }

    fn draw_fixed_intervals(&self, scene: &mut Scene) {
        let Some(dump) = self.state.dump() else { return };
        for (location, ranges) in &dump.fixed_intervals {
            let Some(column) = self.find_column(*location) else { continue };
            for range in &ranges[self.points.find_overlapping(ranges, |&range| range)] {
                let y_span =
                    (self.compute_start_y(range.first), self.compute_start_y(range.last.next()));
                scene.fill_rect(compute_bar_rect(column, y_span), 0.0, Color::Outline);
            }
        }
    }

    /// Makes the bar `rect` of `value` selectable, and requests its name.
    fn add_bar_label(
        &self,
        value: Value,
        rect: Rect,
        fill: Color,
        is_dimmed: bool,
        layers: &mut Layers<'a>,
    ) {
        if self.is_focused(value) {
            layers.marks.stroke_rect(rect.inflate(1.0), 4.0, Stroke::solid(Color::Text, 2.0));
        }
        let (name, selection) = (self.function.value_name(value), Selection::Value(value));
        layers.bars.add_hit_region(rect, selection);
        layers.bar_labels.push(BarLabel { name, selection, rect, fill: Some(fill), is_dimmed });
    }
}

fn compute_bar_rect((x, column_width): (f64, f64), (top, bottom): (f64, f64)) -> Rect {
    let width = column_width - (column_width * 0.12).min(5.0);
    let top = top.max(HEADER_HEIGHT - 4.0);
    Rect::new(x - width / 2.0, top + 0.75, width, (bottom - top - 1.5).max(2.0))
}
