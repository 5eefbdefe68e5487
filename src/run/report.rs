//! The report of one garbage collection.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::allocation::Slot;

/// An object's 1-based allocation number. It is stable across relocations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ObjectId(pub u64);

impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{}", self.0)
    }
}

/// Each list has at most [`crate::support::limits::MAX_REPORTED_ITEMS`] entries.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Collection {
    /// From 1.
    pub number: u64,
    /// The value of [`super::Run::steps`] after the step that collected.
    pub step: u64,
    /// The line of the safepoint.
    pub line: u32,
    /// Innermost first. Empty for a source program, which has no GC maps.
    pub frames: Vec<FrameScan>,
    pub moved: Vec<GcOutcome>,
    pub freed: Vec<GcOutcome>,
    pub moved_count: u64,
    pub freed_count: u64,
}

/// One frame's GC map, and the slot updates that it caused.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FrameScan {
    /// An index into the module's functions.
    pub function: usize,
    /// The line of the frame's current safepoint.
    pub line: u32,
    pub return_address: u32,
    /// `None` if the maps do not list the address, so that the frame has no roots.
    pub row: Option<usize>,
    /// The row of the bitmap, by word of the frame.
    pub bits: Vec<bool>,
    pub roots: Vec<Root>,
    pub derived: Vec<DerivedSlot>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Root {
    pub slot: Slot,
    pub old: u64,
    pub new: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DerivedSlot {
    pub slot: Slot,
    pub base: Slot,
    pub old: u64,
    /// The offset from the base, which the slot holds between the first pass and the third.
    pub offset: i64,
    pub new: u64,
}

/// What a collection did with an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct GcOutcome {
    pub identity: ObjectId,
    pub bytes: u32,
    pub from: u64,
    /// `None` if it was freed.
    pub to: Option<u64>,
    pub collection: u64,
    /// The line of that collection's safepoint.
    pub line: u32,
}

impl fmt::Display for GcOutcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { identity, from, collection, line, .. } = self;
        write!(f, "collection {collection}, on line {line}, ")?;
        match self.to {
            Some(to) => write!(f, "moved object {identity} from {from:#x} to {to:#x}"),
            None => write!(f, "freed object {identity} at {from:#x}, as no root led to it"),
        }
    }
}
