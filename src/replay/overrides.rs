//! The alternatives to a decision, and the explanation of a decision that the user overrode.

use super::StepState;
use crate::explain::rich_text::{RichText, rich_text};
use crate::explain::{Claim, Explanation, ValueFact};
use crate::ir::Value;
use crate::recording::OverrideScores;
use crate::trace::{Action, DetailEvent, Override, OverrideChoice};

impl StepState<'_> {
    /// The user's choice, if this step carries one out.
    pub fn find_override(&self) -> Option<OverrideChoice> {
        let trace = &self.replay.recording.trace;
        let decision = trace.find_decision_index(self.step)?;
        let overrides = trace.applied_overrides();
        let index = overrides.binary_search_by_key(&decision, |entry| entry.decision).ok()?;
        Some(overrides[index].choice)
    }

    /// An override for each choice that the allocator offered and the step did not take.
    pub fn list_alternatives(&self) -> Vec<Override> {
        let Some(decision) = self.replay.recording.trace.find_decision_index(self.step) else {
            return Vec::new();
        };
        let mut choices = Vec::new();
        for detail in self.details() {
            match detail {
                DetailEvent::RegisterOverrideCandidates(value, registers) => {
                    choices.extend(
                        registers.iter().map(|register| OverrideChoice::Register(value, register)),
                    );
                }
                DetailEvent::SpillOverrideCandidate(value)
                    if !choices.contains(&OverrideChoice::Spill(value)) =>
                {
                    choices.push(OverrideChoice::Spill(value));
                }
                _ => {}
            }
        }
        choices.retain(|&choice| !self.is_taken(choice));
        choices.into_iter().map(|choice| Override { decision, choice }).collect()
    }

    fn is_taken(&self, choice: OverrideChoice) -> bool {
        let step = self.context();
        let find_register = |value| {
            let mut assignments = step.assignments();
            assignments.find(|(fragment, _)| fragment.value == value).map(|(_, register)| register)
        };
        self.find_override() == Some(choice)
            || match choice {
                OverrideChoice::Register(value, register) => find_register(value) == Some(register),
                OverrideChoice::Spill(value) => {
                    find_register(value).is_none() && step.focused_values().contains(&value)
                }
            }
    }

    /// Describes the step from its actions, because the allocator's own rule did not decide it.
    pub(super) fn explain_override(&self, choice: OverrideChoice) -> Explanation {
        let outcome = match choice {
            OverrideChoice::Register(value, register) => {
                let mut assignments = self.context().assignments();
                let (fragment, _) = assignments
                    .find(|(fragment, _)| fragment.value == value)
                    .expect("an allocator carries out the choices that it offers");
                let name = ValueFact::Assigned(register, fragment.range.first).attach_to(value);
                rich_text![name, " gets ", register, "."]
            }
            OverrideChoice::Spill(value) => self.describe_chosen_spill(value),
        };
        let mut body = rich_text!["You made this decision, not the allocator: ", outcome];
        body.push_sentence(
            "The earlier steps are unchanged, and the allocator continues from here.",
        );
        if let Some(OverrideScores { original, overridden }) = self.replay.recording.override_scores
        {
            body.push_sentence(format!(
                "The result costs {}, against {} without your choices.",
                overridden.cost, original.cost
            ));
        }
        Explanation::new(rich_text!["Your choice: ", describe_choice(choice)], body, 0..0)
    }

    fn describe_chosen_spill(&self, value: Value) -> RichText {
        let step = self.context();
        if let Some((fragment, register)) = step.assignments().next() {
            let victim = ValueFact::Evicted(register).attach_to(value);
            let name =
                ValueFact::Assigned(register, fragment.range.first).attach_to(fragment.value);
            return rich_text![
                victim,
                " is evicted from ",
                register,
                " to make room for ",
                name,
                "."
            ];
        }
        for &action in step.actions() {
            if let Action::Spill(fragment) = action
                && fragment.value == value
            {
                let name = ValueFact::Spilled(fragment.range).attach_to(value);
                return rich_text![name, " is spilled from ", fragment.range.first, "."];
            }
        }
        let extent = self.replay.compiled().analysis.intervals.extent(value);
        let claim = Claim::Value(value, ValueFact::Extent(extent));
        rich_text![value, claim, " is pushed on the select stack as a potential spill."]
    }
}

/// "a in r1" or "spill a".
pub fn describe_choice(choice: OverrideChoice) -> RichText {
    match choice {
        OverrideChoice::Register(value, register) => rich_text![value, " in ", register],
        OverrideChoice::Spill(value) => rich_text!["spill ", value],
    }
}
