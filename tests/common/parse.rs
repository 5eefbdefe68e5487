//! Parses programs, and expands the shorthand in which tests write them.

use regscope::ir::{Function, Module};

/// Parses `text`, asserting that every function in it is supported.
#[track_caller]
pub fn parse_module(text: &str) -> Module {
    let module =
        regscope::syntax::read(text).unwrap_or_else(|errors| panic!("{errors:#?}\nin\n{text}"));
    assert_eq!(module.unparsed, []);
    module
}

#[track_caller]
pub fn parse_first_function(text: &str) -> Function {
    parse_module(text).functions.remove(0)
}

#[track_caller]
pub fn parse_function(text: &str, name: &str) -> Function {
    let mut functions = parse_module(text).functions.into_iter();
    functions
        .find(|function| function.name == name)
        .unwrap_or_else(|| panic!("no function `{name}` in\n{text}"))
}

/// Builds a QBE function from `header` and the statements of `body`, which are separated by semicolons.
pub fn build_qbe_function(header: &str, body: &str) -> String {
    format!("function {header} {{\n@start\n{}\n}}\n", body.replace("; ", "\n"))
}

/// Expands semicolon-separated `statements` to a function. Its instructions are at points 2, 4, 6…
///
/// `a b = c d` is an instruction that writes `%a` and `%b` and reads `%c` and `%d`, all in integer
/// registers. A statement of any other form is QBE.
pub fn expand_shorthand(statements: &str) -> String {
    let translate_statement = |statement: &str| match statement.split_once('=') {
        Some((defs, uses)) if !statement.contains('%') => {
            let format_operands = |names: &str, prefix| {
                let operands = names.split_whitespace().map(|name| format!("{prefix}%{name}"));
                operands.collect::<Vec<_>>().join(", ")
            };
            format!(
                "asm \"op\" use({}) def({})\n",
                format_operands(uses, ""),
                format_operands(defs, "l ")
            )
        }
        _ => format!("{}\n", statement.trim()),
    };
    format!(
        "function $f() {{\n@start\n{}ret\n}}\n",
        String::from_iter(statements.split(';').map(translate_statement))
    )
}
