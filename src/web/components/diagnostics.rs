//! The cards for a worker failure, source diagnostics, a checker error and an empty document.

use yew::prelude::*;

use super::widgets::{render_card, render_inline_code};
use crate::app::service::EditorDiagnostic;
use crate::app::state::analysis::Analysis;
use crate::app::state::{Action, CowRc};
use crate::support::text_format::capitalize;
use crate::verify::CheckError;
use crate::web::browser::Dispatch;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub analysis: CowRc<Analysis>,
    /// Whether the allocation is the user's answer.
    pub is_answer: bool,
    pub has_faults: bool,
    pub dispatch: Dispatch,
}

#[component]
pub fn Diagnostics(Props { analysis, is_answer, has_faults, dispatch }: &Props) -> Html {
    let render_button = |diagnostic: &EditorDiagnostic| {
        html! {
            <button class="problem" onclick={dispatch.bind(Action::SetCursor(diagnostic.from))}>
                { render_diagnostic(diagnostic, true) }
            </button>
        }
    };
    let render_list = |title, class, is_note: bool| {
        let all_diagnostics = analysis.diagnostics.iter();
        let mut matching_diagnostics =
            all_diagnostics.filter(|diagnostic| diagnostic.is_note == is_note).peekable();
        matching_diagnostics.peek()?;
        Some(render_card(title, class, matching_diagnostics.map(render_button).collect()))
    };
    let verdict = analysis.current_model().map(|model| &model.replay.recording.verdict);
    let is_blank = analysis.is_outdated && !analysis.is_opening && analysis.diagnostics.is_empty();
    html! {
        <div class="diagnostics" data-testid="problems">
            if let Some(error) = &analysis.worker_error {
                { render_card("regscope has a bug", "is-bad", html! {
                    <>
                        <p>{ "It failed on this text. Your text is kept, and the next edit starts afresh." }</p>
                        <p class="quiet">{ error }</p>
                    </>
                }) }
            } else if is_blank {
                { render_card("No function yet", "", html! {
                    <p>{ "Type or paste a program in any of the notations, drop a file here, or pick an example." }</p>
                }) }
            }
            { render_list("Errors in the text", "is-bad", false) }
            { render_list("Notes", "", true) }
            if let Some(Err(error)) = verdict {
                { render_check_error(error, *is_answer) }
            }
            if *has_faults {
                <button class="undo" onclick={dispatch.bind(Action::ClearFaults)}>
                    { "Undo my changes to the allocation" }
                </button>
            }
        </div>
    }
}

pub fn render_diagnostic(diagnostic: &EditorDiagnostic, shows_position: bool) -> Html {
    html! {
        <>
            if shows_position {
                <small>{ format!("Line {}, column {}", diagnostic.line, diagnostic.column) }</small>
            }
            <b>{ render_inline_code(&capitalize(&diagnostic.message)) }</b>
            <span>{ render_inline_code(&capitalize(&diagnostic.help)) }</span>
        </>
    }
}

fn render_check_error(error: &CheckError, is_answer: bool) -> Html {
    // A message about an answer may start with a case-sensitive name.
    let starts_with_word = error.message.starts_with("line ") || error.message.starts_with("the ");
    let message = if starts_with_word || !is_answer {
        capitalize(&error.message)
    } else {
        error.message.clone()
    };
    let content = html! {
        <>
            <p>{ message }{ "." }</p>
            if is_answer {
                <p class="quiet">{ capitalize(&error.help) }{ "." }</p>
            }
        </>
    };
    render_card("The checker objects", "is-bad", content)
}
