//! The service that runs in the web worker: parsing, allocation, checking and execution.
//!
//! It has no browser dependencies, so native tests send it the same requests.

mod fault_injection;
mod function_summary;
mod grading;
mod run_explanation;
mod runner;
mod snapshot;
mod source;

use serde::{Deserialize, Serialize};

pub use fault_injection::InjectedFault;
pub use function_summary::FunctionSummary;
pub use grading::Grade;
pub use run_explanation::GcStage;
pub use runner::{Parameter, RunReport, RunRequest, RunTarget};
pub use snapshot::{FrameSnapshot, ObjectSnapshot, SlotSnapshot, Snapshot};
pub use source::Splice;

use crate::ir::{Function, Module};
use crate::pipeline::Settings;
use crate::pipeline::score::{self, Score};
use crate::replay::Recording;
use crate::support::Diagnostic;
use crate::syntax::Notation;
use crate::trace::Override;
use runner::Runner;
use source::Source;

/// Selects the function to allocate and the allocator settings.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct AnalysisConfig {
    /// `None` to detect the notation from the text.
    pub notation: Option<Notation>,
    /// The function's name. If it is `None` or unknown, the function nearest to `line` is used.
    pub function: Option<String>,
    pub line: u32,
    pub settings: Settings,
    pub overrides: Vec<Override>,
    #[serde(rename = "damage")]
    pub faults: Vec<InjectedFault>,
    /// Settings of side A in Compare mode.
    #[serde(rename = "rival")]
    pub baseline: Option<Settings>,
    /// A user-supplied allocation to check and show instead of a computed one.
    pub answer: Option<String>,
}

/// The browser tests write requests as JSON, so the serialized names must stay stable.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Request {
    /// `text` is `None` if it has not changed since the last request.
    #[serde(rename = "Study")]
    Analyze {
        text: Option<String>,
        #[serde(rename = "subject")]
        config: AnalysisConfig,
    },
    /// Applies `splice` to the previous text and analyzes the result.
    Edit {
        splice: Splice,
        #[serde(rename = "subject")]
        config: AnalysisConfig,
    },
    /// Runs the last analyzed function.
    Run(RunRequest),
    /// Counts the stores and reloads of the named functions under the last analysis's settings.
    #[serde(rename = "Survey")]
    CountSpills(Vec<String>),
    /// Computes the cost of the last analyzed function under these settings.
    Measure(Settings),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Response {
    Analyzed(Box<AnalysisResult>),
    Ran(Box<Result<RunReport, Diagnostic>>),
    /// In request order. `None` for a function that cannot be parsed or allocated.
    SpillCounts(Vec<Option<u32>>),
    Measured(Result<Score, Diagnostic>),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct AnalysisResult {
    pub notation: Notation,
    /// In source order. `None` if the text could not be parsed.
    pub functions: Option<Vec<FunctionSummary>>,
    /// The name of the function that the following fields describe.
    pub function: Option<String>,
    pub recording: Option<Recording>,
    pub baseline: Option<Result<Recording, Diagnostic>>,
    pub grade: Option<Grade>,
    /// The score of the allocation without pin directives, if the function has any.
    pub unpinned_score: Option<Score>,
    /// The line of the pin directive that made allocation fail.
    pub rejected_pin_line: Option<u32>,
    /// False for JSON input, which has no comments to hold a pin directive.
    pub supports_comments: bool,
    pub diagnostics: Vec<EditorDiagnostic>,
    /// The 98th percentile of the function's line lengths, in characters.
    pub text_columns: u32,
    pub parameters: Vec<Parameter>,
}

/// A [`Diagnostic`] whose `from` and `to` are UTF-16 offsets into the text, as the editor needs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct EditorDiagnostic {
    pub from: u32,
    pub to: u32,
    pub line: u32,
    pub column: u32,
    pub message: String,
    pub help: String,
    /// Whether this is an informational note rather than an error.
    pub is_note: bool,
}

#[derive(Default)]
pub struct Service {
    source: Source,
    config: AnalysisConfig,
    runner: Option<Runner>,
}

impl Service {
    pub fn handle_request(&mut self, request: Request) -> Response {
        match request {
            Request::Analyze { text, config } => {
                text.into_iter().for_each(|text| self.source.set_text(text));
                self.source.set_notation(config.notation);
                (self.config, self.runner) = (config, None);
                Response::Analyzed(Box::new(self.analyze()))
            }
            Request::Edit { splice, config } => {
                self.source.apply_splice(splice);
                self.handle_request(Request::Analyze { text: None, config })
            }
            Request::Run(request) => Response::Ran(Box::new(self.run_function(request))),
            Request::CountSpills(names) => Response::SpillCounts(self.count_spills(&names)),
            Request::Measure(settings) => Response::Measured(self.measure_cost(&settings)),
        }
    }

    fn analyze(&mut self) -> AnalysisResult {
        let Self { source, config, .. } = self;
        let functions = source.list_functions();
        let summaries = functions.as_deref().unwrap_or_default();
        let index_by_name =
            summaries.iter().position(|summary| Some(&summary.name) == config.function.as_ref());
        let index_by_line = summaries.iter().position(|summary| config.line <= summary.last_line);
        let function_index =
            index_by_name.or(index_by_line).unwrap_or(summaries.len().saturating_sub(1));
        source.parse_function(function_index);
        config.function = summaries.get(function_index).map(|summary| summary.name.clone());
        let function = config.function.clone();
        let mut result = AnalysisResult {
            notation: source.notation(),
            functions,
            function,
            ..AnalysisResult::default()
        };

        let convert_diagnostics = |errors: &[Diagnostic]| {
            errors.iter().map(|error| source.to_editor_diagnostic(error)).collect()
        };
        let module = match source.parse_result().map(|parse_result| &parse_result.module) {
            Some(Ok(module)) => module,
            Some(Err(errors)) => {
                return AnalysisResult { diagnostics: convert_diagnostics(errors), ..result };
            }
            None => return result,
        };
        let is_selected = |name: &String| Some(name) == config.function.as_ref();
        if let Some(unparsed) = module.unparsed.iter().find(|unparsed| is_selected(&unparsed.name))
        {
            result.diagnostics = convert_diagnostics(&unparsed.diagnostics);
        } else if let Some(function) = find_selected_function(module, config) {
            result.text_columns = estimate_text_columns(function, source.parsed_text());
            result.parameters = runner::collect_parameters(module, function);
            result.supports_comments = !source.parsed_text().trim_start().starts_with('{');
            result.unpinned_score = score::compute_unpinned_score(
                function,
                &config.settings.with_supported_algorithm(module.source_kind),
            );
            result.baseline = config.baseline.map(|settings| {
                Recording::make(function, settings.with_supported_algorithm(module.source_kind))
            });
            let settings = config.settings.with_supported_algorithm(module.source_kind);
            let recording = match &config.answer {
                Some(text) => grading::grade_answer(text, function, settings, &mut result.grade),
                None => Recording::with_overrides(function, settings, &config.overrides),
            };
            match recording {
                Ok(recording) => {
                    config.overrides.truncate(recording.trace.applied_overrides().len());
                    result.recording =
                        Some(fault_injection::inject_faults(recording, &config.faults))
                }
                Err(error) => {
                    let is_pin = function.pin_directives.iter().any(|pin| pin.span == error.span);
                    result.rejected_pin_line = is_pin.then_some(error.span.line);
                    result.diagnostics = convert_diagnostics(&[error]);
                }
            }
        }
        let convert_note =
            |note| EditorDiagnostic { is_note: true, ..source.to_editor_diagnostic(note) };
        result.diagnostics.extend(module.notes.iter().map(convert_note));
        result
    }

    fn count_spills(&self, names: &[String]) -> Vec<Option<u32>> {
        let batch_module = self.source.parse_functions(names);
        let module = batch_module.as_ref().or(self.source.module());
        let count_function_spills = |name: &String| {
            let function = module?.functions.iter().find(|function| function.name == *name)?;
            function_summary::count_spill_code(function, &self.config.settings)
        };
        names.iter().map(count_function_spills).collect()
    }

    fn measure_cost(&self, settings: &Settings) -> Result<Score, Diagnostic> {
        let function =
            self.source.module().and_then(|module| find_selected_function(module, &self.config));
        score::compute_score(function.ok_or_else(build_parse_failure_error)?, settings)
    }

    fn run_function(&mut self, request: RunRequest) -> Result<RunReport, Diagnostic> {
        let module = self.source.module().ok_or_else(build_parse_failure_error)?;
        let runner = match &mut self.runner {
            Some(runner) => runner,
            empty_slot => empty_slot.insert(Runner::new(module, &self.config)?),
        };
        runner.handle_run_request(request)
    }
}

fn build_parse_failure_error() -> Diagnostic {
    Diagnostic::new(Default::default(), "the text has errors", "fix the errors first")
}

fn find_selected_function<'a>(module: &'a Module, config: &AnalysisConfig) -> Option<&'a Function> {
    module.functions.iter().find(|function| Some(&function.name) == config.function.as_ref())
}

/// The width that the lines of `function` in `text` need, in characters.
pub fn estimate_text_columns(function: &Function, text: &str) -> u32 {
    /// The sample has at most this many function lines, and `COMMENT_LINES` lines before them.
    const MAX_SAMPLE_LINES: u32 = 200;
    const COMMENT_LINES: usize = 4;
    let (preceding_text, function_text) = text.split_at(function.span.start as usize);
    let line_count =
        (function.last_line.saturating_sub(function.span.line) + 1).min(MAX_SAMPLE_LINES);
    let lines = preceding_text
        .lines()
        .rev()
        .take(COMMENT_LINES)
        .chain(function_text.lines().take(line_count as usize));
    let mut lengths: Vec<_> = lines.map(|line| line.trim_end().chars().count()).collect();
    lengths.sort();
    lengths.get(lengths.len() * 49 / 50).map_or(0, |&length| length as u32)
}
