//! Decides claims from the program, the neutral actions and the final code. It reads no
//! allocator's reasons and decision events, and of the analysis only loop depths.

use std::collections::{BTreeMap, BTreeSet};

use regscope::allocation::listing::MovePosition;
use regscope::allocation::{Allocation, Location, SlotKind};
use regscope::explain::{BlockFact, Claim, CountKind, Table, ValueFact};
use regscope::ir::{Bank, Block, Edge, Function, Point, Value};
use regscope::replay::{LocationState, Replay};
use regscope::target::{Machine, Register};
use regscope::trace::{Action, Fragment, Phase, StepEvent};

use super::program::ProgramFacts;

pub struct Oracle<'a> {
    pub replay: &'a Replay,
    pub function: &'a Function,
    pub machine: &'a Machine,
    pub allocation: &'a Allocation,
    pub program: ProgramFacts<'a>,
    /// Each fragment that was ever assigned to a register, with its step.
    assignments: BTreeMap<Register, Vec<(usize, Fragment)>>,
    /// The steps at which the liveness analysis visits each block.
    visits: BTreeMap<Block, Vec<usize>>,
}

/// The step that a claim refers to, and the explanation that makes it.
#[derive(Clone, Copy)]
pub struct ClaimContext<'a> {
    pub step: usize,
    pub claims: &'a [Claim],
    pub table: Option<&'a Table>,
}

impl<'a> Oracle<'a> {
    pub fn new(replay: &'a Replay) -> Self {
        let (compiled, function) = (replay.compiled(), replay.function());
        let (mut assignments, mut visits) =
            (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, Vec<_>>::new());
        for step in 0..replay.step_count() {
            if let StepEvent::BlockVisited { block, .. } = replay.step_event(step) {
                visits.entry(block).or_default().push(step);
            }
            for &action in replay.recording.trace.actions(step) {
                if let Action::Assign(fragment, register) = action {
                    assignments.entry(register).or_default().push((step, fragment));
                }
            }
        }
        let program = ProgramFacts::new(function, compiled.analysis.intervals.numbering);
        let (machine, allocation) = (&compiled.machine, &compiled.allocation);
        Self { replay, function, machine, allocation, program, assignments, visits }
    }

    pub fn is_true(&self, claim: Claim, context: ClaimContext) -> bool {
        match claim {
            Claim::Value(value, fact) => self.check_value(value, fact, context.step),
            Claim::Register(register, fact) => self.check_register(register, fact, context),
            Claim::Node(node, fact) => self.check_node(node, fact, context),
            Claim::Block(block, fact) => self.check_block(block, fact, context.step),
            Claim::Count(count, count_kind) => {
                self.compute_count(count_kind, context.step) == count as usize
            }
            Claim::MinInColumn(column) => {
                self.check_column(context, column, |chosen, other| chosen <= other)
            }
            Claim::MaxInColumn(column) => {
                self.check_column(context, column, |chosen, other| chosen >= other)
            }
        }
    }

    /// The location of `value` at `point`, after `step`.
    pub fn find_location(&self, value: Value, point: Point, step: usize) -> LocationState {
        match self.function.pin(value) {
            Some(register) => LocationState::Register(register),
            None => self.replay.index.locations.find_location(value, point, step),
        }
    }

    pub fn find_final_location(&self, value: Value, point: Point) -> Option<Location> {
        let segment =
            self.allocation.segments[value].iter().find(|segment| segment.range.contains(point));
        match segment {
            Some(segment) => Some(Location::Register(segment.register)),
            None => self.allocation.frame.spill_slot(value).map(Location::Slot),
        }
    }

    /// The fragments that steps before `step` assigned to `register`.
    pub fn iter_assignments(
        &self,
        register: Register,
        step: usize,
    ) -> impl Iterator<Item = Fragment> {
        let assignments = self.assignments.get(&register).into_iter().flatten();
        assignments.take_while(move |entry| entry.0 < step).map(|entry| entry.1)
    }

    /// The other values that, before `step`, are live in `register` where `fragment` is live.
    pub fn collect_occupants(
        &self,
        register: Register,
        fragment: Fragment,
        step: usize,
    ) -> BTreeSet<Value> {
        let is_conflict = |other: &Fragment| {
            let Some(overlap) =
                other.range.intersect(fragment.range).filter(|_| other.value != fragment.value)
            else {
                return false;
            };
            let ranges = self.replay.index.locations.compute_ranges(other.value, overlap, step - 1);
            let assigned_ranges =
                ranges.into_iter().filter(|entry| entry.1 == LocationState::Register(register));
            let mut points = assigned_ranges
                .flat_map(|(range, _)| self.program.get_points_in(other.value, range));
            points.any(|&point| self.program.is_live_at(fragment.value, point))
        };
        self.iter_assignments(register, step).filter(is_conflict).map(|other| other.value).collect()
    }

    pub fn has_conflict(&self, register: Register, fragment: Fragment, step: usize) -> bool {
        let points = self.program.get_points_in(fragment.value, fragment.range);
        let is_clobbered = |point: &Point| {
            let inst = point.inst();
            let mut defs = self.function.defs(inst).iter();
            !point.is_use_point()
                && self.function.clobbers(inst, self.machine).contains(register)
                && !defs.any(|def| def.value == fragment.value && !def.late)
        };
        !self.collect_occupants(register, fragment, step).is_empty()
            || points.iter().any(is_clobbered)
    }

    /// Loop depths come from the analysis, which `tests/analysis` checks against nested SCCs.
    pub fn compute_frequency(&self, block: Block) -> u64 {
        let depth = self.replay.compiled().analysis.flow.depth(block).min(4);
        match self.function.block_frequencies().get(block.as_u32() as usize) {
            Some(&frequency) => frequency.into(),
            None => self.replay.recording.options().coloring.loop_weight().pow(depth),
        }
    }

    pub fn compute_edge_frequency(&self, edge: Edge) -> u64 {
        let edge = self.function.edge(edge);
        self.compute_frequency(edge.from).min(self.compute_frequency(edge.to))
    }

    fn check_block(&self, block: Block, fact: BlockFact, step: usize) -> bool {
        let function = self.function;
        match fact {
            BlockFact::SuccessorOf(from) => function.successors(from).any(|to| to == block),
            BlockFact::Unvisited => self.visits[&block].iter().all(|&visit| visit >= step),
            BlockFact::Revisited => self.visits[&block].iter().any(|&visit| visit > step),
            BlockFact::SuccessorCount(count) => function.successors(block).len() == count,
            BlockFact::PredecessorCount(count) => function.predecessors(block).len() == count,
        }
    }

    /// Compares the numbers as the table prints them.
    fn check_column(
        &self,
        context: ClaimContext,
        column: usize,
        is_ordered: fn(f64, f64) -> bool,
    ) -> bool {
        let table = context.table.expect("a claim about a column needs a table");
        let rows = table.rows.iter().chain(&table.omitted_rows);
        let numbers = rows.map(|row| {
            let text = row.cells[column].spell(self.replay.compiled()).replace('∞', "inf");
            (row.chosen, text.parse::<f64>().unwrap())
        });
        let numbers = Vec::from_iter(numbers);
        let chosen = numbers.iter().find(|entry| entry.0);
        chosen.is_some_and(|chosen| numbers.iter().all(|other| is_ordered(chosen.1, other.1)))
    }

    pub fn iter_live_values(
        &self,
        bank: Option<Bank>,
        point: Point,
    ) -> impl Iterator<Item = Value> {
        let values = self.program.get_live_at(point).iter().copied();
        values.filter(move |&value| {
            bank.is_none_or(|bank| self.function.value_type(value).bank() == bank)
        })
    }

    fn compute_count(&self, count_kind: CountKind, step: usize) -> usize {
        let Self { replay, function, machine, allocation, program, .. } = self;
        let live_values = function.values().filter(|&value| program.get_extent(value).is_some());
        match count_kind {
            CountKind::LiveAt(bank, point) => self.iter_live_values(bank, point).count(),
            CountKind::LiveAcross(bank, inst) => self
                .iter_live_values(bank, Point::at(inst))
                .filter(|&value| program.is_live_across(value, inst))
                .count(),
            CountKind::LiveNodes { bank, point, is_across } => {
                self.count_live_nodes(bank, point, is_across, step)
            }
            CountKind::Registers(bank) => machine.registers.in_bank(bank).len(),
            CountKind::PreservedRegisters(bank, inst) => {
                let preserved_registers =
                    machine.registers.difference(function.clobbers(inst, machine));
                bank.map_or(preserved_registers, |bank| preserved_registers.in_bank(bank)).len()
            }
            CountKind::Intervals => live_values.count(),
            CountKind::NonPrecoloredIntervals => {
                live_values.filter(|&value| function.pin(value).is_none()).count()
            }
            CountKind::LivenessRounds => match replay.step_event(step - 1) {
                StepEvent::BlockVisited { round, .. } => round as usize,
                _ => 0,
            },
            CountKind::ColoringRounds => replay
                .phase_steps(Phase::Allocate)
                .filter(|&step| replay.index.is_restart(step))
                .count(),
            CountKind::GraphNodes => replay.coloring(step).unwrap().graph().0.len(),
            CountKind::SpilledValues => function
                .values()
                .filter(|&value| allocation.frame.spill_slot(value).is_some())
                .count(),
            CountKind::SpillSlots => allocation
                .frame
                .slots
                .values()
                .filter(|slot| matches!(slot.kind, SlotKind::SlotPool(_)))
                .count(),
            CountKind::EdgeMoves(edge) => {
                self.get_moves(MovePosition::OnEdge(edge)).len() + replay.details(step).count()
            }
            CountKind::MemoryCost => replay.compiled().stats().weighted_memory_ops as usize,
            CountKind::GcMapPointers(inst) => {
                let values = self.iter_live_values(None, Point::at(inst));
                let pointers = values
                    .filter(|&value| self.check_value(value, ValueFact::IsPointer(true), step));
                pointers.filter(|&value| program.is_live_across(value, inst)).count()
            }
            CountKind::GcMaps => {
                let has_map =
                    |&&inst: &&_| self.compute_count(CountKind::GcMapPointers(inst), step) > 0;
                function.safepoints().iter().filter(has_map).count()
            }
        }
    }
}
