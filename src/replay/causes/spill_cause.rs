//! Traces a stack access to the spill decision, and that to its cause in the program.

use super::assignment_history::SpillRecord;
use super::program_cause::SpillCause;
use super::spill_code::Access;
use super::{CauseQuery, Reason};
use crate::explain::{EarlierDecision, Explanation, SpillExplanation, SpillTrigger, ValueFact};
use crate::ir::Value;
use crate::replay::rich_text::{RichText, rich_text};
use crate::trace::Fragment;

impl CauseQuery<'_> {
    /// Returns the spill decision that made `access` necessary.
    pub(super) fn find_causing_spill(self, value: Value, access: Access) -> Option<SpillRecord> {
        /// The SSA versions of a value interleave, but the covering spill is usually nearby.
        const MAX_SPILLS_SEARCHED: usize = 64;
        let (spills, point) = (&self.causes.history.spills[value], access.point);
        let (earlier_spills, later_spills) =
            spills.split_at(spills.partition_point(|spill| spill.range.first <= point));
        let find_covering_spill = |point| {
            let mut nearby_spills = earlier_spills.iter().rev().take(MAX_SPILLS_SEARCHED);
            nearby_spills.find(|spill| spill.range.contains(point))
        };
        let spill = if access.precedes_spill {
            // A store after a def serves every spill that the def reaches.
            find_covering_spill(point).or(later_spills.first()).or(earlier_spills.last())
        } else {
            // A reload at `point` ends a spill, whose range may stop just before it.
            let is_reload = self.replay.compiled().allocation.find_register(value, point).is_some();
            find_covering_spill(point.previous())
                .filter(|_| is_reload)
                .or_else(|| find_covering_spill(point))
        };
        spill.copied()
    }

    fn explain_spill_decision(self, value: Value, spill: SpillRecord) -> SpillExplanation {
        let (state, range) = (self.replay.at(spill.step), spill.range);
        match state.explainer() {
            Some(_) if state.find_override().is_some() => {
                let name = ValueFact::Spilled(range).attach_to(value);
                let statement =
                    rich_text![name, " was spilled from ", range.first, " by your choice"];
                let trigger = SpillTrigger::Pressure { ranges: vec![range], crossed_inst: None };
                SpillExplanation::new(statement, Some(trigger))
            }
            Some(explainer) => {
                (explainer.explain_spill)(state.context(), Fragment { range, value })
            }
            None => {
                let name = ValueFact::Spilled(range).attach_to(value);
                SpillExplanation::new(rich_text![name, " is on the stack from ", range.first], None)
            }
        }
    }

    pub(super) fn find_spill_cause(self, value: Value, spill: SpillRecord) -> Option<SpillCause> {
        let trigger = self.explain_spill_decision(value, spill).trigger?;
        self.find_causes(value, spill.range, trigger).first().copied()
    }

    pub(super) fn explain_decision(self, statement: RichText, step: usize) -> Reason {
        let Explanation { body, table, .. } = self.replay.at(step).explain();
        Reason { rationale: Some(body), table, ..Reason::new(statement, step) }
    }

    /// Explains why `value` is on the stack after `spill`. The last reason is the decision.
    pub(super) fn explain_spill(self, value: Value, spill: Option<SpillRecord>) -> Vec<Reason> {
        let (replay, function) = (self.replay, self.replay.function());
        if let Some(directive) = function.find_pin_directive(value) {
            let name = ValueFact::Pinned(None).attach_to(value);
            let statement = rich_text![
                "The pin on line ",
                directive.span.line,
                " keeps ",
                name,
                " on the stack."
            ];
            return vec![Reason::new(statement, spill.map(|spill| spill.step))];
        }
        let Some(spill) = spill else {
            let reason =
                replay.recording.explainer().and_then(|explainer| explainer.implicit_spill_reason);
            let history = &self.causes.history;
            let step = history.assignments[value].first().map(|record| record.step);
            let step = step.or(history.spills[value].first().map(|record| record.step));
            let Some(reason) = reason else { return Vec::new() };
            let lifetime = self.explain_lifetime(value).into_iter();
            return lifetime.chain([Reason::new(reason.into(), step)]).collect();
        };
        let SpillExplanation { statement, earlier_decisions, trigger } =
            self.explain_spill_decision(value, spill);
        let causes =
            trigger.map_or_else(Vec::new, |trigger| self.find_causes(value, spill.range, trigger));
        let mut chain = Vec::new();
        if causes.is_empty() {
            chain.extend(self.explain_lifetime(value));
        }
        for (index, &cause) in causes.iter().enumerate() {
            let prefix = (index > 0).then_some("Also, ");
            chain.push(Reason::new(rich_text![prefix, self.describe_cause(value, cause)], None));
            if index == 0 {
                chain.extend(self.explain_liveness(value, cause.point()));
            }
        }
        for EarlierDecision { statement, step, has_rationale } in earlier_decisions {
            chain.push(if has_rationale {
                self.explain_decision(statement, step)
            } else {
                Reason::new(statement, step)
            });
        }
        chain.push(self.explain_decision(rich_text![statement, "."], spill.step));
        chain
    }
}
