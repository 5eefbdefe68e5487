//! The allocated code. The page shows its rows as text, and figures draw an excerpt of it.

use std::ops::Range;

use super::figure::{MARGIN, build_code_text, clip_range};
use super::{
    Align, Color, DrawRequest, Layout, LayoutOverrides, LegendEntry, Rect, Scene, ScenePoint,
    Symbol, Table, Text, View, ViewCache, ViewModel, table,
};
use crate::allocation::listing::{Line, MovePosition};
use crate::replay::{Replay, StepState};
use crate::trace::StepEvent;

pub static VIEW: View = View {
    name: "output",
    title: |_| "Output",
    description: "Allocated code",
    layout: Layout::Listing,
    is_available: |replay| replay.function().source_kind.is_program(),
    legend: |_| LEGEND,
    build_model: |replay| Ok(Box::new(Listing::new(replay))),
};

const LEGEND: &[LegendEntry] = &[Symbol::ShadedRow.with_label("inserted by the allocator")];
const ROW_HEIGHT: f64 = 20.0;

pub struct Listing {
    /// The lines that are not blank: those of the blocks in order, and then those of the edges.
    pub rows: Vec<ListingRow>,
}

#[derive(Clone, Copy, Debug)]
pub struct ListingRow {
    pub line: Line,
    pub address: u32,
    /// The index among all lines, including blank ones. The interpreter reports this index.
    pub index: usize,
}

/// A row of code in a figure.
#[derive(Default)]
pub struct InsertedRow {
    pub address: Option<u32>,
    pub code: String,
    pub comment: String,
    pub is_inserted: bool,
    pub is_current: bool,
}

/// Returns `None` unless [`VIEW`] is available.
pub fn get_listing<'a>(cache: &'a ViewCache, replay: &Replay) -> Option<&'a Listing> {
    cache.get_concrete_model(&VIEW, replay)
}

impl ListingRow {
    /// Whether the allocator inserted this line.
    pub fn is_inserted(self) -> bool {
        matches!(self.line, Line::Move(..) | Line::EdgeLabel(_) | Line::EdgeJump(_))
    }
}

impl Listing {
    fn new(replay: &Replay) -> Self {
        let compiled = replay.compiled();
        let mut rows = Vec::new();
        let mut index = 0;
        compiled.allocation.code(&compiled.function).for_each_line(|line, address| {
            let may_be_blank = matches!(line, Line::Header | Line::Label(_));
            if !may_be_blank || compiled.printer().format_line(line) != Default::default() {
                rows.push(ListingRow { line, address, index });
            }
            index += 1;
        });
        Self { rows }
    }

    /// Returns the indexes in `rows` of the instruction or the edge that the step is about.
    pub fn find_current_rows(&self, state: &StepState) -> Range<usize> {
        let compiled = state.replay.compiled();
        let get_sort_key = |row: &ListingRow| match row.line {
            Line::Move(MovePosition::OnEdge(edge), _)
            | Line::EdgeLabel(edge)
            | Line::EdgeJump(edge) => (Some(edge), None),
            line => (None, Some(line.inst(&compiled.function))),
        };
        let current_key = match state.event {
            StepEvent::EdgeResolved { edge, .. }
                if !compiled.allocation.edge_moves[edge].is_empty() =>
            {
                (Some(edge), None)
            }
            _ => (None, state.point().map(|point| point.inst())),
        };
        let start = self.rows.partition_point(|row| get_sort_key(row) < current_key);
        let end = self.rows.partition_point(|row| get_sort_key(row) <= current_key);
        start..end
    }

    /// Formats the rows around `current_rows`, which are indexes in `rows`.
    pub fn build_excerpt(&self, replay: &Replay, current_rows: Range<usize>) -> Vec<InsertedRow> {
        let last_index = self.rows.len() as u32 - 1;
        let mut excerpt = Vec::new();
        for index in clip_range(0..=last_index, Some(current_rows.start as u32)) {
            let row = self.rows[index as usize];
            let (code, comment) = replay.compiled().printer().format_line(row.line);
            excerpt.push(InsertedRow {
                address: (row.line.bytes() > 0).then_some(row.address),
                code,
                comment,
                is_inserted: row.is_inserted(),
                is_current: current_rows.contains(&(index as usize))
                    && !matches!(row.line, Line::Label(_)),
            });
        }
        excerpt
    }

    fn draw_excerpt(&self, state: &StepState) -> (Scene, ScenePoint) {
        draw_code(&self.build_excerpt(state.replay, self.find_current_rows(state)))
    }
}

/// Draws `rows` as the page's listing shows them, and returns the scene with its size.
pub fn draw_code(rows: &[InsertedRow]) -> (Scene, ScenePoint) {
    let measure_text = |text: &str| build_code_text(text, (0.0, 0.0)).width();
    let (mut address_width, mut code_width, mut comment_width) = (0.0f64, 0.0f64, 0.0f64);
    for row in rows {
        address_width = address_width.max(measure_text(&row.address.unwrap_or(0).to_string()));
        code_width = code_width.max(measure_text(&row.code));
        comment_width = comment_width.max(measure_text(&row.comment));
    }
    let code_x = address_width + 2.0 * MARGIN;
    let comment_x = code_x + code_width + 2.0 * MARGIN;
    let width = comment_x + comment_width + MARGIN;

    let mut scene = Scene::default();
    let mut top = MARGIN;
    for row in rows {
        let band = Rect::new(0.0, top, width, ROW_HEIGHT);
        let middle = band.center().1;
        if row.is_inserted {
            draw_inserted_band(band, &mut scene);
        }
        if row.is_current {
            scene.fill_rect(band, 0.0, Color::Current);
        }
        if let Some(address) = row.address {
            let text = Text::code(address.to_string(), (code_x - MARGIN, middle), Color::Muted);
            scene.draw_text(text.with_align(Align::End));
        }
        scene.draw_text(build_code_text(&row.code, (code_x, middle)));
        let comment = build_code_text(&row.comment, (comment_x, middle));
        scene.draw_text(Text { color: Color::Muted, ..comment });
        top += ROW_HEIGHT;
    }
    (scene, (width, top + MARGIN))
}

pub(super) fn draw_inserted_band(rect: Rect, scene: &mut Scene) {
    scene.fill_rect(rect, 0.0, Color::Slot);
    scene.fill_rect(Rect { width: 3.0, ..rect }, 0.0, Color::Muted);
}

impl ViewModel for Listing {
    fn draw(&self, state: &StepState, request: &DrawRequest) -> Scene {
        let (mut scene, _) = self.draw_excerpt(state);
        scene.translate((-request.viewport.x, -request.viewport.y));
        scene
    }

    fn compute_content_size(&self, state: &StepState, _: &LayoutOverrides) -> Option<ScenePoint> {
        Some(self.draw_excerpt(state).1)
    }

    fn build_table(&self, state: &StepState, limit: usize) -> Table {
        table::build_value_table(state, limit)
    }
}
