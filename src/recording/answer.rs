//! What a recording retains of an answer, beyond its allocation.

use serde::{Deserialize, Serialize};

use crate::allocation::Location;
use crate::ir::{Point, Range, Value};
use crate::regalloc::Capabilities;
use crate::regalloc::coloring::ColoringMethod;
use crate::regalloc::coloring::worklists::{COLORED, SPILLED};
use crate::trace::{LocationState, WorklistDescriptor};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AnswerData {
    /// The events reported by the external allocator. They are not verified.
    pub events: Vec<AnswerEvent>,
    /// Whether the imported allocation includes slots, moves and GC roots.
    pub has_inserted_code: bool,
    /// Whether the answer is shown as a coloring of the interference graph.
    pub is_coloring: bool,
    pub conflict: Option<LocationConflict>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AnswerEvent {
    pub value: Option<Value>,
    pub point: Option<Point>,
    pub location: LocationState,
    pub reason: String,
}

/// `location` is overwritten while it holds the live `value`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LocationConflict {
    pub value: Value,
    /// `None` for a clobber.
    pub conflicting_value: Option<Value>,
    pub location: Location,
    /// The ranges from the overwriting instruction to the use of `value`. Never empty.
    pub path: Vec<Range>,
}

impl LocationConflict {
    pub fn involves(&self, value: Value) -> bool {
        self.value == value || self.conflicting_value == Some(value)
    }

    pub fn write_point(&self) -> Point {
        self.path[0].first
    }
}

impl AnswerEvent {
    pub fn assigned_value(&self) -> Option<Value> {
        self.value.filter(|_| self.location != LocationState::Undecided)
    }
}

impl AnswerData {
    pub fn capabilities(&self) -> Capabilities {
        if self.is_coloring {
            ColoringMethod::Imported.capabilities()
        } else {
            Capabilities::INTERVALS
        }
    }

    pub fn worklists(&self) -> &'static [WorklistDescriptor] {
        if self.is_coloring { &[COLORED, SPILLED] } else { &[] }
    }
}
