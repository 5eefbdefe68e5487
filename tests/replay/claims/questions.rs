//! Checks the feedback of quiz questions.

use regscope::app::teaching::quiz;
use regscope::explain::Claim;

use super::oracle::{ClaimContext, Oracle};

impl Oracle<'_> {
    /// Feedback may repeat the step's explanation, so it is decided in the step's `context`.
    pub fn check_question(&self, context: ClaimContext) {
        let Some(question) = quiz::build_question(self.replay, context.step) else { return };
        let texts = Vec::from_iter(
            question.answers.iter().filter_map(|answer| answer.error_feedback.as_ref()),
        );
        assert!(
            texts.len() < question.answers.len(),
            "no answer is correct at step {}",
            context.step + 1
        );
        for text in texts {
            let is_new = |claim: &Claim| !context.claims.contains(claim);
            let claims = Vec::from_iter(text.claims.iter().copied().filter(is_new));
            self.assert_claims(&claims, context, &[text]);
            self.assert_values_claimed(&[context.claims, &claims].concat(), context.step, &[text]);
        }
    }
}
