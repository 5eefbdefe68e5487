//! Saves the callee-saved registers that a function uses, and restores them before it returns.

use crate::allocation::{Frame, Location, Move, MoveSource, Segment, SlotKind};
use crate::ir::{Function, OpcodeKind, Value};
use crate::support::lists::EntityLists;
use crate::target::{Machine, PRESERVED_BYTES, RegisterSet};

pub struct CalleeSaves {
    pub registers: RegisterSet,
    /// A `(register, slot)` pair for each of `registers`.
    save_slots: smallvec::SmallVec<(Location, Location), 8>,
}

impl CalleeSaves {
    pub fn compute(
        function: &Function,
        machine: &Machine,
        segments: &EntityLists<Value, Segment>,
        frame: &mut Frame,
    ) -> Self {
        let mut used_registers: RegisterSet =
            segments.items().iter().map(|segment| segment.register).collect();
        let (mut live_out, has_pins) = (RegisterSet::EMPTY, function.pins().next().is_some());
        function
            .clobbering_insts()
            .for_each(|(_, clobbers)| used_registers = used_registers.union(clobbers));
        for inst in function.insts().take_while(|_| has_pins) {
            // A precolored register that a return lists as live-out is not saved or restored.
            if function.opcode_kind(inst) == OpcodeKind::Return {
                let live_out_uses =
                    function.uses(inst).iter().filter(|operand| !operand.constraint.is_fixed());
                live_out = live_out.union(
                    live_out_uses.filter_map(|operand| function.precolor(operand.value)).collect(),
                );
            }
        }
        let registers = used_registers.intersection(machine.callee_saved()).difference(live_out);
        let allocate_save_slot = |register| {
            let slot = frame.add_slot(SlotKind::Saved, PRESERVED_BYTES.into());
            (Location::Register(register), Location::Slot(slot))
        };
        Self { registers, save_slots: registers.iter().map(allocate_save_slot).collect() }
    }

    pub fn stores(&self) -> impl Iterator<Item = Move> {
        self.save_slots.iter().map(|&(from, to)| Move {
            from: MoveSource::Location(from),
            to,
            value: None,
        })
    }

    pub fn reloads(&self) -> impl Iterator<Item = Move> {
        self.save_slots.iter().map(|&(to, from)| Move {
            from: MoveSource::Location(from),
            to,
            value: None,
        })
    }
}
