//! The checker and the interpreter model the machine independently of the allocator, so they reject
//! code that was allocated with a constraint omitted, or that was mutated afterwards.

use regscope::allocation::{Move, MoveKind};
use regscope::pipeline::{Compiled, Settings, build_program, compile};
use regscope::run::Status;
use regscope::support::lists::EntityLists;
use regscope::target::{Machine, Target};

use super::allocate;
use crate::common::{GC_STRESS, build_qbe_function, parse_module, run_main};

/// Allocates for `target` as changed by `mutate`, and pairs the result with the original machine.
fn allocate_with_mutated_machine(
    text: &str,
    target: Target,
    mutate: impl Fn(&mut Machine),
) -> Compiled<'static> {
    let (mut function, original) =
        (parse_module(text).functions.remove(0), target.builtin_machine().unwrap());
    let mut machine = original.clone();
    mutate(&mut machine);
    function.machine = Some(machine.into());
    let compiled = compile(&function, &Settings::default()).unwrap().into_owned();
    compiled.check().unwrap();
    Compiled { machine: original.clone(), ..compiled }
}

#[track_caller]
fn assert_check_fails(mutant: &Compiled, message: &str) {
    assert_eq!(mutant.check().expect_err(&mutant.printer().listing()).message, message);
}

#[test]
fn checker_enforces_constraint_omitted_by_lowering() {
    type MachineMutation = fn(&mut Machine);
    let cases: [(&str, MachineMutation, &str); 8] = [
        (
            "%c =l sub %a, %b; storel %a, %b; ret %c",
            |machine| machine.two_address = false,
            "line 3 has %c in rax, but it is written over %a in rdi",
        ),
        (
            "%c =l div %a, %b; ret %c",
            |machine| machine.division = None,
            "line 3 has %a in rdi, but division has it in rax",
        ),
        (
            "%c =l shl %a, %b; ret %c",
            |machine| machine.shift_count = None,
            "line 3 has %b in rsi, but a shift has it in rcx",
        ),
        (
            "ret %a",
            |machine| machine.convention.as_mut().unwrap().arguments.swap(0, 1),
            "line 1 has %a in rsi, but the calling convention has it in rdi",
        ),
        (
            "ret %a",
            |machine| machine.convention.as_mut().unwrap().results.swap(0, 1),
            "line 3 has %a in rdx, but the calling convention has it in rax",
        ),
        (
            "call $g(l 0, l 0, l %a); ret 0",
            |machine| machine.convention.as_mut().unwrap().arguments.truncate(2),
            "line 3 has %a in out0, but the calling convention has it in rdx",
        ),
        (
            "call $g(); ret %b",
            |machine| machine.call_clobbers.remove(machine.find_register("r8").unwrap()),
            "line 4 reads %b from rax, but rax holds whatever the call on line 3 left there",
        ),
        ("ret 0", |machine| machine.frame_alignment = 8, "the frame is aligned to 8 bytes, not 16"),
    ];
    for (body, mutate, message) in cases {
        assert_check_fails(
            &allocate_with_mutated_machine(
                &build_qbe_function("l $f(l %a, l %b)", body),
                Target::X86_64,
                mutate,
            ),
            message,
        );
    }
}

/// Pairs the allocation of `relaxed_source` with the function `strict_source`, which differs only in constraints.
fn substitute_allocation(relaxed_source: &str, strict_source: &str) -> Compiled<'static> {
    Compiled {
        allocation: allocate(relaxed_source, Target::Aarch64).allocation,
        ..allocate(strict_source, Target::Aarch64)
    }
}

#[test]
fn checker_enforces_inline_asm_constraints() {
    let build_source = |constraints: &str| {
        build_qbe_function(
            "l $f(l %a, l %b)",
            &format!("asm \"op\" {constraints}; storel %b, %b; ret %r"),
        )
    };
    let cases = [
        ("use(%a in x5) def(l %r)", "line 3 has %a in x0, but its constraint has it in x5"),
        ("use(%a) def(early l %r)", "line 3 has %a in x0, but %r is written there early"),
        (
            "use(%a) def(l %r) clobber(x0)",
            "line 3 has %a in x0, but the instruction clobbers that register",
        ),
        (
            "use(%a) def(l %r) clobber(x1)",
            "line 4 reads %b from x1, but x1 holds whatever line 3, which clobbers it, left there",
        ),
        (
            "use(%a) def(l %r) clobber(x19)",
            "line 5 returns without the caller's x19: x19 holds whatever line 3, which clobbers it, left there",
        ),
    ];
    for (strict_constraints, message) in cases {
        assert_check_fails(
            &substitute_allocation(
                &build_source("use(%a) def(l %r)"),
                &build_source(strict_constraints),
            ),
            message,
        );
    }
}

#[test]
fn checker_rejects_precolored_value_in_other_register() {
    let build_source = |name| format!("machine aarch64\n{name} = 1\nreturn {name}");
    assert_check_fails(
        &substitute_allocation(&build_source("x"), &build_source("x7")),
        "line 2 has x7 in x0, but it is precolored x7",
    );
}

fn drop_moves(compiled: &mut Compiled, is_dropped: impl Fn(Move) -> bool) {
    let moves = &mut compiled.allocation.moves_before;
    let remaining_moves = Vec::from_iter(moves.pairs().filter(|&(_, mov)| !is_dropped(mov)));
    *moves = EntityLists::from_pairs(moves.key_count(), remaining_moves.iter().copied());
}

#[test]
fn checker_and_interpreter_detect_missing_restore() {
    let callee = build_qbe_function("l $f(l %a)", "call $print(l 0); ret %a");
    let text = callee
        + &build_qbe_function("w $main()", "%k =l copy 7; call $f(l 9); call $print(l %k); ret 0");
    let (module, settings) = (parse_module(&text), Settings::default().with_target(Target::X86_64));
    let mut functions = regscope::pipeline::compile_all(&module, &settings).unwrap();
    let run_functions = |functions: &[Compiled]| {
        run_main(build_program(&module, &settings, functions).unwrap(), GC_STRESS).0
    };
    assert_eq!(run_functions(&functions), "0\n7\n");
    let frame = functions[0].allocation.frame.clone();
    drop_moves(&mut functions[0], |mov| {
        frame.is_callee_save_move(mov) && mov.kind() == MoveKind::Reload
    });
    assert_eq!(run_functions(&functions), "0\n9\n");
    let message = functions[0].check().unwrap_err().message;
    assert!(
        message.starts_with("line 4 returns without the caller's rbx: rbx holds %a"),
        "{message}"
    );
}

#[test]
fn interpreter_poisons_division_clobbers() {
    let body = "%k =l copy 7; %n =l copy 2; %m =l copy 3; %q =l div 8, %n; %s =l add %k, %m; ret 0";
    let text = build_qbe_function("w $main()", body);
    let mutant =
        allocate_with_mutated_machine(&text, Target::X86_64, |machine| machine.division = None);
    let executable = build_program(&parse_module(&text), &Settings::default(), &[mutant]).unwrap();
    let (_, Status::Trapped(trap)) = run_main(executable, GC_STRESS) else {
        panic!("expected `Status::Stopped`")
    };
    assert!(trap.message.ends_with("but the division on line 6 clobbered it"), "{}", trap.message);
}
