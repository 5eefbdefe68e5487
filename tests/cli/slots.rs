//! `regscope slots`, against `tests/vectors/frame-slots.json`.

use serde_json::Value as Json;

use crate::cli::run_json_command;

#[test]
fn slots_match_test_vectors() {
    let cases: Vec<Json> =
        serde_json::from_str(include_str!("../vectors/frame-slots.json")).unwrap();
    assert_eq!(cases.len(), 35);
    for case in cases {
        let reports = run_json_command("slots", case["source"].as_str().unwrap());
        assert_eq!(reports.len(), 1);
        for key in ["temps", "counts"] {
            assert_eq!(reports[0][key], case["expected"][key], "{}", case["name"]);
        }
    }
}
