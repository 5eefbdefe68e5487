//! Per-function summaries for the function picker.

use serde::{Deserialize, Serialize};

use crate::ir::{Function, Module};
use crate::pipeline::{self, Settings};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FunctionSummary {
    pub name: String,
    pub first_line: u32,
    pub last_line: u32,
    /// Zero for a function that could not be parsed.
    pub instruction_count: u32,
    /// A content hash that is unaffected by edits to other functions.
    pub fingerprint: u32,
}

/// Returns the summaries in source order.
pub fn summarize_functions(module: &Module, text: &str) -> Vec<FunctionSummary> {
    let parsed_functions = module.functions.iter().map(|function| {
        (&function.name, function.span, function.last_line, function.insts().len() as u32)
    });
    // Pin directives are hashed separately, because they may precede their function.
    let functions_with_pins =
        module.functions.iter().filter(|function| !function.pin_directives.is_empty());
    let hash_pins = |name: &String| {
        let directives = functions_with_pins
            .clone()
            .filter(|function| function.name == *name)
            .flat_map(|function| &function.pin_directives);
        directives.fold(0, |hash, directive| {
            hash ^ crc32fast::hash(text[directive.span.bytes()].as_bytes())
        })
    };
    let machine_hash = module
        .machine
        .as_ref()
        .map_or(0, |machine| crc32fast::hash(format!("{machine:?}").as_bytes()));
    let unparsed = module.unparsed.iter().map(|function| {
        let newline_count = text[function.span.bytes()].matches('\n').count() as u32;
        (&function.name, function.span, function.span.line + newline_count, 0)
    });
    let mut functions: Vec<_> = parsed_functions.chain(unparsed).collect();
    functions.sort_by_key(|&(_, span, ..)| span);
    let ends =
        functions.iter().skip(1).map(|(_, span, ..)| span.start as usize).chain([text.len()]);
    functions
        .iter()
        .zip(ends)
        .map(|(&(name, span, last_line, instruction_count), end)| FunctionSummary {
            name: name.clone(),
            first_line: span.line,
            last_line,
            instruction_count,
            fingerprint: crc32fast::hash(&text.as_bytes()[span.start as usize..end])
                ^ hash_pins(name)
                ^ machine_hash,
        })
        .collect()
}

/// Counts the stores and reloads in `function`. Returns `None` if allocation fails.
pub fn count_spill_code(function: &Function, settings: &Settings) -> Option<u32> {
    let stats = pipeline::compile(function, settings).ok()?.stats();
    Some(stats.stores + stats.reloads)
}
