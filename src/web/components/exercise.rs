//! The card of an exercise: predicting a step, or coloring by hand.

use yew::prelude::*;

use super::lesson::{render_answer_button, render_feedback};
use super::step_context::StepContext;
use super::widgets::{format_register_style, render_button, render_card};
use crate::app::state::exercise::{Exercise, ExerciseAction};
use crate::app::teaching::manual_coloring::{ColoringAction, GraphNode, ManualColoring, NodeState};
use crate::app::teaching::quiz::{Answer, Question};

#[derive(Properties, PartialEq)]
pub struct Props {
    pub context: StepContext,
    pub exercise: Exercise,
    /// Whether the program is a generated problem.
    pub has_worksheet: bool,
}

#[component]
pub fn ExerciseCard(Props { context, exercise, has_worksheet }: &Props) -> Html {
    let dispatch = &context.dispatch;
    let (title, content, primary_button) = match exercise {
        Exercise::Prediction { question, selected_answer } => {
            let is_solved =
                selected_answer.is_some_and(|index| is_correct(&question.answers[index]));
            let button = is_solved.then_some(("Next question", ExerciseAction::AskQuestion));
            ("Predict", render_question(context, question, *selected_answer), button)
        }
        Exercise::PredictionFinished => {
            let content = html! { <p>{ "No decision is left to predict." }</p> };
            ("Predict", content, Some(("Start again", ExerciseAction::AskQuestion)))
        }
        Exercise::Coloring { graph, feedback } => {
            let feedback = feedback.as_ref().map(|result @ (Ok(text) | Err(text))| {
                render_feedback(result.is_ok(), text.into())
            });
            let content = html! { <>{ render_coloring(context, graph) }{ feedback }</> };
            ("Color it by hand", content, Some(("Start again", ExerciseAction::StartColoring)))
        }
    };
    let content = html! {
        <>
            <div class="prose" data-testid="exercise">{ content }</div>
            <div class="actions">
                if let Some((label, action)) = primary_button {
                    <button class="primary" onclick={dispatch.bind(action)}>{ label }</button>
                }
                <span class="spacer" />
                if *has_worksheet {
                    { render_button(dispatch, "Worksheet", ExerciseAction::DownloadWorksheet.into()) }
                }
                { render_button(dispatch, "Leave", ExerciseAction::Leave.into()) }
            </div>
        </>
    };
    render_card(title, "lesson", content)
}

fn is_correct(answer: &Answer) -> bool {
    answer.error_feedback.is_none()
}

fn render_question(
    context: &StepContext,
    question: &Question,
    selected_index: Option<usize>,
) -> Html {
    let render_answer = |(index, answer): (usize, &Answer)| {
        let label = html! { <code>{ answer.label.spell(context.model.replay.compiled()) }</code> };
        let verdict = (selected_index == Some(index)).then_some(is_correct(answer));
        let onclick = context.dispatch.bind(ExerciseAction::AnswerQuestion(index));
        render_answer_button(label, verdict, onclick)
    };
    let has_ties = question.answers.iter().filter(|answer| is_correct(answer)).count() > 1;
    let tie_note = "The rules allow several answers. Below is the one taken here.";
    let feedback = selected_index.map(|index| match &question.answers[index].error_feedback {
        Some(reason) => render_feedback(false, context.render_rich_text(reason)),
        None if has_ties => render_feedback(true, tie_note.into()),
        None => render_feedback(true, html! {}),
    });
    html! {
        <>
            <h3>{ context.render_rich_text(&question.prompt) }</h3>
            <div class="answers is-short">{ for question.answers.iter().enumerate().map(render_answer) }</div>
            { feedback }
        </>
    }
}

fn render_coloring(context: &StepContext, graph: &ManualColoring) -> Html {
    let machine = &context.model.replay.compiled().machine;
    let get_name = |node: usize| graph.nodes[node].name.as_str();
    let mut buttons = Vec::new();
    let mut add_button = |label: &str, action| {
        let onclick = context.dispatch.bind(ExerciseAction::Color(action));
        buttons.push(render_answer_button(html! { <code>{ label }</code> }, None, onclick));
    };
    let prompt = match graph.stack.last() {
        _ if graph.is_finished() => "Every node is colored or spilled.".to_owned(),
        Some(&top) if graph.iterate_remaining_nodes().next().is_none() => {
            for register in graph.nodes[top].allowed_registers.iter() {
                add_button(machine.register_name(register), ColoringAction::Color(register));
            }
            add_button("spill", ColoringAction::Spill);
            format!("Which register does {} get?", get_name(top))
        }
        _ => {
            for node in graph.iterate_remaining_nodes() {
                let degree = graph.neighbors(node).count();
                add_button(&format!("{} ({degree})", get_name(node)), ColoringAction::Push(node));
            }
            for (a, b) in graph.iterate_pending_moves() {
                let label = format!("coalesce {} {}", get_name(a), get_name(b));
                add_button(&label, ColoringAction::Coalesce(a, b));
            }
            "Push a node, or coalesce the sides of a move. Degrees are in brackets.".to_owned()
        }
    };
    let render_assignment = |node: &GraphNode| match node.state {
        NodeState::Colored(register) if !node.is_precolored => {
            let text = format!("{} {}", node.name, machine.register_name(register));
            Some(
                html! { <span class="chip" style={format_register_style(register)}>{ text }</span> },
            )
        }
        NodeState::Spilled => Some(html! { <span>{ format!("{} spilled", node.name) }</span> }),
        _ => None,
    };
    let stack: Vec<_> = graph.stack.iter().rev().map(|&node| get_name(node)).collect();
    html! {
        <>
            <h3>{ prompt }</h3>
            <div class="answers is-short">{ for buttons }</div>
            if !stack.is_empty() {
                <p>{ "Stack, from the top: " }<code>{ stack.join(" ") }</code></p>
            }
            <div class="answers is-short active">{ for graph.nodes.iter().filter_map(render_assignment) }</div>
        </>
    }
}
