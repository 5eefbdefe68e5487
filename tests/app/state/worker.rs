//! Edits, and the scheduling of the requests that they cause.

use std::rc::Rc;

use regscope::app::service::Request;
use regscope::app::state::document::DocumentAction;
use regscope::app::state::drafts::DocumentSource;
use regscope::app::state::history::LaunchOptions;
use regscope::app::state::navigation::Navigation;
use regscope::app::state::scheduler::WorkerEvent;
use regscope::app::state::source::EditorEvent;
use regscope::app::state::{Action, Timer};
use regscope::replay::Selection;
use regscope::trace::Phase;

use super::page::Page;
use super::{PROGRAM, TWO_FUNCTIONS};

#[test]
fn edit_keeps_phase_and_selected_name() {
    let mut page = Page::with_text(PROGRAM);
    page.send_and_wait(Navigation::ToPhase(Phase::Allocate));
    let old_value = page.get_model().find_value("d").unwrap();
    page.send_and_wait(Action::Select(Selection::Value(old_value)));
    page.edit(&format!("z = a + 1\nprint z\n{PROGRAM}"));
    let model = page.get_model();
    let new_value = model.find_value("d").unwrap();
    assert_ne!(new_value, old_value);
    assert_eq!(page.state.session.selection, Some(Selection::Value(new_value)));
    assert_eq!(page.get_step(), model.replay.phase_steps(Phase::Allocate).start);
}

#[test]
fn syntax_error_keeps_last_model() {
    let mut page = Page::with_text(PROGRAM);
    let model = page.get_model();
    page.edit(&PROGRAM.replace("c * b", "c * )"));
    assert!(page.get_model() == model && page.state.analysis.is_outdated);
    assert_eq!(page.state.analysis.diagnostics[0].line, 2);
    page.edit(PROGRAM);
    assert!(!page.state.analysis.is_outdated && page.state.analysis.diagnostics.is_empty());
}

#[test]
fn diagnostic_offsets_refer_to_editor_text() {
    let page = Page::with_text(&TWO_FUNCTIONS.replace("ret 1", "ret %no").replace('\n', "\r\n"));
    let diagnostic = &page.state.analysis.diagnostics[0];
    assert_eq!(&page.host.text[diagnostic.from as usize..diagnostic.to as usize], "%no");
}

#[test]
fn consecutive_edits_coalesce_into_two_requests() {
    let mut page = Page::with_text(PROGRAM);
    page.requests.clear();
    for index in 0..10 {
        page.type_text(&format!("x{index} = 1\nreturn x{index}"));
    }
    page.wait_until_idle();
    assert!(matches!(page.requests[..], [Request::Edit { .. }, Request::Edit { .. }]));
    assert!(page.get_model().find_value("x9").is_some());
}

#[test]
fn stale_result_updates_model_but_not_diagnostics() {
    let mut page = Page::with_text(PROGRAM);
    page.type_text("stale = 1\nreturn stale");
    page.type_text("c = * *");
    page.deliver_response();
    assert!(page.get_model().find_value("stale").is_some() && page.state.is_busy());
    page.type_text(PROGRAM);
    page.deliver_response();
    assert!(page.state.analysis.diagnostics.is_empty());
}

#[test]
fn result_for_previous_document_is_discarded() {
    let mut page = Page::open();
    page.type_text(PROGRAM);
    page.send(DocumentAction::Open(DocumentSource::Example("swap.ssa".to_owned())));
    page.deliver_response();
    assert!(page.state.analysis.model.is_none());
    page.wait_until_idle();
    assert_eq!(page.get_model().replay.function().name, "$swap");
}

#[test]
fn slow_analysis_restarts_worker_only_for_a_newer_edit() {
    let mut page = Page::with_text(PROGRAM);
    page.type_text("return 1");
    assert!(!page.state.scheduler.is_analysis_slow());
    assert!(page.expire_timer(Timer::Worker));
    assert!(page.state.scheduler.is_analysis_slow());
    assert_eq!(page.worker_start_count, 1);

    page.edit("x = 2\nreturn x");
    assert_eq!(page.worker_start_count, 2);
    assert!(matches!(page.requests.last(), Some(Request::Analyze { text: Some(_), .. })));
    assert!(page.get_model().find_value("x").is_some());
}

#[test]
fn timeout_after_response_is_ignored() {
    let mut page = Page::with_text(PROGRAM);
    assert!(page.expire_timer(Timer::Worker));
    page.type_text("return 1");
    page.edit("return 2");
    assert_eq!(page.worker_start_count, 1);
}

#[test]
fn worker_failure_is_shown_until_next_edit() {
    let mut page = Page::with_text(PROGRAM);
    page.type_text("return 1");
    page.send_and_wait(WorkerEvent::Failure("panic".to_owned()));
    assert_eq!(page.state.analysis.worker_error.as_deref(), Some("panic"));
    assert!(page.state.analysis.is_outdated);
    page.edit(PROGRAM);
    assert!(page.state.analysis.worker_error.is_none() && !page.state.analysis.is_outdated);
}

#[test]
fn worker_that_cannot_start_is_not_restarted() {
    let mut page = Page::launch(Rc::default(), LaunchOptions::default());
    page.send_and_wait(WorkerEvent::Failure("worker.js did not load".to_owned()));
    assert_eq!(page.worker_start_count, 1);
    assert!(page.state.analysis.worker_error.is_some());
}

#[test]
fn cursor_and_picker_select_function() {
    let mut page = Page::with_text(TWO_FUNCTIONS);
    page.send_and_wait(EditorEvent::CursorMoved { cursor_line: 7 });
    assert_eq!(page.get_model().replay.function().name, "$main");
    page.send_and_wait(Action::SelectFunction("$f".to_owned()));
    assert_eq!(page.get_model().replay.function().name, "$f");
}

#[test]
fn spill_counts_are_requested_only_for_changed_functions() {
    let mut page = Page::with_text(TWO_FUNCTIONS);
    assert_eq!(page.state.analysis.spill_counts.len(), 2);
    page.edit(&TWO_FUNCTIONS.replace("ret 2", "ret 3"));
    assert_eq!(page.requests.last(), Some(&Request::CountSpills(vec!["$main".to_owned()])));
    page.edit(&TWO_FUNCTIONS.replace("ret 2", "ret 3").replace("ret 1", "ret 4"));
    assert!(matches!(page.requests.last(), Some(Request::Edit { .. })), "$f is already allocated");

    page.send(Action::Configure(page.state.session.settings.with_registers(4)));
    page.deliver_response();
    page.send(Action::Configure(page.state.session.settings.with_registers(5)));
    page.deliver_response();
    assert_eq!(
        page.state.analysis.iterate_uncounted_functions().count(),
        2,
        "the counts are stale"
    );
    page.wait_until_idle();
    assert_eq!(page.state.analysis.iterate_uncounted_functions().count(), 0);
}

#[test]
fn ignores_response_of_replaced_worker() {
    let mut page = Page::with_text(PROGRAM);
    page.type_text("x = 1\nreturn x\n");
    page.expire_timer(Timer::Worker);
    page.type_text("y = 2\nreturn y\n");
    let request_count = page.requests.len();
    page.send(WorkerEvent::Response(regscope::app::service::Response::SpillCounts(Vec::new())));
    assert_eq!(page.requests.len(), request_count, "the new worker is not ready");
    page.wait_until_idle();
    assert!(page.get_model().find_value("y").is_some());
}
