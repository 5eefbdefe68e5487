//! Dumps of real compilers: fresh ones from Node.js, samples written here, and the corpus.

mod graal;
mod recording;

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use regscope::import::dump::{self, DumpFile, Phase};
use serde_json::{Value as Json, json};

use crate::common::{get_corpus_path, get_temp_path};

const TURBO: &str = include_str!("samples/turbo.json");
const HOTSPOT: &str = include_str!("samples/hotspot.cfg");
const GRAAL: &str = include_str!("samples/graal.cfg");

fn get_last_phase(file: &DumpFile) -> &Phase {
    file.compilations[0].phases.last().unwrap()
}

fn format_rows(phase: &Phase) -> Vec<String> {
    phase.rows.iter().map(|row| format!("{} {}", row.position, row.text)).collect()
}

fn format_intervals(phase: &Phase) -> Vec<String> {
    let format_interval = |interval| {
        let location = phase.location(interval).map_or("-", |location| &location.name);
        format!(
            "{} {location} {} {:?}",
            phase.value_name(interval),
            interval.format_ranges(),
            interval.uses
        )
    };
    phase.intervals.iter().map(format_interval).collect()
}

fn describe_conflicts(phase: &Phase) -> Vec<String> {
    phase.find_conflicts().into_iter().map(|conflict| phase.describe_conflict(conflict)).collect()
}

/// Asserts that no phase has a conflict, and that each is recorded as the file has it.
fn assert_valid_dump(file: &DumpFile) {
    for phase in file.compilations.iter().flat_map(|compilation| &compilation.phases) {
        assert_eq!(describe_conflicts(phase), [""; 0], "{}", phase.name);
    }
    recording::assert_recordings_match(file);
}

/// The intervals of each sequence phase equal those that a plain JSON parser finds in the file.
fn assert_intervals_match_json(text: &str) {
    let (file, json) = (dump::read(text).unwrap(), serde_json::from_str::<Json>(text).unwrap());
    assert_valid_dump(&file);
    for phase in &file.compilations[0].phases {
        let phase_json =
            json["phases"].as_array().unwrap().iter().find(|entry| entry["name"] == phase.name);
        let mut expected = BTreeSet::new();
        for (table, ranges) in phase_json.unwrap()["register_allocation"].as_object().unwrap() {
            for (key, range) in ranges.as_object().unwrap() {
                for child in range["child_ranges"].as_array().unwrap() {
                    let (op, value) =
                        (&child["op"], (table == "live_ranges").then(|| format!("v{key}")));
                    let location = op
                        .get(if op["type"] == "constant" { "type" } else { "text" })
                        .unwrap_or(op);
                    expected.insert(
                        json!([value, location, child["intervals"], child["uses"]]).to_string(),
                    );
                }
            }
        }
        let actual = phase.intervals.iter().map(|interval| {
            let (value, location) = (
                interval.value.map(|_| phase.value_name(interval)),
                phase.location(interval).map(|location| &location.name),
            );
            json!([value, location, interval.ranges, interval.uses]).to_string()
        });
        assert_eq!(BTreeSet::from_iter(actual), expected);
    }
    assert!(get_last_phase(&file).count_assignments().0 > 20);
}

#[test]
fn generated_node_dump_matches_its_json() {
    let output_directory = get_temp_path("fresh-dump");
    let _ = fs::remove_dir_all(&output_directory);
    fs::create_dir_all(&output_directory).unwrap();
    let flags =
        ["--trace-turbo", "--trace-turbo-filter=mix", "--no-concurrent-recompilation", "-e"];
    let node = Command::new("node")
        .args(flags)
        .arg(include_str!("mix.js"))
        .current_dir(&output_directory)
        .output();
    assert!(node.expect("the tests need Node.js").status.success());
    let mut parsed_count = 0;
    for path in output_directory.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let text = fs::read_to_string(&path).unwrap();
        if path.extension().unwrap() == "json" {
            assert_intervals_match_json(&text);
            let error = dump::read(&text[..text.floor_char_boundary(text.len() / 2)]).unwrap_err();
            assert!(error.help.contains("--no-concurrent-recompilation"), "{error:?}");
            parsed_count += 1;
        } else if text.contains("begin_intervals") {
            assert_valid_dump(&dump::read(&text).unwrap());
        }
    }
    assert!(parsed_count > 0);
}

#[test]
#[ignore = "needs the corpus"]
fn corpus_parses_without_conflicts() {
    let read = |name| fs::read_to_string(get_corpus_path(name)).unwrap();
    assert_intervals_match_json(&read("v8/hot-node20.json"));
    assert_intervals_match_json(&read("v8/hot-node26.json"));
    for (name, compilations) in
        [("c1/v8-crankshaft-ia32.cfg", 4), ("c1/v8-turbofan-node20-x64.cfg", 1)]
    {
        let file = dump::read(&read(name)).unwrap();
        assert_eq!(file.compilations.len(), compilations);
        assert_valid_dump(&file);
    }
}

#[test]
fn restores_turbofan_operand_names() {
    let file = dump::read(TURBO).unwrap();
    let phase = get_last_phase(&file);
    assert_eq!(
        format_rows(phase),
        ["0 B0", "2 v1:rax = ArchNop", "4 stack:4 ← rax", "6 ArchRet v1:stack:4"]
    );
    assert!(file.compilations[0].phases[0].format_check_summary(0).contains("nothing to check"));
}

#[test]
fn detects_location_conflicts() {
    let find_conflicts_after_replace = |from, to| {
        describe_conflicts(get_last_phase(&dump::read(&TURBO.replace(from, to)).unwrap()))
    };
    assert_eq!(find_conflicts_after_replace("twice", "twice"), [""; 0]);
    assert_eq!(
        find_conflicts_after_replace("fp_stack:5", "fp_stack:4"),
        ["v1 and v2 are both in stack:4 over [5, 7)"]
    );
    assert_eq!(
        find_conflicts_after_replace("[[6, 7]]", "[[3, 7]]"),
        ["v1 and a fixed use are both in rax over [3, 4)"]
    );
}

#[test]
fn parses_hotspot_dump_with_any_whitespace() {
    let file = dump::read(HOTSPOT).unwrap();
    assert_eq!(file.compilations[0].name, "static jlong Sum.add(jint, jlong)");
    let expected = [
        "a fixed use rsi [0, 2) []",
        "v177 rsi [2, 3) [2]",
        "v177 stack:2 [3, 6) [6]",
        "v178 rdx [4, 6) [4, 6]",
        "v179 - [6, 8) [6, 8]",
    ];
    assert_eq!(format_intervals(get_last_phase(&file)), expected);
    assert_eq!(
        format_rows(get_last_phase(&file))[3..6],
        ["3 move [rsi|I] [stack:2|I]", "4 move [rdxrdx|J] [R178|J]", "6 B1"]
    );
    assert!(
        get_last_phase(&file).format_check_summary(0).contains("no location for 1 interval more")
    );
    let reformatted_text = format!("\u{feff}{}", HOTSPOT.replace('\n', "\r\n").replace("  ", "\t"));
    assert_eq!(dump::read(&reformatted_text).unwrap(), file);
}

#[test]
fn parses_graal_dump() {
    let file = dump::read(GRAAL).unwrap();
    let phase = get_last_phase(&file);
    let expected = [
        "v0 rax [1, 4) [8, 12) [4]",
        "v1 rax [4, 10) [4]",
        "v1 stack:16 [10, 12) [12]",
        "v3 - [4, 5) []",
    ];
    assert_eq!(format_intervals(phase)[1..], expected);
    assert_eq!(format_rows(phase)[2], "4 v1|DWORD = LOAD v0|QWORD[.]");
    assert_eq!(describe_conflicts(phase), ["v1 and v0 are both in rax over [8, 10)"]);
}

#[test]
fn malformed_dumps_report_line_and_message() {
    let get_read_error = |text: &str| {
        dump::read(text)
            .map(|_| ())
            .map_err(|diagnostic| (diagnostic.span.line, diagnostic.message))
            .unwrap_err()
    };
    assert_eq!(
        get_read_error(&HOTSPOT.replace("[3, 6[", "[3 6[")),
        (35, "this is not an interval".into())
    );
    assert_eq!(
        get_read_error(&TURBO.replace("[[4, 7]]", "[[4]]")),
        (17, "expected a start and an end here".into())
    );
    assert_eq!(
        get_read_error("begin_compilation\nend_compilation\n").1,
        "this dump has no live intervals"
    );
    assert_eq!(get_read_error("a = b").1, "this is not a compiler's dump");

    let truncated_text = &HOTSPOT[..HOTSPOT.len() - 40];
    assert!(
        matches!(get_read_error(truncated_text), (31, message) if message.contains("cut short"))
    );
    let partial_dump = dump::read(&format!("{GRAAL}{truncated_text}")).unwrap();
    assert!(partial_dump.compilations.len() == 1 && partial_dump.truncation.is_some());
}

#[test]
fn synthesizes_rows_without_instructions() {
    let generate_interval = |n: u32| {
        format!("{n} int \"rax\" {n} -1 [{}, {}[ \"\"\n", n * 7 % 500, n * 7 % 500 + 1 + n % 90)
    };
    let intervals = String::from_iter((1..400).map(generate_interval));
    let file = dump::read(&format!("begin_intervals\n{intervals}end_intervals\n")).unwrap();
    let phase = &file.compilations[0].phases[0];
    assert_eq!(
        Vec::from_iter(phase.rows.iter().map(|row| row.position)),
        phase.collect_event_positions()
    );
    assert!(phase.values.len() > 300);
    recording::assert_recordings_match(&file);
}
