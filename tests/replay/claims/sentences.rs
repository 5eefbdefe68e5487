//! The wording of explanations in cases that are easy to get wrong.

use regscope::pipeline::{Algorithm, Settings};
use regscope::regalloc::{Switch, SwitchOverrides};
use regscope::replay::causes::CauseIndex;
use regscope::replay::{Replay, Selection};
use regscope::target::Target;

use crate::common::{build_replay, replay_example};

/// A loop that is entered at its test, below its body.
const ROTATED_LOOP: &str =
    "live-in: n\ni = 0\ngoto T\nB: print t\ni = i + 1\nT: t = n - i\nif t > 0 goto B\nreturn i\n";

#[track_caller]
fn assert_explained(replay: &Replay, expected: &str, is_present: bool) {
    let bodies = (0..replay.step_count())
        .map(|step| replay.at(step).explain().body.spell(replay.compiled()));
    let bodies = Vec::from_iter(bodies);
    assert_eq!(
        bodies.iter().any(|body| body.contains(expected)),
        is_present,
        "`{expected}` in {bodies:#?}"
    );
}

fn explain_costliest_spill(replay: &Replay) -> Vec<String> {
    let causes = CauseIndex::new(replay);
    let value = causes.query(replay).compute_ranking(1).spills[0].value;
    let report = causes.query(replay).explain_selection(Selection::Value(value)).unwrap();
    report.chain.iter().map(|reason| reason.statement.spell(replay.compiled())).collect()
}

#[test]
fn mentions_two_address_instructions_only_on_such_machine() {
    let replay = replay_example("hole.ssa");
    assert_explained(&replay, "two-address", false);
    assert_explained(&replay, "can save the phi move from %r1 to %r", true);
    let settings = Settings::default().with_target(Target::X86_64);
    let replay = build_replay("b = a - c\nd = b - c\nprint d\n", settings);
    assert_explained(
        &replay,
        "the move from a to b for the two-address instruction on line 1",
        true,
    );
}

#[test]
fn explains_rotated_loop() {
    let replay = build_replay(ROTATED_LOOP, Settings::default());
    assert_explained(&replay, "t is live in B but nowhere above that label.", true);
    assert_explained(&replay, "i is both used and defined here", true);
}

#[test]
fn inputs_are_live_into_entry_block() {
    let replay = build_replay(ROTATED_LOOP, Settings::default());
    let (function, liveness) = (replay.function(), &replay.compiled().analysis.liveness);
    let (live_in, _) = replay.at(replay.step_count() - 1).find_live_sets(function.entry_block());
    assert_eq!(
        Vec::from_iter(liveness.members(live_in.unwrap())),
        [function.find_value("n").unwrap()]
    );
}

#[test]
fn names_bank_if_function_uses_several() {
    let text = "function d $f(d %x, l %a) {\n@start\n%b =l add %a, 1\n%c =l add %a, 2\n%d =l add %a, 3\n\
        %e =l add %b, %c\n%f =l add %e, %d\n%g =l add %f, %a\nstorel %g, %g\nret %x\n}\n";
    let chain =
        explain_costliest_spill(&build_replay(text, Settings::new(Algorithm::LinearScan, 3)));
    assert!(
        chain[0].starts_with("4 integer values are live at line 5, for 3 integer registers"),
        "{chain:?}"
    );
}

#[test]
fn attributes_spill_to_call_with_greater_excess_pressure() {
    let defs: String = (0..16).map(|index| format!("v{index} = x + {index}\n")).collect();
    let uses: String = (0..16).map(|index| format!("s = s + v{index}\n")).collect();
    let text = format!("{defs}s = f()\n{uses}return s\n");
    for algorithm in [Algorithm::LinearScan, Algorithm::Irc, Algorithm::Poletto] {
        let replay = build_replay(&text, Settings::new(algorithm, 3).with_target(Target::X86_64));
        let chain = explain_costliest_spill(&replay);
        assert!(
            chain[0].starts_with("16 values are live across the call on line 17"),
            "{algorithm:?}: {chain:?}"
        );
    }
}

#[test]
fn does_not_report_eviction_from_register_that_value_never_has() {
    let text = "function w $f(w %p) {\n@s\njmp @l\n@l\n%a =w phi @s 1\n%b =w add %p, 1\n%c =w add %p, 2\n\
        %d =w add %b, %c\n%e =w add %d, %p\n%g =w add %e, %a\nret %g\n}\n";
    let chain =
        explain_costliest_spill(&build_replay(text, Settings::new(Algorithm::LinearScan, 3)));
    let expected = "%a was tentatively given r1 from line 4. That was taken back at line 7";
    assert!(chain.iter().any(|statement| statement.starts_with(expected)), "{chain:?}");
}

#[test]
fn shows_arithmetic_of_weights_and_excluded_registers() {
    let switch_overrides = SwitchOverrides::NONE.with(Switch::UseWeights, true);
    let settings = Settings { switch_overrides, ..Settings::new(Algorithm::LinearScan, 2) };
    let replay = build_replay("a = 1\nb = 2\nL: c = b + 1\nif c > b goto L\nreturn a\n", settings);
    let step = replay.find_step(&"evict a".parse().unwrap()).unwrap();
    let rows = replay.at(step).explain().table.unwrap().rows;
    let detail = rows.iter().find(|row| row.chosen).unwrap().detail.as_ref().unwrap();
    let expected = "a: 1 (def, line 1) + 1 (use, line 5) = 2; length 4.5; 2 ÷ 1.045 = 1.914";
    assert_eq!(detail.spell(replay.compiled()), expected);

    let settings = Settings::default().with_target(Target::X86_64).with_registers(4);
    let replay = build_replay(include_str!("../../../www/examples/clang-loop.ll"), settings);
    let step = replay.find_step(&"evict %items".parse().unwrap()).unwrap();
    let row = replay.at(step).explain().table.unwrap().rows.pop().unwrap();
    let cells = Vec::from_iter(row.cells.iter().map(|cell| cell.spell(replay.compiled())));
    assert_eq!(cells, ["rdx", "reserved by the call on line 14", "excluded"]);
}
