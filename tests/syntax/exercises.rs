//! Lists of intervals, and interference graphs.

use regscope::analysis::Interference;
use regscope::ir::{Bank, Module};
use regscope::pipeline::{Algorithm, Settings, compile};
use regscope::syntax;

use crate::common::{compile_and_check, parse_module};
use crate::syntax::assert_error;

fn allocate_listing(text: &str, algorithm: Algorithm, registers: u8) -> Vec<String> {
    let module = parse_module(text);
    let listing = compile_and_check(&module.functions[0], &Settings::new(algorithm, registers))
        .printer()
        .listing();
    listing.lines().map(str::to_owned).collect()
}

fn parse_graph(text: &str) -> Module {
    syntax::read_as(text, Some("graph".parse().unwrap())).unwrap()
}

fn compute_edges(text: &str) -> String {
    format_edges(&parse_module(text))
}

fn format_edges(module: &Module) -> String {
    let compiled = compile_and_check(&module.functions[0], &Settings::new(Algorithm::Dsatur, 8));
    let pairs = Interference::compute(&compiled.function, &compiled.analysis.liveness).pairs;
    let get_name = |value| compiled.function.value_name(value);
    let mut edges = Vec::from_iter(
        pairs
            .iter()
            .map(|&(a, b)| [get_name(a).min(get_name(b)), get_name(a).max(get_name(b))].concat()),
    );
    edges.sort();
    edges.join(" ")
}

#[test]
fn interval_syntax_variants_are_equivalent() {
    for interval_text in
        ["a [1, 4)", "a: [1,4)", "a = [1, 4)", "a 1-4", "a: 1–4", "a 1..4", "a 1 4"]
    {
        assert_eq!(syntax::detect_notation(interval_text).name(), "intervals", "{interval_text}");
        assert_eq!(
            compute_edges(&format!("{interval_text}\nb [3, 5)\nc [4, 6)")),
            "ab bc",
            "{interval_text}"
        );
    }
}

#[test]
fn closed_ends_overlap_and_holes_do_not() {
    assert_eq!(compute_edges("a [1, 4]\nb [4, 6)\nc [6, 6]\nd [6, 7)"), "ab cd");
    assert_eq!(compute_edges("a [1, 3) [6, 9)\nb [3, 6)\nc [5, 7)"), "ac bc");
}

#[test]
fn only_splitting_linear_scan_exploits_holes_and_use_positions() {
    let intervals_with_hole = "a [1, 3) [6, 9)\nb [3, 6)";
    assert_eq!(allocate_listing(intervals_with_hole, Algorithm::LinearScan, 1), ["a: r0", "b: r0"]);
    assert_eq!(
        allocate_listing(intervals_with_hole, Algorithm::Poletto, 1),
        ["a: spilled", "b: r0"]
    );
    let intervals_with_uses = "a [1, 9) uses 1 8\nb [3, 5) uses 3 4";
    let expected = ["a: r0 from 1 to 3, r0 from 8 to 9, else spilled", "b: r0"];
    assert_eq!(allocate_listing(intervals_with_uses, Algorithm::LinearScan, 1), expected);
}

#[test]
fn graph_syntax_variants_are_equivalent() {
    for text in
        ["a -- b\na -- c", "b - a - c", "a: b c", "a: b, c\nb: a", "a–b, a–c", "a -- b; c--a"]
    {
        assert_eq!(syntax::detect_notation(text).name(), "graph", "{text}");
        assert_eq!(compute_edges(text), "ab ac", "{text}");
    }
    assert_eq!(compute_edges("1 -- 2\nmove 1 3\n4"), "12");
}

#[test]
fn parses_comma_separated_edges() {
    assert_eq!(format_edges(&parse_graph("source,target\np,q\nq,r\nr,p")), "pq pr qr");
    assert_eq!(compute_edges("a -- b, c, d\nb -- c"), "ab ac ad bc");
    assert_eq!(compute_edges("a -- b -- c, d, e -- f, g"), "ab bc bd ef eg");
    assert_error(
        "a -- b\nc, d, e",
        "2:5: expected the end of the row, found `,`; a row `a,b` is one edge; write neighbors as `a: b c`, nodes as `nodes: a b`",
    );
}

#[test]
fn headings_are_not_nodes() {
    for text in [
        "nodes: a b c\nK: 2\na -- b\nmoves: c-b",
        "K = 2\nNodes:\na, b, c\nMoves:\nc -- b\nEdges:\na -- b",
        "registers: r0 r1\nk: 2\nedges: a-b\nmoves:\nc, b",
    ] {
        let module = parse_graph(text);
        let function = &module.functions[0];
        assert_eq!((function.values().len(), function.copy_insts().len()), (3, 1), "{text}");
        assert_eq!(format_edges(&module), "ab", "{text}");
        assert_eq!(module.machine.unwrap().bank(Bank::INTEGER).len(), 2, "{text}");
    }
    assert_eq!(compute_edges("k: j b"), "bk jk");
    assert_error(
        "a -- b\ncosts: a 5",
        "2:1: the heading `costs` is not supported; write `a -- b`, `a: b c`, `move a b`, `cost a 5` or `a = r1`",
    );
    assert_error("a -- b\ncost a 1\ncost a 2", "3:6: `a` already has another cost; state it once");
}

#[test]
fn dsatur_breaks_ties_by_uncolored_degree() {
    let text = "a -- b -- e -- a -- f\nc -- e\nc -- f -- g -- c\nd -- f";
    assert!(allocate_listing(text, Algorithm::Dsatur, 8).contains(&"b: r0".to_owned()));
}

#[test]
fn programs_are_not_detected_as_exercises() {
    for text in [
        "a = 1-4",
        "x = a[1]",
        "L1: goto L2",
        "L: return x",
        "1: ret t1",
        "print 1, 2",
        "a = b - c",
    ] {
        assert!(syntax::detect_notation(text).source_kind().is_program(), "{text}");
    }
}

#[test]
fn precolored_nodes_keep_their_registers() {
    let text = "registers: r1 r2 r3\np = r1\np -- a -- b\nb -- r2\nmove b p";
    for algorithm in
        Algorithm::ALL.into_iter().filter(|algorithm| algorithm.capabilities().has_graph())
    {
        let listing = allocate_listing(text, algorithm, 3);
        assert!(
            ["b: r1", "p: r1"].iter().all(|line| listing.contains(&line.to_string())),
            "{listing:?}"
        );
        assert!(!listing.contains(&"a: r1".to_owned()));
    }
}

#[test]
fn interval_allocators_reject_graph_input() {
    let error = compile(&parse_module("a -- b").functions[0], &Settings::default()).unwrap_err();
    assert_eq!(error.message, "a graph has no intervals for `linear-scan` to work on");
}

#[test]
fn reports_error_position_message_and_help() {
    let cases = [
        ("a [4, 1)", "1:3: this range ends before it starts; put the smaller number first"),
        ("a [3, 3)", "1:3: this range is empty; a single position looks like `[3, 3]`"),
        (
            "a [1, 5) [4, 6)",
            "1:10: this range does not come after the one before it; list the ranges in order, without overlap",
        ),
        (
            "a [1, 2) [5, 6) uses 3",
            "1:22: `a` is not live at 3; a use lies within one of the ranges, or at its end",
        ),
        (
            "a [1, 2)\na [3, 4)",
            "2:1: `a` is already defined; put all its ranges on one line, as in `A [1, 4) [6, 9)`",
        ),
        (
            "a [1, 99999999999)",
            "1:7: `99999999999` is larger than the limit of 4294967295; use smaller numbers",
        ),
        ("a -- a", "1:1: `a` cannot interfere with itself; no coloring allows this edge"),
        (
            "a -- b\na = r1",
            "2:5: `r1` is not a register; list the registers, as in `registers: r1 r2`",
        ),
        (
            "a -- b\ncost c 2",
            "2:6: the graph has no node `c`; declare it in an edge or on its own line",
        ),
        (
            "registers: r\na = r\nb = r\na -- b",
            "4:1: `a` and `b` interfere, but have the same register; no coloring allows this edge",
        ),
    ];
    for (text, expected) in cases {
        assert_error(text, expected);
    }
}
