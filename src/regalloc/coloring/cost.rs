//! Spill costs and the ranking of spill candidates.

use std::cmp::Ordering;

use super::{ColoringDetail, ColoringInput, Cost};
use crate::ir::{Point, Range, Value};
use crate::regalloc::SpillHeuristic;
use crate::support::lists::EntityLists;
use crate::trace::Node;

/// The maximum number of candidates traced per decision, including the selected one.
pub const MAX_TRACED_CANDIDATES: usize = 8;

/// A load or a store that spilling would add.
#[derive(Clone, Copy)]
pub struct CostTerm {
    /// "use", "def", "phi input" or "phi".
    pub kind: &'static str,
    pub point: Point,
    pub frequency: u64,
}

/// Returns the labels at which phis define each value, and the block ends at which they use it.
pub fn collect_phi_points(
    ColoringInput { function, .. }: ColoringInput,
) -> EntityLists<Value, Point> {
    let mut points = Vec::new();
    for block in function.blocks() {
        let Range { first, last } = function.get_block_range(block);
        points.extend(function.phis(block).map(|(_, result)| (result, first)));
        let copies = function.outgoing_edges(block).flat_map(|edge| function.edge_copies(edge));
        points.extend(copies.filter_map(|(_, input)| Some((input.value()?, last))));
    }
    EntityLists::from_pairs(function.values().len(), points.iter().copied())
}

/// Returns the terms of the spill cost of `value` over `range`. `phi_points` are those in `range`.
pub fn iter_cost_terms<'a>(
    coloring_input: ColoringInput<'a>,
    value: Value,
    range: Range,
    phi_points: &'a [Point],
) -> impl Iterator<Item = CostTerm> + 'a {
    let ColoringInput { function, analysis, options, .. } = coloring_input;
    let accesses = coloring_input.find_uses(value, range).flat_map(|use_position| {
        let point = use_position.point;
        let load = (use_position.bytes_read > 0 && point.is_use_point()).then_some(("use", point));
        load.into_iter().chain((use_position.bytes_written > 0).then_some(("def", point)))
    });
    let phi_accesses = phi_points
        .iter()
        .map(|&point| (if point.is_use_point() { "phi input" } else { "phi" }, point));
    accesses.chain(phi_accesses).map(move |(kind, point)| {
        let block = function.get_block_at(point);
        let frequency = analysis.flow.compute_weight_with_factor(options.loop_weight(), block);
        CostTerm { kind, point, frequency }
    })
}

/// The spill cost of a coalesced node: the sum over its members that have a cost.
pub fn combine_costs(a: Cost, b: Cost) -> Cost {
    a.into_iter().chain(b).reduce(u64::saturating_add)
}

/// The length of `ranges` in instructions, which divides the cost of a pressure spill.
pub fn measure_length(ranges: &[Range]) -> u32 {
    ranges.iter().map(|range| range.last.0 - range.first.0 + 1).sum::<u32>().div_ceil(2)
}

/// A node that could be spilled. The minimum in `Ord` order is spilled first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SpillCandidate {
    pub node: Node,
    pub cost: Cost,
    pub cost_divisor: u32,
    pub rank: u32,
    pub heuristic: SpillHeuristic,
}

/// The spill priority as a fraction, which keeps comparisons exact. `None` is infinite.
pub fn compute_priority(
    heuristic: SpillHeuristic,
    cost: Cost,
    cost_divisor: u32,
) -> Option<(u64, u32)> {
    let (cost, cost_divisor) = (cost?, cost_divisor.max(1));
    Some(match heuristic {
        SpillHeuristic::CostPerDegree => (cost, cost_divisor),
        SpillHeuristic::Cost => (cost, 1),
        SpillHeuristic::Degree => (1, cost_divisor),
        SpillHeuristic::Equal => (1, 1),
    })
}

impl SpillCandidate {
    /// Compares only the priorities, without breaking ties.
    pub fn compare_priority(&self, other: &Self) -> Ordering {
        let compute_fraction = |candidate: &Self| {
            compute_priority(candidate.heuristic, candidate.cost, candidate.cost_divisor)
                .unwrap_or((1, 0))
        };
        let ((a, b), (c, d)) = (compute_fraction(self), compute_fraction(other));
        (u128::from(a) * u128::from(d)).cmp(&(u128::from(c) * u128::from(b)))
    }

    pub fn to_detail(self) -> ColoringDetail {
        ColoringDetail::SpillCandidate {
            node: self.node,
            cost: self.cost,
            cost_divisor: self.cost_divisor,
        }
    }
}

impl Ord for SpillCandidate {
    fn cmp(&self, other: &Self) -> Ordering {
        let get_tie_break_key = |candidate: &Self| {
            (candidate.rank, candidate.node, candidate.cost, candidate.cost_divisor)
        };
        self.compare_priority(other)
            .then_with(|| get_tie_break_key(self).cmp(&get_tie_break_key(other)))
    }
}

impl PartialOrd for SpillCandidate {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
