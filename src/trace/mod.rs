//! The record of a run: each decision, the rule that applied and the rejected candidates.
//!
//! A *step* is a [`StepEvent`] and the [`DetailEvent`]s that precede it. The passes that all
//! allocators share have events of their own. An allocator's step consists of neutral [`Action`]s,
//! which say what changed, and of a reason and decision events of the allocator's own types, which
//! say why. Events contain no text.

mod action;
mod index;
mod overrides;
mod sink;

use serde::{Deserialize, Serialize};

pub use action::{
    Action, Fragment, Item, LocationState, MoveEdge, Node, Position, WorklistDescriptor,
    WorklistEntry, WorklistId, WorklistOrder, WorklistStage,
};
pub use index::{LocationHistory, TraceIndex, WorklistHistory, partition_by_segments};
pub use overrides::{Override, OverrideChoice};
pub use sink::{EventSink, Payload, Trace, Untraced};

use crate::allocation::{Location, Move, MoveSource, Slot};
use crate::ir::{Block, Edge, Inst, Point, Value};
use crate::target::{Register, RegisterSet};

/// The phases of a run, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Phase {
    Liveness,
    Intervals,
    /// Empty unless the allocator colors the graph of a program.
    Interference,
    Allocate,
    Slots,
    Resolve,
    Maps,
    Result,
}

/// The index of a value set in [`crate::analysis::Liveness`], which retains every computed set.
/// Sets are not interned, so different indices can denote equal sets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LiveSet(pub(crate) u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum StepEvent {
    /// The visit that the next [`Self::BlockVisited`] ends has computed the set before this
    /// instruction. A replay derives that set.
    InstVisited(Inst),
    /// The sets of `block` were computed from its successors'.
    BlockVisited {
        block: Block,
        round: u32,
        live_in: LiveSet,
        live_out: LiveSet,
    },
    LivenessConverged {
        rounds: u32,
    },

    /// The backward walk that builds intervals reached the end of a block, an instruction or phis.
    BlockEndScanned(Block),
    InstScanned(Inst),
    PhisScanned(Block),
    IntervalsBuilt,

    /// The interference graph got the edges of the instruction that reads at this point, or of the
    /// phis at this label.
    DefsScanned(Point),

    /// A step of an allocator. Only that allocator can decode `reason`.
    Decision {
        position: Option<Position>,
        reason: Payload,
    },
    /// The event with this index in an allocation that was made elsewhere.
    Imported {
        index: u32,
        point: Option<Point>,
    },
    /// The locations are final.
    AllocationFinished,

    SlotAssigned {
        value: Value,
        slot: Slot,
        shared: bool,
    },
    SlotsPacked,

    GapResolved(Inst),
    EdgeResolved {
        edge: Edge,
        site: EdgeSite,
    },
    ResolutionFinished,

    GcMapBuilt {
        safepoint: Inst,
        return_address: u32,
    },
    GcMapsEncoded,

    /// The summary that ends the recording of an algorithm.
    Finished,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum DetailEvent {
    /// Evidence for a decision, such as a rejected candidate. Only its allocator can decode it.
    DecisionEvent(Payload),
    /// The decision can give the value any of these registers.
    RegisterOverrideCandidates(Value, RegisterSet),
    /// The decision can spill the value.
    SpillOverrideCandidate(Value),

    /// This step's value shares the slot of this value, to which phis connect it.
    SlotCoalesced(Value),

    /// One of the parallel moves that a gap or an edge requires.
    MoveRequired {
        value: Value,
        from: MoveSource,
        to: Location,
        reason: MoveReason,
    },
    /// These callee-saved registers are saved or restored.
    RegistersSaved(RegisterSet),
    RegistersRestored(RegisterSet),
    CycleBroken {
        temporary: Location,
    },
    /// A slot-to-slot move went through `temporary`, whose previous content was saved if `scavenged`.
    SlotToSlotMove {
        temporary: Register,
        scavenged: bool,
    },
    MoveEmitted(Move),

    /// A pointer that is live across this step's safepoint.
    Root(Value),
}

/// Why a move is needed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum MoveReason {
    /// The value has different locations before and after the gap or edge.
    LocationChange,
    /// The value is stored to its slot after each def, so that a later spill needs no store.
    StoreAtDef,
    Phi,
    /// The previous instruction defines the value in a fixed location.
    FixedDef,
    /// The next instruction uses the value in a fixed location.
    FixedUse,
    /// The next instruction overwrites this input with its result.
    ReusedInput,
}

/// The insertion point for the moves of an edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum EdgeSite {
    EndOfSource,
    StartOfTarget,
    SplitEdge,
}

impl Phase {
    pub const ALL: [Phase; 8] = [
        Phase::Liveness,
        Phase::Intervals,
        Phase::Interference,
        Phase::Allocate,
        Phase::Slots,
        Phase::Resolve,
        Phase::Maps,
        Phase::Result,
    ];

    /// The spelling in URLs and on the command line.
    pub fn name(self) -> &'static str {
        ["liveness", "intervals", "interference", "allocate", "slots", "resolve", "maps", "result"]
            [self as usize]
    }

    pub fn title(self) -> &'static str {
        [
            "Liveness",
            "Intervals",
            "Build graph",
            "Allocate",
            "Slots",
            "Resolve",
            "GC maps",
            "Result",
        ][self as usize]
    }
}

impl StepEvent {
    /// The position of a step of the allocation phase.
    pub fn position(self) -> Option<Position> {
        match self {
            StepEvent::Decision { position, .. } => position,
            StepEvent::Imported { point, .. } => point.map(Position::Point),
            _ => None,
        }
    }

    pub fn phase(self) -> Phase {
        use StepEvent::*;
        match self {
            InstVisited(_) | BlockVisited { .. } | LivenessConverged { .. } => Phase::Liveness,
            BlockEndScanned(_) | InstScanned(_) | PhisScanned(_) | IntervalsBuilt => {
                Phase::Intervals
            }
            DefsScanned(_) => Phase::Interference,
            Decision { .. } | Imported { .. } | AllocationFinished => Phase::Allocate,
            SlotAssigned { .. } | SlotsPacked => Phase::Slots,
            GapResolved(_) | EdgeResolved { .. } | ResolutionFinished => Phase::Resolve,
            GcMapBuilt { .. } | GcMapsEncoded => Phase::Maps,
            Finished => Phase::Result,
        }
    }
}
