//! Deletes a range of a function and repairs the references to it.
//!
//! The parser reports only a few errors at a time, and deleting half a large function causes
//! thousands, so repair from diagnostics alone works only for small deletions.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{REPLACEMENT_CONSTANT, substitute_names};
use crate::ir::{Block, Function, Value};
use crate::support::Span;

/// Returns `text` without `range`. A value with no remaining def becomes a constant, a jump to a
/// deleted label is redirected to the next label, and a phi whose edges changed is deleted.
pub fn delete_range(text: &str, function: &Function, range: Range<usize>) -> String {
    // Preserve the header, the last terminator and the closing brace, so that the function parses.
    let lines = super::find_line_ranges(text);
    let get_line_start =
        |line: u32| lines.get(line as usize - 1).map_or(text.len(), |line_range| line_range.start);
    let range = range.start.max(get_line_start(function.span.line + 1))
        ..range.end.min(get_line_start(function.last_line.max(2) - 1));
    let is_span_deleted = |span: Span| range.contains(&(span.start as usize));
    let is_block_deleted = |block| is_span_deleted(function.block_span(block));
    let starts_before_range_end = |block| (function.block_span(block).start as usize) < range.end;
    let replacement_block = function.blocks().find(|&block| !starts_before_range_end(block));
    let replacement_block =
        replacement_block.or_else(|| function.blocks().rfind(|&block| !is_block_deleted(block)));
    let is_changed = |from: Block| {
        is_block_deleted(from) || is_span_deleted(function.inst(function.terminator(from)).span)
    };

    let (mut is_defined, mut deleted_phi_lines) =
        (SecondaryMap::<Value, bool>::new(), FxHashSet::default());
    for block in function.blocks() {
        let has_new_edges =
            Some(block) == replacement_block || function.predecessors(block).any(is_changed);
        for (phi, result) in function.phis(block) {
            let span = function.phi(phi).span;
            match has_new_edges || is_block_deleted(block) || is_span_deleted(span) {
                true => _ = deleted_phi_lines.insert(span.line),
                false => is_defined[result] = true,
            }
        }
    }
    for inst in function.insts().filter(|&inst| !is_span_deleted(function.inst(inst).span)) {
        function.defs(inst).iter().for_each(|def| is_defined[def.value] = true);
    }

    let undefined_values = function.values().filter(|&value| !is_defined[value]);
    let mut substitutions: FxHashMap<_, _> =
        undefined_values.map(|value| (function.value_name(value), REPLACEMENT_CONSTANT)).collect();
    if let Some(replacement_block) = replacement_block {
        let deleted_blocks = function.blocks().filter(|&block| is_block_deleted(block));
        substitutions.extend(
            deleted_blocks
                .map(|block| (function.block_name(block), function.block_name(replacement_block))),
        );
    }
    let remaining_lines = lines.into_iter().zip(1..).filter(|(line, number)| {
        !range.contains(&line.start) && !deleted_phi_lines.contains(number)
    });
    substitute_names(&String::from_iter(remaining_lines.map(|(line, _)| &text[line])), |name| {
        substitutions.get(name).copied()
    })
}
