//! Greedy coloring of SSA form, in the order of maximum cardinality search.
//!
//! The graph of SSA form is chordal, so the neighbors that precede a node in that order are a
//! clique. Coloring thus needs no more registers than there are values live at once.

mod explain;

use super::coloring::{
    self, ColorSelector, ColoringInput, ColoringMethod, NodeQueue, Round, RoundResult,
};
use crate::ir::SourceKind;
use crate::regalloc::coloring::{ColoringEvent, Worklist};
use crate::regalloc::{Algorithm, Allocator, Assignment, ColoringOption, Input};
use crate::support::Diagnostic;
use crate::trace::EventSink;

pub const ALLOCATOR: Allocator = Allocator {
    name: "chordal",
    title: "Chordal",
    summary: "Spill first, then color SSA form greedily",
    default_switches: None,
    coloring_options: |source_kind| {
        use ColoringOption::*;
        match source_kind {
            SourceKind::Intervals => &[IntervalEndpoints, TieBreaking, SpillChoice, Bias],
            _ => &[TieBreaking, LoopWeight, SpillChoice, Bias],
        }
    },
    capabilities: ColoringMethod::Chordal.capabilities(),
    max_instructions: None,
    baseline: Algorithm::LinearScan,
    explainer: explain::EXPLAINER,
};

pub fn allocate<S: EventSink>(input: Input, sink: &mut S) -> Result<Assignment, Diagnostic> {
    coloring::allocate(ColoringInput::new(input, ColoringMethod::Chordal), color_graph, sink)
}

fn color_graph(round: &Round, sink: &mut impl EventSink) -> RoundResult {
    // Precolored neighbors count as already ordered.
    let mut queue = NodeQueue::new(round, |node| (round.forbidden(node).len() as u32, 0), sink);
    let mut order = Vec::with_capacity(round.members.len());
    while let Some((node, ordered_neighbors)) = queue.pop_best(sink) {
        for &neighbor in &round.graph.adjacent[node] {
            if let Some(score) = queue.score(neighbor) {
                queue.set_score(neighbor, score + 1);
            }
        }
        order.push(node);
        round.nodes.emit_enqueue(node, Worklist::Ordered, None, sink);
        round.nodes.emit_event(ColoringEvent::Ordered { node, ordered_neighbors }, sink);
    }
    let mut selector = ColorSelector::without_coalescing(round);
    order.into_iter().for_each(|node| drop(selector.assign_color(node, sink)));
    selector.finish()
}
