//! Entering and leaving the Run, Compare and Answer modes.

use std::mem::discriminant;

use regscope::app::service::{GcStage, InjectedFault, RunReport};
use regscope::app::state::Action;
use regscope::app::state::answer::AnswerAction;
use regscope::app::state::comparison::{self, ComparisonAction};
use regscope::app::state::exercise::ExerciseAction;
use regscope::app::state::navigation::Navigation;
use regscope::app::state::run::{RunAction, RunState};
use regscope::app::state::session::Mode;
use regscope::pipeline::Algorithm;
use regscope::replay::GcMapBit;
use regscope::scene::{columns, output};
use regscope::trace::Phase;

use super::PROGRAM;
use super::page::Page;

const CORRECT_ANSWER: &str = "a = r0\nb = r1\nc, d, e = r2";

fn get_run(page: &Page) -> &RunState {
    let Mode::Run(run) = &page.state.session.mode else { panic!("expected the Run mode") };
    run
}

fn get_report(page: &Page) -> &RunReport {
    get_run(page).report().expect("the run must have started")
}

fn passes_checker(page: &Page) -> bool {
    page.get_model().replay.recording.verdict.is_ok()
}

#[test]
fn entering_a_mode_leaves_any_other() {
    let entries: [Action; 5] = [
        RunAction::Start.into(),
        ComparisonAction::Toggle.into(),
        AnswerAction::Toggle.into(),
        ExerciseAction::AskQuestion.into(),
        ExerciseAction::StartColoring.into(),
    ];
    let open_page = || {
        let mut page = Page::with_text(PROGRAM);
        page.send_and_wait(Action::Configure(
            page.state.session.settings.with_algorithm(Algorithm::Irc),
        ));
        page
    };
    let summarize = |page: &Page| {
        let analysis = &page.state.analysis;
        let results = (analysis.grade.is_some(), analysis.comparison.baseline.is_some());
        (discriminant(&page.state.session.mode), results)
    };
    for (index, entry) in entries.iter().enumerate() {
        let mut expected = open_page();
        expected.send_and_wait(entry.clone());
        assert!(!matches!(expected.state.session.mode, Mode::Stepping));
        for previous in (0..entries.len()).filter(|&previous| previous != index) {
            let mut page = open_page();
            page.send_and_wait(entries[previous].clone());
            page.send_and_wait(entry.clone());
            assert_eq!(summarize(&page), summarize(&expected), "from {previous} to {index}");
        }
    }
}

#[test]
fn run_steps_program_and_keeps_arguments_across_edits() {
    let mut page = Page::with_text("b = a * a\nprint b\nreturn b");
    page.send_and_wait(RunAction::Start);
    page.send_and_wait(RunAction::SetArgument { index: 0, text: "7".to_owned() });
    page.send(Navigation::Forward);
    page.send_and_wait(Navigation::Forward);
    assert_eq!(get_report(&page).steps, 2);
    page.send_and_wait(Navigation::Last);
    assert_eq!(get_report(&page).output, "49\n");

    page.edit("b = a + a\nprint b\nreturn b");
    assert_eq!(get_report(&page).steps, 0);
    page.send_and_wait(Navigation::Last);
    assert_eq!(get_report(&page).output, "14\n");
}

#[test]
fn run_resumes_after_leaving_it() {
    let mut page = Page::with_text("b = a * a\nprint b\nreturn b");
    page.send_and_wait(RunAction::Start);
    page.send_and_wait(RunAction::SetArgument { index: 0, text: "7".to_owned() });
    page.send_and_wait(RunAction::SetGcStress(false));
    page.send_and_wait(Navigation::Forward);
    let expected = get_run(&page).clone();
    for exit in [Action::ShowView(&columns::VIEW), ComparisonAction::Toggle.into()] {
        page.send_and_wait(exit);
        page.send_and_wait(RunAction::Start);
        assert!(*get_run(&page) == expected);
    }
}

#[test]
fn run_reports_syntax_error_and_starts_when_it_is_fixed() {
    let mut page = Page::with_text(PROGRAM);
    page.edit(&PROGRAM.replace("c * b", "c * )"));
    page.send_and_wait(RunAction::Start);
    assert!(matches!(&get_run(&page).result, Some(Err(error)) if error.help.contains("errors")));
    page.edit(PROGRAM);
    assert_eq!(get_report(&page).steps, 0);
}

#[test]
fn run_ends_with_view_phase_or_unexecutable_text() {
    let exits: [fn(&mut Page); 3] = [
        |page| page.send_and_wait(Action::ShowView(&columns::VIEW)),
        |page| page.send_and_wait(Navigation::ToPhase(Phase::Allocate)),
        |page| page.edit("a -- b\n"),
    ];
    for exit in exits {
        let mut page = Page::with_text(PROGRAM);
        page.send_and_wait(RunAction::Start);
        exit(&mut page);
        assert!(matches!(page.state.session.mode, Mode::Stepping));
    }
}

#[test]
fn run_steps_through_collection_stages() {
    let mut page = Page::open();
    page.open_example("list.ssa");
    page.send_and_wait(RunAction::Start);
    page.send_and_wait(Navigation::NextEvent);
    let steps = get_report(&page).steps;
    for expected in [GcStage::ReadMaps, GcStage::MoveObjects, GcStage::FollowPointers] {
        assert_eq!((get_run(&page).stage, get_report(&page).steps), (expected, steps));
        page.send_and_wait(Navigation::Forward);
    }
    assert_eq!(get_report(&page).steps, steps + 1);
}

#[test]
fn infinite_run_can_be_stopped() {
    let mut page = Page::with_text("L: goto L");
    page.send_and_wait(RunAction::Start);
    page.send(Navigation::Last);
    page.deliver_response();
    assert!(get_run(&page).is_seeking());
    page.send_and_wait(RunAction::Stop);
    assert!(!get_run(&page).is_seeking());
}

#[test]
fn injected_fault_lasts_until_allocation_changes() {
    let mut page = Page::open();
    page.send_and_wait(Action::ToggleFault(InjectedFault::FlipBit(GcMapBit { row: 0, word: 0 })));
    assert!(!passes_checker(&page));
    page.send_and_wait(Action::Configure(page.state.session.settings));
    assert!(passes_checker(&page) && page.state.session.faults.is_empty());
}

#[test]
fn compare_measures_both_sides_and_spans_examples() {
    let mut page = Page::open();
    page.send_and_wait(ComparisonAction::Toggle);
    let [a, b] = comparison::get_compared_settings(&page.state).unwrap();
    let results = &page.state.analysis.comparison;
    assert!(results.divergence.is_some());
    assert!([a, b, a.with_registers(10)].iter().all(|&side| results.get_cost(side).is_some()));

    page.send_and_wait(ComparisonAction::SetSettings([b, b]));
    assert_eq!(page.state.analysis.comparison.divergence, None);
    page.open_example("calls.ssa");
    assert_eq!(page.state.session.mode.baseline(), Some(b));
    page.send_and_wait(ComparisonAction::Toggle);
    assert!(page.state.analysis.comparison.baseline.is_none());
}

#[test]
fn baseline_that_arrives_after_compare_is_discarded() {
    let mut page = Page::open();
    page.send(ComparisonAction::Toggle);
    page.send_and_wait(ComparisonAction::Toggle);
    assert!(page.state.analysis.comparison.baseline.is_none());
}

#[test]
fn incomplete_answer_does_not_reveal_solution() {
    let mut page = Page::with_text(PROGRAM);
    page.send_and_wait(Action::ShowView(&output::VIEW));
    page.send_and_wait(AnswerAction::Toggle);
    page.send_and_wait(Navigation::Last);
    let first_decision = page.get_model().replay.phase_steps(Phase::Allocate).start;
    assert_eq!(page.get_step(), first_decision - 1);
    assert_eq!(page.state.get_effective_view(), &columns::VIEW);

    page.send_and_wait(AnswerAction::Toggle);
    assert_eq!(page.get_step(), page.get_model().last_step());
    assert_eq!(page.state.get_effective_view(), &output::VIEW);
}

#[test]
fn answer_is_graded_and_saved_with_draft() {
    let mut page = Page::with_text(PROGRAM);
    page.send_and_wait(AnswerAction::Edit("a, b, c, d, e = r0".to_owned()));
    assert!(!passes_checker(&page));
    page.send_and_wait(AnswerAction::Edit(CORRECT_ANSWER.to_owned()));
    page.reload();
    assert!(page.state.session.mode.is_answer() && passes_checker(&page));
    assert_eq!(&*page.state.session.answer, CORRECT_ANSWER);
    assert!(!page.state.analysis.grade.as_ref().unwrap().scores.is_empty());

    page.open_example("calls.ssa");
    assert!(matches!(page.state.session.mode, Mode::Stepping));
    assert_eq!(&*page.state.session.answer, "");
}

#[test]
fn grade_that_arrives_after_answer_mode_is_discarded() {
    let mut page = Page::with_text(PROGRAM);
    page.send(AnswerAction::Toggle);
    page.send(AnswerAction::Toggle);
    page.deliver_response();
    assert!(page.state.analysis.grade.is_none());
}
