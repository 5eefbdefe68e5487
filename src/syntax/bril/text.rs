//! Bril's text form.

use logos::Logos;

use super::ast::{self, Function, Instruction, Item, Lexeme, TYPE_HELP, Type};
use crate::syntax::cursor::{Cursor, Token, TokenKind};
use crate::syntax::errors::{Errors, ParseResult, QuotedText};

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(subpattern name = r"[A-Za-z_%][A-Za-z0-9_%.]*")]
enum Kind {
    #[regex(r"(?&name)")]
    Name,
    #[regex(r"@(?&name)")]
    Function,
    #[regex(r"\.(?&name)")]
    Label,
    #[regex(r"[-+]?\.?[0-9][0-9A-Za-z.]*([-+][0-9]+)?")]
    #[regex(r"'([^\n]|\\[0abtnvfr])'")]
    Literal,
    #[regex(r"[(){}<>,:;=]")]
    Punctuation,
    Invalid,
    End,
}

impl TokenKind<'_> for Kind {
    const COMMENTS: &'static [&'static str] = &["#"];
    const NEWLINE: Option<Self> = None;
    const INVALID: Self = Kind::Invalid;
    const END: Self = Kind::End;
}

const HEADER_HELP: &str = "a function starts like `@main(n: int) {`";
const INSTRUCTION_HELP: &str = "an instruction looks like `sum: int = add a b;`";

struct Parser<'a> {
    cursor: Cursor<'a, Kind>,
}

fn to_lexeme(token: Token<Kind>) -> Lexeme {
    Lexeme { text: token.text.into(), span: token.span }
}

pub fn parse(text: &str) -> (Vec<Function<'_>>, Errors) {
    let mut parser = Parser { cursor: Cursor::new(text) };
    let mut functions = Vec::new();
    while !parser.cursor.at(Kind::End) && !parser.cursor.errors.is_stopped() {
        match parser.parse_function() {
            Ok(function) => functions.push(function),
            Err(_) => while !parser.cursor.at(Kind::End) && parser.cursor.advance().text != "}" {},
        }
    }
    (functions, parser.cursor.errors)
}

impl<'a> Parser<'a> {
    fn eat(&mut self, punctuation: &str) -> bool {
        self.cursor.token.text == punctuation && self.cursor.eat(Kind::Punctuation).is_some()
    }

    fn expect(&mut self, punctuation: &str, help: &str) -> ParseResult<()> {
        let describe_token = || format!("`{punctuation}`");
        match self.eat(punctuation) {
            true => Ok(()),
            false if self.cursor.starts_line() => {
                Err(self.cursor.report_missing(&describe_token(), help))
            }
            false => Err(self.cursor.report_expected(&describe_token(), help)),
        }
    }

    fn parse_function(&mut self) -> ParseResult<Function<'a>> {
        let help = match self.cursor.token.text {
            "from" => "imports are not supported: paste the functions in",
            _ => HEADER_HELP,
        };
        let name = self.cursor.expect(Kind::Function, "a function", help)?;
        let mut parameters = Vec::new();
        if self.eat("(") {
            while !self.eat(")") {
                if !parameters.is_empty() {
                    self.expect(",", HEADER_HELP)?;
                }
                let name = self.cursor.expect(Kind::Name, "a parameter", HEADER_HELP)?;
                self.expect(":", HEADER_HELP)?;
                parameters.push((to_lexeme(name), self.parse_type()?));
            }
        }
        let result = self.parse_type_annotation()?;
        let header = self.cursor.span_since(name.span);
        self.expect("{", HEADER_HELP)?;
        let items = self.parse_items()?;
        Ok(Function {
            name: to_lexeme(name),
            parameters,
            result,
            items,
            header,
            end: self.cursor.previous_span,
        })
    }

    fn parse_type_annotation(&mut self) -> ParseResult<Option<Type>> {
        if self.eat(":") { self.parse_type().map(Some) } else { Ok(None) }
    }

    fn parse_type(&mut self) -> ParseResult<Type> {
        let mut pointer_depth = 0;
        while self.cursor.token.text == "ptr" {
            pointer_depth = self.cursor.increment_depth(pointer_depth, "type")?;
            self.cursor.advance();
            self.expect("<", TYPE_HELP)?;
        }
        let ty = Type::from_name(self.cursor.token.text, pointer_depth);
        let ty = ty.ok_or_else(|| self.cursor.report_expected("a type", TYPE_HELP))?;
        self.cursor.advance();
        (0..pointer_depth).try_for_each(|_| self.expect(">", TYPE_HELP)).map(|()| ty)
    }

    fn parse_items(&mut self) -> ParseResult<Vec<Item<'a>>> {
        let mut items = Vec::new();
        while !self.eat("}") {
            let start = self.cursor.token;
            if matches!(start.kind, Kind::End | Kind::Function) || self.cursor.errors.is_stopped() {
                return Err(self.cursor.report_missing("`}`", "close the function"));
            }
            ast::check_item_limit(items.len(), start.span, &mut self.cursor.errors)?;
            match self.parse_item() {
                Ok(item) => items.push(item),
                Err(_) => self.skip_to_next_item(start),
            }
        }
        Ok(items)
    }

    /// Error recovery: skips to the next instruction or line.
    fn skip_to_next_item(&mut self, start: Token<Kind>) {
        if self.cursor.token.span == start.span {
            self.cursor.advance();
        }
        let is_at_boundary = |cursor: &Cursor<Kind>| {
            cursor.at(Kind::End) || cursor.starts_line() || cursor.token.text == "}"
        };
        while !is_at_boundary(&self.cursor) && self.cursor.advance().text != ";" {}
    }

    fn parse_item(&mut self) -> ParseResult<Item<'a>> {
        if let Some(label) = self.cursor.eat(Kind::Label) {
            self.expect(":", "a label looks like `.loop:`")?;
            return Ok(Item::Label(to_lexeme(label)));
        }
        let start = self.cursor.token.span;
        let destination = self.at_destination().then(|| to_lexeme(self.cursor.advance()));
        let mut ty = None;
        if let Some(name) = &destination {
            if self.cursor.token.text == ":" && self.cursor.peek().span.line > start.line {
                let help = format!(
                    "a label starts with a dot, like {}",
                    QuotedText(&format!(".{}:", name.text))
                );
                self.cursor.advance();
                return Err(self.cursor.report_missing("a type", &help));
            }
            ty = self.parse_type_annotation()?;
            self.expect("=", INSTRUCTION_HELP)?;
        }
        let operation =
            to_lexeme(self.cursor.expect(Kind::Name, "an operation", INSTRUCTION_HELP)?);
        let (mut arguments, mut functions, mut labels) = (Vec::new(), Vec::new(), Vec::new());
        let has_literal = operation.text == "const"
            && matches!(self.cursor.token.kind, Kind::Literal | Kind::Name);
        let literal = has_literal.then(|| to_lexeme(self.cursor.advance()));
        while !self.at_destination() {
            let list = match self.cursor.token.kind {
                Kind::Name => &mut arguments,
                Kind::Function => &mut functions,
                Kind::Label if self.cursor.peek().text != ":" => &mut labels,
                _ => break,
            };
            list.push(to_lexeme(self.cursor.advance()));
        }
        let help = match (self.cursor.token.kind, self.cursor.token.text) {
            (Kind::Literal, _) => {
                "operands are variables: name it first, like `one: int = const 1;`"
            }
            (_, ",") => "operands have only spaces between them",
            _ => "every instruction ends with `;`",
        };
        self.expect(";", help)?;
        let span = self.cursor.span_since(start);
        let instruction =
            Instruction { span, destination, ty, operation, arguments, functions, labels, literal };
        Ok(Item::Instruction(Box::new(instruction)))
    }

    fn at_destination(&self) -> bool {
        self.cursor.at(Kind::Name) && matches!(self.cursor.peek().text, ":" | "=")
    }
}
