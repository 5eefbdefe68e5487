//! Helpers and tests that allocate, check and execute programs.

use regscope::ir::Module;
use regscope::pipeline::{Algorithm, Compiled, Settings};
use regscope::run::{Options, Program, Run, Status};
use regscope::support::Diagnostic;

use crate::common::{compile_and_check, parse_module};
use crate::syntax::samples::SAMPLES;

pub fn iter_all_settings() -> impl Iterator<Item = Settings> {
    Algorithm::ALL
        .into_iter()
        .flat_map(|algorithm| [3, 4, 8].map(|count| Settings::new(algorithm, count)))
}

pub fn allocate_program(module: &Module, settings: &Settings) -> Program {
    let compiled: Vec<_> =
        module.functions.iter().map(|function| compile_and_check(function, settings)).collect();
    let functions = compiled.iter().map(|compiled| (&*compiled.function, &compiled.allocation));
    Program::allocated(module, &compiled[0].machine, functions).unwrap()
}

pub fn start_run(program: Program, arguments: &[&str]) -> Result<Run, Diagnostic> {
    Run::main(
        program,
        &[&["program"], arguments].concat(),
        Options { gc_stress: true, ..Options::default() },
    )
}

/// Returns the program's output, followed by the error message if it stopped abnormally.
pub fn run_program(program: Program, arguments: &[&str]) -> String {
    let mut output = Vec::new();
    let error_text = match start_run(program, arguments) {
        Ok(mut run) => match run.finish(&mut output).unwrap() {
            Status::Trapped(error) => format!("{}; {}", error.message, error.help),
            _ => String::new(),
        },
        Err(error) => format!("{}; {}", error.message, error.help),
    };
    String::from_utf8(output).unwrap() + &error_text
}

/// Returns the unallocated program's output, asserting that every allocation produces the same.
#[track_caller]
pub fn run_with_all_settings(text: &str, arguments: &[&str]) -> String {
    let module = parse_module(text);
    let expected = run_program(Program::as_written(&module).unwrap(), arguments);
    for settings in iter_all_settings() {
        assert_eq!(
            run_program(allocate_program(&module, &settings), arguments),
            expected,
            "{settings:?}\n{text}"
        );
    }
    expected
}

#[test]
fn all_samples_allocate_and_pass_checker() {
    for function in SAMPLES.iter().flat_map(|sample| parse_module(&sample.text).functions) {
        iter_all_settings().for_each(|settings| _ = compile_and_check(&function, &settings));
    }
}

#[test]
fn samples_print_expected_outputs() {
    let programs: Vec<_> = SAMPLES
        .iter()
        .filter_map(|sample| Some((sample, sample.read_expected_output()?)))
        .collect();
    assert_eq!(programs.len(), 8);
    for (sample, expected) in programs {
        assert_eq!(run_with_all_settings(&sample.text, &[]), expected, "{}", sample.name);
    }
}

#[test]
fn teaching_examples_spill_as_documented() {
    let find_spilled_names = |text| {
        let module = parse_module(text);
        let Compiled { function, allocation, .. } =
            compile_and_check(&module.functions[0], &Settings::default());
        let moves = allocation.moves_before.items().iter().chain(allocation.edge_moves.items());
        let stored_values = moves.filter(|mov| mov.to.slot().is_some()).filter_map(|mov| mov.value);
        stored_values.map(|value| function.value_name(value).to_owned()).collect::<Vec<_>>()
    };
    let tac = include_str!("../../www/examples/lecture-loop.tac");
    let iloc = include_str!("../../www/examples/local-block.iloc");
    let bril = include_str!("../../www/examples/two-banks.bril");
    assert_eq!(
        [tac, iloc, bril].map(|text| run_with_all_settings(text, &[])),
        ["24\n", "78\n", "4 1.87500000000000000\n"]
    );
    assert!(!find_spilled_names(tac).is_empty());
    assert!(find_spilled_names(iloc).contains(&"r0".to_owned()));
    assert!(
        find_spilled_names(bril)
            .iter()
            .all(|name| !["half", "term", "sum"].contains(&name.as_str()))
    );
}

#[test]
fn rejects_running_llvm_ir() {
    let error =
        Program::as_written(&parse_module("define void @main() {\n ret void\n}")).err().unwrap();
    assert_eq!(error.message, "LLVM IR cannot be run");
}
