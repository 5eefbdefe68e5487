//! Explains what caused a spill.

use crate::explain::rich_text::{RichText, rich_text};
use crate::explain::{Claim, EarlierDecision, SpillExplanation, SpillTrigger, ValueFact};
use crate::ir::Inst;
use crate::regalloc::Step;
use crate::regalloc::coloring::{ColoringEvent, ColoringState, ForbidReason};
use crate::trace::{Fragment, Node};

pub fn explain_spill(step: Step, spilled_fragment: Fragment) -> SpillExplanation {
    let state = ColoringState::new(step);
    let event = state.event().expect("only a decision spills");
    if let ColoringEvent::Scavenged(inst) = event {
        let name = ValueFact::Spilled(spilled_fragment.range).attach_to(spilled_fragment.value);
        let statement =
            rich_text![name, " was spilled to free a register for an operand of ", inst];
        let trigger = step.position().map(|at| SpillTrigger::from_pressure_point(at.point(), None));
        return SpillExplanation::new(statement, trigger);
    }
    let (_, node) = state
        .find_overlapping_nodes(spilled_fragment.value, spilled_fragment.range)
        .find(|&(_, node)| !state.nodes[node].is_temporary)
        .expect("a spilled fragment belongs to a node");
    SpillExplanation {
        statement: rich_text![
            state.format_base_name(node),
            describe_spill(state, event),
            Claim::Value(spilled_fragment.value, ValueFact::Spilled(spilled_fragment.range))
        ],
        earlier_decisions: list_earlier_decisions(state, node),
        trigger: Some(find_trigger(state, event, node)),
    }
}

fn describe_spill(state: ColoringState, event: ColoringEvent) -> RichText {
    let round = (state.round_count() > 1).then(|| format!(" in round {}", state.round + 1));
    match event {
        ColoringEvent::Colored { node, register, .. } => {
            rich_text![" lost ", register, " to ", state.format_coalesced_name(node), round]
        }
        ColoringEvent::Unallocatable(_) => " was spilled at once".into(),
        ColoringEvent::PressureSpill { point, .. } => {
            rich_text![" was spilled to make room at ", point]
        }
        ColoringEvent::Uncolored(_) => rich_text![" found no register", round],
        ColoringEvent::SpilledForScavenging { inst, .. } => {
            rich_text![" was spilled to make room for the other operands of ", inst]
        }
        _ => rich_text![" was chosen to be spilled", round],
    }
}

fn list_earlier_decisions(state: ColoringState, node: Node) -> Vec<EarlierDecision> {
    let mut decisions = Vec::new();
    if let Some(step) = state.find_coalesce_step(node) {
        let statement = rich_text![
            state.format_base_name(node),
            " was coalesced, so it needed one register together with other nodes."
        ];
        decisions.push(EarlierDecision { statement, step, has_rationale: false });
    }
    if let Some(step) = state.find_potential_spill_step(node) {
        let statement = rich_text![
            "No node could be simplified, and ",
            state.format_base_name(node),
            " was pushed as a potential spill."
        ];
        decisions.push(EarlierDecision { statement, step, has_rationale: true });
    }
    decisions
}

fn find_trigger(state: ColoringState, event: ColoringEvent, node: Node) -> SpillTrigger {
    let crossed_inst = find_clobbering_inst(state, node);
    match (event, crossed_inst, state.context().position()) {
        (ColoringEvent::Unallocatable(_), Some(inst), _) => SpillTrigger::LiveAcross(inst),
        (ColoringEvent::PressureSpill { point, across_call: true, .. }, ..) => {
            SpillTrigger::LiveAcross(point.inst())
        }
        (ColoringEvent::PressureSpill { point, .. }, ..) => {
            SpillTrigger::from_pressure_point(point, None)
        }
        // Without a graph, the conflict is at the position of the scan.
        (_, _, Some(position)) if state.node_order().is_none() => {
            SpillTrigger::from_pressure_point(position.point(), crossed_inst)
        }
        _ => SpillTrigger::Pressure { ranges: state.nodes.ranges(node).to_vec(), crossed_inst },
    }
}

/// Returns an instruction that makes a register forbidden for `node`.
fn find_clobbering_inst(state: ColoringState, node: Node) -> Option<Inst> {
    let register = state.nodes[node].forbidden.in_bank(state.nodes[node].bank).first()?;
    match state.nodes.find_forbid_reason(state.coloring_input, node, register)? {
        ForbidReason::ValueType(inst) | ForbidReason::Clobbered(inst) => Some(inst),
        ForbidReason::RegisterDefined(_) | ForbidReason::RegisterOccupied(_) => None,
    }
}
