//! Coalesces the stack slots of phis with those of their inputs, which saves a load and a store on
//! each such edge.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use cranelift_entity::EntityRef;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::Analysis;
use crate::ir::{Function, Point, Range, Value};
use crate::support::UnionFind;

/// Disjoint ranges, as a map from last point to first point.
type RangeSet = BTreeMap<Point, Point>;

/// Partitions `spilled_values` into groups whose live ranges do not overlap.
pub fn coalesce_phi_slots(
    function: &Function,
    analysis: &Analysis,
    spilled_values: &[Value],
) -> UnionFind<Value> {
    let mut can_share = vec![false; function.values().len()];
    for &value in spilled_values {
        can_share[value.index()] = true;
    }
    for value in
        super::slots::collect_dedicated_slot_values(function, &analysis.intervals, spilled_values)
    {
        can_share[value.index()] = false;
    }
    let mut pairs = Vec::new();
    for (edge, result, input) in function.all_edge_copies().filter(|copy| can_share[copy.1.index()])
    {
        let input = input.value().filter(|&input| {
            can_share[input.index()] && function.value_type(input) == function.value_type(result)
        });
        let weight = analysis.flow.edge_weight(function.edge(edge));
        pairs.extend(input.map(|input| (Reverse(weight), result, input)));
    }
    pairs.sort();

    let mut union_find = UnionFind::new(function.values().len());
    let (mut range_sets, mut visited_pairs) =
        (FxHashMap::<Value, RangeSet>::default(), FxHashSet::default());
    for (_, result, input) in pairs {
        let mut roots = [result, input].map(|value| union_find.find_root(value));
        let get_live_ranges = |root: Value| &analysis.intervals.ranges[root];
        roots.sort_by_key(|&root| {
            range_sets.get(&root).map_or(get_live_ranges(root).len(), RangeSet::len)
        });
        let [smaller_root, larger_root] = roots;
        if smaller_root == larger_root || !visited_pairs.insert(roots) {
            continue;
        }
        let get_range_entries =
            |root| get_live_ranges(root).iter().map(|range: &Range| (range.last, range.first));
        let mut range_set = range_sets
            .remove(&larger_root)
            .unwrap_or_else(|| get_range_entries(larger_root).collect());
        let iter_smaller_ranges = || -> Box<dyn Iterator<Item = (Point, Point)>> {
            match range_sets.get(&smaller_root) {
                Some(range_set) => Box::new(range_set.iter().map(|(&last, &first)| (last, first))),
                None => Box::new(get_range_entries(smaller_root)),
            }
        };
        let overlaps =
            |(last, first)| range_set.range(first..).next().is_some_and(|next| *next.1 <= last);
        if !iter_smaller_ranges().any(overlaps) {
            range_set.extend(iter_smaller_ranges());
            range_sets.remove(&smaller_root);
            union_find.union(larger_root, smaller_root);
        }
        range_sets.insert(larger_root, range_set);
    }
    union_find
}
