//! Iterated register coalescing, after George and Appel (1996).
//!
//! Simplifying lowers degrees, which lets more moves pass the conservative tests, which lets more
//! nodes be simplified. A move-related node stays in the graph until neither step applies; then its
//! moves are frozen, that is, excluded from coalescing.

mod explain;

use std::collections::BTreeSet;

use cranelift_entity::EntityRef;

use super::coloring::{
    self, ColoringInput, ColoringMethod, MutableGraph, Round, RoundResult, conservative,
};
use crate::regalloc::coloring::{ColoringEvent, Worklist};
use crate::regalloc::{Algorithm, Allocator, Assignment, ColoringOption, Input};
use crate::support::Diagnostic;
use crate::trace::{Action, Item, WorklistEntry};
use crate::trace::{EventSink, Node};

pub const ALLOCATOR: Allocator = Allocator {
    name: "irc",
    title: "Iterated coalescing",
    summary: "George and Appel's worklists",
    default_switches: None,
    coloring_options: |_| {
        use ColoringOption::*;
        &[IntervalEndpoints, CopyInterference, TieBreaking, LoopWeight, SpillChoice, Coloring]
    },
    capabilities: ColoringMethod::Irc.capabilities(),
    max_instructions: None,
    baseline: Algorithm::LinearScan,
    explainer: explain::EXPLAINER,
};

struct Coalescer<'a, S> {
    graph: MutableGraph<'a, S>,
    /// Indices of the moves to test next. Lower indices are executed more frequently.
    ready_moves: BTreeSet<u32>,
    /// The worklist of each move, or `None` once it is coalesced, constrained or frozen.
    move_worklists: Vec<Option<Worklist>>,
    /// For each node, the moves that failed a test since its neighborhood last changed.
    active_moves: Vec<Vec<u32>>,
    /// The number of moves on `Worklist::ActiveMoves`. If zero, there are no moves to enable.
    active_move_count: usize,
}

pub fn allocate<S: EventSink>(input: Input, sink: &mut S) -> Result<Assignment, Diagnostic> {
    coloring::allocate(ColoringInput::new(input, ColoringMethod::Irc), color_graph, sink)
}

fn color_graph(round: &Round, sink: &mut impl EventSink) -> RoundResult {
    let mut coalescer = Coalescer {
        graph: MutableGraph::new(round, |node| round.graph.moves_by_node[node].len(), sink),
        ready_moves: BTreeSet::new(),
        move_worklists: vec![None; round.graph.moves.len()],
        active_moves: vec![Vec::new(); round.nodes.len()],
        active_move_count: 0,
    };
    (0..round.graph.moves.len() as u32)
        .for_each(|index| coalescer.set_move_worklist(index, Some(Worklist::Moves)));
    round.emit_graph_built(coalescer.graph.sink);
    loop {
        coalescer.enable_pending_moves();
        if coalescer.graph.simplify_next() {
            continue;
        }
        if let Some(&index) = coalescer.ready_moves.first() {
            coalescer.try_coalesce(index);
        } else if let Some(node) = coalescer.graph.choose_freeze() {
            coalescer.freeze_moves(node);
            coalescer
                .graph
                .emit_event(ColoringEvent::Frozen { node, degree: coalescer.graph.degree(node) });
        } else if let Some(node) = coalescer.graph.choose_spill() {
            coalescer.freeze_moves(node);
            coalescer.graph.remove_potential_spill(node);
        } else {
            return coalescer.graph.select_colors(false);
        }
    }
}

impl<S: EventSink> Coalescer<'_, S> {
    fn set_move_worklist(&mut self, index: u32, worklist: Option<Worklist>) {
        let previous = std::mem::replace(&mut self.move_worklists[index as usize], worklist);
        self.active_move_count += usize::from(worklist == Some(Worklist::ActiveMoves));
        self.active_move_count -= usize::from(previous == Some(Worklist::ActiveMoves));
        if worklist == Some(Worklist::Moves) {
            self.ready_moves.insert(index);
        } else {
            self.ready_moves.remove(&index);
        }
        self.graph.sink.emit_action(|| {
            let item = Item::Move(index, self.graph.round.graph.moves[index as usize]);
            match worklist {
                Some(worklist) => Action::Enqueue(worklist.id(), WorklistEntry::new(item)),
                None => Action::Dequeue(item),
            }
        });
    }

    fn remove_move(&mut self, index: u32) {
        self.set_move_worklist(index, None);
        for endpoint in self.graph.resolve_endpoints(self.graph.round.graph.moves[index as usize]) {
            self.graph.decrement_pending_moves(endpoint);
        }
    }

    fn try_coalesce(&mut self, index: u32) {
        let move_edge = self.graph.round.graph.moves[index as usize];
        let endpoints @ [representative, merged] = self.graph.resolve_endpoints(move_edge);
        if representative == merged || self.graph.interfere(representative, merged) {
            self.remove_move(index);
            return self.graph.emit_event(ColoringEvent::MoveDiscarded { move_edge, endpoints });
        }
        let (test, is_accepted) = conservative::check_coalesce(&mut self.graph, endpoints);
        if is_accepted {
            self.remove_move(index);
            self.enable_moves(merged);
            self.graph.coalesce(move_edge, endpoints, test);
        } else {
            self.set_move_worklist(index, Some(Worklist::ActiveMoves));
            endpoints.iter().for_each(|endpoint| self.active_moves[endpoint.index()].push(index));
            self.graph.emit_event(ColoringEvent::CoalesceRejected { move_edge, endpoints, test });
        }
    }

    /// Returns the active moves of `node` to the move worklist.
    fn enable_moves(&mut self, node: Node) {
        for index in std::mem::take(&mut self.active_moves[node.index()]) {
            if self.move_worklists[index as usize] == Some(Worklist::ActiveMoves) {
                self.set_move_worklist(index, Some(Worklist::Moves));
            }
        }
    }

    fn enable_pending_moves(&mut self) {
        while let Some(node) = self.graph.nodes_to_enable.pop() {
            if self.active_move_count > 0 && self.graph.is_in_graph(node) {
                self.graph.prune_adjacency(node);
                let neighborhood: Vec<_> = self.graph.neighbors(node).chain([node]).collect();
                neighborhood.into_iter().for_each(|node| self.enable_moves(node));
            }
        }
    }

    fn freeze_moves(&mut self, node: Node) {
        let moves_by_node = &self.graph.round.graph.moves_by_node;
        let moves = self.graph.coalesced.members(node).flat_map(|member| &moves_by_node[member]);
        for index in moves.copied().collect::<Vec<_>>() {
            if self.move_worklists[index as usize].is_some() {
                self.remove_move(index);
            }
        }
    }
}
