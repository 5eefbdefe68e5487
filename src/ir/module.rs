//! The result of parsing one file.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Function, RunConventions, Semantics, SourceKind};
use crate::support::{Diagnostic, Span};
use crate::target::Machine;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Module {
    /// The stored name of the source notation, with which an edited text can be parsed again.
    pub notation_name: String,
    /// The display name of the source notation, for messages.
    pub notation_title: String,
    /// Each function has it too.
    pub source_kind: SourceKind,
    /// `None` if the parser records no semantics, so that the module cannot be run.
    pub run_conventions: Option<RunConventions>,
    /// The machine that the file declares. Each function has it too.
    pub machine: Option<Arc<Machine>>,
    pub functions: Vec<Function>,
    pub semantics: Semantics,
    /// The functions that failed to parse, in notations with per-function error recovery.
    pub unparsed: Vec<UnparsedFunction>,
    /// Warnings about input that was parsed but has no effect.
    pub notes: Vec<Diagnostic>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct UnparsedFunction {
    pub name: String,
    /// The span of the entire definition.
    pub span: Span,
    pub diagnostics: Vec<Diagnostic>,
}
