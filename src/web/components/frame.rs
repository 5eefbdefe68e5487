//! The card of the stack frame, drawn to scale.

use cranelift_entity::EntityRef;
use yew::prelude::*;

use super::expandable_list::ExpandableList;
use super::step_context::{StepContext, StepProps};
use super::virtual_list::VirtualList;
use super::widgets::{format_height_style, render_card};
use crate::allocation::{Slot, SlotData, SlotKind, WORD_BYTES};
use crate::replay::Selection;
use crate::replay::rich_text::TextSpan;
use crate::support::text_format::format_count;
use crate::trace::{Phase, StepEvent};

/// The height of one word's row, in pixels. The card scrolls beyond `MAX_VISIBLE_WORDS` rows.
const WORD_HEIGHT: f64 = 24.0;
const MAX_VISIBLE_WORDS: usize = 8;
/// A slot initially lists this many of its most recent occupants.
const INITIAL_OCCUPANT_COUNT: usize = 3;

#[component]
pub fn FrameCard(StepProps { context }: &StepProps) -> Html {
    let replay = &context.model.replay;
    let event = replay.step_event(context.step);
    let frame = &replay.compiled().allocation.frame;
    let is_packed = event.phase() > Phase::Slots || matches!(event, StepEvent::SlotsPacked);
    let scroll_target = match event {
        StepEvent::SlotAssigned { slot, .. } => Some(frame.slots[slot].word_index() as usize),
        _ => None,
    };
    let count = frame.bytes().div_ceil(WORD_BYTES) as usize;
    let row_context = context.clone();
    let row = Callback::from(move |word| render_word_row(&row_context, word as u32));
    let size =
        format!("{}, aligned to {}.", format_count(frame.bytes(), "byte"), frame.alignment());
    let savings = match frame.slot_sharing_savings() {
        0 => " No slot is shared.".to_owned(),
        bytes => format!(" Sharing saved {}.", format_count(bytes, "byte")),
    };
    let content = html! {
        if count == 0 {
            <p class="quiet">{ "Nothing needs a slot." }</p>
        } else {
            <div style={format_height_style(count.min(MAX_VISIBLE_WORDS), WORD_HEIGHT)}>
                <VirtualList label="Frame" {count} {row} {scroll_target} row_height={WORD_HEIGHT} />
            </div>
            if is_packed {
                <p class="quiet">{ size }{ savings }</p>
            }
        }
    };
    render_card("Frame", "frame", content)
}

/// Renders the slots that overlap the 8-byte `word`. Unused bytes appear as padding.
fn render_word_row(context: &StepContext, word: u32) -> Html {
    let step_state = context.step_state();
    let frame = &step_state.replay.compiled().allocation.frame;
    let slots = frame.slots.as_values_slice();
    let (start, end) = (word * WORD_BYTES, (word + 1) * WORD_BYTES);
    // The outgoing arguments come first, and the incoming ones are in the caller's frame.
    let (outgoing_count, incoming_count) =
        (frame.slot_count(SlotKind::Outgoing), frame.slot_count(SlotKind::Incoming));
    let areas =
        [0..outgoing_count as usize, (outgoing_count + incoming_count) as usize..slots.len()];
    let overlapping_slots = areas.into_iter().flat_map(|area| {
        let first = area.start
            + slots[area.clone()].partition_point(|slot| slot.offset + slot.bytes <= start);
        (first..area.end)
            .map(|index| (index, &slots[index]))
            .take_while(|(_, slot)| slot.offset < end)
    });
    let render_slot = |(index, data): (usize, &SlotData)| {
        let slot = Slot::new(index);
        let occupants = step_state.slot_occupants(slot);
        let (start_byte, end_byte) =
            (data.offset.max(start) - start, (data.offset + data.bytes).min(end) - start);
        let is_allocated = !occupants.is_empty() || step_state.phase() > Phase::Slots;
        let is_current = matches!(step_state.event, StepEvent::SlotAssigned { slot: assigned_slot, .. } if assigned_slot == slot);
        let class = classes!(
            "slot",
            (!is_allocated).then_some("is-unmade"),
            is_current.then_some("is-current"),
            (data.offset < start).then_some("is-continued"),
            (context.focus() == Some(Selection::Slot(slot))).then_some("is-focused"),
        );
        let list_context = context.clone();
        let render = move |count: usize| {
            let step_state = list_context.step_state();
            let occupants = step_state.slot_occupants(slot);
            let recent_occupants = occupants[occupants.len() - count..].iter();
            recent_occupants
                .map(|&value| list_context.render_span(&TextSpan::Value(value)))
                .collect::<Html>()
        };
        html! {
            <div {class} style={format!("grid-column:{}/{}", start_byte + 2, end_byte + 2)}>
                if is_allocated && data.offset >= start {
                    <b>{ context.render_span(&TextSpan::Slot(slot)) }</b>
                    <ExpandableList count={occupants.len()} initial_count={INITIAL_OCCUPANT_COUNT} {render} />
                    { (data.kind == SlotKind::Scratch).then(|| html! { <small>{ "for moves" }</small> }) }
                    { (data.kind == SlotKind::Saved).then(|| html! { <small>{ "for the caller" }</small> }) }
                    { (data.kind == SlotKind::Outgoing).then(|| html! { <small>{ "for a callee" }</small> }) }
                }
            </div>
        }
    };
    html! {
        <div class="frame-word">
            <span class="offset">{ format!("+{start}") }</span>
            <div class="padding" />
            { for overlapping_slots.map(render_slot) }
        </div>
    }
}
