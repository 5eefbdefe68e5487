//! The inactive intervals of one register. No two of them overlap.
//!
//! There are usually few, and the current interval is compared with each. A function that ends in
//! thousands of cold blocks can have thousands, so large sets are indexed by range.

use std::cell::RefCell;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::interval::Interval;
use super::registers::AssignedInterval;
use crate::ir::{Point, Range, Value};

/// Up to this many intervals or ranges, linear search is fastest.
const LINEAR_SEARCH_LIMIT: usize = 8;

#[derive(Default)]
pub struct InactiveSet<'a> {
    /// Sorted by descending start of the next range.
    unindexed_intervals: Vec<AssignedInterval<'a>>,
    range_index: Option<Box<RangeIndex<'a>>>,
    /// For a pair of values, a range in which they do not intersect before its last point. Without
    /// it, each fragment of a frequently split value would rescan all later ranges.
    disjoint_cache: RefCell<FxHashMap<(Value, Value), Range>>,
}

#[derive(Default)]
struct RangeIndex<'a> {
    /// The indexed intervals, keyed by the start of their next range.
    indexed: BTreeMap<Point, AssignedInterval<'a>>,
    /// Maps the end of each of their ranges to its start and its interval's key in `indexed`.
    ranges: BTreeMap<Point, (Point, Point)>,
}

impl<'a> InactiveSet<'a> {
    /// The earliest point at which one of the intervals becomes active.
    pub fn next_range_start(&self) -> Point {
        let unindexed_intervals =
            self.unindexed_intervals.last().map_or(Point::MAX, AssignedInterval::next_range_start);
        self.find_first_indexed_start()
            .map_or(unindexed_intervals, |key| key.min(unindexed_intervals))
    }

    fn find_first_indexed_start(&self) -> Option<Point> {
        self.range_index.as_ref()?.indexed.keys().next().copied()
    }

    pub fn insert(&mut self, assigned: AssignedInterval<'a>) {
        // Indexing costs one insertion per range; not indexing costs one check per later search.
        if self.unindexed_intervals.len() < LINEAR_SEARCH_LIMIT.max(assigned.remaining.count()) {
            let position = self
                .unindexed_intervals
                .partition_point(|other| other.next_range_start() > assigned.next_range_start());
            return self.unindexed_intervals.insert(position, assigned);
        }
        let (key, range_index) =
            (assigned.next_range_start(), self.range_index.get_or_insert_default());
        range_index
            .ranges
            .extend(assigned.remaining.iter().map(|range| (range.last, (range.first, key))));
        range_index.indexed.insert(key, assigned);
    }

    /// Removes the interval whose next range starts at `key`.
    pub fn remove(&mut self, key: Point) -> Option<AssignedInterval<'a>> {
        if let Ok(index) = self
            .unindexed_intervals
            .binary_search_by(|assigned| key.cmp(&assigned.next_range_start()))
        {
            return Some(self.unindexed_intervals.remove(index));
        }
        let range_index = self.range_index.as_mut()?;
        let assigned = range_index.indexed.remove(&key)?;
        for range in assigned.remaining.iter() {
            range_index.ranges.remove(&range.last);
        }
        Some(assigned)
    }

    /// Removes an interval whose next range starts at or before `point`.
    pub fn pop_started(&mut self, point: Point) -> Option<AssignedInterval<'a>> {
        self.unindexed_intervals
            .pop_if(|assigned| assigned.next_range_start() <= point)
            .or_else(|| self.remove(self.find_first_indexed_start().filter(|&key| key <= point)?))
    }

    /// Finds the first point at which an inactive interval intersects `current`.
    pub fn find_first_intersection(
        &self,
        current: &Interval<'a>,
    ) -> Option<(Point, &AssignedInterval<'a>)> {
        let mut first = self.find_indexed_intersections(current).next();
        for assigned in self.iter_unindexed_until(current.end()) {
            let best = first.map_or(Point::MAX, |(point, _)| point);
            if assigned.next_range_start() >= best {
                break;
            }
            let earlier_point =
                self.find_intersection(assigned, current).filter(|&point| point < best);
            first = earlier_point.map(|point| (point, assigned)).or(first);
        }
        first
    }

    /// Returns the intervals that intersect `current`, possibly with duplicates.
    pub fn find_conflicts(
        &self,
        current: &Interval<'a>,
    ) -> impl Iterator<Item = &AssignedInterval<'a>> {
        self.find_unindexed_conflicts(current)
            .chain(self.find_indexed_intersections(current).map(|(_, assigned)| assigned))
    }

    /// Finds the earliest use that requires a register, among the intervals intersecting `current`.
    pub fn find_first_register_use(&self, current: &Interval<'a>) -> Option<(Point, Value)> {
        let next_use = |assigned: &AssignedInterval| assigned.find_next_use(current.start());
        let mut first = self.find_unindexed_conflicts(current).map(next_use).min();
        // Either search alone is sufficient, and either can be slow, so they run in lockstep.
        for ((_, intersecting_interval), candidate) in self
            .find_indexed_intersections(current)
            .zip(self.range_index.iter().flat_map(|range_index| range_index.indexed.values()))
        {
            if first.is_some_and(|(point, _)| point < candidate.next_range_start()) {
                break;
            }
            let candidate = self.find_intersection(candidate, current).map(|_| next_use(candidate));
            first = [first, Some(next_use(intersecting_interval)), candidate]
                .into_iter()
                .flatten()
                .min();
        }
        first
    }

    fn iter_unindexed_until(&self, limit: Point) -> impl Iterator<Item = &AssignedInterval<'a>> {
        self.unindexed_intervals
            .iter()
            .rev()
            .take_while(move |assigned| assigned.next_range_start() <= limit)
    }

    fn find_unindexed_conflicts(
        &self,
        current: &Interval<'a>,
    ) -> impl Iterator<Item = &AssignedInterval<'a>> {
        self.iter_unindexed_until(current.end())
            .filter(|assigned| self.find_intersection(assigned, current).is_some())
    }

    /// Returns the first intersection of `current` with each indexed range, in ascending order.
    fn find_indexed_intersections(
        &self,
        current: &Interval<'a>,
    ) -> impl Iterator<Item = (Point, &AssignedInterval<'a>)> {
        let mut remaining = Some(current.ranges);
        std::iter::from_fn(move || {
            let range_index = self.range_index.as_ref()?;
            loop {
                let (&last, &(first, key)) =
                    range_index.ranges.range(remaining?.bounds.first..).next()?;
                remaining = remaining?.skip_to(first);
                let overlap = remaining?.first().intersect(Range::new(first, last));
                if let Some(intersection) = overlap {
                    remaining = remaining?.clip_after(last);
                    return Some((intersection.first, &range_index.indexed[&key]));
                }
            }
        })
    }

    fn find_intersection(
        &self,
        assigned: &AssignedInterval<'a>,
        current: &Interval<'a>,
    ) -> Option<Point> {
        let (assigned_ranges, current_ranges) = (assigned.remaining, current.ranges);
        if assigned_ranges.count().min(current_ranges.count()) <= LINEAR_SEARCH_LIMIT {
            return assigned_ranges.find_intersection(current_ranges);
        }
        let shared_bounds = assigned_ranges.bounds.intersect(current_ranges.bounds)?;
        let (a, b) = (assigned.interval.value, current.value);
        let mut disjoint_cache = self.disjoint_cache.borrow_mut();
        let disjoint_range =
            disjoint_cache.entry((a.min(b), a.max(b))).or_insert(Range::at(shared_bounds.first));
        if !disjoint_range.contains(shared_bounds.first) {
            *disjoint_range = Range::at(shared_bounds.first);
        }
        // Trimming can extend a fragment by one point, so the last point is always rechecked.
        let from = disjoint_range.last.min(shared_bounds.last);
        let remaining = assigned_ranges.skip_to(from).zip(current_ranges.skip_to(from));
        let intersection = remaining.and_then(|(assigned_ranges, current_ranges)| {
            assigned_ranges.find_intersection(current_ranges)
        });
        disjoint_range.last = disjoint_range.last.max(intersection.unwrap_or(shared_bounds.last));
        intersection
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::Use;
    use crate::generate::Random;
    use crate::ir::{Bank, ValueType};
    use crate::regalloc::linear_scan::interval::RangeSlice;
    use crate::target::Register;

    /// Ranges, and a use at the end of each.
    #[derive(Clone, Default)]
    struct OwnedInterval(Vec<Range>, Vec<Use>);

    impl OwnedInterval {
        fn add_range(&mut self, first: u32, last: u32) {
            self.0.push(Range::new(Point(first), Point(last)));
            self.1.push(Use {
                point: Point(last),
                bytes_read: 8,
                bytes_written: 0,
                next_register_use: Point(last),
            });
        }

        fn to_interval(&self, number: usize) -> Option<Interval<'_>> {
            let (value, ranges) = (Value::from_u32(number as u32), RangeSlice::new(&self.0)?);
            Some(Interval { value, value_type: ValueType::Long, ranges, uses: &self.1 })
        }
    }

    /// Generated programs are too small to exercise `range_index` or `disjoint_cache`.
    #[test]
    fn indexed_search_matches_linear_search() {
        let (mut random, mut indexed, mut cached_count) = (Random::new(0), 0, 0);
        for _ in 0..200 {
            let mut lifetimes = vec![OwnedInterval::default(); 2 + random.next_index(60)];
            let mut query = OwnedInterval::default();
            for step in 0..300 {
                let (owner, first) = (random.next_index(lifetimes.len()), 4 * step);
                lifetimes[owner].add_range(first, first + 1);
                if random.sample_one_in(4) {
                    query
                        .add_range(first + if random.sample_one_in(15) { 1 } else { 2 }, first + 3);
                }
            }
            let mut intervals = Vec::from_iter(
                (0..).zip(&lifetimes).filter_map(|(n, lifetime)| lifetime.to_interval(n)),
            );
            let mut inactive = InactiveSet::default();
            let register = Register::new(Bank::INTEGER, 0);
            for &interval in &intervals {
                inactive.insert(AssignedInterval {
                    interval,
                    register,
                    remaining: interval.ranges,
                    sequence_number: 0,
                    segment_index: 0,
                });
            }
            indexed +=
                inactive.range_index.as_ref().map_or(0, |range_index| range_index.indexed.len());
            let query_interval = query.to_interval(100).unwrap();
            for _ in 0..20 {
                let suffix = query_interval.clip_after(Point(random.next_below(600)));
                let Some(current) = suffix
                    .and_then(|fragment| fragment.clip_before(Point(random.next_below(2400))))
                else {
                    continue;
                };
                let intersections = intervals.iter().filter_map(|interval| {
                    Some((interval.ranges.find_intersection(current.ranges)?, interval))
                });
                let first = inactive
                    .find_first_intersection(&current)
                    .map(|(point, assigned)| (point, assigned.interval.value));
                assert_eq!(
                    first,
                    intersections.clone().map(|(point, interval)| (point, interval.value)).min()
                );
                let next_uses = intersections.clone().map(|(_, interval)| {
                    (interval.find_next_register_use(current.start()), interval.value)
                });
                assert_eq!(inactive.find_first_register_use(&current), next_uses.min());
                let mut conflicts = Vec::from_iter(
                    inactive.find_conflicts(&current).map(|assigned| assigned.interval.value),
                );
                conflicts.sort_unstable();
                conflicts.dedup();
                assert_eq!(
                    conflicts,
                    Vec::from_iter(intersections.map(|(_, interval)| interval.value))
                );
                if intervals.len() > 1 {
                    let removed = intervals.remove(random.next_index(intervals.len()));
                    assert_eq!(
                        inactive.remove(removed.start()).unwrap().interval.value,
                        removed.value
                    );
                }
            }
            cached_count += inactive.disjoint_cache.borrow().len();
        }
        assert!(indexed > 1000 && cached_count > 100, "{indexed} {cached_count}");
    }
}
