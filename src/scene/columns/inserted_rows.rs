//! The rows that are shown between the source lines: inserted code, and the function's inputs.
//!
//! Gap *n* lies between lines *n* and *n* + 1.

use std::ops::RangeInclusive;

use super::Chart;
use crate::allocation::listing::MovePosition;
use crate::allocation::{Move, MoveKind, MoveSource};
use crate::ir::{Inst, Point};
use crate::replay::rich_text::{RichText, TextList, rich_text};
use crate::replay::{Selection, StepState};
use crate::scene::InsertedRowFilter;
use crate::scene::view_filter::ViewFilter;

/// The height of an inserted row, as a fraction of a source line's.
pub const INSERTED_ROW_HEIGHT: f64 = 0.76;
/// One insertion point shows at most this many moves. The Output view lists all.
const MAX_MOVES: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InsertedRow {
    pub gap: u32,
    /// The use point of the adjacent instruction, which orders the rows of a gap.
    pub(super) point: Point,
    pub content: InsertedRowContent,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InsertedRowContent {
    /// The inputs of a function that has no header line.
    Inputs { shows_locations: bool },
    Move {
        position: MovePosition,
        inserted_move: Move,
        /// Whether the move runs between two instructions of the next line.
        is_within_line: bool,
    },
    /// The number of moves beyond `MAX_MOVES`.
    Omitted(usize),
}

impl Chart {
    /// The rows in `gaps` that exist at this step, in order. A folded line has none below it.
    pub fn list_inserted_rows(
        &self,
        state: &StepState,
        filter: &ViewFilter,
        kinds: InsertedRowFilter,
        gaps: RangeInclusive<u32>,
    ) -> Vec<InsertedRow> {
        let mut rows = Vec::new();
        if kinds == InsertedRowFilter::None || !state.replay.function().source_kind.is_program() {
            return rows;
        }
        let mut gap = *gaps.start();
        while gap <= *gaps.end() {
            match filter.find_fold_at(gap) {
                Some([_, last]) => gap = last,
                None => self.add_gap_rows(state, kinds, gap, &mut rows),
            }
            gap += 1;
        }
        rows
    }

    fn add_gap_rows(
        &self,
        state: &StepState,
        kinds: InsertedRowFilter,
        gap: u32,
        rows: &mut Vec<InsertedRow>,
    ) {
        let (function, top) = (state.replay.function(), f64::from(gap));
        let entry = Inst::from_u32(0);
        if self.axis.entry_gap_index() == Some(gap) && !function.defs(entry).is_empty() {
            let shows_locations = kinds == InsertedRowFilter::All && state.is_allocated();
            rows.push(InsertedRow {
                gap,
                point: Point(0),
                content: InsertedRowContent::Inputs { shows_locations },
            });
        }
        if kinds != InsertedRowFilter::All {
            return;
        }
        let mut add_moves = |position, inst, is_within_line| {
            let point = Point::at(inst);
            let mut moves = state.iter_emitted_moves(position);
            for inserted_move in moves.by_ref().take(MAX_MOVES) {
                let content = InsertedRowContent::Move { position, inserted_move, is_within_line };
                rows.push(InsertedRow { gap, point, content });
            }
            if let omitted_count @ 1.. = moves.count() {
                rows.push(InsertedRow {
                    gap,
                    point,
                    content: InsertedRowContent::Omitted(omitted_count),
                });
            }
        };
        let points = self.axis.find_points_between(top - 1.0, top + 1.0);
        for index in points.first.inst().as_u32()..=points.last.inst().as_u32() {
            let inst = Inst::from_u32(index);
            let row = self.axis.get_start_row(Point::at(inst));
            if row.floor() == top {
                add_moves(MovePosition::Before(inst), inst, row > top);
            }
            if function.inst(inst).kind.is_terminator()
                && self.axis.get_middle_row(inst).ceil() == top
            {
                for edge in function.outgoing_edges(function.get_inst_block(inst)) {
                    add_moves(MovePosition::OnEdge(edge), inst, false);
                }
            }
        }
    }
}

impl InsertedRow {
    pub(super) fn inserted_move(self) -> Option<(MovePosition, Move)> {
        match self.content {
            InsertedRowContent::Move { position, inserted_move, .. } => {
                Some((position, inserted_move))
            }
            _ => None,
        }
    }

    pub fn selection(self) -> Option<Selection> {
        self.inserted_move()
            .map(|(position, inserted_move)| Selection::Move(position, inserted_move))
    }

    /// The estimated number of executions for each call of the function.
    pub fn frequency(self, state: &StepState) -> Option<u64> {
        let (function, flow) = (state.replay.function(), &state.replay.compiled().analysis.flow);
        Some(match self.inserted_move()?.0 {
            MovePosition::Before(inst) => flow.weight(function.get_inst_block(inst)),
            MovePosition::OnEdge(edge) => flow.edge_weight(function.edge(edge)),
        })
    }

    /// For example, "reload n ← sc0".
    pub fn format(self, state: &StepState) -> String {
        let text = match self.content {
            InsertedRowContent::Inputs { shows_locations } => {
                describe_inputs(state, shows_locations)
            }
            InsertedRowContent::Omitted(count) => {
                format!("and {count} more, listed in Output").into()
            }
            InsertedRowContent::Move { position, inserted_move, is_within_line } => {
                let qualifier = match position {
                    MovePosition::OnEdge(edge) => {
                        rich_text![" on the way to ", state.replay.function().edge(edge).to]
                    }
                    _ => is_within_line.then(|| format!(" within line {}", self.gap + 1)).into(),
                };
                rich_text![describe_move(state, inserted_move), qualifier]
            }
        };
        text.spell(state.replay.compiled())
    }
}

fn describe_inputs(state: &StepState, shows_locations: bool) -> RichText {
    let (function, entry) = (state.replay.function(), Inst::from_u32(0));
    let values = TextList::new(function.defs(entry).iter().map(|def| def.value));
    if !shows_locations {
        return rich_text![&values, values.pluralize(" is an input", " are inputs")];
    }
    let operands = &state.replay.compiled().allocation.operands[function.inst(entry).def_indexes()];
    let locations = TextList::new(operands.iter().copied());
    rich_text![&values, values.pluralize(" arrives in ", " arrive in "), &locations]
}

fn describe_move(state: &StepState, inserted_move: Move) -> RichText {
    let Move { from, to, value } = inserted_move;
    let is_callee_save_move =
        state.replay.compiled().allocation.frame.is_callee_save_move(inserted_move);
    match (inserted_move.kind(), value) {
        (MoveKind::Store, _) if matches!(from, MoveSource::Constant(_)) => {
            rich_text!["store ", from, " → ", to]
        }
        (MoveKind::Store, Some(value)) if !is_callee_save_move => {
            rich_text!["store ", value, " → ", to]
        }
        (MoveKind::Store, _) => rich_text!["save ", from, " → ", to],
        (MoveKind::Reload, Some(value)) if !is_callee_save_move => {
            rich_text!["reload ", value, " ← ", from]
        }
        (MoveKind::Reload, _) => rich_text!["restore ", to, " ← ", from],
        (MoveKind::Copy | MoveKind::Constant, _) => {
            rich_text!["move ", value.map(|value| rich_text![value, ": "]), from, " → ", to]
        }
    }
}
