//! Parsing of valid input, and print-parse round trips.

use regscope::generate;
use regscope::ir::semantics::{DataItem, Literal};
use regscope::ir::{InstKind, Module, OperandConstraint};
use regscope::syntax::qbe::write_module;

use crate::common::{load_qbe_corpus, load_regression_programs, parse_module};

pub const ALL_CONSTRUCTS: &str = include_str!("../../programs/whole-language.ssa");

/// Summarizes `module` without spans or symbol ids, which depend on the order of first occurrence.
fn summarize_module(module: &Module) -> Vec<String> {
    let types = module.semantics.aggregates.values();
    let mut lines: Vec<_> =
        types.map(|ty| format!("{:?}", (ty.bytes, ty.alignment, &ty.variants))).collect();
    for (function, semantics) in module.functions.iter().zip(&module.semantics.functions) {
        lines.push(format!("{semantics:?} {:?}", function.operands()));
        lines.extend(function.edges().map(|edge| format!("{:?}", function.edge(edge))));
        for instruction in function.insts().map(|inst| function.inst(inst)) {
            lines.push(format!("{:?} {}", instruction.kind, function.template(instruction)));
        }
    }
    lines
}

#[track_caller]
fn assert_round_trips(text: &str) {
    let original_module = parse_module(text);
    let printed_text = write_module(&original_module);
    let reparsed_module = parse_module(&printed_text);
    assert_eq!(write_module(&reparsed_module), printed_text);
    assert_eq!(
        summarize_module(&reparsed_module),
        summarize_module(&original_module),
        "{printed_text}"
    );
}

#[test]
fn print_parse_round_trips() {
    assert_round_trips(ALL_CONSTRUCTS);
    load_regression_programs().iter().for_each(|sample| assert_round_trips(&sample.text));
    for seed in 0..100 {
        assert_round_trips(&generate::generate_program(
            seed,
            generate::Options { size: 30, asm: true },
        ));
    }
}

#[test]
#[ignore = "needs the corpus"]
fn corpus_round_trips() {
    let corpus = load_qbe_corpus();
    corpus.iter().for_each(|sample| assert_round_trips(&sample.text));
    let functions: Vec<_> =
        corpus.iter().flat_map(|sample| parse_module(&sample.text).functions).collect();
    assert_eq!((corpus.len(), functions.len()), (76, 179));
}

#[test]
fn accepts_file_without_functions() {
    for text in ["", "\n\n", "# only a comment", "data $d = { }"] {
        assert!(parse_module(text).functions.is_empty());
    }
}

#[test]
fn types_use_c_layout() {
    let semantics = parse_module(ALL_CONSTRUCTS).semantics;
    let layouts: Vec<_> =
        semantics.aggregates.values().map(|ty| (ty.bytes, ty.alignment)).collect();
    assert_eq!(layouts, [(0, 1), (12, 4), (48, 16), (8, 8), (10, 4), (8, 8)]);
    let outer_fields = &semantics.aggregates.values().nth(2).unwrap().variants[0];
    assert_eq!(outer_fields.iter().map(|field| field.offset).collect::<Vec<_>>(), [0, 4, 16, 32]);
}

#[test]
fn parses_data_item_values() {
    let semantics = parse_module(ALL_CONSTRUCTS).semantics;
    let build_number =
        |bytes, bits| DataItem::Number { bytes, literal: Literal::Bits(bits), offset: 0 };
    let expected = [
        DataItem::Text(b"a\nAA".to_vec()),
        build_number(1, 0),
        DataItem::Zeros(3),
        build_number(2, u64::MAX),
        build_number(2, 2),
        build_number(4, 8f32.to_bits().into()),
        build_number(8, f64::NEG_INFINITY.to_bits()),
        DataItem::Number {
            bytes: 8,
            literal: Literal::Address(semantics.data[1].symbol),
            offset: 8,
        },
    ];
    assert_eq!(semantics.data[0].items, expected);
    assert_eq!(semantics.symbols[semantics.data[0].symbol], "$\"quoted name\"");
}

#[test]
fn omits_proofs_and_adds_va_snapshot() {
    let function = &parse_module(ALL_CONSTRUCTS).functions[0];
    let describe_value =
        |value| format!("{}:{}", function.value_name(value), function.value_type(value).letter());
    assert_eq!(
        function.values().map(describe_value).collect::<Vec<_>>().join(" "),
        "%e:l %byte:w %o:l hidden(va_snapshot):p %list:l %two:l %wide:x %t:l %r:w %n:l \
        %object:p %field:p %back:p %fresh:w"
    );
    let exit = function.insts().next_back().unwrap();
    let keep_alive = function.uses(exit)[0];
    assert_eq!(
        (Some(keep_alive.value), keep_alive.constraint),
        (function.va_snapshot, OperandConstraint::KeepAlive)
    );
}

#[test]
fn assigns_inst_kinds_and_operand_constraints() {
    use OperandConstraint::{Anywhere, Register, Tied};
    let cases: [(_, _, &[_]); 8] = [
        ("%r =l add %n, %n", InstKind::Plain, &[Register; 3]),
        ("%r =l copy %n", InstKind::Copy, &[Register; 2]),
        ("%r =l copy 5", InstKind::Plain, &[Register]),
        ("%r =p sub %o, %n", InstKind::DerivePointer, &[Register; 3]),
        ("%r =p new %n", InstKind::Allocate, &[Anywhere, Register]),
        ("%r =l call %n(p %o, w 1)", InstKind::Call, &[Anywhere; 3]),
        ("safepoint", InstKind::Safepoint, &[]),
        ("asm \"\" use(%n, %o) def(l %n)", InstKind::Plain, &[Tied, Register, Tied]),
    ];
    for (line, kind, constraints) in cases {
        let module = parse_module(&format!("function $f(l %n, p %o) {{\n@start\n{line}\nret\n}}"));
        let function = &module.functions[0];
        let inst = function.insts().nth(1).unwrap();
        let operands = function.uses(inst).iter().chain(function.defs(inst));
        assert_eq!(function.inst(inst).kind, kind, "{line}");
        assert_eq!(
            operands.map(|operand| operand.constraint).collect::<Vec<_>>(),
            constraints,
            "{line}"
        );
    }
}

#[test]
fn manual_examples_round_trip() {
    let manual = include_str!("../../../docs/language.md");
    let examples: Vec<_> = manual.split("```qbe\n").skip(1).collect();
    assert!(!examples.is_empty());
    for example in examples {
        assert_round_trips(example.split("```").next().unwrap());
    }
}
