//! Stateless fragments of HTML that several panels use.

use web_sys::HtmlInputElement;
use yew::prelude::*;

use crate::app::state::Action;
use crate::app::state::document::LoadedFile;
use crate::app::state::ui::{Menu, UiAction};
use crate::scene::Color;
use crate::target::Register;
use crate::web::browser::Dispatch;

pub fn render_card(title: impl Into<Html>, class: &'static str, content: Html) -> Html {
    html! { <section class={classes!("card", class)}><h2>{ title.into() }</h2>{ content }</section> }
}

pub fn render_button(dispatch: &Dispatch, label: &str, action: Action) -> Html {
    html! { <button onclick={dispatch.bind(action)}>{ label }</button> }
}

pub fn render_toggle(dispatch: &Dispatch, label: &str, is_pressed: bool, action: Action) -> Html {
    html! {
        <button aria-pressed={is_pressed.to_string()} onclick={dispatch.bind(action)}>{ label }</button>
    }
}

/// The button of `menu` and, if the menu is open, a panel with its `content`.
pub fn render_menu(
    dispatch: &Dispatch,
    menu: Menu,
    label: impl Into<Html>,
    content: Option<Html>,
) -> Html {
    let tooltip = match menu {
        Menu::Documents => "Examples and drafts",
        Menu::Algorithm => "Algorithm",
        Menu::Machine => "Machine",
        Menu::Functions => "Function",
        Menu::Notation => "Notation",
        Menu::Learn => "Lessons and exercises",
        Menu::Export => "Export",
        Menu::Help => "Keys, theme and terms",
    };
    html! {
        <div class="menu">
            <button
                class="menu-button"
                title={tooltip}
                aria-expanded={content.is_some().to_string()}
                onclick={dispatch.bind(UiAction::ToggleMenu(menu))}
            >
                <span>{ label.into() }</span>
            </button>
            if let Some(content) = content {
                <div class="menu-backdrop" onclick={dispatch.bind(UiAction::Dismiss)} />
                <div class="menu-panel" role="group" aria-label={tooltip}>{ content }</div>
            }
        </div>
    }
}

pub fn render_menu_item(
    dispatch: &Dispatch,
    title: &str,
    summary: &str,
    is_current: bool,
    action: Action,
) -> Html {
    html! {
        <button class="choice" aria-current={is_current.to_string()} onclick={dispatch.bind(action)}>
            <b>{ title }</b>
            <small>{ summary }</small>
        </button>
    }
}

pub fn render_file_button(dispatch: &Dispatch, to_action: fn(LoadedFile) -> Action) -> Html {
    let dispatch = dispatch.clone();
    let onchange = move |event: Event| {
        let input: HtmlInputElement = event.target_unchecked_into();
        if let Some(file) = input.files().and_then(|files| files.get(0)) {
            // Otherwise choosing the same file again would fire no event.
            input.set_value("");
            dispatch.read_file(file, to_action);
        }
    };
    html! { <label class="button">{ "Open…" }<input type="file" class="unseen" {onchange} /></label> }
}

/// Renders the backtick-quoted spans of `message` as code.
pub fn render_inline_code(message: &str) -> Html {
    let render_span = |(index, text): (usize, &str)| match index % 2 {
        0 => text.into(),
        _ => html! { <code>{ text }</code> },
    };
    message.split('`').enumerate().map(render_span).collect()
}

/// The value of the `input`, `select` or `textarea` element that fired `event`.
pub fn get_input_value(event: impl TargetCast) -> String {
    event.target_unchecked_into::<HtmlInputElement>().value()
}

pub fn format_register_style(register: Register) -> String {
    let color = Color::Register(register);
    format!("--register:light-dark({},{})", color.css(), color.dark_css())
}

/// `row_height` is in pixels at the default font size.
pub fn format_height_style(row_count: usize, row_height: f64) -> String {
    format!("height:{}rem", row_count as f64 * row_height / 16.0)
}
