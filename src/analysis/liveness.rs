//! Which values are live into and out of each block.
//!
//! A phi reads its input at the end of the predecessor and writes its result at the label, so its
//! inputs are live out and its result is not live in. The parameters are defined before the entry
//! block, so those that are used are live into it.

mod value_sets;

use std::hint::select_unpredictable;

use cranelift_entity::EntityRef;
use serde::{Deserialize, Serialize};

pub use value_sets::{ValueSet, ValueSetArena};

use super::CfgInfo;
use super::sets::SetArena;
use super::worklist::BlockWorklist;
use crate::ir::{Block, Function, Inst, InstKind, Value};
use crate::trace::{EventSink, LiveSet, StepEvent};

const LOCAL: u32 = u32::MAX;
/// Later rounds have no instruction steps, which keeps the size of the trace linear.
const MAX_DETAILED_ROUNDS: u32 = 3;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Liveness {
    /// The values live across some block boundary. Sets hold indexes into this, to stay dense.
    global_values: Vec<Value>,
    /// Each value's index in `global_values`, or [`LOCAL`].
    dense_indexes: Vec<u32>,
    /// Every set that was computed.
    sets: SetArena,
    /// The live-in and live-out set of each block.
    blocks: Vec<(LiveSet, LiveSet)>,
    /// The first of the consecutive [`LocalSets`] of all blocks.
    first_local_set: LiveSet,
}

/// The gen and kill sets of one block, restricted to global values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LocalSets {
    /// Read before any write in the block.
    pub upward_exposed: LiveSet,
    pub defs: LiveSet,
    pub phi_inputs: LiveSet,
}

/// The offsets of the sets within a block's [`LocalSets`].
const UPWARD_EXPOSED: u32 = 0;
const DEFS: u32 = 1;
const PHI_INPUTS: u32 = 2;
const SETS_PER_BLOCK: u32 = 3;

impl LocalSets {
    fn for_block(block: Block, first: LiveSet) -> Self {
        let set = |offset| LiveSet(first.0 + SETS_PER_BLOCK * block.as_u32() + offset);
        Self { upward_exposed: set(UPWARD_EXPOSED), defs: set(DEFS), phi_inputs: set(PHI_INPUTS) }
    }
}

impl Liveness {
    /// Visits the blocks in postorder, and again in later rounds those whose successors changed.
    pub fn compute(function: &Function, flow: &CfgInfo, sink: &mut impl EventSink) -> Self {
        let mut members = collect_local_set_members(function);
        let mut dense_indexes = vec![0; function.values().len()];
        for &(set, value) in &members {
            dense_indexes[value as usize] |= u32::from(set % SETS_PER_BLOCK != DEFS);
        }
        let global_values: Vec<Value> =
            function.values().filter(|value| dense_indexes[value.index()] != 0).collect();
        dense_indexes.fill(LOCAL);
        for (dense_index, value) in global_values.iter().enumerate() {
            dense_indexes[value.index()] = dense_index as u32;
        }
        let mut retained_count = 0;
        for index in 0..members.len() {
            let (set, dense_index) = (members[index].0, dense_indexes[members[index].1 as usize]);
            members[retained_count] = (set, dense_index);
            retained_count += usize::from(dense_index != LOCAL);
        }
        let block_count = function.blocks().len();
        let mut sets = SetArena::new(global_values.len(), 6 * block_count);
        let first_local_set =
            sets.build_sets(SETS_PER_BLOCK as usize * block_count, &members[..retained_count]);
        let blocks = solve_dataflow(function, flow, first_local_set, &mut sets, sink);
        let liveness =
            Self { global_values, dense_indexes, sets: sets.finish(), blocks, first_local_set };
        if cfg!(debug_assertions) {
            liveness.assert_fixed_point(function);
        }
        liveness
    }

    /// Postcondition: no dataflow equation would add a value to a set.
    fn assert_fixed_point(&self, function: &Function) {
        let is_subset = |set, superset| self.count_difference(set, superset) == 0;
        for block in function.blocks() {
            let LocalSets { upward_exposed, defs, phi_inputs } = self.local_sets(block);
            let (live_in, live_out) = self.blocks[block.index()];
            assert!(is_subset(upward_exposed, live_in), "a use in {block} is not live in");
            assert!(is_subset(phi_inputs, live_out), "a phi input is not live out of {block}");
            for value in self.difference(live_out, live_in) {
                assert!(
                    self.contains(defs, value),
                    "{value} becomes live in {block} without a def"
                );
            }
            for successor in function.successors(block) {
                assert!(
                    is_subset(self.live_in(successor), live_out),
                    "a value that is live into {successor} is not live out of {block}"
                );
            }
        }
    }

    pub fn local_sets(&self, block: Block) -> LocalSets {
        LocalSets::for_block(block, self.first_local_set)
    }

    pub fn live_in(&self, block: Block) -> LiveSet {
        self.blocks[block.index()].0
    }

    pub fn live_out(&self, block: Block) -> LiveSet {
        self.blocks[block.index()].1
    }

    pub fn members(&self, set: LiveSet) -> impl Iterator<Item = Value> {
        self.difference(set, LiveSet::default())
    }

    /// The values other than parameters that some path uses before any def.
    pub fn find_undefined_values(&self, function: &Function) -> Vec<Value> {
        let entry = function.entry_block();
        let mut values = Vec::from_iter(self.members(self.live_in(entry)));
        let mut parameters =
            Vec::from_iter(function.defs(function.first_inst(entry)).iter().map(|def| def.value));
        parameters.sort_unstable();
        values.retain(|value| parameters.binary_search(value).is_err());
        values
    }

    pub fn count_members(&self, set: LiveSet) -> usize {
        self.count_difference(set, LiveSet::default())
    }

    /// Whether `value` is live across any boundary between blocks.
    pub fn is_global(&self, value: Value) -> bool {
        self.dense_indexes[value.index()] != LOCAL
    }

    pub fn contains(&self, set: LiveSet, value: Value) -> bool {
        let dense_index = self.dense_indexes[value.index()];
        dense_index != LOCAL && self.sets.contains(set, dense_index)
    }

    /// The members of `set` that are not in `other`.
    pub fn difference(&self, set: LiveSet, other: LiveSet) -> impl Iterator<Item = Value> {
        self.sets.difference(set, other).map(|dense_index| self.global_values[dense_index as usize])
    }

    /// Calls `visit` with each value in exactly one of `old` and `new`, and whether it is in `new`.
    pub fn for_each_change(&self, old: LiveSet, new: LiveSet, mut visit: impl FnMut(Value, bool)) {
        let visit =
            |dense_index: u32, is_new| visit(self.global_values[dense_index as usize], is_new);
        self.sets.for_each_change(old, new, visit);
    }

    pub fn count_difference(&self, set: LiveSet, other: LiveSet) -> usize {
        self.sets.count_difference(set, other)
    }
}

/// Whether `inst` can have a [`StepEvent::InstVisited`]. The parameters are live into the entry
/// block, so the entry instruction has no effect.
pub fn has_liveness_step(function: &Function, inst: Inst) -> bool {
    match function.inst(inst).kind {
        InstKind::Entry => false,
        InstKind::FallThrough => !function.uses(inst).is_empty(),
        _ => true,
    }
}

/// Iterates to a fixed point and returns the live-in and live-out set of each block.
fn solve_dataflow(
    function: &Function,
    flow: &CfgInfo,
    first_local_set: LiveSet,
    sets: &mut SetArena,
    sink: &mut impl EventSink,
) -> Vec<(LiveSet, LiveSet)> {
    let mut blocks = vec![<(LiveSet, LiveSet)>::default(); function.blocks().len()];
    let (mut worklist, mut rounds) = (BlockWorklist::new(function, flow), 1);
    while let Some((block, round)) = worklist.pop() {
        let LocalSets { upward_exposed, defs, phi_inputs } =
            LocalSets::for_block(block, first_local_set);
        let successor_live_ins =
            function.successors(block).map(|successor| blocks[successor.index()].0);
        let live_out =
            successor_live_ins.fold(phi_inputs, |union, live_in| sets.union(union, live_in));
        let live_in = sets.update(live_out, defs, upward_exposed);
        let (old_live_in, old_live_out) =
            std::mem::replace(&mut blocks[block.index()], (live_in, live_out));
        if worklist.may_have_visited_predecessor(block) && !sets.are_equal(old_live_in, live_in) {
            worklist.requeue_predecessors(block);
        }
        sink.record(|trace| {
            let is_changed = round == 1 || !sets.are_equal(old_live_out, live_out);
            if is_changed && round <= MAX_DETAILED_ROUNDS {
                for inst in function.block_insts(block).rev() {
                    if has_liveness_step(function, inst) {
                        trace.emit_step(|| StepEvent::InstVisited(inst));
                    }
                }
            }
        });
        sink.emit_step(|| StepEvent::BlockVisited { block, round, live_in, live_out });
        rounds = round;
    }
    sink.emit_step(|| StepEvent::LivenessConverged { rounds });
    blocks
}

/// Returns a `(set index, value)` pair for each member of each block's [`LocalSets`], including
/// block-local values.
fn collect_local_set_members(function: &Function) -> Vec<(u32, u32)> {
    let (operands, sites) = (function.operands(), function.sites());
    let (mut members, mut count) = (vec![(0, 0); operands.len()], 0);
    let mut defining_block_set = vec![u32::MAX; function.values().len()];
    for block in function.blocks() {
        let first_set = SETS_PER_BLOCK * block.as_u32();
        for (_, result) in function.phis(block) {
            defining_block_set[result.index()] = first_set;
            (members[count], count) = ((first_set + DEFS, result.as_u32()), count + 1);
        }
        let mut indexes = function.get_block_operand_range(block);
        if block == function.entry_block() {
            indexes.start = function.inst(function.first_inst(block)).def_indexes().end;
        }
        for (operand, site) in operands[indexes.clone()].iter().zip(&sites[indexes]) {
            if !site.is_phi() {
                let (defining_block_set, is_def) =
                    (&mut defining_block_set[operand.value.index()], site.is_def());
                members[count] = (
                    first_set + if is_def { DEFS } else { UPWARD_EXPOSED },
                    operand.value.as_u32(),
                );
                count += usize::from(is_def | (*defining_block_set != first_set));
                *defining_block_set = select_unpredictable(is_def, first_set, *defining_block_set);
            }
        }
    }
    members.truncate(count);
    members.extend(function.all_edge_copies().filter_map(|(edge, _, input)| {
        Some((
            SETS_PER_BLOCK * function.edge(edge).from.as_u32() + PHI_INPUTS,
            input.value()?.as_u32(),
        ))
    }));
    members
}
