//! A running program: its registers and frames, the heap, and the pointers between them.

use rustc_hash::FxHashMap;

use crate::app::service::{FrameSnapshot, GcStage, ObjectSnapshot, RunReport, Snapshot};
use crate::run::{CellValue, Collection, FrameScan, GcOutcome, ObjectId};
use crate::scene::{Align, Color, LegendEntry, Rect, Scene, ScenePoint, Stroke, Symbol, Text};

pub const LEGEND: &[LegendEntry] =
    &[Symbol::PointerArrow.with_label("pointer"), Symbol::DangerArrow.with_label("stale pointer")];

const ROW_HEIGHT: f64 = 23.0;
const MARGIN: f64 = 14.0;
const NAME_WIDTH: f64 = 42.0;
const CELL_WIDTH: f64 = 72.0;
const OCCUPANT_WIDTH: f64 = 42.0;
const BIT_WIDTH: f64 = 24.0;
const OBJECT_WIDTH: f64 = 98.0;
const WORD_HEIGHT: f64 = 18.0;
/// The width reserved for arrows to the left of each heap space.
const GAP: f64 = 36.0;

/// Object bounds, keyed by identity and `is_in_from_space`. A moved object appears in both spaces.
type ObjectRects = FxHashMap<(ObjectId, bool), Rect>;

struct MachineRenderer<'a> {
    scene: Scene,
    collection: Option<&'a Collection>,
    /// Each pointer, where its arrow starts, and whether it leads to the old space.
    pointers: Vec<(ScenePoint, CellValue, bool)>,
    /// Whether the pointers in registers and frames have yet to be updated.
    points_to_from_space: bool,
}

/// Returns the scene, translated so that `origin` is at the top left, and its full size.
pub fn draw_machine(
    report: &RunReport,
    stage: GcStage,
    origin: ScenePoint,
    shows_floats: bool,
) -> (Scene, ScenePoint) {
    let (collection, pre_gc_snapshot) = report
        .collection
        .as_ref()
        .map(|(collection, pre_gc_snapshot)| (collection, pre_gc_snapshot))
        .unzip();
    let pending_snapshot = pre_gc_snapshot.filter(|_| stage != GcStage::FollowPointers);
    let snapshot = pending_snapshot.unwrap_or(&report.snapshot);
    let mut renderer = MachineRenderer {
        scene: Scene::default(),
        collection,
        pointers: Vec::new(),
        points_to_from_space: pending_snapshot.is_some(),
    };

    let top = MARGIN;
    let mut y = renderer.draw_registers(snapshot, top, shows_floats);
    // A callee that is returning takes no part in the collection.
    let returning_count = pending_snapshot
        .map_or(0, |pre_gc_snapshot| pre_gc_snapshot.depth.saturating_sub(report.snapshot.depth));
    renderer.scene.draw_text(Text::heading("Frames", (MARGIN, y + 14.0)));
    y += 24.0;
    for (index, frame) in snapshot.frames.iter().skip(returning_count).enumerate() {
        y = renderer.draw_frame(
            frame,
            collection.and_then(|collection| collection.frames.get(index)),
            y,
        );
    }
    renderer.draw_overflow_note(
        snapshot.depth - snapshot.frames.len(),
        "outer frames",
        (MARGIN, y + 8.0),
    );

    let mut object_rects = ObjectRects::default();
    let mut x = MARGIN + NAME_WIDTH + OCCUPANT_WIDTH + BIT_WIDTH + CELL_WIDTH + GAP;
    let mut bottom = y;
    let has_moved = stage != GcStage::ReadMaps;
    if let Some(pre_gc_snapshot) = pre_gc_snapshot {
        let title = if has_moved { "Old space" } else { "Heap" };
        bottom = bottom.max(renderer.draw_heap_space(
            title,
            pre_gc_snapshot,
            (x, top),
            true,
            has_moved,
            &mut object_rects,
        ));
        x += OBJECT_WIDTH + GAP;
    }
    if pre_gc_snapshot.is_none() || has_moved {
        let title = if pre_gc_snapshot.is_some() { "New space" } else { "Heap" };
        let mut post_gc_snapshot = report.snapshot.clone();
        post_gc_snapshot.objects.retain(|object| {
            pending_snapshot.is_none() || renderer.find_gc_outcome(object.identity).is_some()
        });
        // `new` allocates its object after the collection, so exclude it from the count.
        post_gc_snapshot.object_count -=
            usize::from(post_gc_snapshot.objects.len() < report.snapshot.objects.len());
        bottom = bottom.max(renderer.draw_heap_space(
            title,
            &post_gc_snapshot,
            (x, top),
            false,
            false,
            &mut object_rects,
        ));
    }
    renderer.draw_arrows(&object_rects, stage == GcStage::MoveObjects);
    renderer.scene.translate((-origin.0, -origin.1));
    (renderer.scene, (x + OBJECT_WIDTH + 2.0 * MARGIN, bottom + MARGIN))
}

impl MachineRenderer<'_> {
    fn find_gc_outcome(&self, identity: ObjectId) -> Option<GcOutcome> {
        let collection = self.collection?;
        collection
            .moved
            .iter()
            .chain(&collection.freed)
            .copied()
            .find(|gc_outcome| gc_outcome.identity == identity)
    }

    fn draw_overflow_note(&mut self, count: usize, noun: &str, position: ScenePoint) {
        if count > 0 {
            self.scene.draw_text(
                Text::label(format!("and {count} {noun}"), position, Color::Muted).with_size(11.0),
            );
        }
    }

    fn draw_cell(&mut self, content: CellValue, y: f64, border: Color) {
        let rect = Rect::new(
            MARGIN + NAME_WIDTH + OCCUPANT_WIDTH + BIT_WIDTH,
            y + 2.0,
            CELL_WIDTH,
            ROW_HEIGHT - 4.0,
        );
        let (fill, color, text) = match content {
            CellValue::Poison(crate::run::Poison::Unwritten) => {
                (Color::Background, Color::Outline, "–".to_owned())
            }
            CellValue::Poison(_) => (Color::Slot, Color::Muted, "clobbered".to_owned()),
            CellValue::Stale { .. } => (Color::DangerTint, Color::Danger, content.to_string()),
            CellValue::Pointer { .. } => (Color::Background, Color::Gc, content.to_string()),
            _ => (Color::Background, Color::Text, content.to_string()),
        };
        self.scene.draw_box(rect, 4.0, fill, Stroke::solid(border, 1.2));
        let text = Text::code(text, rect.center(), color).centered();
        let size = if text.width() > CELL_WIDTH - 6.0 { 10.0 } else { 12.0 };
        self.scene.draw_text(text.with_size(size).truncate_to(CELL_WIDTH - 4.0));
        let is_stale = matches!(content, CellValue::Stale { .. });
        self.pointers.push((
            (rect.right(), rect.center().1),
            content,
            self.points_to_from_space || is_stale,
        ));
    }

    fn draw_registers(&mut self, snapshot: &Snapshot, top: f64, shows_floats: bool) -> f64 {
        self.scene.draw_text(Text::heading("Registers", (MARGIN, top + 6.0)));
        let mut y = top + 18.0;
        for (register, name, content) in &snapshot.registers {
            if shows_floats || register.bank() == crate::ir::Bank::INTEGER {
                self.scene.draw_text(
                    Text::code(name, (MARGIN, y + ROW_HEIGHT / 2.0), Color::Register(*register))
                        .with_bold(true),
                );
                self.draw_cell(*content, y, Color::Register(*register));
                y += ROW_HEIGHT;
            }
        }
        y + 6.0
    }

    fn draw_frame(&mut self, frame: &FrameSnapshot, scan: Option<&FrameScan>, top: f64) -> f64 {
        let width = NAME_WIDTH + OCCUPANT_WIDTH + BIT_WIDTH + CELL_WIDTH;
        let middle = top + ROW_HEIGHT / 2.0;
        self.scene.fill_rect(
            Rect::new(MARGIN - 5.0, top + 1.0, width + 10.0, ROW_HEIGHT - 2.0),
            4.0,
            Color::Slot,
        );
        self.scene.draw_text(
            Text::code(&frame.function, (MARGIN, middle), Color::Text)
                .with_bold(true)
                .truncate_to(width - 64.0),
        );
        let line =
            Text::label(format!("line {}", frame.line), (MARGIN + width, middle), Color::Muted);
        self.scene.draw_text(line.with_size(11.0).with_align(Align::End));
        let mut y = top + ROW_HEIGHT;
        for slot in &frame.slots {
            let middle = y + ROW_HEIGHT / 2.0;
            self.scene.draw_text(Text::code(&slot.name, (MARGIN, middle), Color::Text));
            let occupant = Text::code(
                slot.occupant.clone().unwrap_or_default(),
                (MARGIN + NAME_WIDTH, middle),
                Color::Muted,
            );
            self.scene.draw_text(
                occupant.with_size(11.0).truncate_to(
                    OCCUPANT_WIDTH + if scan.is_some() { 0.0 } else { BIT_WIDTH - 4.0 },
                ),
            );
            if let Some(&is_root) = scan.and_then(|scan| scan.bits.get(slot.word)) {
                let bit = Rect::from_center(
                    (MARGIN + NAME_WIDTH + OCCUPANT_WIDTH + BIT_WIDTH / 2.0 - 1.0, middle),
                    17.0,
                    17.0,
                );
                let (fill, color) = if is_root {
                    (Color::Gc, Color::Background)
                } else {
                    (Color::Background, Color::Gc)
                };
                self.scene.draw_box(bit, 4.0, fill, Stroke::solid(Color::Gc, 1.0));
                self.scene.draw_text(
                    Text::code(if is_root { "1" } else { "0" }, bit.center(), color).centered(),
                );
            }
            self.draw_cell(slot.content, y, Color::Outline);
            y += ROW_HEIGHT;
        }
        if frame.slot_count > frame.slots.len() {
            self.draw_overflow_note(
                frame.slot_count - frame.slots.len(),
                "more slots",
                (MARGIN, y + 10.0),
            );
            y += ROW_HEIGHT;
        }
        y + 6.0
    }

    /// Draws a column of objects and returns its bottom. They are dimmed if `is_evacuated` is set.
    fn draw_heap_space(
        &mut self,
        title: &str,
        snapshot: &Snapshot,
        (x, top): ScenePoint,
        is_in_from_space: bool,
        is_evacuated: bool,
        object_rects: &mut ObjectRects,
    ) -> f64 {
        self.scene.draw_text(Text::heading(title, (x, top + 6.0)));
        let mut y = top + 20.0;
        if snapshot.object_count == 0 {
            self.scene.draw_text(Text::label("no objects", (x, y + 10.0), Color::Outline));
        }
        for object in &snapshot.objects {
            let rect =
                Rect::new(x, y, OBJECT_WIDTH, (object.words.len() + 1) as f64 * WORD_HEIGHT + 4.0);
            self.draw_object(object, rect, is_in_from_space, is_evacuated);
            object_rects.insert((object.identity, is_in_from_space), rect);
            y = rect.bottom() + 10.0;
        }
        self.draw_overflow_note(
            snapshot.object_count - snapshot.objects.len(),
            "older",
            (x, y + 4.0),
        );
        y + 10.0
    }

    fn draw_object(
        &mut self,
        object: &ObjectSnapshot,
        rect: Rect,
        is_in_from_space: bool,
        is_evacuated: bool,
    ) {
        let (color, border) = match is_evacuated {
            true => (Color::Outline, Stroke::dashed(Color::Outline, 1.0)),
            false => (Color::Text, Stroke::solid(Color::Gc, 1.3)),
        };
        self.scene.draw_box(rect, 5.0, Color::Background, border);
        let get_row_y = |index: usize| rect.y + 2.0 + (index as f64 + 0.5) * WORD_HEIGHT;
        let (left, right) = (rect.x + 7.0, rect.right() - 7.0);
        self.scene.draw_text(
            Text::code(
                object.identity.to_string(),
                (left, get_row_y(0)),
                if is_evacuated { Color::Muted } else { Color::Gc },
            )
            .with_bold(true),
        );
        let is_freed = is_evacuated
            && self
                .find_gc_outcome(object.identity)
                .is_some_and(|gc_outcome| gc_outcome.to.is_none());
        let note = if is_freed {
            "freed".to_owned()
        } else {
            format!("…{:04x}", object.address & 0xffff)
        };
        self.scene.draw_text(
            Text::code(note, (right, get_row_y(0)), Color::Muted)
                .with_size(10.5)
                .with_align(Align::End),
        );
        for (index, &word) in object.words.iter().enumerate() {
            let is_truncated =
                index + 1 == object.words.len() && object.bytes as usize > 8 * object.words.len();
            let offset = format!("+{}{}", 8 * index, if is_truncated { "…" } else { "" });
            self.scene.draw_text(
                Text::code(offset, (left, get_row_y(index + 1)), Color::Outline).with_size(10.5),
            );
            let text = Text::code(word.to_string(), (right, get_row_y(index + 1)), color);
            self.scene.draw_text(text.with_align(Align::End).truncate_to(OBJECT_WIDTH - 44.0));
            if !is_evacuated {
                self.pointers.push(((rect.right(), get_row_y(index + 1)), word, is_in_from_space));
            }
        }
    }

    fn draw_arrows(&mut self, object_rects: &ObjectRects, shows_moves: bool) {
        let mut arrow_count = 0;
        for &(from, content, targets_from_space) in &self.pointers {
            let (identity, offset, color) = match content {
                CellValue::Pointer { identity, offset, .. } => (identity, offset, Color::Gc),
                CellValue::Stale { outcome: Some(gc_outcome), .. } => {
                    (gc_outcome.identity, 0, Color::Danger)
                }
                _ => continue,
            };
            let Some(&object) = object_rects.get(&(identity, targets_from_space)) else { continue };
            let row = if offset == 0 { 0.0 } else { (offset / 8 + 1) as f64 };
            let y =
                (object.y + 2.0 + (row + 0.5) * WORD_HEIGHT).clamp(object.y, object.bottom() - 3.0);
            let track = 8.0 + f64::from(arrow_count % 4) * 5.0;
            arrow_count += 1;
            let points = if from.0 >= object.right() {
                vec![from, (from.0 + track, from.1), (from.0 + track, y), (object.right(), y)]
            } else {
                vec![
                    from,
                    (object.x - GAP + track, from.1),
                    (object.x - GAP + track, y),
                    (object.x, y),
                ]
            };
            self.scene.draw_arrow(points, Stroke::solid(color, 1.4));
        }
        for gc_outcome in
            self.collection.iter().flat_map(|collection| &collection.moved).filter(|_| shows_moves)
        {
            if let Some((old_rect, new_rect)) = object_rects
                .get(&(gc_outcome.identity, true))
                .zip(object_rects.get(&(gc_outcome.identity, false)))
            {
                let points = vec![
                    (old_rect.right(), old_rect.center().1),
                    (new_rect.x, new_rect.center().1),
                ];
                self.scene.draw_arrow(points, Stroke::dashed(Color::CurrentLine, 2.0));
            }
        }
    }
}
