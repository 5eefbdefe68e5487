//! The draggable edge between two panes.

use gloo::utils::document_element;
use web_sys::Element;
use yew::prelude::*;

use crate::app::state::layout::LayoutAction;
use crate::web::browser::Dispatch;
use crate::web::browser::platform::get_zoom;

/// In pixels at the default font size.
const PANEL_WIDTH: f64 = 360.0;
/// How far an arrow key moves the splitter, as a fraction of the parent's width.
const ARROW_KEY_STEP_FRACTION: f64 = 0.02;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub label: AttrValue,
    pub class: Classes,
    /// The current position, as a fraction of the parent's width.
    pub position: f64,
    /// The least and greatest position, as fractions of the parent's width.
    pub limits: (f64, f64),
    /// Receives the new position, or `None` to restore the default.
    pub on_move: Callback<Option<f64>>,
}

/// Converts a viewport x coordinate to a fraction of the width of the parent of `splitter`.
fn to_fraction(splitter: &Element, x: f64) -> Option<f64> {
    let parent = splitter.parent_element()?.get_bounding_client_rect();
    Some((x - parent.left()) / parent.width())
}

#[component]
pub fn Splitter(Props { label, class, position, limits, on_move }: &Props) -> Html {
    let (position, (min, max)) = (*position, *limits);
    let move_to = on_move
        .reform(move |fraction: Option<f64>| fraction.map(|fraction| fraction.clamp(min, max)));
    let onpointerdown = |event: PointerEvent| {
        event.prevent_default();
        _ = event.target_unchecked_into::<Element>().set_pointer_capture(event.pointer_id());
    };
    let drag_to = move_to.clone();
    let onpointermove = move |event: PointerEvent| {
        let splitter = event.target_unchecked_into::<Element>();
        if splitter.has_pointer_capture(event.pointer_id()) {
            drag_to.emit(to_fraction(&splitter, f64::from(event.client_x())));
        }
    };
    let onkeydown = move |event: KeyboardEvent| {
        let step = match event.key().as_str() {
            "ArrowLeft" => -ARROW_KEY_STEP_FRACTION,
            "ArrowRight" => ARROW_KEY_STEP_FRACTION,
            _ => return,
        };
        event.prevent_default();
        move_to.emit(Some(position + step));
    };
    html! {
        <div
            class={classes!("splitter", class.clone())}
            role="separator"
            aria-orientation="vertical"
            aria-label={label}
            aria-valuenow={format!("{:.0}", 100.0 * position)}
            title="Drag to resize. Double-click to reset."
            tabindex="0"
            {onpointerdown}
            {onpointermove}
            {onkeydown}
            ondblclick={on_move.reform(|_| None)}
        />
    }
}

#[derive(Properties, PartialEq)]
pub struct MainProps {
    /// The main pane and the side panel.
    pub children: Html,
    /// The splitter's position, as a fraction of the width, if the user has moved it.
    pub splitter_position: Option<f64>,
    pub dispatch: Dispatch,
}

/// The splitter's position for a side panel of the width that `base.css` gives it.
fn compute_default_position() -> f64 {
    1.0 - PANEL_WIDTH * get_zoom() / f64::from(document_element().client_width().max(1))
}

#[component]
pub fn ResizableMain(MainProps { children, splitter_position, dispatch }: &MainProps) -> Html {
    let style = splitter_position
        .map(|splitter_position| format!("--panel:{}%", 100.0 * (1.0 - splitter_position)));
    let position = splitter_position.unwrap_or_else(compute_default_position);
    let on_move = dispatch.map(LayoutAction::MovePanelSplitter);
    html! {
        <main {style}>
            { children.clone() }
            <Splitter label="Width of the side panel" class="before-panel" {position} limits={(0.4, 0.85)} {on_move} />
        </main>
    }
}
