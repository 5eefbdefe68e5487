//! Chaitin's allocator with the optimistic select of Briggs, Cooper and Torczon.
//!
//! A round coalesces first and then simplifies. Precolored nodes and spill temporaries are
//! coalesced only if a conservative test passes, because neither can be spilled afterwards.

mod explain;

use super::coloring::{
    self, ColoringInput, ColoringMethod, MutableGraph, Round, RoundResult, conservative,
};
use crate::regalloc::coloring::{CoalesceTest, ColoringEvent};
use crate::regalloc::{Algorithm, Allocator, Assignment, Coalescing, ColoringOption, Input};
use crate::support::Diagnostic;
use crate::trace::{EventSink, MoveEdge};

pub const ALLOCATOR: Allocator = Allocator {
    name: "chaitin-briggs",
    title: "Chaitin–Briggs",
    summary: "Coalesce, simplify, select and spill",
    default_switches: None,
    coloring_options: |_| &ColoringOption::ALL,
    capabilities: ColoringMethod::ChaitinBriggs.capabilities(),
    max_instructions: None,
    baseline: Algorithm::Dsatur,
    explainer: explain::EXPLAINER,
};

pub fn allocate<S: EventSink>(input: Input, sink: &mut S) -> Result<Assignment, Diagnostic> {
    coloring::allocate(ColoringInput::new(input, ColoringMethod::ChaitinBriggs), color_graph, sink)
}

fn color_graph(round: &Round, sink: &mut impl EventSink) -> RoundResult {
    let options = round.coloring_input.options;
    let mut graph = MutableGraph::new(round, |_| 0, sink);
    round.emit_graph_built(graph.sink);
    if options.coalescing() != Coalescing::Off {
        for &move_edge in &round.graph.moves {
            try_coalesce(&mut graph, move_edge, options.coalescing());
        }
    }
    graph.trace_spill_candidates();
    graph.emit_event(ColoringEvent::CostsComputed);
    loop {
        while graph.simplify_next() {}
        let Some(node) = graph.choose_spill() else { break };
        graph.remove_potential_spill(node);
    }
    graph.select_colors(options.is_biased())
}

fn try_coalesce<S: EventSink>(
    graph: &mut MutableGraph<S>,
    move_edge: MoveEdge,
    strategy: Coalescing,
) {
    let (nodes, endpoints @ [representative, merged]) =
        (graph.round.nodes, graph.resolve_endpoints(move_edge));
    if representative == merged || graph.interfere(representative, merged) {
        return graph.emit_event(ColoringEvent::MoveDiscarded { move_edge, endpoints });
    }
    let is_unspillable = nodes.register(representative).is_some()
        || [move_edge.to, move_edge.from].iter().any(|&endpoint| nodes[endpoint].is_temporary);
    let (test, is_accepted) = match strategy {
        Coalescing::Aggressive if !is_unspillable => (CoalesceTest::Aggressive, true),
        _ => conservative::check_coalesce(graph, endpoints),
    };
    match is_accepted {
        true => graph.coalesce(move_edge, endpoints, test),
        false => graph.emit_event(ColoringEvent::CoalesceRejected { move_edge, endpoints, test }),
    }
}
