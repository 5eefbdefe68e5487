//! Explains the first step of an interval or graph exercise.

use super::Explanation;
use crate::explain::CountKind;
use crate::explain::rich_text::rich_text;
use crate::ir::{Bank, SourceKind};
use crate::replay::StepState;
use crate::support::text_format::format_count;

pub fn explain_exercise(state: &StepState) -> Explanation {
    let (function, machine) = (state.replay.function(), &state.replay.compiled().machine);
    let value_count = function.values().filter(|&value| function.precolor(value).is_none()).count();
    let registers =
        CountKind::Registers(Bank::INTEGER).format(machine.bank(Bank::INTEGER).len(), "register");
    let body = match function.source_kind {
        SourceKind::Graph => rich_text![
            "The task is to color ",
            format_count(value_count, "node"),
            " with ",
            registers,
            ", so that no edge joins two of one color. What cannot be colored is spilled."
        ],
        _ => rich_text![
            "The task is to fit ",
            format_count(value_count, "interval"),
            " into ",
            registers,
            ". Two that overlap cannot share one, and what does not fit is spilled."
        ],
    };
    Explanation::new("The exercise", body, 0..0)
}
