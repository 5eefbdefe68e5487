//! An export shows what the page does.

use regscope::app::state::answer::AnswerAction;
use regscope::app::state::comparison::ComparisonAction;
use regscope::app::state::exercise::ExerciseAction;
use regscope::app::state::export::{self, ExportFormat};
use regscope::app::state::navigation::Navigation;
use regscope::app::state::run::RunAction;
use regscope::app::state::session::Mode;
use regscope::app::state::ui::{Menu, UiAction};
use regscope::app::state::{Action, FileContent};
use regscope::app::teaching::manual_coloring::ColoringAction;
use regscope::replay::Selection;
use regscope::scene::{interference, output};

use super::page::Page;

fn open_example(file: &str) -> Page {
    let mut page = Page::open();
    page.open_example(file);
    page
}

fn export_text(page: &mut Page, format: ExportFormat) -> String {
    page.send_and_wait(Action::Export(format));
    match page.downloads.pop() {
        Some((_, FileContent::Text(text))) => text,
        _ => panic!("expected a text file for {format:?}"),
    }
}

/// Asserts that the handout consists of the SVG exports of `step_count` steps from the current one.
fn assert_handout_matches_page(page: &mut Page, handout: &str, step_count: usize) {
    let mut figures = String::new();
    for _ in 0..step_count {
        figures += &export_text(page, ExportFormat::Svg);
        page.send_and_wait(Navigation::Forward);
    }
    assert_eq!(handout.matches("<svg ").count(), step_count);
    assert!(handout.contains(&figures));
}

fn assert_contains(svg: &str, expected_parts: &[&str]) {
    for expected in expected_parts {
        assert!(svg.contains(expected), "`{expected}` is not in: {svg}");
    }
}

#[test]
fn incomplete_answer_exports_no_solution() {
    let mut page = open_example("square.graph");
    page.send_and_wait(AnswerAction::Toggle);
    for format in [ExportFormat::Listing, ExportFormat::Json, ExportFormat::Handout] {
        assert!(!export::list_formats(&page.state).contains(&format));
        page.send_and_wait(Action::Export(format));
        assert!(page.downloads.is_empty() && page.get_notice().contains("nothing to export"));
    }
    page.send_and_wait(AnswerAction::Edit("a, c = r1\nb, d = r0\n".to_owned()));
    assert_contains(&export_text(&mut page, ExportFormat::Listing), &["a: r1"]);
}

#[test]
fn handout_range_belongs_to_current_example() {
    let mut page = open_example("tour.ssa");
    page.send_and_wait(UiAction::SetHandoutRange([50, 55]));
    page.open_example("poletto.intervals");
    page.send_and_wait(UiAction::ToggleMenu(Menu::Export));
    let handout = export_text(&mut page, ExportFormat::Handout);
    let replay = &page.get_model().replay;
    let steps = replay.phase_steps(replay.step_event(page.get_step()).phase());
    page.send_and_wait(Navigation::ToStep(steps.start));
    assert_handout_matches_page(&mut page, &handout, steps.len());
}

#[test]
fn handout_of_comparison_has_both_sides() {
    let mut page = open_example("straight-line.ssa");
    page.send_and_wait(ComparisonAction::Toggle);
    page.send_and_wait(UiAction::SetHandoutRange([12, 14]));
    let handout = export_text(&mut page, ExportFormat::Handout);
    assert_contains(&handout, &[">A: ", ">B: ", ">A. Step ", ">B. Step 12 "]);
    page.send_and_wait(Navigation::ToStep(11));
    assert_handout_matches_page(&mut page, &handout, 3);
}

#[test]
fn handout_of_run_has_its_steps_and_keeps_position() {
    let get_run = |page: &Page| match &page.state.session.mode {
        Mode::Run(run) => run.report().unwrap().clone(),
        _ => panic!("expected a run"),
    };
    let mut page = open_example("list.ssa");
    page.send_and_wait(RunAction::Start);
    page.send_and_wait(Navigation::NextEvent);
    let first_collection = get_run(&page).steps;
    page.send_and_wait(Navigation::First);

    page.send_and_wait(UiAction::SetHandoutRange([0, first_collection as usize]));
    let handout = export_text(&mut page, ExportFormat::Handout);
    page.send_and_wait(Navigation::NextEvent);
    assert_eq!(get_run(&page).steps, first_collection);
    page.send_and_wait(Navigation::First);
    // The collection has three stages.
    assert_handout_matches_page(&mut page, &handout, first_collection as usize + 3);

    page.send_and_wait(UiAction::ToggleMenu(Menu::Export));
    let handout = export_text(&mut page, ExportFormat::Handout);
    assert_eq!(handout.matches("<title>The function returns").count(), 1);
}

#[test]
fn figure_shows_manual_coloring() {
    let mut page = open_example("square.graph");
    page.send_and_wait(ExerciseAction::StartColoring);
    page.send_and_wait(ExerciseAction::Color(ColoringAction::Push(0)));
    let svg = export_text(&mut page, ExportFormat::Svg);
    assert_contains(&svg, &["Stack, from the top: a<", interference::MANUAL_LEGEND[2].label]);
    assert!(!svg.contains(">Step "));
}

#[test]
fn figure_shows_legend_table_and_selection() {
    let mut page = open_example("straight-line.ssa");
    let model = page.get_model();
    let step = model.replay.at(model.replay.find_step(&"evict".parse().unwrap()).unwrap());
    page.send_and_wait(Navigation::ToStep(step.step));
    let svg = export_text(&mut page, ExportFormat::Svg);
    assert_contains(&svg, step.explain().table.unwrap().headings);
    assert_contains(&svg, &[">chosen<", (page.state.get_effective_view().legend)(&step)[0].label]);

    page.send_and_wait(Action::Select(Selection::Value(model.find_value("%x3").unwrap())));
    let extract_view_markup = |svg: &str| {
        svg.lines().skip(4).take_while(|line| !line.contains(">function ")).collect::<String>()
    };
    assert_ne!(
        extract_view_markup(&export_text(&mut page, ExportFormat::Svg)),
        extract_view_markup(&svg)
    );

    page.send_and_wait(UiAction::ToggleTable);
    assert_contains(&export_text(&mut page, ExportFormat::Svg), &[">Where it is, by lines<"]);
}

#[test]
fn figure_of_output_keeps_indentation() {
    let mut page = open_example("straight-line.ssa");
    page.send_and_wait(Action::ShowView(&output::VIEW));
    let svg = export_text(&mut page, ExportFormat::Svg);
    let store = svg.lines().find(|line| line.contains("= store ")).unwrap();
    assert_contains(store, &["white-space:pre", ">    [sc0] = store "]);
    assert_contains(&svg, &["inserted by the allocator"]);
}
