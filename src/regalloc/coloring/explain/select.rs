//! Explains why a node got its register, or none.

use super::coalescing::describe_move;
use super::spill_costs::format_cost;
use super::{Explanation, build_explanation, build_row, coloring_details, order};
use crate::explain::rich_text::{RichText, TextList, rich_text};
use crate::explain::{Claim, NodeFact, RegisterTieBreak};
use crate::regalloc::coloring::{ColoringDetail, Cost, SelectReason};
use crate::regalloc::coloring::{ColoringState, NodeState};
use crate::target::Register;
use crate::trace::{MoveEdge, Node};

/// Returns the node that blocks `register` at this step, if any.
pub fn find_blocking_node(state: ColoringState, register: Register) -> Option<Node> {
    coloring_details!(state, ColoringDetail::Blocked { register: blocked_register, blocking_node } if blocked_register == register => blocking_node).next()
}

/// Explains which machine constraint makes `register` unavailable to `node`.
pub fn explain_unavailable_register(
    state: ColoringState,
    node: Node,
    register: Register,
) -> RichText {
    let reason = state
        .members(node)
        .take(32)
        .find_map(|member| state.explain_forbidden_register(member, register));
    reason.map_or_else(|| "kept for an operand".into(), |(clause, _)| clause)
}

fn add_register_table(
    state: ColoringState,
    node: Node,
    selected_register: Option<Register>,
    explanation: Explanation,
) -> Explanation {
    let rows = state.available_registers(node).iter().map(|register| {
        let status = match find_blocking_node(state, register) {
            None => "free".into(),
            Some(blocking_node)
                if state.nodes.register(blocking_node).is_none()
                    || state.members(blocking_node).nth(1).is_some() =>
            {
                rich_text![
                    "taken by ",
                    state.format_name_with_fact(blocking_node, NodeFact::Blocks { node, register })
                ]
            }
            Some(_) => explain_unavailable_register(state, node, register),
        };
        build_row([register.into(), status], Some(register) == selected_register)
    });
    explanation.with_table(&["Register", "State"], rows)
}

pub fn explain_colored(
    state: ColoringState,
    node: Node,
    register: Register,
    reason: SelectReason,
) -> Explanation {
    let get_name = || state.format_name_with_fact(node, NodeFact::Colored(register));
    let title = rich_text!["Give ", register, " to ", get_name()];
    let mut body = order::explain_saturation(state, node).unwrap_or_default();
    match reason {
        SelectReason::FirstFree => {
            let registers = state.available_registers(node).iter();
            let free_registers =
                registers.filter(|&other| find_blocking_node(state, other).is_none());
            let qualifier =
                if free_registers.count() > 1 { " is the first" } else { " is the only" };
            body.push_sentence(rich_text![
                register,
                qualifier,
                " register that no neighbor of ",
                get_name(),
                " has."
            ]);
        }
        SelectReason::Biased(move_edge, related_node) => {
            body.push_sentence(explain_bias(state, [node, related_node], move_edge, register));
        }
        SelectReason::Evicting => {
            return explain_eviction(state, node, register, build_explanation(title, body));
        }
    }
    if state.previous_step().node_state(node) == NodeState::PotentialSpill {
        body.push_sentence("It was a potential spill, so optimism has paid off: its neighbors did not use up the registers.");
    }
    add_register_table(state, node, Some(register), build_explanation(title, body))
}

fn explain_bias(
    state: ColoringState,
    [node, related_node]: [Node; 2],
    move_edge: MoveEdge,
    register: Register,
) -> RichText {
    let related_name = match state.nodes.register(related_node) {
        Some(_) => rich_text![register, ", which is free"],
        None => {
            let name = state.format_name_with_fact(related_node, NodeFact::Colored(register));
            rich_text![name, ", which has ", register, ". No neighbor has it"]
        }
    };
    let name = state.format_name_with_fact(node, NodeFact::MoveRelated(related_node));
    let mut text = rich_text![
        describe_move(state, move_edge),
        " joins ",
        name,
        " to ",
        related_name,
        ", and taking it saves that move."
    ];
    for (other_move, other_register) in coloring_details!(state, ColoringDetail::CompetingBias(other_move, other_register) => (other_move, other_register))
    {
        text.push_sentence(rich_text![
            describe_move(state, other_move),
            " would prefer ",
            other_register,
            ", but the more frequent move decides, and then the earlier."
        ]);
    }
    text
}

/// Completes `explanation` for a node that takes `selected_register` from its neighbors.
fn explain_eviction(
    state: ColoringState,
    node: Node,
    selected_register: Register,
    mut explanation: Explanation,
) -> Explanation {
    const COST_COLUMN: usize = 2;
    let mut entries: Vec<(Register, RichText, Cost)> = Vec::new();
    for register in state.available_registers(node).iter() {
        if find_blocking_node(state, register)
            .is_some_and(|blocking_node| state.nodes.register(blocking_node).is_some())
        {
            entries.push((register, explain_unavailable_register(state, node, register), None));
            continue;
        }
        let neighbors = coloring_details!(state, ColoringDetail::EvictionCandidate { register: color, node, cost } if color == register => (node, cost));
        let names = TextList::new(neighbors.clone().map(|(neighbor, cost)| {
            let name = state.format_name_with_fact(neighbor, NodeFact::Blocks { node, register });
            let is_precolored = state.nodes.register(neighbor).is_some();
            let claim =
                (!is_precolored).then_some(Claim::Node(neighbor, NodeFact::SpillCost(cost)));
            rich_text![name, format!(" ({})", format_cost(cost)), claim]
        }));
        entries.push((register, (&names).into(), neighbors.map(|(_, cost)| cost).sum()));
    }
    let min_cost = entries.iter().filter_map(|entry| entry.2).min();
    let tied_entries =
        entries.iter().filter(|entry| entry.0 != selected_register && entry.2 == min_cost);
    let victims = TextList::new(
        coloring_details!(state, ColoringDetail::Evicted(victim) => state.format_name_with_fact(victim, NodeFact::Spilled)),
    );
    explanation.body.push_sentence(rich_text![
        "No register is free, and ",
        state.format_name_with_fact(node, NodeFact::SpillCost(None)),
        " is too short for spilling it to help. The neighbors in ",
        selected_register,
        " cost the least, so ",
        &victims,
        victims.pluralize(" is marked for spilling.", " are marked for spilling."),
        RegisterTieBreak::FirstRegister
            .explain(selected_register, tied_entries.map(|entry| entry.0).collect()),
        Claim::Node(node, NodeFact::NoFreeRegister),
        Claim::MinInColumn(COST_COLUMN)
    ]);
    let rows = entries.into_iter().map(|(register, names, cost)| {
        build_row([register.into(), names, format_cost(cost).into()], register == selected_register)
    });
    explanation.with_table(&["Register", "Neighbors", "Spill cost"], rows)
}

pub fn explain_uncolored(state: ColoringState, node: Node) -> Explanation {
    let mut body = order::explain_saturation(state, node).unwrap_or_default();
    body.push_sentence(rich_text![
        "The neighbors of ",
        state.format_name_with_fact(node, NodeFact::NoFreeRegister),
        " have every register between them."
    ]);
    body.push_sentence(match state.previous_step().node_state(node) {
        NodeState::PotentialSpill => "It was a potential spill, and is now marked for spilling.",
        _ => "It is marked for spilling.",
    });
    body.push_sentence("Coloring goes on, to find all of this round's spills.");
    add_register_table(
        state,
        node,
        None,
        build_explanation(
            rich_text![
                "No register is left for ",
                state.format_name_with_fact(node, NodeFact::Spilled)
            ],
            body,
        ),
    )
}
