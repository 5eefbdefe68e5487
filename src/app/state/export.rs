//! Exports the current view, allocation or text as a file.

use std::ops::Range;

use super::exercise::Exercise;
use super::figures::{build_run_figure, build_step_figure};
use super::function_model::FunctionModel;
use super::session::Mode;
use super::{CowRc, Effect, FileContent, Host, State, TransitionContext};
use crate::app::service::{GcStage, RunReport, RunRequest, RunTarget};
use crate::import::answer;
use crate::run::Status;
use crate::scene::figure::{self, Figure};
use crate::support::Diagnostic;

const MAX_HANDOUT_STEPS: usize = 200;
const MAX_STEM_LENGTH: usize = 60;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExportFormat {
    Svg,
    Png,
    /// The view at each step of [`get_handout_range`], as printable HTML.
    Handout,
    Listing,
    Json,
    Text,
}

/// A handout of a run, which is built from one worker request for each step.
pub(super) struct RunHandout {
    model: CowRc<FunctionModel>,
    /// The request that reproduces the state on the page. It is sent last, because a target such as
    /// the next collection is relative to the worker's position.
    page_request: RunRequest,
    remaining_steps: Range<u64>,
    figures: String,
}

/// The formats in which the page has something to export.
pub fn list_formats(state: &State) -> &'static [ExportFormat] {
    use ExportFormat::*;
    match &state.session.mode {
        _ if state.analysis.is_outdated => &[Text],
        Mode::Run(run) if run.report().is_none() => &[Listing, Json, Text],
        // The page shows a problem, and the model holds its solution.
        Mode::Exercise(Exercise::Coloring { .. }) => &[Svg, Png, Text],
        _ if state.analysis.is_answer_incomplete() => &[Svg, Png, Text],
        _ => &[Svg, Png, Handout, Listing, Json, Text],
    }
}

/// The first and last step of a handout, as the page numbers them: from 1, or in a run by the
/// instructions executed. The default includes the current step, and stays within its phase.
pub fn get_handout_range(state: &State) -> [usize; 2] {
    let (current_step, bounds, default_bounds) = match (&state.session.mode, &state.analysis.model)
    {
        (Mode::Run(run), _) => {
            let current_step = run.report().map_or(0, |report| report.steps as usize);
            (current_step, [0, usize::MAX], [0, usize::MAX])
        }
        (_, Some(model)) => {
            let step = state.session.step;
            let phase_steps = model.replay.phase_steps(model.replay.step_event(step).phase());
            (step + 1, [1, model.replay.step_count()], [phase_steps.start + 1, phase_steps.end])
        }
        (_, None) => return [0, 0],
    };
    let default_first = current_step.saturating_sub(MAX_HANDOUT_STEPS - 1).max(default_bounds[0]);
    let [first, last] = state.ui.handout_range.unwrap_or([default_first, default_bounds[1]]);
    let first = first.clamp(bounds[0], bounds[1]);
    [first, last.clamp(first, first.saturating_add(MAX_HANDOUT_STEPS - 1).min(bounds[1]))]
}

pub(super) fn export_file(
    state: &mut State,
    context: &mut TransitionContext,
    format: ExportFormat,
) {
    state.ui.menu = None;
    if format == ExportFormat::Handout && state.session.mode.is_run() {
        state.run_handout = start_run_handout(state);
    } else if let Some((name, content)) = build_file(state, context.host, format) {
        context.emit(Effect::Download { name, content });
    } else {
        state.ui.notice = Some("There is nothing to export in this format.".to_owned());
    }
}

/// Returns the name and the content. `None` if there is nothing to export in `format`.
fn build_file(
    state: &State,
    host: &dyn Host,
    format: ExportFormat,
) -> Option<(String, FileContent)> {
    let is_available = list_formats(state).contains(&format);
    let model = state.analysis.model.as_deref().filter(|_| is_available);
    let stem = model.map(format_stem).unwrap_or_default();
    let (name, text) = match format {
        ExportFormat::Text => (state.session.document.name.clone(), host.read_text()),
        ExportFormat::Png => {
            let (number, figure) = build_current_figure(state, host, model?)?;
            return Some((format!("{stem}-{number}.png"), FileContent::Png(figure)));
        }
        ExportFormat::Svg => {
            let (number, figure) = build_current_figure(state, host, model?)?;
            (format!("{stem}-{number}.svg"), figure.to_svg())
        }
        ExportFormat::Handout => {
            let [first, last] = get_handout_range(state);
            let mut figures = String::new();
            for number in first..=last {
                figures += &build_step_figure(state, host, model?, number - 1)?.to_svg();
            }
            return Some(build_handout(state, model?, &figures));
        }
        ExportFormat::Json => {
            let recording = &model?.replay.recording;
            let report = answer::build_report(&recording.compiled, recording.verdict.is_ok());
            (format!("{stem}.json"), format!("{:#}\n", answer::build_document(vec![report])))
        }
        ExportFormat::Listing => {
            (format!("{stem}-allocated.txt"), model?.replay.compiled().printer().listing())
        }
    };
    Some((name, FileContent::Text(text)))
}

fn format_stem(model: &FunctionModel) -> String {
    let is_allowed = |character: &char| character.is_alphanumeric() || *character == '_';
    model.replay.function().name.chars().filter(is_allowed).take(MAX_STEM_LENGTH).collect()
}

/// Returns the step number that the page shows, and the figure.
fn build_current_figure(
    state: &State,
    host: &dyn Host,
    model: &FunctionModel,
) -> Option<(u64, Figure)> {
    if let Mode::Run(run) = &state.session.mode {
        let report = run.report()?;
        return Some((report.steps, build_run_figure(model, report, run.stage)));
    }
    let step = state.session.step;
    Some((step as u64 + 1, build_step_figure(state, host, model, step)?))
}

fn build_handout(state: &State, model: &FunctionModel, figures: &str) -> (String, FileContent) {
    let mut configuration = model.format_configuration();
    if let Some(baseline) = state.analysis.comparison.baseline_model() {
        configuration = format!("A. {}; B. {configuration}", baseline.format_configuration());
    }
    let title = format!("{}: {configuration}", model.replay.function().name);
    let html = figure::render_printable_html(&title, figures);
    (format!("{}-handout.html", format_stem(model)), FileContent::Text(html))
}

fn start_run_handout(state: &State) -> Option<RunHandout> {
    let Mode::Run(run) = &state.session.mode else { return None };
    let [first, last] = get_handout_range(state);
    Some(RunHandout {
        model: state.analysis.current_model()?.clone(),
        page_request: RunRequest {
            arguments: run.arguments.iter().map(|argument| argument.text.clone()).collect(),
            gc_stress: run.gc_stress,
            target: RunTarget::Step(run.report()?.steps),
        },
        remaining_steps: first as u64..last as u64 + 1,
        figures: String::new(),
    })
}

/// The next request of the run's handout, which is abandoned if the run is no longer on the page.
pub(super) fn get_handout_request(state: &mut State) -> Option<RunRequest> {
    let (is_run, model) = (state.session.mode.is_run(), state.analysis.model.as_ref());
    state.run_handout.take_if(|handout| !is_run || model != Some(&handout.model));
    let RunHandout { page_request, remaining_steps, .. } = state.run_handout.as_ref()?;
    let target = remaining_steps.clone().next().map_or(page_request.target, RunTarget::Step);
    Some(RunRequest { target, ..page_request.clone() })
}

/// Handles the response to [`get_handout_request`].
pub(super) fn apply_handout_report(
    state: &mut State,
    context: &mut TransitionContext,
    report: Result<RunReport, Diagnostic>,
) {
    let (Some(mut handout), Ok(report)) = (state.run_handout.take(), report) else { return };
    if report.reached_target {
        if handout.remaining_steps.next().is_none() {
            let (name, content) = build_handout(state, &handout.model, &handout.figures);
            return context.emit(Effect::Download { name, content });
        }
        let get_next_stage = |stage: &GcStage| stage.next().filter(|_| report.collection.is_some());
        for stage in std::iter::successors(Some(GcStage::ReadMaps), get_next_stage) {
            handout.figures += &build_run_figure(&handout.model, &report, stage).to_svg();
        }
        if report.status != Status::Running {
            handout.remaining_steps = 0..0;
        }
    }
    state.run_handout = Some(handout);
}
