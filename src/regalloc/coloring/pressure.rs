//! Spills nodes before the graph is built, until register pressure is within a limit everywhere.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use cranelift_entity::EntityRef;

use super::cost::{MAX_TRACED_CANDIDATES, SpillCandidate, measure_length};
use super::{ColoringDetail, ColoringEvent, Worklist};
use super::{ColoringInput, Nodes};
use crate::ir::{Point, Range};
use crate::trace::{EventSink, Node};

/// The maximum number of simultaneously live nodes per bank. It is twice the largest bank size, and
/// keeps the number of edges linear in the length of the function.
pub const MAX_LIVE_NODES: usize = 64;

struct PressureSweep<'a, S> {
    coloring_input: ColoringInput<'a>,
    nodes: &'a mut Nodes,
    sink: &'a mut S,
    starts: BinaryHeap<Reverse<(Range, Node)>>,
    ends: BinaryHeap<Reverse<(Point, Node)>>,
    /// Sorted with the best spill candidate first.
    live: BTreeSet<SpillCandidate>,
    /// `None` once spilled.
    candidates: Vec<Option<SpillCandidate>>,
}

/// The limit is the number of registers if `is_register_limit`, and otherwise [`MAX_LIVE_NODES`].
pub fn reduce_pressure(
    coloring_input: ColoringInput,
    nodes: &mut Nodes,
    is_register_limit: bool,
    sink: &mut impl EventSink,
) {
    let ColoringInput { function, machine, .. } = coloring_input;
    // The live ranges of a graph exercise are synthetic, so their pressure is meaningless.
    if function.source_kind == crate::ir::SourceKind::Graph {
        return;
    }
    for bank in machine.banks() {
        let mut members = nodes.collect_current();
        members.retain(|&node| nodes[node].bank == bank);
        if members.len() <= if is_register_limit { 0 } else { MAX_LIVE_NODES } {
            continue;
        }
        let (starts, ends, live, candidates) = Default::default();
        let mut sweep =
            PressureSweep { coloring_input, nodes, sink, starts, ends, live, candidates };
        members.into_iter().for_each(|node| sweep.schedule_ranges(node, Point(0)));
        for point in (0..2 * function.insts().len() as u32).map(Point) {
            sweep.expire_ranges(point);
            let available_registers =
                machine.bank(bank).difference(sweep.nodes.constraints.get_occupied_at(point));
            let clobbered = function.clobbers(point.inst(), machine);
            if is_register_limit && !point.is_use_point() && !clobbered.is_empty() {
                sweep.spill_to_capacity(
                    point,
                    available_registers.difference(clobbered).len(),
                    true,
                );
            }
            sweep.activate_ranges(point);
            sweep.spill_to_capacity(
                point,
                if is_register_limit { available_registers.len() } else { MAX_LIVE_NODES },
                false,
            );
        }
    }
}

impl<S: EventSink> PressureSweep<'_, S> {
    /// Schedules the ranges of `node` that end at or after `from`.
    fn schedule_ranges(&mut self, node: Node, from: Point) {
        let ranges = self.nodes.ranges(node);
        self.candidates.resize(self.nodes.len(), None);
        self.candidates[node.index()] = Some(SpillCandidate {
            node,
            cost: self.nodes[node].cost,
            cost_divisor: measure_length(ranges),
            rank: self.nodes.rank(node),
            heuristic: self.coloring_input.options.spill_heuristic(),
        });
        let remaining_ranges = ranges.iter().filter(|range| from <= range.last);
        self.starts.extend(remaining_ranges.map(|&range| Reverse((range, node))));
    }

    fn expire_ranges(&mut self, point: Point) {
        while let Some(&Reverse((_, node))) = self.ends.peek().filter(|top| top.0.0 < point) {
            self.ends.pop();
            self.candidates[node.index()].map(|candidate| self.live.remove(&candidate));
        }
    }

    fn activate_ranges(&mut self, point: Point) {
        while let Some(&Reverse((range, node))) =
            self.starts.peek().filter(|top| top.0.0.first <= point)
        {
            self.starts.pop();
            self.live.extend(self.candidates[node.index()]);
            self.ends.push(Reverse((range.last, node)));
        }
    }

    fn spill_to_capacity(&mut self, point: Point, capacity: usize, across_call: bool) {
        while self.live.len() > capacity {
            // Spilling a register operand of this instruction would not lower the pressure.
            let lowers_pressure = |candidate: &&SpillCandidate| {
                let mut uses = self
                    .coloring_input
                    .find_uses(self.nodes.value(candidate.node), Range::at(point));
                !uses.any(|use_position| use_position.needs_register())
            };
            let eligible_candidates = self.live.iter().filter(lowers_pressure);
            let best_candidates: Vec<_> = eligible_candidates
                .take(if S::ENABLED { MAX_TRACED_CANDIDATES } else { 1 })
                .copied()
                .collect();
            let Some(&best_candidate) = best_candidates.first() else {
                return;
            };
            best_candidates
                .iter()
                .for_each(|candidate| self.sink.emit_decision_event(|| candidate.to_detail()));
            let last_traced = *best_candidates.last().expect("`best_candidate` exists");
            let is_exhaustive = best_candidates.len() < MAX_TRACED_CANDIDATES;
            let ranked_candidates = self
                .live
                .iter()
                .take_while(|&&other| S::ENABLED && (is_exhaustive || other < last_traced));
            for candidate in ranked_candidates.filter(|candidate| !lowers_pressure(candidate)) {
                self.sink.emit_decision_event(|| ColoringDetail::RegisterOperand(candidate.node));
            }
            let override_candidates = best_candidates
                .iter()
                .filter(|candidate| candidate.cost.is_some())
                .map(|&candidate| (self.nodes.value(candidate.node), candidate));
            let victim =
                self.sink.query_spill_override(override_candidates).unwrap_or(best_candidate);
            let node = victim.node;
            let (live, capacity, first_new_index) =
                (self.live.len() as u32, capacity as u32, self.nodes.len());
            self.live.remove(&victim);
            self.candidates[node.index()] = None;
            self.nodes.spill(self.coloring_input, node, self.sink);
            (first_new_index..self.nodes.len())
                .for_each(|index| self.schedule_ranges(Node::new(index), point));
            self.nodes.emit_enqueue(node, Worklist::Spilled, None, self.sink);
            self.nodes.emit_event(
                ColoringEvent::PressureSpill { node, point, live, capacity, across_call },
                self.sink,
            );
        }
    }
}
