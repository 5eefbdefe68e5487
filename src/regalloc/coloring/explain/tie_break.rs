//! States how a tie between nodes was broken.

use crate::explain::rich_text::{RichText, TextList, rich_text};
use crate::explain::{Claim, NodeFact};
use crate::regalloc::TieBreak;
use crate::regalloc::coloring::ColoringState;
use crate::regalloc::coloring::cost::MAX_TRACED_CANDIDATES;
use crate::trace::Node;

/// Returns a noun phrase for the winner of a tie.
pub fn describe_rule(state: ColoringState) -> &'static str {
    match state.coloring_input.options.tie_break() {
        TieBreak::Name => "the first in the alphabet",
        TieBreak::First => "the value that is live first, and then to the one that is named first",
        TieBreak::Last => "the value that is live last, and then to the one that is named last",
    }
}

/// Returns sentences with a leading space, or `None` if `tied_nodes` is empty.
pub fn explain_tie_break(
    state: ColoringState,
    winner: Node,
    tied_nodes: impl Iterator<Item = Node>,
) -> Option<RichText> {
    let (nodes, tied_nodes) = (state.nodes, Vec::from_iter(tied_nodes));
    let names = TextList::non_empty(tied_nodes.iter().map(|&node| {
        let claim = Claim::Node(winner, NodeFact::WinsTie(node));
        rich_text![state.format_name_with_fact(node, NodeFact::Exists), claim]
    }))?;
    let is_truncated = tied_nodes.len() + 1 == MAX_TRACED_CANDIDATES;
    let mut text = rich_text![
        " ",
        state.format_coalesced_name(winner),
        " ties with ",
        is_truncated.then_some("at least "),
        &names,
        ", and a tie goes to ",
        describe_rule(state),
        "."
    ];
    if let Some(&sibling) = tied_nodes.iter().find(|&&node| nodes.rank(node) == nodes.rank(winner))
    {
        let number = if winner < sibling { "lowest" } else { "highest" };
        text.push_sentence(format!("Among the nodes of one value, the {number} number wins."));
    }
    // A coalesced node has the rank of its representative, which need not be first in its name.
    let has_misleading_name = |&node: &Node| {
        let mut members = state.members(node).take(MAX_TRACED_CANDIDATES);
        members.any(|member| nodes.rank(member) < nodes.rank(node))
    };
    let aliases = [winner].into_iter().chain(tied_nodes).filter(has_misleading_name).map(|node| {
        rich_text![state.format_coalesced_name(node), " counts as ", state.format_base_name(node)]
    });
    if let Some(aliases) = TextList::non_empty(aliases) {
        text.push_sentence(rich_text![&aliases, "."]);
    }
    Some(text)
}
