//! Explains the backward pass that builds the intervals.

use super::Explanation;
use crate::explain::{CountKind, ValueFact};
use crate::ir::{
    Block, Inst, InstKind, InstOrigin, Operand, OperandConstraint, SyntheticInst, Value,
};
use crate::replay::StepState;
use crate::replay::rich_text::{RichText, TextList, rich_text};
use crate::trace::StepEvent;

pub const PSEUDOCODE: &[&str] = &[
    "walk from the bottom to the top:",
    "  block end: cover what is live out",
    "  def: the range starts here",
    "  use: open a range if none is open",
    "a gap between two ranges is a hole",
];

/// Appends a sentence that claims `fact` about each of `values`, unless there are none.
/// `predicates` has the singular and the plural form.
fn push_statement(
    text: &mut RichText,
    values: impl Iterator<Item = Value>,
    fact: ValueFact,
    [singular, plural]: [&'static str; 2],
) {
    if let Some(names) = TextList::non_empty(values.map(|value| fact.attach_to(value))) {
        text.push_sentence(rich_text![&names, names.pluralize(singular, plural)]);
    }
}

pub fn explain_intervals(state: &StepState) -> Explanation {
    match state.event {
        StepEvent::BlockEndScanned(block) => explain_block_exit(state, block),
        StepEvent::InstScanned(inst) => explain_instruction(state, inst),
        StepEvent::PhisScanned(block) => explain_phis(state, block),
        _ => explain_completion(state),
    }
}

fn explain_completion(state: &StepState) -> Explanation {
    let ranges = &state.replay.compiled().analysis.intervals.ranges;
    let count = ranges.iter().filter(|(_, ranges)| !ranges.is_empty()).count();
    let intervals_with_holes = ranges.iter().filter(|(_, ranges)| ranges.len() > 1);
    let holes = match TextList::non_empty(
        intervals_with_holes.map(|(value, _)| ValueFact::HasHole.attach_to(value)),
    ) {
        Some(names) => rich_text![
            &names,
            names.pluralize(" has a hole", " have holes"),
            ": where a value is not live, another can use its register."
        ],
        None => "None has a hole.".into(),
    };
    let body = rich_text!["Values whose intervals overlap are live at the same time. ", holes];
    Explanation::new(
        rich_text![CountKind::Intervals.format(count, "interval"), " built"],
        body,
        4..5,
    )
}

fn explain_phis(state: &StepState, block: Block) -> Explanation {
    let (function, intervals) =
        (state.replay.function(), &state.replay.compiled().analysis.intervals);
    let label = function.get_block_range(block).first;
    let mut body = RichText::default();
    for (is_live, predicates) in [
        (
            true,
            [
                " starts at the label, because a phi takes effect on entry. Its inputs are used at the end of each predecessor.",
                " start at the label, because phis take effect on entry. Their inputs are used at the end of each predecessor.",
            ],
        ),
        (
            false,
            [
                " is dead at the label, so its phi starts no range.",
                " are dead at the label, so their phis start no range.",
            ],
        ),
    ] {
        let results = function.phis(block).map(|(_, result)| result);
        let results =
            results.filter(|&value| intervals.find_range_at(value, label).is_some() == is_live);
        push_statement(&mut body, results, ValueFact::PhiResult { block, is_live }, predicates);
    }
    Explanation::new(rich_text!["The phis of ", block], body, 2..3)
}

fn explain_block_exit(state: &StepState, block: Block) -> Explanation {
    let (function, analysis) = (state.replay.function(), &state.replay.compiled().analysis);
    let (liveness, intervals) = (&analysis.liveness, &analysis.intervals);
    let (live_out, exit) = (liveness.live_out(block), function.get_block_range(block).last);
    let mut body = RichText::default();
    push_statement(
        &mut body,
        liveness.members(live_out),
        ValueFact::LiveOut(block),
        [
            " is live out, so its range reaches the end of the block.",
            " are live out, so their ranges reach the end of the block.",
        ],
    );
    if body.spans.is_empty() {
        body = rich_text!["Nothing is live out of ", block, "."];
    }
    let label = exit.next();
    if let Some(next_block) = function.find_label_at(label) {
        let (mut names_with_hole, mut names_starting_at_label) = (Vec::new(), Vec::new());
        for value in liveness.difference(liveness.live_in(next_block), live_out) {
            if intervals.extent(value).is_some_and(|extent| extent.first == label) {
                names_starting_at_label.push(ValueFact::StartsAt(label).attach_to(value));
            } else if intervals.find_range_at(value, exit).is_none() {
                names_with_hole.push(ValueFact::HoleAt(exit).attach_to(value));
            }
        }
        for (names, consequence) in [
            (names_with_hole, " but not here, which leaves a hole above that label."),
            (names_starting_at_label, " but nowhere above that label."),
        ] {
            if let Some(names) = TextList::non_empty(names) {
                body.push_sentence(rich_text![
                    &names,
                    names.pluralize(" is", " are"),
                    " live in ",
                    next_block,
                    consequence
                ]);
            }
        }
    }
    Explanation::new(rich_text!["The end of ", block], body, 1..2)
}

fn collect_distinct_values<'a>(operands: impl Iterator<Item = &'a Operand>) -> Vec<Value> {
    let mut seen = rustc_hash::FxHashSet::default();
    operands.map(|operand| operand.value).filter(|&value| seen.insert(value)).collect()
}

fn explain_instruction(state: &StepState, inst: Inst) -> Explanation {
    let (replay, function) = (state.replay, state.replay.function());
    let mut body = RichText::from(match function.origin(inst) {
        InstOrigin::Synthetic(SyntheticInst::ZeroInit) => {
            Some("Some path uses this value before any def, so it starts out as zero.")
        }
        InstOrigin::Synthetic(SyntheticInst::CopyBasePointer) => {
            Some("A hidden copy records which object a derived pointer belongs to.")
        }
        InstOrigin::Synthetic(SyntheticInst::CopyLateOperand) => Some(
            "The next instruction overwrites a value before it has used it, so it uses this copy.",
        ),
        InstOrigin::Source(_) => None,
    });
    let is_keep_alive = |operand: &&Operand| operand.constraint == OperandConstraint::KeepAlive;
    let uses = collect_distinct_values(
        function.uses(inst).iter().filter(|operand| !is_keep_alive(operand)),
    );
    let keep_alive_values =
        collect_distinct_values(function.uses(inst).iter().filter(is_keep_alive));
    let defs = collect_distinct_values(function.defs(inst).iter());
    let is_used = |value: &Value| uses.contains(value) || keep_alive_values.contains(value);

    let live_def_predicates = match function.inst(inst).kind {
        InstKind::Entry => {
            [" is an input, so its range starts here.", " are inputs, so their ranges start here."]
        }
        _ => [
            " is defined here, so its range starts here.",
            " are defined here, so their ranges start here.",
        ],
    };
    for (is_live_after, predicates) in [
        (true, live_def_predicates),
        (
            false,
            [
                " is dead after this def, which still needs a location.",
                " are dead after these defs, which still need locations.",
            ],
        ),
    ] {
        let values = defs
            .iter()
            .copied()
            .filter(|value| !is_used(value) && replay.is_live_after(*value, inst) == is_live_after);
        push_statement(&mut body, values, ValueFact::Def { inst, is_live_after }, predicates);
    }
    push_statement(
        &mut body,
        defs.iter().copied().filter(is_used),
        ValueFact::Redefined(inst),
        [
            " is both used and defined here, so its range continues upwards.",
            " are both used and defined here, so their ranges continue upwards.",
        ],
    );
    for (is_live_after, predicates) in [
        (
            false,
            [
                " is dead after this use, so a range opens upwards.",
                " are dead after these uses, so ranges open upwards.",
            ],
        ),
        (
            true,
            [
                " is live after this instruction, so its range is open already.",
                " are live after this instruction, so their ranges are open already.",
            ],
        ),
    ] {
        let values = uses.iter().copied().filter(|value| {
            !defs.contains(value) && replay.is_live_after(*value, inst) == is_live_after
        });
        push_statement(&mut body, values, ValueFact::Use { inst, is_live_after }, predicates);
    }
    for (is_snapshot, predicates) in [
        (true, [" is kept alive, because the variadic arguments must last to the end."; 2]),
        (
            false,
            [
                " is kept alive, because a derived pointer moves only together with its base.",
                " are kept alive, because a derived pointer moves only together with its base.",
            ],
        ),
    ] {
        let values = keep_alive_values
            .iter()
            .copied()
            .filter(|&value| (Some(value) == function.va_snapshot) == is_snapshot);
        push_statement(&mut body, values, ValueFact::KeptAlive(inst), predicates);
    }
    let lines =
        (if defs.is_empty() { 3 } else { 2 })..(if function.uses(inst).is_empty() { 3 } else { 4 });
    Explanation::new(rich_text!["Scan ", inst], body, lines)
}
