//! Ranks a valid answer against the built-in algorithms.

use crate::ir::Function;
use crate::pipeline::score::{self, Score};
use crate::pipeline::{Compiled, Settings};

/// Scores `answer` and each algorithm that can allocate `source`, cheapest first. Ties rank
/// `answer` first.
pub fn compute_scores(answer: &Compiled, source: &Function, settings: Settings) -> Vec<Score> {
    let mut scores = vec![Score::new(answer, None)];
    for baseline in score::iter_candidate_settings(settings, source.source_kind) {
        if let Ok(score) = score::compute_score(source, &baseline) {
            scores.insert(
                scores.partition_point(|other| other.sort_key() <= score.sort_key()),
                score,
            );
        }
    }
    scores
}

/// The answer's 1-based rank in `scores`.
pub fn compute_rank(scores: &[Score]) -> usize {
    1 + scores.iter().take_while(|score| score.algorithm.is_some()).count()
}
