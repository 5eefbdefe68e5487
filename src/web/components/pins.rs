//! The buttons that pin a value, and what the pins cost.

use yew::prelude::*;

use super::widgets::{format_register_style, render_card, render_inline_code};
use crate::app::state::CowRc;
use crate::app::state::analysis::Analysis;
use crate::app::state::debugger::DebugAction;
use crate::app::state::debugger_cache::DebuggerCache;
use crate::app::state::function_model::FunctionModel;
use crate::ir::{PinnedLocation, Value};
use crate::pipeline::score::Score;
use crate::replay::rich_text::{RichText, rich_text};
use crate::web::browser::Dispatch;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub analysis: CowRc<Analysis>,
    pub dispatch: Dispatch,
}

/// The function's pins or, if a pin made allocation fail, a button that removes it.
#[component]
pub fn PinsCard(Props { analysis, dispatch }: &Props) -> Html {
    let Some(model) = analysis.current_model() else {
        return html! {
            if analysis.rejected_pin_line.is_some() {
                <button class="undo" onclick={dispatch.bind(DebugAction::UndoPin)}>{ "Undo the pin" }</button>
            }
        };
    };
    let pins = model.replay.function().pinned_locations();
    if pins.is_empty() {
        return html! {};
    }
    let render_pin = |&(value, location): &(Value, PinnedLocation)| {
        let preposition = if location == PinnedLocation::Stack { " on " } else { " in " };
        let label = rich_text![value, preposition, describe_location(location), " ×"];
        render_pin_button(dispatch, model, label, value, location)
    };
    let pinned_score = match model.replay.recording.override_scores {
        Some(scores) => scores.original,
        None => Score::new(model.replay.compiled(), None),
    };
    let delta = analysis.unpinned_score.map(|score| render_score_delta(score, pinned_score));
    let content = html! {
        <>
            <div class="actions small">{ for pins.iter().map(render_pin) }</div>
            <p data-testid="pin-cost">{ delta }</p>
        </>
    };
    render_card("Pins", "pins", content)
}

/// Offers each location that `value` can be pinned to. A precolored value has none.
pub fn render_pin_options_card(dispatch: &Dispatch, cache: &DebuggerCache, value: Value) -> Html {
    if cache.model.replay.function().precolor(value).is_some() {
        return html! {};
    }
    let pinnable_registers = cache.find_pinnable_registers(value);
    let locations = pinnable_registers
        .registers
        .iter()
        .map(PinnedLocation::Register)
        .chain([PinnedLocation::Stack]);
    let render_location = |location| {
        render_pin_button(dispatch, &cache.model, describe_location(location), value, location)
    };
    let content = html! {
        <>
            <div class="actions small" data-testid="what-if">
                { "Pin it to" }
                { for locations.map(render_location) }
            </div>
            if let Some(conflict_description) = &pinnable_registers.conflict {
                <p class="quiet">
                    { "No register can hold it throughout. For one, " }{ render_inline_code(conflict_description) }{ "." }
                </p>
            }
        </>
    };
    render_card("What if", "", content)
}

fn describe_location(location: PinnedLocation) -> RichText {
    match location {
        PinnedLocation::Register(register) => register.into(),
        PinnedLocation::Stack => "the stack".into(),
    }
}

/// The button adds the pin, or removes it if the function has it.
fn render_pin_button(
    dispatch: &Dispatch,
    model: &FunctionModel,
    label: RichText,
    value: Value,
    location: PinnedLocation,
) -> Html {
    let is_pinned = model.replay.function().find_pinned_location(value) == Some(location);
    let style = match location {
        PinnedLocation::Register(register) => Some(format_register_style(register)),
        PinnedLocation::Stack => None,
    };
    let onclick = dispatch.bind(DebugAction::Pin(value, (!is_pinned).then_some(location)));
    html! {
        <button class="pin" {style} aria-pressed={is_pinned.to_string()} {onclick}>
            { model.format_plain(label) }
        </button>
    }
}

pub fn render_score_delta(old_score: Score, new_score: Score) -> Html {
    let get_metrics = |Score { cost, stats, .. }: Score| {
        [cost, stats.stores.into(), stats.reloads.into(), stats.moves.into()]
    };
    let pairs = get_metrics(old_score).into_iter().zip(get_metrics(new_score));
    let render_metric = |(name, (old, new)): (&str, (u64, u64))| {
        let class = (new != old).then_some(if new < old { "is-better" } else { "is-worse" });
        let text = if new == old { new.to_string() } else { format!("{old} → {new}") };
        html! { <><span>{ name }{ " " }<b class={classes!(class)}>{ text }</b></span>{ " " }</> }
    };
    ["Cost", "stores", "reloads", "moves"].into_iter().zip(pairs).map(render_metric).collect()
}
