//! The columns view: which columns it shows, blocked registers, overflow markers and folds.

use regscope::replay::{LocationState, Selection};
use regscope::scene::columns::{self, Chart};
use regscope::scene::figure::{Figure, ViewOptions};
use regscope::scene::view_filter::ViewFilter;
use regscope::scene::{
    Color, DrawRequest, InsertedRowFilter, LayoutOverrides, Scene, Shape, ViewCache, ViewModel,
};
use regscope::target::Target;
use regscope::trace::Phase;

use super::legibility::{HISTOGRAM, build_machine_settings, generate_interpreter};
use crate::common::{
    assert_finite_coordinates, build_replay, build_request, choose_selection, for_each_replay,
    replay_example,
};

fn has_text(scene: &Scene, expected: &str) -> bool {
    scene.texts().any(|text| text.text == expected)
}

#[test]
fn draws_columns_at_every_step_and_size() {
    for_each_replay(12, |replay| {
        let (chart, mut focus) = (Chart::new(replay), None);
        for step in 0..replay.step_count() {
            let state = replay.at(step);
            let line = f64::from(state.line().unwrap_or(replay.function().span.line));
            let (width, height, top_row) = match step % 5 {
                0 => (321.0, 40.0, line),
                1 => (1920.0, 1080.0, 0.0),
                2 => (900.0, 600.0, f64::from(replay.function().last_line) + 30.0),
                _ => (900.0, 600.0, (line - 10.5).max(0.0)),
            };
            let mut request = build_request(width, height);
            request.source.top_row = top_row;
            request.source.inserted_rows =
                [InsertedRowFilter::All, InsertedRowFilter::Inputs][step % 2];
            request.source.jump_gutter_right = Some(70.0);
            request.focus = focus;
            let scene = chart.draw(&state, &request);
            assert!(!scene.shapes.is_empty() || replay.function().exercise.is_some());
            assert_finite_coordinates(&scene);
            focus = choose_selection(&scene, &state);
        }
    });
}

#[test]
fn drawing_terminates_at_zero_row_height() {
    let replay = replay_example("sum-of-squares.tac");
    let mut request = build_request(900.0, 600.0);
    request.source.row_height = 0.0;
    assert_finite_coordinates(
        &Chart::new(&replay).draw(&replay.at(replay.step_count() - 1), &request),
    );
}

#[test]
fn hatches_blocked_registers_with_off_screen_causes() {
    let replay = build_replay(HISTOGRAM, build_machine_settings(Target::X86_64));
    let state = replay.at(replay.find_step(&"assign %sum1".parse().unwrap()).unwrap());
    let mut request = build_request(900.0, 300.0);
    request.source.top_row = 16.0;
    let scene = Chart::new(&replay).draw(&state, &request);
    assert!(has_text(&scene, "division, line 32") && has_text(&scene, "call, line 40"));
    let is_blocked_register = |shape: &&Shape| match shape {
        Shape::Box { rect, fill: Some(Color::Hatch), .. } => rect.bottom() == 300.0,
        _ => false,
    };
    let machine = &replay.compiled().machine;
    let caller_saved =
        replay.compiled().compute_visible_registers().difference(machine.callee_saved());
    assert_eq!(scene.shapes.iter().filter(is_blocked_register).count(), caller_saved.len());
}

#[test]
fn parameter_is_in_its_argument_register_until_it_is_moved() {
    let replay = build_replay(HISTOGRAM, build_machine_settings(Target::X86_64));
    let mut request = build_request(900.0, 600.0);
    request.source.inserted_rows = InsertedRowFilter::All;
    let scene = Chart::new(&replay).draw(&replay.at(replay.step_count() - 1), &request);
    let find_first_bar = |name| {
        let color = Color::Register(replay.compiled().machine.find_register(name).unwrap());
        let bars = scene.shapes.iter().filter_map(|shape| match *shape {
            Shape::Box { rect, fill, .. } if fill == Some(color) => Some(rect),
            _ => None,
        });
        bars.min_by(|a, b| a.y.total_cmp(&b.y)).unwrap()
    };
    // `%samples` arrives in rdi, and moves to rbx after five saves.
    let (source, destination) = (find_first_bar("rdi"), find_first_bar("rbx"));
    assert!(source.height > 100.0 && (destination.y - source.bottom()).abs() < 10.0);
}

#[test]
fn crowded_columns_show_register_of_each_decision() {
    let replay = build_replay(&generate_interpreter(), build_machine_settings(Target::Aarch64));
    let (chart, mut checked_count) = (Chart::new(&replay), 0);
    for state in replay.phase_steps(Phase::Allocate).map(|step| replay.at(step)) {
        let (Some(point), Some(&value)) = (state.point(), state.collect_involved_values().first())
        else {
            continue;
        };
        let mut request = build_request(600.0, 360.0);
        request.source.top_row = (f64::from(state.line().unwrap()) - 6.0).max(0.0);
        let scene = chart.draw(&state, &request);
        if let Some(range) = replay.compiled().analysis.intervals.find_range_at(value, point) {
            for (range, location) in state.compute_location_ranges(value, range) {
                if let LocationState::Register(register) = location
                    && range.contains(point)
                {
                    assert!(has_text(&scene, replay.compiled().machine.register_name(register)));
                    checked_count += 1;
                }
            }
        }
    }
    assert!(checked_count > 100, "{checked_count}");
}

#[test]
fn overflow_marker_lists_omitted_slots_and_focus_shows_one() {
    let replay = build_replay(&generate_interpreter(), build_machine_settings(Target::Aarch64));
    let (chart, state) = (Chart::new(&replay), replay.at(replay.step_count() - 1));
    let mut request = build_request(900.0, 600.0);
    request.source.top_row = 180.0;
    let scene = chart.draw(&state, &request);
    assert!(scene.expanded_list.is_empty());
    let marker = scene.texts().filter(|text| text.text.starts_with('+')).last().unwrap();
    let focus = scene.hit_test(marker.bounds().center());
    let items = chart.draw(&state, &DrawRequest { focus, ..request }).expanded_list;
    assert_eq!(format!("+{}", items.len()), marker.text);
    assert!(items.len() > 100);
    for (name, selection) in items {
        assert!(matches!(selection, Selection::Slot(_)) && !has_text(&scene, &name));
        assert!(has_text(
            &chart.draw(&state, &DrawRequest { focus: Some(selection), ..request }),
            &name
        ));
    }
}

#[test]
fn figure_collapses_folded_lines() {
    let replay = build_replay(HISTOGRAM, build_machine_settings(Target::X86_64));
    let get_line = |number| HISTOGRAM.lines().nth(number as usize - 1).unwrap().to_owned();
    let filter = &ViewFilter::new(vec![[17, 29]], Vec::new());
    let view_options = ViewOptions {
        selection: None,
        filter,
        inserted_rows: InsertedRowFilter::None,
        overrides: &LayoutOverrides::EMPTY,
    };
    let state = replay.at(replay.step_count() - 1);
    let Figure { scene, .. } = Figure::with_view_options(
        &columns::VIEW,
        &ViewCache::default(),
        &state,
        &get_line,
        view_options,
    )
    .unwrap();
    assert!(has_text(&scene, "… 12 lines") && !has_text(&scene, "%offset"));
    assert!(!scene.texts().any(|text| text.text.contains("loadl %address")));
    // The columns follow the text: `%distance` is defined on line 31, just below the fold.
    let line = scene.texts().find(|text| text.text.contains("%distance =l")).unwrap();
    let label = scene.texts().find(|text| text.text == "%distance").unwrap();
    assert!((label.position.1 - line.position.1).abs() < 50.0);
}
