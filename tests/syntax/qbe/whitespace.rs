//! Line endings, whitespace characters and byte-order marks do not affect parsing.

use regscope::support::Span;
use regscope::syntax::qbe::write_module;

use crate::common::{load_regression_programs, parse_module};
use crate::syntax::qbe::errors::{build_marked_files, strip_markers};
use crate::syntax::qbe::valid_input::ALL_CONSTRUCTS;
use crate::syntax::qbe::{collect_parse_errors, locate_error};

/// Returns variants of `text` that preserve the line and column of every token.
fn build_variants(text: &str) -> Vec<String> {
    let replace_outside_strings = |from: &str, to: &str| {
        let edit_line =
            |line: &str| if line.contains('"') { line.to_owned() } else { line.replace(from, to) };
        text.split_inclusive('\n').map(edit_line).collect::<String>()
    };
    let commented_text = replace_outside_strings("\n", " # größer, 大きい, 💥 \"{\n");
    vec![
        text.replace('\n', "\r\n"),
        format!("\u{feff}{text}"),
        replace_outside_strings(" ", "\t"),
        replace_outside_strings(" ", "\u{a0}"),
        text.trim_end().to_owned(),
        format!("\u{feff}{}", commented_text.replace('\n', "\r\n").trim_end()),
        commented_text,
    ]
}

fn normalize_spaces(text: &str) -> String {
    text.replace(['\t', '\u{a0}'], " ")
}

/// The module as text, and where each label and instruction is.
fn parse_with_locations(text: &str) -> (String, Vec<(u32, usize, String)>) {
    let module = parse_module(text);
    let spans = module.functions.iter().flat_map(|function| {
        let labels = function.blocks().map(|block| function.block_span(block));
        labels.chain(function.insts().map(|inst| function.inst(inst).span))
    });
    let locate_span =
        |span: Span| (span.line, span.column(text), normalize_spaces(&text[span.bytes()]));
    (write_module(&module), spans.map(locate_span).collect())
}

#[test]
fn whitespace_does_not_change_module() {
    let regression_texts = load_regression_programs().into_iter().map(|sample| sample.text);
    for text in regression_texts.chain([ALL_CONSTRUCTS.to_owned()]) {
        for variant in build_variants(&text) {
            assert_eq!(parse_with_locations(&variant), parse_with_locations(&text), "{variant:?}");
        }
    }
}

#[test]
fn whitespace_does_not_change_diagnostics() {
    let collect_diagnostics = |text: &str| {
        let describe_error = |error| {
            let (line, column, span_text) = locate_error(&error, text);
            (line, column, normalize_spaces(span_text), error.message, error.help)
        };
        collect_parse_errors(text).into_iter().map(describe_error).collect::<Vec<_>>()
    };
    for (marked_text, ..) in build_marked_files() {
        let text = strip_markers(&marked_text);
        for variant in build_variants(&text) {
            assert_eq!(collect_diagnostics(&variant), collect_diagnostics(&text), "{variant:?}");
        }
    }
}
