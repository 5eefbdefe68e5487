//! Finds values, blocks and instructions by their text.

use std::rc::Rc;

use cranelift_entity::SecondaryMap;

use super::Replay;
use crate::ir::{Block, Function, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SearchItem {
    Value(Value),
    Block(Block),
    Instruction,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SearchEntry {
    pub item: SearchItem,
    pub text: String,
    pub line: u32,
    lowercase_text: String,
}

/// The values, then the blocks, then the instructions.
pub struct SearchIndex(Vec<Rc<SearchEntry>>);

/// The line of each value's first definition in the text. Its interval may start earlier: at the
/// header of a loop, or in a block that precedes the definition and runs after it.
fn find_definition_lines(function: &Function) -> SecondaryMap<Value, Option<u32>> {
    let mut lines: SecondaryMap<Value, Option<u32>> = SecondaryMap::new();
    for block in function.blocks() {
        for (phi, value) in function.phis(block) {
            lines[value].get_or_insert(function.phi(phi).span.line);
        }
        for inst in function.block_insts(block) {
            for def in function.defs(inst) {
                lines[def.value].get_or_insert(function.inst(inst).span.line);
            }
        }
    }
    lines
}

impl SearchIndex {
    pub fn new(replay: &Replay) -> Self {
        let function = replay.function();
        let mut entries = Vec::new();
        let mut add_entry = |item, text: String, line| {
            let lowercase_text = text.to_ascii_lowercase();
            if !text.is_empty() {
                entries.push(Rc::new(SearchEntry { item, text, line, lowercase_text }));
            }
        };
        let definition_lines = find_definition_lines(function);
        for value in function.values() {
            let line = match &function.exercise {
                Some(exercise) => exercise.spans[value].line,
                None => definition_lines[value].unwrap_or(function.span.line),
            };
            add_entry(SearchItem::Value(value), function.value_name(value).to_owned(), line);
        }
        let blocks = function.blocks().filter(|_| function.exercise.is_none());
        for block in blocks.clone() {
            add_entry(
                SearchItem::Block(block),
                function.block_name(block).to_owned(),
                function.block_span(block).line,
            );
        }
        for block in blocks {
            let phis = function.source_phis(block).map(|phi| function.phi(phi));
            for instruction in
                phis.chain(function.block_insts(block).map(|inst| function.inst(inst)))
            {
                add_entry(
                    SearchItem::Instruction,
                    function.format_instruction(instruction, block),
                    instruction.span.line,
                );
            }
        }
        Self(entries)
    }

    /// Returns the entries that contain `query`, ignoring ASCII case. Exact name matches, with or
    /// without the sigil, come first.
    pub fn search(&self, query: &str) -> Vec<&Rc<SearchEntry>> {
        let query = query.trim().to_ascii_lowercase();
        let matches =
            |entry: &&Rc<SearchEntry>| !query.is_empty() && entry.lowercase_text.contains(&query);
        let mut results: Vec<_> = self.0.iter().filter(matches).collect();
        results.sort_by_key(|entry| {
            entry.lowercase_text != query
                && entry.lowercase_text.strip_prefix(['%', '@', '.']) != Some(&query)
        });
        results
    }
}
