//! Draws the GC map columns: each safepoint's bitmap row, decoded from the encoded bytes.

use super::RenderContext;
use super::labels::{Annotation, Layers};
use crate::ir::Inst;
use crate::replay::{GcMapBit, GcMapInspector, Selection};
use crate::scene::{Color, Rect, Stroke, Text};

const MAX_CELL_HEIGHT: f64 = 19.0;

impl RenderContext<'_> {
    pub(super) fn draw_gc_maps(&self, layers: &mut Layers) {
        let maps = self.groups.maps;
        let Some(inspector) = self.state.replay.inspect_gc_maps().filter(|_| maps.is_visible())
        else {
            return;
        };
        for safepoint in self
            .iterate_visible_insts()
            .filter(|&inst| self.function.inst(inst).kind.is_safepoint())
        {
            let y = self.compute_middle_y(safepoint);
            layers.bars.draw_line(
                (maps.left, y),
                (maps.right() - 6.0, y),
                Stroke::dotted(Color::GcTint, 1.5),
            );
            if !self.state.has_gc_map(safepoint) || !self.is_label_visible(y) {
                continue;
            }
            if let Some(row) = inspector.find_row(safepoint) {
                self.draw_bitmap_row(&inspector, safepoint, row, layers);
            } else {
                let label = if maps.width < 48.0 { "none" } else { "no map" };
                let text = Text::label(label, (maps.left + maps.width / 2.0, y), Color::Muted)
                    .with_size(10.5);
                layers.annotations.push(Annotation {
                    text,
                    fill: Color::Background,
                    max_distance: 0.0,
                });
            }
        }
    }

    fn draw_bitmap_row(
        &self,
        inspector: &GcMapInspector,
        safepoint: Inst,
        row: usize,
        layers: &mut Layers,
    ) {
        let (scene, mut roots) = (&mut layers.marks, Vec::new());
        let (frame, maps) = (&self.state.replay.compiled().allocation.frame, self.groups.maps);
        for (column, &slot) in self.gc_map_slots.iter().enumerate() {
            let bit = GcMapBit { row, word: frame.slots[slot].word_index() as usize };
            let width = (maps.column_width() - 2.0).min(26.0);
            let cell = Rect::from_center(
                (maps.get_column_center(column), self.compute_middle_y(safepoint)),
                width,
                MAX_CELL_HEIGHT.min(self.viewport.row_height),
            );
            let (is_root, base) =
                (inspector.decoder.is_root(row, bit.word), inspector.decoder.base(row, bit.word));
            // A row ends at the highest root, so later slots have at most an entry in the base table.
            let has_bit = inspector.find_byte_offset(bit).is_some();
            if !has_bit && base.is_none() {
                continue;
            }
            let value = inspector.find_value(bit);
            let should_be_root = value.is_some_and(|value| self.function.base(value).is_none());
            let color = if is_root == should_be_root { Color::Gc } else { Color::Danger };
            let (fill, digit_color) =
                if is_root { (color, Color::Background) } else { (Color::Background, color) };
            let border = if is_root || base.is_some() || color == Color::Danger {
                color
            } else {
                Color::GcTint
            };
            let build_stroke = if has_bit { Stroke::solid } else { Stroke::dotted };
            scene.draw_box(cell, 4.0, fill, build_stroke(border, 1.2));
            if has_bit {
                scene.draw_text(
                    Text::code(if is_root { "1" } else { "0" }, cell.center(), digit_color)
                        .with_size(cell.height.min(12.0))
                        .centered(),
                );
            }
            roots.extend(value.filter(|_| is_root && should_be_root));
            let base_column = base.and_then(|base| {
                self.gc_map_slots.binary_search(&frame.find_slot_at_word(base)?).ok()
            });
            if let Some(base_x) = base_column.map(|column| maps.get_column_center(column)) {
                let (x, arrow_y) = (cell.center().0, cell.bottom() + 9.0);
                let points = vec![
                    (x, cell.bottom()),
                    (x, arrow_y),
                    (base_x, arrow_y),
                    (base_x, cell.bottom()),
                ];
                scene.draw_arrow(points, Stroke::solid(Color::Gc, 1.2));
            }
            let is_focused = match self.focus {
                Some(Selection::Bit(focused)) => focused == bit,
                Some(Selection::Byte(byte)) => inspector.find_byte_offset(bit) == Some(byte),
                Some(Selection::Slot(focused)) => focused == slot,
                _ => value.is_some_and(|value| self.is_focused(value)),
            };
            if is_focused {
                scene.stroke_rect(cell.inflate(2.0), 5.0, Stroke::solid(Color::Text, 2.0));
            }
            scene.add_hit_region(
                cell,
                if has_bit { Selection::Bit(bit) } else { Selection::Slot(slot) },
            );
        }
        // Says why the bits are set, if the names fit under them.
        let names = Vec::from_iter(roots.iter().map(|&value| self.function.value_name(value)));
        let position =
            (maps.left + maps.width / 2.0, self.compute_middle_y(safepoint) + MAX_CELL_HEIGHT);
        let label =
            format!("{} {} live", names.join(", "), if names.len() == 1 { "is" } else { "are" });
        let text = Text::label(label, position, Color::Gc).with_size(10.5);
        if !names.is_empty() && text.width() <= maps.width {
            layers.annotations.push(Annotation {
                text,
                fill: Color::Background,
                max_distance: 0.0,
            });
        }
    }
}
