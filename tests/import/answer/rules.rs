//! What an answer declares about itself changes neither its verdict, its cost nor its segments.

use regscope::pipeline::score::Score;
use regscope::regalloc::ColoringOption;
use regscope::target::Target;

use super::*;

const SUM: &str = "\
function l $f(l %a, l %b) {
@start
    %c =l add %a, 1
    %d =l add %c, %b
    ret %d
}
";

/// Keeps `%b` in `sc0` across line 3.
fn build_spilling_answer() -> Json {
    json!({
        "values": { "a": "r0", "b": "r1", "c": "r0", "d": "r0" },
        "slots": [{ "name": "sc0" }],
        "code": [
            { "at": 3, "before": [{ "from": "r1", "to": "sc0", "value": "a" }] },
            { "at": 4, "before": [{ "from": "sc0", "to": "r2" }], "uses": { "b": "r2" } },
        ],
    })
}

fn build_register_only_answer() -> Json {
    json!({ "values": { "a": "r0", "b": "r1", "c": "r0", "d": "r0" }, "code": [] })
}

fn check_json(text: &str, answer: &Json, settings: Settings) -> String {
    format_verdict(text, &format_document(answer), settings)
}

#[test]
fn derives_segments_and_score_from_code() {
    let mut answer = build_spilling_answer();
    answer["stats"] = json!({ "stores": 0, "reloads": 0, "frame_bytes": 0 });
    answer["cost"] = json!(0);
    answer["slots"][0]["values"] = json!(["a", "c"]);
    let (source, answer) = (parse_first_function(SUM), format_document(&answer));
    let compiled = check_answer(&source, &answer, settings_with_registers(3)).unwrap().compiled;
    let actual = serialize_allocation(&compiled);
    let expected = json!([
        { "from": "after entry", "in": "r1" }, { "from": 3, "in": "spill" }, { "from": 4, "in": "r2" },
    ]);
    assert_eq!(actual["values"]["%b"], expected);
    assert_eq!(actual["slots"][0]["values"], json!(["%b"]));
    assert_eq!(actual["code"][1]["before"][0]["value"], "%b");
    let score = Score::new(&compiled, None);
    assert_eq!((score.cost, score.spill_count, score.stats.frame_bytes), (2, 1, 8));
}

#[test]
fn enforces_closed_ends_on_code() {
    let mut settings = settings_with_registers(3);
    let mut answer = build_register_only_answer();
    answer["ends"] = json!("half-open");
    assert_eq!(check_json(SUM, &answer, settings), "right");
    settings.coloring_options =
        settings.coloring_options.with(ColoringOption::IntervalEndpoints, "closed").unwrap();
    assert_eq!(
        check_json(SUM, &answer, settings),
        "3: %a is in r0 at line 3, but so is %c, and ends are closed"
    );
    answer["values"]["c"] = json!("r2");
    assert_eq!(check_json(SUM, &answer, settings), "right");
}

#[test]
fn enforces_pins_on_lists_and_code() {
    let settings = settings_with_registers(3);
    let [stack_pinned_source, r1_pinned_source] = ["stack", "r1"]
        .map(|location| format!("{}# pin: %b {location}\n}}\n", SUM.trim_end_matches("}\n")));
    let stack_error = "3: %b is in r1 across line 3, but it is pinned to the stack";
    assert_eq!(format_verdict(&stack_pinned_source, "a, c, d = r0; b = r1", settings), stack_error);
    assert_eq!(format_verdict(&stack_pinned_source, "a, c, d = r0; b = spill", settings), "right");
    assert_eq!(
        check_json(&stack_pinned_source, &build_register_only_answer(), settings),
        stack_error
    );
    assert_eq!(check_json(&stack_pinned_source, &build_spilling_answer(), settings), "right");

    assert_eq!(format_verdict(&r1_pinned_source, "b = r2", settings), "answer 1:5: `%b` is pinned");
    assert_eq!(check_json(&r1_pinned_source, &build_register_only_answer(), settings), "right");
    assert_eq!(
        check_json(&r1_pinned_source, &build_spilling_answer(), settings),
        "3: %b is in sc0 across line 3, but it is pinned to r1"
    );
}

#[test]
fn rejects_scratch_register_beyond_limit() {
    let text = "function l $f(l %a) {\n@start\nret %a\n}";
    let answer = json!({
        "values": { "a": "rax" },
        "code": [
            { "at": "entry", "defs": { "a": "rdi" } },
            { "at": 3, "before": [{ "from": "rdi", "to": "r9" }, { "from": "r9", "to": "rax" }] },
        ],
    });
    let x86 = Settings::default().with_target(Target::ALL[1]);
    assert_eq!(check_json(text, &answer, x86), "right");
    assert_eq!(
        check_json(text, &answer, x86.with_registers(2)),
        "3: %a is in r9 before line 3, but that register is not allocatable"
    );
}

#[test]
fn reports_store_that_overwrites_slot() {
    let text =
        "function l $f(l %x) {\n@start\n%a =l add %x, 1\n%b =l add %x, 2\nstorel %b, %x\nret %a\n}";
    let swapped_text =
        "function l $f(l %x) {\n@start\n%b =l add %x, 2\n%a =l add %x, 1\nstorel %b, %x\nret %a\n}";
    let build_answer = |b_register: &str, stores: Json| {
        json!({
            "values": { "x": "r0", "a": "r1", "b": b_register },
            "slots": [{ "name": "sc0" }],
            "code": [
                { "at": 4, "before": stores[0] },
                { "at": 5, "before": stores[1] },
                { "at": 6, "before": [{ "from": "sc0", "to": "r1" }] },
            ],
        })
    };
    let [store_r1, store_r2] = ["r1", "r2"].map(|from| json!({ "from": from, "to": "sc0" }));
    let slot_error =
        "6: %a and %b collide in sc0: %b is stored there before line 5, but line 6 still needs %a";
    let register_error =
        "6: %a and %b collide in r1: line 4 writes %b there, but line 6 still needs %a";
    for (text, b_register, stores, expected) in [
        (text, "r1", json!([[store_r1], []]), "right"),
        (text, "r1", json!([[store_r1], [store_r1]]), slot_error),
        (text, "r2", json!([[store_r1], [store_r2, store_r2]]), slot_error),
        (swapped_text, "r2", json!([[], [store_r1, store_r2]]), slot_error),
        (text, "r1", json!([[], [store_r1]]), register_error),
    ] {
        let answer = build_answer(b_register, stores);
        assert_eq!(check_json(text, &answer, settings_with_registers(3)), expected, "{answer}");
    }
}
