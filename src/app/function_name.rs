//! The names that the page shows for a function: Rust and C++ symbols are demangled.

use std::fmt::{self, Write};

use cpp_demangle::{DemangleNodeType, DemangleOptions, DemangleWrite, Symbol};

/// Back references let a demangled name grow exponentially. A longer one stays mangled.
const MAX_DEMANGLED_BYTES: usize = 4096;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DisplayName {
    /// The path of a demangled symbol, without its signature, hash or C++ template arguments. Any
    /// other name is unchanged.
    pub label: String,
    /// The name with its signature and, on a second line, the symbol if that differs.
    pub title: String,
}

/// A string that rejects writes beyond [`MAX_DEMANGLED_BYTES`].
#[derive(Default)]
struct BoundedString(String);

impl Write for BoundedString {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.0.len() + text.len() > MAX_DEMANGLED_BYTES {
            return Err(fmt::Error);
        }
        self.0.write_str(text)
    }
}

/// Writes a C++ name with `…` in place of its template arguments.
#[derive(Default)]
struct PathWriter {
    path: String,
    /// The number of open nodes from the outermost argument list inwards.
    argument_depth: usize,
}

impl DemangleWrite for PathWriter {
    fn push_demangle_node(&mut self, node_type: DemangleNodeType) {
        if self.argument_depth > 0 {
            self.argument_depth += 1;
        } else if node_type == DemangleNodeType::TemplateArgs {
            self.argument_depth = 1;
            self.path.push('…');
        }
    }

    fn write_string(&mut self, text: &str) -> fmt::Result {
        if self.argument_depth == 0 {
            self.path.push_str(text);
        }
        Ok(())
    }

    fn pop_demangle_node(&mut self) {
        self.argument_depth = self.argument_depth.saturating_sub(1);
    }
}

impl DisplayName {
    /// `name` is spelled as in the text, with its sigil and quotes.
    pub fn new(name: &str) -> Self {
        let symbol = name.trim_start_matches(['@', '$']).trim_matches('"');
        match demangle_symbol(symbol.trim_start_matches("\\01")) {
            Some([label, signature]) => Self { label, title: format!("{signature}\n{name}") },
            None => Self { label: name.to_owned(), title: name.to_owned() },
        }
    }
}

/// Returns the path and the whole signature.
fn demangle_symbol(symbol: &str) -> Option<[String; 2]> {
    // Mach-O adds an underscore. Without the prefix, both libraries accept ordinary names.
    if !["_Z", "__Z", "_R", "__R"].iter().any(|prefix| symbol.starts_with(prefix)) {
        return None;
    }
    // Rust comes first, because its legacy symbols are also valid in C++.
    if let Ok(rust_symbol) = rustc_demangle::try_demangle(symbol) {
        let mut path = BoundedString::default();
        write!(path, "{rust_symbol:#}").ok()?;
        return Some([path.0.clone(), path.0]);
    }
    let cpp_symbol = Symbol::new(symbol.as_bytes()).ok()?;
    let (mut signature, mut writer) = (BoundedString::default(), PathWriter::default());
    let options = DemangleOptions::new();
    // The path is part of the signature, so the signature's limit also bounds the second pass.
    cpp_symbol.structured_demangle(&mut signature, &options).ok()?;
    cpp_symbol.structured_demangle(&mut writer, &options.no_params().no_return_type()).ok()?;
    Some([writer.path, signature.0])
}
