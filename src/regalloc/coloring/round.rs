//! The inputs of one coloring round.

use std::cmp::Reverse;

use cranelift_entity::EntityRef;

use super::{ColoringEvent, Worklist};
use super::{ColoringInput, InterferenceGraph, Nodes};
use crate::ir::Inst;
use crate::support::Diagnostic;
use crate::target::RegisterSet;
use crate::trace::Action;
use crate::trace::{EventSink, Node};

pub struct Round<'a> {
    pub coloring_input: ColoringInput<'a>,
    pub nodes: &'a Nodes,
    pub members: Vec<Node>,
    pub graph: InterferenceGraph,
    number: u32,
    registers: RegisterSet,
    forbidden: Vec<RegisterSet>,
}

impl<'a> Round<'a> {
    /// `preassigned_insts` marks the instructions whose temporaries are assigned before all others.
    pub fn new(
        coloring_input: ColoringInput<'a>,
        nodes: &'a Nodes,
        number: u32,
        disabled_registers: RegisterSet,
        preassigned_insts: &[bool],
    ) -> Result<Self, Diagnostic> {
        let members = nodes.collect_current();
        let graph = InterferenceGraph::new(coloring_input, nodes, &members);
        let registers = coloring_input.machine.registers.difference(disabled_registers);
        let is_preassigned = |inst: Inst| preassigned_insts[inst.index()];
        let forbidden =
            compute_forbidden_registers(nodes, &members, &graph, registers, is_preassigned)
                .map_err(|inst| coloring_input.build_unallocatable_error(inst))?;
        Ok(Self { coloring_input, nodes, members, graph, number, registers, forbidden })
    }

    /// Takes back the decisions of the previous round, except for the spills that were rewritten.
    pub fn emit_restart(&self, sink: &mut impl EventSink) {
        sink.emit_action(|| Action::Restart);
        sink.record(|trace| {
            for &node in &self.nodes.spilled {
                self.nodes.emit_enqueue(node, Worklist::Spilled, None, trace);
            }
        });
        if self.number > 1 {
            let members = self.members.iter().copied();
            let spillable_nodes = members.filter(|&node| !self.nodes[node].is_temporary);
            self.nodes.emit_fragment_actions(spillable_nodes, Action::Unassign, sink);
        }
    }

    /// Emits the event that ends the graph construction step.
    pub fn emit_graph_built<S: EventSink>(&self, sink: &mut S) {
        if S::ENABLED {
            let precolored_edge_count: usize =
                self.members.iter().map(|&node| self.forbidden(node).len()).sum();
            self.nodes.emit_event(
                ColoringEvent::GraphBuilt {
                    round: self.number,
                    nodes: self.members.len() as u32,
                    edges: (self.graph.adjacent.items().len() / 2 + precolored_edge_count) as u32,
                    move_count: self.graph.moves.len() as u32,
                },
                sink,
            );
        }
    }

    /// The registers of this round in the bank of `node`.
    pub fn available_registers(&self, node: Node) -> RegisterSet {
        self.registers.in_bank(self.nodes[node].bank)
    }

    pub fn color_count(&self, node: Node) -> u32 {
        self.available_registers(node).len() as u32
    }

    /// The registers that `node` has an edge to.
    pub fn forbidden(&self, node: Node) -> RegisterSet {
        self.forbidden[node.index()]
    }

    pub fn degree(&self, node: Node) -> u32 {
        (self.graph.adjacent[node].len() + self.forbidden(node).len()) as u32
    }
}

/// Returns, for each node, those of `registers` that it has an edge to. Each temporary of a
/// preassigned instruction is restricted to one register, which is forbidden for its neighbors.
/// The error is an instruction with a temporary for which no register is left.
pub fn compute_forbidden_registers(
    nodes: &Nodes,
    members: &[Node],
    graph: &InterferenceGraph,
    registers: RegisterSet,
    is_preassigned: impl Fn(Inst) -> bool,
) -> Result<Vec<RegisterSet>, Inst> {
    let get_available = |node: Node| registers.in_bank(nodes[node].bank);
    let get_inst = |node| nodes.extent(node).first.inst();
    let all_nodes = (0..nodes.len()).map(Node::new);
    let mut forbidden = Vec::from_iter(
        all_nodes.map(|node| nodes[node].forbidden.intersection(get_available(node))),
    );
    let mut temporaries = members.to_vec();
    temporaries.retain(|&node| nodes[node].is_temporary && is_preassigned(get_inst(node)));
    temporaries.sort_by_key(|&node| Reverse(nodes.compute_assignment_priority(node)));
    for node in temporaries {
        let free_registers = get_available(node).difference(forbidden[node.index()]);
        let register = free_registers.first().ok_or_else(|| get_inst(node))?;
        forbidden[node.index()] = get_available(node);
        forbidden[node.index()].remove(register);
        for neighbor in &graph.adjacent[node] {
            forbidden[neighbor.index()].insert(register);
        }
    }
    Ok(forbidden)
}
