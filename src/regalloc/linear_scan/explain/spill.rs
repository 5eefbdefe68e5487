//! Explains what caused a spill.

use crate::explain::{SpillExplanation, SpillTrigger};
use crate::ir::{Inst, Point};
use crate::regalloc::linear_scan::events::{DecisionEvent, Reason};
use crate::regalloc::{Step, decision_events};
use crate::target::Register;
use crate::trace::Fragment;

/// Adds the effect of fixed intervals to what the actions show.
pub fn explain_spill(step: Step, spilled_fragment: Fragment) -> SpillExplanation {
    let trigger = match step.reason() {
        Some(Reason::Assigned { fragment, register, .. })
            if fragment.value == spilled_fragment.value =>
        {
            match find_first_clobber(step, Some(register)) {
                Some(inst) if inst <= spilled_fragment.range.first.next().inst() => {
                    SpillTrigger::LiveAcross(inst)
                }
                _ => SpillTrigger::from_pressure_point(fragment.range.first, None),
            }
        }
        Some(Reason::Assigned { fragment, .. } | Reason::SpilledUntilUse { fragment, .. }) => {
            SpillTrigger::from_pressure_point(fragment.range.first, find_first_clobber(step, None))
        }
        _ => return step.explain_spill(spilled_fragment),
    };
    SpillExplanation { trigger: Some(trigger), ..step.explain_spill(spilled_fragment) }
}

/// The first instruction in the current interval that clobbers `register`, or any if `None`.
fn find_first_clobber(step: Step, register: Option<Register>) -> Option<Inst> {
    decision_events!(
        step,
        DecisionEvent::FixedConflict(conflict) if conflict.pinned.is_none() => conflict
    )
    .filter(|conflict| register.is_none_or(|register| conflict.registers.contains(register)))
    .map(|conflict| conflict.point)
    .min()
    .map(Point::inst)
}
