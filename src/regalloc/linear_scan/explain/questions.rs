//! The quiz questions of linear scan.

use super::assignment::{find_conflict, find_tied_registers};
use super::{WeightComparison, eviction, explain_step, is_decided_by_weight, iter_bank_registers};
use crate::explain::rich_text::{RichText, rich_text};
use crate::explain::{Answer, Claim, PromptAndAnswers, ValueFact};
use crate::ir::Point;
use crate::regalloc::Step;
use crate::regalloc::linear_scan::events::{AssignReason, DecisionEvent, Reason};
use crate::target::Register;
use crate::trace::Fragment;

pub fn build_question(step: Step) -> Option<PromptAndAnswers> {
    match step.reason()? {
        Reason::Assigned { fragment, register, reason }
            if reason.is_next_use_eviction() || reason == AssignReason::EvictingLowestWeight =>
        {
            build_eviction_question(step, fragment, Some(register))
        }
        Reason::Assigned { fragment, register, reason } => {
            Some(build_free_register_question(step, fragment, register, reason))
        }
        Reason::SpilledUntilUse { fragment, .. } => build_eviction_question(step, fragment, None),
        Reason::PositionAdvanced(point) => build_interval_set_question(step, point),
        _ => None,
    }
}

fn build_free_register_question(
    step: Step,
    fragment: Fragment,
    selected_register: Register,
    reason: AssignReason,
) -> PromptAndAnswers {
    let is_callee_saved = |register| step.compiled.machine.callee_saved().contains(register);
    let tied_registers = find_tied_registers(step, fragment, selected_register);
    let is_hinted = !matches!(reason, AssignReason::Free | AssignReason::PartlyFree)
        || step
            .decision_events()
            .any(|decision_event| matches!(decision_event, DecisionEvent::TieBrokenByHint(_)));
    let body = explain_step(step).body;
    let build_error_feedback = |register| {
        if tied_registers.contains(register) {
            let is_permitted =
                !is_hinted && is_callee_saved(register) == is_callee_saved(selected_register);
            return (!is_permitted).then(|| {
                rich_text![register, " is equally free, but another is better. ", body.clone()]
            });
        }
        let conflict = find_conflict(step, fragment, register, selected_register)
            .filter(|_| register != selected_register)?;
        let is_taken = conflict.point == fragment.range.first;
        let rationale = (!is_taken).then(|| rich_text![" ", body.clone()]);
        Some(rich_text![register, " is ", conflict.text, ".", rationale])
    };
    let answers = iter_bank_registers(step, fragment.value)
        .map(|register| Answer::new(register, build_error_feedback(register)));
    (
        rich_text!["Which register does ", fragment.value, " get at ", fragment.range.first, "?"],
        answers.collect(),
    )
}

/// `selected_register` is `None` if `fragment` itself is spilled.
fn build_eviction_question(
    step: Step,
    fragment: Fragment,
    selected_register: Option<Register>,
) -> Option<PromptAndAnswers> {
    let body = explain_step(step).body;
    let mut answers = match is_decided_by_weight(step) {
        true => build_weight_answers(step, selected_register, &body),
        false => build_next_use_answers(step, selected_register, &body),
    };
    // A register that is only reserved has no answer, so no answer would be correct.
    if selected_register.is_some() && answers.iter().all(|answer| answer.error_feedback.is_some()) {
        return None;
    }
    answers
        .push(Answer::new(rich_text![fragment.value, " itself"], selected_register.map(|_| body)));
    let prompt = rich_text![
        "No register is free for ",
        fragment.value,
        " at ",
        fragment.range.first,
        ". Which value is spilled?"
    ];
    (answers.len() > 1).then_some((prompt, answers))
}

fn build_next_use_answers(
    step: Step,
    selected_register: Option<Register>,
    body: &RichText,
) -> Vec<Answer> {
    let furthest_use = eviction::iter_next_uses(step).map(|(.., point)| point).max();
    let mut answers = Vec::new();
    for (register, occupant, point) in eviction::iter_next_uses(step) {
        let Some(occupant) = occupant else { continue };
        let name = eviction::format_occupant(step, register, occupant, point);
        let error_feedback = match selected_register {
            None => Some(body.clone()),
            Some(_) if Some(point) == furthest_use => None,
            Some(_) => Some(rich_text![
                name,
                " is needed again at ",
                point,
                ", and another register is needed later."
            ]),
        };
        answers.push(Answer::new(rich_text![occupant, " in ", register], error_feedback));
    }
    answers
}

fn build_weight_answers(
    step: Step,
    selected_register: Option<Register>,
    body: &RichText,
) -> Vec<Answer> {
    let comparison = WeightComparison::decode(step).expect("the step compared weights");
    let (best, _) = comparison.find_best_candidate();
    let mut answers = Vec::new();
    for candidate in comparison.candidates.iter().filter(|candidate| !candidate.victims.is_empty())
    {
        let register = candidate.register;
        let error_feedback = match selected_register {
            None => Some(body.clone()),
            Some(_) if candidate.cost() == best.cost() => None,
            Some(_) => {
                let [weight, best_weight] =
                    [candidate, best].map(|entry| entry.format_weight(step));
                Some(rich_text![
                    register,
                    " has the weight ",
                    weight,
                    ", and ",
                    best.register,
                    " only ",
                    best_weight,
                    "."
                ])
            }
        };
        answers.push(Answer::new(
            rich_text![&candidate.list_victims(), " in ", register],
            error_feedback,
        ));
    }
    answers
}

fn build_interval_set_question(step: Step, point: Point) -> Option<PromptAndAnswers> {
    let (value, correct_set, explanation) =
        step.decision_events().find_map(|decision_event| match decision_event {
            DecisionEvent::Deactivated {
                fragment: Fragment { value, .. },
                next_range_start,
                ..
            } => Some((
                value,
                "inactive",
                rich_text![
                    ValueFact::HoleAt(point).attach_to(value),
                    " is not live here, but is again at ",
                    next_range_start,
                    ".",
                    Claim::Value(value, ValueFact::LiveAt(next_range_start))
                ],
            )),
            DecisionEvent::Reactivated { fragment: Fragment { value, .. }, .. } => Some((
                value,
                "active",
                rich_text![
                    "The hole of ",
                    ValueFact::LiveAt(point).attach_to(value),
                    " has ended, and it is live here."
                ],
            )),
            _ => None,
        })?;
    let sets = ["unhandled", "active", "inactive", "handled"];
    let answers =
        sets.map(|name| Answer::new(name, (name != correct_set).then(|| explanation.clone())));
    let is_label = step.function().find_label_at(point).is_some();
    let verb =
        if point.is_use_point() || is_label { "reaches " } else { "has passed the uses of " };
    Some((
        rich_text!["The scan ", verb, point, ". In which set is ", value, " then?"],
        answers.into(),
    ))
}
