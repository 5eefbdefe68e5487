//! The textbook liveness table: use, def, and the live-in and live-out sets after each round.

mod rows;

use std::ops::Range;

use super::line_index::LineIndex;
use super::name_list::{self, NameListItem};
use super::{
    Color, DrawRequest, Layout, LayoutOverrides, Rect, Scene, ScenePoint, Stroke, Table, Text,
    View, ViewModel, table,
};
use crate::ir::{Function, Value};
use crate::replay::{LiveValues, Replay, Selection, StepState};
use crate::trace::StepEvent;
use rows::{Row, RowContent, Rows};

pub static VIEW: View = View {
    name: "liveness",
    title: |_| "In/out table",
    description: "What each line uses and defines, and what is live into and out of it in each round",
    layout: Layout::Canvas,
    is_available: |replay| replay.function().source_kind.is_program(),
    legend: |_| &[],
    build_model: |replay| Ok(Box::new(LivenessTable::new(replay))),
};

const ROW_HEIGHT: f64 = 22.0;
const HEADER_HEIGHT: f64 = 2.0 * ROW_HEIGHT;
const CHAR_WIDTH: f64 = 6.9;
const PADDING: f64 = 5.0;
/// The widths of the columns fit this many rows from the top.
const MAX_MEASURED_ROWS: usize = 1_000;
/// Only this many of the most recent rounds have columns.
const MAX_ROUNDS: usize = 8;
/// In characters.
const MAX_SET_CHARS: usize = 44;
const MAX_CODE_CHARS: usize = 24;
const MAX_OPERAND_CHARS: usize = 18;

struct LivenessTable {
    rows: Rows,
    /// The exclusive end step of each round.
    round_ends: Vec<usize>,
    /// The column of code does not scroll.
    code_width: f64,
    operand_width: f64,
    set_width: f64,
    line_index: LineIndex,
}

impl LivenessTable {
    fn new(replay: &Replay) -> Self {
        let (function, rows) = (replay.function(), Rows::new(replay));
        let rounds = replay.block_visits().chunk_by(|a, b| a.round == b.round);
        let round_ends = rounds.map(|visits| visits[visits.len() - 1].steps.end).collect();

        let (mut code_chars, mut operand_chars, mut set_chars) = (8, 3, 3);
        for &row in rows.rows.iter().take(MAX_MEASURED_ROWS) {
            code_chars = code_chars.max(row.format_label(function).chars().count() + 1);
            for values in rows.list_operands(function, row) {
                operand_chars = operand_chars.max(count_chars(function, values.iter().copied()));
            }
            for position in row.get_live_positions(function) {
                if let Some(values) = replay.find_live_values(position, replay.step_count()) {
                    set_chars = set_chars.max(count_chars(function, values.iter()));
                }
            }
        }
        let to_width = |char_count: usize| char_count as f64 * CHAR_WIDTH + 2.0 * PADDING;
        Self {
            rows,
            round_ends,
            code_width: to_width(code_chars.min(MAX_CODE_CHARS)),
            operand_width: to_width(operand_chars.min(MAX_OPERAND_CHARS)),
            set_width: to_width(set_chars.min(MAX_SET_CHARS)),
            line_index: LineIndex::new(function),
        }
    }

    fn compute_round_x(&self, column: usize) -> f64 {
        self.code_width + 2.0 * self.operand_width + 2.0 * column as f64 * self.set_width
    }

    fn compute_size(&self) -> ScenePoint {
        (
            self.compute_round_x(self.round_ends.len().min(MAX_ROUNDS)),
            HEADER_HEIGHT + self.rows.rows.len() as f64 * ROW_HEIGHT,
        )
    }

    /// Part of `row`, extended upwards by the height of the sticky header.
    fn get_row_rect(&self, row: Row, left: f64, width: f64) -> Rect {
        let top = self.rows.find_index(row) as f64 * ROW_HEIGHT;
        Rect::new(left, top, width, HEADER_HEIGHT + ROW_HEIGHT)
    }

    /// The rounds that have a column at `step`.
    fn get_visible_rounds(&self, step: usize) -> Range<usize> {
        let started_count =
            (self.round_ends.partition_point(|&end| end <= step) + 1).min(self.round_ends.len());
        started_count.saturating_sub(MAX_ROUNDS)..started_count
    }

    /// Draws the columns that scroll horizontally. `rect` spans the viewport.
    fn draw_sets(
        &self,
        state: &StepState,
        row: Row,
        rect: Rect,
        request: &DrawRequest,
        scene: &mut Scene,
    ) {
        let (replay, function) = (state.replay, state.replay.function());
        let get_cell_rect = |x: f64, width: f64| Rect { x: x - request.viewport.x, width, ..rect };
        if row.content == RowContent::Block {
            scene.fill_rect(rect, 0.0, Color::Slot);
        }
        for (side, values) in self.rows.list_operands(function, row).iter().enumerate() {
            let x = self.code_width + side as f64 * self.operand_width;
            let rect = get_cell_rect(x, self.operand_width);
            let names = values.iter().map(|&value| build_name(function, value, None));
            name_list::draw_names(names, values.len(), add_padding(rect), request.focus, scene);
        }
        let rounds = self.get_visible_rounds(state.step);
        for (column, round) in rounds.clone().enumerate() {
            let left = self.compute_round_x(column);
            if round + 1 == rounds.end && find_current_row(state) == Some(row) {
                scene.fill_rect(get_cell_rect(left, 2.0 * self.set_width), 0.0, Color::Current);
            }
            let start_step = self.round_ends[..round].last().copied().unwrap_or(0);
            let end_step = self.round_ends[round].min(state.step + 1);
            for (side, position) in row.get_live_positions(function).into_iter().enumerate() {
                let Some(values) = replay.find_live_values(position, end_step) else { continue };
                let previous_values = replay.find_live_values(position, start_step);
                let names = values.iter().map(|value| build_name(function, value, previous_values));
                let rect = get_cell_rect(left + side as f64 * self.set_width, self.set_width);
                name_list::draw_names(
                    names,
                    values.count(),
                    add_padding(rect),
                    request.focus,
                    scene,
                );
            }
        }
    }

    fn draw_header(&self, step: usize, viewport: Rect, scene: &mut Scene) {
        scene.fill_rect(Rect::new(0.0, 0.0, viewport.width, HEADER_HEIGHT), 0.0, Color::Background);
        scene.draw_line(
            (0.0, HEADER_HEIGHT),
            (viewport.width, HEADER_HEIGHT),
            Stroke::solid(Color::Outline, 1.0),
        );
        let bottom = (self.compute_size().1 - viewport.y).min(viewport.height);
        let mut draw_heading = |name: &str, x: f64, color| {
            let x = x - viewport.x;
            scene.draw_line((x, ROW_HEIGHT), (x, bottom), Stroke::solid(color, 1.0));
            scene.draw_text(Text::label(name, (x + PADDING, 1.5 * ROW_HEIGHT), Color::Muted));
        };
        draw_heading("use", self.code_width, Color::GridLine);
        draw_heading("def", self.code_width + self.operand_width, Color::GridLine);
        let rounds = self.get_visible_rounds(step);
        for column in 0..rounds.len() {
            draw_heading("in", self.compute_round_x(column), Color::Outline);
            draw_heading("out", self.compute_round_x(column) + self.set_width, Color::GridLine);
        }
        for (column, round) in rounds.enumerate() {
            let position = (self.compute_round_x(column) - viewport.x + PADDING, 0.6 * ROW_HEIGHT);
            scene.draw_text(Text::heading(&format!("Round {}", round + 1), position));
        }
    }
}

impl ViewModel for LivenessTable {
    fn compute_content_size(&self, _: &StepState, _: &LayoutOverrides) -> Option<ScenePoint> {
        Some(self.compute_size())
    }

    fn build_table(&self, state: &StepState, limit: usize) -> Table {
        table::build_block_table(state, limit)
    }

    /// Returns the bounds of the cells that the current step computes.
    fn find_current_rect(&self, state: &StepState, _: &LayoutOverrides) -> Option<Rect> {
        let row = find_current_row(state)?;
        let left = self.compute_round_x(self.get_visible_rounds(state.step).len() - 1);
        Some(self.get_row_rect(row, left, 2.0 * self.set_width - 1.0))
    }

    fn find_line_rect(&self, _: &StepState, _: &LayoutOverrides, line: u32) -> Option<Rect> {
        let row = Row { block: self.line_index.find_block(line), content: RowContent::Block };
        Some(self.get_row_rect(row, 0.0, self.code_width))
    }

    fn draw(&self, state: &StepState, request: &DrawRequest) -> Scene {
        let (function, viewport) = (state.replay.function(), request.viewport);
        let (mut scene, mut code_scene) = (Scene::default(), Scene::default());
        let first_index = (viewport.y / ROW_HEIGHT) as usize;
        for (&row, index) in self.rows.rows.iter().skip(first_index).zip(first_index..) {
            let top = HEADER_HEIGHT + index as f64 * ROW_HEIGHT - viewport.y;
            if top >= viewport.height {
                break;
            }
            let rect = Rect::new(0.0, top, viewport.width, ROW_HEIGHT);
            self.draw_sets(state, row, rect, request, &mut scene);
            draw_code(function, row, Rect { width: self.code_width, ..rect }, &mut code_scene);
        }
        self.draw_header(state.step, viewport, &mut scene);
        scene.append(code_scene);
        let corner = Rect::new(0.0, 0.0, self.code_width, HEADER_HEIGHT - 0.5);
        scene.fill_rect(corner, 0.0, Color::Background);
        scene
    }
}

/// The row whose in set the step computes.
fn find_current_row(state: &StepState) -> Option<Row> {
    let content = match state.event {
        StepEvent::InstVisited(inst) => RowContent::Inst(inst),
        _ => RowContent::Block,
    };
    Some(Row { block: state.find_visit()?.block, content })
}

fn draw_code(function: &Function, row: Row, rect: Rect, scene: &mut Scene) {
    let is_block = row.content == RowContent::Block;
    let left = PADDING + if is_block { 0.0 } else { CHAR_WIDTH };
    let text = Text::code(row.format_label(function), (left, rect.center().1), Color::Text);
    scene.fill_rect(rect, 0.0, if is_block { Color::Slot } else { Color::Background });
    scene.add_hit_region(rect, Selection::Line(row.get_line(function)));
    scene.draw_text(text.with_size(11.5).with_bold(is_block).truncate_to(rect.width - left));
}

/// The width of a cell that lists `values`, in characters. It is exact up to [`MAX_SET_CHARS`].
fn count_chars(function: &Function, values: impl Iterator<Item = Value>) -> usize {
    let names = values.take(MAX_SET_CHARS / 2).map(|value| function.value_name(value));
    names.map(|name| name.chars().count() + 1).sum()
}

fn add_padding(rect: Rect) -> Rect {
    Rect { x: rect.x + PADDING, width: rect.width - PADDING, ..rect }
}

/// If an earlier round has the cell, its `previous_values` are dimmed and the others are bold.
fn build_name(
    function: &Function,
    value: Value,
    previous_values: Option<LiveValues>,
) -> NameListItem {
    let was_live = previous_values.map(|values| values.contains(value));
    NameListItem {
        name: function.value_name(value).to_owned(),
        selection: Selection::Value(value),
        color: if was_live == Some(true) { Color::Muted } else { Color::Text },
        is_bold: was_live == Some(false),
    }
}
