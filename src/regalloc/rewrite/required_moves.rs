//! Finds where values change location: in the gaps between instructions, and on edges.

use cranelift_entity::EntityRef;

use super::operands::find_register_at;
use crate::allocation::{Frame, Location, MoveSource, Segment};
use crate::analysis::{Analysis, Intervals};
use crate::ir::{Edge, Function, Inst, PhiInput, Point, Range, Value};
use crate::regalloc::{Assignment, StoreStrategy};
use crate::support::lists::EntityLists;
use crate::target::Register;
use crate::trace::MoveReason;

/// A required move of `value`, before sequentialization.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RequiredMove {
    pub value: Value,
    pub from: MoveSource,
    pub to: Location,
    pub reason: MoveReason,
}

pub struct RequiredMoves {
    /// The moves before each instruction: first the stores, then the others in parallel.
    pub gap_moves: EntityLists<Inst, RequiredMove>,
    /// The parallel moves on each edge.
    pub edge_moves: EntityLists<Edge, RequiredMove>,
}

struct MoveCollector<'a> {
    function: &'a Function,
    analysis: &'a Analysis,
    assignment: &'a Assignment,
    frame: &'a Frame,
    /// The values that have more than one location.
    split_values: &'a [Value],
}

impl RequiredMove {
    fn location_change(value: Value, from: Location, to: Location) -> Self {
        Self { value, from: MoveSource::Location(from), to, reason: MoveReason::LocationChange }
    }

    pub fn is_store(&self) -> bool {
        self.to.slot().is_some()
    }

    fn is_spill(&self) -> bool {
        self.reason == MoveReason::LocationChange && self.is_store()
    }
}

impl RequiredMoves {
    pub fn compute(
        function: &Function,
        analysis: &Analysis,
        assignment: &Assignment,
        frame: &Frame,
    ) -> Self {
        let is_split = |&value: &Value| {
            assignment.segments[value].len() + usize::from(frame.spill_slot(value).is_some()) > 1
        };
        let split_values: Vec<Value> = function.values().filter(is_split).collect();
        let collector =
            MoveCollector { function, analysis, assignment, frame, split_values: &split_values };
        let ([mut stores, register_required_moves], mut edge_moves) =
            (collector.collect_gap_required_moves(), collector.collect_edge_required_moves());
        if assignment.stores != StoreStrategy::AtSpill && !split_values.is_empty() {
            collector.move_stores_to_defs(&mut stores, &mut edge_moves);
        }
        Self {
            gap_moves: EntityLists::from_pairs(
                function.insts().len(),
                stores.iter().chain(&register_required_moves).copied(),
            ),
            edge_moves: EntityLists::from_pairs(function.edges().len(), edge_moves.iter().copied()),
        }
    }
}

impl MoveCollector<'_> {
    fn intervals(&self) -> &Intervals {
        &self.analysis.intervals
    }

    fn get_slot_location(&self, value: Value) -> Location {
        Location::Slot(
            self.frame.spill_slot(value).expect("a value that leaves its registers has a slot"),
        )
    }

    fn get_location(&self, value: Value, register: Option<Register>) -> Location {
        register.map_or_else(|| self.get_slot_location(value), Location::Register)
    }

    fn find_register(&self, value: Value, point: Point) -> Option<Register> {
        find_register_at(&self.assignment.segments[value], point)
    }

    /// Returns the moves within blocks: the stores, and the moves into registers.
    fn collect_gap_required_moves(&self) -> [Vec<(Inst, RequiredMove)>; 2] {
        let [mut stores, mut register_required_moves] =
            [(); 2].map(|()| Vec::with_capacity(2 * self.split_values.len()));
        for &value in self.split_values {
            let segments = &self.assignment.segments[value];
            let is_register_live_between_insts = self.assignment.stores != StoreStrategy::AtDef
                || self.frame.spill_slot(value).is_none();
            let is_live_into = |point| {
                self.intervals().is_live_into(value, point)
                    && self.function.find_label_at(point).is_none()
            };
            let are_adjacent = |a: &Segment, b: &Segment| {
                is_register_live_between_insts && a.range.last.next() == b.range.first
            };
            for (index, segment) in segments.iter().enumerate() {
                let Range { first, last } = segment.range;
                let location = Location::Register(segment.register);
                let previous =
                    segments[..index].last().filter(|previous| are_adjacent(previous, segment));
                let get_source_location =
                    || self.get_location(value, previous.map(|previous| previous.register));
                let is_live_at_start = is_live_into(first);
                if is_live_at_start && get_source_location() != location {
                    register_required_moves.push((
                        first.inst(),
                        RequiredMove::location_change(value, get_source_location(), location),
                    ));
                }
                if is_live_into(last.next())
                    && !segments.get(index + 1).is_some_and(|next| are_adjacent(segment, next))
                {
                    // Stores precede the gap's other moves, so `location` may not be written yet.
                    let from = if is_live_at_start && first == last {
                        get_source_location()
                    } else {
                        location
                    };
                    if from != self.get_slot_location(value) {
                        stores.push((
                            last.next().inst(),
                            RequiredMove::location_change(
                                value,
                                from,
                                self.get_slot_location(value),
                            ),
                        ));
                    }
                }
            }
        }
        [stores, register_required_moves]
    }

    /// Returns the moves on edges: those into registers, then the stores, then the phi copies.
    fn collect_edge_required_moves(&self) -> Vec<(Edge, RequiredMove)> {
        let (function, liveness) = (self.function, &self.analysis.liveness);
        let get_source_end = |edge| function.get_block_range(function.edge(edge).from).last;
        let get_target_start = |edge| function.get_block_range(function.edge(edge).to).first;
        let (mut required_moves, mut stores) = (
            Vec::with_capacity(function.all_edge_copies().len() + self.split_values.len()),
            Vec::new(),
        );
        // A value that is on the stack at both ends is in the same slot, so it is not visited.
        for &value in self.split_values {
            let is_live_on_edge =
                |edge| liveness.contains(liveness.live_in(function.edge(edge).to), value);
            let segments =
                self.assignment.segments[value].iter().filter(|_| liveness.is_global(value));
            let mut live_ranges = &self.intervals().ranges[value];
            for &Segment { range: segment_range, register } in segments {
                let location = Location::Register(register);
                while live_ranges.first().is_some_and(|range| range.last < segment_range.first) {
                    live_ranges = &live_ranges[1..];
                }
                for overlap in live_ranges.iter().map_while(|range| range.intersect(segment_range))
                {
                    for &edge in function.find_edges_entering(overlap) {
                        if !segment_range.contains(get_source_end(edge)) && is_live_on_edge(edge) {
                            let from = self.get_location(
                                value,
                                self.find_register(value, get_source_end(edge)),
                            );
                            if from != location {
                                required_moves.push((
                                    edge,
                                    RequiredMove::location_change(value, from, location),
                                ));
                            }
                        }
                    }
                    for edge in function.find_edges_leaving(overlap) {
                        if !segment_range.contains(get_target_start(edge))
                            && is_live_on_edge(edge)
                            && self.find_register(value, get_target_start(edge)).is_none()
                        {
                            stores.push((
                                edge,
                                RequiredMove::location_change(
                                    value,
                                    location,
                                    self.get_slot_location(value),
                                ),
                            ));
                        }
                    }
                }
            }
        }
        required_moves.append(&mut stores);
        let get_location_at =
            |value, point| self.get_location(value, self.find_register(value, point));
        for (edge, value, input) in function.all_edge_copies() {
            if self.intervals().find_range_at(value, get_target_start(edge)).is_none() {
                continue;
            }
            let from = match input {
                PhiInput::Value(input) => {
                    MoveSource::Location(get_location_at(input, get_source_end(edge)))
                }
                PhiInput::Constant(constant) => MoveSource::Constant(constant),
            };
            let to = get_location_at(value, get_target_start(edge));
            if from != MoveSource::Location(to) {
                let input = input
                    .value()
                    .filter(|&input| self.frame.spill_slot(input).map(Location::Slot) == Some(to));
                // If the input and the result share a slot, the phi copy is a store of the input.
                let (value, reason) = input
                    .map_or((value, MoveReason::Phi), |input| (input, MoveReason::LocationChange));
                required_moves.push((edge, RequiredMove { value, from, to, reason }));
            }
        }
        required_moves
    }

    /// Replaces a value's spill stores with a store after each def, if that is cheaper or the strategy
    /// requires it. Its slot is then up to date wherever it is live.
    fn move_stores_to_defs(
        &self,
        gap_moves: &mut Vec<(Inst, RequiredMove)>,
        edge_moves: &mut Vec<(Edge, RequiredMove)>,
    ) {
        let (function, flow) = (self.function, &self.analysis.flow);
        let get_weight = |inst| flow.weight(function.get_inst_block(inst)) as i64;
        let mut savings = vec![0; function.values().len()];
        for (inst, spill) in gap_moves.iter().filter(|(_, required_move)| required_move.is_spill())
        {
            savings[spill.value.index()] += get_weight(*inst);
        }
        for (edge, spill) in edge_moves.iter().filter(|(_, required_move)| required_move.is_spill())
        {
            savings[spill.value.index()] += flow.edge_weight(function.edge(*edge)) as i64;
        }
        let always_stores_at_def = self.assignment.stores == StoreStrategy::AtDef;
        let def_stores = self
            .collect_stores_after_defs(|value| always_stores_at_def || savings[value.index()] > 0);
        for (inst, store) in &def_stores {
            savings[store.value.index()] -= get_weight(*inst);
        }
        let stores_at_def = |value: Value| always_stores_at_def || savings[value.index()] > 0;
        gap_moves.retain(|(_, required_move)| {
            !(required_move.is_spill() && stores_at_def(required_move.value))
        });
        edge_moves.retain(|(_, required_move)| {
            !(required_move.is_spill() && stores_at_def(required_move.value))
        });
        gap_moves.extend(def_stores.into_iter().filter(|(_, store)| stores_at_def(store.value)));
    }

    /// Returns a store after each def of the values for which `is_selected` returns true.
    fn collect_stores_after_defs(
        &self,
        is_selected: impl Fn(Value) -> bool,
    ) -> Vec<(Inst, RequiredMove)> {
        let (function, intervals) = (self.function, self.intervals());
        let mut stores = Vec::with_capacity(self.split_values.len());
        let mut add_store = |value, point: Point| {
            if let Some((slot, register)) =
                self.frame.spill_slot(value).zip(self.find_register(value, point))
                && intervals.is_live_into(value, point.next())
            {
                let from = MoveSource::Location(Location::Register(register));
                let store = RequiredMove {
                    value,
                    from,
                    to: Location::Slot(slot),
                    reason: MoveReason::StoreAtDef,
                };
                stores.push((Inst::new(point.inst().index() + 1), store));
            }
        };
        for (block, value) in function.all_phis().filter(|&(_, value)| is_selected(value)) {
            add_store(value, function.get_block_range(block).first);
        }
        for &value in self.split_values.iter().filter(|&&value| is_selected(value)) {
            for use_position in
                intervals.uses[value].iter().filter(|use_position| use_position.bytes_written > 0)
            {
                add_store(value, use_position.point);
            }
        }
        stores
    }
}
