//! QBE IL 1.3, with the additions that `docs/language.md` describes.
//!
//! A temporary or a label may be used before its definition, so each function is first parsed into
//! a flat [`ast::FunctionAst`], then checked, then lowered. Nothing is lowered after an error.

mod asm;
mod ast;
mod body;
mod check;
mod definitions;
mod instruction;
mod lexer;
mod literal;
mod lower;
mod notation;
mod operations;
mod primitives;
mod structures;
mod write;

pub(super) use notation::NOTATION;

use rustc_hash::FxHashMap;

pub use write::write_module;

use super::cursor::Cursor;
use super::errors::{ParseResult, QuotedText, suggest_similar_name};
use crate::ir::Module;
use crate::ir::semantics::{Aggregate, Symbol};
use crate::support::{Diagnostic, Span};
use ast::FunctionAst;
use lexer::{Kind, Token};

/// The words with which a definition can start.
const DEFINITION_KEYWORDS: [&str; 8] =
    ["function", "data", "type", "export", "thread", "section", "common", "dbgfile"];

struct Parser<'a> {
    cursor: Cursor<'a, Kind>,
    module: Module,
    symbols: FxHashMap<&'a str, Symbol>,
    /// The line on which each global was defined.
    definition_lines: FxHashMap<Symbol, u32>,
    /// `None` marks a type for which an error has been reported.
    aggregates: FxHashMap<&'a str, Option<Aggregate>>,
    structures: structures::AggregateLayouts,
    debug_file: Option<Vec<u8>>,
    ast: FunctionAst<'a>,
}

fn parse(text: &str) -> Result<Module, Vec<Diagnostic>> {
    let mut parser = Parser {
        cursor: Cursor::new(text),
        module: Module::default(),
        symbols: FxHashMap::default(),
        definition_lines: FxHashMap::default(),
        aggregates: FxHashMap::default(),
        structures: structures::AggregateLayouts::default(),
        debug_file: None,
        ast: FunctionAst::default(),
    };
    parser.skip_newlines();
    while !parser.cursor.at(Kind::End) && !parser.cursor.errors.is_stopped() {
        if parser.parse_definition().is_err() {
            parser.skip_to_definition();
        }
        parser.skip_newlines();
    }
    parser.cursor.errors.finish(parser.module)
}

impl<'a> Parser<'a> {
    fn parse_definition(&mut self) -> ParseResult<()> {
        let start = self.cursor.token.span;
        if self.eat_word("type") {
            return self.parse_type_definition(start);
        }
        if self.eat_word("dbgfile") {
            let name = self.expect(Kind::String, "a file name", "write `dbgfile \"name\"`")?;
            self.debug_file = Some(literal::parse_string(name.text));
            return Ok(());
        }
        let thread_local = self.parse_linkage()?;
        let linkage = (self.cursor.token.span != start).then(|| self.cursor.span_since(start));
        match self.cursor.token.text {
            "data" => self.parse_data_definition(start, linkage),
            "function" => {
                if let Some(span) = thread_local {
                    self.cursor.errors.report(span, "only data can be `thread`", "remove `thread`");
                }
                self.parse_function(start);
                Ok(())
            }
            _ => {
                let help = match self.cursor.token.kind {
                    Kind::Temporary | Kind::Label => {
                        "code belongs between `function $name() {` and its `}`"
                    }
                    Kind::CloseBrace => "nothing is open here, so remove it",
                    _ => "a function starts like `function w $name(w %a) {`",
                };
                let suggestion = suggest_similar_name(self.cursor.token.text, DEFINITION_KEYWORDS);
                let help = suggestion.as_deref().unwrap_or(help);
                Err(self.report_expected("`function`, `data` or `type`", help))
            }
        }
    }

    /// Parses the keywords before `function` or `data`. Returns the span of `thread`, if present.
    fn parse_linkage(&mut self) -> ParseResult<Option<Span>> {
        let mut thread_local = None;
        loop {
            if self.eat_word("thread") {
                thread_local = Some(self.cursor.previous_span);
            } else if self.eat_word("section") {
                self.expect(Kind::String, "the section's name", "write `section \".name\"`")?;
                self.cursor.eat(Kind::String);
            } else if !self.eat_word("export") && !self.eat_word("common") {
                return Ok(thread_local);
            }
            self.skip_newlines();
        }
    }

    fn at_definition(&self) -> bool {
        self.cursor.at(Kind::Word) && DEFINITION_KEYWORDS.contains(&self.cursor.token.text)
    }

    fn skip_to_definition(&mut self) {
        while !(self.cursor.at(Kind::End) || self.at_definition() && self.cursor.starts_line()) {
            self.cursor.advance();
        }
    }

    fn intern_symbol(&mut self, name: Token<'a>) -> Symbol {
        if let Some(&symbol) = self.symbols.get(name.text) {
            return symbol;
        }
        self.check_name(name);
        let symbol = self.module.semantics.symbols.push(name.text.to_owned());
        self.symbols.insert(name.text, symbol);
        symbol
    }

    fn define_symbol(&mut self, name: Token<'a>) -> Symbol {
        let symbol = self.intern_symbol(name);
        if let Some(first_line) = self.definition_lines.insert(symbol, name.span.line) {
            let message =
                format!("{} is already defined on line {first_line}", QuotedText(name.text));
            self.cursor.errors.report(name.span, message, "give one of them another name");
        }
        symbol
    }
}
