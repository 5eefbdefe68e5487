//! Expressions, by precedence climbing. All but the outermost operation go into temporaries.

use super::ast::{Atom, Expression, ExpressionPart};
use super::lexer::Kind;
use super::{Parser, Token};
use crate::ir::semantics::{Arithmetic, Comparison, Literal, Operation};
use crate::syntax::errors::{ParseResult, QuotedText};

const COMPARISON_PRECEDENCE: u8 = 6;

/// C's precedence. `reject_ambiguous_precedence` rejects the cases on which languages disagree.
fn get_precedence(operation: Operation) -> u8 {
    use Arithmetic::*;
    match operation {
        Operation::Arithmetic(LogicalOr) => 1,
        Operation::Arithmetic(LogicalAnd) => 2,
        Operation::Arithmetic(Or) => 3,
        Operation::Arithmetic(Xor) => 4,
        Operation::Arithmetic(And) => 5,
        Operation::Arithmetic(ShiftLeft | ShiftRight) => 7,
        Operation::Arithmetic(Add | Subtract) => 8,
        Operation::Arithmetic(_) => 9,
        _ => COMPARISON_PRECEDENCE,
    }
}

impl<'a> Parser<'a> {
    pub fn parse_expression(&mut self) -> ParseResult<Expression<'a>> {
        let outer_depth = self.depth;
        self.depth = self.cursor.increment_depth(outer_depth, "expression")?;
        let expression = self.parse_binary(0);
        self.depth = outer_depth;
        expression
    }

    /// Parses an expression and lowers it to a variable or literal.
    pub fn parse_operand(&mut self) -> ParseResult<Atom<'a>> {
        let expression = self.parse_expression()?;
        self.lower_to_atom(expression)
    }

    fn parse_binary(&mut self, min_precedence: u8) -> ParseResult<Expression<'a>> {
        let mut left = self.parse_unary()?;
        while let Some(operation) =
            self.peek_operator()?.filter(|&operation| get_precedence(operation) >= min_precedence)
        {
            let mut operator_token = self.cursor.token;
            if operator_token.kind == Kind::Arrow {
                operator_token.text = "<";
                self.cursor.drop_first_byte(Kind::MINUS);
            } else {
                self.cursor.advance();
            }
            self.reject_ambiguous_precedence(&left, operation, operator_token)?;
            let left_atom = self.lower_to_atom(left)?;
            let right_start = self.body.items.len();
            let right = self.parse_binary(get_precedence(operation) + 1)?;
            self.reject_ambiguous_precedence(&right, operation, operator_token)?;
            let right_atom = self.lower_to_atom(right)?;
            if self.needs_short_circuit(operation, right_start) {
                left = self.lower_short_circuit(operation, left_atom, right_atom, right_start)?;
                continue;
            }
            left = Expression::from_binary(operation, left_atom, operator_token.text, right_atom);
        }
        Ok(left)
    }

    /// Returns the next binary operator without consuming it.
    fn peek_operator(&mut self) -> ParseResult<Option<Operation>> {
        let Token { kind, text, span } = self.cursor.token;
        let is_at_keyword =
            |keyword| self.at_keyword(&[keyword]) && !self.cursor.peek().kind.is_assignment();
        let (message, help) = match kind {
            Kind::Arithmetic(Arithmetic::Multiply)
                if self.cursor.text[span.bytes().start..].starts_with("**") =>
            {
                ("`**` could be a power or a product with a load", "multiply, or write `a * (*p)`")
            }
            Kind::Arithmetic(operator) => return Ok(Some(Operation::Arithmetic(operator))),
            Kind::Comparison(comparison) => return Ok(Some(Operation::Compare(comparison))),
            Kind::Equals if self.assignment_operator.is_none() => {
                return Ok(Some(Operation::Compare(Comparison::Equal)));
            }
            Kind::Arrow if self.assignment_operator != Some(text) => {
                return Ok(Some(Operation::Compare(Comparison::Less)));
            }
            Kind::Equals => (
                "this `=` could assign or compare",
                "write `==` to compare, or give each assignment a statement",
            ),
            Kind::Arrow => (
                "this `<-` could assign or compare with a negative number",
                "write `< -` to compare, or give each assignment a statement",
            ),
            Kind::Caret => ("`^` could be a power or an exclusive or", "multiply, or write `xor`"),
            _ => {
                use Arithmetic::*;
                let keyword_operators = [
                    ("and", LogicalAnd),
                    ("or", LogicalOr),
                    ("xor", Xor),
                    ("mod", Remainder),
                    ("div", Divide),
                ];
                let keyword_operator =
                    keyword_operators.into_iter().find(|&(name, _)| is_at_keyword(name));
                return Ok(keyword_operator.map(|(_, operator)| Operation::Arithmetic(operator)));
            }
        };
        Err(self.cursor.errors.report(span, message, help))
    }

    fn reject_ambiguous_precedence(
        &mut self,
        operand: &Expression,
        operation: Operation,
        operator_token: Token,
    ) -> ParseResult<()> {
        if !operand.is_unparenthesized_comparison()
            || !(3..=COMPARISON_PRECEDENCE).contains(&get_precedence(operation))
        {
            return Ok(());
        }
        let message = format!(
            "languages disagree on what {} does next to a comparison",
            QuotedText(operator_token.text)
        );
        Err(self.cursor.errors.report(operator_token.span, message, "add parentheses"))
    }

    pub fn parse_unary(&mut self) -> ParseResult<Expression<'a>> {
        let operator_token = self.cursor.token;
        let is_at_keyword = |keywords: &[&str]| {
            self.at_keyword(keywords)
                && matches!(self.cursor.peek().kind, Kind::Name | Kind::Number | Kind::OpenParen)
        };
        let (operation, implicit_operand) = match operator_token.kind {
            Kind::MINUS
                if self.cursor.text[operator_token.span.bytes().start..].starts_with("--") =>
            {
                let message = "`--` could be a decrement or two negations";
                let help = "decrement in a statement of its own, or write `-(-x)`";
                return Err(self.cursor.errors.report(operator_token.span, message, help));
            }
            Kind::MINUS if self.cursor.peek().kind == Kind::Number => {
                self.cursor.advance();
                let (text, bits) = self.parse_number()?;
                let negated_literal = Literal::Bits(bits.wrapping_neg());
                return Ok(Expression::from_atom(Atom::Literal(
                    format!("{}{text}", operator_token.text).into(),
                    negated_literal,
                )));
            }
            Kind::MINUS => (Operation::Negate, None),
            Kind::TIMES => (Operation::LoadWord, Some(0)),
            Kind::Not => (Operation::Compare(Comparison::Equal), Some(0)),
            Kind::Complement => (Operation::Arithmetic(Arithmetic::Xor), Some(u64::MAX)),
            Kind::Arithmetic(Arithmetic::And) => {
                let message = "a variable whose address is taken cannot live in a register";
                let help = "keep it in memory yourself, like `M[100]`";
                return Err(self.cursor.errors.report(operator_token.span, message, help));
            }
            _ if is_at_keyword(&["minus", "uminus"]) => (Operation::Negate, None),
            _ if is_at_keyword(&["not"]) => (Operation::Compare(Comparison::Equal), Some(0)),
            _ if is_at_keyword(&["new"]) => (Operation::New, None),
            _ => return self.parse_primary(),
        };
        self.cursor.advance();
        let outer_depth = self.depth;
        self.depth = self.cursor.increment_depth(outer_depth, "expression")?;
        // The keyword `not` binds more loosely than a comparison, as in the languages that have it.
        let operand = if operator_token.text.eq_ignore_ascii_case("not") {
            self.parse_binary(COMPARISON_PRECEDENCE)
        } else {
            self.parse_unary()
        };
        self.depth = outer_depth;
        let space = if operator_token.kind == Kind::Name { " " } else { "" };
        let expression = Expression::new(operation)
            .with_text(operator_token.text)
            .with_text(space)
            .with_atom(self.lower_to_atom(operand?)?);
        Ok(implicit_operand.map(Atom::implicit).into_iter().fold(expression, Expression::with_atom))
    }

    pub fn parse_number(&mut self) -> ParseResult<(&'a str, u64)> {
        let Token { text, span, .. } =
            self.cursor.expect(Kind::Number, "a number", "write digits")?;
        let hexadecimal = text.strip_prefix("0x").map(|digits| u64::from_str_radix(digits, 16));
        let bits = hexadecimal.unwrap_or_else(|| text.parse()).map_err(|_| {
            let help = match text.contains('.') {
                true => "three-address code has only integers here; Bril and QBE IL have floats",
                false => "write up to 64 bits, like `42` or `0xff`, and `2 * x` for a product",
            };
            self.cursor.errors.report(span, format!("{} is not an integer", QuotedText(text)), help)
        })?;
        Ok((text, bits))
    }

    fn parse_primary(&mut self) -> ParseResult<Expression<'a>> {
        let build_literal = |text: &'a str, bits| {
            Expression::from_atom(Atom::Literal(text.into(), Literal::Bits(bits)))
        };
        let Token { kind, text, .. } = self.cursor.token;
        let is_variable = self.body.builder.find_variable(text).is_some();
        match kind {
            Kind::Number => self.parse_number().map(|(text, bits)| build_literal(text, bits)),
            Kind::OpenParen => {
                self.cursor.advance();
                let expression = self.parse_expression()?;
                self.cursor.expect(Kind::CloseParen, "`)`", "close the parenthesis")?;
                Ok(Expression { is_parenthesized: true, ..expression })
            }
            Kind::Name if !is_variable && self.at_keyword(&["null", "nil", "false"]) => {
                Ok(build_literal(self.cursor.advance().text, 0))
            }
            Kind::Name if !is_variable && self.at_keyword(&["true"]) => {
                Ok(build_literal(self.cursor.advance().text, 1))
            }
            Kind::Name if self.at_call() => self.parse_call(),
            Kind::Name if self.cursor.peek().kind == Kind::OpenBracket => {
                self.parse_memory_access()
            }
            Kind::Name if !is_variable && self.function_names.contains(text) => {
                self.cursor.advance();
                Ok(Expression::from_atom(self.build_function_address(text)))
            }
            Kind::Name => {
                let name = self.cursor.advance();
                Ok(Expression::from_atom(Atom::Variable(self.intern_variable(name))))
            }
            _ => Err(self
                .cursor
                .report_expected("a name or a number", "an expression looks like `a + 1`")),
        }
    }

    /// Parses `M[address]` or `array[index]`. One addition is folded into the access.
    fn parse_memory_access(&mut self) -> ParseResult<Expression<'a>> {
        let is_memory = self.cursor.token.text == "M" || self.at_keyword(&["mem", "memory"]);
        let name = self.cursor.advance();
        if is_memory && self.body.builder.find_variable(name.text).is_some() {
            let message =
                format!("{} could be all of memory or the variable", QuotedText(name.text));
            return Err(self.cursor.errors.report(name.span, message, "rename the variable"));
        }
        let array = (!is_memory).then(|| self.intern_variable(name));
        self.cursor.advance();
        let address_expression = self.parse_expression()?;
        self.cursor.expect(Kind::CloseBracket, "`]`", "close the bracket")?;
        if let Some(second_bracket) = self.cursor.eat(Kind::OpenBracket) {
            let message = "a second index could select from a table of rows or from one block";
            let help = "load the row first, or compute one index, like `a[i * n + j]`";
            return Err(self.cursor.errors.report(second_bracket.span, message, help));
        }
        let expression = Expression::new(Operation::LoadWord);
        if let Some(array) = array {
            return Ok(expression
                .with_atom(Atom::Variable(array))
                .with_text("[")
                .with_atom(self.lower_to_atom(address_expression)?)
                .with_text("]"));
        }
        let mut expression = expression.with_text(name.text).with_text("[");
        let mut sum = address_expression.clone();
        match (address_expression.operation, sum.parts.last_mut()) {
            (Operation::Arithmetic(Arithmetic::Add), _) => expression.parts.append(&mut sum.parts),
            (
                Operation::Arithmetic(Arithmetic::Subtract),
                Some(ExpressionPart::Atom(Atom::Literal(_, Literal::Bits(bits)))),
            ) => {
                *bits = bits.wrapping_neg();
                expression.parts.append(&mut sum.parts);
            }
            _ => {
                expression = expression
                    .with_atom(self.lower_to_atom(address_expression)?)
                    .with_atom(Atom::implicit(0))
            }
        }
        Ok(expression.with_text("]"))
    }
}
