//! The contents of one register, stack slot or value.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::ir::ValueType;

/// Metadata beyond the bits is used only for error detection and display, never for computation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cell {
    /// `value_type` is the type of the last write. A pointer without an object is a `Number`.
    Number {
        bits: u64,
        value_type: ValueType,
    },
    Wide {
        low: u64,
        high: u64,
    },
    /// `object` and `bytes` are the base object's address and size. `address` may be out of bounds.
    Pointer {
        address: u64,
        object: u64,
        bytes: u32,
    },
    Poison(Poison),
}

/// Why a location's contents are undefined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Poison {
    Unwritten,
    Divided {
        line: u32,
    },
    Clobbered {
        line: u32,
    },
    /// The result of a call whose callee returned none.
    NoResult {
        line: u32,
    },
}

impl fmt::Display for Poison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Poison::Unwritten => write!(f, "nothing has been written there"),
            Poison::Clobbered { line } => write!(f, "the call on line {line} clobbered it"),
            Poison::Divided { line } => write!(f, "the division on line {line} clobbered it"),
            Poison::NoResult { line } => write!(f, "the call on line {line} returned no value"),
        }
    }
}

impl Cell {
    pub const UNWRITTEN: Cell = Cell::Poison(Poison::Unwritten);

    pub fn new(bits: u128, value_type: ValueType) -> Self {
        match value_type {
            ValueType::Wide => Cell::Wide { low: bits as u64, high: (bits >> 64) as u64 },
            _ => Cell::Number { bits: bits as u64, value_type },
        }
    }

    pub fn bits(self) -> Result<u128, Poison> {
        match self {
            Cell::Number { bits, .. } | Cell::Pointer { address: bits, .. } => Ok(bits.into()),
            Cell::Wide { low, high } => Ok(u128::from(high) << 64 | u128::from(low)),
            Cell::Poison(poison) => Err(poison),
        }
    }

    /// Truncates the contents to fit a location of `capacity` bytes.
    #[inline]
    pub fn truncate_to(self, capacity: u8) -> Self {
        let size = if matches!(self, Cell::Wide { .. }) { 16 } else { 8 };
        if capacity >= size {
            return self;
        }
        let value_type = match self {
            Cell::Number { value_type, .. } => value_type,
            _ => ValueType::Long,
        };
        self.bits()
            .map_or(self, |bits| Cell::new(bits & !(u128::MAX << (8 * capacity)), value_type))
    }
}
