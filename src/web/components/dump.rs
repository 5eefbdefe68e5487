//! The controls and cards of an open dump.

use web_sys::HtmlInputElement;
use yew::prelude::*;

use super::expandable_list::ExpandableList;
use super::sets::SetsCard;
use super::step_context::StepContext;
use super::widgets::{get_input_value, render_button, render_card};
use crate::app::state::CowRc;
use crate::app::state::dump::{DumpAction, DumpState};
use crate::import::dump::Conflict;
use crate::replay::Selection;
use crate::support::text_format::format_count;
use crate::web::browser::Dispatch;

/// A card lists at most this many conflicts, or intervals of a value.
const INITIAL_ITEM_COUNT: usize = 40;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub dump: CowRc<DumpState>,
    pub dispatch: Dispatch,
}

#[derive(Properties, PartialEq)]
pub struct CardProps {
    pub dump: CowRc<DumpState>,
    pub context: StepContext,
    pub step_card: Html,
}

/// The right side of the top bar. It never says "Checked", because the checker did not run.
#[component]
pub fn DumpVerdict(Props { dump, dispatch }: &Props) -> Html {
    let (class, text) = match dump.conflicts.len() {
        0 if dump.has_assignments => ("is-good", "No conflicts".to_owned()),
        0 => ("", "Nothing to check".to_owned()),
        count => ("is-bad", format_count(count, "conflict")),
    };
    let values = format_count(dump.phase().values.len(), "value");
    let locations = format_count(dump.phase().locations.len(), "location");
    html! {
        <>
            <span class="spacer" />
            <span class="stats" data-testid="stats">{ format!("{values} · {locations}") }</span>
            <span class={classes!("verdict", class)} data-testid="verdict" role="status">{ text }</span>
            { render_button(dispatch, "Close dump", DumpAction::Close.into()) }
        </>
    }
}

/// Replaces the tab bar.
#[component]
pub fn DumpPickers(Props { dump, dispatch }: &Props) -> Html {
    let compilations = &dump.file.compilations;
    let phases = &compilations[dump.compilation_index].phases;
    html! {
        <div class="tabs dump-pickers">
            <span class="document-name">
                { &dump.file_name }<small>{ dump.file.format.title() }</small>
            </span>
            <Picker
                label="Compilation"
                names={Vec::from_iter(compilations.iter().map(|compilation| compilation.name.clone()))}
                selected_index={dump.compilation_index}
                on_select={dispatch.map(DumpAction::SelectCompilation)}
            />
            <Picker
                label="Phase"
                names={Vec::from_iter(phases.iter().map(|phase| phase.name.clone()))}
                selected_index={dump.phase_index}
                on_select={dispatch.map(DumpAction::SelectPhase)}
            />
        </div>
    }
}

#[derive(Properties, PartialEq)]
struct PickerProps {
    label: &'static str,
    names: Vec<String>,
    selected_index: usize,
    on_select: Callback<usize>,
}

/// A `select` element that always shows `selected_index`, also after a choice that was rejected.
#[component]
fn Picker(PickerProps { label, names, selected_index, on_select }: &PickerProps) -> Html {
    let select = use_node_ref();
    let sync_selected_index = {
        let (select, value) = (select.clone(), selected_index.to_string());
        move || {
            if let Some(element) = select.cast::<HtmlInputElement>() {
                element.set_value(&value);
            }
        }
    };
    use_effect(sync_selected_index.clone());
    let on_select = on_select.clone();
    let onchange = move |event: Event| {
        let index = get_input_value(event).parse().unwrap_or(0);
        sync_selected_index();
        on_select.emit(index);
    };
    let render_option = |(index, name): (usize, &String)| {
        html! { <option value={index.to_string()}>{ format!("{}. {name}", index + 1) }</option> }
    };
    html! {
        <label>
            { *label }
            <select ref={select} aria-label={*label} {onchange}>
                { for names.iter().enumerate().map(render_option) }
            </select>
        </label>
    }
}

#[component]
pub fn DumpCards(CardProps { dump, context, step_card }: &CardProps) -> Html {
    let summary = html! {
        <p data-testid="dump-verdict">
            { &dump.check_summary }
            { " A dump records what the allocator decided, and not why, so no reasons are given." }
        </p>
    };
    html! {
        <>
            if !dump.conflicts.is_empty() {
                { render_card("Conflicts", "is-bad", render_conflicts(dump.clone(), context.clone())) }
            }
            { step_card.clone() }
            <SetsCard context={context.clone()} />
            { render_value_card(dump, context) }
            { render_card("What is known", "", summary) }
        </>
    }
}

fn render_conflicts(dump: CowRc<DumpState>, context: StepContext) -> Html {
    let count = dump.conflicts.len();
    let render = move |count: usize| {
        let render_conflict = |&conflict: &Conflict| {
            let onclick = context.dispatch.bind(DumpAction::GoToPosition(conflict.range.0));
            html! { <button class="problem" {onclick}><b>{ dump.phase().describe_conflict(conflict) }</b></button> }
        };
        dump.conflicts[..count].iter().map(render_conflict).collect::<Html>()
    };
    html! { <ExpandableList {count} initial_count={INITIAL_ITEM_COUNT} {render} /> }
}

/// Lists the intervals of the focused value, as the file has them.
fn render_value_card(dump: &CowRc<DumpState>, context: &StepContext) -> Html {
    let Some(Selection::Value(value)) = context.focus() else { return html! {} };
    let value_index = value.as_u32() as usize;
    let count = dump.intervals_by_value[value_index].len();
    let title =
        format!("{}: {}", dump.phase().values[value_index], format_count(count, "interval"));
    let (dump, dispatch) = (dump.clone(), context.dispatch.clone());
    let render = move |count: usize| {
        let phase = dump.phase();
        let render_row = |&index: &usize| {
            let interval = &phase.intervals[index];
            let location =
                phase.location(interval).map_or("no location", |location| &location.name);
            html! {
                <tr class="link" onclick={dispatch.bind(DumpAction::GoToPosition(interval.extent().0))}>
                    <td><code>{ location }</code></td>
                    <td>{ interval.format_ranges() }</td>
                </tr>
            }
        };
        let rows = dump.intervals_by_value[value_index][..count].iter().map(render_row);
        html! { <table data-testid="dump-value">{ for rows }</table> }
    };
    render_card(
        title,
        "step",
        html! { <ExpandableList {count} initial_count={INITIAL_ITEM_COUNT} {render} /> },
    )
}
