//! Lessons and exercises.

use regscope::app::state::exercise::{Exercise, ExerciseAction};
use regscope::app::state::lessons::LessonAction;
use regscope::app::state::navigation::Navigation;
use regscope::app::state::session::Mode;
use regscope::app::state::{Action, CowRc};
use regscope::app::teaching::lesson::COURSE;
use regscope::app::teaching::manual_coloring::ColoringAction;
use regscope::app::teaching::problems::ProblemFeature;
use regscope::app::teaching::quiz::Question;

use super::PROGRAM;
use super::page::Page;

const LESSON: &str = "# Mine\n\n## Page\n\n\
    ```program\nlive-in: a b c\nd = a + b\ne = d + a\nf = e + b\nreturn f + c\n```\n\n\
    ```regscope\nstep: evict c\n```\n\nText.\n";

fn get_question(page: &Page) -> CowRc<Question> {
    match &page.state.session.mode {
        Mode::Exercise(Exercise::Prediction { question, .. }) => question.clone(),
        _ => panic!("expected a question"),
    }
}

#[test]
fn every_lesson_page_opens_at_its_step() {
    let mut page = Page::open();
    for index in 0..COURSE.len() {
        page.send_and_wait(LessonAction::Start(index));
        let lesson = page.state.session.lesson.as_ref().unwrap().lesson.clone();
        for (page_index, lesson_page) in lesson.pages.iter().enumerate() {
            page.send_and_wait(LessonAction::GoToPage(page_index));
            assert_eq!(page.get_notice(), "");
            let config = &lesson_page.config;
            let session = &page.state.session;
            let step = page.get_model().replay.find_step(&config.step);
            assert_eq!(
                (Some(session.step), session.mode.is_run(), session.mode.baseline()),
                (step, config.is_run_phase, config.baseline),
                "{}: {}",
                lesson.title,
                lesson_page.title
            );
        }
    }
    page.send_and_wait(LessonAction::Leave);
    assert!(page.state.session.lesson.is_none());
}

#[test]
fn lesson_page_reopens_edited_program_and_keeps_draft() {
    let mut page = Page::open();
    page.open_file("custom.md", LESSON);
    let title = page.get_step_title();
    assert!(title.starts_with("Evict c"), "{title}");
    page.edit(PROGRAM);
    page.send_and_wait(LessonAction::GoToPage(0));
    assert_eq!(page.get_step_title(), title);
    assert_eq!(page.list_draft_texts(), [page.host.text.as_str(), PROGRAM]);
}

#[test]
fn invalid_lesson_is_reported() {
    let mut page = Page::open();
    page.open_file("custom.md", &LESSON.replace("evict c", "sometime"));
    assert!(page.get_notice().starts_with("Cannot open custom.md: on line 14, "));
    assert!(page.state.session.lesson.is_none());
}

#[test]
fn only_correct_prediction_reveals_step() {
    let mut page = Page::open();
    page.send_and_wait(ExerciseAction::AskQuestion);
    let question = get_question(&page);
    for (is_correct, expected) in [(false, question.step - 1), (true, question.step)] {
        let mut answers = question.answers.iter();
        let index = answers.position(|answer| answer.error_feedback.is_none() == is_correct);
        page.send_and_wait(ExerciseAction::AnswerQuestion(index.unwrap()));
        assert_eq!(page.get_step(), expected);
    }
    page.send_and_wait(ExerciseAction::AskQuestion);
    assert!(get_question(&page).step > question.step);
    page.send_and_wait(Navigation::Forward);
    assert!(matches!(page.state.session.mode, Mode::Stepping));
}

#[test]
fn question_always_belongs_to_current_model() {
    let mut page = Page::open();
    page.send_and_wait(ExerciseAction::AskQuestion);
    let model = page.get_model();
    let question = get_question(&page);
    page.type_text("return 1");
    page.type_text(PROGRAM);
    page.deliver_response();
    assert!(page.get_model() == model && get_question(&page) == question);
    page.wait_until_idle();
    assert!(page.get_model() != model && get_question(&page) != question);
}

#[test]
fn coloring_reports_each_action_and_restarts_after_edit() {
    let mut page = Page::open();
    page.open_example("square.graph");
    page.send_and_wait(ExerciseAction::StartColoring);
    let get_progress = |page: &Page| match &page.state.session.mode {
        Mode::Exercise(Exercise::Coloring { graph, feedback }) => {
            (graph.stack.len(), feedback.as_ref().map(Result::is_ok))
        }
        _ => panic!("expected a coloring"),
    };
    for (node, expected) in [(0, (1, Some(true))), (2, (1, Some(false)))] {
        page.send_and_wait(ExerciseAction::Color(ColoringAction::Push(node)));
        assert_eq!(get_progress(&page), expected);
    }
    page.edit("a -- b\n");
    assert_eq!(get_progress(&page), (0, None));
    page.send_and_wait(ExerciseAction::Leave);
    assert!(matches!(page.state.session.mode, Mode::Stepping));
}

#[test]
fn generated_problem_asks_question_and_has_worksheet_until_edited() {
    let mut page = Page::open();
    page.send_and_wait(ExerciseAction::GenerateProblem(ProblemFeature::ALL[0]));
    assert_eq!(page.get_step(), get_question(&page).step - 1);
    page.send_and_wait(ExerciseAction::DownloadWorksheet);
    assert_eq!(page.downloads.len(), 1);
    page.edit(PROGRAM);
    assert_eq!(page.state.session.problem, None);
}

#[test]
fn navigation_keeps_manual_coloring() {
    let mut page = Page::open();
    page.open_example("square.graph");
    page.send_and_wait(ExerciseAction::StartColoring);
    page.send_and_wait(ExerciseAction::Color(ColoringAction::Push(0)));
    let step = page.get_step();
    for action in [Navigation::Forward.into(), Navigation::First.into(), Action::TogglePlayback] {
        page.send_and_wait(action);
        let Mode::Exercise(Exercise::Coloring { graph, .. }) = &page.state.session.mode else {
            panic!("expected a coloring")
        };
        assert_eq!((&graph.stack[..], page.get_step()), (&[0][..], step));
    }
}

#[test]
fn lesson_page_reports_step_or_value_that_does_not_exist() {
    for (line, expected) in [
        ("step: evict c 9", "the step `evict c 9` never happens"),
        ("step: allocate 99", "the step `allocate 99` never happens"),
        ("select: z", "the program has no value `z`"),
    ] {
        let mut page = Page::open();
        let next_page = "\n## Next\n\n```regscope\nstep: end\n```\n";
        page.open_file("mine.md", &(LESSON.replace("step: evict c", line) + next_page));
        assert!(page.get_notice().contains(expected), "{}", page.get_notice());
        page.send_and_wait(LessonAction::GoToPage(1));
        assert_eq!(page.get_notice(), "");
    }
}

#[test]
fn page_keys_turn_pages_across_lessons_and_otherwise_step() {
    let get_position = |page: &Page| {
        let progress = page.state.session.lesson.as_ref().unwrap();
        (progress.course_index.unwrap(), progress.page_index)
    };
    let mut page = Page::open();
    page.send_and_wait(Action::TurnPage(Navigation::ForwardWrapping));
    assert_eq!(page.get_step(), 0);

    page.send_and_wait(LessonAction::Start(0));
    let last_index = page.state.session.lesson.as_ref().unwrap().lesson.pages.len() - 1;
    page.send_and_wait(Action::TurnPage(Navigation::Back));
    for page_index in 0..=last_index {
        assert_eq!(get_position(&page), (0, page_index));
        page.send_and_wait(Action::TurnPage(Navigation::ForwardWrapping));
    }
    assert_eq!(get_position(&page), (1, 0));
    for page_index in (0..=last_index).rev() {
        page.send_and_wait(Action::TurnPage(Navigation::Back));
        assert_eq!((get_position(&page), page.get_notice()), ((0, page_index), ""));
    }
}
