//! One operand: a constant, a variable, a register, or an address made of those.

use super::stack::{StackAddress, StackRegister};
use super::{Kind, Parser};
use crate::ir::{Value, ValueType, x86};
use crate::support::Span;
use crate::syntax::errors::{ParseResult, QuotedText};
use crate::syntax::function_builder::InstBuilder;

const HELP: &str = "an operand looks like `x`, `$1`, `%rax` or `8(p, i, 4)`";

/// Registers keep their source text, which may name a sub-register.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OperandToken<'a> {
    Text(&'a str),
    Variable(Value),
    /// A precolored value.
    Register(Value, &'a str),
    /// Not allocated.
    StackRegister(StackRegister, &'a str),
}

pub struct Operand<'a> {
    pub tokens: Vec<OperandToken<'a>>,
    pub span: Span,
    /// The base and displacement of an address that is based on `%rsp` or `%rbp`.
    pub stack_address: Option<StackAddress>,
}

/// Parses a 32-bit number as the GNU assembler does: a leading zero makes it octal.
fn parse_integer(text: &str) -> Option<i64> {
    let digits = text.trim_start_matches(['-', '−']);
    let magnitude = match digits.strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits, 16),
        None => u32::from_str_radix(digits, if digits.starts_with('0') { 8 } else { 10 }),
    };
    let magnitude = i64::from(magnitude.ok()?);
    let number = if digits.len() < text.len() { -magnitude } else { magnitude };
    i32::try_from(number).is_ok().then_some(number)
}

impl<'a> Operand<'a> {
    /// The value of a variable or register operand; `None` for a constant or an address.
    pub fn value(&self) -> Option<Value> {
        match self.tokens[..] {
            [OperandToken::Variable(value) | OperandToken::Register(value, _)] => Some(value),
            _ => None,
        }
    }

    pub fn stack_register(&self) -> Option<StackRegister> {
        match self.tokens[..] {
            [OperandToken::StackRegister(register, _)] => Some(register),
            _ => None,
        }
    }

    /// The text and size of an operand that is a register.
    pub fn get_register_and_size(&self) -> Option<(&'a str, u8)> {
        match self.tokens[..] {
            [OperandToken::Register(_, text) | OperandToken::StackRegister(_, text)] => {
                Some((text, x86::find_register(&text[1..])?.1))
            }
            _ => None,
        }
    }

    pub fn is_constant(&self) -> bool {
        self.tokens[0] == OperandToken::Text("$")
    }

    pub fn is_address(&self) -> bool {
        self.tokens.last() == Some(&OperandToken::Text(")"))
    }

    pub fn has_index(&self) -> bool {
        self.tokens.contains(&OperandToken::Text(","))
    }

    /// The value of a numeric constant that has at most 32 bits.
    pub fn to_integer(&self) -> Option<i64> {
        match self.tokens[..] {
            [OperandToken::Text("$"), OperandToken::Text(text)] => parse_integer(text),
            _ => None,
        }
    }

    pub fn append_as_use(&self, inst: &mut InstBuilder) {
        for &token in &self.tokens {
            match token {
                OperandToken::Text(text) | OperandToken::StackRegister(_, text) => {
                    inst.push_text(text);
                }
                OperandToken::Variable(value) => _ = inst.push_use(value),
                OperandToken::Register(value, text) => inst.push_text(text).uses.push(value),
            }
        }
    }

    /// A memory destination defines nothing; its base and index are uses.
    pub fn append_as_def(&self, inst: &mut InstBuilder) {
        match self.tokens[..] {
            [OperandToken::Variable(value)] => _ = inst.push_def(value),
            [OperandToken::Register(value, text)] => inst.push_text(text).defs.push(value),
            _ => self.append_as_use(inst),
        }
    }
}

impl<'a> Parser<'a> {
    pub fn parse_operand(&mut self) -> ParseResult<Operand<'a>> {
        let start = self.cursor.token.span;
        let mut tokens = Vec::new();
        let is_constant = self.cursor.eat(Kind::Dollar).is_some();
        let is_offset = self.cursor.at(Kind::Number)
            || self.cursor.at(Kind::Name)
                && (is_constant || self.cursor.peek().kind == Kind::OpenParen);
        tokens.extend(is_constant.then_some(OperandToken::Text("$")));
        if is_offset {
            tokens.push(OperandToken::Text(self.cursor.advance().text));
        } else if is_constant {
            return Err(self.cursor.report_expected("a number", HELP));
        }
        if !is_constant && self.cursor.eat(Kind::OpenParen).is_some() {
            self.parse_address(&mut tokens)?;
        } else if !is_offset {
            tokens.push(self.parse_variable_or_register()?);
        } else if !is_constant {
            let span = self.cursor.previous_span;
            return Err(self.cursor.errors.report(span, "expected `$` before this constant", HELP));
        }
        let span = self.cursor.span_since(start);
        let stack_address = match tokens[..] {
            [OperandToken::Text("("), OperandToken::StackRegister(base, _), ..] => {
                Some(StackAddress { base, displacement: 0 })
            }
            [OperandToken::Text(text), _, OperandToken::StackRegister(base, _), ..]
                if is_offset =>
            {
                let Some(displacement) = parse_integer(text) else {
                    let message = format!("{} is not a stack offset", QuotedText(text));
                    return Err(self.cursor.errors.report(span, message, "write a 32-bit number"));
                };
                Some(StackAddress { base, displacement })
            }
            _ => None,
        };
        Ok(Operand { tokens, span, stack_address })
    }

    /// Parses `base, index, scale)`.
    fn parse_address(&mut self, tokens: &mut Vec<OperandToken<'a>>) -> ParseResult<()> {
        tokens.push(OperandToken::Text("("));
        if self.cursor.token.text == "%rip" {
            tokens.push(OperandToken::Text(self.cursor.advance().text));
        } else if !self.cursor.at(Kind::Comma) {
            tokens.push(self.parse_variable_or_register()?);
        }
        if self.cursor.eat(Kind::Comma).is_some() {
            let index = self.parse_variable_or_register()?;
            if let OperandToken::StackRegister(_, text) = index {
                let message = format!("{} is not supported as an index", QuotedText(text));
                return Err(self.cursor.errors.report(self.cursor.previous_span, message, HELP));
            }
            tokens.extend([OperandToken::Text(","), index]);
            if self.cursor.eat(Kind::Comma).is_some() {
                let scale = self.cursor.expect(Kind::Number, "a scale", HELP)?;
                tokens.extend([OperandToken::Text(","), OperandToken::Text(scale.text)]);
            }
        }
        self.cursor.expect(Kind::CloseParen, "`)`", HELP)?;
        tokens.push(OperandToken::Text(")"));
        Ok(())
    }

    fn parse_variable_or_register(&mut self) -> ParseResult<OperandToken<'a>> {
        if let Some(name) = self.cursor.eat(Kind::Name) {
            let value = self.body.builder.intern_variable(name.text, ValueType::Long, name.span);
            return Ok(OperandToken::Variable(value));
        }
        let token = self.cursor.expect(Kind::Register, "an operand", HELP)?;
        match x86::find_register(&token.text[1..]) {
            Some(("rsp", _)) => Ok(OperandToken::StackRegister(StackRegister::Rsp, token.text)),
            Some(("rbp", _)) => Ok(OperandToken::StackRegister(StackRegister::Rbp, token.text)),
            Some((full_name, _)) => {
                Ok(OperandToken::Register(self.intern_register(full_name), token.text))
            }
            None => {
                let (problem, help) = match token.text {
                    "%ah" | "%bh" | "%ch" | "%dh" => ("is not supported", "use a low byte"),
                    _ => ("is not an integer register of x86-64", "a variable has no `%`"),
                };
                let message = format!("{} {problem}", QuotedText(token.text));
                Err(self.cursor.errors.report(token.span, message, help))
            }
        }
    }

    /// The precolored value of a 64-bit register.
    pub fn intern_register(&mut self, name: &str) -> Value {
        self.body.builder.intern_variable(
            format!("%{name}"),
            ValueType::Long,
            self.cursor.previous_span,
        )
    }
}
