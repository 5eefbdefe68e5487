//! Builds the figure that shows what the page does, in any mode.

use super::exercise::Exercise;
use super::function_model::FunctionModel;
use super::session::Mode;
use super::source::select_inserted_rows;
use super::{Host, State, comparison};
use crate::app::machine_diagram;
use crate::app::service::{GcStage, RunReport};
use crate::app::teaching::manual_coloring::ManualColoring;
use crate::replay::StepState;
use crate::scene::figure::{DEFAULT_SIZE, Figure, ViewOptions};
use crate::scene::output::{self, InsertedRow};
use crate::scene::{
    DEFAULT_TABLE_LIMIT, DrawRequest, LayoutOverrides, Rect, Scene, SourceText, ViewModel, columns,
    interference,
};

const COMPARISON_WIDTH: f64 = 1000.0;

/// The page's picture at the allocator's `step`. `None` if the view exceeds its size limit.
pub(super) fn build_step_figure(
    state: &State,
    host: &dyn Host,
    model: &FunctionModel,
    step: usize,
) -> Option<Figure> {
    let view = state.get_effective_view();
    let step_state = model.replay.at(step);
    let results = &state.analysis.comparison;
    let baseline = results.baseline_model().zip(results.find_baseline_step(model, step));
    let read_line = |number| host.read_line(number);
    let filter = &*state.debugger.view_filter;
    let inserted_rows = select_inserted_rows(&state.session, &state.analysis, &state.ui);
    let view_options = ViewOptions {
        selection: state.session.selection,
        filter,
        inserted_rows,
        overrides: &state.ui.display.overrides,
    };

    let mut figure = if state.ui.display.shows_table {
        build_table_figure(model.views.get_model(view, &model.replay).ok()?, &step_state)
    } else if let Mode::Exercise(Exercise::Coloring { graph, .. }) = &state.session.mode
        && view == &interference::VIEW
    {
        return build_coloring_figure(model, graph, &state.ui.display.overrides);
    } else if let Some((baseline, baseline_step)) = baseline
        && view == &columns::VIEW
    {
        let sides = [(&**baseline, baseline_step), (model, step)];
        let draw =
            |request: &DrawRequest| comparison::draw_sides(sides, &view_options.apply(request));
        SourceText { cache: &model.views, get_line: &read_line, inserted_rows, filter }
            .draw_with_view(&step_state, COMPARISON_WIDTH, draw)
            .with_legend((view.legend)(&step_state))
    } else {
        Figure::with_view_options(view, &model.views, &step_state, &read_line, view_options)
            .ok()?
            .with_legend((view.legend)(&step_state))
    };
    if let Some(selection) = state.session.selection
        && let Some(description) = step_state.describe_selection(selection)
    {
        figure = figure.with_caption("", &model.format_plain(description));
    }
    Some(match baseline {
        Some((baseline, baseline_step)) => figure
            .with_explanation("A. ", &baseline.replay.at(baseline_step))
            .with_explanation("B. ", &step_state),
        // The model of an incomplete answer is a computed allocation, which must not be explained.
        None if state.analysis.is_answer_incomplete() => figure,
        None => figure.with_explanation("", &step_state),
    })
}

fn build_table_figure(view_model: &dyn ViewModel, step_state: &StepState) -> Figure {
    let table = view_model.build_table(step_state, DEFAULT_TABLE_LIMIT);
    let mut rows = Vec::new();
    for row in &table.rows {
        rows.push(Vec::from_iter(row.iter().map(ToString::to_string)));
    }
    Figure::new(Scene::default(), (DEFAULT_SIZE.0, 0.0))
        .with_caption("", &table.describe_window())
        .with_table(table.headings, &rows)
}

fn build_coloring_figure(
    model: &FunctionModel,
    coloring: &ManualColoring,
    overrides: &LayoutOverrides,
) -> Option<Figure> {
    let graph = interference::get_graph(&model.views, &model.replay)?;
    let step_state = model.replay.at(coloring.step);
    let viewport = Rect::new(0.0, 0.0, DEFAULT_SIZE.0, DEFAULT_SIZE.1);
    let request = DrawRequest { overrides, ..DrawRequest::new(viewport) };
    let scene = graph.draw_manual_graph(&step_state, &request, &coloring.to_graph())?;
    let figure = Figure::new(scene, DEFAULT_SIZE).with_legend(interference::MANUAL_LEGEND);
    let names = coloring.stack.iter().rev().map(|&node| &*coloring.nodes[node].name);
    let body = match Vec::from_iter(names).join(" ") {
        stack if stack.is_empty() => "The select stack is empty.".to_owned(),
        stack => format!("Stack, from the top: {stack}"),
    };
    Some(figure.with_caption("Color it by hand", &body))
}

/// The running code beside the machine.
pub(super) fn build_run_figure(
    model: &FunctionModel,
    report: &RunReport,
    stage: GcStage,
) -> Figure {
    let next_index = report.get_highlighted_line_index();
    let mut rows = Vec::new();
    for (index, code, comment) in report.callee_code.iter().cloned() {
        rows.push(InsertedRow {
            code,
            comment,
            is_current: index == next_index,
            ..InsertedRow::default()
        });
    }
    if rows.is_empty()
        && let Some(listing) = output::get_listing(&model.views, &model.replay)
    {
        let row = listing.rows.partition_point(|row| row.index < next_index);
        rows = listing.build_excerpt(&model.replay, row..row + 1);
    }
    let (mut scene, (code_width, code_height)) = output::draw_code(&rows);
    let (machine, (width, height)) =
        machine_diagram::draw_machine(report, stage, (-code_width, 0.0), model.has_floats());
    scene.append(machine);
    let (title, body) = report.explain(stage);
    Figure::new(scene, (code_width + width, height.max(code_height)))
        .with_legend(machine_diagram::LEGEND)
        .with_caption(&title, &body)
}
