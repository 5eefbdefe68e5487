//! The registry entry of QBE IL.

use std::borrow::Cow;

use crate::ir::{ListingSyntax, RunConventions, SourceKind};
use crate::syntax::detect::{DetectionScore, Line};
use crate::syntax::highlight::{Rule, TokenClass};
use crate::syntax::registry::NotationEntry;

pub(in crate::syntax) static NOTATION: NotationEntry = NotationEntry {
    name: "qbe",
    title: "QBE IL",
    source_kind: SourceKind::Program,
    score_line,
    parse: super::parse,
    build_index: None,
    register_sigil: None,
    run_conventions: Some(RunConventions {
        entry_name: Cow::Borrowed("$main"),
        has_c_runtime: true,
        has_implicit_parameters: false,
    }),
    build_listing_syntax,
    highlighting: HIGHLIGHTING,
};

const HIGHLIGHTING: &[Rule] = &[
    Rule::new(TokenClass::Comment, r"#.*"),
    Rule::STRING,
    Rule::new(TokenClass::Label, r"@[\w.$]+"),
    Rule::new(TokenClass::Plain, r"[%$:][\w.$]+|[sd]_\S+|[a-z]\b"),
    Rule::new(TokenClass::Keyword, r"[a-z]\w+"),
];

fn build_listing_syntax() -> ListingSyntax {
    ListingSyntax {
        block_sigil: "@".into(),
        label: "@{}".into(),
        labels_every_block: true,
        slot: "[{}]".into(),
        copy: "{def0} = move {use0}".into(),
        constant: "{def0} = move {use0}".into(),
        store: "[{def0}] = store {use0}".into(),
        reload: "{def0} = reload [{use0}]".into(),
        jump: "jmp {}".into(),
        else_jump: "".into(),
        footer: "}\n".into(),
        ..ListingSyntax::default()
    }
}

fn score_line(line: &Line) -> Option<DetectionScore> {
    let Line { first_word, second_word, left_side, right_side, .. } = *line;
    let has_global_name = || left_side.split('(').next().is_some_and(|head| head.contains('$'));
    let starts_definition = match first_word {
        "function" | "export" | "data" | "thread" | "section" => has_global_name(),
        "type" => second_word.starts_with(':') && !second_word.starts_with(":="),
        _ => false,
    };
    if starts_definition {
        return Some(DetectionScore::Certain);
    }
    let is_label =
        first_word.starts_with('@') && !first_word.starts_with("@\"") && right_side.is_none();
    let has_result_type = line.find_word_after_ssa_def().is_some_and(is_result_type);
    (is_label || has_result_type).then_some(DetectionScore::Likely)
}

/// Whether `word`, which follows `=`, is a base type or a `:type` rather than an opcode.
fn is_result_type(word: &str) -> bool {
    word.len() <= 2 && word != "or" || word.starts_with(':')
}
