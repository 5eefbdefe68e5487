//! Parses the list format of an answer: assignments (`b, c: spill`), the rows of a table or of CSV
//! (`a r1`), and groups (`r0: a, c`).

use super::names::NameResolver;
use crate::support::json::trim_input;
use crate::support::{Diagnostic, Span};
use crate::syntax::QuotedText;

const ASSIGNMENT_OPERATORS: [&str; 7] = ["->", "=>", ":=", "=", ":", "→", "↦"];
const SEPARATORS: [&str; 5] = [",", ";", "|", "{", "}"];
const ASSIGNMENT_HELP: &str = "write `a = r1` or `a = spill`";

/// The words and assignment operators of one line. Never empty.
pub type Row<'a> = Vec<&'a str>;

/// Returns the name and rows of each function. The rows before any heading have an empty name.
pub fn split_sections(text: &str) -> Vec<(&str, Vec<Row<'_>>)> {
    let mut sections = vec![(&text[..0], Vec::new())];
    for line in trim_input(text).split(['\n', '\r']) {
        let is_table_rule = line.chars().all(|character| "-=+|: \t".contains(character));
        let row = tokenize(line);
        if let ["function", name] | ["function", name, ":"] = row[..]
            && is_word(name)
        {
            sections.push((name, Vec::new()));
        } else if !is_table_rule && !row.is_empty() {
            sections.last_mut().expect("`sections` starts with one element").1.push(row);
        }
    }
    sections
}

/// Returns `[value, location]` pairs. A word that names both a value and a register, as in ILOC,
/// is a value unless it follows an operator or ends its row.
pub fn parse_rows<'a>(
    text: &str,
    rows: &[Row<'a>],
    names: &NameResolver,
) -> Result<Vec<[&'a str; 2]>, Diagnostic> {
    let is_location = |word: &str| !names.has_value(word) && names.find_location(word).is_ok();
    let is_unknown = |word: &&str| is_word(word) && !names.has_value(word) && !is_location(word);
    let has_header = rows.len() > 1 && rows[0].len() > 1 && rows[0].iter().all(is_unknown);
    let mut entries = Vec::new();
    for row in &rows[usize::from(has_header)..] {
        if is_location(row[0]) {
            parse_groups(row, is_location, &mut entries);
        } else {
            parse_assignments(row, is_location, &mut entries).map_err(|(token, message)| {
                Diagnostic::new(Span::from_substring(text, token), message, ASSIGNMENT_HELP)
            })?;
        }
    }
    Ok(entries)
}

/// Parses a row in which each location precedes its values.
fn parse_groups<'a>(
    row: &[&'a str],
    is_location: impl Fn(&str) -> bool,
    entries: &mut Vec<[&'a str; 2]>,
) {
    let mut location = row[0];
    for (index, &token) in row.iter().enumerate().filter(|(_, token)| is_word(token)) {
        if is_location(token) || row.get(index + 1).is_some_and(|next| !is_word(next)) {
            location = token;
        } else {
            entries.push([token, location]);
        }
    }
}

/// Parses a row in which each location follows its values. The error is a token and a message.
fn parse_assignments<'a>(
    row: &[&'a str],
    is_location: impl Fn(&str) -> bool,
    entries: &mut Vec<[&'a str; 2]>,
) -> Result<(), (&'a str, String)> {
    let has_operator = !row.iter().all(|token| is_word(token));
    let (mut tokens, mut values) = (row.iter().copied(), Vec::new());
    while let Some(token) = tokens.next() {
        let location = if !is_word(token) {
            let location = tokens.next().filter(|word| is_word(word) && !values.is_empty());
            let format_message =
                || format!("`{token}` needs a value before it and a location after it");
            location.ok_or_else(|| (token, format_message()))?
        } else if !has_operator && !values.is_empty() && (tokens.len() == 0 || is_location(token)) {
            token
        } else {
            values.push(token);
            continue;
        };
        entries.extend(values.drain(..).map(|value| [value, location]));
    }
    match values.first() {
        Some(&value) => Err((value, format!("{} has no location", QuotedText(value)))),
        None => Ok(()),
    }
}

fn is_word(token: &str) -> bool {
    !ASSIGNMENT_OPERATORS.contains(&token)
}

/// Drops separators, comments and the quotes around a CSV field.
fn tokenize(mut remaining: &str) -> Row<'_> {
    let match_punctuation = |text: &str| {
        ASSIGNMENT_OPERATORS
            .iter()
            .chain(&SEPARATORS)
            .find(|&punctuation| text.starts_with(punctuation))
    };
    let mut tokens = Vec::new();
    loop {
        remaining = remaining.trim_start();
        if remaining.is_empty() || remaining.starts_with('#') || remaining.starts_with("//") {
            return tokens;
        }
        let ends_word = |&(offset, character): &(usize, char)| {
            character.is_whitespace() || match_punctuation(&remaining[offset..]).is_some()
        };
        let measure_word = || {
            remaining.char_indices().find(ends_word).map_or(remaining.len(), |(offset, _)| offset)
        };
        let (token, suffix) = remaining.split_at(
            match_punctuation(remaining).map_or_else(measure_word, |punctuation| punctuation.len()),
        );
        if !SEPARATORS.contains(&token) {
            let unquoted_token = token.strip_prefix('"').and_then(|token| token.strip_suffix('"'));
            tokens.push(unquoted_token.unwrap_or(token));
        }
        remaining = suffix;
    }
}
