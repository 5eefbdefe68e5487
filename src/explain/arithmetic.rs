//! Sums of execution frequencies, written out so that a reader can redo them.

use super::rich_text::{RichText, rich_text};
use super::{Claim, ValueFact};
use crate::ir::{Point, Value};

/// A sum lists at most this many terms, and then the total of the rest.
pub const MAX_LISTED_TERMS: usize = 6;

/// A term of a sum.
pub struct SumTerm {
    pub amount: f64,
    /// `amount` with its origin in parentheses, as in "10 (use, line 4)".
    pub text: RichText,
}

impl SumTerm {
    /// The term for an access to `value` at `point`. `kind` is a noun such as "use".
    pub fn from_access(value: Value, kind: &str, point: Point, frequency: u64) -> Self {
        let claim = Claim::Value(value, ValueFact::AccessFrequency { point, frequency });
        let text = rich_text![format!("{frequency} ({kind}, "), point, ")", claim];
        Self { amount: frequency as f64, text }
    }
}

/// Returns text such as "1 (def, line 1) + 10 (use, line 4) = 11". `terms` may omit any part of
/// `total`, and only its first [`MAX_LISTED_TERMS`] items are consumed.
pub fn format_sum(terms: impl Iterator<Item = SumTerm>, total: f64) -> RichText {
    let mut terms = Vec::from_iter(terms.take(MAX_LISTED_TERMS));
    let remainder = total - terms.iter().map(|term| term.amount).sum::<f64>();
    if remainder > 0.0 {
        terms.push(SumTerm { amount: remainder, text: format!("{remainder} (the rest)").into() });
    }
    let mut text = RichText::default();
    for (index, term) in terms.into_iter().enumerate() {
        text.push(rich_text![(index > 0).then_some(" + "), term.text]);
    }
    let equals_sign = (!text.spans.is_empty()).then_some(" = ");
    rich_text![text, equals_sign, total.to_string()]
}
