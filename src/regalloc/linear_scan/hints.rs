//! Register hints: finds the register that eliminates the most moves for an interval.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::events::{AssignReason, DecisionEvent, HintSource, HintedMove};
use super::split_positions::CallSites;
use super::webs::Webs;
use crate::analysis::Analysis;
use crate::ir::{Function, Hint, Point, Value};
use crate::support::lists::EntityLists;
use crate::target::{Register, RegisterSet};
use crate::trace::{EventSink, Fragment};

/// Bounds each query: a phi can have thousands of inputs, and each of its fragments runs a query.
const MAX_HINTS_CONSIDERED: usize = 8;

/// A move at `point` that is eliminated if the value is assigned the register of `hint`.
#[derive(Clone, Copy)]
struct WeightedHint {
    point: Point,
    hint: Hint,
    /// Whether the hinted value is the destination of the move rather than its source.
    is_outgoing: bool,
    is_phi: bool,
    weight: u16,
}

impl WeightedHint {
    fn to_move(self, other: Value) -> HintedMove {
        HintedMove { other, is_outgoing: self.is_outgoing, is_phi: self.is_phi, point: self.point }
    }
}

pub struct Hints<'a> {
    function: &'a Function,
    analysis: &'a Analysis,
    /// Sorted by point.
    hints: EntityLists<Value, WeightedHint>,
    /// The first and the most recent register assigned to each value.
    assigned_registers: Vec<Option<[Register; 2]>>,
    webs: Option<Webs>,
}

impl<'a> Hints<'a> {
    pub fn new(
        function: &'a Function,
        analysis: &'a Analysis,
        calls: &CallSites,
        with_webs: bool,
    ) -> Self {
        let Analysis { flow, liveness, intervals } = analysis;
        let mut hints = Vec::with_capacity(
            2 * (intervals.constrained_operands.len() + function.all_edge_copies().len()),
        );
        let mut add_hint = |value, point, hint, is_outgoing, is_phi, weight: u64| {
            let weight = weight as u16;
            hints.push((value, WeightedHint { point, hint, is_outgoing, is_phi, weight }));
        };
        let mut fixed_operands = Vec::with_capacity(intervals.constrained_operands.len());
        let mut related_pairs = Vec::with_capacity(function.values().len() / 4);
        let mut hinted_operands =
            intervals.constrained_operands.iter().map(|&index| index as usize).peekable();
        for block in function.blocks() {
            let (range, weight) = (function.get_block_range(block), flow.weight(block));
            for (phi, result) in function.phis(block) {
                for &edge in function.incoming_edges(block) {
                    let Some(input) = function.phi_input(phi, edge).value() else { continue };
                    let weight = flow.edge_weight(function.edge(edge));
                    add_hint(result, range.first, Hint::Value(input), false, true, weight);
                }
            }
            let end = function.get_block_operand_range(block).end;
            while let Some(index) = hinted_operands.next_if(|&index| index < end) {
                let site = function.sites()[index];
                let (inst, read_point) = (site.inst(), Point::at(site.inst()));
                let write_point = intervals.numbering.def_point(inst);
                match function.get_operand_hint(index) {
                    Some((value, hint @ Hint::Value(source))) => {
                        add_hint(value, write_point, hint, false, false, weight);
                        if intervals
                            .find_range_at(source, read_point)
                            .is_some_and(|range| range.last == read_point)
                        {
                            add_hint(source, read_point, Hint::Value(value), true, false, weight);
                            related_pairs.extend((source != value).then_some([source, value]));
                        }
                    }
                    Some((value, hint @ Hint::Register(register))) => {
                        fixed_operands.push((value, inst, register));
                        let is_written = site.is_def() || function.defines_value(inst, value);
                        let point = if is_written { write_point } else { read_point };
                        add_hint(value, point, hint, false, false, weight);
                    }
                    None => {}
                }
            }
            for &(edge, result, input) in function.outgoing_copies(block) {
                let (Some(input), edge) = (input.value(), function.edge(edge)) else { continue };
                if !liveness.contains(liveness.live_in(edge.to), input) {
                    let weight = flow.edge_weight(edge);
                    add_hint(input, range.last, Hint::Value(result), true, true, weight);
                    related_pairs.extend((result != input).then_some([result, input]));
                }
            }
        }
        let webs = (with_webs && !related_pairs.is_empty())
            .then(|| Webs::new(&related_pairs, intervals, calls, &fixed_operands));
        let mut assigned = vec![None; function.values().len()];
        function.pins().for_each(|(value, register)| assigned[value.index()] = Some([register; 2]));
        let hints = EntityLists::from_pairs(function.values().len(), hints.iter().copied());
        Self { function, analysis, hints, assigned_registers: assigned, webs }
    }

    pub fn webs(&self) -> Option<&Webs> {
        self.webs.as_ref()
    }

    pub fn record_assignment(&mut self, value: Value, register: Register) {
        let assigned = &mut self.assigned_registers[value.index()];
        *assigned = Some([assigned.map_or(register, |[first, _]| first), register]);
        if let Some(webs) = &mut self.webs {
            webs.record_assignment(value, register);
        }
    }

    /// Visits each move of `fragment` that a register can eliminate, with that register and the
    /// move's frequency.
    #[inline]
    fn for_each_hint(&self, fragment: Fragment, mut visit: impl FnMut(Register, u32, HintSource)) {
        if let Some([_, last_register]) = self.assigned_registers[fragment.value.index()] {
            let weight =
                self.analysis.flow.weight(self.function.get_block_at(fragment.range.first));
            visit(last_register, weight as u32, HintSource::PreviousFragment);
        }
        let hints = &self.hints[fragment.value];
        let is_past = |entry: &WeightedHint| entry.point < fragment.range.first;
        let first_index =
            if hints.first().is_some_and(is_past) { hints.partition_point(is_past) } else { 0 };
        let entries = hints[first_index..].iter().take(MAX_HINTS_CONSIDERED);
        for entry in entries.take_while(|entry| entry.point <= fragment.range.last) {
            match entry.hint {
                Hint::Register(register) => {
                    visit(
                        register,
                        entry.weight.into(),
                        HintSource::FixedOperand(entry.point.inst()),
                    );
                }
                Hint::Value(other) => {
                    if let Some(assigned) = &self.assigned_registers[other.index()] {
                        let register = assigned[usize::from(!entry.is_outgoing)];
                        visit(
                            register,
                            entry.weight.into(),
                            HintSource::Move(entry.to_move(other)),
                        );
                    }
                }
            }
        }
    }

    pub fn trace_hints(&self, fragment: Fragment, sink: &mut impl EventSink) {
        self.for_each_hint(fragment, |register, frequency, source| {
            sink.emit_decision_event(|| DecisionEvent::Hint { register, frequency, source });
        });
        let Some(webs) = self.webs() else { return };
        for entry in self.hints[fragment.value].iter().take(MAX_HINTS_CONSIDERED) {
            if let Hint::Value(other) = entry.hint
                && webs.are_connected(fragment.value, other)
            {
                return sink.emit_decision_event(|| DecisionEvent::WebMove(entry.to_move(other)));
            }
        }
    }

    /// Of the registers that pass `is_allowed`, finds the one that eliminates the highest weight of
    /// moves. Falls back to the hints of the value's web.
    pub fn find_hint(
        &self,
        fragment: Fragment,
        is_allowed: impl Fn(Register) -> bool,
    ) -> Option<(AssignReason, Register)> {
        let value = fragment.value;
        if self.hints[value].is_empty() && self.assigned_registers[value.index()].is_none() {
            return None;
        }
        let (mut register_weights, mut hinted_registers) =
            (SmallVec::<_, { MAX_HINTS_CONSIDERED + 1 }>::new(), RegisterSet::EMPTY);
        self.for_each_hint(fragment, |register, weight, source| {
            if hinted_registers.contains(register) {
                let matching_entries = register_weights
                    .iter_mut()
                    .filter(|entry: &&mut (_, u32, _)| entry.0 == register);
                matching_entries.for_each(|register_weight| register_weight.1 += weight);
            } else {
                hinted_registers.insert(register);
                let reason = match source {
                    HintSource::PreviousFragment => AssignReason::Hint(value),
                    HintSource::Move(hinted_move) => AssignReason::Hint(hinted_move.other),
                    HintSource::FixedOperand(inst) => AssignReason::Fixed(inst),
                };
                register_weights.push((register, weight, reason));
            }
        });
        let mut best = None;
        for &(register, weight, reason) in &register_weights {
            if best.is_none_or(|(max_weight, _)| max_weight < weight) && is_allowed(register) {
                best = Some((weight, (reason, register)));
            }
        }
        best.map(|(_, hint)| hint).or_else(|| {
            let webs = self.webs()?;
            let is_accepted = |hint: &(AssignReason, Register)| is_allowed(hint.1);
            webs.find_last_assignment_hint(value)
                .filter(is_accepted)
                .or_else(|| webs.find_fixed_operand_hint(value).filter(is_accepted))
        })
    }
}
