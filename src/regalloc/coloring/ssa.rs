//! SSA construction: splits a value with several defs into one node per def.
//!
//! As in Aycock and Horspool, "Simple generation of static single-assignment form" (2000), every
//! block that the value is live into starts with a phi, and the phis that merge only one version
//! are then removed. No instruction is added: a phi is a label at which a node starts, and the
//! rewrite passes insert its moves as for any value that changes register along an edge.

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};

use super::ColoringInput;
use crate::ir::{Block, Point, Range, Value, id};
use crate::support::UnionFind;

/// A pass in reverse block order resolves any loop nest, so few passes are needed. A trivial phi
/// that remains after the last pass is redundant but correct.
const MAX_PASSES: usize = 16;

pub struct Version {
    /// Ascending.
    pub ranges: Vec<Range>,
    /// The block whose added phi writes it.
    pub phi: Option<Block>,
}

/// The part of a live range within one block and between two writes.
struct BlockRange {
    range: Range,
    /// The block at whose entry this range starts, until its phi is removed.
    phi: Option<Block>,
}

id! {
    BlockRangeId, "range"
}

type BlockRanges = PrimaryMap<BlockRangeId, BlockRange>;

/// Scratch table: for each block, the current value's last range in it.
pub type ExitRanges = SecondaryMap<Block, Option<BlockRangeId>>;

pub fn compute_versions(
    coloring_input: ColoringInput,
    value: Value,
    exits: &mut ExitRanges,
) -> Vec<Version> {
    let mut block_ranges = split_at_defs(coloring_input, value, exits);
    // The ranges of one set have the same SSA version.
    let mut sets = UnionFind::new(block_ranges.len());
    let mut phis: Vec<_> =
        block_ranges.keys().filter(|&id| block_ranges[id].phi.is_some()).collect();
    for _ in 0..MAX_PASSES {
        let previous_count = phis.len();
        phis.retain(|&phi| {
            !remove_if_trivial(coloring_input, &mut block_ranges, &mut sets, exits, phi)
        });
        if phis.len() == previous_count {
            break;
        }
        phis.reverse();
    }

    let mut versions = Vec::new();
    let mut version_indices = vec![0; block_ranges.len()];
    for (id, block_range) in block_ranges.iter().filter(|&(id, _)| sets.find_root(id) == id) {
        version_indices[id.index()] = versions.len();
        versions.push(Version { ranges: Vec::new(), phi: block_range.phi });
    }
    for (id, &BlockRange { range, .. }) in block_ranges.iter() {
        let ranges = &mut versions[version_indices[sets.find_root(id).index()]].ranges;
        match ranges.last_mut() {
            Some(last) if last.last.next() == range.first => last.last = range.last,
            _ => ranges.push(range),
        }
    }
    versions
}

fn split_at_defs(
    coloring_input: ColoringInput,
    value: Value,
    exits: &mut ExitRanges,
) -> BlockRanges {
    let ColoringInput { function, analysis, .. } = coloring_input;
    let (liveness, mut block_ranges) = (&analysis.liveness, BlockRanges::new());
    for &live_range in &analysis.intervals.ranges[value] {
        let blocks = function.get_block_at(live_range.first).index()
            ..=function.get_block_at(live_range.last).index();
        for block in blocks.map(Block::new) {
            let extent = function.get_block_range(block);
            let Some(mut remaining_range) = live_range.intersect(extent) else { continue };
            let is_live_in = remaining_range.first == extent.first
                && liveness.contains(liveness.live_in(block), value);
            let mut phi = is_live_in.then_some(block);
            let mut push = |range| block_ranges.push(BlockRange { range, phi: phi.take() });
            for use_position in coloring_input.find_uses(value, remaining_range) {
                // A tied def must keep the register of its input, so it starts no new version.
                let starts_version = use_position.bytes_written > 0
                    && !coloring_input.is_tied(use_position.point.inst(), value);
                if starts_version
                    && use_position.bytes_read == 0
                    && remaining_range.first < use_position.point
                {
                    push(Range::new(remaining_range.first, Point::previous(use_position.point)));
                    remaining_range.first = use_position.point;
                }
            }
            exits[block] = Some(push(remaining_range));
        }
    }
    block_ranges
}

fn remove_if_trivial(
    coloring_input: ColoringInput,
    block_ranges: &mut BlockRanges,
    sets: &mut UnionFind<BlockRangeId>,
    exits: &ExitRanges,
    phi: BlockRangeId,
) -> bool {
    let block = block_ranges[phi].phi.expect("`phi` indexes a range that starts with a phi");
    let exit_ranges = coloring_input.function.predecessors(block).filter_map(|from| exits[from]);
    let mut other_inputs = exit_ranges.map(|id| sets.find_root(id)).filter(|&input| input != phi);
    let Some(unique_input) =
        other_inputs.next().filter(|&first| other_inputs.all(|input| input == first))
    else {
        return false;
    };
    sets.union(unique_input, phi);
    block_ranges[phi].phi = None;
    true
}
