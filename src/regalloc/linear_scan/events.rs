//! The reasons and decision events of linear scan.

use serde::{Deserialize, Serialize};

use crate::explain::RegisterTieBreak;
use crate::ir::{Edge, Inst, Point, Value};
use crate::target::{Register, RegisterSet};
use crate::trace::Fragment;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Reason {
    /// A precolored value is assigned its register before the scan starts.
    Pinned {
        fragment: Fragment,
        register: Register,
    },
    /// Advancing to this point moved an interval between the active and inactive sets.
    PositionAdvanced(Point),
    Assigned {
        fragment: Fragment,
        register: Register,
        reason: AssignReason,
    },
    /// No register was free, and `fragment` lost to the assigned intervals, so it starts on the stack.
    SpilledUntilUse {
        fragment: Fragment,
        first_use: Point,
    },
    /// A clobber site spilled the intervals whose registers it does not preserve.
    SpilledAtClobber(Inst),
    /// The registers that are in use across a collector call are saved around it.
    SavedAroundCall(Inst),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum DecisionEvent {
    /// The fragment was popped from the unhandled queue and is now the current interval.
    Dequeued(Fragment),
    Queued(Fragment, SplitReason),
    /// The interval ended and moved to the handled set.
    Expired {
        fragment: Fragment,
        register: Register,
    },
    /// The interval entered a lifetime hole, or passed from one to the next, and is inactive.
    Deactivated {
        fragment: Fragment,
        register: Register,
        next_range_start: Point,
    },
    Reactivated {
        fragment: Fragment,
        register: Register,
    },
    /// The interval was evicted. It stays in its register through `assigned_until`.
    Evicted {
        fragment: Fragment,
        register: Register,
        assigned_until: Option<Point>,
    },
    /// `register` has no active interval, but the inactive `conflicting` needs it from `point`.
    FreeUntil {
        register: Register,
        conflicting: Value,
        point: Point,
    },
    /// The current interval intersects a fixed interval.
    FixedConflict(FixedConflict),
    /// Assigning `register` to the current interval can eliminate a move that runs `frequency` times.
    Hint {
        register: Register,
        frequency: u32,
        source: HintSource,
    },
    /// A move that connects the current interval with its web.
    WebMove(HintedMove),
    /// A hint chose among the registers that stay free equally long.
    TieBrokenByHint(AssignReason),
    /// `register` is next needed at `point`: by `occupant`, or else by a fixed interval.
    NextUse {
        register: Register,
        occupant: Option<Value>,
        point: Point,
    },
    /// Next uses were compared with the current interval's `first_use`.
    NextUsesCompared {
        first_use: Point,
        tie_break: RegisterTieBreak,
    },
    /// Starts a comparison of spill weights, which the decision events below describe up to the
    /// next one.
    WeightsCompared {
        /// If set, some register is free for a prefix of the current interval.
        avoids_split: bool,
        /// The eviction weight of this register counts half.
        hint: Option<(AssignReason, Register)>,
    },
    /// The register is no candidate, because its active interval needs it at the scan position.
    InUse(Register, Value),
    /// The total weight of the intervals to evict from the register.
    EvictionWeight(Register, Weight),
    /// The weight of a victim of the preceding `EvictionWeight`, or else of the current interval.
    ValueWeight(Value, ValueWeight),
    /// A phi edge that adds to the preceding `ValueWeight`.
    PhiEdge(Edge),
    /// `value` is saved from `register` around this step's instruction.
    Saved {
        value: Value,
        register: Register,
    },
}

/// Spill weight: a value's uses per instruction of its lifetime, in millionths.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Weight(pub u64);

impl Weight {
    pub const ONE: Weight = Weight(1_000_000);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ValueWeight {
    /// The dividend of `weight`: two for each executed use position, and one for each phi edge.
    pub doubled_use_frequency: u64,
    pub weight: Weight,
}

/// The move that a hint can eliminate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum HintSource {
    /// A move between the current interval and the previous fragment of its value.
    PreviousFragment,
    Move(HintedMove),
    /// A move to or from the fixed register of an operand.
    FixedOperand(Inst),
}

/// A copy, a two-address instruction or a phi that connects the current interval with `other`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct HintedMove {
    pub other: Value,
    /// Whether `other` is the destination of the move rather than its source.
    pub is_outgoing: bool,
    pub is_phi: bool,
    /// For a phi, the end of the predecessor if `is_outgoing`, and otherwise the phi's label.
    pub point: Point,
}

/// An intersection at `point` with a fixed interval, which cannot be evicted from `registers`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FixedConflict {
    pub registers: RegisterSet,
    pub point: Point,
    /// The precolored value that is live at `point`, or `None` for a clobber.
    pub pinned: Option<Value>,
}

/// Why an interval was assigned its register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum AssignReason {
    /// The register stays free the longest, and for the whole interval.
    Free,
    /// The register is free and was assigned to this move-related value.
    Hint(Value),
    /// The register is free, and this instruction defines or uses the value in it.
    Fixed(Inst),
    /// The register is free and was most recently assigned to this value of the same web.
    Web(Value),
    /// The register is free, and this instruction defines or uses this value of the same web in it.
    WebFixed(Value, Inst),
    /// The register is free and callee-saved, and another value of the web is live across a call.
    WebCrossesCall,
    /// Only inactive intervals conflicted. The next range of each starts with a def, so it can
    /// continue in another register without a move.
    EvictingInactive,
    /// The register stays free the longest, but not until the end of the interval.
    PartlyFree,
    /// The intervals assigned to the register have the furthest next use.
    Evicting,
    /// Like `Evicting`, but the interval is split and releases the register before that use.
    EvictingUntilNextUse,
    /// The intervals assigned to the register have the lowest spill weight.
    EvictingLowestWeight,
}

/// How the start position of a split child was chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SplitReason {
    AtUse,
    /// Before the loop that contains its next use.
    AtLoop,
    /// At a label that every edge reaches with the value still in a register.
    AtLabel,
    /// Directly after the earlier fragment, so that it may move to another register.
    AtSplit,
    /// At the end of its lifetime hole, so that it may be assigned another register.
    AfterHole,
}

impl AssignReason {
    /// Whether no register was free, and the furthest next use decided.
    pub fn is_next_use_eviction(self) -> bool {
        matches!(self, AssignReason::Evicting | AssignReason::EvictingUntilNextUse)
    }
}
