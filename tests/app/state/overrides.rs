//! "Choose otherwise".

use regscope::app::state::Action;
use regscope::app::state::navigation::Navigation;
use regscope::app::state::overrides::OverrideAction;
use regscope::app::state::run::RunAction;
use regscope::app::state::session::Mode;
use regscope::pipeline::Algorithm;
use regscope::trace::{Override, OverrideChoice};

use super::page::Page;

/// Goes to the first eviction of the tour, and evicts `%k` instead of `%b`.
fn override_eviction(page: &mut Page) -> Override {
    let model = page.get_model();
    let step = model.replay.find_step(&"evict %b".parse().unwrap()).unwrap();
    page.send_and_wait(Navigation::ToStep(step));
    let choice = OverrideChoice::Spill(model.find_value("%k").unwrap());
    let alternatives = model.replay.at(step).list_alternatives();
    let entry = alternatives.into_iter().find(|entry| entry.choice == choice).unwrap();
    page.send_and_wait(OverrideAction::Add(entry));
    assert_eq!(page.get_step(), step);
    entry
}

#[test]
fn override_keeps_step_and_text_and_can_be_undone() {
    let mut page = Page::open_tour_example();
    let (text, original_model) = (page.host.text.clone(), page.get_model());
    let entry = override_eviction(&mut page);
    let step = page.get_step();
    assert_eq!(page.get_step_title(), "Your choice: spill %k");
    assert_eq!(page.host.text, text);
    let model = page.get_model();
    let scores = model.replay.recording.override_scores.unwrap();
    assert_eq!(
        (scores.original.stats, scores.overridden.stats),
        (original_model.stats, model.stats)
    );
    assert_ne!(model.stats, original_model.stats);

    page.send_and_wait(Action::ClearFaults);
    page.reload();
    assert!(page.get_model().replay.recording == model.replay.recording);
    page.send_and_wait(Navigation::Last);
    page.send_and_wait(OverrideAction::Undo(entry.decision));
    assert_eq!(page.get_step(), step);
    assert!(page.get_model().replay.recording == original_model.replay.recording);
}

#[test]
fn earlier_override_drops_later_ones() {
    let mut page = Page::open_tour_example();
    override_eviction(&mut page);
    let model = page.get_model();
    let find_alternative = |step| model.replay.at(step).list_alternatives().pop();
    let entry = (0..page.get_step()).find_map(find_alternative).unwrap();
    page.send_and_wait(OverrideAction::Add(entry));
    assert_eq!(page.state.session.overrides, [entry]);
}

#[test]
fn overrides_are_dropped_when_they_no_longer_apply() {
    let mut page = Page::open_tour_example();
    let entry = override_eviction(&mut page);
    let invalid_entry = Override { decision: entry.decision + 1, ..entry };
    page.send_and_wait(OverrideAction::Add(invalid_entry));
    assert_eq!(page.state.session.overrides, [entry]);
    assert!(page.get_notice().contains("no longer applies"));

    page.edit(&page.host.text.replace("mul %n, 3", "mul %n, 4"));
    assert_eq!(page.state.session.overrides, []);
    override_eviction(&mut page);
    let settings = page.state.session.settings.with_algorithm(Algorithm::Belady);
    page.send_and_wait(Action::Configure(settings));
    assert_eq!(page.get_model().replay.recording.override_scores, None);
}

#[test]
fn run_executes_overridden_allocation() {
    let count_executed_lines = |page: &mut Page| {
        page.send_and_wait(RunAction::Start);
        page.send_and_wait(Navigation::Last);
        let Mode::Run(run) = &page.state.session.mode else { panic!("expected a run") };
        run.report().unwrap().steps
    };
    let mut page = Page::open_tour_example();
    override_eviction(&mut page);
    assert_ne!(
        count_executed_lines(&mut page),
        count_executed_lines(&mut Page::open_tour_example())
    );
}
