//! Parses text into a [`Module`] whose spans point into the text.
//!
//! A notation is one directory and one line of [`Notation::ALL`]. No other layer asks which notation
//! a text has: parsing copies the properties that they need into the IR.

mod att;
mod bril;
mod cursor;
mod detect;
mod errors;
mod exercise;
mod function_builder;
mod graph;
mod highlight;
mod iloc;
mod intervals;
mod llvm;
mod machine;
mod module_index;
mod pin_directives;
pub mod qbe;
mod registry;
mod symbols;
mod tac;

use std::sync::Arc;

pub use detect::detect_notation;
pub(crate) use errors::{QuotedText, suggest_similar_name};
pub use highlight::{Grammar, Rule, TokenClass};
pub use llvm::detect_target;
pub use module_index::{FunctionEntry, ModuleIndex};
pub use registry::Notation;

use crate::ir::{self, Module, Stage};
use crate::support::limits;
use crate::support::{Diagnostic, Span};

/// Parses `text` in its detected notation. Errors are returned in source order.
pub fn read(text: &str) -> Result<Module, Vec<Diagnostic>> {
    read_as(text, None)
}

/// Like [`read`], but `notation`, if present, overrides detection.
pub fn read_as(text: &str, notation: Option<Notation>) -> Result<Module, Vec<Diagnostic>> {
    if text.len() > limits::MAX_FILE_BYTES {
        return Err(vec![make_file_too_large_error()]);
    }
    // With CR-only line endings the text is one line, so a leading comment would hide all of it.
    if let Some(offset) = text.trim_end().find('\r').filter(|_| !text.trim_end().contains('\n')) {
        let span = Span { start: offset as u32, end: offset as u32 + 1, line: 1 };
        let message = "the lines end in a bare carriage return";
        return Err(vec![Diagnostic::new(
            span,
            message,
            "save the file with LF or CRLF line ends",
        )]);
    }
    let declared_machine = machine::parse_declaration(text).map_err(|error| vec![error])?;
    let masked_text =
        declared_machine.as_ref().map(|&(_, span)| machine::replace_span_with_spaces(text, span));
    let text = masked_text.as_deref().unwrap_or(text);
    let notation = notation.unwrap_or_else(|| detect_notation(text));
    let mut module = notation.parse(text)?;
    let sigil = notation.0.register_sigil;
    match (declared_machine, module.machine.take()) {
        (Some((declared_machine, span)), Some(implied_machine))
            if declared_machine != *implied_machine =>
        {
            let message = format!("the code below is for the machine `{}`", implied_machine.name());
            let help = "a file has one machine: remove this one, or what selects the other";
            return Err(vec![Diagnostic::new(span, message, help)]);
        }
        (Some((declared_machine, _)), _) => {
            machine::attach_machine(&mut module, Arc::new(declared_machine), sigil)
        }
        (None, Some(implied_machine)) => {
            machine::attach_machine(&mut module, implied_machine, sigil)
        }
        (None, None) => {}
    }
    pin_directives::attach_directives(&mut module, text).map_err(|error| vec![error])?;
    for function in &module.functions {
        ir::debug_assert_valid(function, Stage::Source);
    }
    Ok(module)
}

/// The error for input over [`limits::MAX_FILE_BYTES`], for callers that stop loading it early.
pub fn make_file_too_large_error() -> Diagnostic {
    Diagnostic::new(
        Span { start: 0, end: 0, line: 1 },
        format!("the file is larger than the limit of {} MiB", limits::MAX_FILE_BYTES >> 20),
        "split it into several files",
    )
}
