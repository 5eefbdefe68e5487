//! The bottom bar: stepping, playing and scrubbing.

use yew::prelude::*;

use super::toolbar::render_help_menu;
use super::widgets::{get_input_value, render_button, render_toggle};
use crate::app::state::analysis::Analysis;
use crate::app::state::navigation::Navigation;
use crate::app::state::run::RunAction;
use crate::app::state::session::{Mode, Session};
use crate::app::state::ui::{Pane, Ui, UiAction};
use crate::app::state::{Action, CowRc};
use crate::replay::Replay;
use crate::trace::Phase;
use crate::web::browser::{Dispatch, platform};

/// Spills closer together than `1 / MAX_SPILL_MARKS` of the track share one mark.
const MAX_SPILL_MARKS: usize = 120;
const PANES: [(Pane, &str); 4] = [
    (Pane::Phases, "Tabs"),
    (Pane::Explanation, "Explanation"),
    (Pane::State, "State"),
    (Pane::Pseudocode, "Code"),
];

#[derive(Properties, PartialEq)]
pub struct Props {
    pub session: CowRc<Session>,
    pub analysis: CowRc<Analysis>,
    pub ui: CowRc<Ui>,
    pub dispatch: Dispatch,
}

#[component]
pub fn Footer(props: &Props) -> Html {
    let Props { session, analysis, ui, dispatch } = props;
    let render_icon = |id: &'static str, label: &'static str, path: &'static str, navigation| {
        let onclick = dispatch.bind(Action::Navigate(navigation));
        html! {
            <button class="icon" data-testid={id} title={label} aria-label={label} {onclick}>
                <svg viewBox="0 0 16 16" aria-hidden="true"><path d={path} /></svg>
            </button>
        }
    };
    let render_next_event = |label: &str| {
        html! { <button title="Shift+→" onclick={dispatch.bind(Navigation::NextEvent)}>{ label }</button> }
    };
    html! {
        <footer>
            { render_icon("first-step", "First step (Home)", "M3 3h2v10H3zM13 3v10L5.5 8z", Navigation::First) }
            { render_icon("previous-step", "Previous step (←)", "M11.5 3v10L3.5 8z", Navigation::Back) }
            <button class="play" title="Space" onclick={dispatch.bind(Action::TogglePlayback)}>
                { if ui.is_playing { "Pause" } else { "Play" } }
            </button>
            { render_icon("next-step", "Next step (→)", "M4.5 3v10l8-5z", Navigation::ForwardWrapping) }
            { render_icon("last-step", "Last step (End)", "M11 3h2v10h-2zM3 3v10l7.5-5z", Navigation::Last) }
            if let Mode::Run(run) = &session.mode {
                if run.is_seeking() {
                    { render_button(dispatch, "Stop", RunAction::Stop.into()) }
                } else {
                    { render_next_event("Next collection") }
                }
            } else if let Some(model) = &analysis.model {
                { render_scrubber(dispatch, &model.replay, session.step) }
                if !model.replay.spill_steps.is_empty() {
                    { render_next_event("Next spill") }
                }
            }
            if session.mode.is_run() || analysis.model.is_none() {
                <span class="spacer" />
            }
            { render_trailing_controls(props) }
            if ui.is_header_hidden() {
                { render_help_menu(ui, dispatch) }
            }
        </footer>
    }
}

fn render_scrubber(dispatch: &Dispatch, replay: &Replay, step: usize) -> Html {
    let last_step = replay.step_count() - 1;
    let to_percent = |step: f64| (100.0 * step / last_step as f64).clamp(0.0, 100.0);
    let render_phase = |phase: Phase| {
        let steps = replay.phase_steps(phase);
        let [start, end] = [steps.start, steps.end].map(|step| to_percent(step as f64 - 0.5));
        let progress_percent = (to_percent(step as f64) - start) / (end - start) * 100.0;
        let style = format!("left:{start}%;right:{}%;--done:{progress_percent}%", 100.0 - end);
        (!steps.is_empty()).then(|| html! { <i class="phase" {style} /> })
    };
    let render_mark = |class: &'static str, step: usize| {
        html! { <i {class} style={format!("left:{}%", to_percent(step as f64))} /> }
    };
    let spills = &replay.spill_steps;
    let marked_spills = std::iter::successors(spills.first().copied(), |&step| {
        let threshold = step + last_step / MAX_SPILL_MARKS;
        spills.get(spills.partition_point(|&spill| spill <= threshold)).copied()
    });
    let oninput = dispatch
        .map(|event: InputEvent| Navigation::ToStep(get_input_value(event).parse().unwrap_or(0)));
    html! {
        <div class="scrubber">
            <div class="track">
                { for Phase::ALL.into_iter().filter_map(render_phase) }
                { for marked_spills.map(|step| render_mark("spill", step)) }
                { render_mark("thumb", step) }
            </div>
            <input
                type="range"
                aria-label="Step"
                aria-valuetext={format!("Step {} of {}", step + 1, last_step + 1)}
                max={last_step.to_string()}
                value={step.to_string()}
                {oninput}
            />
        </div>
    }
}

/// The statistics or, while the top bar is hidden, the controls that replace it.
fn render_trailing_controls(Props { session, analysis, ui, dispatch }: &Props) -> Html {
    let render_pane = |(pane, title)| {
        let is_visible = !ui.display.hidden_panes.contains(&pane);
        render_toggle(dispatch, title, is_visible, UiAction::TogglePane(pane).into())
    };
    let model = analysis.current_model().filter(|_| analysis.source_kind().is_program());
    html! {
        if ui.is_presenting {
            <div class="actions" role="group" aria-label="Panes">
                { for PANES.map(render_pane) }
                { render_button(dispatch, "End", UiAction::TogglePresenting.into()) }
            </div>
        } else if ui.is_embedded {
            <a href={platform::get_url().replacen("?embed", "", 1)} target="_blank">{ "Open in regscope" }</a>
        } else if !matches!(session.mode, Mode::Dump(_)) {
            <span class="stats" data-testid="stats">
                { model.map(|model| format!("{} · cost {}", model.stats, model.stats.weighted_memory_ops).replace(", ", " · ")) }
            </span>
        }
    }
}
