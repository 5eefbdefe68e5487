//! Records the override candidates of the current interval, and applies the user's override.

use super::events::AssignReason;
use super::interval::Interval;
use super::scan::LinearScan;
use crate::ir::Point;
use crate::target::RegisterSet;
use crate::trace::EventSink;

impl<'a, S: EventSink> LinearScan<'a, S> {
    /// Returns false if the decision is left to the allocator.
    pub fn try_override(&mut self, current: &Interval<'a>) -> bool {
        let bank = self.machine.bank(current.value_type.bank());
        let unconstrained_registers = bank
            .difference(self.registers.occupied)
            .difference(self.registers.limits.constrained());
        let free_registers: RegisterSet = unconstrained_registers
            .iter()
            .filter(|&register| self.registers.is_free_for(register, current))
            .collect();
        if free_registers.is_empty() {
            return self.try_override_blocked(*current);
        }
        let Some(register) = self.sink.query_register_override(current.value, free_registers)
        else {
            return false;
        };
        self.assign(*current, register, AssignReason::Free);
        true
    }

    /// Handles an interval for all of which no register is free.
    fn try_override_blocked(&mut self, current: Interval<'a>) -> bool {
        let mut partly_free_registers = RegisterSet::EMPTY;
        // Each spill candidate, with the register that it releases to `current`.
        let mut candidates = Vec::new();
        for register in
            self.find_evictable_registers(&current, current.compute_min_assignment_end()).iter()
        {
            let find_conflict =
                || self.registers.inactive(register).find_conflicts(&current).next();
            match self.registers.active(register).or_else(find_conflict) {
                Some(victim) => candidates.push((victim.interval.value, Some(register))),
                None => partly_free_registers.insert(register),
            }
        }
        let first_use = self.splitter.find_first_use(&current);
        let first_use = first_use.map_or(Point::MAX, |use_position| use_position.point);
        if first_use > current.start() {
            candidates.push((current.value, None));
        }

        let partly_free_choice =
            self.sink.query_register_override(current.value, partly_free_registers);
        match (partly_free_choice, self.sink.query_spill_override(candidates)) {
            (Some(register), _) => {
                self.evict_and_assign(current, register, AssignReason::PartlyFree)
            }
            (None, Some(Some(register))) => {
                self.evict_and_assign(current, register, AssignReason::Evicting);
            }
            (None, Some(None)) => self.spill_until_use(current, first_use),
            (None, None) => return false,
        }
        true
    }
}
