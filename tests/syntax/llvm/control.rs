//! Tests `setjmp`, unwinding, `asm goto` and `indirectbr`, and that the checker enforces their rules.

use std::fmt::Write;

use regscope::allocation::{Location, Move, MoveSource};
use regscope::ir::{Edge, Inst};
use regscope::pipeline::{Compiled, Settings};
use regscope::support::lists::EntityLists;
use regscope::target::Target;

use super::{allocate_with_all_settings, assert_listing_contains};
use crate::common::{compile_and_check, parse_first_function};
use crate::syntax::{collect_errors, find_inst};

const LANDING_PAD: &str = "define i64 @f(i64 %a) personality ptr @p {
entry:
  invoke void @g() to label %ok unwind label %bad
ok:
  ret i64 0
bad:
  %v = phi i64 [ 7, %entry ]
  %l = landingpad { ptr, i32 } cleanup
  %e = extractvalue { ptr, i32 } %l, 0
  store i64 %v, ptr %e
  store i64 %a, ptr %e
  resume { ptr, i32 } %l
}";

const INDIRECT_BRANCH: &str = "define i64 @f(ptr %t, i64 %a, i1 %c) {
entry:
  br i1 %c, label %jump, label %x
jump:
  indirectbr ptr %t, [label %x, label %y]
x:
  %v = phi i64 [ 1, %entry ], [ 2, %jump ]
  ret i64 %v
y:
  ret i64 %a
}";

/// A loop of `count` steps that each may leave for one of two handlers, under register pressure.
/// `format_step` returns the code that defines `%rN` and jumps to `%next` or `%handler`.
fn build_loop(count: usize, format_step: fn(usize) -> String, handler_start: &str) -> String {
    let parameters = Vec::from_iter((0..count).map(|index| format!("i64 %a{index}"))).join(", ");
    let mut text =
        format!("define void @f({parameters}, ptr %p) personality ptr @p {{\nbr label %s0\n");
    for index in 0..count {
        let step = format_step(index).replace("%next", &format!("%s{}", index + 1));
        let _ = writeln!(text, "s{index}:\nstore i64 %a{}, ptr %p", index * 5 % count);
        let _ = writeln!(text, "{}", step.replace("%handler", &format!("%h{}", index % 2)));
    }
    let _ = writeln!(text, "s{count}:");
    for index in 0..count {
        let _ = writeln!(text, "store i64 %r{index}, ptr %p");
    }
    text += "ret void\n";
    for handler in 0..2 {
        let _ = writeln!(text, "h{handler}:");
        for phi in 0..3 {
            let format_entry = |index: usize| match (index + phi) % 3 {
                0 => format!("[ {index}, %s{index} ]"),
                1 if index > 0 => format!("[ %r{}, %s{index} ]", index - 1),
                _ => format!("[ %a{}, %s{index} ]", (index + phi) % count),
            };
            let entries = Vec::from_iter((handler..count).step_by(2).map(format_entry)).join(", ");
            let _ = writeln!(text, "%v{handler}{phi} = phi i64 {entries}");
        }
        let _ = writeln!(text, "{}", handler_start.replace("%l", &format!("%l{handler}")));
        for phi in 0..3 {
            let _ = writeln!(text, "store i64 %v{handler}{phi}, ptr %p");
        }
        text += "br label %s0\n";
    }
    text + "}\n"
}

fn allocate_for_x86(text: &str) -> Compiled<'static> {
    let function = parse_first_function(text);
    compile_and_check(&function, &Settings::default().with_target(Target::X86_64)).into_owned()
}

fn build_move(compiled: &Compiled, from: &str, to: &str) -> Move {
    let [from, to] =
        [from, to].map(|name| Location::Register(compiled.machine.find_register(name).unwrap()));
    Move { from: MoveSource::Location(from), to, value: None }
}

fn append_edge_move(compiled: &mut Compiled, jump: Inst, target_index: usize, mov: Move) {
    let function = &compiled.function;
    let edge: Edge =
        function.outgoing_edges(function.get_inst_block(jump)).nth(target_index).unwrap();
    let moves = Vec::from_iter(compiled.allocation.edge_moves.pairs().chain([(edge, mov)]));
    compiled.allocation.edge_moves =
        EntityLists::from_pairs(function.edges().len(), moves.iter().copied());
}

#[test]
fn value_live_across_returns_twice_call_shares_no_slot() {
    let body = "define i64 @f(ptr %buf) {
        %saved = call i64 @fetch()
        %again = call i32 CALL
        %second = icmp ne i32 %again, 0
        br i1 %second, label %recover, label %attempt
    recover:
        ret i64 %saved
    attempt:
        %fresh = call i64 @fetch()
        call void @may_jump(ptr %buf)
        ret i64 %fresh\n}\ndeclare i32 @declared() #1\nattributes #1 = { returns_twice }\n";
    let shares_slot = |compiled: &Compiled| {
        let find_slot = |name| {
            compiled.allocation.frame.spill_slot(compiled.function.find_value(name).unwrap())
        };
        find_slot("%saved").is_some() && find_slot("%saved") == find_slot("%fresh")
    };
    for call in ["@g() returns_twice", "@g() #1", "@declared()", "@_setjmp(ptr %buf)"] {
        allocate_with_all_settings(&body.replace("CALL", call), |compiled| {
            assert!(!shares_slot(compiled))
        });
    }
    let plain_call_function = parse_first_function(&body.replace("CALL", "@g()"));
    assert!(shares_slot(&compile_and_check(&plain_call_function, &Settings::default())));
}

#[test]
fn landing_pad_defines_exception_registers() {
    assert_listing_contains(
        LANDING_PAD,
        Target::X86_64,
        &["bad:; rax:rdx = landingpad", "resume rdi"],
    );
    assert_listing_contains(LANDING_PAD, Target::Aarch64, &["bad:; x0:x1 = landingpad"]);
    assert_listing_contains(LANDING_PAD, Target::Riscv64, &["bad:; a0:a1 = landingpad"]);
}

#[test]
fn allocates_unwind_edges_under_pressure() {
    let format_step = |index| {
        format!("%r{index} = invoke i64 @g(i64 %a{index}) to label %next unwind label %handler")
    };
    let landing_pad = "%l = landingpad { ptr, i32 } cleanup\nstore { ptr, i32 } %l, ptr %p";
    allocate_with_all_settings(&build_loop(7, format_step, landing_pad), |_| {});
}

#[test]
fn asm_goto_has_no_moves_before_its_jump() {
    let format_step = |index| {
        format!(
            "%r{index} = load i64, ptr %p\ncallbr void asm \"\", \"r,!i\"(i64 %a{index}) to label %next [label %handler]"
        )
    };
    allocate_with_all_settings(&build_loop(7, format_step, ""), |compiled| {
        for &(jump, _) in compiled.function.control_transfers() {
            assert_eq!(compiled.allocation.moves_before[jump], []);
        }
    });
}

#[test]
fn indirect_edge_has_its_moves_after_the_label() {
    assert_listing_contains(
        INDIRECT_BRANCH,
        Target::X86_64,
        &["[label %x, label %y]; x:; rax = move 2; x#body:"],
    );
    let self_loop = INDIRECT_BRANCH
        .replace("jump:", "jump:\n%n = phi i64 [ %a, %entry ], [ %m, %jump ]\n%m = add i64 %n, %a");
    allocate_with_all_settings(&self_loop.replace("label %y]", "label %y, label %jump]"), |_| {});
}

#[test]
fn rejects_second_indirect_jump_to_one_block() {
    let text = INDIRECT_BRANCH.replace("ret i64 %v", "indirectbr ptr %t, [label %y]");
    assert!(
        collect_errors(&text)[0]
            .starts_with("8:3: a second indirect jump to `%y` is not supported")
    );
}

#[test]
fn rejects_branch_to_landing_pad() {
    let text = LANDING_PAD.replace("ret i64 0", "br label %bad");
    assert!(collect_errors(&text)[0].starts_with("5:3: this jumps to the landing pad `%bad`"));
}

#[test]
fn checker_rejects_move_on_indirect_edge() {
    let mut compiled = allocate_for_x86(INDIRECT_BRANCH);
    let (jump, mov) =
        (find_inst(&compiled.function, "indirectbr"), build_move(&compiled, "rsi", "r9"));
    append_edge_move(&mut compiled, jump, 1, mov);
    assert_eq!(
        compiled.check().unwrap_err().message,
        "the indirect jump on line 5 bypasses the moves on its edge to %y"
    );
}

#[test]
fn checker_rejects_move_that_overwrites_exception() {
    let mut compiled = allocate_for_x86(LANDING_PAD);
    let (jump, mov) =
        (find_inst(&compiled.function, "unwind"), build_move(&compiled, "rbx", "rdx"));
    append_edge_move(&mut compiled, jump, 1, mov);
    assert_eq!(
        compiled.check().unwrap_err().message,
        "a move overwrites the exception in rdx before the landing pad on line 8"
    );
}

#[test]
fn checker_rejects_move_that_unwinding_skips() {
    let mut compiled = allocate_for_x86(LANDING_PAD);
    let jump = find_inst(&compiled.function, "unwind");
    // Hoist the phi's move from the unwind edge to between the call and its jump.
    let hoisted_moves = compiled.allocation.edge_moves.items().iter().map(|&mov| (jump, mov));
    let moves = Vec::from_iter(compiled.allocation.moves_before.pairs().chain(hoisted_moves));
    let function = &compiled.function;
    compiled.allocation.moves_before =
        EntityLists::from_pairs(function.insts().len(), moves.iter().copied());
    compiled.allocation.edge_moves =
        EntityLists::from_pairs(function.edges().len(), std::iter::empty());
    assert_eq!(compiled.check().unwrap_err().value, function.find_value("%v"));
}
