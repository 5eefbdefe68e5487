//! Names the moves that register hints can save.

use crate::explain::rich_text::{RichText, TextList, rich_text};
use crate::explain::{Claim, ValueFact, describe_constraining_inst};
use crate::ir::{Inst, InstKind, OperandConstraint, Point, Value};
use crate::regalloc::linear_scan::events::{AssignReason, DecisionEvent, HintSource, HintedMove};
use crate::regalloc::{Step, decision_events};
use crate::target::Register;
use crate::trace::Fragment;

/// The hints of `fragment` for `register`, each with its frequency.
fn iter_hints(
    step: Step,
    fragment: Fragment,
    register: Register,
) -> impl Iterator<Item = (HintSource, u32)> {
    let hints = decision_events!(
        step,
        DecisionEvent::Hint { register: hinted_register, frequency, source }
            if hinted_register == register => (source, frequency)
    );
    // The decision events are for the whole current interval, of which `fragment` may be a prefix.
    hints.filter(move |&(source, _)| match source {
        HintSource::PreviousFragment => true,
        HintSource::Move(hinted_move) => hinted_move.point <= fragment.range.last,
        HintSource::FixedOperand(inst) => Point::at(inst) <= fragment.range.last,
    })
}

/// The total frequency of the moves that `register` can save.
pub fn sum_frequencies(step: Step, fragment: Fragment, register: Register) -> u32 {
    iter_hints(step, fragment, register).map(|(_, frequency)| frequency).sum()
}

/// A pinned value that is never live has `register` although no step assigned it.
fn build_assignment_fact(step: Step, value: Value, register: Register) -> ValueFact {
    match step.function().pin(value) {
        Some(_) => ValueFact::Pinned(Some(register)),
        None => ValueFact::WasAssigned(register),
    }
}

/// Lists the moves that `register` can save, if there are any.
pub fn list_saved_moves(
    step: Step,
    fragment: Fragment,
    register: Register,
    shows_frequencies: bool,
) -> Option<TextList> {
    let value = fragment.value;
    // One move can give several hints, as in `a * a`, and its frequency counts for each.
    let mut hints = Vec::from_iter(iter_hints(step, fragment, register));
    hints.dedup_by(|hint, previous| {
        let is_same_move = hint.0 == previous.0;
        previous.1 += if is_same_move { hint.1 } else { 0 };
        is_same_move
    });
    TextList::non_empty(hints.into_iter().map(|(source, frequency)| {
        let name = match source {
            HintSource::PreviousFragment => {
                let name = ValueFact::WasAssigned(register).attach_to(value);
                rich_text!["a move from the previous part of ", name]
            }
            HintSource::Move(hinted_move) => rich_text![
                describe_move(step, value, hinted_move),
                Claim::Value(
                    hinted_move.other,
                    build_assignment_fact(step, hinted_move.other, register)
                )
            ],
            HintSource::FixedOperand(inst) => describe_fixed_move(step, value, register, inst),
        };
        rich_text![name, shows_frequencies.then(|| format!(" (frequency {frequency})"))]
    }))
}

/// Returns a predicate for `register`, such as "can save the copy from a to b on line 3, because a
/// was given r0". `reason` must be a hint.
pub fn describe_hint(
    step: Step,
    fragment: Fragment,
    register: Register,
    reason: AssignReason,
) -> RichText {
    let value = fragment.value;
    let describe_assignment = |other| {
        let fact = build_assignment_fact(step, other, register);
        let verb =
            if matches!(fact, ValueFact::Pinned(_)) { " is fixed to " } else { " was given " };
        rich_text![fact.attach_to(other), verb, register]
    };
    let (member, cause) = match reason {
        AssignReason::Web(member) => (member, describe_assignment(member)),
        AssignReason::WebFixed(member, inst) => {
            (member, rich_text!["it avoids ", describe_fixed_move(step, member, register, inst)])
        }
        _ => {
            let moves =
                list_saved_moves(step, fragment, register, false).expect("a hint has a move");
            let cause = match reason {
                AssignReason::Hint(other) if step.function().precolor(other).is_none() => {
                    Some(rich_text![", because ", describe_assignment(other)])
                }
                _ => None,
            };
            return rich_text!["can save ", &moves, cause];
        }
    };
    let claim = Claim::Value(value, ValueFact::SameWeb(member));
    rich_text!["can save ", describe_web_moves(step, value), ", because ", cause, claim]
}

/// Returns text such as "moves within the web of a, such as the copy from a to b on line 3".
pub fn describe_web_moves(step: Step, value: Value) -> RichText {
    let example = decision_events!(step, DecisionEvent::WebMove(hinted_move) => hinted_move).next();
    let example =
        example.map(|example| rich_text![", such as ", describe_move(step, value, example)]);
    rich_text!["moves within the web of ", value, example]
}

fn describe_move(step: Step, value: Value, hinted_move: HintedMove) -> RichText {
    let HintedMove { other, is_outgoing, is_phi, point } = hinted_move;
    let (function, inst) = (step.function(), point.inst());
    let (source, destination) = if is_outgoing { (value, other) } else { (other, value) };
    if is_phi {
        let preposition = if is_outgoing { " out of " } else { " into " };
        let claim = Claim::Value(destination, ValueFact::PhiRelated(source));
        let source = ValueFact::PhiRelated(destination).attach_to(source);
        let block = function.get_block_at(point);
        return rich_text![
            "the phi move from ",
            source,
            " to ",
            destination,
            preposition,
            block,
            claim
        ];
    }
    if function.inst(inst).kind == InstKind::Copy {
        let source = ValueFact::Copied { other: destination, inst }.attach_to(source);
        return rich_text!["the copy from ", source, " to ", destination, " on ", inst];
    }
    let destination = ValueFact::ReusesInput { input: source, inst }.attach_to(destination);
    rich_text![
        "the move from ",
        source,
        " to ",
        destination,
        " for the two-address instruction on ",
        inst
    ]
}

/// Describes the move that an operand of `inst` needs unless `value` is in `register`.
fn describe_fixed_move(step: Step, value: Value, register: Register, inst: Inst) -> RichText {
    let mut defs = step.function().defs(inst).iter();
    let is_def =
        defs.any(|def| def.value == value && def.constraint == OperandConstraint::Fixed(register));
    let name = ValueFact::FixedOperand { inst, register, is_def }.attach_to(value);
    let inst_text = describe_constraining_inst(step.function(), inst);
    let suffix = match step.function().inst(inst).kind {
        InstKind::Entry => " on entry".into(),
        _ => rich_text![if is_def { " after " } else { " for " }, inst_text],
    };
    rich_text!["the move of ", name, if is_def { " out of " } else { " into " }, register, suffix]
}
