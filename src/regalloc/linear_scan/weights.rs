//! Spill weights: a value's uses, multiplied by ten for each enclosing loop, divided by the length
//! of its interval. LLVM's allocators and Ion rank live ranges in the same way.

use std::cell::{Cell, OnceCell};

use cranelift_entity::EntityRef;

use super::events::{ValueWeight, Weight};
use crate::analysis::Analysis;
use crate::ir::{Edge, Function, Point, Value};
use crate::support::lists::EntityLists;

/// Added to every length, in points, so that use frequency matters more than a short lifetime.
pub const LENGTH_BIAS: u64 = 200;

/// Marks an entry whose `doubled_use_frequency` counts only phi edges so far. A phi counts less than a use
/// because its input may already be in the right slot.
const UNCOMPUTED: Weight = Weight(u64::MAX);

pub struct SpillWeights<'a> {
    function: &'a Function,
    analysis: &'a Analysis,
    /// Computed lazily, since most functions and most values never need an eviction.
    table: OnceCell<Vec<Cell<ValueWeight>>>,
    /// Computed only for tracing.
    phi_edges: OnceCell<EntityLists<Value, Edge>>,
}

/// The distance from the first to the last point of `value`.
pub fn compute_length(analysis: &Analysis, value: Value) -> u64 {
    analysis.intervals.extent(value).map_or(0, |extent| extent.last.0 - extent.first.0).into()
}

impl<'a> SpillWeights<'a> {
    pub fn new(function: &'a Function, analysis: &'a Analysis) -> Self {
        Self { function, analysis, table: OnceCell::new(), phi_edges: OnceCell::new() }
    }

    #[inline]
    pub fn get(&self, value: Value) -> ValueWeight {
        let entry = &self.table.get_or_init(|| self.compute_phi_weights())[value.index()];
        if entry.get().weight == UNCOMPUTED {
            entry.set(self.compute_weight(value, entry.get().doubled_use_frequency));
        }
        entry.get()
    }

    /// The edges on which a phi takes or defines `value`.
    pub fn get_phi_edges(&self, value: Value) -> &[Edge] {
        let build_lists = || {
            let mut pairs = Vec::new();
            self.for_each_phi_operand(|value, edge| pairs.push((value, edge)));
            EntityLists::from_pairs(self.function.values().len(), pairs.into_iter())
        };
        &self.phi_edges.get_or_init(build_lists)[value]
    }

    pub fn is_pinned(&self, value: Value) -> bool {
        self.function.pin(value).is_some()
    }

    fn for_each_phi_operand(&self, mut visit: impl FnMut(Value, Edge)) {
        for (edge, result, input) in self.function.all_edge_copies() {
            for value in [input.value(), Some(result)].into_iter().flatten() {
                visit(value, edge);
            }
        }
    }

    fn compute_phi_weights(&self) -> Vec<Cell<ValueWeight>> {
        let entry = Cell::new(ValueWeight { doubled_use_frequency: 0, weight: UNCOMPUTED });
        let mut table = vec![entry; self.function.values().len()];
        self.for_each_phi_operand(|value, edge| {
            table[value.index()].get_mut().doubled_use_frequency +=
                self.analysis.flow.edge_weight(self.function.edge(edge));
        });
        table
    }

    fn compute_weight(&self, value: Value, phi_half_uses: u64) -> ValueWeight {
        let Analysis { flow, intervals, .. } = self.analysis;
        let get_frequency_at =
            |point: Point| flow.weight(self.function.get_inst_block(point.inst()));
        let uses: u64 = intervals.uses[value]
            .iter()
            .map(|use_position| get_frequency_at(use_position.point))
            .sum();
        let doubled_use_frequency = 2 * uses + phi_half_uses;
        let divisor = compute_length(self.analysis, value) + LENGTH_BIAS;
        ValueWeight {
            doubled_use_frequency,
            weight: Weight(doubled_use_frequency * Weight::ONE.0 / divisor),
        }
    }
}
