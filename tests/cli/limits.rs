//! Input that exceeds a limit is rejected with bounded memory use.

#![cfg(target_os = "linux")]

use std::process::{Command, Stdio};

use regscope::support::limits::MAX_FUNCTION_INSTRUCTIONS;

use crate::cli::wait_for_output;

/// The address space limit. Loading the largest allowed file can use half of it.
const MEMORY_LIMIT_KIB: u32 = 1 << 20;

#[track_caller]
fn assert_rejected_within_memory_limit(arguments: &str, text: &str, expected_error: &str) {
    let mut command = Command::new("sh");
    command.args(["-c", &format!("ulimit -v {MEMORY_LIMIT_KIB} && exec \"$0\" {arguments}")]);
    command.arg(env!("CARGO_BIN_EXE_regscope"));
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());
    let output = wait_for_output(command.spawn().unwrap(), text);
    let first_line = output.stderr.lines().next().unwrap_or_default();
    assert!(output.status == 1 && first_line.contains(expected_error), "{arguments}: {first_line}");
}

#[test]
fn rejects_oversized_function_in_each_notation() {
    let cases = [
        ("qbe", "function $f() {\n@start\n", "%x =w copy 1\n", "ret\n}"),
        ("tac", "", "x = 1\n", ""),
        ("iloc", "", "loadI 1 => r1\n", ""),
        ("bril", "@main {\n", "x: int = const 1;\n", "}"),
        (
            "bril",
            r#"{"functions": [{"name": "main", "instrs": ["#,
            "{\"op\": \"nop\"},\n",
            r#"{"op": "nop"}]}]}"#,
        ),
        ("llvm", "define void @f() {\n", "fence acquire\n", "ret void\n}"),
    ];
    for (syntax, head, line, tail) in cases {
        let text = [head, &line.repeat(10 * MAX_FUNCTION_INSTRUCTIONS), tail].concat();
        let expected_error = "this function has more than the limit of";
        assert_rejected_within_memory_limit(
            &format!("alloc - --syntax {syntax}"),
            &text,
            expected_error,
        );
    }
}

#[test]
fn rejects_infinite_file() {
    assert_rejected_within_memory_limit("alloc /dev/zero", "", "larger than the limit of 256 MiB");
}

#[test]
fn stops_unbounded_stack_and_heap_growth() {
    let cases = [
        ("call $main()", "limit of 100000"),
        ("%m =l call $malloc(l 100000)", "limit of 256 MiB"),
        ("%o =p new 100000\nstorep %list, %o\n%list =p copy %o", "limit of 256 MiB"),
    ];
    for (body, expected_error) in cases {
        let text =
            format!("function $main() {{\n@start\n%list =p copy 0\n@loop\n{body}\njmp @loop\n}}");
        assert_rejected_within_memory_limit("run -", &text, expected_error);
    }
}

fn build_function(statements: impl Iterator<Item = String>) -> String {
    format!("function $f() {{\n@start\n{}ret\n}}\n", String::from_iter(statements))
}

#[test]
fn rejects_quadratic_gc_maps() {
    let generate_step = |index| {
        format!(
            "%p{index} =p new 16\n%d{index} =p add %p{index}, 8\nsafepoint\nstorel 0, %d{index}\n"
        )
    };
    let text = build_function((0..8_000).map(generate_step));
    assert_rejected_within_memory_limit(
        "alloc - --algorithm factor",
        &text,
        "the limit of 256 MiB",
    );
}

#[test]
fn rejects_quadratic_analysis() {
    let defs = (0..10_000).map(|index| format!("%v{index} =l copy 0\n@b{index}\n"));
    let text =
        build_function(defs.chain((0..10_000).map(|index| format!("storel 0, %v{index}\n"))));
    assert_rejected_within_memory_limit("analyze -", &text, "the limit of 30 million");
}
