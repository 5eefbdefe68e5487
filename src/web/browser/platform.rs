//! Bindings to `www/platform.ts`, and queries about the browser environment.

use gloo::utils::{document, document_element, history, window};
use wasm_bindgen::prelude::*;
use web_sys::{Element, Event};

use crate::app::state::history::{LaunchOptions, Location};
use crate::target::Target;

/// Fired on the window when the theme or the zoom may have changed.
pub const APPEARANCE_EVENT: &str = "appearance-change";

#[wasm_bindgen(js_namespace = regscope)]
extern "C" {
    pub async fn pack(text: &str) -> JsValue;

    #[wasm_bindgen(catch)]
    pub async fn unpack(packed: &str) -> Result<JsValue, JsValue>;

    #[wasm_bindgen(catch)]
    pub async fn copy(text: &str) -> Result<(), JsValue>;

    /// `content` is a string or a canvas.
    pub fn download(name: &str, content: &JsValue);

    #[wasm_bindgen(js_name = animateSetMembers)]
    pub fn animate_set_members(sets: &Element);

    pub fn watch(on_change: JsValue, on_error: JsValue);

    #[wasm_bindgen(catch, js_name = writeText)]
    pub async fn write_text(key: &str, text: &str) -> Result<(), JsValue>;

    #[wasm_bindgen(catch, js_name = readText)]
    pub async fn read_text(key: &str) -> Result<JsValue, JsValue>;

    #[wasm_bindgen(catch, js_name = deleteTexts)]
    pub async fn delete_texts(end_key: &str, used_keys: Vec<String>) -> Result<(), JsValue>;
}

fn get_root_style(property: &str) -> Option<String> {
    window().get_computed_style(&document_element()).ok()??.get_property_value(property).ok()
}

/// The root font size divided by 16 px, the size that scenes and row heights assume.
pub fn get_zoom() -> f64 {
    get_root_style("font-size").map_or(1.0, |size| js_sys::parse_float(&size) / 16.0)
}

pub fn is_dark_theme() -> bool {
    get_root_style("color-scheme").as_deref() == Some("dark")
}

pub fn prefers_reduced_motion() -> bool {
    matches!(window().match_media("(prefers-reduced-motion)"), Ok(Some(query)) if query.matches())
}

pub fn get_url() -> String {
    window().location().href().unwrap_or_default()
}

pub fn read_location() -> Location {
    Location {
        fragment: window().location().hash().unwrap_or_default(),
        entry_id: history().state().ok().and_then(|state| state.as_string()),
    }
}

pub fn set_entry_id(id: &str) {
    let _ = history().replace_state(&id.into(), "");
}

pub fn set_fragment(fragment: &str) {
    let mut url = get_url();
    url.replace_range(url.find('#').unwrap_or(url.len()).., fragment);
    let entry_id = history().state().unwrap_or(JsValue::NULL);
    let _ = history().replace_state_with_url(&entry_id, "", Some(&url));
}

pub fn read_launch_options() -> LaunchOptions {
    let query = window().location().search().unwrap_or_default();
    let has_parameter =
        |expected: &str| query.split(['?', '&']).any(|parameter| parameter == expected);
    LaunchOptions {
        location: read_location(),
        is_embedded: has_parameter("embed"),
        is_watching: has_parameter("watch"),
        target: Target::ALL
            .into_iter()
            .find(|target| has_parameter(&format!("target={}", target.name()))),
    }
}

/// Sets or removes an attribute of the root element that the style sheets select on.
pub fn set_appearance(attribute: &str, value: Option<&str>) {
    let _ = match value {
        Some(value) => document_element().set_attribute(attribute, value),
        None => document_element().remove_attribute(attribute),
    };
    dispatch_appearance_event();
}

pub fn dispatch_appearance_event() {
    if let Ok(event) = Event::new(APPEARANCE_EVENT) {
        let _ = window().dispatch_event(&event);
    }
}

pub fn set_fullscreen(is_enabled: bool) {
    if is_enabled {
        let _ = document_element().request_fullscreen();
    } else if document().fullscreen_element().is_some() {
        document().exit_fullscreen();
    }
}
