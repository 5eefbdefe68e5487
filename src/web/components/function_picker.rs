//! The menu that selects a function of the module.

use std::cmp::Reverse;
use std::rc::Rc;

use web_sys::HtmlElement;
use yew::prelude::*;

use super::virtual_list::VirtualList;
use super::widgets::{get_input_value, render_menu};
use crate::app::function_name::DisplayName;
use crate::app::state::analysis::Analysis;
use crate::app::state::ui::{FunctionOrder, Menu, Ui, UiAction};
use crate::app::state::{Action, CowRc};
use crate::web::browser::Dispatch;

const ORDERS: [(FunctionOrder, &str, &str); 3] = [
    (FunctionOrder::Source, "Function", "In the order of the text"),
    (FunctionOrder::Size, "Size", "The most instructions first"),
    (FunctionOrder::Spills, "Spills", "The most stores and reloads first"),
];
/// A name that does not fit is cut before this many characters at its end.
const SUFFIX_LENGTH: usize = 12;

#[derive(Clone, Properties, PartialEq)]
pub struct Props {
    pub selected_name: Option<String>,
    pub analysis: CowRc<Analysis>,
    pub ui: CowRc<Ui>,
    pub dispatch: Dispatch,
}

/// Renders nothing unless there are several functions.
#[component]
pub fn FunctionPicker(props: &Props) -> Html {
    let Props { selected_name, analysis, ui, dispatch } = props;
    let is_open = ui.menu == Some(Menu::Functions);
    let search_input = use_node_ref();
    use_effect_with((search_input.clone(), is_open), |(input, _)| {
        if let Some(input) = input.cast::<HtmlElement>() {
            let _ = input.focus();
        }
    });
    // Demangling every name is too slow for each edit, so it waits until the menu opens.
    let display_names = use_memo(is_open.then(|| Rc::clone(&analysis.functions)), |functions| {
        let summaries = functions.as_deref().unwrap_or_default();
        Vec::from_iter(summaries.iter().map(|summary| DisplayName::new(&summary.name)))
    });
    let function_count = analysis.functions.len();
    if function_count < 2 {
        return html! {};
    }
    let pending_count = analysis.iterate_uncounted_functions().count();
    let model_name = analysis.model.as_ref().map(|model| &model.replay.function().name);
    let name = selected_name.as_ref().or(model_name).map_or("Function", String::as_str);
    let label = render_name(&DisplayName::new(name));
    let content = is_open.then(|| render_content(props, display_names, search_input));
    html! {
        <>
            { render_menu(dispatch, Menu::Functions, label, content) }
            if pending_count > 0 && !analysis.is_outdated {
                <progress
                    aria-label="Functions allocated"
                    max={function_count.to_string()}
                    value={(function_count - pending_count).to_string()}
                />
            }
        </>
    }
}

/// The style sheet shortens only the first span, so that a long name is cut in the middle.
fn render_name(DisplayName { label, title }: &DisplayName) -> Html {
    let suffix_start =
        label.char_indices().nth_back(SUFFIX_LENGTH - 1).map_or(0, |(index, _)| index);
    let (prefix, suffix) = label.split_at(suffix_start);
    html! { <span class="function-name" title={title.clone()}><span>{ prefix }</span>{ suffix }</span> }
}

/// The indexes of the functions whose mangled or demangled names contain the lowercase `query`.
fn find_matches(
    analysis: &Analysis,
    display_names: &[DisplayName],
    query: &str,
    order: FunctionOrder,
) -> Vec<usize> {
    let functions = &analysis.functions;
    let mut matches: Vec<usize> = (0..functions.len()).collect();
    matches.retain(|&index| display_names[index].title.to_ascii_lowercase().contains(query));
    matches.sort_by_key(|&index| {
        Reverse(match order {
            FunctionOrder::Source => None,
            FunctionOrder::Size => Some(Some(functions[index].instruction_count)),
            FunctionOrder::Spills => {
                analysis.spill_counts.get(&functions[index].fingerprint).copied()
            }
        })
    });
    matches
}

/// Selects the function whose name is `query`, or else the first that matches it.
fn select_best_match(props: &Props, display_names: &[DisplayName], query: &str) {
    let query = query.trim().to_ascii_lowercase();
    let matches = find_matches(&props.analysis, display_names, &query, props.ui.function_order);
    let is_exact = |index: &&usize| {
        display_names[**index].label.trim_start_matches(['$', '@']).eq_ignore_ascii_case(&query)
    };
    if let Some(&index) = matches.iter().find(is_exact).or(matches.first()) {
        props.dispatch.send(Action::SelectFunction(props.analysis.functions[index].name.clone()));
    }
}

fn render_content(
    props: &Props,
    display_names: Rc<Vec<DisplayName>>,
    search_input: NodeRef,
) -> Html {
    let Props { analysis, ui, dispatch, .. } = props;
    let query = ui.function_query.trim().to_ascii_lowercase();
    let matches = find_matches(analysis, &display_names, &query, ui.function_order);
    let (key_props, key_names) = (props.clone(), Rc::clone(&display_names));
    let onkeydown = move |event: KeyboardEvent| {
        // The input may be ahead of the last render, so the query is read from it.
        if event.key() == "Enter" {
            select_best_match(&key_props, &key_names, &get_input_value(event));
        }
    };
    let render_order = |(order, title, tooltip): (FunctionOrder, &str, &'static str)| {
        let is_pressed = (ui.function_order == order).to_string();
        let onclick = dispatch.bind(UiAction::SortFunctions(order));
        html! { <button aria-pressed={is_pressed} title={tooltip} {onclick}>{ title }</button> }
    };
    let count = matches.len();
    let row_props = props.clone();
    let row = Callback::from(move |index: usize| {
        render_row(&row_props, matches[index], &display_names[matches[index]])
    });
    // A new key resets the scroll position.
    let key = format!("{:?}{}", ui.function_order, ui.function_query);
    html! {
        <div class="picker">
            <input
                ref={search_input}
                type="search"
                placeholder="Search"
                aria-label="Search functions"
                value={ui.function_query.clone()}
                oninput={dispatch.map(|event: InputEvent| UiAction::SearchFunctions(get_input_value(event)))}
                {onkeydown}
            />
            <div class="function sorts">{ for ORDERS.map(render_order) }</div>
            <VirtualList {key} label="Functions" {count} {row} row_height=26.0 />
        </div>
    }
}

fn render_row(
    Props { selected_name, analysis, dispatch, .. }: &Props,
    index: usize,
    display_name: &DisplayName,
) -> Html {
    let summary = &analysis.functions[index];
    let is_current = selected_name.as_ref() == Some(&summary.name);
    let spill_count = match analysis.spill_counts.get(&summary.fingerprint) {
        None => "…".to_owned(),
        Some(None) => "error".to_owned(),
        Some(Some(count)) => count.to_string(),
    };
    let onclick = dispatch.bind(Action::SelectFunction(summary.name.clone()));
    html! {
        <button class="function" aria-current={is_current.to_string()} {onclick}>
            <code>{ render_name(display_name) }</code>
            <span>{ summary.instruction_count }</span>
            <span>{ spill_count }</span>
        </button>
    }
}
