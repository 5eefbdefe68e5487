//! The user's progress through a lesson.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::drafts::DocumentSource;
use super::navigation::{self, Navigation};
use super::{CowRc, State, TransitionContext, document, session};
use crate::app::teaching::lesson::{COURSE, Lesson, Program};
use crate::app::workbench_config::WorkbenchConfig;
use crate::support::text_format::capitalize;

#[derive(Clone)]
pub enum LessonAction {
    /// Starts the lesson with this index in the course.
    Start(usize),
    GoToPage(usize),
    /// Selects the answer with this index for the page's question.
    Answer(usize),
    /// Closes the lesson, or the welcome card.
    Leave,
}

#[derive(Clone, PartialEq)]
pub struct LessonProgress {
    pub lesson: CowRc<Lesson>,
    /// The Markdown of `lesson`.
    text: Rc<str>,
    /// `None` if the lesson was loaded from a file.
    pub course_index: Option<usize>,
    pub page_index: usize,
    pub selected_answer: Option<usize>,
}

impl LessonProgress {
    /// Goes to the next page, or else to the next lesson of the course, or else leaves.
    pub fn get_next_action(&self) -> LessonAction {
        match self.course_index {
            _ if self.page_index + 1 < self.lesson.pages.len() => {
                LessonAction::GoToPage(self.page_index + 1)
            }
            Some(index) if index + 1 < COURSE.len() => LessonAction::Start(index + 1),
            _ => LessonAction::Leave,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SavedLesson {
    source: LessonSource,
    page: usize,
    answer: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum LessonSource {
    /// Holds the title, which outlasts a reordering of the course.
    Course(String),
    Text(Rc<str>),
}

impl SavedLesson {
    pub(super) fn capture(progress: &LessonProgress) -> Self {
        let source = match progress.course_index {
            Some(_) => LessonSource::Course(progress.lesson.title.clone()),
            None => LessonSource::Text(Rc::clone(&progress.text)),
        };
        Self { source, page: progress.page_index, answer: progress.selected_answer }
    }

    /// `None` if the lesson or its page does not exist.
    fn rebuild_progress(self) -> Option<LessonProgress> {
        let (text, course_index) = match self.source {
            LessonSource::Text(text) => (text, None),
            LessonSource::Course(title) => {
                let heading = format!("# {title}");
                let index = COURSE.iter().position(|text| text.lines().next() == Some(&heading))?;
                (COURSE[index].into(), Some(index))
            }
        };
        let lesson = CowRc::new(Lesson::parse(&text).ok()?);
        let answer_count = lesson.pages.get(self.page)?.answers.len();
        let selected_answer = self.answer.filter(|&index| index < answer_count);
        Some(LessonProgress { lesson, text, course_index, page_index: self.page, selected_answer })
    }
}

/// Restores only the lesson's card. The rest of the saved state has the program and its config.
pub(super) fn restore_lesson(state: &mut State, saved: Option<SavedLesson>) {
    let had_lesson = saved.is_some();
    state.session.lesson = saved.and_then(SavedLesson::rebuild_progress);
    if had_lesson && state.session.lesson.is_none() {
        state.ui.notice = Some("The lesson's page that was open no longer exists.".to_owned());
    }
}

pub(super) fn apply_action(
    state: &mut State,
    context: &mut TransitionContext,
    action: LessonAction,
) {
    match action {
        LessonAction::Start(index) => {
            start_lesson(state, context, "the lesson", COURSE[index], Some(index));
        }
        LessonAction::GoToPage(index) => go_to_page(state, context, index),
        LessonAction::Answer(index) => {
            if let Some(progress) = &mut state.session.lesson {
                progress.selected_answer = Some(index);
            }
        }
        LessonAction::Leave => {
            state.session.lesson = None;
            state.ui.is_first_visit = false;
        }
    }
}

/// Turns one page, across the lessons of the course. Without a lesson, applies `navigation`.
pub(super) fn turn_page(
    state: &mut State,
    context: &mut TransitionContext,
    navigation: Navigation,
) {
    let Some(progress) = state.session.lesson.clone() else {
        return navigation::navigate(state, context, navigation);
    };
    if navigation != Navigation::Back {
        apply_action(state, context, progress.get_next_action());
    } else if progress.page_index > 0 {
        go_to_page(state, context, progress.page_index - 1);
    } else if let Some(index) = progress.course_index.and_then(|index| index.checked_sub(1))
        && let Some(page_count) = load_lesson(state, "the lesson", COURSE[index], Some(index))
    {
        go_to_page(state, context, page_count - 1);
    }
}

/// `name` identifies `text` in an error message.
pub(super) fn start_lesson(
    state: &mut State,
    context: &mut TransitionContext,
    name: &str,
    text: &str,
    course_index: Option<usize>,
) {
    if load_lesson(state, name, text, course_index).is_some() {
        go_to_page(state, context, 0);
    }
}

/// Returns the page count, or else reports the error in `text`.
fn load_lesson(
    state: &mut State,
    name: &str,
    text: &str,
    course_index: Option<usize>,
) -> Option<usize> {
    match Lesson::parse(text) {
        Ok(lesson) => {
            let page_count = lesson.pages.len();
            state.session.lesson = Some(LessonProgress {
                lesson: CowRc::new(lesson),
                text: text.into(),
                course_index,
                page_index: 0,
                selected_answer: None,
            });
            state.ui.is_first_visit = false;
            Some(page_count)
        }
        Err(error) => {
            let help = capitalize(&error.help);
            let cause = format!("on line {}, {}. {help}.", error.span.line, error.message);
            state.ui.report_open_error(name, &cause);
            None
        }
    }
}

/// A page's prose refers to its own program, so the program is reopened if it was edited. The
/// edited version remains as a draft.
fn go_to_page(state: &mut State, context: &mut TransitionContext, index: usize) {
    let Some(progress) = &mut state.session.lesson else { return };
    progress.page_index = index;
    progress.selected_answer = None;
    let lesson = progress.lesson.clone();
    state.ui.notice = None;
    let page = &lesson.pages[index];
    match &page.program {
        Program::Example(example) => {
            let source = DocumentSource::Example(example.file.to_owned());
            if state.session.document.source != source {
                document::open_document(state, context, source);
            }
        }
        Program::Text(text) if context.host.read_text() != *text => {
            document::open_text(state, context, &lesson.title, text);
        }
        Program::Text(_) | Program::None => {}
    }
    state.ui.menu = None;
    session::apply_config(state, page.config.clone());
}

/// Reports a step or a value that the `config` of the current page names and the model lacks.
pub(super) fn check_page_config(state: &mut State, config: &WorkbenchConfig) {
    let (Some(progress), Some(model)) = (&state.session.lesson, &state.analysis.model) else {
        return;
    };
    let cause = if !model.replay.has_step(&config.step) {
        format!("the step `{}` never happens with this program and these settings", config.step)
    } else if let Some(name) = &config.selection
        && model.find_value(name).is_none()
    {
        format!("the program has no value `{name}` to select")
    } else if config.is_run_phase && !state.analysis.notation.is_executable() {
        "the program's notation cannot be run".to_owned()
    } else {
        return;
    };
    let page_number = progress.page_index + 1;
    state.ui.notice = Some(format!("Page {page_number} of the lesson has an error: {cause}."));
}
