//! The page: Yew components and browser bindings. Its logic is in [`crate::app::state`].
//!
//! [`root::Root`] owns the state and passes each message to it. `browser` runs the resulting
//! effects, and `page` passes the parts of the state to the `components` that show them.

mod browser;
mod components;
mod page;
mod root;
mod worker;

use gloo::utils::{body, document};

pub fn start() {
    if web_sys::window().is_some() {
        std::panic::set_hook(Box::new(|panic| show_crash(&panic.to_string())));
        yew::Renderer::<root::Root>::new().render();
    } else {
        worker::serve_requests();
    }
}

/// Reports a panic directly through the DOM, because only the editor still works after one.
fn show_crash(error: &str) {
    gloo::console::error!(error);
    if let Ok(alert) = document().create_element("p") {
        alert.set_class_name("notice");
        alert.set_text_content(Some(&format!(
            "The page has a bug and has stopped. Copy your latest edits, then reload. ({error})"
        )));
        let _ = body().append_child(&alert);
    }
}
