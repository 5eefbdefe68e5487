//! The quiz questions of the coloring family.

use super::select::find_blocking_node;
use super::{explain_event, spill_costs};
use crate::explain::rich_text::{RichText, rich_text};
use crate::explain::{Answer, NodeFact, PromptAndAnswers};
use crate::regalloc::Step;
use crate::regalloc::coloring::{ColoringEvent, ColoringState, SelectReason, Worklist};
use crate::target::Register;
use crate::trace::Node;

pub fn build_question(step: Step) -> Option<PromptAndAnswers> {
    let state = ColoringState::new(step);
    match state.event()? {
        ColoringEvent::Colored { node, register, reason } if reason != SelectReason::Evicting => {
            build_color_question(state, node, register, reason)
        }
        ColoringEvent::Simplified { node, .. } => build_simplify_question(state, node),
        ColoringEvent::PotentialSpill { .. } => build_potential_spill_question(state),
        _ => None,
    }
}

fn explain_body(state: ColoringState) -> RichText {
    state.event().map(|event| explain_event(state, event).body).unwrap_or_default()
}

fn build_color_question(
    state: ColoringState,
    node: Node,
    selected_register: Register,
    reason: SelectReason,
) -> Option<PromptAndAnswers> {
    let build_error_feedback = |candidate: Register| {
        let blocking_node = find_blocking_node(state, candidate);
        match blocking_node {
            _ if candidate == selected_register => None,
            Some(blocking_node) if state.nodes.register(blocking_node).is_some() => {
                Some(rich_text![
                    state.format_name_with_fact(node, NodeFact::Forbidden(candidate)),
                    " interferes with ",
                    candidate,
                    " itself."
                ])
            }
            Some(blocking_node) => Some(rich_text![
                state.format_name_with_fact(
                    blocking_node,
                    NodeFact::Blocks { node, register: candidate }
                ),
                " has ",
                candidate,
                if state.node_order().is_some() {
                    ", and the two interfere."
                } else {
                    ", and the two intervals overlap."
                }
            ]),
            None if reason == SelectReason::FirstFree => None,
            None => Some(rich_text![
                candidate,
                " is free, but another is better. ",
                explain_body(state)
            ]),
        }
    };
    let answers = state
        .available_registers(node)
        .iter()
        .map(|register| Answer::new(register, build_error_feedback(register)));
    Some((
        rich_text!["Which register may ", state.format_coalesced_name(node), " get?"],
        answers.collect(),
    ))
}

fn build_simplify_question(state: ColoringState, selected_node: Node) -> Option<PromptAndAnswers> {
    let previous_state = state.previous_step();
    let lists = [Worklist::Simplify, Worklist::Freeze, Worklist::Spill];
    let candidates = lists.into_iter().flat_map(|list| {
        previous_state.iter_worklist_nodes(list).take(4).map(move |node| (node, list))
    });
    let mut nodes: Vec<_> = candidates
        .filter(|&(node, _)| node != selected_node)
        .chain([(selected_node, Worklist::Simplify)])
        .collect();
    nodes.sort_by_key(|&(node, _)| node);
    let build_node_answer = |(node, list): (Node, Worklist)| {
        let (name, degree) = (
            previous_state.format_coalesced_name(node),
            previous_state.compute_degree(&previous_state.compute_neighborhood(node))?,
        );
        let format_name = |fact| previous_state.format_name_with_fact(node, fact);
        let register_count = state.available_registers(node).len() as u32;
        let error_feedback = match list {
            Worklist::Simplify => None,
            Worklist::Freeze => Some(rich_text![
                format_name(NodeFact::LowDegree(degree)),
                " has a move that may yet be coalesced."
            ]),
            _ if degree < register_count => return None,
            _ => Some(rich_text![
                format_name(NodeFact::Degree(degree)),
                " has ",
                degree,
                " neighbors, which is not fewer than ",
                register_count,
                "."
            ]),
        };
        Some(Answer::new(name, error_feedback))
    };
    Some((
        "Which node may be simplified?".into(),
        nodes.into_iter().filter_map(build_node_answer).collect(),
    ))
}

fn build_potential_spill_question(state: ColoringState) -> Option<PromptAndAnswers> {
    let mut candidates = spill_costs::collect_candidates(state);
    let best_candidate = *candidates.first()?;
    candidates.sort_by_key(|candidate| candidate.node);
    let answers = candidates.iter().map(|candidate| {
        let is_tied = candidate.compare_priority(&best_candidate).is_eq();
        Answer::new(
            state.format_coalesced_name(candidate.node),
            (!is_tied).then(|| explain_body(state)),
        )
    });
    let prompt = "No node can be simplified. Which becomes the potential spill?";
    Some((prompt.into(), answers.collect()))
}
