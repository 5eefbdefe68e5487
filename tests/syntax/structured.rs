//! Loops, conditionals and compound assignments in three-address code.

use regscope::allocation::listing::format_source_listing;

use crate::common::parse_function;
use crate::syntax::collect_errors;
use crate::syntax::execution::run_with_all_settings;

const NESTED_STATEMENTS: &str = "\
sum = 0
for (i = 0; i < 9; i++) {
  if (i == 2) continue
  if (i > 5) {
    break
  }
  else
  {
    sum += i
  }
}
while (sum > 7)
  sum--
print sum";

#[test]
fn structured_statements_compute_expected_results() {
    let variants = [
        NESTED_STATEMENTS,
        "p = 4;\nq = p + 1;\nif (q > p) {\n r = p - 1;\n} else {\n r = q;\n}\nwhile (r < 6) {\n r += 2;\n}\nprint r;",
        "{\nx = 2\ny = x * 3\nprint y + 1\n}",
        "x = 3; x *= 1 + 4; x -= 1; x /= 2; x <<= 2; x >>= 1; x %= 8; x |= 9; x &= 7; ++x; x--; print x",
        "a = 8; a[1] = 2; a[1] += 3; a[1]++; p = a + 1; *p += 1; print M[9]",
        "x = 0; do { x++; if x < 7 continue; break } while (true); print x",
        "x = 0\ndo {\nx += 1\n}\nwhile x < 7\nprint x",
        "while (1) { x = 7; if (x) break }\nprint x",
        "for (i = 0, j = 14; i < j; i++, --j) {}\nprint i",
        "n = 0; for (;;) { for (i = 0; ; i++) { if (i == 1) break; n++ }; if (n == 7) break }; print n",
        "x = 2; if (x == 1) y = 5; else if (x == 2) y = 7; else if (x == 3) y = 8; else y = 9; print y",
        "y = 7; if (0) if (1) y = 1; else y = 2; print y",
        "ifFalse (0) { print 7 } else { print 0 }",
        "f(n) {\nif n < 1 then { return 0 } else { return f(n - 1) + 1 }\n}\nprint f(7)",
        "x = 0; while x < 9 do { x++; if x == 7 goto out }\nout: print x",
        "d = 0; x = 7; while (d != 0 && x / d > 1) x = 0; print x",
        "for = 3; while = 3; do = 1; do += for; print do + while",
    ];
    for text in variants {
        assert_eq!(run_with_all_settings(text, &[]), "7\n", "{text}");
    }
}

#[test]
fn instructions_stay_on_their_lines_in_source_order() {
    let main = parse_function(NESTED_STATEMENTS, "main");
    let insts = main.insts().filter(|&inst| !main.inst(inst).kind.is_pseudo());
    let lines =
        insts.map(|inst| format!("{} {}", main.inst(inst).span.line, main.format_inst(inst)));
    let expected = [
        "1 sum = 0",
        "2 i = 0",
        "2 ifFalse i < 9 goto done-2",
        "2 goto body-2",
        "2 i = i + 1",
        "2 goto for-2",
        "3 ifFalse i == 2 goto else-3",
        "3 goto step-2",
        "4 ifFalse i > 5 goto else-4",
        "5 goto done-2",
        "9 sum = sum + i",
        "11 goto step-2",
        "12 ifFalse sum > 7 goto done-12",
        "13 sum = sum - 1",
        "13 goto while-12",
        "14 print sum",
        "14 return",
    ];
    assert_eq!(Vec::from_iter(lines), expected, "{}", format_source_listing(&main));
    for block in main.blocks() {
        assert_eq!(main.block_span(block).line, main.inst(main.first_inst(block)).span.line);
    }
}

#[test]
fn reports_one_error_per_malformed_statement() {
    let cases = [
        ("x = 1\nbreak", "2:1: `break` is outside any loop"),
        ("x = 1\n}", "2:1: this `}` has no `{`"),
        ("while (x) {\nx = 1", "1:1: the body of this statement does not end"),
        ("while (x);\nx = 1", "1:10: expected `{`, found `;`"),
        ("while x < 1:\n  x = 1", "1:12: expected `{`, found `:`"),
        ("while (x) do x = 1; y = 2; end", "1:11: expected `{`, found `do`"),
        ("if x\n  x = 1", "1:4: expected `{` after `x`"),
        ("x = 1\nelse x = 2", "2:1: expected a statement, found `else`"),
        ("do { x = 1 }", "1:12: expected `while` after `}`"),
        ("for i = 1 to 9 {\nx = 1\n}", "1:5: expected `(`, found `i`"),
        ("f(x) {\nwhile (x +) {\nbreak\n}\nx = 1\n}\ny = 1", "2:11: expected a name or a number"),
        ("x = 1\nswitch (x) {\n}", "2:1: expected a statement, found `switch`"),
        ("x = 1\n*p++", "2:3: expected `=`, found `+`"),
    ];
    for (text, expected) in cases {
        let errors = collect_errors(text);
        assert!(
            matches!(&errors[..], [error] if error.starts_with(expected)),
            "{text}: {errors:?}"
        );
    }
}

#[test]
fn deep_nesting_needs_no_recursion() {
    let text = format!("{}x = 0\n{}", "while (x) {\n".repeat(5000), "}\n".repeat(5000));
    assert_eq!(parse_function(&text, "main").insts().len(), 10_004);
}
