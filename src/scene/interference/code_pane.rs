//! The code with the spill code and the node names of the current step, and what is live after
//! each of its lines.

use super::content::node_to_selection;
use crate::ir::Inst;
use crate::replay::{ColoringState, Selection};
use crate::scene::name_list::{self, NameListItem};
use crate::scene::{Color, Rect, Scene, Text};
use crate::trace::Node;

const ROW_HEIGHT: f64 = 18.0;
const HEADING_HEIGHT: f64 = 26.0;
const PADDING: f64 = 8.0;
/// The code leaves at least this fraction of the pane to the live sets.
const MIN_SET_FRACTION: f64 = 0.36;

struct Row {
    text: Text,
    fill: Option<Color>,
    selection: Selection,
    live_after: Vec<Node>,
}

/// The label and at most `capacity` phis that precede `inst`, if any, and then its lines.
fn build_rows(state: ColoringState, inst: Inst, is_current: bool, capacity: usize) -> Vec<Row> {
    let function = state.coloring_input.function;
    let build_text = |text, indent, color| Text::code(text, (indent, 0.0), color).with_size(11.0);
    let (block, mut rows) = (function.get_inst_block(inst), Vec::new());
    if function.first_inst(block) == inst
        && block != function.entry_block()
        && !function.block_span(block).bytes().is_empty()
    {
        rows.push(Row {
            text: build_text(function.block_name(block).to_owned(), 0.0, Color::Muted),
            fill: None,
            selection: Selection::Line(function.block_span(block).line),
            live_after: Vec::new(),
        });
    }
    if function.first_inst(block) == inst {
        rows.extend(state.render_phis(block).take(capacity).map(|text| Row {
            text: build_text(text, PADDING, Color::Text),
            fill: None,
            selection: Selection::Line(function.block_span(block).line),
            live_after: Vec::new(),
        }));
    }
    let lines = state.render_rewritten_inst(inst);
    let live_sets = state.compute_live_after_lines(inst, &lines);
    for (line, live_after) in lines.into_iter().zip(live_sets) {
        let (fill, selection) = match line.temporary {
            Some(node) if state.is_new_temporary(node) => {
                (Some(Color::Current), node_to_selection(state, node))
            }
            Some(node) => (Some(Color::Slot), node_to_selection(state, node)),
            None => (
                is_current.then_some(Color::Current),
                Selection::Line(function.inst(inst).span.line),
            ),
        };
        rows.push(Row {
            text: build_text(line.text, PADDING, Color::Text),
            fill,
            selection,
            live_after,
        });
    }
    rows
}

/// All rows if they fit, and otherwise those from two instructions before the current one.
fn collect_rows(state: ColoringState, capacity: usize) -> Vec<Row> {
    let inst_count = state.coloring_input.function.insts().len() as u32;
    let step_inst = state.context().point().map(|point| point.inst());
    let highlighted_inst = step_inst.filter(|_| !state.is_rewriting());
    let iterate_rows_from = |first: u32| {
        let insts = (first..inst_count).map(Inst::from_u32);
        insts
            .flat_map(move |inst| build_rows(state, inst, highlighted_inst == Some(inst), capacity))
    };
    let mut rows = Vec::from_iter(iterate_rows_from(0).take(capacity + 1));
    if let Some(inst) = state.find_first_rewritten_inst().or(step_inst)
        && rows.len() > capacity
    {
        rows = iterate_rows_from(inst.as_u32().saturating_sub(2)).take(capacity).collect();
    }
    rows.truncate(capacity);
    rows
}

pub fn draw_code(state: ColoringState, area: Rect, focus: Option<Selection>, scene: &mut Scene) {
    let area =
        Rect { y: area.y - PADDING, height: area.height + PADDING, ..area }.inflate(-PADDING);
    scene.fill_rect(area, 6.0, Color::Band);
    let rows = collect_rows(state, ((area.height - HEADING_HEIGHT) / ROW_HEIGHT) as usize);
    let (left, width) = (area.x + PADDING, area.width - 2.0 * PADDING);
    let heading = Text::heading("Rewritten code", (left, area.y + 13.0));
    let mut code_width = width;
    if rows.iter().any(|row| !row.live_after.is_empty()) {
        let widths = rows.iter().map(|row| row.text.position.0 + row.text.width());
        let max_width = widths.fold(heading.width() + PADDING, f64::max);
        code_width = (max_width + PADDING).min((1.0 - MIN_SET_FRACTION) * width);
        scene.draw_text(Text::heading("Live after", (left + code_width, area.y + 13.0)));
    }
    scene.draw_text(heading);

    for (index, Row { text, fill, selection, live_after }) in rows.into_iter().enumerate() {
        let top = area.y + HEADING_HEIGHT + index as f64 * ROW_HEIGHT;
        let rect = Rect::new(left - 4.0, top, width + 8.0, ROW_HEIGHT - 1.0);
        if let Some(fill) = fill {
            scene.fill_rect(rect, 3.0, fill);
        }
        scene.add_hit_region(rect, selection);
        let indent = text.position.0;
        let text = Text { position: (left + indent, rect.center().1), ..text };
        scene.draw_text(text.truncate_to(code_width - indent - 4.0));
        let names = live_after.iter().map(|&node| NameListItem {
            name: state.format_base_name(node).spell(state.context().compiled),
            selection: node_to_selection(state, node),
            color: if state.nodes[node].is_temporary { Color::Text } else { Color::Muted },
            is_bold: state.nodes[node].is_temporary,
        });
        let set_rect = Rect { x: left + code_width, width: width - code_width + 4.0, ..rect };
        name_list::draw_names(names, live_after.len(), set_rect, focus, scene);
    }
}
