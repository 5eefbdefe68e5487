//! Two allocations of one function side by side, with a mark at each line whose code differs.

use std::collections::BTreeMap;

use super::row_layout::RowLayout;
use super::{Chart, HEADER_HEIGHT, Viewport, axis};
use crate::allocation::listing::{Line, MovePosition};
use crate::ir::{Inst, InstKind};
use crate::replay::{Selection, StepState};
use crate::scene::view_filter::ViewFilter;
use crate::scene::{Color, DrawRequest, Font, Rect, Scene, Stroke, Text};
use crate::trace::Phase;

/// The width of the strip between the two sides, which contains the difference marks.
const DIVIDER_WIDTH: f64 = 18.0;

/// One side of the comparison.
#[derive(Clone, Copy)]
pub struct ComparisonSide<'a> {
    pub chart: &'a Chart,
    pub state: &'a StepState<'a>,
    pub title: &'a str,
    pub focus: Option<Selection>,
}

/// Only `second` has hit regions, since value and slot ids differ between the sides. For the same
/// reason, the visible values and the focus of `request` do not apply.
pub fn draw_comparison([first, second]: [ComparisonSide; 2], request: &DrawRequest) -> Scene {
    let (viewport, filter) = (Viewport::from(request), &request.filter.clone_folds());
    let side_width = (viewport.width - viewport.text_width - DIVIDER_WIDTH) / 2.0;
    let divider_x = viewport.text_width + side_width;
    let mut scene = first.draw(Viewport { width: divider_x, ..viewport }, filter, false);
    scene.clear_hit_targets();
    let mut right = second.draw(
        Viewport { width: side_width, text_width: 0.0, jump_gutter_right: None, ..viewport },
        filter,
        true,
    );
    right.translate((divider_x + DIVIDER_WIDTH, 0.0));
    scene.append(right);

    scene.fill_rect(Rect::new(divider_x, 0.0, DIVIDER_WIDTH, viewport.height), 0.0, Color::Slot);
    if second.state.phase() >= Phase::Allocate {
        let layout = RowLayout::new(second.chart, second.state, filter, viewport);
        let [left, right] = [first, second].map(|side| side.render_code_by_line(&layout));
        for (&line, _) in right.iter().filter(|&(line, code)| left.get(line) != Some(code)) {
            let y = layout.row_to_y(axis::line_to_row(line) + 0.5);
            if y > HEADER_HEIGHT {
                let x = divider_x + DIVIDER_WIDTH / 2.0;
                let stroke = Stroke::solid(Color::Text, 1.3);
                scene.draw_line((x - 4.5, y - 2.0), (x + 4.5, y - 2.0), stroke);
                scene.draw_line((x - 4.5, y + 2.0), (x + 4.5, y + 2.0), stroke);
                scene.draw_line((x - 2.5, y + 5.5), (x + 2.5, y - 5.5), stroke);
            }
        }
    }
    scene
}

impl ComparisonSide<'_> {
    fn draw(self, viewport: Viewport, filter: &ViewFilter, has_minimap: bool) -> Scene {
        let mut scene =
            self.chart.draw_columns(filter, self.state, viewport, self.focus, has_minimap);
        let available_width = viewport.width - viewport.text_width;
        scene.fill_rect(
            Rect::new(viewport.text_width + 1.0, 0.0, available_width - 1.0, 20.0),
            0.0,
            Color::Background,
        );
        let title = Text::label(self.title, (viewport.text_width + 9.0, 13.0), Color::Text);
        scene.draw_text(Text { font: Font::Heading, ..title }.truncate_to(1.15 * available_width));
        scene
    }

    /// The allocated code of each line on screen, with the moves before it and on its edges.
    fn render_code_by_line(self, layout: &RowLayout) -> BTreeMap<u32, Vec<String>> {
        let compiled = self.state.replay.compiled();
        let (function, allocation) = (&compiled.function, &compiled.allocation);
        let [top_row, bottom_row] = layout.get_visible_row_range();
        let points = self.chart.axis.find_points_between(top_row, bottom_row);
        let mut code = BTreeMap::<_, Vec<_>>::new();
        for inst in (points.first.inst().as_u32()..=points.last.inst().as_u32()).map(Inst::from_u32)
        {
            let (kind, span) = (function.inst(inst).kind, function.inst(inst).span);
            let edges = function
                .outgoing_edges(function.get_inst_block(inst))
                .filter(|_| kind.is_terminator());
            let moves = allocation.moves_before[inst]
                .iter()
                .chain(edges.flat_map(|edge| &allocation.edge_moves[edge]));
            let moves =
                moves.map(|&inserted_move| Line::Move(MovePosition::Before(inst), inserted_move));
            let is_code =
                kind != InstKind::FallThrough && !allocation.code(function).is_elided(inst);
            let lines = moves.chain(is_code.then_some(Line::Inst(inst)));
            code.entry(span.line)
                .or_default()
                .extend(lines.map(|line| compiled.printer().format_line(line).0));
        }
        code
    }
}
