//! Explains coalescing.

use super::tie_break::explain_tie_break;
use super::{Explanation, build_explanation, build_row, coloring_details, format_register_count};
use crate::explain::rich_text::{RichText, TextList, rich_text};
use crate::explain::{Claim, NodeFact};
use crate::regalloc::coloring::ColoringMethod;
use crate::regalloc::coloring::ColoringState;
use crate::regalloc::coloring::{CoalesceTest, ColoringDetail};
use crate::support::text_format::format_count;
use crate::trace::{Action, Item, MoveEdge, Node};

/// Returns text such as "The move on line 3".
pub fn describe_move(state: ColoringState, move_edge: MoveEdge) -> RichText {
    let is_phi = !move_edge.point.is_use_point();
    let kind = state.coloring_input.function.inst(move_edge.point.inst()).kind;
    let prefix = match kind {
        _ if is_phi => "The phi on ",
        crate::ir::InstKind::Copy => "The move on ",
        _ => "The move that the machine needs for ",
    };
    rich_text![prefix, move_edge.point]
}

fn add_significant_neighbor_table(
    state: ColoringState,
    test: CoalesceTest,
    explanation: Explanation,
) -> Explanation {
    let rows = coloring_details!(state, ColoringDetail::SignificantNeighbor { node, degree } => {
        let degree = if state.nodes.register(node).is_some() { "precolored".into() } else { degree.into() };
        build_row([state.format_name_with_fact(node, NodeFact::Exists), degree], false)
    });
    match test {
        CoalesceTest::George => explanation.with_table(&["Significant neighbor", "Degree"], rows),
        _ => explanation.with_table(&["Significant neighbor", "Degree if coalesced"], rows),
    }
}

/// Returns the claim that `test` on `endpoints` has this outcome.
fn build_test_claim(test: CoalesceTest, [first, second]: [Node; 2], passes: bool) -> Option<Claim> {
    match test {
        CoalesceTest::Aggressive => None,
        CoalesceTest::Briggs { significant } => {
            Some(Claim::Node(second, NodeFact::BriggsCount(first, significant)))
        }
        CoalesceTest::George => Some(Claim::Node(second, NodeFact::GeorgeTest(first, passes))),
    }
}

/// Names both endpoints as they were before this step, with the claim that a move connects them.
fn format_endpoint_names(state: ColoringState, [first, second]: [Node; 2]) -> [RichText; 2] {
    [(first, second), (second, first)].map(|(node, other)| {
        state.previous_step().format_name_with_fact(node, NodeFact::MoveRelated(other))
    })
}

pub fn explain_coalesced(
    state: ColoringState,
    move_edge: MoveEdge,
    endpoints: [Node; 2],
    test: CoalesceTest,
) -> Explanation {
    let [representative, coalesced] = format_endpoint_names(state, endpoints);
    let register_count = state.available_registers(endpoints[1]).len();
    let claim = Claim::Node(endpoints[1], NodeFact::Interferes(endpoints[0], false));
    let mut body = rich_text![
        describe_move(state, move_edge),
        " joins them, and they do not interfere.",
        claim
    ];
    body.push_sentence(match test {
        CoalesceTest::Aggressive => rich_text![
            "As one node they share a register and the move needs no code, though that node may be harder to color."
        ],
        CoalesceTest::Briggs { significant } => rich_text![
            format!("Briggs's test passes: the coalesced node has {} of degree {register_count} or more, ", format_count(significant, "neighbor")),
            format!("fewer than the {}. Once the others are simplified, it can be too.", format_register_count(state, endpoints[1]))
        ],
        CoalesceTest::George => rich_text![
            "George's test passes: each neighbor of ", coalesced.clone(), " interferes with ", representative.clone(),
            format!(" already, or has a degree below {register_count}. So coalescing makes none of them harder to color.")
        ],
    });
    body.push(build_test_claim(test, endpoints, true));
    let title = rich_text!["Coalesce ", coalesced, " with ", representative];
    add_significant_neighbor_table(state, test, build_explanation(title, body))
}

pub fn explain_coalesce_rejected(
    state: ColoringState,
    move_edge: MoveEdge,
    endpoints: [Node; 2],
    test: CoalesceTest,
) -> Explanation {
    let [representative, coalesced] = format_endpoint_names(state, endpoints);
    let register_count = state.available_registers(endpoints[1]).len();
    let mut body = rich_text![describe_move(state, move_edge), " joins them, but "];
    body.push(if test == CoalesceTest::George {
        let neighbors = TextList::new(coloring_details!(state, ColoringDetail::SignificantNeighbor { node, degree } => {
            state.format_name_with_fact(node, NodeFact::Degree(degree))
        }));
        rich_text![
            "George's test fails: ", &neighbors, neighbors.pluralize(" is a neighbor of ", " are neighbors of "),
            coalesced.clone(), format!(" of degree {register_count} or more, and would lose "), representative.clone(), " as a choice."
        ]
    } else {
        format!("Briggs's test fails: the coalesced node would have at least {} of degree {register_count} or more, and might not be colorable.", format_count(register_count, "neighbor")).into()
    });
    body.push(build_test_claim(test, endpoints, false));
    if state.coloring_input.method == ColoringMethod::Irc {
        body.push_sentence("The move is tested again when a degree nearby falls.");
    }
    let title = rich_text!["Cannot coalesce ", coalesced, " with ", representative];
    add_significant_neighbor_table(state, test, build_explanation(title, body))
}

pub fn explain_redundant_or_constrained_move(
    state: ColoringState,
    move_edge: MoveEdge,
    [a, b]: [Node; 2],
) -> Explanation {
    if a == b {
        let body = rich_text![
            describe_move(state, move_edge),
            " has both its sides in ",
            state.format_name_with_fact(a, NodeFact::Exists),
            ", so there is nothing to coalesce."
        ];
        return build_explanation("Drop a move that is coalesced already", body);
    }
    let reason = match (state.explain_coalesced_interference(a, b), state.nodes.register(a)) {
        _ if state.nodes.register(b).is_some() => "they are different registers".into(),
        (Some((clause, _)), _) => rich_text!["they interfere: ", clause],
        (None, Some(register)) if !state.available_registers(a).contains(register) => {
            rich_text![register, " is not available in this round"]
        }
        (None, _) => "they interfere".into(),
    };
    let body = rich_text![
        describe_move(state, move_edge),
        " joins them, but ",
        reason,
        ". The move is constrained.",
        Claim::Node(b, NodeFact::Interferes(a, true))
    ];
    let [first, second] = format_endpoint_names(state, [a, b]);
    build_explanation(rich_text!["Cannot coalesce ", second, " with ", first], body)
}

pub fn explain_freeze(state: ColoringState, node: Node, degree: u32) -> Explanation {
    let other_candidates = coloring_details!(state, ColoringDetail::OrderCandidate { node: other, .. } if other != node => other);
    let body = rich_text![
        "Nothing can be simplified, and no move passes its test. ",
        state.format_name_with_fact(node, NodeFact::LowDegree(degree)),
        format!(
            " has {}, and stays in the graph only because it is move-related. ",
            format_count(degree, "neighbor")
        ),
        "It is frozen: its moves are no longer coalesced, so that it can be simplified.",
        explain_tie_break(state, node, other_candidates)
    ];
    let rows = state.context().actions().iter().filter_map(|action| {
        let Action::Dequeue(Item::Move(_, move_edge)) = *action else { return None };
        let text = rich_text![
            state.format_base_name(move_edge.to),
            " ← ",
            state.format_base_name(move_edge.from)
        ];
        Some(build_row([text, move_edge.point.into()], false))
    });
    build_explanation(rich_text!["Freeze the moves of ", state.format_coalesced_name(node)], body)
        .with_table(&["Frozen move", "On"], rows)
}
