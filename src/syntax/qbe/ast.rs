//! The flat AST of one function, before name and class checks. Its tables are reused.

use std::ops::Range;

use cranelift_entity::PrimaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::semantics::{Literal, Operation, Type};
use crate::ir::{Label, OperandRef, ValueType, id};
use crate::support::Span;

id! {
    /// A `%name`, numbered in order of first appearance. Unlike a value, it may be a proof.
    Temporary, "temporary"
}

/// A type as declared in the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SourceType {
    Runtime(Type),
    /// `a` or `f`.
    Proof(char),
}

impl SourceType {
    pub const fn from_value_type(value_type: ValueType) -> Self {
        SourceType::Runtime(Type::Base(value_type))
    }

    pub fn to_runtime_type(self) -> Option<Type> {
        match self {
            SourceType::Runtime(ty) => Some(ty),
            SourceType::Proof(_) => None,
        }
    }

    /// The class letter of a temporary of this type.
    pub fn letter(self) -> char {
        match self {
            SourceType::Runtime(ty) => ty.value_type().letter(),
            SourceType::Proof(letter) => letter,
        }
    }
}

pub struct TemporaryData<'a> {
    pub name: &'a str,
    /// The class letter, and the line of the def that determined it.
    pub class: Option<(char, u32)>,
    /// The statement, or for a phi the block, of the last def. Used to detect duplicate defs.
    pub last_def_span: Option<Span>,
    /// Set once an error may explain other problems with this name, to avoid cascading errors.
    pub suppress_errors: bool,
}

pub struct LabelData<'a> {
    pub name: &'a str,
    /// Its index in [`FunctionAst::blocks`].
    pub block: Option<usize>,
    pub suppress_errors: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Atom {
    Temporary(Temporary),
    Literal(Literal),
}

/// An input operand of a statement.
#[derive(Clone, Copy)]
pub struct Use {
    pub atom: Atom,
    /// The expected type, or `None` if it is unknown because of an earlier error.
    pub expected: Option<SourceType>,
    pub span: Span,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StatementKind {
    Header,
    Phi,
    Operation(Operation),
    /// Holds the span of the template, excluding the quotes.
    Asm(Span),
}

/// A constraint on an `asm` operand or a clobber. Each span refers to a register name.
#[derive(Clone, Copy)]
pub enum AsmConstraint {
    FixedRegister(OperandRef, Span),
    Anywhere(OperandRef),
    EarlyClobber(OperandRef),
    Clobbers(Span),
}

/// One line. Its ranges index the tables of the [`FunctionAst`].
#[derive(Clone)]
pub struct Statement<'a> {
    pub kind: StatementKind,
    /// The operation as written.
    pub name: &'a str,
    pub span: Span,
    pub uses: Range<usize>,
    pub defs: Range<usize>,
    /// A jump's targets, or the predecessor for each of a phi's uses.
    pub labels: Range<usize>,
    pub constraints: Range<usize>,
}

impl Statement<'_> {
    pub fn is_terminator(&self) -> bool {
        use Operation::*;
        matches!(self.kind, StatementKind::Operation(Jump | Branch | Return | Halt))
    }
}

pub struct BlockAst {
    /// `None` for a missing or duplicate label, which has been reported.
    pub label: Option<Label>,
    pub span: Span,
    pub statements: Range<usize>,
}

#[derive(Default)]
pub struct FunctionAst<'a> {
    pub temporaries: PrimaryMap<Temporary, TemporaryData<'a>>,
    pub temporaries_by_name: FxHashMap<&'a str, Temporary>,
    pub labels: PrimaryMap<Label, LabelData<'a>>,
    pub labels_by_name: FxHashMap<&'a str, Label>,
    pub blocks: Vec<BlockAst>,
    /// The header, which is in no block, and then the body.
    pub statements: Vec<Statement<'a>>,
    pub uses: Vec<Use>,
    pub defs: Vec<(Temporary, SourceType)>,
    pub label_uses: Vec<(Label, Span)>,
    pub constraints: Vec<AsmConstraint>,
    /// The bare words on invalid lines, which may be names that lack their sigil.
    pub skipped_words: FxHashSet<&'a str>,
    pub result: Option<SourceType>,
    pub variadic: bool,
    /// The header has an error, so `result` and `variadic` may not be what the user meant.
    pub has_header_error: bool,
    /// An error may have hidden a label or a jump.
    pub has_control_flow_error: bool,
}

impl<'a> FunctionAst<'a> {
    pub fn clear(&mut self) {
        // Clearing a hash map takes time in proportion to the largest function so far.
        self.temporaries_by_name = FxHashMap::default();
        self.labels_by_name = FxHashMap::default();
        self.skipped_words = FxHashSet::default();
        self.temporaries.clear();
        self.labels.clear();
        self.blocks.clear();
        self.statements.clear();
        self.uses.clear();
        self.defs.clear();
        self.label_uses.clear();
        self.constraints.clear();
        (self.result, self.variadic) = (None, false);
        (self.has_header_error, self.has_control_flow_error) = (false, false);
    }

    /// The temporary with this name, and whether it is new.
    pub fn intern_temporary(&mut self, name: &'a str) -> (Temporary, bool) {
        let next = self.temporaries.next_key();
        let data = TemporaryData { name, class: None, last_def_span: None, suppress_errors: false };
        let id =
            *self.temporaries_by_name.entry(name).or_insert_with(|| self.temporaries.push(data));
        (id, id == next)
    }

    /// The label with this name, and whether it is new.
    pub fn intern_label(&mut self, name: &'a str) -> (Label, bool) {
        let next = self.labels.next_key();
        let data = LabelData { name, block: None, suppress_errors: false };
        let id = *self.labels_by_name.entry(name).or_insert_with(|| self.labels.push(data));
        (id, id == next)
    }

    /// Starts a statement that owns all entries added to the tables until [`Self::push`].
    pub fn begin_statement(&self, span: Span) -> Statement<'a> {
        let make_empty_range = |index| index..index;
        Statement {
            kind: StatementKind::Header,
            name: "",
            span,
            uses: make_empty_range(self.uses.len()),
            defs: make_empty_range(self.defs.len()),
            labels: make_empty_range(self.label_uses.len()),
            constraints: make_empty_range(self.constraints.len()),
        }
    }

    pub fn push(&mut self, mut statement: Statement<'a>) {
        statement.uses.end = self.uses.len();
        statement.defs.end = self.defs.len();
        statement.labels.end = self.label_uses.len();
        statement.constraints.end = self.constraints.len();
        self.statements.push(statement);
        if let Some(block) = self.blocks.last_mut() {
            block.statements.end += 1;
        }
    }

    pub fn body(&self, block: &BlockAst) -> &[Statement<'a>] {
        &self.statements[block.statements.clone()]
    }

    /// The statement that ends `block`, unless it falls through.
    pub fn terminator(&self, block: &BlockAst) -> Option<&Statement<'a>> {
        self.body(block).last().filter(|last| last.is_terminator())
    }

    /// Whether `statement` is `=p add` or `=p sub`.
    pub fn is_pointer_arithmetic(&self, statement: &Statement) -> bool {
        matches!(statement.kind, StatementKind::Operation(Operation::Arithmetic(_)))
            && self.defs[statement.defs.start].1 == SourceType::from_value_type(ValueType::Pointer)
    }
}
