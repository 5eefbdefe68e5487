//! Long texts in the database, and the migration of version 1 drafts.

use std::cell::RefCell;
use std::rc::Rc;

use regscope::app::state::document::DocumentAction;
use regscope::app::state::history::LaunchOptions;
use regscope::app::state::{Event, Timer, drafts};
use serde_json::{Value as Json, json};

use super::PROGRAM;
use super::host::Profile;
use super::page::Page;

/// More than a record holds while the database is being written.
const LARGE_LENGTH: usize = 600 << 10;
const MEDIUM_LENGTH: usize = 20 << 10;

fn build_text(length: usize) -> String {
    format!("{PROGRAM}# π 😀 {}\n", "x".repeat(length))
}

fn get_storage_size(page: &Page) -> usize {
    page.host.profile.borrow().items.values().map(String::len).sum()
}

#[test]
fn edit_of_large_file_is_saved_without_writing_the_database() {
    let text = build_text(LARGE_LENGTH);
    let mut page = Page::with_text(&text);
    let texts = page.host.profile.borrow().texts.clone();
    for edited_text in [format!("{text}# one\n"), format!("{text}# two\n")] {
        page.type_text(&edited_text);
        page.reload();
        assert!(page.host.text == edited_text && page.list_draft_texts() == [edited_text]);
    }
    assert!(page.host.profile.borrow().texts == texts);
    assert!(get_storage_size(&page) < 4000);
}

#[test]
fn preserves_edits_during_committed_or_aborted_database_write() {
    for should_commit in [false, true] {
        let mut text = build_text(MEDIUM_LENGTH);
        let mut page = Page::with_text(&text);
        for index in 0..110 {
            text += &format!("# {index}\n");
            page.type_text(&text);
            page.expire_timer(Timer::Save);
            assert!(!page.state.has_unsaved_work());
        }
        while should_commit && page.run_database_effect() {}
        assert_eq!(page.host.profile.borrow().texts.len(), 1 + usize::from(should_commit));
        page.reload();
        assert!(page.host.text == text);
    }
}

#[test]
fn large_paste_is_unsaved_until_the_database_commits() {
    let mut page = Page::with_text(PROGRAM);
    page.type_text(&build_text(LARGE_LENGTH));
    page.send(Event::Suspend);
    assert!(page.state.has_unsaved_work() && page.state.get_persistent_error().is_none());
    assert_eq!(page.list_draft_texts(), [PROGRAM]);
    page.wait_until_idle();
    assert!(!page.state.has_unsaved_work());
    assert!(page.list_draft_texts() == [build_text(LARGE_LENGTH)]);
}

#[test]
fn full_database_falls_back_to_storage_and_then_reports() {
    let text = build_text(LARGE_LENGTH);
    let mut page = Page::open();
    page.host.profile.borrow_mut().is_database_full = true;
    page.open_file("large.tac", &text);
    page.reload();
    assert!(page.host.text == text);

    page.host.profile.borrow_mut().quota = Some(1000);
    page.open_file("other.tac", &text);
    assert!(page.get_notice().contains("a reload will close it"), "{}", page.get_notice());
    page.edit(&format!("{text}#"));
    page.expire_timer(Timer::Save);
    assert!(page.state.get_persistent_error().unwrap().contains("no room"));
}

#[test]
fn missing_text_is_reported() {
    let mut page = Page::with_text(&build_text(MEDIUM_LENGTH));
    page.host.profile.borrow_mut().texts.clear();
    page.reload();
    assert!(page.get_notice().starts_with("Cannot open test.txt: "), "{}", page.get_notice());
}

#[test]
fn deleted_draft_frees_its_text_and_another_tab_writes_it_again() {
    let text = build_text(MEDIUM_LENGTH);
    let mut page = Page::with_text(&text);
    let mut other_page = page.open_second_tab();
    page.open_example("calls.ssa");
    page.host.profile.borrow_mut().clock += 3_600_000;
    page.host.confirm_result = true;
    let (id, _) = drafts::list_drafts(&page.host).remove(0);
    page.send_and_wait(DocumentAction::DeleteDraft(id));
    assert!(page.host.profile.borrow().texts.is_empty());

    other_page.type_text(&format!("{text}#"));
    other_page.reload();
    assert!(other_page.list_draft_texts() == [format!("{text}#")]);
}

#[test]
fn interrupted_migration_preserves_all_drafts() {
    let texts = [build_text(MEDIUM_LENGTH + 1), build_text(MEDIUM_LENGTH), PROGRAM.to_owned()];
    for effect_count in 0..6 {
        let mut profile = Profile { clock: 100, ..Profile::default() };
        for (index, text) in texts.iter().enumerate() {
            let draft = json!({
                "version": 1, "name": "n", "text": text, "setup": "", "saved": 9 - index, "edited": true
            });
            profile.items.insert(format!("regscope.draft.{index}"), draft.to_string());
        }
        profile.items.insert("regscope.latest".into(), r#"{"version":1,"draft":"1"}"#.into());
        let profile = Rc::new(RefCell::new(profile));
        let mut interrupted_page = Page::launch(Rc::clone(&profile), LaunchOptions::default());
        for _ in 0..effect_count {
            interrupted_page.run_database_effect();
        }
        assert!(interrupted_page.list_draft_texts() == texts);

        profile.borrow_mut().clock += 3_600_000;
        let page = Page::open_url(profile, "");
        assert!(page.list_draft_texts() == texts && page.host.text == texts[1]);
        let drafts = drafts::list_drafts(&page.host);
        assert!(drafts[..2].iter().all(|(_, draft)| draft.page.text.as_stored().is_some()));
    }
}

#[test]
fn version_1_profiles_round_trip() {
    let fixtures: Json =
        serde_json::from_str(include_str!("../../fixtures/v1/drafts.json")).unwrap();
    for fixture in fixtures.as_array().unwrap() {
        let items = serde_json::from_value(fixture["storage"].clone()).unwrap();
        let profile = Profile { items, ..Profile::default() };
        let original_draft: Json =
            serde_json::from_str(profile.items.values().next().unwrap()).unwrap();
        let mut page = Page::open_url(Rc::new(RefCell::new(profile)), "");
        page.reload();
        assert_eq!(page.host.text, fixture["text"]);
        assert_eq!(page.state.session.mode.is_answer(), original_draft["answer"] != "");
        let stats = page.get_model().stats.to_string().replace(", ", " · ");
        assert_eq!(stats, fixture["shown"]["stats"]);

        let saved_state = drafts::list_drafts(&page.host).remove(0).1.page.state;
        assert_eq!(page.list_draft_texts(), [original_draft["text"].as_str().unwrap()]);
        assert_eq!(
            json!([saved_state.name, saved_state.config, saved_state.answer]),
            json!([original_draft["name"], original_draft["setup"], original_draft["answer"]])
        );
    }
}
