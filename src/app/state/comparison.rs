//! The Compare mode. Side A is the baseline, and side B is the session's own allocation.

use std::ops::RangeInclusive;

use super::analysis::Analysis;
use super::function_model::FunctionModel;
use super::session::{self, Mode};
use super::{CowRc, State};
use crate::pipeline::Settings;
use crate::pipeline::score::{self, Score};
use crate::replay::compare;
use crate::replay::{Recording, Selection};
use crate::scene::columns::{self, comparison};
use crate::scene::{DrawRequest, Scene};
use crate::support::Diagnostic;
use crate::target::MAX_REGISTERS_PER_BANK;

/// Lower bound for the largest register count in the plot.
const MIN_PLOTTED_REGISTERS: u8 = 10;

#[derive(Clone)]
pub enum ComparisonAction {
    Toggle,
    /// The settings of A and B.
    SetSettings([Settings; 2]),
}

/// The worker's results for the Compare mode.
#[derive(Clone, Default)]
pub struct Comparison {
    /// The model of side A, or its allocation error. Set only in [`Mode::Compare`].
    pub baseline: Option<Result<CowRc<FunctionModel>, Diagnostic>>,
    /// The steps of A and B at which they first decide differently.
    pub divergence: Option<[usize; 2]>,
    /// The cost of the function under each of the settings in the ranking table and the plot.
    costs: CowRc<Vec<(Settings, Result<Score, Diagnostic>)>>,
    /// The fingerprint of the function for which `costs` is valid.
    fingerprint: Option<u32>,
}

impl Comparison {
    pub fn baseline_model(&self) -> Option<&CowRc<FunctionModel>> {
        self.baseline.as_ref()?.as_ref().ok()
    }

    /// The step of A to show beside `step` of B's `model`: the same offset in the same phase,
    /// except that the two divergence steps are shown together.
    pub fn find_baseline_step(&self, model: &FunctionModel, step: usize) -> Option<usize> {
        let baseline = self.baseline_model()?;
        Some(match self.divergence {
            Some([baseline_step, divergence_step]) if divergence_step == step => baseline_step,
            _ => baseline.map_step_from(step, model),
        })
    }

    /// `None` until the worker has measured `settings`.
    pub fn get_cost(&self, settings: Settings) -> Option<Result<&Score, &Diagnostic>> {
        self.costs.iter().find(|(key, _)| *key == settings).map(|(_, cost)| cost.as_ref())
    }

    pub(super) fn insert_cost(&mut self, settings: Settings, cost: Result<Score, Diagnostic>) {
        self.costs.push((settings, cost));
    }

    pub(super) fn clear_baseline(&mut self) {
        self.baseline = None;
        self.divergence = None;
    }

    /// `model` is side B, and `fingerprint` identifies its function.
    pub(super) fn set_baseline(
        &mut self,
        baseline: Option<Result<Recording, Diagnostic>>,
        model: &FunctionModel,
        fingerprint: Option<u32>,
    ) {
        let build_model = |recording| CowRc::new(FunctionModel::new(recording, 0, Vec::new()));
        self.baseline = baseline.map(|baseline| baseline.map(build_model));
        self.divergence = self
            .baseline_model()
            .and_then(|baseline| compare::find_divergence([&baseline.replay, &model.replay]));
        if self.fingerprint != fingerprint {
            self.fingerprint = fingerprint;
            self.costs = CowRc::default();
        }
    }
}

/// The effective settings of A and B. `None` in other modes.
pub fn get_compared_settings(state: &State) -> Option<[Settings; 2]> {
    let baseline = state.session.mode.baseline()?;
    let baseline = baseline.with_supported_algorithm(state.analysis.source_kind());
    Some([baseline, state.get_effective_settings()])
}

pub fn compute_plotted_register_counts(analysis: &Analysis) -> RangeInclusive<u8> {
    let models = analysis.model.iter().chain(analysis.comparison.baseline_model());
    let max_count = models.map(|model| model.register_count()).max().unwrap_or(0);
    2..=max_count.clamp(MIN_PLOTTED_REGISTERS, MAX_REGISTERS_PER_BANK)
}

/// The next settings whose cost the ranking table or the plot needs.
pub(super) fn find_unmeasured_settings(state: &State) -> Option<Settings> {
    let sides = get_compared_settings(state)?;
    let analysis = &state.analysis;
    let ranked_settings = score::iter_candidate_settings(sides[1], analysis.source_kind());
    let plotted_settings = compute_plotted_register_counts(analysis)
        .flat_map(|count| sides.map(|side| side.with_registers(count)));
    ranked_settings
        .chain(plotted_settings)
        .find(|&settings| analysis.comparison.get_cost(settings).is_none())
}

pub(super) fn apply_action(state: &mut State, action: ComparisonAction) {
    match action {
        ComparisonAction::Toggle => {
            let settings = state.get_effective_settings();
            let mode = match state.session.mode {
                Mode::Compare { .. } => Mode::Stepping,
                _ => Mode::Compare {
                    baseline: settings.with_algorithm(settings.algorithm.baseline()),
                },
            };
            session::set_mode(state, mode);
            state.session.view = &columns::VIEW;
        }
        ComparisonAction::SetSettings([baseline, settings]) => {
            session::set_mode(state, Mode::Compare { baseline });
            session::set_settings(state, settings);
        }
    }
}

/// Draws A and B, each at its step. The request's focus refers to B, and a value is mapped to A by name.
pub fn draw_sides(sides: [(&FunctionModel, usize); 2], request: &DrawRequest) -> Scene {
    let [(baseline, _), (model, _)] = sides;
    let baseline_value = match request.focus {
        Some(Selection::Value(value)) => {
            baseline.find_value(model.replay.function().value_name(value))
        }
        _ => None,
    };
    let focuses = [baseline_value.map(Selection::Value), request.focus];
    let charts = sides.map(|(model, _)| columns::get_chart(&model.views, &model.replay));
    let [Some(baseline_chart), Some(chart)] = charts else { return Scene::default() };
    let step_states = sides.map(|(model, step)| model.replay.at(step));
    let titles = [
        format!("A: {}", baseline.format_configuration()),
        format!("B: {}", model.format_configuration()),
    ];
    let build_side = |index: usize| comparison::ComparisonSide {
        chart: [baseline_chart, chart][index],
        state: &step_states[index],
        title: &titles[index],
        focus: focuses[index],
    };
    comparison::draw_comparison([0, 1].map(build_side), request)
}
