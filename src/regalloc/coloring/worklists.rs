//! The worklists from which each allocator of the family declares its own.

use crate::trace::{WorklistDescriptor, WorklistId, WorklistOrder, WorklistStage};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Worklist {
    /// Fewer neighbors than registers.
    Simplify,
    /// Fewer neighbors than registers, but move-related.
    Freeze,
    Spill,
    Stack,
    Pending,
    Ordered,
    Active,
    Colored,
    Spilled,
    /// Appel's `worklistMoves` (ready to be tested) and `activeMoves` (failed a test).
    Moves,
    ActiveMoves,
}

pub const STACK: WorklistDescriptor =
    Worklist::Stack.describe("stack", "The select stack, its top first");
pub const COLORED: WorklistDescriptor =
    Worklist::Colored.describe("colored", "Nodes with a register, the latest first");
pub const SPILLED: WorklistDescriptor = Worklist::Spilled
    .describe("spilled", "Nodes that are spilled or marked for spilling, the latest first");

impl Worklist {
    pub const fn id(self) -> WorklistId {
        WorklistId(self as u8)
    }

    pub const fn describe(
        self,
        name: &'static str,
        description: &'static str,
    ) -> WorklistDescriptor {
        use Worklist::*;
        let (order, stage) = match self {
            Simplify | Freeze | Spill => (WorklistOrder::Priority, WorklistStage::First),
            Moves | ActiveMoves => (WorklistOrder::OldestFirst, WorklistStage::First),
            Pending | Ordered | Active => (WorklistOrder::OldestFirst, WorklistStage::Both),
            Stack => (WorklistOrder::NewestFirst, WorklistStage::Both),
            Colored | Spilled => (WorklistOrder::NewestFirst, WorklistStage::Second),
        };
        WorklistDescriptor { stage, ..WorklistDescriptor::new(self.id(), name, description, order) }
    }
}
