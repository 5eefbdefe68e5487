//! What a transition needs from its environment before it can continue.

use super::{EditorCommand, Effect};
use crate::app::service::Splice;

/// Persistent key-value storage.
///
/// Writes are calls rather than [`Effect`]s, because their result decides the rest of a
/// transition: a full storage evicts drafts, and a failed save must precede the question whether
/// to discard edits.
pub trait Storage {
    fn get_item(&self, key: &str) -> Option<String>;

    /// Returns `false` if the storage is full or unavailable.
    fn set_item(&mut self, key: &str, value: &str) -> bool;

    fn remove_item(&mut self, key: &str);

    fn list_keys(&self) -> Vec<String>;
}

/// The browser, or a test's substitute for it.
///
/// The editor queries do not reflect the [`EditorCommand`]s of the running transition.
pub trait Host: Storage {
    /// Milliseconds since 1970.
    fn now(&self) -> f64;

    /// A random number in `0..limit`.
    fn generate_random(&mut self, limit: u32) -> u32;

    /// Asks the user a yes-or-no question, and blocks until it is answered.
    fn confirm(&mut self, question: &str) -> bool;

    /// The text of the document, also while [`EditorCommand::ShowListing`] hides it.
    fn read_text(&self) -> String;

    /// `number` is 1-based. Returns an empty string if it is out of range.
    fn read_line(&self, number: u32) -> String;

    /// In UTF-16 code units.
    fn text_length(&self) -> usize;

    /// The document's lines, not counting an empty last one.
    fn line_count(&self) -> usize;

    /// The 1-based number of the first visible line.
    fn top_line(&self) -> u32;

    /// Returns the edits since the last call, merged into one splice.
    fn take_edits(&mut self) -> Option<Splice>;

    /// Returns the edits since the last call to this method, unmerged. Each applies to the result
    /// of the previous one.
    fn take_unsaved_edits(&mut self) -> Vec<Splice>;
}

/// The host of one transition, and the effects that the transition has emitted so far.
pub(super) struct TransitionContext<'a> {
    pub host: &'a mut dyn Host,
    pub effects: Vec<Effect>,
}

impl TransitionContext<'_> {
    pub fn emit(&mut self, effect: Effect) {
        self.effects.push(effect);
    }

    pub fn send_editor_command(&mut self, command: EditorCommand) {
        self.emit(Effect::Editor(command));
    }
}
