//! The live sets between instructions, which also hold block-local values.
//!
//! No allocator needs them, so a replay derives them from the sets of the blocks. Each shares all but
//! a few trie nodes with the set below it, so their size is independent of the register pressure.

use cranelift_entity::EntityRef;

use super::{LOCAL, Liveness};
use crate::analysis::sets::SetArena;
use crate::ir::{Function, Inst, InstKind, Value};
use crate::trace::LiveSet;

/// A set in a [`ValueSetArena`].
#[derive(Clone, Copy, Default)]
pub struct ValueSet {
    root: LiveSet,
    count: u32,
}

pub struct ValueSetArena {
    sets: SetArena,
    /// The height of the sets of the [`Liveness`].
    source_height: u32,
    /// The global values, followed by the local ones. Sets hold indexes into this.
    values: Vec<Value>,
    /// Each value's index in `values`.
    dense_indexes: Vec<u32>,
}

impl ValueSet {
    pub fn count(self) -> usize {
        self.count as usize
    }
}

impl ValueSetArena {
    pub fn new(liveness: &Liveness) -> Self {
        let mut values = liveness.global_values.clone();
        let mut dense_indexes = liveness.dense_indexes.clone();
        for (index, dense_index) in dense_indexes.iter_mut().enumerate() {
            if *dense_index == LOCAL {
                *dense_index = values.len() as u32;
                values.push(Value::new(index));
            }
        }
        let sets = liveness.sets.clone_with_bound(values.len());
        Self { sets, source_height: liveness.sets.height(), values, dense_indexes }
    }

    /// Converts a set of the [`Liveness`], in time proportional to its difference from `similar_set`.
    pub fn import_set(&mut self, set: LiveSet, similar_set: ValueSet) -> ValueSet {
        let root = self.sets.extend_set_height(set, self.source_height);
        let added_count = self.sets.count_difference(root, similar_set.root) as u32;
        let removed_count = self.sets.count_difference(similar_set.root, root) as u32;
        ValueSet { root, count: similar_set.count + added_count - removed_count }
    }

    /// Returns `uses ∪ (live_after − defs)`. The parameters are live before the entry instruction.
    pub fn compute_live_before(
        &mut self,
        function: &Function,
        inst: Inst,
        live_after: ValueSet,
    ) -> ValueSet {
        let mut set = live_after;
        if function.inst(inst).kind == InstKind::Entry {
            return set;
        }
        for (operands, is_live) in [(function.defs(inst), false), (function.uses(inst), true)] {
            for operand in operands {
                if self.contains(set, operand.value) != is_live {
                    set.root =
                        self.sets.toggle(set.root, self.dense_indexes[operand.value.index()]);
                    set.count = if is_live { set.count + 1 } else { set.count - 1 };
                }
            }
        }
        set
    }

    pub fn contains(&self, set: ValueSet, value: Value) -> bool {
        self.sets.contains(set.root, self.dense_indexes[value.index()])
    }

    /// The global values come first.
    pub fn iter_members(&self, set: ValueSet) -> impl Iterator<Item = Value> {
        self.sets.iter_members(set.root).map(|dense_index| self.values[dense_index as usize])
    }
}
