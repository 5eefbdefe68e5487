//! Explains the liveness analysis.

use std::collections::BTreeSet;

use super::{Explanation, Row};
use crate::explain::{BlockFact, Claim, CountKind, ValueFact};
use crate::ir::{Block, Inst, InstOrigin, Operand, Value};
use crate::replay::rich_text::{RichText, TextList, TextSpan, rich_text};
use crate::replay::{BlockVisit, LiveSetPosition, LiveValues, StepState};
use crate::support::text_format::format_count;
use crate::trace::StepEvent;

pub const PSEUDOCODE: &[&str] = &[
    "for each block, successors first:",
    "  live = out = what successors need",
    "  for each instruction, upwards:",
    "    live = use ∪ (live − def)",
    "  in = live",
    "  if in grew: revisit predecessors",
    "stop when no live-in set changed",
];

/// A list names at most this many members of a set, which bounds the cost of a step.
const MAX_NAMED_VALUES: usize = 128;

pub fn explain_liveness(state: &StepState) -> Explanation {
    let rounds = match (state.event, state.find_visit()) {
        (StepEvent::InstVisited(inst), Some(visit)) => {
            return explain_inst_visit(state, visit, inst);
        }
        (_, Some(visit)) => return explain_block_visit(state, visit),
        (StepEvent::LivenessConverged { rounds }, None) => rounds,
        (event, None) => unreachable!("{event:?} is not a step of liveness"),
    };
    let reason = match rounds {
        1 => "One round was enough.".to_owned(),
        _ => format!(
            "It took {rounds} rounds, because what is live into a loop reaches its end only by the back edge."
        ),
    };
    let body = rich_text![
        "No set can grow any more. A value is live wherever some path leads to a use of it without passing a def. ",
        reason,
        Claim::Count(rounds.into(), CountKind::LivenessRounds)
    ];
    Explanation::new("Liveness is settled", body, 6..7)
}

/// Lists a set of `count` values, of which `values` are the first. Each name claims `fact`.
fn format_set(values: impl Iterator<Item = Value>, count: usize, fact: ValueFact) -> RichText {
    let values = values.take(MAX_NAMED_VALUES);
    let names = TextList::new(values.map(|value| fact.attach_to(value)));
    match names.count {
        named_count if named_count == count => (&names).into(),
        0 => format_count(count, "value").into(),
        _ => rich_text![format_count(count, "value"), ", including ", &names],
    }
}

fn is_visited(state: &StepState, block: Block) -> bool {
    state.replay.find_completed_visit(block, state.step).is_some()
}

fn sort_distinct(blocks: impl Iterator<Item = Block>) -> Vec<Block> {
    let mut blocks = Vec::from_iter(blocks);
    blocks.sort();
    blocks.dedup();
    blocks
}

fn explain_live_out(state: &StepState, block: Block) -> RichText {
    let (function, liveness) =
        (state.replay.function(), &state.replay.compiled().analysis.liveness);
    let successors = sort_distinct(function.successors(block));
    let names =
        successors.iter().map(|&successor| BlockFact::SuccessorOf(block).attach_to(successor));
    let Some(names) = TextList::non_empty(names) else {
        let name = BlockFact::SuccessorCount(0).attach_to(block);
        return rich_text![name, " has no successor, so nothing is live out of it."];
    };
    let mut text =
        rich_text!["Live out is what ", &names, names.pluralize(" needs", " need"), " on entry."];
    let inputs = liveness.members(liveness.local_sets(block).phi_inputs);
    if let Some(inputs) =
        TextList::non_empty(inputs.map(|value| ValueFact::PhiInput(block).attach_to(value)))
    {
        text.push_sentence(rich_text!["That includes ", &inputs, ", for a phi."]);
    }
    let unvisited_successors =
        successors.into_iter().filter(|&successor| !is_visited(state, successor));
    if let Some(unvisited_successors) = TextList::non_empty(
        unvisited_successors.map(|successor| BlockFact::Unvisited.attach_to(successor)),
    ) {
        text.push_sentence(rich_text![
            &unvisited_successors,
            unvisited_successors.pluralize(
                " has not been visited yet, so its live-in set is",
                " have not been visited yet, so their live-in sets are"
            ),
            " still empty."
        ]);
    }
    text
}

fn explain_inst_visit(state: &StepState, visit: &BlockVisit, inst: Inst) -> Explanation {
    let (replay, function) = (state.replay, state.replay.function());
    let position = LiveSetPosition::Before(inst);
    let [live_before, live_after] =
        [position, LiveSetPosition::after(function, inst)].map(|position| {
            state.find_live_values(position).expect("the visit has reached both sides of `inst`")
        });
    let collect_values =
        |operands: &[Operand]| BTreeSet::from_iter(operands.iter().map(|operand| operand.value));
    let (defs, uses) = (collect_values(function.defs(inst)), collect_values(function.uses(inst)));
    let list_operands = |values: &BTreeSet<Value>| {
        TextList::new(values.iter().map(|&value| {
            let is_live_after = replay.is_live_after(value, inst);
            let fact = match (defs.contains(&value), uses.contains(&value)) {
                (true, true) => ValueFact::Redefined(inst),
                (true, false) => ValueFact::Def { inst, is_live_after },
                (false, _) => ValueFact::Use { inst, is_live_after },
            };
            fact.attach_to(value)
        }))
    };

    let is_first_step = state.step == visit.steps.start;
    let mut body = RichText::from(is_first_step.then(|| explain_live_out(state, visit.block)));
    body.push_sentence(match function.origin(inst) {
        InstOrigin::Source(_) => "The instruction".into(),
        InstOrigin::Synthetic(_) => {
            rich_text!["The inserted instruction ", TextSpan::Code(function.format_inst(inst))]
        }
    });
    let groups = [&(&defs - &uses), &(&uses - &defs), &(&defs & &uses)].map(list_operands);
    body.push(describe_operands(groups));
    if let Some(previous_values) = replay.find_live_values(position, state.step) {
        body.push_sentence(describe_added_values(inst, previous_values, live_before));
    }

    let format_live_values =
        |values: LiveValues, fact| format_set(values.iter(), values.count(), fact);
    let live_before = format_live_values(live_before, ValueFact::LiveBefore(inst));
    let rows = [
        Row::new(["live after".into(), format_live_values(live_after, ValueFact::LiveAfter(inst))]),
        Row::new(["− def".into(), (&list_operands(&defs)).into()]),
        Row::new(["+ use".into(), (&list_operands(&uses)).into()]),
        Row::new(["= live before".into(), live_before]).with_chosen(true),
    ];
    let round = (visit.round > 1).then(|| format!(", in round {}", visit.round));
    let first_line = if is_first_step { 1 } else { 2 };
    Explanation::new(rich_text!["What is live before ", inst, round], body, first_line..4)
        .with_table(&[], rows)
}

/// Continues a sentence whose subject is an instruction. The three lists are disjoint.
fn describe_operands([defs, uses, redefined_values]: [TextList; 3]) -> RichText {
    let mut text = RichText::default();
    for (names, verb, consequences) in [
        (
            defs,
            " defines ",
            [", whose old value is dead above it.", ", whose old values are dead above it."],
        ),
        (
            redefined_values,
            " uses and redefines ",
            [", whose old value must be live.", ", whose old values must be live."],
        ),
        (uses, " uses ", [", which must be live before it."; 2]),
    ] {
        if names.count > 0 {
            let subject = (!text.spans.is_empty()).then_some(" It");
            let consequence = names.pluralize(consequences[0], consequences[1]);
            text.push(rich_text![subject, verb, &names, consequence]);
        }
    }
    if text.spans.is_empty() {
        text.push(" has no use and no def, so the same values are live before and after it.");
    }
    text
}

/// Compares the set before `inst` with the one that the previous visit computed.
fn describe_added_values(inst: Inst, previous_values: LiveValues, values: LiveValues) -> RichText {
    let count = values.count() - previous_values.count();
    if count == 0 {
        return "This round adds nothing to the set.".into();
    }
    let added_values =
        values.iter().take(MAX_NAMED_VALUES).filter(|&value| !previous_values.contains(value));
    rich_text![
        "This round adds ",
        format_set(added_values, count, ValueFact::LiveBefore(inst)),
        "."
    ]
}

/// Says what the visit adds to the live-in set. Also returns whether that requeues a block.
fn describe_live_in(state: &StepState, visit: &BlockVisit) -> (RichText, bool) {
    let (function, liveness) =
        (state.replay.function(), &state.replay.compiled().analysis.liveness);
    let BlockVisit { block, round, live_in, .. } = *visit;
    let previous_visit = state.replay.find_completed_visit(block, state.step);
    let previous_live_in = previous_visit.map(|visit| visit.live_in).unwrap_or_default();
    let added_values = match liveness.count_difference(live_in, previous_live_in) {
        0 if round > 1 => return ("The live-in set does not change.".into(), false),
        0 => return ("The live-in set stays empty.".into(), false),
        count => {
            let values = liveness.difference(live_in, previous_live_in);
            format_set(values, count, ValueFact::LiveIn(block))
        }
    };
    let stale_predecessors =
        function.predecessors(block).filter(|&from| from == block || is_visited(state, from));
    let names = sort_distinct(stale_predecessors)
        .into_iter()
        .map(|from| BlockFact::Revisited.attach_to(from));
    let consequence = TextList::non_empty(names)
        .map(|names| rich_text![", so ", &names, " must be visited again"]);
    let has_revisit = consequence.is_some();
    (rich_text!["Live in gains ", added_values, consequence, "."], has_revisit)
}

fn explain_block_visit(state: &StepState, visit: &BlockVisit) -> Explanation {
    let liveness = &state.replay.compiled().analysis.liveness;
    let BlockVisit { block, round, live_in, live_out, .. } = *visit;
    let local_sets = liveness.local_sets(block);
    let build_row = |heading: &str, set, fact| {
        let names = format_set(liveness.members(set), liveness.count_members(set), fact);
        Row::new([heading.into(), names])
    };
    let killed_values =
        liveness.members(local_sets.defs).filter(|&value| liveness.contains(live_out, value));
    let killed_count =
        liveness.count_members(live_out) - liveness.count_difference(live_out, local_sets.defs);
    let killed_names = format_set(killed_values, killed_count, ValueFact::DefinedIn(block));
    let rows = [
        build_row("live out", live_out, ValueFact::LiveOut(block)),
        Row::new(["− def".into(), killed_names]),
        build_row("+ use", local_sets.upward_exposed, ValueFact::UpwardExposed(block)),
        build_row("= live in", live_in, ValueFact::LiveIn(block)).with_chosen(true),
    ];
    let title =
        rich_text!["Visit ", block, (round > 1).then(|| format!(" again, in round {round}"))];
    let (outcome, has_revisit) = describe_live_in(state, visit);
    let body = rich_text![explain_live_out(state, block), " ", outcome];
    let first_line = if visit.steps.len() > 1 { 4 } else { 1 };
    Explanation::new(title, body, first_line..if has_revisit { 6 } else { 5 }).with_table(&[], rows)
}
