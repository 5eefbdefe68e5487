//! Snapshots of each view's legend, table and shapes. Review changes with `cargo insta review`.
//!
//! The header of a snapshot has the command that draws the same figure as SVG.

use std::fmt::Write;

use regscope::app::examples::Example;
use regscope::scene::figure::Figure;
use regscope::scene::{
    Align, Color, DEFAULT_TABLE_LIMIT, Font, Scene, Shape, Stroke, VIEWS, View, ViewCache,
};

use crate::common::replay_example;

/// `(view, example, step)`. Every registered view must have a case.
const CASES: &[(&str, &str, &str)] = &[
    ("columns", "hole.ssa", "liveness 2"),
    ("columns", "sum-of-squares.tac", "liveness 5.3"),
    ("columns", "hole.ssa", "intervals end"),
    ("columns", "straight-line.ssa", "evict"),
    ("columns", "derived.ssa", "end"),
    ("columns", "poletto.intervals", "end"),
    ("interference", "square.graph", "build"),
    ("interference", "square.graph", "risk"),
    ("interference", "square.graph", "end"),
    ("interference", "appel-precolored.tac", "rewrite"),
    ("flow", "hole.ssa", "liveness 2"),
    ("flow", "hole.ssa", "liveness 2.2"),
    ("flow", "swap.ssa", "cycle"),
    ("liveness", "hole.ssa", "liveness 2"),
    ("liveness", "swap.ssa", "liveness end"),
    ("output", "straight-line.ssa", "end"),
    ("output", "swap.ssa", "end"),
];

fn format_color(color: Color) -> String {
    match color {
        Color::Register(register) => format!("Register{}", register.index()),
        _ => format!("{color:?}"),
    }
}

fn format_stroke(stroke: Stroke) -> String {
    let dashes = stroke.dashes.map(|(dash, gap)| format!(" dashes={dash}/{gap}"));
    let color = format_color(stroke.color);
    format!("stroke={color}/{:.1}{}", stroke.width, dashes.unwrap_or_default())
}

/// Rounds coordinates to whole pixels, and omits attributes that have their default value.
fn format_shape(shape: &Shape) -> String {
    let mut words = Vec::new();
    match shape {
        Shape::Box { rect, radius, fill, stroke } => {
            words.push(format!(
                "box {:.0},{:.0} {:.0}x{:.0}",
                rect.x, rect.y, rect.width, rect.height
            ));
            if *radius > 0.0 {
                words.push(format!("radius={radius:.0}"));
            }
            words.extend(fill.map(|color| format!("fill={}", format_color(color))));
            words.extend(stroke.map(format_stroke));
        }
        Shape::Path { points, stroke, has_arrow } => {
            words.push(if *has_arrow { "arrow" } else { "line" }.to_owned());
            words.extend(points.iter().map(|(x, y)| format!("{x:.0},{y:.0}")));
            words.push(format_stroke(*stroke));
        }
        Shape::Text(text) => {
            let (x, y) = text.position;
            let color = format_color(text.color);
            words.push(format!("text {x:.0},{y:.0} {:?} {color} size={}", text.text, text.size));
            if text.font != Font::Code {
                words.push(format!("{:?}", text.font));
            }
            if text.align != Align::Start {
                words.push(format!("{:?}", text.align));
            }
            if text.is_rotated {
                words.push("rotated".to_owned());
            }
        }
    }
    words.join(" ")
}

fn format_snapshot(view: &View, file: &str, step: &str) -> String {
    let text = Example::find_by_file(file).unwrap().text;
    let replay = replay_example(file);
    let state = replay.at(replay.find_step(&step.parse().unwrap()).unwrap());
    let cache = ViewCache::default();
    let mut snapshot = "# Legend\n".to_owned();
    for entry in (view.legend)(&state) {
        writeln!(snapshot, "{:?}: {}", entry.symbol, entry.label).unwrap();
    }

    let table = cache.get_model(view, &replay).unwrap().build_table(&state, DEFAULT_TABLE_LIMIT);
    writeln!(snapshot, "\n# Table\n{}", table.headings.join(" | ")).unwrap();
    for row in &table.rows {
        writeln!(snapshot, "{}", Vec::from_iter(row.iter().map(ToString::to_string)).join(" | "))
            .unwrap();
    }

    let get_line = |number| text.lines().nth(number as usize - 1).unwrap().to_owned();
    let figure = Figure::without_caption(view, &cache, &state, &get_line).unwrap();
    let Figure { scene: Scene { shapes, .. }, size: (width, height), .. } = figure;
    writeln!(snapshot, "\n# Shapes in {width:.0}x{height:.0}").unwrap();
    for shape in &shapes {
        writeln!(snapshot, "{}", format_shape(shape)).unwrap();
    }
    snapshot
}

#[test]
fn every_view_has_snapshots() {
    for view in VIEWS {
        assert!(CASES.iter().any(|case| case.0 == view.name), "no case for {view:?}");
    }
}

#[test]
fn views_match_snapshots() {
    for &(view_name, file, step) in CASES {
        let view = VIEWS.iter().find(|view| view.name == view_name).unwrap();
        let settings = Example::find_by_file(file).unwrap().settings();
        let command = format!(
            "regscope draw www/examples/{file} --algorithm {} --registers {} --view {view_name} --step '{step}'",
            settings.algorithm.name(),
            settings.registers,
        );
        let name = format!("{view_name}-{file}-{step}").replace([' ', '.'], "-");
        insta::with_settings!({ description => command, omit_expression => true, prepend_module_to_snapshot => false }, {
            insta::assert_snapshot!(name, format_snapshot(view, file, step));
        });
    }
}
