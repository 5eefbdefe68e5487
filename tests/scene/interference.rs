//! The interference graph.

use regscope::pipeline::{Algorithm, Settings};
use regscope::replay::Selection;
use regscope::scene::interference::{self, MAX_NODES};
use regscope::scene::{DrawRequest, LayoutOverrides, Scene, Shape, ViewCache, ViewModel};
use regscope::trace::Phase;

use crate::common::{
    ScrollAxes, assert_finite_coordinates, assert_labels_unobscured, build_replay, build_request,
    draw_view, for_each_replay, replay_example,
};

/// Hit-tests the midpoint of each path in `scene`.
fn iterate_edge_selections(scene: &Scene) -> impl Iterator<Item = Selection> {
    let midpoints = scene.shapes.iter().filter_map(|shape| match shape {
        Shape::Path { points, .. } => {
            Some((points[0].0.midpoint(points[1].0), points[0].1.midpoint(points[1].1)))
        }
        _ => None,
    });
    midpoints.filter_map(|midpoint| scene.hit_test(midpoint))
}

#[test]
fn draws_graph_and_maps_edges_to_source_lines() {
    for_each_replay(4, |replay| {
        let cache = ViewCache::default();
        let Some(graph) = interference::get_graph(&cache, replay) else { return };
        let (steps, mut focus) = (replay.phase_steps(Phase::Allocate), None);
        for step in [0, replay.step_count() - 1]
            .into_iter()
            .chain(steps.clone().step_by(1 + steps.len() / 60))
        {
            let state = replay.at(step);
            let (width, height) = [(620.0, 540.0), (1400.0, 900.0), (90.0, 40.0)][step % 3];
            let scene = graph.draw(
                &state,
                &DrawRequest { selection: focus, focus, ..build_request(width, height) },
            );
            assert_finite_coordinates(&scene);
            for selection in iterate_edge_selections(&scene).take(5) {
                if matches!(selection, Selection::Edge(..) | Selection::MoveEdge(_)) {
                    assert!(
                        state
                            .find_source_line(selection)
                            .and(state.describe_selection(selection))
                            .is_some(),
                        "step {step}"
                    );
                }
                focus = Some(selection);
            }
        }
    });
}

#[test]
fn edge_description_names_causing_line() {
    let replay = build_replay("a = 1\nb = 2\nM[a] = b", Settings::new(Algorithm::Irc, 2));
    let state = replay.at(replay.phase_steps(Phase::Allocate).start);
    let scene = draw_view(&interference::VIEW, &state, &build_request(620.0, 540.0));
    let descriptions = iterate_edge_selections(&scene)
        .map(|selection| state.describe_selection(selection).unwrap().spell(replay.compiled()));
    assert_eq!(
        Vec::from_iter(descriptions),
        ["a and b interfere: line 2 defines b while a is live"]
    );
}

#[test]
fn node_positions_are_stable_and_separated() {
    let replay = build_replay(
        include_str!("../programs/tac/appel-graph.tac"),
        Settings::new(Algorithm::Dsatur, 4),
    );
    let cache = ViewCache::default();
    let graph = interference::get_graph(&cache, &replay).unwrap();
    let collect_node_positions = |step| {
        let scene = graph.draw(&replay.at(step), &build_request(620.0, 540.0));
        let names =
            scene.texts().filter(|label| label.text.len() == 1 && label.text.as_str() >= "a");
        Vec::from_iter(names.map(|text| text.position))
    };
    let initial_positions = collect_node_positions(0);
    assert_eq!(initial_positions.len(), 10);
    assert!((0..replay.step_count()).all(|step| collect_node_positions(step) == initial_positions));
    for (index, a) in initial_positions.iter().enumerate() {
        assert!(initial_positions[..index].iter().all(|b| (a.0 - b.0).hypot(a.1 - b.1) > 60.0));
    }
}

#[test]
fn large_graph_shows_neighborhood_of_selection() {
    let text = String::from_iter((0..2 * MAX_NODES).map(|n| format!("n{n} -- n{}\n", n + 1)));
    let replay = build_replay(&text, Settings::new(Algorithm::Dsatur, 2));
    let selection_target = replay.function().values().nth(40).map(Selection::Value);
    let request = DrawRequest { selection: selection_target, ..build_request(620.0, 540.0) };
    let scene = draw_view(&interference::VIEW, &replay.at(1), &request);
    let names = scene.texts().map(|label| label.text.as_str()).filter(|label| label.len() == 3);
    assert_eq!(Vec::from_iter(names), ["n40", "n39", "n41"]);
}

/// The texts of each line of `scene`, from left to right.
fn collect_rows(scene: &Scene) -> Vec<String> {
    let mut texts = Vec::from_iter(scene.texts());
    texts.sort_by(|a, b| {
        (a.position.1, a.position.0).partial_cmp(&(b.position.1, b.position.0)).unwrap()
    });
    let rows = texts.chunk_by(|a, b| a.position.1 == b.position.1);
    rows.map(|row| Vec::from_iter(row.iter().map(|text| text.text.as_str())).join(" ")).collect()
}

#[test]
fn later_round_shows_spilled_node_and_rewritten_code_with_liveness() {
    let replay = replay_example("appel-precolored.tac");
    let state = replay.at(replay.find_step(&"build 2".parse().unwrap()).unwrap());
    let rows = collect_rows(&draw_view(&interference::VIEW, &state, &build_request(900.0, 600.0)));
    // As in Appel's Program 11.8.
    for expected in ["SPILLED c", "c₁ ← r3 r1 r2 c₁", "M[c] = c₁ r1 r2", "c₂ = M[c] r1 c₂"]
    {
        assert!(rows.iter().any(|row| row == expected), "no `{expected}` in {rows:#?}");
    }
}

#[test]
fn rewritten_code_defines_each_ssa_version() {
    let text = "i = 0\nL: i = i + 1\nif i < 9 goto L\nreturn i\n";
    let replay = build_replay(text, Settings::new(Algorithm::Chordal, 3));
    let state = replay.at(replay.find_step(&"build".parse().unwrap()).unwrap());
    let rows = collect_rows(&draw_view(&interference::VIEW, &state, &build_request(900.0, 600.0)));
    for expected in ["i₁ = 0 i₁", "i₂ = phi(i₁, i₃)", "i₃ = i₂ + 1 i₃"] {
        assert!(rows.iter().any(|row| row == expected), "no `{expected}` in {rows:#?}");
    }
}

#[test]
fn dense_graph_is_a_matrix_with_a_cell_for_each_edge() {
    const NODE_COUNT: usize = 16;
    let pairs = (0..NODE_COUNT).flat_map(|a| (0..a).map(move |b| format!("n{a} -- n{b}\n")));
    let replay = build_replay(&String::from_iter(pairs), Settings::new(Algorithm::Dsatur, 16));
    let state = replay.at(replay.step_count() - 1);
    let scene = draw_view(&interference::VIEW, &state, &build_request(600.0, 540.0));
    assert_eq!(scene.texts().filter(|text| text.text == "n15").count(), 2, "a row and a column");
    let is_edge_cell = |shape: &&Shape| matches!(shape, Shape::Box { rect, .. } if matches!(scene.hit_test(rect.center()), Some(Selection::Edge(..))));
    assert_eq!(scene.shapes.iter().filter(is_edge_cell).count(), NODE_COUNT * (NODE_COUNT - 1));
}

#[test]
fn dragged_node_follows_pointer_and_displaces_others() {
    let replay = replay_example("square.graph");
    let draw = |overrides: &LayoutOverrides| {
        let request = DrawRequest { overrides, ..build_request(600.0, 540.0) };
        draw_view(&interference::VIEW, &replay.at(0), &request)
    };
    let find_label =
        |scene: &Scene, name| scene.texts().find(|text| text.text == name).unwrap().position;
    let scene = draw(&LayoutOverrides::EMPTY);
    let [a, b] = ["a", "b"].map(|name| find_label(&scene, name));
    let handle = scene.find_drag_handle(a).unwrap();
    let drag_by = |offset| {
        let mut overrides = LayoutOverrides::default();
        overrides.node_positions.insert(handle.name.clone(), handle.compute_position(offset));
        draw(&overrides)
    };
    let (x, y) = find_label(&drag_by((9.0, -7.0)), "a");
    assert!((x - a.0 - 9.0).hypot(y - a.1 + 7.0) < 1.0);
    for offset in [(b.0 - a.0, b.1 - a.1), (-5000.0, 5000.0)] {
        assert_labels_unobscured(&drag_by(offset), (600.0, 540.0), ScrollAxes::default());
    }
}
