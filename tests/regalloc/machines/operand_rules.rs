//! Every allocator satisfies classes, reuses and clobber masks, and the pipeline rejects aliases.

use regscope::allocation::Location;
use regscope::ir::{Block, Function};
use regscope::pipeline::{Algorithm, Compiled, Settings, compile};

use crate::common::{compile_and_check, describe_aliased_machine};
use crate::verify::notation::parse_machine_function;

/// `lines` are in the checker tests' notation, separated by `;`. `%a!` is an operand that needs a
/// register.
fn build_function(lines: &str) -> Function {
    let machine = describe_aliased_machine().build_machine();
    let text = format!("@start;{lines}").replace(';', "\n").replace('!', "!rax");
    parse_machine_function(&machine, &text)
}

fn allocate_with_each_algorithm(function: &Function) -> impl Iterator<Item = Compiled<'_>> {
    let settings = Algorithm::ALL.into_iter().map(|algorithm| Settings::new(algorithm, 3));
    settings.map(|settings| compile_and_check(function, &settings))
}

/// The locations of the uses and then the defs on `line`.
fn format_operands(compiled: &Compiled, line: u32) -> Vec<String> {
    let function = &compiled.function;
    let mut instructions = function.insts().map(|inst| function.inst(inst));
    let instruction = instructions.rfind(|instruction| instruction.span.line == line).unwrap();
    let indexes = instruction.use_indexes().start..instruction.def_indexes().end;
    let format = |location: &Option<Location>| compiled.printer().location_name(location.unwrap());
    compiled.allocation.operands[indexes].iter().map(format).collect()
}

#[track_caller]
fn assert_rejected(lines: &str, line: u32, message: &str) {
    let function = build_function(lines);
    for algorithm in Algorithm::ALL {
        let error = compile(&function, &Settings::new(algorithm, 3)).unwrap_err();
        assert_eq!((error.span.line, error.message.as_str()), (line, message));
    }
}

#[test]
fn allocates_values_of_a_third_bank() {
    let function =
        build_function("entry; op => %Ma!; op => %Mb!; op => %Mc!; call; op %Ma! %Mb!; jump %Mc!");
    for compiled in allocate_with_each_algorithm(&function) {
        let mut registers = format_operands(&compiled, 7);
        registers.sort();
        assert_eq!(registers, ["k0", "k1"]);
    }
}

#[test]
fn satisfies_nested_classes() {
    let function = build_function(
        "entry => %a! %b!; op %a! %b! => %X! class:use0:cd class:use1:d class:def0:high-vector; \
         jump %a! %X!",
    );
    for compiled in allocate_with_each_algorithm(&function) {
        assert_eq!(format_operands(&compiled, 3), ["rcx", "rdx", "q2"]);
    }
}

#[test]
fn full_bank_class_does_not_change_allocation() {
    let unrestricted_function = build_function("entry => %a!; op %a! => %b!; jump %a! %b!");
    let function =
        build_function("entry => %a!; op %a! => %b! class:def0:any; jump %a! %b! class:use0:any");
    let expected = allocate_with_each_algorithm(&unrestricted_function);
    for (actual, expected) in allocate_with_each_algorithm(&function).zip(expected) {
        assert_eq!(actual.allocation, expected.allocation);
    }
}

#[test]
fn satisfies_crossed_reuses_of_live_values() {
    let function = build_function(
        "entry => %a! %b!; op %a! %b! => %c! %e! reuse:def0:use1 reuse:def1:use0 class:def1:d; \
         jump %a! %b! %c! %e!",
    );
    for compiled in allocate_with_each_algorithm(&function) {
        let registers = format_operands(&compiled, 3);
        assert_eq!([&registers[0], &registers[3]], ["rdx", "rdx"]);
        assert_eq!(registers[1], registers[2]);
    }
}

#[test]
fn coloring_keeps_value_in_register_that_the_mask_preserves() {
    let function = build_function("entry => %a!; call clobbers:rax,rbx,rcx,rsi; jump %a!");
    let compiled = compile_and_check(&function, &Settings::new(Algorithm::Irc, 3));
    assert_eq!(format_operands(&compiled, 4), ["rdx"]);
    assert_eq!(compiled.stats().stores, 0);
}

#[test]
fn rejects_unsatisfiable_classes() {
    let lines = "entry => %a! %b!; op %a! %b! class:use0:d class:use1:d; jump";
    assert_rejected(lines, 3, "no register of class `d` is available for %b");
}

#[test]
fn rejects_unsupported_features_by_name() {
    for (instruction, error_prefix, feature) in [
        ("op %a! part:use0:0:1", "`op`", "sub-registers"),
        ("op %a! fixed:use0:eax", "`op`", "sub-registers"),
        ("op => %B! class:def0:byte", "`op`", "sub-registers"),
        ("op => %X! class:def0:pair", "`op`", "register groups"),
        ("op => %Q!", "%Q", "register groups"),
        (
            "call %a! => %b! reuse:def0:use0",
            "`call`",
            "a reused operand on this kind of instruction",
        ),
        (
            "op %a! => %b! reuse:def0:use0 fixed:use0:rbx",
            "`op`",
            "a reuse of a fixed or tied operand",
        ),
        (
            "call %a! class:use0:cd",
            "`call`",
            "a restrictive register class on the entry, a call or a terminator",
        ),
        (
            "call %a! fixed:use0:rbx",
            "`call`",
            "inline assembly constraints on the entry, a call, a return or arithmetic",
        ),
    ] {
        let message =
            format!("{error_prefix} needs {feature}, which the allocators do not support");
        assert_rejected(&format!("entry => %a!; {instruction}; jump"), 3, &message);
    }
}

#[test]
fn supplied_frequencies_decide_spills_but_not_statistics() {
    // One of the two masks must be spilled, and each is used in its own branch.
    let lines = "entry; op => %Ma!; op => %Mb!; op => %Mc!; op %Mc!; jump @left @right; \
        @left; op %Ma!; jump; @right; op %Mb!; jump";
    for algorithm in [Algorithm::LinearScan, Algorithm::ChaitinBriggs, Algorithm::Irc] {
        for (frequencies, expected) in [("100 99 1", "%Mb"), ("100 1 99", "%Ma")] {
            let function = build_function(&format!("frequencies {frequencies}; {lines}"));
            let compiled = compile_and_check(&function, &Settings::new(algorithm, 3));
            let frame = &compiled.allocation.frame;
            let spilled_values =
                function.values().filter(|&value| frame.spill_slot(value).is_some());
            let spilled_values =
                Vec::from_iter(spilled_values.map(|value| function.value_name(value)));
            assert_eq!(spilled_values, [expected], "{algorithm:?} with {frequencies}");
            assert_eq!(compiled.analysis.flow.weight(Block::from_u32(0)), 100);
            assert_eq!(compiled.stats().weighted_memory_ops, 2);
        }
    }
}
