//! The built-in functions.

use crate::run::harness::{assert_prints, assert_traps, wrap_in_main};

fn build_printf_program(format: &str, arguments: &str) -> String {
    let data = format!("data $format = {{ b \"{format}\", b 0 }}\ndata $open = {{ b \"abc\" }}");
    wrap_in_main(&format!("call $printf(l $format, ..., {arguments})")) + &data
}

/// The expected texts are what the GNU C library prints.
#[test]
fn printf_matches_glibc() {
    let cases = [
        ("%d|%i|%u", "w -5, w 7, w -1", "-5|7|4294967295"),
        ("%5d|%-5d|%05d|%+d|% d", "w 42, w 42, w -42, w 0, w 3", "   42|42   |-0042|+0| 3"),
        ("%.3d|%08.3d|%.0d|%-05d", "w 5, w -5, w 0, w 1", "005|    -005||1    "),
        (
            "%hhd|%hu|%ld|%llu|%zu",
            "w 255, w -1, l -9223372036854775808, l -1, l 9",
            "-1|65535|-9223372036854775808|18446744073709551615|9",
        ),
        (
            "%x|%#X|%#o|%#x|%#.0o|%#08x",
            "w 255, w 255, w 8, w 0, w 0, w 26",
            "ff|0XFF|010|0|0|0x00001a",
        ),
        (
            "%*d|%*d|%.*f|%.*f",
            "w 4, w 1, w -4, w 1, w 1, d d_0.25, w -1, d d_0.25",
            "   1|1   |0.2|0.250000",
        ),
        ("%c|%3c|%%|%p|%p", "w 65, w 66, l 0, l 4096", "A|  B|%|(nil)|0x1000"),
        (
            "%f|%.0f|%.0f|%#.0f|%08.2f|%+.1f",
            "d d_1.2, d d_0.5, d d_1.5, d d_3, d d_-3.14159, d d_-0",
            "1.200000|0|2|3.|-0003.14|-0.0",
        ),
        (
            "%e|%.0e|%E|%.2e",
            "d d_0, d d_25, d d_1e-300, d d_9.999",
            "0.000000e+00|2e+01|1.000000E-300|1.00e+01",
        ),
        (
            "%g|%g|%g|%g|%g|%g",
            "d d_100000, d d_1e6, d d_0.0001, d d_0.00001234, d d_0, d d_999999.5",
            "100000|1e+06|0.0001|1.234e-05|0|1e+06",
        ),
        (
            "%.0g|%#g|%G|%.17g",
            "d d_15, d d_1, d d_1e-10, d d_0.1",
            "2e+01|1.00000|1E-10|0.10000000000000001",
        ),
        ("%f|%05f|%F|%g", "d d_inf, d d_-inf, d d_nan, d d_nan", "inf| -inf|NAN|nan"),
    ];
    for (format, arguments, expected) in cases {
        assert_prints(&build_printf_program(format, arguments), expected);
    }
}

#[test]
fn precision_allows_unterminated_string() {
    assert_prints(&build_printf_program("%.3s|%-4.2s|%.0s", "l $open, l $open, l 0"), "abc|ab  |");
    assert_traps(
        &build_printf_program("%s", "l $open"),
        "line 3 calls $printf, which reads 1 byte at …end of the data",
    );
}

#[test]
fn printf_rejects_invalid_formats() {
    let cases = [
        ("%n", "does not know the conversion `%n`"),
        ("50%", "does not know the conversion `%`"),
        ("%d %d", "takes more arguments than were passed"),
        ("%10001d", "is given a width or precision past the limit of 10000"),
        ("%.99999999999999999999f", "is given a width or precision past the limit of 10000"),
    ];
    for (format, reason) in cases {
        assert_traps(
            &build_printf_program(format, "w 1"),
            &format!("line 3 calls $printf, which {reason}"),
        );
    }
}

const STRING_DATA: &str = "data $abc = { b \"abcb\", b 0 }\ndata $abd = { b \"abd\", b 0 }\n\
    data $number = { b \" -12x\", b 0 }\ndata $d = { b \"%d\", b 0 }\ndata $buffer = { b \"????????\", z 8 }";

#[test]
fn builtins_return_expected_numbers() {
    let cases = [
        ("l", "strlen(l $abc)", "4"),
        ("w", "strcmp(l $abc, l $abd)", "-1"),
        ("w", "strncmp(l $abc, l $abd, l 2)", "0"),
        ("w", "memcmp(l $abd, l $abc, l 3)", "1"),
        ("l", "strchr(l $abc, w 122)", "0"),
        ("w", "atoi(l $number)", "-12"),
        ("w", "abs(w -3)", "3"),
        ("l", "labs(l -5000000000)", "5000000000"),
        ("d", "sqrt(d d_2.25)", "1.5"),
        ("d", "fabs(d d_-2)", "2.0"),
        ("d", "floor(d d_-1.5)", "-2.0"),
        ("d", "ceil(d d_-1.5)", "-1.0"),
        ("w", "getchar()", "-1"),
        ("w", "putchar(w 321)", "A65"),
        ("w", "snprintf(l 0, l 0, l $d, ..., w 12345)", "5"),
    ];
    for (value_type, call, expected) in cases {
        let body = format!("%r ={value_type} call ${call}; call $print({value_type} %r)");
        assert_prints(&(wrap_in_main(&body) + STRING_DATA), &format!("{expected}\n"));
    }
}

#[test]
fn builtins_return_expected_strings() {
    let cases = [
        ("%s =l call $strchr(l $abc, w 98)", "bcb"),
        ("%s =l call $strrchr(l $abc, w 98)", "b"),
        ("%s =l call $memchr(l $abc, w 99, l 4)", "cb"),
        ("%s =l call $strcpy(l $buffer, l $abd)", "abd"),
        ("%s =l call $strncpy(l $buffer, l $abd, l 2)", "ab??????"),
        ("%s =l call $strncpy(l $buffer, l $abd, l 4)", "abd"),
        ("%s =l call $strcat(l $buffer, l $abd)", "????????abd"),
        ("%s =l call $memset(l $buffer, w 45, l 3)", "---?????"),
        ("%s =l call $memcpy(l $buffer, l $abd, l 3)", "abd?????"),
        ("%t =l call $strdup(l $abd); %s =l call $realloc(l %t, l 100); call $free(l 0)", "abd"),
        ("%s =l call $calloc(l 2, l 4); storeh 16961, %s", "AB"),
        ("%s =l copy $buffer; call $sprintf(l %s, l $d, ..., w 12345)", "12345"),
        ("%s =l copy $buffer; call $snprintf(l %s, l 3, l $d, ..., w 12345)", "12"),
    ];
    for (body, expected) in cases {
        assert_prints(
            &(wrap_in_main(&format!("{body}; call $puts(l %s)")) + STRING_DATA),
            &format!("{expected}\n"),
        );
    }
}

#[test]
fn stdout_and_stderr_share_output() {
    let body = "%out =l loadl $stdout; %err =l loadl $stderr; call $fputs(l $abd, l %out); \
        call $fputc(w 45, l %err); call $fprintf(l %err, l $d, ..., w 5); \
        call $fwrite(l $abc, l 1, l 2, l %out); call $fflush(l %out)";
    assert_prints(&(wrap_in_main(body) + STRING_DATA), "abd-5ab");
    assert_traps(
        &wrap_in_main("call $fputc(w 45, l 0)"),
        "line 3 calls $fputc, which is given 0x0 as a stream",
    );
}

#[test]
fn abort_traps_unless_redefined() {
    assert_traps(
        &wrap_in_main("call $abort()"),
        "line 3 calls $abort, which terminates the program abnormally",
    );
    assert_prints(&(wrap_in_main("call $abort()") + "function $abort() {\n@start\nret\n}"), "");
}
