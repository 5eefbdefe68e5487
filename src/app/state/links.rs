//! Shareable links. `docs/page.md` describes the format.

use std::rc::Rc;

use serde_json::Value as Json;

use super::document::{self, Document};
use super::history::{self, PendingLoad};
use super::saved_state::{self, SavedMode, SavedPage, SavedState};
use super::session::Mode;
use super::ui::ShareStatus;
use super::{Effect, State, TransitionContext, autosave};
use crate::app::workbench_config::WorkbenchConfig;

const VERSION: u32 = 2;
/// Browsers reject URLs that are much longer.
const MAX_PAYLOAD_LENGTH: usize = 1_000_000;
/// In UTF-16 code units. At 3 bytes each, the content stays within what a link may unpack to.
const MAX_CONTENT_LENGTH: usize = 4 << 20;

pub enum LinkEvent {
    /// The result of [`Effect::DecompressLink`].
    Decompressed(Result<String, LinkError>),
    /// The result of [`Effect::CompressLink`].
    Compressed(String),
    /// The result of [`Effect::CopyUrl`].
    Copied { is_success: bool },
}

pub enum LinkError {
    Corrupt,
    TooLarge,
    NewerVersion,
    InvalidConfig(String),
}

impl LinkError {
    fn describe(&self) -> &str {
        match self {
            LinkError::Corrupt => "it is damaged, or was cut short when it was copied",
            LinkError::TooLarge => "it holds more text than a link may",
            LinkError::NewerVersion => "it was made by a newer regscope",
            LinkError::InvalidConfig(message) => message,
        }
    }
}

/// Removes the link from the address bar, because the page no longer shows what it holds. An
/// embedded page has no other storage, so it replaces the link at the next save instead.
pub(super) fn clear_fragment(state: &mut State, context: &mut TransitionContext) {
    if !state.ui.fragment.is_empty() && !state.ui.is_embedded {
        state.ui.fragment.clear();
        context.emit(Effect::SetFragment(String::new()));
    }
}

/// Starts to put a link to the current state in the address bar.
pub(super) fn share_link(state: &mut State, context: &mut TransitionContext) {
    match serialize_link(state, context) {
        Some(content) => context.emit(Effect::CompressLink(content)),
        None => report_too_large(state),
    }
}

/// Omits what is hidden and may be private: the document behind a dump, and an answer outside its
/// mode. `None` if the content is too long.
fn serialize_link(state: &State, context: &TransitionContext) -> Option<String> {
    let mut saved = saved_state::capture_state(state);
    let page = match &state.session.mode {
        Mode::Dump(dump) if dump.text.len() > MAX_CONTENT_LENGTH => return None,
        Mode::Dump(dump) => SavedPage {
            state: SavedState { dump: saved.dump, display: saved.display, ..SavedState::default() },
            text: Rc::default(),
            dump_text: Some(Rc::clone(&dump.text)),
        },
        _ if context.host.text_length() > MAX_CONTENT_LENGTH => return None,
        _ => {
            if saved.mode != SavedMode::Answer {
                saved.answer = Rc::default();
            }
            SavedPage { state: saved, text: context.host.read_text().into(), dump_text: None }
        }
    };
    let to_json = |page: &SavedPage<Rc<str>>| {
        serde_json::to_value(page).expect("a state must be serializable")
    };
    let mut json = to_json(&page);
    remove_defaults(&mut json, &to_json(&SavedPage::default()));
    let content = json.to_string();
    (content.encode_utf16().count() <= MAX_CONTENT_LENGTH).then_some(content)
}

/// Recursively removes the members of `json` that equal those of `defaults`.
fn remove_defaults(json: &mut Json, defaults: &Json) {
    if let (Json::Object(members), Json::Object(defaults)) = (json, defaults) {
        members.retain(|key, member| defaults.get(key) != Some(member));
        for (key, member) in members {
            remove_defaults(member, defaults.get(key).unwrap_or(&Json::Null));
        }
    }
}

fn report_too_large(state: &mut State) {
    let notice = match &state.session.mode {
        Mode::Dump(_) => "This dump is too large for a link. Share the file.",
        Mode::Answer => "This text and answer are too large for a link. Share them as files.",
        _ => "This text is too large for a link. Share the file, or only the function.",
    };
    state.ui.notice = Some(notice.to_owned());
}

pub(super) fn handle_event(state: &mut State, context: &mut TransitionContext, event: LinkEvent) {
    match event {
        // The user has opened something else meanwhile.
        LinkEvent::Decompressed(_)
            if !matches!(state.history.pending_load, Some(PendingLoad::Link)) => {}
        LinkEvent::Decompressed(content) => {
            let version = parse_fragment(&state.ui.fragment).map(|(version, _)| version);
            match content.and_then(|content| parse_link(version?, &content)) {
                Ok(page) => open_link(state, context, page),
                Err(error) => report_error(state, context, &error),
            }
        }
        LinkEvent::Compressed(payload) if payload.len() > MAX_PAYLOAD_LENGTH => {
            report_too_large(state)
        }
        LinkEvent::Compressed(payload) => {
            // Set even if it is unchanged, because a script can replace the URL without an event.
            state.ui.fragment = format!("#v{VERSION}.{payload}");
            context.emit(Effect::SetFragment(state.ui.fragment.clone()));
            if !state.ui.is_embedded {
                context.emit(Effect::CopyUrl);
            }
        }
        LinkEvent::Copied { is_success } => {
            let status = if is_success { ShareStatus::Copied } else { ShareStatus::InAddressBar };
            state.ui.share_status = Some(status);
        }
    }
}

/// Starts to open the link in the address bar. Returns `false` if there is none.
pub(super) fn load_link(state: &mut State, context: &mut TransitionContext) -> bool {
    if state.ui.fragment.len() <= 1 {
        return false;
    }
    match parse_fragment(&state.ui.fragment) {
        Ok((_, payload)) => {
            context.emit(Effect::DecompressLink(payload.to_owned()));
            state.history.pending_load = Some(PendingLoad::Link);
        }
        Err(error) => report_error(state, context, &error),
    }
    true
}

/// Returns the version and the compressed payload.
fn parse_fragment(fragment: &str) -> Result<(u32, &str), LinkError> {
    let parts = fragment.strip_prefix("#v").and_then(|suffix| suffix.split_once('.'));
    let (version, payload) = parts.ok_or(LinkError::Corrupt)?;
    match version.parse() {
        Err(_) | Ok(0) => Err(LinkError::Corrupt),
        Ok(version) if version > VERSION => Err(LinkError::NewerVersion),
        Ok(_) if payload.len() > MAX_PAYLOAD_LENGTH => Err(LinkError::TooLarge),
        Ok(version) => Ok((version, payload)),
    }
}

fn parse_link(version: u32, content: &str) -> Result<SavedPage<Rc<str>>, LinkError> {
    let mut page = SavedPage::default();
    if version == 1 {
        let (config, text) = content.split_once("\n\n").ok_or(LinkError::Corrupt)?;
        page.state.config = config.to_owned();
        page.text = text.into();
    } else {
        page = serde_json::from_str(content).map_err(|_| LinkError::Corrupt)?;
    }
    let config = WorkbenchConfig::parse(&page.state.config).map_err(LinkError::InvalidConfig)?;
    let has_dump = page.state.dump.is_some() && page.dump_text.is_some();
    if page.state.name.is_empty() && !has_dump {
        let name = config.name.filter(|name| !name.is_empty());
        page.state.name = name.unwrap_or_else(|| "Shared".to_owned());
    }
    Ok(page)
}

/// Opens the link as a separate draft, unless one has the same name, text and answer.
fn open_link(state: &mut State, context: &mut TransitionContext, page: SavedPage<Rc<str>>) {
    autosave::save_state(state, context);
    state.history.pending_load = None;
    let mut drafts =
        document::find_matching_drafts(context, &page.state.name, &page.text).into_iter();
    let document = match drafts.find(|(_, draft)| draft.page.state.answer == page.state.answer) {
        Some((id, draft)) => Document::from_draft(id, &draft),
        None => Document::create_draft(context, &page.state.name),
    };
    saved_state::restore_page(state, context, page, document);
    if state.is_empty() {
        history::open_latest_document(state, context);
    }
}

fn report_error(state: &mut State, context: &mut TransitionContext, error: &LinkError) {
    state.history.pending_load = None;
    state.ui.notice = Some(format!("This link cannot be opened: {}.", error.describe()));
    if state.is_empty() {
        history::open_latest_document(state, context);
    }
}
