//! Calls. `param x` emits no instruction; `x` becomes a use of the call that consumes it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Parser;
use super::ast::{Atom, Expression};
use super::body::{FunctionBody, Item};
use super::lexer::Kind;
use crate::ir::semantics::{Input, Literal, Operation};
use crate::ir::{InstKind, Semantics, Value};
use crate::support::Span;
use crate::syntax::errors::ParseResult;

/// The `param`s that no call has consumed yet.
#[derive(Default)]
pub struct PendingParameters<'a> {
    atoms: Vec<(Atom<'a>, Span)>,
    /// The indexes in `atoms` at which each variable was pushed.
    indexes_by_variable: FxHashMap<Value, Vec<usize>>,
}

impl<'a> Parser<'a> {
    pub fn at_call(&self) -> bool {
        let next_kind = self.cursor.peek().kind;
        self.cursor.at(Kind::Name)
            && (next_kind == Kind::OpenParen
                || next_kind == Kind::Name && self.at_keyword(&["call"]))
    }

    pub fn parse_call(&mut self) -> ParseResult<Expression<'a>> {
        let mut expression = Expression::new(Operation::Call { fixed_count: None });
        if self.cursor.peek().kind == Kind::Name {
            expression = expression.with_text(self.cursor.advance().text).with_text(" ");
        } else if self.at_phi() {
            let (span, help) = (self.cursor.token.span, "write `x = phi(a, b)` by itself");
            return Err(self.cursor.errors.report(
                span,
                "a phi cannot be part of an expression",
                help,
            ));
        }
        let name = self.cursor.advance().text;
        let callee = self.build_function_address(name);
        let arguments = match self.cursor.at(Kind::OpenParen) {
            true => self.parse_parenthesized(Self::parse_operand)?,
            false => self.take_parameters()?,
        };
        Ok(expression.with_atom(callee).with_text("(").with_atom_list(arguments).with_text(")"))
    }

    pub fn build_function_address(&mut self, name: &'a str) -> Atom<'a> {
        let symbol = self.symbols.intern(name, &mut self.module.semantics);
        Atom::Literal(name.into(), Literal::Address(symbol))
    }

    pub fn parse_parameter(&mut self) -> ParseResult<()> {
        let atom = self.parse_operand()?;
        let (span, parameters) = (self.statement_span(), &mut self.body.pending_parameters);
        if let Atom::Variable(value) = atom {
            parameters.indexes_by_variable.entry(value).or_default().push(parameters.atoms.len());
        }
        parameters.atoms.push((atom, span));
        Ok(())
    }

    /// Removes the last `count` pending parameters if a count follows, or else all of them.
    fn take_parameters(&mut self) -> ParseResult<Vec<Atom<'a>>> {
        let pending_count = self.body.pending_parameters.atoms.len();
        let mut count = pending_count;
        if self.cursor.eat(Kind::Comma).is_some() || self.cursor.at(Kind::Number) {
            count = self.parse_number()?.1.try_into().unwrap_or(usize::MAX);
        }
        let Some(first_index) = pending_count.checked_sub(count) else {
            let message = format!(
                "this argument count exceeds the number of pending `param`s, {pending_count}"
            );
            let help = "write a `param x` for each argument just above, or write `f(x, y)`";
            return Err(self.cursor.errors.report(self.cursor.previous_span, message, help));
        };
        Ok(self.body.pending_parameters.atoms.drain(first_index..).map(|(atom, _)| atom).collect())
    }

    /// Call before redefining `value`: pending `param`s that refer to it switch to a copy.
    pub fn copy_pending_parameters(&mut self, value: Value) -> ParseResult<()> {
        let parameters = &mut self.body.pending_parameters;
        let mut indexes = parameters.indexes_by_variable.remove(&value).unwrap_or_default();
        indexes.retain(
            |&index| matches!(parameters.atoms.get(index), Some(&(Atom::Variable(variable), _)) if variable == value),
        );
        if !indexes.is_empty() {
            let copy = self.emit_temporary(&Expression::from_atom(Atom::Variable(value)))?;
            indexes.into_iter().for_each(|index| {
                self.body.pending_parameters.atoms[index].0 = Atom::Variable(copy)
            });
        }
        Ok(())
    }

    /// Reports a `param` that is still pending at the end of a block.
    pub fn reject_pending_parameters(&mut self) {
        let parameters = std::mem::take(&mut self.body.pending_parameters);
        if let Some(&(_, span)) = parameters.atoms.first().filter(|_| !self.body.has_error) {
            let help = "follow it with `call f, 1`, with no label or jump between";
            self.cursor.errors.report(span, "no call takes this `param`", help);
            self.body.has_error = true;
        }
    }
}

impl FunctionBody<'_> {
    /// Makes each call whose target is a variable read that variable. A function of the text hides
    /// a variable of the same name, unless that is a declared input.
    pub fn resolve_indirect_calls(&mut self, functions: &FxHashSet<&str>, semantics: &Semantics) {
        let inputs = FxHashSet::from_iter(self.inputs.iter().copied());
        for item in &mut self.items {
            if let Item::Inst(inst) = item
                && inst.kind == InstKind::Call
                && let Input::Literal(Literal::Address(symbol)) = inst.arguments[0].input
                && let name = semantics.symbols[symbol].as_str()
                && let Some(value) = self.builder.find_variable(name)
                && (inputs.contains(&value) || !functions.contains(name))
            {
                let name_end = inst.template.find('(').expect("a call has an argument list");
                let argument_list = inst.template.split_off(name_end);
                inst.template.truncate(name_end - name.len());
                inst.arguments[0].input = inst.push_use(value);
                inst.template += &argument_list;
            }
        }
    }
}
