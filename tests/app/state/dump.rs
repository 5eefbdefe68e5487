//! Opening, stepping and closing a compiler's dump.

use std::rc::Rc;

use regscope::app::state::document::{DocumentAction, LoadedFile};
use regscope::app::state::dump::{DumpAction, DumpState};
use regscope::app::state::history::LaunchOptions;
use regscope::app::state::navigation::Navigation;
use regscope::app::state::session::Mode;
use regscope::app::state::source::EditorEvent;
use regscope::app::state::{Action, Event, Timer};
use regscope::ir::Value;
use regscope::replay::Selection;

use super::PROGRAM;
use super::page::Page;

const TURBO: &str = include_str!("../../import/dump/samples/turbo.json");
const HOTSPOT: &str = include_str!("../../import/dump/samples/hotspot.cfg");
const GRAAL: &str = include_str!("../../import/dump/samples/graal.cfg");

fn open_dump(text: &str) -> Page {
    let mut page = Page::with_text(PROGRAM);
    page.open_file("dump", text);
    page
}

fn get_dump(page: &Page) -> &DumpState {
    let Mode::Dump(dump) = &page.state.session.mode else { panic!("no dump is open") };
    dump
}

#[test]
fn opens_last_phase_and_keeps_position_across_phases() {
    let mut page = open_dump(TURBO);
    assert!(page.listing.as_ref().unwrap().contains("v1:rax = ArchNop"));
    assert_eq!((get_dump(&page).phase_index, page.get_step()), (1, 0));
    assert!(get_dump(&page).has_assignments);

    page.send_and_wait(Navigation::NextEvent);
    assert_eq!(page.get_step_title(), "Position 2");
    page.send_and_wait(EditorEvent::CursorMoved { cursor_line: 4 });
    assert_eq!(page.get_step_title(), "Position 6");
    page.send_and_wait(DumpAction::SelectPhase(0));
    assert_eq!(page.get_step_title(), "Position 6");
    assert!(page.listing.as_ref().unwrap().contains("v1 = ArchNop"));
    assert!(!get_dump(&page).has_assignments);
}

#[test]
fn opens_each_compilation_at_its_first_conflict() {
    let mut page = open_dump(&format!("{HOTSPOT}{GRAAL}"));
    assert_eq!(get_dump(&page).conflicts, []);
    page.send_and_wait(Action::Select(Selection::Value(Value::from_u32(2))));
    page.send_and_wait(DumpAction::SelectCompilation(1));
    assert_eq!(get_dump(&page).conflicts.len(), 1);
    assert_eq!(page.get_step_title(), "Position 8");
    assert_eq!(page.state.session.selection, None);
}

#[test]
fn closing_restores_document_without_new_analysis() {
    let mut page = Page::with_text(PROGRAM);
    page.send_and_wait(Navigation::ToStep(5));
    page.send_and_wait(Action::Select(Selection::Value(Value::from_u32(1))));
    let (model, request_count) = (page.get_model(), page.requests.len());
    page.open_file("first", TURBO);
    page.open_file("second", GRAAL);
    page.send_and_wait(Navigation::Last);
    page.send_and_wait(DumpAction::Close);

    assert!(page.listing.is_none() && page.get_model() == model);
    assert_eq!((page.get_step(), page.requests.len()), (5, request_count));
    assert_eq!(page.state.session.selection, Some(Selection::Value(Value::from_u32(1))));
}

#[test]
fn pending_edit_is_saved_and_analyzed_after_closing() {
    let edited_text = "x = 1\nreturn x\n";
    let mut page = Page::with_text(PROGRAM);
    page.type_text(edited_text);
    page.open_file("dump", TURBO);
    assert_eq!(page.get_model().replay.function().name, "twice");
    page.expire_timer(Timer::Save);
    page.send(Event::Suspend);
    assert_eq!(page.list_draft_texts(), [edited_text]);

    page.send_and_wait(DumpAction::Close);
    assert!(page.get_model().find_value("x").is_some());
}

#[test]
fn opening_a_document_closes_the_dump() {
    let mut page = open_dump(TURBO);
    page.open_example("hole.ssa");
    assert!(matches!(page.state.session.mode, Mode::Stepping) && page.listing.is_none());
    page.open_file("dump", TURBO);
    page.open_file("other.txt", "y = 2\nreturn y\n");
    assert!(page.listing.is_none() && page.get_model().find_value("y").is_some());

    page.send_and_wait(Action::Share);
    let link = page.fragment.clone();
    page.open_file("dump", TURBO);
    page.follow_link(&link);
    assert!(page.listing.is_none() && page.get_model().find_value("y").is_some());
}

#[test]
fn rejected_dump_changes_only_the_notice() {
    let mut page = open_dump(HOTSPOT);
    page.open_file("cut.json", &TURBO[..200]);
    assert!(page.get_notice().contains("--no-concurrent-recompilation"));
    page.open_file("overlap.json", &TURBO.replace("[[4, 7]]", "[[3, 7]]"));
    assert!(page.get_notice().ends_with("intervals 1:0 and 1:1 of v1 overlap at position 3."));
    assert_eq!(get_dump(&page).file_name, "dump");
}

#[test]
fn closing_a_watched_dump_opens_a_document() {
    let mut page = Page::launch(
        Rc::default(),
        LaunchOptions { is_watching: true, ..LaunchOptions::default() },
    );
    let file = LoadedFile { name: "dump".to_owned(), text: Ok(TURBO.to_owned()) };
    page.send_and_wait(DocumentAction::OpenFile(file));
    page.send_and_wait(DumpAction::Close);
    assert!(page.get_model().replay.recording.origin.dump().is_none());
}
