//! The only check that a dump permits: no two values occupy one location at the same position.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{Interval, LocationKind, Phase};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Conflict {
    /// Indexes into [`Phase::intervals`].
    pub intervals: [usize; 2],
    /// Half open.
    pub range: (u32, u32),
}

impl Phase {
    /// The storage that `interval` occupies, as the name of an area and a range of units in it.
    fn compute_storage(&self, interval: &Interval) -> (&str, Range<i64>) {
        let name = self.location(interval).map_or("", |location| location.canonical_name());
        let area = name.trim_end_matches(|character: char| character.is_ascii_digit());
        let number = name[area.len()..].parse::<u32>().map(i64::from);
        match (area, number, interval.bytes.map(i64::from)) {
            // Graal prints the negated offset of a slot in the frame.
            ("stack:", Ok(offset), Some(bytes)) => (area, -offset..bytes - offset),
            ("in:" | "out:", Ok(offset), Some(bytes)) => (area, offset..offset + bytes),
            ("xmm" | "ymm" | "zmm", Ok(number), _) => ("xmm", number..number + 1),
            _ => (name, 0..1),
        }
    }

    /// In order of position. A range that starts inside several others is reported once.
    pub fn find_conflicts(&self) -> Vec<Conflict> {
        let mut ranges = Vec::new();
        for (index, interval) in self.intervals.iter().enumerate() {
            if self
                .location(interval)
                .is_some_and(|location| location.kind != LocationKind::Constant)
            {
                ranges.extend(interval.ranges.iter().map(|&range| (range, index)));
            }
        }
        ranges.sort();
        // For each unit of storage, the two latest-ending ranges so far that belong to different values.
        let mut latest_ends = FxHashMap::<(&str, i64), Vec<(u32, usize)>>::default();
        let mut conflicts = Vec::new();
        let get_value = |index: usize| self.intervals[index].value;
        for ((start, end), index) in ranges {
            let (area, units) = self.compute_storage(&self.intervals[index]);
            let mut conflicting_entry = None;
            for unit in units {
                let occupants = latest_ends.entry((area, unit)).or_default();
                let is_conflicting = |entry: &(u32, usize)| {
                    entry.0 > start && get_value(entry.1) != get_value(index)
                };
                conflicting_entry =
                    conflicting_entry.or(occupants.iter().copied().find(is_conflicting));
                occupants.insert(occupants.partition_point(|entry| entry.0 >= end), (end, index));
                occupants.dedup_by_key(|entry| get_value(entry.1));
                occupants.truncate(2);
            }
            conflicts.extend(conflicting_entry.map(|(other_end, other)| Conflict {
                intervals: [other, index],
                range: (start, end.min(other_end)),
            }));
        }
        conflicts
    }

    pub fn describe_conflict(&self, conflict: Conflict) -> String {
        let [a, b] = conflict.intervals.map(|index| &self.intervals[index]);
        let [first, second] = [a, b].map(|it| self.location(it).expect("a conflict has locations"));
        let relation = if first.canonical_name() == second.canonical_name() {
            format!("are both in {}", first.name)
        } else {
            format!("overlap in {} and {}", first.name, second.name)
        };
        let (start, end) = conflict.range;
        format!(
            "{} and {} {relation} over [{start}, {end})",
            self.value_name(a),
            self.value_name(b)
        )
    }
}
