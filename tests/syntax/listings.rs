//! The lines that allocation adds are written in the user's notation.

use regscope::allocation::{Location, Move, MoveSource};
use regscope::pipeline::{Algorithm, Settings};

use crate::common::{compile_and_check, parse_module};
use crate::syntax::find_inst;

/// Uses the stack allocator, so that the expected listing does not depend on heuristics.
fn render_stack_listing(text: &str) -> Vec<String> {
    let module = parse_module(text);
    let listing = compile_and_check(&module.functions[0], &Settings::new(Algorithm::Stack, 3))
        .printer()
        .listing();
    listing.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

#[test]
fn prints_spill_code_in_tac() {
    let expected = [
        "live-in: M[sc0] # a",
        "L:",
        "r0 = M[sc0] # inserted for a",
        "r0 := r0 - 1 # a := a - 1",
        "M[sc0] = r0 # inserted for a",
        "goto L",
    ];
    assert_eq!(render_stack_listing("L: a := a - 1\ngoto L"), expected);
}

#[test]
fn prints_spill_code_in_iloc() {
    let expected = [
        "loadI 7 => r0 // loadI 7 => r5",
        "storeAI r0 => rarp, @sc0 // inserted for r5",
        "loadAI rarp, @sc0 => r0 // inserted for r5",
        "write r0 // write r5",
        "halt",
    ];
    assert_eq!(render_stack_listing("loadI 7 => r5\nwrite r5"), expected);
}

#[test]
fn prints_spill_code_in_bril() {
    let expected = [
        "@f([sc0]: int): int { # n",
        ".only:",
        "r0 = load sc0; # inserted for n",
        "ret r0; # ret n;",
        "}",
    ];
    assert_eq!(render_stack_listing("@f(n: int): int { .only: ret n; }"), expected);
}

#[test]
fn prints_spill_code_in_llvm() {
    let expected = [
        "define i8 @f(i8 [sc0]) { ; %n",
        "0:",
        "r0 = reload [sc0] ; inserted for %n",
        "ret i8 r0 ; ret i8 %n",
        "}",
    ];
    assert_eq!(render_stack_listing("define i8 @f(i8 %n) #0 {\n ret i8 %n\n}"), expected);
}

#[test]
fn split_fallthrough_edge_prints_explicit_jump() {
    let module = parse_module("A: if x goto C\nB: x = 1\nC: goto B");
    let function = &module.functions[0];
    let mut compiled = compile_and_check(function, &Settings::default());
    let jump = find_inst(function, "if x");
    let register = compiled.allocation.operands[function.inst(jump).use_indexes().start].unwrap();
    assert!(matches!(register, Location::Register(_)));
    let edge_move = Move { from: MoveSource::Location(register), to: register, value: None };
    let fallthrough_edge = function.outgoing_edges(function.get_inst_block(jump)).nth(1).unwrap();
    compiled.allocation.edge_moves = regscope::support::lists::EntityLists::from_pairs(
        function.edges().len(),
        [(fallthrough_edge, edge_move)].into_iter(),
    );
    assert!(compiled.printer().format_inst(jump).ends_with("goto C else goto A->B"));
    assert!(compiled.printer().listing().ends_with("    goto B\n"));
}
