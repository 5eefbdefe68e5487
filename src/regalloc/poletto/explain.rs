//! Explains the scan of Poletto and Sarkar.

use crate::explain::rich_text::{RichText, TextList, rich_text};
use crate::explain::{Claim, CountKind, Explanation, NodeFact};
use crate::ir::Inst;
use crate::regalloc::coloring::explain::select::{
    explain_unavailable_register, find_blocking_node,
};
use crate::regalloc::coloring::explain::tie_break::{describe_rule, explain_tie_break};
use crate::regalloc::coloring::explain::{
    build_explainer, build_explanation, build_row, coloring_details, explain_event,
};
use crate::regalloc::coloring::worklists::SPILLED;
use crate::regalloc::coloring::{
    ColoringDetail, ColoringEvent, ColoringState, SelectReason, Worklist,
};
use crate::regalloc::{Explainer, Step};

use crate::target::Register;
use crate::trace::{Action, Item, Node, WorklistDescriptor, WorklistEntry};

const PSEUDOCODE: &[&str] = &[
    "sort the intervals by start",
    "for each: expire those that ended",
    "  if no register can hold it: spill",
    "  if a register is free: take it",
    "  else spill whichever ends last",
    "scavenge for spilled operands",
];

const WORKLISTS: &[WorklistDescriptor] = &[
    Worklist::Pending
        .describe("unhandled", "Intervals that the scan has not reached, the next first"),
    Worklist::Active.describe("active", "Intervals that have started and hold a register"),
    Worklist::Colored.describe("handled", "Intervals that have ended, the latest first"),
    SPILLED,
];

pub const EXPLAINER: Explainer = build_explainer(PSEUDOCODE, WORKLISTS, explain_step);

fn explain_step(step: Step) -> Explanation {
    let state = ColoringState::new(step);
    let Some(event) = state.event() else { return step.explain_completion("No interval is left.") };
    let (explanation, current_lines) = match event {
        ColoringEvent::GraphBuilt { nodes, .. } => (explain_interval_sort(state, nodes), 0..1),
        ColoringEvent::Colored { node, register, reason } => {
            let lines = if reason == SelectReason::FirstFree { 3..4 } else { 4..5 };
            (explain_interval(state, node, Some(register)), lines)
        }
        ColoringEvent::Uncolored(node) => (explain_interval(state, node, None), 4..5),
        ColoringEvent::Scavenged(inst) => (explain_scavenging(state, inst), 5..6),
        ColoringEvent::SpilledForScavenging { node, inst } => {
            (explain_spill_for_scavenging(state, node, inst), 5..6)
        }
        _ => (explain_event(state, event), 2..3),
    };
    Explanation { current_lines, ..explanation }
}

fn explain_interval_sort(state: ColoringState, count: u32) -> Explanation {
    let mut body = rich_text![
        "Each interval runs from its value's first point to its last, holes and all. It will be in one register, or on the stack, for all of that. Of equal starts, a tie goes to ",
        describe_rule(state),
        "."
    ];
    if state.coloring_input.function.source_kind.is_program() {
        body.push_sentence("No register is set aside for spilled operands: after the scan, one is scavenged for each of them.");
    }
    build_explanation(
        rich_text![
            "Sort ",
            CountKind::NonPrecoloredIntervals.format(count as usize, "interval"),
            " by start"
        ],
        body,
    )
}

fn explain_interval(
    state: ColoringState,
    node: Node,
    chosen_register: Option<Register>,
) -> Explanation {
    let get_end = |interval| state.nodes.extent(interval).last;
    let get_name =
        |interval| state.format_name_with_fact(interval, NodeFact::EndsAt(get_end(interval)));
    let mut body = RichText::default();
    let expired_names = state.context().actions().iter().filter_map(|action| match *action {
        Action::Enqueue(id, WorklistEntry { item: Item::Node(node), .. })
            if id == Worklist::Colored.id() =>
        {
            Some(get_name(node))
        }
        _ => None,
    });
    if let Some(expired_names) = TextList::non_empty(expired_names) {
        body.push_sentence(rich_text![
            &expired_names,
            expired_names.pluralize(
                " has ended, which frees its register.",
                " have ended, which frees their registers."
            )
        ]);
    }
    let victim = coloring_details!(state, ColoringDetail::Evicted(victim) => victim).next();
    let find_tied_nodes = |spilled_node| coloring_details!(state, ColoringDetail::Blocked { blocking_node, .. } if blocking_node != spilled_node && state.nodes.register(blocking_node).is_none() && get_end(blocking_node) == get_end(spilled_node) => blocking_node);
    let (title, reason) = match (chosen_register, victim) {
        (Some(register), None) => (
            rich_text!["Give ", register, " to ", get_name(node)],
            rich_text![
                register,
                " is the first free register. ",
                get_name(node),
                " needs it up to ",
                get_end(node),
                "."
            ],
        ),
        (Some(register), Some(victim)) => (
            rich_text!["Spill ", get_name(victim), " to make room for ", get_name(node)],
            rich_text![
                "No register is free. Of the active intervals, ",
                state.format_name_with_fact(victim, NodeFact::EndsLast),
                " ends last, at ",
                get_end(victim),
                ", later than ",
                get_name(node),
                ".",
                explain_tie_break(state, victim, find_tied_nodes(victim)),
                " So all of ",
                get_name(victim),
                " is spilled, and ",
                get_name(node),
                " takes ",
                register,
                "."
            ],
        ),
        (None, _) => (
            rich_text!["Spill ", get_name(node)],
            rich_text![
                "No register is free, and no active interval ends later than ",
                state.format_name_with_fact(node, NodeFact::EndsLast),
                ", at ",
                get_end(node),
                ".",
                find_tied_nodes(node).next().map(|_| " A tie spills the new interval."),
                " Spilling the one that ends last frees a register for the longest."
            ],
        ),
    };
    body.push_sentence(reason);
    body.push(Claim::Node(node, chosen_register.map_or(NodeFact::Spilled, NodeFact::Colored)));
    body.push(victim.map(|victim| Claim::Node(victim, NodeFact::Spilled)));
    let rows = state.available_registers(node).iter().map(|register| {
        let [occupant_cell, end_cell] = match find_blocking_node(state, register) {
            None => ["free".into(), RichText::default()],
            Some(blocking_node) if state.nodes.register(blocking_node).is_none() => {
                let claim = Claim::Node(blocking_node, NodeFact::Blocks { node, register });
                [rich_text![get_name(blocking_node), claim], get_end(blocking_node).into()]
            }
            Some(_) => [explain_unavailable_register(state, node, register), RichText::default()],
        };
        build_row([register.into(), occupant_cell, end_cell], Some(register) == chosen_register)
    });
    let current_row = (chosen_register.is_none() || victim.is_some()).then(|| {
        build_row(["none".into(), get_name(node), get_end(node).into()], chosen_register.is_none())
    });
    build_explanation(title, body)
        .with_table(&["Register", "Holds", "Ends at"], rows.chain(current_row))
}

fn explain_scavenging(state: ColoringState, inst: Inst) -> Explanation {
    let mut body = rich_text![
        "A spilled operand is loaded just before its instruction, or stored just after, through a scavenged register."
    ];
    body.push_sentence(
        match TextList::non_empty(coloring_details!(state, ColoringDetail::ScavengedRegister { victim: Some(victim), .. } => state.format_name_with_fact(victim, NodeFact::Exists))) {
            None => "One that holds nothing live here is enough.".into(),
            Some(victims) => rich_text![
                "Too few are free, so ",
                &victims,
                victims.pluralize(
                    " is spilled across the instruction.",
                    " are spilled across the instruction."
                )
            ],
        },
    );
    let rows = coloring_details!(state, ColoringDetail::ScavengedRegister { node, register, victim } => {
        let victim_cell = victim.map_or("none".into(), |victim| state.format_base_name(victim));
        let name = rich_text![state.nodes.value(node), Claim::Node(node, NodeFact::Colored(register))];
        build_row([name, register.into(), victim_cell], false)
    });
    build_explanation(rich_text!["Scavenge registers for ", inst], body)
        .with_table(&["Operand", "Register", "Victim"], rows)
}

fn explain_spill_for_scavenging(state: ColoringState, node: Node, inst: Inst) -> Explanation {
    let body = rich_text![
        "A spilled operand of ",
        inst,
        " gets no register, because other operands have those that it may use. Spilling ",
        state.format_name_with_fact(node, NodeFact::Spilled),
        " too lets their registers be chosen together."
    ];
    build_explanation(rich_text!["Spill ", state.format_coalesced_name(node)], body)
}
