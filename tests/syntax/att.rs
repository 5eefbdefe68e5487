//! x86 with variables.

use regscope::analysis::{Interference, Numbering, analyze};
use regscope::ir::Inst;
use regscope::pipeline::{Algorithm, Settings};
use regscope::syntax::detect_notation;
use regscope::trace::Untraced;

use crate::common::{compile_and_check, parse_first_function, parse_function, parse_module};
use crate::syntax::{assert_error, collect_errors, find_inst, get_operand_names};

const SIEK_EXAMPLE: &str = include_str!("../programs/att/two-address.s");

#[test]
fn siek_example_matches_published_graph_and_needs_three_registers() {
    let main = parse_function(SIEK_EXAMPLE, "main");
    let (_, analysis) = analyze(&main, Numbering::DefsAfterUses, &mut Untraced);
    let pairs = Interference::compute(&main, &analysis.liveness).pairs.into_iter();
    let variable_pairs = pairs.filter(|&(a, b)| main.pin(a).or(main.pin(b)).is_none());
    let mut edges = Vec::from_iter(variable_pairs.map(|(a, b)| {
        let (a, b) = (main.value_name(a), main.value_name(b));
        format!("{}{}", a.min(b), a.max(b))
    }));
    edges.sort();
    assert_eq!(edges.join(" "), "tz vw wx wy wz yz");

    let has_spills = |registers| {
        let settings = Settings::default().with_registers(registers);
        compile_and_check(&main, &settings).stats().weighted_memory_ops > 0
    };
    assert_eq!([has_spills(2), has_spills(3)], [true, false]);
}

#[test]
fn adds_implicit_operands() {
    let cases = [
        ("addq a, b", "a b", "b"),
        ("addq a, 8(p,i,4)", "a p i", ""),
        ("leaq -8(%rbp), p", "", "p"),
        ("imulq $3, a, b", "a", "b"),
        ("xorq a, a", "", "a"),
        ("sarq %cl, a", "%rcx a", "a"),
        ("cmovneq a, b", "a b", "b"),
        ("sete %al", "%rax", "%rax"),
        ("sete %cl", "", "%rcx"),
        ("divb a", "a %rax", "%rax"),
        ("cqto", "%rax", "%rdx"),
        ("idivq a", "a %rax %rdx", "%rax %rdx"),
        ("callq f, 2", "%rdi %rsi", "%rax"),
        ("callq *a", "a %rdi", "%rax"),
        ("retq", "%rax", ""),
    ];
    for (line, uses, defs) in cases {
        let main = parse_function(&format!("movq $1, %rdi\n{line}\n"), "main");
        let instruction = find_inst(&main, line);
        assert_eq!(get_operand_names(&main, main.uses(instruction)).join(" "), uses, "{line}");
        assert_eq!(get_operand_names(&main, main.defs(instruction)).join(" "), defs, "{line}");
    }
}

#[test]
fn prints_listing_in_att_syntax() {
    let main = parse_function("movq $7, a\ncallq f\naddq a, %rax\njmp conclusion\n", "main");
    let format_listing = |algorithm| {
        let listing = compile_and_check(&main, &Settings::new(algorithm, 3)).printer().listing();
        let lines = listing.lines().map(|line| line.split('#').next().unwrap().trim().to_owned());
        Vec::from_iter(lines).join("; ")
    };
    assert_eq!(
        format_listing(Algorithm::LinearScan),
        "movq %rbx, save0(%rsp); movq $7, %rbx; callq f; addq %rbx, %rax; jmp conclusion; \
         conclusion:; movq save0(%rsp), %rbx; retq"
    );
    assert!(
        format_listing(Algorithm::Stack).contains("callq f; movq sc0(%rsp), %rcx; addq %rcx, %rax")
    );
}

#[test]
fn global_labels_start_functions() {
    let module =
        parse_module(".text\n.globl f\nf: movq %rdi, %rax\nret\n.globl g\ng:\njmp .L1\n.L1: ret\n");
    assert_eq!(Vec::from_iter(module.functions.iter().map(|function| &function.name)), ["f", "g"]);
}

/// The uses of the first instruction of `text` that contains `substring`.
fn format_uses(text: &str, substring: &str) -> String {
    let function = parse_first_function(text);
    get_operand_names(&function, function.uses(find_inst(&function, substring))).join(" ")
}

fn format_inputs(text: &str) -> String {
    let main = parse_function(text, "main");
    get_operand_names(&main, main.defs(Inst::from_u32(0))).join(" ")
}

fn format_code(text: &str, algorithm: Algorithm) -> String {
    let main = parse_function(text, "main");
    let listing = compile_and_check(&main, &Settings::new(algorithm, 3)).printer().listing();
    Vec::from_iter(listing.lines().map(|line| line.split('#').next().unwrap().trim())).join("; ")
}

#[test]
fn partial_write_reads_old_value_where_upper_bytes_are_live() {
    let cases = [
        ("movq $0, %rax; cmpq $7, n; sete %al; retq", "sete", "%rax"),
        ("movq $4096, x; movb $1, x; movq x, %rax", "movb", "x"),
        ("movw $1, x; movb $2, x; jmp L; L: movzwq x, y", "movb", "x"),
        ("movw $1, x; movb $2, x; jmp L; L: movzwq x, y", "movw", ""),
        ("mov %al, x; addb $1, x; pushq x", "mov ", "%rax x"),
        ("xorb x, x; pushq x", "xorb", "x"),
        ("movl $1, x; movq x, %rax", "movl", ""),
        ("callq f; sete %cl; movzbq %cl, x", "sete", ""),
        ("movb $0, %al; callq printf", "movb", ""),
    ];
    for (text, inst, expected) in cases {
        assert_eq!(format_uses(text, inst), expected, "{text}");
    }
}

#[test]
fn call_reads_registers_that_reach_it() {
    let cases = [
        ("movq $5, %rdi; jg go; nop; go: callq f", "%rdi"),
        ("jg B; movq $1, %rdi; jmp C; B: movq $2, %rdi; C: movq $3, %rsi; callq f", "%rdi %rsi"),
        ("jmp B; A: callq f; retq; B: movq $1, %rdi; jmp A", "%rdi"),
        ("movq $2, %rsi; callq f", "%rdi %rsi"),
        ("movq $0, %rax; movq a, %rsi; leaq format(%rip), %rdi; callq f", "%rdi %rsi %rax"),
        ("jg L; movq $1, %rsi; addq %rsi, a; L: movq a, %rdi; callq f", "%rdi"),
        ("movq $0, %rax; callq f, 0", "%rax"),
        ("movq $1, %rdi; jg L; callq g; L: callq f", ""),
        ("movq a, %rcx; salq %cl, a; movq a, %rax; cqto; idivq a; callq f", ""),
    ];
    for (text, expected) in cases {
        assert_eq!(format_uses(text, "callq f"), expected, "{text}");
    }
}

#[test]
fn call_that_sets_no_argument_forwards_parameters() {
    let cases = [
        (".globl g; g: movq $1, a; callq f", "%rdi %rsi %rdx %rcx %r8 %r9"),
        (".globl main; main: callq f", "%rdi %rsi"),
        (".globl g; g: callq read_int; callq f", ""),
        (".globl g; g: addq a, b; callq f", ""),
        (".globl g; g: callq f, 0", ""),
        ("callq f", ""),
    ];
    for (text, expected) in cases {
        assert_eq!(format_uses(text, "callq f"), expected, "{text}");
    }
    assert_eq!(format_uses(".globl g; g: callq read_int", "callq"), "");
}

#[test]
fn byte_argument_does_not_keep_upper_bytes_live() {
    assert_eq!(format_inputs("movb $1, %dil; callq f; retq"), "");
}

#[test]
fn start_or_main_is_entry_block() {
    let cases = [
        ("block.1: movq p, %rax; jmp conclusion; start: movq $4, p; jmp block.1", ""),
        ("unused: movq p, %rax; jmp conclusion; start: movq q, %rax", "q"),
        ("start: movq p, %rax; jmp conclusion; main: movq $4, p; jmp start", ""),
        ("init: movq $4, p; start: addq q, p", "q"),
        ("movq $4, p; jmp start; start: addq q, p", "q"),
    ];
    for (text, expected) in cases {
        assert_eq!(format_inputs(text), expected, "{text}");
    }
}

#[test]
fn fragment_returns_rax_only_if_it_writes_it() {
    assert_eq!(format_uses("movq $2, m; movq $8, n; addq m, n", "retq"), "");
    assert_eq!(format_uses("movq $2, %rax; movq $8, n", "retq"), "%rax");
}

#[test]
fn called_labels_start_functions() {
    let module = parse_module("f: retq\nmain: callq f; retq\ng: .align 16; retq\n.globl g");
    let functions = module.functions.iter();
    let exports =
        functions.map(|function| (&*function.name, function.x86.as_ref().unwrap().is_global));
    assert_eq!(Vec::from_iter(exports), [("f", false), ("main", true), ("g", true)]);
}

#[test]
fn listing_names_sub_registers() {
    assert_eq!(
        format_code(
            "movl $1, a; negw a; movsbl a, a; movb a, 8(a); mov a, %eax",
            Algorithm::LinearScan
        ),
        "movl $1, %eax; negw %ax; movsbl %al, %eax; movb %al, 8(%rax); mov %eax, %eax; retq"
    );
}

#[test]
fn listing_addresses_slots_across_pushes() {
    assert_eq!(
        format_code("movq $1, a; pushq $2; pushq a; addq $16, %rsp; pushq a", Algorithm::Stack),
        "movq $1, %rax; movq %rax, sc0(%rsp); pushq $2; movq sc0+8(%rsp), %rax; pushq %rax; \
         addq $16, %rsp; movq sc0(%rsp), %rax; pushq %rax; retq"
    );
    assert!(format_code("movq $1, a; L: pushq a; jne L", Algorithm::Stack).contains("sc0(%rbp)"));
}

#[test]
fn rejects_constructs_that_would_be_misread() {
    let cases = [
        ("movq %eax, x", "1:6: `%eax` has 32 bits, but this operand has 64"),
        ("movb %ah, x", "1:6: `%ah` is not supported"),
        ("leaq x, y", "1:6: `lea` takes an address"),
        ("movq x(%rsp), y", "1:6: `x` is not a stack offset"),
        ("popq x", "1:1: this pops more than the function has pushed"),
        ("pushq x; retq", "1:10: this returns before the function has restored `%rsp`"),
        ("movq %rbp, x", "1:1: this reads `%rbp` before the function has set it"),
        ("movq %rsp, x", "1:1: copying a pointer to the return address is not supported"),
        ("movq x, %rbp; subq x, %rsp; nop", "1:29: neither `%rsp` nor `%rbp` has a fixed offset"),
        ("callq f\nf: retq", "2:1: control falls into the function `f`"),
    ];
    for (text, expected) in cases {
        let errors = collect_errors(text);
        assert!(matches!(&errors[..], [error] if error.starts_with(expected)), "{errors:?}");
    }
}

#[test]
fn detects_att_notation() {
    for text in ["negq x", "start: movq a, b", "mov $1, x", "add x, %eax\n.L1:\nret"] {
        assert_eq!(detect_notation(text).name(), "att", "{text}");
    }
    assert_eq!(detect_notation("add r1, r2 => r3").name(), "iloc");
    assert_eq!(detect_notation("addq = 1\njmp L").name(), "tac");
}

#[test]
fn reports_error_position_message_and_help() {
    let help = "an instruction looks like `addq x, y`, with its destination last";
    assert_error("addq x", &format!("1:1: `addq` takes 2 operands; {help}"));
    assert_error("movq x, $1", &format!("1:9: a constant cannot be written to; {help}"));
    assert_error(
        "movq %x, y",
        "1:6: `%x` is not an integer register of x86-64; a variable has no `%`",
    );
    assert_error(
        "salq n, x",
        "1:6: a shift count is a constant or `%cl`; write `movq n, %rcx` first, and shift by `%cl`",
    );
}
