//! Runs a program as source and under every allocator and target.

use std::sync::Arc;

use regscope::ir::Module;
use regscope::pipeline::{self, Algorithm, Compiled, Settings};
use regscope::run::{Options, Program, Run, RuntimeError, Status};
use regscope::support::Diagnostic;
use regscope::target::Target;

use crate::common::{GC_STRESS, parse_module};

pub const NO_ARGUMENTS: &[&str] = &[];

pub fn load_source_program(text: &str) -> Program {
    Program::as_written(&parse_module(text)).unwrap()
}

/// A module with its allocations, into which a test may inject faults.
#[derive(Clone)]
pub struct CompiledModule {
    pub module: Module,
    pub functions: Vec<Compiled<'static>>,
}

impl CompiledModule {
    pub fn new(text: &str, algorithm: Algorithm, registers: u8) -> Self {
        Self::with_settings(text, Settings::new(algorithm, registers))
    }

    pub fn with_settings(text: &str, settings: Settings) -> Self {
        let module = parse_module(text);
        let compile = |function| pipeline::compile(function, &settings).unwrap().into_owned();
        Self { functions: module.functions.iter().map(compile).collect(), module }
    }

    pub fn load_program(&self) -> Result<Program, Diagnostic> {
        let functions =
            self.functions.iter().map(|compiled| (&*compiled.function, &compiled.allocation));
        Program::allocated(&self.module, &self.functions[0].machine, functions)
    }

    pub fn start(&self) -> Run {
        Run::main(self.load_program().unwrap(), NO_ARGUMENTS, GC_STRESS).unwrap()
    }
}

/// The source program, then its allocation by each allocator on each target, each with a name.
pub fn load_all_configurations(text: &str) -> Vec<(String, Arc<Program>)> {
    let mut programs = vec![("as written".to_owned(), load_source_program(text).into())];
    for algorithm in Algorithm::ALL {
        for target in Target::ALL {
            for &registers in
                if target.builtin_machine().is_some() { &[3, 32][..] } else { &[3, 4, 8] }
            {
                let settings = Settings::new(algorithm, registers)
                    .with_target(target)
                    .with_registers(registers);
                let name =
                    format!("{} with {registers} registers of {}", algorithm.name(), target.name());
                programs.push((
                    name,
                    CompiledModule::with_settings(text, settings).load_program().unwrap().into(),
                ));
            }
        }
    }
    programs
}

/// A `$main` whose first instruction is on line 3.
pub fn wrap_in_main(body: &str) -> String {
    format!("function w $main() {{\n@start\n{}\nret 0\n}}\n", body.replace("; ", "\n"))
}

pub fn run_to_completion(mut run: Run) -> (String, Status) {
    let mut output = Vec::new();
    let status = run.finish(&mut output).unwrap().clone();
    (String::from_utf8(output).unwrap(), status)
}

fn for_each_run(text: &str, mut visit: impl FnMut(&str, String, Status)) {
    for (name, program) in load_all_configurations(text) {
        for options in [Options::default(), GC_STRESS] {
            let (output, status) =
                run_to_completion(Run::main(program.clone(), &["test"], options).unwrap());
            visit(&format!("{name}, {options:?}, of\n{text}"), output, status);
        }
    }
}

#[track_caller]
pub fn assert_prints(text: &str, expected: &str) {
    for_each_run(text, |name, output, status| {
        assert_eq!(status.exit_code(), Some(0), "{status:?}, {name}");
        assert_eq!(output, expected, "{name}");
    });
}

pub fn unwrap_runtime_error(status: Status) -> RuntimeError {
    match status {
        Status::Trapped(error) => error,
        status => panic!("expected a runtime error, got {status:?}"),
    }
}

/// Whether `text` matches `pattern`, in which `…` matches any substring.
pub fn matches_pattern(text: &str, pattern: &str) -> bool {
    let Some((prefix, suffix_pattern)) = pattern.split_once('…') else { return text == pattern };
    let Some(remaining) = text.strip_prefix(prefix) else { return false };
    (0..=remaining.len()).any(|start| {
        remaining.get(start..).is_some_and(|remaining| matches_pattern(remaining, suffix_pattern))
    })
}

#[track_caller]
pub fn assert_runtime_error(status: Status, pattern: &str) -> RuntimeError {
    let error = unwrap_runtime_error(status);
    assert!(
        matches_pattern(&error.message, pattern),
        "{:?} does not match {pattern:?}",
        error.message
    );
    assert!(
        error.message.starts_with(&format!("line {} ", error.span.line)) && !error.help.is_empty()
    );
    error
}

#[track_caller]
pub fn assert_traps(text: &str, pattern: &str) {
    for_each_run(text, |_, _, status| drop(assert_runtime_error(status, pattern)));
}
