//! An allocation with its trace, its verdict and its origin: the one input of every view.

mod answer;
pub mod dump;

use serde::{Deserialize, Serialize};

pub use answer::{AnswerData, AnswerEvent, LocationConflict};

use crate::ir::Function;
use crate::pipeline::score::Score;
use crate::pipeline::{self, Compiled, Settings};
use crate::regalloc::{Capabilities, Explainer, Options};
use crate::support::Diagnostic;
use crate::trace::{EventSink, Override, StepEvent, Trace, WorklistDescriptor};
use crate::verify::{CheckError, CheckSummary};
use dump::DumpData;

/// One traced and checked run over one function.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Recording {
    /// The requested settings. Their algorithm ran only if `origin` is [`Origin::Algorithm`].
    pub settings: Settings,
    pub compiled: Compiled<'static>,
    pub trace: Trace,
    pub verdict: Result<CheckSummary, CheckError>,
    pub origin: Origin,
    /// `Some` if the trace has applied an override.
    pub override_scores: Option<OverrideScores>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OverrideScores {
    /// The score of the allocator's own decisions.
    pub original: Score,
    pub overridden: Score,
}

/// Who made an allocation.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Origin {
    /// The algorithm of the recording's settings.
    Algorithm,
    /// A student, or an allocator of theirs.
    Answer(AnswerData),
    /// A compiler that wrote a dump. The verdict then covers only conflicts between intervals.
    Dump(DumpData),
}

impl Origin {
    pub fn answer(&self) -> Option<&AnswerData> {
        match self {
            Origin::Answer(answer) => Some(answer),
            _ => None,
        }
    }

    pub fn dump(&self) -> Option<&DumpData> {
        match self {
            Origin::Dump(dump) => Some(dump),
            _ => None,
        }
    }
}

impl Recording {
    pub fn make(function: &Function, settings: Settings) -> Result<Self, Diagnostic> {
        Self::record_run(function, settings, &[])
    }

    /// Like [`Self::make`], with the longest prefix of `overrides` that the allocator offers and
    /// that does not make it fail.
    pub fn with_overrides(
        function: &Function,
        settings: Settings,
        overrides: &[Override],
    ) -> Result<Self, Diagnostic> {
        let mut recording = Self::record_run(function, settings, overrides)?;
        if !recording.trace.applied_overrides().is_empty() {
            let algorithm = Some(settings.algorithm);
            recording.override_scores = Some(OverrideScores {
                original: Score::new(&pipeline::compile(function, &settings)?, algorithm),
                overridden: Score::new(&recording.compiled, algorithm),
            });
        }
        Ok(recording)
    }

    fn record_run(
        function: &Function,
        settings: Settings,
        overrides: &[Override],
    ) -> Result<Self, Diagnostic> {
        let mut trace = Trace::with_overrides(overrides);
        let compiled = match pipeline::compile_traced(function, &settings, &mut trace) {
            Ok(compiled) => compiled.into_owned(),
            Err(error) => {
                let (_, earlier_overrides) = trace.applied_overrides().split_last().ok_or(error)?;
                return Self::record_run(function, settings, earlier_overrides);
            }
        };
        let verdict = compiled.check();
        let mut recording = Self::new(settings, compiled, trace, verdict);
        recording.trace.emit_step(|| StepEvent::Finished);
        Ok(recording)
    }

    pub fn new(
        settings: Settings,
        compiled: Compiled<'static>,
        mut trace: Trace,
        verdict: Result<CheckSummary, CheckError>,
    ) -> Self {
        if compiled.function.exercise.is_some() {
            retain_allocation_steps(&mut trace);
        }
        Self {
            settings,
            compiled,
            trace,
            verdict,
            origin: Origin::Algorithm,
            override_scores: None,
        }
    }

    pub fn capabilities(&self) -> Capabilities {
        match &self.origin {
            Origin::Algorithm => self.settings.algorithm.capabilities(),
            Origin::Answer(answer) => answer.capabilities(),
            Origin::Dump(_) => Capabilities::INTERVALS,
        }
    }

    /// `None` unless one of the registered allocators made the allocation.
    pub fn explainer(&self) -> Option<&'static Explainer> {
        (self.origin == Origin::Algorithm).then(|| &self.settings.algorithm.allocator().explainer)
    }

    pub fn worklists(&self) -> &'static [WorklistDescriptor] {
        match &self.origin {
            Origin::Algorithm => self.settings.algorithm.allocator().explainer.worklists,
            Origin::Answer(answer) => answer.worklists(),
            Origin::Dump(_) => dump::WORKLISTS,
        }
    }

    /// Whether the switches of `settings` affected the allocation.
    pub fn has_switches(&self) -> bool {
        self.origin == Origin::Algorithm && self.settings.algorithm.has_switches()
    }

    /// The options under which the allocation was made.
    pub fn options(&self) -> Options {
        match self.origin {
            Origin::Algorithm => self.settings.select_options(&self.compiled.function),
            _ => Options::from_numbering(self.compiled.analysis.intervals.numbering),
        }
    }
}

/// Keeps only the steps from the end of interval construction to the end of allocation. An interval
/// or graph exercise has no instructions, so the other phases do not apply.
fn retain_allocation_steps(trace: &mut Trace) {
    let find_step = |expected| trace.step_events().position(|event| event == expected);
    if let Some(first) = find_step(StepEvent::IntervalsBuilt)
        && let Some(last) = find_step(StepEvent::AllocationFinished)
    {
        trace.retain_steps(first..last + 1);
    }
}
