//! Finds the first step at which two runs on one function diverge.
//!
//! Two runs may number their values, points and registers differently, so their events are
//! compared by names and source lines.

use std::mem::{Discriminant, discriminant};

use crate::replay::{Replay, StepState};
use crate::trace::{Action, DetailEvent, Phase, StepEvent};

/// A step, independent of the ids of its run.
#[derive(PartialEq)]
struct StepSignature<'a> {
    event: Discriminant<StepEvent>,
    effect: StepEffect<'a>,
}

#[derive(PartialEq)]
enum StepEffect<'a> {
    /// `(value, register)`, sorted. A spilled value has no register.
    AssignedLocations(Vec<(&'a str, Option<&'a str>)>),
    /// A decision on nodes that places no value, such as a simplification.
    Nodes {
        keywords: Vec<&'static str>,
        focused_values: Vec<&'a str>,
    },
    Slot {
        value: &'a str,
        slot: String,
        shared: bool,
    },
    /// The moves that are inserted at a line, as in the listing.
    Code {
        line: Option<u32>,
        moves: Vec<String>,
    },
}

/// Returns the first step of each replay at which the decisions differ, or `None` if none does.
pub fn find_divergence(replays: [&Replay; 2]) -> Option<[usize; 2]> {
    let [left, right] = replays;
    let [mut left_steps, mut right_steps] = replays.map(iter_signatures);
    loop {
        match (left_steps.next(), right_steps.next()) {
            (None, None) => return None,
            (Some((_, a)), Some((_, b))) if a == b => {}
            (a, b) => {
                return Some([
                    a.map_or(left.step_count() - 1, |(step, _)| step),
                    b.map_or(right.step_count() - 1, |(step, _)| step),
                ]);
            }
        }
    }
}

/// Skips the analysis phases, and the steps that only update the worklists of a scan.
fn iter_signatures(replay: &Replay) -> impl Iterator<Item = (usize, StepSignature<'_>)> {
    (replay.phase_steps(Phase::Allocate).start..replay.step_count()).filter_map(|step| {
        let state = replay.at(step);
        Some((
            step,
            StepSignature { event: discriminant(&state.event), effect: find_effect(&state)? },
        ))
    })
}

fn find_effect<'a>(state: &StepState<'a>) -> Option<StepEffect<'a>> {
    let compiled = state.replay.compiled();
    match state.event {
        StepEvent::Decision { .. } | StepEvent::Imported { .. } => find_decision_effect(state),
        StepEvent::SlotAssigned { value, slot, shared } => Some(StepEffect::Slot {
            value: compiled.function.value_name(value),
            slot: compiled.allocation.frame.slots[slot].name(),
            shared,
        }),
        _ => {
            let moves = state.details().filter_map(|detail| match detail {
                DetailEvent::MoveEmitted(inserted_move) => {
                    Some(compiled.printer().format_move(inserted_move))
                }
                _ => None,
            });
            Some(StepEffect::Code { line: state.line(), moves: moves.collect() })
        }
    }
}

fn find_decision_effect<'a>(state: &StepState<'a>) -> Option<StepEffect<'a>> {
    let step = state.context();
    let get_name = |value| step.function().value_name(value);
    let mut assigned_locations = Vec::new();
    for &action in step.actions() {
        match action {
            Action::Assign(fragment, register) => {
                let register = step.compiled.machine.register_name(register);
                assigned_locations.push((get_name(fragment.value), Some(register)));
            }
            Action::Spill(fragment) => assigned_locations.push((get_name(fragment.value), None)),
            _ => {}
        }
    }
    if !assigned_locations.is_empty() {
        assigned_locations.sort_unstable();
        assigned_locations.dedup();
        return Some(StepEffect::AssignedLocations(assigned_locations));
    }
    state.replay.capabilities().coloring_method?;
    let keywords = state.explainer().map_or(&[][..], |explainer| explainer.keywords);
    let keywords = keywords.iter().filter(|keyword| (keyword.matches)(step));
    Some(StepEffect::Nodes {
        keywords: keywords.map(|keyword| keyword.word).collect(),
        focused_values: step.focused_values().iter().map(|&value| get_name(value)).collect(),
    })
}
