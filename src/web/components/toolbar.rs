//! The right side of the top bar: compare, share, export, present and help.

use yew::prelude::*;

use super::widgets::{
    get_input_value, render_button, render_menu, render_menu_item, render_toggle,
};
use crate::app::state::comparison::ComparisonAction;
use crate::app::state::export::ExportFormat;
use crate::app::state::ui::{Menu, ShareStatus, Theme, Ui, UiAction};
use crate::app::state::{Action, CowRc};
use crate::replay::glossary::TERMS;
use crate::web::browser::Dispatch;

const KEYBOARD_SHORTCUTS: &[(&str, &str)] = &[
    ("→ ←", "The next or previous step"),
    ("Page Down, Up", "The same, or in a lesson its next or previous page"),
    ("Home End", "The first or last step"),
    ("Shift →", "The next spill; in a run, the next collection"),
    ("b Shift+b", "In Liveness, the next or previous block"),
    ("n p", "The next or previous breakpoint"),
    ("Space", "Play or pause"),
    ("Tab", "Indent in the editor; after Escape, move to the next control"),
    ("Escape", "Leave the editor, a menu, a selection or a presentation"),
    ("?", "This list"),
];
const THEMES: [(&str, Theme); 3] =
    [("System", Theme::System), ("Light", Theme::Light), ("Dark", Theme::Dark)];

#[derive(Properties, PartialEq)]
pub struct Props {
    pub ui: CowRc<Ui>,
    pub is_comparing: bool,
    pub formats: &'static [ExportFormat],
    pub handout_range: [usize; 2],
    pub dispatch: Dispatch,
}

#[component]
pub fn Toolbar(props: &Props) -> Html {
    let Props { ui, dispatch, .. } = props;
    let export_content = (ui.menu == Some(Menu::Export)).then(|| render_export_menu(props));
    html! {
        <div class="tools collapsible">
            { render_toggle(dispatch, "Compare", props.is_comparing, ComparisonAction::Toggle.into()) }
            { render_share_button(dispatch, ui.share_status) }
            { render_menu(dispatch, Menu::Export, "Export", export_content) }
            { render_button(dispatch, "Present", UiAction::TogglePresenting.into()) }
            if !ui.is_header_hidden() {
                { render_help_menu(ui, dispatch) }
            }
        </div>
    }
}

pub fn render_share_button(dispatch: &Dispatch, status: Option<ShareStatus>) -> Html {
    let label = match status {
        None => "Share",
        Some(ShareStatus::Copied) => "Copied",
        Some(ShareStatus::InAddressBar) => "In the address",
    };
    html! {
        <button data-testid="share" title="Copy a link to this step" onclick={dispatch.bind(Action::Share)}>
            { label }
        </button>
    }
}

fn render_export_menu(Props { formats, handout_range, dispatch, .. }: &Props) -> Html {
    let render_format = |title, summary, format| {
        let action = Action::Export(format);
        formats.contains(&format).then(|| render_menu_item(dispatch, title, summary, false, action))
    };
    let render_bound = |label: &str, index: usize| {
        let range = *handout_range;
        let onchange = dispatch.map(move |event: Event| {
            let mut range = range;
            range[index] = get_input_value(event).parse().unwrap_or(1);
            UiAction::SetHandoutRange(range)
        });
        html! { <label>{ label }<input type="number" min="0" value={range[index].to_string()} {onchange} /></label> }
    };
    html! {
        <div class="menu-columns"><div>
            { render_format("SVG", "This view, at this step", ExportFormat::Svg) }
            { render_format("PNG", "The same, for slides", ExportFormat::Png) }
            { render_format("Handout", "This view at each of up to 200 steps, to print", ExportFormat::Handout) }
            if formats.contains(&ExportFormat::Handout) {
                <div class="range">{ render_bound("From step", 0) }{ render_bound("to", 1) }</div>
            }
            { render_format("Listing", "The allocated code", ExportFormat::Listing) }
            { render_format("JSON", "As the command line writes it", ExportFormat::Json) }
            { render_format("Text", "The program, as it is in the editor", ExportFormat::Text) }
        </div></div>
    }
}

pub fn render_help_menu(ui: &Ui, dispatch: &Dispatch) -> Html {
    let content = (ui.menu == Some(Menu::Help)).then(|| render_help(ui, dispatch));
    html! { <div class="help-menu">{ render_menu(dispatch, Menu::Help, "?", content) }</div> }
}

fn render_help(ui: &Ui, dispatch: &Dispatch) -> Html {
    let render_entry = |&(term, description): &(&str, &str)| {
        html! { <><dt>{ term }</dt><dd>{ description }</dd></> }
    };
    let render_theme = |(title, theme)| {
        render_toggle(dispatch, title, ui.theme == theme, UiAction::SetTheme(theme).into())
    };
    html! {
        <div class="help">
            <h2>{ "Keys" }</h2>
            <dl>{ for KEYBOARD_SHORTCUTS.iter().map(render_entry) }</dl>
            <h2>{ "Theme" }</h2>
            <div class="actions">{ for THEMES.map(render_theme) }</div>
            <h2>{ "Terms" }</h2>
            <dl>{ for TERMS.iter().map(render_entry) }</dl>
        </div>
    }
}
