//! The main loop of linear scan, which handles each interval and clobber site.

use super::actions::{record_completion, record_decision};
use super::candidates::RegisterCandidate;
use super::events::{AssignReason, DecisionEvent, Reason, SplitReason};
use super::fixed_intervals::FixedIntervals;
use super::hints::Hints;
use super::interval::Interval;
use super::queue::{ClobberSite, QueueItem, UnhandledQueue};
use super::registers::{AssignedInterval, RegisterState};
use super::split::Splitter;
use super::weights::SpillWeights;
use crate::analysis::Use;
use crate::ir::{InstKind, Point, ValueType};
use crate::regalloc::Switch;
use crate::target::{Machine, Register, RegisterSet};
use crate::trace::EventSink;

/// More intervals need a register at this point than there are registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OutOfRegisters(pub Point);

pub struct LinearScan<'a, S> {
    pub machine: &'a Machine,
    pub fixed_intervals: FixedIntervals<'a>,
    pub unhandled: UnhandledQueue<'a>,
    pub registers: RegisterState<'a>,
    pub splitter: Splitter<'a>,
    pub hints: Option<Hints<'a>>,
    pub weights: Option<SpillWeights<'a>>,
    /// The position of the last dequeued item. Requeued intervals must start after it, which
    /// guarantees termination.
    pub position: Point,
    pub sink: &'a mut S,
}

impl<'a, S: EventSink> LinearScan<'a, S> {
    pub fn run(&mut self) -> Result<(), OutOfRegisters> {
        let has_pins = self.fixed_intervals.has_pins();
        while let Some(item) = &self.unhandled.pop() {
            self.position = item.key().0;
            if self.registers.advance(self.position, self.sink) {
                self.sink.record(|trace| {
                    record_decision(trace, Reason::PositionAdvanced(self.position))
                });
            }
            match item {
                QueueItem::ClobberSite(site) => self.handle_clobber_site(*site),
                QueueItem::Interval(current) => {
                    self.sink.emit_decision_event(|| DecisionEvent::Dequeued(current.fragment()));
                    if !(has_pins && self.fixed_intervals.is_pinned_to_stack(current.value)) {
                        self.allocate_interval(current)?;
                    } else if let Some(fragment) = self.split_stack_pinned(*current) {
                        self.allocate_interval(&fragment)?;
                    }
                }
            }
        }
        self.registers.advance(Point::MAX, self.sink);
        self.sink.record(record_completion);
        Ok(())
    }

    fn allocate_interval(&mut self, current: &Interval<'a>) -> Result<(), OutOfRegisters> {
        let bank = self.machine.bank(current.value_type.bank());
        self.fixed_intervals.compute_limits(current, bank, &mut self.registers.limits);
        for limit in self.registers.limits.entries().iter().take_while(|_| S::ENABLED) {
            self.sink.emit_decision_event(|| DecisionEvent::FixedConflict(limit.conflict));
        }
        if let Some(hints) = self.hints.as_ref().filter(|_| S::ENABLED) {
            hints.trace_hints(current.fragment(), self.sink);
        }
        if S::ENABLED && self.try_override(current) {
            return Ok(());
        }
        if self.try_allocate_free(current) || self.try_allocate_by_weight(*current) {
            return Ok(());
        }
        self.allocate_blocked(*current)
    }

    fn is_enabled(&self, switch: Switch) -> bool {
        self.splitter.switches.has(switch)
    }

    fn try_allocate_free(&mut self, current: &Interval<'a>) -> bool {
        let bank = self.machine.bank(current.value_type.bank());
        let free_registers = bank.difference(self.registers.occupied);
        for register in free_registers.iter().take_while(|_| S::ENABLED) {
            if let RegisterCandidate { until, conflicting: Some(conflicting), .. } =
                self.registers.compute_free_until(register, current)
            {
                self.sink.emit_decision_event(|| DecisionEvent::FreeUntil {
                    register,
                    conflicting,
                    point: until,
                });
            }
        }
        let unconstrained_registers =
            free_registers.difference(self.registers.limits.constrained());
        let can_assign = |register| {
            unconstrained_registers.contains(register)
                && self.registers.is_free_for(register, current)
        };
        let hint =
            self.hints.as_ref().filter(|_| !unconstrained_registers.is_empty()).and_then(|hints| {
                hints.find_hint(current.fragment(), can_assign).or_else(|| {
                    hints.webs().filter(|webs| webs.crosses_call(current.value))?;
                    let callee_saved = unconstrained_registers
                        .difference(self.machine.call_clobbers)
                        .iter()
                        .find(|&register| can_assign(register))?;
                    Some((AssignReason::WebCrossesCall, callee_saved))
                })
            });
        if let Some((reason, register)) = hint {
            self.assign(*current, register, reason);
            return true;
        }
        match self.registers.find_longest_free(bank, current) {
            Some(candidate) if candidate.until > current.end() => {
                self.assign(*current, candidate.register, AssignReason::Free);
                true
            }
            Some(candidate) => {
                self.is_enabled(Switch::SecondChance)
                    && !unconstrained_registers.is_empty()
                    && self.try_evict_inactive(*current, bank)
                    || self.try_evict_to_avoid_split(*current)
                    || self.is_enabled(Switch::PartlyFree)
                        && self.try_allocate_partly_free(*current, candidate)
            }
            None => false,
        }
    }

    fn try_evict_inactive(&mut self, current: Interval<'a>, bank: RegisterSet) -> bool {
        let Some(register) = self.registers.find_register_with_evictable_inactive(bank, &current)
        else {
            return false;
        };
        self.evict_conflicts(current, register);
        self.assign(current, register, AssignReason::EvictingInactive);
        true
    }

    /// Succeeds only if the register stays free through the first use of `current`.
    fn try_allocate_partly_free(
        &mut self,
        current: Interval<'a>,
        candidate: RegisterCandidate,
    ) -> bool {
        let is_within_inst =
            !candidate.until.is_use_point() && !self.splitter.is_label(candidate.until);
        let split = if is_within_inst { candidate.until.previous() } else { candidate.until };
        // Before a fixed conflict, a register also avoids the reload of an argument.
        let is_read =
            |use_position: &Use| use_position.bytes_read > 0 && candidate.conflicting.is_none();
        let is_profitable = current.find_next_register_use(current.start()) < split
            || current
                .uses
                .iter()
                .take_while(|use_position| use_position.point <= split)
                .any(is_read);
        let Some(head) = current.clip_before(split).filter(|_| is_profitable) else { return false };
        let free_registers =
            self.machine.bank(current.value_type.bank()).difference(self.registers.occupied);
        let is_free_until_limit = |register| {
            free_registers.contains(register)
                && self.registers.compute_free_until(register, &current).until >= candidate.until
        };
        let hints = self
            .hints
            .as_ref()
            .filter(|_| candidate.conflicting.is_none() && free_registers.has_multiple());
        let hint = hints.and_then(|hints| hints.find_hint(head.fragment(), is_free_until_limit));
        let register = hint.map_or(candidate.register, |(_, register)| register);
        if let Some((reason, _)) = hint {
            self.sink.emit_decision_event(|| DecisionEvent::TieBrokenByHint(reason));
        }
        self.requeue(current.clip_after(split.previous()).map(|tail| (tail, SplitReason::AtSplit)));
        self.assign(head, register, AssignReason::PartlyFree);
        true
    }

    fn allocate_blocked(&mut self, current: Interval<'a>) -> Result<(), OutOfRegisters> {
        let (start, bank) = (current.start(), self.machine.bank(current.value_type.bank()));
        for register in bank.iter().take_while(|_| S::ENABLED) {
            if let Some(RegisterCandidate { until, conflicting: occupant, .. }) =
                self.registers.compute_next_use(register, &current)
            {
                self.sink.emit_decision_event(|| DecisionEvent::NextUse {
                    register,
                    occupant,
                    point: until,
                });
            }
        }
        let RegisterCandidate { register, until, .. } =
            self.registers.find_furthest_use(bank, &current).ok_or(OutOfRegisters(start))?;
        let first_use = self
            .splitter
            .find_first_use(&current)
            .map_or(Point::MAX, |use_position| use_position.point);
        self.sink.emit_decision_event(|| {
            let tie_break = self.registers.classify_tie_break(register, &current);
            DecisionEvent::NextUsesCompared { first_use, tie_break }
        });
        if until == start && current.find_next_register_use(start) == start {
            return Err(OutOfRegisters(start));
        }
        let limit = self.registers.limits.end(register);
        if first_use > until || first_use >= limit || until == start {
            self.spill_until_use(current, first_use);
            return Ok(());
        }
        let current =
            if limit == Point::MAX { current } else { self.split_at_limit(current, limit) };

        // `current` releases the register before the instruction that next uses it.
        let release_point = Point::at(until.inst());
        if current.end() < until
            || release_point <= start
            || self.is_enabled(Switch::KeepAfterEvicting)
        {
            self.evict_conflicts(current, register);
            self.assign(current, register, AssignReason::Evicting);
            return Ok(());
        }
        let last_assigned_point = release_point.previous();
        let split = self.splitter.spill_between(
            current.clip_before(release_point),
            last_assigned_point,
            current.clip_after(last_assigned_point),
        );
        self.requeue(split.tail);
        match split.head {
            Some(head) => {
                self.evict_conflicts(head, register);
                self.assign(head, register, AssignReason::EvictingUntilNextUse);
            }
            None => self.sink.record(|trace| {
                record_decision(
                    trace,
                    Reason::SpilledUntilUse { fragment: current.fragment(), first_use },
                )
            }),
        }
        Ok(())
    }

    /// Returns the fragment of `current` before `limit` and requeues the remainder. `limit` must
    /// come after the first use.
    pub fn split_at_limit(&mut self, current: Interval<'a>, limit: Point) -> Interval<'a> {
        let tail = match limit.is_use_point() || self.splitter.is_label(limit) {
            true => current.clip_after(limit.previous()).map(|tail| (tail, SplitReason::AtSplit)),
            // A move cannot be inserted within an instruction, so the value goes through its slot.
            false => self.splitter.spill_between(None, limit, current.clip_after(limit)).tail,
        };
        self.requeue(tail);
        current.clip_before(limit).expect("the first use is before the limit")
    }

    /// Leaves `current` on the stack and requeues the fragment that needs a register.
    pub fn spill_until_use(&mut self, current: Interval<'a>, first_use: Point) {
        let tail = self.splitter.spill_at(current, current.start()).tail;
        self.requeue(tail);
        self.sink.record(|trace| {
            record_decision(
                trace,
                Reason::SpilledUntilUse { fragment: current.fragment(), first_use },
            )
        });
    }

    pub fn evict_conflicts(&mut self, current: Interval<'a>, register: Register) {
        if let Some(victim) = self.registers.take_active(register) {
            self.spill(victim, current.start());
        }
        for victim in self.registers.take_inactive(register, &current) {
            if self.is_enabled(Switch::SecondChance) {
                self.record_eviction(victim, victim.interval.clip_before(current.start()));
                self.requeue(
                    victim
                        .interval
                        .clip_after(current.start())
                        .map(|tail| (tail, SplitReason::AfterHole)),
                );
            } else {
                self.spill(victim, current.start());
            }
        }
    }

    pub fn handle_clobber_site(&mut self, ClobberSite { point, kind }: ClobberSite) {
        // A safepoint reads nothing, so it treats its point like a call that reads registers.
        let reads_registers =
            self.is_enabled(Switch::RegisterArguments) || kind == InstKind::Safepoint;
        let writes_register = reads_registers || kind == InstKind::Allocate;
        let write_point =
            if self.is_enabled(Switch::ReuseDyingInputs) { point.next() } else { point };
        let clobber_point = if reads_registers { point.next() } else { point };
        let must_spill = |interval: &Interval| {
            let is_result = || {
                interval
                    .find_use_at(write_point)
                    .is_some_and(|use_position| use_position.bytes_written > 0)
            };
            (kind.is_call() && !self.fixed_intervals.can_cross_calls(interval.value_type)
                || interval.value_type == ValueType::Pointer)
                && interval.ranges.covers(clobber_point)
                && !(writes_register && is_result())
        };
        let clobbered_registers =
            self.registers.occupied.difference(self.fixed_intervals.call_preserved_registers);
        let active_intervals =
            clobbered_registers.iter().filter_map(|register| self.registers.active(register));
        let mut victims: smallvec::SmallVec<_, 16> = active_intervals
            .filter(|assigned_interval| must_spill(&assigned_interval.interval))
            .map(|assigned_interval| {
                (assigned_interval.sequence_number, assigned_interval.register)
            })
            .collect();
        // Factor has one active list per bank, and their order determines the slot order.
        victims.sort_unstable_by_key(|&(sequence_number, register)| {
            (register.bank(), sequence_number)
        });
        for (_, register) in victims {
            if let Some(victim) = self.registers.take_active(register) {
                self.spill(victim, clobber_point);
            }
        }
        self.sink.record(|trace| record_decision(trace, Reason::SpilledAtClobber(point.inst())));
    }

    fn spill(&mut self, victim: AssignedInterval<'a>, point: Point) {
        let split = self.splitter.spill_at(victim.interval, point);
        self.record_eviction(victim, split.head);
        self.requeue(split.tail);
    }

    /// `retained_fragment` is the fragment of `victim` that stays in the register.
    fn record_eviction(
        &mut self,
        victim: AssignedInterval<'a>,
        retained_fragment: Option<Interval<'a>>,
    ) {
        let assigned_until = retained_fragment.map(|retained_fragment| retained_fragment.end());
        assert!(
            assigned_until <= Some(self.position),
            "`retained_fragment` ends after the scan position"
        );
        self.registers.truncate_segment(&victim, assigned_until);
        self.sink.emit_decision_event(|| DecisionEvent::Evicted {
            fragment: victim.interval.fragment(),
            register: victim.register,
            assigned_until,
        });
    }

    pub fn requeue(&mut self, tail: Option<(Interval<'a>, SplitReason)>) {
        if let Some((interval, reason)) = tail {
            assert!(
                interval.start() > self.position,
                "`interval` must start after the scan position"
            );
            self.unhandled.push(interval);
            self.sink.emit_decision_event(|| DecisionEvent::Queued(interval.fragment(), reason));
        }
    }

    #[inline]
    pub fn assign(&mut self, interval: Interval<'a>, register: Register, reason: AssignReason) {
        let assigned_interval =
            self.registers.create_assignment(interval, interval.ranges, register);
        self.registers.activate(assigned_interval);
        if let Some(hints) = &mut self.hints {
            hints.record_assignment(interval.value, register);
        }
        self.sink.record(|trace| {
            record_decision(
                trace,
                Reason::Assigned { fragment: interval.fragment(), register, reason },
            )
        });
    }
}
