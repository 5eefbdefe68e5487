//! Errors for unsatisfiable constraints and invalid machine declarations.

use regscope::pipeline::{Algorithm, Settings, compile};
use regscope::syntax;
use regscope::target::Target;

use crate::common::{allocate_all, build_qbe_function, parse_module};

#[track_caller]
fn assert_rejected(text: &str, registers: u8, message: &str) {
    for algorithm in Algorithm::ALL {
        let settings =
            Settings::new(algorithm, 3).with_target(Target::X86_64).with_registers(registers);
        let error = compile(&parse_module(text).functions[0], &settings).expect_err(text);
        assert_eq!(error.message, message);
    }
}

#[test]
fn reports_unsatisfiable_constraint() {
    let build_asm_function = |constraints: &str| {
        build_qbe_function("$f(l %a, l %b)", &format!("asm \"op\" {constraints}; ret"))
    };
    let cases = [
        ("use(%a in rax, %b in rax)", "line 3 needs both %a and %b in rax"),
        ("def(l %c in rdx, l %d in rdx)", "line 3 needs both %c and %d in rdx"),
        (
            "use(%a in rax) def(early l %c in rax)",
            "%c is written early to rax, where %a is still to be read",
        ),
        ("use(%a in xmm0)", "%a needs one of the integer registers, not xmm0"),
        ("use(%a in x0)", "the machine `x86-64` has no register x0"),
        ("clobber(rsp)", "the machine `x86-64` reserves rsp"),
        (
            "use(%a, %b) scratch(l %c, l %d)",
            "`op` needs 4 integer registers at once, but the machine has 3",
        ),
        (
            "use(%a, %b) clobber(rcx, rbx)",
            "`op` needs 2 integer registers at once, but the machine has 3, and fixed operands, \
             clobbers or precolored values take rcx rbx",
        ),
    ];
    cases.into_iter().for_each(|(constraints, message)| {
        assert_rejected(&build_asm_function(constraints), 3, message)
    });
}

#[test]
fn repeated_use_of_redefined_value_needs_one_register() {
    let body = "asm \"op\" use(%a, %a) def(early l %a in rcx) clobber(rbx); ret %a";
    let module = parse_module(&build_qbe_function("l $f(l %a)", body));
    for algorithm in Algorithm::ALL {
        let settings = Settings::new(algorithm, 3).with_target(Target::X86_64).with_registers(3);
        allocate_all(&module, &settings, body);
    }
}

#[test]
fn rejects_precolored_value_live_across_clobber() {
    assert_rejected(
        "movq $1, %rcx\ncallq f\nmovq %rcx, %rax",
        14,
        "`callq f` overwrites rcx while the precolored %rcx is needed",
    );
    assert_rejected(
        "machine x86-64\nrdx = 1\nq = a / b\nreturn rdx",
        14,
        "`q = a / b` overwrites rdx while the precolored rdx is needed",
    );
    assert_rejected("addq x, %rdi\nmovq %rdi, %rax", 14, "line 1 needs both x and %rdi in rdi");
}

#[test]
fn reports_span_of_invalid_machine_declaration() {
    let cases = [
        ("machine vax", "vax", "`vax` is not x86-64, aarch64 or riscv64"),
        ("machine m { registers: a", "m", "this machine has no closing `}`"),
        ("machine m {}", "m", "this machine has no registers"),
        ("machine m { regs: a }", "regs", "unknown machine key `regs`"),
        ("machine m { registers: a; float: a }", "a", "`a` is already a register"),
        ("machine m { registers: é 1 }", "1", "`1` cannot name a register"),
        ("machine m { registers: a; results: b }", "b", "`b` is not in `registers` or `float`"),
        ("machine m { registers: a; callee-saved: a; results: a }", "a", "`a` is callee-saved"),
        ("machine m { registers: a; division: a }", "division", "`division` takes 2 arguments"),
        ("machine m { registers: a; alignment: 12 }", "12", "`12` is not an alignment"),
        (
            "machine aarch64\nnegq x",
            "machine aarch64",
            "the code below is for the machine `x86-64`",
        ),
    ];
    for (text, span_text, message) in cases {
        let errors = syntax::read(text).expect_err(text);
        assert_eq!((&text[errors[0].span.bytes()], &*errors[0].message), (span_text, message));
    }
}
