//! Tests the checker on sub-registers, register groups, classes, reuses and clobber masks.

use super::check_example;
use super::notation::parse_machine_example;
use crate::common::describe_aliased_machine;

/// Returns the checker's error message for `lines`, which are separated by `;`.
fn check_lines(lines: &str) -> Result<(), String> {
    let machine = describe_aliased_machine().build_machine();
    let example = parse_machine_example(&machine, &format!("@start;{lines}").replace(';', "\n"));
    regscope::ir::verify_function(&example.function, regscope::ir::Stage::Source).unwrap();
    check_example(&example).map(drop).map_err(|error| error.message)
}

/// Asserts that `lines` is valid, and fails with `message` once `old` is replaced by `new`.
#[track_caller]
fn assert_rejects(lines: &str, [old, new]: [&str; 2], message: &str) {
    assert_eq!(check_lines(lines), Ok(()));
    assert!(lines.contains(old), "{old}");
    assert_eq!(check_lines(&lines.replace(old, new)), Err(message.to_owned()));
}

#[test]
fn tracks_values_in_a_third_bank() {
    let lines = "entry => %M:k0; k1 <- k0; jump %M:k1";
    let message = "line 4 needs one of the mask registers for %M, but is given rax";
    assert_rejects(lines, ["%M:k1", "%M:rax"], message);
    let message = "the machine has no move from k0 to st0, as used at line 4";
    assert_rejects(lines, ["k1 <-", "st0 <-"], message);
}

#[test]
fn disjoint_sub_registers_hold_separate_values() {
    let lines = "entry => %Ba:al; op => %Bb:ah; jump %Ba:al %Bb:ah";
    assert_rejects(lines, ["%Bb:ah", "%Bb:eax"], "line 4 reads %Ba from al, but al holds %Bb");
    let lines = "entry => %sa:s1 %db:d1; jump %sa:s1 %db:d1";
    let message = "line 2 writes %db to d0 and %sa to s1, which overlap";
    assert_rejects(lines, ["d1", "d0"], message);
}

#[test]
fn sub_register_write_destroys_containing_value() {
    let lines = "entry => %a:rax; op => %B:bh; jump %a:rax";
    assert_rejects(
        lines,
        ["bh", "ah"],
        "line 4 reads %a from rax, but rax holds only 1 of its bytes",
    );
}

#[test]
fn sub_register_must_fit_its_value() {
    let lines = "entry => %W:eax; jump %W:eax";
    assert_rejects(lines, ["eax", "al"], "line 2 needs 4 bytes for %W, but is given al");
}

#[test]
fn narrow_move_clears_upper_bytes_only_if_described() {
    let lines = "entry => %a:rax; rbx <- rax; bl <- al; jump %a:rbx";
    let message = "line 5 reads %a from rbx, but rbx holds only 4 of its bytes";
    assert_rejects(lines, ["bl <- al", "ebx <- eax"], message);
    let message = "line 5 reads %a from rbx, but rbx holds other bytes of %a";
    assert_rejects(lines, ["bl <- al", "bl <- ah"], message);
}

#[test]
fn partial_read_needs_only_its_bytes() {
    let lines = "entry => %a:rax; bh <- ah; jump %a:rbx part:use0:1:2";
    assert_rejects(
        lines,
        ["<- ah", "<- al"],
        "line 4 reads %a from bh, but bh holds other bytes of %a",
    );
    let message = "line 4 has %a in rcx, but it has no sub-register for bytes 1..2";
    assert_rejects(lines, ["%a:rbx", "%a:rcx"], message);
    let lines = "entry => %a:rax; tmp0 <- rax; jump %a:tmp0";
    assert_eq!(
        check_lines(lines),
        Err("line 4 needs 8 bytes for %a, but is given tmp0".to_owned())
    );
}

#[test]
fn sub_register_copy_aliases_source_bytes() {
    let lines = "entry => %a:rax; copy %a:rax => %B:bl part:use0:1:2; jump %B:ah";
    assert_rejects(
        lines,
        ["%B:ah", "%B:al"],
        "line 4 reads %B from al, but al holds other bytes of %B",
    );
}

#[test]
fn partial_write_preserves_other_bytes_and_invalidates_copies() {
    let lines = "entry => %a:rax; rbx <- rax; op => %a:rax part:def0:0:1; jump %a:rax";
    let message = "line 5 reads %a from rbx, but rbx holds an outdated %a from line 2";
    assert_rejects(lines, ["jump %a:rax", "jump %a:rbx"], message);
    let message = "line 5 reads %a from rax, but rax holds only 4 of its bytes";
    assert_rejects(lines, ["0:0:1", "0:0:4"], message);
    let message = "line 5 reads %a from rax, but rax holds only 1 of its bytes";
    assert_rejects(lines, ["rbx <- rax", "op => %B:ah"], message);
}

#[test]
fn join_preserves_only_bytes_at_equal_offsets() {
    let lines = "entry => %a:rax; jump @left @right; @left; bl <- al; jump @end; \
        @right; bl <- al; fall @end; @end; jump %a:rbx part:use0:0:1";
    let message = "line 11 reads %a from bl, but on one path bl holds an outdated %a from line 2";
    assert_rejects(lines, ["al; fall", "ah; fall"], message);
}

#[test]
fn rejects_loop_that_changes_sub_register_offset() {
    let lines = "entry => %a:rax; bl <- al; fall @loop; @loop; op %a:rbx part:use0:0:1; \
        bl <- al; jump @loop";
    let message = "line 6 reads %a from bl, but after a jump back to @loop, \
        bl holds an outdated %a from line 2";
    assert_rejects(lines, ["al; jump", "ah; jump"], message);
}

#[test]
fn group_is_moved_member_by_member() {
    let lines = "entry => %Q:q0_q1; q2 <- q1; q1 <- q0; jump %Q:q1_q2";
    let message = "line 5 reads %Q from q1_q2, but q1_q2 holds only 16 of its bytes";
    assert_rejects(lines, ["q2 <- q1; q1 <- q0", "q1 <- q0; q2 <- q1"], message);
    assert_rejects(lines, ["%Q:q1_q2", "%Q:q1"], "line 5 needs 32 bytes for %Q, but is given q1");
}

#[test]
fn group_is_built_from_partial_writes() {
    let lines =
        "entry; op => %Q:q2_q3 part:def0:0:16; op => %Q:q2_q3 part:def0:16:32; jump %Q:q2_q3";
    let message = "line 5 reads %Q from q2_q3, but q2_q3 holds nothing: some path never writes it";
    assert_rejects(lines, ["q2_q3 part:def0:0:16", "q0_q1 part:def0:0:16"], message);
}

#[test]
fn clobber_of_one_member_destroys_a_group() {
    let lines = "entry => %Q:q1_q2; call clobbers:q0; jump %Q:q1_q2";
    let message = "line 4 reads %Q from q1_q2, but q1_q2 holds only 16 of its bytes";
    assert_rejects(lines, ["clobbers:q0", "clobbers:q2"], message);
}

#[test]
fn operand_must_be_in_its_class() {
    let lines = "entry => %a:rcx; op %a:rcx => %B:bh class:use0:cd class:def0:byte; jump";
    let message = "line 3 has %a in rsi, but that register is not in class `cd`";
    assert_rejects(lines, ["rcx", "rsi"], message);
    let message = "line 3 has %B in rbx, but that register is not in class `byte`";
    assert_rejects(lines, ["bh", "rbx"], message);
}

#[test]
fn any_def_may_reuse_any_use() {
    let lines = "entry => %a:rax %b:rbx; \
        op %a:rax %b:rbx => %c:rbx %e:rax reuse:def0:use1 reuse:def1:use0; jump";
    let message = "line 3 has %e in rcx, but it is written over %a in rax";
    assert_rejects(lines, ["%e:rax", "%e:rcx"], message);
}

#[test]
fn early_clobber_conflicts_with_aliases() {
    let lines = "entry => %B:bh; op %B:bh => %W:eax early:def0; jump";
    assert_rejects(lines, ["bh", "ah"], "line 3 has %B in ah, but %W is written there early");
}

#[test]
fn fixed_register_applies_to_calls() {
    let lines = "entry => %W:eax; call %W:eax fixed:use0:eax; jump";
    let message = "line 3 has %W in ebx, but its constraint has it in eax";
    assert_rejects(lines, ["%W:eax", "%W:ebx"], message);
}

#[test]
fn each_call_has_its_own_clobber_mask() {
    let lines = "entry => %a:rcx %X:q1; call clobbers:rax; call clobbers:rbx truncates:q0; \
        jump %a:rcx %X:q1";
    let message = "line 5 reads %a from rcx, but rcx holds whatever the call on line 4 left there";
    assert_rejects(lines, ["clobbers:rbx", "clobbers:rcx"], message);
    let message = "line 5 reads %a from rcx, but rcx holds whatever the call on line 3 left there";
    assert_rejects(lines, ["clobbers:rax", ""], message);
    let message =
        "line 5 reads %X from q1, but q1 holds only 8 of its bytes, the rest lost in a small slot";
    assert_rejects(lines, ["truncates:q0", "truncates:q1"], message);
}
