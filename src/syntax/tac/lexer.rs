//! The tokens of three-address code, including the variant spellings used in lecture slides.

use logos::Logos;

use crate::ir::semantics::{Arithmetic, Comparison};
use crate::syntax::cursor::TokenKind;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(subpattern letter = r"[A-Za-z_À-ÖØ-öø-ÿΑ-ωϕ]")]
pub enum Kind {
    #[regex(r"\$?(?&letter)((?&letter)|[0-9₀-₉'′])*(\.[0-9]+)?")]
    Name,
    #[regex(r"[0-9][0-9A-Za-z]*(\.[0-9]+)?")]
    Number,
    /// Assigns, but compares within a condition.
    #[token("=")]
    Equals,
    /// Assigns, but within an expression is a `<` before a negative operand.
    #[token("<-")]
    Arrow,
    #[regex(":=|←|⟵|≔")]
    Assign,
    #[token("+", |_| Arithmetic::Add)]
    #[regex("-|−|–", |_| Arithmetic::Subtract)]
    #[regex(r"\*|∗|×|·|⋅", |_| Arithmetic::Multiply)]
    #[regex("/|÷", |_| Arithmetic::Divide)]
    #[token("%", |_| Arithmetic::Remainder)]
    #[token("&", |_| Arithmetic::And)]
    #[token("|", |_| Arithmetic::Or)]
    #[token("⊕", |_| Arithmetic::Xor)]
    #[token("<<", |_| Arithmetic::ShiftLeft)]
    #[token(">>", |_| Arithmetic::ShiftRight)]
    #[regex("&&|∧", |_| Arithmetic::LogicalAnd)]
    #[regex(r"\|\||∨", |_| Arithmetic::LogicalOr)]
    Arithmetic(Arithmetic),
    #[token("==", |_| Comparison::Equal)]
    #[regex("!=|<>|≠", |_| Comparison::NotEqual)]
    #[token("<", |_| Comparison::Less)]
    #[regex("<=|≤", |_| Comparison::LessOrEqual)]
    #[token(">", |_| Comparison::Greater)]
    #[regex(">=|≥", |_| Comparison::GreaterOrEqual)]
    Comparison(Comparison),
    #[regex("!|¬")]
    Not,
    #[token("~")]
    Complement,
    #[token("^")]
    Caret,
    #[token("(")]
    OpenParen,
    #[token(")")]
    CloseParen,
    #[token("[")]
    OpenBracket,
    #[token("]")]
    CloseBracket,
    #[token("{")]
    OpenBrace,
    #[token("}")]
    CloseBrace,
    #[token(",")]
    Comma,
    #[token(":")]
    Colon,
    #[token(";")]
    Semicolon,
    #[token(".")]
    Dot,
    Newline,
    Invalid,
    End,
}

impl Kind {
    pub const MINUS: Kind = Kind::Arithmetic(Arithmetic::Subtract);
    pub const TIMES: Kind = Kind::Arithmetic(Arithmetic::Multiply);

    pub fn is_assignment(self) -> bool {
        matches!(self, Kind::Equals | Kind::Arrow | Kind::Assign)
    }

    pub fn ends_statement(self) -> bool {
        matches!(self, Kind::Semicolon | Kind::CloseBrace | Kind::Newline | Kind::End)
    }
}

impl TokenKind<'_> for Kind {
    const COMMENTS: &'static [&'static str] = &["#", "//"];
    const NEWLINE: Option<Self> = Some(Kind::Newline);
    const INVALID: Self = Kind::Invalid;
    const END: Self = Kind::End;
}
