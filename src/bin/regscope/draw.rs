//! `regscope draw`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use regscope::import::dump::{self, RecordedPhase};
use regscope::recording::Origin;
use regscope::replay::{Recording, Replay, StepSelector};
use regscope::scene::figure::Figure;
use regscope::scene::{VIEWS, View, ViewCache};

use crate::Failure;
use crate::arguments::{AllocatorArgs, SourceArgs, build_choice_parser};
use crate::input::{Input, SourceFile, report_failure};

#[derive(Args)]
pub struct Options {
    /// Where to write the SVG [default: standard output]
    #[arg(short, long, value_name = "OUT.svg")]
    output: Option<PathBuf>,
    /// What to draw [default: the columns, and for a graph its interference]
    #[arg(long, value_parser = build_choice_parser(VIEWS, |view| view.name.into()))]
    view: Option<&'static View>,
    /// A step's number, a phase, or an event like "evict %b"
    #[arg(long, default_value = "end", value_parser = parse_step)]
    step: StepArgument,
}

#[derive(Clone)]
enum StepArgument {
    Number(usize),
    Selector(StepSelector),
}

fn parse_step(text: &str) -> Result<StepArgument, String> {
    text.parse().map(StepArgument::Number).or_else(|_| text.parse().map(StepArgument::Selector))
}

/// Draws the first function, unless `--function` picks another.
pub fn run_draw(
    source: &SourceArgs,
    allocator: &AllocatorArgs,
    options: Options,
) -> Result<ExitCode, Failure> {
    let file = SourceFile::read(&source.file)?;
    if dump::detect_format(&file.text).is_some() {
        let phase = record_dump(&file, source.function.as_deref().unwrap_or_default())?;
        return draw_recording(phase.recording, &phase.listing, options);
    }
    let input = Input::parse(file, source)?;
    let settings = allocator.build_settings(source.target, input.module.source_kind);
    let function = input.functions().first();
    let function =
        function.ok_or_else(|| report_failure(format!("{} has no functions", input.name())))?;
    let recording =
        Recording::make(function, settings).map_err(|error| input.report_error(error))?;
    recording.verdict.clone().map_err(|error| input.report_error(error.into()))?;
    draw_recording(recording, input.text(), options)
}

/// Records the default phase of the first compilation whose name contains `pattern`.
fn record_dump(file: &SourceFile, pattern: &str) -> Result<RecordedPhase, Failure> {
    let dump = dump::read(&file.text).map_err(|error| file.report_errors(&[error]))?;
    let Some(index) =
        dump.compilations.iter().position(|compilation| compilation.name.contains(pattern))
    else {
        let name = &file.name;
        return Err(report_failure(format!("{name} has no compilation that matches `{pattern}`")));
    };
    dump.record_phase(index, dump.compilations[index].choose_default_phase())
        .map_err(report_failure)
}

/// `text` is the source into which the spans of the recording's function point.
fn draw_recording(recording: Recording, text: &str, options: Options) -> Result<ExitCode, Failure> {
    let replay = Replay::new(recording);
    let step_count = replay.step_count();
    let step = match &options.step {
        StepArgument::Number(number) => number.checked_sub(1).filter(|&step| step < step_count),
        StepArgument::Selector(selector) => replay.find_step(selector),
    };
    let step = step
        .ok_or_else(|| report_failure(format!("--step matches none of the {step_count} steps")))?;

    let view = options.view.unwrap_or_else(|| <&View>::default().or_first_available(&replay));
    if !(view.is_available)(&replay) {
        let message = match replay.recording.origin {
            Origin::Dump(_) => format!("a dump has no `{}` view", view.name),
            _ => {
                let algorithm = replay.recording.settings.algorithm.name();
                format!("this function has no `{}` view under `{algorithm}`", view.name)
            }
        };
        return Err(report_failure(message));
    }
    let lines: Vec<_> = text.lines().collect();
    let get_line =
        |number: u32| lines.get(number as usize - 1).copied().unwrap_or_default().to_owned();
    let figure = Figure::from_view(view, &ViewCache::default(), &replay.at(step), &get_line)
        .map_err(report_failure)?;
    crate::output::write_output(options.output.as_deref(), &figure.to_svg())
}
