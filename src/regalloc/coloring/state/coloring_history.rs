//! The nodes and rounds of a recorded run, and the history of each node.

use std::sync::OnceLock;

use cranelift_entity::{EntityRef, SecondaryMap};

use super::NodeState;
use super::construction::SourceNodes;
use super::live_nodes::LiveNodeIndex;
use crate::ir::{Block, Inst};
use crate::regalloc::coloring::round::compute_forbidden_registers;
use crate::regalloc::coloring::{
    ColoringDetail, ColoringEvent, ColoringInput, ColoringMethod, InterferenceGraph, NodeMap,
    Nodes, Worklist,
};
use crate::support::lists::EntityLists;
use crate::target::RegisterSet;
use crate::trace::{Action, Item, Node, Trace, Untraced, WorklistEntry};

pub(super) struct Round {
    pub build_step: u32,
    /// The registers that are allocatable in this round.
    pub registers: RegisterSet,
    /// Rebuilt lazily.
    graph: OnceLock<RoundGraph>,
    pub max_degree_node: OnceLock<Node>,
    pub live_index: OnceLock<LiveNodeIndex>,
}

pub(super) struct RoundGraph {
    pub members: Vec<Node>,
    pub graph: InterferenceGraph,
    /// For each node, the registers that it has an edge to.
    pub forbidden: Vec<RegisterSet>,
}

/// What the neutral index does not know of an allocator that works on nodes.
pub struct ColoringHistory {
    pub(super) method: ColoringMethod,
    pub(super) nodes: Nodes,
    pub(super) rounds: Vec<Round>,
    /// The step at which each node was created, and at which it was renamed or spilled.
    creation_steps: SecondaryMap<Node, u32>,
    replacement_steps: SecondaryMap<Node, u32>,
    /// The step from which the temporaries of an instruction are preassigned.
    preassignment_steps: SecondaryMap<Inst, Option<u32>>,
    pub(super) state_changes: EntityLists<Node, (u32, NodeState)>,
    /// For each node, the nodes coalesced into it and the steps at which that happened.
    pub(super) coalesced_nodes: EntityLists<Node, (u32, Node)>,
    /// For each node, the steps that coalesced one of its moves, with the move's other end.
    pub(super) coalesced_moves: EntityLists<Node, (u32, Node)>,
    /// Node ranges: `[0]` for values or their SSA versions, `[1]` for spill temporaries.
    pub(super) node_maps: [NodeMap; 2],
    /// The versions that a phi from SSA construction defines at each label, in order of creation.
    added_phis: EntityLists<Block, Node>,
    /// `None` if the allocator has no graph.
    pub(super) source_nodes: Option<SourceNodes>,
}

struct ColoringHistoryBuilder<'a> {
    coloring_input: ColoringInput<'a>,
    step: u32,
    nodes: Nodes,
    rounds: Vec<Round>,
    registers: RegisterSet,
    creation_steps: SecondaryMap<Node, u32>,
    replacement_steps: SecondaryMap<Node, u32>,
    preassignment_steps: SecondaryMap<Inst, Option<u32>>,
    /// In ascending order.
    renamed_nodes: Vec<Node>,
    state_changes: Vec<(Node, (u32, NodeState))>,
    coalesced_nodes: Vec<(Node, (u32, Node))>,
    coalesced_moves: Vec<(Node, (u32, Node))>,
}

impl ColoringHistory {
    pub fn new(coloring_input: ColoringInput, trace: &Trace) -> Self {
        let mut builder = ColoringHistoryBuilder {
            coloring_input,
            step: 0,
            nodes: Nodes::new(coloring_input),
            rounds: Vec::new(),
            registers: coloring_input
                .machine
                .registers
                .difference(coloring_input.compute_disabled_registers()),
            creation_steps: SecondaryMap::new(),
            replacement_steps: SecondaryMap::with_default(u32::MAX),
            preassignment_steps: SecondaryMap::new(),
            renamed_nodes: Vec::new(),
            state_changes: Vec::new(),
            coalesced_nodes: Vec::new(),
            coalesced_moves: Vec::new(),
        };
        for step in 0..trace.step_count() {
            builder.step = step as u32;
            for &action in trace.actions(step) {
                builder.apply_action(action);
            }
            for detail in trace.decision_events(step) {
                builder.apply_detail(detail);
            }
            if let Some(event) = trace.reason(step) {
                builder.apply_event(event);
            }
        }
        builder.finish()
    }

    pub(super) fn exists(&self, node: Node, step: u32) -> bool {
        (self.creation_steps[node]..self.replacement_steps[node]).contains(&step)
    }

    /// The results of the phis that SSA construction has added to `block` by `step`.
    pub(super) fn iter_added_phis(&self, block: Block, step: u32) -> impl Iterator<Item = Node> {
        let nodes = self.added_phis[block].iter().copied();
        nodes.take_while(move |&node| self.creation_steps[node] <= step)
    }

    pub(super) fn graph(&self, coloring_input: ColoringInput, round: usize) -> &RoundGraph {
        debug_assert!(self.method.capabilities().has_graph());
        let Round { build_step, registers, graph, .. } = &self.rounds[round];
        graph.get_or_init(|| {
            let all_nodes = (0..self.nodes.len()).map(Node::new);
            let is_member =
                |&node: &Node| self.nodes[node].value().is_some() && self.exists(node, *build_step);
            let members: Vec<_> = all_nodes.filter(is_member).collect();
            let graph = InterferenceGraph::new(coloring_input, &self.nodes, &members);
            let is_preassigned =
                |inst| self.preassignment_steps[inst].is_some_and(|step| step < *build_step);
            let forbidden = compute_forbidden_registers(
                &self.nodes,
                &members,
                &graph,
                *registers,
                is_preassigned,
            )
            .expect("the recorded round has preassigned the same temporaries");
            RoundGraph { members, graph, forbidden }
        })
    }
}

impl ColoringHistoryBuilder<'_> {
    fn set_state(&mut self, node: Node, state: NodeState) {
        self.state_changes.push((node, (self.step, state)));
    }

    fn apply_action(&mut self, action: Action) {
        if let Action::Enqueue(id, WorklistEntry { item: Item::Node(node), register, .. }) = action
        {
            if let Some(register) = register {
                self.set_state(node, NodeState::Colored(register));
            } else if id == Worklist::Spilled.id() {
                self.set_state(node, NodeState::Spilled);
            }
        }
    }

    fn apply_detail(&mut self, detail: ColoringDetail) {
        match detail {
            ColoringDetail::Spilled(node) => {
                let previous_count = self.nodes.len();
                self.nodes.spill(self.coloring_input, node, &mut Untraced);
                for index in previous_count..self.nodes.len() {
                    self.creation_steps[Node::new(index)] = self.step;
                }
                self.replacement_steps[node] = self.step;
            }
            ColoringDetail::ScavengedRegister { node, register, .. } => {
                self.set_state(node, NodeState::Colored(register));
            }
            ColoringDetail::Preassigned(inst) => self.preassignment_steps[inst] = Some(self.step),
            ColoringDetail::RegisterEnabled(register) => self.registers.insert(register),
            _ => {}
        }
    }

    fn apply_event(&mut self, event: ColoringEvent) {
        let step = self.step;
        match event {
            ColoringEvent::Renamed { node, first, versions, .. } => {
                if self.renamed_nodes.is_empty() {
                    self.nodes.rename_to_ssa(self.coloring_input, &mut Untraced);
                }
                self.renamed_nodes.push(node);
                for version in first.as_u32()..first.as_u32() + versions {
                    self.creation_steps[Node::from_u32(version)] = step;
                }
                self.replacement_steps[node] = step;
            }
            ColoringEvent::GraphBuilt { .. } => self.rounds.push(Round {
                build_step: step,
                registers: self.registers,
                graph: OnceLock::new(),
                max_degree_node: OnceLock::new(),
                live_index: OnceLock::new(),
            }),
            ColoringEvent::Coalesced { move_edge, representative, merged, .. } => {
                self.set_state(merged, NodeState::Coalesced(representative));
                self.coalesced_nodes.push((representative, (step, merged)));
                self.coalesced_moves.push((move_edge.to, (step, move_edge.from)));
                self.coalesced_moves.push((move_edge.from, (step, move_edge.to)));
            }
            ColoringEvent::Simplified { node, .. } => self.set_state(node, NodeState::Simplified),
            ColoringEvent::PotentialSpill { node, is_actual_spill: false, .. } => {
                self.set_state(node, NodeState::PotentialSpill);
            }
            _ => {}
        }
    }

    fn finish(self) -> ColoringHistory {
        let Self { coloring_input, nodes, renamed_nodes, .. } = self;
        let node_count = nodes.len();
        let (temporaries, value_nodes): (Vec<_>, Vec<_>) = (0..node_count)
            .map(Node::new)
            .filter(|&node| {
                nodes[node].value().is_some() && renamed_nodes.binary_search(&node).is_err()
            })
            .partition(|&node| nodes[node].is_temporary);
        let has_graph = coloring_input.method.capabilities().has_graph();
        ColoringHistory {
            method: coloring_input.method,
            added_phis: collect_added_phis(coloring_input, &nodes),
            source_nodes: has_graph.then(|| SourceNodes::new(coloring_input, &nodes)),
            node_maps: [value_nodes, temporaries]
                .map(|members| nodes.build_node_map(coloring_input, &members)),
            nodes,
            rounds: self.rounds,
            creation_steps: self.creation_steps,
            replacement_steps: self.replacement_steps,
            preassignment_steps: self.preassignment_steps,
            state_changes: EntityLists::from_pairs(node_count, self.state_changes.iter().copied()),
            coalesced_nodes: EntityLists::from_pairs(
                node_count,
                self.coalesced_nodes.iter().copied(),
            ),
            coalesced_moves: EntityLists::from_pairs(
                node_count,
                self.coalesced_moves.iter().copied(),
            ),
        }
    }
}

fn collect_added_phis(coloring_input: ColoringInput, nodes: &Nodes) -> EntityLists<Block, Node> {
    let pairs = (0..nodes.len()).map(Node::new).filter_map(|node| Some((nodes[node].phi?, node)));
    EntityLists::from_pairs(coloring_input.function.blocks().len(), pairs)
}
