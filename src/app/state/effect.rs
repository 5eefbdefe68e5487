//! The outputs of a transition, as plain data.

use std::rc::Rc;

use super::source::EditorMarks;
use super::ui::Theme;
use crate::app::service::{EditorDiagnostic, Request};
use crate::scene::figure::Figure;
use crate::scene::view_filter::Fold;
use crate::syntax::Notation;

/// An operation on the environment. Its result, if any, returns as a [`Message`](super::Message).
pub enum Effect {
    /// Terminates the current worker, if any, and starts a new one, which reports
    /// [`WorkerEvent::Ready`](super::scheduler::WorkerEvent::Ready).
    StartWorker,
    StopWorker,
    SendRequest(Request),
    Editor(EditorCommand),
    /// Replaces the pending timer of the same kind. Timers are never canceled: the state ignores
    /// a timeout that it no longer waits for.
    StartTimer(Timer),
    Download {
        name: String,
        content: FileContent,
    },
    /// Replaces the URL fragment, including its `#`, without adding a history entry.
    SetFragment(String),
    /// Stores an id in the current history entry, which reports it as `Location::entry_id`.
    SetEntryId(String),
    /// Writes to the database, and reports `Event::TextWritten` once it has committed or failed.
    WriteText {
        key: String,
        text: Rc<str>,
    },
    /// Reads these keys from the database, and reports `Event::TextsRead`.
    ReadTexts(Vec<String>),
    /// Deletes the texts whose keys sort before `end_key`, except `used_keys`.
    DeleteTexts {
        end_key: String,
        used_keys: Vec<String>,
    },
    /// Compresses the content of a link, and reports `LinkEvent::Compressed`.
    CompressLink(String),
    /// Decompresses the payload of a link, and reports `LinkEvent::Decompressed`.
    DecompressLink(String),
    /// Copies the URL to the clipboard, and reports `LinkEvent::Copied`.
    CopyUrl,
    /// Reports `DocumentAction::OpenFile` now and whenever the served file changes, and
    /// `Event::WatchFailed` when it is lost.
    WatchFile,
    SetTheme(Theme),
    /// Hides the controls that an embedded page does not need.
    SetEmbedded,
    SetPresenting(bool),
    MarkTiming(TimingMark),
}

/// Line numbers are 1-based.
#[derive(Clone, Debug, PartialEq)]
pub enum EditorCommand {
    /// Replaces the text, its history and its marks, and then reports `EditorEvent::Opened`.
    Open {
        text: String,
        marks: EditorMarks,
    },
    /// Shows a read-only text in place of the document, which keeps its history and its marks.
    ShowListing(String),
    /// Shows the document again, at its previous scroll position.
    CloseListing,
    SetNotation(Notation),
    ShowDiagnostics(Vec<EditorDiagnostic>),
    /// Highlights `name` within the lines. An empty `name` removes the highlight.
    HighlightName {
        name: String,
        first_line: u32,
        last_line: u32,
    },
    /// Scrolls only if the line is not visible.
    RevealLine(u32),
    /// Scrolls the line to the top, below a margin of one line.
    ScrollToLine(u32),
    /// Moves the cursor to a UTF-16 offset, and focuses the editor.
    SetCursor(u32),
    ToggleBreakpoints(Vec<u32>),
    SetFolds(Vec<Fold>),
    /// Replaces `count` lines from `line` on with `text`, as one undo step.
    ReplaceLines {
        line: u32,
        count: u32,
        text: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timer {
    /// Delays saving the state until typing or stepping pauses.
    Save,
    /// After it expires, the page shows a busy indicator, and an edit restarts the worker.
    Worker,
    /// The time between two steps of playback.
    Playback,
}

impl Timer {
    pub fn delay_ms(self) -> u32 {
        match self {
            Timer::Save => 400,
            Timer::Worker => 700,
            Timer::Playback => 900,
        }
    }
}

pub enum FileContent {
    Text(String),
    /// A figure to rasterize.
    Png(Figure),
}

/// Delimits the latencies that the page reports to the browser's performance timeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimingMark {
    EditStarted,
    EditAnalyzed,
    EditFailed,
    StepStarted,
}
