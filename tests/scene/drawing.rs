//! Hit testing of composed scenes.

use regscope::replay::Selection;
use regscope::scene::{Color, Rect, Scene, ScenePoint, Stroke, Text};

use crate::common::{ScrollAxes, assert_labels_unobscured};

const REGION: Selection = Selection::Line(1);
const SEGMENT: Selection = Selection::Line(2);

/// A region around (5, 5), and a segment through (50, 50).
fn build_scene() -> Scene {
    let mut scene = Scene::default();
    scene.add_hit_region(Rect::new(0.0, 0.0, 10.0, 10.0), REGION);
    let stroke = Stroke::solid(Color::Text, 1.0);
    scene.draw_selectable_path(vec![(40.0, 50.0), (60.0, 50.0)], stroke, SEGMENT);
    scene
}

/// Checks a scene of 100 × 50 pixels with a label at each of `positions`, under the box `covering_rect`.
fn is_legible(positions: &[ScenePoint], covering_rect: Option<Rect>, axes: ScrollAxes) -> bool {
    let mut scene = Scene::default();
    for &position in positions {
        scene.draw_text(Text::code("name", position, Color::Text));
    }
    if let Some(rect) = covering_rect {
        scene.fill_rect(rect, 0.0, Color::Background);
    }
    std::panic::catch_unwind(|| assert_labels_unobscured(&scene, (100.0, 50.0), axes)).is_ok()
}

#[test]
fn legibility_check_rejects_overlapping_covered_and_clipped_labels() {
    let (no_scrolling, vertical) =
        (ScrollAxes::default(), ScrollAxes { horizontal: false, vertical: true });
    let heading = Some(Rect::new(0.0, 0.0, 100.0, 20.0));
    assert!(is_legible(&[(0.0, 10.0), (30.0, 10.0), (0.0, 22.0)], None, no_scrolling));
    assert!(!is_legible(&[(0.0, 10.0), (20.0, 15.0)], None, vertical));
    assert!(!is_legible(&[(80.0, 10.0)], None, vertical));
    for (position, covering_rect) in [((0.0, 50.0), None), ((0.0, 20.0), heading)] {
        assert!(!is_legible(&[position], covering_rect, no_scrolling));
        assert!(is_legible(&[position], covering_rect, vertical));
    }
}

#[test]
fn translate_moves_hit_targets() {
    let mut scene = build_scene();
    scene.translate((100.0, 200.0));
    assert_eq!(scene.hit_test((105.0, 205.0)), Some(REGION));
    assert_eq!(scene.hit_test((150.0, 250.0)), Some(SEGMENT));
    assert_eq!(scene.hit_test((5.0, 5.0)), None);
    assert_eq!(scene.hit_test((50.0, 50.0)), None);
}

#[test]
fn append_keeps_hit_targets() {
    let mut scene = Scene::default();
    scene.append(build_scene());
    assert_eq!(scene.hit_test((5.0, 5.0)), Some(REGION));
    assert_eq!(scene.hit_test((50.0, 50.0)), Some(SEGMENT));
}

#[test]
fn clear_hit_targets_keeps_only_shapes() {
    let mut scene = build_scene();
    scene.clear_hit_targets();
    assert_eq!(scene.hit_test((5.0, 5.0)), None);
    assert_eq!(scene.hit_test((50.0, 50.0)), None);
    assert_eq!(scene.shapes, build_scene().shapes);
}
