//! Lowers `if`, `else`, `while`, `do`, `for`, `break` and `continue` to labels and jumps.
//!
//! Each instruction is emitted where its text is, so blocks stay in source order. The step of a
//! `for` therefore precedes the body, and the jump back is on the line of the closing brace.

use super::Parser;
use super::ast::{Atom, Expression};
use super::body::Item;
use super::lexer::Kind;
use crate::ir::semantics::{Literal, Operation};
use crate::ir::{InstKind, Label};
use crate::support::Span;
use crate::syntax::errors::{ParseResult, QuotedText};
use crate::syntax::function_builder::InstBuilder;

pub const BODY_HELP: &str = "put the body in braces, like `if (a < b) { x = 1 }`";
const FOR_HELP: &str = "a loop looks like `for (i = 0; i < n; i += 1) { … }`";

/// A statement whose body has not ended yet.
pub struct OpenStatement {
    kind: StatementKind,
    /// The statement's first token.
    span: Span,
    /// Without braces, the body is one statement.
    has_braces: bool,
}

#[derive(Clone, Copy)]
enum StatementKind {
    Block,
    If {
        else_label: Label,
    },
    /// `end_label` is `None` if no earlier branch reaches the end.
    Else {
        end_label: Option<Label>,
    },
    /// The innermost of `FunctionBody::loops`, whose body ends with a jump to `continue_label`.
    Loop,
    /// Like `Loop`, with the test after the body.
    DoWhile {
        start_label: Label,
    },
}

/// The labels are generated on first use, so that no block is unreachable.
pub struct LoopLabels {
    span: Span,
    continue_label: Option<Label>,
    break_label: Option<Label>,
}

impl<'a> Parser<'a> {
    pub fn at_loop(&self) -> bool {
        self.at_keyword(&["while", "for", "do"])
    }

    pub fn parse_loop(&mut self) -> ParseResult<()> {
        let (is_for, is_do) = (self.at_keyword(&["for"]), self.at_keyword(&["do"]));
        let span = self.cursor.advance().span;
        let mut labels = LoopLabels { span, continue_label: None, break_label: None };
        let (mut kind, mut allows_single_statement) = (StatementKind::Loop, true);
        if is_for {
            self.parse_for_header(&mut labels)?;
        } else if is_do {
            let start_label = self.generate_label("do", span);
            self.emit_label(start_label);
            kind = StatementKind::DoWhile { start_label };
            allows_single_statement = false;
        } else {
            let test_label = self.generate_label("while", span);
            self.emit_label(test_label);
            labels.continue_label = Some(test_label);
            let condition = self.parse_expression()?;
            allows_single_statement = condition.is_parenthesized;
            self.emit_loop_test(condition, &mut labels)?;
        }
        self.open_body(kind, span, allows_single_statement)?;
        self.body.loops.push(labels);
        Ok(())
    }

    /// Leaves the loop unless `condition` holds. A constant true condition adds no edge.
    fn emit_loop_test(
        &mut self,
        condition: Expression<'a>,
        labels: &mut LoopLabels,
    ) -> ParseResult<()> {
        if is_constant_true(&condition) {
            return Ok(());
        }
        let break_label = self.generate_label("done", labels.span);
        labels.break_label = Some(break_label);
        self.emit_branch(condition, true, break_label)
    }

    fn parse_for_header(&mut self, labels: &mut LoopLabels) -> ParseResult<()> {
        self.cursor.expect(Kind::OpenParen, "`(`", FOR_HELP)?;
        self.parse_for_clause(Kind::Semicolon)?;
        self.cursor.expect(Kind::Semicolon, "`;`", FOR_HELP)?;
        let test_label = self.generate_label("for", labels.span);
        self.emit_label(test_label);
        labels.continue_label = Some(test_label);
        if !self.cursor.at(Kind::Semicolon) {
            self.start_statement();
            let condition = self.parse_expression()?;
            self.emit_loop_test(condition, labels)?;
        }
        self.cursor.expect(Kind::Semicolon, "`;`", FOR_HELP)?;
        if !self.cursor.at(Kind::CloseParen) {
            let [step_label, body_label] =
                ["step", "body"].map(|prefix| self.generate_label(prefix, labels.span));
            labels.continue_label = Some(step_label);
            self.emit_jump(body_label)?;
            self.emit_label(step_label);
            self.parse_for_clause(Kind::CloseParen)?;
            self.emit_jump(test_label)?;
            self.emit_label(body_label);
        }
        self.cursor.expect(Kind::CloseParen, "`)`", FOR_HELP).map(drop)
    }

    /// Parses assignments that are separated by commas, up to `end`.
    fn parse_for_clause(&mut self, end: Kind) -> ParseResult<()> {
        let mut has_more = !self.cursor.at(end);
        while has_more {
            self.start_statement();
            if !self.at_assignment() {
                return Err(self.cursor.report_expected("an assignment", FOR_HELP));
            }
            self.parse_assignment()?;
            has_more = self.cursor.eat(Kind::Comma).is_some();
        }
        Ok(())
    }

    /// Opens the body of an `if` whose condition has been parsed.
    pub fn open_if(&mut self, condition: Expression<'a>, is_negated: bool) -> ParseResult<()> {
        let allows_single_statement =
            condition.is_parenthesized || self.at_keyword(&["break", "continue", "return"]);
        let span = self.statement_start;
        let else_label = self.generate_label("else", span);
        self.emit_branch(condition, !is_negated, else_label)?;
        self.open_body(StatementKind::If { else_label }, span, allows_single_statement)
    }

    pub fn open_block(&mut self) -> ParseResult<()> {
        self.open_body(StatementKind::Block, self.cursor.token.span, false)
    }

    fn open_body(
        &mut self,
        kind: StatementKind,
        span: Span,
        allows_single_statement: bool,
    ) -> ParseResult<()> {
        if self.at_keyword(&["then", "do"]) && self.cursor.peek().kind == Kind::OpenBrace {
            self.cursor.advance();
        }
        let has_braces = self.eat_opening_brace();
        let starts_statement = !matches!(self.cursor.token.kind, Kind::Semicolon | Kind::Colon)
            && !self.at_keyword(&["then", "do"]);
        if !(has_braces || allows_single_statement && starts_statement) {
            return Err(self.cursor.report_expected("`{`", BODY_HELP));
        }
        self.body.open_statements.push(OpenStatement { kind, span, has_braces });
        Ok(())
    }

    /// Parses `break` or `continue`.
    pub fn parse_loop_exit(&mut self) -> ParseResult<()> {
        let is_break = self.at_keyword(&["break"]);
        let keyword = self.cursor.advance();
        let Some(mut labels) = self.body.loops.pop() else {
            let message = format!("{} is outside any loop", QuotedText(keyword.text));
            return self.report_structure_error(keyword.span, &message, "write `goto` or `return`");
        };
        let (label, prefix) = match is_break {
            true => (&mut labels.break_label, "done"),
            false => (&mut labels.continue_label, "test"),
        };
        let target = *label.get_or_insert_with(|| self.generate_label(prefix, labels.span));
        self.body.loops.push(labels);
        self.emit_jump(target)
    }

    /// Parses the `}` of the innermost open statement.
    pub fn parse_closing_brace(&mut self) -> ParseResult<()> {
        let span = self.cursor.advance().span;
        match self.body.open_statements.pop() {
            Some(statement) if statement.has_braces => self.close_statements(Some(statement)),
            Some(_) => self.report_structure_error(span, "a body is missing before `}`", BODY_HELP),
            None => self.report_structure_error(span, "this `}` has no `{`", "remove it"),
        }
    }

    /// Call after each complete statement. Closes `innermost_statement`, and every body that ends with it.
    pub fn close_statements(
        &mut self,
        innermost_statement: Option<OpenStatement>,
    ) -> ParseResult<()> {
        let (mut next_statement, mut is_before_else) = (innermost_statement, None);
        while let Some(OpenStatement { kind, .. }) = next_statement
            .take()
            .or_else(|| self.body.open_statements.pop_if(|statement| !statement.has_braces))
        {
            match kind {
                StatementKind::Block => {}
                StatementKind::If { else_label } => {
                    if *is_before_else.get_or_insert_with(|| self.is_before_keyword("else")) {
                        return self.open_else(else_label);
                    }
                    self.emit_label(else_label);
                }
                StatementKind::Else { end_label: Some(label) } => self.emit_label(label),
                StatementKind::Else { end_label: None } => {}
                StatementKind::Loop => self.close_loop(None)?,
                StatementKind::DoWhile { start_label } => self.close_loop(Some(start_label))?,
            }
        }
        Ok(())
    }

    fn is_before_keyword(&self, keyword: &str) -> bool {
        let mut lookahead = self.cursor.lookahead();
        let next_token =
            lookahead.find(|token| !matches!(token.kind, Kind::Newline | Kind::Semicolon));
        next_token.is_some_and(|token| token.text.eq_ignore_ascii_case(keyword))
    }

    fn skip_to_name(&mut self) {
        while !self.cursor.at(Kind::Name) {
            self.cursor.advance();
        }
    }

    fn open_else(&mut self, else_label: Label) -> ParseResult<()> {
        // The branches of an `else if` chain share one end.
        let mut end_label = None;
        if let Some(&OpenStatement { kind, has_braces: false, .. }) =
            self.body.open_statements.last()
            && let StatementKind::Else { end_label: shared_label } = kind
        {
            end_label = shared_label;
            self.body.open_statements.pop();
        }
        if self.can_fall_through() {
            let span = self.statement_start;
            let label = *end_label.get_or_insert_with(|| self.generate_label("end", span));
            self.emit_jump(label)?;
        }
        self.emit_label(else_label);
        self.skip_to_name();
        let span = self.cursor.advance().span;
        self.open_body(StatementKind::Else { end_label }, span, true)
    }

    /// `start_label` is that of a `do` loop, whose test is then parsed.
    fn close_loop(&mut self, start_label: Option<Label>) -> ParseResult<()> {
        let labels = self.body.loops.pop().expect("an open loop has labels");
        if let Some(start_label) = start_label {
            if !self.is_before_keyword("while") {
                let help = "a loop looks like `do { … } while (a < b)`";
                return Err(self.cursor.report_missing("`while`", help));
            }
            labels.continue_label.inspect(|&label| self.emit_label(label));
            self.skip_to_name();
            self.start_statement();
            self.cursor.advance();
            match self.parse_expression()? {
                condition if is_constant_true(&condition) => self.emit_jump(start_label)?,
                condition => self.emit_branch(condition, false, start_label)?,
            }
        } else if let Some(label) = labels.continue_label.filter(|_| self.can_fall_through()) {
            self.emit_jump(label)?;
        }
        labels.break_label.inspect(|&label| self.emit_label(label));
        Ok(())
    }

    fn can_fall_through(&self) -> bool {
        match self.body.items.last() {
            Some(Item::Inst(inst)) if inst.kind.is_terminator() => inst.targets.contains(&None),
            _ => true,
        }
    }

    fn emit_jump(&mut self, target: Label) -> ParseResult<()> {
        let mut inst =
            InstBuilder::new(InstKind::Terminator, Operation::Jump, self.statement_start);
        inst.push_text("goto ").push_target(target);
        self.push_inst(inst)
    }

    fn emit_label(&mut self, label: Label) {
        self.reject_pending_parameters();
        self.body.items.push(Item::GeneratedLabel(label));
    }

    /// Reports a statement that is still open at the end of its function.
    pub fn reject_open_statements(&mut self) {
        if let Some(statement) = self.body.open_statements.pop() {
            let message = "the body of this statement does not end";
            _ = self.report_structure_error(statement.span, message, BODY_HELP);
            self.body.has_error = true;
        }
    }

    /// Reports nothing after an earlier error, which may have skipped the start of the statement.
    fn report_structure_error(&mut self, span: Span, message: &str, help: &str) -> ParseResult<()> {
        if self.body.has_error {
            return Ok(());
        }
        Err(self.cursor.errors.report(span, message, help))
    }

    /// Skips the rest of a line that has an error, keeping the braces balanced.
    pub fn skip_invalid_line(&mut self) {
        self.body.has_error = true;
        while !self.cursor.at_line_end() {
            let token = self.cursor.advance();
            let open_statements = &mut self.body.open_statements;
            if token.kind == Kind::OpenBrace {
                let kind = StatementKind::Block;
                open_statements.push(OpenStatement { kind, span: token.span, has_braces: true });
            } else if token.kind == Kind::CloseBrace {
                open_statements.pop();
            }
        }
    }
}

fn is_constant_true(condition: &Expression) -> bool {
    matches!(condition.as_atom(), Some(Atom::Literal(_, Literal::Bits(1..))))
}
