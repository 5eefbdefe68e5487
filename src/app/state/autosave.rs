//! Keeps the draft and the tab's history entry up to date with the state.

use std::rc::Rc;

use super::drafts::{self, DocumentSource, Draft, HistoryEntry};
use super::saved_state::{SavedPage, SavedState, capture_state};
use super::session::Mode;
use super::texts::{self, MAX_INLINE_LENGTH, StoredText, Text, TextWriter};
use super::{Effect, State, Timer, TransitionContext, links};

/// A younger text is never deleted, because the tab that wrote it may have yet to refer to it.
const MIN_UNUSED_TEXT_AGE_MS: f64 = 600_000.0;

#[derive(Default)]
pub struct Autosave {
    pub(super) program: TextWriter,
    pub(super) dump: TextWriter,
    /// Whether the last save wrote the history entry, which keeps its texts in the database.
    pub(super) has_entry: bool,
    /// What this tab last wrote to the draft, so that an idle tab does not overwrite another's.
    draft_page: Option<SavedPage<Text>>,
}

impl Autosave {
    pub fn is_writing(&self) -> bool {
        self.program.is_writing() || self.dump.is_writing()
    }

    /// Whether a reload would lose the state until a write completes.
    pub fn has_uncommitted_state(&self) -> bool {
        self.is_writing() && !self.has_entry
    }

    /// `stored_text` is the database's copy of the new document's text, if it has one.
    pub(super) fn reset_program(&mut self, stored_text: Option<StoredText>) {
        self.program = TextWriter::new(stored_text);
        self.draft_page = None;
    }
}

/// Call this when the user has changed the text or the [`SavedState`].
pub(super) fn record_change(state: &mut State, context: &mut TransitionContext) {
    links::clear_fragment(state, context);
    context.emit(Effect::StartTimer(Timer::Save));
}

/// Saves synchronously all that it can. An embedded page saves nothing.
pub(super) fn save_state(state: &mut State, context: &mut TransitionContext) {
    if state.is_empty() || state.ui.is_embedded || state.scheduler.is_editor_opening() {
        return;
    }
    let captured_state = capture_state(state);
    let autosave = &mut state.autosave;
    // Another tab that evicts the entry may also delete its texts.
    if autosave.has_entry && !drafts::has_entry(context.host, &state.history.entry_id) {
        autosave.program.committed_text = None;
        autosave.dump.committed_text = None;
    }
    autosave.program.append_edits(&context.host.take_unsaved_edits());
    let length = context.host.text_length();
    let text = autosave.program.prepare_text(context, length, |host| host.read_text().into());
    let dump_text = match &state.session.mode {
        Mode::Dump(dump) => {
            autosave.dump.prepare_text(context, dump.text.len(), |_| Rc::clone(&dump.text))
        }
        _ => None,
    };

    if let Some(text) = text.clone() {
        let draft_state = SavedState { lesson: None, dump: None, ..captured_state.clone() };
        save_draft(state, context, SavedPage { state: draft_state, text, dump_text: None });
    }
    let document = &mut state.session.document;
    document.has_unsaved_edits = document.is_edited && document.is_dirty;

    state.autosave.has_entry = false;
    if let Some(text) = text
        && captured_state.dump.is_some() == dump_text.is_some()
        && !state.history.is_loading()
    {
        let captured_state = SavedState { name: document.name.clone(), ..captured_state };
        let page = SavedPage { state: captured_state, text, dump_text };
        let entry = HistoryEntry { page, document: document.clone(), saved_at: context.host.now() };
        state.autosave.has_entry =
            drafts::save_entry(context.host, &state.history.entry_id, &entry);
    }
}

fn save_draft(state: &mut State, context: &mut TransitionContext, mut page: SavedPage<Text>) {
    let document = &mut state.session.document;
    let DocumentSource::Draft(id) = &mut document.source else { return };
    if !document.is_dirty && state.autosave.draft_page.as_ref() == Some(&page) {
        return;
    }
    match drafts::load_draft(context.host, id) {
        // Another tab may have renamed it.
        Some(stored_draft) if stored_draft.saved_at == document.saved_at => {
            document.name.clone_from(&stored_draft.page.state.name);
            document.is_edited |= stored_draft.is_edited;
            page.state.name = stored_draft.page.state.name;
        }
        // Another tab has edited or deleted the draft. Only an edit is worth a second draft.
        _ if !document.is_dirty => return,
        Some(_) => *id = drafts::generate_id(context.host),
        None => {}
    }
    let draft = Draft {
        page,
        line_count: context.host.line_count(),
        saved_at: if document.is_dirty { context.host.now() } else { document.saved_at },
        is_edited: document.is_edited,
    };
    if drafts::save_draft(context.host, id, &draft) {
        document.saved_at = draft.saved_at;
        document.is_dirty = false;
        state.autosave.draft_page = Some(draft.page);
    }
}

/// Starts to move each long text that a draft holds to the database. A draft keeps its text until
/// the write completes, so an interruption loses nothing.
pub(super) fn migrate_drafts(context: &mut TransitionContext) {
    for (_, draft) in drafts::list_drafts(context.host) {
        if let Text::Inline(text) = draft.page.text
            && is_long(&text)
        {
            texts::write_text(context, text);
        }
    }
}

fn is_long(text: &str) -> bool {
    text.encode_utf16().nth(MAX_INLINE_LENGTH).is_some()
}

pub(super) fn finish_write(
    state: &mut State,
    context: &mut TransitionContext,
    key: &str,
    is_success: bool,
) {
    let Autosave { program, dump, .. } = &mut state.autosave;
    if program.finish_write(key, is_success) || dump.finish_write(key, is_success) {
        save_state(state, context);
        // Unsaved edits have a notice of their own.
        if !is_success && !state.autosave.has_entry && !state.session.document.has_unsaved_edits {
            let notice = "The browser has no room to keep this file, so a reload will close it.";
            state.ui.notice = Some(notice.to_owned());
        }
    }
    if !is_success {
        return;
    }
    for (id, mut draft) in drafts::list_drafts(context.host) {
        if let Text::Inline(text) = &draft.page.text
            && is_long(text)
            && texts::is_key_of(key, text)
        {
            draft.page.text = Text::Stored(StoredText { key: key.to_owned(), edits: Vec::new() });
            drafts::save_draft(context.host, &id, &draft);
        }
    }
    delete_unused_texts(context);
}

pub(super) fn delete_unused_texts(context: &mut TransitionContext) {
    if let Some(used_keys) = drafts::list_text_keys(context.host) {
        let end_key = texts::format_key_prefix(context.host.now() - MIN_UNUSED_TEXT_AGE_MS);
        context.emit(Effect::DeleteTexts { end_key, used_keys });
    }
}
