//! Program points and ranges, in source order.

use cranelift_entity::EntityRef;
use serde::{Deserialize, Serialize};

use super::Inst;

/// A program point. Instruction `i` reads its uses at `2i`, and its defs are live from `2i + 1`.
///
/// A terminator has no defs, so the odd point after it represents the label of the next block:
/// phi results and live-in values start there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Point(pub u32);

impl Point {
    /// Greater than every program point.
    pub const MAX: Point = Point(u32::MAX);

    /// Where `inst` reads its operands.
    pub fn at(inst: Inst) -> Point {
        Point(inst.as_u32() * 2)
    }

    /// Between `inst` and the instruction that follows it in the text.
    pub fn after(inst: Inst) -> Point {
        Point::at(inst).next()
    }

    /// The instruction at this point or, for an odd point, just before it.
    pub fn inst(self) -> Inst {
        Inst::new(self.0 as usize / 2)
    }

    /// Whether an instruction reads its uses here. Moves can be inserted only before such points.
    pub fn is_use_point(self) -> bool {
        self.0.is_multiple_of(2)
    }

    pub fn next(self) -> Point {
        Point(self.0.saturating_add(1))
    }

    pub fn previous(self) -> Point {
        Point(self.0.saturating_sub(1))
    }
}

/// A closed range of points: two ranges that share an end point overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Range {
    pub first: Point,
    pub last: Point,
}

impl Range {
    pub fn new(first: Point, last: Point) -> Self {
        Self { first, last }
    }

    pub fn at(point: Point) -> Self {
        Self::new(point, point)
    }

    pub fn contains(self, point: Point) -> bool {
        self.first <= point && point <= self.last
    }

    /// The index range of the elements of `sorted_items` that overlap `self`. `get_range` returns the
    /// range of an element; those ranges must be disjoint.
    pub fn find_overlapping<T>(
        self,
        sorted_items: &[T],
        get_range: impl Fn(&T) -> Range,
    ) -> std::ops::Range<usize> {
        let start = sorted_items.partition_point(|item| get_range(item).last < self.first);
        start
            ..start
                + sorted_items[start..].partition_point(|item| get_range(item).first <= self.last)
    }

    pub fn intersect(self, other: Range) -> Option<Range> {
        let intersection = Range::new(self.first.max(other.first), self.last.min(other.last));
        (intersection.first <= intersection.last).then_some(intersection)
    }
}
