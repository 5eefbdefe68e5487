//! Decides what the page opens when it loads, and on Back and Forward.
//!
//! Each entry of the browser's history holds only an id, and its record is in storage. The entry
//! that the user leaves can therefore still be saved after the browser has left it.

use std::rc::Rc;

use super::document::{self, Document};
use super::drafts::{self, DocumentSource, HistoryEntry};
use super::layout::LayoutPreferences;
use super::saved_state::{self, SavedPage, SavedState};
use super::texts::{Text, TextWriter};
use super::ui::Theme;
use super::{Effect, State, TransitionContext, autosave, links};
use crate::app::examples::EXAMPLES;
use crate::target::Target;

/// The browser's current history entry.
#[derive(Clone, Default)]
pub struct Location {
    /// Includes the `#`, unless it is empty.
    pub fragment: String,
    /// `None` until [`Effect::SetEntryId`].
    pub entry_id: Option<String>,
}

/// What the page's URL asks for.
#[derive(Clone, Default)]
pub struct LaunchOptions {
    pub location: Location,
    pub is_embedded: bool,
    pub is_watching: bool,
    /// The machine for the watched file, in place of the one that its text names.
    pub target: Option<Target>,
}

/// Why the page no longer follows the file of `regscope view`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WatchError {
    Unreadable,
    Disconnected,
}

impl WatchError {
    pub fn describe(self) -> &'static str {
        match self {
            WatchError::Unreadable => {
                "The file was deleted, or cannot be read. The page will follow it when it returns."
            }
            WatchError::Disconnected => {
                "regscope view has stopped, so the page no longer follows the file."
            }
        }
    }
}

#[derive(Default)]
pub(super) struct History {
    pub entry_id: String,
    /// What will replace the open document.
    pub pending_load: Option<PendingLoad>,
    /// Whether the watched file waits for `pending_load`, whose position it keeps.
    is_watch_pending: bool,
    /// [`LaunchOptions::target`], until the watched file is first opened.
    pub requested_target: Option<Target>,
}

pub(super) enum PendingLoad {
    /// Waits for [`Effect::DecompressLink`].
    Link,
    /// Waits for [`Effect::ReadTexts`].
    Texts(Box<SavedPage<Text>>, Document),
}

impl History {
    pub fn is_loading(&self) -> bool {
        self.pending_load.is_some()
    }
}

pub(super) fn start_page(
    state: &mut State,
    context: &mut TransitionContext,
    launch: LaunchOptions,
) {
    let LaunchOptions { location, is_embedded, is_watching, target } = launch;
    state.history.requested_target = target;
    let ui = &mut *state.ui;
    ui.is_embedded = is_embedded;
    ui.is_watching = is_watching;
    ui.theme = Theme::load(context.host);
    context.emit(Effect::SetTheme(ui.theme));
    if is_embedded {
        context.emit(Effect::SetEmbedded);
        if !open_location(state, context, location) {
            open_first_example(state, context);
        }
        return;
    }
    state.ui.layout = LayoutPreferences::load(context.host);
    autosave::migrate_drafts(context);
    autosave::delete_unused_texts(context);
    // It is newer than every history entry, because each start removes it.
    let version_1_source = drafts::take_version_1_source(context.host);
    let entry_id = location.entry_id.filter(|_| version_1_source.is_none());
    if !open_location(state, context, Location { entry_id, ..location }) && !is_watching {
        state.ui.is_first_visit =
            version_1_source.is_none() && drafts::list_entries(context.host).is_empty();
        if !version_1_source.is_some_and(|source| document::open_document(state, context, source)) {
            open_latest_document(state, context);
        }
    }
    state.history.is_watch_pending = is_watching;
    start_watching(state, context);
}

fn start_watching(state: &mut State, context: &mut TransitionContext) {
    if !matches!(state.history.pending_load, Some(PendingLoad::Texts(..)))
        && std::mem::take(&mut state.history.is_watch_pending)
    {
        context.emit(Effect::WatchFile);
    }
}

pub(super) fn report_watch_error(
    state: &mut State,
    context: &mut TransitionContext,
    error: WatchError,
) {
    state.ui.watch_error = Some(error);
    if state.is_empty() {
        open_latest_document(state, context);
    }
}

/// Handles Back, Forward, and a link that the user entered in the address bar.
pub(super) fn change_location(
    state: &mut State,
    context: &mut TransitionContext,
    location: Location,
) {
    autosave::save_state(state, context);
    // A browser may keep the id when a link replaces the current entry.
    let entry_id = location.entry_id.filter(|id| *id != state.history.entry_id);
    open_location(state, context, Location { entry_id, ..location });
}

/// Opens what the entry last showed, or else its link. Returns `false` if it has neither.
fn open_location(state: &mut State, context: &mut TransitionContext, location: Location) -> bool {
    state.ui.fragment = location.fragment;
    state.history.pending_load = None;
    if !state.ui.is_embedded {
        let id = location.entry_id.unwrap_or_else(|| drafts::generate_id(context.host));
        context.emit(Effect::SetEntryId(id.clone()));
        let entry = drafts::load_entry(context.host, &id);
        state.history.entry_id = id;
        state.autosave.has_entry = false;
        if let Some(HistoryEntry { page, document, .. }) = entry {
            load_page(state, context, page, document);
            return true;
        }
    }
    links::load_link(state, context)
}

/// Opens the document that any tab showed last. Falls back to the first example.
pub(super) fn open_latest_document(state: &mut State, context: &mut TransitionContext) {
    let entries =
        if state.ui.is_embedded { Vec::new() } else { drafts::list_entries(context.host) };
    let latest_entry = entries.into_iter().find(|(_, entry)| !entry.page.state.name.is_empty());
    let Some((_, HistoryEntry { page, document, .. })) = latest_entry else {
        return open_first_example(state, context);
    };
    if let DocumentSource::Draft(id) = &document.source
        && let Some(draft) = drafts::load_draft(context.host, id)
        && draft.saved_at != document.saved_at
    {
        let document = Document::from_draft(id.clone(), &draft);
        return load_page(state, context, draft.page, document);
    }
    let saved = SavedState { dump: None, ..page.state };
    load_page(
        state,
        context,
        SavedPage { state: saved, text: page.text, dump_text: None },
        document,
    );
}

fn open_first_example(state: &mut State, context: &mut TransitionContext) {
    document::open_example(state, context, &EXAMPLES[0]);
}

/// Restores `page` as soon as its texts have been read.
pub(super) fn load_page(
    state: &mut State,
    context: &mut TransitionContext,
    page: SavedPage<Text>,
    document: Document,
) {
    let keys = page.list_keys();
    if keys.is_empty() {
        restore_stored_page(state, context, page, document, Vec::new());
    } else {
        state.history.pending_load = Some(PendingLoad::Texts(Box::new(page), document));
        context.emit(Effect::ReadTexts(keys));
    }
}

/// `texts` has each requested key with its text, if the database has one.
pub(super) fn finish_read(
    state: &mut State,
    context: &mut TransitionContext,
    texts: Vec<(String, Option<String>)>,
) {
    let matches_request = |pending_load: &mut PendingLoad| match pending_load {
        PendingLoad::Texts(page, _) => page.list_keys().iter().eq(texts.iter().map(|(key, _)| key)),
        PendingLoad::Link => false,
    };
    if let Some(PendingLoad::Texts(page, document)) =
        state.history.pending_load.take_if(matches_request)
    {
        restore_stored_page(state, context, *page, document, texts);
    }
    start_watching(state, context);
}

/// `texts` is in the order of [`SavedPage::list_keys`].
fn restore_stored_page(
    state: &mut State,
    context: &mut TransitionContext,
    page: SavedPage<Text>,
    document: Document,
    texts: Vec<(String, Option<String>)>,
) {
    let mut texts = texts.into_iter();
    let mut resolve_text = |text: &Text| -> Option<Rc<str>> { text.resolve(|_| texts.next()?.1) };
    let text = resolve_text(&page.text);
    let dump_text = page.dump_text.as_ref().and_then(resolve_text);
    let missing_file_name = match (&text, &page.state.dump, &dump_text) {
        (None, ..) => Some(page.state.name.clone()),
        (_, Some(dump), None) => Some(dump.name.clone()),
        _ => None,
    };
    if let Some(text) = text {
        let has_document = !page.state.name.is_empty();
        let stored_dump = page.dump_text.as_ref().and_then(Text::as_stored).cloned();
        let stored_dump = stored_dump.filter(|_| dump_text.is_some());
        let resolved_page = SavedPage { state: page.state, text, dump_text };
        if saved_state::restore_page(state, context, resolved_page, document) {
            if has_document {
                state.autosave.reset_program(page.text.as_stored().cloned());
            }
            state.autosave.dump = TextWriter::new(stored_dump);
        }
    }
    if state.is_empty() {
        open_first_example(state, context);
    }
    if let Some(name) = missing_file_name {
        state.ui.report_open_error(&name, "the browser no longer has its text.");
    }
}
