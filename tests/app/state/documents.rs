//! Opening documents, and saving them as drafts.

use std::rc::Rc;

use regscope::app::examples::EXAMPLES;
use regscope::app::state::document::{DocumentAction, FileError, LoadedFile};
use regscope::app::state::drafts::{self, DocumentSource};
use regscope::app::state::history::{LaunchOptions, WatchError};
use regscope::app::state::navigation::Navigation;
use regscope::app::state::ui::{Menu, Theme, UiAction};
use regscope::app::state::{Action, Event, Storage, Timer};

use super::PROGRAM;
use super::page::Page;

#[test]
fn first_visit_shows_result_of_first_example() {
    let mut page = Page::open();
    assert_eq!(page.host.text, EXAMPLES[0].text);
    assert_eq!(page.get_step(), page.get_model().last_step());
    assert!(page.state.ui.is_first_visit);
    page.reload();
    assert!(!page.state.ui.is_first_visit);
}

#[test]
fn example_sets_its_settings_and_view() {
    let mut page = Page::open();
    page.open_example("appel-graph.tac");
    assert_eq!(page.get_model().register_count(), 4);
    assert_eq!(page.state.get_effective_view().name, "interference");
    page.open_example("tour.ssa");
    assert_eq!(page.state.get_effective_view().name, "columns");
    assert!(page.list_draft_texts().is_empty());
}

#[test]
fn edited_example_is_saved_after_delay_and_survives_reload() {
    let mut page = Page::open_tour_example();
    page.edit(PROGRAM);
    assert!(page.list_draft_texts().is_empty());
    assert!(page.expire_timer(Timer::Save));
    assert_eq!(page.list_draft_texts(), [PROGRAM]);

    page.send_and_wait(Action::Configure(page.state.session.settings.with_registers(5)));
    page.reload();
    assert_eq!(page.host.text, PROGRAM);
    assert_eq!(page.state.session.document.name, "A first look (edited)");
    assert_eq!(page.get_model().register_count(), 5);
}

#[test]
fn opening_another_document_saves_pending_edits() {
    let mut page = Page::open();
    page.type_text(PROGRAM);
    page.open_example("calls.ssa");
    page.send_and_wait(UiAction::ToggleMenu(Menu::Documents));
    let [draft] = &*page.state.ui.drafts else { panic!("expected one draft") };
    assert_eq!(draft.line_count, 4);
    page.send_and_wait(DocumentAction::Open(DocumentSource::Draft(draft.id.clone())));
    assert_eq!(page.host.text, PROGRAM);
    assert_eq!(page.state.ui.menu, None);
}

#[test]
fn reopened_file_reuses_its_draft() {
    let mut page = Page::with_text(PROGRAM);
    page.open_file("test.txt", PROGRAM);
    page.send(Event::Suspend);
    assert_eq!(page.list_draft_texts(), [PROGRAM]);
}

#[test]
fn concurrent_tabs_fork_a_draft() {
    let mut first_tab = Page::with_text(PROGRAM);
    first_tab.send(Event::Suspend);
    let mut second_tab = first_tab.open_second_tab();
    second_tab.edit("return 2");
    second_tab.send(Event::Suspend);
    first_tab.edit("return 1");
    first_tab.send(Event::Suspend);
    assert_eq!(first_tab.list_draft_texts(), ["return 1", "return 2"]);
}

#[test]
fn full_storage_evicts_only_unedited_drafts() {
    let mut page = Page::open();
    page.edit("return 1");
    page.open_file("copy.tac", &format!("{PROGRAM}# {}", "x".repeat(500)));
    page.open_example("calls.ssa");
    page.host.profile.borrow_mut().items.retain(|key, _| key.starts_with("regscope.draft."));
    let size = page.host.profile.borrow().items.values().map(String::len).sum::<usize>();
    page.host.profile.borrow_mut().quota = Some(size + 50);
    page.edit("return 2");
    page.send(Event::Suspend);
    assert_eq!(page.list_draft_texts(), ["return 2", "return 1"]);
    assert!(!page.state.session.document.has_unsaved_edits);
}

#[test]
fn unsaved_edits_are_discarded_only_after_confirmation() {
    let mut page = Page::open();
    page.host.profile.borrow_mut().quota = Some(0);
    page.edit(PROGRAM);
    page.open_example("calls.ssa");
    assert_eq!(page.host.questions.len(), 1);
    assert_eq!(page.host.text, PROGRAM);
    assert!(page.state.session.document.has_unsaved_edits);

    page.host.confirm_result = true;
    page.open_example("calls.ssa");
    assert_eq!(page.state.session.document.name, "Calls");
    assert!(!page.state.session.document.has_unsaved_edits);
}

#[test]
fn draft_is_deleted_only_after_confirmation() {
    let mut page = Page::with_text(PROGRAM);
    page.open_example("calls.ssa");
    let (id, _) = drafts::list_drafts(&page.host).remove(0);
    page.send_and_wait(DocumentAction::DeleteDraft(id.clone()));
    assert_eq!(page.list_draft_texts(), [PROGRAM]);
    page.host.confirm_result = true;
    page.send_and_wait(DocumentAction::DeleteDraft(id));
    assert!(page.list_draft_texts().is_empty());
}

#[test]
fn draft_with_invalid_config_opens_and_missing_draft_falls_back() {
    let mut page = Page::open();
    let draft = r#"{"version":1,"name":"n","text":"return 1","setup":"?","saved":1,"edited":true}"#;
    page.host.set_item("regscope.draft.1", draft);
    page.host.set_item("regscope.latest", r#"{"version":1,"draft":"1"}"#);
    page.reload();
    assert_eq!(page.host.text, "return 1");
    page.host.remove_item("regscope.draft.1");
    page.host.set_item("regscope.latest", r#"{"version":1,"draft":"1"}"#);
    page.host.profile.borrow_mut().quota = Some(0);
    page.host.profile.borrow_mut().items.retain(|key, _| key == "regscope.latest");
    page.reload();
    assert_eq!(page.host.text, EXAMPLES[0].text);
}

#[test]
fn oversized_file_is_reported_and_keeps_document() {
    let mut page = Page::with_text(PROGRAM);
    let file = LoadedFile { name: "big.ll".to_owned(), text: Err(FileError::TooLarge) };
    page.send_and_wait(DocumentAction::OpenFile(file));
    assert!(page.get_notice().starts_with("Cannot open big.ll: "), "{}", page.get_notice());
    assert_eq!(page.host.text, PROGRAM);
}

#[test]
fn watched_file_keeps_its_step_when_it_changes() {
    let mut page = Page::launch(
        Rc::default(),
        LaunchOptions { is_watching: true, ..LaunchOptions::default() },
    );
    page.open_file("watched.tac", PROGRAM);
    page.send_and_wait(Navigation::ToStep(1));
    page.open_file("watched.tac", &PROGRAM.replace('*', "+"));
    assert_eq!(page.get_step(), 1);
    page.open_file("other.tac", PROGRAM);
    assert_eq!(page.get_step(), page.get_model().last_step());
}

#[test]
fn versions_of_watched_file_share_a_draft_until_it_is_edited() {
    let mut page = Page::launch(
        Rc::default(),
        LaunchOptions { is_watching: true, ..LaunchOptions::default() },
    );
    page.open_file("watched.tac", "return 1");
    page.open_file("watched.tac", "return 2");
    page.edit("return 3");
    page.open_file("watched.tac", "return 4");
    assert_eq!(page.list_draft_texts(), ["return 4", "return 3"]);
}

#[test]
fn deleted_watched_file_is_reported_until_recreated() {
    let mut page = Page::launch(
        Rc::default(),
        LaunchOptions { is_watching: true, ..LaunchOptions::default() },
    );
    for _ in 0..2 {
        page.send_and_wait(Event::WatchFailed(WatchError::Unreadable));
        assert!(page.state.get_persistent_error().unwrap().contains("deleted"));
        page.open_file("watched.tac", PROGRAM);
        assert_eq!(page.state.get_persistent_error(), None);
    }
}

#[test]
fn renamed_draft_keeps_its_name_in_every_tab() {
    let mut first_tab = Page::with_text(PROGRAM);
    let mut second_tab = first_tab.open_second_tab();
    let (id, _) = drafts::list_drafts(&first_tab.host).remove(0);
    for name in [" Homework ", " "] {
        first_tab
            .send_and_wait(DocumentAction::RenameDraft { id: id.clone(), name: name.to_owned() });
    }
    second_tab.edit("return 2");
    for page in [&mut first_tab, &mut second_tab] {
        page.reload();
        assert_eq!(page.state.session.document.name, "Homework");
    }
    assert_eq!(first_tab.list_draft_texts(), ["return 2"]);
}

#[test]
fn theme_survives_reload() {
    let mut page = Page::open();
    for theme in [Theme::Dark, Theme::System] {
        page.send_and_wait(UiAction::SetTheme(theme));
        page.reload();
        assert_eq!(page.state.ui.theme, theme);
    }
}
