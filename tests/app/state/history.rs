//! Reloading, Back, several tabs, and embedded pages.

use std::rc::Rc;

use regscope::app::state::history::{LaunchOptions, Location};
use regscope::app::state::navigation::Navigation;
use regscope::app::state::{Action, Event, Timer};

use super::PROGRAM;
use super::page::Page;

const LINK: &str = "#v1.registers: 4\n\nreturn 1";

fn set_register_count(page: &mut Page, count: u8) {
    page.send_and_wait(Action::Configure(page.state.session.settings.with_registers(count)));
}

#[test]
fn setting_in_another_tab_does_not_overwrite_newer_text() {
    let mut first_tab = Page::with_text(PROGRAM);
    let mut second_tab = first_tab.open_second_tab();
    first_tab.edit("return 1");
    first_tab.expire_timer(Timer::Save);
    set_register_count(&mut second_tab, 5);
    second_tab.expire_timer(Timer::Save);
    assert_eq!(first_tab.open_second_tab().host.text, "return 1");

    first_tab.reload();
    second_tab.reload();
    assert_eq!(
        (first_tab.host.text.as_str(), first_tab.state.session.settings.registers),
        ("return 1", 3)
    );
    assert_eq!(
        (second_tab.host.text.as_str(), second_tab.state.session.settings.registers),
        (PROGRAM, 5)
    );
    assert_eq!(first_tab.list_draft_texts(), ["return 1"]);
}

#[test]
fn change_after_sharing_or_opening_a_link_survives_reload() {
    let mut sender = Page::open();
    let receiver = sender.share_to_new_profile();
    for mut page in [sender, receiver] {
        set_register_count(&mut page, 5);
        page.reload();
        assert_eq!(page.get_model().register_count(), 5);
    }
}

#[test]
fn back_from_a_link_restores_an_unsaved_edit() {
    let mut page = Page::open();
    page.type_text(PROGRAM);
    page.follow_link(LINK);
    page.reload();
    assert_eq!((page.host.text.as_str(), page.fragment.as_str()), ("return 1", LINK));
    page.go_back();
    assert_eq!((page.host.text.as_str(), page.get_model().register_count()), (PROGRAM, 3));
}

#[test]
fn history_entries_are_bounded_and_an_evicted_tab_still_reloads() {
    let mut page = Page::open();
    page.open_example("calls.ssa");
    let expected = page.host.text.clone();
    for _ in 0..25 {
        Page::open_url(Rc::clone(&page.host.profile), LINK);
    }
    assert_eq!(page.host.profile.borrow().items.len(), 20 + page.list_draft_texts().len());
    page.reload();
    assert_eq!(page.host.text, expected);
}

#[test]
fn embedded_page_writes_only_url_fragment() {
    let mut page = Page::with_text(PROGRAM);
    page.send(Event::Suspend);
    let expected = page.host.profile.borrow().items.clone();
    let location = Location { fragment: LINK.to_owned(), entry_id: None };
    let launch = LaunchOptions { location, is_embedded: true, ..LaunchOptions::default() };
    let mut embedded_page = Page::launch(Rc::clone(&page.host.profile), launch);
    embedded_page.edit("x = 2\nreturn x");
    embedded_page.send_and_wait(Navigation::First);
    embedded_page.expire_timer(Timer::Save);
    embedded_page.send(Event::Suspend);
    assert_eq!(page.host.profile.borrow().items, expected);

    let opened_page = Page::open_url(Rc::default(), &embedded_page.fragment);
    assert_eq!((opened_page.host.text.as_str(), opened_page.get_step()), ("x = 2\nreturn x", 0));
}
