//! The handle through which components and listeners send messages to the state.

use std::cell::Cell;
use std::rc::Rc;

use gloo::file::callbacks::{FileReader, read_as_text};
use yew::Callback;

use crate::app::state::document::{FileError, LoadedFile};
use crate::app::state::{Action, Message};
use crate::support::limits::MAX_FILE_BYTES;

#[derive(Clone)]
pub struct Dispatch {
    callback: Callback<Message>,
    /// The latest read. Replacing it cancels it, so that files cannot open out of order.
    file_reader: Rc<Cell<Option<FileReader>>>,
}

impl PartialEq for Dispatch {
    fn eq(&self, other: &Self) -> bool {
        self.callback == other.callback
    }
}

impl Dispatch {
    pub fn new(callback: Callback<Message>) -> Self {
        Self { callback, file_reader: Rc::default() }
    }

    pub fn send(&self, message: impl Into<Message>) {
        self.callback.emit(message.into());
    }

    /// A callback that ignores its event and sends `action`.
    pub fn bind<E>(&self, action: impl Into<Action>) -> Callback<E> {
        self.bind_action(action.into())
    }

    /// Compiled once per event type, and not per type of action as well.
    fn bind_action<E>(&self, action: Action) -> Callback<E> {
        self.callback.reform(move |_| action.clone().into())
    }

    /// A callback that converts its event to a message.
    pub fn map<E, M: Into<Message>>(&self, to_message: impl Fn(E) -> M + 'static) -> Callback<E> {
        self.callback.reform(move |event| to_message(event).into())
    }

    /// Reads `file` as text, and then sends the action for it.
    pub fn read_file(&self, file: web_sys::File, to_action: fn(LoadedFile) -> Action) {
        let name = file.name();
        if file.size() > MAX_FILE_BYTES as f64 {
            return self.send(to_action(LoadedFile { name, text: Err(FileError::TooLarge) }));
        }
        let callback = self.callback.clone();
        self.file_reader.set(Some(read_as_text(&file.into(), move |text| {
            let text = text.map_err(|error| FileError::Unreadable(error.to_string()));
            callback.emit(to_action(LoadedFile { name, text }).into());
        })));
    }
}
