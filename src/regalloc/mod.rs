//! Register allocators. Each only assigns registers to the segments of each value; the rewrite
//! passes in [`crate::regalloc::rewrite`] assign slots and insert moves.

mod allocator;
pub mod coloring;
mod explainer;
mod feasibility;
mod options;
pub mod pins;
mod registry;
pub mod rewrite;
mod scavenger;
mod step;
mod switches;

pub use allocator::{Allocator, Capabilities, GraphCapabilities, Input, NodeOrder, Options};
pub use explainer::{Explainer, Keyword};
pub use feasibility::{AvailableRegisters, check_feasibility};
pub use options::{Coalescing, ColoringOption, ColoringOptions, SpillHeuristic, TieBreak};
pub use scavenger::Scavenger;
pub use step::Step;
use step::decision_events;
pub use switches::{MachineKind, Switch, SwitchOverrides, Switches};

use crate::allocation::Segment;
use crate::analysis::Intervals;
use crate::ir::{Function, Value};
use crate::support::lists::EntityLists;

// The registry, in the order of menus.
registry::register_allocators! {
    LinearScan => linear_scan,
    Factor => factor,
    Poletto => poletto,
    Stack => stack,
    ChaitinBriggs => chaitin_briggs,
    Irc => irc,
    Chordal => chordal,
    Dsatur => dsatur,
    Belady => belady,
}

/// Returns one segment for each precolored value that has a live range.
pub fn build_pinned_segments(
    function: &Function,
    intervals: &Intervals,
) -> impl Iterator<Item = (Value, Segment)> {
    let to_segment =
        |(value, register)| Some((value, Segment { range: intervals.extent(value)?, register }));
    function.pins().filter_map(to_segment)
}

/// The output of an allocator.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assignment {
    /// Each value's register segments, sorted and disjoint. Outside them, the value is in its slot.
    ///
    /// Code can be inserted only between instructions, so a segment starts only at an instruction's
    /// read point, at a def of the value, or at a label.
    pub segments: EntityLists<Value, Segment>,
    pub slots: SlotStrategy,
    pub stores: StoreStrategy,
    /// Whether a cycle of moves may go through a free register rather than a scratch slot.
    pub scratch_register: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SlotStrategy {
    /// Every value gets a slot, and values whose intervals are disjoint share.
    ShareAll,
    /// Like `ShareAll`, but only spilled values get a slot.
    ShareSpilled,
    /// Like `ShareSpilled`, and a phi shares its slot with non-interfering inputs.
    ShareWithPhis,
    /// A slot for each value and size, in the order of these requests.
    Unshared(Vec<(Value, u8)>),
}

/// When a value that has a slot is stored in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StoreStrategy {
    /// Each time the value is spilled.
    AtSpill,
    /// After each def if that costs less, and otherwise like `AtSpill`.
    Cheapest,
    /// After each def. The value never stays in a register between instructions.
    AtDef,
}
