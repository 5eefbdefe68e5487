//! Three-address code as slides and exams write it. `docs/notations/tac.md` lists the spellings.

mod assignment;
mod ast;
mod body;
mod call;
mod expression;
mod jump;
mod lexer;
mod notation;
mod pointers;
mod short_circuit;
mod statement;
mod structured;

pub(super) use notation::NOTATION;

use rustc_hash::FxHashSet;

use super::cursor::{self, Cursor};
use super::errors::{ParseResult, QuotedText};
use super::symbols::Symbols;
use crate::ir::Module;
use crate::support::{Diagnostic, Span};
use body::{FunctionBody, Item};
use lexer::Kind;
use pointers::CallSite;

type Token<'a> = cursor::Token<'a, Kind>;

const HEADER_KEYWORDS: [&str; 6] = ["function", "func", "fun", "def", "procedure", "proc"];
const FOOTER_KEYWORDS: [&str; 4] = ["end", "endfunction", "endfunc", "endproc"];

struct Parser<'a> {
    cursor: Cursor<'a, Kind>,
    module: Module,
    symbols: Symbols,
    /// The name in each header of the text.
    function_names: FxHashSet<&'a str>,
    call_sites: Vec<CallSite>,
    /// The first `halt` or `stop` in a function other than `main`.
    halt_outside_main: Option<Token<'a>>,
    body: FunctionBody<'a>,
    /// The current statement's first token, and its operator if it is an assignment.
    statement_start: Span,
    assignment_operator: Option<&'a str>,
    /// The nesting depth of the current expression.
    depth: usize,
}

fn parse(text: &str) -> Result<Module, Vec<Diagnostic>> {
    let mut parser = Parser {
        cursor: Cursor::new(text),
        module: Module::default(),
        symbols: Symbols::default(),
        function_names: FxHashSet::default(),
        call_sites: Vec::new(),
        halt_outside_main: None,
        body: FunctionBody::default(),
        statement_start: Span::default(),
        assignment_operator: None,
        depth: 0,
    };
    parser.collect_function_names();
    while !parser.cursor.at(Kind::End) && !parser.cursor.errors.is_stopped() {
        if parser.parse_line().is_err() {
            parser.skip_invalid_line();
        }
        parser.cursor.advance();
    }
    parser.finish_function(parser.cursor.previous_span);
    let mut errors = parser.cursor.errors;
    if let Some(halt) = parser.halt_outside_main.filter(|_| parser.module.functions.len() > 1) {
        let message = format!("{} is supported only in `main`", QuotedText(halt.text));
        errors.report(halt.span, message, "write `return` to leave this function");
    }
    pointers::check_call_sites(&parser.call_sites, &parser.module.semantics, &mut errors);
    errors.finish(parser.module)
}

impl<'a> Parser<'a> {
    /// Scans the text for headers, so that a function can be named before its definition.
    fn collect_function_names(&mut self) {
        let mut starts_statement = true;
        while !self.cursor.at(Kind::End) {
            if starts_statement && self.at_header() {
                let next_token = self.cursor.peek();
                let name =
                    if next_token.kind == Kind::Name { next_token } else { self.cursor.token };
                self.function_names.insert(name.text);
            }
            let kind = self.cursor.advance().kind;
            starts_statement = kind.ends_statement() || starts_statement && kind != Kind::Name;
        }
        self.cursor = Cursor::new(self.cursor.text);
    }

    fn parse_line(&mut self) -> ParseResult<()> {
        let mut previous_span = self.cursor.previous_span;
        let mut number = self.parse_line_number()?;
        self.check_label_limit()?;
        while !self.cursor.at_line_end() {
            self.check_label_limit()?;
            self.start_statement();
            if self.cursor.eat(Kind::Semicolon).is_some() {
                continue;
            }
            if self.at_header() {
                self.finish_function(previous_span);
                self.parse_header()?;
                number = None;
            } else if self.at_footer() {
                self.body.items.extend(number.take());
                let end = self.cursor.advance().span;
                self.finish_function(end);
            } else {
                self.body.items.extend(number.take());
                let first_token = self.statement_start;
                self.parse_label_or_statement()?;
                // A compound statement may have been parsed into later lines.
                let is_one_line = self.cursor.previous_span.line == first_token.line;
                let first_span =
                    if is_one_line { self.cursor.span_since(first_token) } else { first_token };
                self.body.start = self.body.start.or(Some(first_span));
            }
            previous_span = self.cursor.previous_span;
        }
        if let Some(Item::LineNumber(_, span)) = number {
            self.body.start.get_or_insert(span);
            self.body.items.extend(number);
        }
        Ok(())
    }

    fn start_statement(&mut self) {
        self.statement_start = self.cursor.token.span;
        self.assignment_operator = None;
    }

    fn parse_label_or_statement(&mut self) -> ParseResult<()> {
        let next_kind = self.cursor.peek().kind;
        if self.parse_declaration()? {
            return self.parse_separator();
        }
        if self.at_keyword(&["label"]) && next_kind == Kind::Name {
            self.cursor.advance();
        } else if !(self.cursor.at(Kind::Name) && next_kind == Kind::Colon) {
            return self.parse_any_statement();
        }
        let name = self.cursor.advance();
        self.cursor.eat(Kind::Colon);
        self.push_label(name);
        Ok(())
    }

    /// Parses a simple statement, or a compound one up to the start or from the end of its body.
    fn parse_any_statement(&mut self) -> ParseResult<()> {
        let depth = self.body.open_statements.len();
        match self.cursor.token.kind {
            Kind::OpenBrace => return self.open_block(),
            Kind::CloseBrace => return self.parse_closing_brace(),
            _ => self.parse_statement()?,
        }
        if self.body.open_statements.len() > depth {
            return Ok(());
        }
        self.parse_separator()?;
        self.close_statements(None)
    }

    /// Before an assignment, the separator may also be a comma or be omitted.
    fn parse_separator(&mut self) -> ParseResult<()> {
        let comma_count = usize::from(self.cursor.at(Kind::Comma));
        let mut lookahead = self.cursor.lookahead().skip(comma_count).map(|token| token.kind);
        if lookahead.next() == Some(Kind::Name) && lookahead.next().is_some_and(Kind::is_assignment)
        {
            self.cursor.eat(Kind::Comma);
        } else if !self.cursor.token.kind.ends_statement() {
            let help = match self.cursor.token.kind {
                Kind::Dot => "there are no fields: write `M[p + 8]`",
                _ => "put an operator between two operands, and `;` between two statements",
            };
            return Err(self.cursor.report_expected("the end of the statement", help));
        }
        Ok(())
    }

    /// `function f(a, b)`, or `f(a, b):`.
    fn at_header(&self) -> bool {
        let opens_body = |kind| matches!(kind, Kind::Colon | Kind::OpenBrace);
        self.at_keyword(&HEADER_KEYWORDS) && self.cursor.peek().kind == Kind::Name
            || self.cursor.at(Kind::Name)
                && !self.at_if()
                && !self.at_loop()
                && !self.at_keyword(&["switch"])
                && self.peek_after_parentheses(1).is_some_and(opens_body)
    }

    fn at_footer(&self) -> bool {
        let is_footer = self.cursor.at(Kind::CloseBrace)
            || self.at_keyword(&FOOTER_KEYWORDS) && self.cursor.peek().kind.ends_statement();
        is_footer && self.body.header.is_some() && self.body.open_statements.is_empty()
    }

    fn parse_header(&mut self) -> ParseResult<()> {
        let keyword = (self.cursor.peek().kind == Kind::Name).then(|| self.cursor.advance().text);
        self.body.header = Some((keyword, self.cursor.advance()));
        if self.cursor.at(Kind::OpenParen) {
            self.parse_parenthesized(|parser| {
                let help = "a header looks like `function f(a, b):`";
                let name = parser.cursor.expect(Kind::Name, "a parameter", help)?;
                parser.declare_input(name)
            })?;
        }
        self.body.start = Some(self.statement_span());
        if self.cursor.eat(Kind::Colon).is_none() {
            self.eat_opening_brace();
        }
        Ok(())
    }

    /// Consumes a `{`, which may be on a later line. Returns whether there was one.
    fn eat_opening_brace(&mut self) -> bool {
        let next_token = self.cursor.lookahead().find(|token| token.kind != Kind::Newline);
        let has_brace = next_token.is_some_and(|token| token.kind == Kind::OpenBrace);
        while has_brace && self.cursor.advance().kind != Kind::OpenBrace {}
        has_brace
    }

    /// Keywords are not reserved, and may be in any case.
    fn at_keyword(&self, keywords: &[&str]) -> bool {
        let Token { kind, text, .. } = self.cursor.token;
        kind == Kind::Name && keywords.iter().any(|keyword| keyword.eq_ignore_ascii_case(text))
    }

    /// The span from the start of the current statement to the last consumed token.
    fn statement_span(&self) -> Span {
        self.cursor.span_since(self.statement_start)
    }

    /// The kind of the token after the parenthesized group that opens `distance` tokens ahead.
    fn peek_after_parentheses(&self, distance: usize) -> Option<Kind> {
        let mut lookahead = self.cursor.lookahead().skip(distance).map(|token| token.kind);
        lookahead.next().filter(|&kind| kind == Kind::OpenParen)?;
        let mut depth = 1;
        while depth > 0 {
            match lookahead.next().filter(|kind| !kind.ends_statement())? {
                Kind::OpenParen => depth += 1,
                Kind::CloseParen => depth -= 1,
                _ => {}
            }
        }
        lookahead.next()
    }

    /// Parses `(item, item)`.
    fn parse_parenthesized<T>(
        &mut self,
        mut parse_item: impl FnMut(&mut Self) -> ParseResult<T>,
    ) -> ParseResult<Vec<T>> {
        self.cursor.advance();
        let mut items = Vec::new();
        while self.cursor.eat(Kind::CloseParen).is_none() {
            if !items.is_empty() {
                self.cursor.expect(Kind::Comma, "`,` or `)`", "a list looks like `(a, b)`")?;
            }
            items.push(parse_item(self)?);
        }
        Ok(items)
    }
}
