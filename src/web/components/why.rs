//! The Why tab: the causes of the selection, or else the costliest spills.

use yew::prelude::*;

use super::expandable_list::ExpandableList;
use super::pins::render_pin_options_card;
use super::step_context::StepContext;
use super::widgets::render_card;
use crate::app::state::CowRc;
use crate::app::state::debugger::DebugAction;
use crate::app::state::debugger_cache::DebuggerCache;
use crate::app::state::navigation::Navigation;
use crate::replay::Selection;
use crate::replay::causes::{CauseReport, PressurePeak, Reason, SpillSummary};
use crate::replay::rich_text::RichText;
use crate::support::text_format::capitalize;

const INITIAL_ROW_COUNT: usize = 6;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub context: StepContext,
    pub cache: CowRc<DebuggerCache>,
    pub supports_pins: bool,
}

#[component]
pub fn WhyCards(Props { context, cache, supports_pins }: &Props) -> Html {
    let report = context.selection.map(|selection| cache.explain_selection(selection));
    let Some(Some(report)) = report.as_deref() else {
        return render_ranking_cards(context, cache);
    };
    html! {
        <>
            { render_causes_card(context, report) }
            if let (Some(Selection::Value(value)), true) = (context.selection, *supports_pins) {
                { render_pin_options_card(&context.dispatch, cache, value) }
            }
            if !report.related.is_empty() {
                { render_related_card(context.clone(), report.related.clone()) }
            }
        </>
    }
}

fn render_ranking_row(
    context: &StepContext,
    [cost, total_cost]: [u64; 2],
    content: Html,
    action: DebugAction,
) -> Html {
    let style = format!("--share:{}%", 100.0 * cost as f64 / total_cost.max(1) as f64);
    html! {
        <button class="ranked" {style} onclick={context.dispatch.bind(action)}>
            <span>{ content }</span><b>{ (cost > 0).then_some(cost) }</b>
        </button>
    }
}

fn render_spills(context: &StepContext, cache: &DebuggerCache, count: usize) -> Html {
    let ranking = cache.get_ranking(count);
    let render_spill = |spill: &SpillSummary| {
        let name = context.model.format_plain(spill.value);
        let accesses = context.model.format_plain(spill.access_summary.clone());
        let content = html! { <><code>{ name }</code>{ " " }<small>{ accesses }</small></> };
        let selection = Some(Selection::Value(spill.value));
        let action = DebugAction::Select { selection, line: spill.line };
        render_ranking_row(context, [spill.cost, ranking.cost], content, action)
    };
    ranking.spills.iter().take(count).map(render_spill).collect()
}

fn render_pressure_peaks(context: &StepContext, cache: &DebuggerCache, count: usize) -> Html {
    let ranking = cache.get_ranking(count);
    let render_peak = |peak: &PressurePeak| {
        let description = context.model.format_plain(peak.description.clone());
        let action = DebugAction::GoToValueStep(peak.value, peak.step);
        render_ranking_row(context, [peak.cost, ranking.cost], description.into(), action)
    };
    ranking.peaks.iter().take(count).map(render_peak).collect()
}

fn render_ranking_cards(context: &StepContext, cache: &CowRc<DebuggerCache>) -> Html {
    let (model, ranking) = (&context.model, cache.get_ranking(INITIAL_ROW_COUNT));
    let render_list =
        |count: usize, render_rows: fn(&StepContext, &DebuggerCache, usize) -> Html| {
            let (context, cache) = (context.clone(), cache.clone());
            let render = move |count: usize| render_rows(&context, &cache, count);
            html! { <ExpandableList {count} initial_count={INITIAL_ROW_COUNT} {render} /> }
        };
    let mut total = capitalize(&ranking.format_total()) + ".";
    if model.replay.function().source_kind.is_program() && ranking.cost > 0 {
        total += " Each access to memory costs 1, times 10 for each loop around it.";
    }
    html! {
        <>
            { render_card("Costliest spills", "", html! {
                <>
                    <p class="quiet">{ total }</p>
                    <div data-testid="spills">{ render_list(ranking.spilled_count, render_spills) }</div>
                    <p class="hint">{ "Or click any value, slot, inserted move or map bit." }</p>
                </>
            }) }
            if !ranking.peaks.is_empty() {
                { render_card("The program points behind the cost", "", html! {
                    <div data-testid="peaks">{ render_list(ranking.peak_count, render_pressure_peaks) }</div>
                }) }
            }
        </>
    }
}

fn render_causes_card(context: &StepContext, report: &CauseReport) -> Html {
    let render_reason = |reason: &Reason| {
        html! {
            <li aria-current={(reason.step == Some(context.step)).to_string()}>
                { context.render_rich_text(&reason.statement) }{ " " }
                if let Some(step) = reason.step {
                    <button class="to-step" onclick={context.dispatch.bind(Navigation::ToStep(step))}>
                        { format!("step {}", step + 1) }
                    </button>
                }
                if let Some(rationale) = &reason.rationale {
                    <p class="quiet">{ context.render_rich_text(rationale) }</p>
                }
            </li>
        }
    };
    let onclick = context.dispatch.bind(DebugAction::Select { selection: None, line: None });
    html! {
        <section class="card causes" data-testid="why">
            <button class="back" {onclick}>{ "All spills" }</button>
            <h3>{ context.render_rich_text(&report.question) }</h3>
            <p>{ context.render_rich_text(&report.summary) }</p>
            <ol>{ for report.chain.iter().map(render_reason) }</ol>
        </section>
    }
}

fn render_related_card(context: StepContext, related: Vec<(Selection, RichText)>) -> Html {
    let render_row = move |(selection, label): &(Selection, RichText)| {
        let line = context.step_state().find_source_line(*selection);
        let action = DebugAction::Select { selection: Some(*selection), line };
        html! {
            <button class="ranked" onclick={context.dispatch.bind(action)}>
                <span>{ context.model.format_plain(label.clone()) }</span><small aria-hidden="true">{ "›" }</small>
            </button>
        }
    };
    let count = related.len();
    let render = move |count: usize| related[..count].iter().map(&render_row).collect::<Html>();
    let content = html! {
        <div data-testid="related"><ExpandableList {count} initial_count={INITIAL_ROW_COUNT} {render} /></div>
    };
    render_card("Ask about", "related", content)
}
