//! The registers that hold live values at block boundaries. Needed only to find a scratch register
//! for a move cycle or a slot-to-slot move.

use cranelift_entity::EntityRef;

use crate::allocation::Segment;
use crate::analysis::Intervals;
use crate::ir::{Edge, Function, Value};
use crate::support::lists::EntityLists;
use crate::target::RegisterSet;

/// For each edge, the registers that are live at either endpoint.
pub struct LiveRegisters(Vec<RegisterSet>);

impl LiveRegisters {
    pub fn compute(
        function: &Function,
        intervals: &Intervals,
        segments: &EntityLists<Value, Segment>,
    ) -> Self {
        let mut registers = vec![RegisterSet::EMPTY; function.edges().len()];
        for (value, segment) in segments.pairs() {
            let live_ranges = intervals.find_overlapping_ranges(value, segment.range).iter();
            for overlap in live_ranges.filter_map(|range| range.intersect(segment.range)) {
                let incoming_edges = function.find_edges_entering(overlap).iter().copied();
                let edges = incoming_edges.chain(function.find_edges_leaving(overlap));
                edges.for_each(|edge| registers[edge.index()].insert(segment.register));
            }
        }
        Self(registers)
    }

    pub fn get_registers_on_edge(&self, edge: Edge) -> RegisterSet {
        self.0[edge.index()]
    }
}
