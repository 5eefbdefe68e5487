//! Sharing links, and opening them.

use std::rc::Rc;

use regscope::app::examples::EXAMPLES;
use regscope::app::state::answer::AnswerAction;
use regscope::app::state::comparison::ComparisonAction;
use regscope::app::state::navigation::Navigation;
use regscope::app::state::run::RunAction;
use regscope::app::state::ui::ShareStatus;
use regscope::app::state::{Action, Event};
use regscope::replay::Selection;
use regscope::scene::flow;

use super::PROGRAM;
use super::page::Page;

#[test]
fn link_restores_text_settings_view_step_and_selection() {
    let mut page = Page::open_tour_example();
    page.send_and_wait(Action::Configure(page.state.session.settings.with_registers(2)));
    page.send_and_wait(Navigation::NextEvent);
    page.send_and_wait(Action::ShowView(&flow::VIEW));
    page.send_and_wait(Action::Select(Selection::Value(
        page.get_model().find_value("%k").unwrap(),
    )));
    let other = page.share_to_new_profile();
    let [actual, expected] = [&other, &page].map(|page| {
        let session = &page.state.session;
        let position = (session.view, session.step, session.selection);
        (&page.host.text, &page.fragment, &session.document.name, session.settings, position)
    });
    assert_eq!(actual, expected);
}

#[test]
fn link_restores_compare_and_run_modes() {
    let mut page = Page::open();
    page.send_and_wait(ComparisonAction::Toggle);
    let other = page.share_to_new_profile();
    assert_eq!(other.state.session.mode.baseline(), page.state.session.mode.baseline());
    assert!(other.state.analysis.comparison.baseline_model().is_some());
    page.send_and_wait(RunAction::Start);
    assert!(page.share_to_new_profile().state.session.mode.is_run());
}

#[test]
fn share_status_and_fragment_last_until_a_change() {
    let mut page = Page::open();
    page.send_and_wait(Action::Share);
    page.send_and_wait(Action::Hover(None));
    assert_eq!(page.state.ui.share_status, Some(ShareStatus::Copied));
    assert!(page.fragment.starts_with("#v2."));
    page.send_and_wait(Navigation::Back);
    assert_eq!((page.state.ui.share_status, page.fragment.as_str()), (None, ""));
    page.send_and_wait(Action::Share);
    page.edit(PROGRAM);
    assert_eq!(page.fragment, "");
}

#[test]
fn link_does_not_overwrite_open_draft() {
    let mut page = Page::open();
    page.type_text(PROGRAM);
    page.follow_link("#v1.registers: 4\n\nreturn 1");
    page.send(Event::Suspend);
    assert_eq!(page.list_draft_texts(), ["return 1", PROGRAM]);
}

#[test]
fn invalid_link_is_reported_and_opens_latest_document() {
    let oversized_link = format!("#v1.{}", "x".repeat(1_000_001));
    let cases = [
        ("#v1.no blank line", "damaged"),
        ("#anchor", "damaged"),
        ("#v2.abc", "damaged"),
        (r#"#v2.{"text":{"key":"0","edits":[]}}"#, "damaged"),
        ("#v3.abc", "newer regscope"),
        ("#v1.registers: 0\n\nreturn 1", "from 1 to 32"),
        (&oversized_link, "more text than a link may"),
    ];
    for (fragment, expected) in cases {
        let page = Page::open_url(Rc::default(), fragment);
        assert!(page.get_notice().contains(expected), "{}", page.get_notice());
        assert_eq!(page.host.text, EXAMPLES[0].text);
    }
}

#[test]
fn oversized_text_is_not_shared() {
    let mut page = Page::open();
    page.type_text(&" ".repeat(1_000_000));
    page.send(Action::Share);
    assert!(page.get_notice().contains("too large for a link"));
    assert_eq!(page.fragment, "");
}

#[test]
fn link_omits_defaults_and_hidden_state() {
    let mut page = Page::with_text(PROGRAM);
    page.send_and_wait(AnswerAction::Edit("a = r0".to_owned()));
    page.send_and_wait(AnswerAction::Toggle);
    page.send_and_wait(Action::Share);
    let json: serde_json::Value = serde_json::from_str(&page.fragment["#v2.".len()..]).unwrap();
    assert_eq!(Vec::from_iter(json.as_object().unwrap().keys()), ["name", "setup", "text"]);

    page.open_file("dump", include_str!("../../import/dump/samples/graal.cfg"));
    page.send_and_wait(Action::Share);
    assert!(page.fragment.contains("dump_text") && !page.fragment.contains("test.txt"));
}

#[test]
fn link_does_not_overwrite_saved_answer() {
    let mut page = Page::with_text(PROGRAM);
    page.send_and_wait(Action::Share);
    let link = page.fragment.clone();
    page.send_and_wait(AnswerAction::Edit("a = r0".to_owned()));
    page.follow_link(&link);
    assert_eq!(&*page.state.session.answer, "");
    let drafts = regscope::app::state::drafts::list_drafts(&page.host);
    assert_eq!(&*drafts[1].1.page.state.answer, "a = r0");
}

#[test]
fn link_with_unknown_keys_or_outdated_indexes_opens() {
    let members = [
        r#""added_later":1"#,
        r#""selection":{"value":99}"#,
        r#""selection":{"slot":99}"#,
        r#""selection":{"register":{"index":200,"alias":9}}"#,
        r#""faults":[{"SetRegister":{"operand":0,"register":{"index":200,"alias":9}}}]"#,
        r#""mode":{"exercise":{"prediction":{"step":999}}}"#,
        r#""mode":{"exercise":{"coloring":{"actions":[{"push":99}]}}}"#,
        r#""lesson":{"source":{"course":"Removed"},"page":99}"#,
        r#""debugger":{"marks":{"breakpoints":[0,99],"folds":[[3,1],[1,99]]}}"#,
    ];
    for member in members {
        let link = format!(r#"#v2.{{"setup":"algorithm: irc","text":{PROGRAM:?},{member}}}"#);
        let page = Page::open_url(Rc::default(), &link);
        assert_eq!(page.host.text, PROGRAM, "{member}");
        assert!(page.get_model().replay.recording.verdict.is_ok(), "{member}");
        assert!(
            page.state.session.selection.is_none() && page.state.debugger.breakpoints.is_empty()
        );
    }
}
