//! Draws the number of values that are live after each line, against the number of registers.

use super::RenderContext;
use crate::ir::{Bank, Inst, InstKind, Point};
use crate::replay::{MaxLivePoint, Replay};
use crate::scene::{Align, Color, Rect, Scene, Stroke, Text};
use crate::trace::Phase;

/// The width to the right of the pressure bar, which holds the count.
const COUNT_WIDTH: f64 = 21.0;
/// Counts that are closer than this would overlap.
const MIN_COUNT_SPACING: f64 = 10.0;
/// A narrower unit is drawn as part of a continuous bar.
const MIN_UNIT_WIDTH: f64 = 4.0;
const MAX_UNIT_WIDTH: f64 = 8.0;

/// The banks that get a column, with their highest counts: the first, and any that has too few registers.
pub fn select_banks(replay: &Replay) -> Vec<(Bank, u32)> {
    let mut banks = Vec::new();
    if replay.recording.origin.dump().is_some() {
        return banks;
    }
    for MaxLivePoint { bank, count, .. } in replay.iter_pressure_peaks() {
        if banks.is_empty() || count as usize > replay.compiled().machine.bank(bank).len() {
            banks.push((bank, count));
        }
    }
    banks
}

impl RenderContext<'_> {
    pub(super) fn draw_pressure(&self, scene: &mut Scene) {
        let group = self.groups.pressure;
        if !group.is_visible() || self.state.phase() == Phase::Liveness {
            return;
        }
        let insts = Vec::from_iter(self.iterate_visible_insts().filter(|&inst| {
            self.function.inst(inst).kind != InstKind::FallThrough
                && Point::after(inst) >= self.state.get_interval_scan_position()
        }));
        let is_same_row = |&a: &Inst, &b: &Inst| {
            let get_row = |inst| self.chart.axis.get_middle_row(inst).ceil();
            get_row(a) == get_row(b)
        };
        for (column, &(bank, peak)) in self.chart.bank_peaks.iter().take(group.count).enumerate() {
            let capacity = self.count_registers(bank);
            let width = group.column_width();
            let left = group.get_column_center(column) - width / 2.0;
            let unit_count = f64::from(peak.clamp(capacity, 2 * capacity + 2).max(1));
            let unit_width = ((width - COUNT_WIDTH).max(0.0) / unit_count).min(MAX_UNIT_WIDTH);
            let limit_x = left + f64::from(capacity) * unit_width;
            if unit_width > 0.0 {
                let stroke = Stroke::dotted(Color::Muted, 1.0);
                scene.draw_line((limit_x, 0.0), (limit_x, self.viewport.height), stroke);
            }
            let mut previous_y = f64::NEG_INFINITY;
            for line_insts in insts.chunk_by(is_same_row) {
                let (count, y) = self.measure_line(bank, line_insts);
                if count == 0 || !self.is_label_visible(y) || y < previous_y + MIN_COUNT_SPACING {
                    continue;
                }
                previous_y = y;
                let unit_rect = Rect::new(left, y - 5.5, unit_width, 11.0);
                draw_pressure_bar(unit_rect, count.min(unit_count as u32), capacity, scene);
                let color = if count > capacity { Color::Danger } else { Color::Muted };
                let text = Text::code(count.to_string(), (left + width - 1.0, y), color);
                scene.draw_text(
                    text.with_size(11.0).with_align(Align::End).with_bold(count > capacity),
                );
            }
        }
    }

    pub(super) fn count_registers(&self, bank: Bank) -> u32 {
        self.state.replay.compiled().machine.bank(bank).len() as u32
    }

    /// The highest live count after any of `insts`, which share a row, and the middle of that row.
    fn measure_line(&self, bank: Bank, insts: &[Inst]) -> (u32, f64) {
        let counts = insts.iter().map(|&inst| self.state.replay.count_live_after(bank, inst));
        let y =
            (self.compute_middle_y(insts[0]) + self.compute_middle_y(insts[insts.len() - 1])) / 2.0;
        (counts.max().unwrap_or(0), y)
    }
}

/// `unit_rect` is the rectangle of the first value. The values beyond `capacity` are red.
fn draw_pressure_bar(unit_rect: Rect, count: u32, capacity: u32, scene: &mut Scene) {
    for (start, end, color) in
        [(0, count.min(capacity), Color::Outline), (capacity, count, Color::Danger)]
    {
        let mut fill_units = |first: u32, unit_count: u32, margin: f64| {
            let x = unit_rect.x + f64::from(first) * unit_rect.width + margin;
            let width = f64::from(unit_count) * unit_rect.width - 2.0 * margin;
            scene.fill_rect(Rect { x, width, ..unit_rect }, 1.5, color);
        };
        if unit_rect.width >= MIN_UNIT_WIDTH {
            (start..end).for_each(|index| fill_units(index, 1, 0.8));
        } else if start < end && unit_rect.width > 0.0 {
            fill_units(start, end - start, 0.0);
        }
    }
}
