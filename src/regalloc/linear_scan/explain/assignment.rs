//! Explains the assignment of a free register.

use super::{
    FREE_LINES, HOLE_LINES, WeightComparison, collect_assigned, conflicts,
    describe_blocked_interval, describe_fragment, explain_requeued, find_active_value, hints,
    iter_bank_registers, list_victims, weights,
};
use crate::explain::rich_text::{RichText, TextList, rich_text};
use crate::explain::{Claim, Explanation, RegisterFact, RegisterTieBreak, Row, ValueFact};
use crate::ir::Point;
use crate::regalloc::linear_scan::actions::INACTIVE;
use crate::regalloc::linear_scan::events::{AssignReason, DecisionEvent};
use crate::regalloc::{Step, decision_events};
use crate::target::{Register, RegisterSet};
use crate::trace::Fragment;

/// The first thing that keeps a register from the current interval.
pub struct RegisterConflict {
    pub point: Point,
    /// A predicate for the register, such as "taken by a".
    pub text: RichText,
}

pub fn explain_free_assignment(
    step: Step,
    fragment: Fragment,
    selected_register: Register,
    reason: AssignReason,
) -> Explanation {
    let Fragment { value, range } = fragment;
    let competing_registers = find_competing_hints(step, fragment, selected_register, reason);
    let mut body = explain_reason(step, fragment, selected_register, reason);
    body.push(explain_competing_hints(step, fragment, selected_register, competing_registers));
    body.push(conflicts::explain_conflicts(step, value, selected_register));
    let inactive =
        collect_assigned(step, INACTIVE).into_iter().filter(|entry| entry.1 == selected_register);
    let inactive = inactive.map(|(other, _)| ValueFact::HoleAt(range.first).attach_to(other.value));
    if reason != AssignReason::PartlyFree
        && let Some(inactive) = TextList::non_empty(inactive)
    {
        let holes = inactive.pluralize("a hole", "the holes");
        body.push_sentence(rich_text![value, " fits in ", holes, " of ", &inactive, "."]);
    }
    let comparison = WeightComparison::decode(step);
    if let Some(comparison) = &comparison {
        body.push_sentence(weights::explain_comparison(step, comparison, false));
    }
    let name = describe_fragment(step, fragment, Some(selected_register));
    let lines = if reason == AssignReason::EvictingInactive { HOLE_LINES } else { FREE_LINES };
    let explanation =
        Explanation::new(rich_text!["Give ", selected_register, " to ", name], body, lines);

    let describe_state = |register| {
        let conflict = find_conflict(step, fragment, register, selected_register);
        conflict.map_or_else(|| "free".into(), |conflict| conflict.text)
    };
    if let Some(comparison) = comparison {
        let rows = comparison.build_rows(step).into_iter().map(|(register, mut row)| {
            if let Some(register) = register {
                row.cells[1].spans = describe_state(register).spans;
                row.cells[1].claims.extend(describe_state(register).claims);
            }
            row.with_chosen(register == Some(selected_register))
        });
        return explanation
            .with_note(weights::FORMULA)
            .with_table(&["Register", "State", "Eviction"], rows);
    }
    let rows = iter_bank_registers(step, value).map(|register| {
        let is_selected = register == selected_register;
        let is_competing = competing_registers.contains(register)
            || is_selected && !competing_registers.is_empty();
        let moves =
            hints::list_saved_moves(step, fragment, register, true).filter(|_| is_competing);
        let row = Row::new([register.into(), describe_state(register)]);
        row.with_detail(moves.map(|moves| rich_text!["can save ", &moves])).with_chosen(is_selected)
    });
    explanation.with_table(&["Register", "State"], rows)
}

/// Returns `None` if `register` was free for the whole current interval.
pub fn find_conflict(
    step: Step,
    fragment: Fragment,
    register: Register,
    selected_register: Register,
) -> Option<RegisterConflict> {
    if register != selected_register
        && let Some(occupant) = find_active_value(step, register)
    {
        let point = fragment.range.first;
        let name = ValueFact::Occupies(register, point).attach_to(occupant);
        return Some(RegisterConflict { point, text: rich_text!["taken by ", name] });
    }
    let mut intersections = decision_events!(
        step,
        DecisionEvent::FreeUntil { register: other, conflicting, point }
            if other == register => (conflicting, point)
    );
    if let Some((conflicting, point)) = intersections.next() {
        let name = ValueFact::Occupies(register, point).attach_to(conflicting);
        return Some(RegisterConflict {
            point,
            text: rich_text!["free until ", point, ", for ", name],
        });
    }
    let conflict = conflicts::find_first_conflict(step, register)?;
    let text = rich_text!["free until ", conflicts::describe_conflict(step, conflict)];
    Some(RegisterConflict { point: conflict.point, text })
}

/// The other registers that stay free exactly as long as `selected_register`.
pub fn find_tied_registers(
    step: Step,
    fragment: Fragment,
    selected_register: Register,
) -> RegisterSet {
    let find_limit = |register| {
        find_conflict(step, fragment, register, selected_register).map(|conflict| conflict.point)
    };
    let limit = find_limit(selected_register);
    let others =
        iter_bank_registers(step, fragment.value).filter(|&register| register != selected_register);
    others
        .filter(|&register| {
            find_active_value(step, register).is_none() && find_limit(register) == limit
        })
        .collect()
}

/// If a hint decided, the other registers that were as free and could also have saved a move.
fn find_competing_hints(
    step: Step,
    fragment: Fragment,
    selected_register: Register,
    reason: AssignReason,
) -> RegisterSet {
    let reason = decision_events!(step, DecisionEvent::TieBrokenByHint(reason) => reason)
        .next()
        .unwrap_or(reason);
    if !matches!(reason, AssignReason::Hint(_) | AssignReason::Fixed(_)) {
        return RegisterSet::EMPTY;
    }
    let tied_registers = find_tied_registers(step, fragment, selected_register).iter();
    tied_registers
        .filter(|&register| hints::sum_frequencies(step, fragment, register) > 0)
        .collect()
}

/// The text has a leading space.
fn explain_competing_hints(
    step: Step,
    fragment: Fragment,
    selected_register: Register,
    competing_registers: RegisterSet,
) -> Option<RichText> {
    let sum_frequencies = |register| hints::sum_frequencies(step, fragment, register);
    let second_best_register =
        competing_registers.iter().max_by_key(|&register| sum_frequencies(register))?;
    let (frequency, other_frequency) =
        (sum_frequencies(selected_register), sum_frequencies(second_best_register));
    let tie_break =
        (frequency == other_frequency).then_some(", and a tie goes to the earlier move or operand");
    Some(rich_text![
        " Its hints have frequency ",
        frequency,
        ", against ",
        other_frequency,
        " for ",
        second_best_register,
        tie_break,
        "."
    ])
}

fn explain_reason(
    step: Step,
    fragment: Fragment,
    selected_register: Register,
    reason: AssignReason,
) -> RichText {
    let value = fragment.value;
    let free_register = RegisterFact::FreeFor(fragment).attach_to(selected_register);
    match reason {
        AssignReason::Free => {
            let is_only = find_tied_registers(step, fragment, selected_register).is_empty();
            rich_text![
                free_register,
                if is_only { " is the only" } else { " is the first" },
                " register that is free for all of ",
                value,
                ".",
                Claim::Register(selected_register, RegisterFact::FirstFree { fragment, is_only })
            ]
        }
        AssignReason::WebCrossesCall => rich_text![
            free_register,
            " is the first free callee-saved register. It can save ",
            hints::describe_web_moves(step, value),
            ", because a value of that web is live across a call.",
            Claim::Value(value, ValueFact::WebCrossesCall),
            Claim::Register(selected_register, RegisterFact::CalleeSaved)
        ],
        AssignReason::EvictingInactive => explain_inactive_eviction(step, selected_register),
        AssignReason::PartlyFree => rich_text![
            describe_blocked_interval(step),
            " None is free for longer than ",
            free_register,
            ", so ",
            value,
            " is split.",
            explain_partly_free_tie(step, fragment, selected_register),
            explain_requeued(step)
        ],
        _ => {
            let hint = hints::describe_hint(step, fragment, selected_register, reason);
            rich_text![free_register, " is free, and ", hint, "."]
        }
    }
}

/// The text has a leading space.
fn explain_partly_free_tie(step: Step, fragment: Fragment, register: Register) -> Option<RichText> {
    let tied_registers = find_tied_registers(step, fragment, register);
    let Some(reason) =
        decision_events!(step, DecisionEvent::TieBrokenByHint(reason) => reason).next()
    else {
        return RegisterTieBreak::FirstRegister.explain(register, tied_registers);
    };
    let hint = hints::describe_hint(step, fragment, register, reason);
    (!tied_registers.is_empty())
        .then(|| rich_text![" Of those that are free as long, ", register, " ", hint, "."])
}

fn explain_inactive_eviction(step: Step, selected_register: Register) -> RichText {
    let victims = list_victims(step);
    rich_text![
        describe_blocked_interval(step),
        " But ",
        selected_register,
        " is only being kept for ",
        &victims,
        victims.pluralize(
            ", whose hole ends with a def. It can get another register there without a move.",
            ", whose holes end with defs. They can get other registers there without a move."
        ),
        " The scan takes the first such register.",
        explain_requeued(step)
    ]
}
