//! Builds the [`CauseReport`] for a slot or a bit of a GC map.

use super::access::get_move_kind_name;
use super::spill_code::{Access, AccessKind};
use super::{CauseQuery, CauseReport, Reason};
use crate::allocation::{Location, Slot, SlotKind};
use crate::explain::{Claim, ValueFact, describe_instruction};
use crate::ir::{Inst, Point, SlotPool, Value};
use crate::replay::rich_text::{TextList, rich_text};
use crate::replay::{GcMapBit, Selection};

impl CauseQuery<'_> {
    fn explain_slot_assignment(self, value: Value, slot: Slot) -> Option<Reason> {
        let step = self.replay.slot_steps[value] as usize;
        (step < self.replay.step_count()).then(|| {
            self.explain_decision(
                rich_text![ValueFact::HasSlot(slot).attach_to(value), " was given ", slot, "."],
                step,
            )
        })
    }

    pub(super) fn explain_slot(self, slot: Slot) -> CauseReport {
        let (occupants, kind) = (
            &self.replay.slot_occupants[slot],
            self.replay.compiled().allocation.frame.slots[slot].kind,
        );
        let mut report = CauseReport {
            question: rich_text!["Why is there ", slot, "?"],
            ..CauseReport::default()
        };
        let Some(&first_occupant) =
            occupants.first().filter(|_| matches!(kind, SlotKind::SlotPool(_)))
        else {
            report.summary = rich_text!["It is for ", kind.description(), "."];
            let spill_code = &self.causes.spill_code;
            let first_use = spill_code
                .accesses_by_value
                .items()
                .iter()
                .chain(&spill_code.unattributed_accesses)
                .find_map(|access| {
                    let AccessKind::Move { step, insertion_point, inserted_move } = access.kind
                    else {
                        return None;
                    };
                    let uses_slot = [inserted_move.from.location(), Some(inserted_move.to)]
                        .contains(&Some(Location::Slot(slot)));
                    uses_slot.then(|| {
                        self.explain_decision(
                            rich_text![
                                "The ",
                                get_move_kind_name(inserted_move),
                                self.describe_insertion_point(insertion_point),
                                " uses it."
                            ],
                            step,
                        )
                    })
                });
            report.chain.extend(first_use);
            return report;
        };
        report.summary = rich_text![
            "It holds ",
            &TextList::new(
                occupants.iter().map(|&value| ValueFact::HasSlot(slot).attach_to(value))
            ),
            "."
        ];

        report.chain.extend(self.explain_spill(
            first_occupant,
            self.causes.history.spills[first_occupant].first().copied(),
        ));
        report.chain.extend(self.explain_slot_assignment(first_occupant, slot));
        report.related.extend(
            occupants.iter().map(|&value| (Selection::Value(value), rich_text![value, " in it"])),
        );
        if let Some(inspector) = self.replay.inspect_gc_maps() {
            let word = self.replay.compiled().allocation.frame.slots[slot].word_index() as usize;
            let bits = (0..inspector.decoder.layout.site_count).map(|row| GcMapBit { row, word });
            let label_map_bit = |bit: GcMapBit| {
                (
                    Selection::Bit(bit),
                    rich_text!["Its map bit at ", inspector.find_safepoint(bit.row)],
                )
            };
            report.related.extend(
                bits.filter(|_| kind == SlotKind::SlotPool(SlotPool::Pointer)).map(label_map_bit),
            );
        }
        report
    }

    /// Explains the correct value of `bit`, regardless of whether the user has flipped it.
    pub(super) fn explain_map_bit(self, bit: GcMapBit) -> Option<CauseReport> {
        let inspector = self
            .replay
            .inspect_gc_maps()
            .filter(|inspector| bit.row < inspector.decoder.layout.site_count)?;
        let (safepoint, step, name) = (
            inspector.find_safepoint(bit.row)?,
            inspector.find_step(bit.row),
            inspector.describe_slot(bit),
        );
        let occupant = inspector.find_value(bit).zip(inspector.find_slot(bit));
        let base = occupant.and_then(|(value, _)| self.replay.function().base(value));
        let question_suffix =
            if occupant.is_some() && base.is_none() { " be set?" } else { " be clear?" };
        let consequence = match (occupant, base) {
            (None, _) => ", so the collector must leave it alone.",
            (_, None) => ", which the collector must find and update.",
            _ => ". That gets no bit, but moves as far as its base does.",
        };
        let statement = rich_text![
            "At ",
            describe_instruction(self.replay.function(), safepoint),
            ", ",
            name.clone(),
            " holds ",
            inspector.describe_content(bit),
            consequence
        ];
        let mut report = CauseReport {
            question: rich_text!["Why must the bit of ", name, question_suffix],
            summary: rich_text!["It is in the map for ", safepoint, "."],

            ..CauseReport::default()
        };
        if let Some((value, slot)) = occupant {
            report.chain.extend(self.explain_liveness(value, Point::after(safepoint)));
            report.chain.extend(self.explain_spill_across(value, safepoint));
            report.chain.extend(self.explain_slot_assignment(value, slot));
            report.related.extend([(Selection::Value(value), rich_text!["All of ", value])]);
        }
        let fact = ValueFact::InGcMap { safepoint, is_derived: base.is_some() };
        let claim = occupant.map(|(value, _)| Claim::Value(value, fact));
        report.chain.push(Reason::new(rich_text![statement, claim], step));
        Some(report)
    }

    fn explain_spill_across(self, value: Value, inst: Inst) -> Option<Reason> {
        let access = Access {
            kind: AccessKind::Operand(inst),
            cost: 0,
            point: Point::after(inst),
            precedes_spill: false,
        };
        self.explain_spill(value, self.find_causing_spill(value, access)).pop()
    }
}
