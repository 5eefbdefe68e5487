//! Ranks a function's spills, and the program points that cause them, by cost.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::CauseQuery;
use super::program_cause::SpillCause;
use crate::explain::{Claim, describe_instruction};
use crate::ir::{Bank, Value};
use crate::replay::rich_text::{RichText, rich_text};
use crate::support::text_format::format_count;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SpillRanking {
    /// `spills` and `peaks` are both sorted by descending cost.
    pub spills: Vec<SpillSummary>,
    pub peaks: Vec<PressurePeak>,
    /// Includes the peaks beyond the limit.
    pub peak_count: usize,
    /// The number of spilled values, whose total cost is `cost`.
    pub spilled_count: usize,
    pub cost: u64,
    /// The remaining cost: stack arguments, and moves that go through a scratch slot.
    pub other_cost: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SpillSummary {
    pub value: Value,
    pub cost: u64,
    /// "1 store and 2 reloads".
    pub access_summary: RichText,
    /// The line of its costliest store, reload or stack operand.
    pub line: Option<u32>,
}

/// A program point with too few registers, and the total cost of the spills attributed to it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PressurePeak {
    pub line: u32,
    pub description: RichText,
    pub cost: u64,
    /// The step of the costliest spill decision.
    pub step: usize,
    pub value: Value,
}

impl SpillRanking {
    /// "4 values spilled, at a cost of 8".
    pub fn format_total(&self) -> String {
        let spills = match (self.spilled_count, self.cost) {
            (0, _) => "nothing is spilled".to_owned(),
            (count, 0) => format!("{} spilled", format_count(count, "value")),
            (count, cost) => {
                format!("{} spilled, at a cost of {cost}", format_count(count, "value"))
            }
        };
        match self.other_cost {
            0 => spills,
            other => format!("{spills}; other moves through memory cost {other}"),
        }
    }
}

impl CauseQuery<'_> {
    /// Returns at most `limit` spills and `limit` peaks.
    pub fn compute_ranking(self, limit: usize) -> SpillRanking {
        let (peaks, peak_count) = self.compute_peaks(limit);
        SpillRanking { peaks, peak_count, ..self.rank_spills(limit) }
    }

    /// Like `compute_ranking`, but without the peaks, which take most of its time.
    pub fn rank_spills(self, limit: usize) -> SpillRanking {
        let (function, spill_code) = (self.replay.function(), &self.causes.spill_code);
        let slot_assignments = self.replay.compiled().allocation.frame.spilled_values();
        let get_spill_cost = |value| match function.exercise {
            Some(_) => function.explicit_spill_cost(value).unwrap_or(1),
            None => spill_code.compute_cost(value),
        };
        let mut spilled_values: Vec<_> =
            slot_assignments.map(|(value, _)| (Reverse(get_spill_cost(value)), value)).collect();
        spilled_values.sort();
        let summarize_spill = |&(Reverse(cost), value): &(Reverse<u64>, Value)| SpillSummary {
            value,
            cost,
            access_summary: Some(&self.summarize_accesses(value))
                .filter(|access_summary| access_summary.count > 0)
                .into(),
            line: self.find_costliest_access(value).map(|access| {
                function.get_line_at(if access.precedes_spill {
                    access.point.next()
                } else {
                    access.point
                })
            }),
        };
        let cost = spilled_values.iter().fold(0, |sum, entry| entry.0.0.saturating_add(sum));
        let accesses =
            spill_code.accesses_by_value.items().iter().chain(&spill_code.unattributed_accesses);
        SpillRanking {
            other_cost: accesses.map(|access| access.cost).sum::<u64>().saturating_sub(cost),
            spills: spilled_values.iter().take(limit).map(summarize_spill).collect(),
            spilled_count: spilled_values.len(),
            cost,
            ..SpillRanking::default()
        }
    }

    /// Returns the first `limit` peaks, and the number of all.
    fn compute_peaks(self, limit: usize) -> (Vec<PressurePeak>, usize) {
        let function = self.replay.function();
        let mut spills_by_cause = BTreeMap::<(SpillCause, Bank), Vec<(u64, usize, Value)>>::new();
        for (value, _) in self.replay.compiled().allocation.frame.spilled_values() {
            let mut spills = BTreeMap::new();
            for &access in self.causes.spill_code.accesses_by_value[value]
                .iter()
                .filter(|access| access.cost > 0)
            {
                if let Some(spill) = self.find_causing_spill(value, access) {
                    spills.entry(spill.step).or_insert((spill, 0)).1 += access.cost;
                }
            }
            for (spill, cost) in spills.into_values() {
                if let Some(cause) = self.find_spill_cause(value, spill) {
                    let bank = function.value_type(value).bank();
                    spills_by_cause
                        .entry((cause, bank))
                        .or_default()
                        .push((cost, spill.step, value));
                }
            }
        }
        let sum_costs =
            |spills: &[(u64, usize, Value)]| spills.iter().map(|entry| entry.0).sum::<u64>();
        let mut spills_by_cause = Vec::from_iter(spills_by_cause);
        spills_by_cause.sort_by_cached_key(|(_, spills)| Reverse(sum_costs(spills)));
        let build_peak = |((cause, bank), spills): ((SpillCause, Bank), Vec<_>)| {
            let &(_, step, value) = spills.iter().max()?;
            let (count, count_kind) = self.count_live_values(cause, bank);
            let label = self.get_bank_label(bank);
            let live_count_text = match label.bank {
                Some(_) => label.format(count_kind, count, "value"),
                None => rich_text![count as u32, Claim::Count(count as u64, count_kind)],
            };
            let (line, description) = match cause {
                SpillCause::HighPressure(point) => (
                    function.get_line_at(point),
                    rich_text![
                        live_count_text,
                        " live at ",
                        point,
                        ", for ",
                        self.format_register_count(bank)
                    ],
                ),
                SpillCause::LiveAcross(inst) => {
                    let prefix = if count == 0 {
                        "the operands of ".into()
                    } else {
                        rich_text![live_count_text, " live across "]
                    };
                    (
                        function.inst(inst).span.line,
                        rich_text![prefix, describe_instruction(function, inst)],
                    )
                }
            };
            Some(PressurePeak { line, description, cost: sum_costs(&spills), step, value })
        };
        let peak_count = spills_by_cause.len();
        (spills_by_cause.into_iter().take(limit).filter_map(build_peak).collect(), peak_count)
    }
}
