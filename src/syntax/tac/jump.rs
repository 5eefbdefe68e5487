//! Labels, line numbers and jumps.

use super::ast::{Atom, Expression};
use super::body::Item;
use super::lexer::Kind;
use super::structured::BODY_HELP;
use super::{Parser, Token};
use crate::ir::semantics::{Comparison, Operation};
use crate::ir::{InstKind, Label};
use crate::syntax::errors::ParseResult;
use crate::syntax::function_builder::InstBuilder;

pub const JUMP_KEYWORDS: [&str; 3] = ["goto", "jump", "jmp"];
const IF_TRUE_KEYWORDS: [&str; 4] = ["if", "iftrue", "if_true", "ifnz"];
const IF_FALSE_KEYWORDS: [&str; 4] = ["iffalse", "if_false", "ifz", "ifnot"];

fn negate_comparison(comparison: Comparison) -> Comparison {
    use Comparison::*;
    match comparison {
        Equal => NotEqual,
        Less => GreaterOrEqual,
        LessOrEqual => Greater,
        Greater => LessOrEqual,
        GreaterOrEqual => Less,
        _ => Equal,
    }
}

impl<'a> Parser<'a> {
    /// `1:`, `1.`, `1)`, `(1)` or a bare `1`, at the start of a line.
    pub fn parse_line_number(&mut self) -> ParseResult<Option<Item>> {
        let start = self.cursor.token.span;
        let number = if self.cursor.at(Kind::OpenParen) && self.cursor.peek().kind == Kind::Number {
            self.parse_parenthesized_number()?
        } else if self.cursor.at(Kind::Number) && !self.cursor.peek().kind.is_assignment() {
            let (_, number) = self.parse_number()?;
            if matches!(self.cursor.token.kind, Kind::Colon | Kind::Dot | Kind::CloseParen) {
                self.cursor.advance();
            }
            number
        } else {
            return Ok(None);
        };
        Ok(Some(Item::LineNumber(number, self.cursor.span_since(start))))
    }

    fn parse_parenthesized_number(&mut self) -> ParseResult<u64> {
        self.cursor.advance();
        let (_, number) = self.parse_number()?;
        self.cursor.expect(Kind::CloseParen, "`)`", "a line number looks like `(3)`")?;
        Ok(number)
    }

    pub fn push_label(&mut self, name: Token<'a>) {
        self.reject_pending_parameters();
        let label = self.body.builder.intern_label(name.text, name.span);
        self.body.items.push(Item::Label(label, name.span));
    }

    /// `goto A`, or `goto A or B` in a flow graph that is drawn without conditions.
    pub fn parse_jump(&mut self) -> ParseResult<()> {
        let mut inst =
            InstBuilder::new(InstKind::Terminator, Operation::Jump, self.statement_start);
        self.consume_keyword(&mut inst);
        self.parse_target(&mut inst)?;
        while self.at_keyword(&["or"]) {
            inst.operation = Operation::Opaque;
            self.consume_keyword(inst.push_text(" "));
            self.parse_target(&mut inst)?;
        }
        self.push_inst(inst)
    }

    pub fn at_if(&self) -> bool {
        self.at_keyword(&IF_TRUE_KEYWORDS) || self.at_keyword(&IF_FALSE_KEYWORDS)
    }

    /// Parses a conditional jump, or an `if` up to the start of its body.
    pub fn parse_branch(&mut self) -> ParseResult<()> {
        let is_negated = self.at_keyword(&IF_FALSE_KEYWORDS);
        let mut inst =
            InstBuilder::new(InstKind::Terminator, Operation::Jump, self.statement_start);
        self.consume_keyword(&mut inst);
        let condition = self.parse_expression()?;
        let is_jump = self.at_keyword(&JUMP_KEYWORDS)
            || self.at_keyword(&["then"]) && self.cursor.peek().kind != Kind::OpenBrace;
        if !is_jump {
            return self.open_if(condition, is_negated);
        }
        self.append_condition(&mut inst, condition, is_negated)?;
        self.parse_branch_arm(&mut inst, "then")?;
        if self.at_keyword(&["else"]) {
            self.parse_branch_arm(&mut inst, "else")?;
        } else {
            inst.targets.push(None);
        }
        self.push_inst(inst)
    }

    /// Emits a jump to `target` that is taken if `condition` holds, or if it fails and `is_negated`.
    pub fn emit_branch(
        &mut self,
        condition: Expression<'a>,
        is_negated: bool,
        target: Label,
    ) -> ParseResult<()> {
        let mut inst =
            InstBuilder::new(InstKind::Terminator, Operation::Jump, self.statement_start);
        inst.push_text(if is_negated { "ifFalse " } else { "if " });
        self.append_condition(&mut inst, condition, is_negated)?;
        inst.push_text(" goto ").push_target(target).targets.push(None);
        self.push_inst(inst)
    }

    /// Makes `inst` a conditional branch, and appends its test.
    fn append_condition(
        &mut self,
        inst: &mut InstBuilder,
        condition: Expression<'a>,
        is_negated: bool,
    ) -> ParseResult<()> {
        let (comparison, test) = match condition.operation {
            Operation::Compare(comparison) => (comparison, condition),
            _ => (
                Comparison::NotEqual,
                Expression::from_atom(self.lower_to_atom(condition)?).with_atom(Atom::implicit(0)),
            ),
        };
        let comparison = if is_negated { negate_comparison(comparison) } else { comparison };
        inst.operation = Operation::BranchIf(comparison);
        test.append_to(inst);
        Ok(())
    }

    fn parse_branch_arm(&mut self, inst: &mut InstBuilder, keyword: &str) -> ParseResult<()> {
        inst.push_text(" ");
        for keywords in [&[keyword][..], &JUMP_KEYWORDS] {
            if self.at_keyword(keywords) {
                self.consume_keyword(inst);
            }
        }
        if self.cursor.peek().kind.is_assignment() {
            let message = "`then` and `else` are followed by labels here, not by assignments";
            return Err(self.cursor.errors.report(self.cursor.token.span, message, BODY_HELP));
        }
        self.parse_target(inst)
    }

    fn consume_keyword(&mut self, inst: &mut InstBuilder) {
        inst.push_text(self.cursor.advance().text).push_text(" ");
    }

    fn parse_target(&mut self, inst: &mut InstBuilder) -> ParseResult<()> {
        let Token { kind, text, span } = self.cursor.token;
        let number = match kind {
            Kind::Name => {
                self.cursor.advance();
                inst.push_target(self.body.builder.intern_label(text, span));
                return Ok(());
            }
            Kind::Number => self.parse_number()?.1,
            Kind::OpenParen => self.parse_parenthesized_number()?,
            _ => {
                return Err(self
                    .cursor
                    .report_expected("a label or a line number", "write `goto L1` or `goto (3)`"));
            }
        };
        let label =
            self.body.builder.intern_label(number.to_string(), self.cursor.span_since(span));
        self.body.numbered_targets.insert(number, label);
        let (open, close) = if kind == Kind::OpenParen { ("(", ")") } else { ("", "") };
        inst.push_text(open).push_target(label).push_text(close);
        Ok(())
    }
}
