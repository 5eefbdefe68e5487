//! Pin directives: comments such as `# pin: %b r1`, which override the allocator.
//!
//! The parser stores each as a [`PinDirective`], because register names can be resolved only once
//! the machine is known. Allocators treat a value pinned to a register as precolored. The calling
//! convention and the checker treat it as an ordinary value.

use serde::{Deserialize, Serialize};

use super::{Function, Value};
use crate::support::Span;
use crate::target::Register;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PinDirective {
    /// `value` and `location` are unresolved names from the source.
    pub value: String,
    pub location: String,
    /// The span of the entire comment.
    pub span: Span,
}

/// The resolved location of a pinned value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum PinnedLocation {
    Register(Register),
    /// The value is in a register only at instructions that require one.
    Stack,
}

impl PinDirective {
    /// The keyword that follows the comment prefix.
    pub const MARKER: &str = "pin:";
    pub const STACK: &str = "stack";
}

impl Function {
    /// The location that a directive pins `value` to. Available only after compilation.
    pub fn find_pinned_location(&self, value: Value) -> Option<PinnedLocation> {
        self.pinned_locations.iter().find(|entry| entry.0 == value).map(|entry| entry.1)
    }

    pub fn is_pinned_to_stack(&self, value: Value) -> bool {
        self.find_pinned_location(value) == Some(PinnedLocation::Stack)
    }

    /// The applied directive that pins `value`.
    pub fn find_pin_directive(&self, value: Value) -> Option<&PinDirective> {
        self.pin_directives.get(self.pinned_locations.iter().position(|entry| entry.0 == value)?)
    }

    /// The locations of the applied [`Self::pin_directives`], in the same order.
    pub fn pinned_locations(&self) -> &[(Value, PinnedLocation)] {
        &self.pinned_locations
    }

    pub fn apply_pin(&mut self, directive: PinDirective, value: Value, location: PinnedLocation) {
        self.pin_directives.push(directive);
        self.pinned_locations.push((value, location));
        if let PinnedLocation::Register(register) = location {
            self.set_pin(value, register);
        }
    }

    /// The register that the program itself precolors `value` with, ignoring pin directives.
    pub fn precolor(&self, value: Value) -> Option<Register> {
        self.pin(value).filter(|_| self.find_pinned_location(value).is_none())
    }

    /// Finds the value called `name`. The `%` sigil is optional.
    pub fn find_value(&self, name: &str) -> Option<Value> {
        let exact_match = self.values().find(|&value| self.value_name(value) == name);
        let matches_without_sigil =
            |&value: &Value| self.value_name(value).strip_prefix('%') == Some(name);
        exact_match.or_else(|| self.values().find(matches_without_sigil))
    }
}
