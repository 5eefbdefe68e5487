//! Draws views and inspects scenes.

use regscope::replay::{Selection, StepState};
use regscope::scene::{
    Color, DrawRequest, Rect, Scene, ScenePoint, Shape, SourceLayout, View, ViewCache,
};

/// A request for `width` × `height` pixels, of which the source text takes the left 320.
pub fn build_request(width: f64, height: f64) -> DrawRequest<'static> {
    let source =
        SourceLayout { text_width: 320.0, top_row: 0.0, row_height: 22.0, ..Default::default() };
    DrawRequest { source, ..DrawRequest::new(Rect::new(0.0, 0.0, width, height)) }
}

/// Builds the model of `view` and draws one frame.
#[track_caller]
pub fn draw_view(view: &View, state: &StepState, request: &DrawRequest) -> Scene {
    ViewCache::default().get_model(view, state.replay).unwrap().draw(state, request)
}

/// A canvas silently skips a shape with a coordinate that is not finite.
#[track_caller]
pub fn assert_finite_coordinates(scene: &Scene) {
    for shape in &scene.shapes {
        let points = match shape {
            Shape::Box { rect, .. } => vec![(rect.x, rect.y), (rect.right(), rect.bottom())],
            Shape::Path { points, .. } => points.clone(),
            Shape::Text(text) => vec![text.position],
        };
        assert!(points.iter().all(|(x, y)| x.is_finite() && y.is_finite()), "{shape:?}");
    }
}

/// The axes along which a view scrolls.
#[derive(Clone, Copy, Debug, Default)]
pub struct ScrollAxes {
    pub horizontal: bool,
    pub vertical: bool,
}

/// Asserts that no label of `scene` overlaps another, lies under a later opaque box, or extends
/// past a pane of `size`.
///
/// Along a scrolling axis, the pane's edges may cut a label, and so may a sticky heading: an opaque
/// box with square corners that starts at the top or left edge.
#[track_caller]
pub fn assert_labels_unobscured(scene: &Scene, size: ScenePoint, axes: ScrollAxes) {
    // Glyphs do not fill their bounding box.
    const TOLERANCE: f64 = 0.75;
    let pane = Rect::new(0.0, 0.0, size.0, size.1);
    let (mut later_boxes, mut later_labels) = (Vec::new(), Vec::new());
    for shape in scene.shapes.iter().rev() {
        let text = match *shape {
            Shape::Text(ref text) if !text.text.trim().is_empty() => text,
            Shape::Box { rect, radius, fill: Some(fill), .. } if is_opaque(fill) => {
                let is_at_edge = axes.horizontal && rect.x <= 0.0 || axes.vertical && rect.y <= 0.0;
                later_boxes.push((rect, is_at_edge && radius == 0.0));
                continue;
            }
            _ => continue,
        };
        let (name, bounds) = (&text.text, text.bounds().inflate(-TOLERANCE));
        assert!(
            (axes.horizontal || bounds.x >= 0.0 && bounds.right() <= pane.width)
                && (axes.vertical || bounds.y >= 0.0 && bounds.bottom() <= pane.height),
            "label `{name}` at {bounds:?} extends past the pane of size {size:?}"
        );
        let find_covering_boxes =
            || later_boxes.iter().filter(|(rect, _)| bounds.intersects(*rect));
        if !bounds.intersects(pane) || find_covering_boxes().any(|&(_, is_sticky)| is_sticky) {
            continue;
        }
        if let Some((rect, _)) = find_covering_boxes().next() {
            panic!("label `{name}` at {bounds:?} is under the box {rect:?}");
        }
        if let Some((other, _)) = later_labels.iter().find(|(_, rect)| bounds.intersects(*rect)) {
            panic!("label `{name}` at {bounds:?} overlaps label `{other}`");
        }
        later_labels.push((name, bounds));
    }
}

fn is_opaque(color: Color) -> bool {
    color.css().len() == "#rrggbb".len()
}

/// Picks a selectable element of `scene` to focus in the next step's scene.
pub fn choose_selection(scene: &Scene, state: &StepState) -> Option<Selection> {
    let texts = Vec::from_iter(scene.texts());
    let selection = scene.hit_test(texts.get(state.step * 7 % texts.len().max(1))?.position)?;
    let has_text = !matches!(selection, Selection::Line(_) | Selection::Byte(_));
    assert_eq!(state.describe_selection(selection).is_some(), has_text, "{selection:?}");
    Some(selection)
}
