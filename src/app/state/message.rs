//! The inputs of a transition, and the dispatch to the module that handles each.

use super::answer::{self, AnswerAction};
use super::comparison::{self, ComparisonAction};
use super::debugger::{self, DebugAction};
use super::document::{self, DocumentAction};
use super::dump::{self, DumpAction};
use super::exercise::{self, ExerciseAction};
use super::export::{self, ExportFormat};
use super::history::{self, LaunchOptions, Location, WatchError};
use super::layout::{self, LayoutAction};
use super::lessons::{self, LessonAction};
use super::links::{self, LinkEvent};
use super::navigation::{self, Navigation};
use super::overrides::{self, OverrideAction};
use super::run::{self, RunAction};
use super::scheduler::{self, WorkerEvent};
use super::source::{self, EditorEvent};
use super::ui::{self, UiAction};
use super::{EditorCommand, State, Timer, TransitionContext, autosave, session};
use crate::app::service::InjectedFault;
use crate::pipeline::Settings;
use crate::replay::Selection;
use crate::scene::View;
use crate::syntax::Notation;

/// A command from the user.
#[derive(Clone)]
pub enum Action {
    Document(DocumentAction),
    /// `None` detects the notation from the text.
    SetNotation(Option<Notation>),
    SelectFunction(String),
    Configure(Settings),
    ShowView(&'static View),
    Navigate(Navigation),
    /// Page Down or Page Up: turns a page of the open lesson, or else navigates.
    TurnPage(Navigation),
    TogglePlayback,
    Hover(Option<Selection>),
    Select(Selection),
    /// Moves the editor's cursor to a UTF-16 offset.
    SetCursor(u32),
    /// Adds the fault to the allocation, or removes it.
    ToggleFault(InjectedFault),
    ClearFaults,
    Override(OverrideAction),
    Run(RunAction),
    Compare(ComparisonAction),
    Answer(AnswerAction),
    Dump(DumpAction),
    Exercise(ExerciseAction),
    Lesson(LessonAction),
    Debug(DebugAction),
    Layout(LayoutAction),
    Ui(UiAction),
    Share,
    Export(ExportFormat),
}

/// A report from the environment, often the result of an [`Effect`](super::Effect).
pub enum Event {
    /// The first message, sent when the editor is mounted.
    Start(LaunchOptions),
    /// The page may be closed without further notice.
    Suspend,
    /// The browser has moved to another history entry of this page.
    Navigated(Location),
    /// The result of [`Effect::WriteText`](super::Effect::WriteText).
    TextWritten {
        key: String,
        is_success: bool,
    },
    /// The result of [`Effect::ReadTexts`](super::Effect::ReadTexts): each key, and its text.
    TextsRead(Vec<(String, Option<String>)>),
    WatchFailed(WatchError),
    Editor(EditorEvent),
    Worker(WorkerEvent),
    Link(LinkEvent),
    Timeout(Timer),
}

/// Any action or event converts to a message with `into`.
pub enum Message {
    Action(Action),
    Event(Event),
}

impl Message {
    /// Whether a change that this message makes to the saved state is the user's. Other messages
    /// restore a state, or complete an earlier change.
    pub(super) fn is_user_input(&self, state: &State) -> bool {
        match self {
            Message::Action(Action::Hover(_))
            | Message::Event(Event::Editor(EditorEvent::NameHovered { .. })) => false,
            Message::Event(Event::Editor(_)) => !state.scheduler.is_editor_opening(),
            Message::Action(_) | Message::Event(Event::Timeout(Timer::Playback)) => true,
            Message::Event(_) => false,
        }
    }
}

/// Implements the conversions to `$outer` and to [`Message`] for the payload of each variant.
macro_rules! impl_from {
    ($outer:ident: $($variant:ident($payload:ty)),*) => {
        impl From<$outer> for Message {
            fn from(outer: $outer) -> Self {
                Message::$outer(outer)
            }
        }
        $(
            impl From<$payload> for $outer {
                fn from(payload: $payload) -> Self {
                    $outer::$variant(payload)
                }
            }

            impl From<$payload> for Message {
                fn from(payload: $payload) -> Self {
                    Message::$outer(payload.into())
                }
            }
        )*
    };
}

impl_from!(
    Action: Override(OverrideAction), Document(DocumentAction),
    Navigate(Navigation),
    Run(RunAction),
    Compare(ComparisonAction),
    Answer(AnswerAction),
    Dump(DumpAction),
    Exercise(ExerciseAction),
    Lesson(LessonAction),
    Debug(DebugAction),
    Layout(LayoutAction),
    Ui(UiAction)
);
impl_from!(Event: Editor(EditorEvent), Worker(WorkerEvent), Link(LinkEvent));

pub(super) fn apply_action(state: &mut State, context: &mut TransitionContext, action: Action) {
    if state.ui.share_status.is_some() && !matches!(action, Action::Hover(_)) {
        state.ui.share_status = None;
    }
    if dump::needs_document(&action) {
        dump::close_dump(state, context);
    }
    match action {
        Action::Document(action) => document::apply_action(state, context, action),
        Action::SetNotation(notation) => session::set_notation(state, notation),
        Action::SelectFunction(name) => session::select_function(state, context, name),
        Action::Configure(settings) => session::set_settings(state, settings),
        Action::ShowView(view) => session::show_view(state, view),
        Action::Navigate(navigation) => navigation::navigate(state, context, navigation),
        Action::TurnPage(navigation) => lessons::turn_page(state, context, navigation),
        Action::TogglePlayback => navigation::toggle_playback(state, context),
        Action::Hover(selection) => state.hovered = selection,
        Action::Select(selection) => navigation::select_entity(state, context, selection),
        Action::SetCursor(offset) => context.send_editor_command(EditorCommand::SetCursor(offset)),
        Action::ToggleFault(fault) => session::toggle_fault(state, fault),
        Action::ClearFaults => session::clear_faults(state),
        Action::Override(action) => overrides::apply_action(state, action),
        Action::Run(action) => run::apply_action(state, action),
        Action::Compare(action) => comparison::apply_action(state, action),
        Action::Answer(action) => answer::apply_action(state, context, action),
        Action::Dump(action) => dump::apply_action(state, context, action),
        Action::Exercise(action) => exercise::apply_action(state, context, action),
        Action::Lesson(action) => lessons::apply_action(state, context, action),
        Action::Debug(action) => debugger::apply_action(state, context, action),
        Action::Layout(action) => layout::apply_action(state, context.host, action),
        Action::Ui(action) => ui::apply_action(state, context, action),
        Action::Share => links::share_link(state, context),
        Action::Export(format) => export::export_file(state, context, format),
    }
}

pub(super) fn handle_event(state: &mut State, context: &mut TransitionContext, event: Event) {
    match event {
        Event::Start(launch) => history::start_page(state, context, launch),
        Event::Timeout(Timer::Save) if state.ui.is_embedded => links::share_link(state, context),
        Event::Suspend | Event::Timeout(Timer::Save) => autosave::save_state(state, context),
        Event::Navigated(location) => history::change_location(state, context, location),
        Event::TextWritten { key, is_success } => {
            autosave::finish_write(state, context, &key, is_success);
        }
        Event::TextsRead(texts) => history::finish_read(state, context, texts),
        Event::WatchFailed(error) => history::report_watch_error(state, context, error),
        Event::Editor(event) => source::handle_event(state, context, event),
        Event::Worker(event) => scheduler::handle_event(state, context, event),
        Event::Link(event) => links::handle_event(state, context, event),
        Event::Timeout(Timer::Worker) => state.scheduler.handle_worker_timeout(),
        Event::Timeout(Timer::Playback) => navigation::advance_playback(state, context),
    }
}
