//! Input handling: encodings, line endings and invalid files.

use std::fs::{self, File};
use std::io::{self, Read};

use regscope::support::limits;

use crate::cli::{TWO_FUNCTIONS, assert_fails_with, run_regscope, spawn_regscope, wait_for_output};
use crate::common::get_temp_path;

fn build_encoding_variants(text: &str) -> [Vec<u8>; 6] {
    let windows_text = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    [
        text.replace('\n', "\r\n").into(),
        format!("\u{feff}{text}").into(),
        text.trim_end().into(),
        windows_text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        windows_text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        [text.as_bytes(), b"# caf\xe9 in Latin-1\n"].concat(),
    ]
}

#[test]
fn file_and_stdin_give_same_output() {
    fs::write(get_temp_path("good.ssa"), TWO_FUNCTIONS).unwrap();
    let from_file = run_regscope("alloc good.ssa", "");
    assert_eq!((from_file.status, &from_file), (0, &run_regscope("alloc -", TWO_FUNCTIONS)));
}

#[test]
fn errors_include_file_line_and_column() {
    let text = TWO_FUNCTIONS.replace("=w add", "=w ad").replace("%n, %o", "%n, %oo");
    fs::write(get_temp_path("bad.ssa"), text).unwrap();
    for command in ["alloc", "slots", "analyze", "run"] {
        let output = run_regscope(&format!("{command} bad.ssa"), "");
        assert_fails_with(&output, 1, "bad.ssa:3:11: error: ");
        assert!(
            output.stderr.contains("\nbad.ssa:10:16: error: ") && output.stdout.is_empty(),
            "{output:#?}"
        );
    }
}

#[test]
fn output_is_independent_of_line_endings_and_encoding() {
    for (text, status) in [(TWO_FUNCTIONS, 0), (&TWO_FUNCTIONS.replace("w %a,", "q %a,"), 1)] {
        let expected = run_regscope("alloc -", text);
        assert_eq!(expected.status, status);
        for variant in build_encoding_variants(text) {
            let actual = run_regscope("alloc -", variant);
            assert_eq!((actual.status, &actual.stdout), (status, &expected.stdout));
            assert_eq!(actual.stderr.lines().next(), expected.stderr.lines().next());
        }
    }
}

#[test]
fn prints_note_for_empty_file() {
    let output = run_regscope("alloc -", "");
    assert_eq!((output.status, &*output.stderr), (0, "note: <stdin> has no functions\n"));
}

#[test]
fn unreadable_input_error_names_file() {
    assert_fails_with(&run_regscope("alloc absent.ssa", ""), 1, "error: cannot read absent.ssa: ");
    assert_fails_with(&run_regscope("alloc .", ""), 1, "error: cannot read .: ");
    assert_fails_with(&run_regscope("alloc -", Vec::from_iter(0..=255)), 1, "<stdin>:1:1: error: ");
}

#[test]
fn rejects_oversized_file() {
    File::create(get_temp_path("huge.ssa"))
        .unwrap()
        .set_len(limits::MAX_FILE_BYTES as u64 + 1)
        .unwrap();
    let output = run_regscope("alloc huge.ssa", "");
    fs::remove_file(get_temp_path("huge.ssa")).unwrap();
    assert_fails_with(&output, 1, "huge.ssa:1:1: error: the file is larger than the limit of ");
}

#[test]
fn stops_reading_stdin_at_size_limit() {
    let mut child = spawn_regscope("alloc -");
    let mut blank_lines = io::repeat(b'\n').take(2 * limits::MAX_FILE_BYTES as u64);
    let write_error = io::copy(&mut blank_lines, child.stdin.as_mut().unwrap()).unwrap_err();
    assert_eq!(write_error.kind(), io::ErrorKind::BrokenPipe);
    assert_fails_with(
        &wait_for_output(child, ""),
        1,
        "<stdin>:1:1: error: the file is larger than the limit",
    );
}
