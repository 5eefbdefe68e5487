//! Lazy, zero-copy JSON parsing that keeps a source span for every value, for error messages.
//!
//! `serde_json` validates the syntax once. After that a value is only a slice of the text, so
//! values that are never accessed, which are most of a compiler dump, are never deserialized.

use std::borrow::Cow;

use rustc_hash::FxHashSet;
use serde_json::value::RawValue;

use crate::support::{Diagnostic, Span};

/// A well-formed value within a text.
#[derive(Clone, Copy)]
pub struct Json<'a> {
    text: &'a str,
    pub raw: &'a str,
}

pub struct Object<'a> {
    pub json: Json<'a>,
    pub members: Vec<(Json<'a>, Json<'a>)>,
}

pub enum ParseError {
    /// The text ends within a value.
    Truncated(Span),
    Syntax(Diagnostic),
}

/// Strips a byte-order mark and surrounding whitespace.
pub fn trim_input(text: &str) -> &str {
    text.trim_start_matches('\u{feff}').trim()
}

impl<'a> Json<'a> {
    pub fn parse(text: &'a str) -> Result<Self, ParseError> {
        let raw = trim_input(text);
        let Err(error) = serde_json::from_str::<&RawValue>(raw) else {
            return Ok(Self { text, raw });
        };
        if error.is_eof() {
            return Err(ParseError::Truncated(Span::from_substring(text, &raw[raw.len()..])));
        }
        let lines = raw.split_inclusive('\n').take(error.line().saturating_sub(1));
        let offset = lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
        let offset = raw.floor_char_boundary(offset);
        let span = Span::from_substring(
            text,
            &raw[offset..raw.ceil_char_boundary((offset + 1).min(raw.len()))],
        );
        let cause = error.to_string();
        let message =
            format!("this is not JSON: {}", cause.split(" at line ").next().unwrap_or(""));
        let help = "JSON has double quotes, no comments and no comma before a closing bracket";
        Err(ParseError::Syntax(Diagnostic::new(span, message, help)))
    }

    /// Builds a diagnostic at this value. An object or array is marked by its opening bracket only.
    pub fn error(self, message: impl Into<String>, help: impl Into<String>) -> Diagnostic {
        let highlighted_text =
            if self.is_object() || self.is_array() { &self.raw[..1] } else { self.raw };
        Diagnostic::new(Span::from_substring(self.text, highlighted_text), message, help)
    }

    fn type_error(self, description: &str) -> Diagnostic {
        self.error(format!("expected {description} here"), "")
    }

    pub fn is_object(self) -> bool {
        self.raw.starts_with('{')
    }

    pub fn is_array(self) -> bool {
        self.raw.starts_with('[')
    }

    /// The elements of an array, or the alternating keys and values of an object.
    fn split_children(self) -> Vec<Json<'a>> {
        let inner = &self.raw[1..self.raw.len() - 1];
        let (mut children, mut start, mut depth) = (Vec::new(), 0, 0usize);
        let mut bytes = inner.bytes().enumerate();
        while let Some((offset, byte)) = bytes.next() {
            match byte {
                b'"' => loop {
                    match bytes.next() {
                        Some((_, b'\\')) => _ = bytes.next(),
                        Some((_, b'"')) | None => break,
                        Some(_) => {}
                    }
                },
                b'[' | b'{' => depth += 1,
                b']' | b'}' => depth -= 1,
                b',' | b':' if depth == 0 => {
                    children.push(Json { raw: inner[start..offset].trim(), ..self });
                    start = offset + 1;
                }
                _ => {}
            }
        }
        let raw = inner[start..].trim();
        children.extend((!raw.is_empty()).then_some(Json { raw, ..self }));
        children
    }

    pub fn parse_array(self) -> Result<Vec<Json<'a>>, Diagnostic> {
        if self.is_array() { Ok(self.split_children()) } else { Err(self.type_error("an array")) }
    }

    /// Rejects a duplicate key, of which one value would be ignored.
    pub fn parse_object(self) -> Result<Object<'a>, Diagnostic> {
        if !self.is_object() {
            return Err(self.type_error("an object"));
        }
        let members: Vec<_> =
            self.split_children().as_chunks().0.iter().map(|&[key, value]| (key, value)).collect();
        let mut keys = FxHashSet::default();
        for &(key, _) in &members {
            if !keys.insert(key.parse_string()?) {
                let message = format!("duplicate key `{}`", key.raw.trim_matches('"'));
                return Err(key.error(message, "keep one"));
            }
        }
        Ok(Object { json: self, members })
    }

    /// Returns a string's content, or a number's source text.
    pub fn parse_string(self) -> Result<Cow<'a, str>, Diagnostic> {
        match self.raw.as_bytes()[0] {
            b'"' if !self.raw.contains('\\') => Ok(self.raw[1..self.raw.len() - 1].into()),
            b'"' => serde_json::from_str::<String>(self.raw)
                .map(Cow::Owned)
                .map_err(|_| self.error("invalid escape sequence in string", "")),
            b'0'..=b'9' | b'-' => Ok(self.raw.into()),
            _ => Err(self.type_error("a string")),
        }
    }

    pub fn parse_u32(self) -> Result<u32, Diagnostic> {
        self.raw.parse().map_err(|_| self.type_error("a whole number from 0 to 4294967295"))
    }

    fn is_key(self, key: &str) -> bool {
        self.parse_string().is_ok_and(|text| text == key)
    }
}

impl<'a> Object<'a> {
    /// `null` counts as absent.
    pub fn get(&self, key: &str) -> Option<Json<'a>> {
        let member = self.members.iter().find(|member| member.0.is_key(key));
        member.map(|member| member.1).filter(|value| value.raw != "null")
    }

    pub fn get_required(&self, key: &str) -> Result<Json<'a>, Diagnostic> {
        self.get(key).ok_or_else(|| self.json.error(format!("this object has no `{key}`"), ""))
    }

    /// Empty if the key is absent.
    pub fn get_array(&self, key: &str) -> Result<Vec<Json<'a>>, Diagnostic> {
        self.get(key).map_or(Ok(Vec::new()), Json::parse_array)
    }

    /// Empty if the key is absent.
    pub fn get_members(&self, key: &str) -> Result<Vec<(Json<'a>, Json<'a>)>, Diagnostic> {
        self.get(key).map_or(Ok(Vec::new()), |json| Ok(json.parse_object()?.members))
    }

    /// Rejects any key that is not in `keys`, since it is probably a typo.
    pub fn reject_unknown_keys(self, keys: &[&str]) -> Result<Self, Diagnostic> {
        match self.members.iter().find(|member| !keys.iter().any(|key| member.0.is_key(key))) {
            Some((key, _)) => Err(key.error(
                format!("unknown key `{}`", key.raw.trim_matches('"')),
                format!("use {}", keys.join(", ")),
            )),
            None => Ok(self),
        }
    }
}
