//! Value types, which determine a value's register bank and stack slot pool.

use serde::{Deserialize, Serialize};

use crate::target::Bank;

/// The type of a value. QBE proof temporaries need no storage, so they are not values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ValueType {
    Word,
    Long,
    Single,
    Double,
    /// A managed pointer, which must appear in the GC maps.
    Pointer,
    /// A 16-byte value.
    Wide,
    /// Untyped contents of a machine register of any bank and size, such as a mask or one byte.
    Bits {
        bank: Bank,
        bytes: u8,
    },
}

/// A group of stack slots. Only values of one pool share a slot. The order is the packing order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SlotPool {
    Pointer,
    Scalar,
    Wide,
}

impl ValueType {
    pub fn bank(self) -> Bank {
        match self {
            ValueType::Word | ValueType::Long | ValueType::Pointer => Bank::INTEGER,
            ValueType::Single | ValueType::Double | ValueType::Wide => Bank::FLOAT,
            ValueType::Bits { bank, .. } => bank,
        }
    }

    pub fn pool(self) -> SlotPool {
        match self {
            ValueType::Pointer => SlotPool::Pointer,
            ValueType::Wide | ValueType::Bits { bytes: 9.., .. } => SlotPool::Wide,
            _ => SlotPool::Scalar,
        }
    }

    /// The size in bytes of a spill store of this type. Integers are stored as full registers.
    pub fn bytes(self) -> u8 {
        match self {
            ValueType::Single => 4,
            ValueType::Word | ValueType::Long | ValueType::Double | ValueType::Pointer => 8,
            ValueType::Wide => 16,
            ValueType::Bits { bytes, .. } => bytes,
        }
    }

    pub fn letter(self) -> char {
        match self {
            ValueType::Word => 'w',
            ValueType::Long => 'l',
            ValueType::Single => 's',
            ValueType::Double => 'd',
            ValueType::Pointer => 'p',
            ValueType::Wide => 'x',
            ValueType::Bits { .. } => 'b',
        }
    }
}

impl SlotPool {
    pub const ALL: [SlotPool; 3] = [SlotPool::Pointer, SlotPool::Scalar, SlotPool::Wide];

    pub fn name(self) -> &'static str {
        match self {
            SlotPool::Pointer => "pointer",
            SlotPool::Scalar => "scalar",
            SlotPool::Wide => "wide",
        }
    }

    /// The size of each slot, which is also its alignment.
    pub fn slot_bytes(self) -> u32 {
        match self {
            SlotPool::Pointer | SlotPool::Scalar => 8,
            SlotPool::Wide => 16,
        }
    }
}
