//! Explains the effect of machine constraints on the scan.

use crate::explain::rich_text::{RichText, TextList, rich_text};
use crate::explain::{Claim, Explanation, RegisterFact, ValueFact, describe_constraining_inst};
use crate::ir::{Point, Value};
use crate::regalloc::linear_scan::events::{DecisionEvent, FixedConflict};
use crate::regalloc::{Step, decision_events};
use crate::target::Register;

/// Returns the earliest fixed conflict of this step's interval in `register`.
pub fn find_first_conflict(step: Step, register: Register) -> Option<FixedConflict> {
    let conflicts = decision_events!(
        step,
        DecisionEvent::FixedConflict(conflict) if conflict.registers.contains(register) => conflict
    );
    conflicts.min_by_key(|conflict| conflict.point)
}

/// Returns text such as "the call on line 4" or "the precolored r1 on line 4".
pub fn describe_conflict(step: Step, conflict: FixedConflict) -> RichText {
    let Some(value) = conflict.pinned else {
        return describe_constraining_inst(step.function(), conflict.point.inst());
    };
    let has_pin_directive = step.function().find_pinned_location(value).is_some();
    let prefix = if has_pin_directive { "the pinned " } else { "the precolored " };
    rich_text![prefix, ValueFact::LiveAt(conflict.point).attach_to(value), " on ", conflict.point]
}

/// Explains the fixed conflicts within the interval of `value`. The text has a leading space.
pub fn explain_conflicts(
    step: Step,
    value: Value,
    selected_register: Register,
) -> Option<RichText> {
    let (function, machine) = (step.function(), &step.compiled.machine);
    let build_clause = |conflict: FixedConflict| {
        let inst = conflict.point.inst();
        let claim = Claim::Value(value, ValueFact::LiveAt(conflict.point));
        if let Some(pinned) = conflict.pinned
            && function.precolor(pinned).is_some()
        {
            let name = ValueFact::LiveAt(conflict.point).attach_to(pinned);
            return Some(rich_text![
                "the precolored ",
                name,
                " is live on ",
                conflict.point,
                claim
            ]);
        }
        let (verb, registers) = if conflict.pinned.is_some() {
            (" has ", TextList::non_empty(conflict.registers.iter())?)
        } else {
            // The scan avoids the default clobbers at every call, even one that preserves more.
            let clobbered = conflict.registers.intersection(function.clobbers(inst, machine));
            let names =
                clobbered.iter().map(|register| RegisterFact::Clobbered(inst).attach_to(register));
            let verb = if function.inst(inst).kind.is_call() { " clobbers " } else { " takes " };
            (verb, TextList::non_empty(names)?)
        };
        Some(rich_text![describe_conflict(step, conflict), verb, &registers, claim])
    };
    let clauses = decision_events!(step, DecisionEvent::FixedConflict(conflict) => conflict)
        .filter_map(build_clause);
    let clauses = clauses.reduce(|joined_clauses, next| rich_text![joined_clauses, "; ", next])?;
    let mut text = rich_text![" While ", value, " is live, ", clauses, "."];
    if machine.callee_saved().contains(selected_register) {
        text.push_sentence(rich_text![
            RegisterFact::CalleeSaved.attach_to(selected_register),
            " is callee-saved: calls preserve it, and a function that uses it must save it."
        ]);
    }
    Some(text)
}

pub fn explain_precolored(value: Value, register: Register) -> Explanation {
    let body = rich_text![
        value,
        " names a register, so there is nothing to decide. Other values can have ",
        register,
        " only where it is not live."
    ];
    Explanation::new(
        rich_text![ValueFact::Pinned(Some(register)).attach_to(value), " is precolored"],
        body,
        0..0,
    )
}

/// Names the first fixed interval of `register`. `point`, if any, is where that ends its availability.
pub fn describe_reservation(step: Step, register: Register, point: Option<Point>) -> RichText {
    let conflict = find_first_conflict(step, register).expect("`register` has a fixed conflict");
    let fact = RegisterFact::ReservedAt(point.unwrap_or(conflict.point));
    rich_text![describe_conflict(step, conflict), Claim::Register(register, fact)]
}
