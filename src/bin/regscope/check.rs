//! `regscope check`.

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::sync::Mutex;

use regscope::import::answer::{self, AnswerError, Answers, Score};
use regscope::ir::Function;
use regscope::pipeline::Settings;
use regscope::replay::Recording;
use regscope::support::Diagnostic;
use serde::Serialize;
use serde_json::{Value as Json, json};

use crate::Failure;
use crate::arguments::Format;
use crate::input::{Input, SourceFile};
use crate::terminal::escape_line;

struct Report<'a> {
    function: &'a Function,
    /// The texts of the program and of the answer.
    texts: [&'a str; 2],
    recording: Result<Recording, AnswerError>,
    /// Empty unless the answer passes the checker.
    scores: Vec<Score>,
}

/// Reports on every function even if the answer cannot be parsed, so that a script can grade it.
pub fn run_check(
    input: &Input,
    answer_path: &Path,
    settings: Settings,
    format: Format,
) -> Result<ExitCode, Failure> {
    if input.module.functions.is_empty() && input.module.unparsed.is_empty() {
        return Err(crate::input::report_failure(format!(
            "{} has no function to check",
            input.name()
        )));
    }
    let file = SourceFile::read(answer_path)?;
    let (answers, errors) = (Answers::parse(&file.text), Mutex::new(Vec::new()));
    let result = crate::output::write_reports(input, format, |function| {
        let answers = answers.as_ref().map_err(|error| AnswerError::Answer(error.clone()));
        let is_only_function = input.functions().len() == 1;
        let recording =
            answers.and_then(|answers| answers.check(function, is_only_function, &settings));
        if let Err(AnswerError::Answer(error)) = &recording {
            errors.lock().expect("the error list mutex is not poisoned").push(error.clone());
        }
        let valid_recordings = recording.iter().filter(|recording| recording.verdict.is_ok());
        let scores = valid_recordings
            .flat_map(|recording| answer::compute_scores(&recording.compiled, function, settings))
            .collect();
        Ok(Report { function, texts: [input.text(), &file.text], recording, scores })
    });
    let mut errors = errors.into_inner().expect("the error list mutex is not poisoned");
    errors.sort_by(|a, b| (a.span, &a.message).cmp(&(b.span, &b.message)));
    errors.dedup();
    errors.truncate(regscope::support::limits::MAX_DIAGNOSTICS);
    match result {
        // A broken pipe normally exits with status 0, which could hide an incorrect answer.
        Err(Failure::Output(_)) if errors.is_empty() => {
            Err(crate::input::report_failure("cannot write the output".to_owned()))
        }
        _ if !errors.is_empty() => Err(file.report_errors(&errors)),
        result => result,
    }
}

impl Report<'_> {
    /// Returns the error and the index in `texts` of the file that it refers to.
    fn find_error(&self) -> Option<(usize, Diagnostic)> {
        match &self.recording {
            Ok(recording) => Some((0, recording.verdict.clone().err()?.into())),
            Err(AnswerError::Program(error)) => Some((0, error.clone())),
            Err(AnswerError::Answer(error)) => Some((1, error.clone())),
        }
    }

    fn build_conflict_json(&self) -> Option<Json> {
        let Recording { compiled, origin, .. } = self.recording.as_ref().ok()?;
        let (conflict, function) = (origin.answer()?.conflict.as_ref()?, &compiled.function);
        let values = [conflict.value].into_iter().chain(conflict.conflicting_value);
        let mut json = json!({
            "values": Json::from_iter(values.map(|value| function.value_name(value))),
            "location": compiled.printer().location_name(conflict.location),
        });
        if function.exercise.is_none() {
            let blocks = conflict.path.iter().map(|range| function.get_block_at(range.last));
            json["written"] = function.get_line_at(conflict.write_point()).into();
            json["path"] = blocks.map(|block| function.block_name(block)).collect();
        }
        Some(json)
    }
}

fn get_score_label(score: &Score) -> &'static str {
    score.algorithm.map_or("answer", |algorithm| algorithm.name())
}

impl crate::output::Report for Report<'_> {
    fn write_text(&self, out: &mut impl Write) -> io::Result<()> {
        let name = escape_line(&self.function.name);
        if let Some((_, error)) = self.find_error() {
            return writeln!(out, "{name}: WRONG: {}", escape_line(&error.message));
        }
        let (rank, count) = (answer::compute_rank(&self.scores), self.scores.len());
        writeln!(out, "{name}: checked, rank {rank} of {count}")?;
        let is_program = self.function.exercise.is_none();
        let code_columns = if is_program { "   stores  reloads    frame" } else { "" };
        writeln!(out, "  {:15}     cost  spilled    moves{code_columns}", "")?;
        for score @ Score { stats, spill_count, cost, .. } in &self.scores {
            let marker = if score.algorithm.is_none() { '>' } else { ' ' };
            write!(
                out,
                "{marker} {:15}{cost:9}{spill_count:9}{:9}",
                get_score_label(score),
                stats.moves
            )?;
            if is_program {
                write!(out, "{:9}{:9}{:9}", stats.stores, stats.reloads, stats.frame_bytes)?;
            }
            writeln!(out)?;
        }
        Ok(())
    }

    fn to_json(&self) -> impl Serialize {
        let mut report =
            json!({ "name": self.function.name, "checked": self.find_error().is_none() });
        if let Some((file, Diagnostic { span, message, help })) = self.find_error() {
            let (column, file) = (span.column(self.texts[file]), ["program", "answer"][file]);
            report["error"] = json!({
                "file": file, "line": span.line, "column": column, "message": message, "help": help,
            });
        }
        if let Some(conflict) = self.build_conflict_json() {
            report["collision"] = conflict;
        }
        if let Some(answer_score) = self.scores.iter().find(|score| score.algorithm.is_none()) {
            let serialize_score = |score: &Score| json!({ "algorithm": get_score_label(score), "cost": score.cost, "spilled": score.spill_count, "stats": score.stats });
            report["cost"] = answer_score.cost.into();
            report["stats"] = json!(answer_score.stats);
            report["rank"] = answer::compute_rank(&self.scores).into();
            report["ranking"] = self.scores.iter().map(serialize_score).collect();
        }
        report
    }

    fn get_error(&self) -> Option<Diagnostic> {
        self.find_error().filter(|&(file, _)| file == 0).map(|(_, error)| error)
    }
}
