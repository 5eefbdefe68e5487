//! Explains the effect of machine constraints on the rewrite passes.

use super::details;
use crate::allocation::{Location, MoveSource};
use crate::explain::rich_text::{RichText, TextList, rich_text};
use crate::explain::{RegisterFact, ValueFact, describe_constraining_inst};
use crate::ir::{Inst, Point};
use crate::replay::StepState;
use crate::target::RegisterSet;
use crate::trace::{DetailEvent, MoveReason};

fn list_saved_registers(registers: RegisterSet) -> TextList {
    TextList::new(registers.iter().map(|register| RegisterFact::Saved.attach_to(register)))
}

/// Explains the moves before `inst` that operand constraints and the calling convention require.
/// Returns the sentences for those that precede the allocator's moves, and for those that follow.
pub fn explain_constraint_moves(state: &StepState, inst: Inst) -> [Vec<RichText>; 2] {
    let (mut leading_sentences, mut trailing_sentences) = (Vec::new(), Vec::new());
    let describe_moves =
        |expected_reason: MoveReason,
         build_clause: fn(RichText, MoveSource, Location) -> RichText| {
            TextList::non_empty(
                details!(state, DetailEvent::MoveRequired { value, from, to, reason } if reason == expected_reason => {
                    build_clause(ValueFact::Moved { from, to, reason }.attach_to(value), from, to)
                }),
            )
        };
    for callee_saved in
        details!(state, DetailEvent::RegistersSaved(registers) => list_saved_registers(registers))
    {
        let pronoun = callee_saved.pluralize("it", "them");
        leading_sentences.push(rich_text![
            "The function writes the callee-saved ",
            &callee_saved,
            ", so it first stores ",
            pronoun,
            " for its caller."
        ]);
    }
    if let Some(values) = describe_moves(MoveReason::FixedDef, |value, from, to| {
        rich_text![value, " arrives in ", from, " but lives in ", to]
    }) {
        leading_sentences.push(rich_text![
            "From ",
            describe_constraining_inst(state.replay.function(), Point::at(inst).previous().inst()),
            ", ",
            &values,
            "."
        ]);
    }
    if let Some(values) = describe_moves(MoveReason::FixedUse, |value, from, to| {
        rich_text![value, " goes from ", from, " to ", to]
    }) {
        trailing_sentences.push(rich_text![
            "For ",
            describe_constraining_inst(state.replay.function(), inst),
            ", ",
            &values,
            "."
        ]);
    }
    if let Some(value) = describe_moves(MoveReason::ReusedInput, |value, _, to| {
        rich_text![value, ", so that is first copied to ", to]
    }) {
        trailing_sentences.push(rich_text![
            "The instruction has two addresses: it writes its result over ",
            &value,
            "."
        ]);
    }
    for restored_registers in details!(state, DetailEvent::RegistersRestored(registers) => list_saved_registers(registers))
    {
        trailing_sentences.push(rich_text!["The caller gets ", &restored_registers, " back."]);
    }
    [leading_sentences, trailing_sentences]
}
