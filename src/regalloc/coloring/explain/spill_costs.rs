//! Shows the arithmetic of spill costs, and of the choice among spill candidates.

use super::tie_break::explain_tie_break;
use super::{Explanation, build_explanation, coloring_details, untraced};
use crate::explain::rich_text::{RichText, rich_text};
use crate::explain::{Claim, MAX_LISTED_TERMS, NodeFact, Row, SumTerm, format_sum};
use crate::ir::SourceKind;
use crate::regalloc::SpillHeuristic;
use crate::regalloc::coloring::cost::{self, SpillCandidate};
use crate::regalloc::coloring::{ColoringDetail, ColoringState, Cost, Worklist};
use crate::trace::Node;

/// Bounds the search for a node's terms, since thousands of its ranges may have none.
const MAX_RANGES_SEARCHED: usize = 64;

impl ColoringState<'_> {
    /// Formats the spill priority with two, one or no decimals, depending on its magnitude.
    pub fn format_spill_priority(self, cost: Cost, cost_divisor: u32) -> String {
        let heuristic = self.coloring_input.options.spill_heuristic();
        match cost::compute_priority(heuristic, cost, cost_divisor)
            .map(|(numerator, denominator)| numerator as f64 / f64::from(denominator))
        {
            None => "∞".to_owned(),
            Some(priority) if priority < 10.0 => format!("{priority:.2}"),
            Some(priority) if priority < 100.0 => format!("{priority:.1}"),
            Some(priority) => format!("{priority:.0}"),
        }
    }
}

/// The divisor of a candidate's spill cost.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CostDivisor {
    Degree,
    Length,
}

const PRIORITY_COLUMN: usize = 3;

/// The last heading is the formula of the spill priority. The lowest is spilled first.
fn get_headings(heuristic: SpillHeuristic, cost_divisor: CostDivisor) -> &'static [&'static str] {
    match (heuristic, cost_divisor) {
        (SpillHeuristic::CostPerDegree, CostDivisor::Degree) => {
            &["Node", "Cost", "Degree", "Cost ÷ degree"]
        }
        (SpillHeuristic::CostPerDegree, CostDivisor::Length) => {
            &["Node", "Cost", "Length", "Cost ÷ length"]
        }
        (SpillHeuristic::Degree, CostDivisor::Degree) => &["Node", "Cost", "Degree", "1 ÷ degree"],
        (SpillHeuristic::Degree, CostDivisor::Length) => &["Node", "Cost", "Length", "1 ÷ length"],
        (_, CostDivisor::Degree) => &["Node", "Cost", "Degree", "Score"],
        (_, CostDivisor::Length) => &["Node", "Cost", "Length", "Score"],
    }
}

pub fn format_cost(cost: Cost) -> String {
    cost.map_or("∞".to_owned(), |cost| cost.to_string())
}

/// Returns the traced candidates, the best first.
pub fn collect_candidates(state: ColoringState) -> Vec<SpillCandidate> {
    let heuristic = state.coloring_input.options.spill_heuristic();
    let candidates = coloring_details!(state, ColoringDetail::SpillCandidate { node, cost, cost_divisor } => {
        SpillCandidate { node, cost, cost_divisor, rank: state.nodes.rank(node), heuristic }
    });
    candidates.collect()
}

/// Shows how `cost` follows from the defs and uses of `node`, unless the text states it.
fn explain_cost(state: ColoringState, node: Node, cost: Cost) -> Option<RichText> {
    let (coloring_input, nodes) = (state.coloring_input, state.nodes);
    let function = coloring_input.function;
    let Some(cost) = cost else {
        return Some(
            "∞: it is live only at its defs and uses, so a spill frees no register".into(),
        );
    };
    if function.source_kind == SourceKind::Graph
        || function.explicit_spill_cost(nodes.value(node)).is_some()
    {
        return None;
    }
    let members = state.members(node).take(MAX_LISTED_TERMS);
    let terms = members.filter(|&member| nodes[member].cost.is_some()).flat_map(|member| {
        let value = nodes.value(member);
        let ranges = nodes.ranges(member).iter().take(MAX_RANGES_SEARCHED);
        let terms = ranges.flat_map(move |&range| {
            cost::iter_cost_terms(coloring_input, value, range, nodes.find_phi_points(value, range))
        });
        terms.map(move |term| SumTerm::from_access(value, term.kind, term.point, term.frequency))
    });
    Some(format_sum(terms, cost as f64))
}

pub fn build_candidate_row(
    state: ColoringState,
    SpillCandidate { node, cost, cost_divisor, .. }: SpillCandidate,
    divisor_kind: CostDivisor,
) -> Row {
    let fact = match divisor_kind {
        CostDivisor::Degree => NodeFact::Degree(cost_divisor),
        CostDivisor::Length => NodeFact::Length(cost_divisor),
    };
    let cells = [
        state.format_name_with_fact(node, NodeFact::SpillCost(cost)),
        format_cost(cost).into(),
        rich_text![cost_divisor, Claim::Node(node, fact)],
        state.format_spill_priority(cost, cost_divisor).into(),
    ];
    Row::new(cells).with_detail(explain_cost(state, node, cost))
}

/// Adds a table of `candidate_count` rows: the traced candidates, and then `untraced_rows`.
pub fn add_candidate_table(
    state: ColoringState,
    explanation: Explanation,
    divisor_kind: CostDivisor,
    selected_node: Option<Node>,
    untraced_rows: impl Iterator<Item = Row>,
    candidate_count: usize,
) -> Explanation {
    let traced_rows = collect_candidates(state).into_iter().map(|candidate| {
        build_candidate_row(state, candidate, divisor_kind)
            .with_chosen(Some(candidate.node) == selected_node)
    });
    let headings = get_headings(state.coloring_input.options.spill_heuristic(), divisor_kind);
    let row_limit = state.context().row_limit;
    explanation.with_truncated_table(
        headings,
        traced_rows.chain(untraced_rows),
        candidate_count,
        row_limit,
    )
}

/// Adds the table of the spill worklist, which is read at `worklist_state`.
pub fn add_worklist_table(
    state: ColoringState,
    explanation: Explanation,
    selected_node: Option<Node>,
    worklist_state: ColoringState,
) -> Explanation {
    let untraced_rows = untraced::iter_spill_candidates(state, worklist_state)
        .map(|candidate| build_candidate_row(state, candidate, CostDivisor::Degree));
    let count = worklist_state.worklist_len(Worklist::Spill);
    add_candidate_table(
        state,
        explanation,
        CostDivisor::Degree,
        selected_node,
        untraced_rows,
        count,
    )
}

/// Explains the choice of the best candidate. `divisor_name` names the divisor of the spill cost:
/// "degree" or "length".
pub fn explain_spill_choice(state: ColoringState, divisor_name: &str) -> RichText {
    let candidates = collect_candidates(state);
    let (best, others) = candidates.split_first().expect("the step chose a candidate");
    let predicate = match best.heuristic {
        _ if best.cost.is_none() => " has the spill cost ∞, like every candidate.".to_owned(),
        SpillHeuristic::CostPerDegree => {
            let quotient = state.format_spill_priority(best.cost, best.cost_divisor);
            let (cost, cost_divisor) = (format_cost(best.cost), best.cost_divisor);
            format!(
                " has the lowest spill cost ÷ {divisor_name}: {cost} ÷ {cost_divisor} = {quotient}."
            )
        }
        SpillHeuristic::Cost => " has the lowest spill cost.".to_owned(),
        SpillHeuristic::Degree => {
            format!(" has the greatest {divisor_name} of those whose spill cost is finite.")
        }
        SpillHeuristic::Equal => " is as good as any whose spill cost is finite.".to_owned(),
    };
    let tied_candidates = others.iter().filter(|other| other.compare_priority(best).is_eq());
    rich_text![
        state.format_coalesced_name(best.node),
        predicate,
        Claim::MinInColumn(PRIORITY_COLUMN),
        explain_tie_break(state, best.node, tied_candidates.map(|other| other.node))
    ]
}

pub fn explain_spill_costs(state: ColoringState) -> Explanation {
    let mut body: RichText = match state.coloring_input.function.source_kind {
        SourceKind::Graph => "A node costs 1 to spill, unless the text gives its cost.".into(),
        _ => format!(
            "Spilling a value costs a load for each use and a store for each def, times {} for each loop around it.",
            state.coloring_input.options.loop_weight()
        )
        .into(),
    };
    let candidate_count = state.worklist_len(Worklist::Spill);
    body.push_sentence(match candidate_count {
        0 => "No node has as many neighbors as there are registers, so no cost will matter.",
        _ => "A node with at least as many neighbors as there are registers may become a potential spill.",
    });
    add_worklist_table(state, build_explanation("Compute the spill costs", body), None, state)
}
