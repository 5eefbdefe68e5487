//! Detects the notation with per-line heuristics. No parser runs, so text with syntax errors keeps
//! its notation and gets that notation's diagnostics.
//!
//! Every notation scores every line. The line counts for the notation with the highest line score,
//! and the notation with the highest total wins. Registry order breaks ties in both steps.

use super::Notation;
use super::cursor::is_blank;

/// The number of code lines that are examined.
const MAX_LINES: usize = 500;
/// The number of bytes that are examined in each line.
const MAX_LINE_BYTES: usize = 400;

/// How strongly a line suggests a notation, from weakest to strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum DetectionScore {
    /// A common word occurs somewhere in the line.
    Weak,
    /// An operator or opcode that other notations have too.
    Plausible,
    /// A sigil or type that is typical of the notation.
    Likely,
    /// A mnemonic that only this notation has.
    Distinctive,
    /// The form of the entire line. It outweighs an exercise's other lines, such as `a = r1`, which
    /// resemble three-address code.
    Strong,
    /// A header or directive that only this notation has. It outweighs all `Likely` lines.
    Certain,
    /// The other lines are irrelevant.
    Conclusive,
}

impl DetectionScore {
    fn weight(self) -> usize {
        match self {
            DetectionScore::Weak | DetectionScore::Plausible | DetectionScore::Likely => 1,
            DetectionScore::Distinctive => 2,
            DetectionScore::Strong => 8,
            DetectionScore::Certain => MAX_LINES,
            DetectionScore::Conclusive => MAX_LINES * MAX_LINES,
        }
    }
}

/// A nonblank line without its `#` or `//` comment.
pub(super) struct Line<'a> {
    pub code: &'a str,
    /// Whether only whitespace precedes the line.
    pub is_first_line: bool,
    pub first_word: &'a str,
    /// Empty if the line has one word.
    pub second_word: &'a str,
    /// The text before the first `=`, or the entire line.
    pub left_side: &'a str,
    /// The text after the first `=`.
    pub right_side: Option<&'a str>,
}

impl<'a> Line<'a> {
    fn new(text: &'a str, is_first_line: bool) -> Option<Self> {
        let text = &text[..text.floor_char_boundary(MAX_LINE_BYTES)];
        let code = text.split('#').next()?.split("//").next()?;
        let mut words = split_words(code);
        let first_word = words.next()?;
        let second_word = words.next().unwrap_or("");
        let (left_side, right_side) = match code.split_once('=') {
            Some((left, right)) => (left, Some(right)),
            None => (code, None),
        };
        Some(Self { code, is_first_line, first_word, second_word, left_side, right_side })
    }

    pub fn contains_any(&self, patterns: &[&str]) -> bool {
        patterns.iter().any(|pattern| self.code.contains(pattern))
    }

    /// Whether the line has an arrow from sources to destinations, as in `add r1, r2 => r3`.
    pub fn has_right_arrow(&self) -> bool {
        self.contains_any(&["=>", "⇒", "->", "→"])
    }

    /// Whether the line has an equals sign or a left arrow.
    pub fn has_assignment(&self) -> bool {
        self.right_side.is_some() || self.contains_any(&["<-", "←", "⟵", "≔"])
    }

    /// Whether the line starts with a `%name` that has no type annotation and is not a label.
    pub fn starts_with_ssa_value(&self) -> bool {
        self.first_word.starts_with('%') && !self.left_side.contains(':')
    }

    /// The word after the `=` of `%name = …`.
    pub fn find_word_after_ssa_def(&self) -> Option<&'a str> {
        if self.starts_with_ssa_value() { split_words(self.right_side?).next() } else { None }
    }
}

fn split_words(text: &str) -> impl Iterator<Item = &str> {
    text.split(is_blank).filter(|word| !word.is_empty())
}

/// Returns the notation with the highest score for `text`, or the default if none scores.
pub fn detect_notation(text: &str) -> Notation {
    let lines = text.lines().map(|line| line.trim_matches(is_blank));
    let nonblank_lines = lines.filter(|line| !line.is_empty()).enumerate();
    let code_lines = nonblank_lines.filter_map(|(index, line)| Line::new(line, index == 0));
    let mut scores = vec![0; Notation::ALL.len()];
    for line in code_lines.take(MAX_LINES) {
        let line_scores = Notation::ALL.iter().map(|notation| (notation.0.score_line)(&line));
        if let (index, Some(line_score)) = find_first_maximum(line_scores) {
            scores[index] += line_score.weight();
        }
    }
    let (index, _) = find_first_maximum(scores.into_iter());
    Notation::ALL[index]
}

/// Returns the index and value of the first greatest score.
fn find_first_maximum<T: Ord + Default>(scores: impl Iterator<Item = T>) -> (usize, T) {
    let mut best = (0, T::default());
    for (index, score) in scores.enumerate() {
        if score > best.1 {
            best = (index, score);
        }
    }
    best
}
