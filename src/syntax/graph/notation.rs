//! The registry entry of interference graphs.

use crate::ir::{ListingSyntax, SourceKind};
use crate::syntax::cursor::is_blank;
use crate::syntax::detect::{DetectionScore, Line};
use crate::syntax::exercise::{self, split_name};
use crate::syntax::registry::NotationEntry;

pub(in crate::syntax) static NOTATION: NotationEntry = NotationEntry {
    name: "graph",
    title: "Interference graph",
    source_kind: SourceKind::Graph,
    score_line,
    parse: super::parse,
    build_index: None,
    register_sigil: Some(""),
    run_conventions: None,
    build_listing_syntax: ListingSyntax::default,
    highlighting: exercise::HIGHLIGHTING,
};

fn score_line(line: &Line) -> Option<DetectionScore> {
    is_graph_line(line.code).then_some(DetectionScore::Strong)
}

/// Whether `line` resembles `a -- b`, `move a c`, or the list of neighbors `a: b c`.
fn is_graph_line(line: &str) -> bool {
    let Some((name, remaining)) = split_name(line) else { return false };
    let has_only_names = |text: &str, separators: &str| {
        let mut words =
            text.split(|c| is_blank(c) || separators.contains(c)).filter(|word| !word.is_empty());
        let is_name = |word| split_name(word).is_some_and(|(_, remaining)| remaining.is_empty());
        words.clone().next().is_some() && words.all(is_name)
    };
    match remaining.strip_prefix(':').map(|list| list.trim_start_matches(is_blank)) {
        Some(list) => {
            let first =
                split_name(list).map_or(String::new(), |(first, _)| first.to_ascii_lowercase());
            let is_node = |word: &str| word.chars().filter(|c| c.is_alphabetic()).count() <= 1;
            has_only_names(list, ",") && is_node(name) && is_node(&first)
        }
        None if name == "move" => has_only_names(remaining, ","),
        None => remaining.starts_with(['-', '–', '—']) && has_only_names(remaining, "-–—,;"),
    }
}
