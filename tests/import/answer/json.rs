use regscope::pipeline::compile;
use regscope::replay::LocationState;
use regscope::target::Target;
use regscope::trace::Phase;

use super::*;
use crate::common::{Sample, load_samples, parse_first_function, parse_module};

#[test]
fn round_trips_every_algorithm_on_every_target() {
    let generated_samples = (0..3).map(|seed| Sample::generate(seed, 12, true));
    let machines = Target::ALL.into_iter().flat_map(|target| {
        let all_registers = Settings::default().with_target(target);
        [all_registers, all_registers.with_registers(5)]
    });
    let mut accepted_count = 0;
    for Sample { text, .. } in load_samples().into_iter().chain(generated_samples) {
        for source in &parse_module(&text).functions {
            for settings in machines.clone().flat_map(|settings| {
                regscope::pipeline::score::iter_candidate_settings(settings, source.source_kind)
            }) {
                let Ok(original) = compile(source, &settings) else { continue };
                let answer = format_document(&serialize_allocation(&original));
                let describe_case = || format!("{settings:?}\n{text}\n{answer}");
                let recording = check_answer(source, &answer, settings)
                    .unwrap_or_else(|error| panic!("{error:?} {}", describe_case()));
                assert!(recording.verdict.is_ok(), "{:?} {}", recording.verdict, describe_case());
                if source.exercise.is_none() {
                    let imported = &recording.compiled;
                    assert_eq!(
                        imported.printer().listing(),
                        original.printer().listing(),
                        "{}",
                        describe_case()
                    );
                    assert_eq!(imported.allocation.gc_maps, original.allocation.gc_maps);
                    assert_eq!(imported.stats(), original.stats());
                    let [actual, expected] = [imported, &original].map(serialize_allocation);
                    for key in ["code", "edges"] {
                        assert_eq!(actual[key], expected[key], "{}", describe_case());
                    }
                }
                accepted_count += 1;
                if accepted_count % 50 == 0 {
                    replay_and_draw(recording);
                }
            }
        }
    }
    assert!(accepted_count > 2_000, "{accepted_count}");
}

const SAFEPOINT_PROGRAM: &str = "\
function p $f(p %a, w %n) {
@start
    safepoint
    storew %n, %a
    ret %a
}
";

/// An answer in the released version 1 format. It must stay valid if `alloc`'s output changes.
fn build_safepoint_answer() -> Json {
    json!({
        "name": "$f", "machine": "teaching", "ends": "half-open",
        "values": {
            "%a": [{ "in": "r2" }, { "from": 3, "in": "spill" }, { "from": 4, "in": "r0" }],
            "%n": "r1",
        },
        "slots": [{ "name": "ptr4", "offset": 16, "bytes": 8, "values": ["%a"] }, { "name": "sc0" }],
        "code": [
            { "at": 3, "before": [{ "from": "r2", "to": "ptr4" }], "roots": ["ptr4"] },
            { "at": 4, "before": [{ "from": "ptr4", "to": "r0", "value": "%a" }], "uses": { "%n": "r1" } },
        ],
        "edges": [],
    })
}

#[test]
fn accepts_external_answer_and_rejects_injected_faults() {
    assert_eq!(
        format_verdict(
            SAFEPOINT_PROGRAM,
            &format_document(&build_safepoint_answer()),
            settings_with_registers(3)
        ),
        "right"
    );
    let reformatted_answer = format!(
        "\u{feff}{}",
        format_document(&build_safepoint_answer()).replace('\n', "\r\n").replace("  ", "\t")
    );
    assert_eq!(
        format_verdict(SAFEPOINT_PROGRAM, &reformatted_answer, settings_with_registers(3)),
        "right"
    );
    for (path, replacement, expected) in [
        ("/code/0/roots", json!([]), "its GC map leaves out ptr4"),
        ("/code/0/roots", json!(["ptr4", "sc0"]), "lists sc0 as a root"),
        ("/code/0/before", json!([]), "ptr4 holds nothing"),
        ("/code/1/before", json!([]), "line 4 reads %a from r0, but r0 holds nothing"),
        (
            "/code/1/before/0/to",
            json!("r1"),
            "%n and %a collide in r1: %a is moved there before line 4",
        ),
        ("/code/1/before/0/to", json!("sc0"), "the machine has no move from ptr4 to sc0"),
        ("/code/1/before/0/to", json!("r7"), "the machine has no register `r7`"),
        ("/code/1/before/0/from", json!("ptr0"), "there is no slot `ptr0`"),
        ("/code/1/uses", json!({ "%n": "sc0" }), "line 4 needs a register for %n"),
        ("/code/1/uses", json!({ "%n": "f0" }), "one of the integer registers"),
        ("/code/1/at", json!(5), "`ret %a` does not read %n"),
        ("/code/1/at", json!(3), "duplicate entry for this instruction"),
        ("/code/1/at", json!(9), "`$f` has no instruction at `9`"),
        ("/code/1", json!({ "at": 4, "befor": [] }), "unknown key `befor`"),
        ("/code/1", json!({ "at": 4, "roots": ["ptr4"] }), "this instruction is not a safepoint"),
        ("/slots/1", json!({ "name": "sc0", "offset": 16 }), "overlaps another slot"),
        ("/slots/1", json!({ "name": "sc0", "offset": 4 }), "is not aligned"),
        (
            "/slots/1",
            json!({ "name": "sc0", "offset": 4_000_000_000u32 }),
            "slot offset 4000000000 exceeds",
        ),
        ("/slots/1/name", json!("mine"), "`mine` is not a valid slot name"),
        ("/values/%a/2/from", json!(3), "are not in increasing order"),
        ("/values/%a/0", json!({ "from": 3, "in": "r2" }), "is live before this"),
        ("/edges", json!([{ "from": "@start", "to": "@start" }]), "no edge from there to `@start`"),
        ("/machine", json!("x86-64"), "the answer is for `x86-64`, not `teaching`"),
        ("/name", json!("$g"), "there is no answer for `$f`"),
        ("/code", Json::Null, "without `code`"),
    ] {
        let mut answer = build_safepoint_answer();
        *answer.pointer_mut(path).unwrap() = replacement;
        let actual = format_verdict(
            SAFEPOINT_PROGRAM,
            &format_document(&answer),
            settings_with_registers(3),
        );
        assert!(actual.contains(expected), "{path}: {actual}");
    }
}

#[test]
fn accepts_stored_samples_and_manual_example() {
    let program = include_str!("samples/program.ssa");
    for answer in [include_str!("samples/version-1.json"), include_str!("samples/places.json")] {
        assert_eq!(format_verdict(program, answer, settings_with_registers(3)), "right");
    }
    let manual = include_str!("../../../docs/allocation-json.md");
    let example = manual.split("```json").nth(1).unwrap().split("```").next().unwrap();
    assert_eq!(format_verdict(SAFEPOINT_PROGRAM, example, settings_with_registers(3)), "right");
}

#[test]
fn rejects_spill_to_save_slot() {
    let answer = format_document(&build_safepoint_answer()).replace("ptr4", "save0");
    assert!(
        format_verdict(SAFEPOINT_PROGRAM, &answer, settings_with_registers(3))
            .contains("a `save` slot takes only")
    );
}

#[test]
fn json_errors_report_position_and_cause() {
    for (answer, error) in [
        ("{\"version\": 1,\n \"functions\": [", "2:16: the JSON ends too soon"),
        ("{\"version\": 1,\n é}", "2:2: this is not JSON: key must be a string"),
        ("{\"version\": 2, \"functions\": []}", "1:13: this regscope reads version 1, not 2"),
        ("{\"functions\": []}", "1:1: this object has no `version`"),
        ("[]", "1:1: expected an object here"),
    ] {
        assert_eq!(
            format_verdict(DIAMOND, answer, settings_with_registers(3)),
            format!("answer {error}")
        );
    }
    let deeply_nested_json = "[".repeat(200_000) + &"]".repeat(200_000);
    assert_eq!(
        format_verdict(DIAMOND, &deeply_nested_json, settings_with_registers(3)),
        "answer 1:1: expected an object here"
    );
}

fn build_split_answer(last_location_change: Json) -> Json {
    json!({
        "values": {
            "a": [{ "in": "r0" }, { "from": "start of @slow", "in": "spill" }, last_location_change],
            "n": "r1", "x": "r0", "r": "r1", "t": "r0",
        },
        "events": [
            { "value": "a", "in": "r0", "reason": "It is first." },
            { "value": "a", "at": "start of @slow", "in": "spill", "reason": "%x needs r0." },
        ],
    })
}

#[test]
fn inserts_moves_for_split_ranges() {
    let check_split = |last_location_change| {
        format_verdict(
            DIAMOND,
            &format_document(&build_split_answer(last_location_change)),
            settings_with_registers(2),
        )
    };
    assert_eq!(check_split(json!({ "from": 11, "in": "r0" })), "right");
    assert_eq!(check_split(json!({ "from": "start of @fast", "in": "r0" })), "right");
    assert!(check_split(json!({ "from": "after 6", "in": "r0" })).contains("does not write it"));
    assert!(check_split(json!({ "from": 6, "in": "r0" })).contains("%x and %a collide in r0"));
}

#[test]
fn imported_events_become_steps() {
    let answer = format_document(&build_split_answer(json!({ "from": 11, "in": "r0" })));
    let replay = replay_and_draw(
        check_answer(&parse_first_function(DIAMOND), &answer, settings_with_registers(2)).unwrap(),
    );
    let (steps, compiled) = (replay.phase_steps(Phase::Allocate), replay.compiled());
    let explain_step = |step| {
        let explanation = replay.at(step).explain();
        format!("{}: {}", explanation.title.spell(compiled), explanation.body.spell(compiled))
    };
    assert_eq!(steps.len(), 3);
    assert_eq!(explain_step(steps.start), "%a gets r0: It is first.");
    assert_eq!(explain_step(steps.start + 1), "%a is spilled at line 4: %x needs r0.");
    let a = compiled.function.values().next().unwrap();
    let live = compiled.analysis.intervals.ranges[a][0];
    let get_second_location = |step| replay.at(step).compute_location_ranges(a, live)[1].1;
    assert_eq!(
        [0, 1].map(|offset| get_second_location(steps.start + offset)),
        [LocationState::Undecided, LocationState::Stack]
    );
}
