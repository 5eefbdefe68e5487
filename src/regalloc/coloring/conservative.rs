//! Conservative coalescing tests: a coalesce that passes keeps a simplifiable graph simplifiable.
//!
//! A node is *significant* if it has at least as many neighbors as there are registers.

use super::cost::MAX_TRACED_CANDIDATES;
use super::simplify::MutableGraph;
use super::{CoalesceTest, ColoringDetail};
use crate::trace::{EventSink, Node};

/// Applies George's test if `representative` is precolored, and Briggs's test otherwise.
pub fn check_coalesce<S: EventSink>(
    graph: &mut MutableGraph<S>,
    [representative, merged]: [Node; 2],
) -> (CoalesceTest, bool) {
    graph.prune_adjacency(representative);
    graph.prune_adjacency(merged);
    let (k, round) = (graph.round.color_count(merged), graph.round);
    let mut significant_neighbors = Vec::new();
    let result = if round.nodes.register(representative).is_some() {
        // Each neighbor must be insignificant, or be a neighbor of the register already.
        let is_significant_non_neighbor =
            |&node: &Node| graph.degree(node) >= k && !graph.interfere(representative, node);
        let blocking_neighbors = graph
            .neighbors(merged)
            .filter(is_significant_non_neighbor)
            .map(|node| (node, graph.degree(node)));
        significant_neighbors.extend(blocking_neighbors.take(if S::ENABLED {
            MAX_TRACED_CANDIDATES
        } else {
            1
        }));
        (CoalesceTest::George, significant_neighbors.is_empty())
    } else {
        // The coalesced node must have fewer than `k` significant neighbors.
        let registers = graph.forbidden(representative).union(graph.forbidden(merged));
        let registers = registers.iter().map(|register| (round.nodes.precolored_node(register), k));
        let merged_neighbors =
            graph.neighbors(merged).filter(|&node| !graph.interfere(representative, node));
        let merged_neighbors = merged_neighbors.map(|node| (node, graph.degree(node)));
        let representative_neighbors =
            graph.neighbors(representative).filter(|&node| graph.degree(node) >= k);
        // A neighbor of both loses an edge.
        let representative_neighbors = representative_neighbors
            .map(|node| (node, graph.degree(node) - u32::from(graph.interfere(merged, node))));
        let significant = registers
            .chain(merged_neighbors)
            .chain(representative_neighbors)
            .filter(|&(_, degree)| degree >= k);
        significant_neighbors.extend(significant.take(k as usize));
        let significant = significant_neighbors.len() as u32;
        (CoalesceTest::Briggs { significant }, significant < k)
    };
    for (node, degree) in significant_neighbors {
        graph.sink.emit_decision_event(|| ColoringDetail::SignificantNeighbor { node, degree });
    }
    result
}
