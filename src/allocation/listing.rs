//! The allocated code in address order, and its listing before and after allocation.

mod answer;
mod assembly;
mod printer;

use std::fmt::Write;

use cranelift_entity::EntityRef;
use serde::{Deserialize, Serialize};

pub use assembly::format_assembly;
pub use printer::Printer;

use super::{Allocation, Location, Move};
use crate::ir::template::{self, Placeholder};
use crate::ir::{Block, Edge, Function, Inst, InstKind, Value};
use crate::support::lists::EntityLists;

/// Every instruction of the output counts as this many bytes.
pub const INSTRUCTION_BYTES: u32 = 4;
const INDENT: &str = "    ";
const COMMENT_COLUMN: usize = 36;

/// The insertion point of a move.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum MovePosition {
    Before(Inst),
    OnEdge(Edge),
}

/// One line of the allocated code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Line {
    Header,
    Label(Block),
    Inst(Inst),
    /// A copy whose source and destination share a location. It is listed but emits no code.
    Elided(Inst),
    Move(MovePosition, Move),
    /// The label and the closing jump of the block that holds an edge's moves.
    EdgeLabel(Edge),
    EdgeJump(Edge),
}

impl Line {
    /// The instruction on this line, or the adjacent one for a label or a move.
    pub fn inst(self, function: &Function) -> Inst {
        match self {
            Line::Header => Inst::new(0),
            Line::Label(block) => function.first_inst(block),
            Line::Inst(inst) | Line::Elided(inst) | Line::Move(MovePosition::Before(inst), _) => {
                inst
            }
            Line::Move(MovePosition::OnEdge(edge), _)
            | Line::EdgeLabel(edge)
            | Line::EdgeJump(edge) => function.terminator(function.edge(edge).from),
        }
    }

    pub fn bytes(self) -> u32 {
        match self {
            Line::Inst(_) | Line::Move(..) | Line::EdgeJump(_) => INSTRUCTION_BYTES,
            Line::Header | Line::Label(_) | Line::Elided(_) | Line::EdgeLabel(_) => 0,
        }
    }
}

/// The instructions and moves of an [`Allocation`], from which the GC maps are computed.
#[derive(Clone, Copy)]
pub struct AllocatedCode<'a> {
    pub function: &'a Function,
    pub operands: &'a [Option<Location>],
    pub moves_before: &'a EntityLists<Inst, Move>,
    pub edge_moves: &'a EntityLists<Edge, Move>,
}

impl Allocation {
    pub fn code<'a>(&'a self, function: &'a Function) -> AllocatedCode<'a> {
        let Self { operands, moves_before, edge_moves, .. } = self;
        AllocatedCode { function, operands, moves_before, edge_moves }
    }
}

impl AllocatedCode<'_> {
    pub fn is_elided(self, inst: Inst) -> bool {
        let copy = self.function.inst(inst);
        copy.kind == InstKind::Copy
            && self.operands[copy.use_indexes().start] == self.operands[copy.def_indexes().start]
    }

    /// Calls `visit` with each line and its address. Edge blocks follow the last block.
    pub fn for_each_line(self, mut visit: impl FnMut(Line, u32)) {
        let function = self.function;
        let mut address = 0;
        let mut emit = |line: Line| {
            visit(line, address);
            address += line.bytes();
        };
        emit(Line::Header);
        for block in function.blocks() {
            emit(Line::Label(block));
            for inst in function.block_insts(block) {
                for &mov in &self.moves_before[inst] {
                    emit(Line::Move(MovePosition::Before(inst), mov));
                }
                if !function.inst(inst).kind.is_pseudo() {
                    emit(if self.is_elided(inst) { Line::Elided(inst) } else { Line::Inst(inst) });
                }
            }
        }
        for (edge, moves) in self.edge_moves.iter().filter(|(_, moves)| !moves.is_empty()) {
            emit(Line::EdgeLabel(edge));
            for &mov in moves {
                emit(Line::Move(MovePosition::OnEdge(edge), mov));
            }
            emit(Line::EdgeJump(edge));
        }
    }

    /// Each safepoint with the address just after it, in order, and the size of the code.
    pub fn compute_return_addresses(self) -> (Vec<(Inst, u32)>, u32) {
        let function = self.function;
        let elided_copies = function.copy_insts().iter().filter(|&&copy| self.is_elided(copy));
        let (mut pseudo_insts, mut elided_copies) =
            (function.pseudo_insts().iter().peekable(), elided_copies.peekable());
        let mut omitted_count = 0;
        let mut get_address_after = |inst: Inst| {
            while pseudo_insts
                .next_if(|&&other| other <= inst)
                .or_else(|| elided_copies.next_if(|&&other| other <= inst))
                .is_some()
            {
                omitted_count += 1;
            }
            (inst.index() + 1 - omitted_count + self.moves_before.get_index_range(inst).end) as u32
                * INSTRUCTION_BYTES
        };
        let safepoints = function
            .safepoints()
            .iter()
            .map(|&safepoint| (safepoint, get_address_after(safepoint)))
            .collect();
        let jump_count = self.edge_moves.iter().filter(|(_, moves)| !moves.is_empty()).count();
        let edge_block_bytes =
            (self.edge_moves.items().len() + jump_count) as u32 * INSTRUCTION_BYTES;
        (safepoints, get_address_after(Inst::new(function.insts().len() - 1)) + edge_block_bytes)
    }
}

/// Formats a store of `temporary` to the slot of `value` if `is_store`, otherwise a reload.
pub fn format_spill(function: &Function, value: Value, temporary: &str, is_store: bool) -> String {
    let (syntax, mut output) = (&function.listing_syntax, String::new());
    template::print(
        if is_store { &syntax.store } else { &syntax.reload },
        &mut output,
        |placeholder, output| {
            let is_slot = (placeholder == Placeholder::Def(0)) == is_store;
            output.push_str(if is_slot { function.value_name(value) } else { temporary });
        },
    );
    output
}

/// Appends a line with `code` and an aligned `comment`, unless both are empty.
fn append_line(output: &mut String, code: &str, comment_prefix: &str, comment: &str) {
    let _ = match (code, comment) {
        ("", "") => Ok(()),
        (_, "") => writeln!(output, "{code}"),
        _ => writeln!(output, "{code:COMMENT_COLUMN$} {comment_prefix} {comment}"),
    };
}

/// Empty for a block that has no label in the text.
fn format_label_line(function: &Function, block: Block) -> String {
    let syntax = &function.listing_syntax;
    let is_implicit = function.block_span(block).bytes().is_empty() && !syntax.labels_every_block;
    if is_implicit { String::new() } else { syntax.format_label(function.block_name(block)) }
}

/// The whole function before allocation.
pub fn format_source_listing(function: &Function) -> String {
    let mut output = String::new();
    let mut write_line = |indent: &str, code: String| {
        if !code.is_empty() {
            let _ = writeln!(output, "{indent}{code}");
        }
    };
    write_line("", function.format_inst(Inst::new(0)));
    for block in function.blocks() {
        write_line("", format_label_line(function, block));
        let phis = function.source_phis(block).map(|phi| function.phi(phi));
        let body = function.block_insts(block).map(|inst| function.inst(inst));
        for instruction in phis.chain(body) {
            if !matches!(instruction.kind, InstKind::Entry | InstKind::FallThrough) {
                write_line(INDENT, function.format_instruction(instruction, block));
            }
        }
    }
    output + &function.listing_syntax.footer
}
