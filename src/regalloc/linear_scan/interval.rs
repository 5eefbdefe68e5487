//! An interval or a split child. It borrows the value's ranges and uses, so splits copy nothing.

use crate::analysis::Use;
use crate::ir::{Point, Range, Value, ValueType};
use crate::support::count_work;
use crate::trace::Fragment;

/// Ascending ranges. `bounds` overrides the start of the first and the end of the last.
#[derive(Clone, Copy, Debug)]
pub struct RangeSlice<'a> {
    pub bounds: Range,
    /// Never empty.
    ranges: &'a [Range],
}

impl<'a> RangeSlice<'a> {
    /// Whether each range has `first <= last` and ends before the next starts.
    pub fn are_valid(ranges: &[Range]) -> bool {
        ranges.iter().all(|range| range.first <= range.last)
            && ranges.is_sorted_by(|a, b| a.last < b.first)
    }

    pub fn new(ranges: &'a [Range]) -> Option<Self> {
        debug_assert!(Self::are_valid(ranges), "{ranges:?}");
        Some(Self { bounds: Range::new(ranges.first()?.first, ranges.last()?.last), ranges })
    }

    pub fn count(self) -> usize {
        self.ranges.len()
    }

    #[inline]
    pub fn first(self) -> Range {
        let last = if self.ranges.len() == 1 { self.bounds.last } else { self.ranges[0].last };
        Range::new(self.bounds.first, last)
    }

    pub fn iter(self) -> impl Iterator<Item = Range> + 'a {
        std::iter::successors(Some(self), |ranges| ranges.skip(1)).map(Self::first)
    }

    fn skip(self, count: usize) -> Option<Self> {
        let ranges = &self.ranges[count..];
        let first = if count == 0 { self.bounds.first } else { ranges.first()?.first };
        Some(Self { bounds: Range::new(first, self.bounds.last), ranges })
    }

    /// Drops the ranges that end before `point`.
    #[inline]
    pub fn skip_to(self, point: Point) -> Option<Self> {
        count_work();
        if point <= self.first().last {
            return Some(self);
        }
        if self.bounds.last < point {
            return None;
        }
        self.skip(self.ranges[..self.ranges.len() - 1].partition_point(|range| range.last < point))
    }

    pub fn covers(self, point: Point) -> bool {
        self.skip_to(point).is_some_and(|remaining| remaining.bounds.first <= point)
    }

    /// The first point that both cover.
    pub fn find_intersection(mut self, mut other: RangeSlice<'a>) -> Option<Point> {
        loop {
            self = self.skip_to(other.bounds.first)?;
            if self.bounds.first <= other.first().last {
                return Some(self.bounds.first.max(other.bounds.first));
            }
            std::mem::swap(&mut self, &mut other);
        }
    }

    /// Starts exactly at `point`, even if that extends the first remaining range.
    #[inline]
    pub fn with_start(self, point: Point) -> Option<Self> {
        let remaining = self.skip_to(point)?;
        Some(Self { bounds: Range::new(point, remaining.bounds.last), ..remaining })
    }

    /// Ends exactly at `point`, even if that extends the last remaining range.
    #[inline]
    pub fn with_end(self, point: Point) -> Option<Self> {
        let count = 1 + self.ranges[1..].partition_point(|range| range.first <= point);
        let bounds = Range::new(self.bounds.first, point);
        (bounds.first <= point).then(|| Self { bounds, ranges: &self.ranges[..count] })
    }

    /// The points up to and including `point`.
    #[inline]
    pub fn clip_through(self, point: Point) -> Option<Self> {
        let head = self.with_end(point)?;
        let has_all_ranges = head.ranges.len() == self.ranges.len();
        let end = if has_all_ranges { self.bounds.last } else { head.ranges.last()?.last };
        head.with_end(end.min(point))
    }

    /// The points after `point`.
    #[inline]
    pub fn clip_after(self, point: Point) -> Option<Self> {
        let tail = self.skip_to(point.next())?;
        tail.with_start(tail.bounds.first.max(point.next()))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Interval<'a> {
    pub value: Value,
    pub value_type: ValueType,
    pub ranges: RangeSlice<'a>,
    pub uses: &'a [Use],
}

impl<'a> Interval<'a> {
    pub fn start(&self) -> Point {
        self.ranges.bounds.first
    }

    pub fn end(&self) -> Point {
        self.ranges.bounds.last
    }

    pub fn fragment(&self) -> Fragment {
        Fragment { range: self.ranges.bounds, value: self.value }
    }

    #[inline]
    pub fn get_uses_from(&self, point: Point) -> &'a [Use] {
        match point <= self.start() {
            true => self.uses,
            false => {
                &self.uses[self.uses.partition_point(|use_position| use_position.point < point)..]
            }
        }
    }

    /// The point through which a register must be kept, to be of any use to the interval.
    #[inline]
    pub fn compute_min_assignment_end(&self) -> Point {
        self.find_next_register_use(self.start()).max(self.start().next()).min(self.end())
    }

    /// The first use at or after `point` that requires a register, or `Point::MAX`.
    pub fn find_next_register_use(&self, point: Point) -> Point {
        let uses = self.get_uses_from(point);
        match (uses, uses) {
            ([first, ..], [.., last]) if first.next_register_use <= last.point => {
                first.next_register_use
            }
            _ => Point::MAX,
        }
    }

    pub fn find_use_at(&self, point: Point) -> Option<Use> {
        self.get_uses_from(point)
            .first()
            .copied()
            .filter(|use_position| use_position.point == point)
    }

    /// The fragment before `point`.
    #[inline]
    pub fn clip_before(&self, point: Point) -> Option<Self> {
        let ranges =
            (self.start() < point).then(|| self.ranges.clip_through(point.previous()))??;
        let uses = &self.uses[..self.uses.len() - self.get_uses_from(point).len()];
        Some(Self { ranges, uses, ..*self })
    }

    /// The fragment after `point`.
    #[inline]
    pub fn clip_after(&self, point: Point) -> Option<Self> {
        Some(Self {
            ranges: self.ranges.clip_after(point)?,
            uses: self.get_uses_from(point.next()),
            ..*self
        })
    }

    pub fn with_start(&self, point: Point) -> Option<Self> {
        Some(Self {
            ranges: self.ranges.with_start(point)?,
            uses: self.get_uses_from(point),
            ..*self
        })
    }
}
