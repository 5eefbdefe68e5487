//! Consumes the tokens of one statement, copying them into its template.

use super::lexer::Kind;
use crate::ir::InstKind;
use crate::ir::semantics::Operation;
use crate::support::Span;
use crate::syntax::cursor::{self, Cursor};
use crate::syntax::errors::{ErrorReported, ParseResult};
use crate::syntax::function_builder::InstBuilder;

pub type Token<'a> = cursor::Token<'a, Kind>;

pub struct Scanner<'a> {
    pub cursor: Cursor<'a, Kind>,
    pub inst: InstBuilder,
    /// Every `%name` that was parsed as a type, or skipped as part of a constant or an attribute.
    /// If one of them names a value instead, a use has been missed.
    pub type_references: Vec<(&'a str, Span)>,
    /// The number of open brackets.
    depth: usize,
    /// Whether the statement cannot end here.
    needs_continuation: bool,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str, span: Span) -> Self {
        let cursor = Cursor::starting_at(text, span);
        let inst = InstBuilder::new(InstKind::Plain, Operation::Opaque, cursor.token.span);
        Self { cursor, inst, type_references: Vec::new(), depth: 0, needs_continuation: true }
    }

    /// Returns the current statement and starts the next.
    pub fn finish(&mut self) -> InstBuilder {
        let next = InstBuilder::new(InstKind::Plain, Operation::Opaque, self.cursor.token.span);
        let mut inst = std::mem::replace(&mut self.inst, next);
        inst.span = self.cursor.span_since(inst.span);
        (self.depth, self.needs_continuation) = (0, true);
        inst
    }

    /// The number of open brackets.
    pub fn depth(&self) -> usize {
        self.depth
    }

    /// A statement ends with its line, unless a bracket is open or the next line continues it.
    pub fn at_end(&self) -> bool {
        let token = self.cursor.token;
        match token.kind {
            Kind::End => true,
            _ if !self.cursor.starts_line() => token.text == "}" && self.depth == 0,
            _ if token.text == "define" => true,
            _ if self.depth > 0 || self.needs_continuation => false,
            _ => {
                !matches!(token.text, "to" | "unwind" | "cleanup" | "catch" | "filter" | "[" | ",")
            }
        }
    }

    /// Consumes a token without copying it to the template. The caller appends a placeholder.
    pub fn consume_as_placeholder(&mut self) -> Token<'a> {
        if self.cursor.token.span.start > self.cursor.previous_span.end
            && !self.inst.template.is_empty()
        {
            self.inst.template.push(' ');
        }
        self.needs_continuation = matches!(self.cursor.token.kind, Kind::Comma | Kind::Equals);
        self.cursor.advance()
    }

    pub fn consume(&mut self) -> ParseResult<Token<'a>> {
        match self.cursor.token.kind {
            Kind::Invalid | Kind::End => return Err(self.report_unexpected()),
            Kind::CloseBracket if self.depth == 0 => return Err(self.report_unexpected()),
            Kind::OpenBracket => self.depth += 1,
            Kind::CloseBracket => self.depth -= 1,
            _ => {}
        }
        let token = self.consume_as_placeholder();
        self.inst.push_text(token.text);
        Ok(token)
    }

    pub fn at(&self, text: &str) -> bool {
        self.cursor.token.text == text && !self.at_end()
    }

    pub fn eat(&mut self, text: &str) -> ParseResult<bool> {
        if self.at(text) { self.consume().map(|_| true) } else { Ok(false) }
    }

    pub fn expect(&mut self, text: &str, help: &str) -> ParseResult<()> {
        if self.eat(text)? { Ok(()) } else { Err(self.report_expected(&format!("`{text}`"), help)) }
    }

    pub fn report_expected(&mut self, description: &str, help: &str) -> ErrorReported {
        if self.at_end() {
            self.cursor.report_missing(description, help)
        } else {
            self.cursor.report_expected(description, help)
        }
    }

    fn report_unexpected(&mut self) -> ErrorReported {
        match self.cursor.token.text.chars().next() {
            None => self.cursor.report_missing("more", "the text may have been cut short"),
            Some('"') => {
                let (span, help) = (self.cursor.token.span, "end it with `\"` on the same line");
                self.cursor.errors.report(span, "this string is never closed", help)
            }
            Some(_) => {
                self.cursor.report_expected("an operand", "remove it; comments start with `;`")
            }
        }
    }

    /// Consumes a balanced bracket group, which must contain no operand.
    pub fn consume_group(&mut self) -> ParseResult<()> {
        let (outer_depth, open_span) = (self.depth, self.cursor.token.span);
        let mut is_block_name_next = false;
        loop {
            let token = self.consume()?;
            if token.text == "blockaddress" {
                is_block_name_next = true;
            } else if token.kind == Kind::Local && !std::mem::take(&mut is_block_name_next) {
                self.type_references.push((token.text, token.span));
            }
            if self.depth <= outer_depth {
                return Ok(());
            }
            if self.at_end() {
                return Err(self.report_unclosed(open_span));
            }
        }
    }

    pub fn report_unclosed(&mut self, open_span: Span) -> ErrorReported {
        self.cursor.errors.report(open_span, "a bracket here is never closed", "close it")
    }

    /// Consumes a flag or an attribute, such as `nsw`, `align 8` or `byval(%T)`.
    pub fn consume_attribute(&mut self) -> ParseResult<()> {
        let word = self.consume()?;
        if self.at("(") {
            self.consume_group()?;
        } else if matches!(word.text, "align" | "cc") && self.cursor.at(Kind::Number) {
            self.consume()?;
        }
        Ok(())
    }

    /// Skips the rest of the statement.
    pub fn skip_statement(&mut self) -> ParseResult<()> {
        let start = self.inst.span;
        while !self.at_end() {
            self.consume()?;
        }
        if self.depth > 0 { Err(self.report_unclosed(start)) } else { Ok(()) }
    }
}
