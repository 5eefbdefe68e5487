//! The tab bar for phases and views.

use yew::prelude::*;

use crate::app::state::analysis::Analysis;
use crate::app::state::answer::AnswerAction;
use crate::app::state::navigation::Navigation;
use crate::app::state::run::RunAction;
use crate::app::state::session::Session;
use crate::app::state::{Action, CowRc};
use crate::scene::View;
use crate::trace::Phase;
use crate::web::browser::Dispatch;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub session: CowRc<Session>,
    pub analysis: CowRc<Analysis>,
    pub view: &'static View,
    pub dispatch: Dispatch,
}

#[component]
pub fn Tabs(Props { session, analysis, view: current_view, dispatch }: &Props) -> Html {
    let is_run = session.mode.is_run();
    let replay = analysis.model.as_ref().map(|model| &model.replay);
    let current_phase = replay.map(|replay| replay.step_event(session.step).phase());
    let render_tab = |title: &str, is_current: bool, action: Action| {
        html! {
            <button aria-current={is_current.to_string()} onclick={dispatch.bind(action)}>
                { title }
            </button>
        }
    };
    let render_phase = |phase: Phase| {
        let is_current = !is_run && current_phase == Some(phase);
        render_tab(phase.title(), is_current, Navigation::ToPhase(phase).into())
    };
    let is_visible = |&phase: &Phase| {
        current_phase == Some(phase) || replay.is_none_or(|replay| replay.has_phase(phase))
    };
    let render_view = |view: &'static View| {
        let is_current = !is_run && view == *current_view;
        Some(render_tab((view.title)(replay?), is_current, Action::ShowView(view)))
    };
    html! {
        <div class="tabs">
            <nav aria-label="Phases">
                if analysis.source_kind().is_program() {
                    { for Phase::ALL.into_iter().filter(is_visible).map(render_phase) }
                }
                if analysis.notation.is_executable() && !session.mode.is_answer() {
                    { render_tab("Run", is_run, RunAction::Start.into()) }
                }
            </nav>
            <nav aria-label="Views" class="views">
                { for analysis.list_available_views().into_iter().filter_map(render_view) }
                <button
                    class="answer-tab"
                    title="Check an allocation of your own"
                    aria-pressed={session.mode.is_answer().to_string()}
                    onclick={dispatch.bind(AnswerAction::Toggle)}
                >
                    { "My answer" }
                </button>
            </nav>
        </div>
    }
}
