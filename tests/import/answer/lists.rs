use regscope::regalloc::ColoringOption;
use regscope::scene::{Color, Shape};
use regscope::target::Target;

use super::*;
use crate::common::{draw_view, parse_first_function};

fn check_diamond(answer: &str) -> String {
    format_verdict(DIAMOND, answer, settings_with_registers(3))
}

#[test]
fn accepts_all_list_syntaxes() {
    for answer in [
        "a = r2\nn = r1\nx = r0\nr = r0\nt = r1\n",
        "\u{feff}# mine\r\n%a\t=\tR2\r\n%n -> r1 // first\r\nx, r: r0; t → r1\r\n",
        "function $f\na=spill,n=spill,x=spill,r=spill,t=spill",
        "a = stack\rn, x, r, t = r2",
        "a\tr2\nn\tr1\nx r r0\nt\tspill\n",
        "value,register\n\"a\",\"r2\"\nn,r1\nx,r0\nr,r0\nt,r1\n",
        "| Value | Register |\n|---|:--|\n| a | r2 |\n| n | r1 |\n| x, r | r0 |\n| t | r1 |",
        "r0: x, r\nr1 = {n, t}\nr2:\nspilled: a",
        "r0: x r; r1: n t; r2: a",
        "r0,x,r\nr1,n,t\nr2,a",
    ] {
        assert_eq!(check_diamond(answer), "right", "{answer}");
    }
}

#[test]
fn conflict_reports_values_lines_and_path() {
    assert_eq!(
        check_diamond("a, x = r0; n, r, t = r1"),
        "11: %a and %x collide in r0: line 5 writes %x there, but line 11 still needs %a, along @slow → @done"
    );
    assert_eq!(
        check_diamond("a, n = r0; x, r, t = r1"),
        "1: %a and %n are live together at line 1, but both are in r0"
    );
    let replay = replay_and_draw(
        check_answer(
            &parse_first_function(DIAMOND),
            "a, x = r0; n, r, t = r1",
            settings_with_registers(3),
        )
        .unwrap(),
    );
    let scene = draw_view(
        &columns::VIEW,
        &replay.at(replay.step_count() - 1),
        &build_request(920.0, 560.0),
    );
    assert!(scene.texts().any(|text| text.text == "%x overwrites %a"));
}

#[test]
fn detects_conflict_across_back_edge() {
    let text = "n := 5\nk := 2\nloop:\nn := n - k\nt := n * n\nn := n - t\nif n > 0 goto loop\n";
    let actual = format_verdict(text, "n = r0, k = r1, t = r1", settings_with_registers(2));
    assert!(
        actual.starts_with("4: k and t collide in r1: line 5 writes t there, but line 4"),
        "{actual}"
    );
    assert!(actual.ends_with("along loop → loop"), "{actual}");
}

#[test]
fn equal_values_may_share_register() {
    let build_source = |middle_line| {
        format!(
            "function w $f(w %a) {{\n@start\n%b =w copy %a\n%c =w copy %b\n{middle_line}\n\
             %d =w add %a, %b\n%e =w add %d, %c\nret %e\n}}"
        )
    };
    let answer = "a, b, c = r0; d, e = r1";
    assert_eq!(format_verdict(&build_source(""), answer, settings_with_registers(2)), "right");
    assert_eq!(
        format_verdict(&build_source("%b =w add %b, 1"), answer, settings_with_registers(2)),
        "6: %a and %b collide in r0: line 5 writes %b there, but line 6 still needs %a"
    );
}

#[test]
fn unequal_phis_conflict() {
    let build_source = |second_input| {
        format!(
            "function w $f(w %a, w %b) {{\n@start\n@next\n%x =w phi @start %a\n\
             %y =w phi @start {second_input}\n%z =w add %x, %y\nret %z\n}}"
        )
    };
    let answer = "a = r0, b = r1, x, y, z = r2";
    assert_eq!(format_verdict(&build_source("%a"), answer, settings_with_registers(3)), "right");
    let clobbering_source =
        build_source("%a").replace("@start\n@next", "@start\n%k =w add %b, 1\n@next");
    assert_eq!(
        format_verdict(
            &clobbering_source,
            "a, k = r0, b = r1, x, y, z = r2",
            settings_with_registers(3)
        ),
        "7: %a and %k collide in r0: line 3 writes %k there, but line 7 still needs %a as %x, along @start → @next"
    );
    for second_input in ["%b", "7"] {
        assert_eq!(
            format_verdict(&build_source(second_input), answer, settings_with_registers(3)),
            "6: %y and %x collide in r2: %x is put there on the way into @next, but line 6 still needs %y"
        );
    }
}

#[test]
fn rejects_register_live_across_call_or_safepoint() {
    let call = "function w $f(w %a) {\n@start\ncall $g()\nret %a\n}";
    assert_eq!(
        format_verdict(call, "a = r1", settings_with_registers(3)),
        "4: line 3 clobbers r1, but line 4 still needs %a from it"
    );
    assert_eq!(format_verdict(call, "a = spill", settings_with_registers(3)), "right");
    let x86 = Settings::default().with_target(Target::ALL[1]);
    assert_eq!(format_verdict(call, "a = %rbx", x86), "right");
    assert_eq!(
        format_verdict(call, "a = rsi", x86),
        "4: line 3 clobbers rsi, but line 4 still needs %a from it"
    );
    assert_eq!(
        format_verdict(call, "a = r15", x86.with_registers(3)),
        "answer 1:5: the machine has no register `r15` to give"
    );
    let pointer = "function p $f(p %a) {\n@start\nsafepoint\nret %a\n}";
    assert_eq!(
        format_verdict(pointer, "a = r0", settings_with_registers(3)),
        "3: line 3 may move objects while the pointer %a is in r0"
    );
    assert_eq!(format_verdict(pointer, "a = spill", settings_with_registers(3)), "right");
}

#[test]
fn list_errors_report_position_and_cause() {
    for (answer, error) in [
        ("", "1:1: the answer has no location for %a, %n, %x, %r, %t"),
        ("a = r0\nn, x, r = r1", "2:13: the answer has no location for %t"),
        ("a = r3", "1:5: the machine has no register `r3` to give"),
        ("a = f0", "1:5: `%a` needs one of the integer registers, not `f0`"),
        ("a = r0\n\ta = r1", "2:2: duplicate location for `a`"),
        ("q = r0", "1:1: there is no value `q`"),
        ("a", "1:1: `a` has no location"),
        ("a r9", "1:3: the machine has no register `r9` to give"),
        ("r0: a, q", "1:8: there is no value `q`"),
        ("r0: a\nr1: a", "2:5: duplicate location for `a`"),
        ("a =\nr0", "1:3: `=` needs a value before it and a location after it"),
        ("function f\nfunction $f", "2:10: duplicate answer for this function"),
    ] {
        assert_eq!(check_diamond(answer), format!("answer {error}"));
    }
}

#[test]
fn checks_graph_and_interval_exercises() {
    let graph = "registers: r1 r2\na -- b\nb -- c\nc = r1\ncost b 7\n";
    assert_eq!(
        format_verdict(graph, "a = r1, b = r2, c = r1", settings_with_registers(2)),
        "right"
    );
    assert_eq!(
        format_verdict(graph, "a, b = r2", settings_with_registers(2)),
        "2: a and b interfere, but both are in r2"
    );
    assert_eq!(
        format_verdict(graph, "a = r1, b, c = r2", settings_with_registers(2)),
        "answer 1:16: `r1` is precolored"
    );

    let invalid_replay = replay_and_draw(
        check_answer(&parse_first_function(graph), "a, b = r2", settings_with_registers(2))
            .unwrap(),
    );
    let last_state = invalid_replay.at(invalid_replay.step_count() - 1);
    let scene = draw_view(&interference::VIEW, &last_state, &build_request(500.0, 500.0));
    let is_danger_path = |shape: &&Shape| matches!(shape, Shape::Path { stroke, .. } if stroke.color == Color::Danger);
    assert_eq!(scene.shapes.iter().filter(is_danger_path).count(), 1);

    let (source, settings) = (parse_first_function(graph), settings_with_registers(2));
    let spilling_recording = check_answer(&source, "a = r1, b = spill", settings).unwrap();
    let scores = answer::compute_scores(&spilling_recording.compiled, &source, settings);
    assert_eq!((answer::compute_rank(&scores), scores[0].cost, scores[4].cost), (5, 0, 7));

    let intervals = "A [1, 4)\nB [2, 6)\nC [4, 9)\n";
    assert_eq!(format_verdict(intervals, "A, C = r0, B = r1", settings), "right");
    assert_eq!(
        format_verdict(intervals, "A = r0, B, C = r1", settings),
        "3: B and C overlap from 4 to 6, but both are in r1"
    );
    let closed_end_options =
        settings.coloring_options.with(ColoringOption::IntervalEndpoints, "closed").unwrap();
    assert_eq!(
        format_verdict(
            intervals,
            "A, C = r0, B = r1",
            Settings { coloring_options: closed_end_options, ..settings }
        ),
        "3: A and C are live at 4, but both are in r0"
    );
}
