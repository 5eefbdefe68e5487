//! The live sets of blocks and instructions, as far as the analysis has computed them at a step.

use std::ops::Range;
use std::sync::OnceLock;

use super::{Replay, StepState};
use crate::analysis::{ValueSet, ValueSetArena, has_liveness_step};
use crate::ir::{Block, Function, Inst, Value};
use crate::support::lists::EntityLists;
use crate::trace::{LiveSet, StepEvent, Trace};

/// One visit of the analysis to a block.
#[derive(Clone)]
pub struct BlockVisit {
    /// The steps of the instructions, if any, and then the step of the block.
    pub steps: Range<usize>,
    pub block: Block,
    pub round: u32,
    pub live_in: LiveSet,
    pub live_out: LiveSet,
}

/// Identifies a live set of a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LiveSetPosition {
    In(Block),
    Before(Inst),
    Out(Block),
}

/// The values that are live at a [`LiveSetPosition`].
#[derive(Clone, Copy)]
pub struct LiveValues<'a> {
    arena: &'a ValueSetArena,
    set: ValueSet,
}

pub(super) struct LivenessHistory {
    /// In the order of their steps.
    pub visits: Vec<BlockVisit>,
    /// The indexes into `visits` of each block.
    block_visits: EntityLists<Block, u32>,
    sets: OnceLock<HistorySets>,
}

struct HistorySets {
    arena: ValueSetArena,
    /// Indexed like [`LivenessHistory::visits`].
    visit_sets: Vec<VisitSets>,
    inst_sets: Vec<ValueSet>,
}

#[derive(Clone, Copy, Default)]
struct VisitSets {
    live_in: ValueSet,
    live_out: ValueSet,
    /// The index in `inst_sets` of the set before the terminator. Those of the instructions above it
    /// follow. To keep the size linear, a visit has none if it changes them without instruction
    /// steps and is not the block's last.
    first_inst_set: Option<usize>,
}

impl LiveSetPosition {
    /// The position below `inst`. If no instruction with a step follows, it is the block's end.
    pub fn after(function: &Function, inst: Inst) -> Self {
        let block = function.get_inst_block(inst);
        let next_inst = Inst::from_u32(inst.as_u32() + 1);
        if inst != function.terminator(block) && has_liveness_step(function, next_inst) {
            Self::Before(next_inst)
        } else {
            Self::Out(block)
        }
    }
}

impl LiveValues<'_> {
    pub fn count(self) -> usize {
        self.set.count()
    }

    pub fn contains(self, value: Value) -> bool {
        self.arena.contains(self.set, value)
    }

    /// The values that are live in several blocks come first, so that consecutive sets line up.
    pub fn iter(self) -> impl Iterator<Item = Value> {
        self.arena.iter_members(self.set)
    }
}

impl LivenessHistory {
    pub fn new(function: &Function, trace: &Trace) -> Self {
        let mut visits: Vec<BlockVisit> = Vec::new();
        for (step, event) in trace.step_events().enumerate() {
            match event {
                StepEvent::InstVisited(_) => {}
                StepEvent::BlockVisited { block, round, live_in, live_out } => {
                    let steps = visits.last().map_or(0, |visit| visit.steps.end)..step + 1;
                    visits.push(BlockVisit { steps, block, round, live_in, live_out });
                }
                _ => break,
            }
        }
        let pairs = visits.iter().map(|visit| visit.block).zip(0..);
        let block_visits = EntityLists::from_pairs(function.blocks().len(), pairs);
        Self { visits, block_visits, sets: OnceLock::new() }
    }

    /// The index of the visit that contains `step`, or else the number of visits.
    pub fn find_visit_index(&self, step: usize) -> usize {
        self.visits.partition_point(|visit| visit.steps.end <= step)
    }

    /// The index of the latest visit to `block` whose steps all precede `end_step`.
    fn find_completed_visit(&self, block: Block, end_step: usize) -> Option<usize> {
        let indexes = &self.block_visits[block];
        let count =
            indexes.partition_point(|&index| self.visits[index as usize].steps.end <= end_step);
        indexes[..count].last().map(|&index| index as usize)
    }
}

impl HistorySets {
    fn new(replay: &Replay) -> Self {
        let (function, history) = (replay.function(), &replay.liveness_history);
        let mut arena = ValueSetArena::new(&replay.compiled().analysis.liveness);
        let mut visit_sets = vec![VisitSets::default(); history.visits.len()];
        let mut inst_sets = Vec::new();
        let mut sets = VisitSets::default();
        for (block, indexes) in history.block_visits.iter() {
            sets.first_inst_set = None;
            for index in indexes {
                let visit = &history.visits[*index as usize];
                let live_out = arena.import_set(visit.live_out, sets.live_out);
                // The sets of a block only grow, so equal counts imply equal sets.
                if live_out.count() != sets.live_out.count() {
                    sets.first_inst_set = None;
                }
                sets.live_out = live_out;
                sets.live_in = arena.import_set(visit.live_in, live_out);
                let needs_inst_sets = visit.steps.len() > 1 || indexes.last() == Some(index);
                if needs_inst_sets && sets.first_inst_set.is_none() {
                    sets.first_inst_set = Some(inst_sets.len());
                    let mut live = live_out;
                    for inst in function.block_insts(block).rev() {
                        live = arena.compute_live_before(function, inst, live);
                        inst_sets.push(live);
                    }
                }
                visit_sets[*index as usize] = sets;
            }
        }
        Self { arena, visit_sets, inst_sets }
    }
}

impl Replay {
    /// In the order of their steps.
    pub fn block_visits(&self) -> &[BlockVisit] {
        &self.liveness_history.visits
    }

    /// The latest visit to `block` whose steps all precede `end_step`.
    pub fn find_completed_visit(&self, block: Block, end_step: usize) -> Option<&BlockVisit> {
        Some(&self.block_visits()[self.liveness_history.find_completed_visit(block, end_step)?])
    }

    /// The set at `position` after the steps that precede `end_step`, or `None` if it is unknown.
    /// The first call takes time linear in the size of the function.
    pub fn find_live_values(
        &self,
        position: LiveSetPosition,
        end_step: usize,
    ) -> Option<LiveValues<'_>> {
        let (function, history) = (self.function(), &self.liveness_history);
        let block = match position {
            LiveSetPosition::In(block) | LiveSetPosition::Out(block) => block,
            LiveSetPosition::Before(inst) => function.get_inst_block(inst),
        };
        let last_step = end_step.checked_sub(1)?;
        let is_reached_by_current_visit = match (self.step_event(last_step), position) {
            (StepEvent::InstVisited(current_inst), LiveSetPosition::Before(inst)) => {
                function.get_inst_block(current_inst) == block && current_inst <= inst
            }
            (StepEvent::InstVisited(current_inst), LiveSetPosition::Out(_)) => {
                function.get_inst_block(current_inst) == block
            }
            _ => false,
        };
        let visit_index = if is_reached_by_current_visit {
            history.find_visit_index(last_step)
        } else {
            history.find_completed_visit(block, end_step)?
        };

        let HistorySets { arena, visit_sets, inst_sets } =
            history.sets.get_or_init(|| HistorySets::new(self));
        let sets = visit_sets[visit_index];
        let set = match position {
            LiveSetPosition::In(_) => sets.live_in,
            LiveSetPosition::Out(_) => sets.live_out,
            LiveSetPosition::Before(inst) => {
                let offset = function.terminator(block).as_u32() - inst.as_u32();
                inst_sets[sets.first_inst_set? + offset as usize]
            }
        };
        Some(LiveValues { arena, set })
    }
}

impl<'a> StepState<'a> {
    /// The visit that this step belongs to.
    pub fn find_visit(&self) -> Option<&'a BlockVisit> {
        self.replay.block_visits().get(self.replay.liveness_history.find_visit_index(self.step))
    }

    pub fn find_live_values(&self, position: LiveSetPosition) -> Option<LiveValues<'a>> {
        self.replay.find_live_values(position, self.step + 1)
    }

    /// The live-in and the live-out set of `block`. A visit computes the latter in its first step.
    pub fn find_live_sets(&self, block: Block) -> (Option<LiveSet>, Option<LiveSet>) {
        let completed_visit = self.replay.find_completed_visit(block, self.step + 1);
        let latest_visit =
            self.find_visit().filter(|visit| visit.block == block).or(completed_visit);
        (completed_visit.map(|visit| visit.live_in), latest_visit.map(|visit| visit.live_out))
    }
}
