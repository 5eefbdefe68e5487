//! The cards of the "My answer" mode: the answer's text, its errors and its ranking.

use std::rc::Rc;

use wasm_bindgen::prelude::wasm_bindgen;
use web_sys::HtmlElement;
use yew::prelude::*;

use super::diagnostics::render_diagnostic;
use super::frame::FrameCard;
use super::step::StepCard;
use super::step_context::StepContext;
use super::widgets::{get_input_value, render_card, render_file_button};
use crate::app::state::CowRc;
use crate::app::state::analysis::Analysis;
use crate::app::state::answer::AnswerAction;
use crate::import::answer::{self, Score};
use crate::ir::SourceKind;
use crate::trace::Phase;
use crate::web::browser::Dispatch;

const MIN_TEXT_ROWS: usize = 5;
const MAX_TEXT_ROWS: usize = 9;
const INDENT: &str = "    ";

#[wasm_bindgen]
extern "C" {
    /// Deprecated, but the only way to edit a `textarea` that preserves its undo history.
    #[wasm_bindgen(js_namespace = document, js_name = execCommand)]
    fn execute_command(command: &str, shows_ui: bool, value: &str);
}

/// As in the program's editor, Tab indents and Escape releases the focus.
fn handle_key(event: KeyboardEvent) {
    match event.key().as_str() {
        "Tab" if !event.shift_key() => {
            event.prevent_default();
            execute_command("insertText", false, INDENT);
        }
        "Escape" => _ = event.target_unchecked_into::<HtmlElement>().blur(),
        _ => {}
    }
}

#[derive(Properties, PartialEq)]
pub struct EditorProps {
    pub text: Rc<str>,
    pub analysis: CowRc<Analysis>,
    pub dispatch: Dispatch,
}

#[component]
pub fn AnswerEditor(EditorProps { text, analysis, dispatch }: &EditorProps) -> Html {
    let file_button = render_file_button(dispatch, |file| AnswerAction::OpenFile(file).into());
    let diagnostic = analysis.grade.as_ref().and_then(|grade| grade.diagnostic.as_ref());
    let has_text = !text.trim().is_empty();
    let row_count = text.split('\n').take(MAX_TEXT_ROWS).count().max(MIN_TEXT_ROWS);
    let content = html! {
        <>
            <textarea
                aria-label="My answer"
                placeholder={"a = r0\nb, c = r1\nd = spill\n\nor your allocator's JSON"}
                spellcheck="false"
                wrap="off"
                rows={row_count.to_string()}
                value={Rc::clone(text)}
                onkeydown={handle_key}
                oninput={dispatch.map(|event: InputEvent| AnswerAction::Edit(get_input_value(event)))}
            />
            if let Some(diagnostic) = diagnostic {
                <p data-testid="answer-problem" class={classes!(has_text.then_some("is-bad"))}>
                    { render_diagnostic(diagnostic, has_text) }
                </p>
            }
        </>
    };
    render_card(html! { <>{ "My answer" }{ file_button }</> }, "answer", content)
}

#[derive(Properties, PartialEq)]
pub struct GradeProps {
    pub context: StepContext,
    pub analysis: CowRc<Analysis>,
}

/// Renders nothing until the answer is complete.
#[component]
pub fn GradeCards(GradeProps { context, analysis }: &GradeProps) -> Html {
    let Some(grade) = analysis.grade.as_ref().filter(|grade| grade.diagnostic.is_none()) else {
        return html! {};
    };
    let replay = &context.model.replay;
    let is_last_step = context.step == context.model.last_step();
    let is_correct = replay.recording.verdict.is_ok();
    let has_frame = matches!(replay.step_event(context.step).phase(), Phase::Slots | Phase::Maps);
    html! {
        <>
            if is_correct && is_last_step {
                { render_ranking(&grade.scores, analysis.source_kind()) }
            }
            <StepCard context={context.clone()} />
            if is_correct && !is_last_step {
                if has_frame {
                    <FrameCard context={context.clone()} />
                }
                { render_ranking(&grade.scores, analysis.source_kind()) }
            }
        </>
    }
}

fn render_ranking(scores: &[Score], source_kind: SourceKind) -> Html {
    let render_row = |score: &Score| {
        let name = score.algorithm.map_or("My answer", |algorithm| algorithm.title());
        let cells = [score.cost, score.spill_count.into(), score.stats.moves.into()];
        html! {
            <tr class={classes!(score.algorithm.is_none().then_some("is-chosen"))}>
                <td>{ name }</td>
                { for cells.map(|cell| html! { <td>{ cell }</td> }) }
            </tr>
        }
    };
    let cost_tooltip = if source_kind.is_program() {
        "Stores, reloads and stack operands, times 10 for each loop around them"
    } else {
        "The costs of what is spilled, or 1 for each"
    };
    let table = html! {
        <table data-testid="answer-ranking">
            <tr><th /><th title={cost_tooltip}>{ "Cost" }</th><th>{ "Spilled" }</th><th>{ "Moves" }</th></tr>
            { for scores.iter().map(render_row) }
        </table>
    };
    let title = format!("Right: rank {} of {}", answer::compute_rank(scores), scores.len());
    render_card(title, "scores", table)
}
