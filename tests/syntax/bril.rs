use regscope::allocation::listing::format_source_listing;
use regscope::pipeline::{Algorithm, Settings};
use regscope::target::Target;

use crate::common::{get_corpus_path, load_samples_from, parse_function, parse_module};
use crate::syntax::execution::{allocate_program, run_program, run_with_all_settings};
use crate::syntax::{assert_error, collect_errors};

const COUNTDOWN_JSON: &str = include_str!("../programs/bril/countdown.json");

fn wrap_in_main(lines: &str) -> String {
    format!("@main(n: int) {{\n{lines}\n}}\n")
}

#[test]
fn json_input_prints_as_text_with_json_spans() {
    let function = parse_function(COUNTDOWN_JSON, "@count");
    let listing = format_source_listing(&function);
    assert!(
        listing
            .starts_with("@count(n: int, p: ptr<char>): float {\n.top:\n    c: char = load p;\n")
    );
    assert_eq!(format_source_listing(&parse_function(&listing, "@count")), listing);
    let span = function.inst(crate::syntax::find_inst(&function, "ret")).span;
    assert_eq!(
        (span.line, &COUNTDOWN_JSON[span.bytes()]),
        (27, r#"{ "args": ["x"], "op": "ret" }"#)
    );
}

/// The expected texts are what JavaScript's `toFixed(17)` and `toExponential(17)` give.
#[test]
fn float_output_matches_reference_interpreter() {
    let cases = [
        ("0.1", "0.10000000000000001"),
        ("-0.0", "-0.00000000000000000"),
        ("9999999999.5", "9999999999.50000000000000000"),
        ("1e-10", "1.00000000000000004e-10"),
        ("-0.000003814697265625", "-0.00000381469726563"),
        ("0.000011444091796875", "0.00001144409179688"),
        ("10000000000.00390625", "1.00000000000039063e+10"),
        ("-inf", "-Infinity"),
        ("nan", "NaN"),
    ];
    for (argument, expected) in cases {
        assert_eq!(
            run_with_all_settings("@main(x: float) { print x; }", &[argument]),
            format!("{expected}\n")
        );
    }
}

#[test]
fn explicit_arguments_override_args_comment() {
    let text = format!("#ARGS: 1\n{}", wrap_in_main("print n;"));
    assert_eq!(
        [run_with_all_settings(&text, &[]), run_with_all_settings(&text, &["2"])],
        ["1\n", "2\n"]
    );
}

#[test]
fn runtime_errors_stop_execution() {
    assert!(
        run_with_all_settings(&wrap_in_main("x: int = div n n;"), &["0"])
            .starts_with("line 2 divides by zero")
    );
    let out_of_bounds = wrap_in_main("p: ptr<int> = alloc n;\np = ptradd p n;\nstore p n;");
    assert!(run_with_all_settings(&out_of_bounds, &["2"]).starts_with("line 4 writes 8 bytes"));
    assert!(
        run_with_all_settings(&wrap_in_main("c: char = int2char n;\nprint c;"), &["-1"])
            .starts_with("line 3 prints -1, which")
    );
}

#[test]
fn reports_error_position_message_and_help() {
    let cases = [
        (
            "x: int = id n\ny: int = id n;",
            "2:13: expected `;` after `n`; every instruction ends with `;`",
        ),
        (
            "x: int = add n 1;",
            "2:16: expected `;`, found `1`; operands are variables: name it first, like `one: int = const 1;`",
        ),
        ("x: int = mull n n;", "2:10: unknown operation `mull`; did you mean `mul`?"),
        (
            "x: int = add n;",
            "2:10: this `add` takes 2 variables; variables are written bare, labels like `.loop` and functions like `@f`",
        ),
        ("x: int = lt n n;", "2:10: this `lt` gives `bool`; give the destination that type"),
        (
            "x: float = fadd n n;",
            "2:17: `n` is `int`, but `float` is needed here; it gets its type on line 1",
        ),
        (
            "n: bool = const true;",
            "2:1: `n` is `bool` here, but `int` on line 1; a variable has one type, so use another name",
        ),
        (
            "x: int = const 1.5;",
            "2:16: expected a constant of type `int`; constants look like `-7`, `true`, `1.5` or `'a'`, and an `int` has 64 bits",
        ),
        (
            "x: long = id n;",
            "2:4: expected a type, found `long`; the types are `int`, `bool`, `float`, `char` and `ptr<…>`",
        ),
        ("p = alloc n;", "2:1: the type of `p` is not known here; write it, like `x: int = …`"),
        ("print N;", "2:7: `N` is never assigned; did you mean `n`?"),
        ("call @mian n;", "2:6: there is no function `@mian`; did you mean `@main`?"),
        ("ret n;", "2:1: this `ret` takes 0 variables; it returns what the function's header says"),
        ("jmp .end;", "2:5: there is no label `.end`; define that label at the jump target"),
        ("loop:\nnop;", "2:5: expected a type after `:`; a label starts with a dot, like `.loop:`"),
    ];
    cases.into_iter().for_each(|(lines, expected)| assert_error(&wrap_in_main(lines), expected));
    assert_error(
        &COUNTDOWN_JSON.replace(r#"{ "label": "done" },"#, r#"{ "label": "done" }"#),
        "26:9: this is not JSON: expected `,` or `]`; look for a missing or spare comma, quote or bracket",
    );
    assert_error(
        &COUNTDOWN_JSON.replace(r#""args": ["x"], "op": "ret""#, r#""args": 7, "op": "ret""#),
        "27:19: expected an array here; compare it with what `bril2json` writes",
    );
    assert_error(
        &COUNTDOWN_JSON.replace(r#""args": ["x"], "op": "ret""#, r#""args": [7], "op": "ret""#),
        "27:20: expected a string here; compare it with what `bril2json` writes",
    );
    assert_error(
        r#"{"functions": [{"name": "f", "type": {"ptr": "long"}}]}"#,
        "1:38: unknown type; the types are `int`, `bool`, `float`, `char` and `ptr<…>`",
    );
    assert_error(
        "{\"functions\": [\n",
        "1:16: the JSON ends inside a value; the text may be truncated",
    );
    assert_eq!(collect_errors(&format!("{{\"functions\": {}", "[".repeat(100_000))).len(), 1);
}

#[test]
#[ignore = "needs the corpus"]
fn benchmarks_match_published_outputs() {
    let samples = load_samples_from(&get_corpus_path("bril"));
    assert_eq!(samples.len(), 80);
    for sample in &samples {
        let (module, expected) =
            (parse_module(&sample.text), sample.read_expected_output().unwrap());
        for registers in [3, 4, 8] {
            let program =
                allocate_program(&module, &Settings::new(Algorithm::LinearScan, registers));
            assert_eq!(run_program(program, &[]), expected, "{} with {registers}", sample.name);
        }
        for (algorithm, target) in Algorithm::ALL
            .into_iter()
            .flat_map(|algorithm| Target::ALL.map(|target| (algorithm, target)))
        {
            let program =
                allocate_program(&module, &Settings::new(algorithm, 3).with_target(target));
            assert_eq!(
                run_program(program, &[]),
                expected,
                "{} {algorithm:?} {target:?}",
                sample.name
            );
        }
    }
}

#[test]
fn rejects_fields_that_would_be_ignored() {
    let cases = [
        (r#""args": ["x"], "args": [], "op": "ret""#, "27:26: duplicate key `args`; keep one"),
        (
            r#""args": ["x"], "op": "ret", "\u006fp": "nop""#,
            "27:39: duplicate key `\\u006fp`; keep one",
        ),
        (
            r#""args": ["x"], "op": "ret", "value": 1"#,
            "27:48: this `ret` takes no literal; only `const` has a value",
        ),
    ];
    for (members, expected) in cases {
        assert_error(&COUNTDOWN_JSON.replace(r#""args": ["x"], "op": "ret""#, members), expected);
    }
    assert!(
        collect_errors(&wrap_in_main("set n n .next;"))[0].contains("this `set` takes 0 labels")
    );
    let imports = COUNTDOWN_JSON.replacen('{', r#"{ "imports": [{ "path": "lib.json" }],"#, 1);
    assert!(collect_errors(&imports)[0].contains("`imports` are not supported"));
}
