//! The explanation of a step: text, a table of candidates and the current pseudocode lines.

use std::ops::Range;

use super::ValueFact;
use super::rich_text::{RichText, rich_text};
use crate::ir::{Function, PinnedLocation, Value};

/// A table shows at most this many rows.
pub const MAX_TABLE_ROWS: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Explanation {
    pub title: RichText,
    pub body: RichText,
    pub table: Option<Table>,
    /// The paragraphs after the table.
    pub notes: Vec<RichText>,
    pub pseudocode: &'static [&'static str],
    /// The lines of `pseudocode` that this step ran.
    pub current_lines: Range<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Table {
    /// Empty if the first cell of each row is that row's heading.
    pub headings: &'static [&'static str],
    pub rows: Vec<Row>,
    /// The rows beyond the display limit, as far as they have been built.
    pub omitted_rows: Vec<Row>,
    /// The number of rows beyond the display limit, built or not.
    pub omitted_count: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    pub cells: Vec<RichText>,
    /// How the row's number was computed. It is shown below the cells.
    pub detail: Option<RichText>,
    pub chosen: bool,
}

impl Row {
    pub fn new<const N: usize>(cells: [RichText; N]) -> Self {
        Self { cells: cells.into(), detail: None, chosen: false }
    }

    pub fn with_detail(self, detail: Option<RichText>) -> Self {
        Self { detail, ..self }
    }

    pub fn with_chosen(self, chosen: bool) -> Self {
        Self { chosen, ..self }
    }
}

impl Explanation {
    pub fn new(
        title: impl Into<RichText>,
        body: impl Into<RichText>,
        current_lines: Range<usize>,
    ) -> Self {
        Self {
            title: title.into(),
            body: body.into(),
            table: None,
            notes: Vec::new(),
            pseudocode: &[],
            current_lines,
        }
    }

    pub fn with_note(mut self, note: impl Into<RichText>) -> Self {
        self.notes.push(note.into());
        self
    }

    /// Adds a table of at most [`MAX_TABLE_ROWS`] rows, which always include the chosen row.
    pub fn with_table(
        self,
        headings: &'static [&'static str],
        rows: impl IntoIterator<Item = Row>,
    ) -> Self {
        let mut rows = Vec::from_iter(rows);
        if let Some(index) = rows.iter().position(|row| row.chosen)
            && index >= MAX_TABLE_ROWS
        {
            rows[MAX_TABLE_ROWS - 1..=index].rotate_right(1);
        }
        let omitted_rows = rows.split_off(rows.len().min(MAX_TABLE_ROWS));
        let table = Table { headings, omitted_count: omitted_rows.len(), omitted_rows, rows };
        Self { table: (!table.rows.is_empty()).then_some(table), ..self }
    }

    /// Like [`Self::with_table`], but builds only the first `row_limit` of `total_rows` rows.
    pub fn with_truncated_table(
        self,
        headings: &'static [&'static str],
        rows: impl Iterator<Item = Row>,
        total_rows: usize,
        row_limit: usize,
    ) -> Self {
        let mut explanation = self.with_table(headings, rows.take(row_limit));
        if let Some(table) = &mut explanation.table {
            table.omitted_count = total_rows.saturating_sub(table.rows.len());
        }
        explanation
    }

    /// Accounts for a pin directive on `value`, which this step assigned a register or spilled.
    pub fn with_pin_directive(self, function: &Function, value: Value, is_assigned: bool) -> Self {
        let stack_pin_text = rich_text![
            ValueFact::Pinned(None).attach_to(value),
            " is pinned to the stack, so it has a register only where an instruction needs it in one."
        ];
        match function.find_pinned_location(value) {
            None => self,
            Some(PinnedLocation::Register(register)) => {
                let name = ValueFact::Pinned(Some(register)).attach_to(value);
                let body = rich_text![
                    "There is nothing to decide. Other values can have ",
                    register,
                    " only where ",
                    value,
                    " is not live."
                ];
                Self::new(rich_text![name, " is pinned to ", register], body, 0..0)
            }
            Some(PinnedLocation::Stack) if is_assigned => {
                Self { body: rich_text![stack_pin_text, " ", self.body], ..self }
            }
            Some(PinnedLocation::Stack) => {
                Self::new(rich_text!["Spill ", value], stack_pin_text, 0..0)
            }
        }
    }
}
