//! The only module that writes to standard output and standard error.
//!
//! Control characters and bidirectional overrides are written as `\u001b`. That is also their JSON
//! escape, so a JSON report keeps its meaning.

use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Write};

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use regscope::support::Diagnostic;

/// Escapes what is written to `output`, apart from line feeds and tabs.
struct EscapingWriter<W> {
    output: W,
    /// The bytes of a character that the next write completes.
    pending_bytes: Vec<u8>,
}

fn needs_escape(character: char) -> bool {
    character.is_control() && character != '\t'
        || matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}')
        || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Also escapes line feeds, so that `text` cannot start a line of its own.
pub fn escape_line(text: &str) -> String {
    let mut escaped_text = String::with_capacity(text.len());
    for character in text.chars() {
        if needs_escape(character) {
            escaped_text += &format!("\\u{:04x}", u32::from(character));
        } else {
            escaped_text.push(character);
        }
    }
    escaped_text
}

fn escape_lines(text: &str) -> String {
    let lines = text.split('\n').map(|line| escape_line(line.trim_end_matches('\r')));
    Vec::from_iter(lines).join("\n")
}

impl<W: Write> Write for EscapingWriter<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let is_printable_ascii = |byte: &u8| matches!(byte, b' '..=b'~' | b'\n' | b'\t');
        if self.pending_bytes.is_empty() && bytes.iter().all(is_printable_ascii) {
            return self.output.write(bytes);
        }
        self.pending_bytes.extend_from_slice(bytes);
        let tail = self.pending_bytes.utf8_chunks().last().map_or(&[][..], |chunk| chunk.invalid());
        let is_truncated = str::from_utf8(tail).is_err_and(|error| error.error_len().is_none());
        let end = self.pending_bytes.len() - if is_truncated { tail.len() } else { 0 };
        let text = escape_lines(&String::from_utf8_lossy(&self.pending_bytes[..end]));
        self.pending_bytes.drain(..end);
        self.output.write_all(text.as_bytes())?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.output.flush()
    }
}

/// Standard output, for a report. The caller must flush it.
pub fn open_stdout() -> impl Write {
    BufWriter::new(EscapingWriter { output: io::stdout().lock(), pending_bytes: Vec::new() })
}

/// Standard output, for a program's text or output, which a file or pipe must receive unchanged.
pub fn open_data_stdout() -> Box<dyn Write> {
    let output = io::stdout().lock();
    if output.is_terminal() {
        Box::new(EscapingWriter { output, pending_bytes: Vec::new() })
    } else {
        Box::new(output)
    }
}

/// Ignores a write error, since there is nowhere left to report it.
fn write_stderr(text: &str) {
    let _ = writeln!(io::stderr(), "{text}");
}

/// Prints `message` as one line on standard error.
pub fn print_message(message: impl Display) {
    write_stderr(&escape_line(&message.to_string()));
}

/// The message quotes the offending argument.
pub fn print_usage_error(error: &clap::Error) {
    write_stderr(&escape_lines(error.render().to_string().trim_end()));
}

/// Prints `diagnostic` with the lines of `text` that its span covers. `heading` precedes its message.
pub fn print_diagnostic(level: Level, heading: &str, text: &str, diagnostic: &Diagnostic) {
    let Diagnostic { span, message, help } = diagnostic;
    let suffix = text[span.bytes().end..].split('\n').next().unwrap_or_default();
    let [prefix, span_text, suffix] =
        [span.line_prefix(text), &text[span.bytes()], suffix].map(escape_lines);
    let annotation = AnnotationKind::Primary.span(prefix.len()..prefix.len() + span_text.len());
    let snippet = Snippet::source(prefix + &span_text + &suffix).line_start(span.line as usize);
    let group = level
        .with_name(escape_line(heading))
        .primary_title(escape_line(message))
        .element(snippet.annotation(annotation))
        .elements((!help.is_empty()).then(|| Level::HELP.message(escape_line(help))));
    let renderer = if io::stderr().is_terminal() { Renderer::styled() } else { Renderer::plain() };
    write_stderr(&format!("{}\n", renderer.render(&[group])));
}
