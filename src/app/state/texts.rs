//! Long texts, which are kept in a database instead of [`Storage`](super::Storage).
//!
//! The database is asynchronous, so a write that starts as the page closes may be lost. Its texts
//! are therefore immutable, and a record in the synchronous storage holds a key and the edits
//! since. Saving an edit costs the size of the edit, and needs no database write.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

use serde::{Deserialize, Serialize};
use str_indices::utf16;

use super::{Effect, Host, TransitionContext};
use crate::app::service::Splice;

/// A longer text moves to the database.
pub const MAX_INLINE_LENGTH: usize = 8 << 10;
/// Beyond either limit, the edited text is written under a new key.
const MAX_EDIT_COUNT: usize = 100;
const MAX_EDITS_LENGTH: usize = 64 << 10;
/// How much text a record holds until the database has it.
const MAX_WRITE_AHEAD_LENGTH: usize = 512 << 10;
/// How much text a record holds if the database has failed. No browser's storage quota is larger.
const MAX_FALLBACK_LENGTH: usize = 5 << 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Text {
    Inline(Rc<str>),
    Stored(StoredText),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoredText {
    pub key: String,
    /// Each applies to the result of the previous one.
    pub edits: Vec<Splice>,
}

impl Default for Text {
    fn default() -> Self {
        Text::Inline(Rc::default())
    }
}

impl Text {
    pub fn as_stored(&self) -> Option<&StoredText> {
        if let Text::Stored(stored_text) = self { Some(stored_text) } else { None }
    }

    /// May return a false negative for a stored text that has edits.
    pub(super) fn has_content(&self, content: &str) -> bool {
        match self {
            Text::Inline(text) => **text == *content,
            Text::Stored(stored_text) => {
                stored_text.edits.is_empty() && is_key_of(&stored_text.key, content)
            }
        }
    }

    /// Returns the content, or `None` if `read_key` finds no text.
    pub fn resolve(&self, read_key: impl FnOnce(&str) -> Option<String>) -> Option<Rc<str>> {
        match self {
            Text::Inline(text) => Some(Rc::clone(text)),
            Text::Stored(StoredText { key, edits }) => {
                let mut text = read_key(key)?;
                for Splice { from, to, insert } in edits {
                    let [start, end] =
                        [from, to].map(|&offset| utf16::to_byte_idx(&text, offset as usize));
                    text.replace_range(start..end.max(start), insert);
                }
                Some(text.into())
            }
        }
    }
}

/// Keys start with this, so that they sort by the time of writing.
pub(super) fn format_key_prefix(time: f64) -> String {
    format!("{:012x}", time as u64)
}

fn format_key_suffix(content: &str) -> String {
    let mut hasher = DefaultHasher::new();
    content.hash(&mut hasher);
    format!("-{:x}", hasher.finish())
}

pub(super) fn is_key_of(key: &str, content: &str) -> bool {
    key.ends_with(&format_key_suffix(content))
}

/// Starts to write `text` to the database, and returns its key.
pub(super) fn write_text(context: &mut TransitionContext, text: Rc<str>) -> String {
    let key = format_key_prefix(context.host.now()) + &format_key_suffix(&text);
    context.emit(Effect::WriteText { key: key.clone(), text });
    key
}

/// Tracks the database's copy of one open text.
#[derive(Default)]
pub(super) struct TextWriter {
    pub committed_text: Option<StoredText>,
    /// Replaces `committed_text` when its write completes.
    pending_text: Option<StoredText>,
    has_failed: bool,
}

impl TextWriter {
    pub fn new(committed_text: Option<StoredText>) -> Self {
        Self { committed_text, ..Self::default() }
    }

    pub fn is_writing(&self) -> bool {
        self.pending_text.is_some()
    }

    pub fn append_edits(&mut self, edits: &[Splice]) {
        for stored_text in self.committed_text.iter_mut().chain(&mut self.pending_text) {
            stored_text.edits.extend_from_slice(edits);
        }
    }

    /// Returns what a record can hold now for a text of `length`, and starts a write if one is due.
    /// `None` if the text is too long for a record, and the database does not have it.
    pub fn prepare_text(
        &mut self,
        context: &mut TransitionContext,
        length: usize,
        read_text: impl Fn(&dyn Host) -> Rc<str>,
    ) -> Option<Text> {
        if length <= MAX_INLINE_LENGTH {
            self.committed_text = None;
            self.pending_text = None;
            return Some(Text::Inline(read_text(context.host)));
        }
        let edits = self.committed_text.iter().flat_map(|stored_text| &stored_text.edits);
        let edits_length: usize = edits.clone().map(|edit| edit.insert.len()).sum();
        let is_write_due = self.committed_text.is_none()
            || edits.count() > MAX_EDIT_COUNT
            || edits_length > MAX_EDITS_LENGTH;
        if is_write_due && !self.is_writing() && !self.has_failed {
            let text = read_text(context.host);
            self.pending_text =
                Some(StoredText { key: write_text(context, text), edits: Vec::new() });
        }
        let limit = if self.has_failed { MAX_FALLBACK_LENGTH } else { MAX_WRITE_AHEAD_LENGTH };
        match &self.committed_text {
            Some(stored_text) if edits_length <= limit => Some(Text::Stored(stored_text.clone())),
            _ => (length <= limit).then(|| Text::Inline(read_text(context.host))),
        }
    }

    /// Returns whether `key` is that of this writer's pending write.
    pub fn finish_write(&mut self, key: &str, is_success: bool) -> bool {
        let Some(written_text) = self.pending_text.take_if(|pending_text| pending_text.key == key)
        else {
            return false;
        };
        if is_success {
            self.committed_text = Some(written_text);
        } else {
            self.has_failed = true;
        }
        true
    }
}
