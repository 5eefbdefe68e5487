//! Test vectors for ranges, uses and splitting.

use serde_json::{Value as Json, json};

use super::case::{
    self, OwnedInterval, parse_list, parse_number, parse_point, parse_range, parse_ranges,
    parse_value_type, ranges_to_json,
};
use super::frames::request_slot_offset;
use crate::analysis::RangeBuilder;
use crate::ir::{Point, Range, Value};
use crate::regalloc::linear_scan::interval::{Interval, RangeSlice};

/// Factor searches ranges linearly, in any order. Binary search requires them sorted.
fn parse_sorted_ranges(json: &Json) -> Vec<Range> {
    let mut ranges = parse_ranges(json);
    ranges.sort();
    ranges
}

pub fn check_intersect_ranges(case: &Json) {
    let (a, b) = (parse_sorted_ranges(&case["a"]), parse_sorted_ranges(&case["b"]));
    for (a, b) in [(&a, &b), (&b, &a)] {
        let intersection =
            RangeSlice::new(a).zip(RangeSlice::new(b)).and_then(|(a, b)| a.find_intersection(b));
        assert_eq!(json!(intersection), case["expected"]);
    }
}

pub fn check_covers(case: &Json) {
    let is_covered = RangeSlice::new(&parse_sorted_ranges(&case["ranges"]))
        .unwrap()
        .covers(parse_point(&case["at"]));
    assert_eq!(is_covered, case["expected"]);
}

fn assert_builds_ranges(case: &Json, operation: impl FnOnce(&mut RangeBuilder, Value)) {
    let (mut builder, value) = (RangeBuilder::new(1), Value::from_u32(0));
    for initial_range in parse_list(&case["ranges"]).rev() {
        builder.add_range(value, parse_range(initial_range));
    }
    operation(&mut builder, value);
    assert_eq!(builder.finish()[value], parse_ranges(&case["expected"]));
}

pub fn check_add_range(case: &Json) {
    assert_builds_ranges(case, |builder, value| {
        builder.add_range(value, parse_range(&case["add"]))
    });
}

pub fn check_shorten_ranges(case: &Json) {
    assert_builds_ranges(case, |builder, value| {
        builder.set_range_start(value, parse_point(&case["at"]))
    });
}

pub fn check_valid_ranges(case: &Json) {
    assert_eq!(RangeSlice::are_valid(&parse_ranges(&case["ranges"])), case["expected"]);
}

pub fn check_split_ranges(case: &Json) {
    let (ranges, point) = (parse_ranges(&case["ranges"]), parse_point(&case["at"]));
    let original = RangeSlice::new(&ranges).unwrap();
    let split = original.clip_through(point).zip(original.clip_after(point)).map(|(head, tail)| {
        json!({ "before": ranges_to_json(head.iter()), "after": ranges_to_json(tail.iter()) })
    });
    assert_eq!(split.is_none(), case["must_fail"] == true);
    assert_eq!(json!(split), case["expected"]);
}

fn assert_bounded_ranges(case: &Json, set_bound: impl Fn(RangeSlice, Point) -> Option<RangeSlice>) {
    let ranges = parse_ranges(&case["ranges"]);
    let bounded_ranges =
        set_bound(RangeSlice::new(&ranges).unwrap(), parse_point(&case["at"])).unwrap();
    assert_eq!(ranges_to_json(bounded_ranges.iter()), case["expected"]);
}

pub fn check_set_lower_bound(case: &Json) {
    assert_bounded_ranges(case, |ranges, point| ranges.with_start(point));
}

pub fn check_set_upper_bound(case: &Json) {
    assert_bounded_ranges(case, |ranges, point| ranges.with_end(point));
}

pub fn check_split_uses(case: &Json) {
    // Uses are split only as part of an interval, so they get a range that holds them all.
    let uses: Json = parse_list(&case["uses"]).map(|point| json!({ "at": point })).collect();
    let lifetime = OwnedInterval::parse(&json!({ "ranges": [[0, 100]], "uses": uses }));
    let (original, point) = (lifetime.to_interval(), parse_point(&case["at"]));
    let [head, tail] = [original.clip_before(point), original.clip_after(point)].map(|fragment| {
        fragment.unwrap().uses.iter().map(|use_position| use_position.point).collect::<Vec<_>>()
    });
    assert_eq!(json!({ "before": head, "after": tail }), case["expected"]);
}

fn assert_fragments([head, tail]: [Option<Interval>; 2], expected: &Json) {
    for (fragment, expected) in [(head, &expected["before"]), (tail, &expected["after"])] {
        assert_eq!(
            fragment.map(OwnedInterval::from_interval),
            expected.is_object().then(|| OwnedInterval::parse(expected))
        );
    }
}

pub fn check_split_interval(case: &Json) {
    let (lifetime, point) = (OwnedInterval::parse(&case["interval"]), parse_point(&case["at"]));
    let original = lifetime.to_interval();
    assert_fragments([original.clip_before(point), original.clip_after(point)], &case["expected"]);
}

pub fn check_trim_to_uses(case: &Json) {
    let lifetime = OwnedInterval::parse(&case["interval"]);
    let trimmed_interval = if case["side"] == "start" {
        case::create_splitter()
            .trim_start(lifetime.to_interval(), Point(0), None)
            .map(|(fragment, _)| fragment)
    } else {
        case::create_splitter().trim_end(lifetime.to_interval())
    };
    assert_eq!(ranges_to_json(trimmed_interval.unwrap().ranges.iter()), case["expected"]);
}

pub fn check_split_for_spill(case: &Json) {
    let (lifetime, expected) = (OwnedInterval::parse(&case["interval"]), &case["expected"]);
    let mut splitter = case::create_splitter();
    let split = splitter.spill_at(lifetime.to_interval(), parse_point(&case["at"]));
    assert_fragments([split.head, split.tail.map(|(fragment, _)| fragment)], expected);

    // The splitter requests a slot once for the store, and then once for the reload.
    let mut area = case::create_spill_area(case);
    let requests = splitter.slot_requests.iter().flatten();
    let actual =
        requests.map(|&(value, bytes)| (request_slot_offset(&mut area, value, bytes), bytes));
    let expected_slots = [&expected["before"]["spill"], &expected["after"]["reload"]].into_iter();
    let expected_slots = expected_slots.filter(|transfer| transfer.is_object());
    let expected_slots = expected_slots.map(|transfer| {
        (parse_number(&transfer["offset"]), parse_value_type(&transfer["rep"]).bytes())
    });
    assert_eq!(Vec::from_iter(actual), Vec::from_iter(expected_slots));
}
