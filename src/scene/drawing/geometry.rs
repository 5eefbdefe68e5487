//! Points and rectangles.

/// An axis-aligned rectangle, in CSS pixels at the default font size.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rect {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

pub type ScenePoint = (f64, f64);

/// Returns the distance from `point` to the segment between `from` and `to`.
pub fn compute_segment_distance(point: ScenePoint, from: ScenePoint, to: ScenePoint) -> f64 {
    let (direction, offset) =
        ((to.0 - from.0, to.1 - from.1), (point.0 - from.0, point.1 - from.1));
    let length_squared =
        (direction.0 * direction.0 + direction.1 * direction.1).max(f64::MIN_POSITIVE);
    let fraction =
        ((offset.0 * direction.0 + offset.1 * direction.1) / length_squared).clamp(0.0, 1.0);
    let (x, y) = (offset.0 - fraction * direction.0, offset.1 - fraction * direction.1);
    (x * x + y * y).sqrt()
}

impl Rect {
    pub fn new(x: f64, y: f64, width: f64, height: f64) -> Self {
        Self { x, y, width, height }
    }

    pub fn from_center((x, y): ScenePoint, width: f64, height: f64) -> Self {
        Self::new(x - width / 2.0, y - height / 2.0, width, height)
    }

    /// The bounding box of two points.
    pub fn from_corners(a: ScenePoint, b: ScenePoint) -> Self {
        Self::new(a.0.min(b.0), a.1.min(b.1), (a.0 - b.0).abs(), (a.1 - b.1).abs())
    }

    pub fn right(self) -> f64 {
        self.x + self.width
    }

    pub fn bottom(self) -> f64 {
        self.y + self.height
    }

    pub fn center(self) -> ScenePoint {
        (self.x + self.width / 2.0, self.y + self.height / 2.0)
    }

    pub fn inflate(self, margin: f64) -> Self {
        Self::new(
            self.x - margin,
            self.y - margin,
            self.width + 2.0 * margin,
            self.height + 2.0 * margin,
        )
    }

    pub fn translate(self, (dx, dy): ScenePoint) -> Self {
        Self { x: self.x + dx, y: self.y + dy, ..self }
    }

    /// The bounding box of both rectangles.
    pub fn union(self, other: Rect) -> Self {
        let (x, y) = (self.x.min(other.x), self.y.min(other.y));
        Self::new(x, y, self.right().max(other.right()) - x, self.bottom().max(other.bottom()) - y)
    }

    /// The common part of both rectangles, unless it has no area.
    pub fn intersect(self, other: Rect) -> Option<Self> {
        let (x, y) = (self.x.max(other.x), self.y.max(other.y));
        let (right, bottom) = (self.right().min(other.right()), self.bottom().min(other.bottom()));
        (x < right && y < bottom).then(|| Self::new(x, y, right - x, bottom - y))
    }

    /// The point of this rectangle that is nearest to `(x, y)`.
    pub fn clamp_point(self, (x, y): ScenePoint) -> ScenePoint {
        (x.max(self.x).min(self.right()), y.max(self.y).min(self.bottom()))
    }

    pub fn contains(self, (x, y): ScenePoint) -> bool {
        (self.x..self.right()).contains(&x) && (self.y..self.bottom()).contains(&y)
    }

    pub fn intersects(self, other: Rect) -> bool {
        self.x <= other.right()
            && other.x <= self.right()
            && self.y <= other.bottom()
            && other.y <= self.bottom()
    }
}
