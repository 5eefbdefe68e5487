//! Reconstructs the state of a node-based allocator at any step.

mod code;
mod coloring_history;
mod construction;
mod degrees;
mod live_nodes;
mod names;

use cranelift_entity::EntityRef;

pub use code::CodeLine;
pub use coloring_history::ColoringHistory;
pub use construction::DefScan;
pub use degrees::Neighborhood;

use super::{ColoringDetail, ColoringEvent, ColoringInput, InterferenceGraph, Nodes, Worklist};
use crate::ir::{Range, Value};
use crate::regalloc::{Input, Step};
use crate::target::{Register, RegisterSet};
use crate::trace::{Item, MoveEdge, Node};

/// The state of a node within its round.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeState {
    InGraph,
    Coalesced(Node),
    Simplified,
    /// Pushed on the select stack as a potential spill.
    PotentialSpill,
    Colored(Register),
    Spilled,
}

#[derive(Clone, Copy)]
pub struct ColoringState<'a> {
    pub coloring_input: ColoringInput<'a>,
    pub nodes: &'a Nodes,
    pub step: usize,
    /// Zero-based. Steps before the first graph is built belong to round 0.
    pub round: usize,
    coloring_history: &'a ColoringHistory,
    context: Step<'a>,
}

impl<'a> ColoringState<'a> {
    /// Panics unless the capabilities of the allocation include nodes.
    pub fn new(context: Step<'a>) -> Self {
        let coloring_history = context.coloring_history.expect("the allocation has nodes");
        let step = context.number;
        let started_round_count =
            coloring_history.rounds.partition_point(|round| round.build_step as usize <= step);
        Self {
            coloring_input: ColoringInput::new(
                Input::new(context.compiled, context.options),
                coloring_history.method,
            ),
            nodes: &coloring_history.nodes,
            step,
            round: started_round_count.saturating_sub(1),
            coloring_history,
            context,
        }
    }

    pub fn context(self) -> Step<'a> {
        Step { number: self.step, ..self.context }
    }

    /// The state after `step`, in whichever round that is. `None` past the last step.
    pub fn at_step(self, step: usize) -> Option<Self> {
        (step < self.context.trace.step_count())
            .then(|| Self::new(Step { number: step, ..self.context }))
    }

    pub fn event(self) -> Option<ColoringEvent> {
        self.context().reason()
    }

    pub fn details(self) -> impl Iterator<Item = ColoringDetail> + Clone + 'a {
        self.context().decision_events()
    }

    /// The state before this step, within its round.
    pub fn previous_step(self) -> Self {
        Self { step: self.step.saturating_sub(1), ..self }
    }

    pub fn round_count(self) -> usize {
        self.coloring_history.rounds.len()
    }

    /// Returns the initial state of `round`.
    pub fn at_round(self, round: usize) -> Self {
        Self { step: self.coloring_history.rounds[round].build_step as usize, round, ..self }
    }

    /// Returns the final state of this round.
    pub fn at_round_end(self) -> Self {
        let next_round = self.coloring_history.rounds.get(self.round + 1);
        let end =
            next_round.map_or(self.context.trace.step_count(), |round| round.build_step as usize);
        Self { step: end - 1, ..self }
    }

    /// The initial nodes of this round and their graph. Must not be called for Poletto's scan.
    pub fn graph(self) -> (&'a [Node], &'a InterferenceGraph) {
        let round = self.coloring_history.graph(self.coloring_input, self.round);
        (&round.members, &round.graph)
    }

    /// The registers that the uncoalesced `node` has an edge to in this round's initial graph.
    pub fn get_forbidden_registers(self, node: Node) -> RegisterSet {
        self.coloring_history.graph(self.coloring_input, self.round).forbidden[node.index()]
    }

    /// Returns the node of highest degree in this round's initial graph. Panics if it is empty.
    pub fn find_max_degree_node(self) -> Node {
        let (members, graph) = self.graph();
        let find_node = || members.iter().copied().max_by_key(|&node| graph.adjacent[node].len());
        *self.coloring_history.rounds[self.round]
            .max_degree_node
            .get_or_init(|| find_node().expect("the round has at least one node"))
    }

    /// The registers of `node`'s bank that are allocatable in this round.
    pub fn available_registers(self, node: Node) -> RegisterSet {
        self.coloring_history.rounds[self.round].registers.in_bank(self.nodes[node].bank)
    }

    /// The entries of `history` from the start of this round through the current step.
    fn get_round_history<T>(self, history: &'a [(u32, T)]) -> &'a [(u32, T)] {
        let count_before = |step: usize| history.partition_point(|entry| (entry.0 as usize) < step);
        let end = count_before(self.step + 1);
        &history[count_before(self.coloring_history.rounds[self.round].build_step as usize).min(end)
            ..end]
    }

    pub fn node_state(self, node: Node) -> NodeState {
        match (
            self.nodes.register(node),
            self.get_round_history(&self.coloring_history.state_changes[node]).last(),
        ) {
            (Some(register), _) => NodeState::Colored(register),
            (None, latest_change) => latest_change.map_or(NodeState::InGraph, |&(_, state)| state),
        }
    }

    /// Returns the node that `node` has been coalesced into, or `node` itself.
    pub fn find_representative(self, mut node: Node) -> Node {
        while let NodeState::Coalesced(representative) = self.node_state(node) {
            node = representative;
        }
        node
    }

    /// Iterates over `representative` and all nodes coalesced into it.
    pub fn members(self, representative: Node) -> impl Iterator<Item = Node> + 'a {
        let get_coalesced_nodes =
            move |node| self.get_round_history(&self.coloring_history.coalesced_nodes[node]).iter();
        let mut stack = vec![get_coalesced_nodes(representative)];
        std::iter::once(representative).chain(std::iter::from_fn(move || {
            loop {
                match stack.last_mut()?.next() {
                    Some(&(_, member)) => {
                        stack.push(get_coalesced_nodes(member));
                        return Some(member);
                    }
                    None => drop(stack.pop()),
                }
            }
        }))
    }

    /// Whether `node` has been created by this step, and has been neither renamed nor spilled.
    pub fn exists(self, node: Node) -> bool {
        self.coloring_history.exists(node, self.step as u32)
    }

    /// Returns the nodes of `value` that overlap `range`, whether or not they exist at this step.
    pub fn find_overlapping_nodes(
        self,
        value: Value,
        range: Range,
    ) -> impl Iterator<Item = (Range, Node)> + 'a {
        self.coloring_history
            .node_maps
            .iter()
            .flat_map(move |node_map| node_map.find_overlapping(value, range))
            .copied()
    }

    /// The nodes that this step refers to.
    pub fn collect_involved_nodes(self) -> Vec<Node> {
        let Some(event) = self.event() else { return Vec::new() };
        let mut nodes = event.nodes();
        if matches!(event, ColoringEvent::Colored { .. } | ColoringEvent::Scavenged(_)) {
            for detail in self.details() {
                if let ColoringDetail::Evicted(node)
                | ColoringDetail::ScavengedRegister { node, .. } = detail
                {
                    nodes.push(node);
                }
            }
        }
        nodes
    }

    /// The move whose source and destination this step leaves uncoalesced.
    pub fn find_uncoalesced_move(self) -> Option<MoveEdge> {
        match self.event()? {
            ColoringEvent::CoalesceRejected { move_edge, .. } => Some(move_edge),
            ColoringEvent::MoveDiscarded { move_edge, endpoints: [a, b] } if a != b => {
                Some(move_edge)
            }
            _ => None,
        }
    }

    /// The step of this round that pushed `node`, or its representative, as a potential spill.
    pub fn find_potential_spill_step(self, node: Node) -> Option<usize> {
        let history = self.get_round_history(
            &self.coloring_history.state_changes[self.find_representative(node)],
        );
        let (step, _) = history.iter().find(|entry| entry.1 == NodeState::PotentialSpill)?;
        Some(*step as usize)
    }

    /// The latest step of this round that coalesced a move of `node`.
    pub fn find_coalesce_step(self, node: Node) -> Option<usize> {
        let (step, _) =
            self.get_round_history(&self.coloring_history.coalesced_moves[node]).last()?;
        Some(*step as usize)
    }

    pub fn worklist_len(self, worklist: Worklist) -> usize {
        self.context.index.worklists.count_entries(worklist.id(), self.step)
    }

    /// Iterates over the nodes in `worklist`. A stack is iterated from its top.
    pub fn iter_worklist_nodes(self, worklist: Worklist) -> impl Iterator<Item = Node> {
        self.context().iter_worklist(worklist.id()).filter_map(|entry| match entry.item {
            Item::Node(node) => Some(node),
            _ => None,
        })
    }
}
