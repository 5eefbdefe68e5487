//! The entities that a user can select or hover over on the page.

use serde::{Deserialize, Serialize};

use super::rich_text::{RichText, TextList, TextSpan, rich_text};
use super::{GcMapBit, StepState};
use crate::allocation::listing::{Line, MovePosition};
use crate::allocation::{Move, Slot, SlotKind};
use crate::ir::{Block, SourceKind, Value};
use crate::support::text_format::format_count;
use crate::target::Register;
use crate::trace::{MoveEdge, Node};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Selection {
    Value(Value),
    Register(Register),
    Slot(Slot),
    Bit(GcMapBit),
    /// A byte of the serialized maps.
    Byte(usize),
    /// A source line.
    Line(u32),
    /// The control that collapses or expands the loop with this header in the flow graph.
    Loop(Block),
    /// An edge of the interference graph.
    Edge(Node, Node),
    MoveEdge(MoveEdge),
    /// An inserted store, reload or move.
    Move(MovePosition, Move),
    /// The "+7" that ends a truncated list in a picture, identified by its position.
    OverflowMarker(i32, i32),
}

impl StepState<'_> {
    /// Returns the source line of a selected line, loop, edge or move, and otherwise `None`.
    pub fn find_source_line(&self, selection: Selection) -> Option<u32> {
        match selection {
            Selection::Line(line) => Some(line),
            Selection::Loop(header) => Some(self.replay.function().block_span(header).line),
            Selection::Edge(a, b) => Some(self.coloring()?.explain_coalesced_interference(a, b)?.1),
            Selection::Move(insertion_point, inserted_move) => {
                let function = self.replay.function();
                Some(
                    function
                        .inst(Line::Move(insertion_point, inserted_move).inst(function))
                        .span
                        .line,
                )
            }
            Selection::MoveEdge(move_edge) => {
                Some(self.replay.function().get_line_at(move_edge.point))
            }
            _ => None,
        }
    }

    /// Returns a one-line description of `selection`.
    pub fn describe_selection(&self, selection: Selection) -> Option<RichText> {
        let (compiled, function) = (self.replay.compiled(), self.replay.function());
        let (intervals, frame) = (&compiled.analysis.intervals, &compiled.allocation.frame);
        Some(match selection {
            Selection::Register(_) | Selection::Slot(_) if self.dump().is_some() => {
                return self.describe_dump_location(selection);
            }
            Selection::Edge(a, b) => {
                let coloring = self.coloring()?;
                let cause = coloring
                    .explain_coalesced_interference(a, b)
                    .map(|(clause, _)| rich_text![": ", clause]);
                rich_text![
                    coloring.format_coalesced_name(a),
                    " and ",
                    coloring.format_coalesced_name(b),
                    " interfere",
                    cause
                ]
            }
            Selection::MoveEdge(move_edge) => {
                let (coloring, line) = (self.coloring()?, move_edge.point);
                let [to, from] = [move_edge.to, move_edge.from]
                    .map(|endpoint| coloring.format_base_name(endpoint));
                rich_text![
                    to,
                    " gets ",
                    from,
                    " on ",
                    line,
                    ", which needs no code if they share a register"
                ]
            }
            Selection::Value(value) if function.source_kind == SourceKind::Graph => {
                rich_text![
                    value,
                    format!(" costs {} to spill", function.explicit_spill_cost(value)?)
                ]
            }
            Selection::Value(value) => {
                let (extent, hole_count) =
                    (intervals.extent(value)?, intervals.ranges[value].len() - 1);
                rich_text![
                    value,
                    function
                        .source_kind
                        .is_program()
                        .then(|| format!(", class {},", function.value_type(value).letter())),
                    " is live from ",
                    extent.first,
                    " to ",
                    extent.last,
                    (hole_count > 0).then(|| format!(" with {}", format_count(hole_count, "hole"))),
                    function.base(value).map(|base| rich_text![", is derived from ", base]),
                    frame
                        .spill_slot(value)
                        .filter(|_| self.has_slot(value))
                        .map(|slot| rich_text![", and has the slot ", slot]),
                ]
            }
            Selection::Register(register) => {
                let machine = &compiled.machine;
                let kind = match machine.callee_saved() {
                    callee_saved if callee_saved.is_empty() => "",
                    callee_saved if callee_saved.contains(register) => "callee-saved ",
                    _ => "caller-saved ",
                };
                let reserved_suffix = (!machine.registers.contains(register))
                    .then_some(", but is only for operands that must be in it");
                rich_text![
                    register,
                    " is one of the ",
                    kind,
                    machine.bank_name(register.bank()),
                    " registers",
                    reserved_suffix
                ]
            }
            Selection::Slot(slot) => {
                let (data, occupants) = (
                    frame.slots[slot],
                    TextList::non_empty(self.slot_occupants(slot).iter().copied()),
                );
                let size = format!(": {} bytes at offset {}", data.bytes, data.offset);
                let is_pooled = matches!(data.kind, SlotKind::SlotPool(_));
                let purpose = (!is_pooled).then(|| format!(", for {}", data.kind.description()));
                rich_text![
                    slot,
                    size,
                    purpose,
                    occupants.map(|occupants| rich_text![", for ", &occupants])
                ]
            }
            Selection::Bit(bit) => {
                let inspector = self.replay.inspect_gc_maps()?;
                let flip_hint = inspector.find_byte_offset(bit).map(|_| ". Click to flip the bit");
                rich_text![
                    "At ",
                    inspector.find_safepoint(bit.row),
                    ", ",
                    inspector.describe_slot(bit),
                    " holds ",
                    inspector.describe_content(bit),
                    inspector.find_value(bit).map(|_| ", which is used later: if the collector moves its object, it must update this slot"),
                    flip_hint
                ]
            }
            Selection::Move(_, inserted_move) => rich_text![
                TextSpan::Code(compiled.printer().format_move(inserted_move)),
                " is inserted",
                inserted_move.value.map(|value| rich_text![" for ", value])
            ],
            Selection::Loop(header) => {
                rich_text!["Click to collapse or expand the loop at ", header]
            }
            Selection::OverflowMarker(..) => "Click to list what does not fit".into(),
            Selection::Byte(_) | Selection::Line(_) => return None,
        })
    }
}
