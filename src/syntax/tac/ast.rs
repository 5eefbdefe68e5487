//! An expression of one operation on variables and literals, which lowers to one instruction.

use std::borrow::Cow;

use crate::ir::semantics::{Argument, Input, Literal, Operation, Type};
use crate::ir::{InstKind, Value, ValueType};
use crate::syntax::function_builder::InstBuilder;

#[derive(Clone)]
pub enum Atom<'a> {
    Variable(Value),
    /// A literal and its source text, which is empty for an implicit operand.
    Literal(Cow<'a, str>, Literal),
}

impl Atom<'_> {
    pub const fn implicit(bits: u64) -> Self {
        Atom::Literal(Cow::Borrowed(""), Literal::Bits(bits))
    }
}

#[derive(Clone)]
pub enum ExpressionPart<'a> {
    Text(&'a str),
    Atom(Atom<'a>),
}

/// The atoms in `parts` are the arguments of `operation`.
#[derive(Clone)]
pub struct Expression<'a> {
    pub operation: Operation,
    pub parts: Vec<ExpressionPart<'a>>,
    pub is_parenthesized: bool,
}

impl<'a> Expression<'a> {
    pub fn new(operation: Operation) -> Self {
        Self { operation, parts: Vec::new(), is_parenthesized: false }
    }

    pub fn from_atom(atom: Atom<'a>) -> Self {
        Self::new(Operation::Copy).with_atom(atom)
    }

    pub fn from_binary(
        operation: Operation,
        left: Atom<'a>,
        operator: &'a str,
        right: Atom<'a>,
    ) -> Self {
        let expression = Self::new(operation).with_atom(left).with_text(" ");
        expression.with_text(operator).with_text(" ").with_atom(right)
    }

    pub fn with_text(mut self, text: &'a str) -> Self {
        self.parts.push(ExpressionPart::Text(text));
        self
    }

    pub fn with_atom(mut self, atom: Atom<'a>) -> Self {
        self.parts.push(ExpressionPart::Atom(atom));
        self
    }

    pub fn with_atom_list(mut self, atoms: Vec<Atom<'a>>) -> Self {
        for (index, atom) in atoms.into_iter().enumerate() {
            self = self.with_text(if index == 0 { "" } else { ", " }).with_atom(atom);
        }
        self
    }

    pub fn as_atom(&self) -> Option<&Atom<'a>> {
        match (self.operation, self.parts.as_slice()) {
            (Operation::Copy, [ExpressionPart::Atom(atom)]) => Some(atom),
            _ => None,
        }
    }

    /// Whether this is an infix comparison without parentheses.
    pub fn is_unparenthesized_comparison(&self) -> bool {
        let is_infix = matches!(self.parts.first(), Some(ExpressionPart::Atom(_)));
        matches!(self.operation, Operation::Compare(_)) && is_infix && !self.is_parenthesized
    }

    pub fn inst_kind(&self) -> InstKind {
        match self.operation {
            Operation::Copy if matches!(self.as_atom(), Some(Atom::Variable(_))) => InstKind::Copy,
            Operation::Call { .. } => InstKind::Call,
            Operation::New => InstKind::Allocate,
            Operation::Safepoint => InstKind::Safepoint,
            Operation::Return => InstKind::Terminator,
            _ => InstKind::Plain,
        }
    }

    /// Appends the parts to `inst`. Arguments are typed `Long` until `infer_types` runs.
    pub fn append_to(&self, inst: &mut InstBuilder) {
        for part in &self.parts {
            let input = match *part {
                ExpressionPart::Text(text) => {
                    inst.push_text(text);
                    continue;
                }
                ExpressionPart::Atom(Atom::Variable(value)) => inst.push_use(value),
                ExpressionPart::Atom(Atom::Literal(ref text, literal)) => {
                    inst.push_text(text);
                    Input::Literal(literal)
                }
            };
            inst.arguments.push(Argument { input, ty: Type::Base(ValueType::Long) });
        }
    }
}
