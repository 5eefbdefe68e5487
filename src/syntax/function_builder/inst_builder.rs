//! Builds one instruction, appending to its template and operand lists from left to right.

use std::fmt::Write;

use smallvec::SmallVec;

use crate::ir::semantics::{Argument, Input, Operation};
use crate::ir::{
    Constant, InstKind, Label, OpcodeKind, OperandAnnotation, PhiInput, Value, template,
};
use crate::support::Span;

/// Enough bytes for most instructions, whose templates grow by one token at a time.
const TEMPLATE_CAPACITY: usize = 64;

pub struct InstBuilder {
    pub kind: InstKind,
    pub operation: Operation,
    pub span: Span,
    pub template: String,
    pub uses: SmallVec<Value, 4>,
    /// The uses from this index on may be in stack slots.
    pub register_use_count: usize,
    /// Whether any number of operands need registers, as those of inline assembly do.
    pub requires_register_operands: bool,
    pub defs: SmallVec<Value, 4>,
    /// `None` falls through to the next block in source order.
    pub targets: SmallVec<Option<Label>, 2>,
    pub arguments: Vec<Argument>,
    /// Explicit opcode kind and operand annotations, for a notation that does not record
    /// `operation` and `arguments`.
    pub annotations: Option<(OpcodeKind, Vec<OperandAnnotation>)>,
    /// Whether def 0 is tied to the use of the same value.
    pub has_tied_def: bool,
    /// The entries of a phi. Their values are also in `uses`.
    pub phi_entries: Vec<PhiEntry>,
    /// The phi input for a predecessor that has no entry. `None` makes that an error.
    pub default_phi_input: Option<Constant>,
}

#[derive(Clone, Copy)]
pub struct PhiEntry {
    pub from: Option<Label>,
    pub input: PhiInput,
    pub span: Span,
}

impl InstBuilder {
    pub fn new(kind: InstKind, operation: Operation, span: Span) -> Self {
        Self {
            kind,
            operation,
            span,
            template: String::with_capacity(TEMPLATE_CAPACITY),
            uses: SmallVec::new(),
            register_use_count: usize::MAX,
            requires_register_operands: false,
            defs: SmallVec::new(),
            targets: SmallVec::new(),
            arguments: Vec::new(),
            annotations: None,
            has_tied_def: false,
            phi_entries: Vec::new(),
            default_phi_input: None,
        }
    }

    pub fn push_annotation(&mut self, annotation: OperandAnnotation) {
        self.annotations.get_or_insert_default().1.push(annotation);
    }

    pub fn push_text(&mut self, text: &str) -> &mut Self {
        template::push_literal(&mut self.template, text);
        self
    }

    pub fn push_use(&mut self, value: Value) -> Input {
        let index = self.uses.len();
        self.uses.push(value);
        self.push_placeholder("use", index);
        Input::Use(index as u32)
    }

    pub fn push_def(&mut self, value: Value) -> &mut Self {
        self.defs.push(value);
        self.push_placeholder("def", self.defs.len() - 1)
    }

    /// Appends `prefix` and the comma-separated `values`, or nothing if `values` is empty.
    pub fn push_defs(&mut self, prefix: &str, values: &[Value]) -> &mut Self {
        for (index, &value) in values.iter().enumerate() {
            self.push_text(if index == 0 { prefix } else { ", " }).push_def(value);
        }
        self
    }

    pub fn push_target(&mut self, label: Label) -> &mut Self {
        self.targets.push(Some(label));
        self.repeat_target(self.targets.len() - 1)
    }

    /// Prints an earlier target once more, without a second edge.
    pub fn repeat_target(&mut self, index: usize) -> &mut Self {
        self.push_placeholder("to", index)
    }

    fn push_placeholder(&mut self, list: &str, index: usize) -> &mut Self {
        let _ = write!(self.template, "{{{list}{index}}}");
        self
    }
}
