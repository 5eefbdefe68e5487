//! The explanation of the current step, and the allocator's state after it.

use web_sys::Element;
use yew::prelude::*;

use super::expandable_list::ExpandableList;
use super::frame::FrameCard;
use super::gc_map_bytes::GcMapCard;
use super::pseudocode::PseudocodeCard;
use super::sets::SetsCard;
use super::step_context::{StepContext, StepProps};
use crate::app::state::Action;
use crate::app::state::debugger::{DebugAction, Tab};
use crate::app::state::navigation::Navigation;
use crate::ir::Value;
use crate::replay::rich_text::TextSpan;
use crate::replay::{Explanation, Row, Selection, StepState, Table};
use crate::trace::Phase;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub context: StepContext,
    /// Whether the panel has the Why tab, to which the result can then link.
    #[prop_or_default]
    pub has_why_tab: bool,
    /// Controls below the explanation.
    #[prop_or_default]
    pub children: Html,
}

#[component]
pub fn StepCard(Props { context, has_why_tab, children }: &Props) -> Html {
    let card = use_node_ref();
    use_effect_with((card.clone(), context.step), |(card, _)| {
        if let Some(card) = card.cast::<Element>() {
            card.scroll_to_with_x_and_y(0.0, 0.0);
        }
    });
    let step_state = context.step_state();
    let explanation = step_state.explain();
    let is_result = step_state.phase() == Phase::Result;
    let render_block_button = |label: &'static str, key: &'static str, navigation: Navigation| {
        html! { <button title={key} onclick={context.dispatch.bind(navigation)}>{ label }</button> }
    };
    let has_why_links = is_result && *has_why_tab;
    let render_note = |note| html! { <p class="note">{ context.render_with_glossary(note) }</p> };
    html! {
        <section ref={card} class={classes!("card", "step", is_result.then_some("result"))} tabindex="0">
            <h2>{ render_step_counter(&step_state) }</h2>
            if step_state.phase() == Phase::Liveness {
                <div class="actions small">
                    { render_block_button("Previous block", "Shift+B", Navigation::PreviousBlock) }
                    { render_block_button("Next block", "B", Navigation::NextBlock) }
                </div>
            }
            <div data-testid="explanation" aria-live="polite">
                <h3>{ context.render_rich_text(&explanation.title) }</h3>
                <p>{ context.render_with_glossary(&explanation.body) }</p>
                { explanation.table.as_ref().map(|table| render_table(context.clone(), table.clone(), has_why_links)) }
                { for explanation.notes.iter().map(render_note) }
            </div>
            if is_result {
                <div class="actions">
                    <button class="primary" onclick={context.dispatch.bind(Action::TogglePlayback)}>
                        { "▶ Watch it from the start" }
                    </button>
                </div>
            }
            { children.clone() }
        </section>
    }
}

pub fn render_step_counter(step_state: &StepState) -> Html {
    let counter_text =
        format!("Step {} of {}", step_state.step + 1, step_state.replay.step_count());
    let line_suffix = step_state.line().map(|line| format!(" · line {line}"));
    html! { <><span data-testid="step">{ counter_text }</span>{ line_suffix }</> }
}

fn render_table(context: StepContext, table: Table, has_why_links: bool) -> Html {
    let (step, count) = (context.step, table.omitted_count);
    let render = move |count: usize| {
        let is_built = count <= table.omitted_rows.len();
        let expanded_table = if is_built { None } else { context.step_state().expand_table(count) };
        render_table_rows(&context, expanded_table.as_ref().unwrap_or(&table), count, has_why_links)
    };
    // The key collapses the list at each step, whose cost would otherwise grow with the table.
    html! { <><ExpandableList key={step} {count} initial_count={0} {render} /></> }
}

/// `added_count` is the number of omitted rows to show as well.
fn render_table_rows(
    context: &StepContext,
    table: &Table,
    added_count: usize,
    has_why_links: bool,
) -> Html {
    let has_headings = !table.headings.is_empty();
    let render_row = |row: &Row| {
        html! {<>
            <tr class={classes!(row.chosen.then_some("is-chosen"))}>
                { for row.cells.iter().map(|cell| html! { <td>{ context.render_rich_text(cell) }</td> }) }
                if let (true, &[TextSpan::Value(value)]) = (has_why_links, row.cells[0].spans.as_slice()) {
                    <td>{ render_why_link(context, value) }</td>
                } else {
                    <td>{ (row.chosen && has_headings).then_some("chosen") }</td>
                }
            </tr>
            if let Some(detail) = &row.detail {
                <tr class="row-detail quiet">
                    <td colspan={(row.cells.len() + 1).to_string()}>{ context.render_rich_text(detail) }</td>
                </tr>
            }
        </>}
    };
    html! {
        <table class={classes!((!has_headings).then_some("has-row-headings"))}>
            if has_headings {
                <tr>{ for table.headings.iter().map(|&heading| html! { <th>{ heading }</th> }) }<td /></tr>
            }
            { for table.rows.iter().chain(table.omitted_rows.iter().take(added_count)).map(render_row) }
        </table>
    }
}

fn render_why_link(context: &StepContext, value: Value) -> Html {
    let dispatch = context.dispatch.clone();
    let onclick = move |_: MouseEvent| {
        dispatch.send(DebugAction::Select { selection: Some(Selection::Value(value)), line: None });
        dispatch.send(DebugAction::OpenTab(Tab::Why));
    };
    let label = format!("Why is {} spilled?", context.model.format_plain(value));
    html! { <button class="why-link" aria-label={label} {onclick}>{ "Why?" }</button> }
}

/// The worklists, the pseudocode, the GC maps and the frame, as far as the phase has them. The
/// first two share the panel's height with the step, and the `overflow-cards` follow below.
#[component]
pub fn StateCards(StepProps { context }: &StepProps) -> Html {
    let step_state = context.step_state();
    let phase = step_state.phase();
    let has_gc_maps = !step_state.replay.compiled().allocation.gc_maps.sites.is_empty();
    let is_program = step_state.replay.function().source_kind.is_program();
    let Explanation { pseudocode, current_lines, .. } = step_state.explain();
    html! {
        <>
            if phase != Phase::Result {
                <SetsCard context={context.clone()} />
                <PseudocodeCard lines={pseudocode} {current_lines} />
            }
            <div class="overflow-cards">
                if phase >= Phase::Maps && has_gc_maps {
                    <GcMapCard context={context.clone()} />
                }
                if matches!(phase, Phase::Slots | Phase::Maps | Phase::Result) && is_program {
                    <FrameCard context={context.clone()} />
                }
                if phase == Phase::Result {
                    <SetsCard context={context.clone()} />
                }
            </div>
        </>
    }
}
