//! Parses the machine declaration, which may start a file in any notation.

use std::sync::Arc;

use super::cursor::is_blank;
use super::errors::{QuotedText, suggest_similar_name};
use crate::ir::Module;
use crate::support::text_format::format_count;
use crate::support::{Diagnostic, Span};
use crate::target::{BankDescription, MAX_REGISTERS_PER_BANK, Machine, MachineDescription, Target};

/// The float registers of a machine that lists none.
const DEFAULT_FLOAT_REGISTERS: [&str; 3] = ["xf0", "xf1", "xf2"];
const SYNTAX_HELP: &str = "write `machine x86-64`, or `machine tiny { registers: a b c }`";
const KEYS: [&str; 10] = [
    "registers",
    "float",
    "reserved",
    "callee-saved",
    "arguments",
    "results",
    "two-address",
    "division",
    "shift-count",
    "alignment",
];

pub type Lexeme<'a> = (&'a str, Span);

/// Splits `text` into words, skipping comments. A brace, colon, semicolon or newline is a word.
fn tokenize(text: &str) -> impl Iterator<Item = Lexeme<'_>> + Clone {
    let is_space = |c: char| c != '\n' && is_blank(c) || c == ',';
    let (mut offset, mut line) = (0, 1);
    std::iter::from_fn(move || {
        let mut remaining = text[offset..].trim_start_matches(is_space);
        if remaining.starts_with('#') || remaining.starts_with("//") {
            remaining = &remaining[remaining.find('\n')?..];
        }
        let length =
            remaining.find(|c| is_space(c) || "{}:;#\n".contains(c)).unwrap_or(remaining.len());
        let (word, start) = (remaining.get(..length.max(1))?, text.len() - remaining.len());
        offset = start + word.len();
        let span = Span { start: start as u32, end: offset as u32, line };
        line += u32::from(word == "\n");
        Some((word, span))
    })
}

fn is_name(word: &str) -> bool {
    word.starts_with(char::is_alphabetic)
        && word.chars().all(|c| c.is_alphanumeric() || "_-".contains(c))
}

/// Parses the machine declaration at the start of `text`, if any, and returns it with its span.
pub fn parse_declaration(text: &str) -> Result<Option<(Machine, Span)>, Diagnostic> {
    let mut words = tokenize(text).skip_while(|word| word.0 == "\n").peekable();
    let Some((_, start)) = words.next_if(|word| word.0 == "machine") else { return Ok(None) };
    // In three-address code `machine` may be a variable or a label.
    let Some((name, name_span)) = words.next_if(|word| is_name(word.0)) else { return Ok(None) };
    if words.next_if(|word| word.0 == "{").is_none() {
        let target = Target::ALL.into_iter().find(|target| target.name() == name);
        let Some(machine) = target.and_then(Target::builtin_machine) else {
            let message = format!("{} is not x86-64, aarch64 or riscv64", QuotedText(name));
            return Err(Diagnostic::new(name_span, message, SYNTAX_HELP));
        };
        return Ok(Some((machine.clone(), Span { end: name_span.end, ..start })));
    }
    let mut entries: Vec<(Lexeme, Vec<Lexeme>)> = Vec::new();
    loop {
        let make_unclosed_error =
            || Diagnostic::new(name_span, "this machine has no closing `}`", SYNTAX_HELP);
        let key = words.next().ok_or_else(make_unclosed_error)?;
        match key.0 {
            "\n" | ";" => {}
            "}" => {
                let machine = build_machine((name, name_span), &entries)?;
                return Ok(Some((machine, Span { end: key.1.end, ..start })));
            }
            key_name if entries.iter().any(|(previous, _)| previous.0 == key_name) => {
                let message = format!("this machine already has {}", QuotedText(key_name));
                return Err(Diagnostic::new(key.1, message, "join the two lines"));
            }
            key_name if KEYS.contains(&key_name) => {
                words.next_if(|word| word.0 == ":");
                let list = std::iter::from_fn(|| {
                    words.next_if(|word| !["\n", ";", "}"].contains(&word.0))
                });
                entries.push((key, list.collect()));
            }
            other => {
                let help = suggest_similar_name(other, KEYS);
                let help = help.unwrap_or_else(|| format!("it can have {}", KEYS.join(", ")));
                let message = format!("unknown machine key {}", QuotedText(other));
                return Err(Diagnostic::new(key.1, message, help));
            }
        }
    }
}

/// The machine of a `registers:` line in three-address code.
pub fn build_from_registers(heading: Span, names: Vec<Lexeme>) -> Result<Machine, Diagnostic> {
    build_machine(("declared", heading), &[(("registers", heading), names)])
}

fn build_machine(name: Lexeme, entries: &[(Lexeme, Vec<Lexeme>)]) -> Result<Machine, Diagnostic> {
    let find_entry = |key: &str| entries.iter().find(|(entry_key, _)| entry_key.0 == key);
    let get_words = |key| find_entry(key).map_or(&[][..], |(_, words)| words);
    let get_names = |key| Vec::from_iter(get_words(key).iter().map(|word| word.0));
    let report_error = |(word, span): Lexeme, problem: &str, help: &str| {
        Err(Diagnostic::new(span, format!("{} {problem}", QuotedText(word)), help))
    };
    if get_words("registers").is_empty() {
        return Err(Diagnostic::new(name.1, "this machine has no registers", SYNTAX_HELP));
    }
    let float = if get_words("float").is_empty() {
        DEFAULT_FLOAT_REGISTERS.to_vec()
    } else {
        get_names("float")
    };
    let mut declared_names =
        if get_words("float").is_empty() { DEFAULT_FLOAT_REGISTERS.to_vec() } else { Vec::new() };
    for key in ["registers", "float", "reserved"] {
        for (index, &word) in get_words(key).iter().enumerate() {
            if !is_name(word.0) {
                return report_error(word, "cannot name a register", "use letters, digits and `_`");
            } else if declared_names.contains(&word.0) {
                return report_error(word, "is already a register", "give each its own name");
            } else if index == usize::from(MAX_REGISTERS_PER_BANK) {
                return report_error(word, "is past the limit of 32 registers", "list fewer");
            }
            declared_names.push(word.0);
        }
    }
    let (integer, callee_saved) = (get_names("registers"), get_names("callee-saved"));
    for key in ["callee-saved", "arguments", "results", "division", "shift-count"] {
        let takes_floats = !matches!(key, "division" | "shift-count");
        for (index, &word) in get_words(key).iter().enumerate() {
            if !(integer.contains(&word.0) || takes_floats && float.contains(&word.0)) {
                let or_float = if takes_floats { " or `float`" } else { "" };
                return report_error(
                    word,
                    &format!("is not in `registers`{or_float}"),
                    "list it there",
                );
            } else if get_words(key)[..index].iter().any(|previous| previous.0 == word.0) {
                return report_error(word, "is in this list twice", "name it once");
            } else if matches!(key, "arguments" | "results") && callee_saved.contains(&word.0) {
                let help = "arguments and results travel in registers that calls clobber";
                return report_error(word, "is callee-saved", help);
            }
        }
    }
    let key_arities = [("two-address", 0, ""), ("division", 2, ": a b"), ("shift-count", 1, ": c")];
    for (key, word_count, example) in key_arities.into_iter().chain([("alignment", 1, ": 16")]) {
        if let Some(&(word, _)) = find_entry(key).filter(|(_, words)| words.len() != word_count) {
            let help = format!("it looks like `{key}{example}`");
            let message = format!("takes {}", format_count(word_count, "argument"));
            return report_error(word, &message, &help);
        }
    }
    let alignment = match get_words("alignment").first() {
        Some(&word) => match word.0.parse::<u32>() {
            Ok(bytes @ 8..=4096) if bytes.is_power_of_two() => Some(bytes),
            _ => {
                return report_error(
                    word,
                    "is not an alignment",
                    "use a power of two from 8 to 4096",
                );
            }
        },
        None => None,
    };
    let description = MachineDescription {
        name: name.0,
        banks: vec![BankDescription::integer(integer), BankDescription::float(float)],
        reserved: get_names("reserved"),
        callee_saved,
        arguments: get_names("arguments"),
        results: get_names("results"),
        two_address: find_entry("two-address").is_some(),
        division: get_names("division").try_into().ok(),
        shift_count: get_names("shift-count").pop(),
        frame_alignment: alignment,
        ..MachineDescription::default()
    };
    Ok(description.build_machine())
}

/// Replaces the bytes of `span` with spaces, preserving all other offsets and line numbers.
pub fn replace_span_with_spaces(text: &str, span: Span) -> String {
    let spaces = text[span.bytes()].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' });
    let mut out = text.to_owned();
    out.replace_range(span.bytes(), &String::from_iter(spaces));
    out
}

/// Sets `machine` on each function. Precolors each value whose name is `sigil` followed by a
/// register name.
pub fn attach_machine(module: &mut Module, machine: Arc<Machine>, sigil: Option<&str>) {
    for function in &mut module.functions {
        function.machine = Some(machine.clone());
        for value in function.values() {
            let name = sigil.and_then(|sigil| function.value_name(value).strip_prefix(sigil));
            let register = name.and_then(|name| machine.find_register(name));
            if let Some(register) =
                register.filter(|register| register.bank() == function.value_type(value).bank())
            {
                function.set_pin(value, register);
            }
        }
    }
    module.machine = Some(machine);
}
