//! `regscope run`.

use crate::cli::{TWO_FUNCTIONS, assert_fails_with, run_regscope};

#[test]
fn forwards_program_output_and_exit_status() {
    for options in ["", "--unallocated", "--gc-stress", "--algorithm factor --registers 3"] {
        let output =
            run_regscope(&format!("run - {options}"), TWO_FUNCTIONS.replace("ret 0", "ret %n"));
        assert_eq!((output.status, &*output.stdout, &*output.stderr), (3, "7\n", ""), "{options}");
    }
}

#[test]
fn passes_arguments_after_double_dash() {
    assert_eq!(run_regscope("run - -- 6 -7", "x = a * b\nprint x").stdout, "-42\n");
    assert_eq!(run_regscope("run - --function sum -- 2 3", TWO_FUNCTIONS).status, 5);
}

#[test]
fn runtime_error_keeps_output_and_reports_line() {
    let output =
        run_regscope("run -", TWO_FUNCTIONS.replace("ret 0", "call $unknown()\n    ret 0"));
    assert_fails_with(&output, 1, "<stdin>:12:5: error: line 12 calls $unknown");
    assert_eq!(output.stdout, "7\n");
}

#[test]
fn syntax_flag_overrides_detection() {
    assert_eq!(run_regscope("run - --syntax tac", "print 1").stdout, "1\n");
    assert_fails_with(&run_regscope("run - --syntax qbe", "print 1"), 1, "<stdin>:1:1: error: ");
}
