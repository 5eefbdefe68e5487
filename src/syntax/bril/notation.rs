//! The registry entry of Bril.

use std::borrow::Cow;

use crate::ir::{ListingSyntax, RunConventions, SourceKind};
use crate::syntax::cursor::is_blank;
use crate::syntax::detect::{DetectionScore, Line};
use crate::syntax::highlight::{Rule, TokenClass};
use crate::syntax::registry::NotationEntry;

pub(in crate::syntax) static NOTATION: NotationEntry = NotationEntry {
    name: "bril",
    title: "Bril",
    source_kind: SourceKind::Program,
    score_line,
    parse: super::parse,
    build_index: None,
    register_sigil: None,
    run_conventions: Some(RunConventions {
        entry_name: Cow::Borrowed("@main"),
        has_c_runtime: false,
        has_implicit_parameters: false,
    }),
    build_listing_syntax,
    highlighting: HIGHLIGHTING,
};

const HIGHLIGHTING: &[Rule] = &[
    Rule::new(TokenClass::Comment, r"#.*"),
    Rule::new(TokenClass::Keyword, r#""\w+"(?=\s*:)"#),
    Rule::STRING,
    Rule::new(TokenClass::Label, r"\.[\w.]+:?"),
    Rule::new(TokenClass::Plain, r"@[\w.]+|[\w.]+(?=\s*[:=])"),
    Rule::new(TokenClass::Keyword, r"=\s*[a-z]\w*|(?:jmp|br|ret|print|call|store|free|set|nop)\b"),
];

fn build_listing_syntax() -> ListingSyntax {
    ListingSyntax {
        block_sigil: ".".into(),
        label: ".{}:".into(),
        slot: "[{}]".into(),
        copy: "{def0} = id {use0};".into(),
        constant: "{def0} = const {use0};".into(),
        store: "store {def0} {use0};".into(),
        reload: "{def0} = load {use0};".into(),
        jump: "jmp {};".into(),
        else_jump: "".into(),
        footer: "}\n".into(),
        ..ListingSyntax::default()
    }
}

fn score_line(line: &Line) -> Option<DetectionScore> {
    let Line { first_word, left_side, right_side, .. } = *line;
    if line.is_first_line && super::is_json(first_word) {
        // Three-address code may also start with a brace, but has no strings.
        return Some(if line.code.contains('"') {
            DetectionScore::Conclusive
        } else {
            DetectionScore::Weak
        });
    }
    if first_word.starts_with("\"functions\"") {
        return Some(DetectionScore::Conclusive);
    }
    if first_word.starts_with('@') {
        let is_header = !first_word.starts_with("@\"") && left_side.contains(['{', '(']);
        return is_header.then_some(DetectionScore::Certain);
    }
    let is_label = first_word.starts_with('.');
    let is_typed_def =
        right_side.is_some() && !first_word.starts_with([';', '!']) && has_type(left_side);
    (is_label || is_typed_def).then_some(DetectionScore::Likely)
}

/// Whether `destination` has a type, as in `x: int` or `p: ptr<bool>`.
fn has_type(destination: &str) -> bool {
    let ty = destination.split_once(':').map_or("", |(_, ty)| ty.trim_matches(is_blank));
    matches!(ty, "int" | "bool" | "float" | "char") || ty.starts_with("ptr<")
}
