//! Collects the claims of an explanation, including those of the rows that its table omits.

use regscope::explain::Claim;
use regscope::pipeline::{Algorithm, Settings};
use regscope::replay::rich_text::RichText;
use regscope::replay::{Explanation, Row, StepState};
use regscope::trace::Phase;

use crate::common::build_replay;

/// Expands the table and asserts its `omitted_count`. Skips long tables, to keep the test linear.
pub fn explain_with_expanded_table(state: &StepState) -> Explanation {
    const MAX_OMITTED_ROWS: usize = 24;
    let mut explanation = state.explain();
    if let Some(table) = &mut explanation.table
        && (1..=MAX_OMITTED_ROWS).contains(&table.omitted_count)
    {
        let expanded_table = state.expand_table(table.omitted_count + 1).unwrap();
        assert_eq!(expanded_table.rows, table.rows, "step {}", state.step + 1);
        assert_eq!(
            expanded_table.omitted_rows.len(),
            table.omitted_count,
            "step {}",
            state.step + 1
        );
        *table = expanded_table;
    }
    explanation
}

pub fn list_paragraphs(explanation: &Explanation) -> Vec<&RichText> {
    [&explanation.title, &explanation.body].into_iter().chain(&explanation.notes).collect()
}

pub fn iter_rows(explanation: &Explanation) -> impl Iterator<Item = &Row> {
    explanation.table.iter().flat_map(|table| table.rows.iter().chain(&table.omitted_rows))
}

pub fn collect_claims(explanation: &Explanation) -> Vec<Claim> {
    let cells = iter_rows(explanation).flat_map(|row| row.cells.iter().chain(&row.detail));
    let texts = list_paragraphs(explanation).into_iter().chain(cells);
    texts.flat_map(|text| text.claims.iter().copied()).collect()
}

#[test]
fn claims_hold_for_candidates_beyond_the_traced_ones() {
    let defs = (0..12).map(|index| format!("v{index} = x + {index}\n"));
    let uses = (0..12).map(|index| format!("print v{index}\n").repeat(1 + index % 3));
    let text = String::from_iter(defs.chain(uses));
    let lists_candidates = |algorithm: &Algorithm| {
        algorithm.capabilities().has_graph() && *algorithm != Algorithm::Dsatur
    };
    for algorithm in Algorithm::ALL.into_iter().filter(lists_candidates) {
        for register_count in [3, 16] {
            let replay = build_replay(&text, Settings::new(algorithm, register_count));
            let mut steps = replay.phase_steps(Phase::Allocate);
            let has_truncated_table =
                |step| replay.at(step).explain().table.is_some_and(|table| table.omitted_count > 0);
            assert!(
                steps.any(has_truncated_table),
                "{algorithm:?} with {register_count} registers"
            );
            super::check_replay(&replay);
        }
    }
}
