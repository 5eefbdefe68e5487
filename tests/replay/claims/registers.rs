//! Decides the claims about registers, including spill weights and ties.

use std::collections::{BTreeMap, BTreeSet};

use regscope::explain::{Claim, RegisterFact, RegisterTieBreak, ValueFact};
use regscope::ir::{Point, Value};
use regscope::replay::LocationState;
use regscope::target::{Register, RegisterSet};
use regscope::trace::{Action, Fragment, Item, Phase, WorklistId};

use super::oracle::{ClaimContext, Oracle};

/// Linear scan weighs at most the active interval of a register and eight inactive ones.
const MAX_WEIGHED_VICTIMS: usize = 8;

/// Whether `winner` has the greatest score, and the explanation states the tie if there is one.
fn has_max_score_and_tie_claim<T: Ord + Copy>(
    winner: Register,
    scores: &BTreeMap<Register, T>,
    context: ClaimContext,
) -> bool {
    let best_score = scores[&winner];
    let ties = scores.iter().filter(|&(&other, &score)| other != winner && score == best_score);
    let ties: RegisterSet = ties.map(|(&other, _)| other).collect();
    let is_tie_claim = |claim: &Claim| match *claim {
        Claim::Register(register, RegisterFact::WinsTie { tied_registers, .. }) => {
            (register, tied_registers) == (winner, ties)
        }
        _ => false,
    };
    scores.values().all(|&score| score <= best_score)
        && (ties.is_empty() || context.claims.iter().any(is_tie_claim))
}

/// Twice the weight that counts for each register that the explanation weighs.
fn collect_eviction_costs(context: ClaimContext) -> BTreeMap<Register, u64> {
    let mut costs = BTreeMap::new();
    for &claim in context.claims {
        if let Claim::Register(register, RegisterFact::EvictionWeight { weight, is_hinted, .. }) =
            claim
        {
            costs.insert(register, if is_hinted { weight } else { 2 * weight });
        }
    }
    costs
}

impl Oracle<'_> {
    pub fn check_register(
        &self,
        register: Register,
        fact: RegisterFact,
        context: ClaimContext,
    ) -> bool {
        let step = context.step;
        let bank = self.machine.bank(register.bank());
        match fact {
            RegisterFact::FreeFor(fragment) => {
                self.collect_occupants(register, fragment, step).is_empty()
            }
            RegisterFact::FirstFree { fragment, is_only } => {
                let mut others =
                    bank.iter().filter(|&other| other < register || is_only && other > register);
                others.all(|other| self.has_conflict(other, fragment, step))
            }
            RegisterFact::FurthestNextUse => {
                has_max_score_and_tie_claim(register, &self.collect_next_uses(context), context)
            }
            RegisterFact::ReservedAt(point) => {
                [point, point.next()].into_iter().any(|point| self.is_reserved(register, point))
            }
            RegisterFact::EvictionWeight { fragment, weight, .. } => {
                let mut victims = self.collect_occupants(register, fragment, step);
                victims.retain(|&victim| self.function.pin(victim).is_none());
                let sum: u64 =
                    victims.iter().map(|&victim| self.compute_spill_weight(victim)).sum();
                sum == weight || victims.len() > MAX_WEIGHED_VICTIMS && sum > weight
            }
            RegisterFact::LeastWeight => {
                let (costs, excluded) =
                    (collect_eviction_costs(context), self.collect_next_uses(context));
                let scores =
                    costs.iter().map(|(&other, &cost)| (other, std::cmp::Reverse(cost))).collect();
                bank.iter().all(|other| costs.contains_key(&other) != excluded.contains_key(&other))
                    && has_max_score_and_tie_claim(register, &scores, context)
            }
            RegisterFact::EvictionWeightBelow { value, percent, is_less } => {
                let cost = collect_eviction_costs(context)[&register];
                (100 * cost < percent * 2 * self.compute_spill_weight(value)) == is_less
            }
            RegisterFact::WinsTie { rule, tied_registers } => tied_registers
                .iter()
                .all(|other| self.wins_register_tie(rule, register, other, step)),
            RegisterFact::Clobbered(inst) => {
                self.function.clobbers(inst, self.machine).contains(register)
            }
            RegisterFact::CalleeSaved => !self.machine.call_clobbers.contains(register),
            RegisterFact::Saved => self.allocation.collect_saved_registers().contains(register),
        }
    }

    /// The point at which each register is next needed, according to the other claims.
    fn collect_next_uses(&self, context: ClaimContext) -> BTreeMap<Register, Point> {
        let mut next_uses = BTreeMap::new();
        for &claim in context.claims {
            let (register, next_use) = match claim {
                Claim::Value(_, ValueFact::NextUse { register, next_use, .. }) => {
                    (register, next_use)
                }
                Claim::Register(register, RegisterFact::ReservedAt(point)) => {
                    (register, Some(point))
                }
                Claim::Value(value, ValueFact::NextUseInBlock { from, next_use }) => {
                    match self.find_location(value, from, context.step - 1) {
                        LocationState::Register(register) => (register, next_use),
                        _ => continue,
                    }
                }
                _ => continue,
            };
            next_uses.insert(register, next_use.unwrap_or(Point::MAX));
        }
        next_uses
    }

    /// Linear scan avoids the default clobbers at every call, even one that preserves more.
    fn is_reserved(&self, register: Register, point: Point) -> bool {
        let (function, inst) = (self.function, point.inst());
        let is_clobbered = function.clobbers(inst, self.machine).contains(register)
            || function.inst(inst).kind.is_call() && self.machine.call_clobbers.contains(register);
        is_clobbered && !point.is_use_point()
            || self.iter_live_values(None, point).any(|value| function.pin(value) == Some(register))
    }

    /// In millionths: the executed use positions, plus half of each phi edge, per instruction of the
    /// value's extent plus 100.
    pub fn compute_spill_weight(&self, value: Value) -> u64 {
        let function = self.function;
        let accesses = self.program.get_accesses_from(value, Point(0));
        let points = BTreeSet::from_iter(accesses.iter().map(|access| access.point));
        let mut doubled_use_frequency: u64 = points
            .into_iter()
            .map(|point| 2 * self.compute_frequency(function.get_block_at(point)))
            .sum();
        for (edge, result, input) in function.all_edge_copies() {
            let count = u64::from(result == value) + u64::from(input.value() == Some(value));
            doubled_use_frequency += count * self.compute_edge_frequency(edge);
        }
        let extent = self.program.get_extent(value).unwrap();
        doubled_use_frequency * 1_000_000 / u64::from(extent.last.0 - extent.first.0 + 200)
    }

    fn wins_register_tie(
        &self,
        rule: RegisterTieBreak,
        winner: Register,
        other: Register,
        step: usize,
    ) -> bool {
        if rule == RegisterTieBreak::FirstRegister {
            return winner < other;
        }
        let [winner_age, other_age] =
            [winner, other].map(|register| self.find_newest_occupant(register, step));
        let expected_state = match rule {
            RegisterTieBreak::LastEmptyRegister => None,
            _ => Some(rule == RegisterTieBreak::ActiveLongest),
        };
        winner_age.map(|(is_active, _)| is_active) == expected_state
            && (winner_age, other) < (other_age, winner)
    }

    /// Of the intervals in `register` that conflict with the one that `step` allocates, takes the
    /// active or else the newest. Returns whether it is active, and when it entered its set.
    fn find_newest_occupant(&self, register: Register, step: usize) -> Option<(bool, usize)> {
        let trace = &self.replay.recording.trace;
        let current = trace.actions(step).iter().rev().find_map(|action| match *action {
            Action::Assign(fragment, _) if self.function.is_pinned_to_stack(fragment.value) => {
                Some(fragment)
            }
            Action::Dequeue(Item::Fragment(fragment)) => Some(fragment),
            _ => None,
        });
        let occupants = self.collect_occupants(register, current.unwrap(), step);
        let mut entries = BTreeMap::<Value, (Fragment, WorklistId, usize)>::new();
        let earlier_steps = self.replay.phase_steps(Phase::Allocate).start..step;
        for (&action, time) in earlier_steps.flat_map(|step| trace.actions(step)).zip(0..) {
            if let Action::Enqueue(worklist, entry) = action
                && let Item::Fragment(fragment) = entry.item
                && entry.register == Some(register)
                && occupants.contains(&fragment.value)
                && entries
                    .get(&fragment.value)
                    .is_none_or(|last| (last.0, last.1) != (fragment, worklist))
            {
                entries.insert(fragment.value, (fragment, worklist, time));
            }
        }
        let worklists = self.replay.recording.explainer().unwrap().worklists;
        let active_id = worklists.iter().find(|worklist| worklist.name == "active").unwrap().id;
        entries.values().map(|&(_, worklist, time)| (worklist == active_id, time)).max()
    }
}
