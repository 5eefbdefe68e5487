//! Maps each location, value and pointer base to the key of its cell.
//!
//! Most values are *local*: each use follows a def in the same block. They are irrelevant to other
//! blocks, so they are excluded from the states that are propagated along edges.

use cranelift_entity::EntityRef;

use super::CheckContext;
use crate::allocation::Location;
use crate::ir::{Block, Value, ValueType};
use crate::target::Register;

/// A location, value or pointer base whose symbol is tracked.
#[derive(Clone, Copy)]
pub enum CellId {
    Location(Location),
    Value(Value),
    /// The start of the object that a pointer points into.
    BaseOf(Value),
}

pub enum Key {
    InState(usize),
    /// Has one cell for each of its units, whose indexes are the keys.
    Register(Register),
    Local(Value),
}

const LOCAL_KEY: u32 = 0;

pub struct KeyMap {
    /// The key of each value. The base of a pointer has the following key.
    value_keys: Vec<u32>,
    /// One more than the highest key.
    pub count: usize,
    first_slot_key: usize,
}

impl KeyMap {
    pub fn new(context: CheckContext) -> Self {
        let function = context.function;
        let mut is_global = vec![false; function.values().len()];
        let mut def_blocks: Vec<Option<Block>> = vec![None; function.values().len()];
        for block in function.blocks() {
            let mut record_use = |value: Value, def_blocks: &[Option<Block>]| {
                is_global[value.index()] |= def_blocks[value.index()] != Some(block);
            };
            for inst in function.block_insts(block) {
                function
                    .uses(inst)
                    .iter()
                    .for_each(|operand| record_use(operand.value, &def_blocks));
                function
                    .defs(inst)
                    .iter()
                    .for_each(|operand| def_blocks[operand.value.index()] = Some(block));
            }
            let inputs = function.outgoing_copies(block).iter().filter_map(|copy| copy.2.value());
            inputs.for_each(|value| record_use(value, &def_blocks));
        }
        // A phi is defined on an edge, before the predecessor's other edges read their inputs.
        function.all_phis().for_each(|(_, result)| is_global[result.index()] = true);

        // A def of part of a value reads the rest.
        for &inst in function.insts_with_operand_constraints() {
            for index in function.inst(inst).def_indexes() {
                if function.find_sub_register_range(index).is_some() {
                    is_global[function.operands()[index].value.index()] = true;
                }
            }
        }

        let first_slot_key = context.machine.unit_count();
        let mut count = first_slot_key + context.allocation.frame.slots.len();
        let mut allocate_key = |value: Value| {
            let is_pointer = function.value_type(value) == ValueType::Pointer;
            let cell_count =
                usize::from(is_pointer) + usize::from(is_pointer || is_global[value.index()]);
            count += cell_count;
            if cell_count == 0 { LOCAL_KEY } else { (count - cell_count) as u32 }
        };
        Self {
            value_keys: function.values().map(&mut allocate_key).collect(),
            count,
            first_slot_key,
        }
    }

    #[inline]
    pub fn get(&self, owner: CellId) -> Key {
        Key::InState(match owner {
            CellId::Location(Location::Register(register)) => return Key::Register(register),
            CellId::Location(Location::Slot(slot)) => self.first_slot_key + slot.index(),
            CellId::Value(value) => match self.value_keys[value.index()] {
                LOCAL_KEY => return Key::Local(value),
                key => key as usize,
            },
            CellId::BaseOf(pointer) => self.value_keys[pointer.index()] as usize + 1,
        })
    }
}
