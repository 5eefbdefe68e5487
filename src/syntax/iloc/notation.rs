//! The registry entry of ILOC.

use std::borrow::Cow;

use super::opcodes::find_opcode;
use crate::ir::{ListingSyntax, RunConventions, SourceKind};
use crate::syntax::detect::{DetectionScore, Line};
use crate::syntax::highlight::{Rule, TokenClass};
use crate::syntax::registry::NotationEntry;

pub(in crate::syntax) static NOTATION: NotationEntry = NotationEntry {
    name: "iloc",
    title: "ILOC",
    source_kind: SourceKind::Program,
    score_line,
    parse: super::parse,
    build_index: None,
    register_sigil: None,
    run_conventions: Some(RunConventions {
        entry_name: Cow::Borrowed("main"),
        has_c_runtime: false,
        has_implicit_parameters: true,
    }),
    build_listing_syntax,
    highlighting: HIGHLIGHTING,
};

const HIGHLIGHTING: &[Rule] = &[
    Rule::COMMENT,
    Rule::LABEL,
    Rule::new(TokenClass::Plain, r"[rfL]_?\w*\d\w*"),
    Rule::new(TokenClass::Keyword, r"[a-z]\w+"),
];

fn build_listing_syntax() -> ListingSyntax {
    ListingSyntax {
        comment_prefix: "//".into(),
        slot: "@{}".into(),
        copy: "i2i {use0} => {def0}".into(),
        constant: "loadI {use0} => {def0}".into(),
        store: "storeAI {use0} => rarp, @{def0}".into(),
        reload: "loadAI rarp, @{use0} => {def0}".into(),
        jump: "jumpI -> {}".into(),
        else_jump: "".into(),
        ..ListingSyntax::default()
    }
}

fn score_line(line: &Line) -> Option<DetectionScore> {
    if line.starts_with_ssa_value() {
        return None;
    }
    let starts_with_opcode =
        find_opcode(line.first_word).is_some() && !line.contains_any(&["%", "@"]);
    (line.has_right_arrow() || starts_with_opcode).then_some(DetectionScore::Plausible)
}
