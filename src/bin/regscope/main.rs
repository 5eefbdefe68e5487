//! The command line.

// `terminal` escapes all output, and these macros panic on a closed stream.
#![deny(clippy::print_stdout, clippy::print_stderr)]

mod alloc;
mod analyze;
mod arguments;
mod check;
mod coloring_options;
mod compare;
mod draw;
mod dump;
mod explain;
mod input;
mod output;
mod reduce;
mod run;
mod slots;
mod terminal;
mod view;

use std::io;
use std::process::ExitCode;

use clap::Parser;
use regscope::app::teaching::worksheet;
use regscope::run::Options;

use arguments::{Arguments, Command};
use input::Input;

const USAGE_ERROR_STATUS: u8 = 2;

/// Why a command failed. For `BadInput`, the diagnostics have already been printed.
enum Failure {
    BadInput,
    Output(io::Error),
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Failure::Output(error)
    }
}

fn execute_command(command: Command) -> Result<ExitCode, Failure> {
    match command {
        Command::Alloc { source, allocator, format, timings } => {
            let input = Input::read(&source)?;
            let settings = allocator.build_settings(source.target, input.module.source_kind);
            alloc::run_alloc(&input, &settings, format, timings)
        }
        Command::Run { source, allocator, unallocated, gc_stress, arguments } => {
            let input = Input::read(&source)?;
            let settings = (!unallocated)
                .then(|| allocator.build_settings(source.target, input.module.source_kind));
            let options = Options { gc_stress, ..Options::default() };
            run::run_program(&input, settings, options, &arguments)
        }
        Command::Check { source, answer, allocator, report } => {
            let input = Input::read(&source)?;
            let settings = allocator.build_shared_settings(source.target, input.module.source_kind);
            check::run_check(&input, &answer, settings, report.format)
        }
        Command::Dump(options) => dump::run_dump(&options),
        Command::Compare { source, allocator, report } => {
            let input = Input::read(&source)?;
            let settings = allocator.build_settings(source.target, input.module.source_kind);
            output::write_reports(&input, report.format, |function| {
                Ok(compare::Report::new(function, settings))
            })
        }
        Command::Draw { source, allocator, options } => {
            draw::run_draw(&source, &allocator, options)
        }
        Command::Explain { source, value, allocator, report } => {
            let mut input = Input::read(&source)?;
            let settings = allocator.build_settings(source.target, input.module.source_kind);
            explain::run_explain(&mut input, &settings, value.as_deref(), report.format)
        }
        Command::Reduce { source, allocator, condition } => {
            let mut input = Input::read(&source)?;
            let settings = allocator.build_settings(source.target, input.module.source_kind);
            reduce::run_reduce(&mut input, &source.file, &settings, &condition)
        }
        Command::View { file, target, no_open, port } => {
            view::run_view(&file, target, port, !no_open)
        }
        Command::Exercise { feature, seed, count, output } => output::write_output(
            output.as_deref(),
            &worksheet::render_worksheet(feature, seed, count),
        ),
        Command::Slots { source, report } => {
            output::write_reports(&Input::read(&source)?, report.format, |function| {
                Ok(slots::Report::new(function))
            })
        }
        Command::Analyze { source, report } => {
            output::write_reports(&Input::read(&source)?, report.format, |function| {
                analyze::Report::new(function)
            })
        }
    }
}

fn main() -> ExitCode {
    let arguments = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        Err(error) if error.use_stderr() => {
            terminal::print_usage_error(&error);
            return ExitCode::from(USAGE_ERROR_STATUS);
        }
        Err(help) => help.exit(),
    };
    match execute_command(arguments.command) {
        Ok(status) => status,
        Err(Failure::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => {
            ExitCode::SUCCESS
        }
        Err(Failure::Output(error)) => {
            terminal::print_message(format!("error: cannot write the output: {error}"));
            ExitCode::FAILURE
        }
        Err(Failure::BadInput) => ExitCode::FAILURE,
    }
}
