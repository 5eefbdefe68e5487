//! Input at a limit is accepted, and input over it is rejected with an error that names the limit.

use regscope::support::limits::{
    MAX_ALIGNMENT, MAX_DIAGNOSTICS, MAX_FILE_BYTES, MAX_FUNCTION_BLOCKS, MAX_FUNCTION_INSTRUCTIONS,
    MAX_TYPE_BYTES,
};

use crate::common::parse_module;
use crate::syntax::qbe::collect_parse_errors;

#[track_caller]
fn assert_limit_enforced(generate_text: impl Fn(usize) -> String, limit: usize, message: &str) {
    parse_module(&generate_text(limit));
    let messages: Vec<_> = collect_parse_errors(&generate_text(limit + 1))
        .into_iter()
        .map(|error| error.message)
        .collect();
    assert_eq!(messages, [message]);
}

#[test]
fn enforces_file_size_limit() {
    assert_limit_enforced(
        |bytes| "#".repeat(bytes),
        MAX_FILE_BYTES,
        "the file is larger than the limit of 256 MiB",
    );
}

#[test]
fn enforces_instruction_limit() {
    let generate_text =
        |count| format!("function $f() {{\n@start\n{}ret\n}}", "safepoint\n".repeat(count - 1));
    assert_limit_enforced(
        generate_text,
        MAX_FUNCTION_INSTRUCTIONS,
        "this function has more than the limit of 600000 instructions",
    );
}

#[test]
fn enforces_block_limit() {
    let generate_text = |count| {
        let labels: String = (0..count).map(|index| format!("@b{index}\n")).collect();
        format!("function $f() {{\n{labels}ret\n}}")
    };
    assert_limit_enforced(
        generate_text,
        MAX_FUNCTION_BLOCKS,
        "this function has more than the limit of 600000 blocks",
    );
}

#[test]
fn enforces_type_size_and_alignment_limits() {
    let size_error = "this type is larger than the limit of 1024 MiB";
    assert_limit_enforced(
        |bytes| format!("type :t = {{ b {bytes} }}"),
        MAX_TYPE_BYTES as usize,
        size_error,
    );
    assert_eq!(collect_parse_errors("type :t = { l 9223372036854775807 }")[0].message, size_error);
    let build_aligned_type = |power| format!("type :t = align {} {{ b }}", 1 << power);
    assert_limit_enforced(
        build_aligned_type,
        MAX_ALIGNMENT.ilog2() as usize,
        "131072 is not a possible alignment",
    );
}

#[test]
fn deep_nesting_does_not_overflow_stack() {
    let chain: String = (0..100_000).map(|n| format!("type :t{} = {{ :t{n} }}\n", n + 1)).collect();
    let types = parse_module(&format!("type :t0 = {{ w }}\n{chain}")).semantics.aggregates;
    assert_eq!(types.last().unwrap().1.bytes, 4);
    for prefix in ["type :t = ", "data $d = ", "function $f() "] {
        assert!(!collect_parse_errors(&(prefix.to_owned() + &"{(".repeat(500_000))).is_empty());
    }
}

#[test]
fn bounds_diagnostic_count_and_length() {
    let long_name = "x".repeat(10_000);
    let lines: String =
        (0..1000).map(|index| format!("%a =w copy %{long_name}{index}\n")).collect();
    let errors = collect_parse_errors(&format!("function $f() {{\n@start\n{lines}ret\n}}"));
    assert_eq!(errors.len(), MAX_DIAGNOSTICS);
    assert!(errors.iter().all(|error| error.message.len() + error.help.len() < 200));
}
