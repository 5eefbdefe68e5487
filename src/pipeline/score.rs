//! The cost of an allocation, for ranking configurations on one function.

use serde::{Deserialize, Serialize};

use super::{Algorithm, Compiled, Settings, compile};
use crate::allocation::Stats;
use crate::ir::{Function, SourceKind};
use crate::support::Diagnostic;
use crate::verify::order::BlockOrder;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Score {
    /// `None` for an imported allocation.
    pub algorithm: Option<Algorithm>,
    pub stats: Stats,
    pub spill_count: u32,
    /// Weighted memory operations in reachable code. For an interval or graph exercise, the sum of the spilled
    /// values' costs, which default to 1.
    pub cost: u64,
}

impl Score {
    pub fn new(compiled: &Compiled, algorithm: Option<Algorithm>) -> Self {
        let (function, frame) = (&compiled.function, &compiled.allocation.frame);
        let (mut stats, spill_count) = (compiled.stats(), frame.spilled_values().count() as u32);
        // The checker proves nothing about unreachable code, so an answer could omit its spill code.
        let order = BlockOrder::compute(function);
        let get_weight = |block| match order.is_reachable(block) {
            true => compiled.analysis.flow.loop_weight(block),
            false => 0,
        };
        let mut cost =
            Stats::compute(function, &compiled.allocation, get_weight).weighted_memory_ops;
        if function.exercise.is_some() {
            cost = frame
                .spilled_values()
                .map(|(value, _)| function.explicit_spill_cost(value).unwrap_or(1))
                .sum();
            stats = Stats { moves: stats.moves, ..Stats::default() };
        }
        Self { algorithm, stats, spill_count, cost }
    }

    /// A key that sorts the cheapest allocation first.
    pub fn sort_key(&self) -> (u64, u32, u32) {
        (self.cost, self.stats.moves, self.stats.frame_bytes)
    }
}

/// Compiles `function`, verifies the allocation and returns its score.
pub fn compute_score(function: &Function, settings: &Settings) -> Result<Score, Diagnostic> {
    let compiled = compile(function, settings)?;
    compiled.check()?;
    Ok(Score::new(&compiled, Some(settings.algorithm)))
}

/// Returns the score of `function` compiled without its pins, or `None` if it has no pins.
pub fn compute_unpinned_score(function: &Function, settings: &Settings) -> Option<Score> {
    function.pin_directives.first()?;
    let mut unpinned_function = function.clone();
    unpinned_function.pin_directives.clear();
    compute_score(&unpinned_function, settings).ok()
}

/// Returns `settings` for each algorithm that supports `source_kind`. Only `settings.algorithm` keeps
/// the switches of `settings`.
pub fn iter_candidate_settings(
    settings: Settings,
    source_kind: SourceKind,
) -> impl Iterator<Item = Settings> {
    let algorithms = Algorithm::ALL
        .into_iter()
        .filter(move |algorithm| algorithm.supports_source_kind(source_kind));
    algorithms.map(move |algorithm| match algorithm == settings.algorithm {
        true => settings,
        false => settings.with_algorithm(algorithm),
    })
}

/// A key that sorts the cheapest score first and `None` last.
pub fn compute_ranking_key(score: Option<&Score>) -> impl Ord + use<> {
    (score.is_none(), score.map(Score::sort_key))
}
