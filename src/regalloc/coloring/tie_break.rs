//! The order in which ties between nodes are broken.

use cranelift_entity::SecondaryMap;

use super::ColoringInput;
use crate::ir::Value;
use crate::regalloc::TieBreak;

/// Returns the index of each value in that order.
pub fn compute_ranks(
    ColoringInput { function, analysis, options, .. }: ColoringInput,
) -> SecondaryMap<Value, u32> {
    let mut values: Vec<_> = function.values().collect();
    match options.tie_break() {
        // So that `t2` comes before `t10`.
        TieBreak::Name => values.sort_by_cached_key(|&value| {
            let name = function.value_name(value);
            let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
            (stem, name.len(), name)
        }),
        TieBreak::First | TieBreak::Last => {
            values.sort_by_key(|&value| analysis.intervals.extent(value).map(|extent| extent.first))
        }
    }
    if options.tie_break() == TieBreak::Last {
        values.reverse();
    }
    let mut ranks = SecondaryMap::with_capacity(values.len());
    values.into_iter().zip(0..).for_each(|(value, rank)| ranks[value] = rank);
    ranks
}
