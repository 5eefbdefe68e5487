//! Pluralization and capitalization of English text.

use std::fmt::Display;

/// Formats `count` with `noun` pluralized: "1 store", "2 stores".
pub fn format_count(count: impl Display, noun: &str) -> String {
    let count = count.to_string();
    let suffix = if count == "1" { "" } else { "s" };
    format!("{count} {noun}{suffix}")
}

/// Converts the first character of `text` to ASCII upper case.
pub fn capitalize(text: &str) -> String {
    let mut chars = text.chars();
    chars.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(chars).collect()
}
