//! In notations without parameters, every variable that is live-in at the entry is an input.

use cranelift_entity::{EntityRef, SecondaryMap};

use super::SourceCfg;
use crate::ir::{PhiInput, Value};
use crate::support::lists::EntityLists;

const NO_BLOCK: usize = usize::MAX;

impl SourceCfg<'_> {
    /// Returns `declared_inputs`, followed by the other live-in variables in order of first occurrence.
    pub fn compute_inputs(&self, declared_inputs: &[Value]) -> Vec<Value> {
        let mut is_declared = SecondaryMap::<Value, bool>::new();
        declared_inputs.iter().for_each(|&value| is_declared[value] = true);
        let undeclared_inputs =
            self.compute_entry_live_in().into_iter().filter(|&value| !is_declared[value]);
        declared_inputs.iter().copied().chain(undeclared_inputs).collect()
    }

    fn compute_reachable_blocks(&self) -> Vec<bool> {
        let (mut visited, mut worklist) = (vec![false; self.function.blocks.len()], vec![0]);
        while let Some(block) = worklist.pop() {
            if !std::mem::replace(&mut visited[block], true) {
                worklist.extend(self.successors(block));
            }
        }
        visited
    }

    /// Searches backward from each upward-exposed use, stopping at blocks that define the value.
    fn compute_entry_live_in(&self) -> Vec<Value> {
        let (blocks, variables) = (&self.function.blocks, &self.function.variables);
        let mut phi_uses = vec![Vec::new(); blocks.len()];
        for &(from, input) in self.phi_inputs.iter().flatten() {
            if let PhiInput::Value(value) = input {
                phi_uses[from].push(value);
            }
        }
        let (mut exposed_blocks, mut def_blocks) = (Vec::new(), Vec::new());
        let mut last_def_block = vec![NO_BLOCK; variables.len()];
        for (index, block) in blocks.iter().enumerate() {
            let phis = block.phis.iter().map(|phi| (&[][..], &phi.defs[..]));
            let insts = block.insts.iter().map(|inst| (&inst.uses[..], &inst.defs[..]));
            for (uses, defs) in phis.chain(insts).chain([(&phi_uses[index][..], &[][..])]) {
                let upward_exposed_uses =
                    uses.iter().filter(|value| last_def_block[value.index()] != index);
                exposed_blocks.extend(upward_exposed_uses.map(|&value| (value, index)));
                defs.iter().for_each(|value| last_def_block[value.index()] = index);
                def_blocks.extend(defs.iter().map(|&value| (value, index)));
            }
        }
        let [exposed_blocks, def_blocks] = [exposed_blocks, def_blocks]
            .map(|pairs| EntityLists::from_pairs(variables.len(), pairs.iter().copied()));

        // For each block, the last value that is defined in it or whose search has visited it.
        let mut last_visited_value = vec![None; blocks.len()];
        let is_reachable = self.compute_reachable_blocks();
        let reaches_entry = |&value: &Value| {
            if def_blocks[value].is_empty() {
                return exposed_blocks[value].iter().any(|&block| is_reachable[block]);
            }
            let mut worklist = exposed_blocks[value].to_vec();
            def_blocks[value]
                .iter()
                .chain(&worklist)
                .for_each(|&block| last_visited_value[block] = Some(value));
            while let Some(block) = worklist.pop() {
                if block == 0 {
                    return true;
                }
                let is_unvisited =
                    |&&from: &&usize| last_visited_value[from].replace(value) != Some(value);
                worklist.extend(self.predecessors(block).iter().filter(is_unvisited));
            }
            false
        };
        variables.keys().filter(reaches_entry).collect()
    }
}
