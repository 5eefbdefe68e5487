//! The tokens of LLVM IR.

use logos::Logos;

use crate::syntax::cursor::TokenKind;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(subpattern name = r#"[-A-Za-z0-9$._]+|"[^"\n]*""#)]
pub enum Kind {
    /// A value, a block or a type.
    #[regex(r"%(?&name)")]
    Local,
    #[regex(r"@(?&name)")]
    Global,
    #[regex(r"(?&name):")]
    Label,
    #[regex(r"[A-Za-z_$][A-Za-z0-9$._]*")]
    Word,
    #[regex(r"[-+]?[0-9][0-9A-Za-z.]*([-+][0-9]+)?")]
    #[regex(r"[fsu]0x[0-9A-Fa-f]+", priority = 10)]
    #[regex(r"[-+](inf|qnan|s?nan(\(0x[0-9A-Fa-f]+\))?)")]
    Number,
    #[regex(r#"c?"[^"\n]*""#)]
    String,
    #[regex(r"![-A-Za-z0-9$._\\]*")]
    Metadata,
    #[regex(r"#[0-9]+")]
    AttributeGroup,
    #[regex(r"#dbg_[a-z_]+")]
    DebugRecord,
    #[regex(r"[(\[{<]")]
    OpenBracket,
    #[regex(r"[)\]}>]")]
    CloseBracket,
    #[token(",")]
    Comma,
    #[token("=")]
    Equals,
    #[token("*")]
    Star,
    #[token("...")]
    Ellipsis,
    #[token("|")]
    Bar,
    Invalid,
    End,
}

impl TokenKind<'_> for Kind {
    const COMMENTS: &'static [&'static str] = &[";"];
    const NEWLINE: Option<Self> = None;
    const INVALID: Self = Kind::Invalid;
    const END: Self = Kind::End;
}
