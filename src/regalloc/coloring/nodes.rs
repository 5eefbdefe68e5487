//! The node table: one node per register, one per value, and those created by renaming or spilling.
//!
//! The table is append-only and node ids are stable, so a replay that repeats the renames and
//! spills of a run contains the nodes of every round.

use std::ops::Index;

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};

use super::constraints::{FixedConstraints, ForbidReason};
use super::cost::{collect_phi_points, iter_cost_terms};
use super::tie_break::compute_ranks;
use super::{ColoringDetail, ColoringEvent, Cost};
use super::{ColoringInput, ColoringMethod, ssa};
use crate::allocation::Segment;
use crate::analysis::Use;
use crate::ir::{Bank, Block, PinnedLocation, Point, Range, Value};
use crate::support::lists::EntityLists;
use crate::target::{Register, RegisterSet};
use crate::trace::Action;
use crate::trace::{EventSink, Node};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeOwner {
    /// A precolored node. It also represents the register's precolored value, and has no ranges.
    Register(Register),
    Value(Value),
}

#[derive(Clone, Debug)]
pub struct NodeData {
    pub owner: NodeOwner,
    /// Numbers the SSA versions and temporaries of one value, from 1. Zero for the original node.
    pub number: u32,
    pub is_temporary: bool,
    pub bank: Bank,
    pub cost: Cost,
    pub forbidden: RegisterSet,
    /// The block at whose label a phi from SSA construction writes it.
    pub phi: Option<Block>,
    is_replaced: bool,
}

pub struct Nodes {
    nodes: PrimaryMap<Node, NodeData>,
    ranges: EntityLists<Node, Range>,
    /// The points at which an instruction, a phi or a reload defines each node, in ascending order.
    writes: EntityLists<Node, Point>,
    pub constraints: FixedConstraints,
    named_registers: RegisterSet,
    /// The labels at which phis write each value, and the block ends at which they read it.
    phi_points: EntityLists<Value, Point>,
    version_counts: SecondaryMap<Value, u32>,
    /// Each value's index in the tie-breaking order.
    ranks: SecondaryMap<Value, u32>,
    /// The nodes that have been spilled, in order.
    pub spilled: Vec<Node>,
}

/// Maps a value and a point to the node that covers it, if any.
pub struct NodeMap(EntityLists<Value, (Range, Node)>);

impl NodeData {
    pub fn value(&self) -> Option<Value> {
        match self.owner {
            NodeOwner::Value(value) => Some(value),
            NodeOwner::Register(_) => None,
        }
    }

    pub fn is_unallocatable(&self, registers: RegisterSet) -> bool {
        !self.is_temporary && registers.difference(self.forbidden).is_empty()
    }
}

impl Index<Node> for Nodes {
    type Output = NodeData;

    fn index(&self, node: Node) -> &NodeData {
        &self.nodes[node]
    }
}

impl Nodes {
    pub fn new(coloring_input: ColoringInput) -> Self {
        let ColoringInput { function, analysis, machine, .. } = coloring_input;
        let mut table = Self {
            nodes: PrimaryMap::new(),
            ranges: EntityLists::default(),
            writes: EntityLists::default(),
            constraints: FixedConstraints::new(coloring_input),
            named_registers: machine.named_registers,
            phi_points: collect_phi_points(coloring_input),
            version_counts: SecondaryMap::new(),
            spilled: Vec::new(),
            ranks: compute_ranks(coloring_input),
        };
        for register in machine.named_registers.iter() {
            table.ranges.end_list();
            table.writes.end_list();
            table.nodes.push(NodeData {
                owner: NodeOwner::Register(register),
                number: 0,
                is_temporary: false,
                bank: register.bank(),
                cost: None,
                forbidden: RegisterSet::EMPTY,
                phi: None,
                is_replaced: false,
            });
        }
        for (value, ranges) in analysis.intervals.ranges.iter() {
            if !ranges.is_empty() && function.pin(value).is_none() {
                table.add_node(coloring_input, value, ranges, NodeKind::Original);
            }
        }
        table
    }

    fn add_node(
        &mut self,
        coloring_input: ColoringInput,
        value: Value,
        ranges: &[Range],
        kind: NodeKind,
    ) {
        let function = coloring_input.function;
        let (node, is_temporary) = (self.nodes.next_key(), kind == NodeKind::Temporary);
        let phi = if let NodeKind::Version(phi) = kind { phi } else { None };
        let phi_point = phi.map(|block| function.get_block_range(block).first);
        let mut writes = Vec::from_iter(phi_point.or(is_temporary.then(|| ranges[0].first)));
        let (mut cost, mut freed_points) = (0, 0);
        for &range in ranges {
            self.ranges.push(range);
            freed_points += range.last.0 - range.first.0 + 1;
            for use_position @ Use { point, bytes_written, .. } in
                coloring_input.find_uses(value, range)
            {
                let needs_register = use_position.needs_register();
                let is_early_def = bytes_written > 0 && point.is_use_point();
                freed_points = freed_points
                    .saturating_sub(u32::from(needs_register) << u32::from(is_early_def));
                writes.extend((bytes_written > 0).then_some(point));
            }
            let phi_points = self.find_phi_points(value, range);
            writes.extend(phi_points.iter().filter(|point| !point.is_use_point()));
            let terms = iter_cost_terms(coloring_input, value, range, phi_points);
            cost += terms.map(|term| term.frequency).sum::<u64>();
        }
        writes.sort_unstable();
        writes.into_iter().for_each(|point| self.writes.push(point));
        self.ranges.end_list();
        self.writes.end_list();
        self.version_counts[value] += u32::from(kind != NodeKind::Original);
        self.nodes.push(NodeData {
            owner: NodeOwner::Value(value),
            number: self.version_counts[value],
            is_temporary,
            bank: function.value_type(value).bank(),
            cost: (freed_points > 0).then(|| function.explicit_spill_cost(value).unwrap_or(cost)),
            forbidden: match function.find_pinned_location(value) {
                Some(PinnedLocation::Stack) if !is_temporary => self.named_registers,
                _ => self.constraints.compute_forbidden_registers(
                    coloring_input,
                    value,
                    ranges,
                    &self.writes[node],
                ),
            },
            phi,
            is_replaced: false,
        });
    }

    /// Replaces `node` by one temporary for each instruction that needs its value in a register.
    pub fn spill(&mut self, coloring_input: ColoringInput, node: Node, sink: &mut impl EventSink) {
        let value = self.value(node);
        let uses =
            self.ranges[node].iter().flat_map(|&range| coloring_input.find_uses(value, range));
        let mut spans: Vec<Range> = Vec::new();
        for Use { point, bytes_read, .. } in
            uses.filter(|use_position| use_position.needs_register())
        {
            let inst = point.inst();
            // As in textbooks, a use and a def share a temporary, unless a clobber or a precolored
            // value separates them.
            let can_share = || {
                !matches!(coloring_input.method, ColoringMethod::Poletto | ColoringMethod::Chordal)
                    && coloring_input.function.clobbers(inst, coloring_input.machine).is_empty()
                    && self.constraints.get_occupied_at(Point::at(inst))
                        == self.constraints.get_occupied_at(point)
            };
            match spans.last_mut().filter(|span| span.first.inst() == inst) {
                Some(span)
                    if bytes_read > 0 || coloring_input.is_tied(inst, value) || can_share() =>
                {
                    span.last = point;
                }
                _ => spans.push(Range::at(point)),
            }
        }
        self.nodes[node].is_replaced = true;
        self.spilled.push(node);
        let first_index = self.len();
        spans
            .into_iter()
            .for_each(|span| self.add_node(coloring_input, value, &[span], NodeKind::Temporary));
        self.emit_fragment_actions([node], Action::Spill, sink);
        self.emit_fragment_actions((first_index..self.len()).map(Node::new), Action::Split, sink);
        sink.emit_decision_event(|| ColoringDetail::Spilled(node));
    }

    pub fn rename_to_ssa(&mut self, coloring_input: ColoringInput, sink: &mut impl EventSink) {
        let mut exit_ranges = ssa::ExitRanges::new();
        // An interval or graph exercise specifies its nodes, so they are not renamed.
        for node in self
            .collect_current()
            .into_iter()
            .filter(|_| coloring_input.function.exercise.is_none())
        {
            if self[node].is_temporary || self.writes[node].len() < 2 {
                continue;
            }
            let (value, first_index) = (self.value(node), self.len());
            let versions = ssa::compute_versions(coloring_input, value, &mut exit_ranges);
            if versions.len() > 1 {
                self.nodes[node].is_replaced = true;
                for version in &versions {
                    self.add_node(
                        coloring_input,
                        value,
                        &version.ranges,
                        NodeKind::Version(version.phi),
                    );
                }
                self.emit_fragment_actions(
                    (first_index..self.len()).map(Node::new),
                    Action::Split,
                    sink,
                );
                let phis = versions.iter().filter(|version| version.phi.is_some()).count() as u32;
                let (first, versions) = (Node::new(first_index), versions.len() as u32);
                self.emit_event(ColoringEvent::Renamed { node, first, versions, phis }, sink);
            }
        }
    }

    #[expect(clippy::len_without_is_empty, reason = "the precolored nodes always exist")]
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    /// Returns the value nodes that have not been replaced by spilling or renaming.
    pub fn collect_current(&self) -> Vec<Node> {
        let is_current = |&node: &Node| !self[node].is_replaced && self[node].value().is_some();
        self.nodes.keys().filter(is_current).collect()
    }

    pub fn precolored_node(&self, register: Register) -> Node {
        Node::new(self.named_registers.rank(register))
    }

    pub fn register(&self, node: Node) -> Option<Register> {
        match self[node].owner {
            NodeOwner::Register(register) => Some(register),
            NodeOwner::Value(_) => None,
        }
    }

    /// Panics if `node` is precolored.
    pub fn value(&self, node: Node) -> Value {
        self[node].value().expect("`node` must not be precolored")
    }

    pub fn ranges(&self, node: Node) -> &[Range] {
        &self.ranges[node]
    }

    pub fn writes(&self, node: Node) -> &[Point] {
        &self.writes[node]
    }

    /// Panics if `node` is precolored.
    pub fn extent(&self, node: Node) -> Range {
        let ranges = self.ranges(node);
        Range::new(ranges[0].first, ranges[ranges.len() - 1].last)
    }

    pub fn find_phi_points(&self, value: Value, range: Range) -> &[Point] {
        let points = &self.phi_points[value];
        &points[range.find_overlapping(points, |&point| Range::at(point))]
    }

    pub fn is_live(&self, node: Node, point: Point) -> bool {
        !Range::at(point).find_overlapping(self.ranges(node), |&range| range).is_empty()
    }

    /// Tie-breaking key: the lower rank goes first, and then the lower node id.
    pub fn rank(&self, node: Node) -> u32 {
        self[node].value().map_or(0, |value| self.ranks[value])
    }

    /// Among the temporaries of one instruction, those with a greater key are assigned first.
    pub fn compute_assignment_priority(&self, node: Node) -> (bool, usize) {
        let Range { first, last } = self.extent(node);
        (first != last, self[node].forbidden.len())
    }

    pub fn find_forbid_reason(
        &self,
        coloring_input: ColoringInput,
        node: Node,
        register: Register,
    ) -> Option<ForbidReason> {
        let (value, ranges, writes) = (self[node].value()?, self.ranges(node), self.writes(node));
        let reasons =
            self.constraints.find_forbid_reasons(coloring_input, value, ranges, writes, register);
        reasons.into_iter().flatten().next()
    }

    pub fn build_node_map(&self, coloring_input: ColoringInput, members: &[Node]) -> NodeMap {
        let ColoringInput { function, analysis, .. } = coloring_input;
        let mut entries = Vec::new();
        for &node in members {
            entries
                .extend(self.ranges[node].iter().map(|&range| (self.value(node), (range, node))));
        }
        for (value, register) in function.pins() {
            let (ranges, node) =
                (&analysis.intervals.ranges[value], self.precolored_node(register));
            entries.extend(ranges.iter().map(|&range| (value, (range, node))));
        }
        entries.sort_by_key(|&(_, (range, _))| range.first);
        NodeMap(EntityLists::from_pairs(function.values().len(), entries.iter().copied()))
    }

    pub(in crate::regalloc) fn build_segments(
        &self,
        coloring_input: ColoringInput,
        color: impl Fn(Node) -> Option<Register>,
    ) -> EntityLists<Value, Segment> {
        let node_map = self.build_node_map(coloring_input, &self.collect_current());
        let segments = node_map.0.pairs().map(|(value, (mut range, node))| {
            // With closed ends a def is at the read point, but its store follows the instruction.
            if self[node].is_temporary
                && coloring_input
                    .find_uses(value, range)
                    .any(|use_position| use_position.bytes_written > 0)
            {
                range.last = Point::after(range.last.inst());
            }
            let register = self.register(node).or_else(|| color(node));
            (value, Segment { range, register: register.expect("every node has a color") })
        });
        let segments: Vec<_> = segments.collect();
        EntityLists::from_pairs(coloring_input.function.values().len(), segments.iter().copied())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum NodeKind {
    Original,
    Version(Option<Block>),
    Temporary,
}

impl NodeMap {
    pub fn iter_entries(&self) -> impl Iterator<Item = (Value, (Range, Node))> {
        self.0.pairs()
    }

    pub fn find_overlapping(&self, value: Value, range: Range) -> &[(Range, Node)] {
        let entries = &self.0[value];
        &entries[range.find_overlapping(entries, |&(range, _)| range)]
    }

    pub fn find_at(&self, value: Value, point: Point) -> Option<Node> {
        self.find_overlapping(value, Range::at(point)).first().map(|&(_, node)| node)
    }
}
