use regscope::allocation::listing::format_source_listing;
use regscope::analysis::Interference;
use regscope::ir::{Function, Inst, ValueType};
use regscope::pipeline::{Algorithm, Settings};
use regscope::run::Program;

use crate::common::{compile_and_check, parse_function, parse_module};
use crate::syntax::execution::{run_program, run_with_all_settings};
use crate::syntax::{assert_error, collect_errors, get_operand_names};

const APPEL_EXAMPLE: &str = include_str!("../programs/tac/appel-graph.tac");

fn format_inputs(text: &str) -> String {
    let function = parse_function(text, "main");
    get_operand_names(&function, function.defs(Inst::from_u32(0))).join(" ")
}

fn compute_interference(function: &Function) -> (usize, String) {
    let compiled = compile_and_check(function, &Settings::default());
    let interference = Interference::compute(&compiled.function, &compiled.analysis.liveness);
    let format_edge = |&(a, b)| {
        let mut pair = [a, b].map(|value| function.value_name(value));
        pair.sort_unstable();
        pair.concat()
    };
    let mut edges: Vec<_> = interference.pairs.iter().map(format_edge).collect();
    edges.sort_unstable();
    (interference.max_live, edges.join(" "))
}

#[test]
fn appel_example_matches_published_graph() {
    let edges = "bc bd be bk bm cm dj dk dm ef ej em fj fm gh gj gk hj jk";
    assert_eq!(compute_interference(&parse_function(APPEL_EXAMPLE, "main")), (3, edges.to_owned()));
    assert_eq!(compute_chromatic_number(edges), 4);
}

/// Brute-force search. `edges` is in the format that `compute_interference` returns.
fn compute_chromatic_number(edges: &str) -> u32 {
    let mut nodes: Vec<_> = edges.bytes().filter(|&node| node != b' ').collect();
    nodes.sort_unstable();
    nodes.dedup();
    let is_colorable = |&color_count: &u32| {
        (0..color_count.pow(nodes.len() as u32)).any(|coloring| {
            let get_color = |node| {
                coloring / color_count.pow(nodes.binary_search(node).unwrap() as u32) % color_count
            };
            edges
                .split(' ')
                .map(str::as_bytes)
                .all(|edge| get_color(&edge[0]) != get_color(&edge[1]))
        })
    };
    (1..).find(is_colorable).unwrap()
}

#[test]
fn exam_question_needs_three_registers() {
    let exam = parse_function(include_str!("../programs/tac/exam.tac"), "main");
    let (max_live, edges) = compute_interference(&exam);
    assert_eq!((max_live, edges.as_str()), (3, "ab ac bc bf cd ce cf df ef"));
    assert_eq!(compute_chromatic_number(&edges), 3);
    let allocation = compile_and_check(&exam, &Settings::new(Algorithm::LinearScan, 3)).allocation;
    assert_eq!((allocation.frame.slots.len(), allocation.moves_before.items().len()), (0, 0));
}

#[test]
fn listed_registers_are_precolored() {
    let text = include_str!("../programs/tac/appel-precolored.tac");
    assert_eq!(format_inputs(text), "r3 r1 r2");
    let function = &parse_module(text).functions[0];
    let machine = function.machine.as_ref().unwrap();
    let pins = function
        .pins()
        .map(|(value, register)| (function.value_name(value), machine.register_name(register)));
    assert_eq!(Vec::from_iter(pins), [("r3", "r3"), ("r1", "r1"), ("r2", "r2")]);
}

#[test]
fn syntax_variants_are_equivalent() {
    let variants = [
        "x = 7\nprint x",
        "x := 7;\nprint x;",
        "x<-7;print x",
        "a ← 10 − 3 × 1; print(a)",
        "a=3, b=4 x=a+b\nPRINT x",
        "a = 7; b = -a; c = minus b; print c",
        "t = 1 < 2; u = 2 ≥ 3; v = 1 ≠ 2; print t + u + v + 5",
        "x = 0x1f & 7 | 1 << 1; print (x xor 1) + (~0 == -1)",
        "x = 2 && 4; y = 0 or not 1 > 2; print x + y + !0 + 9 % 5",
        "1: x = 7\n2: goto 4\n3: x = 0\n4: print x",
        "1. x = 7\n2. jump (4)\n3. x = 0\n4. print x",
        "1) x = 7\n2) jmp 4\n3) x = 0\n4) print x",
        "(1) x = 7\n(2) print x\n(3) if x goto (5)\n(4) print 0",
        "x = 7\nifFalse x goto L1\nprint x\nL1:",
        "x = 7\nifFalse x < 7 goto L1\nx = 0\nlabel L1\nprint x",
        "x = 0\nifz x goto L\nx = 1\nL: print x + 7",
        "x = 7\nif x = 7 goto A else goto B\nB: x = 0\nA: print x",
        "x = 7\nIF x<-1 THEN A ELSE B\nA: x = 0\nB: print x",
        "x = 7\nif (x > 1) then goto A\nx = 0\nA: print x # done",
        "p = 100; M[p] = 7; print mem[88+12] // done",
        "a = 100; i = 2; a[i + 1] = 7; p = a + 3; print *p",
        "p = 8; *p = 7; q = 12; x = M[q - 4]; print x + M[5]",
        "def f(a, b):\n return a - b\nend\nparam 9\nparam 2\nprint call f",
        "function f(a)\n{\n ret a }\nparam 7\nparam 0\nz = call f, 1\ny = call f, 1\nprint y",
        "ret = 3; param = 4; goto = ret + param; call print(goto)",
        "x' = 3; $t0 = 4; x.1 = x' + $t0; print x.1; return; print 0",
    ];
    for text in variants {
        assert_eq!(run_with_all_settings(text, &[]), "7\n", "{text}");
    }
}

#[test]
fn nested_expression_temporaries_keep_source_line() {
    let function = parse_function("tmp1 := 2\nz := y + tmp1 * M[x+4] + 1\nreturn z - 1", "main");
    let expected = "live-in: y, x\n    tmp1 := 2\n    tmp2 := M[x + 4]\n    tmp3 := tmp1 * tmp2\n    \
        tmp4 := y + tmp3\n    z := tmp4 + 1\n    tmp5 = z - 1\n    return tmp5\n";
    assert_eq!(format_source_listing(&function), expected);
    let lines: Vec<_> = function.insts().map(|inst| function.inst(inst).span.line).collect();
    assert_eq!(lines, [1, 1, 2, 2, 2, 2, 3, 3]);
}

#[test]
fn copies_param_only_if_redefined_before_call() {
    let format_listing = |text| format_source_listing(&parse_function(text, "main"));
    assert_eq!(
        format_listing("param x\nx = call f, 1"),
        "live-in: x\n    x = call f(x)\n    return\n"
    );
    assert!(
        format_listing("param x\nx = 1\ncall f, 1")
            .contains("tmp1 = x\n    x = 1\n    call f(tmp1)")
    );
}

#[test]
fn entry_live_in_variables_are_inputs() {
    assert_eq!(format_inputs("a = a + b\nc = 1\nprint c"), "a b");
    assert_eq!(format_inputs("if c goto L\nx = 1\nL: print x"), "c x");
    assert_eq!(format_inputs("goto B\nA: print x\nreturn\nB: x = 1\ngoto A"), "");
    assert_eq!(format_inputs("return\nprint x"), "");
    assert_eq!(format_inputs("L: i = phi(a, j)\nj = i + 1\ngoto L"), "a");
    assert_eq!(format_inputs("x = a\nlive out: {x, b}\nLIVE_IN: z"), "z a b");
    assert_eq!(
        run_with_all_settings("top: n = n - k\nif n > 0 goto top\nprint n", &["7", "3"]),
        "-2\n"
    );
    assert_eq!(
        run_with_all_settings("print a + b", &["1"]),
        "line 1 takes 2 arguments, but is given 1; give one for each input: a, b"
    );
}

#[test]
fn nondeterministic_jump_allocates_but_does_not_run() {
    let text = "x = 1\ngoto A or B\nA: print x\nB: print x";
    let function = parse_function(text, "main");
    assert_eq!(function.successors(function.entry_block()).len(), 2);
    assert!(run_with_all_settings(text, &[]).starts_with("line 2 has an unknown branch condition"));
}

#[test]
fn pointer_types_propagate_through_copies_and_offsets() {
    let function =
        parse_function("pointers: a\nb = a; c = b + 8; n = M[c]; d = new n; e = d == b", "main");
    let pointers =
        function.values().filter(|&value| function.value_type(value) == ValueType::Pointer);
    assert_eq!(
        pointers.map(|value| function.value_name(value)).collect::<Vec<_>>(),
        ["b", "a", "c", "d"]
    );
}

#[test]
fn out_of_bounds_index_stops_execution() {
    let program = Program::as_written(&parse_module("p = new 16\np[8] = 1\np[16] = 1")).unwrap();
    assert!(
        run_program(program, &[])
            .starts_with("line 3 reads p, but there is no room for 8 bytes at offset 16")
    );
}

#[test]
fn rejects_ambiguous_expressions() {
    let cases = [
        (
            "x = a = b",
            "1:7: this `=` could assign or compare; write `==` to compare, or give each assignment a statement",
        ),
        (
            "x <- a<-1",
            "1:7: this `<-` could assign or compare with a negative number; write `< -` to compare, or give each assignment a statement",
        ),
        ("x = a ^ 2", "1:7: `^` could be a power or an exclusive or; multiply, or write `xor`"),
        (
            "x = a ** 2",
            "1:7: `**` could be a power or a product with a load; multiply, or write `a * (*p)`",
        ),
        (
            "x = a < b < c",
            "1:11: languages disagree on what `<` does next to a comparison; add parentheses",
        ),
        (
            "x = a & 1 == 0",
            "1:7: languages disagree on what `&` does next to a comparison; add parentheses",
        ),
        (
            "x = a[i][j]",
            "1:9: a second index could select from a table of rows or from one block; load the row first, or compute one index, like `a[i * n + j]`",
        ),
    ];
    cases.into_iter().for_each(|(text, expected)| assert_error(text, expected));
}

#[test]
fn reports_error_position_message_and_help() {
    let cases = [
        ("x = a +", "1:7: expected a name or a number after `+`; an expression looks like `a + 1`"),
        (
            "x = 1.5",
            "1:5: `1.5` is not an integer; three-address code has only integers here; Bril and QBE IL have floats",
        ),
        (
            "x = p.next",
            "1:6: expected the end of the statement, found `.`; there are no fields: write `M[p + 8]`",
        ),
        ("x = 1\ngotoo L", "2:1: expected a statement, found `gotoo`; did you mean `goto`?"),
        ("loop: x = 1\ngoto lop", "2:6: there is no label `lop`; did you mean `loop`?"),
        ("1: x = 1\n2: goto 9", "2:9: there is no label `9`; define that label at the jump target"),
        (
            "L: x = 1\nL: x = 2",
            "2:1: the label `L` is already on line 1; give one of them another name",
        ),
        (
            "if a then x = 1",
            "1:11: `then` and `else` are followed by labels here, not by assignments; put the body in braces, like `if (a < b) { x = 1 }`",
        ),
        (
            "param a\nL: x = 1",
            "1:1: no call takes this `param`; follow it with `call f, 1`, with no label or jump between",
        ),
        (
            "param a\nx = call f, 2",
            "2:13: this argument count exceeds the number of pending `param`s, 1; write a `param x` for each argument just above, or write `f(x, y)`",
        ),
        (
            "a = 1\nL: x = phi(a, 2)",
            "2:4: this phi has 2 values, but its block has 1 predecessor; give one value for each predecessor, in source order",
        ),
        (
            "p = new 8\np = 4",
            "2:1: `p` holds a managed pointer, but this assigns it a number; use another name for the number, or list what it comes from under `pointers:`",
        ),
        (
            "p = new 8\nM[4] = p",
            "2:1: a managed pointer can be kept only in a managed object; if this address is one, list it like `pointers: p`",
        ),
        (
            "f(a):\nreturn\nend\nf(new 8)",
            "4:1: argument 1 is a managed pointer, but `f` takes a number; list the parameter there, like `pointers: p`",
        ),
        (
            "f():\nreturn new 8\nend\nx = f()",
            "4:1: `f` returns a managed pointer, but it is taken as a number; assign it to a name that is listed like `pointers: p`",
        ),
    ];
    cases.into_iter().for_each(|(text, expected)| assert_error(text, expected));
    assert_eq!(collect_errors("a = +\nb = 1\nc = )").len(), 2);
}

#[test]
fn nesting_is_limited_but_length_is_not() {
    for open in ["(", "- ", "M[", "f(", "not ", "1 || 1 && 1 + 1 * ("] {
        let text = format!("x = {}1", open.repeat(100_000));
        // Half the wasm stack size.
        let parser_thread =
            std::thread::Builder::new().stack_size(512 << 10).spawn(move || collect_errors(&text));
        assert!(
            parser_thread.unwrap().join().unwrap()[0]
                .contains("this expression nests deeper than the limit of 100")
        );
    }
    assert_eq!(
        parse_function(&format!("x = a{}", " + a".repeat(100_000)), "main").insts().len(),
        100_002
    );
}

#[test]
fn rejects_duplicate_phi_results() {
    assert_error(
        "L: x = phi(1, 2)\nx = phi(3, 4)\ngoto L",
        "2:1: `x` already has a phi in this block; remove one: the phis of a block take effect at once",
    );
}

#[test]
fn reports_size_limit_once() {
    let edges = format!("x = 0\ngoto L{}\nL:", " or L".repeat(3000));
    let phis: String = (0..3000).map(|n| format!("x{n} = phi(1)\n")).collect();
    let cases = [
        ("x = 1\n".repeat(700_000), "600000 instructions"),
        (format!("x = 1\n{}", "1\n".repeat(1_300_000)), "1200000 labels and line numbers"),
        (edges + &phis, "4000000 phi inputs"),
    ];
    for (text, limit) in cases {
        let [error] = &collect_errors(&text)[..] else { panic!("{limit}") };
        assert!(error.contains(&format!("more than the limit of {limit}")), "{error}");
    }
}

#[test]
fn call_through_variable_reads_it() {
    let text = "target = M[64]\nn = 3\nparam n\nr = call target, 1\nreturn r";
    let main = parse_function(text, "main");
    assert!(format_source_listing(&main).contains("r = call target(n)"));
    assert_eq!(compute_interference(&main).1, "ntarget");
    let functions = "def twice(f, x):\nreturn f(f(x))\ndef inc(x):\ninc = x + 1\nreturn inc\nend";
    for text in ["p = inc\nprint p(6)", "print twice(inc, 5)", "inc = 6\nprint inc(inc)"] {
        assert_eq!(run_with_all_settings(&format!("{text}\n{functions}"), &[]), "7\n", "{text}");
    }
}

#[test]
fn read_defines_its_variables() {
    assert_eq!(format_inputs("read(v)\nread a, b, c = 1\nREAD(x, y)\nprint v, a, b, x, y"), "");
    let main = parse_function("a = 1\nprint a\nread(v)\nprint v", "main");
    assert_eq!(compute_interference(&main).1, "");
    assert_error(
        "a = 1\nread(a[0])",
        "2:7: expected `,` or `)`, found `[`; input looks like `read x` or `read(x, y)`",
    );
}

#[test]
fn definitions_shadow_keywords() {
    for text in ["def write(x):\nprint x + 1\nend\nwrite(6)", "nil = 3; true = 4; print nil + true"]
    {
        assert_eq!(run_with_all_settings(text, &[]), "7\n", "{text}");
    }
}

#[test]
fn logical_operators_short_circuit() {
    let text =
        "def f(x):\nprint x\nreturn x\nend\nprint a && f(5), a || f(6), a != 0 && 8 / a == 4";
    assert_eq!(run_with_all_settings(text, &["0"]), "6\n0 1 0\n");
    assert_eq!(run_with_all_settings(text, &["2"]), "5\n1 1 1\n");
}

#[test]
fn rejects_constructs_that_would_be_misread() {
    assert_error(
        "f():\nhalt\nend\nx = f()\nprint x",
        "2:1: `halt` is supported only in `main`; write `return` to leave this function",
    );
    assert_error(
        "mem = new 8\nmem[0] = 1",
        "2:1: `mem` could be all of memory or the variable; rename the variable",
    );
    assert_error(
        "x = --a",
        "1:5: `--` could be a decrement or two negations; decrement in a statement of its own, or write `-(-x)`",
    );
}
