//! Breakpoints, folds, the view filter and pins.

use regscope::app::state::comparison::ComparisonAction;
use regscope::app::state::debugger::{DebugAction, Direction, FoldAction, StopCondition};
use regscope::app::state::navigation::Navigation;
use regscope::app::state::source::EditorEvent;
use regscope::app::state::{Action, Timer};
use regscope::ir::PinnedLocation;
use regscope::pipeline::score::Score;
use regscope::pipeline::{Algorithm, Settings};
use regscope::trace::{Phase, StepEvent};

use super::PROGRAM;
use super::page::Page;

fn get_current_line(page: &Page) -> Option<u32> {
    page.get_model().replay.at(page.get_step()).line()
}

#[test]
fn breakpoint_stops_run_to_and_playback() {
    let mut page = Page::open();
    page.send_and_wait(EditorEvent::MarksChanged { breakpoints: vec![8], folds: Vec::new() });
    page.send_and_wait(Navigation::First);
    page.send_and_wait(DebugAction::RunTo(StopCondition::Breakpoint, Direction::Forward));
    assert_eq!(get_current_line(&page), Some(8));
    let first_stop = page.get_step();
    page.send_and_wait(DebugAction::RepeatRunTo(Direction::Forward));
    assert!(page.get_step() > first_stop);
    page.send_and_wait(DebugAction::RepeatRunTo(Direction::Backward));
    assert_eq!(page.get_step(), first_stop);

    page.send_and_wait(Navigation::ToPhase(Phase::Allocate));
    page.send_and_wait(Action::TogglePlayback);
    while page.expire_timer(Timer::Playback) {}
    assert_eq!(get_current_line(&page), Some(8));

    page.open_example("calls.ssa");
    assert!(page.state.debugger.breakpoints.is_empty());
}

#[test]
fn folds_toggle_and_are_cleared_in_compare_mode() {
    let mut page = Page::open_tour_example();
    for (action, expected_count) in [(FoldAction::All, 4), (FoldAction::Toggle(8), 3)] {
        page.send_and_wait(DebugAction::Fold(action));
        assert_eq!(page.state.debugger.view_filter.fold_count(), expected_count);
    }
    page.send_and_wait(ComparisonAction::Toggle);
    assert_eq!(page.state.debugger.view_filter.fold_count(), 0);
}

#[test]
fn visible_values_are_remapped_by_name_after_edit() {
    let mut page = Page::with_text(PROGRAM);
    page.send_and_wait(DebugAction::ToggleVisibleValue(page.get_model().find_value("d").unwrap()));
    page.edit(&format!("z = a + 1\nprint z\n{PROGRAM}"));
    let expected = page.get_model().find_value("d").unwrap();
    assert_eq!(page.state.debugger.view_filter.visible_values, [expected]);
}

#[test]
fn pin_edits_text_only_while_model_is_current() {
    let mut page = Page::open_tour_example();
    let text = page.host.text.clone();
    let value = page.get_model().find_value("%k").unwrap();
    page.send_and_wait(DebugAction::Pin(value, Some(PinnedLocation::Stack)));
    let location = page.get_model().replay.function().find_pinned_location(value);
    assert_eq!(location, Some(PinnedLocation::Stack));
    assert!(page.state.analysis.unpinned_score.is_some());
    page.send_and_wait(DebugAction::Pin(value, None));
    assert_eq!(page.host.text, text);

    page.type_text(PROGRAM);
    page.send_and_wait(DebugAction::Pin(value, Some(PinnedLocation::Stack)));
    assert_eq!(page.host.text, PROGRAM);
}

fn set_breakpoint(page: &mut Page, line: u32) {
    page.send_and_wait(EditorEvent::MarksChanged { breakpoints: vec![line], folds: Vec::new() });
}

#[test]
fn breakpoint_on_phi_stops_where_it_is_scanned_assigned_and_moved() {
    let mut page = Page::open();
    page.open_example("swap.ssa");
    let model = page.get_model();
    let value = model.find_value("%b").unwrap();
    let phi_index = page.host.text.lines().position(|line| line.contains("%b =w phi")).unwrap();
    set_breakpoint(&mut page, phi_index as u32 + 1);
    page.send_and_wait(Navigation::First);
    let mut phases = Vec::new();
    loop {
        page.send_and_wait(Action::TogglePlayback);
        while page.expire_timer(Timer::Playback) {}
        if page.get_step() == model.last_step() {
            break;
        }
        let step = model.replay.at(page.get_step());
        assert!(step.collect_involved_values().contains(&value));
        phases.push(step.phase());
    }
    for phase in [Phase::Intervals, Phase::Allocate, Phase::Resolve] {
        assert!(phases.contains(&phase), "{phase:?} is not in {phases:?}");
    }
}

#[test]
fn playback_stops_at_breakpoint_on_its_first_step() {
    let mut page = Page::with_text(PROGRAM);
    let replay = &page.get_model().replay;
    let is_scan = |&step: &usize| matches!(replay.step_event(step), StepEvent::InstScanned(_));
    let step = (1..replay.step_count()).find(is_scan).unwrap();
    set_breakpoint(&mut page, replay.at(step).line().unwrap());
    page.send_and_wait(Navigation::ToStep(step - 1));
    page.send_and_wait(Action::TogglePlayback);
    while page.expire_timer(Timer::Playback) {}
    assert_eq!((page.get_step(), page.state.ui.is_playing), (step, false));
}

#[test]
fn undoing_pin_removes_rejected_directive() {
    let mut page = Page::with_text(PROGRAM);
    page.send_and_wait(Action::Configure(Settings::new(Algorithm::LinearScan, 4)));
    let model = page.get_model();
    let [c, d, e] = ["c", "d", "e"].map(|name| model.find_value(name).unwrap());
    let register = model.replay.compiled().machine.find_register("r3").unwrap();
    page.send_and_wait(DebugAction::Pin(e, Some(PinnedLocation::Stack)));
    let expected = page.host.text.clone();
    page.send_and_wait(DebugAction::Pin(c, Some(PinnedLocation::Register(register))));
    page.send_and_wait(DebugAction::Pin(d, Some(PinnedLocation::Stack)));
    page.send_and_wait(DebugAction::Pin(d, None));
    assert_eq!(page.state.analysis.rejected_pin_line, None);

    page.send_and_wait(Action::Configure(Settings::new(Algorithm::LinearScan, 3)));
    assert!(page.state.analysis.is_outdated);
    page.send_and_wait(DebugAction::UndoPin);
    assert_eq!(page.host.text, expected);
    assert!(!page.state.analysis.is_outdated);

    page.edit("# pin: e stack\nc = = a\n");
    assert_eq!(page.state.analysis.rejected_pin_line, None);
}

#[test]
fn pinned_and_unpinned_intervals_have_one_cost_function() {
    let mut page = Page::with_text("# pin: A stack\nA [1, 9)\nB [2, 8)\nC [3, 7)\n");
    page.send_and_wait(Action::Configure(Settings::new(Algorithm::Poletto, 2)));
    let pinned_score = Score::new(page.get_model().replay.compiled(), None);
    assert_eq!((page.state.analysis.unpinned_score.unwrap().cost, pinned_score.cost), (1, 1));
}

#[test]
fn search_returns_definition_line_of_value() {
    // The interval of %v starts in @use, which precedes its definition.
    let page = Page::with_text(
        "function w $f(w %n) {\n@start\njmp @def\n@use\n%p =w phi @def %n\n%vv =w add %v, %p\n\
         ret %vv\n@def\n%v =w add %n, 1\njmp @use\n}\n",
    );
    let cache = page.state.debugger.cache.as_ref().unwrap();
    for (query, expected_line) in [("v", 9), ("%p", 5), ("%n", 1)] {
        assert_eq!(cache.search(query)[0].line, expected_line, "{query}");
    }
}
