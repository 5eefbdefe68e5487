//! The rules that decide between equally good registers.

use serde::{Deserialize, Serialize};

use super::RegisterFact;
use super::rich_text::{RichText, TextList, rich_text};
use crate::target::{Register, RegisterSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum RegisterTieBreak {
    FirstRegister,
    /// Linear scan prefers a register without a conflicting interval, and of those the last.
    LastEmptyRegister,
    /// Then one without an active interval, whose newest conflicting interval is the oldest.
    InactiveLongest,
    /// Then the one whose interval is the oldest in the active set.
    ActiveLongest,
}

impl RegisterTieBreak {
    /// Returns a sentence with a leading space, or `None` if `tied_registers` is empty.
    pub fn explain(self, winner: Register, tied_registers: RegisterSet) -> Option<RichText> {
        let names = TextList::non_empty(tied_registers.iter())?;
        let rule = match self {
            Self::FirstRegister => "the first register",
            Self::LastEmptyRegister => "the last register that needs no eviction",
            Self::InactiveLongest => {
                "a register with only inactive intervals, the longest inactive first"
            }
            Self::ActiveLongest => "the interval that has been active the longest",
        };
        let name = RegisterFact::WinsTie { rule: self, tied_registers }.attach_to(winner);
        Some(rich_text![" ", name, " ties with ", &names, ", and a tie goes to ", rule, "."])
    }
}
