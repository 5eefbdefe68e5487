//! The neutral vocabulary of the allocation phase. Every allocator describes what it does in these
//! terms, and [`super::TraceIndex`] needs nothing else.

use serde::{Deserialize, Serialize};

use crate::ir::{Inst, Point, Range, Value, id};
use crate::target::Register;

/// A change to the allocator's state. No action is final: where two concern the same point of a
/// value, the later one holds. Every value starts undecided.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Action {
    Assign(Fragment, Register),
    /// Takes back the assignments and spills within the fragment, which is undecided again.
    Unassign(Fragment),
    /// Splits off the fragment, which is undecided until an action of its own.
    Split(Fragment),
    Spill(Fragment),
    /// Whatever is undecided up to this point, for any value, is in its slot.
    SpillUndecidedThrough(Point),
    /// An item is on at most one worklist, so this also removes it from its previous one.
    Enqueue(WorklistId, WorklistEntry),
    Dequeue(Item),
    /// Marks a value that the step concerns. The default is the values that it assigns or spills.
    Focus(Value),
    /// Takes back every assignment and empties every worklist. Spills remain.
    Restart,
}

/// A value over a range of points, which may include lifetime holes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Fragment {
    pub range: Range,
    pub value: Value,
}

/// Where a value is, as far as it has been decided.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum LocationState {
    Undecided,
    Register(Register),
    Stack,
    /// The value is rematerialized at its uses.
    Constant,
    /// The source of an imported allocation gives no location.
    Unknown,
}

/// The part of the program that a decision concerns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Position {
    Point(Point),
    /// The values that are live across the instruction.
    LiveThrough(Inst),
    /// The uses and defs of the instruction.
    Operands(Inst),
}

id! {
    /// A node of an interference graph.
    Node, "node"
}

/// A copy, or one input of a phi. It emits no code if both sides get the same register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct MoveEdge {
    pub to: Node,
    pub from: Node,
    /// The copy, or the label of the phi.
    pub point: Point,
}

/// What a worklist can contain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Item {
    Fragment(Fragment),
    Inst(Inst),
    Node(Node),
    /// The index distinguishes equal edges.
    Move(u32, MoveEdge),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WorklistEntry {
    pub item: Item,
    /// The sort key under [`WorklistOrder::Priority`].
    pub priority: u64,
    /// Shown beside the item.
    pub register: Option<Register>,
    /// The point at which the item is needed again, shown beside it.
    pub resume_point: Option<Point>,
}

/// Identifies a worklist among those of one allocator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WorklistId(pub u8);

#[derive(Clone, Copy, Debug)]
pub struct WorklistDescriptor {
    pub id: WorklistId,
    /// One lower-case word, which is stable across releases.
    pub name: &'static str,
    /// The word that the page shows. The default is `name`.
    pub title: &'static str,
    pub description: &'static str,
    pub order: WorklistOrder,
    pub stage: WorklistStage,
    /// The number of entries that a view shows.
    pub max_visible: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WorklistOrder {
    OldestFirst,
    NewestFirst,
    /// By ascending [`WorklistEntry::priority`], and then by item.
    Priority,
}

/// When a worklist is shown, for an allocator that works in two stages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WorklistStage {
    Both,
    /// While any worklist of the first stage has an entry.
    First,
    /// After that, or as soon as it has an entry itself.
    Second,
}

impl Action {
    /// The fragment whose location this action sets, and that location.
    pub fn to_location_update(self) -> Option<(Fragment, LocationState)> {
        match self {
            Action::Assign(fragment, register) => {
                Some((fragment, LocationState::Register(register)))
            }
            Action::Spill(fragment) => Some((fragment, LocationState::Stack)),
            Action::Unassign(fragment) | Action::Split(fragment) => {
                Some((fragment, LocationState::Undecided))
            }
            _ => None,
        }
    }
}

impl Fragment {
    pub fn new(value: Value, first: Point, last: Point) -> Self {
        Self { range: Range::new(first, last), value }
    }
}

impl Position {
    pub fn point(self) -> Point {
        match self {
            Position::Point(point) => point,
            Position::LiveThrough(inst) | Position::Operands(inst) => Point::at(inst),
        }
    }
}

impl WorklistEntry {
    pub fn new(item: Item) -> Self {
        Self { item, priority: 0, register: None, resume_point: None }
    }
}

impl WorklistDescriptor {
    pub const fn new(
        id: WorklistId,
        name: &'static str,
        description: &'static str,
        order: WorklistOrder,
    ) -> Self {
        Self {
            id,
            name,
            title: name,
            description,
            order,
            stage: WorklistStage::Both,
            max_visible: 12,
        }
    }
}
