//! Metadata for exercises that consist only of live intervals or an interference graph.
//!
//! Such input is lowered to straight-line code with exactly those intervals or edges, so the
//! allocators and the checker need only one input representation. That code is never displayed.

use cranelift_entity::{EntityRef, SecondaryMap};
use serde::{Deserialize, Serialize};

use super::{Function, Point, Value};
use crate::support::Span;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Exercise {
    /// The positions in the interval list, ascending. Each maps to two instructions after entry.
    /// At the first, half-open ranges end and ranges start; at the second, closed ranges end.
    pub positions: Vec<u32>,
    /// The spill costs of a graph's nodes.
    pub costs: SecondaryMap<Value, Option<u64>>,
    /// The first occurrence of each value in the source.
    pub spans: SecondaryMap<Value, Span>,
    /// The precolored nodes, each with the value that represents its register.
    pub precolored: Vec<(String, Value)>,
}

impl Exercise {
    /// The index in `positions` of the position that `point` belongs to.
    pub fn get_position_index(&self, point: Point) -> usize {
        (point.inst().index().saturating_sub(1) / 2).min(self.positions.len().saturating_sub(1))
    }

    /// Whether a range that ends at `last` was written as closed.
    pub fn is_closed_end(last: Point) -> bool {
        last.inst().index().is_multiple_of(2)
    }
}

impl Function {
    /// The spill cost of `value`, if the source specifies one.
    pub fn explicit_spill_cost(&self, value: Value) -> Option<u64> {
        self.exercise.as_ref()?.costs[value]
    }

    /// For an interval list or a dump, the source's position number that corresponds to `point`.
    pub fn get_source_position(&self, point: Point) -> Option<u32> {
        match &self.exercise {
            Some(exercise) => exercise.positions.get(exercise.get_position_index(point)).copied(),
            None => self.inst_positions.get(point.inst().index()).copied(),
        }
    }
}
