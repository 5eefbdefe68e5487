//! What a recording retains of a compiler's dump, beyond its allocation.

use serde::{Deserialize, Serialize};

use super::LocationConflict;
use crate::allocation::Location;
use crate::ir::{Point, Range, Value};
use crate::support::lists::EntityLists;
use crate::trace::{Fragment, LocationState, WorklistDescriptor, WorklistId, WorklistOrder};

pub const UNHANDLED: WorklistId = WorklistId(0);
pub const ACTIVE: WorklistId = WorklistId(1);
pub const INACTIVE: WorklistId = WorklistId(2);
pub const NOT_IN_REGISTER: WorklistId = WorklistId(3);
pub const HANDLED: WorklistId = WorklistId(4);

/// The sets into which linear scan would sort the intervals at a position.
pub(super) const WORKLISTS: &[WorklistDescriptor] = &[
    build_worklist_descriptor(
        UNHANDLED,
        "unhandled",
        "Intervals that start later, the next first",
        2,
    ),
    build_worklist_descriptor(
        ACTIVE,
        "active",
        "Intervals that are live here and in a register",
        128,
    ),
    build_worklist_descriptor(
        INACTIVE,
        "inactive",
        "Intervals that have a register, but are in a hole",
        40,
    ),
    build_worklist_descriptor(
        NOT_IN_REGISTER,
        "elsewhere",
        "Intervals in a slot, constant or with no location",
        40,
    ),
    WorklistDescriptor {
        order: WorklistOrder::NewestFirst,
        ..build_worklist_descriptor(
            HANDLED,
            "handled",
            "Intervals that have ended, the latest first",
            2,
        )
    },
];

const fn build_worklist_descriptor(
    id: WorklistId,
    name: &'static str,
    description: &'static str,
    max_visible: usize,
) -> WorklistDescriptor {
    let descriptor = WorklistDescriptor::new(id, name, description, WorklistOrder::Priority);
    WorklistDescriptor { max_visible, ..descriptor }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DumpData {
    /// Each value's live ranges as the file splits them, in order, each with its location.
    pub location_ranges: EntityLists<Value, (Range, LocationState)>,
    /// For each location that a value has, the disjoint ranges of its fixed intervals, in order.
    pub fixed_intervals: Vec<(Location, Vec<Range>)>,
    /// Sorted by value and then by point. Each path is the one range of the overlap.
    pub conflicts: Vec<LocationConflict>,
    /// Sorted by point.
    pub interval_starts: Vec<IntervalStart>,
}

/// The start of a value's interval, or of one of its split children.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct IntervalStart {
    pub point: Point,
    pub value: Value,
    pub location: LocationState,
    /// For a split child, the value's location in its preceding live range.
    pub previous_location: Option<LocationState>,
}

impl DumpData {
    /// The entries of `location_ranges` for `value`, clipped to `query`.
    pub fn clip_location_ranges(&self, value: Value, query: Range) -> Vec<(Range, LocationState)> {
        let ranges = &self.location_ranges[value];
        let overlapping_ranges = ranges[query.find_overlapping(ranges, |entry| entry.0)].iter();
        overlapping_ranges
            .filter_map(|&(range, location)| Some((range.intersect(query)?, location)))
            .collect()
    }

    /// The location of `fragment` at its start.
    pub fn find_location(&self, fragment: Fragment) -> Option<LocationState> {
        let ranges = self.clip_location_ranges(fragment.value, Range::at(fragment.range.first));
        ranges.first().map(|&(_, location)| location)
    }

    pub fn find_interval_starts(&self, point: Point) -> &[IntervalStart] {
        let starts = &self.interval_starts;
        &starts[Range::at(point).find_overlapping(starts, |start| Range::at(start.point))]
    }

    /// The conflicts whose [`LocationConflict::value`] is `value`.
    pub fn find_conflicts(&self, value: Value) -> &[LocationConflict] {
        let start = self.conflicts.partition_point(|conflict| conflict.value < value);
        &self.conflicts[start..self.conflicts.partition_point(|conflict| conflict.value <= value)]
    }
}
