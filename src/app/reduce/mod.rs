//! Test-case reducer: shrinks a text while a predicate holds, in any line-oriented notation.
//!
//! It is grammar-independent. It deletes lines and uses the parser's diagnostics to repair the
//! result: an undefined name becomes a constant, and any other line with an error is deleted. The
//! predicate therefore sees only texts that parse.

mod delete_range;

use std::ops::Range;

use rustc_hash::FxHashSet;

use crate::ir::{Function, Module};
use crate::support::Diagnostic;
use crate::support::limits;
use crate::syntax::{self, Notation};

/// A candidate that still has errors after this many repair passes is discarded.
const MAX_REPAIR_PASSES: usize = 12;
const REPLACEMENT_CONSTANT: &str = "0";

struct Reducer<F> {
    text: String,
    notation: Notation,
    /// `Some` when `text` contains exactly one function.
    function: Option<Function>,
    value_names: FxHashSet<String>,
    /// The checksum and length of each candidate for which `predicate` was false.
    rejected_candidates: FxHashSet<(u32, usize)>,
    predicate: F,
}

/// `module` is the parse of `text`, for which `predicate` must be true. The function at
/// `function_index` is tried alone first. Returns the first error of `predicate`.
pub fn reduce<E>(
    text: &str,
    module: &Module,
    function_index: Option<usize>,
    predicate: impl FnMut(&str, &Module) -> Result<bool, E>,
) -> Result<String, E> {
    let names = module
        .functions
        .iter()
        .flat_map(|function| function.values().map(|value| function.value_name(value)));
    let mut reducer = Reducer {
        text: text.to_owned(),
        notation: module.notation_name.parse().expect("`module` must come from a parser"),
        function: clone_single_function(module),
        value_names: names.map(str::to_owned).collect(),
        rejected_candidates: FxHashSet::default(),
        predicate,
    };
    if let Some(function) = function_index.map(|index| &module.functions[index]) {
        let lines = find_line_ranges(text);
        let end = lines[(function.last_line as usize).clamp(1, lines.len()) - 1].end;
        reducer
            .try_candidate(text[lines[function.span.line as usize - 1].start..end].to_owned())?;
    }
    loop {
        let previous_length = reducer.text.len();
        reducer.delete_chunks(find_function_ranges)?;
        reducer.delete_chunks(|text, _| find_line_ranges(text))?;
        reducer.delete_chunks(|text, _| find_list_item_ranges(text))?;
        if reducer.text.len() == previous_length {
            return Ok(reducer.text);
        }
    }
}

impl<E, F: FnMut(&str, &Module) -> Result<bool, E>> Reducer<F> {
    /// Tries deleting chunks of the ranges from `find_ranges`, halving the chunk size each pass.
    /// Works backward, so that uses are deleted before their defs.
    fn delete_chunks(
        &mut self,
        find_ranges: impl Fn(&str, Notation) -> Vec<Range<usize>>,
    ) -> Result<(), E> {
        let mut ranges = find_ranges(&self.text, self.notation);
        let mut chunk_size = ranges.len();
        while chunk_size > 0 {
            chunk_size = chunk_size.div_ceil(2);
            let mut end = ranges.len();
            while end > 0 {
                let start = end.saturating_sub(chunk_size);
                if self.try_candidate(self.build_candidate(&ranges[start..end]))? {
                    ranges = find_ranges(&self.text, self.notation);
                }
                end = start.min(ranges.len());
            }
            chunk_size -= usize::from(chunk_size == 1);
        }
        Ok(())
    }

    fn build_candidate(&self, deleted_ranges: &[Range<usize>]) -> String {
        let is_large_contiguous = deleted_ranges.len() > limits::MAX_DIAGNOSTICS
            && deleted_ranges.windows(2).all(|pair| pair[0].end == pair[1].start);
        match self.function.as_ref().filter(|_| is_large_contiguous) {
            Some(function) => delete_range::delete_range(
                &self.text,
                function,
                deleted_ranges[0].start..deleted_ranges[deleted_ranges.len() - 1].end,
            ),
            None => delete_ranges(&self.text, deleted_ranges),
        }
    }

    fn try_candidate(&mut self, candidate: String) -> Result<bool, E> {
        let Some((text, module)) = self.repair_candidate(candidate) else { return Ok(false) };
        let key = (crc32fast::hash(text.as_bytes()), text.len());
        if text.len() >= self.text.len() || self.rejected_candidates.contains(&key) {
            return Ok(false);
        }
        let is_interesting = (self.predicate)(&text, &module)?;
        if is_interesting {
            (self.text, self.function) = (text, clone_single_function(&module));
        } else {
            self.rejected_candidates.insert(key);
        }
        Ok(is_interesting)
    }

    fn repair_candidate(&self, mut text: String) -> Option<(String, Module)> {
        for _ in 0..MAX_REPAIR_PASSES {
            let errors = match syntax::read_as(&text, Some(self.notation)) {
                Ok(module) if module.unparsed.is_empty() => return Some((text, module)),
                Ok(module) => module
                    .unparsed
                    .into_iter()
                    .flat_map(|unparsed_function| unparsed_function.diagnostics)
                    .collect(),
                Err(errors) => errors,
            };
            text = Some(self.repair_errors(&text, &errors))
                .filter(|repaired_text| *repaired_text != text)?;
        }
        None
    }

    fn repair_errors(&self, text: &str, errors: &[Diagnostic]) -> String {
        let error_texts = errors.iter().map(|error| &text[error.span.bytes()]);
        let undefined_names: FxHashSet<_> =
            error_texts.filter(|&name| self.value_names.contains(name)).collect();
        if !undefined_names.is_empty() {
            return substitute_names(text, |name| {
                undefined_names.contains(name).then_some(REPLACEMENT_CONSTANT)
            });
        }
        let error_lines: FxHashSet<_> = errors.iter().map(|error| error.span.line).collect();
        let lines = text.split_inclusive('\n').zip(1..);
        lines.filter(|(_, number)| !error_lines.contains(number)).map(|(line, _)| line).collect()
    }
}

fn clone_single_function(module: &Module) -> Option<Function> {
    module.functions.first().filter(|_| module.functions.len() == 1).cloned()
}

/// Replaces each name in `text` for which `substitute` returns `Some`.
fn substitute_names<'a>(text: &str, substitute: impl Fn(&str) -> Option<&'a str>) -> String {
    let is_in_name = |c: char| c.is_alphanumeric() || "%@$_.'".contains(c);
    let mut output = String::with_capacity(text.len());
    for token in text.split_inclusive(|c| !is_in_name(c)) {
        let name = token.trim_end_matches(|c| !is_in_name(c));
        output.extend([substitute(name).unwrap_or(name), &token[name.len()..]]);
    }
    output
}

/// `deleted_ranges` must be sorted by start.
fn delete_ranges(text: &str, deleted_ranges: &[Range<usize>]) -> String {
    let (mut output, mut copied_end) = (String::with_capacity(text.len()), 0);
    for range in deleted_ranges {
        output.push_str(&text[copied_end..range.start.max(copied_end)]);
        copied_end = range.end.max(copied_end);
    }
    output + &text[copied_end..]
}

fn find_line_ranges(text: &str) -> Vec<Range<usize>> {
    let ends = text.split_inclusive('\n').scan(0, |end, line| {
        *end += line.len();
        Some(*end - line.len()..*end)
    });
    ends.collect()
}

fn find_function_ranges(text: &str, notation: Notation) -> Vec<Range<usize>> {
    let functions =
        syntax::read_as(text, Some(notation)).map_or(Vec::new(), |module| module.functions);
    functions.iter().map(|function| function.span.bytes()).collect()
}

/// The ranges of arguments, parameters and phi inputs, each with its preceding comma. Other
/// operands are excluded, because this parser may accept an omission that other tools reject.
fn find_list_item_ranges(text: &str) -> Vec<Range<usize>> {
    let find_item_range = |start: usize| {
        let mut depth = 0;
        let length = text[start + 1..].find(|c| {
            depth += i32::from("([{".contains(c)) - i32::from(")]}".contains(c));
            c == '\n' || depth < 0 || depth == 0 && ",;".contains(c)
        });
        start..length.map_or(text.len(), |length| start + 1 + length)
    };
    let comma_offsets = find_line_ranges(text).into_iter().flat_map(|range| {
        let (line, mut depth) = (&text[range.clone()], 0);
        let is_phi = line.split_whitespace().any(|word| word == "phi");
        line.char_indices().filter_map(move |(offset, c)| {
            depth += i32::from("([".contains(c)) - i32::from(")]".contains(c));
            (c == ',' && depth == i32::from(!is_phi)).then_some(range.start + offset)
        })
    });
    comma_offsets.map(find_item_range).collect()
}
