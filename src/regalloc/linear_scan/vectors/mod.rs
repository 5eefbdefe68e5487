//! Runs the test vectors in `tests/vectors/linear-scan.json`, taken from Factor's unit tests.
//!
//! Each group has a function that runs one case and compares the result with the expected one.

mod case;
mod frames;
mod intervals;
mod scanning;

use serde_json::Value as Json;

const VECTORS: &str = include_str!("../../../../tests/vectors/linear-scan.json");

fn get_group_runner(group: &str) -> fn(&Json) {
    match group {
        "intersect_ranges" => intervals::check_intersect_ranges,
        "covers" => intervals::check_covers,
        "add_range" => intervals::check_add_range,
        "shorten_ranges" => intervals::check_shorten_ranges,
        "valid_ranges" => intervals::check_valid_ranges,
        "split_ranges" => intervals::check_split_ranges,
        "set_lower_bound" => intervals::check_set_lower_bound,
        "set_upper_bound" => intervals::check_set_upper_bound,
        "split_uses" => intervals::check_split_uses,
        "split_interval" => intervals::check_split_interval,
        "trim_to_uses" => intervals::check_trim_to_uses,
        "split_for_spill" => intervals::check_split_for_spill,
        "free_register" => scanning::check_free_register,
        "blocked_register" => scanning::check_blocked_register,
        "allocate" => scanning::check_allocate,
        "sync_point" => scanning::check_clobber_site,
        "queue_key" => scanning::check_queue_key,
        "queue_order" => scanning::check_queue_order,
        "spill_slots" => frames::check_spill_slots,
        "spill_area" => frames::check_spill_area,
        "gc_call_saves" => frames::check_gc_call_saves,
        "resolve_edge" => frames::check_resolve_edge,
        _ => panic!("no runner for test vector group `{group}`"),
    }
}

#[test]
fn passes_all_factor_test_vectors() {
    let vectors: Json = serde_json::from_str(VECTORS).unwrap();
    let (mut passed_count, mut failed_cases) = (0, Vec::new());
    for (name, group) in vectors["groups"].as_object().unwrap() {
        for (index, case) in case::parse_list(&group["cases"]).enumerate() {
            match std::panic::catch_unwind(|| get_group_runner(name)(case)) {
                Ok(()) => passed_count += 1,
                Err(_) => failed_cases.push(format!("{name}[{index}]")),
            }
        }
    }
    assert_eq!((passed_count, failed_cases), (92, Vec::new()));
}
