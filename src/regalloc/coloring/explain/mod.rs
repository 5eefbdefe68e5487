//! Explains the decisions that the allocators of the coloring family share.

mod coalescing;
mod order;
mod questions;
pub mod select;
mod spill_cause;
mod spill_costs;
mod spilling;
pub mod tie_break;
mod untraced;

use std::ops::Range;

use crate::explain::rich_text::{RichText, rich_text};
use crate::explain::{Claim, CountKind, Explanation, Row};
use crate::regalloc::coloring::ColoringEvent;
use crate::regalloc::coloring::ColoringState;
use crate::regalloc::{Explainer, Keyword, Step};
use crate::support::text_format::format_count;
use crate::trace::Node;
use crate::trace::WorklistDescriptor;

/// Filters and maps the coloring details of this step by a pattern.
macro_rules! coloring_details {
    ($state:expr, $pattern:pat $(if $guard:expr)? => $result:expr) => {
        $state.details().filter_map(move |detail| match detail {
            $pattern $(if $guard)? => Some($result),
            _ => None,
        })
    };
}
pub(in crate::regalloc) use coloring_details;

/// Builds an explanation without pseudocode lines, which each allocator sets.
pub fn build_explanation(title: impl Into<RichText>, body: impl Into<RichText>) -> Explanation {
    Explanation::new(title, body, 0..0)
}

macro_rules! keyword {
    ($word:literal, $variant:ident) => {
        Keyword {
            word: $word,
            matches: |step| matches!(step.reason(), Some(ColoringEvent::$variant { .. })),
        }
    };
}

const KEYWORDS: &[Keyword] = &[
    keyword!("build", GraphBuilt),
    keyword!("simplify", Simplified),
    keyword!("merge", Coalesced),
    keyword!("refuse", CoalesceRejected),
    keyword!("freeze", Frozen),
    keyword!("risk", PotentialSpill),
    keyword!("color", Colored),
    keyword!("uncolored", Uncolored),
    keyword!("rewrite", Rewritten),
];

/// Adds the parts that the family shares.
pub const fn build_explainer(
    pseudocode: &'static [&'static str],
    worklists: &'static [WorklistDescriptor],
    explain_step: fn(Step) -> Explanation,
) -> Explainer {
    Explainer {
        explain_spill: spill_cause::explain_spill,
        keywords: KEYWORDS,
        build_question: questions::build_question,
        ..Explainer::new(pseudocode, worklists, explain_step)
    }
}

/// `find_pseudocode_lines` returns the pseudocode lines of an event, which is `None` at the end of allocation.
pub fn explain_step(
    step: Step,
    find_pseudocode_lines: fn(Option<ColoringEvent>) -> Range<usize>,
) -> Explanation {
    let state = ColoringState::new(step);
    let explanation = match state.event() {
        Some(event) => explain_event(state, event),
        None => explain_completion(state),
    };
    Explanation { current_lines: find_pseudocode_lines(state.event()), ..explanation }
}

pub fn explain_event(state: ColoringState, event: ColoringEvent) -> Explanation {
    match event {
        ColoringEvent::Renamed { node, first, versions, phis } => {
            order::explain_ssa_renaming(state, node, first, versions, phis)
        }
        ColoringEvent::GraphBuilt { round, nodes, edges, move_count } => {
            explain_graph_build(state, round, [nodes, edges, move_count])
        }
        ColoringEvent::Simplified { node, degree } => order::explain_simplify(state, node, degree),
        ColoringEvent::Ordered { node, ordered_neighbors } => {
            order::explain_ordering(state, node, ordered_neighbors)
        }

        ColoringEvent::Coalesced { move_edge, representative, merged: coalesced, test } => {
            coalescing::explain_coalesced(state, move_edge, [representative, coalesced], test)
        }
        ColoringEvent::CoalesceRejected { move_edge, endpoints, test } => {
            coalescing::explain_coalesce_rejected(state, move_edge, endpoints, test)
        }
        ColoringEvent::MoveDiscarded { move_edge, endpoints } => {
            coalescing::explain_redundant_or_constrained_move(state, move_edge, endpoints)
        }
        ColoringEvent::Frozen { node, degree } => coalescing::explain_freeze(state, node, degree),

        ColoringEvent::Colored { node, register, reason } => {
            select::explain_colored(state, node, register, reason)
        }
        ColoringEvent::Uncolored(node) => select::explain_uncolored(state, node),

        ColoringEvent::Unallocatable(node) => spilling::explain_forced_spill(state, node)
            .with_pin_directive(state.coloring_input.function, state.nodes.value(node), false),
        ColoringEvent::PressureSpill { node, point, live, capacity, across_call } => {
            spilling::explain_pressure_spill(state, node, point, [live, capacity], across_call)
        }
        ColoringEvent::CostsComputed => spill_costs::explain_spill_costs(state),
        ColoringEvent::PotentialSpill { node, degree, is_actual_spill } => {
            spilling::explain_potential_spill(state, node, degree, is_actual_spill)
        }
        ColoringEvent::CalleeSavedEnabled => spilling::explain_callee_saved_enabled(state),
        ColoringEvent::Rewritten { temporaries, .. } => {
            spilling::explain_rewrite(state, temporaries)
        }
        ColoringEvent::Scavenged(_) | ColoringEvent::SpilledForScavenging { .. } => {
            unreachable!("`poletto` explains its own scavenging")
        }
    }
}

fn explain_graph_build(
    state: ColoringState,
    round: u32,
    [nodes, edges, move_count]: [u32; 3],
) -> Explanation {
    let function = state.coloring_input.function;
    let mut body = RichText::default();
    body.push_sentence(match round {
        1 if function.source_kind == crate::ir::SourceKind::Graph => {
            "Two nodes that an edge joins need different registers."
        }
        1 if !function.source_kind.is_program() => "Two intervals interfere if they overlap.",
        1 => "Two values interfere if one is defined while the other is live: they need different registers.",
        _ => "The last round changed the problem, so its coloring and coalescing are discarded.",
    });
    let (nodes, edges) =
        (CountKind::GraphNodes.format(nodes as usize, "node"), format_count(edges, "edge"));
    body.push_sentence(rich_text!["The graph has ", nodes, " and ", edges, "."]);
    if move_count > 0 {
        let moves = format_count(move_count, "move");
        body.push_sentence(format!(
            "Dashes mark {moves}. A move needs no code if its two sides get one register."
        ));
    }
    let reserved_registers = state.coloring_input.compute_disabled_registers();
    if round == 1 && !reserved_registers.is_empty() {
        body.push_sentence("The callee-saved registers are held back, because each one that is used must be saved and restored.");
    }
    let explanation = build_explanation(
        rich_text!["Build the graph", (round > 1).then(|| format!(" for round {round}"))],
        body,
    );
    match move_count {
        0 | 1 => explanation,
        _ => explanation
            .with_note("Moves are taken in order of frequency, and then in the order of the text."),
    }
}

fn explain_completion(state: ColoringState) -> Explanation {
    let reason = match state.round_count() {
        1 => "Every node in the graph got a register in the first round.".to_owned(),
        rounds => format!("Every node in the graph got a register in round {rounds}."),
    };
    let claim = Claim::Count(state.round_count() as u64, CountKind::ColoringRounds);
    state.context().explain_completion(rich_text![reason, claim])
}

/// Formats the number of registers available to `node`, as in "3 registers".
fn format_register_count(state: ColoringState, node: Node) -> String {
    format_count(state.available_registers(node).len(), "register")
}

pub fn build_row<const N: usize>(cells: [RichText; N], is_selected: bool) -> Row {
    Row::new(cells).with_chosen(is_selected)
}
