//! The Learn menu and the lesson card.

use yew::prelude::*;

use super::step_context::StepContext;
use super::widgets::{render_button, render_card, render_menu, render_menu_item};
use crate::app::state::Action;
use crate::app::state::exercise::ExerciseAction;
use crate::app::state::lessons::{LessonAction, LessonProgress};
use crate::app::state::ui::Menu;
use crate::app::teaching::lesson::{Answer, COURSE, ElementKind, MarkdownNode};
use crate::app::teaching::problems::ProblemFeature;
use crate::replay::rich_text::TextSpan;
use crate::web::browser::Dispatch;

#[derive(Properties, PartialEq)]
pub struct MenuProps {
    pub is_open: bool,
    /// Whether the algorithm builds a graph that can be colored by hand.
    pub has_graph: bool,
    pub dispatch: Dispatch,
}

#[component]
pub fn LearnMenu(props: &MenuProps) -> Html {
    let content = props.is_open.then(|| render_menu_content(props));
    render_menu(&props.dispatch, Menu::Learn, "Learn", content)
}

fn render_menu_content(MenuProps { has_graph, dispatch, .. }: &MenuProps) -> Html {
    let render_item = |title: &str, summary, action: Action| {
        render_menu_item(dispatch, title, summary, false, action)
    };
    let render_lesson = |(index, text): (usize, &&str)| {
        let title = text.lines().next().unwrap_or_default().trim_start_matches("# ");
        render_item(&format!("{}. {title}", index + 1), "", LessonAction::Start(index).into())
    };
    let render_problem = |feature: ProblemFeature| {
        render_item(feature.title(), "", ExerciseAction::GenerateProblem(feature).into())
    };
    let prediction_summary = "Which register, victim, set, slot or bits?";
    html! {
        <div class="menu-columns">
            <div class="lessons">
                <h2>{ "Lessons" }</h2>
                { for COURSE.iter().enumerate().map(render_lesson) }
            </div>
            <div>
                <h2>{ "With this program" }</h2>
                { render_item("Predict the next step", prediction_summary, ExerciseAction::AskQuestion.into()) }
                if *has_graph {
                    { render_item("Color it by hand", "Make each move yourself", ExerciseAction::StartColoring.into()) }
                }
                <h2>{ "A new problem with" }</h2>
                { for ProblemFeature::ALL.map(render_problem) }
            </div>
        </div>
    }
}

pub fn render_welcome_card(dispatch: &Dispatch) -> Html {
    let content = html! {
        <>
            <p>
                { "Each bar is the life of a value, in the color of its register. Edit the text and the \
                   picture follows. The arrow keys step through every decision." }
            </p>
            <div class="actions">
                { render_button(dispatch, "Start the lessons", LessonAction::Start(0).into()) }
                { render_button(dispatch, "Close", LessonAction::Leave.into()) }
            </div>
        </>
    };
    render_card("Welcome", "lesson", content)
}

#[derive(Properties, PartialEq)]
pub struct CardProps {
    pub progress: LessonProgress,
    /// Resolves the names of values in the prose.
    pub context: Option<StepContext>,
    pub dispatch: Dispatch,
}

#[component]
pub fn LessonCard(props: &CardProps) -> Html {
    let dispatch = &props.dispatch;
    let &LessonProgress { ref lesson, page_index, .. } = &props.progress;
    let page = &lesson.pages[page_index];
    let next_action = props.progress.get_next_action();
    let next_label = match next_action {
        LessonAction::GoToPage(_) => "Next",
        LessonAction::Start(_) => "Next lesson",
        _ => "Finish",
    };
    let content = html! {
        <>
            <div class="prose" data-testid="lesson" aria-live="polite">
                <h3>{ &page.title }</h3>
                { render_nodes(props, &page.content) }
            </div>
            <div class="actions">
                <button class="primary" onclick={dispatch.bind(next_action)}>{ next_label }</button>
                if page_index > 0 {
                    { render_button(dispatch, "Back", LessonAction::GoToPage(page_index - 1).into()) }
                }
                <span class="spacer" />
                { render_button(dispatch, "Leave", LessonAction::Leave.into()) }
            </div>
        </>
    };
    let title = format!("{} · {} of {}", lesson.title, page_index + 1, lesson.pages.len());
    render_card(title, "lesson", content)
}

/// `verdict` is `Some(is_correct)` for the selected answer, and `None` for the others.
pub fn render_answer_button(
    label: Html,
    verdict: Option<bool>,
    onclick: Callback<MouseEvent>,
) -> Html {
    let class = classes!(
        "answer",
        verdict.map(|is_correct| if is_correct { "is-right" } else { "is-wrong" })
    );
    html! { <button {class} {onclick}>{ label }</button> }
}

pub fn render_feedback(is_correct: bool, reason: Html) -> Html {
    let (class, verdict_label) =
        if is_correct { ("is-right", "Right. ") } else { ("is-wrong", "No. ") };
    html! { <p class={classes!("feedback", class)} data-testid="feedback" role="status"><b>{ verdict_label }</b>{ reason }</p> }
}

/// Inline code that is the name of a value is rendered as a link to that value.
fn render_nodes(props: &CardProps, content: &[MarkdownNode]) -> Html {
    let LessonProgress { lesson, page_index, selected_answer, .. } = &props.progress;
    let answers = &lesson.pages[*page_index].answers;
    let context = props.context.as_ref();
    let render_item = |item: &MarkdownNode| match item {
        MarkdownNode::Text(text) => text.into(),
        MarkdownNode::Code(code) => {
            match context.zip(context.and_then(|context| context.model.find_value(code))) {
                Some((context, value)) => context.render_span(&TextSpan::Value(value)),
                None => html! { <code>{ code }</code> },
            }
        }
        MarkdownNode::Link(url, content) => {
            html! { <a href={url.clone()} target="_blank" rel="noreferrer">{ render_nodes(props, content) }</a> }
        }
        &MarkdownNode::Answer(index) => {
            let verdict = (*selected_answer == Some(index)).then_some(answers[index].is_correct);
            let onclick = props.dispatch.bind(LessonAction::Answer(index));
            render_answer_button(render_nodes(props, &answers[index].label), verdict, onclick)
        }
        MarkdownNode::Element(kind, content) => {
            let tag = match kind {
                ElementKind::Paragraph => "p",
                ElementKind::CodeBlock => "pre",
                ElementKind::Emphasis => "em",
                ElementKind::Strong => "strong",
                ElementKind::UnorderedList => "ul",
                ElementKind::OrderedList => "ol",
                ElementKind::ListItem => "li",
                ElementKind::Plain => "span",
                ElementKind::Question => return render_question(props, content),
            };
            html! { <@{tag}>{ render_nodes(props, content) }</@> }
        }
    };
    content.iter().map(render_item).collect()
}

/// Renders the answers of one question, and the feedback if one of them is selected.
fn render_question(props: &CardProps, content: &[MarkdownNode]) -> Html {
    let LessonProgress { lesson, page_index, selected_answer, .. } = &props.progress;
    let selected_index =
        selected_answer.filter(|&index| content.contains(&MarkdownNode::Answer(index)));
    let feedback = selected_index.map(|index| {
        let Answer { is_correct, reason, .. } = &lesson.pages[*page_index].answers[index];
        render_feedback(*is_correct, render_nodes(props, reason))
    });
    html! { <><div class="answers">{ render_nodes(props, content) }</div>{ feedback }</> }
}
