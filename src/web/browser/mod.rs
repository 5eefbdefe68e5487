//! Implements the state's [`Host`] and runs its [`Effect`]s with browser APIs.

mod dispatch;
mod editor;
mod events;
mod paint_timer;
pub mod painter;
pub mod platform;
mod worker_client;

use std::cell::Cell;
use std::rc::Rc;

use gloo::events::EventListener;
use gloo::timers::callback::Timeout;
use gloo::utils::window;
use wasm_bindgen::closure::Closure;
use web_sys::Element;

pub use dispatch::Dispatch;
pub use editor::Editor;

use crate::app::service::Splice;
use crate::app::state::document::DocumentAction;
use crate::app::state::history::WatchError;
use crate::app::state::links::{LinkError, LinkEvent};
use crate::app::state::{Effect, Event, FileContent, Host, Storage, Timer};
use paint_timer::PaintTimer;
use worker_client::WorkerClient;

pub struct Browser {
    dispatch: Dispatch,
    editor: Editor,
    /// `None` if the browser denies access.
    storage: Option<web_sys::Storage>,
    worker: Option<WorkerClient>,
    /// Dropping a [`Timeout`] cancels it.
    timers: Vec<(Timer, Timeout)>,
    paint_timer: PaintTimer,
    /// Shared with the `beforeunload` listener, which must cancel the event synchronously.
    should_warn_on_unload: Rc<Cell<bool>>,
    _listeners: Vec<EventListener>,
}

impl Browser {
    /// Creates the editor in `editor_parent`, and starts listening to the window.
    pub fn mount(editor_parent: &Element, editor_header: &Element, dispatch: &Dispatch) -> Self {
        let editor = Editor::mount(editor_parent, editor_header, dispatch);
        let should_warn_on_unload = Rc::default();
        Self {
            _listeners: events::add_listeners(
                dispatch,
                editor.clone(),
                Rc::clone(&should_warn_on_unload),
            ),
            dispatch: dispatch.clone(),
            editor,
            storage: window().local_storage().ok().flatten(),
            worker: None,
            timers: Vec::new(),
            paint_timer: PaintTimer::default(),
            should_warn_on_unload,
        }
    }

    pub fn editor(&self) -> &Editor {
        &self.editor
    }

    pub fn set_unload_warning(&self, is_enabled: bool) {
        self.should_warn_on_unload.set(is_enabled);
    }

    pub fn run_effect(&mut self, effect: Effect) {
        let dispatch = self.dispatch.clone();
        match effect {
            Effect::StartWorker => {
                self.worker = None;
                self.worker = Some(WorkerClient::spawn(dispatch.map(Event::Worker)));
            }
            Effect::StopWorker => self.worker = None,
            Effect::SendRequest(request) => {
                self.worker.as_ref().expect("a request must follow `StartWorker`").send(&request);
            }
            Effect::Editor(command) => self.editor.run_command(command, &dispatch),
            Effect::StartTimer(timer) => {
                self.timers.retain(|&(other, _)| other != timer);
                let on_timeout = move || dispatch.send(Event::Timeout(timer));
                self.timers.push((timer, Timeout::new(timer.delay_ms(), on_timeout)));
            }
            Effect::Download { name, content: FileContent::Text(text) } => {
                platform::download(&name, &text.into());
            }
            Effect::Download { name, content: FileContent::Png(figure) } => {
                if let Some(canvas) = painter::rasterize_figure(&figure) {
                    platform::download(&name, &canvas);
                }
            }
            Effect::SetFragment(fragment) => platform::set_fragment(&fragment),
            Effect::SetEntryId(id) => platform::set_entry_id(&id),
            Effect::WriteText { key, text } => yew::platform::spawn_local(async move {
                let is_success = platform::write_text(&key, &text).await.is_ok();
                dispatch.send(Event::TextWritten { key, is_success });
            }),
            Effect::ReadTexts(keys) => yew::platform::spawn_local(async move {
                let mut texts = Vec::new();
                for key in keys {
                    let text = platform::read_text(&key).await.ok();
                    texts.push((key, text.and_then(|text| text.as_string())));
                }
                dispatch.send(Event::TextsRead(texts));
            }),
            // The next start repeats a deletion that fails.
            Effect::DeleteTexts { end_key, used_keys } => yew::platform::spawn_local(async move {
                let _ = platform::delete_texts(&end_key, used_keys).await;
            }),
            Effect::CompressLink(content) => yew::platform::spawn_local(async move {
                let payload = platform::pack(&content).await.as_string().unwrap_or_default();
                dispatch.send(LinkEvent::Compressed(payload));
            }),
            Effect::DecompressLink(payload) => yew::platform::spawn_local(async move {
                dispatch.send(LinkEvent::Decompressed(match platform::unpack(&payload).await {
                    Ok(content) => content.as_string().ok_or(LinkError::TooLarge),
                    Err(_) => Err(LinkError::Corrupt),
                }));
            }),
            Effect::CopyUrl => yew::platform::spawn_local(async move {
                let is_success = platform::copy(&platform::get_url()).await.is_ok();
                dispatch.send(LinkEvent::Copied { is_success });
            }),
            Effect::WatchFile => {
                let report_error = dispatch.map(Event::WatchFailed);
                let on_error = Closure::<dyn Fn(bool)>::new(move |is_connected| {
                    report_error.emit(if is_connected {
                        WatchError::Unreadable
                    } else {
                        WatchError::Disconnected
                    });
                });
                let on_change = Closure::<dyn Fn(web_sys::File)>::new(move |file| {
                    dispatch.read_file(file, |file| DocumentAction::OpenFile(file).into());
                });
                platform::watch(on_change.into_js_value(), on_error.into_js_value());
            }
            Effect::SetTheme(theme) => platform::set_appearance("data-theme", theme.name()),
            Effect::SetEmbedded => platform::set_appearance("data-embed", Some("")),
            Effect::SetPresenting(is_presenting) => {
                platform::set_appearance("data-present", is_presenting.then_some(""));
                platform::set_fullscreen(is_presenting);
            }
            Effect::MarkTiming(timing_mark) => self.paint_timer.record(timing_mark),
        }
    }
}

impl Storage for Browser {
    fn get_item(&self, key: &str) -> Option<String> {
        self.storage.as_ref()?.get_item(key).ok()?
    }

    fn set_item(&mut self, key: &str, value: &str) -> bool {
        self.storage.as_ref().is_some_and(|storage| storage.set_item(key, value).is_ok())
    }

    fn remove_item(&mut self, key: &str) {
        if let Some(storage) = &self.storage {
            let _ = storage.remove_item(key);
        }
    }

    fn list_keys(&self) -> Vec<String> {
        let Some(storage) = &self.storage else { return Vec::new() };
        (0..storage.length().unwrap_or(0)).filter_map(|index| storage.key(index).ok()?).collect()
    }
}

impl Host for Browser {
    fn now(&self) -> f64 {
        js_sys::Date::now()
    }

    fn generate_random(&mut self, limit: u32) -> u32 {
        (js_sys::Math::random() * f64::from(limit)) as u32
    }

    fn confirm(&mut self, question: &str) -> bool {
        window().confirm_with_message(question).unwrap_or(false)
    }

    fn read_text(&self) -> String {
        self.editor.text()
    }

    fn read_line(&self, number: u32) -> String {
        self.editor.line(number)
    }

    fn text_length(&self) -> usize {
        self.editor.length()
    }

    fn line_count(&self) -> usize {
        self.editor.line_count()
    }

    fn top_line(&self) -> u32 {
        self.editor.top_row().max(0.0) as u32 + 1
    }

    fn take_edits(&mut self) -> Option<Splice> {
        self.editor.take_edits()
    }

    fn take_unsaved_edits(&mut self) -> Vec<Splice> {
        self.editor.take_unsaved_edits()
    }
}
