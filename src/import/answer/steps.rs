//! Emits the steps of an answer, as the same algorithm-independent actions that an allocator emits.

use cranelift_entity::SecondaryMap;

use super::locations::find_register_at;
use super::record::ParsedAnswer;
use crate::ir::{Point, Range, Value};
use crate::pipeline::Compiled;
use crate::regalloc::coloring::{
    ColoringEvent, ColoringInput, ColoringMethod, InterferenceGraph, Nodes, Worklist,
};
use crate::regalloc::{Input, Options};
use crate::trace::{
    Action, DetailEvent, EventSink, Fragment, LocationState, StepEvent, Trace,
    partition_by_segments,
};

impl ParsedAnswer<'_> {
    /// An event that assigns a value emits its locations up to the point of the next such event.
    /// The final step emits the locations of the values that have no event.
    pub fn emit_allocation_steps(&self, trace: &mut Trace) {
        let nodes = self.is_coloring().then(|| self.emit_graph(trace));
        let mut value_nodes = SecondaryMap::<Value, Option<_>>::new();
        if let Some(nodes) = &nodes {
            for node in nodes.collect_current() {
                value_nodes[nodes.value(node)] = Some(node);
            }
        }
        // The first point of each value whose location has not been emitted.
        let mut first_unemitted_points = SecondaryMap::with_default(Point(0));
        let mut emit_value_until = |value: Value, end: Point, is_last: bool, trace: &mut Trace| {
            let first_unemitted_point = std::mem::replace(&mut first_unemitted_points[value], end);
            self.emit_locations(value, first_unemitted_point, end, trace);
            if is_last && let (Some(nodes), Some(node)) = (&nodes, value_nodes[value]) {
                let register =
                    find_register_at(&self.assigned_segments[value], nodes.extent(node).first);
                let worklist =
                    if register.is_some() { Worklist::Colored } else { Worklist::Spilled };
                nodes.emit_enqueue(node, worklist, register, trace);
            }
        };

        let events = &self.imported_events;
        let mut first_events = SecondaryMap::<Value, Option<usize>>::new();
        let mut next_events = vec![None; events.len()];
        for (index, event) in events.iter().enumerate().rev() {
            if let Some(value) = event.assigned_value() {
                next_events[index] = first_events[value].replace(index);
            }
        }
        for (index, event) in events.iter().enumerate() {
            if let Some(value) = event.assigned_value() {
                let end = next_events[index].and_then(|next| events[next].point);
                emit_value_until(
                    value,
                    end.unwrap_or(Point::MAX),
                    next_events[index].is_none(),
                    trace,
                );
            }
            if let Some(value) = event.value {
                trace.emit_action(|| Action::Focus(value));
            }
            trace.emit_step(|| StepEvent::Imported { index: index as u32, point: event.point });
        }
        for value in self.function.values().filter(|&value| first_events[value].is_none()) {
            emit_value_until(value, Point::MAX, true, trace);
        }
        trace.emit_step(|| StepEvent::AllocationFinished);
    }

    /// Moves the first undecided point of `value` from `start` to `end`, which may be earlier.
    fn emit_locations(&self, value: Value, start: Point, end: Point, trace: &mut Trace) {
        if end < start {
            trace.emit_action(|| Action::Unassign(Fragment::new(value, end, start.previous())));
        }
        if end <= start {
            return;
        }
        let emitted_range = Range::new(start, end.previous());
        let live_ranges =
            self.analysis.intervals.find_overlapping_ranges(value, emitted_range).iter();
        for live_range in live_ranges.filter_map(|range| range.intersect(emitted_range)) {
            for (range, location) in
                partition_by_segments(&self.assigned_segments[value], live_range)
            {
                let fragment = Fragment { range, value };
                trace.emit_action(|| match location {
                    LocationState::Register(register) => Action::Assign(fragment, register),
                    _ => Action::Spill(fragment),
                });
            }
        }
    }

    /// Emits the step that builds the interference graph, and returns its nodes.
    fn emit_graph(&self, trace: &mut Trace) -> Nodes {
        let Self { function, analysis, machine, .. } = self;
        let options = Options::from_numbering(analysis.intervals.numbering);
        let coloring_input = ColoringInput::new(
            Input { function, analysis, machine, options },
            ColoringMethod::Imported,
        );
        let nodes = Nodes::new(coloring_input);
        let members = nodes.collect_current();
        let graph = InterferenceGraph::new(coloring_input, &nodes, &members);
        let mut edge_count = graph.adjacent.items().len() / 2;
        for &node in &members {
            edge_count += coloring_input
                .bank_registers(&nodes, node)
                .intersection(nodes[node].forbidden)
                .len();
        }
        let event = ColoringEvent::GraphBuilt {
            round: 1,
            nodes: members.len() as u32,
            edges: edge_count as u32,
            move_count: graph.moves.len() as u32,
        };
        nodes.emit_event(event, trace);
        nodes
    }
}

/// Emits the steps of the rewrite passes for an answer that supplies its own code.
pub fn emit_rewrite_steps(compiled: &Compiled, trace: &mut Trace) {
    let Compiled { function, analysis, allocation, .. } = compiled;
    let (frame, occupants) = (&allocation.frame, allocation.frame.group_values_by_slot());
    for (slot, value) in occupants.pairs() {
        trace.emit_step(|| StepEvent::SlotAssigned {
            value,
            slot,
            shared: occupants[slot][0] != value,
        });
    }
    trace.emit_step(|| StepEvent::SlotsPacked);
    trace.emit_step(|| StepEvent::ResolutionFinished);
    let mut sites = allocation.gc_maps.sites.iter().peekable();
    for (safepoint, return_address) in allocation.code(function).compute_return_addresses().0 {
        if let Some(site) = sites.next_if(|site| site.return_address == return_address) {
            let words = site.roots.iter().chain(site.derived.iter().map(|pair| &pair.0));
            let is_live = |value| analysis.intervals.is_live_into(value, Point::after(safepoint));
            for slot in words.filter_map(|&word| frame.find_slot_at_word(word)) {
                let occupant = occupants[slot].iter().copied().find(|&value| is_live(value));
                if let Some(value) = occupant {
                    trace.emit_detail(|| DetailEvent::Root(value));
                }
            }
        }
        trace.emit_step(|| StepEvent::GcMapBuilt { safepoint, return_address });
    }
    trace.emit_step(|| StepEvent::GcMapsEncoded);
}
