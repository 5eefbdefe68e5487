//! `regscope run`.

use std::io::Write;
use std::process::ExitCode;

use regscope::pipeline::{self, Settings};
use regscope::run::{Options, Program, Run, Status};
use regscope::support::Diagnostic;

use crate::Failure;
use crate::input::Input;

/// Runs the unallocated program if `settings` is `None`.
pub fn run_program(
    input: &Input,
    settings: Option<Settings>,
    options: Options,
    arguments: &[String],
) -> Result<ExitCode, Failure> {
    let mut run = start_program(input, settings, options, arguments)
        .map_err(|error| input.report_error(error))?;
    let mut out = crate::terminal::open_data_stdout();
    let status = run.finish(&mut out)?;
    out.flush()?;
    match status {
        Status::Trapped(trap) => Err(input.report_error(trap.clone().into())),
        status => Ok(status.exit_code().map_or(ExitCode::FAILURE, ExitCode::from)),
    }
}

fn start_program(
    input: &Input,
    settings: Option<Settings>,
    options: Options,
    arguments: &[String],
) -> Result<Run, Diagnostic> {
    let module = &input.module;
    let program = match settings {
        None => Program::as_written(module)?,
        Some(settings) => {
            let functions = pipeline::compile_all(module, &settings)?;
            functions.iter().try_for_each(|compiled| compiled.check().map(drop))?;
            pipeline::build_program(module, &settings, &functions)?
        }
    };
    match input.selected_name() {
        Some(name) => Run::function(program, name, arguments, options),
        None => Run::main(program, &[&[input.name().to_owned()], arguments].concat(), options),
    }
}
