//! Tests the constructs that take several registers, become calls or constrain registers.

use regscope::pipeline::{Settings, compile};
use regscope::syntax;
use regscope::target::Target::{self, Aarch64, Riscv64, Teaching, X86_64};

use super::{allocate_with_all_settings, assert_listing_contains, wrap_in_function};
use crate::common::{compile_and_check, parse_first_function};
use crate::syntax::collect_errors;

fn count_saves(body: &str, target: Target) -> u32 {
    let text = format!("define i64 @f(i64 %kept, ptr %p) {{\n{body}\nret i64 %kept\n}}");
    let function = parse_first_function(&text);
    compile_and_check(&function, &Settings::default().with_target(target)).stats().saves
}

#[test]
fn passes_wide_and_indirect_arguments_by_the_abi() {
    let build_source =
        |parameter: &str| format!("define i64 @f({parameter} %a, i64 %b) {{\nret i64 %b\n}}");
    assert_listing_contains(&build_source("i128"), X86_64, &["@f(i128 rdi:rsi, i64 rdx)"]);
    assert_listing_contains(&build_source("ptr byval([4 x i64])"), X86_64, &[" rax, i64 rdi)"]);
    assert_listing_contains(&build_source("x86_fp80"), X86_64, &["@f(x86_fp80 [in0], i64 rdi)"]);
    let sret =
        "define void @f(ptr sret([4 x i64]) %out, i64 %a) {\nstore i64 %a, ptr %out\nret void\n}";
    assert_listing_contains(sret, Aarch64, &[" x8, i64 x0)", "ptr x8; ret void"]);
    assert_listing_contains(sret, X86_64, &["rax = move rdi; ret void"]);
    let fp80_source = "define x86_fp80 @f(x86_fp80 %a) {\nret x86_fp80 %a\n}";
    assert_listing_contains(fp80_source, X86_64, &["ret x86_fp80 st0"]);
}

#[test]
fn frame_includes_constant_and_byval_stack_arguments() {
    let measure_frame = |arguments: &str| {
        let text = format!("define void @f(ptr %p) {{\ncall void @g({arguments})\nret void\n}}");
        let function = parse_first_function(&text);
        compile_and_check(&function, &Settings::default().with_target(X86_64)).stats().frame_bytes
    };
    assert_eq!(measure_frame("ptr byval([5 x i64]) %p"), 48);
    assert_eq!(measure_frame(&["i64 1"; 7].join(", ")), 16);
}

#[test]
fn spills_every_part_of_a_wide_vector() {
    let text = "define <8 x float> @f(<8 x float> %v) {\ncall void @g()\nret <8 x float> %v\n}";
    let function = parse_first_function(text);
    assert_eq!(compile_and_check(&function, &Settings::default()).stats().frame_bytes, 32);
}

#[test]
fn rejects_signatures_with_unsupported_abi_lowering() {
    let cases = [
        ("void @f(<8 x float> %v)", "ret void", X86_64, "a vector that fits no 16-byte register"),
        ("void @f(i256 %v)", "ret void", Aarch64, "an integer over 128 bits"),
        ("void @f(<4 x i32> %v)", "ret void", Riscv64, "a vector or a 16-byte float"),
        ("void @f([4 x float], [4 x float], [2 x float])", "ret void", Aarch64, "packed"),
        ("[3 x i64] @f()", "ret [3 x i64] undef", Riscv64, "does not fit the result registers"),
    ];
    for (header, body, target, expected) in cases {
        let function = parse_first_function(&format!("define {header} {{\n{body}\n}}"));
        let error = compile(&function, &Settings::default().with_target(target)).err().unwrap();
        assert!(error.message.contains(expected), "{}", error.message);
        compile_and_check(&function, &Settings::default());
    }
}

#[test]
fn managed_pointer_in_aggregate_is_a_root() {
    let text = "define ptr addrspace(1) @f(ptr addrspace(1) %o) {
        %field = getelementptr i8, ptr addrspace(1) %o, i64 8
        %pair = insertvalue { i64, ptr addrspace(1) } poison, ptr addrspace(1) %field, 1
        call void @g()
        %p = extractvalue { i64, ptr addrspace(1) } %pair, 1
        ret ptr addrspace(1) %p\n}";
    allocate_with_all_settings(text, |compiled| {
        let site = &compiled.allocation.gc_maps.sites[0];
        assert_eq!((site.roots.len(), site.derived.len()), (1, 1));
    });
}

#[test]
fn statepoint_makes_gc_live_pointers_roots() {
    let text = r#"define ptr addrspace(1) @f(ptr addrspace(1) %o, i64 %n) personality ptr @p {
        %d = getelementptr i8, ptr addrspace(1) %o, i64 8
        %tok = invoke token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(i64 (i64)) @g, i32 1, i32 0, i64 %n, i32 0, i32 0) [ "deopt"(i64 %n), "gc-live"(ptr addrspace(1) %o, ptr addrspace(1) %d) ]
            to label %ok unwind label %bad
    bad:
        %pad = landingpad token cleanup
        %base = call coldcc ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %pad, i32 0, i32 0)
        ret ptr addrspace(1) %base
    ok:
        %r = call i64 @llvm.experimental.gc.result.i64(token %tok)
        %moved = call coldcc ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %tok, i32 0, i32 1)
        store i64 %r, ptr addrspace(1) %moved
        ret ptr addrspace(1) null
    }"#;
    allocate_with_all_settings(text, |compiled| {
        let site = &compiled.allocation.gc_maps.sites[0];
        assert_eq!((site.roots.len(), site.derived.len()), (1, 1));
    });
    assert_listing_contains(text, X86_64, &["rax, %tok = invoke", "i32 1, i32 0, i64 rdi,"]);
}

#[test]
fn operations_are_calls_where_the_machine_has_no_instruction() {
    let cases = [
        ("%a = load double, ptr %p\n%r = frem double %a, %a", [1, 1, 1]),
        ("%a = load i128, ptr %p\n%r = udiv i128 %a, %a", [1, 1, 1]),
        ("%a = load i128, ptr %p\n%r = sitofp i128 %a to double", [1, 1, 1]),
        ("%a = load i128, ptr %p\n%r = mul i128 %a, %a\n%t = trunc i128 %r to i8", [0, 0, 0]),
        ("%r = call double @llvm.floor.f64(double 1.5)", [1, 0, 0]),
        ("%r = call double @llvm.fma.f64(double 1.5, double 1.5, double 1.5)", [1, 0, 0]),
        ("%r = call double @llvm.nearbyint.f64(double 1.5)", [1, 0, 1]),
        ("%a = load half, ptr %p\n%r = fadd half %a, %a", [1, 0, 1]),
        ("call void @llvm.memcpy.inline.p0.p0.i64(ptr %p, ptr %p, i64 8, i1 false)", [0, 0, 0]),
    ];
    for (body, expected) in cases {
        assert_eq!(
            [X86_64, Aarch64, Riscv64].map(|target| count_saves(body, target)),
            expected,
            "{body}"
        );
    }
    assert_eq!(count_saves("%a = load fp128, ptr %p\n%r = fcmp olt fp128 %a, %a", Aarch64), 1);
}

#[test]
fn marker_intrinsics_do_not_extend_live_ranges() {
    let text = "define void @f(ptr %p, i1 %c) {
        %scope = call ptr @llvm.invariant.start.p0(i64 8, ptr %p)
        call void @g()
        call void @llvm.assume(i1 %c) [ \"align\"(ptr %p, i64 8) ]
        call void @llvm.invariant.end.p0(ptr %scope, i64 8, ptr %p)
        call void @llvm.lifetime.end.p0(i64 8, ptr %p)
        ret void\n}";
    let function = parse_first_function(text);
    assert_eq!(compile_and_check(&function, &Settings::default()).stats().weighted_memory_ops, 0);
}

#[test]
fn reads_float_literals_of_llvm_23() {
    for literal in
        ["f0x400921FB54442D18", "+inf", "-inf", "+qnan", "-nan(0x1)", "+snan(0x2A)", "0x1.8p+3"]
    {
        let text = format!(
            "define double @f(double %x) {{\n%y = fmul double %x, {literal}\nret double %y\n}}"
        );
        assert_listing_contains(&text, Teaching, &[&format!("f0, {literal};")]);
    }
}

#[test]
fn satisfies_inline_asm_constraints() {
    let build_source = |triple: &str, ty: &str, constraints: &str, arguments: &str| {
        format!(
            "target triple = \"{triple}\"\ndefine i64 @f(i64 %a, i64 %b, i64 %c) {{\n\
             call {ty} asm \"op\", \"{constraints}\"({arguments})\nret i64 %a\n}}"
        )
        .replace("call i64", "%r = call i64")
    };
    let cases = [
        ("void", "~{rbx},~{dirflag},~{memory},~{st(1)},~{xmm20}", "", "[save0] = store rbx"),
        ("void", "{di},{r8d}", "i64 %c, i64 %b", "(i64 rdi, i64 r8)"),
        (
            "i64",
            "={ax},0,S",
            "i64 %b, i64 %c",
            "rax = call i64 asm \"op\", \"={ax},0,S\"(i64 rax, i64 rsi)",
        ),
        ("i64", "=r,0", "i64 %b", "rsi = call i64 asm \"op\", \"=r,0\"(i64 rsi)"),
        ("i64", "=&r,r", "i64 %b", "rax = call i64 asm \"op\", \"=&r,r\"(i64 rsi)"),
        ("void", "{di},rm", "i64 60, i64 %a", "(i64 60, i64 rax)"),
    ];
    for (ty, constraints, arguments, expected) in cases {
        assert_listing_contains(
            &build_source("x86_64", ty, constraints, arguments),
            X86_64,
            &[expected],
        );
    }
    assert_listing_contains(
        &build_source("aarch64", "void", "{w8},~{d9},~{lr}", "i64 %b"),
        Aarch64,
        &["(i64 x8)", "store v9"],
    );
    assert_listing_contains(
        &build_source("riscv64", "void", "{x17},~{x9},~{v3}", "i64 %b"),
        Riscv64,
        &["(i64 a7)", "store s1"],
    );
}

#[test]
fn every_inline_asm_operand_needs_a_register() {
    let text = "define void @f(i64 %a, i64 %b, i64 %c, i64 %d) {
        call void asm \"op\", \"r,r,r,r\"(i64 %a, i64 %b, i64 %c, i64 %d)\nret void\n}";
    let error = compile(&parse_first_function(text), &Settings::default()).err().unwrap();
    assert_eq!(error.help, "use at least 4 registers");
}

#[test]
fn rejects_unsupported_constructs_by_name() {
    let cases = [
        ("call ghccc void @g()", "2:6: the calling convention `ghccc`"),
        ("call cc 10 void @g()", "2:6: the calling convention `cc`"),
        ("call void @g(i32 inreg %a)", "2:18: the attribute `inreg`"),
        (
            "call void @g() \"no_caller_saved_registers\"",
            "2:16: the attribute `\"no_caller_saved_registers\"`",
        ),
        ("call void @g(ptr byval(%gone) null)", "2:31: `byval` of an undefined or oversized type"),
        ("musttail call void @g()", "2:1: `musttail`"),
        ("%pad = cleanuppad within none []", "2:8: `cleanuppad`"),
        ("call void @g() [ \"ptrauth\"(i32 0) ]", "2:18: the operand bundle `\"ptrauth\"`"),
        (
            "%j = call i32 @llvm.eh.sjlj.setjmp(ptr null)",
            "2:15: the intrinsic `@llvm.eh.sjlj.setjmp`",
        ),
        ("%v = load <vscale x 4 x i32>, ptr null", "2:1: a value of type `<vscale x …>`"),
        ("%v = load <2 x ptr addrspace(1)>, ptr null", "2:1: a vector of managed pointers"),
        ("%v = load [65 x i8], ptr null", "2:1: a value of more than 64 registers or 256 members"),
        ("%v = load atomic i128, ptr null seq_cst", "2:1: an atomic access of over 8 bytes"),
        ("call void asm \"\", \"Q\"(i32 %a)", "2:19: the constraint `Q` on this operand"),
        (
            "%v = call i128 asm \"\", \"=A\"()",
            "2:24: an inline assembly operand that takes several registers",
        ),
        ("%v = callbr i32 asm \"\", \"=r\"() to label %0 []", "2:6: `callbr` with outputs"),
    ];
    for (line, expected) in cases {
        let errors = collect_errors(&wrap_in_function(&format!("{line}\nret void")));
        assert!(errors[0].starts_with(&format!("{expected} is not supported")), "{errors:?}");
    }
}

#[test]
fn index_keeps_the_declarations_that_a_function_depends_on() {
    let text = "target triple = \"riscv64\"\ndefine void @f() {\nret void\n}\n\
        declare i32 @save() #0\ndeclare i32 @other() #1\n\
        attributes #0 = { nounwind returns_twice }\nattributes #1 = { nounwind }\n";
    let notation = syntax::detect_notation(text);
    assert_eq!(
        notation.build_index(text).unwrap().declarations,
        "target triple = \"riscv64\"\nattributes #0 = { returns_twice }\ndeclare void @save() returns_twice\n"
    );
}
