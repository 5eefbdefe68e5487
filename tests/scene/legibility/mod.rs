//! At every step and on every screen, no label of any view is overlapped or clipped, and every bar and
//! node has a name.

mod bars;
mod screen;

use std::fmt::Write;
use std::fs;

use regscope::app::examples::EXAMPLES;
use regscope::app::pane_layout::Zoom;
use regscope::pipeline::{Algorithm, Settings};
use regscope::replay::{Replay, StepState};
use regscope::scene::view_filter::{ViewFilter, compute_block_fold};
use regscope::scene::{
    Color, DrawRequest, HEADER_HEIGHT, Layout, LayoutOverrides, Rect, Scene, Shape, Stroke,
    ViewCache, ViewModel, columns, iterate_available_views,
};
use regscope::target::Target;

use crate::common::{
    PanicContext, Sample, ScrollAxes, assert_finite_coordinates, assert_labels_unobscured,
    build_replay, get_llvm_corpus_directory, parse_module, replay_example, replay_function,
};
use screen::{Pane, load_laptop_screen, load_screens};

/// Sixty lines, with calls, divisions and a loop.
pub const HISTOGRAM: &str = include_str!("histogram.ssa");
const COLORING_ALGORITHMS: [Algorithm; 4] =
    [Algorithm::ChaitinBriggs, Algorithm::Irc, Algorithm::Chordal, Algorithm::Dsatur];

/// A dispatch loop like Lua's: 170 values are live throughout, 20 of them in phis, and a third of
/// the cases have a call.
pub fn generate_interpreter() -> String {
    let (constant_count, state_count, case_count) = (150, 20, 18);
    let mut text = "function l $execute(l %code) {\n@start\n".to_owned();
    for index in 0..constant_count {
        writeln!(text, "%k{index} =l add %code, {index}").unwrap();
    }
    text += "@dispatch\n";
    for state in 0..state_count {
        write!(text, "%s{state} =l phi @start {state}").unwrap();
        for case in 0..case_count {
            let input = if case == state { format!("%r{case}") } else { format!("%s{state}") };
            write!(text, ", @case{case} {input}").unwrap();
        }
        text += "\n";
    }
    text += "%opcode =l loadl %s0\n";
    for case in 0..case_count {
        writeln!(
            text,
            "%is{case} =w ceql %opcode, {case}\njnz %is{case}, @case{case}, @next{case}"
        )
        .unwrap();
        writeln!(text, "@case{case}").unwrap();
        let mut previous = format!("%s{case}");
        for index in (case..constant_count).step_by(case_count) {
            writeln!(text, "%t{} =l add {previous}, %k{index}", 4000 + index).unwrap();
            previous = format!("%t{}", 4000 + index);
        }
        match case % 3 {
            0 => writeln!(text, "%r{case} =l call $helper(l {previous}, l %s19)").unwrap(),
            _ => writeln!(text, "%r{case} =l xor {previous}, %s18").unwrap(),
        }
        writeln!(text, "jmp @dispatch\n@next{case}").unwrap();
    }
    text + "ret %s1\n}\n"
}

/// Linear scan with every register of `target`.
pub fn build_machine_settings(target: Target) -> Settings {
    Settings { target, ..Settings::default() }
}

/// Every box that has a border and is large enough to be a node must contain a name.
#[track_caller]
fn assert_nodes_named(scene: &Scene) {
    let has_name = |rect: Rect| {
        scene.texts().any(|text| !text.text.is_empty() && rect.contains(text.bounds().center()))
    };
    for shape in &scene.shapes {
        if let Shape::Box { rect, stroke: Some(_), .. } = *shape {
            assert!(rect.height < 13.0 || has_name(rect), "the box {rect:?} has no name");
        }
    }
}

fn assert_canvas_legible(model: &dyn ViewModel, state: &StepState, pane: &Pane) {
    let request = pane.build_canvas_request(model, state);
    let (scene, Rect { width, height, .. }) = (model.draw(state, &request), request.viewport);
    let is_scrollable = model.compute_content_size(state, &LayoutOverrides::EMPTY).is_some();
    assert!(scene.texts().any(|text| text.bounds().intersects(Rect::new(0.0, 0.0, width, height))));
    assert_finite_coordinates(&scene);
    let axes = ScrollAxes { horizontal: is_scrollable, vertical: is_scrollable };
    assert_labels_unobscured(&scene, (width, height), axes);
    assert_nodes_named(&scene);
}

fn assert_columns_legible(scene: &Scene, state: &StepState, request: &DrawRequest) {
    let Rect { width, height, .. } = request.viewport;
    assert_finite_coordinates(scene);
    assert_labels_unobscured(scene, (width, height), ScrollAxes::default());
    // The bar of an interval list is beside its own line of the text, which names it.
    if state.replay.function().source_kind.is_program() {
        let body = Rect::from_corners((request.source.text_width, HEADER_HEIGHT), (width, height));
        bars::assert_bars_named(scene, state, body);
    }
    bars::assert_labels_clear_of_marks(scene);
}

/// Checks every view on every screen, at up to `max_step_count` evenly spaced steps and the last.
/// The result is also scrolled through, at up to as many positions, and zoomed.
fn assert_legible(name: &str, text: &str, replay: &Replay, max_step_count: usize) {
    let (cache, function, last_step) =
        (ViewCache::default(), replay.function(), replay.step_count() - 1);
    let chart = columns::get_chart(&cache, replay);
    let check_columns = |step: usize, pane: &Pane, line: u32| {
        let (Some(chart), state) = (chart, replay.at(step)) else { return };
        // The step's line is anywhere in the viewport, and the edges cut the lines anywhere.
        let request = pane.build_aligned_request(line, (step + line as usize) as f64 * 0.37 % 0.9);
        let _context =
            PanicContext(format!("step {step}, {:?}, {:?}", request.viewport, request.source));
        assert_columns_legible(&chart.draw(&state, &request), &state, &request);
    };
    for screen in load_screens() {
        let _context = PanicContext(format!("{name} on {screen:?}"));
        let pane = screen.build_pane(replay, chart, text, Zoom::Auto);
        for step in
            (0..last_step).step_by(replay.step_count().div_ceil(max_step_count)).chain([last_step])
        {
            let state = replay.at(step);
            check_columns(step, &pane, state.line().unwrap_or(function.span.line));
            for view in
                iterate_available_views(replay).filter(|view| view.layout != Layout::Aligned)
            {
                let _context = PanicContext(format!("{view:?} at step {step}"));
                assert_canvas_legible(cache.get_model(view, replay).unwrap(), &state, &pane);
            }
        }
        let lines = function.span.line..function.last_line;
        for line in lines.clone().step_by(lines.len().div_ceil(max_step_count).max(3)) {
            check_columns(last_step, &pane, line);
        }
    }
    for zoom in [Zoom::Fit, Zoom::Fixed(0.7), Zoom::Fixed(1.5)] {
        let _context = PanicContext(format!("{name} at {zoom:?}"));
        let pane = load_laptop_screen().build_pane(replay, chart, text, zoom);
        let lines = function.span.line..function.last_line;
        for line in lines.clone().step_by(lines.len().div_ceil(max_step_count).max(10)) {
            check_columns(last_step, &pane, line);
        }
    }
}

#[test]
fn every_step_of_every_example_is_legible() {
    for example in EXAMPLES {
        assert_legible(example.file, example.text, &replay_example(example.file), usize::MAX);
    }
}

#[test]
fn every_example_is_legible_under_graph_coloring() {
    for (example, algorithm) in EXAMPLES.iter().zip(COLORING_ALGORITHMS.into_iter().cycle()) {
        let replay = build_replay(example.text, Settings::new(algorithm, 3));
        assert_legible(&format!("{} under {algorithm:?}", example.file), example.text, &replay, 30);
    }
}

#[test]
fn every_step_of_sixty_lines_is_legible_on_x86_64() {
    let replay = build_replay(HISTOGRAM, build_machine_settings(Target::X86_64));
    assert_legible("histogram.ssa", HISTOGRAM, &replay, usize::MAX);
}

#[test]
fn every_step_is_legible_with_all_blocks_folded() {
    let replay = build_replay(HISTOGRAM, build_machine_settings(Target::X86_64));
    let (chart, function) = (columns::Chart::new(&replay), replay.function());
    let folds = function.blocks().filter_map(|block| compute_block_fold(function, block));
    let filter = &ViewFilter::new(folds.collect(), Vec::new());
    let pane = load_laptop_screen().build_pane(&replay, Some(&chart), HISTOGRAM, Zoom::Auto);
    let request = DrawRequest { filter, ..pane.build_aligned_request(1, 0.0) };
    for state in (0..replay.step_count()).map(|step| replay.at(step)) {
        let _context = PanicContext(format!("step {}", state.step));
        assert_columns_legible(&chart.draw(&state, &request), &state, &request);
    }
}

#[test]
fn interpreter_loop_is_legible_on_aarch64() {
    let text = generate_interpreter();
    assert_legible(
        "the interpreter",
        &text,
        &build_replay(&text, build_machine_settings(Target::Aarch64)),
        80,
    );
}

#[test]
#[ignore = "needs the LLVM corpus"]
fn llvm_corpus_lua_interpreter_is_legible_on_aarch64() {
    let text = fs::read_to_string(get_llvm_corpus_directory().join("lua/lvm.ll")).unwrap();
    let module = parse_module(&text);
    let function =
        module.functions.iter().find(|function| function.name == "@luaV_execute").unwrap();
    let replay = replay_function(function, build_machine_settings(Target::Aarch64));
    assert_legible("luaV_execute", &text, &replay, 400);
}

#[test]
fn generated_functions_are_legible() {
    let sizes = [
        (400, Target::X86_64),
        (25, Target::Aarch64),
        (60, Target::Teaching),
        (12, Target::Teaching),
    ];
    for (seed, ((size, target), algorithm)) in (1..).zip(sizes.into_iter().zip(COLORING_ALGORITHMS))
    {
        let Sample { name, text } = Sample::generate(seed, size, false);
        let replay = build_replay(&text, Settings::new(algorithm, 6).with_target(target));
        assert_legible(&name, &text, &replay, 40);
    }
}

#[test]
fn check_rejects_a_missing_name_and_a_mark_on_a_name() {
    let replay = build_replay(HISTOGRAM, build_machine_settings(Target::X86_64));
    let (chart, state) = (columns::Chart::new(&replay), replay.at(replay.step_count() - 1));
    let request = load_laptop_screen()
        .build_pane(&replay, Some(&chart), HISTOGRAM, Zoom::Auto)
        .build_aligned_request(1, 0.0);
    let scene = chart.draw(&state, &request);
    let is_legible = |scene: &Scene| {
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            assert_columns_legible(scene, &state, &request)
        }))
        .is_ok()
    };
    assert!(is_legible(&scene));
    let label = scene.texts().find(|label| label.text == "%bins").unwrap().clone();

    let mut unnamed_scene = scene.clone();
    unnamed_scene.shapes.retain(|shape| *shape != Shape::Text(label.clone()));
    assert!(!is_legible(&unnamed_scene));
    let mut marked_scene = scene;
    let (x, y) = label.position;
    marked_scene.draw_line((x - 9.0, y), (x + 9.0, y), Stroke::solid(Color::Text, 1.0));
    assert!(!is_legible(&marked_scene));
}
