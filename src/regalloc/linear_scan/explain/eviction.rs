//! Explains the decisions that are based on next uses.

use super::{
    EVICTION_LINES, SPILL_CURRENT_LINES, build_eviction_title, conflicts,
    describe_blocked_interval, describe_fragment, explain_requeued,
};
use crate::explain::rich_text::{RichText, rich_text};
use crate::explain::{Claim, Explanation, RegisterFact, Row, ValueFact};
use crate::ir::{Point, Value};
use crate::regalloc::linear_scan::events::{AssignReason, DecisionEvent};
use crate::regalloc::{Step, decision_events};
use crate::target::Register;
use crate::trace::Fragment;

/// Returns each register with its occupant, if any, and the point at which it is next needed.
pub fn iter_next_uses(
    step: Step,
) -> impl Iterator<Item = (Register, Option<Value>, Point)> + Clone {
    decision_events!(
        step,
        DecisionEvent::NextUse { register, occupant, point } => (register, occupant, point)
    )
}

/// Returns the name of `occupant`, which claims that it next needs `register` at `point`.
pub fn format_occupant(step: Step, register: Register, occupant: Value, point: Point) -> RichText {
    let from = step.point().expect("every decision has a position");
    let next_use = (point != Point::MAX).then_some(point);
    ValueFact::NextUse { register, from, next_use }.attach_to(occupant)
}

/// Marks the later point of an instruction, so that two points of one line can be ordered.
fn format_use_point(step: Step, value: Value, point: Point) -> RichText {
    let suffix = match step.compiled.analysis.intervals.get_uses_from(value, point).first() {
        None => return "none".into(),
        Some(_) if point.is_use_point() => "",
        Some(use_position) if use_position.bytes_written > 0 => " (def)",
        Some(_) => " (late use)",
    };
    rich_text![point, suffix]
}

/// Returns the name of `fragment`, which claims that it needs no register before `first_use`.
fn format_current_value(Fragment { value, range }: Fragment, first_use: Point) -> RichText {
    let until = first_use.min(range.last.next());
    ValueFact::NoRegisterUse { from: range.first, until }.attach_to(value)
}

/// Adds a row for each register, and one for `fragment`, which is first used at `first_use`.
fn add_next_use_table(
    step: Step,
    explanation: Explanation,
    fragment: Fragment,
    first_use: Point,
    selected_register: Option<Register>,
) -> Explanation {
    let use_cell = format_use_point(step, fragment.value, first_use);
    let current_row =
        Row::new(["none".into(), format_current_value(fragment, first_use), use_cell]);
    let mut rows = vec![current_row.with_chosen(selected_register.is_none())];
    for (register, occupant, point) in iter_next_uses(step) {
        let [occupant_cell, use_cell] = match occupant {
            Some(occupant) => [
                format_occupant(step, register, occupant, point),
                format_use_point(step, occupant, point),
            ],
            None => {
                ["reserved".into(), conflicts::describe_reservation(step, register, Some(point))]
            }
        };
        let row = Row::new([register.into(), occupant_cell, use_cell]);
        rows.push(row.with_chosen(Some(register) == selected_register));
    }
    explanation.with_table(&["Register", "Holds", "Next use"], rows)
}

pub fn explain_eviction(
    step: Step,
    fragment: Fragment,
    selected_register: Register,
    reason: AssignReason,
) -> Explanation {
    let Fragment { value, range } = fragment;
    let comparison = decision_events!(
        step,
        DecisionEvent::NextUsesCompared { first_use, tie_break } => (first_use, tie_break)
    )
    .next();
    let (first_use, tie_break) = comparison.expect("the step compared next uses");
    let next_uses = iter_next_uses(step);
    let selected_use = next_uses.clone().find(|next_use| next_use.0 == selected_register);
    let (_, occupant, point) = selected_use.expect("every register has a next use");

    let mut body = describe_blocked_interval(step);
    body.push_sentence(match (occupant, point) {
        (Some(occupant), Point::MAX) => {
            rich_text![occupant, " has no use below that needs ", selected_register]
        }
        (Some(occupant), _) => rich_text![occupant, " has the furthest next use, on ", point],
        (None, _) => rich_text!["No register is available for longer than ", selected_register],
    });
    let register_name = RegisterFact::FurthestNextUse.attach_to(selected_register);
    body.push(rich_text![", so ", value, " takes ", register_name, "."]);
    let tied_uses =
        next_uses.filter(|next_use| next_use.0 != selected_register && next_use.2 == point);
    body.push(tie_break.explain(selected_register, tied_uses.map(|next_use| next_use.0).collect()));
    if first_use == point {
        body.push_sentence(rich_text![
            value,
            " is needed no sooner, but wins that tie as the current interval."
        ]);
    }
    body.push(occupant.and_then(|occupant| explain_loop_use(step, occupant, range.first)));
    if reason == AssignReason::EvictingUntilNextUse {
        let name = ValueFact::Assigned(selected_register, range.last).attach_to(value);
        let register_text = rich_text![selected_register, " at ", range.last];
        body.push_sentence(rich_text![
            name,
            " outlives that use, so it too is split, and leaves ",
            register_text,
            "."
        ]);
    }
    body.push(explain_requeued(step));
    let title = build_eviction_title(step, fragment, selected_register);
    let explanation = Explanation::new(title, body, EVICTION_LINES);
    add_next_use_table(step, explanation, fragment, first_use, Some(selected_register))
}

/// If `position` and the preceding use of `value` are in loops, says that this use does not count.
/// The text has a leading space.
fn explain_loop_use(step: Step, value: Value, position: Point) -> Option<RichText> {
    let (function, analysis) = (step.function(), &step.compiled.analysis);
    let uses = &analysis.intervals.uses[value];
    let previous_use = uses[..uses.partition_point(|entry| entry.point < position)].last()?;
    let is_in_loop = |point| analysis.flow.depth(function.get_block_at(point)) > 0;
    let claim = Claim::Value(value, ValueFact::LiveAt(previous_use.point));
    (previous_use.bytes_written == 0 && is_in_loop(position) && is_in_loop(previous_use.point))
        .then(|| {
            rich_text![
                " The scan follows no jump back, so the use on ",
                previous_use.point,
                " does not count.",
                claim
            ]
        })
}

pub fn explain_spill_until_use(step: Step, fragment: Fragment, first_use: Point) -> Explanation {
    let (value, from) = (fragment.value, fragment.range.first);
    let mut body = describe_blocked_interval(step);
    let name = format_current_value(fragment, first_use.max(from.next()));
    let extent = step.compiled.analysis.intervals.extent(value);
    body.push_sentence(match first_use {
        Point::MAX if extent.is_some_and(|extent| fragment.range.last < extent.last) => rich_text![
            "This part of ",
            name,
            ", which ends at ",
            fragment.range.last,
            ", has no use that needs a register."
        ],
        Point::MAX => rich_text![
            name,
            " has no use below that needs a register, so nothing is evicted for it."
        ],
        _ if first_use == from => rich_text!["This instruction can access ", name, " in its slot."],
        _ => rich_text![
            name,
            " is not needed until ",
            first_use,
            ", and every register is needed by then."
        ],
    });
    body.push(explain_requeued(step));
    let title = rich_text!["Spill ", describe_fragment(step, fragment, None)];
    add_next_use_table(
        step,
        Explanation::new(title, body, SPILL_CURRENT_LINES),
        fragment,
        first_use,
        None,
    )
}
