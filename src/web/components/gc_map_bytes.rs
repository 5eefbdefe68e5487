//! The card that shows the serialized GC maps as an annotated hex dump.

use yew::prelude::*;

use super::step_context::{StepContext, StepProps};
use super::virtual_list::VirtualList;
use super::widgets::{format_height_style, render_card};
use crate::replay::rich_text::rich_text;
use crate::replay::{GcMapBit, GcMapInspector, GcMapSection, Selection};

const ROW_BYTES: usize = 8;
const ROW_HEIGHT: f64 = 22.0;
const MAX_VISIBLE_ROWS: usize = 6;

#[component]
pub fn GcMapCard(StepProps { context }: &StepProps) -> Html {
    let Some(inspector) = context.model.replay.inspect_gc_maps() else { return html! {} };
    let find_byte = |selection| match selection {
        Some(Selection::Byte(byte)) => Some(byte),
        Some(Selection::Bit(bit)) => inspector.find_byte_offset(bit),
        _ => None,
    };
    let focused_byte = find_byte(context.hovered).or(find_byte(context.selection));
    let described_byte = focused_byte.or(inspector.get_section_range(GcMapSection::Bitmap).next());
    let count = context.model.replay.compiled().allocation.gc_maps.bytes.len().div_ceil(ROW_BYTES);
    let sections = GcMapSection::ALL
        .into_iter()
        .filter(|&section| !inspector.get_section_range(section).is_empty());
    let row_context = context.clone();
    let row = Callback::from(move |row| render_byte_row(&row_context, row, focused_byte));
    // Scrolling would move a hovered byte away from the pointer.
    let scroll_target = match context.hovered {
        Some(Selection::Byte(_)) => None,
        _ => focused_byte.map(|byte| byte / ROW_BYTES),
    };
    let content = html! {
        <>
            <div style={format_height_style(count.min(MAX_VISIBLE_ROWS), ROW_HEIGHT)} data-testid="dump">
                <VirtualList label="Bytes of the GC maps" {count} {row} {scroll_target} row_height={ROW_HEIGHT} />
            </div>
            <p class="fields">
                { for sections.map(|section| html! { <span class={section.name()}>{ section.name() }</span> }) }
            </p>
            if let Some(byte) = described_byte {
                <div class="byte-meaning">
                    <p><b>{ format!("Byte {byte}. ") }</b>{ context.render_rich_text(&inspector.describe_byte(byte)) }</p>
                    { for inspector.iter_bits_in_byte(byte).map(|bit| render_bit_row(context, &inspector, bit)) }
                </div>
            }
        </>
    };
    render_card("The maps as bytes", "dump", content)
}

fn render_byte_row(context: &StepContext, row: usize, focused_byte: Option<usize>) -> Html {
    let Some(inspector) = context.model.replay.inspect_gc_maps() else { return html! {} };
    let bytes = &context.model.replay.compiled().allocation.gc_maps.bytes;
    let render_byte = |(index, byte): (usize, &u8)| {
        let class = classes!(
            inspector.find_section_at(index).name(),
            (focused_byte == Some(index)).then_some("is-focused")
        );
        context.render_link(Selection::Byte(index), class, None, format!("{byte:02x}").into())
    };
    html! {
        <div class="dump-row">
            <span class="offset">{ row * ROW_BYTES }</span>
            { for bytes.iter().enumerate().skip(row * ROW_BYTES).take(ROW_BYTES).map(render_byte) }
        </div>
    }
}

/// Renders a button that flips `bit`, and a description of its safepoint and slot.
pub fn render_bit_row(context: &StepContext, inspector: &GcMapInspector, bit: GcMapBit) -> Html {
    let is_set = inspector.decoder.is_root(bit.row, bit.word);
    let class = classes!("bit", is_set.then_some("is-set"));
    let description = rich_text![
        inspector.find_safepoint(bit.row),
        ", ",
        inspector.find_slot(bit),
        ": ",
        inspector.describe_content(bit)
    ];
    html! {
        <div class="bit-row">
            { context.render_link(Selection::Bit(bit), class, None, html! { <button title="Flip this bit">{ u8::from(is_set) }</button> }) }
            <span>{ context.render_rich_text(&description) }</span>
        </div>
    }
}
