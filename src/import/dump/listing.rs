//! Lays a phase out as text, one line per row, and maps its positions to program points.
//!
//! Each row becomes an instruction, and so does each other position that an interval mentions.
//! The half-open range `[a, b)` is then exactly the points from the def point of `a` to the use
//! point of `b`. The position of a label belongs to the terminator of the preceding block, whose
//! def point is that label.

use std::iter::Peekable;

use super::{Phase, Row, RowKind};
use crate::ir::{Inst, Point, Range};
use crate::support::Span;

pub(super) struct Listing {
    pub text: String,
    /// The span of each row's text, which follows its position.
    pub spans: Vec<Span>,
    /// Indexed by [`Inst`]. Positions never decrease.
    pub insts: Vec<ListingInst>,
}

#[derive(Clone, Copy)]
pub(super) struct ListingInst {
    pub position: u32,
    /// The index of the row on whose line the instruction is drawn.
    pub row: usize,
    pub role: InstRole,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum InstRole {
    Entry,
    Row,
    /// A position that has no row of its own.
    Position,
    /// Ends a block. The next row, if any, is a label.
    Terminator,
}

impl Listing {
    pub fn new(phase: &Phase) -> Self {
        let (text, spans) = format_rows(&phase.rows);
        let mut positions = phase.collect_event_positions();
        positions.extend(phase.intervals.iter().flat_map(|interval| &interval.uses));
        positions.sort();
        let entry = ListingInst { position: positions[0], row: 0, role: InstRole::Entry };
        let mut listing = Self { text, spans, insts: vec![entry] };

        let mut positions = positions.into_iter().peekable();
        for (index, row) in phase.rows.iter().enumerate() {
            listing.push_positions(&mut positions, index, |position| position < row.position);
            if row.kind != RowKind::Label {
                listing.push_inst(row.position, index, InstRole::Row);
            } else if index > 0 {
                listing.push_inst(row.position, index - 1, InstRole::Terminator);
            }
            let last_position = find_last_position(row, phase.rows.get(index + 1));
            listing.push_positions(&mut positions, index, |position| position <= last_position);
        }
        let end = listing.last_position().saturating_add(1);
        listing.push_inst(end, phase.rows.len() - 1, InstRole::Terminator);
        listing
    }

    fn push_inst(&mut self, position: u32, row: usize, role: InstRole) {
        self.insts.push(ListingInst { position, row, role });
    }

    fn last_position(&self) -> u32 {
        self.insts[self.insts.len() - 1].position
    }

    /// Consumes the leading `positions` that `is_on_row` accepts, and adds each that is new.
    fn push_positions(
        &mut self,
        positions: &mut Peekable<impl Iterator<Item = u32>>,
        row: usize,
        is_on_row: impl Fn(u32) -> bool,
    ) {
        while let Some(position) = positions.next_if(|&position| is_on_row(position)) {
            if position > self.last_position() {
                self.push_inst(position, row, InstRole::Position);
            }
        }
    }

    /// The first instruction at `position`. Ranges start and end there.
    pub fn find_first_inst(&self, position: u32) -> Inst {
        Inst::from_u32(self.insts.partition_point(|inst| inst.position < position) as u32)
    }

    /// The last instruction at `position`, which follows any label and phis at that position.
    pub fn find_last_inst(&self, position: u32) -> Inst {
        Inst::from_u32(self.insts.partition_point(|inst| inst.position <= position) as u32 - 1)
    }

    /// The point at which a range that starts at `position` starts.
    pub fn to_point(&self, position: u32) -> Point {
        Point::after(self.find_first_inst(position))
    }

    pub fn to_range(&self, (start, end): (u32, u32)) -> Range {
        Range::new(self.to_point(start), self.to_point(end).previous())
    }
}

/// The last position that is drawn on `row`. A position goes to the nearest row of its block.
fn find_last_position(row: &Row, next_row: Option<&Row>) -> u32 {
    match next_row {
        None => u32::MAX,
        Some(next) if next.kind == RowKind::Label => next.position.saturating_sub(1),
        Some(_) if row.kind == RowKind::Label => row.position,
        Some(next) => row.position.midpoint(next.position),
    }
}

fn format_rows(rows: &[Row]) -> (String, Vec<Span>) {
    let width = rows.last().map_or(0, |row| row.position.to_string().len());
    let mut text = String::new();
    let mut spans = Vec::with_capacity(rows.len());
    for (row, line) in rows.iter().zip(1..) {
        if line > 1 {
            text.push('\n');
        }
        match row.kind {
            RowKind::Label => {}
            RowKind::Phi => text.push_str(&format!("{:width$}  ", "")),
            RowKind::Moves => text.push_str(&format!("{:width$}    ", row.position)),
            RowKind::Instruction => text.push_str(&format!("{:width$}  ", row.position)),
        }
        let start = text.len() as u32;
        text.push_str(&row.text);
        spans.push(Span { start, end: text.len() as u32, line });
    }
    (text, spans)
}
