//! Maps an LLVM name to the values that hold its parts: `%x`, or `%x#0`, `%x#1` and so on.

use std::borrow::Cow;

use smallvec::SmallVec;

use super::function::FunctionParser;
use super::layout::Parts;
use super::scanner::Token;
use super::types::Type;
use crate::ir::{Value, template};
use crate::support::Span;
use crate::syntax::errors::{ParseResult, QuotedText};
use crate::syntax::function_builder::InstBuilder;

/// Stands for the result in a template until its type is known.
pub const RESULT_PLACEHOLDER: &str = "{def0}";

pub type PartValues = SmallVec<Value, 4>;

/// `%"a"` is `%a`, but `%"1"` is not `%1`.
pub fn canonicalize_name(name: &str) -> Cow<'_, str> {
    let is_identifier_char = |c: char| c.is_ascii_alphanumeric() || "-$._".contains(c);
    match name.strip_prefix("%\"").and_then(|quoted| quoted.strip_suffix('"')) {
        Some(identifier)
            if identifier.chars().all(is_identifier_char)
                && identifier.starts_with(|c: char| !c.is_ascii_digit()) =>
        {
            format!("%{identifier}").into()
        }
        _ => name.into(),
    }
}

/// The template text for the defs with these indexes: `{def0}:{def1}`.
pub fn format_defs(indexes: std::ops::Range<usize>) -> String {
    Vec::from_iter(indexes.map(|index| format!("{{def{index}}}"))).join(":")
}

impl<'a> FunctionParser<'_, 'a> {
    pub fn split_type(&mut self, ty: &Type<'a>, span: Span) -> ParseResult<Parts> {
        self.declarations.split_type(ty).map_err(|feature| {
            self.report_unsupported(span, &feature, "keep it in memory, or define its type")
        })
    }

    /// Returns the values of `name`, which must have the same type at every occurrence.
    pub fn resolve_values(
        &mut self,
        name: Cow<'a, str>,
        parts: &Parts,
        span: Span,
    ) -> ParseResult<PartValues> {
        let mut values = PartValues::new();
        for (index, part) in parts.iter().enumerate() {
            let part_name =
                if parts.len() == 1 { name.clone() } else { format!("{name}#{index}").into() };
            let value = self.builder.intern_variable(part_name, part.value_type, span);
            let variable = &self.builder.variables[value];
            if variable.value_type != part.value_type {
                let line = variable.span.line;
                let message =
                    format!("{} has another type here than on line {line}", QuotedText(&name));
                let help = "correct the type, or add a cast";
                return Err(self.scanner.cursor.errors.report(span, message, help));
            }
            values.push(value);
        }
        Ok(values)
    }

    /// Defines `name`, or the next number if it is `None`. A name without parts becomes a token.
    pub fn define_values(
        &mut self,
        name: Option<Token<'a>>,
        ty: &Type<'a>,
        fallback_span: Span,
    ) -> ParseResult<PartValues> {
        let (name, span) = match name {
            Some(name) => (canonicalize_name(name.text), name.span),
            None => (Cow::Owned(format!("%{}", self.next_number)), fallback_span),
        };
        self.update_numbering(&name);
        let parts = self.split_type(ty, span)?;
        if parts.is_empty() {
            self.token_names.insert(name.clone());
        }
        let values = self.resolve_values(name, &parts, span)?;
        for &value in &values {
            let variable = &mut self.builder.variables[value];
            if std::mem::replace(&mut variable.is_assigned, true) {
                let message = format!("{} is assigned twice", QuotedText(&variable.name));
                let help = "give this value a name of its own, and join the two with a phi";
                return Err(self.scanner.cursor.errors.report(span, message, help));
            }
        }
        Ok(values)
    }

    /// Gives `inst` its defs. Its template starts with [`RESULT_PLACEHOLDER`] if it has a `name`.
    pub fn define_result(
        &mut self,
        inst: &mut InstBuilder,
        name: Option<Token<'a>>,
        ty: &Type<'a>,
    ) -> ParseResult<()> {
        if *ty == Type::Void {
            let Some(name) = name else { return Ok(()) };
            let message = "this instruction has no result to name";
            let help = format!("remove {} and the `=`", QuotedText(name.text));
            return Err(self.scanner.cursor.errors.report(name.span, message, help));
        }
        inst.defs = self.define_values(name, ty, inst.span)?;
        if let Some(name) = name.filter(|_| inst.defs.len() != 1) {
            let mut text = format_defs(0..inst.defs.len());
            if inst.defs.is_empty() {
                template::push_literal(&mut text, name.text);
            }
            inst.template.replace_range(..RESULT_PLACEHOLDER.len(), &text);
        }
        Ok(())
    }
}
