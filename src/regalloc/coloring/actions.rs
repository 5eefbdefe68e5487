//! Describes the decisions on nodes as neutral actions on the fragments of their values.

use super::coalesced_sets::CoalescedSets;
use super::{ColoringEvent, Nodes, Worklist};
use crate::ir::{Point, Value};
use crate::target::Register;
use crate::trace::{Action, EventSink, Fragment, Item, Node, Position, WorklistEntry};

/// A coalesced node may have thousands of members.
const MAX_FOCUSED_MEMBERS: usize = 8;

impl Nodes {
    /// Emits `action` for the fragments of each of `nodes`. A precolored node has none.
    pub fn emit_fragment_actions(
        &self,
        nodes: impl IntoIterator<Item = Node>,
        action: impl Fn(Fragment) -> Action,
        sink: &mut impl EventSink,
    ) {
        sink.record(|trace| {
            for node in nodes {
                let Some(value) = self[node].value() else { continue };
                if self[node].number == 0 {
                    trace.emit_action(|| action(Fragment { range: self.extent(node), value }));
                    continue;
                }
                // The SSA versions of a value interleave, so their extents may overlap.
                for &range in self.ranges(node) {
                    trace.emit_action(|| action(Fragment { range, value }));
                }
            }
        });
    }

    /// Emits the failure to color `root`. Its temporaries stay undecided until the next round.
    pub fn emit_actual_spill(
        &self,
        root: Node,
        coalesced: &CoalescedSets,
        sink: &mut impl EventSink,
    ) {
        let members = coalesced.members(root).filter(|&member| !self[member].is_temporary);
        self.emit_fragment_actions(members, Action::Spill, sink);
        self.emit_enqueue(root, Worklist::Spilled, None, sink);
    }

    /// The value by which an override names the spill of `root`, or `None` if it cannot be spilled.
    pub fn find_spillable_value(&self, root: Node, coalesced: &CoalescedSets) -> Option<Value> {
        let member = coalesced.members(root).find(|&member| self[member].cost.is_some())?;
        self[member].value()
    }

    /// Moves `node` to `worklist`. `register` is its color, if it has one.
    pub fn emit_enqueue(
        &self,
        node: Node,
        worklist: Worklist,
        register: Option<Register>,
        sink: &mut impl EventSink,
    ) {
        sink.emit_action(|| {
            let priority = u64::from(self.rank(node));
            let entry =
                WorklistEntry { priority, register, ..WorklistEntry::new(Item::Node(node)) };
            Action::Enqueue(worklist.id(), entry)
        });
    }

    /// Ends a step whose nodes are not coalesced.
    pub fn emit_event(&self, event: ColoringEvent, sink: &mut impl EventSink) {
        self.emit_event_with_members(event, std::iter::once, sink);
    }

    /// Ends a step. `get_members` returns the nodes that a node represents.
    pub fn emit_event_with_members<I: Iterator<Item = Node>>(
        &self,
        event: ColoringEvent,
        get_members: impl Fn(Node) -> I,
        sink: &mut impl EventSink,
    ) {
        sink.record(|trace| {
            let nodes = event.nodes();
            // The actions of a `Colored` step determine its focused values, including evicted ones.
            if !matches!(event, ColoringEvent::Colored { .. }) {
                for &node in &nodes {
                    let members = get_members(node).take(MAX_FOCUSED_MEMBERS);
                    for value in members.filter_map(|member| self[member].value()) {
                        trace.emit_action(|| Action::Focus(value));
                    }
                }
            }
            let point = match event {
                ColoringEvent::PressureSpill { point, .. } => Some(point),
                ColoringEvent::Scavenged(inst)
                | ColoringEvent::SpilledForScavenging { inst, .. } => Some(Point::at(inst)),
                _ => match event.move_edge() {
                    Some(move_edge) => Some(move_edge.point),
                    None => nodes.first().map(|&node| self.extent(node).first),
                },
            };
            trace.emit_decision(point.map(Position::Point), || event);
        });
    }
}
