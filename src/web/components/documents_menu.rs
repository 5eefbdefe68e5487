//! The menu of examples and drafts.

use std::rc::Rc;

use wasm_bindgen::JsValue;
use web_sys::HtmlInputElement;
use yew::prelude::*;

use super::widgets::{get_input_value, render_menu, render_menu_item};
use crate::app::examples::{EXAMPLES, Example};
use crate::app::state::document::DocumentAction;
use crate::app::state::drafts::{DocumentSource, DraftSummary};
use crate::app::state::ui::Menu;
use crate::support::text_format::format_count;
use crate::web::browser::Dispatch;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub is_open: bool,
    /// The open document.
    pub source: DocumentSource,
    pub drafts: Rc<[DraftSummary]>,
    pub dispatch: Dispatch,
}

#[component]
pub fn DocumentsMenu(props: &Props) -> Html {
    let content = props.is_open.then(|| render_content(props));
    render_menu(&props.dispatch, Menu::Documents, "Examples", content)
}

fn render_content(Props { source: current_source, drafts, dispatch, .. }: &Props) -> Html {
    let render_example = |example: &Example| {
        let source = DocumentSource::Example(example.file.to_owned());
        let is_current = source == *current_source;
        let action = DocumentAction::Open(source).into();
        render_menu_item(dispatch, example.title, example.summary, is_current, action)
    };
    let render_draft = |draft: &DraftSummary| {
        let is_current = matches!(current_source, DocumentSource::Draft(id) if *id == draft.id);
        html! { <DraftRow key={draft.id.clone()} draft={draft.clone()} {is_current} dispatch={dispatch.clone()} /> }
    };
    let open_blank_action = DocumentAction::OpenBlank.into();
    html! {
        <div class="menu-columns">
            <div class="examples"><h2>{ "Examples" }</h2>{ for EXAMPLES.iter().map(render_example) }</div>
            <div>
                <h2>{ "Your drafts" }</h2>
                { render_menu_item(dispatch, "New", "An empty text, for any notation", false, open_blank_action) }
                { for drafts.iter().map(render_draft) }
            </div>
        </div>
    }
}

#[derive(Properties, PartialEq)]
struct DraftProps {
    draft: DraftSummary,
    is_current: bool,
    dispatch: Dispatch,
}

#[component]
fn DraftRow(DraftProps { draft, is_current, dispatch }: &DraftProps) -> Html {
    let is_renaming = use_state(|| false);
    let input = use_node_ref();
    use_effect_with((*is_renaming, input.clone(), draft.name.clone()), |(_, input, name)| {
        if let Some(input) = input.cast::<HtmlInputElement>() {
            input.set_value(name);
            let _ = input.focus();
            input.select();
        }
    });
    let set_renaming = {
        let is_renaming = is_renaming.clone();
        Callback::from(move |value| is_renaming.set(value))
    };
    if *is_renaming {
        let id = draft.id.clone();
        let onchange = dispatch.map(move |event: Event| DocumentAction::RenameDraft {
            id: id.clone(),
            name: get_input_value(event),
        });
        let onblur = set_renaming.reform(|_| false);
        // Leaving the field reports the change, and ends the renaming.
        let onkeydown = |event: KeyboardEvent| {
            if event.key() == "Enter" {
                let _ = event.target_unchecked_into::<HtmlInputElement>().blur();
            }
        };
        return html! {
            <div class="draft"><input ref={input} aria-label="Name of the draft" {onchange} {onblur} {onkeydown} /></div>
        };
    }
    let date = js_sys::Date::new(&draft.saved_at.into());
    let date = date.to_locale_string("default", &JsValue::UNDEFINED);
    let summary = format!("{}, {date}", format_count(draft.line_count, "line"));
    let open_action = DocumentAction::Open(DocumentSource::Draft(draft.id.clone()));
    let delete_action = DocumentAction::DeleteDraft(draft.id.clone());
    html! {
        <div class="draft">
            { render_menu_item(dispatch, &draft.name, &summary, *is_current, open_action.into()) }
            <button aria-label={format!("Rename {}", draft.name)} onclick={set_renaming.reform(|_| true)}>
                { "Rename" }
            </button>
            if !is_current {
                <button aria-label={format!("Delete {}", draft.name)} onclick={dispatch.bind(delete_action)}>{ "×" }</button>
            }
        </div>
    }
}
