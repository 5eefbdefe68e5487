//! The registry entry of three-address code.

use std::borrow::Cow;

use crate::ir::{ListingSyntax, RunConventions, SourceKind};
use crate::syntax::detect::{DetectionScore, Line};
use crate::syntax::highlight::{Rule, TokenClass};
use crate::syntax::registry::NotationEntry;

pub(in crate::syntax) static NOTATION: NotationEntry = NotationEntry {
    name: "tac",
    title: "Three-address code",
    source_kind: SourceKind::Program,
    score_line,
    parse: super::parse,
    build_index: None,
    register_sigil: Some(""),
    run_conventions: Some(RunConventions {
        entry_name: Cow::Borrowed("main"),
        has_c_runtime: false,
        has_implicit_parameters: true,
    }),
    build_listing_syntax: ListingSyntax::default,
    highlighting: HIGHLIGHTING,
};

const HIGHLIGHTING: &[Rule] = &[
    Rule::COMMENT,
    Rule::new(TokenClass::Keyword, r"(?:live[- ]?(?:in|out)|registers|pointers):?").ignore_case(),
    Rule::new(TokenClass::Keyword, r"(?:goto|jump|jmp|if(?:false|z)?|then|else|or|label)\b")
        .ignore_case(),
    Rule::new(TokenClass::Keyword, r"(?:while|for|do|break|continue)\b").ignore_case(),
    Rule::new(TokenClass::Keyword, r"(?:function|param|call|print|ret(?:urn)?)\b").ignore_case(),
    Rule::new(TokenClass::Keyword, r"(?:phi|new|safepoint)\b|φ").ignore_case(),
    Rule::LABEL,
];

fn score_line(line: &Line) -> Option<DetectionScore> {
    if line.starts_with_ssa_value() || line.has_right_arrow() {
        return None;
    }
    if line.has_assignment() {
        return Some(DetectionScore::Plausible);
    }
    let has_keyword =
        line.contains_any(&["goto", "GOTO", "print", "return", "live-", "param", "while"]);
    (has_keyword && !line.contains_any(&["%", "@"])).then_some(DetectionScore::Weak)
}
