//! Reads a scene of the columns as a user would: finds its bars by their style, and their names by
//! their positions.

use regscope::replay::{Selection, StepState};
use regscope::scene::{Color, HEADER_HEIGHT, Rect, Scene, Shape, Text};

/// A bar that an edge of the viewport clips to less than this height, about one line, needs no name.
const MIN_CLIPPED_HEIGHT: f64 = 30.0;

fn contains_rect(outer: Rect, inner: Rect) -> bool {
    let outer = outer.inflate(0.6);
    outer.contains((inner.x, inner.y)) && outer.contains((inner.right(), inner.bottom()))
}

/// The rectangle of `shape`, if it has the style of an interval, a register's value or a slot's.
fn find_bar_rect(shape: &Shape) -> Option<Rect> {
    let &Shape::Box { rect, radius, fill: Some(fill), stroke } = shape else { return None };
    let is_bar = match (fill, stroke.map(|stroke| stroke.color)) {
        (Color::Register(_) | Color::Hatch | Color::GridLine, None) | (Color::Slot, Some(_)) => {
            true
        }
        (Color::Background, Some(Color::Outline | Color::Text)) => radius < rect.width / 2.0,
        _ => false,
    };
    is_bar.then_some(rect)
}

/// Whether `label` is `name`, or an ellipsis and at least three characters from one of its ends.
fn is_name(label: &str, name: &str) -> bool {
    let is_abbreviation = label.strip_suffix('…').is_some_and(|prefix| name.starts_with(prefix))
        || label.strip_prefix('…').is_some_and(|suffix| name.ends_with(suffix));
    label == name || is_abbreviation && label.chars().count() > 3
}

/// Whether `label` is on `bar`, in the header above it, or at the end of a line that starts in it.
fn is_attached(scene: &Scene, label: &Text, bar: Rect) -> bool {
    let (bounds, (x, y)) = (label.bounds(), label.bounds().center());
    let is_leader = |shape: &Shape| match shape {
        Shape::Path { points, has_arrow: false, .. } => {
            matches!(points[..], [from, to] if bar.contains(from) && bounds.inflate(2.5).contains(to))
        }
        _ => false,
    };
    bar.contains((x, y))
        || y < HEADER_HEIGHT && (bar.x..bar.right()).contains(&x)
        || scene.shapes.iter().any(is_leader)
}

/// Asserts that each bar within `body` belongs to a value, and that a label names that value at the
/// bar. Hatching that belongs to no value must have a cause.
#[track_caller]
pub fn assert_bars_named(scene: &Scene, state: &StepState, body: Rect) {
    let mut value_regions = Vec::new();
    for &(rect, selection) in scene.hit_regions() {
        // The square regions are those of fixed operands.
        if let Selection::Value(value) = selection
            && (rect.width - rect.height).abs() > 1e-6
        {
            value_regions.push((rect, state.replay.function().value_name(value)));
        }
    }
    let has_cause = scene.texts().any(|label| label.text.contains(", line "));
    for shape in &scene.shapes {
        let Some(bar) = find_bar_rect(shape).and_then(|rect| rect.intersect(body)) else {
            continue;
        };
        let is_hatched = matches!(shape, Shape::Box { fill: Some(Color::Hatch), .. });
        assert!(
            value_regions.iter().any(|&(region, _)| contains_rect(region, bar))
                || is_hatched && has_cause,
            "the bar {shape:?} belongs to no value"
        );
    }
    for (region, name) in value_regions {
        let Some(bar) = region.intersect(body) else { continue };
        let is_clipped = bar.height < region.height - 0.01 && bar.height < MIN_CLIPPED_HEIGHT;
        assert!(
            is_clipped
                || scene
                    .texts()
                    .any(|label| is_name(&label.text, name) && is_attached(scene, label, bar)),
            "the bar of `{name}` at {bar:?} has no name"
        );
    }
}

/// Asserts that no line, mark or edge of a bar shows within a label. A label may be painted
/// over a grid line, or over the edge of a band that spans the pane.
#[track_caller]
pub fn assert_labels_clear_of_marks(scene: &Scene) {
    for (index, shape) in scene.shapes.iter().enumerate() {
        let Shape::Text(label) = shape else { continue };
        let bounds = label.bounds().inflate(-1.5);
        let get_opaque_rect = |shape: &Shape| match *shape {
            Shape::Box { rect, fill: Some(fill), .. }
                if !matches!(fill, Color::Dim | Color::Focus) =>
            {
                Some(rect)
            }
            _ => None,
        };
        let is_background =
            |shape| get_opaque_rect(shape).is_some_and(|rect| contains_rect(rect, bounds));
        let first_visible =
            scene.shapes[..index].iter().rposition(is_background).map_or(0, |index| index + 1);
        for (other_index, other) in scene.shapes.iter().enumerate().skip(first_visible) {
            let is_overlapping = match other {
                Shape::Path { points, stroke, .. }
                    if stroke.color != Color::GridLine || other_index > index =>
                {
                    points
                        .array_windows()
                        .any(|&[from, to]| Rect::from_corners(from, to).intersects(bounds))
                }
                _ => get_opaque_rect(other)
                    .is_some_and(|rect| rect.x > 0.0 && rect.intersects(bounds)),
            };
            assert!(!is_overlapping, "label `{}` at {bounds:?} overlaps {other:?}", label.text);
        }
    }
}
