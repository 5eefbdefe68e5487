//! Explains the moves that are inserted between instructions and on edges.

use crate::allocation::{Location, Move, MoveSource};
use crate::explain::{BlockFact, Claim, CountKind, ValueFact};
use crate::ir::{Edge, Inst, Value};
use crate::replay::StepState;
use crate::replay::explain::{Explanation, Row, details, machine};
use crate::replay::rich_text::{RichText, TextList, TextSpan, rich_text};
use crate::support::text_format::format_count;
use crate::trace::{DetailEvent, EdgeSite, MoveReason, StepEvent};

pub const MOVES_PSEUDOCODE: &[&str] = &[
    "where a value changes location:",
    "  store, move or reload it",
    "on each edge: compare the two ends",
    "  order the moves, breaking cycles",
    "  put them where only it runs them",
];

pub fn explain_moves(state: &StepState) -> Explanation {
    let explanation = match state.event {
        StepEvent::GapResolved(inst) => explain_gap_moves(state, inst),
        StepEvent::EdgeResolved { edge, site } => explain_edge_moves(state, edge, site),
        _ => {
            let stats = state.replay.compiled().stats();
            let body = format!(
                "{stats}. Counting each loop level ten times over, the spill code accesses memory {}.",
                format_count(stats.weighted_memory_ops, "time")
            );
            let claim = Claim::Count(stats.weighted_memory_ops, CountKind::MemoryCost);
            return Explanation::new("The code is complete", rich_text![body, claim], 0..0);
        }
    };
    let printer = state.replay.compiled().printer();
    let build_row = |inserted_move: Move| {
        let fallback_label = if printer.allocation.frame.is_callee_save_move(inserted_move) {
            "the caller"
        } else {
            "scavenging"
        };
        let purpose = inserted_move.value.map_or_else(|| fallback_label.into(), RichText::from);
        Row::new([TextSpan::Code(printer.format_move(inserted_move)).into(), purpose])
    };
    explanation.with_table(
        &["Inserted, in order", "For"],
        details!(state, DetailEvent::MoveEmitted(inserted_move) => build_row(inserted_move)),
    )
}

fn explain_gap_moves(state: &StepState, inst: Inst) -> Explanation {
    let required_moves = details!(state, DetailEvent::MoveRequired { value, from, to, reason } => (value, from, to, reason));
    let select_values = |predicate: fn(bool, bool, MoveReason) -> bool| {
        let is_register = |from: MoveSource| from.location().and_then(Location::register).is_some();
        let matching_moves = required_moves.clone().filter(|&(_, from, to, reason)| {
            matches!(reason, MoveReason::LocationChange | MoveReason::StoreAtDef)
                && predicate(is_register(from), to.register().is_some(), reason)
        });
        TextList::non_empty(matching_moves.map(|(value, from, to, reason)| {
            ValueFact::Moved { from, to, reason }.attach_to(value)
        }))
    };
    let def_store_values = select_values(|_, _, reason| reason == MoveReason::StoreAtDef);
    let spilled_values =
        select_values(|_, to_register, reason| !to_register && reason != MoveReason::StoreAtDef);
    let moved_values = select_values(|from_register, to_register, _| from_register && to_register);
    let reloaded_values =
        select_values(|from_register, to_register, _| !from_register && to_register);

    let (mut body, [leading_sentences, trailing_sentences]) =
        (RichText::default(), machine::explain_constraint_moves(state, inst));
    let has_no_constraint_moves = leading_sentences.is_empty() && trailing_sentences.is_empty();
    leading_sentences.into_iter().for_each(|sentence| body.push_sentence(sentence));
    if let Some(values) = &def_store_values {
        let suffix = if state.replay.recording.has_switches() {
            " That costs less than a store at each spill."
        } else {
            ""
        };
        body.push_sentence(rich_text![
            values,
            values.pluralize(" is stored as soon as it is", " are stored as soon as they are"),
            " defined.",
            suffix
        ]);
    }
    if let Some(values) = &spilled_values {
        body.push_sentence(rich_text![
            values,
            values.pluralize(" leaves its register but is", " leave their registers but are"),
            " still live."
        ]);
    }
    if let Some(values) = &moved_values {
        body.push_sentence(rich_text![
            values,
            values.pluralize(" changes", " change"),
            " register."
        ]);
    }
    if let Some(values) = &reloaded_values {
        body.push_sentence(rich_text![
            values,
            values.pluralize(" is reloaded from its slot.", " are reloaded from their slots.")
        ]);
    }
    trailing_sentences.into_iter().for_each(|sentence| body.push_sentence(sentence));
    body.push(explain_scratch_use(state));
    let verb = match (
        def_store_values.is_some() || spilled_values.is_some(),
        moved_values.is_some(),
        reloaded_values.is_some(),
    ) {
        _ if !has_no_constraint_moves => "Meet the constraints",
        (true, false, false) => "Store",
        (false, false, true) => "Reload",
        (true, false, true) => "Store and reload",
        _ => "Move values",
    };
    Explanation::new(rich_text![verb, " before ", inst], body, 1..2)
}

fn explain_edge_moves(state: &StepState, edge: Edge, site: EdgeSite) -> Explanation {
    let function = state.replay.function();
    let (source, target) = (function.edge(edge).from, function.edge(edge).to);
    let title = rich_text![
        "The edge from ",
        source,
        " to ",
        BlockFact::SuccessorOf(source).attach_to(target)
    ];
    let describe_move = |value: Value, from: MoveSource, to: Location, reason| {
        let name = ValueFact::Moved { from, to, reason }.attach_to(value);
        match reason {
            MoveReason::Phi => rich_text!["the phi for ", name, " takes ", from, " into ", to],
            _ => rich_text![name, " leaves in ", from, " but is expected in ", to],
        }
    };
    let required_moves = details!(state, DetailEvent::MoveRequired { value, from, to, reason } => describe_move(value, from, to, reason));
    let Some(required_moves) = TextList::non_empty(required_moves) else {
        let claim = Claim::Count(0, CountKind::EdgeMoves(edge));
        let body = rich_text![
            "Whatever ",
            target,
            " needs is already where it expects it, so this edge needs no code.",
            claim
        ];
        return Explanation::new(title, body, 2..3);
    };
    let mut body =
        rich_text!["The two ends disagree: ", &required_moves, ".", explain_scratch_use(state)];
    let (successor_count, predecessor_count) =
        (function.outgoing_edges(source).len(), function.incoming_edges(target).len());
    let source = BlockFact::SuccessorCount(successor_count).attach_to(source);
    let target = BlockFact::PredecessorCount(predecessor_count).attach_to(target);
    body.push_sentence(match site {
        EdgeSite::EndOfSource => {
            rich_text!["The code goes at the end of ", source, ", which has no other successor."]
        }
        EdgeSite::StartOfTarget => rich_text![
            "The code goes at the start of ",
            target,
            ", which has no other predecessor."
        ],
        EdgeSite::SplitEdge => rich_text![
            source,
            if successor_count > 1 {
                " has several outgoing edges"
            } else {
                " ends with an instruction that has a use"
            },
            ", and ",
            target,
            if predecessor_count > 1 {
                " has several incoming edges"
            } else {
                " has a phi that takes a constant"
            },
            ", so the edge gets a block of its own."
        ],
    });
    Explanation::new(title, body, 2..5)
}

/// Explains cycle breaking and slot-to-slot moves. Each sentence has a leading space.
fn explain_scratch_use(state: &StepState) -> RichText {
    let mut sentences = RichText::default();
    if let Some(scratch) =
        details!(state, DetailEvent::CycleBroken { temporary: scratch } => scratch).next()
    {
        sentences.push(rich_text![
            " The moves form a cycle, so one value goes through ",
            scratch,
            "."
        ]);
    }
    if let Some((scratch, is_scavenged)) =
        details!(state, DetailEvent::SlotToSlotMove { temporary: scratch, scavenged: is_scavenged } => (scratch, is_scavenged)).next()
    {
        let suffix = is_scavenged.then_some(", which is saved and restored");
        sentences.push(rich_text![
            " No instruction moves from slot to slot, so that goes through ",
            scratch,
            suffix,
            "."
        ]);
    }
    sentences
}
