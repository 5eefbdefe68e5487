//! The source text, parsed on demand.
//!
//! Real modules have thousands of functions. If the notation can index them, only an excerpt with
//! the selected function is parsed, and an edit within a function rescans no other.

use std::cell::OnceCell;

use serde::{Deserialize, Serialize};
use str_indices::utf16;

use super::EditorDiagnostic;
use super::function_summary::{self, FunctionSummary};
use crate::ir::{Module, PinDirective};
use crate::support::Diagnostic;
use crate::syntax::{self, FunctionEntry, ModuleIndex, Notation};

/// An edit that replaces `from..to`, in UTF-16 code units, with `insert`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Splice {
    pub from: u32,
    pub to: u32,
    pub insert: String,
}

/// The result of parsing the full text or an excerpt. Span offsets are relative to the parsed
/// text, but line numbers are those of the full text.
pub struct ParseResult {
    pub module: Result<Module, Vec<Diagnostic>>,
    excerpt: Option<Excerpt>,
}

struct Excerpt {
    /// The index of the excerpted function in the module.
    function: usize,
    text: String,
    /// The byte offset of the function in `text`.
    padding: usize,
}

struct FunctionIndex {
    notation: Notation,
    module_index: ModuleIndex,
    summaries: Vec<FunctionSummary>,
}

#[derive(Default)]
pub struct Source {
    text: String,
    /// The explicitly selected notation. `None` to detect it.
    notation: Option<Notation>,
    /// The function index. `None` if the text must be parsed in full.
    index: OnceCell<Option<FunctionIndex>>,
    parse_result: Option<ParseResult>,
}

fn summarize_entry(entry: &FunctionEntry, text: &str) -> FunctionSummary {
    FunctionSummary {
        name: entry.name.clone(),
        first_line: entry.first_line,
        last_line: entry.last_line,
        instruction_count: entry.statement_count,
        fingerprint: crc32fast::hash(text[entry.bytes.clone()].as_bytes()),
    }
}

/// An excerpt would omit such a pin directive, so the text must then be parsed in full.
fn has_pin_between_functions(
    ModuleIndex { functions, .. }: &ModuleIndex,
    text: &str,
    comment_prefix: &str,
) -> bool {
    let starts = std::iter::once(0).chain(functions.iter().map(|entry| entry.bytes.end));
    let ends = functions.iter().map(|entry| entry.bytes.start).chain([text.len()]);
    let is_pin = |line: &str| {
        let comment = line.trim_start().strip_prefix(comment_prefix);
        comment.is_some_and(|comment| comment.trim_start().starts_with(PinDirective::MARKER))
    };
    let mut gaps = starts.zip(ends).map(|(start, end)| &text[start..end]);
    gaps.any(|gap| gap.contains(PinDirective::MARKER) && gap.lines().any(is_pin))
}

impl Source {
    pub fn set_text(&mut self, text: String) {
        *self = Self { text, notation: self.notation, ..Self::default() };
    }

    pub fn set_notation(&mut self, notation: Option<Notation>) {
        if notation != self.notation {
            *self = Self { text: std::mem::take(&mut self.text), notation, ..Self::default() };
        }
    }

    pub fn apply_splice(&mut self, Splice { from, to, insert }: Splice) {
        let start = utf16::to_byte_idx(&self.text, from as usize);
        let end = start + utf16::to_byte_idx(&self.text[start..], to.saturating_sub(from) as usize);
        self.text.replace_range(start..end, &insert);
        self.parse_result = None;
        if self.update_index(start..end, insert.len()).is_none() {
            self.index = OnceCell::new();
        }
    }

    /// Updates the index incrementally. Returns `None` unless the edit lies within one function
    /// and the result is still exactly one function.
    fn update_index(
        &mut self,
        replaced_range: std::ops::Range<usize>,
        inserted_length: usize,
    ) -> Option<()> {
        let FunctionIndex { notation, module_index: ModuleIndex { functions, .. }, summaries } =
            self.index.get_mut()?.as_mut()?;
        let index = functions.partition_point(|entry| entry.bytes.end <= replaced_range.end);
        let old_entry =
            functions.get(index).filter(|entry| entry.bytes.start < replaced_range.start)?.clone();
        let remap_offset = |offset: usize| offset + inserted_length - replaced_range.len();
        let bytes = old_entry.bytes.start..remap_offset(old_entry.bytes.end);
        let rescanned_index = notation.build_index(&self.text[bytes.clone()])?;
        let [new_entry] = <[FunctionEntry; 1]>::try_from(rescanned_index.functions)
            .ok()
            .filter(|[new_entry]| new_entry.bytes == (0..bytes.len()))?;

        let [first_line, last_line] =
            [new_entry.first_line, new_entry.last_line].map(|line| old_entry.start_line + line - 1);
        functions[index] = FunctionEntry {
            bytes,
            start_line: old_entry.start_line,
            first_line,
            last_line,
            ..new_entry
        };
        summaries[index] = summarize_entry(&functions[index], &self.text);
        for (entry, summary) in functions.iter_mut().zip(summaries).skip(index + 1) {
            entry.bytes = remap_offset(entry.bytes.start)..remap_offset(entry.bytes.end);
            for line in [&mut entry.start_line, &mut entry.first_line, &mut entry.last_line] {
                *line = *line + last_line - old_entry.last_line;
            }
            (summary.first_line, summary.last_line) = (entry.first_line, entry.last_line);
        }
        Some(())
    }

    pub fn notation(&self) -> Notation {
        self.notation.unwrap_or_else(|| syntax::detect_notation(&self.text))
    }

    fn index(&self) -> Option<&FunctionIndex> {
        let build_index = || {
            if self.text.len() > crate::support::limits::MAX_FILE_BYTES {
                return None;
            }
            let notation = self.notation();
            let module_index = notation.build_index(&self.text)?;
            let comment_prefix = notation.listing_syntax().comment_prefix;
            if module_index.functions.len() <= 1
                || has_pin_between_functions(&module_index, &self.text, &comment_prefix)
            {
                return None;
            }
            let summaries = module_index
                .functions
                .iter()
                .map(|entry| summarize_entry(entry, &self.text))
                .collect();
            Some(FunctionIndex { notation, module_index, summaries })
        };
        self.index.get_or_init(build_index).as_ref()
    }

    /// `None` if syntax errors prevent listing the functions.
    pub fn list_functions(&mut self) -> Option<Vec<FunctionSummary>> {
        if let Some(FunctionIndex { summaries, .. }) = self.index() {
            return Some(summaries.clone());
        }
        self.parse_function(0);
        Some(function_summary::summarize_functions(self.module()?, &self.text))
    }

    /// Parses enough of the text to include entry `function` of `list_functions`.
    pub fn parse_function(&mut self, function: usize) {
        let has_function = |parse_result: &ParseResult| {
            parse_result
                .excerpt
                .as_ref()
                .is_none_or(|parse_result| parse_result.function == function)
        };
        if self.parse_result.as_ref().is_some_and(has_function) {
            return;
        }
        let excerpt = self.index().map(|FunctionIndex { module_index, .. }| {
            let entry = &module_index.functions[function];
            let padding = "\n".repeat(entry.start_line as usize - 1);
            let text =
                [&padding, &self.text[entry.bytes.clone()], "\n", &module_index.declarations]
                    .concat();
            Excerpt { function, text, padding: padding.len() }
        });
        let text = excerpt.as_ref().map_or(&self.text, |excerpt| &excerpt.text);
        self.parse_result =
            Some(ParseResult { module: syntax::read_as(text, Some(self.notation())), excerpt });
    }

    pub fn parse_result(&self) -> Option<&ParseResult> {
        self.parse_result.as_ref()
    }

    pub fn module(&self) -> Option<&Module> {
        self.parse_result()?.module.as_ref().ok()
    }

    /// The text that the spans of the parse result refer to.
    pub fn parsed_text(&self) -> &str {
        self.parse_result()
            .and_then(|parse_result| parse_result.excerpt.as_ref())
            .map_or(&self.text, |excerpt| &excerpt.text)
    }

    /// Parses the functions in `names`, omitting those with errors. Returns `None` if the text is
    /// not indexed, in which case `module` already contains them.
    pub fn parse_functions(&self, names: &[String]) -> Option<Module> {
        let FunctionIndex { notation, module_index, .. } = self.index()?;
        let entries = module_index.functions.iter().filter(|entry| names.contains(&entry.name));
        let function_texts = entries.flat_map(|entry| [&self.text[entry.bytes.clone()], "\n"]);
        let text: String = function_texts.chain([module_index.declarations.as_str()]).collect();
        Some(syntax::read_as(&text, Some(*notation)).unwrap_or_default())
    }

    /// Converts the span of `error` from the parsed text to UTF-16 offsets in the full text.
    pub fn to_editor_diagnostic(&self, error: &Diagnostic) -> EditorDiagnostic {
        let excerpt = self.parse_result().and_then(|parse_result| parse_result.excerpt.as_ref());
        let to_source_offset = |offset: u32| match excerpt.zip(self.index()) {
            Some((excerpt, FunctionIndex { module_index, .. })) => {
                let bytes = &module_index.functions[excerpt.function].bytes;
                (bytes.start + (offset as usize).saturating_sub(excerpt.padding)).min(bytes.end)
            }
            None => offset as usize,
        };
        let to_utf16_offset =
            |offset| utf16::from_byte_idx(&self.text, to_source_offset(offset)) as u32;
        EditorDiagnostic {
            from: to_utf16_offset(error.span.start),
            to: to_utf16_offset(error.span.end),
            line: error.span.line,
            column: error.span.column(self.parsed_text()) as u32,
            message: error.message.clone(),
            help: error.help.clone(),
            is_note: false,
        }
    }
}
