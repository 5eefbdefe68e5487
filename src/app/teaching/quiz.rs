//! Builds multiple-choice questions that ask the student to predict a step. Any answer that the
//! algorithm permits is correct, regardless of tie-breaking.

pub use crate::explain::Answer;

use crate::allocation::Slot;
use crate::explain::{Claim, PromptAndAnswers, ValueFact};
use crate::ir::{Inst, Value};
use crate::replay::rich_text::{RichText, rich_text};
use crate::replay::{GcMapBit, Replay, StepState};
use crate::trace::StepEvent;

/// A question offers at most this many wrong answers.
const MAX_WRONG_ANSWERS: usize = 6;

/// Wrong answers come from this many slots, which bounds the cost of a question.
const MAX_SLOTS_SEARCHED: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Question {
    /// The step that reveals the answer. The question is shown at the preceding step.
    pub step: usize,
    pub prompt: RichText,
    pub answers: Vec<Answer>,
}

/// Returns the question for the first step at or after `start` that has one.
pub fn find_next_question(replay: &Replay, start: usize) -> Option<Question> {
    (start.max(1)..replay.step_count()).find_map(|step| build_question(replay, step))
}

pub fn build_question(replay: &Replay, step: usize) -> Option<Question> {
    let get_step_state = || replay.at(step);
    let (prompt, mut answers) = match replay.step_event(step) {
        StepEvent::Decision { .. } if get_step_state().find_override().is_none() => {
            let state = get_step_state();
            (state.explainer()?.build_question)(state.context())?
        }
        StepEvent::SlotAssigned { value, slot, shared } => {
            build_slot_question(&get_step_state(), value, slot, shared)?
        }
        StepEvent::GcMapBuilt { safepoint, .. } => build_gc_map_question(replay, safepoint)?,
        _ => return None,
    };
    let mut wrong_count = 0;
    answers.retain(|answer| {
        wrong_count += usize::from(answer.error_feedback.is_some());
        answer.error_feedback.is_none() || wrong_count <= MAX_WRONG_ANSWERS
    });
    (wrong_count > 0).then_some(Question { step, prompt, answers })
}

fn build_slot_question(
    step_state: &StepState,
    value: Value,
    chosen_slot: Slot,
    is_shared: bool,
) -> Option<PromptAndAnswers> {
    let compiled = step_state.replay.compiled();
    let (slots, intervals) = (&compiled.allocation.frame.slots, &compiled.analysis.intervals);
    let start = intervals.extent(value)?.first;
    let other_slots = slots.keys().take(MAX_SLOTS_SEARCHED).filter(|&slot| slot != chosen_slot);
    let mut offered_slots = Vec::from_iter(other_slots.chain([chosen_slot]));
    offered_slots.sort();
    let existing_slot_answers = offered_slots.into_iter().filter_map(|slot| {
        let occupant =
            step_state.slot_occupants(slot).iter().rev().copied().find(|&other| other != value)?;
        if slot == chosen_slot {
            return Some(Answer::new(slot, None));
        }
        let extent = intervals.extent(occupant)?;
        let error_feedback = if slots[slot].kind != slots[chosen_slot].kind {
            rich_text![slot, " is in another pool."]
        } else if extent.last >= start {
            let (name, claim) = (
                ValueFact::HasSlot(slot).attach_to(occupant),
                Claim::Value(occupant, ValueFact::Extent(Some(extent))),
            );
            rich_text![name, " owns ", slot, " until ", extent.last, ".", claim]
        } else {
            step_state.explain().body
        };
        Some(Answer::new(slot, Some(error_feedback)))
    });
    let new_slot_answer = Answer::new(
        "a new slot",
        is_shared.then(|| rich_text![chosen_slot, " is free again, so none is added."]),
    );
    Some((
        rich_text!["Which slot does ", value, " get?"],
        existing_slot_answers.chain([new_slot_answer]).collect(),
    ))
}

/// The answers are the correct bitmap row and copies of it with one bit flipped.
fn build_gc_map_question(replay: &Replay, safepoint: Inst) -> Option<PromptAndAnswers> {
    let inspector = replay.inspect_gc_maps()?;
    let (row, width) = (inspector.find_row(safepoint)?, inspector.decoder.layout.root_slot_count);
    let format_bits = |flipped_word: Option<usize>| -> String {
        let format_bit = |word| {
            if inspector.decoder.is_root(row, word) != (Some(word) == flipped_word) {
                '1'
            } else {
                '0'
            }
        };
        (0..width).map(format_bit).collect()
    };
    let mut rows: Vec<_> = (0..width.min(MAX_WRONG_ANSWERS))
        .map(Some)
        .chain([None])
        .map(|flipped_word| (format_bits(flipped_word), flipped_word))
        .collect();
    rows.sort();
    let build_error_feedback = |word| {
        let bit = GcMapBit { row, word };
        let suffix = if inspector.decoder.is_root(row, word) {
            ", so its bit is 1."
        } else {
            ", so its bit is 0."
        };
        let claim = inspector.find_value(bit).map(|value| {
            let is_derived = replay.function().base(value).is_some();
            Claim::Value(value, ValueFact::InGcMap { safepoint, is_derived })
        });
        let base_claim = inspector.find_value(bit).and_then(|value| replay.function().base(value));
        let base_claim =
            base_claim.map(|base| Claim::Value(base, ValueFact::LiveAcross(safepoint)));
        rich_text![
            inspector.find_slot(bit),
            " holds ",
            inspector.describe_content(bit),
            suffix,
            claim,
            base_claim
        ]
    };
    let answers = rows
        .into_iter()
        .map(|(digits, flipped_word)| Answer::new(digits, flipped_word.map(build_error_feedback)));
    let prompt = rich_text![
        "What are the bits of the map at ",
        safepoint,
        ", from the first pointer slot on?"
    ];
    (width <= 16).then(|| (prompt, answers.collect()))
}
