//! Locates the functions of a module without parsing them, so that one can be parsed on its own.

use super::declarations::{self, parse_function_name};
use super::scanner::Scanner;
use super::{Lines, get_first_word, is_declaration, is_type_definition};
use crate::syntax::{FunctionEntry, ModuleIndex};

/// `None` unless the module is laid out as compilers print it: a line for each declaration, for
/// each header and for each closing brace.
pub fn build_index(text: &str) -> Option<ModuleIndex> {
    let mut lines = Lines { text, offset: 0, line: 1, line_end: 0 };
    let (mut index, mut previous_end) = (ModuleIndex::default(), (0, 1));
    let mut attribute_lines = Vec::new();
    while let Some((code, mut span)) = lines.next() {
        if declarations::may_have_attributes(code) {
            attribute_lines.push(code);
        }
        if get_first_word(code) == "define" {
            let (name, first_line, mut statement_count) =
                (parse_function_name(code.strip_suffix('{')?)?.to_owned(), span.line, 0);
            span = loop {
                match lines.next()? {
                    ("}", span) => break span,
                    (code, _) if code.starts_with('}') || code.starts_with("define") => {
                        return None;
                    }
                    (code, _) => statement_count += u32::from(!get_first_word(code).ends_with(':')),
                }
            };
            let (bytes, start_line) = (previous_end.0..span.end as usize, previous_end.1);
            let last_line = span.line;
            index.functions.push(FunctionEntry {
                name,
                bytes,
                start_line,
                first_line,
                last_line,
                statement_count,
            });
        } else if is_type_definition(code) {
            // An error in a type cannot be attributed to a function, so no index is built.
            let mut scanner = Scanner::new(text, span);
            scanner
                .parse_type_definition()
                .ok()
                .filter(|_| scanner.cursor.previous_span.line == span.line)?;
            index.declarations.extend([code, "\n"]);
        } else if declarations::parse_triple(code).is_some() {
            index.declarations.extend([code, "\n"]);
        } else if !is_declaration(code) {
            return None;
        }
        previous_end = (span.end as usize, span.line);
    }
    for (name, attribute) in declarations::build_attribute_table(&attribute_lines) {
        index.declarations += &if name.starts_with('#') {
            format!("attributes {name} = {{ {attribute} }}\n")
        } else {
            format!("declare void {name}() {attribute}\n")
        };
    }
    Some(index)
}
