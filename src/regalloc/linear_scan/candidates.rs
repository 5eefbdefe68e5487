//! Ranks the candidate registers for an interval, without side effects.

use std::cmp::Reverse;

use super::interval::Interval;
use super::registers::RegisterState;
use crate::explain::RegisterTieBreak;
use crate::ir::{Point, Value};
use crate::target::{Register, RegisterSet};

/// Bounds the inactive intervals evicted at once, since thousands can intersect the current one.
const MAX_EVICTED_INACTIVE: usize = 8;

/// `register` is available before `until`, where `conflicting` or a fixed interval needs it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RegisterCandidate {
    pub register: Register,
    pub until: Point,
    pub conflicting: Option<Value>,
}

impl<'a> RegisterState<'a> {
    /// Computes how long `register`, which must have no active interval, is free for `current`.
    #[inline]
    pub fn compute_free_until(
        &self,
        register: Register,
        current: &Interval<'a>,
    ) -> RegisterCandidate {
        let limit = self.limits.end(register);
        if self.ends_before_inactive(register, current) {
            return RegisterCandidate { register, until: limit, conflicting: None };
        }
        let intersection = self.inactive(register).find_first_intersection(current);
        let intersection = intersection.filter(|&(point, _)| point <= limit);
        let until = intersection.map_or(limit, |(point, _)| point);
        RegisterCandidate {
            register,
            until,
            conflicting: intersection.map(|(_, assigned)| assigned.interval.value),
        }
    }

    /// Whether `current` intersects no inactive interval of `register`.
    pub fn is_free_for(&self, register: Register, current: &Interval<'a>) -> bool {
        self.ends_before_inactive(register, current)
            || self.inactive(register).find_first_intersection(current).is_none()
    }

    /// Finds the register of `bank` that stays free the longest. Ties go to the lowest register.
    pub fn find_longest_free(
        &self,
        bank: RegisterSet,
        current: &Interval<'a>,
    ) -> Option<RegisterCandidate> {
        let mut best: Option<RegisterCandidate> = None;
        let (free, constrained) = (bank.difference(self.occupied), self.limits.constrained());
        // Only a register without a fixed conflict can be free until `MAX`, so try those first.
        for registers in [free.difference(constrained), free.intersection(constrained)] {
            for candidate in
                registers.iter().map(|register| self.compute_free_until(register, current))
            {
                if candidate.until == Point::MAX {
                    return Some(candidate);
                }
                let get_sort_key =
                    |candidate: &RegisterCandidate| (candidate.until, Reverse(candidate.register));
                best = best
                    .filter(|best| get_sort_key(best) > get_sort_key(&candidate))
                    .or(Some(candidate));
            }
        }
        best
    }

    /// Finds the first unoccupied register of `bank` in which `current` intersects only intervals
    /// whose holes end with a def. Evicting those loses no live value.
    pub fn find_register_with_evictable_inactive(
        &self,
        bank: RegisterSet,
        current: &Interval<'a>,
    ) -> Option<Register> {
        bank.difference(self.occupied).difference(self.limits.constrained()).iter().find(
            |&register| {
                self.inactive(register).find_conflicts(current).enumerate().all(
                    |(count, conflicting)| {
                        count < MAX_EVICTED_INACTIVE && conflicting.next_range_starts_with_def()
                    },
                )
            },
        )
    }

    /// Computes the next use of `register` by the intervals that conflict with `current`.
    pub fn compute_next_use(
        &self,
        register: Register,
        current: &Interval<'a>,
    ) -> Option<RegisterCandidate> {
        let active = self.active(register).map(|assigned| assigned.find_next_use(current.start()));
        let inactive =
            (!self.ends_before_inactive(register, current)).then(|| self.inactive(register));
        let next_use = active
            .into_iter()
            .chain(inactive.and_then(|inactive| inactive.find_first_register_use(current)))
            .min();
        match (next_use, self.limits.end(register)) {
            (Some((until, conflicting)), limit) if until <= limit => {
                Some(RegisterCandidate { register, until, conflicting: Some(conflicting) })
            }
            (_, Point::MAX) => None,
            (_, until) => Some(RegisterCandidate { register, until, conflicting: None }),
        }
    }

    /// Finds the register of `bank` with the furthest next use. Ties go to the lowest visit order.
    pub fn find_furthest_use(
        &self,
        bank: RegisterSet,
        current: &Interval<'a>,
    ) -> Option<RegisterCandidate> {
        let candidates =
            bank.iter().filter_map(|register| self.compute_next_use(register, current));
        let get_visit_order = |candidate: &RegisterCandidate| {
            Reverse(self.compute_visit_order(candidate.register, current))
        };
        candidates.max_by(|a, b| {
            a.until.cmp(&b.until).then_with(|| get_visit_order(a).cmp(&get_visit_order(b)))
        })
    }

    /// The rule by which `register` wins a tie in [`Self::find_furthest_use`].
    pub fn classify_tie_break(
        &self,
        register: Register,
        current: &Interval<'a>,
    ) -> RegisterTieBreak {
        match self.compute_visit_order(register, current) {
            (false, None) => RegisterTieBreak::LastEmptyRegister,
            (false, Some(_)) => RegisterTieBreak::InactiveLongest,
            (true, _) => RegisterTieBreak::ActiveLongest,
        }
    }

    /// Factor visits the inactive intervals that intersect `current`, and then the active ones.
    /// Returns the position of the last visit to `register`.
    fn compute_visit_order(
        &self,
        register: Register,
        current: &Interval<'a>,
    ) -> (bool, Option<u32>) {
        match self.active(register) {
            Some(assigned) => (true, Some(assigned.sequence_number)),
            None => (
                false,
                self.inactive(register)
                    .find_conflicts(current)
                    .map(|assigned| assigned.sequence_number)
                    .max(),
            ),
        }
    }
}
