//! The commands and their options.

use std::path::PathBuf;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum};
use regscope::app::teaching::problems::ProblemFeature;
use regscope::ir::SourceKind;
use regscope::pipeline::{Algorithm, Settings};
use regscope::regalloc::Switch;
use regscope::syntax::Notation;
use regscope::target::{DEFAULT_REGISTERS, MAX_REGISTERS_PER_BANK, Target};

use crate::coloring_options::ColoringArgs;

#[derive(Parser)]
#[command(version, about)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Allocate registers, check the result and print it
    Alloc {
        #[command(flatten)]
        source: SourceArgs,
        #[command(flatten)]
        allocator: AllocatorArgs,
        #[arg(long, value_enum, default_value_t)]
        format: crate::alloc::AllocFormat,
        /// Report how long each allocation took
        #[arg(long)]
        timings: bool,
    },
    /// Check an allocation that was made elsewhere, and rank it among the algorithms
    Check {
        #[command(flatten)]
        source: SourceArgs,
        /// A list such as `a = r1, b = spill`, or JSON as `alloc` writes it; - for standard input
        answer: PathBuf,
        #[command(flatten)]
        allocator: AllocatorArgs,
        #[command(flatten)]
        report: ReportArgs,
    },
    /// List the intervals in a dump of V8, HotSpot or Graal, and find two values in one location
    Dump(crate::dump::Options),
    /// Rank all algorithms by the code that they add
    Compare {
        #[command(flatten)]
        source: SourceArgs,
        #[command(flatten)]
        allocator: AllocatorArgs,
        #[command(flatten)]
        report: ReportArgs,
    },
    /// Draw a figure as SVG
    Draw {
        #[command(flatten)]
        source: SourceArgs,
        #[command(flatten)]
        allocator: AllocatorArgs,
        #[command(flatten)]
        options: crate::draw::Options,
    },
    /// Say why a value is where it is, or rank the costliest spills
    Explain {
        #[command(flatten)]
        source: SourceArgs,
        /// A value, whose sigil may be left out, or a slot such as [sc0]
        value: Option<String>,
        #[command(flatten)]
        allocator: AllocatorArgs,
        #[command(flatten)]
        report: ReportArgs,
    },
    /// Cut a file down while a value still spills or a command still fails
    Reduce {
        #[command(flatten)]
        source: SourceArgs,
        #[command(flatten)]
        allocator: AllocatorArgs,
        #[command(flatten)]
        condition: crate::reduce::PredicateArgs,
    },
    /// Open the workbench on a file, and redraw it whenever the file changes
    View {
        file: PathBuf,
        /// The machine [default: that of an LLVM file's triple, or else the teaching machine]
        #[arg(long, value_parser = build_target_parser())]
        target: Option<Target>,
        /// Only print the address
        #[arg(long)]
        no_open: bool,
        /// The port on 127.0.0.1 [default: any that is free]
        #[arg(long, default_value_t = 0, hide_default_value = true)]
        port: u16,
    },
    /// Write a printable worksheet of fresh problems, with an answer key, as HTML
    Exercise {
        /// What happens in each problem
        #[arg(long, default_value = ProblemFeature::Spill.name())]
        #[arg(value_parser = build_choice_parser(&ProblemFeature::ALL, |kind| PossibleValue::new(kind.name()).help(kind.title())))]
        feature: ProblemFeature,
        /// The same seed gives the same problem
        #[arg(long, default_value_t = 1)]
        seed: u64,
        #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u64).range(1..=1000))]
        count: u64,
        /// Where to write it [default: standard output]
        #[arg(short, long, value_name = "OUT.html")]
        output: Option<PathBuf>,
    },
    /// Give every temporary a frame slot, shared where live intervals allow
    Slots {
        #[command(flatten)]
        source: SourceArgs,
        #[command(flatten)]
        report: ReportArgs,
    },
    /// Print liveness and interference
    Analyze {
        #[command(flatten)]
        source: SourceArgs,
        #[command(flatten)]
        report: ReportArgs,
    },
    /// Run the allocated code of `main`, or of the function that --function names
    Run {
        #[command(flatten)]
        source: SourceArgs,
        #[command(flatten)]
        allocator: AllocatorArgs,
        /// Run the program as it is written
        #[arg(long)]
        unallocated: bool,
        /// Move every object at every safepoint
        #[arg(long)]
        gc_stress: bool,
        /// The program's arguments
        #[arg(last = true, value_name = "ARG")]
        arguments: Vec<String>,
    },
}

#[derive(Args)]
pub struct SourceArgs {
    /// The program, or - for standard input
    pub file: PathBuf,
    /// Handle only this function; its sigil may be left out
    #[arg(long, value_name = "NAME")]
    pub function: Option<String>,
    /// The notation, if not the one that the text looks like
    #[arg(long, value_parser = build_notation_parser())]
    pub syntax: Option<Notation>,
    /// The machine, unless the file declares its own
    #[arg(long, default_value = Target::default().name(), value_parser = build_target_parser())]
    pub target: Target,
}

#[derive(Args)]
pub struct AllocatorArgs {
    /// The allocator [default: linear-scan, and chaitin-briggs for a graph]
    #[arg(long, value_parser = build_algorithm_parser())]
    algorithm: Option<Algorithm>,
    /// The number of registers of each class [default: 3, or all that a real machine has]
    #[arg(long, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u8).range(1..=i64::from(MAX_REGISTERS_PER_BANK)))]
    registers: Option<u8>,
    /// Turn on improvements to linear scan; `factor` starts with all of them off
    #[arg(long, value_name = "SWITCH", value_delimiter = ',', value_parser = build_switch_parser())]
    with: Vec<Switch>,
    /// Turn them off; `linear-scan` starts with all of them on, except use-weights on the teaching machine
    #[arg(long, value_name = "SWITCH", value_delimiter = ',', value_parser = build_switch_parser())]
    #[arg(hide_possible_values = true)]
    without: Vec<Switch>,
    #[command(flatten)]
    coloring_args: ColoringArgs,
}

#[derive(Args)]
pub struct ReportArgs {
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

impl AllocatorArgs {
    pub fn build_settings(&self, target: Target, source_kind: SourceKind) -> Settings {
        let settings = self.build_shared_settings(target, source_kind);
        let coloring_options = self.coloring_args.warn_if_ignored(settings.algorithm, source_kind);
        Settings { coloring_options, ..settings }
    }

    /// Like `build_settings`, but does not warn about options that the selected algorithm ignores.
    pub fn build_shared_settings(&self, target: Target, source_kind: SourceKind) -> Settings {
        let algorithm = self
            .algorithm
            .unwrap_or(Settings::default().with_supported_algorithm(source_kind).algorithm);
        let mut settings = Settings::new(algorithm, DEFAULT_REGISTERS).with_target(target);
        settings = self.registers.map_or(settings, |count| settings.with_registers(count));
        settings.coloring_options = self.coloring_args.0;
        for (switches, is_enabled) in [(&self.with, true), (&self.without, false)] {
            for &switch in switches {
                settings.switch_overrides = settings.switch_overrides.with(switch, is_enabled);
            }
        }
        settings
    }
}

/// Accepts each of `choices` by the name that `to_possible_value` gives it.
pub fn build_choice_parser<T: Copy + Send + Sync + 'static>(
    choices: &'static [T],
    to_possible_value: fn(T) -> PossibleValue,
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(choices.iter().copied().map(to_possible_value)).try_map(move |name| {
        choices
            .iter()
            .copied()
            .find(|&choice| to_possible_value(choice).get_name() == name)
            .ok_or(name)
    })
}

fn build_algorithm_parser() -> impl TypedValueParser<Value = Algorithm> {
    build_choice_parser(&Algorithm::ALL, |algorithm| PossibleValue::new(algorithm.name()))
}

fn build_switch_parser() -> impl TypedValueParser<Value = Switch> {
    build_choice_parser(&Switch::ALL, |switch| {
        PossibleValue::new(switch.name()).help(switch.summary())
    })
}

fn build_target_parser() -> impl TypedValueParser<Value = Target> {
    build_choice_parser(&Target::ALL, |target| {
        PossibleValue::new(target.name()).help(target.summary())
    })
}

fn build_notation_parser() -> impl TypedValueParser<Value = Notation> {
    build_choice_parser(Notation::ALL, |notation| {
        PossibleValue::new(notation.name()).help(notation.title())
    })
}
