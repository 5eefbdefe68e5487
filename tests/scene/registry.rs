//! Properties of every registered view.

use regscope::app::examples::EXAMPLES;
use regscope::pipeline::{Algorithm, Settings};
use regscope::replay::Replay;
use regscope::scene::figure::Figure;
use regscope::scene::{
    DEFAULT_TABLE_LIMIT, VIEWS, View, ViewCache, columns, flow, interference,
    iterate_available_views,
};

use crate::common::{
    PanicContext, assert_finite_coordinates, build_replay, build_request, replay_example,
};

/// Links, drafts and lessons store these names.
#[test]
fn view_names_are_unique_and_stable() {
    let names = Vec::from_iter(VIEWS.iter().map(|view| view.name));
    for (index, name) in names.iter().enumerate() {
        assert!(!names[..index].contains(name), "duplicate view `{name}`");
    }
    for name in ["columns", "interference", "flow", "liveness", "output"] {
        assert!(names.contains(&name), "missing view `{name}`");
    }
    assert_eq!(<&View>::default().name, "columns");
}

#[test]
fn view_availability_depends_on_recording() {
    let is_available =
        |view: &View, replay: &Replay| iterate_available_views(replay).any(|other| other == view);
    for (file, expected) in [
        ("tour.ssa", [true, false, true]),
        ("appel-graph.tac", [true, true, true]),
        ("poletto.intervals", [true, false, false]),
        ("square.graph", [false, true, false]),
    ] {
        let replay = replay_example(file);
        let actual = [&columns::VIEW, &interference::VIEW, &flow::VIEW]
            .map(|view| is_available(view, &replay));
        assert_eq!(actual, expected, "{file}");
    }
    let graph = replay_example("square.graph");
    assert_eq!(flow::VIEW.or_first_available(&graph), &interference::VIEW);
    let cache = ViewCache::default();
    let error = cache.get_model(&flow::VIEW, &graph).err();
    assert_eq!(error, Some("this function has no `flow` view"));
}

#[test]
fn cache_builds_each_model_once() {
    let replay = replay_example("appel-graph.tac");
    let cache = ViewCache::default();
    for view in iterate_available_views(&replay) {
        let first = cache.get_model(view, &replay).unwrap();
        assert!(std::ptr::addr_eq(first, cache.get_model(view, &replay).unwrap()));
    }
}

#[test]
fn every_available_view_draws_every_step_of_every_example() {
    let mut unused_views = VIEWS.to_vec();
    for example in EXAMPLES {
        let replay = replay_example(example.file);
        let cache = ViewCache::default();
        let get_line = |number| example.text.lines().nth(number as usize - 1).unwrap().to_owned();
        for view in iterate_available_views(&replay) {
            unused_views.retain(|&other| other != view);
            assert!(!(view.title)(&replay).is_empty() && !view.description.is_empty());
            let model = cache.get_model(view, &replay).unwrap();
            for step in 0..replay.step_count() {
                let _context = PanicContext(format!("{view:?} of {} at step {step}", example.file));
                let state = replay.at(step);
                let scene = model.draw(&state, &build_request(900.0, 600.0));
                assert!(scene.texts().next().is_some());
                assert_finite_coordinates(&scene);
                assert!((view.legend)(&state).iter().all(|entry| !entry.label.is_empty()));

                let table = model.build_table(&state, DEFAULT_TABLE_LIMIT);
                assert!(!table.rows.is_empty());
                assert!(table.rows.iter().all(|row| row.len() == table.headings.len()));

                let figure = Figure::from_view(view, &cache, &state, &get_line).unwrap();
                assert_finite_coordinates(&figure.scene);
            }
        }
    }
    assert!(unused_views.is_empty(), "no example shows {unused_views:?}");
}

#[test]
fn table_window_follows_current_row() {
    let text =
        String::from_iter((0..200).map(|index| format!("v{index} = {index}\nprint v{index}\n")));
    let replay = build_replay(&text, Settings::new(Algorithm::LinearScan, 3));
    let cache = ViewCache::default();
    let model = cache.get_model(&columns::VIEW, &replay).unwrap();
    for (name, expected_first_row) in [("v3", 0), ("v100", 70), ("v199", 140)] {
        let step = replay.find_step(&format!("assign {name}").parse().unwrap()).unwrap();
        let table = model.build_table(&replay.at(step), DEFAULT_TABLE_LIMIT);
        assert_eq!(
            (table.first_row, table.rows.len(), table.row_count),
            (expected_first_row, 60, 200)
        );
        assert!(table.rows.iter().any(|row| row[0].text == name));
    }
}

#[test]
fn table_counts_items_beyond_limit() {
    let replay =
        build_replay("a -- b\na -- c\na -- d\n", Settings::new(Algorithm::ChaitinBriggs, 3));
    let cache = ViewCache::default();
    let model = cache.get_model(&regscope::scene::interference::VIEW, &replay).unwrap();
    let state = replay.at(replay.find_step(&"build".parse().unwrap()).unwrap());
    for (limit, expected) in [(1, "b and 2 more"), (4, "b, c, d")] {
        let table = model.build_table(&state, limit);
        assert_eq!((table.rows.len(), table.row_count), (limit, 4));
        assert_eq!(table.rows[0][1].to_string(), expected);
    }
}
