//! End-to-end tests of the command-line program.

mod check;
mod debugging;
mod input;
mod limits;
mod manual;
mod reports;
mod run;
mod slots;
mod terminal;

use std::io::Write;
use std::process::{Child, Command, Stdio};

use serde_json::Value as Json;

const TWO_FUNCTIONS: &str = "\
function w $sum(w %a, w %b) {
@start
    %c =w add %a, %b
    ret %c
}
function w $main() {
@start
    %o =p new 8
    %n =w call $sum(w 1, w 2)
    storew %n, %o
    call $print(l 7)
    ret 0
}
";

#[derive(Debug, PartialEq)]
struct ProcessOutput {
    status: i32,
    stdout: String,
    stderr: String,
}

fn spawn_regscope(arguments: &str) -> Child {
    let mut command = Command::new(env!("CARGO_BIN_EXE_regscope"));
    command.args(arguments.split_whitespace()).current_dir(env!("CARGO_TARGET_TMPDIR"));
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn wait_for_output(mut child: Child, input: impl AsRef<[u8]>) -> ProcessOutput {
    // The write can fail, since the program may exit with an error before it reads its input.
    let _ = child.stdin.take().unwrap().write_all(input.as_ref());
    let output = child.wait_with_output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    ProcessOutput {
        status: output.status.code().expect("the process was terminated by a signal"),
        stdout,
        stderr,
    }
}

fn run_regscope(arguments: &str, input: impl AsRef<[u8]>) -> ProcessOutput {
    wait_for_output(spawn_regscope(arguments), input)
}

/// Runs `command` with `--format json`, asserts success and returns the `functions` array.
#[track_caller]
fn run_json_command(command: &str, input: &str) -> Vec<Json> {
    let output = run_regscope(&format!("{command} - --format json"), input);
    assert_eq!((output.status, &*output.stderr), (0, ""));
    let document: Json = serde_json::from_str(&output.stdout).unwrap();
    assert_eq!(document["version"], 1);
    document["functions"].as_array().unwrap().clone()
}

#[track_caller]
fn assert_fails_with(output: &ProcessOutput, status: i32, stderr_prefix: &str) {
    assert!(output.status == status && output.stderr.starts_with(stderr_prefix), "{output:#?}");
}

#[test]
fn usage_errors_exit_with_status_2() {
    for arguments in [
        "alloc",
        "allocate -",
        "alloc - --registers 0",
        "alloc - --registers 33",
        "alloc - --algorithm magic",
        "alloc - --with magic",
        "alloc - --target vax",
        "slots - --format xml",
    ] {
        assert_fails_with(&run_regscope(arguments, TWO_FUNCTIONS), 2, "error: ");
    }
    assert_eq!(run_regscope("", "").status, 2);
    assert_eq!(run_regscope("--help", "").status, 0);
}

#[test]
fn exits_silently_on_broken_pipe() {
    for command in ["alloc -", "alloc - --format json", "slots -", "analyze -", "run -"] {
        let mut child = spawn_regscope(command);
        drop(child.stdout.take());
        let output = wait_for_output(child, TWO_FUNCTIONS);
        assert_eq!((output.status, &*output.stderr), (0, ""), "{command}");
    }
}
