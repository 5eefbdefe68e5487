//! x86-64 in AT&T order, with variables. `docs/notations/att.md` describes it.

mod arguments;
mod body;
mod instruction;
mod mnemonics;
mod notation;
mod operand;
mod partial_writes;
mod stack;

pub(super) use notation::NOTATION;

use logos::Logos;
use rustc_hash::FxHashSet;

use super::cursor::{self, Cursor, TokenKind};
use super::errors::{ParseResult, QuotedText};
use super::symbols::Symbols;
use crate::ir::Module;
use crate::support::Diagnostic;
use crate::target::Target;
use body::{FunctionBody, START};

const MAIN: &str = "main";

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    #[regex(r"[A-Za-z_.][A-Za-z0-9_.@']*")]
    Name,
    #[regex(r"%[A-Za-z0-9_.]+")]
    Register,
    #[regex(r"(-|−)?(0x[0-9A-Fa-f]+|[0-9]+)")]
    Number,
    #[token("$")]
    Dollar,
    #[token("*")]
    Star,
    #[token("(")]
    OpenParen,
    #[token(")")]
    CloseParen,
    #[token(",")]
    Comma,
    #[token(":")]
    Colon,
    #[token(";")]
    Semicolon,
    Newline,
    Invalid,
    End,
}

impl TokenKind<'_> for Kind {
    const COMMENTS: &'static [&'static str] = &["//", "#"];
    const NEWLINE: Option<Self> = Some(Kind::Newline);
    const INVALID: Self = Kind::Invalid;
    const END: Self = Kind::End;
}

type Token<'a> = cursor::Token<'a, Kind>;

struct Parser<'a> {
    cursor: Cursor<'a, Kind>,
    module: Module,
    symbols: Symbols,
    /// The names that `.globl` exports.
    globals: FxHashSet<&'a str>,
    /// The names that are called, or whose address is taken.
    referenced_symbols: FxHashSet<&'a str>,
    body: FunctionBody<'a>,
}

fn parse(text: &str) -> Result<Module, Vec<Diagnostic>> {
    let machine = Target::X86_64.builtin_machine().map(|machine| machine.clone().into());
    let mut parser = Parser {
        cursor: Cursor::new(text),
        module: Module { machine, ..Module::default() },
        symbols: Symbols::default(),
        globals: FxHashSet::default(),
        referenced_symbols: FxHashSet::default(),
        body: FunctionBody::default(),
    };
    parser.collect_symbols();
    while !parser.cursor.at(Kind::End) && !parser.cursor.errors.is_stopped() {
        if parser.at_statement_end() {
            parser.cursor.advance();
        } else if parser.parse_statement().is_err() {
            parser.cursor.skip_line();
        }
    }
    _ = parser.finish_function();
    parser.cursor.errors.finish(parser.module)
}

impl<'a> Parser<'a> {
    /// Scans the whole text, since a label may precede what makes it a function.
    fn collect_symbols(&mut self) {
        let mut previous = self.cursor.token;
        for token in self.cursor.lookahead() {
            match (previous.kind, previous.text, token.kind) {
                (_, ".globl" | ".global", Kind::Name) => _ = self.globals.insert(token.text),
                (_, "call" | "callq" | "$", Kind::Name) => {
                    self.referenced_symbols.insert(token.text);
                }
                (Kind::Name, name, Kind::OpenParen) if previous.span.end == token.span.start => {
                    self.referenced_symbols.insert(name);
                }
                _ => {}
            }
            previous = token;
        }
    }

    fn at_statement_end(&self) -> bool {
        self.cursor.at_line_end() || self.cursor.at(Kind::Semicolon)
    }

    fn parse_statement(&mut self) -> ParseResult<()> {
        let name = self.cursor.expect(Kind::Name, "an instruction", instruction::HELP)?;
        if self.cursor.eat(Kind::Colon).is_some() {
            self.define_label(name)?;
        } else if name.text.starts_with('.') {
            return self.parse_directive(name);
        } else {
            self.parse_instruction(name)?;
        }
        let span = self.cursor.span_since(name.span);
        self.body.extent = Some((self.body.extent.map_or(span, |(first, _)| first), span));
        Ok(())
    }

    fn starts_function(&self, label: &str) -> bool {
        match label {
            // The preceding code is already `main` unless it has a name.
            MAIN if self.body.extent.is_some() => self.body.name.is_some(),
            _ => self.globals.contains(label) || self.referenced_symbols.contains(label),
        }
    }

    fn define_label(&mut self, name: Token<'a>) -> ParseResult<()> {
        let is_first = self.body.extent.is_none();
        let has_fall_through = !is_first && self.body.builder.can_fall_off_end();
        if self.starts_function(name.text) {
            if has_fall_through && self.cursor.errors.is_empty() {
                let message = format!("control falls into the function {}", QuotedText(name.text));
                self.cursor.errors.report(name.span, message, "end the code above with `retq`");
            }
            _ = self.finish_function();
            self.body.name = Some(name);
            return Ok(());
        }
        if is_first {
            self.body.first_label = Some(name.text);
        }
        self.body.falls_into_start |= has_fall_through && name.text == START;
        let label = self.body.builder.intern_label(name.text, name.span);
        self.body.builder.define_label(label, name.span, &mut self.cursor.errors)
    }

    fn parse_directive(&mut self, name: Token) -> ParseResult<()> {
        match name.text {
            ".globl" | ".global" => {
                self.cursor.expect(Kind::Name, "a label", "write `.globl main`")?;
            }
            ".text" | ".align" | ".p2align" | ".type" | ".size" | ".file" => {
                while !self.at_statement_end() {
                    self.cursor.advance();
                }
            }
            other => {
                let message = format!("the directive {} is not supported", QuotedText(other));
                return Err(self.cursor.errors.report(name.span, message, "paste only the code"));
            }
        }
        Ok(())
    }
}
