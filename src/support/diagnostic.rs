//! Source spans and diagnostics.

use serde::{Deserialize, Serialize};

/// A half-open range of bytes in the text, with the line (from 1) on which it starts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Span {
    pub start: u32,
    pub end: u32,
    pub line: u32,
}

impl Span {
    /// The span of `substring`, a slice of `text`. Counts lines, so use it only for errors.
    pub fn from_substring(text: &str, substring: &str) -> Self {
        let start = substring.as_ptr().addr() - text.as_ptr().addr();
        let line = 1 + text[..start].matches('\n').count() as u32;
        Self { start: start as u32, end: (start + substring.len()) as u32, line }
    }

    pub fn bytes(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }

    /// The part of the span's first line that precedes it. A byte-order mark takes no column.
    pub fn line_prefix(self, text: &str) -> &str {
        let before = &text[..self.start as usize];
        let line = before.rsplit('\n').next().unwrap_or(before);
        line.trim_start_matches('\u{feff}')
    }

    /// The column (from 1, in characters) at which the span starts.
    pub fn column(self, text: &str) -> usize {
        self.line_prefix(text).chars().count() + 1
    }
}

/// An error in the user's input.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic {
    pub span: Span,
    /// The cause, as a lower-case phrase.
    pub message: String,
    /// A likely fix.
    pub help: String,
}

impl Diagnostic {
    pub fn new(span: Span, message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { span, message: message.into(), help: help.into() }
    }
}
