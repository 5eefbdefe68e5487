//! What the parsers of interval lists and interference graphs share. See [`crate::ir::Exercise`].

use logos::Logos;
use rustc_hash::FxHashMap;

use super::cursor::{Cursor, TokenKind, is_blank};
use super::errors::{ParseResult, QuotedText};
use super::highlight::{Rule, TokenClass};
use super::machine;
use crate::ir::{
    Exercise, FunctionBuilder, InstKind, Label, Module, NewInstruction, Operand, Value, ValueType,
};
use crate::support::limits;
use crate::support::{Diagnostic, Span};
use crate::target::Machine;

pub const HIGHLIGHTING: &[Rule] = &[
    Rule::COMMENT,
    Rule::new(TokenClass::Keyword, r"(?:uses?|move|cost|registers)\b").ignore_case(),
];

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    #[regex(r"[%$]?[\p{L}_][\p{L}\p{N}_'′]*|[%$][0-9]+")]
    Name,
    #[regex("[0-9]+")]
    Number,
    #[regex(r"--?|–|—|−|\.\.")]
    Dash,
    #[token("[")]
    OpenBracket,
    #[token("]")]
    CloseBracket,
    #[token(")")]
    CloseParenthesis,
    #[token(",")]
    Comma,
    #[token(":")]
    Colon,
    #[token(";")]
    Semicolon,
    #[token("=")]
    Equals,
    Newline,
    Invalid,
    End,
}

impl TokenKind<'_> for Kind {
    const COMMENTS: &'static [&'static str] = &["#", "//"];
    const NEWLINE: Option<Self> = Some(Kind::Newline);
    const INVALID: Self = Kind::Invalid;
    const END: Self = Kind::End;
}

pub type Token<'a> = super::cursor::Token<'a, Kind>;

/// For detection: splits `line` into its leading name and the trimmed remainder.
pub fn split_name(line: &str) -> Option<(&str, &str)> {
    let end = line.find(|c: char| !(c.is_alphanumeric() || "_'′%$".contains(c)));
    let (name, remaining) = line.split_at(end.unwrap_or(line.len()));
    (!name.is_empty()).then(|| (name, remaining.trim_matches(is_blank)))
}

/// State shared by the interval and graph parsers.
pub struct ExerciseParser<'a> {
    pub cursor: Cursor<'a, Kind>,
    pub builder: FunctionBuilder,
    pub values: FxHashMap<&'a str, Value>,
    pub exercise: Exercise,
    pub machine: Option<Machine>,
    instruction_count: usize,
}

impl<'a> ExerciseParser<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut parser = Self {
            cursor: Cursor::new(text),
            builder: FunctionBuilder::new("exercise"),
            values: FxHashMap::default(),
            exercise: Exercise::default(),
            machine: None,
            instruction_count: 0,
        };
        let start_span = Span { start: 0, end: 0, line: 1 };
        parser.builder.start_block(Label::from_u32(0), "entry", start_span);
        parser.push_inst(InstKind::Entry, &[], &[], start_span);
        parser
    }

    /// Calls `parse_statement` for each statement other than `registers:`.
    pub fn parse_statements(
        &mut self,
        mut parse_statement: impl FnMut(&mut Self) -> ParseResult<()>,
    ) {
        while !self.cursor.at(Kind::End) && !self.cursor.errors.is_stopped() {
            if self.cursor.eat(Kind::Newline).or_else(|| self.cursor.eat(Kind::Semicolon)).is_some()
            {
                continue;
            }
            let is_register_list = self.cursor.token.text.eq_ignore_ascii_case("registers")
                && self.cursor.peek().kind == Kind::Colon;
            let parse_result =
                if is_register_list { self.parse_registers() } else { parse_statement(self) };
            let result = parse_result.and_then(|()| match self.at_statement_end() {
                true => Ok(()),
                false => Err(self
                    .cursor
                    .report_expected("the end of the line", "write one statement per line")),
            });
            if result.is_err() {
                self.cursor.skip_line();
            }
        }
    }

    pub fn at_statement_end(&self) -> bool {
        self.cursor.at_line_end() || self.cursor.at(Kind::Semicolon)
    }

    fn parse_registers(&mut self) -> ParseResult<()> {
        let (heading, _) = (self.cursor.advance().span, self.cursor.advance());
        let mut names = Vec::new();
        while !self.at_statement_end() {
            let help = "name them, as in `registers: r1 r2`; their number alone is a setting";
            let name = self.cursor.expect(Kind::Name, "a register", help)?;
            names.push((name.text, name.span));
            self.cursor.eat(Kind::Comma);
        }
        let errors = &mut self.cursor.errors;
        let machine =
            machine::build_from_registers(heading, names).map_err(|error| errors.push(error))?;
        match self.machine.replace(machine) {
            Some(_) => Err(errors.report(heading, "duplicate `registers:` list", "keep one list")),
            None => Ok(()),
        }
    }

    pub fn parse_number(&mut self, description: &str, help: &str) -> ParseResult<u32> {
        let token = self.cursor.expect(Kind::Number, description, help)?;
        token.text.parse().map_err(|_| {
            let message =
                format!("{} is larger than the limit of {}", QuotedText(token.text), u32::MAX);
            self.cursor.errors.report(token.span, message, "use smaller numbers")
        })
    }

    pub fn intern_value(&mut self, name: Token<'a>) -> Value {
        *self.values.entry(name.text).or_insert_with(|| {
            let value = self.builder.add_value(name.text, ValueType::Long);
            self.exercise.spans[value] = name.span;
            value
        })
    }

    /// The template only lists the operands, for the checker's messages.
    pub fn push_inst(&mut self, kind: InstKind, uses: &[Operand], defs: &[Operand], span: Span) {
        self.instruction_count += 1;
        if self.instruction_count == limits::MAX_FUNCTION_INSTRUCTIONS {
            self.cursor.errors.report(span, "this exercise is too large", "make it smaller");
            self.cursor.errors.stop();
        }
        let format_placeholders = |prefix: &str, count| {
            Vec::from_iter((0..count).map(|index| format!("{{{prefix}{index}}}")))
        };
        let template =
            [format_placeholders("def", defs.len()), format_placeholders("use", uses.len())]
                .concat()
                .join(", ");
        self.builder.push(&NewInstruction { kind, template: &template, uses, defs, span }, &[]);
    }

    pub fn finish(mut self) -> Result<Module, Vec<Diagnostic>> {
        let last = self.cursor.previous_span;
        self.push_inst(InstKind::Terminator, &[], &[], last);
        let mut function =
            self.builder.finish(Span { start: 0, end: last.end, line: 1 }, last.line);
        function.exercise = Some(Box::new(self.exercise));
        let functions = Vec::from_iter((!self.values.is_empty()).then_some(function));
        let machine = self.machine.map(Into::into);
        self.cursor.errors.finish(Module { functions, machine, ..Module::default() })
    }
}
