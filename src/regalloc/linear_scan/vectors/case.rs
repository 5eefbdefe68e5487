//! Converts between the JSON of a test vector and the allocator's types.

use serde_json::{Value as Json, json};

use crate::allocation::SlotKind;
use crate::analysis::Use;
use crate::ir::{Point, Range, Value, ValueType};
use crate::regalloc::Switches;
use crate::regalloc::linear_scan::interval::{Interval, RangeSlice};
use crate::regalloc::linear_scan::queue::{ClobberSite, IntervalTables, UnhandledQueue};
use crate::regalloc::linear_scan::split::Splitter;
use crate::regalloc::rewrite::slots::SpillArea;
use crate::support::lists::EntityLists;

/// A missing list is empty.
pub fn parse_list(json: &Json) -> impl DoubleEndedIterator<Item = &Json> {
    json.as_array().into_iter().flatten()
}

pub fn parse_number(json: &Json) -> u32 {
    json.as_u64().unwrap().try_into().unwrap()
}

pub fn parse_point(json: &Json) -> Point {
    if json == "inf" { Point::MAX } else { Point(parse_number(json)) }
}

pub fn parse_range(json: &Json) -> Range {
    Range::new(parse_point(&json[0]), parse_point(&json[1]))
}

pub fn parse_ranges(json: &Json) -> Vec<Range> {
    parse_list(json).map(parse_range).collect()
}

pub fn ranges_to_json(ranges: impl IntoIterator<Item = Range>) -> Json {
    ranges.into_iter().map(|range| json!([range.first.0, range.last.0])).collect()
}

/// Maps one of Factor's representations to a value type.
pub fn parse_value_type(representation: &Json) -> ValueType {
    match representation.as_str().unwrap() {
        "int" => ValueType::Long,
        "tagged" => ValueType::Pointer,
        "float" => ValueType::Single,
        "double" => ValueType::Double,
        "vector" => ValueType::Wide,
        other => panic!("unknown representation {other}"),
    }
}

/// Owns the ranges and uses that an [`Interval`] borrows.
#[derive(Debug, PartialEq)]
pub struct OwnedInterval {
    pub value: Value,
    pub ranges: Vec<Range>,
    pub uses: Vec<Use>,
}

impl OwnedInterval {
    fn new(value: Value, ranges: Vec<Range>, mut uses: Vec<Use>) -> Self {
        let mut next_register_use = Point::MAX;
        for use_position in uses.iter_mut().rev() {
            next_register_use =
                if use_position.needs_register() { use_position.point } else { next_register_use };
            use_position.next_register_use = next_register_use;
        }
        Self { value, ranges, uses }
    }

    pub fn parse(json: &Json) -> Self {
        let get_size = |representation: &Json| {
            if representation.is_null() { 0 } else { parse_value_type(representation).bytes() }
        };
        let parse_use = |json: &Json| Use {
            point: parse_point(&json["at"]),
            bytes_read: get_size(&json["use"]),
            bytes_written: get_size(&json["def"]),
            next_register_use: if json["memory_ok"] == true {
                Point::MAX
            } else {
                parse_point(&json["at"])
            },
        };
        let uses: Vec<_> = parse_list(&json["uses"]).map(parse_use).collect();
        let mut ranges = parse_ranges(&json["ranges"]);
        // An `Interval` needs at least one range, so default to the span of the uses.
        if ranges.is_empty() {
            ranges.push(Range::new(uses[0].point, uses[uses.len() - 1].point));
        }
        Self::new(Value::from_u32(json.get("vreg").map_or(0, parse_number)), ranges, uses)
    }

    pub fn parse_all(json: &Json) -> Vec<Self> {
        parse_list(json).map(Self::parse).collect()
    }

    pub fn from_interval(interval: Interval) -> Self {
        let Interval { value, ranges, uses, .. } = interval;
        Self::new(value, ranges.iter().collect(), uses.to_vec())
    }

    /// Every case stays within one register class.
    pub fn to_interval(&self) -> Interval<'_> {
        let ranges = RangeSlice::new(&self.ranges).unwrap();
        Interval { value: self.value, value_type: ValueType::Long, ranges, uses: &self.uses }
    }
}

/// Owns the data that a queue's [`IntervalTables`] borrow.
pub struct OwnedIntervalTables(
    pub EntityLists<Value, Range>,
    pub EntityLists<Value, Use>,
    pub Vec<ValueType>,
);

impl OwnedIntervalTables {
    pub fn new<'a>(lifetimes: impl Iterator<Item = &'a OwnedInterval> + Clone) -> Self {
        let value_count = lifetimes
            .clone()
            .map(|lifetime| lifetime.value.as_u32() as usize + 1)
            .max()
            .unwrap_or(0);
        let ranges = lifetimes
            .clone()
            .flat_map(|lifetime| lifetime.ranges.iter().map(|&range| (lifetime.value, range)));
        let uses = lifetimes.flat_map(|lifetime| {
            lifetime.uses.iter().map(|&use_position| (lifetime.value, use_position))
        });
        Self(
            EntityLists::from_pairs(value_count, ranges),
            EntityLists::from_pairs(value_count, uses),
            vec![ValueType::Long; value_count],
        )
    }

    pub fn build_queue(&self, clobber_sites: Vec<ClobberSite>) -> UnhandledQueue<'_> {
        UnhandledQueue::new(
            IntervalTables { ranges: &self.0, uses: &self.1, value_types: &self.2 },
            |_| false,
            clobber_sites,
        )
    }
}

pub fn create_splitter<'a>() -> Splitter<'a> {
    Splitter { switches: Switches::NONE, split_positions: None, slot_requests: Some(Vec::new()) }
}

/// Creates a spill area with the first `spill_area_size` bytes already allocated.
pub fn create_spill_area(case: &Json) -> SpillArea {
    let mut area = SpillArea::default();
    for _ in 0..case.get("spill_area_size").map_or(0, parse_number) {
        area.frame.add_slot(SlotKind::Scratch, 1);
    }
    area
}
