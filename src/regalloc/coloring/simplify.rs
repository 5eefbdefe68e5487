//! The mutable interference graph of the coalesce and simplify phases.
//!
//! Precolored nodes are never removed and have no adjacency lists. A node's edges to them are a
//! register set, which counts towards its degree.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use cranelift_entity::EntityRef;
use rustc_hash::FxHashSet;

use super::coalesced_sets::CoalescedSets;
use super::cost::{self, MAX_TRACED_CANDIDATES, SpillCandidate};
use super::select::ColorSelector;
use super::{CoalesceTest, ColoringDetail, ColoringEvent, Cost, Worklist};
use super::{Round, RoundResult};
use crate::support::count_work;
use crate::target::RegisterSet;
use crate::trace::{Action, Item};
use crate::trace::{EventSink, MoveEdge, Node};

#[derive(Clone, Default)]
struct Vertex {
    /// May still contain removed nodes.
    adjacent: Vec<Node>,
    forbidden: RegisterSet,
    degree: u32,
    cost: Cost,
    /// The number of members plus their edges, for union by weight.
    weight: usize,
    /// `None` for a removed or precolored node.
    worklist: Option<Worklist>,
    /// The number of moves that may still be coalesced.
    pending_moves: u32,
}

pub struct MutableGraph<'a, S> {
    pub round: &'a Round<'a>,
    pub sink: &'a mut S,
    pub coalesced: CoalescedSets,
    vertices: Vec<Vertex>,
    /// The edges that coalescing has added.
    added_edges: FxHashSet<(Node, Node)>,
    /// Ordered by rank.
    simplify_worklist: BTreeSet<(u32, Node)>,
    freeze_worklist: BTreeSet<(u32, Node)>,
    /// An entry may be stale, but only by overrating its node as a spill candidate.
    spill_worklist: BinaryHeap<Reverse<SpillCandidate>>,
    select_stack: Vec<Node>,
    actual_spills: Vec<Node>,
    /// The nodes whose degree has dropped enough that a rejected move nearby may now pass its test.
    pub nodes_to_enable: Vec<Node>,
}

impl<'a, S: EventSink> MutableGraph<'a, S> {
    /// `pending_moves` returns the number of moves that keep a node from being simplified.
    pub fn new(
        round: &'a Round<'a>,
        pending_moves: impl Fn(Node) -> usize,
        sink: &'a mut S,
    ) -> Self {
        let mut graph = Self {
            round,
            sink,
            coalesced: CoalescedSets::new(round.nodes.len()),
            vertices: vec![Vertex::default(); round.nodes.len()],
            added_edges: FxHashSet::default(),
            simplify_worklist: BTreeSet::new(),
            freeze_worklist: BTreeSet::new(),
            spill_worklist: BinaryHeap::new(),
            select_stack: Vec::new(),
            actual_spills: Vec::new(),
            nodes_to_enable: Vec::new(),
        };
        for &node in &round.members {
            let adjacent = round.graph.adjacent[node].to_vec();
            graph.vertices[node.index()] = Vertex {
                degree: round.degree(node),
                weight: adjacent.len() + 1,
                adjacent,
                forbidden: round.forbidden(node),
                cost: round.nodes[node].cost,
                worklist: Some(Worklist::Pending),
                pending_moves: pending_moves(node) as u32,
            };
            graph.update_worklist(node);
        }
        graph
    }

    pub fn degree(&self, node: Node) -> u32 {
        count_work();
        self.vertices[node.index()].degree
    }

    pub fn is_in_graph(&self, node: Node) -> bool {
        count_work();
        self.vertices[node.index()].worklist.is_some()
    }

    pub fn neighbors(&self, node: Node) -> impl Iterator<Item = Node> {
        self.vertices[node.index()]
            .adjacent
            .iter()
            .copied()
            .filter(|&neighbor| self.is_in_graph(neighbor))
    }

    /// Drops removed nodes from the adjacency list of `node`, once they are the majority.
    pub fn prune_adjacency(&mut self, node: Node) {
        let vertex = &self.vertices[node.index()];
        if vertex.adjacent.len() > 2 * vertex.degree as usize {
            self.vertices[node.index()].adjacent = self.neighbors(node).collect();
        }
    }

    pub fn forbidden(&self, node: Node) -> RegisterSet {
        self.vertices[node.index()].forbidden
    }

    /// Returns the roots of both endpoints, with the precolored or else the heavier one first.
    pub fn resolve_endpoints(&self, move_edge: MoveEdge) -> [Node; 2] {
        let mut endpoints =
            [move_edge.to, move_edge.from].map(|node| self.coalesced.find_root(node));
        endpoints.sort_by_key(|&node| {
            (self.round.nodes.register(node).is_none(), Reverse(self.vertices[node.index()].weight))
        });
        endpoints
    }

    /// `a` and `b` must differ. If only one is precolored, it must be `a`.
    pub fn interfere(&self, a: Node, b: Node) -> bool {
        count_work();
        match (self.round.nodes.register(a), self.round.nodes.register(b)) {
            (Some(_), Some(_)) => true,
            (Some(register), None) => {
                !self.round.available_registers(b).difference(self.forbidden(b)).contains(register)
            }
            _ => {
                self.round.graph.has_edge(a, b) || self.added_edges.contains(&(a.min(b), a.max(b)))
            }
        }
    }

    /// Ends a step.
    pub fn emit_event(&mut self, event: ColoringEvent) {
        let get_members = |node| self.coalesced.members(node);
        self.round.nodes.emit_event_with_members(event, get_members, self.sink);
    }

    /// Moves `node` to the worklist that matches its degree and its pending moves.
    fn update_worklist(&mut self, node: Node) {
        let vertex = &self.vertices[node.index()];
        let worklist = match vertex.pending_moves {
            _ if vertex.worklist.is_none() => return,
            _ if vertex.degree >= self.round.color_count(node) => Worklist::Spill,
            0 => Worklist::Simplify,
            _ => Worklist::Freeze,
        };
        if vertex.worklist != Some(worklist) {
            self.remove_from_worklist(node);
            self.vertices[node.index()].worklist = Some(worklist);
            let key = (self.round.nodes.rank(node), node);
            match worklist {
                Worklist::Simplify => drop(self.simplify_worklist.insert(key)),
                Worklist::Freeze => drop(self.freeze_worklist.insert(key)),
                _ => self.spill_worklist.push(Reverse(self.build_candidate(node))),
            }
            self.round.nodes.emit_enqueue(node, worklist, None, self.sink);
        }
    }

    fn remove_from_worklist(&mut self, node: Node) {
        let key = (self.round.nodes.rank(node), node);
        match self.vertices[node.index()].worklist.take() {
            Some(Worklist::Simplify) => self.simplify_worklist.remove(&key),
            Some(Worklist::Freeze) => self.freeze_worklist.remove(&key),
            _ => false,
        };
    }

    fn build_candidate(&self, node: Node) -> SpillCandidate {
        let Vertex { cost, degree, .. } = self.vertices[node.index()];
        let heuristic = self.round.coloring_input.options.spill_heuristic();
        SpillCandidate {
            node,
            cost,
            cost_divisor: degree,
            rank: self.round.nodes.rank(node),
            heuristic,
        }
    }

    fn decrement_degree(&mut self, node: Node) {
        self.vertices[node.index()].degree -= 1;
        // At degree K, a neighbor of both endpoints of a move stops counting against coalescing it.
        if (self.degree(node)..=self.degree(node) + 1).contains(&self.round.color_count(node)) {
            self.nodes_to_enable.push(node);
            self.update_worklist(node);
        }
    }

    /// Records that one move of `node` was coalesced, constrained or frozen.
    pub fn decrement_pending_moves(&mut self, node: Node) {
        if self.is_in_graph(node) {
            self.vertices[node.index()].pending_moves -= 1;
            self.update_worklist(node);
        }
    }

    pub fn coalesce(
        &mut self,
        move_edge: MoveEdge,
        [representative, merged]: [Node; 2],
        test: CoalesceTest,
    ) {
        let neighbors: Vec<_> = self.neighbors(merged).collect();
        self.remove_from_worklist(merged);
        self.sink.emit_action(|| Action::Dequeue(Item::Node(merged)));
        let merged_vertex = std::mem::take(&mut self.vertices[merged.index()]);
        let register = self.round.nodes.register(representative);
        for neighbor in neighbors {
            if self.interfere(representative, neighbor) {
                self.decrement_degree(neighbor);
            } else if let Some(register) = register {
                self.vertices[neighbor.index()].forbidden.insert(register);
                self.nodes_to_enable.push(neighbor);
            } else {
                self.added_edges
                    .insert((representative.min(neighbor), representative.max(neighbor)));
                self.vertices[neighbor.index()].adjacent.push(representative);
                self.vertices[representative.index()].adjacent.push(neighbor);
                self.vertices[representative.index()].degree += 1;
            }
        }
        if let Some(register) = register {
            let assign = |fragment| Action::Assign(fragment, register);
            self.round.nodes.emit_fragment_actions(
                self.coalesced.members(merged),
                assign,
                self.sink,
            );
        }
        self.coalesced.union(representative, merged);
        if register.is_none() {
            let vertex = &mut self.vertices[representative.index()];
            vertex.degree += merged_vertex.forbidden.difference(vertex.forbidden).len() as u32;
            vertex.forbidden = vertex.forbidden.union(merged_vertex.forbidden);
            vertex.cost = cost::combine_costs(vertex.cost, merged_vertex.cost);
            vertex.weight += merged_vertex.weight;
            vertex.pending_moves += merged_vertex.pending_moves;
            self.update_worklist(representative);
            self.spill_worklist.push(Reverse(self.build_candidate(representative)));
        }
        self.emit_event(ColoringEvent::Coalesced { move_edge, representative, merged, test });
    }

    fn remove_node(&mut self, node: Node) {
        self.remove_from_worklist(node);
        for neighbor in std::mem::take(&mut self.vertices[node.index()].adjacent) {
            if self.is_in_graph(neighbor) {
                self.decrement_degree(neighbor);
            }
        }
    }

    /// Pushes one node of insignificant degree on the select stack. Returns false if there is none.
    pub fn simplify_next(&mut self) -> bool {
        let Some(&(_, node)) = self.simplify_worklist.first() else { return false };
        self.trace_candidates(Worklist::Simplify);
        self.remove_node(node);
        self.select_stack.push(node);
        self.round.nodes.emit_enqueue(node, Worklist::Stack, None, self.sink);
        self.emit_event(ColoringEvent::Simplified { node, degree: self.degree(node) });
        true
    }

    /// Traces the first nodes of the simplify or the freeze worklist.
    fn trace_candidates(&mut self, worklist: Worklist) {
        let nodes = if worklist == Worklist::Freeze {
            &self.freeze_worklist
        } else {
            &self.simplify_worklist
        };
        for &(_, node) in nodes.iter().take(if S::ENABLED { MAX_TRACED_CANDIDATES } else { 0 }) {
            let degree = self.degree(node);
            self.sink.emit_decision_event(|| ColoringDetail::OrderCandidate {
                node,
                score: 0,
                degree,
            });
        }
    }

    /// Traces the candidates for freezing and returns the first.
    pub fn choose_freeze(&mut self) -> Option<Node> {
        self.trace_candidates(Worklist::Freeze);
        self.freeze_worklist.first().map(|&(_, node)| node)
    }

    /// Returns the best spill candidate, unless an override chooses another.
    pub fn choose_spill(&mut self) -> Option<Node> {
        let candidates = self.trace_spill_candidates();
        let override_candidates =
            candidates.iter().filter_map(|&SpillCandidate { node, .. }| {
                Some((self.round.nodes.find_spillable_value(node, &self.coalesced)?, node))
            });
        self.sink
            .query_spill_override(override_candidates)
            .or(candidates.first().map(|candidate| candidate.node))
    }

    /// Traces and returns the best spill candidates, in order. An untraced run finds only the first.
    pub fn trace_spill_candidates(&mut self) -> Vec<SpillCandidate> {
        let mut best_candidates: Vec<SpillCandidate> = Vec::new();
        while best_candidates.len() < if S::ENABLED { MAX_TRACED_CANDIDATES } else { 1 }
            && let Some(Reverse(entry)) = self.spill_worklist.pop()
        {
            if self.vertices[entry.node.index()].worklist != Some(Worklist::Spill) {
                continue;
            }
            match self.build_candidate(entry.node) {
                current if current != entry => self.spill_worklist.push(Reverse(current)),
                // Coalescing leaves an older entry of a node, which becomes a duplicate here.
                current if !best_candidates.contains(&current) => best_candidates.push(current),
                _ => {}
            }
        }
        best_candidates
            .iter()
            .for_each(|candidate| self.sink.emit_decision_event(|| candidate.to_detail()));
        self.spill_worklist.extend(best_candidates.iter().copied().map(Reverse));
        best_candidates
    }

    /// Removes a node of significant degree, which may not get a color.
    pub fn remove_potential_spill(&mut self, node: Node) {
        let pessimistic = self.round.coloring_input.options.is_pessimistic();
        let is_actual_spill = pessimistic && self.vertices[node.index()].cost.is_some();
        self.remove_node(node);
        if is_actual_spill { &mut self.actual_spills } else { &mut self.select_stack }.push(node);
        if is_actual_spill {
            self.round.nodes.emit_actual_spill(node, &self.coalesced, self.sink);
        } else {
            self.round.nodes.emit_enqueue(node, Worklist::Stack, None, self.sink);
        }
        self.emit_event(ColoringEvent::PotentialSpill {
            node,
            degree: self.degree(node),
            is_actual_spill,
        });
    }

    /// Pops and colors the select stack, unless the round already has an actual spill.
    pub fn select_colors(self, is_biased: bool) -> RoundResult {
        let mut selector = ColorSelector::new(self.round, self.coalesced, is_biased);
        if self.actual_spills.is_empty() {
            self.select_stack
                .into_iter()
                .rev()
                .for_each(|node| drop(selector.assign_color(node, self.sink)));
        }
        self.actual_spills.into_iter().for_each(|node| selector.mark_failed(node));
        selector.finish()
    }
}
