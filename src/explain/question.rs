//! Multiple-choice questions that ask the student to predict a step.

use super::rich_text::RichText;

/// Any answer that the algorithm permits is correct, regardless of tie-breaking.
pub type PromptAndAnswers = (RichText, Vec<Answer>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Answer {
    pub label: RichText,
    /// Why the answer is wrong, or `None` if it is correct.
    pub error_feedback: Option<RichText>,
}

impl Answer {
    pub fn new(label: impl Into<RichText>, error_feedback: Option<RichText>) -> Self {
        Self { label: label.into(), error_feedback }
    }
}
