//! Explains the steps of an allocation that was made elsewhere.

use super::rich_text::{RichText, rich_text};
use super::{Explanation, LocationState, StepState};
use crate::recording::{AnswerData, AnswerEvent, LocationConflict};
use crate::support::text_format::format_count;
use crate::trace::{Phase, StepEvent};

impl<'a> StepState<'a> {
    pub fn answer_data(&self) -> Option<&'a AnswerData> {
        self.replay.recording.origin.answer()
    }

    /// The conflict in the imported allocation. `None` until the allocation phase has finished.
    pub fn conflict(&self) -> Option<&'a LocationConflict> {
        self.answer_data()?.conflict.as_ref().filter(|_| self.is_allocated())
    }

    fn find_imported_event(&self) -> Option<&'a AnswerEvent> {
        let StepEvent::Imported { index, .. } = self.event else { return None };
        self.answer_data()?.events.get(index as usize)
    }

    /// Returns `None` for a step that regscope performed itself.
    pub(super) fn explain_imported_step(&self) -> Option<Explanation> {
        let answer_data = self.answer_data()?;
        let build_explanation =
            |title: RichText, body: &str| Some(Explanation::new(title, body, 0..0));
        let frame = &self.replay.compiled().allocation.frame;
        match (self.find_imported_event(), self.event) {
            (Some(AnswerEvent { value, point, location, reason }), _) => {
                let mut title = match (*value, *location) {
                    (Some(value), LocationState::Register(register)) => {
                        rich_text![value, " gets ", register]
                    }
                    (Some(value), LocationState::Stack) => rich_text![value, " is spilled"],
                    (Some(value), _) => rich_text!["About ", value],
                    (None, _) => "Your allocator says".into(),
                };
                title.push(point.map(|point| rich_text![" at ", point]));
                build_explanation(
                    title,
                    if reason.is_empty() { "It gives no reason." } else { reason },
                )
            }
            (_, StepEvent::AllocationFinished) if answer_data.events.is_empty() => {
                build_explanation(
                    "Your allocation".into(),
                    "It gives no reasons, so there are no decisions to step through.",
                )
            }
            (_, StepEvent::AllocationFinished) => {
                let event_count = format_count(answer_data.events.len(), "event");
                let body = format!(
                    "It came with {event_count}. The result is checked; the reasons are not."
                );
                build_explanation("Your allocation".into(), &body)
            }
            _ if self.phase() == Phase::Allocate => {
                build_explanation("The interference graph".into(), "Your allocation colors it.")
            }
            (_, StepEvent::GcMapsEncoded) if !answer_data.has_inserted_code => build_explanation(
                "Your allocation".into(),
                "The places are yours, and regscope has added the slots, moves and GC maps. \
                 Output lists the code.",
            ),
            _ if !answer_data.has_inserted_code || self.phase() < Phase::Allocate => None,
            (_, StepEvent::SlotAssigned { value, slot, .. }) => build_explanation(
                rich_text![value, " is kept in ", slot],
                "Your allocation says so.",
            ),
            (_, StepEvent::SlotsPacked) => build_explanation(
                "Your frame".into(),
                &format!("It takes {} bytes.", frame.bytes()),
            ),
            (_, StepEvent::GcMapBuilt { safepoint, .. }) => build_explanation(
                rich_text!["Your GC map for ", safepoint],
                "It has the roots that you list there.",
            ),
            (_, StepEvent::ResolutionFinished) => {
                build_explanation("Your moves".into(), "Output lists them in place.")
            }
            _ => build_explanation(
                "Your allocation".into(),
                "Every slot, move and root in it is your own.",
            ),
        }
    }
}
