//! Skips the right operand of `&&` and `||` where evaluating it could be observed.

use super::Parser;
use super::ast::{Atom, Expression};
use super::body::Item;
use crate::ir::semantics::{Arithmetic, Comparison, Literal, Operation};
use crate::syntax::errors::ParseResult;

/// Whether `item` has a side effect or can trap.
fn has_side_effect_or_can_trap(item: &Item) -> bool {
    let Item::Inst(inst) = item else { return false };
    matches!(
        inst.operation,
        Operation::Call { .. }
            | Operation::New
            | Operation::LoadWord
            | Operation::Arithmetic(Arithmetic::Divide | Arithmetic::Remainder)
    )
}

fn build_nonzero_test(atom: Atom) -> Expression {
    let zero = Atom::Literal("0".into(), Literal::Bits(0));
    Expression::from_binary(Operation::Compare(Comparison::NotEqual), atom, "!=", zero)
}

impl<'a> Parser<'a> {
    /// The items from `right_start` on compute the right operand of `operation`.
    pub fn needs_short_circuit(&self, operation: Operation, right_start: usize) -> bool {
        matches!(operation, Operation::Arithmetic(Arithmetic::LogicalAnd | Arithmetic::LogicalOr))
            && self.body.items[right_start..].iter().any(has_side_effect_or_can_trap)
    }

    /// Inserts a branch on `left` around the items from `right_start` on, and returns the result.
    pub fn lower_short_circuit(
        &mut self,
        operation: Operation,
        left: Atom<'a>,
        right: Atom<'a>,
        right_start: usize,
    ) -> ParseResult<Expression<'a>> {
        let right_items = self.body.items.split_off(right_start);
        let result = self.emit_temporary(&build_nonzero_test(left))?;
        let result_expression = Expression::from_atom(Atom::Variable(result));
        let end = self.generate_label("skip", self.statement_start);
        let is_and = operation == Operation::Arithmetic(Arithmetic::LogicalAnd);
        self.emit_branch(result_expression.clone(), is_and, end)?;
        self.body.items.extend(right_items);
        let operator = self.assignment_operator.unwrap_or("=");
        self.emit_expression(Some((result, operator)), &build_nonzero_test(right))?;
        self.body.items.push(Item::GeneratedLabel(end));
        Ok(result_expression)
    }
}
