//! Parses one instruction and adds its implicit register uses and defs.

use super::arguments::ARGUMENT_REGISTERS;
use super::mnemonics::{self, Effect, Mnemonic};
use super::operand::{Operand, OperandToken};
use super::stack::StackEffect;
use super::{Kind, Parser, Token};
use crate::ir::semantics::Operation;
use crate::ir::x86::{OperandSizes, REGISTER_BYTES};
use crate::ir::{InstKind, OpcodeKind, OperandAnnotation, OperandRef};
use crate::support::Span;
use crate::support::text_format::format_count;
use crate::syntax::errors::{ParseResult, QuotedText, suggest_similar_name};
use crate::syntax::function_builder::InstBuilder;

pub const HELP: &str = "an instruction looks like `addq x, y`, with its destination last";
/// The function of Siek's runtime that takes no argument.
const READ_INT: &str = "read_int";

/// What the passes over a whole function need to know about one of its instructions.
#[derive(Default)]
pub struct InstProperties {
    pub operand_sizes: OperandSizes,
    /// Whether the def is an operand in the text, rather than an implicit result.
    pub has_explicit_def: bool,
    /// The count of `call f, 2`.
    pub argument_count: Option<usize>,
    pub stack_effect: StackEffect,
}

impl<'a> Parser<'a> {
    pub fn parse_instruction(&mut self, name: Token<'a>) -> ParseResult<()> {
        let Some(mnemonic) = mnemonics::find_mnemonic(name.text) else {
            let base_mnemonic = name.text.strip_suffix('q').unwrap_or(name.text);
            let help = suggest_similar_name(base_mnemonic, mnemonics::iter_base_mnemonics())
                .unwrap_or(HELP.to_owned());
            let message = format!("unknown instruction {}", QuotedText(name.text));
            return Err(self.cursor.errors.report(name.span, message, help));
        };
        let mut inst = InstBuilder::new(InstKind::Plain, Operation::Opaque, name.span);
        let mut properties = InstProperties::default();
        inst.push_text(name.text);
        match mnemonic.effect {
            Effect::Jump | Effect::Branch => {
                let label = self.cursor.expect(Kind::Name, "a label", "jump like `jmp loop`")?;
                self.body.jump_targets.insert(label.text);
                inst.kind = InstKind::Terminator;
                let target = self.body.builder.intern_label(label.text, label.span);
                inst.push_text(" ").push_target(target);
                inst.targets.extend((mnemonic.effect == Effect::Branch).then_some(None));
            }
            Effect::Call => properties.argument_count = self.parse_call(&mut inst)?,
            Effect::Return => {
                inst.kind = InstKind::Terminator;
                inst.uses.push(self.intern_register("rax"));
                inst.annotations = Some((OpcodeKind::Return, Vec::new()));
                properties.stack_effect.pops_return_address = true;
            }
            _ => properties = self.parse_operation(name, mnemonic, &mut inst)?,
        }
        if !self.at_statement_end() {
            return Err(self.cursor.report_expected("the end of the line", HELP));
        }
        inst.span = self.cursor.span_since(name.span);
        self.body.properties.push(properties);
        self.body.builder.push(inst, &mut self.cursor.errors)
    }

    fn parse_operands(
        &mut self,
        name: Token,
        (min_count, max_count): (usize, usize),
    ) -> ParseResult<Vec<Operand<'a>>> {
        let mut operands = Vec::new();
        let mut has_more = !self.at_statement_end();
        while has_more && operands.len() <= max_count {
            operands.push(self.parse_operand()?);
            has_more = self.cursor.eat(Kind::Comma).is_some();
        }
        if (min_count..=max_count).contains(&operands.len()) {
            return Ok(operands);
        }
        let min_prefix =
            if min_count < max_count { format!("{min_count} or ") } else { String::new() };
        let message = format!(
            "{} takes {min_prefix}{}",
            QuotedText(name.text),
            format_count(max_count, "operand")
        );
        Err(self.cursor.errors.report(self.cursor.span_since(name.span), message, HELP))
    }

    fn report_error<T>(&mut self, span: Span, message: &str, help: &str) -> ParseResult<T> {
        Err(self.cursor.errors.report(span, message, help))
    }

    /// Returns the size of each operand. Without a suffix, a register operand determines them.
    fn compute_sizes(&mut self, mnemonic: Mnemonic, operands: &[Operand]) -> ParseResult<Vec<u8>> {
        let first_bytes = match mnemonic.effect {
            Effect::Extend(bytes) => Some(bytes),
            Effect::Set => Some(1),
            Effect::Shift if operands.len() == 2 => Some(1),
            _ => None,
        };
        let remaining_operands = &operands[usize::from(first_bytes.is_some())..];
        let register_bytes =
            remaining_operands.iter().find_map(|operand| Some(operand.get_register_and_size()?.1));
        let bytes = mnemonic.suffix_bytes.or(register_bytes).unwrap_or(REGISTER_BYTES);
        let sizes =
            Vec::from_iter(first_bytes.into_iter().chain(remaining_operands.iter().map(|_| bytes)));
        for (operand, &expected) in operands.iter().zip(&sizes) {
            if let Some((text, actual)) = operand.get_register_and_size()
                && actual != expected
            {
                let (text, actual, expected) = (QuotedText(text), 8 * actual, 8 * expected);
                let message = format!("{text} has {actual} bits, but this operand has {expected}");
                return self.report_error(operand.span, &message, "change the suffix or register");
            }
        }
        Ok(sizes)
    }

    fn check_operand_kinds(&mut self, effect: Effect, operands: &[Operand]) -> ParseResult<()> {
        match (effect, operands) {
            (Effect::Shift, [count, _])
                if !count.is_constant()
                    && !matches!(count.tokens[..], [OperandToken::Register(_, "%cl")]) =>
            {
                let help = "write `movq n, %rcx` first, and shift by `%cl`";
                self.report_error(count.span, "a shift count is a constant or `%cl`", help)
            }
            (Effect::LoadAddress, [source, _]) if !source.is_address() => {
                let help = "a variable has no address; for a symbol, write `name(%rip)`";
                self.report_error(source.span, "`lea` takes an address", help)
            }
            _ => Ok(()),
        }
    }

    fn parse_operation(
        &mut self,
        name: Token,
        mnemonic: Mnemonic,
        inst: &mut InstBuilder,
    ) -> ParseResult<InstProperties> {
        use Effect::*;
        let effect = mnemonic.effect;
        let operands = self.parse_operands(name, mnemonic.operand_count_range)?;
        self.check_operand_kinds(effect, &operands)?;
        let sizes = self.compute_sizes(mnemonic, &operands)?;
        let bytes = sizes.last().copied().unwrap_or(REGISTER_BYTES);
        let is_zero_idiom = mnemonic.base_mnemonic == "xor"
            && operands[1].value().is_some()
            && operands[0].tokens == operands[1].tokens;
        let writes_last_operand =
            matches!(effect, Move | Extend(_) | LoadAddress | Set | Pop | ReadModifyWrite | Shift);
        let mut operand_sizes = OperandSizes { defs: bytes, ..OperandSizes::default() };
        for (index, operand) in operands.iter().enumerate() {
            inst.push_text(if index == 0 { " " } else { ", " });
            if !is_zero_idiom && (!writes_last_operand || index + 1 < operands.len()) {
                if operand.value().is_some() {
                    operand_sizes.set_use_bytes(inst.uses.len(), sizes[index]);
                }
                operand.append_as_use(inst);
            } else if operand.is_constant() {
                return self.report_error(operand.span, "a constant cannot be written to", HELP);
            } else {
                operand.append_as_def(inst);
            }
        }
        let has_explicit_def = !inst.defs.is_empty();
        inst.requires_register_operands = true;
        match effect {
            ReadModifyWrite if is_zero_idiom => {
                // Both operands print the single def.
                inst.defs.truncate(1);
                inst.template = inst.template.replace("{def1}", "{def0}");
            }
            ReadModifyWrite | Shift if has_explicit_def && operands.len() < 3 => {
                operand_sizes.set_use_bytes(inst.uses.len(), bytes);
                inst.uses.push(inst.defs[0]);
                inst.has_tied_def = true;
            }
            // A narrower move also clears or keeps the upper bits, so it is never dropped.
            Move if bytes == REGISTER_BYTES
                && has_explicit_def
                && operands[0].value().is_some() =>
            {
                inst.kind = InstKind::Copy;
            }
            ExtendSign => {
                inst.uses.push(self.intern_register("rax"));
                inst.defs.push(self.intern_register("rdx"));
            }
            Divide => {
                // An 8-bit division has its dividend and both results in `%ax`.
                let names: &[_] = if bytes == 1 { &["rax"] } else { &["rax", "rdx"] };
                operand_sizes.defs = bytes.max(2);
                for name in names {
                    let register = self.intern_register(name);
                    inst.uses.push(register);
                    inst.defs.push(register);
                }
            }
            _ => {}
        }
        let stack_effect = StackEffect::new(mnemonic, &operands, bytes, writes_last_operand);
        Ok(InstProperties { operand_sizes, has_explicit_def, argument_count: None, stack_effect })
    }

    /// Returns the argument count, if it is stated or known. `add_argument_uses` adds the arguments.
    fn parse_call(&mut self, inst: &mut InstBuilder) -> ParseResult<Option<usize>> {
        const HELP: &str = "a call looks like `callq f`, `callq f, 2` or `callq *x`";
        let mut annotations = Vec::new();
        let implied_count = (self.cursor.token.text == READ_INT).then_some(0);
        if self.cursor.eat(Kind::Star).is_some() {
            let callee = self.parse_operand()?;
            if callee.value().is_none() {
                let message = "load this address into a variable first";
                return self.report_error(callee.span, message, HELP);
            }
            callee.append_as_use(inst.push_text(" *"));
            if let OperandToken::Variable(_) = callee.tokens[0] {
                annotations.push(OperandAnnotation::Callee(OperandRef::Use(0)));
            }
        } else {
            inst.push_text(" ").push_text(self.cursor.expect(Kind::Name, "a function", HELP)?.text);
        }
        inst.defs.push(self.intern_register("rax"));
        inst.kind = InstKind::Call;
        inst.annotations = Some((OpcodeKind::Other, annotations));
        if self.cursor.eat(Kind::Comma).is_none() {
            return Ok(implied_count);
        }
        let number = self.cursor.expect(Kind::Number, "the number of arguments", HELP)?;
        inst.push_text(", ").push_text(number.text);
        match number.text.parse() {
            Ok(count) if count <= ARGUMENT_REGISTERS.len() => Ok(Some(count)),
            _ => self.report_error(number.span, "0 to 6 arguments go in registers", HELP),
        }
    }
}
