//! A navigation minimap that shows the register pressure and spill code of a long function.

use super::axis::Axis;
use super::{HEADER_HEIGHT, RenderContext};
use crate::allocation::MoveKind;
use crate::ir::Point;
use crate::replay::{Replay, Selection};
use crate::scene::{Color, Rect, Scene, Stroke, Text};

pub const WIDTH: f64 = 44.0;
const BUCKET_COUNT: usize = 200;
/// The width of the part of the minimap that shows spill code.
const SPILL_WIDTH: f64 = 7.0;

#[derive(Clone, Copy, Default)]
struct Bucket {
    pressure: u32,
    spill_code_count: u32,
}

pub struct Minimap {
    buckets: [Bucket; BUCKET_COUNT],
    maxima: Bucket,
}

impl Minimap {
    pub fn new(replay: &Replay, axis: &Axis) -> Self {
        let (compiled, function) = (replay.compiled(), replay.function());
        let (top, bottom) = axis.extent();
        let get_bucket_index = |point| {
            (((axis.get_start_row(point) - top) / (bottom - top) * BUCKET_COUNT as f64) as usize)
                .min(BUCKET_COUNT - 1)
        };
        let mut buckets = [Bucket::default(); BUCKET_COUNT];
        for point in (0..2 * function.insts().len() as u32).map(Point) {
            let banks = compiled.machine.banks();
            let live_count: u32 =
                banks.map(|bank| replay.pressure().count_live_at(bank, point) as u32).sum();
            for bucket in &mut buckets[get_bucket_index(point)..=get_bucket_index(point.next())] {
                bucket.pressure = bucket.pressure.max(live_count);
            }
        }
        for (inst, inserted_move) in compiled.allocation.moves_before.pairs() {
            buckets[get_bucket_index(Point::at(inst))].spill_code_count +=
                u32::from(matches!(inserted_move.kind(), MoveKind::Store | MoveKind::Reload));
        }
        let find_maximum =
            |metric: fn(&Bucket) -> u32| buckets.iter().map(metric).fold(1, u32::max);
        Self {
            maxima: Bucket {
                pressure: find_maximum(|bucket| bucket.pressure),
                spill_code_count: find_maximum(|bucket| bucket.spill_code_count),
            },
            buckets,
        }
    }
}

impl RenderContext<'_> {
    pub(super) fn draw_minimap(&self, scene: &mut Scene) {
        if !self.has_minimap {
            return;
        }
        let Minimap { buckets, maxima } = &self.chart.minimap;
        let left = self.viewport.width - WIDTH;
        scene.fill_rect(Rect::new(left, 0.0, WIDTH, self.viewport.height), 0.0, Color::Background);
        scene.draw_line(
            (left, 0.0),
            (left, self.viewport.height),
            Stroke::solid(Color::GridLine, 1.0),
        );
        scene.draw_text(Text::heading("All", (left + 9.0, 13.0)));
        for (text, y) in [(format!("≤{}", maxima.pressure), 31.0), ("live".to_owned(), 45.0)] {
            scene.draw_text(
                Text::label(text, (left + WIDTH / 2.0, y), Color::Muted).with_size(10.5).centered(),
            );
        }

        let strip = Rect::new(
            left + 3.0,
            HEADER_HEIGHT + 3.0,
            WIDTH - 6.0,
            self.viewport.height - HEADER_HEIGHT - 6.0,
        );
        let (top, bottom) = self.chart.axis.extent();
        let height = strip.height / BUCKET_COUNT as f64;
        for (index, bucket) in buckets.iter().enumerate() {
            let y = strip.y + index as f64 * height;
            let width = (strip.width - SPILL_WIDTH - 2.0) * f64::from(bucket.pressure)
                / f64::from(maxima.pressure);
            scene.fill_rect(Rect::new(strip.x, y, width, height + 0.5), 0.0, Color::Outline);
            if bucket.spill_code_count > 0 {
                let width = 2.0
                    + (SPILL_WIDTH - 2.0) * f64::from(bucket.spill_code_count)
                        / f64::from(maxima.spill_code_count);
                scene.fill_rect(
                    Rect::new(strip.right() - width, y, width, height + 0.5),
                    0.0,
                    Color::Text,
                );
            }
            let line = top + (index as f64 + 0.5) / BUCKET_COUNT as f64 * (bottom - top);
            scene.add_hit_region(
                Rect::new(left, y, WIDTH, height),
                Selection::Line(line as u32 + 1),
            );
        }
        let row_to_y =
            |row: f64| strip.y + ((row - top) / (bottom - top)).clamp(0.0, 1.0) * strip.height;
        let [first, last] = self.layout.get_visible_row_range().map(row_to_y);
        let viewport_rect = Rect::new(left + 1.5, first, WIDTH - 3.0, (last - first).max(4.0));
        scene.draw_box(viewport_rect, 2.0, Color::Focus, Stroke::solid(Color::Text, 1.0));
        if let Some(y) =
            self.state.point().map(|point| row_to_y(self.chart.axis.get_start_row(point)))
        {
            scene.draw_line(
                (left, y),
                (self.viewport.width, y),
                Stroke::solid(Color::CurrentLine, 2.0),
            );
        }
    }
}
