//! The properties of the program that cause spills: pressure, calls and the uses that keep a value
//! live.

use std::collections::VecDeque;

use cranelift_entity::EntityRef;

use super::pressure::count_preserved_registers;
use super::{CauseQuery, Reason};
use crate::explain::{BankLabel, Claim, CountKind, SpillTrigger, ValueFact, describe_instruction};
use crate::ir::{
    Bank, Inst, InstKind, OperandConstraint, Point, Range, SourceKind, Value, ValueType,
};
use crate::replay::rich_text::{RichText, TextList, rich_text};
use crate::trace::{Phase, StepEvent};

/// Above this many live values, the text names only those that are in registers.
const MAX_NAMED_VALUES: usize = 7;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum SpillCause {
    HighPressure(Point),
    /// The instruction forbids registers to the values that are live across it.
    LiveAcross(Inst),
}

impl SpillCause {
    pub fn point(self) -> Point {
        match self {
            SpillCause::HighPressure(point) => point,
            SpillCause::LiveAcross(inst) => Point::after(inst),
        }
    }
}

impl CauseQuery<'_> {
    /// Returns the cause of the spill of `value` over `range`. If another cause would force a spill
    /// too, it follows.
    pub(super) fn find_causes(
        self,
        value: Value,
        range: Range,
        trigger: SpillTrigger,
    ) -> Vec<SpillCause> {
        let (replay, function) = (self.replay, self.replay.function());
        if function.find_pinned_location(value).is_some()
            || function.source_kind == SourceKind::Graph
        {
            return Vec::new();
        }
        let (bank, pressure) = (function.value_type(value).bank(), self.replay.pressure());
        let (ranges, crossed_inst) = match trigger {
            SpillTrigger::LiveAcross(inst) => return vec![SpillCause::LiveAcross(inst)],
            SpillTrigger::Pressure { ranges, crossed_inst } => (ranges, crossed_inst),
        };
        let Some(point) = pressure.find_peak(bank, &ranges) else { return Vec::new() };
        let register_count = replay.compiled().machine.bank(bank).len();
        let excess = pressure.count_live_at(bank, point).saturating_sub(register_count);
        let high_pressure = SpillCause::HighPressure(point);
        if let Some(inst) = crossed_inst
            && pressure.count_live_across(replay, bank, inst) > 0
            && (pressure.compute_excess_across(replay, bank, inst) >= excess
                || inst == point.inst())
        {
            let mut causes = vec![SpillCause::LiveAcross(inst)];
            causes.extend((excess > 0 && inst != point.inst()).then_some(high_pressure));
            return causes;
        }
        let live_ranges =
            replay.compiled().analysis.intervals.find_overlapping_ranges(value, range);
        let spilled_ranges =
            Vec::from_iter(live_ranges.iter().filter_map(|live_range| live_range.intersect(range)));
        let call = pressure
            .find_max_excess_call(bank, &spilled_ranges)
            .filter(|&call| replay.is_live_across(value, call));
        match call {
            // A coloring spills for the whole live range, so the greater excess pressure is the cause.
            Some(call)
                if !replay.capabilities().splits_intervals
                    && pressure.compute_excess_across(replay, bank, call) > excess =>
            {
                vec![SpillCause::LiveAcross(call), high_pressure]
            }
            _ => [high_pressure].into_iter().chain(call.map(SpillCause::LiveAcross)).collect(),
        }
    }

    /// Returns the number of values of `bank` that `cause` concerns, and what that number counts.
    pub(super) fn count_live_values(self, cause: SpillCause, bank: Bank) -> (usize, CountKind) {
        let (pressure, label) = (self.replay.pressure(), self.get_bank_label(bank));
        match cause {
            SpillCause::HighPressure(point) => {
                (pressure.count_live_at(bank, point), CountKind::LiveAt(label.bank, point))
            }
            SpillCause::LiveAcross(inst) => (
                pressure.count_live_across(self.replay, bank, inst),
                CountKind::LiveAcross(label.bank, inst),
            ),
        }
    }

    pub(super) fn format_register_count(self, bank: Bank) -> RichText {
        let count = self.replay.compiled().machine.bank(bank).len();
        self.get_bank_label(bank).format(CountKind::Registers(bank), count, "register")
    }

    pub(super) fn describe_cause(self, value: Value, cause: SpillCause) -> RichText {
        let (replay, function) = (self.replay, self.replay.function());
        let bank = function.value_type(value).bank();
        let (count, count_kind) = self.count_live_values(cause, bank);
        let subject = rich_text![
            self.get_bank_label(bank).format(count_kind, count, "value"),
            if count == 1 { " is live " } else { " are live " }
        ];
        let inst = match cause {
            SpillCause::LiveAcross(inst) => inst,
            SpillCause::HighPressure(point) => {
                let would_fit = count <= replay.compiled().machine.bank(bank).len();
                let spill_reason_text = would_fit.then_some(if replay.capabilities().splits_intervals {
                    " That many would fit, but no register was available for long enough."
                } else {
                    " That many would fit, but this allocator gives a value one register for its whole live range."
                });
                return rich_text![
                    subject,
                    "at ",
                    point,
                    ", for ",
                    self.format_register_count(bank),
                    self.list_live_values(cause, bank),
                    spill_reason_text
                ];
            }
        };
        let (kind, inst_text) = (function.inst(inst).kind, describe_instruction(function, inst));
        let is_live_across_inst = replay.is_live_across(value, inst);
        if is_live_across_inst
            && kind.is_safepoint()
            && function.value_type(value) == ValueType::Pointer
        {
            return rich_text![
                ValueFact::LiveAcross(inst).attach_to(value),
                " is a managed pointer that is live across ",
                inst_text,
                ", where the collector finds pointers only in slots.",
                Claim::Value(value, ValueFact::IsPointer(true))
            ];
        }
        let preserved_count = count_preserved_registers(replay, bank, inst);
        let preserved_clause = match preserved_count {
            _ if kind == InstKind::Safepoint => RichText::default(),
            0 => rich_text![
                ", which preserves no ",
                self.get_bank_label(bank).qualify_noun("register"),
                Claim::Count(0, CountKind::PreservedRegisters(Some(bank), inst))
            ],
            _ => {
                let count_kind = CountKind::PreservedRegisters(Some(bank), inst);
                rich_text![
                    ", which preserves ",
                    self.get_bank_label(bank).format(count_kind, preserved_count, "register")
                ]
            }
        };
        if function.defines_value(inst, value) {
            let name =
                ValueFact::LiveAt(replay.compiled().analysis.intervals.numbering.def_point(inst))
                    .attach_to(value);
            return rich_text![name, " is the result of ", inst_text, preserved_clause, "."];
        }
        if !is_live_across_inst && function.uses(inst).iter().any(|operand| operand.value == value)
        {
            let name = ValueFact::LiveAt(Point::at(inst)).attach_to(value);
            return rich_text![name, " is an operand of ", inst_text, preserved_clause, "."];
        }
        rich_text![
            subject,
            "across ",
            inst_text,
            preserved_clause,
            self.list_live_values(cause, bank)
        ]
    }

    /// Ends a sentence about the values that `cause` concerns, and names them.
    fn list_live_values(self, cause: SpillCause, bank: Bank) -> RichText {
        let (compiled, function, point) =
            (self.replay.compiled(), self.replay.function(), cause.point());
        let is_live = |&value: &Value| {
            function.value_type(value).bank() == bank
                && match cause {
                    SpillCause::HighPressure(_) => {
                        compiled.analysis.intervals.find_range_at(value, point).is_some()
                    }
                    SpillCause::LiveAcross(inst) => self.replay.is_live_across(value, inst),
                }
        };
        let live_values = Vec::from_iter(function.values().filter(is_live));
        if (1..=MAX_NAMED_VALUES).contains(&live_values.len()) {
            let fact = match cause {
                SpillCause::HighPressure(_) => ValueFact::LiveAt(point),
                SpillCause::LiveAcross(inst) => ValueFact::LiveAcross(inst),
            };
            return rich_text![
                ": ",
                &TextList::new(live_values.into_iter().map(|value| fact.attach_to(value))),
                "."
            ];
        }
        let register_value_names = live_values.into_iter().filter_map(|value| {
            Some(
                ValueFact::InRegister(compiled.allocation.find_register(value, point)?, point)
                    .attach_to(value),
            )
        });
        match TextList::non_empty(register_value_names) {
            Some(names) => rich_text![
                ". Of these, ",
                &names,
                names.pluralize(" is in a register", " are in registers"),
                " at that point in the final code."
            ],
            None => ".".into(),
        }
    }

    /// Explains why `value` is live at `point` by its nearest use, found by BFS over the CFG.
    pub(super) fn explain_liveness(self, value: Value, point: Point) -> Option<Reason> {
        let (replay, function) = (self.replay, self.replay.function());
        let (liveness, intervals) =
            (&replay.compiled().analysis.liveness, &replay.compiled().analysis.intervals);
        let range =
            intervals.find_range_at(value, point).filter(|_| function.exercise.is_none())?;
        let is_used = function.uses(point.inst()).iter().any(|operand| operand.value == value);
        let is_block_end = function.inst(point.inst()).kind.is_terminator();
        // A dead def and a late use each occupy a point from which no use is reached.
        if range.last == point && !(point.is_use_point() && (is_used || is_block_end)) {
            return None;
        }
        let build_reason = |event, inst, use_text: RichText| {
            let step =
                replay.phase_steps(Phase::Intervals).find(|&step| replay.step_event(step) == event);
            let name = ValueFact::ReachesUse { from: point, inst }.attach_to(value);
            let suffix = (Point::at(inst) < point).then_some(", after a jump back");
            Some(Reason::new(
                rich_text![name, " is live at ", point, " because ", use_text, suffix, "."],
                step,
            ))
        };
        let mut visited = vec![false; function.blocks().len()];
        let mut queue = VecDeque::from([(function.get_block_at(point), point)]);
        while let Some((block, from)) = queue.pop_front() {
            for inst in function.block_insts(block).filter(|&inst| from <= Point::at(inst)) {
                if let Some(operand) =
                    function.uses(inst).iter().find(|operand| operand.value == value)
                {
                    let is_keep_alive = operand.constraint == OperandConstraint::KeepAlive;
                    let verb = if is_keep_alive { " keeps it alive" } else { " uses it" };
                    return build_reason(
                        StepEvent::InstScanned(inst),
                        inst,
                        rich_text![inst, verb],
                    );
                }
            }
            for edge in function.outgoing_edges(block) {
                let to = function.edge(edge).to;
                if let Some((phi, _)) =
                    function.edge_copies(edge).find(|copy| copy.1.value() == Some(value))
                {
                    let use_text = rich_text![
                        "the phi for ",
                        ValueFact::PhiRelated(value).attach_to(phi),
                        " in ",
                        to,
                        " takes it"
                    ];
                    return build_reason(
                        StepEvent::BlockEndScanned(block),
                        function.terminator(block),
                        use_text,
                    );
                }
                let is_live = liveness.contains(liveness.live_in(to), value);
                if is_live && !std::mem::replace(&mut visited[to.index()], true) {
                    queue.push_back((to, Point(0)));
                }
            }
        }
        None
    }
}

impl<'a> CauseQuery<'a> {
    pub(super) fn get_bank_label(self, bank: Bank) -> BankLabel<'a> {
        BankLabel::new(self.replay.compiled(), bank)
    }
}
