//! Explains spill decisions, and the rewrite after a failed coloring round.

use super::spill_costs::{
    CostDivisor, add_candidate_table, add_worklist_table, build_candidate_row, explain_spill_choice,
};
use super::{Explanation, build_explanation, build_row, coloring_details, untraced};
use crate::explain::rich_text::{TextList, TextSpan, rich_text};
use crate::explain::{BankLabel, Claim, CountKind, NodeFact, RegisterFact, ValueFact};
use crate::ir::{Point, Range};
use crate::regalloc::coloring::{ColoringDetail, ColoringState, MAX_LIVE_NODES};
use crate::support::text_format::format_count;
use crate::trace::Node;

pub fn explain_forced_spill(state: ColoringState, node: Node) -> Explanation {
    let bank = state.coloring_input.bank_registers(state.nodes, node);
    let mut body = rich_text![
        "No register can hold ",
        state.format_name_with_fact(node, NodeFact::Spilled),
        " for its whole live range"
    ];
    let reason = bank.first().and_then(|register| state.explain_forbidden_register(node, register));
    body.push(reason.map(|(clause, _)| rich_text![": ", clause]));
    body.push(".");
    let forbidden_reason = bank
        .first()
        .and_then(|register| state.nodes.find_forbid_reason(state.coloring_input, node, register));
    if bank.len() > 1
        && !matches!(forbidden_reason, Some(crate::regalloc::coloring::ForbidReason::ValueType(_)))
    {
        body.push_sentence("The other registers are ruled out too.");
    }
    body.push_sentence("This allocator does not split, so the value lives in its slot throughout.");
    build_explanation(rich_text!["Spill ", state.format_coalesced_name(node), " at once"], body)
}

pub fn explain_pressure_spill(
    state: ColoringState,
    node: Node,
    point: Point,
    [live_count, capacity]: [u32; 2],
    is_across_call: bool,
) -> Explanation {
    let bank_label = BankLabel::new(state.context().compiled, state.nodes[node].bank);
    let count_kind =
        CountKind::LiveNodes { bank: bank_label.bank, point, is_across: is_across_call };
    let mut body = rich_text![
        "Not counting those that are spilled or precolored, ",
        bank_label.format(count_kind, live_count as usize, "value"),
        if live_count == 1 { " is" } else { " are" }
    ];
    let registers = format_count(capacity, &bank_label.qualify_noun("register"));
    body.push(match capacity as usize {
        _ if is_across_call => rich_text![" live across ", point, format!(", which leaves {registers} for them.")],
        MAX_LIVE_NODES => rich_text![" live at ", point, format!(". Most of them must be spilled anyway, and no graph is built with more than {MAX_LIVE_NODES} live at once.")],
        _ => rich_text![" live at ", point, format!(", with {registers} for them.")],
    });
    let operands = coloring_details!(state, ColoringDetail::RegisterOperand(operand) => {
        let claim = Claim::Value(state.nodes.value(operand), ValueFact::RegisterUse(point));
        rich_text![state.format_base_name(operand), claim]
    });
    let row_count = live_count as usize - operands.clone().count();
    if let Some(operands) = TextList::non_empty(operands) {
        let predicate = operands.pluralize(
            " needs a register here, and is excluded.",
            " need registers here, and are excluded.",
        );
        body.push_sentence(rich_text![&operands, predicate]);
    }
    body.push_sentence(explain_spill_choice(state, "length"));
    let candidates = untraced::iter_pressure_candidates(state, node, point, is_across_call);
    let untraced_rows = candidates.map(|candidate| {
        let row = build_candidate_row(state, candidate, CostDivisor::Length);
        let value = state.nodes.value(candidate.node);
        let mut uses = state.coloring_input.find_uses(value, Range::at(point));
        if uses.any(|use_position| use_position.needs_register()) {
            let claim = Claim::Value(value, ValueFact::RegisterUse(point));
            return row.with_detail(Some(rich_text!["excluded: it needs a register here", claim]));
        }
        row
    });
    add_candidate_table(
        state,
        build_explanation(
            rich_text!["Spill ", state.format_name_with_fact(node, NodeFact::Spilled)],
            body,
        ),
        CostDivisor::Length,
        Some(node),
        untraced_rows,
        row_count,
    )
}

pub fn explain_potential_spill(
    state: ColoringState,
    node: Node,
    degree: u32,
    is_pessimistic: bool,
) -> Explanation {
    let mut body = rich_text![
        "No node has fewer neighbors than registers, so none can be simplified. ",
        Claim::Node(node, NodeFact::PotentialSpill(degree)),
        Claim::Node(node, NodeFact::BestSpillCandidate),
        explain_spill_choice(state, "degree")
    ];
    body.push_sentence(match is_pessimistic {
        true => "Pessimistic coloring spills it without trying.".to_owned(),
        false => format!(
            "It is pushed on the select stack anyway: its {} may not use up the registers.",
            format_count(degree, "neighbor")
        ),
    });
    let title = match is_pessimistic {
        true => rich_text!["Mark ", state.format_coalesced_name(node), " for spilling"],
        false => rich_text!["Push ", state.format_coalesced_name(node), " as a potential spill"],
    };
    add_worklist_table(state, build_explanation(title, body), Some(node), state.previous_step())
}

pub fn explain_callee_saved_enabled(state: ColoringState) -> Explanation {
    let enabled_registers = TextList::new(
        coloring_details!(state, ColoringDetail::RegisterEnabled(register) => RegisterFact::CalleeSaved.attach_to(register)),
    );
    let body = rich_text![
        "Some nodes found no register. Before anything is spilled, ",
        &enabled_registers,
        enabled_registers.pluralize(" is", " are"),
        " made available, at the cost of a save at the entry and a restore at each return, if used."
    ];
    build_explanation(rich_text!["Free the callee-saved ", &enabled_registers], body)
}

pub fn explain_rewrite(state: ColoringState, temporary_count: u32) -> Explanation {
    let nodes = Vec::from_iter(coloring_details!(state, ColoringDetail::Spilled(node) => node));
    if nodes.is_empty() {
        let inst = coloring_details!(state, ColoringDetail::Preassigned(inst) => inst).next();
        let body = rich_text![
            "Only the temporaries of spilled operands failed, first on ",
            inst,
            ". In the next round they get their registers before anything else."
        ];
        return build_explanation("Color the temporaries first", body);
    }
    let names = TextList::new(nodes.iter().map(|&node| {
        let fact = ValueFact::Spilled(state.nodes.ranges(node)[0]);
        rich_text![state.format_base_name(node), Claim::Value(state.nodes.value(node), fact)]
    }));
    let mut body =
        rich_text![&names, names.pluralize(" now lives in a slot.", " now live in slots.")];
    let function = state.coloring_input.function;
    body.push_sentence(match temporary_count {
        0 => format!("Nothing needs {} in a register, so the graph just gets smaller.", names.pluralize("it", "them")),
        _ => format!(
            "Each instruction that needs {} in a register gets a new temporary, loaded just before it or stored just after: {temporary_count} in all. These are short, so they interfere with little.",
            names.pluralize("it", "one")
        ),
    });
    let ranges = state.nodes.ranges(nodes[0]).iter();
    let use_positions = ranges
        .flat_map(|&range| state.coloring_input.find_uses(state.nodes.value(nodes[0]), range));
    let mut insts: Vec<_> = use_positions
        .filter(|position| position.needs_register())
        .map(|position| position.point.inst())
        .take(4)
        .collect();
    insts.dedup();
    let example_insts =
        insts.into_iter().take(if function.source_kind.is_program() { 2 } else { 0 });
    let rows = example_insts.flat_map(|inst| {
        state.render_rewritten_inst(inst).into_iter().map(move |line| {
            let origin_cell = if line.temporary.is_some() { "new".into() } else { inst.into() };
            build_row([origin_cell, TextSpan::Code(line.text).into()], false)
        })
    });
    build_explanation(rich_text!["Spill ", &names, ", and start again"], body).with_table(&[], rows)
}
