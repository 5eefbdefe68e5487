//! Syntax highlighting as data, which `www/editor/highlighting.ts` interprets.
//!
//! The rules only approximate the lexers: they affect colors, never meaning.

use std::borrow::Cow;

use serde::Serialize;

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Grammar {
    /// The name of the notation.
    pub name: &'static str,
    /// What the editor's toggle-comment command inserts.
    pub comment_prefix: Cow<'static, str>,
    /// Tried in order at the start of each token. If none matches, the token is plain.
    pub rules: &'static [Rule],
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Rule {
    pub class: TokenClass,
    /// A JavaScript regular expression that cannot match the empty string. The editor anchors it.
    pub pattern: &'static str,
    pub ignores_case: bool,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum TokenClass {
    Plain,
    Comment,
    Keyword,
    Label,
    String,
    Type,
}

impl Rule {
    /// A comment that starts with `#` or `//`.
    pub(super) const COMMENT: Rule = Rule::new(TokenClass::Comment, r"(?:#|//).*");
    /// A name followed by a colon.
    pub(super) const LABEL: Rule = Rule::new(TokenClass::Label, r"[\w.$]+:(?!=)");
    pub(super) const STRING: Rule = Rule::new(TokenClass::String, r#""(?:[^"\\]|\\.)*"?"#);

    pub(super) const fn new(class: TokenClass, pattern: &'static str) -> Self {
        Self { class, pattern, ignores_case: false }
    }

    pub(super) const fn ignore_case(self) -> Self {
        Self { ignores_case: true, ..self }
    }
}
