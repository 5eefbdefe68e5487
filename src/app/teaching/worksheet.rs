//! Printable worksheets: generated problems, followed by their answer keys.

use std::fmt::Write;

use super::problems::{self, ProblemFeature};
use super::quiz::{self, Question};
use crate::replay::Replay;
use crate::replay::rich_text::{RichText, TextSpan};
use crate::scene::drawing::svg::XmlEscaped;
use crate::scene::figure::{self, Figure};
use crate::scene::{ViewCache, columns};
use crate::trace::Phase;

const MAX_QUESTIONS: usize = 8;

/// HTML for `count` problems, with the seeds from `first_seed` up. All the keys come last.
pub fn render_worksheet(feature: ProblemFeature, first_seed: u64, count: u64) -> String {
    let (mut problems_html, mut keys_html) = (String::new(), String::new());
    for seed in (0..count).map(|offset| first_seed.wrapping_add(offset)) {
        let (text, replay) = problems::generate_problem(feature, seed);
        let cache = ViewCache::default();
        let lines: Vec<_> = text.lines().collect();
        let get_line =
            |number: u32| lines.get(number as usize - 1).copied().unwrap_or_default().to_owned();
        let render_svg = |step| {
            Figure::from_view(&columns::VIEW, &cache, &replay.at(step), &get_line)
                .map(|figure| figure.to_svg())
        };
        let [start, end] = [replay.phase_steps(Phase::Allocate).start - 1, replay.step_count() - 1]
            .map(|step| render_svg(step).unwrap_or_default());
        let render = |rich_text: &RichText| render_html(rich_text, &replay);
        // A step at which every answer is correct has no question, but later questions depend on
        // it, so the problem states the initial assignments.
        let initial_steps = replay
            .phase_steps(Phase::Allocate)
            .take_while(|&step| quiz::build_question(&replay, step).is_none());
        let assignments = initial_steps.filter(|&step| {
            replay.capabilities().splits_intervals
                && replay.at(step).context().assignments().next().is_some()
        });
        let assumptions: String = assignments
            .map(|step| format!(" {}.", render(&replay.at(step).explain().title)))
            .collect();
        let algorithm = feature.settings().algorithm.title();
        let _ = write!(
            problems_html,
            "<section><h2>Problem {seed}</h2><p>Allocate the registers r0, r1 and r2. The algorithm: {algorithm}. \
             Where it leaves a choice, a later question assumes the lowest register.{assumptions}</p>{start}<ol>"
        );
        let _ = write!(keys_html, "<section><h2>Answers to problem {seed}</h2>{end}<ol>");
        for Question { step, prompt, answers } in select_questions(&replay, feature) {
            let choices: Vec<_> =
                answers.iter().map(|answer| format!("☐ {}", render(&answer.label))).collect();
            let _ =
                write!(problems_html, "<li>{}<br>{}</li>", render(&prompt), choices.join("&emsp;"));
            let correct_answers: Vec<_> = answers
                .iter()
                .filter(|answer| answer.error_feedback.is_none())
                .map(|answer| render(&answer.label))
                .collect();
            let reason = render(&replay.at(step).explain().body);
            let _ = write!(
                keys_html,
                "<li>{} <b>{}</b><br>{reason}</li>",
                render(&prompt),
                correct_answers.join(" or ")
            );
        }
        [&mut problems_html, &mut keys_html]
            .into_iter()
            .for_each(|html| html.push_str("</ol></section>\n"));
    }
    figure::render_printable_html(
        &format!("Register allocation: {}", feature.title().to_ascii_lowercase()),
        &(problems_html + &keys_html),
    )
}

fn select_questions(replay: &Replay, feature: ProblemFeature) -> impl Iterator<Item = Question> {
    let phase = if feature == ProblemFeature::SharedSlot { Phase::Slots } else { Phase::Allocate };
    replay
        .phase_steps(phase)
        .filter_map(|step| quiz::build_question(replay, step))
        .take(MAX_QUESTIONS)
}

/// Wraps identifiers in `<code>`, so that a value called `a` is distinct from the prose.
fn render_html(rich_text: &RichText, replay: &Replay) -> String {
    let render_span = |span: &TextSpan| {
        let text = XmlEscaped(&span.spell(replay.compiled())).to_string();
        if matches!(span, TextSpan::Text(_) | TextSpan::Line(_) | TextSpan::Omitted(_)) {
            text
        } else {
            format!("<code>{text}</code>")
        }
    };
    rich_text.spans.iter().map(render_span).collect()
}
