//! The control-flow graph.

use regscope::pipeline::{Algorithm, Settings};
use regscope::replay::{Replay, Selection};
use regscope::scene::flow::FlowGraph;
use regscope::scene::{CanvasZoom, DrawRequest, LayoutOverrides, Rect, Scene, Shape, ViewModel};

use crate::common::{
    Sample, ScrollAxes, assert_finite_coordinates, assert_labels_unobscured, build_replay,
    choose_selection, for_each_replay,
};

const NESTED_LOOPS: &str = "i = 0
outer: j = 0
inner: j = j + 1
if j < 9 goto inner
i = i + j
if i < 99 goto outer
done: return i";

/// Draws the whole graph, at its natural size.
fn draw_graph(graph: &FlowGraph, replay: &Replay, overrides: &LayoutOverrides) -> Scene {
    let state = replay.at(replay.step_count() - 1);
    let (width, height) = graph.compute_content_size(&state, overrides).unwrap();
    graph.draw(
        &state,
        &DrawRequest { overrides, ..DrawRequest::new(Rect::new(0.0, 0.0, width, height)) },
    )
}

#[test]
fn boxes_are_disjoint_and_no_edge_crosses_one() {
    for_each_replay(12, |replay| {
        let (function, graph) = (replay.function(), FlowGraph::new(replay).unwrap());
        let mut collapsed_overrides = LayoutOverrides::default();
        for block in function.blocks().step_by(2) {
            collapsed_overrides.toggle_loop(function.block_name(block));
        }
        for overrides in [&LayoutOverrides::default(), &collapsed_overrides] {
            let (width, height) = graph.compute_content_size(&replay.at(0), overrides).unwrap();
            let mut boxes: Vec<Rect> = Vec::new();
            for rect in
                function.blocks().map(|block| graph.find_block_rect(replay, overrides, block))
            {
                assert!(
                    rect.x >= 0.0
                        && rect.y >= 0.0
                        && rect.right() <= width
                        && rect.bottom() <= height
                );
                assert!(boxes.iter().all(|&other| other == rect || !other.intersects(rect)));
                boxes.push(rect);
            }
            for shape in draw_graph(&graph, replay, overrides).shapes {
                let Shape::Path { points, .. } = shape else { continue };
                for &[from, to] in points.array_windows() {
                    let segment =
                        Rect::from_center(from, 0.0, 0.0).union(Rect::from_center(to, 0.0, 0.0));
                    assert!(boxes.iter().all(|rect| !rect.inflate(-1.0).intersects(segment)));
                }
            }
        }
    });
}

#[test]
fn current_block_is_drawn_at_every_step() {
    for_each_replay(12, |replay| {
        let (graph, overrides) = (FlowGraph::new(replay).unwrap(), LayoutOverrides::default());
        let mut focus = None;
        for state in (0..replay.step_count()).map(|step| replay.at(step)) {
            let rect = graph
                .find_current_rect(&state, &overrides)
                .or(graph.find_line_rect(&state, &overrides, 1));
            let viewport = Rect::from_center(rect.unwrap().center(), 500.0, 400.0);
            let scene = graph.draw(&state, &DrawRequest { focus, ..DrawRequest::new(viewport) });
            assert_finite_coordinates(&scene);
            let is_box = |shape: &Shape| matches!(shape, Shape::Box { .. });
            assert!(scene.shapes.iter().any(is_box), "step {}", state.step);
            focus = choose_selection(&scene, &state);
        }
    });
}

#[test]
fn collapsed_loop_is_one_box_with_its_inner_loops() {
    let replay = build_replay(NESTED_LOOPS, Settings::new(Algorithm::LinearScan, 3));
    let (graph, mut overrides) = (FlowGraph::new(&replay).unwrap(), LayoutOverrides::default());
    let count_distinct_boxes = |overrides: &LayoutOverrides| {
        let mut rects = Vec::from_iter(
            (1..=7).map(|line| graph.find_line_rect(&replay.at(0), overrides, line)),
        );
        rects.dedup();
        rects.len()
    };
    assert_eq!(count_distinct_boxes(&overrides), 5);

    let scene = draw_graph(&graph, &replay, &overrides);
    let toggle = scene.texts().find(|text| text.text == "−").unwrap();
    let Some(Selection::Loop(header)) = scene.hit_test(toggle.position) else {
        panic!("no toggle")
    };
    assert_eq!(replay.function().block_name(header), "outer");
    overrides.toggle_loop("outer");
    assert_eq!(count_distinct_boxes(&overrides), 3);
    let scene = draw_graph(&graph, &replay, &overrides);
    assert!(scene.texts().any(|text| text.text == "loop of 3 blocks"));
    assert!(scene.texts().all(|text| text.text != "inner"));
}

#[test]
fn small_graph_fills_pane_and_large_graph_opens_at_natural_size() {
    let pane = (601.0, 541.0);
    assert_eq!(CanvasZoom::Automatic.compute_scale((200.0, 360.0), pane, 0.01), 1.5);
    assert_eq!(CanvasZoom::Automatic.compute_scale((6000.0, 360.0), pane, 0.01), 1.0);
    assert_eq!(CanvasZoom::Fit.compute_scale((6000.0, 360.0), pane, 0.01), 0.1);
    assert_eq!(CanvasZoom::Fit.compute_scale((6000.0, 360.0), pane, 0.4), 0.4);
}

#[test]
fn overview_keeps_names_at_a_readable_size() {
    let replay =
        build_replay(&Sample::generate(1, 60, false).text, Settings::new(Algorithm::LinearScan, 4));
    let (graph, state) = (FlowGraph::new(&replay).unwrap(), replay.at(0));
    let size = graph.compute_content_size(&state, &LayoutOverrides::EMPTY).unwrap();
    let request =
        DrawRequest { scale: 0.3, ..DrawRequest::new(Rect::new(0.0, 0.0, size.0, size.1)) };
    let scene = graph.draw(&state, &request);
    assert_labels_unobscured(&scene, size, ScrollAxes::default());
    assert_eq!(scene.texts().count(), replay.function().blocks().len());
    assert!(scene.texts().all(|text| text.size * request.scale > 9.9));
}
