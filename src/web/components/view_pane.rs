//! The pane beside the editor: a registered view, its table, or the running machine.

use yew::prelude::*;

use super::canvas::Canvas;
use super::canvas_view::CanvasView;
use super::expandable_list::{EXPANSION_COUNT, render_more_button};
use super::listing;
use super::step_context::StepContext;
use crate::app::machine_diagram;
use crate::app::state::CowRc;
use crate::app::state::layout::LayoutPreferences;
use crate::app::state::run::RunState;
use crate::app::teaching::manual_coloring::ManualColoring;
use crate::scene::{DEFAULT_TABLE_LIMIT, Layout, LayoutOverrides, Rect, Table, TableCell, View};

#[derive(Clone, Properties, PartialEq)]
pub struct ViewProps {
    pub context: StepContext,
    pub view: &'static View,
    pub shows_table: bool,
    pub overrides: LayoutOverrides,
    pub cursor_line: u32,
    pub preferences: LayoutPreferences,
    /// Drawn instead of the view.
    pub manual_coloring: Option<CowRc<ManualColoring>>,
}

impl ViewProps {
    /// Identifies one view of one function, to which a zoom and a scroll position belong.
    pub fn format_key(&self) -> String {
        format!("{} {}", self.view.name, self.context.model.replay.function().name)
    }
}

#[component]
pub fn ViewPane(props: &ViewProps) -> Html {
    let ViewProps { context, view, .. } = props;
    let table_limit = use_state(|| DEFAULT_TABLE_LIMIT);
    let view_model = match context.model.views.get_model(view, &context.model.replay) {
        Ok(view_model) => view_model,
        Err(message) => return html! { <p class="beside empty">{ message }</p> },
    };
    let step_state = context.step_state();
    if props.shows_table {
        let table = view_model.build_table(&step_state, *table_limit);
        let on_expand = Callback::from(move |()| table_limit.set(*table_limit + EXPANSION_COUNT));
        return render_table(&table, context.step, &on_expand);
    }
    if view.layout == Layout::Listing {
        return listing::render_listing(context);
    }
    html! { <CanvasView key={props.format_key()} ..props.clone() /> }
}

fn render_table(table: &Table, step: usize, on_expand: &Callback<()>) -> Html {
    let caption = format!("{}, at step {}", table.describe_window(), step + 1);
    let render_cell = |TableCell { text, omitted_count }: &TableCell| {
        html! { <td>{ text }{ render_more_button(*omitted_count, on_expand) }</td> }
    };
    let render_row = |cells: &Vec<TableCell>| {
        html! {
            <tr><th scope="row">{ &cells[0].text }</th>{ for cells[1..].iter().map(render_cell) }</tr>
        }
    };
    html! {
        <div class="beside as-table" tabindex="0">
            <table>
                <caption>{ caption }</caption>
                <tr>{ for table.headings.iter().map(|&heading| html! { <th scope="col">{ heading }</th> }) }</tr>
                { for table.rows.iter().map(render_row) }
            </table>
            { render_more_button(table.row_count - table.rows.len(), on_expand) }
        </div>
    }
}

#[derive(Properties, PartialEq)]
pub struct RunProps {
    pub context: StepContext,
    pub run: RunState,
}

#[component]
pub fn MachinePane(RunProps { context, run }: &RunProps) -> Html {
    let shows_floats = context.model.has_floats();
    let report = run.report().cloned();
    let stage = run.stage;
    let draw = move |origin| match &report {
        Some(report) => machine_diagram::draw_machine(report, stage, origin, shows_floats),
        None => Default::default(),
    };
    let (_, extent) = draw((0.0, 0.0));
    html! {
        <>
            { listing::render_running_code(context, run.report()) }
            <Canvas
                class="beside"
                label="The registers, frames and heap of the running program"
                draw={Callback::from(move |viewport: Rect| draw((viewport.x, viewport.y)).0)}
                {extent}
            />
        </>
    }
}
