//! The registry entry of interval lists.

use crate::ir::{ListingSyntax, SourceKind};
use crate::syntax::cursor::is_blank;
use crate::syntax::detect::{DetectionScore, Line};
use crate::syntax::exercise::{self, split_name};
use crate::syntax::registry::NotationEntry;

pub(in crate::syntax) static NOTATION: NotationEntry = NotationEntry {
    name: "intervals",
    title: "Live intervals",
    source_kind: SourceKind::Intervals,
    score_line,
    parse: super::parse,
    build_index: None,
    register_sigil: Some(""),
    run_conventions: None,
    build_listing_syntax: ListingSyntax::default,
    highlighting: exercise::HIGHLIGHTING,
};

fn score_line(line: &Line) -> Option<DetectionScore> {
    is_interval(line.code).then_some(DetectionScore::Strong)
}

/// Whether `line` resembles `A [1, 4)`, `A = [1, 4]` or `A: 1-4`.
fn is_interval(line: &str) -> bool {
    let Some((name, remaining)) = split_name(line) else { return false };
    let ranges = remaining.trim_start_matches([':', '=']).trim_start_matches(is_blank);
    let is_digit = |c: char| c.is_ascii_digit();
    let Some(bracket_content) = ranges.strip_prefix('[') else {
        let numbers =
            ranges.split(|c| is_blank(c) || ",-–—.".contains(c)).filter(|word| !word.is_empty());
        let has_two_numbers =
            numbers.take(2).filter(|word| word.chars().all(is_digit)).count() == 2;
        let is_statement =
            ["print", "return", "ret", "move", "cost"].contains(&&*name.to_ascii_lowercase());
        let is_statement = is_statement || line.contains(['=', '>', '⇒', '→']);
        return has_two_numbers && !is_statement && !name.starts_with(is_digit);
    };
    let text_after_start = bracket_content.trim_start_matches(|c| is_blank(c) || is_digit(c));
    text_after_start.len() < bracket_content.len() && text_after_start.starts_with(',')
}
