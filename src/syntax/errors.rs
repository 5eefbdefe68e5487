//! Collects parse errors and provides helpers for their messages.

use std::fmt;

use crate::support::limits;
use crate::support::{Diagnostic, Span};

/// Proof that an error has been recorded.
pub struct ErrorReported;

pub type ParseResult<T> = Result<T, ErrorReported>;

#[derive(Default)]
pub struct Errors {
    diagnostics: Vec<Diagnostic>,
    is_stopped: bool,
}

impl Errors {
    pub fn report(
        &mut self,
        span: Span,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> ErrorReported {
        self.push(Diagnostic::new(span, message, help))
    }

    pub fn push(&mut self, error: Diagnostic) -> ErrorReported {
        if !self.is_stopped {
            self.diagnostics.push(error);
            self.is_stopped = self.diagnostics.len() == limits::MAX_DIAGNOSTICS;
        }
        ErrorReported
    }

    /// Ignores all further errors, for example after a limit is exceeded.
    pub fn stop(&mut self) {
        self.is_stopped = true;
    }

    /// Parsers stop once this is true, which also bounds the searches for similar names.
    pub fn is_stopped(&self) -> bool {
        self.is_stopped
    }

    pub fn is_empty(&self) -> bool {
        self.diagnostics.is_empty()
    }

    pub fn finish<T>(mut self, result: T) -> Result<T, Vec<Diagnostic>> {
        self.diagnostics.sort_by_key(|error| error.span.start);
        if self.diagnostics.is_empty() { Ok(result) } else { Err(self.diagnostics) }
    }
}

/// Longer text is truncated in messages, and gets no spelling suggestions.
const MAX_QUOTE_LENGTH: usize = 48;

/// Displays the user's text in backticks.
#[derive(Clone, Copy)]
pub struct QuotedText<'a>(pub &'a str);

impl fmt::Display for QuotedText<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.char_indices().nth(MAX_QUOTE_LENGTH) {
            Some((end, _)) => write!(f, "`{}…`", &self.0[..end]),
            None => write!(f, "`{}`", self.0),
        }
    }
}

/// Returns "did you mean …?" if one of `candidates` is close to `input`. Ties go to the first.
pub fn suggest_similar_name<'a>(
    input: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<String> {
    if input.len() > MAX_QUOTE_LENGTH {
        return None;
    }
    // All one-letter names are within edit distance 1, so they match only up to case.
    let letter_count = input.trim_start_matches(|c: char| c.is_ascii_punctuation()).len();
    let max_distance = (letter_count + 1) / 3;
    let (_, closest_name) = candidates
        .into_iter()
        .filter(|&name| name != input && name.len().abs_diff(input.len()) <= max_distance)
        .map(|name| (compute_edit_distance(input.as_bytes(), name.as_bytes()), name))
        .filter(|&(distance, _)| distance <= max_distance)
        .min_by_key(|&(distance, _)| distance)?;
    Some(format!("did you mean {}?", QuotedText(closest_name)))
}

/// The case-insensitive edit distance, in which an adjacent transposition counts as one edit.
fn compute_edit_distance(input: &[u8], name: &[u8]) -> usize {
    let is_equal = |i: usize, j: usize| input[i].eq_ignore_ascii_case(&name[j]);
    let mut previous_row: [u8; MAX_QUOTE_LENGTH + 1] = std::array::from_fn(|i| i as u8);
    let mut second_previous_row = previous_row;
    for j in 0..name.len() {
        let mut row = [j as u8 + 1; MAX_QUOTE_LENGTH + 1];
        for i in 0..input.len() {
            let substitution_cost = previous_row[i] + u8::from(!is_equal(i, j));
            row[i + 1] = substitution_cost.min(row[i] + 1).min(previous_row[i + 1] + 1);
            if i > 0 && j > 0 && is_equal(i, j - 1) && is_equal(i - 1, j) {
                row[i + 1] = row[i + 1].min(second_previous_row[i - 1] + 1);
            }
        }
        (second_previous_row, previous_row) = (previous_row, row);
    }
    usize::from(previous_row[input.len()])
}
