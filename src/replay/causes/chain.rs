//! Builds the [`CauseReport`] for a value.

use std::cmp::Reverse;

use super::access::get_move_kind_name;
use super::spill_code::{Access, AccessKind};
use super::{CauseQuery, CauseReport, Reason};
use crate::allocation::{Location, MoveKind, Slot};
use crate::explain::{Claim, ValueFact};
use crate::ir::{Point, Value};
use crate::replay::Selection;
use crate::replay::rich_text::{TextList, rich_text};
use crate::support::text_format::format_count;
use crate::target::Register;

/// A report explains at most this many of a value's registers.
const MAX_EXPLAINED_ASSIGNMENTS: usize = 5;

impl CauseQuery<'_> {
    /// Returns `None` if no allocator decision concerns this kind of selection.
    pub fn explain_selection(self, selection: Selection) -> Option<CauseReport> {
        match selection {
            Selection::Value(value) => Some(self.explain_value(value)),
            Selection::Move(insertion_point, inserted_move) => {
                self.explain_inserted_move(insertion_point, inserted_move)
            }
            Selection::Slot(slot) => Some(self.explain_slot(slot)),
            Selection::Bit(bit) => self.explain_map_bit(bit),
            _ => None,
        }
    }

    fn explain_value(self, value: Value) -> CauseReport {
        let spill_slot = self.replay.compiled().allocation.frame.spill_slot(value);
        let mut report = spill_slot.map_or_else(
            || self.explain_unspilled_value(value),
            |slot| self.explain_spilled_value(value, slot),
        );
        let mut moves = self.causes.spill_code.accesses_by_value[value].to_vec();
        moves.sort_by_key(|access| Reverse(access.cost));
        report.related.extend(moves.into_iter().filter_map(|access| {
            let AccessKind::Move { insertion_point, inserted_move, .. } = access.kind else {
                return None;
            };
            let cost = (access.cost > 1).then(|| format!(", cost {}", access.cost));
            Some((
                Selection::Move(insertion_point, inserted_move),
                rich_text![
                    "The ",
                    get_move_kind_name(inserted_move),
                    self.describe_insertion_point(insertion_point),
                    cost
                ],
            ))
        }));
        report
            .related
            .extend(spill_slot.map(|slot| (Selection::Slot(slot), rich_text!["Its slot, ", slot])));
        report
    }

    /// Prefers a read on ties, because a store may be far from the point of eviction.
    pub(super) fn find_costliest_access(self, value: Value) -> Option<Access> {
        let accesses =
            self.causes.spill_code.accesses_by_value[value].iter().filter(|access| access.cost > 0);
        let spill_slot =
            self.replay.compiled().allocation.frame.spill_slot(value).map(Location::Slot);
        let is_read = |access: &Access| match access.kind {
            AccessKind::Move { inserted_move, .. } => inserted_move.from.location() == spill_slot,
            AccessKind::Operand(_) => true,
        };
        accesses
            .min_by_key(|access| (Reverse(access.cost), !is_read(access), access.point))
            .copied()
    }

    /// Returns text such as "1 store and 2 reloads".
    pub(super) fn summarize_accesses(self, value: Value) -> TextList {
        let mut counts = [(0, "store"), (0, "reload"), (0, "stack operand")];
        for access in
            self.causes.spill_code.accesses_by_value[value].iter().filter(|access| access.cost > 0)
        {
            let index = match access.kind {
                AccessKind::Move { inserted_move, .. } => {
                    usize::from(inserted_move.kind() == MoveKind::Reload)
                }
                AccessKind::Operand(_) => 2,
            };
            counts[index].0 += 1;
        }
        TextList::new(
            counts
                .into_iter()
                .filter(|entry| entry.0 > 0)
                .map(|(count, noun)| format_count(count, noun)),
        )
    }

    fn explain_spilled_value(self, value: Value, slot: Slot) -> CauseReport {
        let (cost, access) =
            (self.causes.spill_code.compute_cost(value), self.find_costliest_access(value));
        let summary = match access {
            Some(_) => rich_text![
                "It costs ",
                cost.to_string(),
                ", with ",
                &self.summarize_accesses(value),
                "."
            ],
            None => rich_text!["It has the slot ", slot, "."],
        };
        let explainer = self.replay.recording.explainer();
        let spills_implicitly =
            explainer.is_some_and(|explainer| explainer.implicit_spill_reason.is_some());
        let has_cause = |&access: &Access| {
            self.is_spill_slot_access(value, access)
                && (spills_implicitly || self.find_causing_spill(value, access).is_some())
        };
        let chain = match access.filter(has_cause) {
            Some(access) => self.explain_access(value, access),
            None => self.explain_spill(value, self.causes.history.spills[value].first().copied()),
        };
        let question =
            rich_text!["Why is ", ValueFact::HasSlot(slot).attach_to(value), " spilled?"];
        CauseReport { question, summary, chain, ..CauseReport::default() }
    }

    fn explain_unspilled_value(self, value: Value) -> CauseReport {
        let (function, segments) =
            (self.replay.function(), &self.replay.compiled().allocation.segments[value]);
        let mut distinct_segments = segments.to_vec();
        distinct_segments.dedup_by_key(|segment| segment.register);
        let registers = TextList::new(distinct_segments.iter().map(|segment| {
            rich_text![
                segment.register,
                Claim::Value(value, ValueFact::InRegister(segment.register, segment.range.first))
            ]
        }));
        let (question, summary) = match distinct_segments.len() {
            0 => (
                rich_text!["Why has ", ValueFact::Extent(None).attach_to(value), " no location?"],
                "It is never live.",
            ),
            _ if function.precolor(value).is_some() => {
                (rich_text!["Why is ", value, " in ", &registers, "?"], "It is precolored.")
            }
            _ => (rich_text!["Why is ", value, " in ", &registers, "?"], "It never needs a slot."),
        };
        let assignments =
            distinct_segments.iter().take(MAX_EXPLAINED_ASSIGNMENTS).filter_map(|segment| {
                self.explain_assignment(value, segment.register, segment.range.first)
            });
        let lifetime = self.explain_lifetime(value).filter(|_| function.pin(value).is_none());
        let decisions = self.explain_failed_coalesce(value).into_iter().chain(assignments);
        let chain = lifetime.into_iter().chain(decisions).collect();
        let mut summary = rich_text![summary];
        if distinct_segments.len() > MAX_EXPLAINED_ASSIGNMENTS {
            let count = distinct_segments.len();
            summary.push_sentence(format!(
                "These are the first {MAX_EXPLAINED_ASSIGNMENTS} of its {count} assignments."
            ));
        }
        CauseReport { question, summary, chain, ..CauseReport::default() }
    }

    /// Explains the decision that assigned `register` to `value` at `point`.
    pub(super) fn explain_assignment(
        self,
        value: Value,
        register: Register,
        point: Point,
    ) -> Option<Reason> {
        let function = self.replay.function();
        let assignments = self.causes.history.assignments[value].iter();
        let assignment = assignments
            .filter(|record| record.register == register && record.from <= point)
            .max_by_key(|record| record.from);
        if let Some(directive) =
            function.find_pin_directive(value).filter(|_| function.pin(value).is_some())
        {
            let statement = rich_text![
                "The pin on line ",
                directive.span.line,
                " keeps ",
                ValueFact::Pinned(Some(register)).attach_to(value),
                " in ",
                register,
                "."
            ];
            return Some(Reason::new(statement, assignment.map(|record| record.step)));
        }
        let assignment = assignment?;
        let from = function.exercise.is_none().then(|| rich_text![" from ", assignment.from]);
        Some(self.explain_decision(
            rich_text![
                ValueFact::Assigned(register, assignment.from).attach_to(value),
                " was given ",
                register,
                from,
                "."
            ],
            assignment.step,
        ))
    }

    pub(super) fn explain_failed_coalesce(self, value: Value) -> Option<Reason> {
        let &step = self.causes.history.failed_coalesces[value].last()?;
        let point = self.replay.at(step).point();
        Some(self.explain_decision(
            rich_text!["The move on ", point, " could not be coalesced at this step."],
            step,
        ))
    }
}
