//! No input reaches the terminal as a control character, and a closed stream causes no panic.

use std::fs;

use super::*;
use crate::common::get_temp_path;

/// Escape, bell, delete, the one-byte control sequence introducer, and a right-to-left override.
const CONTROL_CHARACTERS: &str = "\u{1b}\u{7}\u{7f}\u{9b}\u{202e}";

fn build_program() -> String {
    format!(
        "function l $\"f{CONTROL_CHARACTERS}\"(l %a) {{ # {CONTROL_CHARACTERS}\n@start\nret %a\n}}\n"
    )
}

#[test]
fn escapes_control_characters_in_every_command() {
    let (program, file) = (build_program(), format!("name{CONTROL_CHARACTERS}.ssa"));
    fs::write(get_temp_path(&file), &program).unwrap();
    let dump = include_str!("../import/dump/samples/graal.cfg");
    let dump = dump
        .replace("get", CONTROL_CHARACTERS)
        .replace("LOAD", CONTROL_CHARACTERS)
        .replace("rax", CONTROL_CHARACTERS);
    let mut cases = vec![
        ("alloc -".to_owned(), program.replace("ret %a", "ret %b # \u{9b}\u{1b}")),
        (format!("alloc missing{CONTROL_CHARACTERS}"), String::new()),
        (format!("alloc - --function {CONTROL_CHARACTERS}"), program.clone()),
        (format!("alloc - --algorithm x\u{9b}\u{202e}{CONTROL_CHARACTERS}"), String::new()),
        (format!("check {file} -"), format!("a = {CONTROL_CHARACTERS}")),
        (format!("check {file} -"), "a = r0".to_owned()),
        (format!("run {file} --function missing"), String::new()),
        ("draw -".to_owned(), dump.clone()),
    ];
    for format in ["text", "json"] {
        for command in ["alloc", "compare", "explain", "slots", "analyze"] {
            cases.push((format!("{command} {file} --format {format}"), String::new()));
        }
        cases.push((format!("dump - --format {format}"), dump.clone()));
    }
    for (arguments, input) in cases {
        let ProcessOutput { stdout, stderr, .. } = run_regscope(&arguments, input);
        let output = stdout + &stderr;
        assert!(
            !output.contains(|character| CONTROL_CHARACTERS.contains(character)),
            "{arguments:?}: {output:?}"
        );
        assert!(
            output.contains(r"\u009b") || output.contains(r"\u202e"),
            "{arguments:?}: {output:?}"
        );
    }
}

#[test]
fn escaped_json_decodes_to_original_name() {
    let name = &run_json_command("slots", &build_program())[0]["name"];
    assert_eq!(*name, format!("$\"f{CONTROL_CHARACTERS}\""));
}

#[test]
fn rejects_line_break_in_bril_name() {
    let output = run_regscope("alloc -", r#"{"functions": [{"name": "f\nx", "instrs": []}]}"#);
    assert_fails_with(&output, 1, "<stdin>:1:25: error: this name contains a control character");
}

#[test]
fn keeps_exit_status_with_closed_streams() {
    let conflicting_dump = include_str!("../import/dump/samples/graal.cfg");
    for (arguments, input, status) in [
        ("alloc -", "function w $f( {", 1),
        ("alloc - --function missing", TWO_FUNCTIONS, 1),
        ("alloc - --ends closed --algorithm stack", TWO_FUNCTIONS, 0),
        ("alloc - --algorithm magic", "", 2),
        ("dump -", conflicting_dump, 1),
        ("draw -", TWO_FUNCTIONS, 0),
    ] {
        let mut child = spawn_regscope(arguments);
        drop((child.stdout.take(), child.stderr.take()));
        assert_eq!(wait_for_output(child, input).status, status, "{arguments}");
    }
}
