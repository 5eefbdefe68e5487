//! Packs disjoint intervals into shared lanes, so that the width tracks register pressure.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use crate::analysis::Intervals;
use crate::ir::{Range, Value, id};
use crate::support::lists::EntityLists;

/// The minimum gap in points between intervals in one lane, which keeps them visually distinct.
const MIN_GAP: u32 = 2;

id! {
    /// A column that holds intervals.
    Lane, "lane"
}

pub struct Lanes {
    members: EntityLists<Lane, (Range, Value)>,
    /// Each value's column index when lanes are shared, and when they are not.
    columns: FxHashMap<Value, (u32, u32)>,
}

impl Lanes {
    pub fn new(intervals: &Intervals) -> Self {
        let extents = intervals
            .ranges
            .iter()
            .filter_map(|(value, _)| Some((intervals.extent(value)?, value)));
        Self::pack(extents.collect())
    }

    pub fn pack(mut extents: Vec<(Range, Value)>) -> Self {
        extents.sort_by_key(|&(extent, _)| extent.first);
        let (mut free_lanes, mut active_lanes) = (BinaryHeap::new(), BinaryHeap::new());
        let mut columns = FxHashMap::with_capacity_and_hasher(extents.len(), Default::default());
        for (column, &(extent, value)) in extents.iter().enumerate() {
            while let Some(&Reverse((last, lane))) = active_lanes.peek()
                && last + MIN_GAP < extent.first.0
            {
                active_lanes.pop();
                free_lanes.push(Reverse(lane));
            }
            let lane = free_lanes.pop().map_or(active_lanes.len() as u32, |Reverse(lane)| lane);
            active_lanes.push(Reverse((extent.last.0, lane)));
            columns.insert(value, (lane, column as u32));
        }
        let members = extents.iter().map(|&member| (Lane::from_u32(columns[&member.1].0), member));
        Self {
            members: EntityLists::from_pairs(free_lanes.len() + active_lanes.len(), members),
            columns,
        }
    }

    pub fn count(&self, is_shared: bool) -> usize {
        if is_shared { self.members.key_count() } else { self.members.items().len() }
    }

    /// `None` for a value that has no lane.
    pub fn column(&self, value: Value, is_shared: bool) -> Option<usize> {
        let &(lane, column) = self.columns.get(&value)?;
        Some((if is_shared { lane } else { column }) as usize)
    }

    /// Yields the values whose extents overlap `range`, ordered by lane and then by start.
    pub fn iterate_overlapping_values(&self, range: Range) -> impl Iterator<Item = Value> {
        (0..self.members.key_count()).flat_map(move |lane| {
            let members = &self.members[Lane::new(lane)];
            members[range.find_overlapping(members, |&(extent, _)| extent)]
                .iter()
                .map(|&(_, value)| value)
        })
    }

    pub fn values(&self) -> impl Iterator<Item = Value> {
        self.members.items().iter().map(|&(_, value)| value)
    }
}
