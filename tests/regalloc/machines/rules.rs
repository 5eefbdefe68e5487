//! Tests each machine constraint on a small program.

use regscope::pipeline::{Algorithm, Settings};
use regscope::target::{Bank, Target};

use super::{allocate, render_code};
use crate::common::{allocate_all, build_qbe_function, parse_module};

#[track_caller]
fn assert_listing_contains(text: &str, target: Target, substrings: &[&str]) {
    let code = render_code(&allocate(text, target));
    for substring in substrings {
        assert!(code.contains(substring), "no `{substring}` in\n{code}");
    }
}

#[test]
fn builtin_machines_match_abi_registers() {
    let cases = [
        (Target::X86_64, [14, 16], "rbx r12 r13 r14 r15"),
        (
            Target::Aarch64,
            [28, 32],
            "x19 x20 x21 x22 x23 x24 x25 x26 x27 x28 v8 v9 v10 v11 v12 v13 v14 v15",
        ),
        (
            Target::Riscv64,
            [26, 32],
            "s1 s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 fs0 fs1 fs2 fs3 fs4 fs5 fs6 fs7 fs8 fs9 fs10 fs11",
        ),
    ];
    for (target, sizes, callee_saved) in cases {
        let machine = target.builtin_machine().unwrap();
        assert_eq!(Vec::from_iter(machine.banks().map(|bank| machine.bank(bank).len())), sizes);
        assert_eq!(machine.format_registers(machine.callee_saved()), callee_saved);
    }
}

#[test]
fn register_limit_keeps_one_third_callee_saved() {
    let get_register_names = |count| {
        let machine = Target::X86_64.builtin_machine().unwrap().clone().with_register_limit(count);
        machine.format_registers(machine.bank(Bank::INTEGER))
    };
    assert_eq!(
        [get_register_names(2), get_register_names(3), get_register_names(6)],
        ["rax rcx", "rax rcx rbx", "rax rcx rdx rsi rbx r12"]
    );
    assert_eq!(get_register_names(14), get_register_names(32));
}

#[test]
fn passes_arguments_in_bank_registers_then_on_stack() {
    let call = "call $g(l 0, d %x, l %a, l 2, l 3, l 4, l 5, l %a, l 7, l %a); ret";
    let text = build_qbe_function("$f(l %a, d %x)", call);
    let [x86, arm, riscv] = [
        ["xmm0", "rsi", "[out0]", "[out2]"],
        ["v0", "x1", "x6", "[out0]"],
        ["fa0", "a1", "a6", "[out0]"],
    ]
    .map(|[x, a, b, c]| format!("(l 0, d {x}, l {a}, l 2, l 3, l 4, l 5, l {b}, l 7, l {c})"));
    assert_listing_contains(&text, Target::X86_64, &["$f(l rdi, d xmm0)", &x86]);
    assert_listing_contains(&text, Target::Aarch64, &["$f(l x0, d v0)", &arm]);
    assert_listing_contains(&text, Target::Riscv64, &["$f(l a0, d fa0)", &riscv]);
    assert_eq!(allocate(&text, Target::X86_64).stats().frame_bytes, 32);

    let text = build_qbe_function("l $f(l %a, l %b, l %c, l %d, l %e, l %f, l %g)", "ret %g");
    assert_listing_contains(
        &text,
        Target::X86_64,
        &["l r9, l [in0])", "rax = reload [in0]; ret rax"],
    );
    assert_eq!(allocate(&text, Target::X86_64).stats().frame_bytes, 0);
}

#[test]
fn riscv_passes_variadic_floats_as_integers() {
    let text = build_qbe_function("$f(d %x)", "call $printf(l $format, ..., d %x); ret");
    assert_listing_contains(&text, Target::Riscv64, &["a1 = move fa0", "..., d a1)"]);
    assert_listing_contains(&text, Target::Aarch64, &["..., d v0)"]);
    let llvm =
        "define void @f(double %x) {\ncall i32 (ptr, ...) @printf(ptr @s, double %x)\nret void\n}";
    assert_listing_contains(llvm, Target::Riscv64, &["double a1)"]);
}

#[test]
fn swapped_arguments_are_one_parallel_move() {
    let text = build_qbe_function("$f(l %a, l %b)", "call $g(l %b, l %a); ret");
    assert_eq!(
        allocate(&text, Target::X86_64).stats().to_string(),
        "0 stores, 0 reloads, 3 moves, 0-byte frame"
    );
}

#[test]
fn x86_overwrites_the_left_operand() {
    assert_listing_contains(
        &build_qbe_function("l $f(l %a, l %b)", "%c =l sub %a, %b; ret %c"),
        Target::X86_64,
        &["{; rdi =l sub rdi, rsi"],
    );
    let live_operands_source =
        build_qbe_function("l $f(l %a, l %b)", "%c =l sub %a, %b; storel %a, %b; ret %c");
    assert_listing_contains(
        &live_operands_source,
        Target::X86_64,
        &["rax = move rdi; rax =l sub rax, rsi"],
    );
    assert_listing_contains(&live_operands_source, Target::Aarch64, &["{; x2 =l sub x0, x1"]);
    let commutative_source =
        build_qbe_function("l $f(l %a, l %b)", "%c =l add %a, %b; storel %c, %a; ret %a");
    assert_listing_contains(&commutative_source, Target::X86_64, &["{; rsi =l add rdi, rsi"]);
    assert_listing_contains(
        "f(a, x):\nx = a - x\nreturn x",
        Target::X86_64,
        &["rax = rsi; rsi = rdi; rsi = rsi - rax"],
    );
}

#[test]
fn x86_divides_in_rax_and_rdx_and_shifts_by_rcx() {
    let header = "l $f(l %a, l %b, l %c)";
    let text = build_qbe_function(header, "%r =l rem %a, %c; %s =l shl %r, %b; ret %s");
    assert_listing_contains(
        &text,
        Target::X86_64,
        &["rcx = move rdx", "rdx =l rem rax, rcx", "rdx =l shl rdx, rcx"],
    );
}

#[test]
fn keeps_value_in_callee_saved_register_across_call() {
    let text = build_qbe_function("l $f(l %a)", "call $g(); ret %a");
    assert_eq!(
        render_code(&allocate(&text, Target::X86_64)),
        "function l $f(l rdi) {; [save0] = store rbx; rbx = move rdi; call $g(); rax = move rbx; \
         rbx = reload [save0]; ret rax"
    );
    let stats = allocate(&text, Target::Riscv64).stats();
    assert_eq!(stats.to_string(), "0 stores, 0 reloads, 2 moves, 1 save, 1 restore, 16-byte frame");
}

#[test]
fn only_half_of_a_vector_register_is_callee_saved() {
    let build_source = |value_type| {
        build_qbe_function(&format!("{value_type} $f({value_type} %a)"), "call $g(); ret %a")
    };
    assert_listing_contains(&build_source('d'), Target::Aarch64, &["v8 = move v0"]);
    assert_listing_contains(&build_source('x'), Target::Aarch64, &["[wide0] = store v0"]);
}

#[test]
fn gc_map_includes_pointer_from_callee_saved_register() {
    let body = "%p =p new 8; asm \"op\" use(%p) clobber(rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11); call $g(); ret %p";
    let compiled = allocate(&build_qbe_function("p $f()", body), Target::X86_64);
    assert!(render_code(&compiled).contains("[ptr0] = store rbx"), "{}", render_code(&compiled));
    assert_eq!(compiled.allocation.gc_maps.sites[0].roots, [0]);
}

#[test]
fn only_library_intrinsics_are_calls() {
    let count_saves = |callee: &str| {
        let text = format!(
            "define i64 @f(i64 %a, double %x) {{\ncall double {callee}(double %x)\nret i64 %a\n}}"
        );
        allocate(&text, Target::X86_64).stats().saves
    };
    assert_eq!(["@g", "@llvm.sin.f64", "@llvm.fabs.f64"].map(count_saves), [1, 1, 0]);
}

#[test]
fn satisfies_inline_asm_constraints() {
    let build_asm_function = |constraints: &str| {
        build_qbe_function(
            "l $f(l %a, l %b)",
            &format!("asm \"op {{def0}} {{use0}} {{use1}}\" {constraints}; ret %r"),
        )
    };
    assert_listing_contains(
        &build_asm_function("use(%a in rsi, %b in r12) def(l %r in rdx)"),
        Target::X86_64,
        &["op rdx rsi r12", "[save0] = store r12"],
    );
    assert_listing_contains(
        &build_asm_function("use(%a, %b) def(l %r)"),
        Target::Aarch64,
        &["op x0 x0 x1"],
    );
    assert_listing_contains(
        &build_asm_function("use(%a, %b) def(early l %r)"),
        Target::Aarch64,
        &["op x2 x0 x1"],
    );
    assert_listing_contains(
        &build_asm_function("use(%a, %b) scratch(l %t) def(l %r)"),
        Target::Aarch64,
        &["op x2 x0 x1"],
    );
    assert_listing_contains(
        &build_asm_function("use(%a, %b) def(l %r) clobber(x0, x2)"),
        Target::Aarch64,
        &["op x4 x1 x3"],
    );
    let body = "call $g(); asm \"op {use0}\" use(%a anywhere); ret";
    assert_listing_contains(&build_qbe_function("$f(l %a)", body), Target::Teaching, &["op [sc0]"]);
}

#[test]
fn clobber_list_does_not_imply_early_clobber() {
    let body = "asm \"op {def0} {use0} {use1}\" use(%a, %b) def(l %r) clobber(p2); ret %r";
    let text = format!(
        "machine m {{ registers: p0 p1 p2 }}\n{}",
        build_qbe_function("l $f(l %a, l %b)", body)
    );
    assert_listing_contains(&text, Target::Teaching, &["op p0 p0 p1"]);
    // Factor's intervals never let a def take the register of a use.
    for algorithm in Algorithm::ALL.into_iter().filter(|&algorithm| algorithm != Algorithm::Factor)
    {
        allocate_all(&parse_module(&text), &Settings::new(algorithm, 3), &text);
    }
}

#[test]
fn structures_take_the_argument_locations_of_their_contents() {
    let types = "type :pair = { l, d }\ntype :big = { l 3 }\n";
    let body = "%r =:big call $g(:pair %p, :big %p, l %a, d %x); ret";
    let text = format!("{types}{}", build_qbe_function("$f(l %p, l %a, d %x)", body));
    assert_listing_contains(&text, Target::X86_64, &["(:pair rsi, :big rax, l rdx, d xmm1)"]);
    assert_listing_contains(&text, Target::Aarch64, &["(:pair x0, :big x2, l x3, d v0)"]);
    assert_listing_contains(&text, Target::Riscv64, &["(:pair a1, :big a2, l a3, d fa1)"]);
}

#[test]
fn uses_machine_declared_in_source() {
    let machine = "# Any notation may start like this.\nmachine tiny {\n registers: s a b\n \
        callee-saved: s; arguments: b; results: a\n two-address\n alignment: 32\n}\n";
    let text =
        format!("{machine}{}", build_qbe_function("l $f(l %x, l %y)", "call $g(l %y); ret %x"));
    assert_listing_contains(
        &text,
        Target::Teaching,
        &["$f(l b, l [in0])", "s = move b", "call $g(l b)", "ret a"],
    );
    assert_eq!(allocate(&text, Target::Teaching).stats().frame_bytes, 32);
    assert_listing_contains(
        "machine riscv64\nt3 = x + 1\nreturn t3",
        Target::Teaching,
        &["t3 = a0 + 1; a0 = t3"],
    );
    assert_listing_contains("machine = 1\nreturn machine", Target::Teaching, &["r0 = 1"]);
}

#[test]
fn precolored_values_stay_in_their_registers() {
    let compiled =
        allocate(include_str!("../../programs/tac/appel-precolored.tac"), Target::Teaching);
    let code = render_code(&compiled);
    assert!(
        code.starts_with("live-in: r3, r1, r2") && code.ends_with("live-out: r3, r1"),
        "{code}"
    );
    assert_eq!((compiled.stats().stores, compiled.stats().reloads), (1, 1));
}

/// Factor extends a fragment one point past its last use, and a late use is already at that point.
#[test]
fn evicts_late_operand_at_next_instruction() {
    let body = "%a =l copy 1; %b =l copy 2; %b =l sub %b, %a; jnz %k, @one, @two; @one; storel %a, %b; @two; ret %k";
    let text = format!(
        "machine m {{ registers: r s; two-address }}\n{}",
        build_qbe_function("l $f(l %k)", body)
    );
    for algorithm in Algorithm::ALL {
        allocate_all(&parse_module(&text), &Settings::new(algorithm, 2), &text);
    }
}

#[test]
fn shift_result_avoids_precolored_count_register() {
    for return_statement in ["return a", "return a + c"] {
        let machine = "machine m { registers: c r s; shift-count: c; two-address }";
        let text = format!("{machine}\nx = 5\nc = 2\na = x << c\n{return_statement}");
        assert_listing_contains(&text, Target::Teaching, &[" << c"]);
    }
}

#[test]
fn accepts_reused_operand_in_precolored_register_beyond_limit() {
    let machine = "machine m {\nregisters: r0 r1 r2 r3\ntwo-address:\n}\n";
    let module = parse_module(&format!("{machine}b = 2\nr3 = b + 1\nprint b\nprint r3\n"));
    let settings = Settings::new(Algorithm::LinearScan, 2).with_registers(2);
    let compiled = allocate_all(&module, &settings, "precolored result").remove(0);
    assert!(compiled.printer().listing().contains("r3 = r3 + 1"));
}
