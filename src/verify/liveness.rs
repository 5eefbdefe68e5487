//! Which managed pointers are live across each safepoint. Nothing else needs liveness.
//!
//! Each pointer is followed backwards from its uses to its defs, so the work is the size of the
//! pointers' live ranges, whatever the shape of the loops.

use cranelift_entity::{EntityRef, SecondaryMap};

use super::order::BlockOrder;
use crate::ir::{Block, Function, Inst, PhiInput, Value, ValueType};
use crate::support::lists::EntityLists;

/// A pointer that is live after a safepoint and is not written by it.
#[derive(Clone, Copy)]
pub struct LivePointer {
    pub value: Value,
    /// Live only because of phi inputs. The phis may be dead, so the GC map may omit the pointer.
    /// If one is not dead, the use of its result fails with a stale pointer.
    pub is_optional: bool,
}

pub fn compute_live_pointers(
    function: &Function,
    order: &BlockOrder,
) -> EntityLists<Inst, LivePointer> {
    let PointerAccesses { defs, uses, phi_uses } = PointerAccesses::collect(function, order);
    let is_safepoint = |&inst: &Inst| function.inst(inst).kind.is_safepoint();
    let safepoints: Vec<Inst> = function.insts().filter(is_safepoint).collect();
    let mut first_safepoint = SecondaryMap::<Block, usize>::new();
    for block in function.blocks() {
        first_safepoint[block] =
            safepoints.partition_point(|&safepoint| safepoint < function.first_inst(block));
    }

    // The last pointer found live across each safepoint, and live into each block.
    let mut last_live_across = vec![None; safepoints.len()];
    let mut live_in = SecondaryMap::<Block, Option<Value>>::new();
    let (mut live_pairs, mut stack) = (Vec::new(), Vec::new());
    for value in function.values().filter(|_| !safepoints.is_empty()) {
        for (is_optional, uses) in [(false, &uses[value]), (true, &phi_uses[value])] {
            stack.extend(uses);
            while let Some(use_inst) = stack.pop() {
                let block = function.get_inst_block(use_inst);
                let earlier_defs =
                    &defs[value][..defs[value].partition_point(|&def| def <= use_inst)];
                let def = earlier_defs.last().filter(|&&def| def >= function.first_inst(block));
                let first = first_safepoint[block];
                let last = match safepoints.get(first) {
                    Some(&safepoint) if safepoint < use_inst => {
                        safepoints.partition_point(|&safepoint| safepoint < use_inst)
                    }
                    _ => first,
                };
                for index in (first..last).rev() {
                    let is_before_def = def.is_some_and(|&def| safepoints[index] < def);
                    if is_before_def || last_live_across[index].replace(value) == Some(value) {
                        break;
                    }
                    live_pairs.push((safepoints[index], LivePointer { value, is_optional }));
                }
                if def.is_none() && live_in[block].replace(value) != Some(value) {
                    let reachable_predecessors =
                        function.predecessors(block).filter(|&from| order.is_reachable(from));
                    stack.extend(reachable_predecessors.map(|from| function.terminator(from)));
                }
            }
        }
    }
    EntityLists::from_pairs(function.insts().len(), live_pairs.iter().copied())
}

/// The defs and uses of each pointer in reachable code.
struct PointerAccesses {
    /// The first instruction that each def reaches, in ascending order.
    defs: EntityLists<Value, Inst>,
    uses: EntityLists<Value, Inst>,
    /// The terminators of the blocks from which phis take the pointer.
    phi_uses: EntityLists<Value, Inst>,
}

impl PointerAccesses {
    fn collect(function: &Function, order: &BlockOrder) -> Self {
        let [mut defs, mut uses, mut phi_uses] = [const { Vec::new() }; 3];
        let record_pointer = |list: &mut Vec<_>, value, inst| {
            if function.value_type(value) == ValueType::Pointer {
                list.push((value, inst));
            }
        };
        for block in function.blocks().filter(|&block| order.is_reachable(block)) {
            for (_, result) in function.phis(block) {
                record_pointer(&mut defs, result, function.first_inst(block));
            }
            for inst in function.block_insts(block) {
                for operand in function.uses(inst) {
                    record_pointer(&mut uses, operand.value, inst);
                }
                for operand in function.defs(inst) {
                    record_pointer(&mut defs, operand.value, Inst::new(inst.index() + 1));
                }
            }
            for (_, input) in
                function.outgoing_edges(block).flat_map(|edge| function.edge_copies(edge))
            {
                if let PhiInput::Value(value) = input {
                    record_pointer(&mut phi_uses, value, function.terminator(block));
                }
            }
        }
        let [defs, uses, phi_uses] = [defs, uses, phi_uses]
            .map(|list| EntityLists::from_pairs(function.values().len(), list.iter().copied()));
        Self { defs, uses, phi_uses }
    }
}
