//! The page's state, and its transitions.
//!
//! [`State::update`] is the only way to change a [`State`]. It takes a [`Message`], reads the
//! environment through a [`Host`], and returns the [`Effect`]s that the caller must run in order.
//! Each submodule holds the data and the transitions of one feature.

pub mod analysis;
pub mod answer;
mod autosave;
pub mod comparison;
mod cow_rc;
pub mod debugger;
pub mod debugger_cache;
pub mod document;
pub mod drafts;
pub mod dump;
mod effect;
pub mod exercise;
pub mod export;
mod figures;
pub mod function_model;
pub mod history;
mod host;
pub mod layout;
pub mod lessons;
pub mod links;
mod message;
pub mod navigation;
pub mod overrides;
pub mod run;
pub mod saved_exercise;
pub mod saved_state;
pub mod scheduler;
pub mod session;
pub mod source;
pub mod texts;
pub mod ui;

use std::rc::Rc;

pub use cow_rc::CowRc;
pub use effect::{EditorCommand, Effect, FileContent, Timer, TimingMark};
pub use host::{Host, Storage};
pub use message::{Action, Event, Message};

use crate::pipeline::Settings;
use crate::replay::Selection;
use crate::scene::View;
use analysis::Analysis;
use autosave::Autosave;
use debugger::Debugger;
use dump::SavedDump;
use history::History;
use host::TransitionContext;
use scheduler::Scheduler;
use session::{PendingPosition, Session};
use ui::Ui;

/// Everything that the page shows, except the text, which the editor owns.
///
/// The components that render the parts share them by [`CowRc`]. Each part keeps its large data
/// behind a reference count, so the cost of an action does not depend on the size of the program.
#[derive(Default)]
pub struct State {
    /// The user's choices.
    pub session: CowRc<Session>,
    /// The worker's results for the session, and caches derived from them.
    pub analysis: CowRc<Analysis>,
    pub debugger: CowRc<Debugger>,
    /// Menus, notices and other transient state.
    pub ui: CowRc<Ui>,
    pub hovered: Option<Selection>,
    pub scheduler: Scheduler,
    autosave: Autosave,
    history: History,
    pending_position: PendingPosition,
    run_handout: Option<export::RunHandout>,
    /// A restored dump and its text. It opens once the editor has the document behind it.
    pending_dump: Option<(SavedDump, Rc<str>)>,
    /// The value name that is highlighted in the editor.
    highlighted_name: String,
}

impl State {
    /// Applies `message`, and returns the effects to run.
    #[must_use]
    pub fn update(&mut self, message: Message, host: &mut dyn Host) -> Vec<Effect> {
        let mut context = TransitionContext { host, effects: Vec::new() };
        let previous_state = message.is_user_input(self).then(|| saved_state::capture_state(self));
        match message {
            Message::Action(action) => message::apply_action(self, &mut context, action),
            Message::Event(event) => message::handle_event(self, &mut context, event),
        }
        if previous_state
            .is_some_and(|previous_state| previous_state != saved_state::capture_state(self))
        {
            autosave::record_change(self, &mut context);
        }
        run::reject_outdated_request(self);
        debugger::clear_unsupported_folds(self, &mut context);
        source::highlight_focus(self, &mut context);
        scheduler::send_next_request(self, &mut context);
        context.effects
    }

    /// The entity that all views highlight: the hovered one, or else the selected one.
    pub fn focus(&self) -> Option<Selection> {
        self.hovered.or(self.session.selection)
    }

    /// The selected settings, with an algorithm that supports the notation of the text.
    pub fn get_effective_settings(&self) -> Settings {
        self.session.settings.with_supported_algorithm(self.analysis.source_kind())
    }

    /// The selected view if it is available, or else the first available one.
    pub fn get_effective_view(&self) -> &'static View {
        let views = self.analysis.list_available_views();
        let selected_view = views.iter().find(|&&view| view == self.session.view);
        selected_view.or(views.first()).copied().unwrap_or_default()
    }

    /// Whether the page is waiting for an analysis, or for the database.
    pub fn is_busy(&self) -> bool {
        self.scheduler.is_analyzing()
            || self.analysis.is_opening && self.analysis.worker_error.is_none()
            || self.history.is_loading()
            || self.autosave.has_uncommitted_state()
    }

    /// Whether closing the page now would lose an edit, or a file that is being saved.
    pub fn has_unsaved_work(&self) -> bool {
        self.session.document.has_unsaved_edits || self.autosave.has_uncommitted_state()
    }

    /// An error that the page shows until its cause is gone.
    pub fn get_persistent_error(&self) -> Option<&'static str> {
        if self.session.document.has_unsaved_edits && !self.autosave.is_writing() {
            return Some(
                "The browser has no room to keep these edits. Copy them before you leave.",
            );
        }
        self.ui.watch_error.map(history::WatchError::describe)
    }

    /// Whether neither a document nor a dump has been opened yet.
    fn is_empty(&self) -> bool {
        self.session.document.name.is_empty() && !self.session.mode.is_dump()
    }
}
