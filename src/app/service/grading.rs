//! Grades a user-supplied allocation.

use serde::{Deserialize, Serialize};

use super::EditorDiagnostic;
use crate::import::answer::{self, AnswerError, Answers, Score};
use crate::ir::Function;
use crate::pipeline::Settings;
use crate::replay::Recording;
use crate::support::Diagnostic;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Grade {
    /// Why the answer cannot be checked. The line and column refer to the answer's text.
    pub diagnostic: Option<EditorDiagnostic>,
    /// Empty unless the answer passes the checker.
    pub scores: Vec<Score>,
}

/// If the answer cannot be checked, returns a computed recording so that the input can be shown.
pub fn grade_answer(
    text: &str,
    function: &Function,
    settings: Settings,
    grade: &mut Option<Grade>,
) -> Result<Recording, Diagnostic> {
    let grade = grade.insert(Grade::default());
    let answers = Answers::parse(text).map_err(AnswerError::Answer);
    match answers.and_then(|answers| answers.check(function, true, &settings)) {
        Ok(recording) => {
            if recording.verdict.is_ok() {
                grade.scores = answer::compute_scores(&recording.compiled, function, settings);
            }
            Ok(recording)
        }
        Err(AnswerError::Program(error)) => Err(error),
        Err(AnswerError::Answer(Diagnostic { span, message, help })) => {
            let (line, column) = (span.line, span.column(text) as u32);
            grade.diagnostic = Some(EditorDiagnostic {
                from: 0,
                to: 0,
                line,
                column,
                message,
                help,
                is_note: false,
            });
            Recording::make(function, settings)
        }
    }
}
