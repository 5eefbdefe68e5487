//! Variable kinds: the invariants that hold for a variable after any of its defs.

use std::fmt;

use super::Random;
use crate::ir::ValueType;

/// Where in an object a pointer points. Every object has this layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PointerTarget {
    Start,
    /// Any of bytes 0 to 7. Each holds the offset of the next, cyclically, so a pointer can be
    /// advanced any number of times.
    OffsetCycle,
    /// The numbers at 8 and 16.
    NumberField,
    /// The managed pointers at 24 and 32.
    PointerField,
}

pub const OBJECT_BYTES: u32 = 40;
/// Seven steps of 1, then one of -7.
pub const CYCLE_OFFSETS: i64 = i64::from_le_bytes([1, 1, 1, 1, 1, 1, 1, (-7i8).cast_unsigned()]);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VariableKind {
    /// Any type except `Pointer`. Floats are finite and small.
    NonPointer(ValueType),
    Pointer {
        pointer_target: PointerTarget,
        nullable: bool,
    },
}

pub const WORD: VariableKind = VariableKind::NonPointer(ValueType::Word);
pub const LONG: VariableKind = VariableKind::NonPointer(ValueType::Long);
pub const SINGLE: VariableKind = VariableKind::NonPointer(ValueType::Single);
pub const DOUBLE: VariableKind = VariableKind::NonPointer(ValueType::Double);
pub const WIDE: VariableKind = VariableKind::NonPointer(ValueType::Wide);
pub const OBJECT: VariableKind = VariableKind::pointer(PointerTarget::Start);
pub const OBJECT_OR_NULL: VariableKind =
    VariableKind::Pointer { pointer_target: PointerTarget::Start, nullable: true };

/// A derived pointer must not leave its frame, since only that frame knows its base.
pub const ARGUMENT_KINDS: [VariableKind; 9] =
    [WORD, LONG, LONG, LONG, SINGLE, DOUBLE, WIDE, OBJECT, OBJECT_OR_NULL];
pub const DERIVED_POINTER_KINDS: [VariableKind; 4] = [
    VariableKind::pointer(PointerTarget::OffsetCycle),
    VariableKind::pointer(PointerTarget::NumberField),
    VariableKind::pointer(PointerTarget::PointerField),
    VariableKind::Pointer { pointer_target: PointerTarget::NumberField, nullable: true },
];

impl VariableKind {
    pub const fn pointer(pointer_target: PointerTarget) -> Self {
        VariableKind::Pointer { pointer_target, nullable: false }
    }

    pub fn value_type(self) -> ValueType {
        match self {
            VariableKind::NonPointer(value_type) => value_type,
            VariableKind::Pointer { .. } => ValueType::Pointer,
        }
    }

    pub fn letter(self) -> char {
        self.value_type().letter()
    }

    /// Whether a variable of this kind can be used where `expected` is required.
    pub fn is_assignable_to(self, expected: VariableKind) -> bool {
        match (self, expected) {
            (
                VariableKind::Pointer { pointer_target, nullable },
                VariableKind::Pointer { pointer_target: target, nullable: may_be_null },
            ) => {
                (pointer_target == target
                    || (pointer_target, target)
                        == (PointerTarget::Start, PointerTarget::OffsetCycle))
                    && (may_be_null || !nullable)
            }
            _ => self == expected || (self, expected) == (LONG, WORD),
        }
    }

    pub fn generate_literal(self, random: &mut Random) -> Option<String> {
        // A small set, so that equal constants occur often.
        let number = random.choose(&[0, 0, 1, 2, 3, 7, -1, -20, 100, 12345]);
        match self {
            WORD | LONG => Some(number.to_string()),
            SINGLE | DOUBLE => Some(format!("{}_{number}.25", self.letter())),
            VariableKind::Pointer { nullable: true, .. } => Some("0".to_owned()),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variable {
    pub number: u32,
    pub kind: VariableKind,
    pub is_reassignable: bool,
    /// If conditionally defined, the number of the word variable that is zero when it is undefined.
    pub guard_flag: Option<u32>,
}

impl fmt::Display for Variable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "%{}{}", self.kind.letter(), self.number)
    }
}
