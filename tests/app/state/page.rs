//! A simulated browser: it runs the effects of a [`State`] on an in-memory editor and storage.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use regscope::app::service::{Request, Service};
use regscope::app::state::document::{DocumentAction, LoadedFile};
use regscope::app::state::drafts::{self, DocumentSource};
use regscope::app::state::function_model::FunctionModel;
use regscope::app::state::history::{LaunchOptions, Location};
use regscope::app::state::links::LinkEvent;
use regscope::app::state::scheduler::WorkerEvent;
use regscope::app::state::source::{EditorEvent, EditorMarks};
use regscope::app::state::{
    Action, CowRc, EditorCommand, Effect, Event, FileContent, Message, State, Timer,
};

use super::host::{Profile, TestHost};

/// One tab. The worker, the database and the timers advance only when a test tells them to.
#[derive(Default)]
pub struct Page {
    pub state: State,
    pub host: TestHost,
    /// Links are not compressed, so the payload of a fragment is its content.
    pub fragment: String,
    entry_id: Option<String>,
    /// The history entries before the current one.
    back_locations: Vec<Location>,
    /// The read-only text that the editor shows in place of the document.
    pub listing: Option<String>,
    pub requests: Vec<Request>,
    pub editor_commands: Vec<EditorCommand>,
    pub downloads: Vec<(String, FileContent)>,
    pub worker_start_count: usize,
    service: Option<Service>,
    is_worker_starting: bool,
    pending_request: Option<Request>,
    timers: Vec<Timer>,
    /// Database effects that have yet to run. Closing the tab loses them.
    database_effects: VecDeque<Effect>,
    marks: EditorMarks,
    /// The document's marks, while a listing is shown.
    suspended_marks: EditorMarks,
    /// The results of effects, which are sent after the current message.
    queue: VecDeque<Message>,
}

impl Page {
    /// Starts a tab, and does not wait for the worker.
    pub fn launch(profile: Rc<RefCell<Profile>>, launch: LaunchOptions) -> Self {
        let Location { fragment, entry_id } = launch.location.clone();
        let mut page = Self { host: TestHost::new(profile), fragment, entry_id, ..Self::default() };
        page.send(Event::Start(launch));
        page
    }

    pub fn open_url(profile: Rc<RefCell<Profile>>, fragment: &str) -> Self {
        let location = Location { fragment: fragment.to_owned(), entry_id: None };
        let mut page =
            Self::launch(profile, LaunchOptions { location, ..LaunchOptions::default() });
        page.wait_until_idle();
        page
    }

    /// A first visit, which shows the first example.
    pub fn open() -> Self {
        Self::open_url(Rc::default(), "")
    }

    /// The example whose names and lines the tests refer to.
    pub fn open_tour_example() -> Self {
        let mut page = Self::open();
        page.open_example("tour.ssa");
        page
    }

    pub fn with_text(text: &str) -> Self {
        let mut page = Self::open();
        page.open_file("test.txt", text);
        page
    }

    pub fn open_second_tab(&self) -> Self {
        Self::open_url(Rc::clone(&self.host.profile), "")
    }

    /// Does not wait for the worker or the database first.
    pub fn reload(&mut self) {
        self.send(Event::Suspend);
        let launch = LaunchOptions { location: self.get_location(), ..LaunchOptions::default() };
        let back_locations = std::mem::take(&mut self.back_locations);
        *self = Self { back_locations, ..Self::launch(Rc::clone(&self.host.profile), launch) };
        self.wait_until_idle();
    }

    /// Opens a link in this tab, in a new history entry.
    pub fn follow_link(&mut self, fragment: &str) {
        self.back_locations.push(self.get_location());
        self.set_location(Location { fragment: fragment.to_owned(), entry_id: None });
    }

    pub fn go_back(&mut self) {
        let location = self.back_locations.pop().expect("there must be an earlier entry");
        self.set_location(location);
    }

    fn get_location(&self) -> Location {
        Location { fragment: self.fragment.clone(), entry_id: self.entry_id.clone() }
    }

    fn set_location(&mut self, location: Location) {
        self.fragment.clone_from(&location.fragment);
        self.entry_id.clone_from(&location.entry_id);
        self.send_and_wait(Event::Navigated(location));
    }

    pub fn share_to_new_profile(&mut self) -> Self {
        self.send_and_wait(Action::Share);
        Self::open_url(Rc::default(), &self.fragment)
    }

    /// Newest first.
    pub fn list_draft_texts(&self) -> Vec<String> {
        let read_key = |key: &str| self.host.profile.borrow().texts.get(key).cloned();
        let drafts = drafts::list_drafts(&self.host);
        drafts
            .iter()
            .map(|(_, draft)| draft.page.text.resolve(read_key).unwrap().to_string())
            .collect()
    }

    /// Applies `message`, and does not wait for the worker.
    pub fn send(&mut self, message: impl Into<Message>) {
        self.queue.push_back(message.into());
        while let Some(message) = self.queue.pop_front() {
            for effect in self.state.update(message, &mut self.host) {
                self.run_effect(effect);
            }
        }
    }

    /// Applies `message`, and waits for the worker and the database.
    pub fn send_and_wait(&mut self, message: impl Into<Message>) {
        self.send(message);
        self.wait_until_idle();
    }

    /// Delivers the worker's next message. Returns `false` if it has none.
    pub fn deliver_response(&mut self) -> bool {
        if std::mem::take(&mut self.is_worker_starting) {
            self.send(WorkerEvent::Ready);
        } else if let Some(request) = self.pending_request.take() {
            let response = self.service.as_mut().unwrap().handle_request(request);
            self.send(WorkerEvent::Response(response));
        } else {
            return false;
        }
        true
    }

    /// Runs the oldest database effect. Returns `false` if there is none.
    pub fn run_database_effect(&mut self) -> bool {
        let Some(effect) = self.database_effects.pop_front() else { return false };
        let event = self.host.profile.borrow_mut().run_database_effect(effect);
        if let Some(event) = event {
            self.send(event);
        }
        true
    }

    pub fn wait_until_idle(&mut self) {
        for _ in 0..1000 {
            if !self.run_database_effect() && !self.deliver_response() {
                return assert!(!self.state.is_busy(), "the page waits for an idle worker");
            }
        }
        panic!("the page sent 1000 requests without becoming idle");
    }

    /// Returns `false` if `timer` is not running.
    pub fn expire_timer(&mut self, timer: Timer) -> bool {
        let is_running = self.timers.contains(&timer);
        if is_running {
            self.timers.retain(|&other| other != timer);
            self.send(Event::Timeout(timer));
        }
        is_running
    }

    /// Replaces the text as the user would, and does not wait for the worker.
    pub fn type_text(&mut self, text: &str) {
        let event = self.replace_text(text.to_owned(), 1);
        self.send(event);
    }

    pub fn edit(&mut self, text: &str) {
        self.type_text(text);
        self.wait_until_idle();
    }

    pub fn open_file(&mut self, name: &str, text: &str) {
        let file = LoadedFile { name: name.to_owned(), text: Ok(text.to_owned()) };
        self.send_and_wait(DocumentAction::OpenFile(file));
    }

    pub fn open_example(&mut self, file: &str) {
        self.send_and_wait(DocumentAction::Open(DocumentSource::Example(file.to_owned())));
    }

    pub fn get_model(&self) -> CowRc<FunctionModel> {
        self.state.analysis.model.clone().expect("the page must have a model")
    }

    pub fn get_step(&self) -> usize {
        self.state.session.step
    }

    pub fn get_step_title(&self) -> String {
        let model = self.get_model();
        model.format_plain(model.replay.at(self.get_step()).explain().title)
    }

    pub fn get_notice(&self) -> &str {
        self.state.ui.notice.as_deref().unwrap_or_default()
    }

    fn replace_text(&mut self, text: String, cursor_line: u32) -> EditorEvent {
        self.host.edit_text(text);
        EditorEvent::Edited { cursor_line }
    }

    fn run_effect(&mut self, effect: Effect) {
        match effect {
            Effect::StartWorker => {
                self.service = Some(Service::default());
                self.is_worker_starting = true;
                self.pending_request = None;
                self.worker_start_count += 1;
            }
            Effect::StopWorker => {
                self.service = None;
                self.is_worker_starting = false;
                self.pending_request = None;
            }
            Effect::SendRequest(request) => {
                let is_ready = self.service.is_some() && !self.is_worker_starting;
                assert!(is_ready && self.pending_request.is_none(), "the worker is not idle");
                self.requests.push(request.clone());
                self.pending_request = Some(request);
            }
            Effect::Editor(command) => self.run_editor_command(command),
            Effect::StartTimer(timer) => self.timers.push(timer),
            Effect::Download { name, content } => self.downloads.push((name, content)),
            Effect::SetFragment(fragment) => self.fragment = fragment,
            Effect::SetEntryId(id) => self.entry_id = Some(id),
            Effect::WriteText { .. } | Effect::ReadTexts(_) | Effect::DeleteTexts { .. } => {
                self.database_effects.push_back(effect);
            }
            Effect::CompressLink(content) => {
                self.queue.push_back(LinkEvent::Compressed(content).into())
            }
            Effect::DecompressLink(payload) => {
                self.queue.push_back(LinkEvent::Decompressed(Ok(payload)).into());
            }
            Effect::CopyUrl => self.queue.push_back(LinkEvent::Copied { is_success: true }.into()),
            Effect::WatchFile
            | Effect::SetTheme(_)
            | Effect::SetEmbedded
            | Effect::SetPresenting(_)
            | Effect::MarkTiming(_) => {}
        }
    }

    /// Does what a click on each line's number does.
    pub fn click_gutter(&mut self, lines: &[u32]) {
        self.toggle_breakpoints(lines);
        let message = self.queue.pop_back().expect("the editor must report its marks");
        self.send(message);
    }

    fn toggle_breakpoints(&mut self, lines: &[u32]) {
        let breakpoints = &mut self.marks.breakpoints;
        for line in lines {
            match breakpoints.binary_search(line) {
                Ok(index) => _ = breakpoints.remove(index),
                Err(index) => breakpoints.insert(index, *line),
            }
        }
        self.report_marks();
    }

    fn report_marks(&mut self) {
        let EditorMarks { breakpoints, folds } = self.marks.clone();
        self.queue.push_back(EditorEvent::MarksChanged { breakpoints, folds }.into());
    }

    fn run_editor_command(&mut self, command: EditorCommand) {
        self.editor_commands.push(command.clone());
        let event = match command {
            EditorCommand::Open { text, marks } => {
                assert_eq!(self.listing, None, "a document was opened behind a listing");
                self.host.open_text(&text);
                self.marks = marks;
                self.report_marks();
                EditorEvent::Opened
            }
            EditorCommand::ReplaceLines { line, count, text } => {
                let mut lines: Vec<&str> = self.host.text.split('\n').collect();
                let start = line as usize - 1;
                lines.splice(start..start + count as usize, text.lines());
                self.replace_text(lines.join("\n"), line)
            }
            EditorCommand::ShowListing(text) => {
                let marks = std::mem::take(&mut self.marks);
                if self.listing.replace(text).is_none() {
                    self.suspended_marks = marks;
                }
                return;
            }
            EditorCommand::CloseListing => {
                self.marks = self.suspended_marks.clone();
                return self.listing = None;
            }
            EditorCommand::SetFolds(mut folds) => {
                folds.retain(|[first, last]| first < last);
                folds.sort();
                self.marks.folds = folds;
                return self.report_marks();
            }
            EditorCommand::ToggleBreakpoints(lines) => return self.toggle_breakpoints(&lines),
            _ => return,
        };
        self.queue.push_back(event.into());
    }
}
