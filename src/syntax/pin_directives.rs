//! Parses `pin:` comments, in any notation.

use crate::ir::{Module, PinDirective};
use crate::support::limits;
use crate::support::{Diagnostic, Span};

const COMMENT_PREFIXES: [&str; 3] = ["#", "//", ";"];

/// Attaches each directive to the enclosing or following function, or else to the last one.
pub fn attach_directives(module: &mut Module, text: &str) -> Result<(), Diagnostic> {
    if !text.contains(PinDirective::MARKER) {
        return Ok(());
    }
    let mut start = 0;
    for (line, line_number) in text.split_inclusive('\n').zip(1..) {
        let comment = line.trim_start_matches('\u{feff}').trim_start();
        let first = (start + line.len() - comment.len()) as u32;
        let span =
            Span { start: first, end: first + comment.trim_end().len() as u32, line: line_number };
        start += line.len();
        let words = COMMENT_PREFIXES.iter().find_map(|prefix| comment.strip_prefix(prefix));
        if let Some(words) =
            words.and_then(|body| body.trim_start().strip_prefix(PinDirective::MARKER))
        {
            attach_directive(module, parse_directive(words, span)?)?;
        }
    }
    Ok(())
}

fn parse_directive(words: &str, span: Span) -> Result<PinDirective, Diagnostic> {
    let Some((value, location)) = words.trim().rsplit_once(char::is_whitespace) else {
        let help = "write `pin: x r1` or `pin: x stack`";
        return Err(Diagnostic::new(span, "a pin needs a value and a location", help));
    };
    Ok(PinDirective { value: value.trim_end().to_owned(), location: location.to_owned(), span })
}

fn attach_directive(module: &mut Module, directive: PinDirective) -> Result<(), Diagnostic> {
    let Module { functions, unparsed, .. } = module;
    let index = functions.partition_point(|function| function.last_line < directive.span.line);
    let next_unparsed = unparsed.iter().find(|function| directive.span.start < function.span.end);
    let is_for_unparsed = next_unparsed.is_some_and(|unparsed_function| {
        functions
            .get(index)
            .is_none_or(|parsed_function| unparsed_function.span < parsed_function.span)
    });
    let index = index.min(functions.len().saturating_sub(1));
    let Some(function) = functions.get_mut(index).filter(|_| !is_for_unparsed) else {
        return Ok(());
    };
    if function.pin_directives.len() == limits::MAX_FUNCTION_PINS {
        let message =
            format!("this pin is past the limit of {} in a function", limits::MAX_FUNCTION_PINS);
        return Err(Diagnostic::new(directive.span, message, "remove some"));
    }
    function.pin_directives.push(directive);
    Ok(())
}
