//! The linear scan of Poletto and Sarkar (1999): no holes, and no splitting.
//!
//! An interval runs from a value's first point to its last, and is either in one register or on the
//! stack throughout. When no register is free, the interval that ends last is spilled.
//!
//! The paper does not specify how spilled operands are accessed. Reserving registers for them
//! would change its results, so registers are scavenged after the scan: see [`scavenge`].

mod explain;
mod scavenge;

use cranelift_entity::EntityRef;

use super::coloring::{ColoringInput, ColoringMethod, Nodes};
use super::{Algorithm, Allocator, Assignment, ColoringOption, Input, SlotStrategy, StoreStrategy};
use crate::ir::Point;
use crate::regalloc::coloring::{ColoringDetail, ColoringEvent, SelectReason, Worklist};
use crate::support::Diagnostic;
use crate::target::Register;
use crate::trace::Action;
use crate::trace::{EventSink, Node, StepEvent};

pub const ALLOCATOR: Allocator = Allocator {
    name: "poletto",
    title: "Poletto",
    summary: "The 1999 linear scan: no holes, no splitting",
    default_switches: None,
    coloring_options: |_| &[ColoringOption::IntervalEndpoints, ColoringOption::TieBreaking],
    capabilities: ColoringMethod::Poletto.capabilities(),
    max_instructions: None,
    baseline: Algorithm::LinearScan,
    explainer: explain::EXPLAINER,
};

pub fn allocate(input: Input, sink: &mut impl EventSink) -> Result<Assignment, Diagnostic> {
    let coloring_input = ColoringInput::new(input, ColoringMethod::Poletto);
    let mut nodes = Nodes::new(coloring_input);
    let mut colors = scan_intervals(coloring_input, &mut nodes, sink);
    let segments = scavenge::scavenge_registers(coloring_input, &mut nodes, &mut colors, sink)?;
    sink.emit_step(|| StepEvent::AllocationFinished);
    let (slots, stores) = (SlotStrategy::ShareSpilled, StoreStrategy::Cheapest);
    Ok(Assignment { segments, slots, stores, scratch_register: true })
}

fn scan_intervals(
    coloring_input: ColoringInput,
    nodes: &mut Nodes,
    sink: &mut impl EventSink,
) -> Vec<Option<Register>> {
    let mut intervals = nodes.collect_current();
    intervals.sort_by_key(|&node| (nodes.extent(node).first, nodes.rank(node)));
    sink.emit_action(|| Action::Restart);
    for &node in &intervals {
        nodes.emit_enqueue(node, Worklist::Pending, None, sink);
    }
    nodes.emit_event(
        ColoringEvent::GraphBuilt {
            round: 1,
            nodes: intervals.len() as u32,
            edges: 0,
            move_count: 0,
        },
        sink,
    );

    let mut colors = vec![None; nodes.len()];
    let mut active: Vec<(Point, Node, Register)> = Vec::new();
    for node in intervals {
        let (extent, bank) = (nodes.extent(node), coloring_input.bank_registers(nodes, node));
        for (_, expired_node, register) in
            active.extract_if(.., |&mut (last, ..)| last < extent.first)
        {
            nodes.emit_enqueue(expired_node, Worklist::Colored, Some(register), sink);
        }
        if nodes[node].is_unallocatable(bank) {
            nodes.spill(coloring_input, node, sink);
            nodes.emit_enqueue(node, Worklist::Spilled, None, sink);
            nodes.emit_event(ColoringEvent::Unallocatable(node), sink);
            continue;
        }
        let allowed_registers = bank.difference(nodes[node].forbidden);
        for register in bank.difference(allowed_registers).iter() {
            sink.emit_decision_event(|| ColoringDetail::Blocked {
                register,
                blocking_node: nodes.precolored_node(register),
            });
        }
        let conflicts =
            active.iter().copied().filter(|&(.., register)| allowed_registers.contains(register));
        conflicts.clone().for_each(|(_, blocking_node, register)| {
            sink.emit_decision_event(|| ColoringDetail::Blocked { register, blocking_node })
        });
        let free_registers = allowed_registers
            .difference(conflicts.clone().map(|(.., register)| register).collect());
        let mut eviction = None;
        if free_registers.is_empty() {
            let furthest_end = conflicts
                .clone()
                .max_by_key(|&(last, other, _)| (last, std::cmp::Reverse(nodes.rank(other))));
            let override_candidates = conflicts.map(|entry| (nodes.value(entry.1), Some(entry)));
            eviction = sink
                .query_spill_override(override_candidates.chain([(nodes.value(node), None)]))
                .unwrap_or(furthest_end.filter(|&(last, ..)| last > extent.last));
        }
        let free_register = sink
            .query_register_override(nodes.value(node), free_registers)
            .or(free_registers.first());
        let (register, reason) = match (free_register, eviction) {
            (Some(register), _) => (register, SelectReason::FirstFree),
            (None, Some((_, victim, register))) => {
                active.retain(|&(_, other, _)| other != victim);
                colors[victim.index()] = None;
                sink.emit_decision_event(|| ColoringDetail::Evicted(victim));
                nodes.spill(coloring_input, victim, sink);
                nodes.emit_enqueue(victim, Worklist::Spilled, None, sink);
                (register, SelectReason::Evicting)
            }
            (None, _) => {
                nodes.spill(coloring_input, node, sink);
                nodes.emit_enqueue(node, Worklist::Spilled, None, sink);
                nodes.emit_event(ColoringEvent::Uncolored(node), sink);
                continue;
            }
        };
        active.push((extent.last, node, register));
        colors[node.index()] = Some(register);
        nodes.emit_fragment_actions([node], |fragment| Action::Assign(fragment, register), sink);
        nodes.emit_enqueue(node, Worklist::Active, Some(register), sink);
        nodes.emit_event(ColoringEvent::Colored { node, register, reason }, sink);
    }
    for (_, node, register) in active {
        nodes.emit_enqueue(node, Worklist::Colored, Some(register), sink);
    }
    colors
}
