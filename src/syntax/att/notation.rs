//! The registry entry of x86 with variables.

use super::mnemonics::{find_mnemonic, find_with_size_suffix};
use crate::ir::{ListingSyntax, SourceKind, x86};
use crate::syntax::detect::{DetectionScore, Line};
use crate::syntax::highlight::{Rule, TokenClass};
use crate::syntax::registry::NotationEntry;

pub(in crate::syntax) static NOTATION: NotationEntry = NotationEntry {
    name: "att",
    title: "x86 with variables",
    source_kind: SourceKind::Program,
    score_line,
    parse: super::parse,
    build_index: None,
    register_sigil: Some("%"),
    run_conventions: None,
    build_listing_syntax,
    highlighting: HIGHLIGHTING,
};

const HIGHLIGHTING: &[Rule] = &[
    Rule::COMMENT,
    Rule::LABEL,
    Rule::new(TokenClass::Keyword, r"(?:add|sub|neg|not|and|x?or|i?mul|i?div|inc|dec)[bwlq]?\b"),
    Rule::new(
        TokenClass::Keyword,
        r"(?:mov|sa[lr]|sh[lr]|cmp|test|lea|call|ret|push|pop)[bwlq]?\b",
    ),
    Rule::new(TokenClass::Keyword, r"(?:movz\w+|set\w+|j[a-z]{1,3})\b"),
];

fn build_listing_syntax() -> ListingSyntax {
    ListingSyntax {
        register: "%{}".into(),
        slot: "{}(%rsp)".into(),
        copy: "movq %{use0}, %{def0}".into(),
        constant: "movq ${use0}, %{def0}".into(),
        store: "movq %{use0}, {def0}(%rsp)".into(),
        reload: "movq {use0}(%rsp), %{def0}".into(),
        jump: "jmp {}".into(),
        else_jump: "; jmp {}".into(),
        ..ListingSyntax::default()
    }
}

fn score_line(line: &Line) -> Option<DetectionScore> {
    let Line { code, first_word, second_word, .. } = *line;
    if matches!(first_word, ".globl" | ".global" | ".text") {
        return Some(DetectionScore::Certain);
    }
    if first_word.starts_with([';', '!', '@', '.'])
        || line.has_assignment()
        || line.has_right_arrow()
    {
        return None;
    }
    let word = if first_word.ends_with(':') { second_word } else { first_word };
    // Other notations have mnemonics such as `add`, but neither size suffixes nor these operands.
    let is_instruction = find_with_size_suffix(word).is_some()
        || !matches!(word, "call" | "ret")
            && find_mnemonic(word).is_some()
            && has_immediate_or_register(code);
    is_instruction.then_some(DetectionScore::Distinctive)
}

fn has_immediate_or_register(code: &str) -> bool {
    let starts_with_register = |suffix: &str| {
        let name = suffix.split(|c: char| !c.is_ascii_alphanumeric()).next();
        name.is_some_and(|name| name == "rip" || x86::find_register(name).is_some())
    };
    code.contains('$') || code.split('%').skip(1).any(starts_with_register)
}
