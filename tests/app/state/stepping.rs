//! Navigation, playback, selection and export in the default mode.

use regscope::app::state::export::ExportFormat;
use regscope::app::state::navigation::Navigation;
use regscope::app::state::source::EditorEvent;
use regscope::app::state::ui::{Menu, UiAction};
use regscope::app::state::{Action, EditorCommand, FileContent, Timer};
use regscope::replay::Selection;
use regscope::trace::{Phase, StepEvent};

use super::page::Page;

#[test]
fn navigation_stays_within_steps() {
    let mut page = Page::open();
    let model = page.get_model();
    let last_step = model.last_step();
    let first_spill = model.replay.spill_steps[0];
    let cases = [
        (Navigation::Forward, last_step),
        (Navigation::Back, last_step - 1),
        (Navigation::NextEvent, first_spill),
        (Navigation::First, 0),
        (Navigation::Back, 0),
        (Navigation::ToStep(usize::MAX), last_step),
    ];
    for (navigation, expected) in cases {
        page.send_and_wait(navigation);
        assert_eq!(page.get_step(), expected, "{navigation:?}");
    }
}

#[test]
fn step_reveals_its_line_and_changes_only_the_session() {
    let mut page = Page::open();
    page.send_and_wait(Navigation::First);
    let analysis = page.state.analysis.clone();
    let debugger = page.state.debugger.clone();
    let ui = page.state.ui.clone();
    page.requests.clear();
    page.editor_commands.clear();
    page.send_and_wait(Navigation::NextEvent);
    let line = page.get_model().replay.at(page.get_step()).line().unwrap();
    assert_eq!(page.editor_commands, [EditorCommand::RevealLine(line)]);
    assert!(page.requests.is_empty());
    assert!(page.state.analysis == analysis && page.state.debugger == debugger);
    assert!(page.state.ui == ui);
}

#[test]
fn playback_restarts_at_end_and_plays_every_step() {
    let mut page = Page::open();
    page.send_and_wait(Action::TogglePlayback);
    let mut steps = Vec::new();
    while page.state.ui.is_playing {
        steps.push(page.get_step());
        assert!(page.expire_timer(Timer::Playback));
    }
    let model = page.get_model();
    let expected = (0..=model.last_step()).filter(|&step| !model.replay.is_trivial(step));
    assert_eq!(steps, Vec::from_iter(expected));
    assert!(!page.expire_timer(Timer::Playback));
}

#[test]
fn navigation_pauses_playback() {
    let mut page = Page::open();
    page.send_and_wait(Action::TogglePlayback);
    page.send_and_wait(Navigation::Forward);
    page.expire_timer(Timer::Playback);
    assert_eq!(page.get_step(), 1);
    assert!(!page.state.ui.is_playing);
}

#[test]
fn hovered_name_is_highlighted_until_pointer_leaves() {
    let mut page = Page::open_tour_example();
    for name in ["%k", ""] {
        page.send_and_wait(EditorEvent::NameHovered { name: name.to_owned(), line: 4 });
        assert_eq!(page.state.focus(), page.get_model().find_value(name).map(Selection::Value));
        let expected =
            EditorCommand::HighlightName { name: name.to_owned(), first_line: 1, last_line: 20 };
        assert_eq!(page.editor_commands.last(), Some(&expected));
    }
}

#[test]
fn dismiss_closes_menu_then_selection_then_presentation() {
    let mut page = Page::open_tour_example();
    page.send_and_wait(UiAction::TogglePresenting);
    page.send_and_wait(Navigation::Back);
    assert_eq!(page.get_step(), page.get_model().last_step() - 1);
    page.send_and_wait(Action::Select(Selection::Value(
        page.get_model().find_value("%k").unwrap(),
    )));
    page.send_and_wait(UiAction::ToggleMenu(Menu::Help));
    for expected in [[false, true, true], [false, false, true], [false; 3], [false; 3]] {
        page.send_and_wait(UiAction::Dismiss);
        let ui = &page.state.ui;
        let has_selection = page.state.session.selection.is_some();
        assert_eq!([ui.menu.is_some(), has_selection, ui.is_presenting], expected);
    }
}

#[test]
fn exports_each_format() {
    let mut page = Page::open_tour_example();
    page.send_and_wait(Navigation::ToStep(4));
    page.send_and_wait(UiAction::SetHandoutRange([2, 4]));
    let cases = [
        (ExportFormat::Svg, "pick-5.svg", "<svg ", 1),
        (ExportFormat::Handout, "pick-handout.html", "<svg ", 3),
        (ExportFormat::Listing, "pick-allocated.txt", "[ptr0] = store r0", 1),
        (ExportFormat::Json, "pick.json", "\"version\": 1", 1),
        (ExportFormat::Text, "A first look", "function p $pick", 1),
    ];
    for (format, expected_name, pattern, expected_count) in cases {
        page.send_and_wait(Action::Export(format));
        let Some((name, FileContent::Text(text))) = page.downloads.pop() else {
            panic!("{format:?} produced no text")
        };
        assert_eq!((&*name, text.matches(pattern).count()), (expected_name, expected_count));
    }
    page.send_and_wait(Action::Export(ExportFormat::Png));
    assert!(matches!(&page.downloads[..], [(name, FileContent::Png(_))] if name == "pick-5.png"));
}

#[test]
fn advance_from_last_step_wraps_to_first() {
    let mut page = Page::open();
    let last_step = page.get_model().last_step();
    page.send_and_wait(Navigation::Forward);
    assert_eq!(page.get_step(), last_step);
    page.send_and_wait(Navigation::ForwardWrapping);
    assert_eq!(page.get_step(), 0);
    page.send_and_wait(Navigation::ForwardWrapping);
    assert_eq!(page.get_step(), 1);
}

#[test]
fn block_navigation_skips_instruction_steps_of_liveness() {
    let mut page = Page::open();
    let model = page.get_model();
    let mut expected_steps = Vec::from_iter(model.replay.phase_steps(Phase::Liveness));
    expected_steps
        .retain(|&step| !matches!(model.replay.step_event(step), StepEvent::InstVisited(_)));
    page.send_and_wait(Navigation::First);
    for &step in &expected_steps {
        page.send_and_wait(Navigation::NextBlock);
        assert_eq!(page.get_step(), step);
    }
    for &step in expected_steps.iter().rev().skip(1).chain(&[0]) {
        page.send_and_wait(Navigation::PreviousBlock);
        assert_eq!(page.get_step(), step);
    }
}
