//! A drag on a canvas, which moves a shape or pans the scene.

use crate::scene::{DragHandle, ScenePoint};

/// A pointer that moves less than this many CSS pixels makes a click.
const DRAG_THRESHOLD: f64 = 4.0;

pub struct Gesture {
    pub target: GestureTarget,
    /// Where the pointer was pressed, in CSS pixels.
    origin: ScenePoint,
    pub is_drag: bool,
}

pub enum GestureTarget {
    Handle(DragHandle),
    /// The origin of the viewport when the pointer was pressed.
    Scene(ScenePoint),
}

impl Gesture {
    pub fn new(target: GestureTarget, origin: ScenePoint) -> Self {
        Self { target, origin, is_drag: false }
    }

    /// Returns the pointer's offset from the origin, once the gesture is a drag.
    pub fn track_pointer(&mut self, (x, y): ScenePoint) -> Option<ScenePoint> {
        let (dx, dy) = (x - self.origin.0, y - self.origin.1);
        self.is_drag |= dx.hypot(dy) >= DRAG_THRESHOLD;
        self.is_drag.then_some((dx, dy))
    }
}
