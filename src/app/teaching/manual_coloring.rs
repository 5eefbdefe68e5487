//! Manual graph coloring: validates each coalesce, simplify and select action of a student.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::regalloc::{Coalescing, ColoringOption};
use crate::replay::Replay;
use crate::scene::interference::{ManualGraph, ManualNode};
use crate::target::{Register, RegisterSet};
use crate::trace::Node;

/// The maximum graph size for manual coloring.
pub const MAX_NODES: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ColoringAction {
    /// Nodes are identified by their index in [`ManualColoring::nodes`].
    Push(usize),
    Coalesce(usize, usize),
    /// `Color` and `Spill` apply to the node on top of the select stack.
    Color(Register),
    Spill,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeState {
    InGraph,
    Coalesced,
    OnStack,
    Colored(Register),
    Spilled,
}

#[derive(Clone, Debug)]
pub struct GraphNode {
    node: Node,
    pub name: String,
    pub state: NodeState,
    pub allowed_registers: RegisterSet,
    /// Whether the node represents a physical register.
    pub is_precolored: bool,
    neighbors: BTreeSet<usize>,
}

#[derive(Clone, Debug)]
pub struct ManualColoring {
    pub nodes: Vec<GraphNode>,
    pub stack: Vec<usize>,
    /// Applying these to the initial graph reproduces this one.
    pub accepted_actions: Vec<ColoringAction>,
    /// The moves that have not been coalesced.
    move_edges: BTreeSet<(usize, usize)>,
    coalescing: Coalescing,
    /// The step that shows this graph.
    pub step: usize,
}

/// The strategy that the settings select. Without that option, coalescing is conservative.
fn get_coalescing(replay: &Replay) -> Coalescing {
    let recording = &replay.recording;
    let source_kind = replay.function().source_kind;
    if recording.settings.algorithm.uses_option(ColoringOption::Coalescing, source_kind) {
        recording.options().coloring.coalescing()
    } else {
        Coalescing::Conservative
    }
}

impl ManualColoring {
    /// Builds the first round's graph. `None` if there is none or it exceeds [`MAX_NODES`].
    pub fn from_replay(replay: &Replay) -> Option<Self> {
        let state = replay.coloring(0).filter(|_| replay.capabilities().has_graph())?.at_round(0);
        if state.graph().0.len() > MAX_NODES {
            return None;
        }
        let step = state.step;
        let is_virtual = |&node: &_| state.nodes.register(node).is_none();
        let virtual_nodes: Vec<_> = state.graph().0.iter().copied().filter(is_virtual).collect();
        let adjacency: Vec<_> =
            virtual_nodes.iter().map(|&node| state.compute_neighborhood(node)).collect();
        let adjacent_nodes = adjacency.iter().flat_map(|item| {
            item.neighbors.iter().copied().chain(item.move_edges.iter().map(|item| item.1))
        });
        let all_nodes: Vec<_> = virtual_nodes
            .iter()
            .copied()
            .chain(adjacent_nodes.filter(|node| !is_virtual(node)).collect::<BTreeSet<_>>())
            .collect();
        let find_index = |node| all_nodes.iter().position(|&candidate| candidate == node);

        let build_node = |&node: &_| GraphNode {
            node,
            name: state.format_label(node),
            state: state.nodes.register(node).map_or(NodeState::InGraph, NodeState::Colored),
            allowed_registers: state.available_registers(node),
            is_precolored: !is_virtual(&node),
            neighbors: BTreeSet::new(),
        };
        let mut coloring = Self {
            nodes: all_nodes.iter().map(build_node).collect(),
            stack: Vec::new(),
            accepted_actions: Vec::new(),
            move_edges: BTreeSet::new(),
            coalescing: get_coalescing(replay),
            step,
        };
        for (a, adjacency) in adjacency.iter().enumerate() {
            adjacency
                .neighbors
                .iter()
                .filter_map(|&neighbor| find_index(neighbor))
                .for_each(|b| coloring.add_edge(a, b));
            coloring.move_edges.extend(
                adjacency
                    .move_edges
                    .iter()
                    .filter_map(|move_edge| find_index(move_edge.1))
                    .map(|b| (a.min(b), a.max(b))),
            );
        }
        Some(coloring)
    }

    fn add_edge(&mut self, a: usize, b: usize) {
        self.nodes[a].neighbors.insert(b);
        self.nodes[b].neighbors.insert(a);
    }

    fn is_in_graph(&self, node: usize) -> bool {
        self.nodes[node].state == NodeState::InGraph || self.nodes[node].is_precolored
    }

    /// The neighbors that are still in the graph.
    pub fn neighbors(&self, node: usize) -> impl Iterator<Item = usize> + Clone {
        self.nodes[node].neighbors.iter().copied().filter(|&neighbor| self.is_in_graph(neighbor))
    }

    fn is_significant(&self, node: usize) -> bool {
        self.nodes[node].is_precolored
            || self.neighbors(node).count() >= self.nodes[node].allowed_registers.len()
    }

    pub fn iterate_remaining_nodes(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.nodes.len()).filter(|&node| self.nodes[node].state == NodeState::InGraph)
    }

    pub fn iterate_pending_moves(&self) -> impl Iterator<Item = (usize, usize)> {
        let is_pending = |&(a, b): &(usize, usize)| {
            self.is_in_graph(a) && self.is_in_graph(b) && !self.nodes[a].is_precolored
        };
        self.move_edges.iter().copied().filter(is_pending)
    }

    pub fn is_finished(&self) -> bool {
        self.stack.is_empty() && self.iterate_remaining_nodes().next().is_none()
    }

    pub fn to_graph(&self) -> ManualGraph {
        let iterate_visible_nodes =
            || (0..self.nodes.len()).filter(|&node| self.nodes[node].state != NodeState::Coalesced);
        let get_endpoints = |(a, b): (usize, usize)| [self.nodes[a].node, self.nodes[b].node];
        let iterate_edges_from = |a: usize| {
            iterate_visible_nodes()
                .filter(move |&b| a < b && self.nodes[a].neighbors.contains(&b))
                .map(move |b| (a, b))
        };
        let build_node = |index: usize| {
            let GraphNode { node, ref name, state, .. } = self.nodes[index];
            let (register, annotation) = match state {
                NodeState::Colored(register) => (Some(register), String::new()),
                NodeState::InGraph => (None, self.neighbors(index).count().to_string()),
                NodeState::Spilled => (None, "spilled".to_owned()),
                NodeState::OnStack | NodeState::Coalesced => (None, String::new()),
            };
            let is_removed = matches!(state, NodeState::OnStack | NodeState::Spilled);
            ManualNode { node, name: name.clone(), register, is_removed, annotation }
        };
        ManualGraph {
            nodes: iterate_visible_nodes().map(build_node).collect(),
            edges: iterate_visible_nodes()
                .flat_map(iterate_edges_from)
                .map(get_endpoints)
                .collect(),
            moves: self.iterate_pending_moves().map(get_endpoints).collect(),
        }
    }

    /// Returns feedback on `action`, or the reason why it is invalid.
    pub fn apply_action(&mut self, action: ColoringAction) -> Result<String, String> {
        let feedback = match action {
            ColoringAction::Push(node) => self.push_node(node),
            ColoringAction::Coalesce(a, b) => self.coalesce_nodes(a, b),
            ColoringAction::Color(register) => self.select_color(Some(register)),
            ColoringAction::Spill => self.select_color(None),
        }?;
        self.accepted_actions.push(action);
        Ok(feedback)
    }

    fn push_node(&mut self, node: usize) -> Result<String, String> {
        let GraphNode { name, state, allowed_registers, .. } = &self.nodes[node];
        let (degree, register_count) = (self.neighbors(node).count(), allowed_registers.len());
        let feedback = match self
            .iterate_remaining_nodes()
            .find(|&other| !self.is_significant(other))
        {
            _ if *state != NodeState::InGraph => {
                return Err(format!("{name} is not in the graph."));
            }
            _ if degree < register_count => format!(
                "{name} has fewer than {register_count} neighbors, so a register will be left for it."
            ),
            None => format!(
                "No node has fewer than {register_count} neighbors, so {name} goes as a potential spill."
            ),
            Some(_) => {
                return Err(format!(
                    "{name} has {degree} neighbors, which could take all {register_count} registers. Another node has fewer, and goes first."
                ));
            }
        };
        self.nodes[node].state = NodeState::OnStack;
        self.stack.push(node);
        Ok(feedback)
    }

    /// Coalesces `a` into `b`, as the allocator would: with George's test if `b` is precolored,
    /// and otherwise with Briggs's test unless coalescing is aggressive.
    fn coalesce_nodes(&mut self, a: usize, b: usize) -> Result<String, String> {
        let (first, second) = (self.nodes[a].name.clone(), self.nodes[b].name.clone());
        if !self.iterate_pending_moves().any(|move_edge| move_edge == (a, b)) {
            return Err(format!("No move joins {first} and {second}."));
        }
        if self.coalescing == Coalescing::Off {
            return Err("Coalescing is off in the algorithm's settings.".to_owned());
        }
        if self.nodes[a].neighbors.contains(&b) {
            return Err(format!(
                "{first} and {second} interfere, so they cannot share a register."
            ));
        }
        let mut coalesced_graph = self.clone();
        coalesced_graph.nodes[a].state = NodeState::Coalesced;
        coalesced_graph.nodes[b].name = format!("{second}·{first}");
        self.nodes[a].neighbors.iter().for_each(|&neighbor| coalesced_graph.add_edge(b, neighbor));
        let get_representative = |node| if node == a { b } else { node };
        let move_edges = self.move_edges.iter().map(|&(x, y)| {
            (
                get_representative(x).min(get_representative(y)),
                get_representative(x).max(get_representative(y)),
            )
        });
        coalesced_graph.move_edges = move_edges.filter(|(x, y)| x != y).collect();

        let register_count = self.nodes[a].allowed_registers.len();
        if self.nodes[b].is_precolored {
            let prevents_coalescing = |&neighbor: &usize| {
                !self.nodes[neighbor].is_precolored
                    && self.is_significant(neighbor)
                    && !self.nodes[neighbor].neighbors.contains(&b)
            };
            if let Some(blocking_neighbor) = self.neighbors(a).find(prevents_coalescing) {
                let blocking_neighbor = &self.nodes[blocking_neighbor].name;
                return Err(format!(
                    "George's test fails: {blocking_neighbor}, a neighbor of {first}, has {register_count} or more neighbors, and {second} is not one of them."
                ));
            }
        } else if self.coalescing == Coalescing::Conservative
            && let count = coalesced_graph
                .neighbors(b)
                .filter(|&neighbor| coalesced_graph.is_significant(neighbor))
                .count()
            && count >= register_count
        {
            return Err(format!(
                "Briggs's test fails: the coalesced node would have {count} neighbors of degree {register_count} or more."
            ));
        }
        *self = coalesced_graph;
        Ok(format!("{first} and {second} are one node, and their move needs no code."))
    }

    fn select_color(&mut self, register: Option<Register>) -> Result<String, String> {
        let top =
            self.stack.last().copied().filter(|_| self.iterate_remaining_nodes().next().is_none());
        let node = top.ok_or("Registers are given out only when every node is on the stack.")?;
        let GraphNode { name, allowed_registers, neighbors, .. } = &self.nodes[node];
        let find_neighbor_with = |register| {
            neighbors
                .iter()
                .find(|&&neighbor| self.nodes[neighbor].state == NodeState::Colored(register))
        };
        let feedback = match register.map(|register| (register, find_neighbor_with(register))) {
            Some((register, _)) if !allowed_registers.contains(register) => {
                return Err(format!("{name} cannot use that register."));
            }
            Some((_, Some(&neighbor))) => {
                return Err(format!(
                    "{} has that register, and interferes with {name}.",
                    self.nodes[neighbor].name
                ));
            }
            Some(_) => format!("No neighbor of {name} has that register."),
            None if allowed_registers
                .iter()
                .any(|register| find_neighbor_with(register).is_none()) =>
            {
                return Err(format!(
                    "A register is still free for {name}, so it need not be spilled."
                ));
            }
            None => format!("The neighbors of {name} have every register, so it is spilled."),
        };
        self.nodes[node].state = register.map_or(NodeState::Spilled, NodeState::Colored);
        self.stack.pop();
        Ok(feedback)
    }
}
