//! Gives each spill temporary a scavenged register, spilling further values where none is left.

use std::cmp::Reverse;

use cranelift_entity::{EntityRef, SecondaryMap};
use smallvec::SmallVec;

use crate::allocation::Segment;
use crate::ir::{Inst, Point, Range, Value};
use crate::regalloc::Scavenger;
use crate::regalloc::coloring::{ColoringDetail, ColoringEvent, Worklist};
use crate::regalloc::coloring::{ColoringInput, Nodes};
use crate::support::Diagnostic;
use crate::support::lists::EntityLists;
use crate::target::Register;
use crate::trace::{Action, Fragment};
use crate::trace::{EventSink, Node};

struct ScavengedRegister {
    inst: Inst,
    node: Node,
    register: Register,
    /// The nodes that give up the register meanwhile.
    victims: SmallVec<Node, 2>,
}

struct ScavengePlan<'a> {
    scavenger: Scavenger<'a>,
    /// In instruction order.
    scavenged_registers: Vec<ScavengedRegister>,
    /// The operands that must be spilled before the plan can be completed.
    required_spills: Vec<(Node, Inst)>,
}

pub fn scavenge_registers(
    coloring_input: ColoringInput,
    nodes: &mut Nodes,
    colors: &mut Vec<Option<Register>>,
    sink: &mut impl EventSink,
) -> Result<EntityLists<Value, Segment>, Diagnostic> {
    let plan = loop {
        colors.resize(nodes.len(), None);
        let plan = plan_scavenging(coloring_input, nodes, colors)?;
        if plan.required_spills.is_empty() {
            break plan;
        }
        for (node, inst) in plan.required_spills {
            if colors[node.index()].take().is_some() {
                nodes.spill(coloring_input, node, sink);
                nodes.emit_enqueue(node, Worklist::Spilled, None, sink);
                nodes.emit_event(ColoringEvent::SpilledForScavenging { node, inst }, sink);
            }
        }
    };
    for group in plan.scavenged_registers.chunk_by(|a, b| a.inst == b.inst) {
        for &ScavengedRegister { node, register, ref victims, .. } in group {
            colors[node.index()] = Some(register);
            sink.record(|trace| {
                for &victim in victims {
                    let value = nodes.value(victim);
                    let range = plan.scavenger.compute_evicted_range(value, nodes.extent(node));
                    trace.emit_action(|| Action::Spill(Fragment { range, value }));
                }
                nodes.emit_fragment_actions(
                    [node],
                    |fragment| Action::Assign(fragment, register),
                    trace,
                );
                trace.emit_action(|| Action::Focus(nodes.value(node)));
                let victim = victims.first().copied();
                trace.emit_decision_event(|| ColoringDetail::ScavengedRegister {
                    node,
                    register,
                    victim,
                });
            });
        }
        nodes.emit_event(ColoringEvent::Scavenged(group[0].inst), sink);
    }
    Ok(plan
        .scavenger
        .apply_evictions(&nodes.build_segments(coloring_input, |node| colors[node.index()])))
}

fn plan_scavenging<'a>(
    coloring_input: ColoringInput<'a>,
    nodes: &Nodes,
    colors: &[Option<Register>],
) -> Result<ScavengePlan<'a>, Diagnostic> {
    let (mut temporaries, assigned_nodes): (Vec<_>, Vec<_>) =
        nodes.collect_current().into_iter().partition(|&node| nodes[node].is_temporary);
    // The scan never splits, so an unspilled value has exactly one node.
    let mut value_nodes = SecondaryMap::<Value, Option<Node>>::new();
    let mut occupied_segments = Vec::new();
    for node in assigned_nodes {
        let value = nodes.value(node);
        let register = colors[node.index()].expect("every unspilled node has a register");
        value_nodes[value] = Some(node);
        occupied_segments
            .extend(nodes.ranges(node).iter().map(|&range| (value, Segment { range, register })));
    }
    let mut scavenger = Scavenger::new(
        coloring_input.function,
        &coloring_input.analysis.intervals,
        occupied_segments,
    );

    let get_inst = |node| nodes.extent(node).first.inst();
    temporaries
        .sort_by_key(|&node| (get_inst(node), Reverse(nodes.compute_assignment_priority(node))));
    let mut scavenged_registers = Vec::new();
    let mut required_spills = Vec::new();
    for group in temporaries.chunk_by(|&a, &b| get_inst(a) == get_inst(b)) {
        let inst = get_inst(group[0]);
        scavenger.advance_to(inst);
        for &node in group {
            let range = nodes.extent(node);
            let bank = coloring_input.bank_registers(nodes, node);
            if let Some(register) =
                scavenger.scavenge(range, bank.difference(nodes[node].forbidden))
            {
                let victims = scavenger
                    .find_occupants(register, range)
                    .filter_map(|value| value_nodes[value])
                    .collect();
                scavenged_registers.push(ScavengedRegister { inst, node, register, victims });
                continue;
            }
            let inst_range = Range::new(Point::at(inst), Point::after(inst));
            let blocking_node = bank
                .iter()
                .flat_map(|register| scavenger.find_occupants(register, inst_range))
                .find(|&value| scavenger.needs_register(value, range))
                .and_then(|value| value_nodes[value]);
            required_spills.push((
                blocking_node.ok_or_else(|| coloring_input.build_unallocatable_error(inst))?,
                inst,
            ));
            break;
        }
    }
    Ok(ScavengePlan { scavenger, scavenged_registers, required_spills })
}
