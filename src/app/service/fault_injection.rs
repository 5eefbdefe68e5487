//! Faults that the user injects into a correct allocation to observe their effect.

use serde::{Deserialize, Serialize};

use crate::allocation::Location;
use crate::allocation::gc_map::Decoder;
use crate::pipeline::Compiled;
use crate::replay::{GcMapBit, Recording};
use crate::target::Register;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum InjectedFault {
    FlipBit(GcMapBit),
    /// `operand` is an index into the function's operands.
    SetRegister {
        operand: usize,
        register: Register,
    },
}

impl InjectedFault {
    /// Adds this fault to `faults`, or removes it if it is present. A `SetRegister` replaces any
    /// earlier one for the same operand.
    pub fn toggle_in_list(self, faults: &mut Vec<InjectedFault>) {
        let was_present = faults.contains(&self);
        faults.retain(|&other| match (self, other) {
            (
                InjectedFault::SetRegister { operand: a, .. },
                InjectedFault::SetRegister { operand: b, .. },
            ) => a != b,
            _ => other != self,
        });
        faults.extend((!was_present).then_some(self));
    }

    /// Does nothing if the bit, operand or register does not exist, as in an outdated link.
    pub fn apply(self, Compiled { allocation, machine, .. }: &mut Compiled) {
        match self {
            InjectedFault::FlipBit(GcMapBit { row, word }) => {
                let bytes = &mut allocation.gc_maps.bytes;
                let Ok(Decoder { layout, fields, .. }) = Decoder::new(bytes) else { return };
                if row < layout.site_count && word < layout.root_slot_count {
                    let (byte, bit) = layout.compute_bit_position(row, word);
                    bytes[fields.bitmap.start + byte] ^= 1 << bit;
                }
            }
            InjectedFault::SetRegister { operand, register } => {
                if let Some(Some(location)) = allocation.operands.get_mut(operand)
                    && machine.has_register(register)
                {
                    *location = Location::Register(register);
                }
            }
        }
    }
}

/// Applies `faults` to the allocation and reruns the checker.
pub fn inject_faults(mut recording: Recording, faults: &[InjectedFault]) -> Recording {
    if !faults.is_empty() {
        faults.iter().for_each(|fault| fault.apply(&mut recording.compiled));
        recording.verdict = recording.compiled.check();
    }
    recording
}
