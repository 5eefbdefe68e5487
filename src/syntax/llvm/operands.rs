//! Operands. Nearly all are written `type attributes value`, so one loop reads those of any
//! instruction, whichever flags and attributes a release of LLVM has added.

use std::ops::Range;

use smallvec::SmallVec;

use super::function::FunctionParser;
use super::lexer::Kind;
use super::opcodes;
use super::scanner::Token;
use super::signature::Attributes;
use super::types::Type;
use super::values::canonicalize_name;
use crate::ir::Label;
use crate::support::Span;
use crate::syntax::errors::ParseResult;

const CONSTANT_KEYWORDS: [&str; 7] =
    ["null", "true", "false", "undef", "poison", "zeroinitializer", "none"];
/// The keywords, other than opcodes, that start a parenthesized constant expression.
const CONSTANT_EXPRESSIONS: [&str; 3] = ["blockaddress", "splat", "ptrauth"];

/// A type, and the value that may follow it.
pub struct TypedOperand<'a> {
    pub ty: Type<'a>,
    pub attributes: Attributes<'a>,
    /// The indexes of its parts among the instruction's uses. Empty for a constant.
    pub uses: Range<usize>,
    /// The span of the value, which is empty if there is none.
    pub span: Span,
}

#[derive(Default)]
pub struct Operands<'a> {
    /// Excludes those in nested brackets, such as the cases of a `switch`.
    pub list: Vec<TypedOperand<'a>>,
    /// The numbers that have no type.
    pub indexes: SmallVec<Token<'a>, 2>,
    pub address_space: Option<Type<'a>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OperandListEnd {
    /// The end of the statement.
    End,
    /// The bracket that closes the current token.
    CloseBracket,
}

impl<'a> FunctionParser<'_, 'a> {
    pub fn parse_operands(&mut self, list_end: OperandListEnd) -> ParseResult<Operands<'a>> {
        let mut operands = Operands::default();
        if list_end == OperandListEnd::CloseBracket {
            self.scanner.consume()?;
        }
        let depth = self.scanner.depth();
        while !self.scanner.at_end() && self.scanner.depth() >= depth {
            let (token, is_outermost) = (self.scanner.cursor.token, self.scanner.depth() == depth);
            match (token.kind, token.text) {
                (_, "label") => self.parse_target()?,
                (_, "addrspace") => {
                    operands.address_space = Some(self.scanner.parse_pointer_type()?)
                }
                (Kind::Comma, _) if self.scanner.depth() == 0 && self.at_attachments() => {
                    self.skip_attachments()?
                }
                _ if self.scanner.at_type() => {
                    let ty = self.scanner.parse_type()?;
                    let operand = self.parse_optional_value(ty)?;
                    operands.list.extend(is_outermost.then_some(operand));
                }
                (Kind::Word, _) => self.scanner.consume_attribute()?,
                (Kind::Metadata, _) => self.parse_metadata()?,
                (Kind::Number, _) if is_outermost => operands.indexes.push(self.scanner.consume()?),
                _ => _ = self.scanner.consume()?,
            }
        }
        let is_closed = match list_end {
            OperandListEnd::End => self.scanner.depth() == 0,
            OperandListEnd::CloseBracket => self.scanner.depth() < depth,
        };
        if is_closed {
            Ok(operands)
        } else {
            Err(self.scanner.report_unclosed(self.scanner.inst.span))
        }
    }

    pub fn at_attachments(&self) -> bool {
        self.scanner.cursor.peek().kind == Kind::Metadata
    }

    /// Skips attachments such as `, !dbg !7`. They do not affect code, so the template omits them.
    fn skip_attachments(&mut self) -> ParseResult<()> {
        let length = self.scanner.inst.template.len();
        while self.scanner.at(",") && self.at_attachments() {
            self.scanner.consume()?;
            while self.scanner.cursor.at(Kind::Metadata) && !self.scanner.at_end() {
                self.parse_metadata()?;
            }
        }
        self.scanner.inst.template.truncate(length);
        Ok(())
    }

    fn parse_metadata(&mut self) -> ParseResult<()> {
        self.scanner.consume()?;
        if self.scanner.at("(") || self.scanner.at("{") {
            self.scanner.consume_group()
        } else {
            Ok(())
        }
    }

    pub fn parse_value(&mut self, ty: &Type<'a>) -> ParseResult<TypedOperand<'a>> {
        let operand = self.parse_optional_value(ty.clone())?;
        if operand.span.bytes().is_empty() {
            return Err(self.scanner.report_expected("a value", "write a `%name` or a constant"));
        }
        Ok(operand)
    }

    /// Parses the current token, which names a value of type `ty`.
    fn parse_local(&mut self, ty: &Type<'a>) -> ParseResult<()> {
        let Token { text, span, .. } = self.scanner.cursor.token;
        let parts = self.split_type(ty, span)?;
        if parts.is_empty() {
            self.token_references.push((text, span));
            return self.scanner.consume().map(drop);
        }
        self.scanner.consume_as_placeholder();
        let values = self.resolve_values(canonicalize_name(text), &parts, span)?;
        for (index, value) in values.into_iter().enumerate() {
            self.scanner.inst.push_text(if index == 0 { "" } else { ":" }).push_use(value);
        }
        Ok(())
    }

    /// Parses any attributes and an optional value.
    fn parse_optional_value(&mut self, ty: Type<'a>) -> ParseResult<TypedOperand<'a>> {
        let (first_use, mut attributes) = (self.scanner.inst.uses.len(), Attributes::default());
        let previous_span = self.scanner.cursor.previous_span;
        let mut value_span = Span { end: previous_span.start, ..previous_span };
        while !self.scanner.at_end() {
            let Token { kind, text, span } = self.scanner.cursor.token;
            match kind {
                Kind::Local => self.parse_local(&ty)?,
                Kind::String if !text.starts_with('c') => {
                    self.scanner.consume()?;
                    if self.scanner.eat("=")? {
                        self.scanner.consume()?;
                    }
                    continue;
                }
                Kind::Global | Kind::Number | Kind::String => _ = self.scanner.consume()?,
                Kind::OpenBracket if text != "(" => self.scanner.consume_group()?,
                Kind::Word if CONSTANT_KEYWORDS.contains(&text) => _ = self.scanner.consume()?,
                Kind::Word if text == "to" || self.scanner.at_type() => break,
                Kind::Word
                    if CONSTANT_EXPRESSIONS.contains(&text)
                        || opcodes::find_format(text).is_some() =>
                {
                    self.parse_constant_expression()?;
                }
                Kind::Word => {
                    self.parse_attribute(&mut attributes)?;
                    continue;
                }
                _ => break,
            }
            value_span = self.scanner.cursor.span_since(span);
            break;
        }
        let uses = first_use..self.scanner.inst.uses.len();
        Ok(TypedOperand { ty, attributes, uses, span: value_span })
    }

    fn parse_constant_expression(&mut self) -> ParseResult<()> {
        let scanner = &mut self.scanner;
        let is_block_address = scanner.at("blockaddress");
        while scanner.cursor.at(Kind::Word) && !scanner.at_end() {
            if scanner.at("inrange") {
                scanner.consume_attribute()?
            } else {
                _ = scanner.consume()?
            }
        }
        if !scanner.at("(") {
            return Err(
                scanner.report_expected("`(`", "each instruction goes on a line of its own")
            );
        }
        let reference_count = scanner.type_references.len();
        scanner.consume_group()?;
        if is_block_address {
            scanner.type_references.truncate(reference_count);
        }
        Ok(())
    }

    /// Returns the label of the current token without consuming it.
    pub fn peek_label(&mut self) -> ParseResult<Label> {
        let Token { kind, text, span } = self.scanner.cursor.token;
        if kind != Kind::Local || self.scanner.at_end() {
            return Err(self.scanner.report_expected("a block", "name it like `%loop` or `%7`"));
        }
        Ok(self.builder.intern_label(canonicalize_name(text), span))
    }

    /// Parses `label %name`. Switch cases with the same target share one edge and its moves.
    fn parse_target(&mut self) -> ParseResult<()> {
        self.scanner.consume()?;
        let label = self.peek_label()?;
        self.scanner.consume_as_placeholder();
        let inst = &mut self.scanner.inst;
        let index = self.target_index[label];
        if inst.targets.get(index) == Some(&Some(label)) {
            inst.repeat_target(index);
        } else {
            self.target_index[label] = inst.targets.len();
            inst.push_target(label);
        }
        Ok(())
    }
}
