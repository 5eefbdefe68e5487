//! Calling conventions, parameter attributes, and the annotations that describe them to a machine.

use super::declarations::RETURNS_TWICE;
use super::function::FunctionParser;
use super::lexer::Kind;
use super::operands::TypedOperand;
use super::scanner::Token;
use super::types::Type;
use crate::ir::{OperandAnnotation, OperandRef, PassingRule};
use crate::support::{Span, limits};
use crate::syntax::errors::{ParseResult, QuotedText};
use crate::syntax::function_builder::InstBuilder;

/// The attributes that move an argument or a result to a register or an area of its own.
const UNSUPPORTED_ATTRIBUTES: [&str; 8] =
    ["inalloca", "inreg", "nest", "preallocated", "swiftasync", "swifterror", "swiftself", "byref"];

/// What precedes the result type of a function or a call.
#[derive(Default)]
pub struct ConventionFlags<'a> {
    is_fastcc: bool,
    unsupported_token: Option<Token<'a>>,
}

/// The attributes of one argument that affect where it is passed.
#[derive(Default)]
pub struct Attributes<'a> {
    byval_type: Option<Type<'a>>,
    alignment: Option<u64>,
    is_result_address: bool,
    unsupported_token: Option<Token<'a>>,
}

fn is_calling_convention(word: &str) -> bool {
    word.ends_with("cc")
        || word.ends_with("_pcs")
        || word.strip_prefix("cc").is_some_and(|number| number.parse::<u32>().is_ok())
        || ["amdgpu_", "ptx_", "spir_", "aarch64_"].iter().any(|prefix| word.starts_with(prefix))
}

impl<'a> FunctionParser<'_, 'a> {
    /// Parses the flags and attributes that precede a type.
    pub fn parse_flags(&mut self) -> ParseResult<ConventionFlags<'a>> {
        let (scanner, mut flags) = (&mut self.scanner, ConventionFlags::default());
        while !scanner.at_end() && !scanner.at_type() {
            let token = scanner.cursor.token;
            match (token.kind, token.text) {
                (_, "ccc") => {}
                (_, "fastcc") => flags.is_fastcc = true,
                (Kind::Word, word) if word == "inreg" || is_calling_convention(word) => {
                    flags.unsupported_token = Some(token);
                }
                (Kind::Word | Kind::String | Kind::Equals, _) => {}
                _ => break,
            }
            scanner.consume_attribute()?;
        }
        Ok(flags)
    }

    pub fn parse_flags_and_type(&mut self) -> ParseResult<Type<'a>> {
        self.parse_flags()?;
        self.scanner.parse_type()
    }

    /// Parses one attribute of a parameter or an operand.
    pub fn parse_attribute(&mut self, attributes: &mut Attributes<'a>) -> ParseResult<()> {
        const HELP: &str = "write it like `byval(%struct.S)`";
        let token = self.scanner.cursor.token;
        let mut lookahead_tokens =
            self.scanner.cursor.lookahead().skip(1).filter(|next| next.text != "(");
        let mut parse_number = || lookahead_tokens.next()?.text.parse::<u64>().ok();
        match token.text {
            "byval" => {
                self.scanner.consume()?;
                self.scanner.expect("(", HELP)?;
                attributes.byval_type = Some(self.scanner.parse_type()?);
                return self.scanner.expect(")", HELP);
            }
            "align" => attributes.alignment = parse_number(),
            "sret" => attributes.is_result_address = true,
            "alignstack" if parse_number().is_some_and(|bytes| bytes <= 8) => {}
            word if word == "alignstack" || UNSUPPORTED_ATTRIBUTES.contains(&word) => {
                attributes.unsupported_token = Some(token);
            }
            _ => {}
        }
        self.scanner.consume_attribute()
    }

    /// Returns whether `token`, a function or one of its attributes, says that it returns twice.
    pub fn check_function_attribute(&mut self, token: Token) -> ParseResult<bool> {
        match self.declarations.find_attribute(token.text) {
            None => Ok(false),
            Some(RETURNS_TWICE) => Ok(true),
            Some(attribute) => {
                let feature = format!("the attribute {}", QuotedText(attribute));
                Err(self.report_unsupported(
                    token.span,
                    &feature,
                    "it changes the calling convention",
                ))
            }
        }
    }

    /// Must precede the annotations of the arguments.
    pub fn annotate_convention(
        &mut self,
        inst: &mut InstBuilder,
        flags: &ConventionFlags,
    ) -> ParseResult<()> {
        if let Some(token) = flags.unsupported_token {
            let feature = format!("the calling convention {}", QuotedText(token.text));
            return Err(self.report_unsupported(token.span, &feature, "use `ccc` or `fastcc`"));
        }
        if flags.is_fastcc {
            inst.push_annotation(OperandAnnotation::PassingRule(PassingRule::FastCc));
        }
        Ok(())
    }

    /// Annotates one argument of a call or value of a return.
    pub fn annotate_argument(
        &mut self,
        inst: &mut InstBuilder,
        argument: &TypedOperand<'a>,
    ) -> ParseResult<()> {
        self.annotate_attributes(inst, &argument.attributes, argument.span)?;
        let uses = argument.uses.clone().map(|index| OperandRef::Use(index as u32));
        self.annotate_parts(inst, &argument.ty, uses, argument.span)
    }

    /// Annotates the defs of a call, which have type `ty`. Must follow the arguments.
    pub fn annotate_results(&mut self, inst: &mut InstBuilder, ty: &Type<'a>) -> ParseResult<()> {
        if inst.defs.is_empty() {
            return Ok(());
        }
        inst.push_annotation(OperandAnnotation::Results);
        let (defs, span) = ((0..inst.defs.len() as u32).map(OperandRef::Def), inst.span);
        self.annotate_parts(inst, ty, defs, span)
    }

    /// Must directly precede [`Self::annotate_parts`] for the same argument.
    pub fn annotate_attributes(
        &mut self,
        inst: &mut InstBuilder,
        attributes: &Attributes<'a>,
        span: Span,
    ) -> ParseResult<()> {
        if let Some(token) = attributes.unsupported_token {
            let feature = format!("the attribute {}", QuotedText(token.text));
            return Err(self.report_unsupported(token.span, &feature, "pass an ordinary argument"));
        }
        if let Some(ty) = &attributes.byval_type {
            let Some(size) = self.declarations.compute_type_layout(ty, 0) else {
                let feature = "`byval` of an undefined or oversized type";
                return Err(self.report_unsupported(
                    span,
                    feature,
                    "include the type's definition",
                ));
            };
            let alignment = attributes.alignment.unwrap_or(size.alignment);
            let alignment = alignment.clamp(1, limits::MAX_ALIGNMENT) as u32;
            let passing = PassingRule::ByVal { bytes: size.bytes as u32, alignment };
            inst.push_annotation(OperandAnnotation::PassingRule(passing));
        } else if attributes.is_result_address {
            inst.push_annotation(OperandAnnotation::PassingRule(PassingRule::ResultAddress));
        }
        Ok(())
    }

    /// Annotates each part of a value of type `ty`. `operands` is empty for a constant.
    pub fn annotate_parts(
        &mut self,
        inst: &mut InstBuilder,
        ty: &Type<'a>,
        mut operands: impl Iterator<Item = OperandRef>,
        span: Span,
    ) -> ParseResult<()> {
        let parts = self.split_type(ty, span)?;
        if let (Type::Array(..), [first, others @ ..]) = (ty, parts.as_slice())
            && others.iter().all(|part| part == first)
        {
            let passing =
                PassingRule::Array { length: parts.len() as u8, element: first.value_type };
            inst.push_annotation(OperandAnnotation::PassingRule(passing));
        }
        for part in parts {
            if let Some(passing) = part.passing {
                inst.push_annotation(OperandAnnotation::PassingRule(passing));
            }
            inst.push_annotation(match operands.next() {
                Some(operand) => OperandAnnotation::Argument(operand),
                None => OperandAnnotation::Constant(part.value_type),
            });
        }
        Ok(())
    }
}
