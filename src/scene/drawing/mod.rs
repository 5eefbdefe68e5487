//! Drawing primitives. Painting, SVG export and hit testing all consume the same [`Scene`].

mod color;
mod drag;
mod geometry;
pub mod path_geometry;
pub mod svg;
mod text;

pub use color::Color;
pub use drag::{DragHandle, RelativePosition};
pub use geometry::{Rect, ScenePoint, compute_segment_distance};
pub use text::{Align, Font, Text};

use crate::replay::Selection;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stroke {
    pub color: Color,
    pub width: f64,
    /// The length of a dash and of a gap.
    pub dashes: Option<(f64, f64)>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    Box {
        rect: Rect,
        radius: f64,
        fill: Option<Color>,
        stroke: Option<Stroke>,
    },
    /// A polyline with rounded corners.
    Path {
        points: Vec<ScenePoint>,
        stroke: Stroke,
        has_arrow: bool,
    },
    Text(Text),
}

/// Later shapes cover earlier ones.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scene {
    pub shapes: Vec<Shape>,
    /// If an overflow marker is focused, the names of the whole list that it stands for.
    pub expanded_list: Vec<(String, Selection)>,
    hit_regions: Vec<(Rect, Selection)>,
    /// Selectable line segments. They have lower priority than `hit_regions`.
    hit_segments: Vec<(ScenePoint, ScenePoint, Selection)>,
    drag_handles: Vec<DragHandle>,
}

impl Stroke {
    pub fn solid(color: Color, width: f64) -> Self {
        Self { color, width, dashes: None }
    }

    pub fn dotted(color: Color, width: f64) -> Self {
        Self { color, width, dashes: Some((1.5, 3.5)) }
    }

    pub fn dashed(color: Color, width: f64) -> Self {
        Self { color, width, dashes: Some((5.0, 3.0)) }
    }
}

impl Scene {
    /// Returns the selection of the topmost hit region at `point`, or else of a nearby segment.
    pub fn hit_test(&self, point: ScenePoint) -> Option<Selection> {
        const HIT_TOLERANCE: f64 = 5.0;
        let region = self.hit_regions.iter().rev().find(|(rect, _)| rect.contains(point));
        region.map(|&(_, selection)| selection).or_else(|| {
            let lines = self
                .hit_segments
                .iter()
                .map(|&(a, b, selection)| (compute_segment_distance(point, a, b), selection));
            let nearest_segment =
                lines.filter(|line| line.0 <= HIT_TOLERANCE).min_by(|a, b| a.0.total_cmp(&b.0));
            nearest_segment.map(|(_, selection)| selection)
        })
    }

    /// In painting order.
    pub fn hit_regions(&self) -> &[(Rect, Selection)] {
        &self.hit_regions
    }

    /// Returns the topmost handle at `point`.
    pub fn find_drag_handle(&self, point: ScenePoint) -> Option<&DragHandle> {
        self.drag_handles.iter().rfind(|handle| handle.rect.contains(point))
    }

    pub fn texts(&self) -> impl Iterator<Item = &Text> {
        self.shapes
            .iter()
            .filter_map(|shape| if let Shape::Text(text) = shape { Some(text) } else { None })
    }

    pub fn fill_rect(&mut self, rect: Rect, radius: f64, color: Color) {
        self.shapes.push(Shape::Box { rect, radius, fill: Some(color), stroke: None });
    }

    pub fn stroke_rect(&mut self, rect: Rect, radius: f64, stroke: Stroke) {
        self.shapes.push(Shape::Box { rect, radius, fill: None, stroke: Some(stroke) });
    }

    pub fn draw_box(&mut self, rect: Rect, radius: f64, fill: Color, stroke: Stroke) {
        self.shapes.push(Shape::Box { rect, radius, fill: Some(fill), stroke: Some(stroke) });
    }

    pub fn draw_line(&mut self, from: ScenePoint, to: ScenePoint, stroke: Stroke) {
        self.draw_path(vec![from, to], stroke);
    }

    pub fn draw_path(&mut self, points: Vec<ScenePoint>, stroke: Stroke) {
        self.shapes.push(Shape::Path { points, stroke, has_arrow: false });
    }

    pub fn draw_arrow(&mut self, points: Vec<ScenePoint>, stroke: Stroke) {
        self.shapes.push(Shape::Path { points, stroke, has_arrow: true });
    }

    /// Draws a polyline whose segments hit-test to `selection`.
    pub fn draw_selectable_path(
        &mut self,
        points: Vec<ScenePoint>,
        stroke: Stroke,
        selection: Selection,
    ) {
        self.hit_segments.extend(points.windows(2).map(|pair| (pair[0], pair[1], selection)));
        self.draw_path(points, stroke);
    }

    pub fn draw_text(&mut self, text: Text) {
        self.shapes.push(Shape::Text(text));
    }

    pub fn add_hit_region(&mut self, rect: Rect, selection: Selection) {
        self.hit_regions.push((rect, selection));
    }

    pub fn add_drag_handle(&mut self, handle: DragHandle) {
        self.drag_handles.push(handle);
    }

    /// Makes nothing that has been drawn so far selectable.
    pub fn clear_hit_targets(&mut self) {
        self.hit_regions.clear();
        self.hit_segments.clear();
        self.drag_handles.clear();
    }

    /// Moves all shapes and hit targets.
    pub fn translate(&mut self, (dx, dy): ScenePoint) {
        let translate_point = |point: &mut ScenePoint| *point = (point.0 + dx, point.1 + dy);
        let translate_rect = |rect: &mut Rect| *rect = rect.translate((dx, dy));
        for shape in &mut self.shapes {
            match shape {
                Shape::Box { rect, .. } => translate_rect(rect),
                Shape::Path { points, .. } => points.iter_mut().for_each(translate_point),
                Shape::Text(text) => translate_point(&mut text.position),
            }
        }
        for (rect, _) in &mut self.hit_regions {
            translate_rect(rect);
        }
        for (from, to, _) in &mut self.hit_segments {
            translate_point(from);
            translate_point(to);
        }
        for handle in &mut self.drag_handles {
            translate_rect(&mut handle.rect);
            translate_rect(&mut handle.area);
        }
    }

    /// Adds the shapes and hit targets of `overlay` on top of this scene's.
    pub fn append(&mut self, mut overlay: Scene) {
        self.shapes.append(&mut overlay.shapes);
        self.expanded_list.append(&mut overlay.expanded_list);
        self.hit_regions.append(&mut overlay.hit_regions);
        self.hit_segments.append(&mut overlay.hit_segments);
        self.drag_handles.append(&mut overlay.drag_handles);
    }
}
