//! Explains the decisions of linear scan.

mod assignment;
mod clobber_site;
mod conflicts;
mod eviction;
mod hints;
mod questions;
mod spill;
mod weight_comparison;
mod weights;

use std::ops::Range;

use super::actions::{ACTIVE, WORKLISTS};
use super::events::{AssignReason, DecisionEvent, Reason, SplitReason};
use crate::explain::rich_text::{RichText, TextList, rich_text};
use crate::explain::{BankLabel, Claim, CountKind, Explanation, ValueFact};
use crate::ir::{Point, Value};
use crate::regalloc::{Explainer, Keyword, Step, decision_events};
use crate::target::Register;
use crate::trace::{Fragment, Item, WorklistId};
use weight_comparison::WeightComparison;

const PSEUDOCODE: &[&str] = &[
    "take what starts first",
    "update active and inactive",
    "at a call or safepoint: spill",
    "else if a register is free: assign",
    "else if a hole ends in a def: take it",
    "else if weights apply: compare them",
    "else if it is needed last: spill it",
    "else evict the furthest next use",
];

/// The lines of [`PSEUDOCODE`] for each rule.
const ADVANCE_LINES: Range<usize> = 1..2;
const CLOBBER_LINES: Range<usize> = 2..3;
const FREE_LINES: Range<usize> = 3..4;
const HOLE_LINES: Range<usize> = 4..5;
const WEIGHT_LINES: Range<usize> = 5..6;
const SPILL_CURRENT_LINES: Range<usize> = 6..7;
const EVICTION_LINES: Range<usize> = 7..8;

const KEYWORDS: &[Keyword] = &[
    Keyword {
        word: "pause",
        matches: |step| {
            step.decision_events()
                .any(|decision_event| matches!(decision_event, DecisionEvent::Deactivated { .. }))
        },
    },
    Keyword {
        word: "resume",
        matches: |step| {
            step.decision_events()
                .any(|decision_event| matches!(decision_event, DecisionEvent::Reactivated { .. }))
        },
    },
    Keyword {
        word: "sync",
        matches: |step| matches!(step.reason(), Some(Reason::SpilledAtClobber(_))),
    },
];

pub const EXPLAINER: Explainer = Explainer {
    explain_spill: spill::explain_spill,
    keywords: KEYWORDS,
    build_question: questions::build_question,
    ..Explainer::new(PSEUDOCODE, WORKLISTS, explain_step)
};

fn explain_step(step: Step) -> Explanation {
    let Some(reason) = step.reason() else {
        return step.explain_completion("The unhandled set is empty.");
    };
    let mut explanation = explain_decision(step, reason);
    explanation.body = rich_text![explain_expired(step), explanation.body];
    match reason {
        Reason::Assigned { fragment, .. } => {
            explanation.with_pin_directive(step.function(), fragment.value, true)
        }
        Reason::Pinned { fragment, .. } | Reason::SpilledUntilUse { fragment, .. } => {
            explanation.with_pin_directive(step.function(), fragment.value, false)
        }
        _ => explanation,
    }
}

/// Names the intervals that expire at this step. Each sentence has a trailing space.
fn explain_expired(step: Step) -> RichText {
    let (intervals, mut text) = (&step.compiled.analysis.intervals, RichText::default());
    let point = step.point().expect("every decision has a position");
    let expired_fragments = decision_events!(
        step,
        DecisionEvent::Expired { fragment, register } => (fragment, register)
    );
    let (ended_values, split_children): (Vec<_>, Vec<_>) =
        expired_fragments.partition(|(fragment, _)| {
            intervals.extent(fragment.value).is_some_and(|extent| extent.last < point)
        });
    let ended_values = ended_values
        .iter()
        .map(|(fragment, _)| ValueFact::EndsBefore(point).attach_to(fragment.value));
    if let Some(ended_values) = TextList::non_empty(ended_values) {
        text.push(rich_text![
            &ended_values,
            ended_values.pluralize(
                " has ended, which frees its register. ",
                " have ended, which frees their registers. "
            )
        ]);
    }
    let split_children = split_children.iter().map(|&(Fragment { value, range }, register)| {
        rich_text![ValueFact::Occupies(register, range.last).attach_to(value), " in ", register]
    });
    if let Some(split_children) = TextList::non_empty(split_children) {
        text.push(rich_text![
            split_children.pluralize("The part of ", "The parts of "),
            &split_children,
            split_children.pluralize(" has ended. ", " have ended. ")
        ]);
    }
    text
}

fn explain_decision(step: Step, reason: Reason) -> Explanation {
    match reason {
        Reason::Pinned { fragment, register } => {
            conflicts::explain_precolored(fragment.value, register)
        }
        Reason::PositionAdvanced(point) => explain_advance(step, point),
        Reason::Assigned { fragment, register, reason } if reason.is_next_use_eviction() => {
            eviction::explain_eviction(step, fragment, register, reason)
        }
        Reason::Assigned { fragment, register, reason: AssignReason::EvictingLowestWeight } => {
            weights::explain_weight_decision(step, fragment, Some(register))
        }
        Reason::Assigned { fragment, register, reason } => {
            assignment::explain_free_assignment(step, fragment, register, reason)
        }
        Reason::SpilledUntilUse { fragment, .. } if is_decided_by_weight(step) => {
            weights::explain_weight_decision(step, fragment, None)
        }
        Reason::SpilledUntilUse { fragment, first_use } => {
            eviction::explain_spill_until_use(step, fragment, first_use)
        }
        Reason::SpilledAtClobber(inst) => clobber_site::explain_clobber_site(step, inst),
        Reason::SavedAroundCall(inst) => clobber_site::explain_save_restore(step, inst),
    }
}

/// Returns the fragments of `worklist` with their registers, ordered by value.
fn collect_assigned(step: Step, worklist: WorklistId) -> Vec<(Fragment, Register)> {
    let mut assigned_fragments = Vec::new();
    for entry in step.iter_worklist(worklist) {
        if let (Item::Fragment(fragment), Some(register)) = (entry.item, entry.register) {
            assigned_fragments.push((fragment, register));
        }
    }
    assigned_fragments.sort_by_key(|(fragment, _)| fragment.value);
    assigned_fragments
}

fn find_active_value(step: Step, register: Register) -> Option<Value> {
    match step.iter_worklist(ACTIVE).find(|entry| entry.register == Some(register))?.item {
        Item::Fragment(fragment) => Some(fragment.value),
        _ => None,
    }
}

fn explain_advance(step: Step, point: Point) -> Explanation {
    let mut body = RichText::default();
    let deactivated_values = decision_events!(step, DecisionEvent::Deactivated { fragment, next_range_start, .. } => {
        let name = ValueFact::HoleAt(point).attach_to(fragment.value);
        let claim = Claim::Value(fragment.value, ValueFact::LiveAt(next_range_start));
        rich_text![name, " is not live again until ", next_range_start, claim]
    });
    if let Some(deactivated_values) = TextList::non_empty(deactivated_values) {
        let clause = deactivated_values
            .pluralize(", so it is in a hole and becomes", ", so they are in holes and become");
        body.push_sentence(rich_text![&deactivated_values, clause, " inactive."]);
        body.push_sentence("An inactive interval keeps its register, but another interval can use it during the hole.");
    }
    let reactivated_values = decision_events!(step, DecisionEvent::Reactivated { fragment, register } => {
        rich_text![ValueFact::LiveAt(point).attach_to(fragment.value), " in ", register]
    });
    if let Some(reactivated_values) = TextList::non_empty(reactivated_values) {
        body.push_sentence(rich_text![
            &reactivated_values,
            reactivated_values.pluralize(" is", " are"),
            " live again, and so active."
        ]);
    }
    Explanation::new(rich_text!["Advance to ", point], body, ADVANCE_LINES)
}

/// Returns `%b`, or "the rest of `%b`" for a split child, which starts in `register` or its slot.
fn describe_fragment(step: Step, fragment: Fragment, register: Option<Register>) -> RichText {
    let first = fragment.range.first;
    let fact = register
        .map_or(ValueFact::SpilledAt(first), |register| ValueFact::Assigned(register, first));
    rich_text![
        step.is_split_child(fragment).then_some("the rest of "),
        fact.attach_to(fragment.value)
    ]
}

/// Whether the last comparison of a step that evicts or spills is one of weights.
fn is_decided_by_weight(step: Step) -> bool {
    let is_comparison = |decision_event: &DecisionEvent| {
        matches!(
            decision_event,
            DecisionEvent::WeightsCompared { .. } | DecisionEvent::NextUsesCompared { .. }
        )
    };
    matches!(
        step.decision_events().filter(is_comparison).last(),
        Some(DecisionEvent::WeightsCompared { .. })
    )
}

/// The interval that the step allocates, before any split other than that for a stack pin.
fn get_current_fragment(step: Step) -> Fragment {
    if let Some(Reason::Assigned { fragment, .. }) = step.reason()
        && step.function().is_pinned_to_stack(fragment.value)
    {
        return fragment;
    }
    decision_events!(step, DecisionEvent::Dequeued(current) => current)
        .last()
        .expect("the step handles an interval")
}

/// Says that no register is free for the whole of the current interval.
fn describe_blocked_interval(step: Step) -> RichText {
    let Fragment { value, range } = get_current_fragment(step);
    let is_conflict = |decision_event| {
        matches!(decision_event, DecisionEvent::FreeUntil { .. } | DecisionEvent::FixedConflict(_))
    };
    let register_count = iter_bank_registers(step, value).count();
    if register_count == 1 || step.decision_events().any(is_conflict) {
        let name = ValueFact::NoFreeRegister(range).attach_to(value);
        return rich_text!["No register is free for all of ", name, "."];
    }
    let bank = step.function().value_type(value).bank();
    let registers = BankLabel::new(step.compiled, bank).format(
        CountKind::Registers(bank),
        register_count,
        "register",
    );
    rich_text![
        "All ",
        registers,
        " are taken.",
        Claim::Value(value, ValueFact::NoFreeRegister(range))
    ]
}

fn list_victims(step: Step) -> TextList {
    TextList::new(decision_events!(step, DecisionEvent::Evicted { fragment, register, .. } => {
        ValueFact::Evicted(register).attach_to(fragment.value)
    }))
}

/// Returns the title of a step that assigns `register` although it was not free.
fn build_eviction_title(step: Step, fragment: Fragment, register: Register) -> RichText {
    let victims = list_victims(step);
    if victims.count == 0 {
        return rich_text![
            "Give ",
            register,
            " to ",
            describe_fragment(step, fragment, Some(register)),
            " for now"
        ];
    }
    let name = ValueFact::Assigned(register, fragment.range.first).attach_to(fragment.value);
    rich_text!["Evict ", &victims, " to make room for ", name]
}

fn iter_bank_registers(step: Step, value: Value) -> impl Iterator<Item = Register> + Clone {
    step.compiled.machine.bank(step.function().value_type(value).bank()).iter()
}

/// Explains the fragments that this step requeued. The text has a leading space.
fn explain_requeued(step: Step) -> Option<RichText> {
    let describe_split_child = |fragment: Fragment, reason| {
        let suffix = match reason {
            SplitReason::AtUse => "",
            SplitReason::AtLoop => " (the header of the loop that uses it)",
            SplitReason::AtLabel => " (the label above its next use)",
            SplitReason::AtSplit => " (where it is split)",
            SplitReason::AfterHole => " (where its hole ends)",
        };
        let first = fragment.range.first;
        rich_text![ValueFact::Requeued(first).attach_to(fragment.value), " from ", first, suffix]
    };
    let fragments = TextList::non_empty(decision_events!(
        step,
        DecisionEvent::Queued(fragment, reason) => describe_split_child(fragment, reason)
    ))?;
    Some(rich_text![
        fragments.pluralize(" The part of ", " The parts of "),
        &fragments,
        fragments.pluralize(" returns", " return"),
        " to unhandled."
    ])
}
