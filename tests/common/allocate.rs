//! Allocates, checks and runs programs.

use regscope::ir::{Function, Module, Value};
use regscope::pipeline::{Compiled, Settings, compile};
use regscope::run::{self, Program, Run, Status};

use super::parse::{expand_shorthand, parse_module};
use super::settings::format_cli_options;

pub const GC_STRESS: run::Options = run::Options { gc_stress: true, space_bytes: 0 };
/// Far more steps than any generated program takes. Mutated code may not terminate.
const MAX_RUN_STEPS: u64 = 2_000_000;

/// Allocates and checks `function`. `context` identifies its program in failure messages.
#[track_caller]
fn allocate_function<'a>(
    function: &'a Function,
    settings: &Settings,
    context: &str,
) -> Compiled<'a> {
    let describe_context =
        || format!("{} under {} in {context}", function.name, format_cli_options(settings));
    let compiled = compile(function, settings)
        .unwrap_or_else(|error| panic!("{}: {}", error.message, describe_context()));
    if let Err(error) = compiled.check() {
        panic!("{error}: {}\n{}", describe_context(), compiled.printer().listing());
    }
    compiled
}

/// Allocates and checks `function`, with another algorithm if its notation requires one.
#[track_caller]
pub fn compile_and_check<'a>(function: &'a Function, settings: &Settings) -> Compiled<'a> {
    allocate_function(
        function,
        &settings.with_supported_algorithm(function.source_kind),
        "this test",
    )
}

/// Allocates and checks every function of `module`. `context` identifies it in failure messages.
#[track_caller]
pub fn allocate_all<'a>(
    module: &'a Module,
    settings: &Settings,
    context: &str,
) -> Vec<Compiled<'a>> {
    module.functions.iter().map(|function| allocate_function(function, settings, context)).collect()
}

#[track_caller]
pub fn allocate_shorthand(statements: &str, settings: &Settings) -> Compiled<'static> {
    let text = expand_shorthand(statements);
    allocate_all(&parse_module(&text), settings, &text).remove(0).into_owned()
}

pub fn find_value(compiled: &Compiled, name: &str) -> Value {
    let function = &compiled.function;
    function.values().find(|&value| function.value_name(value)[1..] == *name).unwrap()
}

/// Runs `$main` and returns its output and final status.
pub fn run_main(program: Program, options: run::Options) -> (String, Status) {
    let mut run = Run::main(program, &["test"], options).unwrap();
    let status = run.run(MAX_RUN_STEPS).clone();
    (String::from_utf8_lossy(run.output()).into_owned(), status)
}
