//! The open document. An example becomes a draft at its first edit.

use serde::{Deserialize, Serialize};

use super::drafts::{self, DocumentSource, Draft};
use super::lessons::SavedLesson;
use super::saved_state::{self, SavedPage};
use super::session::{self, Mode, Session};
use super::source::EditorMarks;
use super::{
    CowRc, EditorCommand, State, TransitionContext, answer, autosave, dump, history, lessons, links,
};
use crate::app::examples::Example;
use crate::app::workbench_config::WorkbenchConfig;
use crate::scene::interference;
use crate::support::text_format::capitalize;
use crate::{import, syntax};

/// A history entry stores this beside the state, which has the name.
#[derive(Clone, Serialize, Deserialize)]
pub struct Document {
    pub source: DocumentSource,
    /// Empty until the first document is opened.
    #[serde(skip)]
    pub name: String,
    /// Whether the last save could not store the user's edits.
    #[serde(skip)]
    pub has_unsaved_edits: bool,
    #[serde(rename = "edited")]
    pub(super) is_edited: bool,
    /// Whether the text or the answer is newer than the draft's.
    #[serde(rename = "dirty")]
    pub(super) is_dirty: bool,
    /// [`Draft::saved_at`] when this tab last read or wrote the draft.
    #[serde(rename = "saved")]
    pub(super) saved_at: f64,
}

impl Document {
    fn new(source: DocumentSource, name: &str) -> Self {
        Self {
            source,
            name: name.to_owned(),
            has_unsaved_edits: false,
            is_edited: false,
            is_dirty: true,
            saved_at: 0.0,
        }
    }

    pub(super) fn create_draft(context: &mut TransitionContext, name: &str) -> Self {
        Self::new(DocumentSource::Draft(drafts::generate_id(context.host)), name)
    }

    pub(super) fn from_draft(id: String, draft: &Draft) -> Self {
        let document = Self::new(DocumentSource::Draft(id), &draft.page.state.name);
        Self { is_edited: draft.is_edited, is_dirty: false, saved_at: draft.saved_at, ..document }
    }
}

impl Default for Document {
    fn default() -> Self {
        Self::new(DocumentSource::Example(String::new()), "")
    }
}

#[derive(Clone)]
pub enum DocumentAction {
    Open(DocumentSource),
    OpenBlank,
    /// Opens a program, a lesson, an answer or a dump, depending on the file's name and text.
    OpenFile(LoadedFile),
    DeleteDraft(String),
    /// A blank `name` is ignored.
    RenameDraft {
        id: String,
        name: String,
    },
}

#[derive(Clone)]
pub struct LoadedFile {
    pub name: String,
    pub text: Result<String, FileError>,
}

#[derive(Clone)]
pub enum FileError {
    /// The file exceeds [`crate::support::limits::MAX_FILE_BYTES`], and was not read.
    TooLarge,
    Unreadable(String),
}

pub(super) fn apply_action(
    state: &mut State,
    context: &mut TransitionContext,
    action: DocumentAction,
) {
    match action {
        DocumentAction::Open(source) => _ = open_document(state, context, source),
        DocumentAction::OpenBlank => _ = open_text(state, context, "Untitled", ""),
        DocumentAction::OpenFile(LoadedFile { name, text }) => match text {
            Ok(text) => open_file(state, context, &name, &text),
            Err(FileError::TooLarge) => {
                let error = syntax::make_file_too_large_error();
                let cause = format!("{}. {}.", error.message, capitalize(&error.help));
                state.ui.report_open_error(&name, &cause);
            }
            Err(FileError::Unreadable(error)) => state.ui.report_open_error(&name, &error),
        },
        DocumentAction::DeleteDraft(id) => {
            if context.host.confirm("Delete this draft?") {
                drafts::delete_draft(context.host, &id);
                autosave::delete_unused_texts(context);
                state.ui.drafts = drafts::summarize_drafts(context.host);
            }
        }
        DocumentAction::RenameDraft { id, name } => rename_draft(state, context, id, name.trim()),
    }
}

fn rename_draft(state: &mut State, context: &mut TransitionContext, id: String, name: &str) {
    let Some(mut draft) = drafts::load_draft(context.host, &id).filter(|_| !name.is_empty()) else {
        return;
    };
    name.clone_into(&mut draft.page.state.name);
    // A draft that the user has named is not evicted.
    draft.is_edited = true;
    if !drafts::save_draft(context.host, &id, &draft) {
        state.ui.notice = Some("The browser has no room to keep the new name.".to_owned());
    } else if state.session.document.source == DocumentSource::Draft(id) {
        name.clone_into(&mut state.session.document.name);
    }
    state.ui.drafts = drafts::summarize_drafts(context.host);
}

/// Returns `false` if `source` does not exist, or the user declined to discard unsaved edits.
pub(super) fn open_document(
    state: &mut State,
    context: &mut TransitionContext,
    source: DocumentSource,
) -> bool {
    autosave::save_state(state, context);
    links::clear_fragment(state, context);
    match source {
        DocumentSource::Example(file) => Example::find_by_file(&file)
            .is_some_and(|example| open_example(state, context, example)),
        DocumentSource::Draft(id) => open_draft(state, context, id),
    }
}

pub(super) fn open_example(
    state: &mut State,
    context: &mut TransitionContext,
    example: &Example,
) -> bool {
    let document = Document::new(DocumentSource::Example(example.file.to_owned()), example.title);
    if !replace_document(state, context, document, example.text, EditorMarks::default()) {
        return false;
    }
    let settings = example.settings();
    let has_graph = settings.algorithm.capabilities().has_graph();
    let view = if has_graph { &interference::VIEW } else { state.session.view };
    let baseline = state.session.mode.baseline();
    session::apply_config(
        state,
        WorkbenchConfig { settings, view, baseline, ..WorkbenchConfig::default() },
    );
    true
}

fn open_draft(state: &mut State, context: &mut TransitionContext, id: String) -> bool {
    let Some(mut draft) = drafts::load_draft(context.host, &id) else { return false };
    draft.page.state.lesson = state.session.lesson.as_ref().map(SavedLesson::capture);
    let document = Document::from_draft(id, &draft);
    history::load_page(state, context, draft.page, document);
    true
}

fn open_file(state: &mut State, context: &mut TransitionContext, name: &str, text: &str) {
    state.ui.watch_error = None;
    let requested_target = state.history.requested_target.take();
    if import::dump::detect_format(text).is_some() {
        return dump::open_dump(state, context, name, text);
    }
    dump::close_dump(state, context);
    if import::answer::is_json(text) {
        answer::edit_answer(state, context, text);
    } else if name.to_ascii_lowercase().ends_with(".md") {
        lessons::start_lesson(state, context, name, text, None);
    } else if state.ui.is_watching && state.session.document.name == name {
        reload_watched_file(state, context, text);
    } else if open_text(state, context, name, text)
        && let Some(target) = requested_target.or_else(|| syntax::detect_target(text))
    {
        session::select_target(state, target);
    }
}

/// Keeps the state, except the overrides and the faults, which refer to the previous allocation.
/// The draft is replaced unless the user has edited it.
fn reload_watched_file(state: &mut State, context: &mut TransitionContext, text: &str) {
    autosave::save_state(state, context);
    let mut saved = saved_state::capture_state(state);
    saved.overrides.clear();
    saved.faults.clear();
    let document = match &state.session.document {
        edited_document if edited_document.is_edited => {
            Document::create_draft(context, &edited_document.name)
        }
        unedited_document => Document { is_dirty: true, ..unedited_document.clone() },
    };
    let top_line = context.host.top_line();
    let page = SavedPage { state: saved, text: text.into(), dump_text: None };
    if saved_state::restore_page(state, context, page, document) {
        context.send_editor_command(EditorCommand::ScrollToLine(top_line + 1));
    }
}

/// The drafts that have this name and text, newest first.
pub(super) fn find_matching_drafts(
    context: &TransitionContext,
    name: &str,
    text: &str,
) -> Vec<(String, Draft)> {
    let mut drafts = drafts::list_drafts(context.host);
    // The editor normalizes line breaks.
    drafts.retain(|(_, Draft { page, .. })| {
        page.state.name == name && page.text.has_content(&text.replace("\r\n", "\n"))
    });
    drafts
}

/// Opens `text` as a draft, reusing one that has the same name and text. Returns `false` if the
/// user declined to discard unsaved edits.
pub(super) fn open_text(
    state: &mut State,
    context: &mut TransitionContext,
    name: &str,
    text: &str,
) -> bool {
    autosave::save_state(state, context);
    links::clear_fragment(state, context);
    let existing_draft = find_matching_drafts(context, name, text).into_iter().next();
    let document = match &existing_draft {
        Some((id, draft)) => Document::from_draft(id.clone(), draft),
        None => Document::create_draft(context, name),
    };
    let is_open = replace_document(state, context, document, text, EditorMarks::default());
    if is_open && let Some((_, draft)) = existing_draft {
        answer::restore_answer(state, &draft.page.state.answer);
    }
    is_open
}

/// Resets everything that refers to the previous document. The settings, the view, a comparison
/// and a lesson carry over. Returns `false` if the user declined to discard unsaved edits.
pub(super) fn replace_document(
    state: &mut State,
    context: &mut TransitionContext,
    document: Document,
    text: &str,
    marks: EditorMarks,
) -> bool {
    let question = "The browser has not saved your edits. Leave them behind?";
    if state.session.document.has_unsaved_edits && !context.host.confirm(question) {
        return false;
    }
    // The notation is retained so that the tabs do not change twice. Folds imply a program.
    let notation =
        if marks.folds.is_empty() { state.analysis.notation } else { Default::default() };
    context.send_editor_command(EditorCommand::Open { text: text.to_owned(), marks });
    state.autosave.reset_program(None);
    state.history.pending_load = None;
    state.scheduler.start_opening();
    state.ui.display.overrides = Default::default();

    // A notice that precedes the first document says why another could not be opened.
    if !state.is_empty() {
        state.ui.notice = None;
        state.ui.watch_error = None;
    }
    let previous_session = &state.session;
    state.session = CowRc::new(Session {
        document,
        settings: previous_session.settings,
        mode: previous_session
            .mode
            .baseline()
            .map_or(Mode::Stepping, |baseline| Mode::Compare { baseline }),
        view: previous_session.view,
        lesson: previous_session.lesson.clone(),
        ..Session::default()
    });
    state.analysis = CowRc::default();
    state.analysis.notation = notation;
    state.debugger.reset_for_new_text();
    state.hovered = None;
    state.pending_position = Default::default();
    state.pending_dump = None;
    state.highlighted_name.clear();
    let ui = &mut *state.ui;
    ui.menu = None;
    ui.is_playing = false;
    ui.function_query.clear();
    true
}

pub(super) fn mark_edited(state: &mut State, context: &mut TransitionContext) {
    let document = &mut state.session.document;
    if matches!(document.source, DocumentSource::Example(_)) {
        document.source = DocumentSource::Draft(drafts::generate_id(context.host));
        document.name.push_str(" (edited)");
    }
    document.is_edited = true;
    document.is_dirty = true;
    state.session.problem = None;
    autosave::record_change(state, context);
}
