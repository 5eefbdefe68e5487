//! The allocation pipeline: runs the passes on a function, in order.

pub mod score;

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

pub use crate::compiled::Compiled;
pub use crate::regalloc::Algorithm;

use crate::analysis::{self, Numbering};
use crate::ir::{Function, Module, PinDirective, SourceKind};
use crate::regalloc::{
    self, ColoringOptions, Input, MachineKind, Options, Switch, SwitchOverrides, Switches, rewrite,
};
use crate::run::Program;
use crate::support::Diagnostic;
use crate::target::{DEFAULT_REGISTERS, Machine, Target};
use crate::trace::{EventSink, Untraced};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Settings {
    pub algorithm: Algorithm,
    /// A file that declares a machine of its own overrides this.
    pub target: Target,
    /// The number of registers in each bank of the teaching machine.
    pub registers: u8,
    /// Shrinks any other machine to this many registers in each bank.
    pub limit: Option<u8>,
    /// They apply only if [`Algorithm::has_switches`] returns true.
    pub switch_overrides: SwitchOverrides,
    /// Each option applies only if [`Algorithm::uses_option`] returns true for it.
    pub coloring_options: ColoringOptions,
}

impl Settings {
    pub fn new(algorithm: Algorithm, registers: u8) -> Self {
        let (target, limit) = (Target::Teaching, None);
        Self {
            algorithm,
            target,
            registers,
            limit,
            switch_overrides: SwitchOverrides::NONE,
            coloring_options: ColoringOptions::default(),
        }
    }

    /// Falls back to Chaitin–Briggs if the algorithm does not support `source_kind`.
    #[must_use]
    pub fn with_supported_algorithm(self, source_kind: SourceKind) -> Self {
        let is_supported = self.algorithm.supports_source_kind(source_kind);
        Self {
            algorithm: if is_supported { self.algorithm } else { Algorithm::ChaitinBriggs },
            ..self
        }
    }

    /// `declared_machine` is the one that the text declares, if any.
    pub fn classify_machine(&self, declared_machine: Option<&Machine>) -> MachineKind {
        match (declared_machine, self.target) {
            (None, Target::Teaching) => MachineKind::Teaching,
            _ => MachineKind::Real,
        }
    }

    /// The algorithm's default switches, with the overrides applied.
    pub fn resolve_switches(&self, machine_kind: MachineKind) -> Switches {
        self.switch_overrides.apply_to(self.algorithm.get_default_switches(machine_kind))
    }

    /// The switches and options that the algorithm honors for `function`.
    pub fn select_options(&self, function: &Function) -> Options {
        let switches = self.resolve_switches(self.classify_machine(function.machine.as_deref()));
        self.algorithm.select_options(switches, self.coloring_options, function.source_kind)
    }

    /// Sets `algorithm` and resets the switches to its defaults.
    #[must_use]
    pub fn with_algorithm(self, algorithm: Algorithm) -> Self {
        Self { algorithm, switch_overrides: SwitchOverrides::NONE, ..self }
    }

    #[must_use]
    pub fn with_target(self, target: Target) -> Self {
        Self { target, ..self }
    }

    /// Sets the number of registers in each bank, for any target.
    #[must_use]
    pub fn with_registers(self, registers: u8) -> Self {
        Self { registers, limit: Some(registers), ..self }
    }

    /// The machine for which `function` is allocated.
    pub fn build_machine(&self, function: &Function) -> Machine {
        match (function.machine.as_deref().or(self.target.builtin_machine()), self.limit) {
            (Some(machine), Some(limit)) => machine.clone().with_register_limit(limit),
            (Some(machine), None) => machine.clone(),
            (None, _) => Machine::teaching(self.registers),
        }
    }

    pub fn select_numbering(&self, function: &Function) -> Numbering {
        let options = self.select_options(function);
        if !options.switches.has(Switch::ReuseDyingInputs) || options.coloring.has_closed_ends() {
            Numbering::DefsAtUses
        } else {
            Numbering::DefsAfterUses
        }
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self::new(Algorithm::LinearScan, DEFAULT_REGISTERS)
    }
}

/// Fails only if the constraints of an instruction cannot be met or a size limit is exceeded.
/// The result is not yet checked.
pub fn compile<'a>(source: &'a Function, settings: &Settings) -> Result<Compiled<'a>, Diagnostic> {
    compile_traced(source, settings, &mut Untraced)
}

pub fn compile_traced<'a>(
    source: &'a Function,
    settings: &Settings,
    sink: &mut impl EventSink,
) -> Result<Compiled<'a>, Diagnostic> {
    settings.algorithm.check_source(source)?;
    let machine = settings.build_machine(source);
    let function =
        analysis::apply_constraints(source, &machine, settings.select_numbering(source))?;
    allocate(function, &source.pin_directives, machine, settings, sink)
}

/// Runs the passes of [`compile_traced`] that follow [`analysis::apply_constraints`].
pub fn allocate<'a>(
    function: Cow<'a, Function>,
    pin_directives: &[PinDirective],
    machine: Machine,
    settings: &Settings,
    sink: &mut impl EventSink,
) -> Result<Compiled<'a>, Diagnostic> {
    let numbering = settings.select_numbering(&function);
    let (mut function, analysis) = analysis::analyze_owned(function, numbering, sink);
    regalloc::check_feasibility(&function, &analysis.intervals, &machine)?;
    if !pin_directives.is_empty() {
        regalloc::pins::apply_pins(
            pin_directives,
            function.to_mut(),
            &analysis.intervals,
            &machine,
        )?;
    }
    let options = settings.select_options(&function);
    let input = Input { function: &function, analysis: &analysis, machine: &machine, options };
    let assignment = settings.algorithm.allocate(input, sink)?;
    let allocation = rewrite::rewrite_function(&function, &analysis, &machine, assignment, sink)?;
    Ok(Compiled { function, machine, analysis, allocation })
}

pub fn compile_all<'a>(
    module: &'a Module,
    settings: &Settings,
) -> Result<Vec<Compiled<'a>>, Diagnostic> {
    module.functions.iter().map(|function| compile(function, settings)).collect()
}

/// Builds an executable program from the result of [`compile_all`].
pub fn build_program(
    module: &Module,
    settings: &Settings,
    functions: &[Compiled],
) -> Result<Program, Diagnostic> {
    let machine = functions.first().map(|compiled| compiled.machine.clone());
    let machine = machine.unwrap_or_else(|| Machine::teaching(settings.registers));
    let functions = functions.iter().map(|compiled| (&*compiled.function, &compiled.allocation));
    Program::allocated(module, &machine, functions)
}
