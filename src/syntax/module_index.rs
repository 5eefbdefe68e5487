//! An index of the functions of a text, so that one can be parsed without the others.

use std::ops::Range;

/// The locations of the functions of a module, and what they depend on.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct ModuleIndex {
    pub functions: Vec<FunctionEntry>,
    /// Lines that state all that a function depends on outside its own text, such as named types.
    pub declarations: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FunctionEntry {
    pub name: String,
    /// From the end of the preceding code, thus including leading comments, to the closing brace.
    pub bytes: Range<usize>,
    /// The line numbers of `bytes.start`, of the header and of the closing brace.
    pub start_line: u32,
    pub first_line: u32,
    pub last_line: u32,
    /// The number of lines in the body, excluding labels.
    pub statement_count: u32,
}
