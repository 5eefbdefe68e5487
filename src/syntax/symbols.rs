//! The names of a module's functions.

use rustc_hash::FxHashMap;

use super::errors::{Errors, ParseResult, QuotedText};
use crate::ir::Semantics;
use crate::ir::semantics::Symbol;
use crate::support::Span;

#[derive(Default)]
pub struct Symbols {
    by_name: FxHashMap<String, Symbol>,
    /// The line of each definition.
    definition_lines: FxHashMap<Symbol, u32>,
}

impl Symbols {
    pub fn intern(&mut self, name: &str, semantics: &mut Semantics) -> Symbol {
        let add_symbol = |name: &String| semantics.symbols.push(name.clone());
        *self.by_name.entry(name.to_owned()).or_insert_with_key(add_symbol)
    }

    pub fn define(
        &mut self,
        name: &str,
        span: Span,
        semantics: &mut Semantics,
        errors: &mut Errors,
    ) -> ParseResult<Symbol> {
        let symbol = self.intern(name, semantics);
        let Some(first_line) = self.definition_lines.insert(symbol, span.line) else {
            return Ok(symbol);
        };
        let message = format!("{} is already defined on line {first_line}", QuotedText(name));
        Err(errors.report(span, message, "give one of them another name"))
    }
}
