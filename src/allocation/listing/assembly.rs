//! Writes allocated x86-64 code as a file for the GNU assembler.
//!
//! ```text
//! stack arguments
//! return address
//! saved %rbp        <- %rbp after the prologue
//! locals            what the program addresses below a %rbp that it has not set
//! padding
//! slots             <- %rsp after the prologue, at depth 0
//! whatever the program pushes
//! ```

use std::fmt::Write;

use cranelift_entity::EntityRef;

use super::{INDENT, Line, Move, Printer, append_line};
use crate::allocation::{Location, MoveSource, Slot, SlotKind};
use crate::ir::x86::{FrameBase, FunctionInfo, InstInfo};
use crate::ir::{Block, Edge, Inst, InstKind, OpcodeKind};
use crate::support::Diagnostic;

const WORD_BYTES: i64 = 8;
/// The alignment of `%rsp` at a call.
const STACK_ALIGNMENT: i64 = 16;

/// Returns one file with all the functions. Fails if one of them was not parsed from x86.
pub fn format_assembly<'a>(
    printers: impl IntoIterator<Item = Printer<'a>>,
) -> Result<String, Diagnostic> {
    let mut output = format!("{INDENT}.text\n");
    for printer in printers {
        let function = printer.function;
        let Some(info) = function.x86.as_deref() else {
            let message = "only x86 with variables can be written as assembly";
            let span = function.inst(Inst::new(0)).span;
            return Err(Diagnostic::new(span, message, "use the format `text` or `json`"));
        };
        AssemblyWriter::new(printer, info).write_function(&mut output);
    }
    Ok(output + &format!("\n{INDENT}.section .note.GNU-stack,\"\",@progbits\n"))
}

impl Printer<'_> {
    /// Formats the address of `slot` for a listing, in which its name stands for its offset.
    pub(super) fn format_symbolic_address(self, slot: Slot, base: FrameBase) -> String {
        let name = self.allocation.frame.slot_name(slot);
        match base {
            FrameBase::StackPointer { depth: 0 } => format!("{name}(%rsp)"),
            FrameBase::StackPointer { depth } => format!("{name}+{depth}(%rsp)"),
            FrameBase::FramePointer { .. } | FrameBase::Prologue => format!("{name}(%rbp)"),
        }
    }

    pub(super) fn format_x86_move(self, mov: Move, format_slot: impl Fn(Slot) -> String) -> String {
        let format_location = |location| match location {
            Location::Register(_) => format!("%{}", self.location_name(location)),
            Location::Slot(slot) => format_slot(slot),
        };
        let from = match mov.from {
            MoveSource::Location(location) => format_location(location),
            MoveSource::Constant(constant) => format!("${}", self.function.constant_text(constant)),
        };
        format!("movq {from}, {}", format_location(mov.to))
    }
}

struct AssemblyWriter<'a> {
    printer: Printer<'a>,
    info: &'a FunctionInfo,
    /// The distance from depth 0 up to the saved `%rbp`.
    frame_bytes: i64,
}

impl<'a> AssemblyWriter<'a> {
    /// Pads the frame to align the first call below data of the program's own, which may be its
    /// stack arguments. A call at depth 0 has none, so it can be padded separately.
    fn new(printer: Printer<'a>, info: &'a FunctionInfo) -> Self {
        let used_bytes = u64::from(printer.allocation.frame.bytes()) + u64::from(info.local_bytes);
        let frame_bytes = used_bytes.next_multiple_of(STACK_ALIGNMENT as u64).cast_signed();
        let mut writer = Self { printer, info, frame_bytes };
        let function = printer.function;
        for inst in function.insts().filter(|&inst| function.inst(inst).kind == InstKind::Call) {
            writer.frame_bytes += match writer.get_inst_info(inst).frame_base {
                FrameBase::StackPointer { depth: 0 } => continue,
                FrameBase::StackPointer { depth } => (-depth).rem_euclid(STACK_ALIGNMENT),
                // Keeps the alignment that `%rsp` had at the entry, on which the program relies.
                FrameBase::FramePointer { .. } | FrameBase::Prologue => WORD_BYTES,
            };
            break;
        }
        writer
    }

    fn get_inst_info(&self, inst: Inst) -> &'a InstInfo {
        self.printer
            .function
            .get_x86_inst_info(inst)
            .expect("x86 code needs no synthetic instructions")
    }

    fn format_block_label(&self, block: Block) -> String {
        format!(".L{}.{}", self.printer.function.name, block.index())
    }

    /// The label to which a jump along `edge` goes.
    fn format_target(&self, edge: Edge) -> String {
        let function = self.printer.function;
        match self.printer.allocation.edge_moves[edge] {
            [] => self.format_block_label(function.edge(edge).to),
            _ => format!(".L{}.edge{}", function.name, edge.index()),
        }
    }

    /// Formats the address `offset` bytes above depth 0, as it is just before `inst`.
    fn format_address(&self, offset: i64, inst: Inst) -> String {
        match self.get_inst_info(inst).frame_base {
            FrameBase::StackPointer { depth } => format!("{}(%rsp)", offset + depth),
            FrameBase::FramePointer { depth } => format!("{}(%rbp)", offset + depth),
            FrameBase::Prologue => format!("{}(%rbp)", offset - self.frame_bytes),
        }
    }

    fn format_slot(&self, slot: Slot, inst: Inst) -> String {
        let slot = self.printer.allocation.frame.slots[slot];
        let start =
            if slot.kind == SlotKind::Incoming { self.frame_bytes + 2 * WORD_BYTES } else { 0 };
        self.format_address(start + i64::from(slot.offset), inst)
    }

    /// Returns the machine instructions of `inst`, including the epilogue of a return.
    fn format_inst(&self, inst: Inst) -> Vec<String> {
        let (function, info) = (self.printer.function, self.get_inst_info(inst));
        if function.opcode_kind(inst) == OpcodeKind::Return {
            if !self.info.writes_frame_pointer {
                return vec!["leave".to_owned(), "retq".to_owned()];
            }
            let saved_frame_pointer = self.format_address(self.frame_bytes, inst);
            let restore = format!("leaq {saved_frame_pointer}, %rsp");
            return vec![restore, "popq %rbp".to_owned(), "retq".to_owned()];
        }
        let mut code = self.printer.format_inst_with(
            inst,
            |slot| self.format_slot(slot, inst),
            |edge| self.format_target(edge),
        );
        code = code.replace('−', "-");
        if info.accesses_caller_frame
            && let Some(index) = code.find("(%rsp").or(code.find("(%rbp"))
        {
            code.insert_str(index, &format!("+{}", self.frame_bytes + WORD_BYTES));
        }
        if function.inst(inst).kind != InstKind::Call {
            return vec![code];
        }
        // The assembler takes no argument count.
        code.truncate(code.find(',').unwrap_or(code.len()));
        let padding = (-self.frame_bytes).rem_euclid(STACK_ALIGNMENT);
        if padding == 0 || info.frame_base != (FrameBase::StackPointer { depth: 0 }) {
            return vec![code];
        }
        vec![format!("subq ${padding}, %rsp"), code, format!("addq ${padding}, %rsp")]
    }

    fn write_function(&self, output: &mut String) {
        let (printer, function) = (self.printer, self.printer.function);
        let name = &function.name;
        output.push('\n');
        if self.info.is_global {
            let _ = writeln!(output, "{INDENT}.globl {name}");
        }
        let _ = writeln!(output, "{INDENT}.type {name}, @function\n{name}:");
        printer.allocation.code(function).for_each_line(|line, _| {
            let (inst, mut comment) = (line.inst(function), printer.format_line(line).1);
            let instructions = match line {
                Line::Header => {
                    let mut prologue = vec!["pushq %rbp".to_owned(), "movq %rsp, %rbp".to_owned()];
                    if self.frame_bytes > 0 {
                        prologue.push(format!("subq ${}, %rsp", self.frame_bytes));
                    }
                    comment = "prologue".to_owned();
                    prologue
                }
                Line::Label(block) if function.incoming_edges(block).is_empty() => return,
                Line::Label(block) => {
                    let label = self.format_block_label(block) + ":";
                    return append_line(output, &label, "#", function.block_name(block));
                }
                Line::EdgeLabel(edge) => {
                    return append_line(output, &(self.format_target(edge) + ":"), "#", &comment);
                }
                Line::Inst(_) => self.format_inst(inst),
                Line::Elided(_) => vec![String::new()],
                Line::Move(_, mov) => {
                    vec![printer.format_x86_move(mov, |slot| self.format_slot(slot, inst))]
                }
                Line::EdgeJump(edge) => {
                    vec![format!("jmp {}", self.format_block_label(function.edge(edge).to))]
                }
            };
            for code in instructions {
                append_line(output, &format!("{INDENT}{code}"), "#", &std::mem::take(&mut comment));
            }
        });
        let _ = writeln!(output, "{INDENT}.size {name}, .-{name}");
    }
}
