//! Explains the `stack` algorithm. The reason of a step is just its instruction.

use crate::explain::rich_text::rich_text;
use crate::explain::{Explanation, Row, ValueFact};
use crate::ir::Inst;
use crate::regalloc::{Explainer, Step};

const PSEUDOCODE: &[&str] = &[
    "for each instruction:",
    "  give its operands registers",
    "everything else stays in its slot",
];

pub const EXPLAINER: Explainer = Explainer {
    implicit_spill_reason: Some(
        "This algorithm keeps every value in a slot, except at an instruction that needs it in a register.",
    ),
    ..Explainer::new(PSEUDOCODE, &[], explain_step)
};

fn explain_step(step: Step) -> Explanation {
    let Some(inst) = step.reason::<Inst>() else {
        return step.explain_completion("Every instruction has its registers.");
    };
    let rows = step.assignments().map(|(fragment, register)| {
        let fact = ValueFact::Assigned(register, fragment.range.first);
        Row::new([fact.attach_to(fragment.value), register.into()])
    });
    let body = "Each operand that needs a register gets the first that is available, for this instruction only. A use is loaded just before it, and a live def is stored just after.";
    Explanation::new(rich_text!["Assign registers for ", inst], body, 1..2)
        .with_table(&["Value", "Register"], rows)
}
