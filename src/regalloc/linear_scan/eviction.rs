//! Eviction by spill weight, for loops and callee-saved registers, where next-use distance is a
//! poor heuristic.

use std::hint::select_unpredictable;

use super::events::{AssignReason, DecisionEvent, Weight};
use super::interval::Interval;
use super::registers::RegisterState;
use super::scan::LinearScan;
use super::weights::SpillWeights;
use crate::explain::MAX_LISTED_TERMS;
use crate::ir::{Point, Value};
use crate::target::{Register, RegisterSet};
use crate::trace::EventSink;

/// Only this many conflicting inactive intervals are weighed, since there can be thousands.
const MAX_WEIGHED_CONFLICTS: usize = 8;

/// An interval that can start on the stack must weigh this many times more than its victims,
/// because an eviction also causes reloads on the surrounding edges.
pub const MIN_EVICTION_WEIGHT_RATIO: u64 = 2;

/// To avoid a split, an interval evicts victims of up to this percentage of its own weight.
pub const MAX_VICTIM_WEIGHT_PERCENT: u64 = 143;

/// A register, and the total weight of the intervals that would be evicted from it.
#[derive(Clone, Copy)]
struct EvictionCandidate {
    register: Register,
    weight: Weight,
    is_hinted: bool,
}

/// The candidate registers, and the one among them that would eliminate a move.
#[derive(Clone, Copy)]
struct CandidateSet {
    available: RegisterSet,
    hint: Option<(AssignReason, Register)>,
}

impl EvictionCandidate {
    /// Twice the weight, unless the register is hinted, which justifies a heavier victim.
    fn cost(self) -> u64 {
        self.weight.0 * if self.is_hinted { 1 } else { 2 }
    }
}

impl<'a, S: EventSink> LinearScan<'a, S> {
    /// Called when a register is free for only a prefix of `current`. Evicts if the victims'
    /// weight is low enough, which avoids the moves around a split.
    pub fn try_evict_to_avoid_split(&mut self, current: Interval<'a>) -> bool {
        let Some((current_weight, best_candidate, candidates)) =
            self.find_cheapest_eviction(&current, current.end())
        else {
            return false;
        };
        self.trace_weights(&current, candidates, true);
        if 100 * best_candidate.cost() >= MAX_VICTIM_WEIGHT_PERCENT * 2 * current_weight.0 {
            return false;
        }
        self.evict_conflicts(current, best_candidate.register);
        self.assign(current, best_candidate.register, AssignReason::EvictingLowestWeight);
        true
    }

    /// Called when no register is free. Spills `current` until its first use if that is possible
    /// and its weight is low, and otherwise evicts.
    pub fn try_allocate_by_weight(&mut self, current: Interval<'a>) -> bool {
        let start = current.start();
        let Some((current_weight, best_candidate, candidates)) =
            self.find_cheapest_eviction(&current, current.compute_min_assignment_end())
        else {
            return false;
        };
        self.trace_weights(&current, candidates, false);
        let first_use = self
            .splitter
            .find_first_use(&current)
            .map_or(Point::MAX, |use_position| use_position.point);
        if first_use > start
            && 2 * current_weight.0 <= MIN_EVICTION_WEIGHT_RATIO * best_candidate.cost()
        {
            self.spill_until_use(current, first_use);
            return true;
        }
        self.evict_and_assign(current, best_candidate.register, AssignReason::EvictingLowestWeight);
        true
    }

    /// Gives `register` to `current` up to its first fixed conflict, and evicts what is in the way.
    #[inline]
    pub fn evict_and_assign(
        &mut self,
        current: Interval<'a>,
        register: Register,
        reason: AssignReason,
    ) {
        let limit = self.registers.limits.end(register);
        let current =
            if limit == Point::MAX { current } else { self.split_at_limit(current, limit) };
        self.evict_conflicts(current, register);
        self.assign(current, register, reason);
    }

    /// The registers that `current` can keep through `point`, if their intervals are evicted.
    #[inline]
    pub fn find_evictable_registers(
        &mut self,
        current: &Interval<'a>,
        point: Point,
    ) -> RegisterSet {
        let mut available = self.machine.bank(current.value_type.bank());
        for limit in self.registers.limits.entries().iter().filter(|limit| limit.end <= point) {
            available = available.difference(limit.conflict.registers);
        }
        available.difference(self.registers.find_used_at(available, current.start()))
    }

    /// Returns the weight of `current`, and the cheapest register that it can keep through `point`.
    fn find_cheapest_eviction(
        &mut self,
        current: &Interval<'a>,
        point: Point,
    ) -> Option<(Weight, EvictionCandidate, CandidateSet)> {
        self.weights.as_ref()?;
        let available = self.find_evictable_registers(current, point);
        let weights = self.weights.as_ref().filter(|_| !available.is_empty())?;
        let hint = self.hints.as_ref().and_then(|hints| {
            hints.find_hint(current.fragment(), |register| available.contains(register))
        });
        // One copy to or from a precolored value is not worth a heavier victim.
        let hint = hint.filter(
            |hint| !matches!(hint.0, AssignReason::Hint(related_value) if weights.is_pinned(related_value)),
        );
        let candidates = CandidateSet { available, hint };
        let (mut best_candidate, mut min_cost) = (None, u64::MAX);
        for register in available.iter() {
            let candidate =
                self.registers.compute_eviction_candidate(register, candidates, current, weights);
            best_candidate =
                select_unpredictable(candidate.cost() < min_cost, Some(candidate), best_candidate);
            min_cost = min_cost.min(candidate.cost());
        }
        Some((weights.get(current.value).weight, best_candidate?, candidates))
    }

    fn trace_weights(
        &mut self,
        current: &Interval<'a>,
        candidates: CandidateSet,
        avoids_split: bool,
    ) {
        let Some(weights) = self.weights.as_ref().filter(|_| S::ENABLED) else { return };
        let trace_value = |value: Value, sink: &mut S| {
            sink.emit_decision_event(|| DecisionEvent::ValueWeight(value, weights.get(value)));
            for &edge in weights.get_phi_edges(value).iter().take(MAX_LISTED_TERMS) {
                sink.emit_decision_event(|| DecisionEvent::PhiEdge(edge));
            }
        };
        self.sink.emit_decision_event(|| DecisionEvent::WeightsCompared {
            avoids_split,
            hint: candidates.hint,
        });
        trace_value(current.value, self.sink);
        for register in self.machine.bank(current.value_type.bank()).iter() {
            if candidates.available.contains(register) {
                let candidate = self
                    .registers
                    .compute_eviction_candidate(register, candidates, current, weights);
                self.sink.emit_decision_event(|| {
                    DecisionEvent::EvictionWeight(register, candidate.weight)
                });
                self.registers
                    .for_each_victim(register, current, |victim| trace_value(victim, self.sink));
            } else if let Some(assigned) = self.registers.active(register)
                && assigned.find_next_use(current.start()).0 == current.start()
            {
                self.sink.emit_decision_event(|| {
                    DecisionEvent::InUse(register, assigned.interval.value)
                });
            }
        }
    }
}

impl<'a> RegisterState<'a> {
    /// Visits the values whose weights count against assigning `register` to `current`.
    #[inline]
    fn for_each_victim(
        &self,
        register: Register,
        current: &Interval<'a>,
        mut visit: impl FnMut(Value),
    ) {
        if let Some(assigned) = self.active(register) {
            visit(assigned.interval.value);
        }
        if !self.ends_before_inactive(register, current) {
            let conflicts = self.inactive(register).find_conflicts(current);
            conflicts
                .take(MAX_WEIGHED_CONFLICTS)
                .for_each(|assigned| visit(assigned.interval.value));
        }
    }

    #[inline]
    fn compute_eviction_candidate(
        &self,
        register: Register,
        candidates: CandidateSet,
        current: &Interval<'a>,
        weights: &SpillWeights,
    ) -> EvictionCandidate {
        let mut sum = 0;
        self.for_each_victim(register, current, |victim| sum += weights.get(victim).weight.0);
        let is_hinted = candidates.hint.map(|(_, register)| register) == Some(register);
        EvictionCandidate { register, weight: Weight(sum), is_hinted }
    }
}
