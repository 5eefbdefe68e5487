//! One test for each rule of the IR verifier.

use regscope::ir::{Function, FunctionBuilder, OperandConstraint, Stage, Value, verify_function};
use regscope::support::Span;
use regscope::target::{Bank, Register};

use crate::common::describe_aliased_machine;
use crate::verify::notation::parse_machine_function;

/// `lines` are in the checker tests' notation, separated by `;`.
fn build_function(lines: &str) -> Function {
    let machine = describe_aliased_machine().build_machine();
    parse_machine_function(&machine, &format!("@start;{lines}").replace(';', "\n"))
}

#[track_caller]
fn assert_invalid(function: &Function, stage: Stage, problem: &str) {
    let message = verify_function(function, stage).unwrap_err().message;
    assert_eq!(message, format!("invalid IR in $f: {problem}"));
}

#[track_caller]
fn assert_rejects(lines: &str, problem: &str) {
    assert_invalid(&build_function(lines), Stage::Source, problem);
}

/// A valid function whose operands 1 and 2 are the use and the def of line 3.
fn build_valid_function() -> Function {
    build_function("entry => %a:rax; op %a:rax => %b:rax; jump")
}

#[test]
fn accepts_undefined_use_and_unreachable_block() {
    let function = build_function("entry; jump %a:rax; @unreachable; jump");
    assert_eq!(verify_function(&function, Stage::Source), Ok(()));
}

#[test]
fn rejects_function_without_blocks() {
    let function = FunctionBuilder::new("$f").finish(Span::default(), 0);
    assert_invalid(&function, Stage::Source, "there is no block");
}

#[test]
fn rejects_undeclared_value() {
    let mut function = build_valid_function();
    function.operand_mut(1).value = Value::from_u32(7);
    assert_invalid(&function, Stage::Source, "an operand is the undeclared v7");
}

#[test]
fn rejects_machine_features_without_machine() {
    for (lines, problem) in [
        ("entry => %M:k0; jump", "v0 is in bank 2, which the machine does not have"),
        (
            "entry; call clobbers:rax; jump",
            "inst1 has a clobber mask that is not of the function's machine",
        ),
    ] {
        let mut function = build_function(lines);
        function.machine = None;
        assert_invalid(&function, Stage::Source, problem);
    }
}

#[test]
fn rejects_precolor_of_another_bank() {
    let mut function = build_valid_function();
    function.set_pin(Value::from_u32(0), Register::new(Bank::FLOAT, 0));
    assert_invalid(
        &function,
        Stage::Source,
        "v0 is precolored with a register that is not in its bank",
    );
}

#[test]
fn allows_lowered_constraints_only_after_lowering() {
    let mut function = build_valid_function();
    function.operand_mut(1).constraint = OperandConstraint::Reused { def: 0 };
    assert_eq!(verify_function(&function, Stage::Constrained), Ok(()));
    assert_invalid(&function, Stage::Source, "inst1 has lowered constraints in a source function");
    assert_eq!(verify_function(&function, Stage::Source).unwrap_err().span.line, 3);
}

#[test]
fn rejects_reuse_by_missing_def() {
    let mut function = build_valid_function();
    function.operand_mut(1).constraint = OperandConstraint::Reused { def: 1 };
    assert_invalid(&function, Stage::Constrained, "inst1 reuses v0 for the missing def 1");
}

#[test]
fn rejects_late_fixed_operand() {
    let mut function = build_valid_function();
    function.operand_mut(1).constraint = OperandConstraint::Fixed(Register::new(Bank::INTEGER, 0));
    function.operand_mut(1).late = true;
    assert_invalid(&function, Stage::Constrained, "inst1 has v0 both fixed and late");
}

#[test]
fn rejects_empty_block() {
    assert_rejects("entry; jump @next; @next", "block1 has no instructions");
}

#[test]
fn rejects_block_without_terminator() {
    assert_rejects("entry; op", "block0 does not end with a terminator");
}

#[test]
fn rejects_terminator_inside_block() {
    assert_rejects("entry; jump; jump", "inst1 is a terminator in the middle of its block");
}

#[test]
fn rejects_terminator_with_defs() {
    assert_rejects("entry; jump => %a:rax", "inst1 is a terminator, but has defs");
}

#[test]
fn rejects_fall_through_past_next_block() {
    assert_rejects(
        "entry; fall @far; @near; jump; @far; jump",
        "block0 falls through, but its only successor is not the next block",
    );
}

#[test]
fn rejects_edge_to_entry_block() {
    assert_rejects("entry; jump @start", "block0 is the entry block, but has a predecessor");
}

#[test]
fn rejects_missing_entry() {
    assert_rejects("op; jump", "inst0 is first, but is not the entry");
}

#[test]
fn rejects_second_entry() {
    assert_rejects("entry; entry; jump", "inst1 is a second entry");
}

#[test]
fn rejects_entry_with_uses() {
    assert_rejects("entry %a:rax; jump", "inst0 is the entry, but has uses");
}

#[test]
fn rejects_phi_in_instruction_list() {
    assert_rejects("entry; listed-phi; jump", "inst1 is a phi in an instruction list");
}

#[test]
fn rejects_copy_without_source() {
    assert_rejects("entry; copy => %a:rax; jump", "inst1 is a copy without a source and one def");
}

#[test]
fn rejects_empty_value() {
    assert_rejects("entry => %Z:rax; jump", "v0 has a size of 0 bytes");
}

#[test]
fn rejects_base_that_is_not_a_pointer() {
    assert_rejects(
        "base %p %a; entry; jump",
        "v0 has the base v1, but they are not both managed pointers",
    );
}

#[test]
fn rejects_keep_alive_def() {
    assert_rejects("entry => %a; jump", "inst0 has a def of v0 with a constraint for uses");
}

#[test]
fn rejects_tied_use_without_tied_def() {
    assert_rejects(
        "entry; op %a=rax => %a!rax; jump",
        "inst1 has a tied use of v0, but no tied def",
    );
}

#[test]
fn rejects_placeholder_of_missing_operand() {
    assert_rejects(
        "entry; op %a:rax template:{use1}; jump",
        "inst1 has an invalid placeholder in the template `{use1}`",
    );
}

#[test]
fn rejects_placeholder_of_missing_target() {
    assert_rejects(
        "entry; jump template:{to0}",
        "inst1 has an invalid placeholder in the template `{to0}`",
    );
}

#[test]
fn rejects_malformed_template() {
    assert_rejects(
        "entry; jump template:{",
        "inst1 has an invalid placeholder in the template `{`",
    );
}

#[test]
fn rejects_annotation_of_missing_operand() {
    assert_rejects(
        "entry; op early:def0; jump",
        "inst1 annotates def 0, which is missing or only kept alive",
    );
}

#[test]
fn rejects_annotation_of_keep_alive_use() {
    assert_rejects(
        "entry; jump %a class:use0:any",
        "inst1 annotates use 0, which is missing or only kept alive",
    );
}

#[test]
fn rejects_class_of_another_bank() {
    assert_rejects(
        "entry; jump %X:q0 class:use0:any",
        "inst1 restricts use 0 to a class that is not of its bank",
    );
}

#[test]
fn rejects_sub_register_outside_value() {
    assert_rejects(
        "entry; jump %W:eax part:use0:2:6",
        "inst1 accesses a byte range that is empty or not within use 0",
    );
}

#[test]
fn rejects_sub_register_of_managed_pointer() {
    assert_rejects(
        "entry; jump %p:rax part:use0:0:4",
        "inst1 accesses part of use 0, which is a managed pointer",
    );
}

#[test]
fn rejects_reuse_across_banks() {
    assert_rejects(
        "entry; op %a:rax => %X:q0 reuse:def0:use0; jump",
        "inst1 reuses use 0 for def 0, which is of another bank",
    );
}

#[test]
fn rejects_use_in_two_reuses() {
    assert_rejects(
        "entry; op %a:rax => %b:rax %c:rbx reuse:def0:use0 reuse:def1:use0; jump",
        "inst1 has use 0 in two reuses",
    );
}

#[test]
fn rejects_clobber_mask_without_call() {
    assert_rejects("entry; op clobbers:rax; jump", "inst1 has a clobber mask, but is not a call");
}

#[test]
fn rejects_wrong_frequency_count() {
    assert_rejects(
        "frequencies 1 2; entry; jump",
        "the frequency count 2 is not the block count 1",
    );
}

#[test]
fn rejects_zero_frequency() {
    assert_rejects("frequencies 0; entry; jump", "block frequency 0 is not from 1 to 100000");
}
