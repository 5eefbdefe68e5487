//! Tests of the QBE IL parser.

mod errors;
mod limits;
mod valid_input;
mod whitespace;

use regscope::support::Diagnostic;

#[track_caller]
fn collect_parse_errors(text: &str) -> Vec<Diagnostic> {
    regscope::syntax::read(text).err().unwrap_or_else(|| panic!("no error in\n{text}"))
}

/// The line, the column and the underlined text.
fn locate_error<'a>(error: &Diagnostic, text: &'a str) -> (u32, usize, &'a str) {
    (error.span.line, error.span.column(text), &text[error.span.bytes()])
}
