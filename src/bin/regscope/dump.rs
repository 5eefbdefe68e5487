//! `regscope dump`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use regscope::import::dump::{self, Compilation, Conflict, Interval, Phase, RowKind};
use serde_json::{Value as Json, json};

use crate::Failure;
use crate::arguments::{Format, ReportArgs};
use crate::input::{SourceFile, report_failure};
use crate::terminal::{escape_line, open_stdout};

#[derive(Args)]
pub struct Options {
    /// The JSON of V8's --trace-turbo, a c1visualizer .cfg, or - for standard input
    file: PathBuf,
    /// Handle only the compilations whose name contains this
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Handle the phases whose name contains this [default: the final ones of each compilation]
    #[arg(long, value_name = "NAME")]
    phase: Option<String>,
    #[command(flatten)]
    report: ReportArgs,
}

pub fn run_dump(options: &Options) -> Result<ExitCode, Failure> {
    let file = SourceFile::read(&options.file)?;
    let dump = dump::read(&file.text).map_err(|error| file.report_errors(&[error]))?;
    let mut selected_phases = Vec::new();
    for compilation @ Compilation { name, phases } in &dump.compilations {
        let final_indexes = compilation.find_final_phases();
        let matches_filter = |&(index, phase): &(usize, &Phase)| match &options.phase {
            Some(pattern) => phase.name.contains(pattern),
            None => final_indexes.contains(&index),
        };
        if options.function.as_ref().is_none_or(|pattern| name.contains(pattern)) {
            let matching_phases = phases.iter().enumerate().filter(matches_filter);
            selected_phases.extend(
                matching_phases.map(|(_, phase)| (compilation, phase, phase.find_conflicts())),
            );
        }
    }
    if selected_phases.is_empty() {
        let Compilation { name, phases } = &dump.compilations[0];
        let phases = Vec::from_iter(phases.iter().map(|phase| phase.name.as_str())).join(", ");
        return Err(report_failure(format!(
            "no phase in {} matches the filters; its first compilation, {name}, has {phases}",
            file.name
        )));
    }
    let write_result = write_phases(&selected_phases, options.report.format);
    match dump.truncation {
        Some(error) => Err(file.report_errors(&[error])),
        None if selected_phases.iter().any(|(.., conflicts)| !conflicts.is_empty()) => {
            Err(Failure::BadInput)
        }
        None => Ok(write_result.map(|()| ExitCode::SUCCESS)?),
    }
}

fn write_phases(
    selected_phases: &[(&Compilation, &Phase, Vec<Conflict>)],
    format: Format,
) -> io::Result<()> {
    let (mut out, mut functions) = (open_stdout(), Vec::new());
    for (Compilation { name, .. }, phase, conflicts) in selected_phases {
        let descriptions =
            Vec::from_iter(conflicts.iter().map(|&conflict| phase.describe_conflict(conflict)));
        let verdict = phase.format_check_summary(conflicts.len());
        if format == Format::Json {
            let intervals = Json::from_iter(
                phase.intervals.iter().map(|interval| interval_to_json(phase, interval)),
            );
            functions.push(json!({
                "name": name, "phase": phase.name, "verdict": verdict, "conflicts": descriptions,
                "intervals": intervals,
            }));
            continue;
        }
        writeln!(out, "{}, {}", escape_line(name), escape_line(&phase.name))?;
        write_listing(phase, &mut out)?;
        for description in &descriptions {
            writeln!(out, "CONFLICT: {}", escape_line(description))?;
        }
        writeln!(out, "{verdict} The dump does not record allocation decisions.\n")?;
    }
    if format == Format::Json {
        writeln!(out, "{:#}", json!({ "version": 1, "functions": functions }))?;
    }
    out.flush()
}

fn interval_to_json(phase: &Phase, interval: &Interval) -> Json {
    json!({
        "id": interval.id,
        "value": interval.value.map(|value| &phase.values[value]),
        "location": phase.location(interval).map(|location| &location.name),
        "ranges": interval.ranges,
        "uses": interval.uses,
    })
}

fn write_listing(phase: &Phase, out: &mut impl Write) -> io::Result<()> {
    for row in phase.rows.iter() {
        match row.kind {
            RowKind::Label => writeln!(out, "{}", row.text)?,
            RowKind::Moves => writeln!(out, "{:6}    {}", row.position, row.text)?,
            _ => writeln!(out, "{:6}  {}", row.position, row.text)?,
        }
    }
    let mut intervals =
        Vec::from_iter(phase.intervals.iter().filter(|interval| interval.value.is_some()));
    intervals.sort_by_key(|interval| (interval.value, interval.extent()));
    for interval in intervals {
        let location_name =
            escape_line(phase.location(interval).map_or("-", |location| &location.name));
        writeln!(
            out,
            "{:7} {location_name:12} {}",
            escape_line(phase.value_name(interval)),
            interval.format_ranges()
        )?;
    }
    Ok(())
}
