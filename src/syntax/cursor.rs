//! A token cursor for any lexer. Handles whitespace, comments and line numbers.

use logos::{Lexer, Logos};

use super::errors::{ErrorReported, Errors, ParseResult, QuotedText};
use crate::support::Span;
use crate::support::limits;

/// Whitespace, including the zero-width characters found in text pasted from slides and web pages.
pub fn is_blank(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}')
}

pub trait TokenKind<'a>: Logos<'a, Source = str, Extras = ()> + Copy + Eq {
    /// The line comment prefixes.
    const COMMENTS: &'static [&'static str];
    /// `None` if newlines are ordinary whitespace.
    const NEWLINE: Option<Self>;
    const INVALID: Self;
    const END: Self;
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a, K> {
    pub kind: K,
    pub text: &'a str,
    pub span: Span,
}

/// A token stream without lookahead.
#[derive(Clone)]
pub struct Tokens<'a, K: TokenKind<'a>> {
    lexer: Lexer<'a, K>,
    line: u32,
}

impl<'a, K: TokenKind<'a>> Tokens<'a, K> {
    pub fn new(text: &'a str) -> Self {
        Self { lexer: K::lexer(text), line: 1 }
    }

    /// Skips whitespace and comments. Returns `K::END` on every call after the end of the text.
    pub fn next_token(&mut self) -> Token<'a, K> {
        loop {
            let remaining = self.lexer.remainder();
            let start = self.lexer.span().end as u32;
            let span = Span { start, end: start, line: self.line };
            match remaining.chars().next() {
                None => return Token { kind: K::END, text: "", span },
                Some('\n') => {
                    self.lexer.bump(1);
                    self.line += 1;
                    if let Some(kind) = K::NEWLINE {
                        return Token { kind, text: "", span };
                    }
                }
                Some(c) if is_blank(c) => self.lexer.bump(c.len_utf8()),
                Some(_) if K::COMMENTS.iter().any(|prefix| remaining.starts_with(prefix)) => {
                    self.lexer.bump(remaining.find('\n').unwrap_or(remaining.len()));
                }
                Some(_) => {
                    let kind = self.lexer.next().and_then(Result::ok).unwrap_or(K::INVALID);
                    let span = Span { end: self.lexer.span().end as u32, ..span };
                    return Token { kind, text: self.lexer.slice(), span };
                }
            }
        }
    }
}

pub struct Cursor<'a, K: TokenKind<'a>> {
    pub text: &'a str,
    /// The lookahead token.
    pub token: Token<'a, K>,
    /// The last consumed token, excluding newlines.
    pub previous_span: Span,
    pub errors: Errors,
    tokens: Tokens<'a, K>,
}

impl<'a, K: TokenKind<'a>> Cursor<'a, K> {
    pub fn new(text: &'a str) -> Self {
        Self::starting_at(text, Span { start: 0, end: 0, line: 1 })
    }

    pub fn starting_at(text: &'a str, span: Span) -> Self {
        let mut tokens = Tokens { lexer: K::lexer(text), line: span.line };
        tokens.lexer.bump(span.start as usize);
        let previous_span = Span { end: span.start, ..span };
        Self { text, token: tokens.next_token(), previous_span, errors: Errors::default(), tokens }
    }

    pub fn at(&self, kind: K) -> bool {
        self.token.kind == kind
    }

    pub fn at_line_end(&self) -> bool {
        self.at(K::END) || Some(self.token.kind) == K::NEWLINE
    }

    /// Whether the next token is the first of its line.
    pub fn starts_line(&self) -> bool {
        self.token.span.line > self.previous_span.line
    }

    /// The token after the next.
    pub fn peek(&self) -> Token<'a, K> {
        self.tokens.clone().next_token()
    }

    /// The tokens from the next one on.
    pub fn lookahead(&self) -> impl Iterator<Item = Token<'a, K>> + use<'a, K> {
        let mut tokens = self.tokens.clone();
        let next_token = move |last: &Token<K>| (last.kind != K::END).then(|| tokens.next_token());
        std::iter::successors(Some(self.token), next_token)
    }

    /// Consumes the first (ASCII) character of the next token. The remainder becomes `kind`.
    pub fn drop_first_byte(&mut self, kind: K) {
        let Token { text, span, .. } = self.token;
        self.previous_span = Span { end: span.start + 1, ..span };
        self.token = Token { kind, text: &text[1..], span: Span { start: span.start + 1, ..span } };
    }

    /// Skips to the end of the line, for error recovery.
    pub fn skip_line(&mut self) {
        while !self.at_line_end() {
            self.advance();
        }
    }

    pub fn advance(&mut self) -> Token<'a, K> {
        if !self.at_line_end() {
            self.previous_span = self.token.span;
        }
        std::mem::replace(&mut self.token, self.tokens.next_token())
    }

    pub fn eat(&mut self, kind: K) -> Option<Token<'a, K>> {
        self.at(kind).then(|| self.advance())
    }

    /// The span from `start` to the last consumed token.
    pub fn span_since(&self, start: Span) -> Span {
        Span { end: self.previous_span.end.max(start.start), ..start }
    }

    pub fn expect(&mut self, kind: K, description: &str, help: &str) -> ParseResult<Token<'a, K>> {
        self.eat(kind).ok_or_else(|| self.report_expected(description, help))
    }

    /// Reports that the next token does not match `description`.
    pub fn report_expected(&mut self, description: &str, help: &str) -> ErrorReported {
        if self.at_line_end() {
            return self.report_missing(description, help);
        }
        let actual = match self.token.text.chars().next() {
            Some(c) if c.is_control() => format!("the character U+{:04X}", u32::from(c)),
            _ => QuotedText(self.token.text).to_string(),
        };
        self.errors.report(self.token.span, format!("expected {description}, found {actual}"), help)
    }

    /// Reports a missing token. It has no span, so the preceding token is underlined.
    pub fn report_missing(&mut self, description: &str, help: &str) -> ErrorReported {
        let last = QuotedText(&self.text[self.previous_span.bytes()]);
        self.errors.report(self.previous_span, format!("expected {description} after {last}"), help)
    }

    /// Returns `depth + 1`, or reports that the construct named by `description` nests too deeply.
    pub fn increment_depth(&mut self, depth: usize, description: &str) -> ParseResult<usize> {
        if depth < limits::MAX_NESTING_DEPTH {
            return Ok(depth + 1);
        }
        let message = format!(
            "this {description} nests deeper than the limit of {}",
            limits::MAX_NESTING_DEPTH
        );
        Err(self.errors.report(self.token.span, message, "give a part of it a name of its own"))
    }
}
