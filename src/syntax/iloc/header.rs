//! The `//SIM INPUT:` comment, which holds the options of Rice University's ILOC simulator.

use crate::ir::semantics::WordMemoryImage;
use crate::support::Span;
use crate::syntax::cursor::is_blank;
use crate::syntax::errors::{Errors, ParseResult, QuotedText};

const WORD_BYTES: u8 = 4;
const HELP: &str = "write `//SIM INPUT: -i ADDRESS WORD WORD …`, with numbers of 32 bits";

/// Returns the simulator's initial memory, or `None` if `text` has no header.
pub fn parse_headers(text: &str, errors: &mut Errors) -> Option<WordMemoryImage> {
    let mut memory = None;
    for (line, line_number) in text.lines().zip(1..) {
        let Some(options) = strip_heading(line) else { continue };
        let locate_word = |word: &str| {
            let start = (word.as_ptr().addr() - text.as_ptr().addr()) as u32;
            Span { start, end: start + word.len() as u32, line: line_number }
        };
        let words = options.split(is_blank).filter(|word| !word.is_empty());
        let memory =
            memory.get_or_insert(WordMemoryImage { alignment: WORD_BYTES, words: Vec::new() });
        _ = parse_options(words.map(|word| (word, locate_word(word))), memory, errors);
    }
    memory
}

/// Returns the text between the heading of `line` and any further comment.
fn strip_heading(line: &str) -> Option<&str> {
    let mut remaining = line;
    for word in ["//", "SIM", "INPUT", ":"] {
        let (prefix, suffix) =
            remaining.trim_start_matches(is_blank).split_at_checked(word.len())?;
        if !prefix.eq_ignore_ascii_case(word) {
            return None;
        }
        remaining = suffix;
    }
    remaining.split("//").next()
}

fn parse_options<'a>(
    words: impl Iterator<Item = (&'a str, Span)>,
    memory: &mut WordMemoryImage,
    errors: &mut Errors,
) -> ParseResult<()> {
    let mut words = words.peekable();
    let is_option = |word: &str| word.trim_start_matches('-').starts_with(char::is_alphabetic);
    while let Some((option, option_span)) = words.next() {
        // The register count, memory size and stall mode do not affect a correct block's output.
        if !matches!(option, "-i" | "-r" | "-m" | "-s") {
            let message = format!("the simulator option {} is not supported", QuotedText(option));
            return Err(errors.report(option_span, message, HELP));
        }
        let mut numbers = Vec::new();
        while let Some((word, span)) = words.next_if(|&(word, _)| !is_option(word)) {
            let Ok(number) = word.parse::<i32>() else {
                return Err(errors.report(
                    span,
                    format!("{} is not a word", QuotedText(word)),
                    HELP,
                ));
            };
            numbers.push(i64::from(number));
        }
        match numbers[..] {
            _ if option != "-i" => {}
            [start, ref values @ ..] if start >= 0 && start % i64::from(WORD_BYTES) == 0 => {
                let addresses = (start.cast_unsigned()..).step_by(WORD_BYTES.into());
                memory.words.extend(addresses.zip(values.iter().map(|word| word.cast_unsigned())));
            }
            _ => {
                let message = format!("`-i` needs an address that is a multiple of {WORD_BYTES}");
                return Err(errors.report(option_span, message, HELP));
            }
        }
    }
    Ok(())
}
