//! A comparison of spill weights, decoded from a step's decision events, and the table of its
//! arithmetic.

use super::{conflicts, get_current_fragment, iter_bank_registers};
use crate::explain::rich_text::{RichText, TextList, rich_text};
use crate::explain::{Claim, RegisterFact, Row, SumTerm, ValueFact, format_sum};
use crate::ir::{Edge, Value};
use crate::regalloc::Step;
use crate::regalloc::linear_scan::events::{AssignReason, DecisionEvent, ValueWeight, Weight};
use crate::regalloc::linear_scan::weights::{LENGTH_BIAS, compute_length};
use crate::target::{Register, RegisterSet};

/// Weights are shown per this many instructions, which makes their divisor 1 + length ÷ 100.
const DISPLAY_SCALE: f64 = (LENGTH_BIAS / 2) as f64;

pub struct WeightComparison {
    pub avoids_split: bool,
    pub hint: Option<(AssignReason, Register)>,
    pub current: WeightedValue,
    /// In register order. Never empty.
    pub candidates: Vec<EvictionCandidate>,
    /// The registers that an operand of the current instruction occupies.
    used_registers: Vec<(Register, Value)>,
}

pub struct WeightedValue {
    pub value: Value,
    weight: ValueWeight,
    phi_edges: Vec<Edge>,
}

pub struct EvictionCandidate {
    pub register: Register,
    pub weight: Weight,
    is_hinted: bool,
    pub victims: Vec<WeightedValue>,
}

fn format_scaled_weight(weight: f64) -> String {
    format!("{:.3}", DISPLAY_SCALE * weight / Weight::ONE.0 as f64)
}

pub fn format_weight(weight: Weight) -> String {
    format_scaled_weight(weight.0 as f64)
}

impl WeightedValue {
    /// The weight, with the claim that it is this value's.
    pub fn format_weight(&self) -> RichText {
        let weight = self.weight.weight;
        rich_text![
            format_weight(weight),
            Claim::Value(self.value, ValueFact::SpillWeight(weight.0))
        ]
    }

    /// Returns text such as "n: 1 (def, line 1) + 10 (use, line 4) = 11; length 7; 11 ÷ 1.07 = 10.280".
    fn format_arithmetic(&self, step: Step) -> RichText {
        let (function, analysis, value) = (step.function(), &step.compiled.analysis, self.value);
        let access_terms = analysis.intervals.uses[value].iter().map(|use_position| {
            let kind = match (use_position.bytes_read, use_position.bytes_written) {
                (0, _) => "def",
                (_, 0) => "use",
                _ => "use and def",
            };
            let frequency =
                analysis.flow.weight(function.get_inst_block(use_position.point.inst()));
            SumTerm::from_access(value, kind, use_position.point, frequency)
        });
        let phi_terms = self.phi_edges.iter().map(|&edge| {
            let frequency = analysis.flow.edge_weight(function.edge(edge));
            let claim = Claim::Value(value, ValueFact::PhiEdgeFrequency { edge, frequency });
            let text = rich_text![
                format!("½ × {frequency} (phi edge from "),
                function.edge(edge).from,
                ")",
                claim
            ];
            SumTerm { amount: frequency as f64 / 2.0, text }
        });
        let (sum, points) =
            (self.weight.doubled_use_frequency as f64 / 2.0, compute_length(analysis, value));
        let (length, divisor) =
            (points as f64 / 2.0, (points + LENGTH_BIAS) as f64 / LENGTH_BIAS as f64);
        rich_text![
            value,
            ": ",
            format_sum(access_terms.chain(phi_terms), sum),
            format!("; length {length}; {sum} ÷ {divisor} = "),
            self.format_weight()
        ]
    }
}

impl EvictionCandidate {
    /// Twice the weight that counts in the comparison.
    pub fn cost(&self) -> u64 {
        self.weight.0 * if self.is_hinted { 1 } else { 2 }
    }

    /// The weight that counts in the comparison, with the claim that it is this register's.
    pub fn format_weight(&self, step: Step) -> RichText {
        let (fragment, is_hinted) = (get_current_fragment(step), self.is_hinted);
        let fact = RegisterFact::EvictionWeight { fragment, weight: self.weight.0, is_hinted };
        rich_text![
            format_scaled_weight(self.cost() as f64 / 2.0),
            Claim::Register(self.register, fact)
        ]
    }

    pub fn list_victims(&self) -> TextList {
        let fact = ValueFact::WasAssigned(self.register);
        TextList::new(self.victims.iter().map(|victim| fact.attach_to(victim.value)))
    }

    fn build_row(&self, step: Step) -> Row {
        let sums = self.victims.iter().map(|victim| victim.format_arithmetic(step));
        let detail = sums.reduce(|text, sum| rich_text![text, "; ", sum]);
        let cells = [self.register.into(), (&self.list_victims()).into(), self.format_weight(step)];
        Row::new(cells).with_detail(detail)
    }
}

impl WeightComparison {
    /// Decodes the last comparison of `step`, if it has any.
    pub fn decode(step: Step) -> Option<Self> {
        let decision_events = Vec::from_iter(step.decision_events::<DecisionEvent>());
        let start = decision_events.iter().rposition(|decision_event| {
            matches!(decision_event, DecisionEvent::WeightsCompared { .. })
        })?;
        let [
            DecisionEvent::WeightsCompared { avoids_split, hint },
            DecisionEvent::ValueWeight(value, weight),
            ref details @ ..,
        ] = decision_events[start..]
        else {
            unreachable!("the weight of the current interval follows `WeightsCompared`");
        };
        let mut current = WeightedValue { value, weight, phi_edges: Vec::new() };
        let (mut candidates, mut used_registers) = (Vec::<EvictionCandidate>::new(), Vec::new());
        for &decision_event in details {
            let victims = candidates.last_mut().map(|candidate| &mut candidate.victims);
            match (decision_event, victims) {
                (DecisionEvent::InUse(register, value), _) => {
                    used_registers.push((register, value))
                }
                (DecisionEvent::EvictionWeight(register, weight), _) => {
                    let is_hinted = hint.is_some_and(|hint| hint.1 == register);
                    candidates.push(EvictionCandidate {
                        register,
                        weight,
                        is_hinted,
                        victims: Vec::new(),
                    });
                }
                (DecisionEvent::ValueWeight(value, weight), Some(victims)) => {
                    victims.push(WeightedValue { value, weight, phi_edges: Vec::new() });
                }
                (DecisionEvent::PhiEdge(edge), victims) => {
                    let victim = victims.and_then(|victims| victims.last_mut());
                    victim.unwrap_or(&mut current).phi_edges.push(edge);
                }
                _ => {}
            }
        }
        Some(Self { avoids_split, hint, current, candidates, used_registers })
    }

    /// Returns the first candidate with the least weight, and the others with that weight.
    pub fn find_best_candidate(&self) -> (&EvictionCandidate, RegisterSet) {
        let best = self.candidates.iter().min_by_key(|candidate| candidate.cost());
        let best = best.expect("a comparison has a candidate");
        let tied_candidates = self
            .candidates
            .iter()
            .filter(|other| other.register != best.register && other.cost() == best.cost());
        (best, tied_candidates.map(|other| other.register).collect())
    }

    /// Returns a row for the current interval, then for each candidate, then for each excluded
    /// register. Each has the cells register, occupants and weight.
    pub fn build_rows(&self, step: Step) -> Vec<(Option<Register>, Row)> {
        let current = &self.current;
        let current_row = Row::new(["none".into(), current.value.into(), current.format_weight()]);
        let mut rows = vec![(None, current_row.with_detail(Some(current.format_arithmetic(step))))];
        for candidate in &self.candidates {
            rows.push((Some(candidate.register), candidate.build_row(step)));
        }
        let from = get_current_fragment(step).range.first;
        for register in iter_bank_registers(step, current.value) {
            if self.candidates.iter().any(|candidate| candidate.register == register) {
                continue;
            }
            let reason = match self.used_registers.iter().find(|entry| entry.0 == register) {
                Some(&(_, value)) => {
                    let fact = ValueFact::NextUse { register, from, next_use: Some(from) };
                    rich_text![fact.attach_to(value), ", which ", from, " needs"]
                }
                None => rich_text![
                    "reserved by ",
                    conflicts::describe_reservation(step, register, None)
                ],
            };
            rows.push((Some(register), Row::new([register.into(), reason, "excluded".into()])));
        }
        rows
    }
}
