//! Parses `call`, `invoke` and `callbr`.

use super::function::FunctionParser;
use super::lexer::Kind;
use super::opcodes::{self, CalleeKind};
use super::operands::{OperandListEnd, TypedOperand};
use super::scanner::Token;
use super::types::{Scalar, Type};
use super::values::canonicalize_name;
use crate::ir::{ControlTransfer, InstKind, OperandAnnotation, OperandRef, Value, ValueType};
use crate::syntax::errors::{ParseResult, QuotedText};
use crate::syntax::function_builder::InstBuilder;

const CALL_HELP: &str = "a call looks like `call i32 @f(i32 %a)`";

/// The operand bundles that do not affect how the call is made.
const SUPPORTED_BUNDLES: [&str; 4] = ["\"deopt\"", "\"gc-live\"", "\"gc-transition\"", "\"kcfi\""];

impl<'a> FunctionParser<'_, 'a> {
    /// Parses what follows `opcode`, and emits the call. Its operand bundles are read after it
    /// returns, so they belong to a second instruction, as do the targets of `invoke` and `callbr`.
    pub fn parse_call(&mut self, name: Option<Token<'a>>, opcode: Token<'a>) -> ParseResult<()> {
        let has_targets = matches!(opcode.text, "invoke" | "callbr");
        let flags = self.parse_flags()?;
        let type_start = self.scanner.cursor.token.span;
        let result = self.scanner.parse_type()?;
        let cursor = &self.scanner.cursor;
        let fixed_count =
            count_fixed_parameters(&cursor.text[cursor.span_since(type_start).bytes()]);
        let callee = cursor.token;
        let kind = opcodes::classify_callee(callee.text);
        let mut constraints = None;
        match kind {
            CalleeKind::NoCode if !has_targets => return self.skip_call(name, &result),
            CalleeKind::Unsupported => {
                let feature = format!("the intrinsic {}", QuotedText(callee.text));
                let help = "it has rules of its own for registers or control flow";
                return Err(self.report_unsupported(callee.span, &feature, help));
            }
            CalleeKind::Assembly => constraints = Some(self.parse_asm_strings()?),
            _ => self.parse_callee(callee)?,
        }
        if !self.scanner.at("(") {
            return Err(self.scanner.report_expected("`(`", CALL_HELP));
        }
        let is_indirect = !self.scanner.inst.uses.is_empty();
        let arguments = self.parse_operands(OperandListEnd::CloseBracket)?.list;
        let returns_twice =
            self.check_function_attribute(callee)? | self.parse_call_attributes()?;
        let has_bundles = self.scanner.at("[");
        if !has_bundles && !has_targets {
            self.expect_instruction_end()?;
        }
        let mut call = self.scanner.finish();
        if let (CalleeKind::Relocate | CalleeKind::StatepointResult, false) =
            (kind, has_targets || has_bundles)
        {
            return self.emit_projection(kind, name, &result, &arguments, call.span);
        }
        self.define_result(&mut call, name, &result)?;
        if opcode.text == "callbr" && !call.defs.is_empty() {
            let help = "return the outputs through memory";
            return Err(self.report_unsupported(opcode.span, "`callbr` with outputs", help));
        }
        match (kind, constraints) {
            (_, Some(constraints)) => {
                self.apply_asm_constraints(&mut call, constraints, &arguments, &result)?
            }
            (CalleeKind::Function, _) => {
                call.kind = InstKind::Call;
                self.annotate_convention(&mut call, &flags)?;
                if is_indirect {
                    call.push_annotation(OperandAnnotation::Callee(OperandRef::Use(0)));
                }
                self.annotate_arguments(&mut call, &arguments, fixed_count)?;
                self.annotate_results(&mut call, &result)?;
            }
            (CalleeKind::Statepoint, _) => {
                call.kind = InstKind::Call;
                self.annotate_convention(&mut call, &flags)?;
                self.annotate_statepoint(&mut call, &arguments)?;
            }
            (CalleeKind::Intrinsic(family), _) => {
                self.apply_library_lowering(&mut call, family, &arguments, &result)?;
                if call.kind == InstKind::Plain && self.has_managed_source(&call) {
                    call.kind = InstKind::DerivePointer;
                }
            }
            _ => call.register_use_count = 0,
        }
        if returns_twice && call.kind.is_call() {
            call.push_annotation(OperandAnnotation::Control(ControlTransfer::ReturnsTwice));
        }

        let live_pointers = if has_bundles { self.parse_bundles()? } else { Vec::new() };
        let continuation = self.parse_continuation(&mut call, has_bundles, has_targets)?;
        self.push(call)?;
        if kind == CalleeKind::Statepoint {
            let unwind_target = continuation.as_ref().and_then(|jump| *jump.targets.get(1)?);
            let position = self.builder.get_last_position();
            self.statepoints.add_statepoint(name, unwind_target, position, live_pointers);
        }
        continuation.map_or(Ok(()), |inst| self.push(inst))
    }

    /// Skips a call that emits no instruction and extends no live range.
    fn skip_call(&mut self, name: Option<Token<'a>>, result: &Type) -> ParseResult<()> {
        self.scanner.skip_statement()?;
        let span = self.scanner.finish().span;
        if *result != Type::Void {
            self.define_values(name, &Type::CompileTimeOnly, span)?;
        }
        Ok(())
    }

    /// The callee has no explicit type, so this use does not constrain the value's type.
    fn parse_callee(&mut self, callee: Token<'a>) -> ParseResult<()> {
        if callee.kind != Kind::Local {
            return self.parse_value(&Type::Scalar(Scalar::Pointer)).map(drop);
        }
        self.scanner.consume_as_placeholder();
        let name = canonicalize_name(callee.text);
        let value = self.builder.intern_variable(name, ValueType::Long, callee.span);
        self.scanner.inst.push_use(value);
        Ok(())
    }

    /// Returns whether the attributes after the arguments say that the call returns twice.
    fn parse_call_attributes(&mut self) -> ParseResult<bool> {
        let mut returns_twice = false;
        while !self.scanner.at_end() && !self.scanner.at_type() && !self.scanner.at("to") {
            let token = self.scanner.cursor.token;
            if !matches!(
                token.kind,
                Kind::AttributeGroup | Kind::Word | Kind::String | Kind::Equals
            ) {
                break;
            }
            returns_twice |= self.check_function_attribute(token)?;
            self.scanner.consume_attribute()?;
        }
        Ok(returns_twice)
    }

    /// The first `fixed_count` arguments of a variadic function are not variadic.
    pub fn annotate_arguments(
        &mut self,
        call: &mut InstBuilder,
        arguments: &[TypedOperand<'a>],
        fixed_count: Option<usize>,
    ) -> ParseResult<()> {
        for (index, argument) in arguments.iter().enumerate() {
            if fixed_count == Some(index) {
                call.push_annotation(OperandAnnotation::Variadic);
            }
            self.annotate_argument(call, argument)?;
        }
        Ok(())
    }

    /// Parses `[ "tag"(operands), … ]`. Returns the entries of `gc-live`, with `None` for constants.
    fn parse_bundles(&mut self) -> ParseResult<Vec<Option<Value>>> {
        const HELP: &str = "operand bundles look like `[ \"deopt\"(i32 %a) ]`";
        let mut live_pointers = Vec::new();
        self.scanner.expect("[", HELP)?;
        loop {
            let tag = self.scanner.cursor.token;
            if tag.kind != Kind::String || self.scanner.cursor.peek().text != "(" {
                return Err(self.scanner.report_expected("an operand bundle", HELP));
            }
            if !SUPPORTED_BUNDLES.contains(&tag.text) {
                let feature = format!("the operand bundle {}", QuotedText(tag.text));
                return Err(self.report_unsupported(
                    tag.span,
                    &feature,
                    "it changes how the call is made",
                ));
            }
            self.scanner.consume()?;
            let operands = self.parse_operands(OperandListEnd::CloseBracket)?.list;
            if tag.text == "\"gc-live\"" {
                let uses = &self.scanner.inst.uses;
                live_pointers.extend(
                    operands.iter().map(|operand| uses[operand.uses.clone()].first().copied()),
                );
            }
            if !self.scanner.eat(",")? {
                self.scanner.expect("]", HELP)?;
                return Ok(live_pointers);
            }
        }
    }

    /// Parses the rest of the statement after any bundles, and returns its second instruction.
    fn parse_continuation(
        &mut self,
        call: &mut InstBuilder,
        has_bundles: bool,
        has_targets: bool,
    ) -> ParseResult<Option<InstBuilder>> {
        if has_targets {
            if self.scanner.cursor.token.text != "to" {
                let help = "go on like `to label %next unwind label %handler`";
                return Err(self.scanner.cursor.report_missing("`to`", help));
            }
            self.parse_operands(OperandListEnd::End)?;
        } else if has_bundles {
            self.expect_instruction_end()?;
        } else {
            return Ok(None);
        }
        let mut inst = InstBuilder { register_use_count: 0, ..self.scanner.finish() };
        if has_targets {
            inst.kind = InstKind::Terminator;
            inst.push_annotation(OperandAnnotation::Control(ControlTransfer::AbnormalEdges));
        } else if inst.uses.is_empty() {
            call.template = format!("{} {}", call.template, inst.template);
            call.span.end = inst.span.end;
            return Ok(None);
        }
        Ok(Some(inst))
    }
}

/// Counts the parameters before the `...` of a type like `i32 (ptr, ...)`.
fn count_fixed_parameters(ty: &str) -> Option<usize> {
    let parameters = ty.strip_suffix(')')?.trim_end().strip_suffix("...")?;
    let (mut depth, mut comma_count) = (0, 0);
    for byte in parameters.bytes().rev() {
        match byte {
            b'(' if depth == 0 => break,
            b')' | b'}' | b']' | b'>' => depth += 1,
            b'(' | b'{' | b'[' | b'<' => depth -= 1,
            b',' if depth == 0 => comma_count += 1,
            _ => {}
        }
    }
    Some(comma_count)
}
