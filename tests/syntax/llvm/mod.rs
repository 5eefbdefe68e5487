//! The reader of LLVM IR.

mod abi;
mod control;
mod lowering;

use std::collections::HashSet;

use regscope::allocation::listing::format_source_listing;
use regscope::ir::{Function, Inst, InstKind, OperandConstraint, PhiInput, ValueType};
use regscope::pipeline::{Algorithm, Compiled, Settings};
use regscope::syntax;
use regscope::target::Target;

use crate::common::{
    Sample, compile_and_check, get_llvm_corpus_directory, load_samples_from, parse_first_function,
    parse_function, parse_module,
};
use crate::syntax::samples::{assert_valid_spans, compute_line_starts};
use crate::syntax::{assert_error, collect_errors, find_inst, get_operand_names};

const TYPED_POINTERS: &str = include_str!("../../programs/llvm/typed-pointers.ll");
const OPAQUE_POINTERS: &str = include_str!("../../programs/llvm/opaque-pointers.ll");

fn format_value_types(function: &Function) -> String {
    let format_value =
        |value| format!("{}:{}", function.value_name(value), function.value_type(value).letter());
    function.values().map(format_value).collect::<Vec<_>>().join(" ")
}

/// A function of `%a` and `%p` whose body starts on line 2.
fn wrap_in_function(lines: &str) -> String {
    format!("define void @f(i32 %a, ptr addrspace(1) %p) {{\n{lines}\n}}\n")
}

/// Allocates and checks `text` under each algorithm and target, with few registers and with many.
fn allocate_with_all_settings(text: &str, inspect: impl Fn(&Compiled)) {
    let function = parse_first_function(text);
    for algorithm in Algorithm::ALL {
        for target in Target::ALL {
            for registers in [3, 8] {
                let settings = Settings::new(algorithm, registers).with_target(target);
                inspect(&compile_and_check(&function, &settings.with_registers(registers)));
            }
        }
    }
}

/// The listing has no comments, and `; ` between its lines.
#[track_caller]
fn assert_listing_contains(text: &str, target: Target, substrings: &[&str]) {
    let function = parse_first_function(text);
    let compiled = compile_and_check(&function, &Settings::default().with_target(target));
    let listing = compiled.printer().listing();
    let lines = listing.lines().map(|line| line.split(';').next().unwrap().trim());
    let code = Vec::from_iter(lines.filter(|line| !line.is_empty())).join("; ");
    for substring in substrings {
        assert!(code.contains(substring), "no `{substring}` in\n{code}");
    }
}

#[test]
fn maps_llvm_types_to_value_types() {
    assert_eq!(
        format_value_types(&parse_function(TYPED_POINTERS, "@member")),
        "%0:l %1#0:w %1#1:w %1#2:d %1#3:w %1#4:d %3:l %4:d %5:d %6:d"
    );
    assert_eq!(
        format_value_types(&parse_function(OPAQUE_POINTERS, "@kinds")),
        "%big#0:l %big#1:l %p:l %i:l %v:x %long:x %less:x %picked:x %lane:s %whole:l %checked#0:l \
         %checked#1:w %sum:l %old:l %swap#0:l %swap#1:w %cell:l %asm:l %wide#0:l %wide#1:l \
         %product#0:l %product#1:l"
    );
}

#[test]
fn distinguishes_type_from_value_with_same_name() {
    let function = parse_function(TYPED_POINTERS, "@member");
    let template = function.template(function.inst(find_inst(&function, "getelementptr")));
    assert_eq!(template, "{def0} = getelementptr inbounds %0, %0* {use0}, i64 0, i32 1");
}

#[test]
fn cases_with_one_target_share_an_edge() {
    let function = parse_function(TYPED_POINTERS, "@dispatch");
    let targets: Vec<_> =
        function.successors(function.entry_block()).map(|to| function.block_name(to)).collect();
    assert_eq!(targets, ["%jump", "%odd#body", "%\"even case\"#body"]);
    assert!(
        function.format_inst(find_inst(&function, "switch")).ends_with("i32 3, label %odd#body ]")
    );
}

#[test]
fn phi_accepts_constant_expressions() {
    let function = parse_function(TYPED_POINTERS, "@dispatch");
    let edge = function.outgoing_edges(function.entry_block()).nth(1).unwrap();
    let Some((_, PhiInput::Constant(constant))) = function.edge_copies(edge).next() else {
        panic!()
    };
    let expected = "getelementptr inbounds ([6 x i8], [6 x i8]* @text, i64 0, i64 2)";
    assert_eq!(function.constant_text(constant), expected);
}

#[test]
fn only_instructions_lowered_to_calls_clobber_registers() {
    let (function, opaque_function) =
        (parse_function(TYPED_POINTERS, "@dispatch"), parse_function(OPAQUE_POINTERS, "@kinds"));
    let inst_kinds = ["@printf", "memcpy", "%next(", "ctpop"]
        .map(|substring| function.inst(find_inst(&function, substring)).kind);
    assert_eq!(inst_kinds, [InstKind::Call, InstKind::Call, InstKind::Call, InstKind::Plain]);
    assert_eq!(
        get_operand_names(&function, function.uses(find_inst(&function, "%next("))),
        ["%next", "%bits"]
    );
    let asm = find_inst(&opaque_function, "sideeffect");
    assert_eq!(
        (
            opaque_function.inst(asm).kind,
            get_operand_names(&opaque_function, opaque_function.uses(asm))
        ),
        (InstKind::Plain, vec!["%cell"])
    );
    assert!(opaque_function.format_inst(asm).contains("\"mov {$1, $0|$0, $1} # %i\""));
}

#[test]
fn invoke_lowers_to_call_and_jump() {
    let function = parse_function(OPAQUE_POINTERS, "@guarded");
    let (call, jump) =
        (find_inst(&function, "invoke"), function.terminator(function.entry_block()));
    assert_eq!(
        (function.inst(call).kind, get_operand_names(&function, function.defs(call))),
        (InstKind::Call, vec!["%y"])
    );
    assert_eq!(
        &OPAQUE_POINTERS[function.inst(jump).span.bytes()],
        "to label %done unwind label %handler"
    );
    assert_eq!(function.successors(function.entry_block()).len(), 2);
}

#[test]
fn tokens_and_empty_aggregates_take_no_storage() {
    let lines =
        "%t = call token @g()\n%e = call {} @h(token %t, i32 %a)\ncall void @k({} %e)\nret void";
    assert_eq!(format_value_types(&parse_function(&wrap_in_function(lines), "@f")), "%a:w %p:p");
}

#[test]
fn operands_past_the_third_may_stay_in_memory() {
    let function = parse_function(OPAQUE_POINTERS, "@kinds");
    let constraints: Vec<_> = function
        .uses(find_inst(&function, "%cell ="))
        .iter()
        .map(|operand| operand.constraint)
        .collect();
    assert_eq!(
        constraints,
        [
            OperandConstraint::Register,
            OperandConstraint::Register,
            OperandConstraint::Anywhere,
            OperandConstraint::Anywhere
        ]
    );
}

#[test]
fn address_space_one_is_managed() {
    let function = parse_function(TYPED_POINTERS, "@walk");
    assert!(
        function.values().take(3).all(|value| function.value_type(value) == ValueType::Pointer)
    );
    let inst_kinds = ["getelementptr", "bitcast"]
        .map(|substring| function.inst(find_inst(&function, substring)).kind);
    assert_eq!(inst_kinds, [InstKind::DerivePointer, InstKind::Copy]);
}

#[test]
fn ignores_debug_information() {
    let plain = wrap_in_function("%b = add i32 %a, 1\nret void");
    let debug = wrap_in_function(
        "%b = add i32 %a, 1, !dbg !7\n\
         call void @llvm.dbg.value(metadata i32 %a, metadata !1, metadata !DIExpression()), !dbg !7\n\
         #dbg_value(!DIArgList(i32 %a, i32 %b), !1, !DIExpression(DW_OP_plus), !7)\n\
         ret void, !dbg !8, !annotation !{!\"x\"}",
    );
    let [plain, debug] =
        [plain, debug].map(|text| format_source_listing(&parse_function(&text, "@f")));
    assert_eq!(plain, debug);
}

#[test]
fn numbers_unnamed_values_and_blocks() {
    let text = "define i32 @f(i32, i32) { br label %3\n add i32 %0, %1\n ret i32 %\"x\"\n}";
    assert!(collect_errors(text)[0].contains("`%x` is never assigned"));
    let function = parse_function(&text.replace("%\"x\"", "%4"), "@f");
    assert_eq!(
        function.blocks().map(|block| function.block_name(block)).collect::<Vec<_>>(),
        ["%2", "%3"]
    );
    assert_eq!(format_value_types(&function), "%0:w %1:w %4:w");
}

#[test]
fn accepts_undeclared_named_types() {
    let function = parse_function(&wrap_in_function("%s = alloca %struct.gone\nret void"), "@f");
    assert_eq!(function.uses(find_inst(&function, "alloca")), []);
}

#[test]
fn parse_error_affects_only_its_function() {
    let text = format!(
        "{}define void @g() {{\n  ret void\n}}\n",
        wrap_in_function("%b = teleport i32 %a")
    );
    let module = syntax::read(&text).unwrap();
    let [unparsed_function] = module.unparsed.as_slice() else { panic!("{:?}", module.unparsed) };
    assert_eq!((&*unparsed_function.name, &*module.functions[0].name), ("@f", "@g"));
    assert_eq!(text[unparsed_function.span.bytes()].lines().count(), 3);
    assert_eq!(
        unparsed_function.diagnostics[0].message,
        "expected an instruction, found `teleport`"
    );
}

#[test]
fn reports_error_position_message_and_help() {
    let cases = [
        (
            "%b = lod i32, ptr null",
            "2:6: expected an instruction, found `lod`; did you mean `load`?",
        ),
        (
            "%sum = add i32 %a, %summ\nret void",
            "2:20: `%summ` is never assigned; did you mean `%sum`?",
        ),
        ("%b = add i32 %a", "2:14: expected `,` after `%a`; this instruction takes two operands"),
        (
            "%b = fneg double %a",
            "2:18: `%a` has another type here than on line 1; correct the type, or add a cast",
        ),
        (
            "%a = add i32 1, 2",
            "2:1: `%a` is assigned twice; give this value a name of its own, and join the two with a phi",
        ),
        (
            "store %a, ptr null\nret void",
            "2:7: `%a` stands where only a type or a constant can; put its type before it, like `i32 %x`",
        ),
        (
            "ret { i32 } { i32 %a }",
            "2:19: `%a` stands where only a type or a constant can; put its type before it, like `i32 %x`",
        ),
        ("br label %lop\nloop:\nret void", "2:10: there is no label `%lop`; did you mean `%loop`?"),
        (
            "fence acquire\nnext:\nret void",
            "2:7: expected a terminator after `acquire`; end the block with `br`, `ret`, `switch` or `unreachable`",
        ),
        (
            "br label %x\nx:\n%b = phi i32 [ 1, %0 ]\nbr label %x",
            "4:1: this phi has no entry for `%x`; add one: a phi needs a value for each predecessor of its block",
        ),
        (
            "br label %x\nx:\n%b = phi i32 [ 1, %x ]\nret void",
            "4:16: control never passes from `%x` to `%x`; remove this entry: a phi has one for each predecessor of its block",
        ),
        (
            "%d = getelementptr i8, ptr addrspace(1) %p, i64 8\n%e = select i1 true, ptr addrspace(1) %d, ptr addrspace(1) %p\nret void",
            "3:1: the base of a derived managed pointer cannot be followed through `select`; choose with a branch and a phi",
        ),
    ];
    for (lines, expected) in cases {
        assert_error(&wrap_in_function(lines), expected);
    }
    assert_error(
        "%b = add i32 1, 2\nret i32 %b\n",
        "1:1: expected `define` or a declaration, found `%b`; code belongs between `define … {` and its `}`",
    );
    assert_error(
        "define void @f() {\n ret void",
        "2:6: expected `}` after `void`; close the function",
    );
}

#[test]
fn limits_nesting_in_types_but_not_constants() {
    let build_nested_text = |open: &str, innermost_text, close: &str| {
        open.repeat(50_000) + innermost_text + &close.repeat(50_000)
    };
    let ty =
        wrap_in_function(&format!("%b = alloca {}\nret void", build_nested_text("{ ", "i8", " }")));
    assert!(collect_errors(&ty)[0].contains("this type nests deeper than the limit of 100"));
    parse_module(&wrap_in_function(&format!(
        "ret i8 {}",
        build_nested_text("add (i8 1, i8 ", "1", ")")
    )));
}

/// Formats `inst` with `%x` for `%x#0:%x#1` and for `%x#body`.
fn format_inst_with_source_names(function: &Function, inst: Inst) -> String {
    let write_name = |name: &str, output: &mut String| match name.rsplit_once('#') {
        Some((name, "0" | "body")) => output.push_str(name),
        Some(_) if output.ends_with(':') => _ = output.pop(),
        _ => output.push_str(name),
    };
    let mut output = String::new();
    function.print_instruction(
        function.inst(inst),
        function.get_inst_block(inst),
        &mut output,
        |index, output| write_name(function.value_name(function.operands()[index].value), output),
        |edge, output| write_name(function.block_name(function.edge(edge).to), output),
    );
    output
}

/// Asserts that each instruction prints as its source text, and that its template contains no
/// value name, which would mean that the parser missed an operand.
fn assert_instructions_round_trip(function: &Function, text: &str, types: &HashSet<&str>) {
    let values: HashSet<_> = function.values().map(|value| function.value_name(value)).collect();
    let normalize = |code: &str| code.replace('"', "").split_whitespace().collect::<String>();
    for inst in function.insts().filter(|&inst| !function.inst(inst).kind.is_pseudo()) {
        let source = &text[function.inst(inst).span.bytes()];
        let rewritten_opcodes = ["extractvalue ", "insertvalue ", "resume "];
        if rewritten_opcodes.iter().any(|opcode| source.contains(opcode)) {
            continue;
        }
        let (expected, actual) =
            (normalize(source), normalize(&format_inst_with_source_names(function, inst)));
        let suffix = expected.strip_prefix(&actual).unwrap_or_else(|| panic!("{source}"));
        assert!(suffix.is_empty() || suffix.starts_with(",!"), "{source}");
        let template = function.template(function.inst(inst));
        let unquoted_parts = template.split('"').step_by(2);
        let mut words =
            unquoted_parts.flat_map(|substring| substring.split([' ', ',', '(', ')', '[', ']']));
        let has_value_name = words.any(|word| values.contains(word) && !types.contains(word));
        assert!(!has_value_name, "{source}");
    }
}

fn assert_fully_parsed(Sample { name, text }: &Sample) -> Vec<Function> {
    let functions = parse_module(text).functions;
    assert_eq!(functions.len(), text.matches("\ndefine ").count(), "{name}");
    let types = text.lines().filter_map(|line| Some(line.split_once(" = type ")?.0)).collect();
    let line_starts = compute_line_starts(text);
    for function in &functions {
        assert_valid_spans(function, text, &line_starts);
        assert_instructions_round_trip(function, text, &types);
    }
    functions
}

#[test]
fn samples_parse_fully() {
    let samples =
        crate::syntax::samples::SAMPLES.iter().filter(|sample| sample.name.ends_with(".ll"));
    assert_eq!(samples.flat_map(assert_fully_parsed).count(), 6);
}

#[test]
#[ignore = "needs the LLVM corpus"]
fn llvm_corpus_parses_fully_and_allocates() {
    let samples = load_samples_from(&get_llvm_corpus_directory());
    for sample in &samples {
        let functions = assert_fully_parsed(sample);
        for (function, registers) in
            functions.iter().flat_map(|function| [(function, 3), (function, 14)])
        {
            for target in Target::ALL {
                let settings = Settings::new(Algorithm::LinearScan, registers).with_target(target);
                compile_and_check(function, &settings.with_registers(registers));
            }
        }
        println!("{}: {} functions", sample.name, functions.len());
    }
}
