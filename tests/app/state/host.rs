//! The storage, the database and the editor text of the simulated browser.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use regscope::app::service::Splice;
use regscope::app::state::{Effect, Event, Host, Storage};

/// What the tabs of one browser share.
#[derive(Default)]
pub struct Profile {
    pub items: BTreeMap<String, String>,
    /// The maximum total length of the values of `items`.
    pub quota: Option<usize>,
    /// The database.
    pub texts: BTreeMap<String, String>,
    pub is_database_full: bool,
    /// In milliseconds. Advances whenever it is read.
    pub clock: u32,
}

impl Profile {
    pub fn run_database_effect(&mut self, effect: Effect) -> Option<Event> {
        match effect {
            Effect::WriteText { key, text } => {
                if !self.is_database_full {
                    self.texts.insert(key.clone(), text.to_string());
                }
                Some(Event::TextWritten { key, is_success: !self.is_database_full })
            }
            Effect::ReadTexts(keys) => {
                let read_key = |key: &String| (key.clone(), self.texts.get(key).cloned());
                Some(Event::TextsRead(keys.iter().map(read_key).collect()))
            }
            Effect::DeleteTexts { end_key, used_keys } => {
                self.texts.retain(|key, _| *key >= end_key || used_keys.contains(key));
                None
            }
            _ => panic!("expected a database effect"),
        }
    }
}

#[derive(Default)]
pub struct TestHost {
    pub profile: Rc<RefCell<Profile>>,
    pub text: String,
    /// The reply to every question.
    pub confirm_result: bool,
    pub questions: Vec<String>,
    /// The text when the edits were last taken, if it has been edited since.
    text_before_edits: Option<String>,
    unsaved_edits: Vec<Splice>,
}

fn count_code_units(text: &str) -> u32 {
    text.encode_utf16().count() as u32
}

impl TestHost {
    pub fn new(profile: Rc<RefCell<Profile>>) -> Self {
        Self { profile, ..Self::default() }
    }

    pub fn open_text(&mut self, text: &str) {
        // CodeMirror normalizes line breaks.
        self.text = text.replace("\r\n", "\n");
        self.text_before_edits = None;
        self.unsaved_edits.clear();
    }

    /// Records the edit as one that starts at the first difference.
    pub fn edit_text(&mut self, text: String) {
        let common_prefix = self.text.chars().zip(text.chars()).take_while(|(old, new)| old == new);
        let start: usize = common_prefix.map(|(character, _)| character.len_utf8()).sum();
        self.unsaved_edits.push(Splice {
            from: count_code_units(&text[..start]),
            to: count_code_units(&self.text),
            insert: text[start..].to_owned(),
        });
        let previous = std::mem::replace(&mut self.text, text);
        self.text_before_edits.get_or_insert(previous);
    }
}

impl Storage for TestHost {
    fn get_item(&self, key: &str) -> Option<String> {
        self.profile.borrow().items.get(key).cloned()
    }

    fn set_item(&mut self, key: &str, value: &str) -> bool {
        let mut profile = self.profile.borrow_mut();
        let other_items = profile.items.iter().filter(|(other, _)| *other != key);
        let size = value.len() + other_items.map(|(_, value)| value.len()).sum::<usize>();
        let fits = profile.quota.is_none_or(|quota| size <= quota);
        if fits {
            profile.items.insert(key.to_owned(), value.to_owned());
        }
        fits
    }

    fn remove_item(&mut self, key: &str) {
        self.profile.borrow_mut().items.remove(key);
    }

    fn list_keys(&self) -> Vec<String> {
        self.profile.borrow().items.keys().cloned().collect()
    }
}

impl Host for TestHost {
    fn now(&self) -> f64 {
        let mut profile = self.profile.borrow_mut();
        profile.clock += 1;
        profile.clock.into()
    }

    fn generate_random(&mut self, limit: u32) -> u32 {
        self.now() as u32 % limit
    }

    fn confirm(&mut self, question: &str) -> bool {
        self.questions.push(question.to_owned());
        self.confirm_result
    }

    fn read_text(&self) -> String {
        self.text.clone()
    }

    fn read_line(&self, number: u32) -> String {
        self.text.lines().nth(number.wrapping_sub(1) as usize).unwrap_or_default().to_owned()
    }

    fn text_length(&self) -> usize {
        self.text.encode_utf16().count()
    }

    fn line_count(&self) -> usize {
        self.text.lines().count()
    }

    fn take_unsaved_edits(&mut self) -> Vec<Splice> {
        std::mem::take(&mut self.unsaved_edits)
    }

    fn top_line(&self) -> u32 {
        1
    }

    fn take_edits(&mut self) -> Option<Splice> {
        let to = self.text_before_edits.take()?.encode_utf16().count() as u32;
        Some(Splice { from: 0, to, insert: self.text.clone() })
    }
}
