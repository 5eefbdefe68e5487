//! Explains the decisions that are based on spill weights.

use super::weight_comparison::format_weight;
use super::{
    WEIGHT_LINES, WeightComparison, build_eviction_title, describe_blocked_interval,
    describe_fragment, explain_requeued, get_current_fragment, hints,
};
use crate::explain::rich_text::{RichText, rich_text};
use crate::explain::{Claim, Explanation, RegisterFact, RegisterTieBreak, ValueFact};
use crate::regalloc::linear_scan::eviction::{
    MAX_VICTIM_WEIGHT_PERCENT, MIN_EVICTION_WEIGHT_RATIO,
};
use crate::regalloc::{Step, Switch};
use crate::target::Register;
use crate::trace::Fragment;

pub const FORMULA: &str = "A weight is the sum of the frequencies of a value's defs and uses, ÷ (1 + length ÷ 100). The length counts instructions, including a jump at the end of each block.";

/// `selected_register` is the register assigned to `fragment`, if any.
pub fn explain_weight_decision(
    step: Step,
    fragment: Fragment,
    selected_register: Option<Register>,
) -> Explanation {
    let comparison = WeightComparison::decode(step).expect("the step compared weights");
    let mut body = describe_blocked_interval(step);
    body.push_sentence(explain_comparison(step, &comparison, selected_register.is_some()));
    body.push(explain_requeued(step));
    let title = match selected_register {
        Some(register) => build_eviction_title(step, fragment, register),
        None => rich_text!["Spill ", describe_fragment(step, fragment, None)],
    };
    let rows = comparison.build_rows(step).into_iter();
    let rows = rows.map(|(register, row)| row.with_chosen(register == selected_register));
    Explanation::new(title, body, WEIGHT_LINES)
        .with_note(FORMULA)
        .with_table(&["Register", "Holds", "Weight"], rows)
}

/// Explains the best candidate, and whether the current interval takes its register.
pub fn explain_comparison(
    step: Step,
    comparison: &WeightComparison,
    is_evicting: bool,
) -> RichText {
    let (fragment, (best, tied_registers)) =
        (get_current_fragment(step), comparison.find_best_candidate());
    let mut text = RichText::default();
    if let Some((reason, register)) = comparison.hint
        && let Some(candidate) =
            comparison.candidates.iter().find(|candidate| candidate.register == register)
    {
        let hint = hints::describe_hint(step, fragment, register, reason);
        let weight = format_weight(candidate.weight);
        text.push_sentence(rich_text![
            register,
            " ",
            hint,
            format!(", so its {weight} counts half.")
        ]);
    }
    text.push_sentence(rich_text![
        RegisterFact::LeastWeight.attach_to(best.register),
        " has the least weight, ",
        best.format_weight(step),
        ".",
        RegisterTieBreak::FirstRegister.explain(best.register, tied_registers)
    ]);
    text.push_sentence(explain_threshold(step, comparison, best.register, is_evicting));
    text
}

/// Compares the weight of the current interval with that of `register`.
fn explain_threshold(
    step: Step,
    comparison: &WeightComparison,
    register: Register,
    is_evicting: bool,
) -> RichText {
    let (Fragment { value, range }, weight) =
        (get_current_fragment(step), comparison.current.format_weight());
    let build_claim = |percent| {
        Claim::Register(
            register,
            RegisterFact::EvictionWeightBelow { value, percent, is_less: is_evicting },
        )
    };
    if comparison.avoids_split {
        let (verb, outcome) = match is_evicting {
            true => ("is", rich_text![value, " takes ", register, " instead of being split."]),
            false => ("is not", "nothing is evicted to avoid the split.".into()),
        };
        let factor = MAX_VICTIM_WEIGHT_PERCENT as f64 / 100.0;
        let claim = build_claim(MAX_VICTIM_WEIGHT_PERCENT);
        return rich_text![
            format!("That {verb} below {factor} × the "),
            weight,
            " of ",
            value,
            ", so ",
            outcome,
            claim
        ];
    }
    let mut uses =
        step.compiled.analysis.intervals.get_uses_from(value, range.first).iter().take(1);
    let is_lazy = step.options.switches.has(Switch::LazyReload);
    if uses.any(|first| first.point == range.first && (first.needs_register() || !is_lazy)) {
        return rich_text![value, " needs a register here, so it takes ", register, "."];
    }
    let (verb, outcome) = match is_evicting {
        true => ("is", rich_text!["it takes ", register, "."]),
        false => ("is not", "it is spilled.".into()),
    };
    rich_text![
        ValueFact::NoRegisterUse { from: range.first, until: range.first.next() }.attach_to(value),
        " needs no register yet, and its ",
        weight,
        format!(" {verb} above {MIN_EVICTION_WEIGHT_RATIO} × that, so "),
        outcome,
        build_claim(100 / MIN_EVICTION_WEIGHT_RATIO)
    ]
}
