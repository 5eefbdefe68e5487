//! Explains the allocator's decisions, and turns its evictions into questions.

use super::events::{ACTIVE, DecisionEvent, OperandPosition, Reason, RegisterState};
use super::scan::to_distance;
use crate::explain::rich_text::{RichText, TextList, rich_text};
use crate::explain::{
    Answer, Claim, Explanation, PromptAndAnswers, RegisterFact, RegisterTieBreak, Row,
    SpillExplanation, ValueFact,
};
use crate::ir::{Inst, Point, Value};
use crate::regalloc::feasibility::{ClobberKind, find_clobber_kind};
use crate::regalloc::{Explainer, Step, decision_events};
use crate::target::Register;
use crate::trace::{Fragment, WorklistDescriptor, WorklistOrder};

const PSEUDOCODE: &[&str] = &[
    "for each block, with empty registers:",
    "  for each instruction:",
    "    reload each use that needs it",
    "    free what has no next use",
    "    spill what it clobbers",
    "    give each def a register",
    "if none is free: evict the furthest",
];

const WORKLISTS: &[WorklistDescriptor] = &[WorklistDescriptor {
    max_visible: usize::MAX,
    ..WorklistDescriptor::new(
        ACTIVE,
        "active",
        "Values in registers, the furthest next use first",
        WorklistOrder::Priority,
    )
}];

pub const EXPLAINER: Explainer = Explainer {
    explain_spill,
    implicit_spill_reason: Some("A local allocator keeps every value in its slot between blocks."),
    build_question,
    ..Explainer::new(PSEUDOCODE, WORKLISTS, explain_step)
};

fn explain_step(step: Step) -> Explanation {
    let Some(reason) = step.reason() else {
        return step.explain_completion("Every block has been allocated.");
    };
    match reason {
        Reason::Precolored { value, register } => {
            let body = "It is there wherever it is live, and is never evicted.";
            Explanation::new(
                rich_text![
                    ValueFact::Pinned(Some(register)).attach_to(value),
                    " is fixed to ",
                    register
                ],
                body,
                0..0,
            )
            .with_pin_directive(step.function(), value, false)
        }
        Reason::BlockStarted(block) => {
            let label = step.function().get_block_range(block).first;
            let body = "Each block is allocated by itself. Values enter it in their stack slots, \
                        unless they are precolored.";
            Explanation::new(rich_text!["Start the block at ", label], body, 0..1)
        }
        Reason::Assigned { operand, register, victim } => {
            explain_assignment(step, operand, register, victim)
        }
        Reason::WrittenToSlot { value, next_use } => explain_slot_def(step, value, next_use),
        Reason::RegistersFreed => explain_release(step),
        Reason::Clobbered(inst) => explain_clobber(step, inst),
    }
}

fn explain_assignment(
    step: Step,
    OperandPosition { value, point }: OperandPosition,
    register: Register,
    victim: Option<Value>,
) -> Explanation {
    let name = ValueFact::Assigned(register, point).attach_to(value);
    let (mut body, line) = if point.is_use_point() {
        (rich_text!["The use of ", value, " at ", point, " needs a register."], 2)
    } else {
        (rich_text![value, " is defined at ", point, "."], 5)
    };
    let Some(victim) = victim else {
        let register_name =
            RegisterFact::FreeFor(Fragment::new(value, point, point)).attach_to(register);
        body.push_sentence(rich_text![register_name, " is the first free register."]);
        let title = rich_text!["Give ", register, " to ", name];
        return add_register_table(
            Explanation::new(title, body, line..line + 1),
            step,
            Some(register),
        );
    };

    let candidates = collect_candidates(step);
    let furthest_use = find_furthest_use(&candidates);
    body.push_sentence("No register is free.");
    body.push_sentence(match furthest_use {
        _ if candidates.len() == 1 => rich_text!["Only ", victim, " can be evicted here"],
        Some(next_use) => rich_text![victim, " has the furthest next use, at ", next_use],
        None => describe_missing_use(step, victim, point),
    });
    body.push(rich_text![
        ", so ",
        value,
        " takes ",
        RegisterFact::FurthestNextUse.attach_to(register),
        "."
    ]);
    let tied_registers = decision_events!(
        step,
        DecisionEvent::Candidate(other, RegisterState::Evictable(_, next_use))
            if other != register && next_use == furthest_use => other
    );
    body.push(RegisterTieBreak::FirstRegister.explain(register, tied_registers.collect()));
    let title = rich_text![
        "Evict ",
        ValueFact::Evicted(register).attach_to(victim),
        " to make room for ",
        name
    ];
    add_register_table(Explanation::new(title, body, 6..7), step, Some(register))
}

/// Says that the block does not use the current content of `value` from `from` on.
fn describe_missing_use(step: Step, value: Value, from: Point) -> RichText {
    let block_end =
        step.function().get_block_range(step.function().get_block_at(get_point(step))).last;
    let next_access = step.compiled.analysis.intervals.get_uses_from(value, from).first();
    let predicate = match next_access {
        Some(def) if def.point <= block_end => " has no further use before its next def",
        _ => " has no further use in this block",
    };
    rich_text![ValueFact::NextUseInBlock { from, next_use: None }.attach_to(value), predicate]
}

fn get_point(step: Step) -> Point {
    step.point().expect("every decision has a position")
}

fn explain_slot_def(step: Step, value: Value, next_use: Option<Point>) -> Explanation {
    let (point, from) = (get_point(step), get_point(step).next());
    let cause = match next_use {
        _ if step.function().is_pinned_to_stack(value) => {
            rich_text![ValueFact::Pinned(None).attach_to(value), " is pinned to the stack."]
        }
        None => rich_text![describe_missing_use(step, value, from), "."],
        Some(_) => rich_text![
            "No register is free, and no value that could be evicted is used later than ",
            ValueFact::NextUseInBlock { from, next_use }.attach_to(value),
            ", at ",
            next_use,
            "."
        ],
    };
    let body = rich_text!["The def of ", value, " does not require a register. ", cause];
    let title = rich_text!["Write ", ValueFact::SpilledAt(point).attach_to(value), " to its slot"];
    add_register_table(Explanation::new(title, body, 0..0), step, None)
}

fn explain_release(step: Step) -> Explanation {
    let mut body = RichText::default();
    let from = get_point(step).next();
    for (value, is_live) in
        decision_events!(step, DecisionEvent::Removed { value, is_live, .. } => (value, is_live))
    {
        body.push_sentence(if step.function().is_pinned_to_stack(value) {
            rich_text![ValueFact::Pinned(None).attach_to(value), " is pinned to the stack."]
        } else if is_live {
            let claim = Claim::Value(value, ValueFact::SpilledAt(from));
            rich_text![
                describe_missing_use(step, value, from),
                " but stays live, so it is spilled.",
                claim
            ]
        } else {
            rich_text![describe_missing_use(step, value, from), "."]
        });
    }
    let registers =
        TextList::new(decision_events!(step, DecisionEvent::Removed { register, .. } => register));
    Explanation::new(rich_text!["Free ", &registers], body, 3..4)
}

fn explain_clobber(step: Step, inst: Inst) -> Explanation {
    let (function, machine) = (step.function(), &step.compiled.machine);
    let removed_values =
        decision_events!(step, DecisionEvent::Removed { value, register, .. } => (value, register));
    let rows = removed_values.clone().map(|(value, register)| {
        let cause = match find_clobber_kind(function, machine, inst, value, register) {
            Some(ClobberKind::Overwritten) => {
                rich_text!["clobbered", Claim::Register(register, RegisterFact::Clobbered(inst))]
            }
            Some(ClobberKind::StalePointer) => {
                rich_text!["not in any GC map", Claim::Value(value, ValueFact::IsPointer(true))]
            }
            Some(ClobberKind::PartlyPreserved) => "only partly preserved".into(),
            None => "needed by a precolored value".into(),
        };
        Row::new([value.into(), register.into(), cause])
    });
    let values = TextList::new(
        removed_values.map(|(value, register)| ValueFact::Evicted(register).attach_to(value)),
    );
    let body = rich_text![
        &values,
        values.pluralize(" cannot stay in its register", " cannot stay in their registers"),
        " across ",
        inst,
        "."
    ];
    Explanation::new(rich_text!["Evict ", &values, " before ", inst], body, 4..5)
        .with_table(&["Value", "Register", "Which is"], rows)
}

fn add_register_table(
    explanation: Explanation,
    step: Step,
    selected_register: Option<Register>,
) -> Explanation {
    let from = get_point(step);
    let rows = decision_events!(step, DecisionEvent::Candidate(register, state) => {
        let (content, next_use): (RichText, RichText) = match state {
            RegisterState::Free => ("free".into(), RichText::default()),
            RegisterState::Blocked => ("reserved".into(), RichText::default()),
            RegisterState::Locked(value) => {
                (ValueFact::Occupies(register, from).attach_to(value), "this instruction".into())
            }
            RegisterState::Evictable(value, next_use) => (
                ValueFact::NextUseInBlock { from, next_use }.attach_to(value),
                next_use.map_or("none".into(), RichText::from),
            ),
        };
        Row::new([register.into(), content, next_use]).with_chosen(Some(register) == selected_register)
    });
    explanation.with_table(&["Register", "Holds", "Next use"], rows)
}

fn explain_spill(step: Step, spilled_fragment: Fragment) -> SpillExplanation {
    let value = spilled_fragment.value;
    let predicate = match step.reason() {
        Some(Reason::RegistersFreed | Reason::WrittenToSlot { .. })
            if step.function().is_pinned_to_stack(value) =>
        {
            " is pinned to the stack"
        }
        Some(Reason::RegistersFreed | Reason::WrittenToSlot { next_use: None, .. }) => {
            " had no further use in its block, and a local allocator keeps no register past a block"
        }
        Some(Reason::BlockStarted(_)) => {
            " is a phi result, and each block starts with empty registers"
        }
        _ => return step.explain_spill(spilled_fragment),
    };
    SpillExplanation::new(
        rich_text![ValueFact::Spilled(spilled_fragment.range).attach_to(value), predicate],
        None,
    )
}

fn build_question(step: Step) -> Option<PromptAndAnswers> {
    let Reason::Assigned { operand, victim: Some(victim), .. } = step.reason()? else {
        return None;
    };
    let candidates = collect_candidates(step);
    let furthest_use = find_furthest_use(&candidates);
    let mut answers = Vec::new();
    for &(value, next_use) in &candidates {
        let feedback = next_use.filter(|_| next_use != furthest_use).map(|next_use| {
            let fact =
                ValueFact::NextUseInBlock { from: get_point(step), next_use: Some(next_use) };
            let claim = Claim::Value(
                victim,
                ValueFact::NextUseInBlock { from: get_point(step), next_use: furthest_use },
            );
            rich_text![
                fact.attach_to(value),
                " is used at ",
                next_use,
                ", sooner than ",
                victim,
                ".",
                claim
            ]
        });
        answers.push(Answer::new(value, feedback));
    }
    let prompt = rich_text!["No register is free for ", operand.value, ". Which value is evicted?"];
    (answers.len() > 1).then_some((prompt, answers))
}

/// The values that the step could have evicted, each with its next use.
fn collect_candidates(step: Step) -> Vec<(Value, Option<Point>)> {
    decision_events!(
        step,
        DecisionEvent::Candidate(_, RegisterState::Evictable(value, next_use)) => (value, next_use)
    )
    .collect()
}

fn find_furthest_use(candidates: &[(Value, Option<Point>)]) -> Option<Point> {
    candidates
        .iter()
        .map(|&(_, next_use)| next_use)
        .max_by_key(|&next_use| to_distance(next_use))?
}
