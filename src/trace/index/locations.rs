//! The location of each value at each point, after any step.
//!
//! Each update *writes* a location over a range of a value, and the latest write holds. The
//! ends of a value's writes cut its points into elementary ranges, which are the leaves of a
//! segment tree. A write is listed at the O(log n) nodes that cover its range, so the latest write
//! of a leaf is found by one binary search at each of its ancestors.

use crate::allocation::Segment;
use crate::ir::{Point, Range, Value};
use crate::support::lists::EntityLists;
use crate::trace::{Action, LocationState, Trace};

pub struct LocationHistory {
    /// `(step, location)` for each write, in trace order.
    writes: Vec<(u32, LocationState)>,
    /// The first point of each elementary range of a value, from point 0.
    leaf_starts: EntityLists<Value, Point>,
    /// `(tree node, write index)`, sorted. The parent of node `n` is `n / 2`.
    node_writes: EntityLists<Value, (u32, u32)>,
    /// `(step, number of earlier writes)` for each [`Action::Restart`].
    restarts: Vec<(u32, u32)>,
    /// `(step, point)` for each [`Action::SpillUndecidedThrough`].
    spill_limits: Vec<(u32, Point)>,
}

/// The entries of a `history` that is sorted by step, through `step`.
pub(super) fn truncate_history<T>(history: &[(u32, T)], step: usize) -> &[(u32, T)] {
    &history[..history.partition_point(|entry| entry.0 as usize <= step)]
}

impl LocationHistory {
    pub(super) fn new(trace: &Trace, value_count: usize) -> Self {
        let mut history = Self {
            writes: Vec::new(),
            leaf_starts: EntityLists::default(),
            node_writes: EntityLists::default(),
            restarts: Vec::new(),
            spill_limits: Vec::new(),
        };
        let mut ranges = Vec::new();
        for step in 0..trace.step_count() as u32 {
            for &action in trace.actions(step as usize) {
                let write_index = history.writes.len() as u32;
                if let Some((fragment, location)) = action.to_location_update() {
                    debug_assert!(fragment.range.first <= fragment.range.last, "{action:?}");
                    ranges.push((fragment.value, (fragment.range, write_index)));
                    history.writes.push((step, location));
                } else if let Action::SpillUndecidedThrough(point) = action {
                    history.spill_limits.push((step, point));
                } else if action == Action::Restart {
                    history.restarts.push((step, write_index));
                }
            }
        }
        for (_, ranges) in EntityLists::from_pairs(value_count, ranges.iter().copied()).iter() {
            history.add_value(ranges);
        }
        history
    }

    /// Builds the tree of the next value from its `(range, write index)` pairs.
    fn add_value(&mut self, writes: &[(Range, u32)]) {
        let mut starts = vec![Point(0)];
        starts.extend(writes.iter().flat_map(|(range, _)| [range.first, range.last.next()]));
        starts.sort_unstable();
        starts.dedup();
        let find_leaf = |point| (starts.len() + starts.partition_point(|&s| s < point)) as u32;
        let mut node_writes = Vec::new();
        for &(range, write_index) in writes {
            let mut nodes = find_leaf(range.first)..find_leaf(range.last.next());
            while !nodes.is_empty() {
                if nodes.start % 2 == 1 {
                    node_writes.push((nodes.start, write_index));
                }
                if nodes.end % 2 == 1 {
                    node_writes.push((nodes.end - 1, write_index));
                }
                nodes = nodes.start.div_ceil(2)..nodes.end / 2;
            }
        }
        node_writes.sort_unstable();
        for node_write in node_writes {
            self.node_writes.push(node_write);
        }
        self.node_writes.end_list();
        for start in starts {
            self.leaf_starts.push(start);
        }
        self.leaf_starts.end_list();
    }

    /// The index of the last of the first `write_count` writes that covers `leaf` of `value`.
    fn find_latest_write(&self, value: Value, leaf: usize, write_count: u32) -> Option<u32> {
        let node_writes = &self.node_writes[value];
        let mut latest_write = None;
        let mut node = (self.leaf_starts[value].len() + leaf) as u32;
        while node > 0 {
            let end = node_writes.partition_point(|&entry| entry < (node, write_count));
            if let Some(&(found_node, write_index)) = node_writes[..end].last()
                && found_node == node
            {
                latest_write = latest_write.max(Some(write_index));
            }
            node /= 2;
        }
        latest_write
    }

    /// Partitions `range` by the location of `value` after `step`.
    pub fn compute_ranges(
        &self,
        value: Value,
        range: Range,
        step: usize,
    ) -> Vec<(Range, LocationState)> {
        let write_count = truncate_history(&self.writes, step).len() as u32;
        let first_valid_assignment =
            truncate_history(&self.restarts, step).last().map_or(0, |restart| restart.1);
        let spill_limit = truncate_history(&self.spill_limits, step).last().map(|limit| limit.1);
        let starts = &self.leaf_starts[value];
        let leaves = starts.partition_point(|&start| start <= range.first) - 1
            ..starts.partition_point(|&start| start <= range.last);

        let mut ranges: Vec<(Range, LocationState)> = Vec::new();
        let mut previous_write = None;
        // Adjacent fragments stay distinct, except on the stack.
        let mut append_range = |range: Range, location, write| {
            let is_same_write = std::mem::replace(&mut previous_write, write) == write;
            match ranges.last_mut() {
                Some(previous)
                    if previous.1 == location
                        && (is_same_write || location == LocationState::Stack) =>
                {
                    previous.0.last = range.last
                }
                _ => ranges.push((range, location)),
            }
        };
        for leaf in leaves {
            let first = starts[leaf].max(range.first);
            let last =
                starts.get(leaf + 1).map_or(range.last, |next| next.previous().min(range.last));
            let write = self.find_latest_write(value, leaf, write_count);
            let location = match write {
                Some(index) => match self.writes[index as usize].1 {
                    LocationState::Register(_) if index < first_valid_assignment => {
                        LocationState::Undecided
                    }
                    location => location,
                },
                None => LocationState::Undecided,
            };
            match spill_limit {
                Some(limit) if location == LocationState::Undecided && first <= limit => {
                    append_range(Range::new(first, limit.min(last)), LocationState::Stack, write);
                    if limit < last {
                        append_range(Range::new(limit.next(), last), location, write);
                    }
                }
                _ => append_range(Range::new(first, last), location, write),
            }
        }
        ranges
    }

    /// The location of `value` at `point` after `step`.
    pub fn find_location(&self, value: Value, point: Point, step: usize) -> LocationState {
        self.compute_ranges(value, Range::at(point), step)[0].1
    }
}

/// Partitions `range` by location, given the final register `segments` of a value.
pub fn partition_by_segments(segments: &[Segment], range: Range) -> Vec<(Range, LocationState)> {
    let mut ranges = Vec::new();
    let mut next = range.first;
    for segment in &segments[range.find_overlapping(segments, |segment| segment.range)] {
        let first = segment.range.first.max(range.first);
        let last = segment.range.last.min(range.last);
        if next < first {
            ranges.push((Range::new(next, first.previous()), LocationState::Stack));
        }
        ranges.push((Range::new(first, last), LocationState::Register(segment.register)));
        next = last.next();
    }
    if next <= range.last {
        ranges.push((Range::new(next, range.last), LocationState::Stack));
    }
    ranges
}
