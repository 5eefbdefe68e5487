//! The interference graph of the source program, one instruction at a time.
//!
//! That graph precedes spilling, so it can have quadratic size, and it is never stored. Each edge
//! belongs to the first line of the text that causes it.

use cranelift_entity::EntityRef;

use super::ColoringState;
use super::live_nodes::LiveNodeIndex;
use crate::ir::{Function, Point, Range, Value};
use crate::regalloc::coloring::{ColoringInput, ForbidReason, InterferenceGraph, Nodes};
use crate::trace::{Node, StepEvent};

/// A step considers at most this many defs and live nodes, which bounds its cost.
const MAX_SCANNED_NODES: usize = 64;

/// One node for each value that is live somewhere and not precolored.
pub(super) struct SourceNodes {
    /// Sorted, also by value.
    members: Vec<Node>,
    live_index: LiveNodeIndex,
}

impl SourceNodes {
    pub fn new(coloring_input: ColoringInput, nodes: &Nodes) -> Self {
        let is_original = |&node: &Node| nodes[node].value().is_some() && nodes[node].number == 0;
        let members = Vec::from_iter((0..nodes.len()).map(Node::new).filter(is_original));
        Self { live_index: LiveNodeIndex::new(coloring_input, nodes, &members), members }
    }
}

/// What one instruction, or the phis of one block, contribute to the graph.
pub struct DefScan {
    /// The program points of the line.
    pub range: Range,
    pub defs: Vec<Node>,
    /// Sorted.
    pub live_after: Vec<Node>,
    /// The edges that this line is the first to cause. The def or clobbered register comes first.
    pub new_edges: Vec<[Node; 2]>,
    /// The edges between a def and a live node that an earlier line caused.
    pub earlier_edges: Vec<[Node; 2]>,
    /// The destination and the source of a move that adds no edge, although the source stays live.
    pub exempt_move: Option<[Node; 2]>,
    /// False if the lists cover only [`MAX_SCANNED_NODES`] nodes.
    pub is_complete: bool,
}

/// The points of the line at `point`, which is a label or the use point of an instruction.
fn get_line_range(function: &Function, point: Point) -> Range {
    let is_single_point = !point.is_use_point() || function.find_label_at(point.next()).is_some();
    if is_single_point { Range::at(point) } else { Range::new(point, point.next()) }
}

impl<'a> ColoringState<'a> {
    fn get_source_nodes(self) -> &'a SourceNodes {
        self.coloring_history.source_nodes.as_ref().expect("the allocator colors a graph")
    }

    /// The value nodes of the source program, before renaming and spilling.
    pub fn source_members(self) -> &'a [Node] {
        &self.get_source_nodes().members
    }

    fn find_source_node(self, value: Value) -> Option<Node> {
        if let Some(register) = self.coloring_input.function.pin(value) {
            return Some(self.nodes.precolored_node(register));
        }
        let members = self.source_members();
        Some(members[members.binary_search_by_key(&value, |&node| self.nodes.value(node)).ok()?])
    }

    /// The source nodes that are live at `point`, in no particular order.
    pub fn iter_live_source_nodes(self, point: Point) -> impl Iterator<Item = Node> {
        self.get_source_nodes().live_index.iter_live(point).map(|(_, node)| node)
    }

    /// The precolored nodes that the source node `node` has an edge to.
    pub fn iter_source_registers(self, node: Node) -> impl Iterator<Item = Node> {
        let registers = self.at_round(0).available_registers(node);
        let forbidden = self.nodes[node].forbidden.intersection(registers);
        forbidden.iter().map(move |register| self.nodes.precolored_node(register))
    }

    /// Returns the first point that makes two source nodes interfere.
    pub fn find_edge_point(self, [a, b]: [Node; 2]) -> Option<Point> {
        let (nodes, [low, high]) = (self.nodes, [a.min(b), a.max(b)]);
        // Precolored nodes have the lowest ids.
        let value = nodes[high].value().filter(|_| nodes[low].bank == nodes[high].bank)?;
        let Some(register) = nodes.register(low) else {
            let (point, _) =
                InterferenceGraph::find_interfering_def(self.coloring_input, nodes, a, b)?;
            return Some(point);
        };
        if !self.iter_source_registers(high).any(|node| node == low) {
            return None;
        }
        let (ranges, writes) = (nodes.ranges(high), nodes.writes(high));
        let reasons = nodes.constraints.find_forbid_reasons(
            self.coloring_input,
            value,
            ranges,
            writes,
            register,
        );
        reasons.into_iter().flatten().map(ForbidReason::point).min()
    }

    /// Returns `None` unless this step is a [`StepEvent::DefsScanned`].
    pub fn scan_defs(self) -> Option<DefScan> {
        let StepEvent::DefsScanned(point) = self.context.trace.step_event(self.step) else {
            return None;
        };
        let (function, index) = (self.coloring_input.function, &self.get_source_nodes().live_index);
        let collect_nodes = |nodes: &mut dyn Iterator<Item = Node>| {
            let mut nodes = Vec::from_iter(nodes.take(MAX_SCANNED_NODES));
            nodes.sort();
            nodes.dedup();
            nodes
        };
        let to_node = |value| self.find_source_node(value);
        let (defs, live_after) = match function.find_label_at(point) {
            Some(block) => (
                collect_nodes(&mut function.phis(block).filter_map(|(_, result)| to_node(result))),
                collect_nodes(&mut self.iter_live_source_nodes(point)),
            ),
            None => (
                collect_nodes(
                    &mut function.defs(point.inst()).iter().filter_map(|def| to_node(def.value)),
                ),
                collect_nodes(&mut index.iter_live_after(
                    self.coloring_input,
                    self.nodes,
                    point.inst(),
                )),
            ),
        };
        // A def can also conflict with a dead def, and an early def with a last use.
        let mut candidates = [defs.clone(), live_after.clone()].concat();
        candidates.extend(collect_nodes(&mut self.iter_live_source_nodes(point)));
        candidates.sort();
        candidates.dedup();

        let mut scan = DefScan {
            range: get_line_range(function, point),
            is_complete: defs.len().max(live_after.len()) < MAX_SCANNED_NODES,
            defs,
            live_after,
            new_edges: Vec::new(),
            earlier_edges: Vec::new(),
            exempt_move: None,
        };
        scan.exempt_move = self.find_exempt_move(&scan);
        self.collect_edges(&candidates, &mut scan);
        Some(scan)
    }

    fn find_exempt_move(self, scan: &DefScan) -> Option<[Node; 2]> {
        let inst = Some(scan.range.first).filter(|point| point.is_use_point())?.inst();
        let def_point = self.coloring_input.analysis.intervals.numbering.def_point(inst);
        let (to, from) = self.coloring_input.find_shareable_copy(def_point)?;
        let (to, from) = (self.find_source_node(to)?, self.find_source_node(from)?);
        let has_value_node = self.nodes[to].value().or(self.nodes[from].value()).is_some();
        (to != from && has_value_node && scan.live_after.contains(&from)).then_some([to, from])
    }

    fn collect_edges(self, candidates: &[Node], scan: &mut DefScan) {
        let mut pairs = Vec::new();
        for &def in &scan.defs {
            // A pair of defs is listed once.
            let others =
                candidates.iter().filter(|&other| def < *other || !scan.defs.contains(other));
            pairs.extend(others.map(|&other| [def, other]));
        }
        let def_pair_count = pairs.len();
        for &node in candidates {
            let registers = self.iter_source_registers(node).filter(|register| {
                let is_listed = |[def, other]: [&Node; 2]| {
                    scan.defs.contains(def) && candidates.contains(other)
                };
                !is_listed([register, &node]) && !is_listed([&node, register])
            });
            pairs.extend(registers.map(|register| [register, node]));
        }
        for (index, ends) in pairs.into_iter().enumerate() {
            let Some(point) = self.find_edge_point(ends) else { continue };
            if scan.range.contains(point) {
                scan.new_edges.push(ends);
            } else if point < scan.range.first
                && index < def_pair_count
                && scan.live_after.contains(&ends[1])
                && scan.exempt_move != Some(ends)
            {
                scan.earlier_edges.push(ends);
            }
        }
    }
}
