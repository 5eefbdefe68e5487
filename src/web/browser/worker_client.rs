//! The page's handle to the web worker. Dropping a [`WorkerClient`] terminates the worker.

use gloo::events::EventListener;
use js_sys::Uint8Array;
use serde::Serialize;
use serde_wasm_bindgen::Serializer;
use wasm_bindgen::prelude::*;
use web_sys::{ErrorEvent, MessageEvent, Worker};
use yew::Callback;

use crate::app::service::Request;
use crate::app::state::scheduler::WorkerEvent;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = regscope, js_name = startWorker)]
    fn start_worker(wasm: JsValue) -> Worker;
}

pub struct WorkerClient {
    worker: Worker,
    _listeners: [EventListener; 2],
}

impl WorkerClient {
    pub fn spawn(on_event: Callback<WorkerEvent>) -> Self {
        let worker = start_worker(wasm_bindgen::module());
        let on_failure = on_event.clone();
        let on_error = EventListener::new(&worker, "error", move |event| {
            let message = event.dyn_ref().map(ErrorEvent::message);
            on_failure
                .emit(WorkerEvent::Failure(message.unwrap_or("worker.js did not load".to_owned())));
        });
        let on_message = EventListener::new(&worker, "message", move |event| {
            on_event.emit(decode_message(event.unchecked_ref::<MessageEvent>().data()));
        });
        Self { worker, _listeners: [on_error, on_message] }
    }

    pub fn send(&self, request: &Request) {
        let request = request.serialize(&Serializer::json_compatible());
        let _ = self.worker.post_message(&request.expect("the request must be serializable"));
    }
}

impl Drop for WorkerClient {
    fn drop(&mut self) {
        self.worker.terminate();
    }
}

fn decode_message(data: JsValue) -> WorkerEvent {
    match data.dyn_ref::<Uint8Array>() {
        Some(bytes) => postcard::from_bytes(&bytes.to_vec())
            .map_or_else(|error| WorkerEvent::Failure(error.to_string()), WorkerEvent::Response),
        None => data.as_string().map_or(WorkerEvent::Ready, WorkerEvent::Failure),
    }
}
