//! Path geometry (rounded corners and arrowheads), shared by the canvas and SVG backends.

use super::{ScenePoint, Stroke};

const CORNER_RADIUS: f64 = 6.0;

pub struct PathGeometry {
    pub start: ScenePoint,
    /// For an arrow, the base of the arrowhead, so that the stroke does not cover the tip.
    pub end: ScenePoint,
    pub arrowhead: Option<[ScenePoint; 3]>,
}

fn compute_distance(a: ScenePoint, b: ScenePoint) -> f64 {
    ((a.0 - b.0).powi(2) + (a.1 - b.1).powi(2)).sqrt()
}

fn advance_point(from: ScenePoint, to: ScenePoint, length: f64) -> ScenePoint {
    let fraction = length / compute_distance(from, to).max(0.1);
    (from.0 + (to.0 - from.0) * fraction, from.1 + (to.1 - from.1) * fraction)
}

impl PathGeometry {
    /// Returns `None` if `points` has fewer than two elements.
    pub fn new(points: &[ScenePoint], stroke: Stroke, has_arrow: bool) -> Option<Self> {
        let &[start, .., tip] = points else { return None };
        if !has_arrow {
            return Some(Self { start, end: tip, arrowhead: None });
        }
        let previous_point =
            *points.iter().rfind(|&&point| compute_distance(point, tip) > 0.1).unwrap_or(&start);
        let length = 4.0 + 2.0 * stroke.width;
        let base = advance_point(tip, previous_point, length);
        let half_width = ((base.1 - tip.1) / 2.0, (tip.0 - base.0) / 2.0);
        let [left, right] =
            [1.0, -1.0].map(|side| (base.0 + side * half_width.0, base.1 + side * half_width.1));
        let end =
            advance_point(tip, previous_point, length.min(compute_distance(tip, previous_point)));
        Some(Self { start, end, arrowhead: Some([tip, left, right]) })
    }
}

/// Returns the start, control point and end of each rounded corner of the polyline `points`.
pub fn compute_corners(points: &[ScenePoint]) -> impl Iterator<Item = [ScenePoint; 3]> {
    points.array_windows().map(|&[from, corner, to]| {
        let radius = CORNER_RADIUS
            .min(compute_distance(from, corner).min(compute_distance(corner, to)) / 2.0);
        [advance_point(corner, from, radius), corner, advance_point(corner, to, radius)]
    })
}
