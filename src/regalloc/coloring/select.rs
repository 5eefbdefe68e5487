//! The select phase: assigns a register to one node at a time.

use cranelift_entity::EntityRef;

use super::coalesced_sets::CoalescedSets;
use super::{ColoringDetail, ColoringEvent, Cost, SelectReason, Worklist};
use super::{Round, cost};
use crate::target::{Register, RegisterSet};
use crate::trace::Action;
use crate::trace::{EventSink, MoveEdge, Node};

pub struct RoundResult {
    pub colors: Vec<Option<Register>>,
    /// The nodes to spill, and the temporaries that were not assigned a register.
    pub failed_nodes: Vec<Node>,
}

pub struct ColorSelector<'a> {
    round: &'a Round<'a>,
    coalesced: CoalescedSets,
    uses_bias: bool,
    /// Indexed by the root of each coalesced set.
    colors: Vec<Option<Register>>,
    failed_nodes: Vec<Node>,
}

impl<'a> ColorSelector<'a> {
    pub fn new(round: &'a Round, coalesced: CoalescedSets, uses_bias: bool) -> Self {
        let colors =
            (0..round.nodes.len()).map(|index| round.nodes.register(Node::new(index))).collect();
        Self { round, coalesced, uses_bias, colors, failed_nodes: Vec::new() }
    }

    pub fn without_coalescing(round: &'a Round) -> Self {
        Self::new(
            round,
            CoalescedSets::new(round.nodes.len()),
            round.coloring_input.options.is_biased(),
        )
    }

    /// Returns the colored neighbors of `node`, possibly with duplicates.
    fn find_colored_neighbors(&self, node: Node) -> impl Iterator<Item = (Register, Node)> {
        let neighbors =
            self.coalesced.members(node).flat_map(|member| &self.round.graph.adjacent[member]);
        let roots = neighbors.map(|&neighbor| self.coalesced.find_root(neighbor));
        roots.filter_map(|root| Some((self.colors[root.index()]?, root)))
    }

    fn compute_forbidden_registers(&self, node: Node) -> RegisterSet {
        let member_sets = self.coalesced.members(node).map(|member| self.round.forbidden(member));
        member_sets.fold(RegisterSet::EMPTY, RegisterSet::union)
    }

    pub fn compute_unavailable_registers(&self, node: Node) -> RegisterSet {
        self.compute_forbidden_registers(node)
            .union(self.find_colored_neighbors(node).map(|(register, _)| register).collect())
    }

    fn compute_cost(&self, node: Node) -> Cost {
        let member_costs = self.coalesced.members(node).map(|member| self.round.nodes[member].cost);
        member_costs.fold(None, cost::combine_costs)
    }

    /// Returns the register assigned to `node`, if any, and the nodes evicted from it.
    pub fn assign_color<S: EventSink>(
        &mut self,
        node: Node,
        sink: &mut S,
    ) -> Option<(Register, Vec<Node>)> {
        let nodes = self.round.nodes;
        if S::ENABLED {
            let precolored = self.compute_forbidden_registers(node).iter();
            let precolored = precolored.map(|register| (register, nodes.precolored_node(register)));
            let mut reported_registers = RegisterSet::EMPTY;
            for (register, blocking_node) in precolored.chain(self.find_colored_neighbors(node)) {
                if !reported_registers.contains(register) {
                    reported_registers.insert(register);
                    sink.emit_decision_event(|| ColoringDetail::Blocked {
                        register,
                        blocking_node,
                    });
                }
            }
        }
        let free_registers = self
            .round
            .available_registers(node)
            .difference(self.compute_unavailable_registers(node));
        let selection = match self.find_biased_register(node, free_registers) {
            Some((register, move_edge, related_node)) => {
                let other_registers = free_registers.difference(RegisterSet::singleton(register));
                if S::ENABLED
                    && let Some((register, move_edge, _)) =
                        self.find_biased_register(node, other_registers)
                {
                    sink.emit_decision_event(|| ColoringDetail::CompetingBias(move_edge, register));
                }
                Some((register, SelectReason::Biased(move_edge, related_node), Vec::new()))
            }
            None => free_registers
                .first()
                .map(|register| (register, SelectReason::FirstFree, Vec::new())),
        };
        let Some((register, reason, evicted_nodes)) = self
            .find_override(node, free_registers, sink)
            .or(selection)
            .or_else(|| self.choose_eviction(node))
        else {
            self.mark_failed(node);
            nodes.emit_actual_spill(node, &self.coalesced, sink);
            let get_members = |node| self.coalesced.members(node);
            nodes.emit_event_with_members(ColoringEvent::Uncolored(node), get_members, sink);
            return None;
        };
        if S::ENABLED && reason == SelectReason::Evicting {
            for (register, node, cost) in self.collect_eviction_candidates(node) {
                sink.emit_decision_event(|| ColoringDetail::EvictionCandidate {
                    register,
                    node,
                    cost,
                });
            }
        }
        for &victim in &evicted_nodes {
            self.colors[victim.index()] = None;
            self.mark_failed(victim);
            sink.emit_decision_event(|| ColoringDetail::Evicted(victim));
            nodes.emit_actual_spill(victim, &self.coalesced, sink);
        }
        self.colors[node.index()] = Some(register);
        let assign = |fragment| Action::Assign(fragment, register);
        nodes.emit_fragment_actions(self.coalesced.members(node), assign, sink);
        nodes.emit_enqueue(node, Worklist::Colored, Some(register), sink);
        nodes.emit_event(ColoringEvent::Colored { node, register, reason }, sink);
        Some((register, evicted_nodes))
    }

    /// Returns the free register that eliminates the most frequent move, that move and its other end.
    fn find_biased_register(
        &self,
        node: Node,
        free_registers: RegisterSet,
    ) -> Option<(Register, MoveEdge, Node)> {
        let graph = &self.round.graph;
        let members = self.coalesced.members(node).filter(|_| self.uses_bias);
        let candidates =
            members.flat_map(|member| &graph.moves_by_node[member]).filter_map(|&index| {
                let move_edge = graph.moves[index as usize];
                let mut endpoints = [move_edge.to, move_edge.from]
                    .into_iter()
                    .map(|endpoint| self.coalesced.find_root(endpoint));
                let related_node = endpoints.find(|&endpoint| endpoint != node)?;
                let register = self.colors[related_node.index()]
                    .filter(|&register| free_registers.contains(register))?;
                Some((index, (register, move_edge, related_node)))
            });
        candidates.min_by_key(|&(index, _)| index).map(|(_, candidate)| candidate)
    }

    /// Returns each colored neighbor of `node` once, with its register and the cost of evicting it.
    fn collect_eviction_candidates(&self, node: Node) -> Vec<(Register, Node, Cost)> {
        let mut neighbors: Vec<_> = self.find_colored_neighbors(node).collect();
        neighbors.sort();
        neighbors.dedup();
        let add_cost = |(register, neighbor)| {
            let is_evictable = self.round.nodes.register(neighbor).is_none();
            (register, neighbor, self.compute_cost(neighbor).filter(|_| is_evictable))
        };
        neighbors.into_iter().map(add_cost).collect()
    }

    /// Queries an override among the free registers or, if there are none, the evictable neighbors.
    fn find_override<S: EventSink>(
        &self,
        node: Node,
        free_registers: RegisterSet,
        sink: &mut S,
    ) -> Option<(Register, SelectReason, Vec<Node>)> {
        let nodes = self.round.nodes;
        if !S::ENABLED {
            return None;
        }
        if !free_registers.is_empty() {
            let register = sink.query_register_override(nodes.value(node), free_registers)?;
            return Some((register, SelectReason::FirstFree, Vec::new()));
        }
        let override_candidates =
            self.list_evictions(node).into_iter().filter_map(|(_, register, victims)| {
                let value = nodes.find_spillable_value(*victims.first()?, &self.coalesced)?;
                Some((value, (register, SelectReason::Evicting, victims)))
            });
        sink.query_spill_override(override_candidates)
    }

    /// Returns each register that evictions can free for `node`, with their cost and their victims.
    fn list_evictions(&self, node: Node) -> Vec<(u64, Register, Vec<Node>)> {
        let allowed_registers =
            self.round.available_registers(node).difference(self.compute_forbidden_registers(node));
        let neighbors = self.collect_eviction_candidates(node);
        let build_eviction = |register| {
            let start = neighbors.partition_point(|&(color, ..)| color < register);
            let (mut total_cost, mut victims) = (0u64, Vec::new());
            for &(_, victim, cost) in
                neighbors[start..].iter().take_while(|entry| entry.0 == register)
            {
                total_cost = total_cost.saturating_add(cost?);
                victims.push(victim);
            }
            Some((total_cost, register, victims))
        };
        allowed_registers.iter().filter_map(build_eviction).collect()
    }

    /// A node without a spill cost cannot usefully be spilled, so it evicts the cheapest neighbors.
    fn choose_eviction(&self, node: Node) -> Option<(Register, SelectReason, Vec<Node>)> {
        if self.compute_cost(node).is_some() {
            return None;
        }
        let (_, register, victims) = self.list_evictions(node).into_iter().min()?;
        Some((register, SelectReason::Evicting, victims))
    }

    /// Of a coalesced node, only the members that have a spill cost are marked, if there are any.
    pub fn mark_failed(&mut self, node: Node) {
        let has_cost = self.compute_cost(node).is_some();
        let members = self.coalesced.members(node);
        self.failed_nodes
            .extend(members.filter(|&member| self.round.nodes[member].cost.is_some() == has_cost));
    }

    pub fn finish(self) -> RoundResult {
        let get_color = |index| self.colors[self.coalesced.find_root(Node::new(index)).index()];
        RoundResult {
            colors: (0..self.colors.len()).map(get_color).collect(),
            failed_nodes: self.failed_nodes,
        }
    }
}
