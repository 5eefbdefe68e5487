//! Explains the assignment of stack slots.

use crate::allocation::{Slot, SlotKind};
use crate::explain::{Claim, CountKind, MAX_TABLE_ROWS, ValueFact};
use crate::ir::Value;
use crate::regalloc::Switch;
use crate::replay::StepState;
use crate::replay::explain::{Explanation, Row, details};
use crate::replay::rich_text::{RichText, rich_text};
use crate::support::text_format::format_count;
use crate::trace::{DetailEvent, StepEvent};

pub const SLOTS_PSEUDOCODE: &[&str] = &[
    "for each value that needs a slot:",
    "  if its phi group has one: join it",
    "  if one in its pool is free: share",
    "  else add a slot",
    "lay the slots out, each aligned",
];

pub fn explain_slots(state: &StepState) -> Explanation {
    if let StepEvent::SlotAssigned { value, slot, shared } = state.event {
        return explain_slot_assignment(state, value, slot, shared);
    }
    let frame = &state.replay.compiled().allocation.frame;
    let pooled_slot_count =
        frame.slots.values().filter(|slot| matches!(slot.kind, SlotKind::SlotPool(_))).count();
    let (values, slot_sharing_savings) =
        (format_count(frame.spilled_values().count(), "value"), frame.slot_sharing_savings());
    let (title, body) = match (pooled_slot_count, slot_sharing_savings) {
        (0, _) => ("No slots are needed".to_owned(), "No value is spilled.".to_owned()),
        (_, 0) => (
            format!("{values} in {}", format_count(pooled_slot_count, "slot")),
            "No two values share a slot.".to_owned(),
        ),
        _ => (
            format!("{values} in {}", format_count(pooled_slot_count, "slot")),
            format!(
                "Sharing saved {slot_sharing_savings} bytes. Pools never mix, so a slot that the collector reads holds only pointers."
            ),
        ),
    };
    let claims = rich_text![
        Claim::Count(frame.spilled_values().count() as u64, CountKind::SpilledValues),
        Claim::Count(pooled_slot_count as u64, CountKind::SpillSlots)
    ];
    Explanation::new(rich_text![title, claims], body, 4..5)
}

fn explain_slot_assignment(
    state: &StepState,
    value: Value,
    slot: Slot,
    shared: bool,
) -> Explanation {
    let (compiled, options) = (state.replay.compiled(), state.replay.recording.options());
    let (frame, intervals) = (&compiled.allocation.frame, &compiled.analysis.intervals);
    let name = ValueFact::HasSlot(slot).attach_to(value);
    if !options.switches.has(Switch::ShareSlots) {
        let body = rich_text![
            "Slots are not shared: ",
            value,
            " gets one of its own, at the next aligned offset, ",
            frame.slots[slot].offset,
            "."
        ];
        return Explanation::new(rich_text!["Add ", slot, " for ", name], body, 3..4);
    }
    if let Some(group_leader) =
        details!(state, DetailEvent::SlotCoalesced(group_leader) => group_leader).next()
    {
        let body = rich_text![
            "Phis connect ",
            ValueFact::SameWeb(group_leader).attach_to(value),
            " with ",
            ValueFact::HasSlot(slot).attach_to(group_leader),
            ", and no two of their group are ever live together. In one slot, the phis between them need no copy from slot to slot."
        ];
        return Explanation::new(
            rich_text![name, " joins ", group_leader, " in ", slot],
            body,
            1..2,
        );
    }
    let pool = compiled.function.value_type(value).pool();
    let find_last_occupant = |slot: Slot| {
        state.slot_occupants(slot).iter().rev().copied().find(|&occupant| occupant != value)
    };
    let format_name_with_extent =
        |value| ValueFact::Extent(intervals.extent(value)).attach_to(value);
    let mut body = match intervals.extent(value) {
        Some(extent) => rich_text![
            format_name_with_extent(value),
            " needs a slot from ",
            extent.first,
            " to ",
            extent.last,
            "."
        ],
        None => rich_text![
            format_name_with_extent(value),
            " is never live, but is given a slot like any other value."
        ],
    };
    let pool_start = slot.as_u32() - frame.slots[slot].number;
    body.push_sentence(match find_last_occupant(slot).filter(|_| shared) {
        Some(occupant) => rich_text![
            intervals
                .extent(value)
                .map_or(occupant.into(), |extent| ValueFact::EndsBefore(extent.first)
                    .attach_to(occupant)),
            " has left ",
            slot,
            " before then, and it is the first ",
            pool.name(),
            " slot that is free."
        ],
        None if pool_start == slot.as_u32() => {
            rich_text!["It is the first value in the ", pool.name(), " pool."]
        }
        None => rich_text![
            "Every ",
            pool.name(),
            " slot is still reserved for a value",
            compiled.function.all_edge_copies().next().map(|_| " or its phi group"),
            ", so the pool grows."
        ],
    });
    // The slots nearest to the chosen one come first.
    let first_visible = pool_start.max(slot.as_u32().saturating_sub(MAX_TABLE_ROWS as u32 - 1));
    let indices = (first_visible..=slot.as_u32()).chain((pool_start..first_visible).rev());
    let rows = indices.map(Slot::from_u32).map(|candidate| {
        let cells = match find_last_occupant(candidate) {
            Some(occupant) => {
                let end = intervals.extent(occupant).map(|extent| extent.last);
                let claim = Claim::Value(occupant, ValueFact::HasSlot(candidate));
                [candidate.into(), rich_text![format_name_with_extent(occupant), claim], end.into()]
            }
            None => [candidate.into(), "new".into(), RichText::default()],
        };
        Row::new(cells).with_chosen(candidate == slot)
    });
    let (title, lines) = match shared {
        true => (rich_text![name, " shares ", slot], 2..3),
        false => (rich_text!["Add ", slot, " for ", name], 3..4),
    };
    Explanation::new(title, body, lines).with_truncated_table(
        &["Slot", "Last held", "Live until"],
        rows,
        (slot.as_u32() - pool_start + 1) as usize,
        state.row_limit,
    )
}
