//! Tests the checker on explicitly written allocations. Most tests start from a valid allocation
//! and apply edits that each make it invalid.

mod gc_maps;
mod large;
mod machine_code;
pub mod notation;

use cranelift_entity::EntityRef;
use notation::{AllocationFixture, parse_example};
use regscope::allocation::{Allocation, Location, Move, MoveSource, Slot};
use regscope::ir::{Bank, Constant, Edge, Inst};
use regscope::support::lists::EntityLists;
use regscope::target::Register;
use regscope::verify::{CheckError, CheckSummary, check};

fn check_example(example: &AllocationFixture) -> Result<CheckSummary, CheckError> {
    check(&example.function, &example.machine, &example.allocation)
}

#[track_caller]
fn assert_accepts(text: &str) -> CheckSummary {
    check_example(&parse_example(text)).unwrap_or_else(|error| panic!("{error}"))
}

/// Asserts that `text` is valid, and fails with `message` once `old` is replaced by `new`.
#[track_caller]
fn assert_rejects(text: &str, [old, new]: [&str; 2], message: &str) {
    assert_accepts(text);
    assert_eq!(text.matches(old).count(), 1, "{old}");
    assert_eq!(
        check_example(&parse_example(&text.replace(old, new))).unwrap_err().message,
        message
    );
}

#[track_caller]
fn assert_rejects_fault(text: &str, inject_fault: impl FnOnce(&mut Allocation), message: &str) {
    let mut example = parse_example(text);
    inject_fault(&mut example.allocation);
    assert_eq!(check_example(&example).unwrap_err().message, message);
}

const SPILL_EXAMPLE: &str = "
    @start
    entry => %a:r0 %b:r1
    sc0 <- r0
    sc1 <- r1
    call %b:r1 => %c:r1
    r0 <- sc0
    op %a!r0 %c!r1 %b:sc1 => %e!r2
    jump %e:r2";

#[test]
fn requires_spill_across_call() {
    assert_eq!(assert_accepts(SPILL_EXAMPLE), CheckSummary { reads: 5, safepoints: 1 });
    assert_rejects(SPILL_EXAMPLE, ["%c!r1", "%c!r0"], "line 7 reads %c from r0, but r0 holds %a");
    let clobber_error =
        "line 7 reads %a from r0, but r0 holds whatever the call on line 5 left there";
    assert_rejects(SPILL_EXAMPLE, ["r0 <- sc0", ""], clobber_error);
    let unwritten_error =
        "line 7 reads %a from r0, but r0 holds nothing: some path never writes it";
    assert_rejects(SPILL_EXAMPLE, ["sc0 <- r0", ""], unwritten_error);
}

#[test]
fn error_reports_value_location_and_line() {
    let example = parse_example(&SPILL_EXAMPLE.replace("%c!r1", "%c!r0"));
    let error = check_example(&example).unwrap_err();
    assert_eq!(example.function.value_name(error.value.unwrap()), "%c");
    assert_eq!(error.location, Some(Location::Register(Register::new(Bank::INTEGER, 0))));
    assert_eq!(error.span.line, 7);
}

#[test]
fn accepts_value_in_call_preserved_register() {
    let mut example = parse_example(&SPILL_EXAMPLE.replace("r0 <- sc0", ""));
    example.machine.call_clobbers.remove(Register::new(Bank::INTEGER, 0));
    check_example(&example).unwrap();
}

#[test]
fn rejects_violated_operand_constraints() {
    assert_rejects(
        SPILL_EXAMPLE,
        ["%a!r0", "%a!sc0"],
        "line 7 needs a register for %a, but is given sc0",
    );
    let bank_error = "line 7 needs one of the integer registers for %e, but is given f0";
    assert_rejects(SPILL_EXAMPLE, ["%e!r2", "%e!f0"], bank_error);
    assert_rejects(
        SPILL_EXAMPLE,
        ["%c:r1", "%c:tmp0"],
        "line 5 needs 8 bytes for %c, but is given tmp0",
    );
    assert_rejects(
        SPILL_EXAMPLE,
        ["%a:r0 %b:r1", "%a:r0 %b:r0"],
        "line 2 writes both %a and %b to r0",
    );
    let tied_text = "@start\n entry => %a:r0\n op %a=r0 => %b!r2 %a=r0\n jump";
    assert_rejects(
        tied_text,
        ["r2 %a=r0", "r2 %a=r1"],
        "line 3 reads %a from r0 but writes it to r1",
    );
}

#[test]
fn rejects_unsupported_moves() {
    let format_move_error =
        |from, to| format!("the machine has no move from {from} to {to}, as used at line 7");
    assert_rejects(SPILL_EXAMPLE, ["r0 <- sc0", "sc2 <- sc0"], &format_move_error("sc0", "sc2"));
    assert_rejects(SPILL_EXAMPLE, ["r0 <- sc0", "f0 <- r0"], &format_move_error("r0", "f0"));
    let fall_through = "@start\n entry => %a:r0\n jump @next\n on 0 r1 <- r0\n @next\n jump %a:r1";
    let no_jump = "@start has no jump that could lead to the moves on its edge";
    assert_rejects(fall_through, ["jump @next", "fall @next"], no_jump);
}

#[test]
fn redefinition_invalidates_only_redefined_value() {
    let text = "
        @start
        entry => %a:r0
        copy %a:r0 => %b:r0
        sc0 <- r0
        op %a:r0 => %a:r1
        op %a:r1 %b:r0 %b:sc0
        jump";
    assert_accepts(&text.replace("%b:r0 %b:sc0", "%b:sc0"));
    assert_rejects(text, ["op %a:r1", "op %a:sc0"], "line 6 reads %a from sc0, but sc0 holds %b");
    let without_copy = "@start\n entry => %a:r0\n op => %a:r1\n jump %a:r1";
    let outdated_error = "line 4 reads %a from r0, but r0 holds an outdated %a from line 2";
    assert_rejects(without_copy, ["jump %a:r1", "jump %a:r0"], outdated_error);
}

#[test]
fn rejects_scavenged_register_saved_in_small_slot() {
    let text = "
        @start
        entry => %d:f0 %s:f1
        tmp1 <- f0
        tmp0 <- f1
        sc0 <- f2
        op => %s2:f0 %s3:f1
        f0 <- tmp1
        f1 <- tmp0
        f2 <- sc0
        jump %d:f0 %s:f1";
    let truncation_error =
        "line 10 reads %d from f0, but f0 holds only 4 of its bytes, the rest lost in a small slot";
    assert_rejects(
        text,
        ["tmp1 <- f0", "tmp0 <- f0 \n f0 <- tmp0 \n tmp1 <- f0"],
        &truncation_error.replace("10", "12"),
    );
    let loop_text = "
        @start
        entry => %d:f0
        jump @loop
        @loop
        op %d:f0
        tmp1 <- f0
        f0 <- tmp1
        jump @loop";
    let small_slot_edit = ["tmp1 <- f0\n        f0 <- tmp1", "tmp0 <- f0\n f0 <- tmp0"];
    assert_rejects(loop_text, small_slot_edit, &truncation_error.replace("10", "5"));
}

const DIAMOND_EXAMPLE: &str = "
    @start
    entry => %a:r0 %b:r1
    jump %a:r0 @left @right
    @left
    op => %t:r2
    jump @join
    @right
    r2 <- 7
    jump @join
    @join
    phi %x @left %t @right 7
    phi %unread @left %a @right 9
    jump %x:r2 %b:r1";

#[test]
fn rejects_use_invalid_on_one_path() {
    let overwrite_error = "line 13 reads %b from r1, but on one path r1 holds %u from line 5";
    assert_rejects(DIAMOND_EXAMPLE, ["%t:r2", "%t:r2 %u:r1"], overwrite_error);
    let constant_error = "line 13 reads %x from r2, but on one path r2 holds the constant 9";
    assert_rejects(DIAMOND_EXAMPLE, ["r2 <- 7", "r2 <- 9"], constant_error);
    let unwritten_error = "line 13 reads %t from r2, but some path never writes %t";
    assert_rejects(DIAMOND_EXAMPLE, ["%x:r2", "%t:r2"], unwritten_error);
}

#[test]
fn accepts_phi_moves_in_single_predecessor_block() {
    assert_accepts(
        "@start
        entry => %a:r0
        jump @next
        @next
        phi %x @start %a
        phi %y @start 3
        r1 <- r0
        r0 <- 3
        jump %x:r1 %y:r0",
    );
}

#[test]
fn evaluates_phis_in_parallel() {
    let text = "
        @start
        entry => %a:r0 %b:r1
        jump @loop
        @loop
        phi %x @start %a @loop %y
        phi %y @start %b @loop %x
        jump %x:r0 %y:r1 @loop @done
        on 0 r2 <- r0
        on 0 r0 <- r1
        on 0 r1 <- r2
        @done
        jump";
    let expected = "line 7 reads %y from r1, but r1 holds %b";
    assert_rejects(text, ["on 0 r1 <- r2", "on 0 r1 <- r0"], expected);
}

#[test]
fn detects_divergence_after_several_iterations() {
    let text = "
        @start
        entry
        r0 <- 0
        r1 <- 0
        r2 <- 0
        jump @loop
        @loop
        phi %a @start 0 @loop %b
        phi %b @start 0 @loop %c
        phi %c @start 0 @loop %next
        op %a:r0
        r0 <- r1
        r1 <- r2
        op => %next:r2
        jump @loop";
    let expected =
        "line 11 reads %a from r0, but after a jump back to @loop, r0 holds the constant 0";
    assert_rejects(text, ["r0 <- r1", ""], expected);
}

#[test]
fn checks_both_entries_of_irreducible_loop() {
    let text = "
        @start
        entry => %a:r0
        r1 <- r0
        jump @left @right
        @left
        op %a:r1 => %a:r0
        jump @right
        @right
        r1 <- r0
        jump @left";
    let outdated_error = "line 6 reads %a from r1, but after a jump back to @right, r1 holds an outdated %a from line 2";
    assert_rejects(text, ["@right\n        r1 <- r0", "@right\n"], outdated_error);
}

#[test]
fn ignores_unreachable_code() {
    let text = "
        @start
        entry => %a:r0
        jump @end
        @nowhere
        op %b!sc0 => %c:r0
        jump @end
        @end
        jump %a:r0";
    assert_eq!(assert_accepts(text), CheckSummary { reads: 1, safepoints: 0 });
}

#[test]
fn rejects_misaligned_or_overlapping_slots() {
    let set_offset = |slot, offset| {
        move |allocation: &mut Allocation| allocation.frame.slots[Slot::new(slot)].offset = offset
    };
    let overlap_error =
        "line 7 reads %a from r0, but r0 holds bytes written to sc1, which overlaps another slot";
    assert_rejects_fault(SPILL_EXAMPLE, set_offset(4, 24), overlap_error);
    assert_rejects_fault(SPILL_EXAMPLE, set_offset(1, 0), "ptr0 and ptr1 overlap in the frame");
    assert_rejects_fault(
        SPILL_EXAMPLE,
        set_offset(1, 12),
        "ptr1, of 8 bytes at offset 12, is not aligned to its size",
    );
    let out_of_range = "tmp1, of 16 bytes at offset 4294967280, ends beyond the largest frame";
    assert_rejects_fault(SPILL_EXAMPLE, set_offset(7, u32::MAX - 15), out_of_range);
    let zero_size_error = "ptr0, of 0 bytes at offset 0, has a size that is not a power of two";
    assert_rejects_fault(
        SPILL_EXAMPLE,
        |allocation| allocation.frame.slots[Slot::new(0)].bytes = 0,
        zero_size_error,
    );
}

#[test]
fn rejects_malformed_tables() {
    let make_missing_error =
        |description| format!("the allocation does not have one {description}");
    assert_rejects_fault(
        SPILL_EXAMPLE,
        |allocation| allocation.operands.truncate(2),
        &make_missing_error("location for each operand"),
    );
    let remove_move_lists = |allocation: &mut Allocation| {
        allocation.moves_before = EntityLists::from_pairs(0, std::iter::empty())
    };
    assert_rejects_fault(
        SPILL_EXAMPLE,
        remove_move_lists,
        &make_missing_error("list of moves for each instruction"),
    );
    let add_move_lists = |allocation: &mut Allocation| {
        allocation.edge_moves = EntityLists::<Edge, _>::from_pairs(1, std::iter::empty())
    };
    assert_rejects_fault(
        SPILL_EXAMPLE,
        add_move_lists,
        &make_missing_error("list of moves for each edge"),
    );

    let set_first_operand =
        |location| move |allocation: &mut Allocation| allocation.operands[0] = location;
    assert_rejects_fault(
        SPILL_EXAMPLE,
        set_first_operand(None),
        "line 2 needs a location for %a, but is given none",
    );
    let no_slot = "the code for line 2 uses a slot that the frame does not have";
    assert_rejects_fault(
        SPILL_EXAMPLE,
        set_first_operand(Some(Location::Slot(Slot::new(99)))),
        no_slot,
    );
    let no_register = "the code for line 2 uses a register that the machine does not have";
    for [index, alias] in [[3, 0], [200, 0], [0, 1]] {
        let register =
            serde_json::from_value(serde_json::json!({ "index": index, "alias": alias })).unwrap();
        assert_rejects_fault(
            SPILL_EXAMPLE,
            set_first_operand(Some(Location::Register(register))),
            no_register,
        );
    }

    let from = MoveSource::Constant(Constant::new(5));
    let mov = Move { from, to: Location::Slot(Slot::new(0)), value: None };
    let insert_move_before = |inst| {
        move |allocation: &mut Allocation| {
            allocation.moves_before =
                EntityLists::from_pairs(4, [(Inst::new(inst), mov)].into_iter())
        }
    };
    assert_rejects_fault(
        SPILL_EXAMPLE,
        insert_move_before(0),
        "the allocation has moves before the function's entry",
    );
    assert_rejects_fault(
        SPILL_EXAMPLE,
        insert_move_before(1),
        "a move at line 5 loads an unknown constant",
    );
}
