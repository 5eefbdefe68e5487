//! The records in [`Storage`]: drafts, and the entries of the browser's history. `docs/page.md`
//! describes their format.
//!
//! Each record has its own key, so that two tabs never overwrite each other's records.

use std::rc::Rc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::document::Document;
use super::saved_state::{SavedMode, SavedPage};
use super::texts::Text;
use super::{Host, Storage};

const VERSION: u32 = 2;
const DRAFT_PREFIX: &str = "regscope.draft.";
const ENTRY_PREFIX: &str = "regscope.history.";
/// Version 1 had no history entries, and stored the last open document here.
const VERSION_1_LATEST_KEY: &str = "regscope.latest";
/// Across all tabs.
const MAX_ENTRY_COUNT: usize = 20;

#[derive(Serialize, Deserialize)]
struct VersionedRecord<T> {
    version: u32,
    #[serde(flatten)]
    content: T,
}

/// Has no lesson and no dump, because they do not belong to one document.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Draft {
    #[serde(flatten)]
    pub page: SavedPage<Text>,
    #[serde(default, rename = "lines")]
    pub line_count: usize,
    /// When the text or the answer last changed, in milliseconds since 1970.
    #[serde(rename = "saved")]
    pub saved_at: f64,
    /// An unedited draft is a copy of a file, and may be evicted when storage is full.
    #[serde(rename = "edited")]
    pub is_edited: bool,
}

/// What one entry of a tab's history last showed. It has its own copy of the text, because another
/// tab may change the draft.
#[derive(Serialize, Deserialize)]
pub(super) struct HistoryEntry {
    pub page: SavedPage<Text>,
    pub document: Document,
    #[serde(rename = "saved")]
    pub saved_at: f64,
}

/// What the documents menu shows of a draft.
#[derive(Clone, PartialEq)]
pub struct DraftSummary {
    pub id: String,
    pub name: String,
    pub line_count: usize,
    pub saved_at: f64,
}

/// Identifies a document.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DocumentSource {
    /// Holds the example's file name.
    Example(String),
    /// Holds the draft's id.
    Draft(String),
}

/// `None` if the record is absent, invalid, or from a newer release.
fn read_record<T: DeserializeOwned>(
    storage: &dyn Storage,
    key: &str,
) -> Option<VersionedRecord<T>> {
    let record: VersionedRecord<T> = serde_json::from_str(&storage.get_item(key)?).ok()?;
    (record.version <= VERSION).then_some(record)
}

fn serialize_record(content: impl Serialize) -> String {
    serde_json::to_string(&VersionedRecord { version: VERSION, content })
        .expect("a record must be serializable")
}

fn list_ids(storage: &dyn Storage, prefix: &str) -> Vec<String> {
    let keys = storage.list_keys();
    keys.iter().filter_map(|key| Some(key.strip_prefix(prefix)?.to_owned())).collect()
}

pub(super) fn generate_id(host: &mut dyn Host) -> String {
    format!("{:x}-{:x}", host.now() as u64, host.generate_random(1_000_000_000))
}

pub fn load_draft(storage: &dyn Storage, id: &str) -> Option<Draft> {
    let record: VersionedRecord<Draft> = read_record(storage, &format!("{DRAFT_PREFIX}{id}"))?;
    let mut draft = record.content;
    if record.version == 1
        && let Text::Inline(text) = &draft.page.text
    {
        draft.line_count = text.lines().count();
        if !draft.page.state.answer.is_empty() {
            draft.page.state.mode = SavedMode::Answer;
        }
    }
    if draft.page.state.name.is_empty() {
        draft.page.state.name = "Untitled".to_owned();
    }
    Some(draft)
}

/// Evicts history entries and then unedited drafts, oldest first, until `draft` fits. Returns
/// whether it was saved.
pub(super) fn save_draft(storage: &mut dyn Storage, id: &str, draft: &Draft) -> bool {
    let key = format!("{DRAFT_PREFIX}{id}");
    let json = serialize_record(draft);
    if write_evicting_entries(storage, &key, &json) {
        return true;
    }
    for (other_id, other) in list_drafts(storage).into_iter().rev() {
        if !other.is_edited && other_id != id {
            delete_draft(storage, &other_id);
            if storage.set_item(&key, &json) {
                return true;
            }
        }
    }
    false
}

fn write_evicting_entries(storage: &mut dyn Storage, key: &str, json: &str) -> bool {
    if storage.set_item(key, json) {
        return true;
    }
    for (id, _) in list_entries(storage).into_iter().rev() {
        delete_entry(storage, &id);
        if storage.set_item(key, json) {
            return true;
        }
    }
    false
}

/// Also deletes the history entries that have a copy of the draft.
pub(super) fn delete_draft(storage: &mut dyn Storage, id: &str) {
    storage.remove_item(&format!("{DRAFT_PREFIX}{id}"));
    let source = DocumentSource::Draft(id.to_owned());
    for (entry_id, entry) in list_entries(storage) {
        if entry.document.source == source {
            delete_entry(storage, &entry_id);
        }
    }
}

/// Returns all drafts with their ids, newest first.
pub fn list_drafts(storage: &dyn Storage) -> Vec<(String, Draft)> {
    let load_with_id = |id: String| load_draft(storage, &id).map(|draft| (id, draft));
    let mut drafts =
        Vec::from_iter(list_ids(storage, DRAFT_PREFIX).into_iter().filter_map(load_with_id));
    drafts.sort_by(|(_, a), (_, b)| b.saved_at.total_cmp(&a.saved_at));
    drafts
}

pub(super) fn summarize_drafts(storage: &dyn Storage) -> Rc<[DraftSummary]> {
    let summarize = |(id, Draft { page, line_count, saved_at, .. })| DraftSummary {
        id,
        name: page.state.name,
        line_count,
        saved_at,
    };
    list_drafts(storage).into_iter().map(summarize).collect()
}

pub(super) fn load_entry(storage: &dyn Storage, id: &str) -> Option<HistoryEntry> {
    Some(read_record(storage, &format!("{ENTRY_PREFIX}{id}"))?.content)
}

pub(super) fn has_entry(storage: &dyn Storage, id: &str) -> bool {
    storage.get_item(&format!("{ENTRY_PREFIX}{id}")).is_some()
}

/// Evicts older entries as needed. Returns whether `entry` was saved.
pub(super) fn save_entry(storage: &mut dyn Storage, id: &str, entry: &HistoryEntry) -> bool {
    if !has_entry(storage, id) {
        for (old_id, _) in list_entries(storage).iter().skip(MAX_ENTRY_COUNT - 1) {
            delete_entry(storage, old_id);
        }
    }
    write_evicting_entries(storage, &format!("{ENTRY_PREFIX}{id}"), &serialize_record(entry))
}

fn delete_entry(storage: &mut dyn Storage, id: &str) {
    storage.remove_item(&format!("{ENTRY_PREFIX}{id}"));
}

/// Returns the history entries of all tabs with their ids, newest first.
pub(super) fn list_entries(storage: &dyn Storage) -> Vec<(String, HistoryEntry)> {
    let load_with_id = |id: String| load_entry(storage, &id).map(|entry| (id, entry));
    let mut entries =
        Vec::from_iter(list_ids(storage, ENTRY_PREFIX).into_iter().filter_map(load_with_id));
    entries.sort_by(|(_, a), (_, b)| b.saved_at.total_cmp(&a.saved_at));
    entries
}

/// The database keys that any record refers to. `None` if a record cannot be read.
pub(super) fn list_text_keys(storage: &dyn Storage) -> Option<Vec<String>> {
    let mut keys = Vec::new();
    for id in list_ids(storage, DRAFT_PREFIX) {
        keys.extend(load_draft(storage, &id)?.page.list_keys());
    }
    for id in list_ids(storage, ENTRY_PREFIX) {
        keys.extend(load_entry(storage, &id)?.page.list_keys());
    }
    Some(keys)
}

/// Removes and returns the document that a version 1 page had open last.
pub(super) fn take_version_1_source(storage: &mut dyn Storage) -> Option<DocumentSource> {
    let record = read_record(storage, VERSION_1_LATEST_KEY)?;
    storage.remove_item(VERSION_1_LATEST_KEY);
    Some(record.content)
}

impl SavedPage<Text> {
    pub(super) fn list_keys(&self) -> Vec<String> {
        let texts = [&self.text].into_iter().chain(&self.dump_text);
        texts.filter_map(|text| Some(text.as_stored()?.key.clone())).collect()
    }
}
