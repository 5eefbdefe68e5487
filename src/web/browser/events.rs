//! Window-level event listeners: keyboard shortcuts, file drops and page unload.

use std::cell::Cell;
use std::rc::Rc;

use gloo::events::{EventListener, EventListenerOptions};
use gloo::utils::window;
use wasm_bindgen::JsCast;
use web_sys::{DataTransfer, DragEvent, Element, Event, HtmlElement, KeyboardEvent, MouseEvent};

use super::{Dispatch, Editor, platform};
use crate::app::state::debugger::{DebugAction, Direction};
use crate::app::state::document::DocumentAction;
use crate::app::state::navigation::Navigation;
use crate::app::state::ui::{Menu, UiAction};
use crate::app::state::{self, Action};

pub fn add_listeners(
    dispatch: &Dispatch,
    editor: Editor,
    should_warn_on_unload: Rc<Cell<bool>>,
) -> Vec<EventListener> {
    let mut listeners = vec![
        add_listener("keydown", dispatch, |event, dispatch| {
            if let Some(action) = event.dyn_ref().and_then(map_key_to_action) {
                event.prevent_default();
                dispatch.send(action);
            }
        }),
        add_listener("click", dispatch, |event, _| {
            // Keys should control playback, and not activate the clicked button again.
            if let Some(button) = find_clicked_playback_button(event) {
                let _ = button.blur();
            }
        }),
        add_listener("dragover", dispatch, |event, _| {
            if get_data_transfer(event)
                .is_some_and(|data| data.types().includes(&"Files".into(), 0))
            {
                event.prevent_default();
            }
        }),
        add_listener("drop", dispatch, |event, dispatch| {
            if let Some(file) = get_data_transfer(event).and_then(|data| data.files()?.get(0)) {
                event.prevent_default();
                dispatch.read_file(file, |file| DocumentAction::OpenFile(file).into());
            }
        }),
        add_listener("beforeunload", dispatch, move |event, dispatch| {
            // The save runs first, because it decides whether there are unsaved edits.
            dispatch.send(state::Event::Suspend);
            if should_warn_on_unload.get() {
                event.prevent_default();
            }
        }),
        add_listener("visibilitychange", dispatch, |_, dispatch| {
            dispatch.send(state::Event::Suspend)
        }),
        add_listener("editor-marks", dispatch, move |_, dispatch| {
            dispatch.send(editor.read_marks());
        }),
        add_listener("popstate", dispatch, |_, dispatch| {
            dispatch.send(state::Event::Navigated(platform::read_location()));
        }),
    ];
    if let Ok(Some(query)) = window().match_media("(prefers-color-scheme: dark)") {
        listeners
            .push(EventListener::new(&query, "change", |_| platform::dispatch_appearance_event()));
    }
    listeners
}

fn add_listener(
    name: &'static str,
    dispatch: &Dispatch,
    handler: impl Fn(&Event, &Dispatch) + 'static,
) -> EventListener {
    let dispatch = dispatch.clone();
    let options = EventListenerOptions::enable_prevent_default();
    EventListener::new_with_options(&window(), name, options, move |event| {
        handler(event, &dispatch);
    })
}

fn get_data_transfer(event: &Event) -> Option<DataTransfer> {
    event.dyn_ref::<DragEvent>()?.data_transfer()
}

/// `None` if the keyboard activated the button.
fn find_clicked_playback_button(event: &Event) -> Option<HtmlElement> {
    let target = event.target()?.dyn_into::<Element>().ok()?;
    let button = target.closest(".tabs button, footer button").ok()??;
    (event.dyn_ref::<MouseEvent>()?.detail() > 0).then(|| button.unchecked_into())
}

/// While an input field has focus, only Escape and, in a presentation, the page keys are shortcuts.
fn map_key_to_action(event: &KeyboardEvent) -> Option<Action> {
    let target = event.target()?.dyn_into::<Element>().ok()?;
    let has_ancestor = |selector| target.closest(selector).is_ok_and(|ancestor| ancestor.is_some());
    let key = event.key();
    if key == "Escape" {
        return Some(UiAction::Dismiss.into());
    }
    let is_input_field = has_ancestor(
        "[contenteditable=true], select, textarea, input:not([type=checkbox], [type=range])",
    );
    let is_presentation_page_key = key.starts_with("Page") && has_ancestor("[data-present]");
    let has_modifier = event.ctrl_key() || event.meta_key() || event.alt_key();
    if is_input_field && !is_presentation_page_key || has_modifier {
        return None;
    }
    // A key that is held down stops at the result.
    let forward = if event.repeat() { Navigation::Forward } else { Navigation::ForwardWrapping };
    Some(match key.as_str() {
        // A focused splitter has handled these.
        "ArrowRight" | "ArrowLeft" if event.default_prevented() => return None,
        "ArrowRight" if event.shift_key() => Navigation::NextEvent.into(),
        "ArrowRight" => forward.into(),
        "ArrowLeft" => Navigation::Back.into(),
        "PageDown" => Action::TurnPage(forward),
        "PageUp" => Action::TurnPage(Navigation::Back),
        "Home" => Navigation::First.into(),
        "End" => Navigation::Last.into(),
        "b" | "B" if event.shift_key() => Navigation::PreviousBlock.into(),
        "b" | "B" => Navigation::NextBlock.into(),
        "n" | "N" => DebugAction::RepeatRunTo(Direction::Forward).into(),
        "p" | "P" => DebugAction::RepeatRunTo(Direction::Backward).into(),
        "?" => UiAction::ToggleMenu(Menu::Help).into(),
        " " if !has_ancestor("button, input, a") => Action::TogglePlayback,
        _ => return None,
    })
}
