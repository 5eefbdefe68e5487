//! Claims: what a sentence asserts, as data that tests check against the program and the result.
//!
//! A claim has a subject and a fact. [`ValueFact::attach_to`] and its siblings return the name of the
//! subject with the claim attached, so a sentence gets both from one expression.
//!
//! A fact is about the program, about the final allocation, or about the state *before* or *after*
//! the step that is being explained. "Later" and "next" refer to the order of the text.

use super::RegisterTieBreak;
use super::rich_text::{RichText, rich_text};
use crate::allocation::listing::MovePosition;
use crate::allocation::{Location, Move, MoveSource, Slot};
use crate::ir::{Bank, Block, Edge, Inst, Point, Range, Value};
use crate::support::text_format::format_count;
use crate::target::{Register, RegisterSet};
use crate::trace::{Fragment, MoveReason, Node};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Claim {
    Value(Value, ValueFact),
    Register(Register, RegisterFact),
    Node(Node, NodeFact),
    Block(Block, BlockFact),
    Count(u64, CountKind),
    /// The chosen row of the explanation's table has the least number in this column.
    MinInColumn(usize),
    MaxInColumn(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueFact {
    // The program.
    LiveIn(Block),
    LiveOut(Block),
    DefinedIn(Block),
    UpwardExposed(Block),
    /// A phi takes it on an edge that leaves the block.
    PhiInput(Block),
    PhiResult {
        block: Block,
        is_live: bool,
    },
    Def {
        inst: Inst,
        is_live_after: bool,
    },
    /// The instruction uses it and does not define it.
    Use {
        inst: Inst,
        is_live_after: bool,
    },
    /// The instruction both uses and defines it.
    Redefined(Inst),
    KeptAlive(Inst),
    LiveAt(Point),
    LiveBefore(Inst),
    LiveAfter(Inst),
    LiveAcross(Inst),
    /// It is live before and after the point, but not at it.
    HoleAt(Point),
    HasHole,
    /// The first and the last point at which it is live, if any.
    Extent(Option<Range>),
    StartsAt(Point),
    EndsBefore(Point),
    /// A path without a def leads from `from` to a use by `inst`, or by a phi if `inst` ends a block.
    ReachesUse {
        from: Point,
        inst: Inst,
    },
    /// No instruction needs it in a register from `from` up to, but excluding, `until`.
    NoRegisterUse {
        from: Point,
        until: Point,
    },
    /// An instruction needs it in a register at the point.
    RegisterUse(Point),
    /// Its first use in the block from `from` on, unless a def comes first.
    NextUseInBlock {
        from: Point,
        next_use: Option<Point>,
    },
    /// `inst` copies it to or from `other`.
    Copied {
        other: Value,
        inst: Inst,
    },
    /// `inst` is a two-address instruction that defines it in the register of `input`.
    ReusesInput {
        input: Value,
        inst: Inst,
    },
    /// One is the result of a phi and the other is its input.
    PhiRelated(Value),
    /// A chain of copies, phis and two-address instructions connects the two.
    SameWeb(Value),
    /// A member of its web is live before and after a call, which may itself redefine that member.
    WebCrossesCall,
    FixedOperand {
        inst: Inst,
        register: Register,
        is_def: bool,
    },
    /// It is precolored or pinned: to the register, or else to the stack.
    Pinned(Option<Register>),
    /// Whether it is a managed pointer.
    IsPointer(bool),
    /// An instruction or a phi uses or defines it at `point`, which runs `frequency` times.
    AccessFrequency {
        point: Point,
        frequency: u64,
    },
    /// A phi takes or defines it on `edge`, which runs `frequency` times.
    PhiEdgeFrequency {
        edge: Edge,
        frequency: u64,
    },
    /// Linear scan's spill weight, in the allocator's unit.
    SpillWeight(u64),

    // The step.
    /// It is in the register at the point, after the step.
    Assigned(Register, Point),
    /// It is in the register at the point, before the step.
    Occupies(Register, Point),
    /// An earlier step assigned it the register, possibly one that has been taken back.
    WasAssigned(Register),
    /// The step takes it out of the register.
    Evicted(Register),
    /// The step puts it on the stack at the point.
    SpilledAt(Point),
    /// The step spills it over the range.
    Spilled(Range),
    /// The step puts the fragment that starts at the point on a worklist.
    Requeued(Point),
    /// Its first use from `from` on that needs the register that it has before the step.
    NextUse {
        register: Register,
        from: Point,
        next_use: Option<Point>,
    },
    /// Before the step, every register conflicts with it somewhere in the range.
    NoFreeRegister(Range),

    // The final allocation.
    InRegister(Register, Point),

    HasSlot(Slot),
    /// The step's gap or edge moves it.
    Moved {
        from: MoveSource,
        to: Location,
        reason: MoveReason,
    },
    /// The code contains this move of it, or of a phi that takes it.
    InsertedMove(MovePosition, Move),
    StackOperand(Inst),
    /// The GC map of the safepoint lists its slot: as a root, or as derived from another.
    InGcMap {
        safepoint: Inst,
        is_derived: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegisterFact {
    /// Before the step, no other value has it where the fragment is live.
    FreeFor(Fragment),
    /// Every earlier register of its bank conflicts with the fragment, or every other if `is_only`.
    FirstFree {
        fragment: Fragment,
        is_only: bool,
    },
    /// No register's next use comes later, among those that the explanation lists.
    FurthestNextUse,
    /// A clobber or a precolored value takes it at the point, or at the next.
    ReservedAt(Point),
    /// The total spill weight of the values that have it where `fragment` is live. If `is_hinted`,
    /// it counts half.
    EvictionWeight {
        fragment: Fragment,
        weight: u64,
        is_hinted: bool,
    },
    /// No register has less eviction weight, and the explanation excludes those that have none.
    LeastWeight,
    /// Whether its eviction weight is below `percent` of the spill weight of `value`.
    EvictionWeightBelow {
        value: Value,
        percent: u64,
        is_less: bool,
    },
    WinsTie {
        rule: RegisterTieBreak,
        tied_registers: RegisterSet,
    },
    /// The instruction overwrites it, or reserves it for a fixed operand.
    Clobbered(Inst),
    CalleeSaved,
    /// The final code saves and restores it.
    Saved,
}

/// Facts about the interference graph before the step, unless they say otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeFact {
    Exists,
    Degree(u32),
    /// It has this degree, which is less than the number of registers.
    LowDegree(u32),
    /// It has this degree, and no node's degree is less than its number of registers.
    PotentialSpill(u32),
    /// The number of distinct registers among its neighbors.
    Saturation(u32),
    /// The number of its neighbors that are precolored or in the order.
    OrderedNeighbors(u32),
    Interferes(Node, bool),
    /// A move connects the two.
    MoveRelated(Node),
    /// The number of significant neighbors of the two together, up to the number of registers.
    BriggsCount(Node, u32),
    /// Whether each of its neighbors has low degree or interferes with the other node.
    GeorgeTest(Node, bool),
    /// It has `register`, which `node` therefore cannot have.
    Blocks {
        node: Node,
        register: Register,
    },
    /// A machine constraint or a precolored neighbor keeps it out of the register.
    Forbidden(Register),
    /// It has the register after the step.
    Colored(Register),
    /// Its neighbors leave it no register.
    NoFreeRegister,
    /// It is spilled or marked for spilling, after the step.
    Spilled,
    EndsAt(Point),
    /// No interval that blocks a register ends later, among those that the explanation lists.
    EndsLast,
    /// The number of SSA versions that the step splits it into.
    Versions(u32),
    /// `None` is infinite.
    SpillCost(Option<u64>),
    /// The number of instructions in its live range.
    Length(u32),
    /// No node in the graph is a better potential spill, and it wins every tie.
    BestSpillCandidate,
    /// It precedes the other node in the tie-breaking order.
    WinsTie(Node),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlockFact {
    SuccessorOf(Block),
    /// The liveness analysis has not visited it before the step.
    Unvisited,
    /// The liveness analysis visits it again after the step.
    Revisited,
    SuccessorCount(usize),
    PredecessorCount(usize),
}

/// What a number counts. Without a bank, it counts the values of every bank.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CountKind {
    LiveAt(Option<Bank>, Point),
    LiveAcross(Option<Bank>, Inst),
    /// The nodes that are live at the point, or also just before it if `is_across`.
    LiveNodes {
        bank: Option<Bank>,
        point: Point,
        is_across: bool,
    },
    Registers(Bank),
    PreservedRegisters(Option<Bank>, Inst),
    /// The values that are live somewhere.
    Intervals,
    /// The intervals of values that are not precolored.
    NonPrecoloredIntervals,
    LivenessRounds,
    ColoringRounds,
    GraphNodes,
    SpilledValues,
    SpillSlots,
    EdgeMoves(Edge),
    MemoryCost,
    GcMapPointers(Inst),
    GcMaps,
}

impl ValueFact {
    /// Returns the name of `value`, which claims this fact about it.
    pub fn attach_to(self, value: Value) -> RichText {
        rich_text![value, Claim::Value(value, self)]
    }
}

impl RegisterFact {
    pub fn attach_to(self, register: Register) -> RichText {
        rich_text![register, Claim::Register(register, self)]
    }
}

impl BlockFact {
    pub fn attach_to(self, block: Block) -> RichText {
        rich_text![block, Claim::Block(block, self)]
    }
}

impl CountKind {
    /// Returns text such as "3 registers", which claims that the count of this kind is `count`.
    pub fn format(self, count: usize, noun: &str) -> RichText {
        rich_text![format_count(count, noun), Claim::Count(count as u64, self)]
    }
}
