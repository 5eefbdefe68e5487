//! Instructions that only rearrange parts. Each becomes one copy or phi for each part of its result.

use super::function::FunctionParser;
use super::operands::{Operands, TypedOperand};
use super::scanner::Token;
use super::values::RESULT_PLACEHOLDER;
use crate::ir::semantics::{Literal, Operation};
use crate::ir::{InstKind, PhiInput, Value, template};
use crate::support::Span;
use crate::syntax::errors::ParseResult;
use crate::syntax::function_builder::{InstBuilder, PhiEntry};

const PHI_HELP: &str = "a phi looks like `phi i32 [ 0, %entry ], [ %next, %loop ]`";

/// Starts the instruction `def = opcode SOURCE`.
pub fn start_part_copy(def: Value, opcode: &str, span: Span) -> InstBuilder {
    let mut inst = InstBuilder::new(InstKind::Plain, Operation::Opaque, span);
    inst.push_def(def).push_text(" = ").push_text(opcode).push_text(" ");
    inst
}

/// Ends an instruction from [`start_part_copy`] with its source.
pub fn finish_part_copy(inst: &mut InstBuilder, source: Value) {
    inst.kind = InstKind::Copy;
    inst.push_use(source);
}

impl<'a> FunctionParser<'_, 'a> {
    /// Emits `extractvalue` or `insertvalue`, whose operands have been parsed into `source`.
    pub fn emit_member_access(
        &mut self,
        name: Option<Token<'a>>,
        opcode: &str,
        source: &InstBuilder,
        operands: &Operands<'a>,
    ) -> ParseResult<()> {
        let (aggregate, inserted_operand) = match (opcode, operands.list.as_slice()) {
            ("extractvalue", [aggregate]) => (aggregate, None),
            ("insertvalue", [aggregate, inserted_operand]) => (aggregate, Some(inserted_operand)),
            _ => return Err(self.report_untyped_result(opcode, source.span)),
        };
        let aggregate_parts = self.split_type(&aggregate.ty, source.span)?;
        let (mut member, mut start) = (aggregate.ty.clone(), 0);
        for index in &operands.indexes {
            let find_member = |index| self.declarations.find_member(&member, index);
            let Some((ty, offset)) = index.text.parse().ok().and_then(find_member) else {
                return Err(self.report_untyped_result(opcode, source.span));
            };
            (member, start) = (ty, start + offset);
        }
        let member_range = start..start + self.split_type(&member, source.span)?.len();
        if let Some(inserted_operand) = inserted_operand {
            let parts = self.split_type(&inserted_operand.ty, source.span)?;
            let expected = aggregate_parts[member_range.clone()].iter();
            if !parts.iter().map(|part| part.value_type).eq(expected.map(|part| part.value_type)) {
                return Err(self.report_untyped_result(opcode, source.span));
            }
        }
        let result_type = if inserted_operand.is_some() { &aggregate.ty } else { &member };
        for (index, def) in
            self.define_values(name, result_type, source.span)?.into_iter().enumerate()
        {
            let (operand, part) = match inserted_operand {
                None => (aggregate, start + index),
                Some(inserted_operand) if member_range.contains(&index) => {
                    (inserted_operand, index - start)
                }
                Some(_) => (aggregate, index),
            };
            let mut inst = start_part_copy(def, opcode, source.span);
            match source.uses[operand.uses.clone()].get(part) {
                Some(&value) => finish_part_copy(&mut inst, value),
                None => _ = inst.push_text(self.describe_constant(operand)),
            }
            self.push(inst)?;
        }
        Ok(())
    }

    /// The text of a constant that is one word, such as `poison`.
    fn describe_constant(&self, operand: &TypedOperand) -> &'a str {
        let text = &self.scanner.cursor.text[operand.span.bytes()];
        if text.contains(char::is_whitespace) { "constant" } else { text }
    }

    pub fn parse_phi(&mut self, name: Option<Token<'a>>) -> ParseResult<()> {
        let ty = self.parse_flags_and_type()?;
        let prefix_length = self.scanner.inst.template.len();
        // Each entry has its operand, the text of a constant, and its label.
        let mut entries = Vec::new();
        while self.scanner.eat("[")? {
            let (start, length) =
                (self.scanner.cursor.token.span, self.scanner.inst.template.len());
            let operand = self.parse_value(&ty)?;
            let mut constant = String::new();
            if operand.uses.is_empty() {
                let text = self.scanner.inst.template[length..].trim_start();
                template::print(text, &mut constant, |_, _| {});
            }
            self.scanner.expect(",", PHI_HELP)?;
            let label = self.peek_label()?;
            let label_text = self.scanner.consume()?.text;
            entries.push((
                operand.uses,
                constant,
                label,
                label_text,
                self.scanner.cursor.span_since(start),
            ));
            self.scanner.expect("]", PHI_HELP)?;
            if self.at_attachments() || !self.scanner.eat(",")? {
                break;
            }
        }
        self.expect_instruction_end()?;
        let source = self.scanner.finish();
        if !ty.has_storage() {
            let errors = &mut self.scanner.cursor.errors;
            return Err(errors.report(source.span, "a phi cannot have this type", PHI_HELP));
        }
        let defs = self.define_values(name, &ty, source.span)?;
        for (index, &def) in defs.iter().enumerate() {
            let mut phi = InstBuilder::new(InstKind::Phi, Operation::Opaque, source.span);
            phi.defs.push(def);
            phi.template.push_str(&source.template[..prefix_length]);
            if name.is_none() {
                phi.template.insert_str(0, &format!("{RESULT_PLACEHOLDER} = "));
            }
            for &(ref uses, ref constant, label, label_text, span) in &entries {
                phi.push_text(if phi.phi_entries.is_empty() { " [ " } else { ", [ " });
                let input = if let Some(&value) = source.uses[uses.clone()].get(index) {
                    phi.push_use(value);
                    PhiInput::Value(value)
                } else {
                    let text =
                        if defs.len() == 1 { constant } else { &format!("{constant}#{index}") };
                    phi.push_text(text);
                    PhiInput::Constant(self.builder.add_constant(text, Literal::Bits(0)))
                };
                phi.push_text(", ").push_text(label_text).push_text(" ]");
                phi.phi_entries.push(PhiEntry { from: Some(label), input, span });
            }
            self.push(phi)?;
        }
        Ok(())
    }
}
