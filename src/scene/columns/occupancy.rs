//! A spatial index of what is drawn, in which labels search for free space.

use crate::scene::{Color, Rect, Scene, Shape};

const STRIP_WIDTH: f64 = 16.0;
/// A longer path segment stays recognizable when a label interrupts it.
const MAX_MARK_LENGTH: f64 = 26.0;
/// A taller bar has space for its own name beside that of another.
const MAX_SHORT_BAR_HEIGHT: f64 = 80.0;
/// The distance between a label and an occupied region that it has skipped.
const LABEL_MARGIN: f64 = 1.0;

#[derive(Clone, Copy, PartialEq)]
pub enum RegionKind {
    Label,
    /// An operand mark, a GC map bit, an arrowhead or a leader line.
    Mark,
    ShortBar,
    LongBar,
    Line,
}

#[derive(Clone)]
pub struct Occupancy {
    /// The part of the scene in which labels may be.
    pub area: Rect,
    /// For each vertical strip of `area`, the occupied regions that overlap it.
    strips: Vec<Vec<(Rect, RegionKind)>>,
}

impl Occupancy {
    /// Each opaque box of `bars` is a bar. The shapes of `marks` are painted over them.
    pub fn new(area: Rect, bars: &Scene, marks: &Scene) -> Self {
        let strips = vec![Vec::new(); (area.width / STRIP_WIDTH) as usize + 1];
        let mut occupancy = Self { area, strips };
        let is_opaque = |fill| !matches!(fill, Color::Dim | Color::Focus | Color::Current);
        for shape in &bars.shapes {
            if let &Shape::Box { rect, fill: Some(fill), .. } = shape
                && is_opaque(fill)
                && let Some(rect) = rect.intersect(area)
            {
                let is_short = rect.height <= MAX_SHORT_BAR_HEIGHT;
                occupancy.insert(
                    rect,
                    if is_short { RegionKind::ShortBar } else { RegionKind::LongBar },
                );
            }
        }
        for shape in &marks.shapes {
            match shape {
                &Shape::Box { rect, fill: Some(fill), .. } if is_opaque(fill) => {
                    occupancy.insert(rect, RegionKind::Mark);
                }
                Shape::Box { .. } => {}
                Shape::Text(text) => occupancy.insert(text.bounds(), RegionKind::Label),
                Shape::Path { points, stroke, has_arrow } => {
                    for &[from, to] in points.array_windows() {
                        let rect = Rect::from_corners(from, to);
                        let is_mark = rect.width.max(rect.height) <= MAX_MARK_LENGTH;
                        let kind = if is_mark { RegionKind::Mark } else { RegionKind::Line };
                        occupancy.insert(rect.inflate(stroke.width / 2.0), kind);
                    }
                    if let Some(&end) = points.last().filter(|_| *has_arrow) {
                        occupancy.insert(Rect::from_center(end, 10.0, 8.0), RegionKind::Mark);
                    }
                }
            }
        }
        occupancy
    }

    fn get_strip_range(&self, rect: Rect) -> std::ops::RangeInclusive<usize> {
        let get_index =
            |x: f64| (((x - self.area.x) / STRIP_WIDTH) as usize).min(self.strips.len() - 1);
        get_index(rect.x)..=get_index(rect.right())
    }

    pub fn insert(&mut self, rect: Rect, kind: RegionKind) {
        for index in self.get_strip_range(rect) {
            self.strips[index].push((rect, kind));
        }
    }

    /// Returns an occupied region of one of `kinds` that overlaps `rect`.
    pub fn find_overlap(&self, rect: Rect, kinds: &[RegionKind]) -> Option<Rect> {
        for strip in &self.strips[self.get_strip_range(rect)] {
            for &(region, kind) in strip {
                if region.intersects(rect) && kinds.contains(&kind) {
                    return Some(region);
                }
            }
        }
        None
    }

    /// Moves `rect` down until it is within the area and overlaps no region of `kinds`. `None` if
    /// its top would exceed `max_y`.
    pub fn find_free_rect(&self, mut rect: Rect, max_y: f64, kinds: &[RegionKind]) -> Option<Rect> {
        if rect.x < self.area.x || rect.right() > self.area.right() {
            return None;
        }
        rect.y = rect.y.max(self.area.y);
        while rect.y <= max_y.min(self.area.bottom() - rect.height) {
            match self.find_overlap(rect, kinds) {
                Some(region) => rect.y = region.bottom() + LABEL_MARGIN,
                None => return Some(rect),
            }
        }
        None
    }
}
