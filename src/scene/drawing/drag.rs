//! Shapes that the user can drag.

use serde::{Deserialize, Serialize};

use super::{Rect, ScenePoint};

/// A point in thousandths of an area's width and height, so that it suits a pane of any size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RelativePosition(u16, u16);

#[derive(Clone, Debug, PartialEq)]
pub struct DragHandle {
    pub name: String,
    pub rect: Rect,
    /// The area to which the position of the shape's center is relative.
    pub area: Rect,
}

impl RelativePosition {
    const SCALE: f64 = 1000.0;

    /// A `point` outside `area` is clamped to it.
    pub fn new((x, y): ScenePoint, area: Rect) -> Self {
        let quantize = |fraction: f64| (fraction.clamp(0.0, 1.0) * Self::SCALE).round() as u16;
        Self(quantize((x - area.x) / area.width), quantize((y - area.y) / area.height))
    }

    pub fn to_point(self, area: Rect) -> ScenePoint {
        let [x, y] = [self.0, self.1].map(|coordinate| f64::from(coordinate) / Self::SCALE);
        (area.x + x * area.width, area.y + y * area.height)
    }
}

impl DragHandle {
    /// The position of the shape after the pointer has moved by `(dx, dy)`.
    pub fn compute_position(&self, (dx, dy): ScenePoint) -> RelativePosition {
        let (x, y) = self.rect.center();
        RelativePosition::new((x + dx, y + dy), self.area)
    }
}
