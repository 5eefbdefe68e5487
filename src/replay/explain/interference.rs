//! Explains the steps that build the interference graph.

use crate::explain::rich_text::{RichText, TextList, rich_text};
use crate::explain::{Claim, Explanation, ValueFact};
use crate::ir::{InstKind, Range};
use crate::regalloc::coloring::DefScan;
use crate::replay::{ColoringState, StepState};
use crate::support::text_format::format_count;
use crate::trace::Node;

pub const PSEUDOCODE: &[&str] = &[
    "for each instruction:",
    "  for each def d, and each v live after it:",
    "    if it is the move d = v: add no edge",
    "    else: add the edge d–v",
    "  for each register r that it clobbers:",
    "    add r–v for each v live across it",
];

pub fn explain_def_scan(step: &StepState) -> Explanation {
    let state = step.coloring().expect("only a coloring allocator builds a graph");
    let scan = state.scan_defs().expect("every step of the phase scans defs");
    let mut body = describe_defs(state, &scan);
    let live_after = scan.live_after.iter().map(|&node| format_live_node(state, &scan, node));
    body.push_sentence(match TextList::non_empty(live_after) {
        Some(list) if scan.is_complete => rich_text!["Live after it: ", &list, "."],
        Some(list) => {
            rich_text!["Too many values are live after it to list. Some are ", &list, "."]
        }
        None => "Nothing is live after it.".into(),
    });
    let list_edges = |edges: &[[Node; 2]]| {
        let format_endpoint = |node| format_live_node(state, &scan, node);
        let names =
            edges.iter().map(|&[a, b]| rich_text![format_endpoint(a), "–", format_endpoint(b)]);
        TextList::non_empty(names)
    };
    let (def_edges, register_edges): (Vec<_>, Vec<_>) =
        scan.new_edges.iter().partition(|endpoints| scan.defs.contains(&endpoints[0]));
    if let Some(list) = list_edges(&def_edges) {
        let rule = "A def must not overwrite a value that is still needed, so add ";
        body.push_sentence(rich_text![rule, &list, "."]);
    }
    if let Some(list) = list_edges(&register_edges) {
        let rule =
            "What is live across it cannot stay in a register that it may overwrite, so add ";
        body.push_sentence(rich_text![rule, &list, "."]);
    }
    if let Some(list) = list_edges(&scan.earlier_edges) {
        body.push_sentence(rich_text!["The graph already has ", &list, "."]);
    }
    if let Some(endpoints) = scan.exempt_move {
        body.push_sentence(explain_exempt_move(state, &scan, endpoints));
    }
    let is_in_other_bank = |&&node: &&Node| {
        scan.defs.iter().all(|&def| state.nodes[def].bank != state.nodes[node].bank)
    };
    let other_bank_names =
        scan.live_after.iter().filter(is_in_other_bank).map(|&node| state.format_base_name(node));
    if let Some(list) = TextList::non_empty(other_bank_names).filter(|_| !scan.defs.is_empty()) {
        let predicate = list.pluralize(" is", " are");
        body.push_sentence(rich_text![&list, predicate, " in another register bank."]);
    }

    let outcome = match scan.new_edges.len() {
        _ if !scan.is_complete => "Add the edges".to_owned(),
        0 => "No new edge".to_owned(),
        count => format!("Add {}", format_count(count, "edge")),
    };
    let defs = TextList::non_empty(scan.defs.iter().map(|&node| state.format_base_name(node)));
    let title = match defs {
        Some(defs) if register_edges.is_empty() => rich_text![outcome, " for ", &defs],
        _ => rich_text![outcome, " at ", scan.range.first],
    };
    let lines = match scan.exempt_move {
        Some(_) if def_edges.is_empty() => 1..3,
        _ if !register_edges.is_empty() => {
            if def_edges.is_empty() {
                4..6
            } else {
                1..6
            }
        }
        _ => 1..4,
    };
    Explanation::new(title, body, lines)
}

/// Returns the name of `node`, which claims `fact` unless the node is precolored.
fn format_name_with_claim(state: ColoringState, node: Node, fact: ValueFact) -> RichText {
    rich_text![
        state.format_base_name(node),
        state.nodes[node].value().map(|value| Claim::Value(value, fact))
    ]
}

/// Returns the name of a node that is live, or defined, on the scanned line.
fn format_live_node(state: ColoringState, scan: &DefScan, node: Node) -> RichText {
    let Range { first, last } = scan.range;
    if let Some(block) = state.coloring_input.function.find_label_at(first)
        && scan.defs.contains(&node)
    {
        let is_live = state.nodes.is_live(node, first);
        return format_name_with_claim(state, node, ValueFact::PhiResult { block, is_live });
    }
    let point = if state.nodes.is_live(node, last) { last } else { first };
    format_name_with_claim(state, node, ValueFact::LiveAt(point))
}

fn describe_defs(state: ColoringState, scan: &DefScan) -> RichText {
    let (function, point) = (state.coloring_input.function, scan.range.first);
    let (label, inst) = (function.find_label_at(point), point.inst());
    let is_used = |node: Node| {
        function.uses(inst).iter().any(|operand| Some(operand.value) == state.nodes[node].value())
    };
    let format_def = |&node: &Node| {
        // A truncated list of live nodes may lack a def that is live.
        if label.is_some() || !scan.is_complete {
            format_live_node(state, scan, node)
        } else if is_used(node) {
            format_name_with_claim(state, node, ValueFact::Redefined(inst))
        } else {
            let is_live_after = scan.live_after.contains(&node);
            format_name_with_claim(state, node, ValueFact::Def { inst, is_live_after })
        }
    };
    let defs = TextList::new(scan.defs.iter().map(format_def));
    match label {
        Some(block) => rich_text!["The phis of ", block, " define ", &defs, "."],
        None if function.inst(inst).kind == InstKind::Entry => {
            rich_text!["The entry of the function defines ", &defs, "."]
        }
        None => rich_text!["The instruction on ", point, " defines ", &defs, "."],
    }
}

fn explain_exempt_move(state: ColoringState, scan: &DefScan, [to, from]: [Node; 2]) -> RichText {
    let inst = scan.range.first.inst();
    let other = state.coloring_input.function.defs(inst)[0].value;
    rich_text![
        "No edge between ",
        state.format_base_name(to),
        " and ",
        format_name_with_claim(state, from, ValueFact::Copied { other, inst }),
        ", because this is a move: both hold the same value.",
        state.find_edge_point([to, from]).map(|point| rich_text![
            " It is ",
            point,
            " that makes them interfere."
        ])
    ]
}
