//! The buttons that override a decision, and what the overrides cost.

use yew::prelude::*;

use super::pins::render_score_delta;
use super::step_context::StepContext;
use super::widgets::{format_register_style, render_button, render_card};
use crate::app::state::CowRc;
use crate::app::state::analysis::Analysis;
use crate::app::state::function_model::FunctionModel;
use crate::app::state::overrides::OverrideAction;
use crate::replay::describe_choice;
use crate::trace::{Override, OverrideChoice, Phase};
use crate::web::browser::Dispatch;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub analysis: CowRc<Analysis>,
    pub dispatch: Dispatch,
}

#[component]
pub fn OverridesCard(Props { analysis, dispatch }: &Props) -> Html {
    let Some(model) = analysis.current_model() else { return html! {} };
    let Some(scores) = model.replay.recording.override_scores else { return html! {} };
    let first_step = model.replay.phase_steps(Phase::Allocate).start;
    let render_override = |&Override { decision, choice }: &Override| {
        let choice_text = model.format_plain(describe_choice(choice));
        let label = format!("Undo step {}: {choice_text}", first_step + decision + 1);
        render_button(dispatch, &label, OverrideAction::Undo(decision).into())
    };
    let overrides = model.replay.recording.trace.applied_overrides();
    let content = html! {
        <>
            <div class="actions small">{ for overrides.iter().map(render_override) }</div>
            <p data-testid="override-cost">{ render_score_delta(scores.original, scores.overridden) }</p>
        </>
    };
    render_card("Your choices", "pins", content)
}

/// The alternatives are listed only at `open_step`.
pub fn render_alternatives(context: &StepContext, open_step: Option<usize>) -> Html {
    let StepContext { model, dispatch, .. } = context;
    let alternatives = context.step_state().list_alternatives();
    if alternatives.is_empty() {
        return html! {};
    }
    let content = if open_step == Some(context.step) {
        let buttons =
            alternatives.into_iter().map(|entry| render_alternative(dispatch, model, entry));
        html! { <>{ "Instead" }{ for buttons }</> }
    } else {
        render_button(dispatch, "Choose otherwise…", OverrideAction::ShowAlternatives.into())
    };
    html! { <div class="actions small" data-testid="alternatives">{ content }</div> }
}

fn render_alternative(dispatch: &Dispatch, model: &FunctionModel, entry: Override) -> Html {
    let style = match entry.choice {
        OverrideChoice::Register(_, register) => Some(format_register_style(register)),
        OverrideChoice::Spill(_) => None,
    };
    html! {
        <button class="pin" {style} onclick={dispatch.bind(OverrideAction::Add(entry))}>
            { model.format_plain(describe_choice(entry.choice)) }
        </button>
    }
}
