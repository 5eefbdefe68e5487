//! The module-level facts on which a function depends: named types, the triple and some attributes.

use std::cell::RefCell;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::layout::TypeLayout;
use super::scanner::Scanner;
use super::types::Type;
use super::{Lines, get_first_word, is_type_definition};
use crate::syntax::errors::Errors;
use crate::target::Target;

pub const RETURNS_TWICE: &str = "returns_twice";

/// The function attributes that affect allocation. All but the last are unsupported.
const ATTRIBUTES: [&str; 5] = [
    "\"interrupt\"",
    "\"no_callee_saved_registers\"",
    "\"no_caller_saved_registers\"",
    "\"use-soft-float\"=\"true\"",
    RETURNS_TWICE,
];

/// Recognized by name, because a function is often pasted without its module's attribute groups.
const FUNCTIONS_THAT_RETURN_TWICE: [&str; 6] =
    ["@setjmp", "@_setjmp", "@sigsetjmp", "@__sigsetjmp", "@vfork", "@getcontext"];

#[derive(Default)]
pub struct Declarations<'a> {
    pub types: FxHashMap<&'a str, Type<'a>>,
    /// The sizes of the named types that have been measured.
    pub sizes: RefCell<FxHashMap<&'a str, Option<TypeLayout>>>,
    /// The architecture of the `target triple`.
    pub architecture: Option<Target>,
    attributes: AttributeTable<'a>,
}

/// The member of [`ATTRIBUTES`], if any, of each `#group` and `@function`.
pub type AttributeTable<'a> = BTreeMap<&'a str, &'static str>;

impl<'a> Declarations<'a> {
    /// Runs as a separate pass, because declarations may follow the functions that use them.
    pub fn parse(mut lines: Lines<'a>, errors: &mut Errors) -> Self {
        let mut declarations = Self::default();
        let mut attribute_lines = Vec::new();
        while let Some((code, span)) = lines.next().filter(|_| !errors.is_stopped()) {
            if is_type_definition(code) {
                let mut scanner = Scanner::new(lines.text, span);
                declarations.types.extend(scanner.parse_type_definition().ok());
                lines.resume_after(scanner.cursor.previous_span);
                for error in scanner.cursor.errors.finish(()).err().into_iter().flatten() {
                    errors.push(error);
                }
            } else if let Some(triple) = parse_triple(code) {
                declarations.architecture = find_architecture(triple);
            } else if may_have_attributes(code) {
                attribute_lines.push(code);
            }
        }
        declarations.attributes = build_attribute_table(&attribute_lines);
        declarations
    }

    /// The relevant attribute that `word` is or has. It is an attribute, a group or a function.
    pub fn find_attribute(&self, word: &str) -> Option<&'static str> {
        let implied_attribute =
            FUNCTIONS_THAT_RETURN_TWICE.contains(&word).then_some(RETURNS_TWICE);
        find_attribute_in(word, &self.attributes).or(implied_attribute)
    }
}

/// Returns the triple if `code` is the line `target triple = "…"`.
pub fn parse_triple(code: &str) -> Option<&str> {
    code.strip_prefix("target")?.trim_start().strip_prefix("triple")?.split('"').nth(1)
}

pub fn find_architecture(triple: &str) -> Option<Target> {
    match triple.split('-').next()? {
        "x86_64" | "x86_64h" | "amd64" => Some(Target::X86_64),
        "aarch64" | "arm64" | "arm64e" => Some(Target::Aarch64),
        name if name.starts_with("riscv64") => Some(Target::Riscv64),
        _ => None,
    }
}

pub fn may_have_attributes(code: &str) -> bool {
    code.starts_with(['a', 'd'])
        && matches!(get_first_word(code), "attributes" | "declare" | "define")
}

fn find_attribute_in(word: &str, table: &AttributeTable) -> Option<&'static str> {
    let is_match = |attribute: &&str| {
        word.strip_prefix(*attribute).is_some_and(|rest| rest.is_empty() || rest.starts_with('='))
    };
    table.get(word).copied().or_else(|| ATTRIBUTES.into_iter().find(is_match))
}

/// `lines` are those for which [`may_have_attributes`] holds.
pub fn build_attribute_table<'a>(lines: &[&'a str]) -> AttributeTable<'a> {
    let mut table = AttributeTable::new();
    let (groups, functions): (Vec<&str>, Vec<&str>) =
        lines.iter().partition(|code| code.starts_with("attributes"));
    for code in groups.into_iter().chain(functions) {
        let words = code.split([' ', '\t', '{', '}']).filter(|word| !word.starts_with('@'));
        let attributes = words.filter_map(|word| find_attribute_in(word, &table));
        let Some(attribute) = attributes.min_by_key(|&attribute| attribute == RETURNS_TWICE) else {
            continue;
        };
        let name = match get_first_word(code) {
            "attributes" => code.split([' ', '=']).find(|word| word.starts_with('#')),
            _ => parse_function_name(code),
        };
        table.extend(name.map(|name| (name, attribute)));
    }
    table
}

/// Returns the `@name` in a `define` or `declare` line.
pub fn parse_function_name(header: &str) -> Option<&str> {
    let name = &header[header.find('@')?..];
    let length = match name.strip_prefix("@\"") {
        Some(quoted) => quoted.find('"')? + 3,
        None => name.find('(')?,
    };
    Some(name[..length].trim_end())
}
