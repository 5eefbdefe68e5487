//! The worker's entry point, and the counterpart of `browser::worker_client`.

use gloo::events::EventListener;
use js_sys::{Array, Uint8Array};
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{DedicatedWorkerGlobalScope, MessageEvent};

use crate::app::service::Service;

/// Posts `null` when it is ready, the bytes of each response, and the text of a panic.
pub fn serve_requests() {
    let get_global_scope = || js_sys::global().unchecked_into::<DedicatedWorkerGlobalScope>();
    std::panic::set_hook(Box::new(move |panic| {
        let _ = get_global_scope().post_message(&panic.to_string().into());
    }));
    let mut service = Service::default();
    let on_message = move |event: &web_sys::Event| {
        let request = serde_wasm_bindgen::from_value(event.unchecked_ref::<MessageEvent>().data());
        let response =
            service.handle_request(request.expect("the message must be a valid Request"));
        let bytes = postcard::to_vec(&response).expect("the response must be serializable");
        let bytes = Uint8Array::from(bytes.as_slice());
        let _ = get_global_scope().post_message_with_transfer(&bytes, &Array::of1(&bytes.buffer()));
    };
    EventListener::new(&get_global_scope(), "message", on_message).forget();
    let _ = get_global_scope().post_message(&JsValue::NULL);
}
