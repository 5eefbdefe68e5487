//! The parser of each notation.

mod att;
mod bril;
mod execution;
mod exercises;
mod iloc;
mod listings;
mod llvm;
#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
mod native;
mod qbe;
mod samples;
mod structured;
mod tac;

use regscope::ir::{Function, Inst, Operand};
use regscope::syntax;

/// Returns the first instruction whose text contains `substring`.
fn find_inst(function: &Function, substring: &str) -> Inst {
    let inst = function.insts().find(|&inst| function.format_inst(inst).contains(substring));
    inst.unwrap_or_else(|| panic!("no instruction has {substring}"))
}

fn get_operand_names<'f>(function: &'f Function, operands: &[Operand]) -> Vec<&'f str> {
    operands.iter().map(|operand| function.value_name(operand.value)).collect()
}

/// Formats each parse error as `line:column: message; help`.
fn collect_errors(text: &str) -> Vec<String> {
    let diagnostics = syntax::read(text).expect_err("`text` should fail to parse");
    let format_error = |error: &regscope::support::Diagnostic| {
        let (line, column) = (error.span.line, error.span.column(text));
        format!("{line}:{column}: {}; {}", error.message, error.help)
    };
    diagnostics.iter().map(format_error).collect()
}

#[track_caller]
fn assert_error(text: &str, expected: &str) {
    assert_eq!(collect_errors(text), [expected], "{text}");
}
