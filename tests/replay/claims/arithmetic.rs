//! Redoes the arithmetic that an explanation prints.

/// Evaluates sums of products and quotients, such as "1 + ½ × 10".
fn evaluate(expression: &str) -> f64 {
    if let Some((left, right)) = expression.rsplit_once(" + ") {
        return evaluate(left) + evaluate(right);
    }
    if let Some((left, right)) = expression.rsplit_once(" ÷ ") {
        return evaluate(left) / evaluate(right);
    }
    match expression.strip_prefix("½ × ") {
        Some(factor) => evaluate(factor) / 2.0,
        None => expression.parse().unwrap_or_else(|_| panic!("`{expression}` is not a number")),
    }
}

/// Asserts each equation of `detail` up to its last printed digit. Semicolons separate equations,
/// and labels before a colon or in parentheses are ignored.
pub fn assert_equations(detail: &str) {
    let fragments = detail
        .split(" (")
        .map(|fragment| fragment.split_once(')').map_or(fragment, |split| split.1));
    for clause in String::from_iter(fragments).split("; ") {
        let equation = clause.rsplit(": ").next().unwrap();
        let Some((left, right)) = equation.split_once(" = ") else { continue };
        assert!((evaluate(left) - evaluate(right)).abs() < 0.001, "`{equation}` in `{detail}`");
    }
}

#[test]
#[should_panic(expected = "`11 ÷ 1.07 = 10.290`")]
fn rejects_wrong_quotient() {
    assert_equations("n: 6 (def, line 1) + ½ × 10 (phi) = 11; length 7; 11 ÷ 1.07 = 10.290");
}
