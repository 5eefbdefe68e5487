//! `regscope alloc`.

use std::io::{self, Write};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::ValueEnum;
use regscope::allocation::listing::format_assembly;
use regscope::ir::{Function, Value};
use regscope::pipeline::{self, Compiled, Settings};
use regscope::support::Diagnostic;
use regscope::support::text_format::format_count;
use regscope::verify::{CheckError, CheckSummary};
use serde::Serialize;
use serde_json::json;

use crate::Failure;
use crate::arguments::Format;
use crate::input::Input;
use crate::output::{write_output, write_reports};

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum AllocFormat {
    #[default]
    Text,
    Json,
    /// A file for the GNU assembler, from x86 with variables
    Asm,
}

pub fn run_alloc(
    input: &Input,
    settings: &Settings,
    format: AllocFormat,
    is_timed: bool,
) -> Result<ExitCode, Failure> {
    let format = match format {
        AllocFormat::Text => Format::Text,
        AllocFormat::Json => Format::Json,
        AllocFormat::Asm => {
            let assembly = compile_to_assembly(input.functions(), settings);
            return write_output(None, &assembly.map_err(|error| input.report_error(error))?);
        }
    };
    write_reports(input, format, |function| Report::new(function, settings, is_timed))
}

/// Fails unless every function allocates and passes the checker.
fn compile_to_assembly(functions: &[Function], settings: &Settings) -> Result<String, Diagnostic> {
    let mut compiled_functions = Vec::new();
    for function in functions {
        let compiled = pipeline::compile(function, settings)?;
        compiled.check()?;
        compiled_functions.push(compiled);
    }
    format_assembly(compiled_functions.iter().map(Compiled::printer))
}

struct Report<'a> {
    compiled: Compiled<'a>,
    check_result: Result<CheckSummary, CheckError>,
    elapsed: Option<Duration>,
}

impl<'a> Report<'a> {
    fn new(
        function: &'a Function,
        settings: &Settings,
        is_timed: bool,
    ) -> Result<Self, Diagnostic> {
        let start = Instant::now();
        let compiled = pipeline::compile(function, settings)?;
        let elapsed = is_timed.then(|| start.elapsed());
        Ok(Self { check_result: compiled.check(), compiled, elapsed })
    }

    fn collect_value_names(&self, values: &[Value]) -> Vec<&str> {
        values.iter().map(|&value| self.compiled.function.value_name(value)).collect()
    }
}

impl crate::output::Report for Report<'_> {
    fn write_text(&self, out: &mut impl Write) -> io::Result<()> {
        let (allocation, stats) = (&self.compiled.allocation, self.compiled.stats());
        let (frame, comment_prefix) = (&allocation.frame, self.compiled.printer().comment_prefix());
        write!(out, "{}", self.compiled.printer().listing())?;
        let status = if self.check_result.is_ok() { "checked" } else { "CHECK FAILED" };
        if self.compiled.function.exercise.is_some() {
            let spill_count = frame.spilled_values().count();
            return writeln!(
                out,
                "{comment_prefix} {status}: {spill_count} spilled, {} left",
                format_count(stats.moves, "move")
            );
        }
        writeln!(
            out,
            "{comment_prefix} {status}: {stats}, {}",
            format_count(stats.weighted_memory_ops, "weighted memory operation")
        )?;
        let saved_registers = allocation.collect_saved_registers();
        if !saved_registers.is_empty() {
            writeln!(
                out,
                "{comment_prefix} saved for the caller: {}",
                self.compiled.machine.format_registers(saved_registers)
            )?;
        }
        for (slot, occupants) in frame.group_values_by_slot().iter() {
            let (slot, names) = (frame.slots[slot], self.collect_value_names(occupants).join(" "));
            let names = if names.is_empty() { slot.kind.description() } else { &names };
            writeln!(
                out,
                "{comment_prefix} slot {} at offset {}: {names}",
                slot.name(),
                slot.offset
            )?;
        }
        let format_word_name = |word| {
            frame.find_slot_at_word(word).map_or(word.to_string(), |slot| frame.slots[slot].name())
        };
        for site in &allocation.gc_maps.sites {
            let roots = site.roots.iter().map(|&root| format_word_name(root));
            let derived = site.derived.iter().map(|&(slot, base)| {
                format!("{} from {}", format_word_name(slot), format_word_name(base))
            });
            let entries: Vec<_> = roots.chain(derived).collect();
            writeln!(
                out,
                "{comment_prefix} GC map at return address {}: {}",
                site.return_address,
                entries.join(", ")
            )?;
        }
        if !allocation.gc_maps.sites.is_empty() {
            writeln!(out, "{comment_prefix} GC map bytes: {}", allocation.gc_maps.to_hex())?;
        }
        self.elapsed
            .map_or(Ok(()), |elapsed| writeln!(out, "{comment_prefix} allocated in {elapsed:.1?}"))
    }

    fn to_json(&self) -> impl Serialize {
        let mut report =
            regscope::import::answer::build_report(&self.compiled, self.check_result.is_ok());
        if let Some(elapsed) = self.elapsed {
            report["allocate_ns"] = json!(elapsed.as_nanos() as u64);
        }
        report
    }

    fn get_error(&self) -> Option<Diagnostic> {
        self.check_result.clone().err().map(Diagnostic::from)
    }
}
