//! Cost against the number of registers, for two configurations.

use std::ops::RangeInclusive;

use super::{Align, Color, Rect, Scene, Shape, Stroke, Text};

/// The cost at each register count. `None` if it is not computed or allocation fails.
pub struct Curve {
    pub costs: Vec<Option<u64>>,
    /// The register count that is currently selected.
    pub selected_count: u8,
}

/// The first curve is dashed with rings, and the second solid with dots.
pub fn draw_plot(
    register_counts: RangeInclusive<u8>,
    curves: &[Curve; 2],
    width: f64,
    height: f64,
) -> Scene {
    let max_cost =
        curves.iter().flat_map(|curve| curve.costs.iter().flatten()).fold(1, |a, &b| b.max(a));
    let unit = 10u64.pow(max_cost.ilog10());
    let axis_max = max_cost.next_multiple_of(unit).next_multiple_of(2);
    let build_label =
        |text: String, position| Text::label(text, position, Color::Muted).with_size(10.5);
    let left = build_label(axis_max.to_string(), (0.0, 0.0)).width() + 9.0;
    let area = Rect::new(left, 8.0, width - left - 10.0, height - 26.0);
    let (first, span) = (
        *register_counts.start(),
        f64::from(register_counts.end() - register_counts.start()).max(1.0),
    );
    let count_to_x =
        |count: u8| area.x + 6.0 + (area.width - 6.0) * f64::from(count - first) / span;
    let cost_to_y = |cost: u64| area.bottom() - area.height * cost as f64 / axis_max as f64;

    let mut scene = Scene::default();
    for cost in [0, axis_max / 2, axis_max] {
        scene.draw_line(
            (area.x, cost_to_y(cost)),
            (area.right(), cost_to_y(cost)),
            Stroke::solid(Color::GridLine, 1.0),
        );
        scene.draw_text(
            build_label(cost.to_string(), (area.x - 5.0, cost_to_y(cost))).with_align(Align::End),
        );
    }
    for count in register_counts.clone().step_by(register_counts.len().div_ceil(15).max(1)) {
        scene.draw_text(
            build_label(count.to_string(), (count_to_x(count), height - 7.0)).centered(),
        );
    }
    let styles = [
        (Stroke::dashed(Color::Muted, 1.5), Color::Background),
        (Stroke::solid(Color::Text, 1.5), Color::Text),
    ];
    for (curve, (stroke, fill)) in curves.iter().zip(styles) {
        let samples = register_counts
            .clone()
            .zip(&curve.costs)
            .filter_map(|(count, &cost)| Some((count, cost?)));
        let points: Vec<_> =
            samples.clone().map(|(count, cost)| (count_to_x(count), cost_to_y(cost))).collect();
        let build_segment =
            |pair: &[_]| Shape::Path { points: pair.to_vec(), stroke, has_arrow: false };
        scene.shapes.extend(points.windows(2).map(build_segment));
        for ((count, _), point) in samples.zip(points) {
            if count == curve.selected_count {
                scene.stroke_rect(
                    Rect::from_center(point, 12.0, 12.0),
                    6.0,
                    Stroke::solid(Color::CurrentLine, 2.0),
                );
            }
            scene.draw_box(
                Rect::from_center(point, 5.5, 5.5),
                3.0,
                fill,
                Stroke::solid(stroke.color, 1.2),
            );
        }
    }
    scene
}
