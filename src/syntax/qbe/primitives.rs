//! Parses names, numbers and lists, and suggests fixes for the syntax of other languages.

use super::lexer::{Kind, Token};
use super::{Parser, literal};
use crate::syntax::errors::{ErrorReported, ParseResult, QuotedText};

impl<'a> Parser<'a> {
    pub fn eat_word(&mut self, word: &str) -> bool {
        self.cursor.token.text == word && self.cursor.eat(Kind::Word).is_some()
    }

    pub fn skip_newlines(&mut self) {
        while self.cursor.eat(Kind::Newline).is_some() {}
    }

    /// Like `Cursor::expect`, but with the suggestions of [`Self::report_expected`].
    pub fn expect(&mut self, kind: Kind, description: &str, help: &str) -> ParseResult<Token<'a>> {
        self.cursor.eat(kind).ok_or_else(|| self.report_expected(description, help))
    }

    /// Reports that the current token does not match `description`. If the token is syntax from
    /// another language, a specific suggestion replaces `help`.
    pub fn report_expected(&mut self, description: &str, help: &str) -> ErrorReported {
        let Token { kind, text, span } = self.cursor.token;
        if self.cursor.at_line_end() || self.at_definition() && self.cursor.starts_line() {
            return self.cursor.report_missing(description, help);
        }
        if kind == Kind::Invalid && text.contains('"') {
            let help = "end it with `\"` on the same line";
            return self.cursor.errors.report(span, "this string is never closed", help);
        }
        let help = match text {
            ";" => "a line needs no `;` at its end, and comments start with `#`",
            "/" if self.cursor.text[span.end as usize..].starts_with(['/', '*']) => {
                "comments start with `#`"
            }
            "+" | "*" | "/" | "<" | ">" | "&" | "|" | "[" => {
                "there are no expressions: give each operation a line, like `%c =w add %a, %b`"
            }
            "“" | "”" | "'" => "strings are written in straight double quotes",
            "−" | "–" => "write the minus sign as `-`",
            _ if text.starts_with(|c: char| !c.is_ascii() && c.is_alphabetic()) => {
                "names are made of ASCII letters, digits, `.`, `_` and `$`"
            }
            _ => help,
        };
        self.cursor.report_expected(description, help)
    }

    /// Returns whether `name` is well formed. A malformed name is reported but remains usable.
    pub fn check_name(&mut self, name: Token) -> bool {
        let (sigil, identifier) = name.text.split_at(1);
        if identifier.is_empty() {
            let help = format!("write the name right after it, like `{sigil}name`");
            self.cursor.errors.report(name.span, format!("expected a name after `{sigil}`"), help);
        } else if identifier.starts_with(|c: char| c.is_ascii_digit() || c == '$') {
            let message = format!("a name cannot start with `{}`", &identifier[..1]);
            let help = format!(
                "put a letter first, like {}",
                QuotedText(&format!("{sigil}t{identifier}"))
            );
            self.cursor.errors.report(name.span, message, help);
        } else {
            return true;
        }
        false
    }

    /// Parses the current token, which must be an integer or a float, and returns its bits.
    pub fn parse_number(&mut self) -> ParseResult<u64> {
        let Token { kind, text, span } = self.cursor.advance();
        let bits = if kind == Kind::Float {
            literal::parse_float(text)
        } else {
            literal::parse_integer(text)
        };
        bits.ok_or_else(|| {
            let hex = text.strip_prefix("0x").and_then(|hex| u64::from_str_radix(hex, 16).ok());
            let help = match hex {
                Some(value) => format!("integers are decimal: write `{value}`"),
                None if kind == Kind::Float => "floats look like `s_1.5` or `d_-2e3`".to_owned(),
                None if text.parse::<f64>().is_ok() => {
                    format!(
                        "a float starts with `s_` or `d_`: write {}",
                        QuotedText(&format!("d_{text}"))
                    )
                }
                None => "integers are made of decimal digits, with an optional `-`".to_owned(),
            };
            self.cursor.errors.report(
                span,
                format!("{} is not a valid number", QuotedText(text)),
                help,
            )
        })
    }

    /// Parses a non-negative integer.
    pub fn parse_count(&mut self, description: &str, help: &str) -> ParseResult<u64> {
        if !self.cursor.at(Kind::Integer) {
            return Err(self.report_expected(description, help));
        }
        let count = self.parse_number()?;
        if count.cast_signed() < 0 {
            return Err(self.cursor.errors.report(
                self.cursor.previous_span,
                format!("{description} cannot be negative"),
                help,
            ));
        }
        Ok(count)
    }

    /// Parses `(item, item)`. A trailing comma is allowed.
    pub fn parse_parenthesized_list(
        &mut self,
        help: &str,
        mut parse_item: impl FnMut(&mut Self) -> ParseResult<()>,
    ) -> ParseResult<()> {
        self.expect(Kind::OpenParen, "`(`", help)?;
        while self.cursor.eat(Kind::CloseParen).is_none() {
            if self.cursor.at_line_end() {
                return Err(self.report_expected("`)`", help));
            }
            parse_item(self)?;
            if !self.cursor.at(Kind::CloseParen) {
                self.expect(Kind::Comma, "`,` or `)`", help)?;
            }
        }
        Ok(())
    }
}
