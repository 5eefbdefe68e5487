//! What the layers above the parsers need to know about the source notation, as plain data.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

/// What a source text describes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum SourceKind {
    #[default]
    Program,
    /// A list of live intervals.
    Intervals,
    /// An interference graph.
    Graph,
}

impl SourceKind {
    /// False for interval lists and interference graphs, which have no code to display.
    pub fn is_program(self) -> bool {
        self == SourceKind::Program
    }
}

/// How the interpreter starts a program, and which library the program expects.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunConventions {
    /// The name of the entry function, with its sigil.
    pub entry_name: Cow<'static, str>,
    /// Whether the entry function takes `argc` and `argv`, and may call the C library. Otherwise
    /// the command-line arguments are its parameters, and the only builtin is `print`.
    pub has_c_runtime: bool,
    /// Whether variables that are live-in at the entry are parameters without being declared.
    pub has_implicit_parameters: bool,
}

/// How a listing writes labels, locations and the code that allocation inserts.
///
/// In move templates, `{def0}` is the destination and `{use0}` the source. In the other templates,
/// `{}` is a name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ListingSyntax {
    /// The prefix of a block name.
    pub block_sigil: Cow<'static, str>,
    /// The label template. `{}` is the block name without its sigil.
    pub label: Cow<'static, str>,
    /// Whether blocks that have no label in the source get one.
    pub labels_every_block: bool,
    pub comment_prefix: Cow<'static, str>,
    /// A register as an operand.
    pub register: Cow<'static, str>,
    /// A stack slot as an operand.
    pub slot: Cow<'static, str>,
    pub copy: Cow<'static, str>,
    pub constant: Cow<'static, str>,
    pub store: Cow<'static, str>,
    pub reload: Cow<'static, str>,
    pub jump: Cow<'static, str>,
    /// Appended to a conditional jump whose fall-through edge was split. Empty if conditional jumps
    /// never fall through.
    pub else_jump: Cow<'static, str>,
    /// The text after the last instruction of a function.
    pub footer: Cow<'static, str>,
}

/// Textbook pseudocode.
impl Default for ListingSyntax {
    fn default() -> Self {
        Self {
            block_sigil: "".into(),
            label: "{}:".into(),
            labels_every_block: false,
            comment_prefix: "#".into(),
            register: "{}".into(),
            slot: "M[{}]".into(),
            copy: "{def0} = {use0}".into(),
            constant: "{def0} = {use0}".into(),
            store: "M[{def0}] = {use0}".into(),
            reload: "{def0} = M[{use0}]".into(),
            jump: "goto {}".into(),
            else_jump: " else goto {}".into(),
            footer: "".into(),
        }
    }
}

impl ListingSyntax {
    pub fn strip_sigil<'a>(&self, block_name: &'a str) -> &'a str {
        block_name.strip_prefix(&*self.block_sigil).unwrap_or(block_name)
    }

    pub fn format_label(&self, block_name: &str) -> String {
        self.label.replacen("{}", self.strip_sigil(block_name), 1)
    }
}
