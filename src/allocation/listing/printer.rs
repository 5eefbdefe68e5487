//! Formats the lines of allocated code in the notation of the source.

use cranelift_entity::EntityRef;

use super::{INDENT, Line, append_line, format_label_line};
use crate::allocation::{Allocation, Location, Move, MoveKind, MoveSource, Slot};
use crate::ir::template::{self, Placeholder, TemplatePart};
use crate::ir::{Edge, Function, Inst, InstKind, InstOrigin, ListingSyntax, x86};
use crate::target::{Machine, Register};

/// Turns allocated code into text.
#[derive(Clone, Copy)]
pub struct Printer<'a> {
    pub function: &'a Function,
    pub machine: &'a Machine,
    pub allocation: &'a Allocation,
}

impl<'a> Printer<'a> {
    /// `r0` or `sc1`.
    pub fn location_name(self, location: Location) -> String {
        match location {
            Location::Register(register) => self.machine.register_name(register).to_owned(),
            Location::Slot(slot) => self.allocation.frame.slot_name(slot),
        }
    }

    fn syntax(self) -> &'a ListingSyntax {
        &self.function.listing_syntax
    }

    /// Formats `register` as the operand of `inst` that is at `index` in the operand table.
    fn format_register(self, register: Register, inst: Inst, index: usize) -> String {
        let mut name = self.machine.register_name(register);
        if let Some(info) = self.function.get_x86_inst_info(inst) {
            let (uses, sizes) = (self.function.inst(inst).use_indexes(), &info.operand_sizes);
            let is_use = uses.contains(&index);
            let bytes = if is_use { sizes.use_bytes(index - uses.start) } else { sizes.defs };
            name = x86::find_sub_register(name, bytes).unwrap_or(name);
        }
        fill_template(&self.syntax().register, name)
    }

    /// Formats `slot` as an operand of `inst`, or of a move just before it.
    fn format_slot(self, slot: Slot, inst: Inst) -> String {
        match self.function.get_x86_inst_info(inst) {
            Some(info) => self.format_symbolic_address(slot, info.frame_base),
            None => fill_template(&self.syntax().slot, &self.allocation.frame.slot_name(slot)),
        }
    }

    /// Returns `@from->to`, which cannot collide with a source label.
    fn format_edge_label(self, edge: Edge) -> String {
        let function = self.function;
        let (from, to) = (function.edge(edge).from, function.edge(edge).to);
        let parallel_edges = function
            .outgoing_edges(from)
            .filter(|&other| other < edge && function.edge(other).to == to);
        let to = self.syntax().strip_sigil(function.block_name(to));
        format!("{}->{to}{}", function.block_name(from), "'".repeat(parallel_edges.count()))
    }

    pub fn format_move(self, mov: Move) -> String {
        let syntax = self.syntax();
        let move_template = match mov.kind() {
            MoveKind::Store => &syntax.store,
            MoveKind::Reload => &syntax.reload,
            MoveKind::Copy => &syntax.copy,
            MoveKind::Constant => &syntax.constant,
        };
        let from = match mov.from {
            MoveSource::Location(location) => self.location_name(location),
            MoveSource::Constant(constant) => self.function.constant_text(constant).to_owned(),
        };
        let (to, mut output) = (self.location_name(mov.to), String::new());
        template::print(move_template, &mut output, |placeholder, output| {
            output.push_str(if placeholder == Placeholder::Def(0) { &to } else { &from });
        });
        output
    }

    pub fn format_inst(self, inst: Inst) -> String {
        let format_target = |edge| match self.allocation.edge_moves[edge] {
            [] => self.function.block_name(self.function.edge(edge).to).to_owned(),
            _ => self.format_edge_label(edge),
        };
        self.format_inst_with(inst, |slot| self.format_slot(slot, inst), format_target)
    }

    pub(super) fn format_inst_with(
        self,
        inst: Inst,
        format_slot: impl Fn(Slot) -> String,
        format_target: impl Fn(Edge) -> String,
    ) -> String {
        let function = self.function;
        let mut output = String::new();
        let write_operand = |index: usize, output: &mut String| {
            output.push_str(&match self.allocation.operands[index] {
                Some(Location::Register(register)) => self.format_register(register, inst, index),
                Some(Location::Slot(slot)) => format_slot(slot),
                None => "?".to_owned(),
            });
        };
        function.print_instruction(
            function.inst(inst),
            function.get_inst_block(inst),
            &mut output,
            write_operand,
            |edge, output| output.push_str(&format_target(edge)),
        );
        if let Some(edge) = self.find_split_fall_through(inst) {
            output += &fill_template(&self.syntax().else_jump, &format_target(edge));
        }
        output
    }

    /// Returns the fall-through edge of the conditional jump `inst`, if that edge has been split.
    fn find_split_fall_through(self, inst: Inst) -> Option<Edge> {
        let (function, instruction) = (self.function, self.function.inst(inst));
        if instruction.kind != InstKind::Terminator || self.syntax().else_jump.is_empty() {
            return None;
        }
        let edges = function.outgoing_edges(function.get_inst_block(inst));
        let is_explicit_target = |index| {
            let placeholder = TemplatePart::Placeholder(Placeholder::Target(index));
            template::parse_parts(function.template(instruction)).any(|part| part == placeholder)
        };
        let (_, edge) = edges.enumerate().take(2).find(|&(index, _)| !is_explicit_target(index))?;
        (!self.allocation.edge_moves[edge].is_empty()).then_some(edge)
    }

    /// Returns the indented code of `line` and a comment that relates it to the source. Both are
    /// empty for a header or label that the source notation omits.
    pub fn format_line(self, line: Line) -> (String, String) {
        let function = self.function;
        let indent_code = |code: String| format!("{INDENT}{code}");
        match line {
            Line::Header => {
                let entry = Inst::new(0);
                let names = function.defs(entry).iter().map(|def| function.value_name(def.value));
                (self.format_inst(entry), names.collect::<Vec<_>>().join(", "))
            }
            Line::Label(block) => (format_label_line(function, block), String::new()),
            Line::Inst(inst) => {
                let (code, source) = (self.format_inst(inst), function.format_inst(inst));
                let comment = match function.origin(inst) {
                    InstOrigin::Synthetic(_) => format!("inserted: {source}"),
                    InstOrigin::Source(_) if source == code => String::new(),
                    InstOrigin::Source(_) => source,
                };
                (indent_code(code), comment)
            }
            Line::Elided(inst) => {
                (String::new(), format!("no code: {}", function.format_inst(inst)))
            }
            Line::Move(_, mov) => {
                let is_callee_save_move = self.allocation.frame.is_callee_save_move(mov);
                let fallback_name =
                    if is_callee_save_move { "the caller" } else { "a borrowed register" };
                let value = mov.value.map_or(fallback_name, |value| function.value_name(value));
                let code = if function.x86.is_some() {
                    self.format_x86_move(mov, |slot| self.format_slot(slot, line.inst(function)))
                } else {
                    self.format_move(mov)
                };
                (indent_code(code), format!("inserted for {value}"))
            }
            Line::EdgeLabel(edge) => (
                self.syntax().format_label(&self.format_edge_label(edge)),
                "inserted on an edge".to_owned(),
            ),
            Line::EdgeJump(edge) => {
                let target = function.block_name(function.edge(edge).to);
                (indent_code(fill_template(&self.syntax().jump, target)), String::new())
            }
        }
    }

    /// What starts a comment in the listing.
    pub fn comment_prefix(self) -> &'a str {
        &self.syntax().comment_prefix
    }

    /// The whole function after allocation.
    pub fn listing(self) -> String {
        if let Some(answer) = self.format_answer() {
            return answer.iter().map(|(name, location)| format!("{name}: {location}\n")).collect();
        }
        let (mut output, prefix) = (String::new(), &self.syntax().comment_prefix);
        self.allocation.code(self.function).for_each_line(|line, _| {
            let (code, comment) = self.format_line(line);
            append_line(&mut output, &code, prefix, &comment);
        });
        output + &self.syntax().footer
    }
}

fn fill_template(template: &str, name: &str) -> String {
    template.replacen("{}", name, 1)
}
