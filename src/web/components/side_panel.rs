//! The side panel, which shows the cards of the current mode.

use yew::prelude::*;

use super::answer::{AnswerEditor, GradeCards};
use super::comparison::ComparisonCards;
use super::diagnostics::Diagnostics;
use super::dump::DumpCards;
use super::exercise::ExerciseCard;
use super::find::FindCards;
use super::lesson::{self, LessonCard};
use super::overrides::{self, OverridesCard};
use super::pins::PinsCard;
use super::run::RunCards;
use super::step::{StateCards, StepCard};
use super::step_context::StepContext;
use super::why::WhyCards;
use crate::app::state::CowRc;
use crate::app::state::analysis::Analysis;
use crate::app::state::debugger::{DebugAction, Debugger, Tab};
use crate::app::state::exercise::Exercise;
use crate::app::state::session::{Mode, Session};
use crate::pipeline::Settings;
use crate::replay::Selection;
use crate::web::browser::Dispatch;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub session: CowRc<Session>,
    pub analysis: CowRc<Analysis>,
    pub debugger: CowRc<Debugger>,
    pub context: Option<StepContext>,
    /// The settings of A and B in the Compare mode.
    pub sides: Option<[Settings; 2]>,
    pub is_first_visit: bool,
    pub dispatch: Dispatch,
}

#[component]
pub fn SidePanel(props: &Props) -> Html {
    let Props { session, analysis, debugger, context, dispatch, .. } = props;
    html! {
        <aside aria-label="This step" tabindex="0">
            if session.mode.is_answer() {
                <AnswerEditor text={session.answer.clone()} analysis={analysis.clone()} dispatch={dispatch.clone()} />
            }
            if let (Mode::Stepping | Mode::Dump(_), Some(context)) = (&session.mode, context) {
                { render_tabs(context, debugger.tab) }
            }
            if !matches!(session.mode, Mode::Dump(_)) {
                <Diagnostics
                    analysis={analysis.clone()}
                    is_answer={session.mode.is_answer()}
                    has_faults={!session.faults.is_empty()}
                    dispatch={dispatch.clone()}
                />
            }
            <PinsCard analysis={analysis.clone()} dispatch={dispatch.clone()} />
            <OverridesCard analysis={analysis.clone()} dispatch={dispatch.clone()} />
            if let Some(progress) = session.lesson.clone() {
                <LessonCard {progress} context={context.clone()} dispatch={dispatch.clone()} />
            } else if props.is_first_visit {
                { lesson::render_welcome_card(dispatch) }
            }
            if let (Mode::Exercise(exercise), Some(context)) = (&session.mode, context.clone()) {
                <ExerciseCard {context} exercise={exercise.clone()} has_worksheet={session.problem.is_some()} />
            }
            <div class="cards">{ context.clone().map(|context| render_mode_cards(props, context)) }</div>
        </aside>
    }
}

fn render_mode_cards(props: &Props, context: StepContext) -> Html {
    let analysis = props.analysis.clone();
    match &props.session.mode {
        Mode::Stepping => render_debugger_cards(props, context),
        Mode::Run(run) => html! { <RunCards {context} run={run.clone()} /> },
        Mode::Compare { .. } => html! {
            if let Some(sides) = props.sides {
                <ComparisonCards {context} {analysis} {sides} />
            }
        },
        Mode::Dump(dump) => {
            let step_card = html! { <StepCard context={context.clone()} /> };
            match (props.debugger.tab, props.debugger.cache.clone()) {
                (Tab::Find, Some(cache)) => html! {
                    <FindCards {context} {cache} debugger={props.debugger.clone()} {step_card} />
                },
                _ => html! { <DumpCards {context} dump={dump.clone()} {step_card} /> },
            }
        }
        Mode::Answer => html! { <GradeCards {context} {analysis} /> },
        Mode::Exercise(Exercise::Coloring { .. }) => html! {},
        // The debugger would reveal the answer.
        Mode::Exercise(_) => html! {
            <>
                <StepCard context={context.clone()} />
                <StateCards {context} />
            </>
        },
    }
}

fn render_debugger_cards(props: &Props, context: StepContext) -> Html {
    let Props { analysis, debugger, .. } = props;
    let step_card = html! {
        <StepCard context={context.clone()} has_why_tab=true>
            { overrides::render_alternatives(&context, debugger.alternatives_step) }
        </StepCard>
    };
    match (debugger.tab, debugger.cache.clone()) {
        (Tab::Why, Some(cache)) => html! {
            <><WhyCards {context} {cache} supports_pins={analysis.supports_pins} />{ step_card }</>
        },
        (Tab::Find, Some(cache)) => html! {
            <FindCards {context} {cache} debugger={debugger.clone()} {step_card} />
        },
        _ => html! { <>{ step_card }<StateCards {context} /></> },
    }
}

fn render_tabs(context: &StepContext, current_tab: Tab) -> Html {
    let why_title = match context.selection {
        Some(Selection::Value(value)) => format!("Why {}?", context.model.format_plain(value)),
        Some(Selection::Slot(slot)) => format!("Why {}?", context.model.format_plain(slot)),
        Some(Selection::Move(..) | Selection::Bit(_)) => "Why this?".to_owned(),
        _ => "Why?".to_owned(),
    };
    let render_tab = |tab: Tab, title: &str| {
        let onclick = context.dispatch.bind(DebugAction::OpenTab(tab));
        html! { <button aria-current={(tab == current_tab).to_string()} {onclick}>{ title }</button> }
    };
    html! {
        <nav class="panel-tabs" aria-label="Panel">
            { render_tab(Tab::Step, "This step") }
            // A dump has no reasons.
            if context.step_state().dump().is_none() {
                { render_tab(Tab::Why, &why_title) }
            }
            { render_tab(Tab::Find, "Find") }
        </nav>
    }
}
