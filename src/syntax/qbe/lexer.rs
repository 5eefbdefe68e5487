//! The QBE lexer. Names and numbers are matched permissively, so that a malformed one stays one
//! token and the parser can report a specific error.

use logos::{Lexer, Logos};

use crate::syntax::cursor::{self, TokenKind, Tokens};

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    #[regex(r"%[A-Za-z0-9._$]*")]
    Temporary,
    #[regex(r"@[A-Za-z0-9._$]*")]
    Label,
    #[regex(r"\$[A-Za-z0-9._$]*")]
    #[token("$\"", scan_string)]
    Global,
    #[regex(r":[A-Za-z0-9._$]*")]
    TypeName,
    #[regex(r"[A-Za-z_][A-Za-z0-9._]*", priority = 2)]
    Word,
    #[regex(r"-?[0-9][A-Za-z0-9._]*")]
    Integer,
    #[regex(r"[sd]_[A-Za-z0-9._+\-]*", priority = 9)]
    Float,
    #[token("\"", scan_string)]
    String,
    #[token(",")]
    Comma,
    #[token("=")]
    Equals,
    #[token("+")]
    Plus,
    #[token("...")]
    Ellipsis,
    #[token("(")]
    OpenParen,
    #[token(")")]
    CloseParen,
    #[token("{")]
    OpenBrace,
    #[token("}")]
    CloseBrace,
    Newline,
    /// An unexpected character, or a string that is not terminated on its line.
    Invalid,
    End,
}

impl TokenKind<'_> for Kind {
    const COMMENTS: &'static [&'static str] = &["#"];
    const NEWLINE: Option<Self> = Some(Kind::Newline);
    const INVALID: Self = Kind::Invalid;
    const END: Self = Kind::End;
}

pub type Token<'a> = cursor::Token<'a, Kind>;

fn scan_string(lexer: &mut Lexer<Kind>) -> bool {
    let remaining = lexer.remainder();
    let mut is_escaped = false;
    let end = remaining.bytes().position(|byte| {
        let is_end = matches!(byte, b'\n' | b'\r') || byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        is_end
    });
    let end = end.unwrap_or(remaining.len());
    let is_closed = remaining[end..].starts_with('"');
    lexer.bump(end + usize::from(is_closed));
    is_closed
}

/// The tokens of text that has parsed, each with whether a space goes before it in normal form.
/// Line ends and trailing commas are dropped.
pub fn tokenize_with_spacing(text: &str) -> impl Iterator<Item = (bool, Token<'_>)> {
    let mut tokens = Tokens::<Kind>::new(text);
    let mut tokens = std::iter::from_fn(move || Some(tokens.next_token()))
        .filter(|token| token.kind != Kind::Newline)
        .take_while(|token| token.kind != Kind::End)
        .peekable();
    let mut suppress_space = true;
    std::iter::from_fn(move || {
        let mut token = tokens.next()?;
        if token.kind == Kind::Comma {
            token = tokens.next_if(|next| next.kind == Kind::CloseParen).unwrap_or(token);
        }
        let has_leading_space = !suppress_space
            && !matches!(token.kind, Kind::Comma | Kind::OpenParen | Kind::CloseParen);
        suppress_space = matches!(token.kind, Kind::OpenParen | Kind::Equals);
        Some((has_leading_space, token))
    })
}

/// Returns `text` with normalized spacing.
pub fn normalize(text: &str) -> String {
    tokenize_with_spacing(text)
        .flat_map(|(has_leading_space, token)| {
            [if has_leading_space { " " } else { "" }, token.text]
        })
        .collect()
}
