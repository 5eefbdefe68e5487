//! Explains the steps that decide in which order nodes are colored.

use super::tie_break::explain_tie_break;
use super::{
    Explanation, build_explanation, build_row, coloring_details, format_register_count, untraced,
};
use crate::explain::rich_text::{RichText, rich_text};
use crate::explain::{Claim, NodeFact};
use crate::regalloc::coloring::ColoringMethod;
use crate::regalloc::coloring::ColoringState;
use crate::regalloc::coloring::{ColoringDetail, Worklist};
use crate::support::text_format::format_count;
use crate::trace::Node;

pub fn explain_ssa_renaming(
    state: ColoringState,
    node: Node,
    first_version: Node,
    version_count: u32,
    phi_count: u32,
) -> Explanation {
    let mut body = rich_text![
        state.format_name_with_fact(node, NodeFact::Versions(version_count)),
        " has more than one def. In SSA form each def has a name of its own, which may get a register of its own."
    ];
    if phi_count > 0 {
        body.push_sentence(format!(
            "Where different versions meet, a phi makes another: {} here.",
            format_count(phi_count, "phi")
        ));
    }
    let build_version_row = |version: Node| {
        let origin = match state.nodes[version].phi {
            Some(block) => rich_text!["a phi at ", block],
            None => state.nodes.writes(version).first().copied().into(),
        };
        build_row([state.format_coalesced_name(version), origin], false)
    };
    let versions =
        (first_version.as_u32()..first_version.as_u32() + version_count).map(Node::from_u32);
    build_explanation(
        rich_text![
            "Split ",
            state.format_coalesced_name(node),
            format!(" into {version_count} versions")
        ],
        body,
    )
    .with_truncated_table(
        &["Version", "Defined by"],
        versions.map(build_version_row),
        version_count as usize,
        state.context().row_limit,
    )
}

pub fn explain_simplify(state: ColoringState, node: Node, degree: u32) -> Explanation {
    let get_name = || state.format_name_with_fact(node, NodeFact::LowDegree(degree));
    let mut body = match degree {
        0 => rich_text![get_name(), " has no neighbors left, so it is pushed on the select stack."],
        _ => rich_text![
            get_name(),
            format!(
                " has {} left, fewer than the {}. ",
                format_count(degree, "neighbor"),
                format_register_count(state, node)
            ),
            "Whatever its neighbors get, a register remains for it, so it is pushed on the select stack."
        ],
    };
    let other_candidates = coloring_details!(state, ColoringDetail::OrderCandidate { node: other, .. } if other != node => other);
    let candidate_count = state.previous_step().worklist_len(Worklist::Simplify);
    body.push(explain_tie_break(state, node, other_candidates));
    let traced_candidates = coloring_details!(state, ColoringDetail::OrderCandidate { node, degree, .. } => (node, degree));
    let candidates = traced_candidates.chain(untraced::iter_simplify_candidates(state));
    let rows = candidates.map(|(candidate, degree)| {
        let name = state.format_name_with_fact(candidate, NodeFact::LowDegree(degree));
        build_row([name, degree.into()], candidate == node)
    });
    build_explanation(rich_text!["Simplify ", get_name()], body).with_truncated_table(
        &["Could go next", "Degree"],
        rows,
        candidate_count,
        state.context().row_limit,
    )
}

pub fn explain_ordering(
    state: ColoringState,
    node: Node,
    ordered_neighbor_count: u32,
) -> Explanation {
    let mut body = match ordered_neighbor_count {
        0 => rich_text![
            "No unordered node has a neighbor in the order yet, so the search starts at ",
            state.format_coalesced_name(node),
            "."
        ],
        _ => rich_text![
            state.format_coalesced_name(node),
            format!(
                " has {} precolored or in the order already, and no unordered node has more.",
                format_count(ordered_neighbor_count, "neighbor")
            )
        ],
    };
    let tied_nodes = coloring_details!(state, ColoringDetail::OrderCandidate { node: candidate, score, .. } if candidate != node && score == ordered_neighbor_count => candidate);
    body.push(explain_tie_break(state, node, tied_nodes));
    body.push(Claim::MaxInColumn(1));
    if state.worklist_len(Worklist::Ordered) == 1 {
        body.push_sentence("In a chordal graph this search puts a node after neighbors that all interfere with each other, so coloring in its order wastes no register.");
    }
    let traced_candidates = coloring_details!(state, ColoringDetail::OrderCandidate { node, score, .. } => (node, score));
    let candidates = traced_candidates.chain(untraced::iter_order_candidates(state));
    let rows = candidates.map(|(candidate, score)| {
        let name = state.format_name_with_fact(candidate, NodeFact::OrderedNeighbors(score));
        build_row([name, score.into()], candidate == node)
    });
    let candidate_count = state.previous_step().worklist_len(Worklist::Pending);
    build_explanation(
        rich_text!["Put ", state.format_coalesced_name(node), " next in the order"],
        body,
    )
    .with_truncated_table(
        &["Node", "Ordered neighbors"],
        rows,
        candidate_count,
        state.context().row_limit,
    )
}

/// Explains why DSATUR selected `node` at this step. Returns `None` for other methods.
pub fn explain_saturation(state: ColoringState, node: Node) -> Option<RichText> {
    let mut scores = coloring_details!(state, ColoringDetail::OrderCandidate { node, score, degree } => (node, score, degree));
    let (_, score, degree) =
        scores.next().filter(|_| state.coloring_input.method == ColoringMethod::Dsatur)?;
    let mut text = match score {
        0 => rich_text!["No uncolored node has a neighbor with a register."],
        _ => rich_text![
            "The neighbors of ",
            state.format_coalesced_name(node),
            format!(
                " have {}, and no uncolored node is more saturated.",
                format_count(score, "distinct register")
            )
        ],
    };
    text.push(Claim::Node(node, NodeFact::Saturation(score)));
    let tied_candidates = scores.filter(|&(_, other, _)| other == score);
    if tied_candidates.clone().any(|(.., other)| other < degree) {
        text.push_sentence(rich_text![
            "Among equals, the one with the most uncolored neighbors goes first, and ",
            state.format_coalesced_name(node),
            " has ",
            degree,
            "."
        ]);
    }
    text.push(explain_tie_break(
        state,
        node,
        tied_candidates.filter(|&(.., other)| other == degree).map(|(candidate, ..)| candidate),
    ));
    Some(text)
}
