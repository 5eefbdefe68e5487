//! The result type that every allocator produces and the checker verifies.

pub mod gc_map;
pub mod listing;
mod slots;
mod stats;

use serde::{Deserialize, Serialize};

pub use gc_map::GcMaps;
pub use slots::{Frame, Slot, SlotData, SlotKind, WORD_BYTES};
pub use stats::Stats;

use crate::ir::{Constant, Edge, Inst, Point, Range, Value};
use crate::support::lists::EntityLists;
use crate::target::{Register, RegisterSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Location {
    Register(Register),
    Slot(Slot),
}

impl Location {
    pub fn register(self) -> Option<Register> {
        match self {
            Location::Register(register) => Some(register),
            Location::Slot(_) => None,
        }
    }

    pub fn slot(self) -> Option<Slot> {
        match self {
            Location::Register(_) => None,
            Location::Slot(slot) => Some(slot),
        }
    }
}

/// What a move reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum MoveSource {
    Location(Location),
    Constant(Constant),
}

impl MoveSource {
    pub fn location(self) -> Option<Location> {
        match self {
            MoveSource::Location(location) => Some(location),
            MoveSource::Constant(_) => None,
        }
    }
}

/// An inserted instruction. It never goes from a slot to a slot or from one bank to the other, and
/// it transfers as many bytes as its slot has, or a whole register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Move {
    pub from: MoveSource,
    pub to: Location,
    /// The value being moved, if known. For display only: the checker and interpreter ignore it.
    pub value: Option<Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MoveKind {
    Store,
    Reload,
    Copy,
    /// A phi's constant goes into a register.
    Constant,
}

impl Move {
    pub fn kind(self) -> MoveKind {
        match (self.from, self.to) {
            (_, Location::Slot(_)) => MoveKind::Store,
            (MoveSource::Location(Location::Slot(_)), _) => MoveKind::Reload,
            (MoveSource::Location(Location::Register(_)), _) => MoveKind::Copy,
            (MoveSource::Constant(_), _) => MoveKind::Constant,
        }
    }
}

/// A range in which a value, wherever it is live, is in one register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Segment {
    pub range: Range,
    pub register: Register,
}

/// The allocation of one prepared function.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Allocation {
    /// The location of each of [`crate::ir::Function::operands`]. Keep-alive uses and the operands
    /// of phis have none.
    pub operands: Vec<Option<Location>>,
    /// The moves that run, in order, just before each instruction. The entry has none.
    pub moves_before: EntityLists<Inst, Move>,
    /// The moves that need a block of their own on an edge. They run before the target's phis
    /// rename anything; the phis themselves emit no code.
    pub edge_moves: EntityLists<Edge, Move>,
    pub frame: Frame,
    pub gc_maps: GcMaps,
    /// Each value's segments, in order. Outside them the value is in its spill slot. For display
    /// only: the checker and interpreter ignore it.
    pub segments: EntityLists<Value, Segment>,
}

impl Allocation {
    /// The register of the segment of `value` that contains `point`.
    pub fn find_register(&self, value: Value, point: Point) -> Option<Register> {
        let segments = &self.segments[value];
        let indexes = Range::at(point).find_overlapping(segments, |segment| segment.range);
        Some(segments[indexes].first()?.register)
    }

    /// The callee-saved registers that the function saves.
    pub fn collect_saved_registers(&self) -> RegisterSet {
        let saves =
            self.moves_before.items().iter().filter(|&&mov| self.frame.is_callee_save_move(mov));
        saves.filter_map(|mov| mov.from.location()?.register()).collect()
    }
}
