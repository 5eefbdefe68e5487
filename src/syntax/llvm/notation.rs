//! The registry entry of LLVM IR.

use crate::ir::{ListingSyntax, SourceKind};
use crate::syntax::detect::{DetectionScore, Line};
use crate::syntax::highlight::{Rule, TokenClass};
use crate::syntax::registry::NotationEntry;

pub(in crate::syntax) static NOTATION: NotationEntry = NotationEntry {
    name: "llvm",
    title: "LLVM IR",
    source_kind: SourceKind::Program,
    score_line,
    parse: super::parse,
    build_index: Some(super::index::build_index),
    register_sigil: None,
    run_conventions: None,
    build_listing_syntax,
    highlighting: HIGHLIGHTING,
};

const HIGHLIGHTING: &[Rule] = &[
    Rule::new(TokenClass::Comment, r";.*|![\w.]+|#\d+"),
    Rule::new(TokenClass::Plain, r#"[%@](?:"[^"]*"|[\w.$-]+)"#),
    Rule::STRING,
    Rule::LABEL,
    Rule::new(TokenClass::Type, r"(?:i\d+|ptr|void|float|double|label|x)\b"),
    Rule::new(TokenClass::Keyword, r"[a-z]\w*"),
];

fn build_listing_syntax() -> ListingSyntax {
    ListingSyntax {
        block_sigil: "%".into(),
        labels_every_block: true,
        comment_prefix: ";".into(),
        slot: "[{}]".into(),
        copy: "{def0} = move {use0}".into(),
        constant: "{def0} = move {use0}".into(),
        store: "[{def0}] = store {use0}".into(),
        reload: "{def0} = reload [{use0}]".into(),
        jump: "br label {}".into(),
        else_jump: "".into(),
        footer: "}\n".into(),
        ..ListingSyntax::default()
    }
}

fn score_line(line: &Line) -> Option<DetectionScore> {
    let Line { code, first_word, second_word, right_side, .. } = *line;
    let is_declaration = match first_word {
        "define" | "declare" => code.contains('@'),
        "target" => second_word.starts_with("triple") || second_word.starts_with("datalayout"),
        "source_filename" => true,
        _ => false,
    };
    if is_declaration {
        return Some(DetectionScore::Certain);
    }
    let is_comment_or_metadata = first_word.starts_with([';', '!']);
    let is_global =
        first_word.starts_with("@\"") || first_word.starts_with('@') && right_side.is_some();
    let is_instruction = line.find_word_after_ssa_def().is_some();
    (is_comment_or_metadata || is_global || is_instruction).then_some(DetectionScore::Likely)
}
