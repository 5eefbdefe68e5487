//! Arithmetic, comparisons, conversions and control flow.

use crate::run::harness::{assert_prints, assert_traps, wrap_in_main};

/// Each case is a result type, an operation on constants, and the expected output of `$print`.
#[track_caller]
fn assert_results(cases: &[(&str, &str, &str)]) {
    for (value_type, operation, expected) in cases {
        let body = format!("%r ={value_type} {operation}; call $print({value_type} %r)");
        assert_prints(&wrap_in_main(&body), &format!("{expected}\n"));
    }
}

#[test]
fn integers_wrap_at_type_width() {
    assert_results(&[
        ("w", "add 2147483647, 1", "-2147483648"),
        ("l", "add 2147483647, 1", "2147483648"),
        ("l", "sub 0, 18446744073709551615", "1"),
        ("w", "mul 65536, 65537", "65536"),
        ("w", "neg -2147483648", "-2147483648"),
        ("w", "and 12, 10", "8"),
        ("w", "or 12, 10", "14"),
        ("l", "xor 12, -1", "-13"),
    ]);
}

#[test]
fn division_truncates_and_respects_signedness() {
    assert_results(&[
        ("w", "div -7, 2", "-3"),
        ("w", "rem -7, 2", "-1"),
        ("w", "udiv -7, 2", "2147483644"),
        ("w", "urem -7, 10", "9"),
        ("l", "udiv -7, 2", "9223372036854775804"),
        ("l", "urem -1, 10", "5"),
        ("w", "div -2147483648, -1", "-2147483648"),
        ("l", "rem -9223372036854775808, -1", "0"),
    ]);
    for operation in ["div", "rem", "udiv", "urem"] {
        assert_traps(
            &wrap_in_main(&format!("%r =w {operation} 1, 4294967296")),
            "line 3 divides by zero",
        );
    }
}

#[test]
fn shift_counts_are_modulo_the_width() {
    assert_results(&[
        ("w", "shl 1, 33", "2"),
        ("l", "shl 1, 33", "8589934592"),
        ("l", "shl 1, 65", "2"),
        ("w", "shr -1, 28", "15"),
        ("l", "shr -1, 60", "15"),
        ("w", "sar 2147483648, 31", "-1"),
        ("l", "sar 2147483648, 31", "1"),
    ]);
}

#[test]
fn comparisons_match_truth_tables() {
    // Less, equal, greater; then a pair that depends on signedness or contains a NaN.
    let integers = ["1, 2", "2, 2", "2, 1", "-1, 1"];
    let floats = ["#_1, #_2", "#_0, #_-0", "#_2, #_1", "#_nan, #_1"];
    let integer_tables =
        "eq0100 ne1011 slt1001 sle1101 sgt0010 sge0110 ult1000 ule1100 ugt0011 uge0111";
    let float_tables = "eq0100 ne1011 lt1000 le1100 gt0010 ge0110 o1110 uo0001";
    for (tables, value_types, pairs) in
        [(integer_tables, ["w", "l"], integers), (float_tables, ["s", "d"], floats)]
    {
        for (table, value_type) in
            tables.split(' ').flat_map(|table| value_types.map(|value_type| (table, value_type)))
        {
            let (name, truth_values) = table.split_at(table.len() - 4);
            let generate_comparison = |pair: &str| {
                format!(
                    "%r =w c{name}{value_type} {}; call $print(w %r)",
                    pair.replace('#', value_type)
                )
            };
            let expected: String = truth_values.chars().flat_map(|truth| [truth, '\n']).collect();
            assert_prints(&wrap_in_main(&pairs.map(generate_comparison).join("; ")), &expected);
        }
    }
    assert_results(&[("w", "ceqw 4294967297, 1", "1"), ("w", "ceql 4294967297, 1", "0")]);
}

#[test]
fn floats_round_at_type_precision() {
    assert_results(&[
        ("d", "add d_0.1, d_0.2", "0.30000000000000004"),
        ("s", "add s_16777216, s_1", "16777216.0"),
        ("s", "sub s_1, s_0.25", "0.75"),
        ("d", "mul d_1.5, d_-2", "-3.0"),
        ("s", "div s_1, s_0", "inf"),
        ("d", "neg d_0", "-0.0"),
        ("s", "neg s_2", "-2.0"),
        ("d", "copy 4607182418800017408", "1.0"),
    ]);
    assert_prints(
        &wrap_in_main("%n =d div d_0, d_0; %r =l cast %n; call $print(l %r)"),
        "9221120237041090560\n",
    );
}

#[test]
fn conversions_preserve_value_and_casts_preserve_bits() {
    assert_results(&[
        ("l", "extsb 255", "-1"),
        ("l", "extub -1", "255"),
        ("w", "extsh 32768", "-32768"),
        ("w", "extuh -1", "65535"),
        ("l", "extsw 4294967295", "-1"),
        ("l", "extuw -1", "4294967295"),
        ("d", "exts s_0.1", "0.10000000149011612"),
        ("s", "truncd d_0.1", "0.1"),
        ("w", "stosi s_-2.9", "-2"),
        ("w", "stoui s_4e9", "-294967296"),
        ("l", "dtosi d_-5e9", "-5000000000"),
        ("l", "dtoui d_1e19", "-8446744073709551616"),
        ("w", "dtosi d_1e30", "2147483647"),
        ("d", "swtof 4294967295", "-1.0"),
        ("d", "uwtof -1", "4294967295.0"),
        ("d", "sltof -3", "-3.0"),
        ("d", "ultof -1", "1.8446744073709552e19"),
        // 2^60 + 2^36 + 1, which a double would round down to a tie.
        ("s", "sltof 1152921573326323713", "1.1529216e18"),
        ("w", "cast s_-1", "-1082130432"),
        ("s", "cast 3212836864", "-1.0"),
    ]);
}

#[test]
fn branch_tests_low_word() {
    let body = "%c =l copy 4294967296; jnz %c, @set, @zero; @set; hlt; @zero; call $print(l %c)";
    assert_prints(&wrap_in_main(body), "4294967296\n");
}

#[test]
fn phis_copy_in_parallel() {
    let body = "@loop; %a =w phi @start 1, @loop %b; %b =w phi @start 2, @loop %a; \
        call $print(w %a); %more =w ceqw %a, 1; jnz %more, @loop, @done; @done";
    assert_prints(&wrap_in_main(body), "1\n2\n");
}

#[test]
fn undefined_temporary_is_zero() {
    assert_prints(
        &wrap_in_main("jnz 0, @set, @use; @set; %x =l copy 5; @use; call $print(l %x)"),
        "0\n",
    );
}

#[test]
fn proofs_and_debug_locations_are_nops() {
    let callee = "function w $f(a %proof, w %x) {\n@start\ndbgloc 3\nret %x\n}";
    let body = "%q =a copy 0; %r =w call $f(a %q, w 7); call $print(w %r)";
    assert_prints(&(wrap_in_main(body) + callee), "7\n");
}

#[test]
fn unsupported_instruction_traps_only_when_reached() {
    assert_traps(&wrap_in_main("hlt; @next"), "line 3 reaches `hlt`");
    assert_traps(
        &wrap_in_main("asm \"nop\""),
        "line 3 is an `asm` instruction, which cannot be run",
    );
    assert_prints(&wrap_in_main("jnz 0, @odd, @end; @odd; asm \"nop\"; call $unknown(); @end"), "");
}
