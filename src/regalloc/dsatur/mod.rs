//! Brélaz's DSatur: colors the node with the highest saturation next. The saturation of a node is
//! the number of distinct colors among its neighbors. Ties go to the highest degree in the subgraph
//! of the nodes that are still uncolored.

mod explain;

use cranelift_entity::EntityRef;

use super::coloring::{
    self, ColorSelector, ColoringInput, ColoringMethod, NodeQueue, Round, RoundResult,
};
use crate::regalloc::{Algorithm, Allocator, Assignment, ColoringOption, Input};
use crate::support::Diagnostic;
use crate::target::RegisterSet;
use crate::trace::{EventSink, Node};

pub const ALLOCATOR: Allocator = Allocator {
    name: "dsatur",
    title: "DSatur",
    summary: "The most saturated node goes next",
    default_switches: None,
    coloring_options: |_| {
        use ColoringOption::*;
        &[IntervalEndpoints, CopyInterference, TieBreaking, LoopWeight, Bias]
    },
    capabilities: ColoringMethod::Dsatur.capabilities(),
    max_instructions: None,
    baseline: Algorithm::LinearScan,
    explainer: explain::EXPLAINER,
};

pub fn allocate<S: EventSink>(input: Input, sink: &mut S) -> Result<Assignment, Diagnostic> {
    coloring::allocate(ColoringInput::new(input, ColoringMethod::Dsatur), color_graph, sink)
}

fn color_graph(round: &Round, sink: &mut impl EventSink) -> RoundResult {
    let mut neighbor_colors = vec![RegisterSet::EMPTY; round.nodes.len()];
    round.members.iter().for_each(|&node| neighbor_colors[node.index()] = round.forbidden(node));
    let compute_scores = |node: Node| {
        (neighbor_colors[node.index()].len() as u32, round.graph.adjacent[node].len() as u32)
    };
    let (mut queue, mut selector) =
        (NodeQueue::new(round, compute_scores, sink), ColorSelector::without_coalescing(round));
    while let Some((node, _)) = queue.pop_best(sink) {
        for &neighbor in &round.graph.adjacent[node] {
            queue.decrement_secondary_score(neighbor);
        }
        let Some((register, evicted_nodes)) = selector.assign_color(node, sink) else { continue };
        for &neighbor in evicted_nodes.iter().flat_map(|&victim| &round.graph.adjacent[victim]) {
            if queue.score(neighbor).is_some() {
                neighbor_colors[neighbor.index()] =
                    selector.compute_unavailable_registers(neighbor);
                queue.set_score(neighbor, neighbor_colors[neighbor.index()].len() as u32);
            }
        }
        for &neighbor in &round.graph.adjacent[node] {
            neighbor_colors[neighbor.index()].insert(register);
            queue.set_score(neighbor, neighbor_colors[neighbor.index()].len() as u32);
        }
    }
    selector.finish()
}
