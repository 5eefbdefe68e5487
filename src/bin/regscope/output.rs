//! Writes one report for each function, as text or as JSON.

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget};
use rayon::prelude::*;
use regscope::ir::Function;
use regscope::support::Diagnostic;
use serde::Serialize;

use crate::Failure;
use crate::arguments::Format;
use crate::input::{Input, report_failure};
use crate::terminal;

/// Functions are handled in parallel, this many at a time, which bounds the output held in memory.
const BATCH_SIZE: usize = 128;
/// Shorter jobs show no progress bar.
const PROGRESS_BAR_DELAY: Duration = Duration::from_millis(200);

pub trait Report {
    fn write_text(&self, out: &mut impl Write) -> io::Result<()>;

    fn to_json(&self) -> impl Serialize;

    /// Returns an error that is printed in addition to the report.
    fn get_error(&self) -> Option<Diagnostic> {
        None
    }
}

#[derive(Default)]
struct RenderedReport {
    text: Vec<u8>,
    error: Option<Diagnostic>,
}

fn render_report(
    report: Result<impl Report, Diagnostic>,
    format: Format,
) -> io::Result<RenderedReport> {
    let mut rendered_report = RenderedReport::default();
    match (&report, format) {
        (Ok(report), Format::Json) => {
            serde_json::to_writer_pretty(&mut rendered_report.text, &report.to_json())?
        }
        (Ok(report), Format::Text) => report.write_text(&mut rendered_report.text)?,
        (Err(_), _) => {}
    }
    Ok(RenderedReport {
        error: report.map_or_else(Some, |report| report.get_error()),
        ..rendered_report
    })
}

/// Writes a report for each selected function. An error in one does not stop the others.
pub fn write_reports<'a, R: Report>(
    input: &'a Input,
    format: Format,
    build_report: impl Fn(&'a Function) -> Result<R, Diagnostic> + Sync,
) -> Result<ExitCode, Failure> {
    if input.module.functions.is_empty() {
        terminal::print_message(format!("note: {} has no functions", input.name()));
    }
    let mut out = terminal::open_stdout();
    let (mut separator, mut failure) = ("", input.report_parse_errors());
    // Stream the reports into the empty `functions` array of the JSON document.
    let document = format!("{:#}\n", regscope::import::answer::build_document(Vec::new()));
    let (json_prefix, json_suffix) = document.split_at(document.find(']').unwrap_or(0));
    if format == Format::Json {
        out.write_all(json_prefix.as_bytes())?;
    }
    let (start, progress) = (Instant::now(), ProgressBar::hidden());
    progress.set_length(input.functions().len() as u64);
    for batch in input.functions().chunks(BATCH_SIZE) {
        let batch = batch.par_iter().map(|function| render_report(build_report(function), format));
        let batch = batch.collect::<io::Result<Vec<_>>>()?;
        progress.inc(batch.len() as u64);
        progress.suspend(|| {
            for RenderedReport { text, error } in batch {
                if !text.is_empty() && format == Format::Json {
                    out.write_all(std::mem::replace(&mut separator, ",").as_bytes())?;
                    for line in text.split(|&byte| byte == b'\n') {
                        out.write_all(b"\n    ")?;
                        out.write_all(line)?;
                    }
                } else if !text.is_empty() {
                    out.write_all(std::mem::replace(&mut separator, "\n").as_bytes())?;
                    out.write_all(&text)?;
                }
                if let Some(error) = error {
                    out.flush()?;
                    failure = Some(input.report_error(error));
                }
            }
            out.flush()
        })?;
        if start.elapsed() > PROGRESS_BAR_DELAY && progress.is_hidden() {
            progress.set_draw_target(ProgressDrawTarget::stderr());
        }
    }
    progress.finish_and_clear();
    if format == Format::Json {
        write!(out, "{}{json_suffix}", if separator.is_empty() { "" } else { "\n  " })?;
    }
    out.flush()?;
    failure.map_or(Ok(ExitCode::SUCCESS), Err)
}

/// Writes `text` to `path`, or to standard output if `path` is `None` or `-`.
pub fn write_output(path: Option<&Path>, text: &str) -> Result<ExitCode, Failure> {
    match path.filter(|&path| path != Path::new("-")) {
        Some(path) => std::fs::write(path, text)
            .map_err(|error| report_failure(format!("cannot write {}: {error}", path.display())))?,
        None => {
            let mut out = terminal::open_stdout();
            out.write_all(text.as_bytes())?;
            out.flush()?;
        }
    }
    Ok(ExitCode::SUCCESS)
}
