//! The bar below the picture: its legend and its controls.

use yew::prelude::*;

use super::main_pane::Props;
use super::step_context::StepContext;
use super::widgets::render_button;
use crate::app::machine_diagram;
use crate::app::pane_layout::Zoom;
use crate::app::state::layout::LayoutAction;
use crate::app::state::source::allows_spill_code;
use crate::app::state::ui::UiAction;
use crate::scene::{LegendEntry, interference};

pub fn render_legend_bar(props: &Props, text_scale: f64) -> Html {
    let Props { session, analysis, context, ui, dispatch, .. } = props;
    let render_zoom = |label: &'static str, text: &'static str, zoom: Zoom| {
        html! { <button class="zoom" aria-label={label} title={label} onclick={dispatch.bind(LayoutAction::ZoomText(zoom))}>{ text }</button> }
    };
    let table_label = if ui.display.shows_table { "As a picture" } else { "As a table" };
    html! {
        <div class="legend">
            <p class="legend-entries">{ context.as_ref().map(|context| render_legend(props, context)) }</p>
            if !session.mode.is_run() {
                <div class="picture-controls">
                    if analysis.source_kind().is_program() && allows_spill_code(session, analysis) {
                        <label>
                            <input
                                type="checkbox"
                                checked={!ui.display.hides_spill_code}
                                onchange={dispatch.bind(UiAction::ToggleSpillCode)}
                            />
                            { "Spill code" }
                        </label>
                    }
                    // A view in its own pane has its own zoom.
                    if props.is_view_line_aligned() {
                        { render_zoom("Zoom out", "−", Zoom::from_adjacent_scale(text_scale, false)) }
                        { render_zoom("Fit", "Fit", Zoom::Fit) }
                        { render_zoom("Zoom in", "+", Zoom::from_adjacent_scale(text_scale, true)) }
                    }
                    { render_button(dispatch, table_label, UiAction::ToggleTable.into()) }
                </div>
            }
        </div>
    }
}

/// A description of the focused entity covers the entries, so that the bar keeps its height.
fn render_legend(props: &Props, context: &StepContext) -> Html {
    let step_state = context.step_state();
    let description = context.focus().and_then(|focus| step_state.describe_selection(focus));
    let entries = if props.session.mode.is_run() {
        machine_diagram::LEGEND
    } else if props.manual_coloring().is_some() {
        interference::MANUAL_LEGEND
    } else {
        (props.view.legend)(&step_state)
    };
    let render_entry = |entry: &LegendEntry| {
        html! { <span><i class={classes!("key", entry.symbol.css_class())} />{ entry.label }</span> }
    };
    html! {
        <>
            { for entries.iter().map(render_entry) }
            if let Some(description) = description {
                <span class="description">{ context.render_rich_text(&description) }</span>
            }
        </>
    }
}
