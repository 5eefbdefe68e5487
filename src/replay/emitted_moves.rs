//! The inserted moves that exist at a step.

use super::{Replay, StepState};
use crate::allocation::Move;
use crate::allocation::listing::{Line, MovePosition};
use crate::ir::Inst;
use crate::support::lists::EntityLists;
use crate::trace::{DetailEvent, EdgeSite, Phase, StepEvent};

/// The step that emits each move, listed under the adjacent instruction.
pub(super) type MoveSteps = EntityLists<Inst, (MovePosition, Move, u32)>;

impl Replay {
    fn index_move_steps(&self) -> MoveSteps {
        let mut entries = Vec::new();
        for step in self.phase_steps(Phase::Resolve) {
            for (position, inserted_move) in self.at(step).iter_new_moves() {
                let inst = Line::Move(position, inserted_move).inst(self.function());
                entries.push((inst, (position, inserted_move, step as u32)));
            }
        }
        EntityLists::from_pairs(self.function().insts().len(), entries.iter().copied())
    }
}

impl<'a> StepState<'a> {
    /// The moves that this step inserts.
    pub fn iter_new_moves(&self) -> impl Iterator<Item = (MovePosition, Move)> + use<'a> {
        let function = self.replay.function();
        let position = match self.event {
            StepEvent::GapResolved(inst) => Some(MovePosition::Before(inst)),
            StepEvent::EdgeResolved { edge, site } => Some(match site {
                EdgeSite::EndOfSource => {
                    MovePosition::Before(function.terminator(function.edge(edge).from))
                }
                EdgeSite::StartOfTarget => {
                    MovePosition::Before(function.first_inst(function.edge(edge).to))
                }
                EdgeSite::SplitEdge => MovePosition::OnEdge(edge),
            }),
            _ => None,
        };
        self.replay.details(self.step).filter_map(move |detail| match detail {
            DetailEvent::MoveEmitted(inserted_move) => Some((position?, inserted_move)),
            _ => None,
        })
    }

    /// The moves at `position` that this step or an earlier one has inserted, in execution order.
    pub fn iter_emitted_moves(
        &self,
        position: MovePosition,
    ) -> impl Iterator<Item = Move> + use<'a> {
        let (replay, step) = (self.replay, self.step);
        let allocation = &replay.compiled().allocation;
        let moves = match position {
            _ if self.phase() < Phase::Resolve => &[],
            MovePosition::Before(inst) => &allocation.moves_before[inst],
            MovePosition::OnEdge(edge) => &allocation.edge_moves[edge],
        };
        let is_complete =
            self.phase() > Phase::Resolve || self.event == StepEvent::ResolutionFinished;
        let is_emitted = move |&inserted_move: &Move| {
            let move_steps = replay.move_steps.get_or_init(|| replay.index_move_steps());
            let entries = &move_steps[Line::Move(position, inserted_move).inst(replay.function())];
            entries.iter().any(|entry| {
                (entry.0, entry.1) == (position, inserted_move) && entry.2 as usize <= step
            })
        };
        moves.iter().copied().filter(move |inserted_move| is_complete || is_emitted(inserted_move))
    }
}
