//! Parses Bril's JSON form. It stops at the first error.

use std::borrow::Cow;

use super::ast::{self, Function, Instruction, Item, Lexeme, TYPE_HELP, Type};
use crate::support::json::{Json, Object, ParseError};
use crate::support::{Diagnostic, Span, limits};
use crate::syntax::cursor::is_blank;
use crate::syntax::errors::Errors;

struct JsonParser<'j> {
    text: &'j str,
    /// Every instruction needs a span, so lines are counted only once.
    line_starts: Vec<usize>,
    errors: Errors,
}

pub fn parse(text: &str) -> (Vec<Function<'static>>, Errors) {
    let normalized_text = normalize_whitespace(text);
    let mut line_starts = vec![0];
    line_starts.extend(text.match_indices('\n').map(|(offset, _)| offset + 1));
    let mut parser = JsonParser { text: &normalized_text, line_starts, errors: Errors::default() };
    match parser.parse_program() {
        Ok(functions) => (functions, parser.errors),
        Err(mut error) => {
            // The span may end inside a multi-byte blank that became spaces.
            error.span.start = text.floor_char_boundary(error.span.start as usize) as u32;
            error.span.end = text.ceil_char_boundary(error.span.end as usize) as u32;
            if error.help.is_empty() {
                error.help = "compare it with what `bril2json` writes".to_owned();
            }
            parser.errors.push(error);
            (Vec::new(), parser.errors)
        }
    }
}

/// Outside strings, replaces each blank except `\n` with one space per byte, preserving offsets.
fn normalize_whitespace(text: &str) -> String {
    let (mut normalized_text, mut is_in_string, mut is_escaped) =
        (String::with_capacity(text.len()), false, false);
    for c in text.chars() {
        if !is_in_string && c != '\n' && is_blank(c) {
            normalized_text.extend(std::iter::repeat_n(' ', c.len_utf8()));
        } else {
            normalized_text.push(c);
        }
        is_in_string ^= c == '"' && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
    }
    normalized_text
}

fn make_lexeme(sigil: &str, name: &str, span: Span) -> Lexeme<'static> {
    Lexeme { text: format!("{sigil}{name}").into(), span }
}

/// Unlike [`Json::parse_string`], rejects numbers, and line breaks that would split a listing's line.
fn parse_name(json: Json<'_>) -> Result<Cow<'_, str>, Diagnostic> {
    if !json.raw.starts_with('"') {
        return Err(json.error("expected a string here", ""));
    }
    let name = json.parse_string()?;
    if name.contains(char::is_control) {
        return Err(json.error("this name contains a control character", "remove it"));
    }
    Ok(name)
}

fn parse_lexeme(json: Json, sigil: &str, span: Span) -> Result<Lexeme<'static>, Diagnostic> {
    Ok(make_lexeme(sigil, &parse_name(json)?, span))
}

fn parse_type(json: Json) -> Result<Type, Diagnostic> {
    let mut pointee = json;
    let mut pointer_depth = 0;
    while pointee.is_object()
        && pointer_depth < limits::MAX_NESTING_DEPTH
        && let Some(inner) = pointee.parse_object()?.get("ptr")
    {
        pointee = inner;
        pointer_depth += 1;
    }
    let ty = parse_name(pointee).ok().and_then(|name| Type::from_name(&name, pointer_depth));
    ty.ok_or_else(|| json.error("unknown type", TYPE_HELP))
}

impl JsonParser<'_> {
    /// `slice` must be a subslice of `self.text`.
    fn compute_span(&self, slice: &str) -> Span {
        let start = slice.as_ptr().addr() - self.text.as_ptr().addr();
        let line = self.line_starts.partition_point(|&line_start| line_start <= start);
        Span { start: start as u32, end: (start + slice.len()) as u32, line: line as u32 }
    }

    /// A function that exceeds the size limit is reported to `self.errors`, and ends the result.
    fn parse_program(&mut self) -> Result<Vec<Function<'static>>, Diagnostic> {
        let program = Json::parse(self.text).map_err(|error| match error {
            ParseError::Truncated(span) => {
                Diagnostic::new(span, "the JSON ends inside a value", "the text may be truncated")
            }
            ParseError::Syntax(error) => {
                let help = "look for a missing or spare comma, quote or bracket";
                Diagnostic::new(error.span, error.message, help)
            }
        })?;
        let mut functions = Vec::new();
        let program = program.parse_object()?;
        for key in ["imports", "structs"] {
            if let Some(first) = program.get_array(key)?.first() {
                let help = "use only the functions of this file and the built-in types";
                return Err(first.error(format!("`{key}` are not supported"), help));
            }
        }
        for json in program.get_required("functions")?.parse_array()? {
            let object = json.parse_object()?;
            let mut function = self.parse_header(&object)?;
            let items = object.get_array("instrs")?;
            if ast::check_item_limit(items.len(), function.header, &mut self.errors).is_err() {
                break;
            }
            for item in items {
                function.items.push(self.parse_item(item)?);
            }
            functions.push(function);
        }
        Ok(functions)
    }

    /// Returns `function` without its items.
    fn parse_header(&self, function: &Object) -> Result<Function<'static>, Diagnostic> {
        let raw = function.json.raw;
        let header = self.compute_span(&raw[..1]);
        let name = parse_lexeme(function.get_required("name")?, "@", header)?;
        let mut parameters = Vec::new();
        for parameter in function.get_array("args")? {
            let parameter = parameter.parse_object()?;
            let name = parse_lexeme(parameter.get_required("name")?, "", header)?;
            parameters.push((name, parse_type(parameter.get_required("type")?)?));
        }
        let result = function.get("type").map(parse_type).transpose()?;
        let end = self.compute_span(&raw[raw.len() - 1..]);
        Ok(Function { name, parameters, result, items: Vec::new(), header, end })
    }

    fn parse_item(&self, json: Json) -> Result<Item<'static>, Diagnostic> {
        let item = json.parse_object()?;
        let span = self.compute_span(json.raw);
        let operation = match (item.get("label"), item.get("op")) {
            (Some(label), None) => return Ok(Item::Label(parse_lexeme(label, ".", span)?)),
            (None, Some(operation)) => parse_lexeme(operation, "", span)?,
            _ => {
                let message = "this is neither an instruction nor a label";
                return Err(Diagnostic::new(span, message, "give it either \"op\" or \"label\""));
            }
        };
        let parse_lexemes = |key, sigil| {
            let names = item.get_array(key)?.into_iter();
            names.map(|name| parse_lexeme(name, sigil, span)).collect::<Result<_, _>>()
        };
        let literal = item.get("value").map(|value| {
            let text = value.parse_string().ok().filter(|_| value.raw.starts_with('"'));
            let character = text.and_then(|text| text.parse().ok());
            let quoted_char = character.map(super::literal::quote_char);
            make_lexeme(
                "",
                quoted_char.as_deref().unwrap_or(value.raw),
                self.compute_span(value.raw),
            )
        });
        Ok(Item::Instruction(Box::new(Instruction {
            span,
            destination: item.get("dest").map(|name| parse_lexeme(name, "", span)).transpose()?,
            ty: item.get("type").map(parse_type).transpose()?,
            operation,
            arguments: parse_lexemes("args", "")?,
            functions: parse_lexemes("funcs", "@")?,
            labels: parse_lexemes("labels", ".")?,
            literal,
        })))
    }
}
