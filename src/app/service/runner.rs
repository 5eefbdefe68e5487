//! Runs a program in bounded time slices, so that a non-terminating one can be stopped.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{AnalysisConfig, Snapshot};
use crate::allocation::listing::Line;
use crate::ir::semantics::Type;
use crate::ir::{Function, Inst, Module, ValueType};
use crate::pipeline::{self, Compiled};
use crate::run::{Collection, Options, Program, Run, Status};
use crate::support::Diagnostic;
use crate::trace::Trace;

/// Corresponds to some tens of milliseconds.
const FUEL_PER_REQUEST: u64 = 2_000_000;
/// Fuel charged for a single-stepped instruction. `SNAPSHOT_FUEL` is charged for a snapshot.
const STEP_FUEL: u64 = 10;
const SNAPSHOT_FUEL: u64 = 2_000;
/// The number of callee lines reported before and after the next line to execute.
const CONTEXT_LINES: usize = 60;
/// Longer output is truncated from the start.
const MAX_OUTPUT_BYTES: usize = 16 << 10;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunRequest {
    pub arguments: Vec<String>,
    pub gc_stress: bool,
    #[serde(rename = "goal")]
    pub target: RunTarget,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum RunTarget {
    /// Stops after this many executed lines. An earlier step restarts the run.
    Step(u64),
    NextCollection,
    End,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunReport {
    pub steps: u64,
    pub status: Status,
    /// If false, repeating the request continues towards the target.
    pub reached_target: bool,
    pub snapshot: Snapshot,
    /// The collection that the last step triggered, and the machine state just before it.
    pub collection: Option<(Collection, Snapshot)>,
    /// The code around the next line to execute, if that is outside the analyzed function.
    pub callee_code: Vec<(usize, String, String)>,
    pub output: String,
}

impl RunReport {
    /// The index within its function of the next line to execute or, while a collection is
    /// shown, of the safepoint that has just executed.
    pub fn get_highlighted_line_index(&self) -> usize {
        match &self.collection {
            Some((_, pre_gc_snapshot)) if pre_gc_snapshot.depth == self.snapshot.depth => {
                pre_gc_snapshot.line_index
            }
            Some(_) => self.snapshot.line_index.saturating_sub(1),
            None => self.snapshot.line_index,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    /// An argument that is valid for the parameter's type.
    pub default_argument: String,
}

/// Empty if the notation is not executable.
pub fn collect_parameters(module: &Module, function: &Function) -> Vec<Parameter> {
    let mut functions = module.functions.iter().zip(&module.semantics.functions);
    let Some((_, semantics)) = functions.find(|(candidate, _)| candidate.name == function.name)
    else {
        return Vec::new();
    };
    let is_main = module.functions.len() == 1 || function.name.ends_with("main");
    let get_declared_argument =
        |index| module.semantics.arguments.get(index).filter(|_| is_main).cloned();
    let get_default_for_type = |ty| match ty {
        Type::Base(ValueType::Pointer) | Type::Aggregate(_) => "new 32",
        Type::Base(ValueType::Single | ValueType::Double) => "1.5",
        Type::Boolean => "true",
        Type::Character => "a",
        _ => "3",
    };
    let defs = function.defs(Inst::from_u32(0)).iter();
    defs.zip(&semantics.signature.parameters)
        .enumerate()
        .map(|(index, (def, &ty))| Parameter {
            name: function.value_name(def.value).to_owned(),
            default_argument: get_declared_argument(index)
                .unwrap_or_else(|| get_default_for_type(ty).to_owned()),
        })
        .collect()
}

pub struct Runner {
    program: Arc<Program>,
    functions: Vec<Compiled<'static>>,
    entry: String,
    session: Option<RunSession>,
}

struct RunSession {
    arguments: Vec<String>,
    gc_stress: bool,
    run: Run,
    output: Vec<u8>,
    /// The machine state before the last step, if it was single-stepped and could trigger a GC.
    pre_gc_snapshot: Option<Snapshot>,
}

impl Runner {
    pub fn new(module: &Module, config: &AnalysisConfig) -> Result<Self, Diagnostic> {
        let mut functions = pipeline::compile_all(module, &config.settings)?;
        let entry = config.function.clone().unwrap_or_default();
        for (compiled, source) in functions.iter_mut().zip(&module.functions) {
            if source.name != entry {
                continue;
            }
            if !config.overrides.is_empty() {
                let mut trace = Trace::with_overrides(&config.overrides);
                *compiled = pipeline::compile_traced(source, &config.settings, &mut trace)?;
            }
            config.faults.iter().for_each(|fault| fault.apply(compiled));
        }
        let program = Arc::new(pipeline::build_program(module, &config.settings, &functions)?);
        let functions = functions.into_iter().map(Compiled::into_owned).collect();
        Ok(Self { program, functions, entry, session: None })
    }

    pub fn handle_run_request(
        &mut self,
        RunRequest { arguments, gc_stress, target }: RunRequest,
    ) -> Result<RunReport, Diagnostic> {
        self.session.take_if(|session| {
            (&session.arguments, session.gc_stress) != (&arguments, gc_stress)
                || matches!(target, RunTarget::Step(step) if step < session.run.steps())
        });
        let session = match &mut self.session {
            Some(session) => session,
            empty_slot => {
                let options = Options { gc_stress, ..Options::default() };
                let run =
                    Run::function(Arc::clone(&self.program), &self.entry, &arguments, options)?;
                empty_slot.insert(RunSession {
                    arguments,
                    gc_stress,
                    run,
                    output: Vec::new(),
                    pre_gc_snapshot: None,
                })
            }
        };
        let reached_target = session.advance(target, &self.functions);
        let RunSession { run, output, pre_gc_snapshot, .. } = session;
        output.extend(run.take_output());
        output.drain(..output.len().saturating_sub(MAX_OUTPUT_BYTES));
        let collection = run.last_collection().filter(|collection| collection.step == run.steps());
        Ok(RunReport {
            steps: run.steps(),
            status: run.status().clone(),
            reached_target,
            snapshot: Snapshot::capture(run, &self.functions),
            callee_code: collect_callee_code(run, &self.functions, &self.entry),
            collection: collection.cloned().zip(pre_gc_snapshot.clone()),
            output: String::from_utf8_lossy(output).into_owned(),
        })
    }
}

/// Returns the index within its function, the code and the comment of each line.
fn collect_callee_code(
    run: &Run,
    functions: &[Compiled],
    entry: &str,
) -> Vec<(usize, String, String)> {
    let (mut lines, mut index) = (Vec::new(), 0usize);
    for frame in
        run.frames().take(1).filter(|frame| functions[frame.function].function.name != entry)
    {
        let compiled = &functions[frame.function];
        compiled.allocation.code(&compiled.function).for_each_line(|line, _| {
            if index.abs_diff(frame.position.index as usize) <= CONTEXT_LINES {
                let (code, comment) = compiled.printer().format_line(line);
                lines.push((index, code, comment));
            }
            index += 1;
        });
    }
    lines
}

impl RunSession {
    /// Returns `true` if `target` was reached or the run ended, and `false` if fuel ran out.
    fn advance(&mut self, target: RunTarget, functions: &[Compiled]) -> bool {
        let mut fuel = FUEL_PER_REQUEST;
        while *self.run.status() == Status::Running {
            let batch_steps = match target {
                RunTarget::Step(step) if step == self.run.steps() => return true,
                _ if fuel == 0 => return false,
                RunTarget::Step(step) => (step - self.run.steps() - 1).min(fuel),
                RunTarget::NextCollection => 0,
                RunTarget::End => fuel,
            };
            self.pre_gc_snapshot = None;
            if batch_steps > 0 {
                self.run.run(batch_steps);
                fuel -= batch_steps;
                continue;
            }
            if self.may_collect(functions) {
                self.pre_gc_snapshot = Some(Snapshot::capture(&self.run, functions));
                fuel = fuel.saturating_sub(SNAPSHOT_FUEL);
            }
            self.run.step();
            fuel = fuel.saturating_sub(STEP_FUEL);
            let has_collected = self
                .run
                .last_collection()
                .is_some_and(|collection| collection.step == self.run.steps());
            if has_collected && target == RunTarget::NextCollection {
                return true;
            }
        }
        true
    }

    /// Whether the next step can trigger a GC. A call triggers it when the callee returns.
    fn may_collect(&self, functions: &[Compiled]) -> bool {
        let Some(frame) = self.run.frames().next().filter(|_| self.run.objects().len() > 0) else {
            return false;
        };
        let Line::Inst(inst) = frame.position.line else { return false };
        let function = &functions[frame.function].function;
        let kind = function.inst(inst).kind;
        kind.is_safepoint()
            || kind.is_terminator()
                && function.outgoing_edges(function.get_inst_block(inst)).len() == 0
    }
}
