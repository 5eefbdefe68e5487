use std::fs;

use super::*;
use crate::common::{get_repository_path, get_temp_path};

/// Writes `text` to the file `name` in the temporary directory, and returns `name`.
fn write_temp_file(name: &str, text: &str) -> String {
    fs::write(get_temp_path(name), text).unwrap();
    name.to_owned()
}

fn parse_report(output: &ProcessOutput, index: usize) -> Json {
    serde_json::from_str::<Json>(&output.stdout).unwrap()["functions"][index].take()
}

#[test]
fn check_accepts_alloc_output() {
    let file = write_temp_file("own.ssa", TWO_FUNCTIONS);
    let answer = run_regscope(&format!("alloc {file} --target x86-64 --format json"), "").stdout;
    let output = run_regscope(&format!("check {file} - --target x86-64"), &answer);
    assert_eq!((output.status, &*output.stderr), (0, ""));
    assert!(output.stdout.contains("$main: checked, rank "), "{}", output.stdout);
    let wrong_target = run_regscope(&format!("check {file} -"), &answer);
    assert_fails_with(
        &wrong_target,
        1,
        "<stdin>:6:18: error: the answer is for `x86-64`, not `teaching`",
    );
}

#[test]
fn check_reports_every_function_as_json() {
    let command = format!("check {} - --format json", write_temp_file("marked.ssa", TWO_FUNCTIONS));
    let output =
        run_regscope(&command, "function sum\na = r0, b, c = r1\nfunction main\no, n = r0\n");
    assert_fails_with(&output, 1, "marked.ssa:");
    let [valid_report, invalid_report] = [0, 1].map(|index| parse_report(&output, index));
    assert!(
        valid_report["checked"] == true && valid_report["rank"] == 1 && valid_report["cost"] == 0
    );
    assert!(
        invalid_report["checked"] == false && invalid_report["error"]["file"] == "program",
        "{invalid_report}"
    );

    let output = run_regscope(&format!("{command} --function sum"), "a, b, c = r0");
    assert_eq!(parse_report(&output, 0)["collision"]["values"], serde_json::json!(["%b", "%a"]));

    let output = run_regscope(&command, "{");
    assert_fails_with(&output, 1, "<stdin>:1:2: error: the JSON ends too soon");
    assert_eq!(parse_report(&output, 1)["error"]["file"], "answer");

    let output = run_regscope(&command, "function sum\na = r0, b, c = r1\n");
    assert_fails_with(&output, 1, "<stdin>:1:1: error: there is no answer for `$main`");
}

#[test]
fn fixture_cases_give_expected_status_and_output() {
    for (arguments, status, expected) in [
        (
            "check save-slot.ssa save-slot.json --target x86-64 --registers 3",
            1,
            "$f: WRONG: %a is in save1 before line 4, but a `save` slot holds only",
        ),
        (
            "check extra-registers.ssa extra-registers.json --target x86-64 --registers 2",
            1,
            "across line 3, but that register is not allocatable",
        ),
        ("check extra-registers.ssa extra-registers.json --target x86-64", 0, "$f: checked"),
        (
            "check closed-ends.intervals closed-ends.json --registers 1 --ends closed",
            1,
            "A and B are live at 4",
        ),
        ("check closed-ends.intervals closed-ends.json --registers 1", 0, "checked"),
        ("check pins.tac pins.txt", 1, "WRONG: `a` is pinned"),
        ("check forged-line.tac forged-line.json", 1, r"`a\u001b[2J\u000amain: checked"),
        ("check answer-table.tac answer-table.txt", 0, "checked"),
        ("dump graal-placeholder.cfg", 0, "nothing to check"),
        ("dump graal-no-location.cfg", 0, "nothing to check"),
        (
            "dump graal-slots.cfg",
            1,
            "CONFLICT: vstack:0 and vstack:4 are both in stack:80 over [36, 171)",
        ),
        ("slots control-characters.ssa", 0, r#"$"f\u001b[31m""#),
    ] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_regscope"));
        command.current_dir(get_repository_path("tests/cli/cases")).args(arguments.split(' '));
        let output = command.output().unwrap();
        let stdout = String::from_utf8(output.stdout).unwrap();
        assert!(
            output.status.code() == Some(status) && stdout.contains(expected),
            "{arguments}: {stdout}"
        );
    }
}

#[test]
fn example_allocator_passes_check() {
    let generated_program = regscope::generate::generate_program(
        3,
        regscope::generate::Options { size: 30, asm: false },
    );
    let tour = fs::read_to_string(get_repository_path("www/examples/tour.ssa")).unwrap();
    for text in [TWO_FUNCTIONS, &tour, &generated_program] {
        let file = write_temp_file("greedy.ssa", text);
        let mut node = Command::new("node");
        node.arg(get_repository_path("examples/greedy.js"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        let analysis = run_regscope(&format!("analyze {file} --format json"), "").stdout;
        let answer =
            wait_for_output(node.spawn().expect("the tests need Node.js"), analysis).stdout;
        let output = run_regscope(&format!("check {file} -"), answer);
        assert_eq!((output.status, &*output.stderr), (0, ""));
    }
}

#[test]
fn dump_lists_intervals_and_fails_on_conflict() {
    let turbo = include_str!("../import/dump/samples/turbo.json");
    let interval = &run_json_command("dump", turbo)[0]["intervals"][1];
    assert!(interval["value"] == "v1" && interval["location"] == "stack:4", "{interval}");
    let output = run_regscope("dump -", include_str!("../import/dump/samples/graal.cfg"));
    assert!(output.status == 1 && output.stdout.contains("CONFLICT: v1 and v0"), "{output:?}");
    assert_fails_with(&run_regscope("alloc -", turbo), 1, "error: <stdin> is a compiler's dump");
}

#[test]
fn draw_accepts_dump() {
    let graal = include_str!("../import/dump/samples/graal.cfg");
    let output = run_regscope("draw -", graal);
    assert_eq!(output.status, 0, "{output:?}");
    assert!(output.stdout.contains("RETURN v1") && output.stdout.contains("v1 overlaps v0"));
    assert_fails_with(&run_regscope("draw - --view flow", graal), 1, "error: a dump has no `flow`");
    let unknown_function = run_regscope("draw - --function put", graal);
    assert_fails_with(&unknown_function, 1, "error: <stdin> has no compilation that matches `put`");
}
