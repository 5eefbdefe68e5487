//! The view for an exercise that has no program. Its lines are not program points, so each interval
//! is drawn horizontally on its own source line.

use super::{HEADER_HEIGHT, Viewport, axis};
use crate::ir::{Exercise, Point, Range, SourceKind, Value};
use crate::replay::{LocationState, Selection, StepState};
use crate::scene::{Align, Color, Rect, Scene, Stroke, Text};

const MARGIN: f64 = 22.0;
/// Width of the column that shows each interval's assigned location.
const RESULT_WIDTH: f64 = 64.0;
const TICK_SPACING: f64 = 26.0;

struct ExerciseRenderer<'a> {
    state: &'a StepState<'a>,
    exercise: &'a Exercise,
    viewport: Viewport,
    first_position: u32,
    /// Pixels for each unit of position.
    scale: f64,
}

pub(super) fn draw_exercise(
    state: &StepState,
    exercise: &Exercise,
    viewport: Viewport,
    focus: Option<Selection>,
) -> Scene {
    let (function, mut scene) = (state.replay.function(), Scene::default());
    let [first, last] = [exercise.positions.first(), exercise.positions.last()]
        .map(|position| *position.unwrap_or(&0));
    let available_width =
        (viewport.width - viewport.text_width - 2.0 * MARGIN - RESULT_WIDTH).max(1.0);
    let renderer = ExerciseRenderer {
        state,
        exercise,
        viewport,
        first_position: first,
        scale: available_width / f64::from((last - first).max(1)),
    };
    let focused_line = focus.and_then(|selection| state.find_source_line(selection));
    for (line, color) in [(state.line(), Color::Current), (focused_line, Color::Focus)] {
        line.into_iter().for_each(|line| scene.fill_rect(renderer.get_row_rect(line), 0.0, color));
    }
    if let Err(error) = &state.replay.recording.verdict {
        scene.fill_rect(renderer.get_row_rect(error.span.line), 0.0, Color::DangerTint);
    }
    if function.source_kind != SourceKind::Intervals || viewport.width <= viewport.text_width {
        return scene;
    }
    let steps = (0..10).flat_map(|power| [1, 2, 5].map(|digit| digit * 10u64.pow(power)));
    let digits = f64::from(last.max(1).ilog10());
    let step =
        steps.into_iter().find(|&step| step as f64 * renderer.scale >= TICK_SPACING + 7.0 * digits);
    let step = step.unwrap_or(u32::MAX.into());
    let ticks = (u64::from(first).div_ceil(step)..=u64::from(last) / step)
        .map(|multiple| (multiple * step) as u32);
    for x in ticks.clone().map(|tick| renderer.position_to_x(tick)) {
        scene.draw_line(
            (x, HEADER_HEIGHT),
            (x, viewport.height),
            Stroke::solid(Color::GridLine, 1.0),
        );
    }
    let is_linear_scan = !state.replay.capabilities().has_graph();
    if let Some(x) =
        state.point().filter(|_| is_linear_scan).map(|point| renderer.point_to_x(point))
    {
        scene.draw_line(
            (x, HEADER_HEIGHT),
            (x, viewport.height),
            Stroke::solid(Color::CurrentLine, 2.0),
        );
    }
    // Values are numbered in the order of their lines.
    let get_value_row =
        |index: u32| renderer.get_row_rect(exercise.spans[Value::from_u32(index)].line);
    let (mut low, mut high) = (0, function.values().len() as u32);
    while low < high {
        let middle = low.midpoint(high);
        if get_value_row(middle).bottom() < HEADER_HEIGHT {
            low = middle + 1
        } else {
            high = middle
        }
    }
    let visible_indices = (low..function.values().len() as u32)
        .take_while(|&index| get_value_row(index).y < viewport.height);
    visible_indices.for_each(|index| {
        renderer.draw_interval(Value::from_u32(index), get_value_row(index), focus, &mut scene)
    });

    scene.fill_rect(Rect::new(0.0, 0.0, viewport.width, HEADER_HEIGHT), 0.0, Color::Background);
    scene.draw_line(
        (0.0, HEADER_HEIGHT),
        (viewport.width, HEADER_HEIGHT),
        Stroke::solid(Color::GridLine, 1.0),
    );
    scene.draw_text(Text::heading("Positions", (renderer.position_to_x(first) - 4.0, 18.0)));
    for tick in ticks {
        scene.draw_text(
            Text::code(tick.to_string(), (renderer.position_to_x(tick), 43.0), Color::Muted)
                .with_size(11.0)
                .centered(),
        );
    }
    scene
}

impl ExerciseRenderer<'_> {
    fn get_row_rect(&self, line: u32) -> Rect {
        let Viewport { top_row, row_height, width, .. } = self.viewport;
        Rect::new(
            0.0,
            HEADER_HEIGHT + (axis::line_to_row(line) - top_row) * row_height,
            width,
            row_height,
        )
    }

    fn position_to_x(&self, position: u32) -> f64 {
        self.viewport.text_width + MARGIN + f64::from(position - self.first_position) * self.scale
    }

    fn point_to_x(&self, point: Point) -> f64 {
        self.position_to_x(self.exercise.positions[self.exercise.get_position_index(point)])
    }

    fn draw_interval(&self, value: Value, row: Rect, focus: Option<Selection>, scene: &mut Scene) {
        let compiled = self.state.replay.compiled();
        let (intervals, y) = (&compiled.analysis.intervals, row.center().1);
        let Some(extent) = intervals.extent(value) else { return };
        let build_bar_rect =
            |from: f64, to: f64| Rect::new(from, y - 7.0, (to - from).max(3.0), 14.0);
        let extent_rect =
            build_bar_rect(self.point_to_x(extent.first), self.point_to_x(extent.last));
        scene.draw_line(
            (extent_rect.x, y),
            (extent_rect.right(), y),
            Stroke::dotted(Color::Outline, 1.5),
        );
        let mut locations = Vec::new();
        for &live_range in &intervals.ranges[value] {
            for (Range { first, last }, location) in
                self.state.compute_location_ranges(value, live_range)
            {
                let rect = build_bar_rect(
                    self.point_to_x(first),
                    self.point_to_x(if last < live_range.last { last.next() } else { last }),
                );
                match location {
                    LocationState::Register(register) => {
                        scene.fill_rect(rect, 3.0, Color::Register(register))
                    }
                    LocationState::Stack => {
                        scene.fill_rect(rect, 3.0, Color::Hatch);
                        scene.stroke_rect(rect, 3.0, Stroke::solid(Color::Outline, 1.0));
                    }
                    _ => scene.draw_box(
                        rect,
                        3.0,
                        Color::Background,
                        Stroke::solid(Color::Outline, 1.3),
                    ),
                }
                locations.extend((!locations.contains(&location)).then_some(location));
            }
            let has_closed_ends = intervals.numbering == crate::analysis::Numbering::DefsAtUses;
            if has_closed_ends || Exercise::is_closed_end(live_range.last) {
                let x = self.point_to_x(live_range.last);
                scene.draw_line((x, y - 9.0), (x, y + 9.0), Stroke::solid(Color::Text, 2.5));
            }
        }
        for use_position in
            intervals.uses[value].iter().filter(|use_position| use_position.needs_register())
        {
            let dot = Rect::from_center((self.point_to_x(use_position.point), y), 8.0, 8.0);
            scene.draw_box(dot, 4.0, Color::Background, Stroke::solid(Color::Text, 1.3));
        }
        if let Some(conflict) = self.state.conflict().filter(|conflict| conflict.involves(value)) {
            let Range { first, last } = conflict.path[0];
            let overlap = build_bar_rect(self.point_to_x(first), self.point_to_x(last));
            scene.stroke_rect(overlap.inflate(3.0), 5.0, Stroke::solid(Color::Danger, 2.5));
        }
        if focus == Some(Selection::Value(value)) {
            scene.stroke_rect(extent_rect.inflate(2.5), 5.0, Stroke::solid(Color::Text, 1.3));
        }
        scene.add_hit_region(extent_rect.inflate(3.0), Selection::Value(value));
        let (result, color) = match locations[..] {
            [LocationState::Register(register)] => {
                (compiled.machine.register_name(register), Color::Register(register))
            }
            [LocationState::Stack] => ("spilled", Color::Text),
            [LocationState::Undecided] => return,
            _ => ("split", Color::Muted),
        };
        if !self.viewport.is_label_visible(y) {
            return;
        }
        scene.draw_text(
            Text::code(result, (row.right() - 12.0, y), color)
                .with_bold(true)
                .with_align(Align::End),
        );
    }
}
