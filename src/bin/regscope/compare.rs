//! `regscope compare`.

use std::io::{self, Write};

use rayon::prelude::*;
use regscope::allocation::Stats;
use regscope::ir::Function;
use regscope::pipeline::score::{self, Score};
use regscope::pipeline::{Algorithm, Settings};
use regscope::support::Diagnostic;
use serde::Serialize;
use serde_json::{Value as Json, json};

pub struct Report<'a> {
    function: &'a Function,
    /// Sorted by ascending cost.
    ranking: Vec<(Algorithm, Result<Score, Diagnostic>)>,
}

impl<'a> Report<'a> {
    pub fn new(function: &'a Function, settings: Settings) -> Self {
        let candidates =
            Vec::from_iter(score::iter_candidate_settings(settings, function.source_kind));
        let mut ranking: Vec<_> = candidates
            .par_iter()
            .map(|settings| (settings.algorithm, score::compute_score(function, settings)))
            .collect();
        ranking.sort_by_key(|(_, result)| score::compute_ranking_key(result.as_ref().ok()));
        Self { function, ranking }
    }
}

impl crate::output::Report for Report<'_> {
    fn write_text(&self, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "{}", self.function.name)?;
        writeln!(out, "  algorithm         stores  reloads    moves   weighted  frame")?;
        for (algorithm, result) in &self.ranking {
            write!(out, "  {:15}", algorithm.name())?;
            match result {
                Ok(Score {
                    stats: Stats { stores, reloads, moves, frame_bytes, .. },
                    cost,
                    ..
                }) => {
                    writeln!(out, "{stores:9}{reloads:9}{moves:9}{cost:11}{frame_bytes:7}")?;
                }
                Err(error) => writeln!(out, "   line {}: {}", error.span.line, error.message)?,
            }
        }
        Ok(())
    }

    fn to_json(&self) -> impl Serialize {
        let serialize_result = |(algorithm, result): &(Algorithm, Result<Score, Diagnostic>)| {
            match result {
                Ok(score) => {
                    json!({ "algorithm": algorithm.name(), "cost": score.cost, "stats": score.stats })
                }
                Err(error) => json!({ "algorithm": algorithm.name(), "error": error.message }),
            }
        };
        json!({ "name": self.function.name, "ranking": Json::from_iter(self.ranking.iter().map(serialize_result)) })
    }

    /// Returns an error only if every algorithm fails. Individual failures appear in the ranking.
    fn get_error(&self) -> Option<Diagnostic> {
        self.ranking.first()?.1.clone().err()
    }
}
