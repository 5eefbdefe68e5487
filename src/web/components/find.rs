//! The Find tab: search, "Run to" conditions and the view filter.

use std::rc::Rc;

use yew::prelude::*;

use super::expandable_list::ExpandableList;
use super::step_context::StepContext;
use super::widgets::{get_input_value, render_button, render_card};
use crate::app::state::CowRc;
use crate::app::state::debugger::{DebugAction, Debugger, Direction, FoldAction, StopCondition};
use crate::app::state::debugger_cache::DebuggerCache;
use crate::ir::Value;
use crate::replay::Selection;
use crate::replay::search::{SearchEntry, SearchItem};
use crate::replay::step_index::StepFilter;
use crate::support::text_format::format_count;

const INITIAL_RESULT_COUNT: usize = 50;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub context: StepContext,
    pub debugger: CowRc<Debugger>,
    pub cache: CowRc<DebuggerCache>,
    /// Shown below the stop conditions.
    pub step_card: Html,
}

impl Props {
    /// `None` if the cursor is outside the function.
    fn get_cursor_line(&self) -> Option<u32> {
        let line = self.debugger.cursor_line;
        self.context.model.contains_line(line).then_some(line)
    }
}

#[component]
pub fn FindCards(props: &Props) -> Html {
    html! {
        <>
            { render_search_card(props) }
            { render_run_to_card(props) }
            { props.step_card.clone() }
            if props.context.model.replay.function().exercise.is_none() {
                { render_view_filter_card(props) }
            }
        </>
    }
}

fn render_search_card(Props { context, debugger, cache, .. }: &Props) -> Html {
    let query = &debugger.query;
    let results = (!query.trim().is_empty()).then(|| cache.search(query));
    let first_entry = results.as_ref().and_then(|results| results.first());
    let first_result_action = first_entry.map(|entry| build_select_action(context, entry));
    let dispatch = context.dispatch.clone();
    let onkeydown = move |event: KeyboardEvent| {
        if let Some(action) = &first_result_action
            && event.key() == "Enter"
        {
            dispatch.send(action.clone());
        }
    };
    let oninput =
        context.dispatch.map(|event: InputEvent| DebugAction::Search(get_input_value(event)));
    let label = "Search values, blocks and instructions";
    html! {
        <section class="card search">
            <input type="search" aria-label={label} placeholder={label} value={query.clone()} {oninput} {onkeydown} />
            if let Some(results) = results {
                <div data-testid="found">{ render_results(context, results) }</div>
            }
        </section>
    }
}

fn build_select_action(context: &StepContext, entry: &SearchEntry) -> DebugAction {
    let selection = match entry.item {
        SearchItem::Value(value) => Some(Selection::Value(value)),
        _ => context.selection,
    };
    DebugAction::Select { selection, line: Some(entry.line) }
}

fn render_results(context: &StepContext, results: Rc<Vec<Rc<SearchEntry>>>) -> Html {
    let count = results.len();
    if count == 0 {
        return html! { <p class="quiet">{ "Nothing in this function matches." }</p> };
    }
    let context = context.clone();
    let render_entry = move |entry: &Rc<SearchEntry>| {
        let kind = match entry.item {
            SearchItem::Value(_) => "value, ",
            SearchItem::Block(_) => "block, ",
            SearchItem::Instruction => "",
        };
        html! {
            <button class="ranked" onclick={context.dispatch.bind(build_select_action(&context, entry))}>
                <code>{ &entry.text }</code><small>{ format!("{kind}line {}", entry.line) }</small>
            </button>
        }
    };
    let render = move |count: usize| results[..count].iter().map(&render_entry).collect::<Html>();
    html! { <ExpandableList {count} initial_count={INITIAL_RESULT_COUNT} {render} /> }
}

fn render_run_to_card(props: &Props) -> Html {
    let Props { context, debugger, cache, .. } = props;
    let model = &context.model;
    let mut rows = Vec::new();
    let mut add_row = |label: &str, filter| {
        let count = format_count(cache.step_index().get_matching_steps(filter).len(), "step");
        rows.push(render_stop_condition_row(props, label, count, StopCondition::Matching(filter)));
    };
    match context.selection {
        Some(Selection::Value(value)) => {
            add_row(&model.format_plain(value), StepFilter::Value(value));
        }
        Some(Selection::Register(register)) => {
            add_row(&model.format_plain(register), StepFilter::Register(register));
        }
        _ => {}
    }
    if let Some(line) = props.get_cursor_line() {
        add_row(&format!("line {line}, at the cursor"), StepFilter::Line(line));
    }
    add_row("a spill", StepFilter::Spill);
    add_row("a split", StepFilter::Split);
    if model.replay.capabilities().has_graph() {
        add_row("a failed coalesce", StepFilter::FailedCoalesce);
    }
    let line_count = format_count(debugger.breakpoints.len(), "line");
    rows.push(render_stop_condition_row(
        props,
        "a breakpoint",
        line_count,
        StopCondition::Breakpoint,
    ));
    let content = html! {
        <div data-testid="stops">
            { for rows }
            <p class="hint">
                { "Click a line number for a breakpoint, or a value or register to follow it. " }
                { "N repeats a run, and P goes back. " }
                if !debugger.breakpoints.is_empty() {
                    <button class="to-step" onclick={context.dispatch.bind(DebugAction::ClearBreakpoints)}>
                        { "Clear breakpoints" }
                    </button>
                }
            </p>
        </div>
    };
    render_card("Run to", "", content)
}

fn render_stop_condition_row(
    props: &Props,
    label: &str,
    count: String,
    condition: StopCondition,
) -> Html {
    let Props { context, debugger, .. } = props;
    let render_arrow = |direction, prefix: &str, arrow: &str| {
        let disabled = debugger.find_stop_step(context.step, condition, direction).is_none();
        let onclick = context.dispatch.bind(DebugAction::RunTo(condition, direction));
        html! { <button aria-label={format!("{prefix} {label}")} {onclick} {disabled}>{ arrow }</button> }
    };
    html! {
        <div class="stop">
            <span>{ label }</span>
            <small>{ count }</small>
            { render_arrow(Direction::Backward, "Back to", "←") }
            { render_arrow(Direction::Forward, "Forward to", "→") }
        </div>
    }
}

fn render_view_filter_card(props: &Props) -> Html {
    let StepContext { model, selection, dispatch, .. } = &props.context;
    let render_fold =
        |label: &str, action| render_button(dispatch, label, DebugAction::Fold(action).into());
    let render_value = |label: String, value: Value| {
        render_button(dispatch, &label, DebugAction::ToggleVisibleValue(value).into())
    };
    let filter = &props.debugger.view_filter;
    let visible_values = &filter.visible_values;
    let selected_value =
        if let Some(Selection::Value(value)) = *selection { Some(value) } else { None };
    let content = html! {
        <>
            <div class="actions small" data-testid="folding">
                { "Fold" }
                if let Some(line) = props.get_cursor_line() {
                    { render_fold("the cursor's block", FoldAction::Toggle(line)) }
                }
                { render_fold("all", FoldAction::All) }
                if let Some(value) = selected_value {
                    { render_fold(&format!("all without {}", model.format_plain(value)), FoldAction::AllNotReferencing(value)) }
                }
                if filter.fold_count() > 0 {
                    { render_fold("none", FoldAction::None) }
                }
            </div>
            <div class="actions small" data-testid="chosen">
                { "Show only" }
                { for visible_values.iter().map(|&value| render_value(format!("{} ×", model.format_plain(value)), value)) }
                if let Some(value) = selected_value.filter(|value| !visible_values.contains(value)) {
                    { render_value(format!("+ {}", model.format_plain(value)), value) }
                }
                if !visible_values.is_empty() {
                    { render_button(dispatch, "Show all", DebugAction::ShowAllValues.into()) }
                } else if selected_value.is_none() {
                    <span class="quiet">{ "what you select and add here" }</span>
                }
            </div>
        </>
    };
    render_card("Hide", "", content)
}
