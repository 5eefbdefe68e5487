//! The Result step, the rows of inserted code, and the live counts.

use regscope::app::pane_layout::{LINE_HEIGHT, PaneLayout, Zoom};
use regscope::ir::Bank;
use regscope::pipeline::Settings;
use regscope::regalloc::{Switch, SwitchOverrides};
use regscope::replay::{Recording, Replay};
use regscope::scene::InsertedRowFilter;
use regscope::scene::columns::Chart;
use regscope::scene::view_filter::ViewFilter;
use regscope::trace::Phase;

use crate::common::{for_each_replay, parse_module};

const LOOP: &str = "i = 0\ns = 0\np = 1\nL1: if i >= n goto L2\nt = i * i\ns = s + t\np = p * 2\n\
                    i = i + 1\ngoto L1\nL2: r = s + p\nreturn r\n";

/// With weights, linear scan spills only `p` and `n` of [`LOOP`].
fn replay_text(text: &str) -> Replay {
    let switch_overrides = SwitchOverrides::NONE.with(Switch::UseWeights, true);
    let settings = Settings { switch_overrides, ..Settings::default() };
    Replay::new(Recording::make(&parse_module(text).functions[0], settings).unwrap())
}

/// Formats each row as "gap: text ×frequency".
fn list_rows(
    replay: &Replay,
    step: usize,
    filter: &ViewFilter,
    kinds: InsertedRowFilter,
) -> Vec<String> {
    let (state, gaps) = (replay.at(step), 0..=replay.function().last_line);
    let mut texts = Vec::new();
    for row in Chart::new(replay).list_inserted_rows(&state, filter, kinds, gaps) {
        let frequency = row.frequency(&state).map(|frequency| format!(" ×{frequency}"));
        texts.push(format!("{}: {}{}", row.gap, row.format(&state), frequency.unwrap_or_default()));
    }
    texts
}

#[test]
fn result_step_lists_spills_cause_and_registers() {
    let replay = replay_text(LOOP);
    let state = replay.at(replay.step_count() - 1);
    let explanation = state.explain();
    assert_eq!(state.phase(), Phase::Result);
    assert_eq!(explanation.title.spell(replay.compiled()), "p and n are spilled");
    assert_eq!(
        explanation.body.spell(replay.compiled()),
        "After line 5, 5 values are live for 3 registers, so at least 2 must be in memory."
    );
    let notes = explanation.notes.iter().map(|note| note.spell(replay.compiled()));
    assert_eq!(Vec::from_iter(notes), ["Not spilled: t and r in r0; i in r1; s in r2."]);
    let rows = explanation.table.unwrap().rows;
    let rows = rows.iter().map(|row| {
        Vec::from_iter(row.cells.iter().map(|cell| cell.spell(replay.compiled()))).join(" | ")
    });
    assert_eq!(
        Vec::from_iter(rows),
        ["p | sc1 | 2 stores and 2 reloads · cost 22", "n | sc0 | 1 store and 1 reload · cost 11"]
    );
}

#[test]
fn lists_inserted_code_between_lines() {
    let replay = replay_text(LOOP);
    let last = replay.step_count() - 1;
    assert_eq!(
        list_rows(&replay, last, &ViewFilter::EMPTY, InsertedRowFilter::All),
        [
            "0: n arrives in r0",
            "0: store n → sc0 ×1",
            "3: store p → sc1 ×1",
            "3: reload n ← sc0 ×10",
            "6: reload p ← sc1 ×10",
            "8: store p → sc1 ×10",
            "9: reload p ← sc1 ×1"
        ]
    );
    assert_eq!(
        list_rows(&replay, last, &ViewFilter::EMPTY, InsertedRowFilter::Inputs),
        ["0: n is an input"]
    );
    let folded_filter = ViewFilter::new(vec![[5, 9]], Vec::new());
    assert_eq!(list_rows(&replay, last, &folded_filter, InsertedRowFilter::All).len(), 4);
}

#[test]
fn each_move_has_one_row_from_the_step_that_inserts_it() {
    for_each_replay(6, |replay| {
        let (chart, mut move_count) = (Chart::new(replay), 0);
        for step in replay.phase_steps(Phase::Resolve) {
            let (state, gaps) = (replay.at(step), 0..=replay.function().last_line + 1);
            move_count += state.iter_new_moves().count();
            let rows =
                chart.list_inserted_rows(&state, &ViewFilter::EMPTY, InsertedRowFilter::All, gaps);
            assert_eq!(rows.iter().filter_map(|row| row.selection()).count(), move_count);
        }
    });
}

#[test]
fn counts_values_live_after_each_line() {
    let replay = replay_text(LOOP);
    let function = replay.function();
    let mut counts = [0; 11];
    for inst in function.insts() {
        let count = &mut counts[function.inst(inst).span.line as usize - 1];
        *count = replay.count_live_after(Bank::INTEGER, inst).max(*count);
    }
    assert_eq!(counts, [2, 3, 4, 4, 5, 4, 4, 4, 4, 1, 0]);
}

#[test]
fn stepping_skips_phases_and_edges_without_output() {
    let replay = replay_text("a = 1\nif a > 0 goto L\na = 2\nL: return a\n");
    let phases = Phase::ALL.into_iter().filter(|&phase| replay.has_phase(phase));
    assert_eq!(
        Vec::from_iter(phases),
        [Phase::Liveness, Phase::Intervals, Phase::Allocate, Phase::Result]
    );
    let (last_allocation_step, last) =
        (replay.phase_steps(Phase::Allocate).end - 1, replay.step_count() - 1);
    assert_eq!(replay.find_next_step(last_allocation_step), last);
    assert_eq!(replay.find_previous_step(last), last_allocation_step);
}

#[test]
fn text_scale_depends_on_pane_size_and_function_height() {
    let build_layout = |width, height, page_scale| PaneLayout {
        width,
        height,
        page_scale,
        is_presenting: false,
        text_columns: 24,
        gutter_width: 60.0,
        max_text_fraction: 0.45,
    };
    let (small, large) = (build_layout(920.0, 568.0, 1.0), build_layout(1425.0, 870.0, 1.375));
    let count_lines = |layout: PaneLayout, zoom, function_height| {
        layout.height / (layout.compute_text_scale(zoom, function_height) * LINE_HEIGHT)
    };
    assert!(count_lines(large, Zoom::Auto, 500.0) > 1.5 * count_lines(small, Zoom::Auto, 500.0));
    assert!(large.compute_text_scale(Zoom::Auto, 12.0) > 1.5);
    assert!(
        count_lines(small, Zoom::Auto, 40.0) < 40.0 && count_lines(small, Zoom::Fit, 40.0) > 40.0
    );
}
