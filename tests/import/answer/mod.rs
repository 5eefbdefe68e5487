//! Imported allocations: valid ones are accepted, and invalid ones fail with the expected error.

mod builtin_allocations;
mod json;
mod lists;
mod random;
mod rules;

use regscope::import::answer::{self, AnswerError, Answers};
use regscope::ir::Function;
use regscope::pipeline::{Algorithm, Compiled, Settings};
use regscope::replay::{Recording, Replay};
use regscope::scene::{ViewCache, ViewModel, columns, interference};
use serde_json::{Value as Json, json};

use crate::common::{build_request, parse_first_function};

/// `%a` is live through `@slow`, and `%x` is written there.
const DIAMOND: &str = "\
function w $f(w %a, w %n) {
@start
    jnz %n, @slow, @fast
@slow
    %x =w mul %n, 3
    %r =w add %x, 1
    jmp @done
@fast
    %r =w add %n, 2
@done
    %t =w add %r, %a
    ret %t
}
";

fn settings_with_registers(count: u8) -> Settings {
    Settings::new(Algorithm::LinearScan, count)
}

fn check_answer(
    source: &Function,
    answer: &str,
    settings: Settings,
) -> Result<Recording, AnswerError> {
    Answers::parse(answer).map_err(AnswerError::Answer)?.check(source, true, &settings)
}

/// Returns "right", or the error with its position. Also draws the views of the replay.
fn format_verdict(text: &str, answer: &str, settings: Settings) -> String {
    match check_answer(&parse_first_function(text), answer, settings) {
        Err(AnswerError::Answer(error)) => {
            format!("answer {}:{}: {}", error.span.line, error.span.column(answer), error.message)
        }
        Err(AnswerError::Program(error)) => format!("{}: {}", error.span.line, error.message),
        Ok(recording) => match replay_and_draw(recording).recording.verdict {
            Ok(_) => "right".to_owned(),
            Err(error) => format!("{}: {}", error.span.line, error.message),
        },
    }
}

fn replay_and_draw(recording: Recording) -> Replay {
    let replay = Replay::new(recording);
    let cache = ViewCache::default();
    let chart = columns::get_chart(&cache, &replay);
    let graph = interference::get_graph(&cache, &replay);
    let step_count = replay.step_count();
    for step in (0..step_count).rev().step_by(1 + step_count / 60) {
        let state = replay.at(step);
        assert!(!state.explain().title.spell(replay.compiled()).is_empty());
        let request = build_request(920.0, 560.0);
        match chart {
            Some(chart) => chart.draw(&state, &request),
            None => columns::draw_source_bands(&cache, &state, &request),
        };
        if let Some(graph) = graph.as_ref().filter(|_| replay.function().values().len() < 20) {
            graph.draw(&state, &build_request(500.0, 500.0));
        }
    }
    replay
}

fn format_document(function: &Json) -> String {
    serde_json::to_string_pretty(&json!({ "version": 1, "functions": [function] })).unwrap()
}

fn serialize_allocation(compiled: &Compiled) -> Json {
    answer::serialize_function(compiled).into()
}
