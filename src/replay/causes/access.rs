//! Explains an inserted move or a stack operand.

use super::spill_code::{Access, AccessKind};
use super::{CauseQuery, CauseReport, Reason};
use crate::allocation::listing::MovePosition;
use crate::allocation::{Location, Move, MoveKind};
use crate::explain::ValueFact;
use crate::ir::{OperandConstraint, Point, Value};
use crate::replay::Selection;
use crate::replay::rich_text::{RichText, TextSpan, rich_text};
use crate::trace::{DetailEvent, MoveReason, StepEvent};

impl CauseQuery<'_> {
    pub(super) fn describe_insertion_point(self, insertion_point: MovePosition) -> RichText {
        match insertion_point {
            MovePosition::Before(inst) => rich_text![" before ", inst],
            MovePosition::OnEdge(edge) => {
                let function = self.replay.function();
                let edge = function.edge(edge);
                rich_text![" on the edge from ", function.terminator(edge.from), " to ", edge.to]
            }
        }
    }

    /// Whether `access` reads or writes the spill slot of `value`, rather than another slot or none.
    pub(super) fn is_spill_slot_access(self, value: Value, access: Access) -> bool {
        let AccessKind::Move { inserted_move, .. } = access.kind else { return true };
        let slot = self.replay.compiled().allocation.frame.spill_slot(value).map(Location::Slot);
        slot.is_some() && [inserted_move.from.location(), Some(inserted_move.to)].contains(&slot)
    }

    /// Returns the chain of causes that ends with `access`.
    pub(super) fn explain_access(self, value: Value, access: Access) -> Vec<Reason> {
        let weight_note = (access.cost > 1)
            .then(|| format!(" That is in a loop, so it counts {} times.", access.cost));
        let explain_spill = || self.explain_spill(value, self.find_causing_spill(value, access));
        let (step, insertion_point, inserted_move) = match access.kind {
            AccessKind::Move { step, insertion_point, inserted_move } => {
                (step, insertion_point, inserted_move)
            }
            AccessKind::Operand(inst) => {
                let statement = rich_text![
                    "On ",
                    inst,
                    ", ",
                    ValueFact::StackOperand(inst).attach_to(value),
                    " is accessed directly in its slot.",
                    weight_note
                ];
                return [explain_spill(), vec![Reason::new(statement, None)]].concat();
            }
        };
        let verb = match inserted_move.kind() {
            MoveKind::Store => rich_text![" is stored in ", inserted_move.to],
            MoveKind::Reload => rich_text![" is reloaded into ", inserted_move.to],
            MoveKind::Copy | MoveKind::Constant => {
                rich_text![" goes from ", inserted_move.from, " to ", inserted_move.to]
            }
        };
        let reason = self.replay.details(step).find_map(|detail| match detail {
            DetailEvent::MoveRequired { value, from, to, reason }
                if Some(value) == inserted_move.value
                    && (from, to) == (inserted_move.from, inserted_move.to) =>
            {
                Some(reason)
            }
            _ => None,
        });
        let purpose = match reason {
            Some(MoveReason::StoreAtDef) => ", directly after its def".into(),
            Some(MoveReason::Phi) if inserted_move.value == Some(value) => {
                ", because its phi takes effect there".into()
            }
            Some(MoveReason::Phi) => rich_text![", for the phi of ", inserted_move.value],
            Some(MoveReason::FixedDef) => ", out of the fixed location in which it arrives".into(),
            Some(MoveReason::FixedUse) => {
                ", because the instruction needs it in a fixed location".into()
            }
            Some(MoveReason::ReusedInput) => {
                ", because the instruction writes its result over it".into()
            }
            Some(MoveReason::LocationChange) | None => RichText::default(),
        };
        let statement = rich_text![
            ValueFact::InsertedMove(insertion_point, inserted_move).attach_to(value),
            verb,
            self.describe_insertion_point(insertion_point),
            purpose,
            ".",
            weight_note
        ];
        if self.is_spill_slot_access(value, access) {
            return [explain_spill(), vec![Reason::new(statement, step)]].concat();
        }
        let mut chain = Vec::from_iter(self.explain_failed_coalesce(value));
        chain.extend(self.explain_move_endpoints(
            value,
            self.replay.step_event(step),
            inserted_move,
        ));
        chain.push(self.explain_decision(statement, step));
        chain
    }

    /// Explains the decisions that assigned different registers to a move's source and destination.
    fn explain_move_endpoints(
        self,
        value: Value,
        event: StepEvent,
        inserted_move: Move,
    ) -> Vec<Reason> {
        let function = self.replay.function();
        let (source, destination) = match event {
            StepEvent::EdgeResolved { edge, .. } => {
                let input = function.edge_copies(edge).find(|copy| copy.0 == value);
                let source = input.and_then(|copy| copy.1.value()).unwrap_or(value);
                let [from, to] = [function.edge(edge).from, function.edge(edge).to]
                    .map(|block| function.get_block_range(block));
                ((source, from.last), (value, to.first))
            }
            StepEvent::GapResolved(inst) => {
                let result =
                    function.uses(inst).iter().find_map(|operand| match operand.constraint {
                        OperandConstraint::Reused { def } if operand.value == value => {
                            function.defs(inst).get(usize::from(def))
                        }
                        _ => None,
                    });
                (
                    (value, Point::at(inst)),
                    result.map_or((value, Point::at(inst)), |def| (def.value, Point::after(inst))),
                )
            }
            _ => return Vec::new(),
        };
        let endpoints =
            [(source, inserted_move.from.location()), (destination, Some(inserted_move.to))];
        endpoints
            .into_iter()
            .filter_map(|((value, point), location)| {
                // A fixed operand or a scratch register is not the value's assigned register.
                let register = self.replay.compiled().allocation.find_register(value, point)?;
                (location == Some(Location::Register(register)))
                    .then(|| self.explain_assignment(value, register, point))?
            })
            .collect()
    }

    pub(super) fn explain_inserted_move(
        self,
        insertion_point: MovePosition,
        inserted_move: Move,
    ) -> Option<CauseReport> {
        let (compiled, (attributed_value, access)) = (
            self.replay.compiled(),
            self.causes.spill_code.find_move(insertion_point, inserted_move)?,
        );
        let AccessKind::Move { step, .. } = access.kind else { return None };
        let statement = match compiled.allocation.frame.is_callee_save_move(inserted_move) {
            true => {
                "The function uses a callee-saved register, whose content belongs to its caller."
            }
            false => "No register was free for the other moves here, so one is scavenged.",
        };
        let mut report = CauseReport {
            question: rich_text!["Why this ", get_move_kind_name(inserted_move), "?"],
            summary: TextSpan::Code(compiled.printer().format_move(inserted_move)).into(),
            chain: attributed_value.map_or_else(
                || vec![self.explain_decision(statement.into(), step)],
                |value| self.explain_access(value, access),
            ),
            ..CauseReport::default()
        };
        report.related.extend(
            attributed_value.map(|value| (Selection::Value(value), rich_text!["All of ", value])),
        );
        Some(report)
    }
}

pub(super) fn get_move_kind_name(inserted_move: Move) -> &'static str {
    match inserted_move.kind() {
        MoveKind::Store => "store",
        MoveKind::Reload => "reload",
        MoveKind::Copy | MoveKind::Constant => "move",
    }
}
