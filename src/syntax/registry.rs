//! The registry of notations. Each directory defines its entry in `notation.rs`.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::detect::{DetectionScore, Line};
use super::highlight::{Grammar, Rule};
use super::module_index::ModuleIndex;
use crate::ir::{ListingSyntax, Module, RunConventions, SourceKind};
use crate::support::Diagnostic;

impl Notation {
    /// In menu order. When detection scores are equal, the earlier notation wins.
    pub const ALL: &[Notation] = &[
        Notation(&super::qbe::NOTATION),
        Notation(&super::tac::NOTATION),
        Notation(&super::iloc::NOTATION),
        Notation(&super::bril::NOTATION),
        Notation(&super::llvm::NOTATION),
        Notation(&super::att::NOTATION),
        Notation(&super::intervals::NOTATION),
        Notation(&super::graph::NOTATION),
    ];
}

/// Everything that is specific to one notation.
pub(super) struct NotationEntry {
    /// The stored name, in `--syntax`, links and drafts.
    pub name: &'static str,
    pub title: &'static str,
    pub source_kind: SourceKind,
    /// How strongly one line suggests this notation. It must tolerate malformed lines.
    pub score_line: fn(&Line) -> Option<DetectionScore>,
    /// Returns errors in source order. The registry fills in the properties listed here.
    pub parse: fn(&str) -> Result<Module, Vec<Diagnostic>>,
    /// Present if each function can be parsed apart from the others.
    pub build_index: Option<fn(&str) -> Option<ModuleIndex>>,
    /// Present if a value named by this prefix and a register's name is precolored.
    pub register_sigil: Option<&'static str>,
    /// Present if the parser records instruction semantics, which the interpreter requires.
    pub run_conventions: Option<RunConventions>,
    pub build_listing_syntax: fn() -> ListingSyntax,
    pub highlighting: &'static [Rule],
}

/// A handle to a registry entry. It is compared, parsed and serialized by name.
#[derive(Clone, Copy)]
pub struct Notation(pub(super) &'static NotationEntry);

impl Notation {
    /// The value of the `--syntax` option.
    pub fn name(self) -> &'static str {
        self.0.name
    }

    /// The display name.
    pub fn title(self) -> &'static str {
        self.0.title
    }

    pub fn source_kind(self) -> SourceKind {
        self.0.source_kind
    }

    /// Whether the interpreter can run programs in this notation.
    pub fn is_executable(self) -> bool {
        self.0.run_conventions.is_some()
    }

    pub fn listing_syntax(self) -> ListingSyntax {
        (self.0.build_listing_syntax)()
    }

    /// What the editor needs to highlight this notation.
    pub fn grammar(self) -> Grammar {
        let comment_prefix = self.listing_syntax().comment_prefix;
        Grammar { name: self.name(), comment_prefix, rules: self.0.highlighting }
    }

    /// Locates the functions of `text` without parsing them. Returns `None` if the notation has no
    /// index, or if the layout of `text` requires a full parse.
    pub fn build_index(self, text: &str) -> Option<ModuleIndex> {
        self.0.build_index?(text)
    }

    /// Parses `text`, and copies the entry's properties to the module and its functions.
    pub(super) fn parse(self, text: &str) -> Result<Module, Vec<Diagnostic>> {
        let entry = self.0;
        let mut module = (entry.parse)(text)?;
        module.notation_name = entry.name.into();
        module.notation_title = entry.title.into();
        module.source_kind = entry.source_kind;
        module.run_conventions = entry.run_conventions.clone();
        let listing_syntax = Arc::new(self.listing_syntax());
        for function in &mut module.functions {
            function.source_kind = entry.source_kind;
            function.listing_syntax = Arc::clone(&listing_syntax);
            function.is_separately_parsable = entry.build_index.is_some();
        }
        Ok(module)
    }
}

/// The notation of a text that suggests none.
impl Default for Notation {
    fn default() -> Self {
        Self::ALL[0]
    }
}

impl PartialEq for Notation {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl Eq for Notation {}

impl fmt::Display for Notation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl fmt::Debug for Notation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Notation {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        if let Some(&notation) = Self::ALL.iter().find(|notation| notation.name() == name) {
            return Ok(notation);
        }
        let names = Vec::from_iter(Self::ALL.iter().map(|notation| notation.name()));
        Err(format!("unknown notation `{name}`; expected one of {}", names.join(", ")))
    }
}

impl Serialize for Notation {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for Notation {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}
