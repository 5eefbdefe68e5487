//! `regscope reduce`.

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use clap::Args;
use indicatif::ProgressBar;
use regscope::ir::{Function, Module};
use regscope::pipeline::{self, Settings};
use regscope::support::text_format::format_count;
use tempfile::TempDir;

use crate::Failure;
use crate::input::{Input, report_failure};

/// Replaced by the test case's path in the command's arguments.
const PLACEHOLDER: &str = "{}";
const POLL_INTERVAL: Duration = Duration::from_millis(2);

#[derive(Args)]
pub struct PredicateArgs {
    /// Keep this value spilled
    #[arg(
        long,
        value_name = "VALUE",
        required_unless_present = "command",
        conflicts_with = "command"
    )]
    spills: Option<String>,
    /// With --command: its output must also contain this text
    #[arg(long, value_name = "TEXT", conflicts_with = "spills")]
    matching: Option<String>,
    /// With --command: a run that takes longer is ended, and does not count as failing
    #[arg(long, value_name = "SECONDS", default_value_t = 10, conflicts_with = "spills")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
    /// Keep this command failing with the same status. It takes the rest of the line and runs without
    /// a shell, with the file's path in place of {} or else last
    #[arg(long, value_name = "WORD", num_args = 1.., allow_hyphen_values = true)]
    command: Vec<OsString>,
}

type Predicate<'a> = Box<dyn FnMut(&str, &Module) -> Result<bool, Failure> + 'a>;

pub fn run_reduce(
    input: &mut Input,
    file: &Path,
    settings: &Settings,
    condition: &PredicateArgs,
) -> Result<ExitCode, Failure> {
    let mut predicate = match &condition.spills {
        Some(name) => build_spill_predicate(input, settings, name)?,
        None => build_failure_predicate(input, file, condition)?,
    };
    let (progress, mut test_count) = (ProgressBar::new_spinner(), 0);
    let format_line_count = |text: &str| format_count(text.lines().count(), "line");
    let reduced_text = regscope::app::reduce::reduce(
        input.text(),
        &input.module,
        input.selected_index(),
        |text, module| {
            test_count += 1;
            let is_interesting = predicate(text, module)?;
            is_interesting.then(|| progress.set_message(format_line_count(text)));
            progress.tick();
            Ok::<_, Failure>(is_interesting)
        },
    );
    progress.finish_and_clear();
    let reduced_text = reduced_text?;
    crate::terminal::print_message(format!(
        "note: cut {} down to {} in {}",
        format_line_count(input.text()),
        format_line_count(&reduced_text),
        format_count(test_count, "test")
    ));
    crate::terminal::open_data_stdout().write_all(reduced_text.as_bytes())?;
    Ok(ExitCode::SUCCESS)
}

fn build_spill_predicate<'a>(
    input: &mut Input,
    settings: &'a Settings,
    name: &'a str,
) -> Result<Predicate<'a>, Failure> {
    input.select_function_by_value(name)?;
    let is_spilled = move |function: &Function| {
        let Some(value) = function.find_value(name) else { return Ok(false) };
        pipeline::compile(function, settings)
            .map(|compiled| compiled.allocation.frame.spill_slot(value).is_some())
    };
    let function = &input.functions()[0];
    if !is_spilled(function).map_err(|error| input.report_error(error))? {
        return Err(report_failure(format!(
            "{name} is not spilled in the original input with these options"
        )));
    }
    let function_name = function.name.clone();
    Ok(Box::new(move |_, module| {
        Ok(module
            .functions
            .iter()
            .any(|function| function.name == function_name && is_spilled(function) == Ok(true)))
    }))
}

fn build_failure_predicate<'a>(
    input: &Input,
    file: &Path,
    condition: &'a PredicateArgs,
) -> Result<Predicate<'a>, Failure> {
    let program = condition.command[0].to_string_lossy();
    let report_spawn_error =
        move |error: io::Error| report_failure(format!("cannot run {program}: {error}"));
    let runner = CommandRunner::new(condition, file).map_err(&report_spawn_error)?;
    let expected_status = match runner.run(input.text()).map_err(&report_spawn_error)? {
        Some((status, true)) if !status.success() => status,
        Some((status, _)) if status.success() => {
            return Err(report_failure("the command does not fail on the original input".into()));
        }
        Some(_) => {
            return Err(report_failure(
                "the command fails, but its output lacks the text of --matching".into(),
            ));
        }
        None => {
            return Err(report_failure(
                "the command timed out on the original input; increase --timeout".into(),
            ));
        }
    };
    Ok(Box::new(move |text, _| {
        Ok(runner.run(text).map_err(&report_spawn_error)? == Some((expected_status, true)))
    }))
}

/// Runs the user's command on test cases. A test case is passed only as the content of a file.
struct CommandRunner<'a> {
    condition: &'a PredicateArgs,
    test_case_path: PathBuf,
    temp_directory: TempDir,
}

impl<'a> CommandRunner<'a> {
    /// The test case gets the extension of `file`, since many tools infer the format from it.
    fn new(condition: &'a PredicateArgs, file: &Path) -> io::Result<Self> {
        let temp_directory = tempfile::Builder::new().prefix("regscope-reduce").tempdir()?;
        let test_case_path =
            temp_directory.path().join("case").with_extension(file.extension().unwrap_or_default());
        Ok(Self { condition, test_case_path, temp_directory })
    }

    /// Returns the exit status and whether the output matches `--matching`, or `None` on timeout.
    fn run(&self, text: &str) -> io::Result<Option<(ExitStatus, bool)>> {
        let PredicateArgs { command, matching, timeout, .. } = self.condition;
        fs::write(&self.test_case_path, text)?;
        let (templates, test_case_path) =
            (command[1..].iter().map(OsString::as_os_str), self.test_case_path.as_os_str());
        let trailing_path =
            templates.clone().all(|argument| argument != PLACEHOLDER).then_some(test_case_path);
        let arguments: Vec<&OsStr> = templates
            .map(|argument| if argument == PLACEHOLDER { test_case_path } else { argument })
            .chain(trailing_path)
            .collect();
        // Redirect the output to a file, since a full pipe would block the command.
        let log_path = self.temp_directory.path().join("output");
        let output = fs::File::create(&log_path)?;
        let mut child = Command::new(&command[0])
            .args(arguments)
            .stdin(Stdio::null())
            .stdout(output.try_clone()?)
            .stderr(output)
            .spawn()?;
        let deadline = Instant::now() + Duration::from_secs(u64::from(*timeout));
        while Instant::now() < deadline {
            if let Some(status) = child.try_wait()? {
                let has_matching_output = match matching {
                    Some(pattern) => {
                        String::from_utf8_lossy(&fs::read(&log_path)?).contains(pattern)
                    }
                    None => true,
                };
                return Ok(Some((status, has_matching_output)));
            }
            thread::sleep(POLL_INTERVAL);
        }
        child.kill()?;
        child.wait().map(|_| None)
    }
}
