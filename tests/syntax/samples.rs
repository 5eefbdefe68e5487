//! Invariants checked on every sample of every notation, and on mutations of the samples.

use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::Index;
use regscope::allocation::listing::format_source_listing;
use regscope::ir::{Function, InstKind, Module, ValueType};
use regscope::pipeline::Settings;
use regscope::run::Program;
use regscope::syntax::{self, Notation};

use crate::common::{Sample, compile_and_check, get_env_number, load_samples, parse_module};
use crate::syntax::execution::{allocate_program, start_run};

/// The samples of every notation but QBE, which has its own tests.
pub static SAMPLES: LazyLock<Vec<Sample>> = LazyLock::new(|| {
    load_samples().into_iter().filter(|sample| !sample.name.ends_with(".ssa")).collect()
});

fn get_expected_notation(path: &str) -> &'static str {
    match path.rsplit('.').next().unwrap() {
        "tac" => "tac",
        "iloc" => "iloc",
        "bril" | "json" => "bril",
        "s" => "att",
        "ll" => "llvm",
        "intervals" => "intervals",
        "graph" => "graph",
        extension => panic!("unknown extension `{extension}`"),
    }
}

/// Asserts that spans are within `text`, have correct line numbers, and are in line order.
pub fn assert_valid_spans(function: &Function, text: &str, line_starts: &[usize]) {
    let mut previous_line = function.span.line;
    for block in function.blocks() {
        let phis = function.source_phis(block).map(|phi| function.phi(phi));
        for instruction in phis.chain(function.block_insts(block).map(|inst| function.inst(inst))) {
            let span = instruction.span;
            assert!(text.get(span.bytes()).is_some(), "{span:?}");
            let line = line_starts.partition_point(|&start| start <= span.start as usize);
            assert_eq!(span.line as usize, line);
            assert!((previous_line..=function.last_line).contains(&span.line), "{span:?}");
            // The instructions generated for an exercise are not in source order.
            previous_line =
                if function.source_kind.is_program() { span.line } else { previous_line };
        }
    }
    assert_eq!(function.inst(function.insts().next().unwrap()).kind, InstKind::Entry);
}

pub fn compute_line_starts(text: &str) -> Vec<usize> {
    std::iter::once(0).chain(text.match_indices('\n').map(|(offset, _)| offset + 1)).collect()
}

#[test]
fn samples_have_detected_notation_and_valid_spans() {
    for notation in Notation::ALL.iter().copied().filter(|&notation| notation.name() != "qbe") {
        assert!(
            SAMPLES.iter().any(|sample| get_expected_notation(&sample.name) == notation.name()),
            "{notation}"
        );
    }
    for Sample { name, text } in SAMPLES.iter() {
        let module = parse_module(text);
        assert_eq!(module.notation_name, get_expected_notation(name), "{name}");
        assert!(!module.functions.is_empty(), "{name}");
        for function in &module.functions {
            assert_eq!(function.source_kind, module.source_kind);
            assert_valid_spans(function, text, &compute_line_starts(text));
        }
    }
}

#[test]
fn notation_names_round_trip() {
    for &notation in Notation::ALL {
        assert_eq!(notation.name().parse(), Ok(notation));
        let json = serde_json::to_value(notation).unwrap();
        assert_eq!(json, notation.name());
        assert_eq!(serde_json::from_value::<Notation>(json).unwrap(), notation);
    }
    let names: std::collections::BTreeSet<_> =
        Notation::ALL.iter().map(|notation| notation.name()).collect();
    assert_eq!(names.len(), Notation::ALL.len(), "names must be unique");
    assert!("cobol".parse::<Notation>().unwrap_err().contains("qbe, "));
}

#[test]
fn parsing_copies_notation_properties_into_the_ir() {
    for Sample { name, text } in SAMPLES.iter() {
        let module = parse_module(text);
        let notation: Notation = module.notation_name.parse().unwrap();
        assert_eq!(module.source_kind, notation.source_kind(), "{name}");
        assert_eq!(module.run_conventions.is_some(), notation.is_executable(), "{name}");
        for function in &module.functions {
            assert_eq!(*function.listing_syntax, notation.listing_syntax(), "{name}");
        }
    }
}

#[test]
fn explicit_notation_overrides_detection() {
    let text = "define void @f() {\n  ret void\n}\n";
    assert!(syntax::read_as(text, Some("llvm".parse().unwrap())).is_ok());
    assert!(syntax::read_as(text, Some("qbe".parse().unwrap())).is_err());
}

#[test]
fn detects_notation_of_malformed_text() {
    let cases = [
        ("", "qbe"),
        ("what is this?", "qbe"),
        ("function w $f() {\n x = add a, b\n y = add a, b", "qbe"),
        ("function w main() {\n@start\n %x =w add 1, 2", "qbe"),
        ("%x = add i32 1, 2", "llvm"),
        ("@\"f(a)\" = global i8 0", "llvm"),
        ("; only a comment", "llvm"),
        ("x: int = const 1;\nprint x;\n.end:", "bril"),
        ("@main\n{\n x: int = const 1;\n y: int = id x;", "bril"),
        ("\u{feff} {\"functions\"", "bril"),
        ("add r1, r2 =>", "iloc"),
        ("nop", "iloc"),
        ("x <- y % ", "tac"),
        ("function f($a)\n data = $a # a => b", "tac"),
        ("type := 1", "tac"),
    ];
    for (text, notation) in cases {
        assert_eq!(syntax::detect_notation(text).name(), notation, "{text}");
    }
}

/// A comparable summary of `module` that excludes source spans.
fn summarize_without_spans(module: &Module) -> impl PartialEq + std::fmt::Debug + use<> {
    let summarize_function = |function: &Function| {
        let inst_kinds: Vec<_> = function.insts().map(|inst| function.inst(inst).kind).collect();
        let edges: Vec<_> = function.edges().map(|edge| function.edge(edge)).collect();
        (format_source_listing(function), function.operands().to_vec(), inst_kinds, edges)
    };
    let functions: Vec<_> = module.functions.iter().map(summarize_function).collect();
    (module.notation_name.clone(), functions, module.semantics.clone())
}

/// Replaces the spaces that are not in quotes.
fn replace_spaces(text: &str, replacement: &str) -> String {
    let parts = text.split('"').enumerate();
    let parts =
        parts.map(|(n, part)| part.replace(' ', if n % 2 == 0 { replacement } else { " " }));
    parts.collect::<Vec<_>>().join("\"")
}

#[test]
fn ignores_line_endings_bom_and_whitespace() {
    for Sample { name, text } in SAMPLES.iter() {
        let variants = [
            ("CRLF", text.replace('\n', "\r\n")),
            ("a byte-order mark", format!("\u{feff}{text}")),
            ("blank lines", format!("\n \n{}", text.replace('\n', "\n\n"))),
            ("tabs", replace_spaces(text, "\t")),
            ("no-break spaces", replace_spaces(text, "\u{a0}")),
            ("no last newline", text.trim_end().to_owned()),
        ];
        let expected = summarize_without_spans(&parse_module(text));
        for (variant, text) in variants {
            let module = parse_module(&text);
            assert_eq!(summarize_without_spans(&module), expected, "{name} with {variant}");
            let line_starts = compute_line_starts(&text);
            module
                .functions
                .iter()
                .for_each(|function| assert_valid_spans(function, &text, &line_starts));
        }
    }
}

#[test]
fn rejects_bare_carriage_returns() {
    super::assert_error(
        "# sum\rx = 1\r",
        "1:6: the lines end in a bare carriage return; save the file with LF or CRLF line ends",
    );
    parse_module("x = 1\r\n");
}

/// Splits `text` into words and single non-word characters.
fn split_tokens(text: &str) -> Vec<&str> {
    let is_word = |c: char| c.is_alphanumeric() || "%@._".contains(c);
    let words = text.split_inclusive(|c| !is_word(c)).flat_map(|token| {
        let (word, last) = token.split_at(token.trim_end_matches(|c| !is_word(c)).len());
        [word, last]
    });
    words.filter(|token| !token.is_empty()).collect()
}

fn mutate_text(text: &str, edits: &[(u8, Index, Index, char)]) -> String {
    let mut text = text.to_owned();
    for &(kind, index, other_index, character) in edits {
        let inserted_text = character.to_string();
        let mut parts =
            if kind < 3 { text.split_inclusive('\n').collect() } else { split_tokens(&text) };
        if parts.is_empty() {
            break;
        }
        let (index, other_index) = (index.index(parts.len()), other_index.index(parts.len()));
        match kind {
            0 | 3 => _ = parts.remove(index),
            1 | 4 => parts.insert(index, parts[other_index]),
            2 | 5 => parts.swap(index, other_index),
            6 => parts[index] = parts[other_index],
            7 => parts.insert(index, &inserted_text),
            _ => parts.truncate(index),
        }
        text = parts.concat();
    }
    text
}

/// Compares only the common prefix of the outputs, because a mutant may not terminate.
fn assert_same_output(module: &Module) {
    let programs =
        [Program::as_written(module).unwrap(), allocate_program(module, &Settings::default())];
    let [source_output, allocated_output] = programs.map(|program| {
        let mut run = start_run(program, &[]).ok()?;
        run.run(5000);
        Some(run.take_output())
    });
    let may_print_addresses = |function: &Function| {
        function.values().any(|value| function.value_type(value) == ValueType::Pointer)
    };
    if !module.functions.iter().any(may_print_addresses) {
        assert!(
            source_output
                .iter()
                .flatten()
                .zip(allocated_output.iter().flatten())
                .all(|(a, b)| a == b)
        );
    }
}

fn assert_valid_parse_result(text: &str, notation: Notation) {
    let diagnostics = match syntax::read_as(text, Some(notation)) {
        Ok(module) => {
            // Precolored values can take every register, and so can the uses at one position.
            let may_exhaust_registers = module.machine.is_some() || notation.name() == "intervals";
            let settings = Settings::default().with_supported_algorithm(notation.source_kind());
            let is_allocatable = !may_exhaust_registers
                || regscope::pipeline::compile_all(&module, &settings).is_ok();
            for function in &module.functions {
                assert_valid_spans(function, text, &compute_line_starts(text));
                format_source_listing(function);
                is_allocatable.then(|| compile_and_check(function, &settings).printer().listing());
            }
            if is_allocatable && notation.is_executable() && !module.functions.is_empty() {
                assert_same_output(&module);
            }
            assert!(
                module
                    .unparsed
                    .iter()
                    .all(|unparsed_function| !unparsed_function.diagnostics.is_empty())
            );
            module
                .unparsed
                .into_iter()
                .flat_map(|unparsed_function| unparsed_function.diagnostics)
                .collect()
        }
        Err(errors) => {
            assert!(!errors.is_empty());
            errors
        }
    };
    for error in diagnostics {
        assert!(text.get(error.span.bytes()).is_some(), "{error:?}");
        let line = text[..error.span.start as usize].matches('\n').count() + 1;
        assert_eq!(error.span.line as usize, line, "{error:?}");
        assert!(!error.message.is_empty() && !error.help.is_empty());
    }
}

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::with_cases(get_env_number("PROPTEST_CASES", 4000) as u32) })]

    #[test]
    fn mutated_text_yields_valid_function_or_located_error(
        sample: Index,
        edits in prop::collection::vec((0..9u8, any::<Index>(), any::<Index>(), any::<char>()), 1..4),
    ) {
        let sample = sample.get(&SAMPLES);
        let text = mutate_text(&sample.text, &edits);
        syntax::detect_notation(&text);
        for notation in Notation::ALL.iter().copied().filter(|&notation| notation.name() != "qbe") {
            assert_valid_parse_result(&text, notation);
        }
    }
}
