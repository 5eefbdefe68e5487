//! The content of a view as a table, for screen readers, and the tables that views share.

use std::fmt;

use cranelift_entity::EntityRef;

use crate::ir::{Block, Value};
use crate::replay::{LocationState, StepState};
use crate::trace::LiveSet;

/// The number of rows, and of items in a cell, until the user asks for more.
pub const DEFAULT_TABLE_LIMIT: usize = 60;

/// A window of rows. The first cell of a row is its heading.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Table {
    pub headings: &'static [&'static str],
    /// The index of `rows[0]` in the whole table.
    pub first_row: usize,
    /// The number of rows in the whole table.
    pub row_count: usize,
    pub rows: Vec<Vec<TableCell>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TableCell {
    pub text: String,
    /// The number of list items that `text` leaves out.
    pub omitted_count: usize,
}

impl Table {
    /// Calls `build_row` with the index of each row in a window centered on `current_row`.
    pub fn new(
        headings: &'static [&'static str],
        row_count: usize,
        current_row: Option<usize>,
        limit: usize,
        build_row: impl FnMut(usize) -> Vec<TableCell>,
    ) -> Self {
        let centered_start = current_row.unwrap_or(0).saturating_sub(limit / 2);
        let first_row = centered_start.min(row_count.saturating_sub(limit));
        let rows = (first_row..row_count).take(limit).map(build_row).collect();
        Self { headings, first_row, row_count, rows }
    }

    pub fn describe_window(&self) -> String {
        let last = self.first_row + self.rows.len();
        format!("Rows {} to {last} of {}", self.first_row + 1, self.row_count)
    }
}

impl TableCell {
    /// Formats the first `limit` items, and counts the others.
    pub fn from_list<T>(
        items: impl IntoIterator<Item = T>,
        limit: usize,
        format_item: impl Fn(T) -> String,
    ) -> Self {
        let mut items = items.into_iter();
        let formatted_items = Vec::from_iter(items.by_ref().take(limit).map(format_item));
        let text =
            if formatted_items.is_empty() { "none".to_owned() } else { formatted_items.join(", ") };
        Self { text, omitted_count: items.count() }
    }
}

impl From<String> for TableCell {
    fn from(text: String) -> Self {
        Self { text, omitted_count: 0 }
    }
}

impl fmt::Display for TableCell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.omitted_count {
            0 => f.write_str(&self.text),
            count => write!(f, "{} and {count} more", self.text),
        }
    }
}

/// A row for each value, with its locations as of `state`.
pub fn build_value_table(state: &StepState, limit: usize) -> Table {
    let row_count = state.replay.function().values().len();
    let current_row = state.collect_involved_values().first().map(|value| value.index());
    let headings = if state.replay.function().exercise.is_some() {
        &["Value", "Where it is, by positions", "Slot"]
    } else {
        &["Value", "Where it is, by lines", "Slot"]
    };
    Table::new(headings, row_count, current_row, limit, |index| {
        build_value_row(state, Value::new(index), limit)
    })
}

/// A row for each block, with its live sets as of `state`.
pub fn build_block_table(state: &StepState, limit: usize) -> Table {
    let function = state.replay.function();
    let headings = &["Block", "Successors", "Live in", "Live out"];
    let current_row = state.point().map(|point| function.get_block_at(point).index());
    Table::new(headings, function.blocks().len(), current_row, limit, |index| {
        build_block_row(state, Block::new(index), limit)
    })
}

fn build_value_row(state: &StepState, value: Value, limit: usize) -> Vec<TableCell> {
    let compiled = state.replay.compiled();
    let function = &compiled.function;
    let mut segments = Vec::new();
    for &live_range in &compiled.analysis.intervals.ranges[value] {
        for (range, location) in state.compute_location_ranges(value, live_range) {
            let location = match location {
                LocationState::Undecided => "undecided",
                LocationState::Register(register) => compiled.machine.register_name(register),
                LocationState::Stack => "stack",
                LocationState::Constant => "constant",
                LocationState::Unknown => "no location",
            };
            // In an interval list, a segment ends at the position where the next one starts.
            let end = if range.last < live_range.last { range.last.next() } else { range.last };
            let from = function
                .get_source_position(range.first)
                .unwrap_or(function.get_line_at(range.first));
            let to = function.get_source_position(end).unwrap_or(function.get_line_at(range.last));
            segments.push((location, from, to));
        }
    }
    let frame = &compiled.allocation.frame;
    let slot =
        frame.spill_slot(value).filter(|_| state.has_slot(value)).map(|slot| frame.slot_name(slot));
    vec![
        function.value_name(value).to_owned().into(),
        TableCell::from_list(segments, limit, |(location, from, to)| {
            format!("{location} from {from} to {to}")
        }),
        slot.unwrap_or_else(|| "none".to_owned()).into(),
    ]
}

fn build_block_row(state: &StepState, block: Block, limit: usize) -> Vec<TableCell> {
    let (function, liveness) =
        (state.replay.function(), &state.replay.compiled().analysis.liveness);
    let format_set = |set: Option<LiveSet>| match set {
        Some(set) => TableCell::from_list(liveness.members(set), limit, |value| {
            function.value_name(value).to_owned()
        }),
        None => "not yet known".to_owned().into(),
    };
    let (live_in, live_out) = state.find_live_sets(block);
    let successors = TableCell::from_list(function.successors(block), limit, |successor| {
        function.block_name(successor).to_owned()
    });
    vec![
        function.block_name(block).to_owned().into(),
        successors,
        format_set(live_in),
        format_set(live_out),
    ]
}
