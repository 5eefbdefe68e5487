//! LLVM IR text, as `docs/notations/llvm.md` describes it.
//!
//! Only functions and their [`Declarations`] are parsed. The rest of a module, which can be most of
//! its bytes, is skipped line by line.

mod aggregates;
mod asm;
mod asm_registers;
mod call;
mod declarations;
mod function;
mod index;
mod instruction;
mod layout;
mod lexer;
mod library_calls;
mod notation;
mod opcodes;
mod operands;
mod pointers;
mod scanner;
mod signature;
mod statepoints;
mod types;
mod values;

pub(super) use notation::NOTATION;

use super::cursor::is_blank;
use super::errors::{Errors, QuotedText};
use crate::ir::{Module, UnparsedFunction};
use crate::support::limits;
use crate::support::{Diagnostic, Span};
use crate::target::Target;
use declarations::Declarations;
use function::FunctionParser;
use scanner::Scanner;

/// The words with which a line outside functions can start.
const MODULE_KEYWORDS: [&str; 7] = [
    "declare",
    "attributes",
    "target",
    "source_filename",
    "module",
    "uselistorder",
    "uselistorder_bb",
];

/// Iterates over the trimmed lines that are neither blank nor comments.
#[derive(Clone)]
struct Lines<'a> {
    text: &'a str,
    offset: usize,
    line: u32,
    /// The cached end of the current line, so that a line with many functions is scanned only once.
    line_end: usize,
}

impl<'a> Iterator for Lines<'a> {
    type Item = (&'a str, Span);

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if self.offset >= self.line_end {
                let raw_line = self.text[self.offset..].split_inclusive('\n').next()?;
                self.line_end = self.offset + raw_line.len();
            }
            let raw_line = &self.text[self.offset..self.line_end];
            let line = self.line;
            self.offset += raw_line.len();
            self.line += 1;
            let code = raw_line.trim_start_matches(is_blank);
            if !code.is_empty() && !code.starts_with(';') {
                let start = (self.offset - code.len()) as u32;
                let code = code.trim_end_matches(is_blank);
                return Some((code, Span { start, end: start + code.len() as u32, line }));
            }
        }
    }
}

impl Lines<'_> {
    fn resume_after(&mut self, token: Span) {
        (self.offset, self.line) = (token.end as usize, token.line);
    }
}

fn get_first_word(code: &str) -> &str {
    code.split(is_blank).next().unwrap_or(code)
}

fn is_declaration(code: &str) -> bool {
    code.starts_with(['@', '!', '$', '^'])
        || MODULE_KEYWORDS.contains(&get_first_word(code))
        || is_type_definition(code)
}

fn is_type_definition(code: &str) -> bool {
    // A quoted name may hold a `=`.
    let name_end = code.strip_prefix("%\"").and_then(|name| name.find('"')).unwrap_or(0);
    let right = code.get(name_end..).and_then(|remaining| remaining.split_once('='));
    code.starts_with('%')
        && right.is_some_and(|(_, right)| right.trim_start_matches(is_blank).starts_with("type"))
}

/// The built-in machine that the `target triple` of `text` names, if `text` is LLVM IR with one.
pub fn detect_target(text: &str) -> Option<Target> {
    let mut lines = Lines { text, offset: 0, line: 1, line_end: 0 };
    declarations::find_architecture(lines.find_map(|(code, _)| declarations::parse_triple(code))?)
}

fn parse(text: &str) -> Result<Module, Vec<Diagnostic>> {
    let mut lines = Lines { text, offset: 0, line: 1, line_end: 0 };
    let mut errors = Errors::default();
    let declarations = Declarations::parse(lines.clone(), &mut errors);
    let mut module = Module::default();
    // The last declaration, which may continue over several lines.
    let mut declaration = None;
    while let Some((code, span)) = lines.next().filter(|_| !errors.is_stopped()) {
        let word = get_first_word(code);
        if word == "define" {
            parse_function(&mut lines, span, &declarations, &mut module);
            declaration = None;
        } else if is_declaration(code) {
            declaration = Some(span);
        } else if let Some(end) =
            declaration.take().and_then(|start| find_statement_end(text, start, span))
        {
            lines.resume_after(end);
        } else {
            let message = format!("expected `define` or a declaration, found {}", QuotedText(word));
            errors.report(span, message, "code belongs between `define … {` and its `}`");
            skip_function(&mut lines, span);
        }
    }
    if module.functions.is_empty() {
        let errors_in_functions = module.unparsed.iter().flat_map(|function| &function.diagnostics);
        for error in errors_in_functions.take(limits::MAX_DIAGNOSTICS) {
            errors.push(error.clone());
        }
    }
    errors.finish(module)
}

/// The last token of the statement at `start`, if that reaches as far as `line`.
fn find_statement_end(text: &str, start: Span, line: Span) -> Option<Span> {
    let mut scanner = Scanner::new(text, start);
    scanner.skip_statement().ok()?;
    Some(scanner.cursor.previous_span).filter(|end| end.end > line.start)
}

fn parse_function<'a>(
    lines: &mut Lines<'a>,
    start: Span,
    declarations: &Declarations<'a>,
    module: &mut Module,
) {
    let mut parser = FunctionParser::new(lines.text, start, declarations);
    let end = match parser.parse() {
        Ok(entry) => {
            let end = parser.scanner.cursor.previous_span;
            lines.resume_after(end);
            if parser.finish(entry, module).is_ok() {
                return;
            }
            end
        }
        Err(_) => skip_function(lines, start),
    };
    module.unparsed.push(UnparsedFunction {
        name: parser.name.map_or_else(|| format!("(line {})", start.line), str::to_owned),
        span: Span { end: end.end, ..start },
        diagnostics: parser.scanner.cursor.errors.finish(()).err().unwrap_or_default(),
    });
}

/// Skips past the next `}` that starts a line, or up to the next `define`. Returns the span of the
/// last skipped line.
fn skip_function(lines: &mut Lines, mut last: Span) -> Span {
    while let Some((code, span)) =
        lines.clone().next().filter(|(code, _)| get_first_word(code) != "define")
    {
        lines.next();
        last = span;
        if code.starts_with('}') {
            break;
        }
    }
    last
}
