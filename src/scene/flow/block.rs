//! Measures and draws the box of a block, or of a collapsed loop.

use crate::ir::{Block, Function, Inst, InstKind, Instruction};
use crate::replay::{LiveSetPosition, Replay, Selection, StepState};
use crate::scene::name_list::{self, NameListItem};
use crate::scene::{Align, Color, Rect, Scene, ScenePoint, Stroke, Text};
use crate::support::text_format::format_count;
use crate::trace::{LiveSet, StepEvent};

const MAX_LINES: usize = 7;
const LINE_HEIGHT: f64 = 17.0;
const TITLE_HEIGHT: f64 = 24.0;
const PADDING: f64 = 9.0;
const SET_INDENT: f64 = 26.0;
const TOGGLE_SIZE: f64 = 16.0;
const MIN_WIDTH: f64 = 150.0;
const MAX_WIDTH: f64 = 340.0;
/// No box is wide enough for more names than this.
const MAX_MEASURED_NAMES: usize = 32;
/// Below this scale, a box has only its name.
pub const MIN_DETAIL_SCALE: f64 = 0.45;

/// A block or, if `loop_size` is set, the collapsed loop that it heads.
#[derive(Clone, Copy)]
pub struct FlowBox {
    pub block: Block,
    /// The number of blocks in the loop.
    pub loop_size: Option<usize>,
}

/// What is highlighted in a box.
#[derive(Clone, Copy)]
pub struct Highlights {
    pub is_current: bool,
    pub is_focused: bool,
    pub focus: Option<Selection>,
}

fn is_in_source(function: &Function, inst: Inst) -> bool {
    !matches!(function.inst(inst).kind, InstKind::Entry | InstKind::FallThrough)
}

/// The phis and instructions of `block` that the text has.
fn iterate_instructions(
    function: &Function,
    block: Block,
) -> impl DoubleEndedIterator<Item = Instruction> {
    let phis = function.source_phis(block).map(|phi| function.phi(phi));
    let insts = function.block_insts(block).filter(|&inst| is_in_source(function, inst));
    phis.chain(insts.map(|inst| function.inst(inst)))
}

/// Renders the instructions of `block` with their line numbers, and elides the middle beyond `MAX_LINES`.
fn render_block_lines(function: &Function, block: Block) -> Vec<(String, Option<u32>)> {
    let mut instructions = iterate_instructions(function, block);
    let format_line = |instruction| {
        (function.format_instruction(instruction, block), Some(instruction.span.line))
    };
    let mut lines: Vec<_> = instructions.by_ref().take(MAX_LINES).map(format_line).collect();
    if let Some(last) = instructions.next_back() {
        let ends = [function.first_inst(block), function.terminator(block)];
        let synthetic_count = ends.iter().filter(|&&inst| !is_in_source(function, inst)).count();
        let line_count =
            function.source_phis(block).len() + function.block_insts(block).len() - synthetic_count;
        lines[MAX_LINES - 2] = (format!("… {} more", line_count + 1 - MAX_LINES), None);
        lines[MAX_LINES - 1] = format_line(last);
    }
    lines
}

impl Highlights {
    fn get_border(self, scale: f64) -> Stroke {
        match self {
            Self { is_current: true, .. } => Stroke::solid(Color::CurrentLine, 2.0 / scale),
            Self { is_focused: true, .. } => Stroke::solid(Color::Text, 1.8 / scale),
            _ => Stroke::solid(Color::Outline, 1.0 / scale),
        }
    }

    fn get_title_fill(self) -> Color {
        if self.is_current { Color::Current } else { Color::Slot }
    }
}

impl FlowBox {
    fn render_lines(self, function: &Function) -> Vec<(String, Option<u32>)> {
        match self.loop_size {
            Some(size) => vec![(format!("loop of {}", format_count(size, "block")), None)],
            None => render_block_lines(function, self.block),
        }
    }

    /// The name and the loop depth, both anchored at the origin.
    fn build_title(self, replay: &Replay) -> (Text, Option<Text>) {
        let name = Text::code(replay.function().block_name(self.block), (0.0, 0.0), Color::Text);
        let depth = replay.compiled().analysis.flow.depth(self.block);
        let note = Text::label(format!("loop depth {depth}"), (0.0, 0.0), Color::Muted);
        (name.with_bold(true), (depth > 0).then(|| note.with_size(10.5).with_align(Align::End)))
    }

    /// The size that fits the code and the final live sets, up to `MAX_WIDTH`.
    pub fn measure(self, replay: &Replay) -> ScenePoint {
        let (function, liveness) = (replay.function(), &replay.compiled().analysis.liveness);
        let (name, note) = self.build_title(replay);
        let mut width =
            name.width() + note.map_or(0.0, |note| note.width() + TOGGLE_SIZE + PADDING);
        let lines = self.render_lines(function);
        for (line, _) in &lines {
            width = width.max(Text::code(line, (0.0, 0.0), Color::Text).width());
        }
        for set in [liveness.live_in(self.block), liveness.live_out(self.block)] {
            let values = liveness.members(set).take(MAX_MEASURED_NAMES);
            let names = values.map(|value| function.value_name(value));
            width = width.max(SET_INDENT + name_list::measure_names(names));
        }
        // A collapsed loop has a live-in set, but no single live-out set.
        let row_count = lines.len() + if self.loop_size.is_some() { 1 } else { 2 };
        let height = TITLE_HEIGHT + row_count as f64 * LINE_HEIGHT + PADDING;
        ((width + 2.0 * PADDING).clamp(MIN_WIDTH, MAX_WIDTH), height)
    }

    /// Draws the box with its name at a constant size on screen, if that fits.
    pub fn draw_outline(
        self,
        function: &Function,
        rect: Rect,
        highlights: Highlights,
        scale: f64,
        scene: &mut Scene,
    ) {
        scene.draw_box(rect, 6.0, highlights.get_title_fill(), highlights.get_border(scale));
        scene.add_hit_region(rect, Selection::Line(function.block_span(self.block).line));
        let name = Text::code(function.block_name(self.block), rect.center(), Color::Text);
        let name = name.with_size(10.0 / scale).centered().truncate_to(rect.width - PADDING);
        if name.size < rect.height && !name.text.is_empty() {
            scene.draw_text(name);
        }
    }

    pub fn draw(self, state: &StepState, rect: Rect, highlights: Highlights, scene: &mut Scene) {
        let function = state.replay.function();
        if self.loop_size.is_some() {
            let border = Stroke::solid(Color::Outline, 1.0);
            scene.draw_box(rect.translate((4.0, 4.0)), 6.0, Color::Slot, border);
        }
        scene.draw_box(rect, 6.0, Color::Background, highlights.get_border(1.0));
        scene.add_hit_region(rect, Selection::Line(function.block_span(self.block).line));
        self.draw_title(state.replay, Rect { height: TITLE_HEIGHT, ..rect }, highlights, scene);

        let get_row_rect = |row: usize| {
            let top = rect.y + TITLE_HEIGHT + (row as f64 + 0.2) * LINE_HEIGHT;
            Rect::new(rect.x + PADDING, top, rect.width - 2.0 * PADDING, LINE_HEIGHT)
        };
        let (lines, current_line) = (self.render_lines(function), state.line());
        let (live_in, live_out) = state.find_live_sets(self.block);
        // During a visit, the top row of sets stands above the line that the analysis has reached.
        let mut set_row = 0;
        if let StepEvent::InstVisited(inst) = state.event
            && self.loop_size.is_none()
            && function.get_inst_block(inst) == self.block
        {
            let find_row = |expected| lines.iter().position(|&(_, line)| line == expected);
            set_row = find_row(current_line).or(find_row(None)).unwrap_or(0);
            draw_live_before(state, inst, get_row_rect(set_row), highlights.focus, scene);
        } else {
            draw_set(state.replay, "in", live_in, get_row_rect(0), highlights.focus, scene);
        }
        if self.loop_size.is_none() {
            let row = get_row_rect(lines.len() + 1);
            draw_set(state.replay, "out", live_out, row, highlights.focus, scene);
        }
        for (index, (text, line)) in lines.into_iter().enumerate() {
            let row = get_row_rect(index + usize::from(index >= set_row));
            if let Some(line) = line {
                let band = Rect { x: row.x - 4.0, width: row.width + 8.0, ..row };
                scene.add_hit_region(band, Selection::Line(line));
                if highlights.is_current && current_line == Some(line) {
                    scene.fill_rect(band, 3.0, Color::Current);
                } else if highlights.focus == Some(Selection::Line(line)) {
                    scene.fill_rect(band, 3.0, Color::Focus);
                }
            }
            let text = Text::code(text, (row.x, row.center().1), Color::Text);
            if line.is_some() || self.loop_size.is_some() {
                scene.draw_text(text.truncate_to(row.width));
            } else {
                let items = iterate_instructions(function, self.block).map(|instruction| {
                    (
                        function.format_instruction(instruction, self.block),
                        Selection::Line(instruction.span.line),
                    )
                });
                name_list::draw_overflow_marker(text, items, highlights.focus, scene);
            }
        }
    }

    fn draw_title(self, replay: &Replay, rect: Rect, highlights: Highlights, scene: &mut Scene) {
        scene.fill_rect(rect.inflate(-1.0), 5.0, highlights.get_title_fill());
        let (mut left, mut right, y) = (rect.x + PADDING, rect.right() - PADDING, rect.center().1);
        if replay.compiled().analysis.flow.is_header(self.block) {
            let toggle = Rect::from_center((left + 4.0, y), TOGGLE_SIZE, TOGGLE_SIZE);
            let selection = Selection::Loop(self.block);
            let color =
                if highlights.focus == Some(selection) { Color::Text } else { Color::Outline };
            scene.draw_box(toggle, 4.0, Color::Background, Stroke::solid(color, 1.0));
            let sign = if self.loop_size.is_some() { "+" } else { "−" };
            scene.draw_text(Text::code(sign, toggle.center(), Color::Text).centered());
            scene.add_hit_region(toggle.inflate(4.0), selection);
            left = toggle.right() + 5.0;
        }
        let (name, note) = self.build_title(replay);
        if let Some(note) = note {
            let note = Text { position: (right, y), ..note };
            right -= note.width();
            scene.draw_text(note);
        }
        scene.draw_text(Text { position: (left, y), ..name }.truncate_to(right - left));
    }
}

/// Returns the part of `rect` that remains for the names.
fn draw_set_title(title: &str, rect: Rect, scene: &mut Scene) -> Rect {
    scene.draw_text(Text::label(title, (rect.x, rect.center().1), Color::Muted).with_size(10.5));
    Rect { x: rect.x + SET_INDENT, width: rect.width - SET_INDENT, ..rect }
}

fn draw_live_before(
    state: &StepState,
    inst: Inst,
    rect: Rect,
    focus: Option<Selection>,
    scene: &mut Scene,
) {
    let rect = draw_set_title("live", rect, scene);
    let Some(values) = state.find_live_values(LiveSetPosition::Before(inst)) else { return };
    let names = values.iter().map(|value| NameListItem {
        name: state.replay.function().value_name(value).to_owned(),
        selection: Selection::Value(value),
        color: Color::Text,
        is_bold: true,
    });
    name_list::draw_names(names, values.count(), rect, focus, scene);
}

/// `set` is `None` until the analysis has visited the block.
fn draw_set(
    replay: &Replay,
    title: &str,
    set: Option<LiveSet>,
    rect: Rect,
    focus: Option<Selection>,
    scene: &mut Scene,
) {
    let (function, liveness) = (replay.function(), &replay.compiled().analysis.liveness);
    let rect = draw_set_title(title, rect, scene);
    let Some(set) = set else {
        return scene.draw_text(Text::label("?", (rect.x, rect.center().1), Color::Outline));
    };
    let names = liveness.members(set).map(|value| NameListItem {
        name: function.value_name(value).to_owned(),
        selection: Selection::Value(value),
        color: Color::Muted,
        is_bold: false,
    });
    name_list::draw_names(names, liveness.count_members(set), rect, focus, scene);
}
