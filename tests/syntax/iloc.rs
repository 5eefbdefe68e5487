use regscope::ir::InstKind;

use crate::common::parse_function;
use crate::syntax::execution::run_with_all_settings;
use crate::syntax::{assert_error, collect_errors, find_inst, get_operand_names};

#[test]
fn store_uses_value_and_address() {
    let function = parse_function(include_str!("../programs/iloc/block.iloc"), "main");
    let store = find_inst(&function, "store r3");
    assert_eq!(
        (get_operand_names(&function, function.uses(store)), function.defs(store).len()),
        (vec!["r3", "r0"], 0)
    );
}

#[test]
fn operations_compute_expected_results() {
    let cases = [
        ("add r1, r2", 15),
        ("sub r1, r2", 9),
        ("mult r1, r2", 36),
        ("div r1, r2", 4),
        ("lshift r1, r2", 96),
        ("rshift r1, r2", 1),
        ("and r1, r2", 0),
        ("or r1, r2", 15),
        ("xor r1, r1", 0),
        ("comp r2, r1", -1),
        ("addI r1, -1", 11),
        ("subI r1, 1", 11),
        ("multI r1, 2", 24),
        ("divI r1, 5", 2),
        ("rdivI r2, 7", 2),
        ("rsubI r1, 2", -10),
        ("rshiftI r1, 2", 3),
        ("andI r1, 4", 4),
        ("orI r1, 1", 13),
        ("xorI r1, 4", 8),
        ("not r1", 0),
        ("cmp_LT r2, r1", 1),
        ("cmp_EQ r2, r1", 0),
        ("cmp_NE r2, r1", 1),
        ("cmp_GE r1, r1", 1),
        ("cmp_GT r1, r1", 0),
        ("load r1", 0),
        ("c2i r1", 12),
    ];
    for (operation, expected) in cases {
        let text = format!("{operation} => r3\nwrite r3\nwrite r1\nwrite r2");
        let text = format!("loadI 12 => r1\nloadI 3 => r2\n{text}");
        assert_eq!(
            run_with_all_settings(&text, &[]),
            format!("{expected}\n12\n3\n"),
            "{operation}"
        );
    }
}

#[test]
fn undefined_register_is_input() {
    let text = "loadI 5 => r1\nstoreAI r1 => rarp, @a\nloadAI rarp, @b => r2\nloadAI rarp, @a => r3\ni2i r3 => r4\nwrite r2\nwrite r4";
    assert_eq!(run_with_all_settings(text, &["0"]), "0\n5\n");
    let function = parse_function(text, "main");
    assert_eq!(function.inst(find_inst(&function, "i2i")).kind, InstKind::Copy);
}

#[test]
fn reports_error_position_message_and_help() {
    let cases = [
        ("mul r1, r2 => r3", "1:1: unknown operation `mul`; did you mean `mult`?"),
        (
            "add r1, 4 => r3",
            "1:9: expected a register, found `4`; write it like `add r1, r2 => r3`",
        ),
        ("storeAI r1 => r2", "1:15: expected `,` after `r2`; write it like `storeAI r1 => r2, 8`"),
        ("cbr r1 -> L1 L2", "1:14: expected `,`, found `L2`; write it like `cbr r1 -> L1, L2`"),
        ("loadI 1.5 => r1", "1:7: `1.5` is not an integer; write it in decimal, within 64 bits"),
        ("jumpI -> L1", "1:10: there is no label `L1`; define that label at the jump target"),
    ];
    cases.into_iter().for_each(|(text, expected)| assert_error(text, expected));
}

#[test]
fn simulator_header_fills_memory() {
    let text = "//SIM INPUT: -s 3 -i 400 6 -7\n//OUTPUT: -42\nloadI 400 => r1\nload r1 => r3\n\
        loadAI r1, 4 => r4\nmult r3, r4 => r5\nstore r5 => r1\noutput 400\noutput 404";
    assert_eq!(run_with_all_settings(text, &[]), "-42\n-7\n");
}

#[test]
fn simulator_header_selects_32_bit_words() {
    let block = "loadI 65536 => r1\nmult r1, r1 => r2\naddI r2, 5 => r3\nwrite r3\n\
        lshiftI r1, 15 => r4\nstore r4 => r1\noutput 65536\nloadI -1 => r5\nstore r5 => r1\noutput 65536";
    assert_eq!(run_with_all_settings(block, &[]), "4294967301\n2147483648\n-1\n");
    let text = format!("//SIM INPUT:\n{block}");
    assert_eq!(run_with_all_settings(&text, &[]), "5\n-2147483648\n-1\n");
    assert_eq!(
        run_with_all_settings("// sim input:\noutput 6", &[]),
        "line 2 accesses the misaligned address 6; the address of a word is a multiple of 4"
    );
}

#[test]
fn rejects_unsupported_input_under_simulator_header() {
    let cases = [
        (" -c 0 65\nnop", "1:14: the simulator option `-c` is not supported"),
        (" -i 2 1\nnop", "1:14: `-i` needs an address that is a multiple of 4"),
        (" -i 0 1.5\nnop", "1:19: `1.5` is not a word"),
        ("\nloadI 4294967296 => r1", "2:7: `4294967296` does not fit in a word"),
        ("\ncload r1 => r2", "2:1: `cload` is not supported under `//SIM INPUT`"),
    ];
    for (text, expected) in cases {
        let errors = collect_errors(&format!("//SIM INPUT:{text}"));
        assert!(matches!(&errors[..], [error] if error.starts_with(expected)), "{errors:?}");
    }
}

#[test]
fn leading_zeros_name_same_register() {
    let text = "loadI 20 => r07\nloadI 3 => r0\nadd r7, r000 => r10\nwrite r010";
    assert_eq!(run_with_all_settings(text, &[]), "23\n");
}
