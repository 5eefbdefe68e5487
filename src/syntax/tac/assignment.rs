//! Assignments to variables and to memory, including `x += e` and `x++`.

use super::Parser;
use super::ast::{Atom, Expression};
use super::lexer::Kind;
use crate::ir::semantics::{Arithmetic, Literal, Operation};
use crate::syntax::errors::ParseResult;

#[derive(Clone, Copy, PartialEq)]
enum UpdateOperator {
    /// `+=` and the like.
    Compound(Arithmetic),
    /// `++` or `--`.
    Increment(Arithmetic),
}

impl<'a> Parser<'a> {
    /// Returns the update operator that starts `distance` tokens ahead. It is two adjacent tokens.
    fn peek_update(&self, distance: usize) -> Option<UpdateOperator> {
        let mut lookahead = self.cursor.lookahead().skip(distance);
        let (first, second) = (lookahead.next()?, lookahead.next()?);
        let Kind::Arithmetic(operator) = first.kind else { return None };
        match (operator, second.kind) {
            _ if first.span.end != second.span.start => None,
            (Arithmetic::LogicalAnd | Arithmetic::LogicalOr, _) => None,
            (_, Kind::Equals) => Some(UpdateOperator::Compound(operator)),
            (Arithmetic::Add | Arithmetic::Subtract, kind) if kind == first.kind => {
                Some(UpdateOperator::Increment(operator))
            }
            _ => None,
        }
    }

    /// Whether an assignment to a variable follows.
    pub fn at_assignment(&self) -> bool {
        if self.cursor.at(Kind::Name) {
            self.cursor.peek().kind.is_assignment() || self.peek_update(1).is_some()
        } else {
            matches!(self.peek_update(0), Some(UpdateOperator::Increment(_)))
        }
    }

    /// Consumes the operator of `update`. Returns its text, and the parsed right operand.
    fn parse_update(
        &mut self,
        update: UpdateOperator,
    ) -> ParseResult<(Arithmetic, &'a str, Atom<'a>)> {
        let text = self.cursor.advance().text;
        self.cursor.advance();
        self.assignment_operator = Some("=");
        Ok(match update {
            UpdateOperator::Compound(operator) => (operator, text, self.parse_operand()?),
            UpdateOperator::Increment(operator) => {
                (operator, text, Atom::Literal("1".into(), Literal::Bits(1)))
            }
        })
    }

    pub fn parse_assignment(&mut self) -> ParseResult<()> {
        let prefix = self.peek_update(0).map(|update| self.parse_update(update)).transpose()?;
        let name = self.cursor.expect(Kind::Name, "a variable", "write `++x` or `x += 1`")?;
        let result = self.intern_variable(name);
        let update = match (prefix, self.peek_update(0)) {
            (None, Some(update)) => Some(self.parse_update(update)?),
            (prefix, _) => prefix,
        };
        let (operator, expression) = if let Some((operator, text, right)) = update {
            let operation = Operation::Arithmetic(operator);
            ("=", Expression::from_binary(operation, Atom::Variable(result), text, right))
        } else {
            let operator = self.cursor.advance().text;
            self.assignment_operator = Some(operator);
            if self.at_phi() {
                return self.parse_phi(result, operator);
            }
            (operator, self.parse_expression()?)
        };
        self.copy_pending_parameters(result)?;
        self.emit_expression(Some((result, operator)), &expression)
    }

    pub fn parse_store(&mut self) -> ParseResult<()> {
        const HELP: &str = "a store looks like `M[p + 8] = x`, `a[i] += x` or `*p = x`";
        let is_dereference = self.cursor.at(Kind::TIMES);
        let destination = self.parse_unary()?;
        let (operator, value) = match self.peek_update(0) {
            // In C, `*p++` changes `p`.
            Some(update) if !is_dereference || matches!(update, UpdateOperator::Compound(_)) => {
                let (operator, text, right) = self.parse_update(update)?;
                let left = self.lower_to_atom(destination.clone())?;
                let updated_value =
                    Expression::from_binary(Operation::Arithmetic(operator), left, text, right);
                ("=", self.lower_to_atom(updated_value)?)
            }
            _ if self.cursor.token.kind.is_assignment() => {
                let operator = self.cursor.advance().text;
                self.assignment_operator = Some(operator);
                (operator, self.parse_operand()?)
            }
            _ => return Err(self.cursor.report_expected("`=`", HELP)),
        };
        let store = destination.with_text(" ").with_text(operator).with_text(" ").with_atom(value);
        self.emit_expression(None, &Expression { operation: Operation::StoreWord, ..store })
    }
}
