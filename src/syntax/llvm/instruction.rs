//! Parses one instruction: its kind, its operands and its result type.

use super::function::FunctionParser;
use super::lexer::Kind;
use super::opcodes::{self, InstFormat};
use super::operands::{OperandListEnd, Operands};
use super::scanner::Token;
use super::types::{Scalar, Type};
use super::values::RESULT_PLACEHOLDER;
use crate::ir::semantics::Operation;
use crate::ir::{Bank, ControlTransfer, InstKind, OpcodeKind, OperandAnnotation, Value, ValueType};
use crate::support::Span;
use crate::syntax::errors::{ErrorReported, ParseResult, QuotedText};
use crate::syntax::function_builder::InstBuilder;

const BOOLEAN: Scalar = Scalar::Integer(1);

impl<'a> FunctionParser<'_, 'a> {
    pub fn parse_instruction(&mut self) -> ParseResult<()> {
        let name =
            self.scanner.cursor.at(Kind::Local).then(|| self.scanner.consume_as_placeholder());
        if name.is_some() {
            self.scanner.inst.template.push_str(RESULT_PLACEHOLDER);
            self.scanner.expect("=", "an instruction looks like `%c = add i32 %a, %b`")?;
        }
        let token = self.scanner.cursor.token;
        let opcode = token.text;
        let Some(format) = opcodes::find_format(opcode) else {
            let help = opcodes::suggest_opcode(opcode);
            let help = help.as_deref().unwrap_or("those of LLVM 14 to 23 are known");
            return Err(self.scanner.report_expected("an instruction", help));
        };
        self.scanner.consume()?;
        let is_atomic = matches!(opcode, "cmpxchg" | "atomicrmw") || self.scanner.at("atomic");
        let operands = match format {
            InstFormat::Unsupported(help) => {
                return Err(self.report_unsupported(
                    token.span,
                    &QuotedText(opcode).to_string(),
                    help,
                ));
            }
            InstFormat::Phi => return self.parse_phi(name),
            InstFormat::Call => return self.parse_call(name, token),
            InstFormat::Binary | InstFormat::Compare => self.parse_binary()?,
            _ => self.parse_operands(OperandListEnd::End)?,
        };
        let mut inst = self.scanner.finish();
        if format == InstFormat::MemberAccess {
            return self.emit_member_access(name, opcode, &inst, &operands);
        }
        if is_atomic && operands.list.iter().any(|operand| operand.ty.is_wider_than_word()) {
            let help = "depending on the processor, it is a library call or has fixed registers";
            return Err(self.report_unsupported(
                inst.span,
                "an atomic access of over 8 bytes",
                help,
            ));
        }
        let Some(ty) = infer_result_type(format, &operands) else {
            return Err(self.report_untyped_result(opcode, inst.span));
        };
        self.define_result(&mut inst, name, &ty)?;
        match opcode {
            "landingpad" => return self.emit_landing_pad(inst, name),
            "resume" => return self.emit_resume(&inst),
            "ret" => {
                inst.annotations = Some((OpcodeKind::Return, vec![OperandAnnotation::Results]));
                for operand in &operands.list {
                    self.annotate_argument(&mut inst, operand)?;
                }
            }
            "indirectbr" => {
                inst.push_annotation(OperandAnnotation::Control(ControlTransfer::IndirectJump))
            }
            _ => {}
        }
        self.assign_kind(&mut inst, format, opcode, &operands);
        // The second entry of a cast is only a type.
        let input_count = if format == InstFormat::Cast { 1 } else { operands.list.len() };
        self.apply_library_lowering(&mut inst, opcode, &operands.list[..input_count], &ty)?;
        self.push(inst)
    }

    fn parse_binary(&mut self) -> ParseResult<Operands<'a>> {
        let ty = self.parse_flags_and_type()?;
        let mut operands = Operands::default();
        operands.list.push(self.parse_value(&ty)?);
        self.scanner.expect(",", "this instruction takes two operands")?;
        operands.list.push(self.parse_value(&ty)?);
        self.expect_instruction_end()?;
        Ok(operands)
    }

    /// Accepts only metadata attachments before the end of the instruction.
    pub fn expect_instruction_end(&mut self) -> ParseResult<()> {
        if !(self.scanner.at_end() || self.scanner.at(",") && self.at_attachments()) {
            return Err(self
                .scanner
                .report_expected("the end of the instruction", "remove the rest"));
        }
        self.parse_operands(OperandListEnd::End).map(drop)
    }

    pub fn report_untyped_result(&mut self, opcode: &str, span: Span) -> ErrorReported {
        let message = format!("these operands do not give {} a result type", QuotedText(opcode));
        let help = "write each operand with its type, and define the types that are named";
        self.scanner.cursor.errors.report(span, message, help)
    }

    fn emit_landing_pad(
        &mut self,
        mut inst: InstBuilder,
        name: Option<Token<'a>>,
    ) -> ParseResult<()> {
        let is_integer =
            |&def: &Value| self.builder.variables[def].value_type.bank() == Bank::INTEGER;
        if inst.defs.len() > 2 || !inst.defs.iter().all(is_integer) || !inst.uses.is_empty() {
            let help = "its type is `{ ptr, i32 }` or `token`, and its clauses are constants";
            return Err(self.report_unsupported(inst.span, "this form of `landingpad`", help));
        }
        inst.push_annotation(OperandAnnotation::Control(ControlTransfer::LandingPad));
        let token = name.filter(|_| inst.defs.is_empty());
        self.push(inst)?;
        let block = self.builder.get_block_label(self.builder.get_last_position());
        if let Some((token, block)) = token.zip(block) {
            self.statepoints.add_landing_pad(token, block);
        }
        Ok(())
    }

    /// `resume` calls `_Unwind_Resume` with the exception pointer, and that does not return.
    fn emit_resume(&mut self, source: &InstBuilder) -> ParseResult<()> {
        let mut call = InstBuilder::new(InstKind::Call, Operation::Opaque, source.span);
        call.push_text("resume ");
        match source.uses.first() {
            Some(&exception) => _ = call.push_use(exception),
            None => _ = call.push_text("constant"),
        }
        self.push(call)?;
        let mut exit = InstBuilder::new(InstKind::Terminator, Operation::Opaque, source.span);
        exit.push_text("unreachable");
        self.push(exit)
    }

    /// Whether the only def of `inst` and its first use are managed pointers.
    pub fn has_managed_source(&self, inst: &InstBuilder) -> bool {
        let is_managed =
            |&value: &Value| self.builder.variables[value].value_type == ValueType::Pointer;
        matches!(inst.defs.as_slice(), [def] if is_managed(def))
            && inst.uses.first().is_some_and(is_managed)
    }

    fn assign_kind(
        &mut self,
        inst: &mut InstBuilder,
        format: InstFormat,
        opcode: &str,
        operands: &Operands,
    ) {
        let get_value_type = |&value: &Value| self.builder.variables[value].value_type;
        let result = inst.defs.first().filter(|_| inst.defs.len() == 1).map(get_value_type);
        let source = inst.uses.first().filter(|_| inst.uses.len() == 1).map(get_value_type);
        if format == InstFormat::Jump {
            inst.kind = InstKind::Terminator;
        } else if opcodes::is_noop_cast(opcode) && result.is_some() && result == source {
            inst.kind = InstKind::Copy;
        } else if format == InstFormat::ElementPointer && self.has_managed_source(inst) {
            inst.kind = InstKind::DerivePointer;
        } else if let Some(operator) = opcodes::find_operator(opcode) {
            let is_left_constant = operands.list[0].uses.is_empty();
            inst.annotations =
                Some((OpcodeKind::from_operator(operator, result, is_left_constant), Vec::new()));
        } else if let Some(opcode) = ["select", "freeze"].into_iter().find(|&name| name == opcode)
            && inst.defs.iter().any(|def| get_value_type(def) == ValueType::Pointer)
        {
            self.pointers.record_untracked(inst, opcode);
        }
    }
}

fn infer_result_type<'a>(format: InstFormat, operands: &Operands<'a>) -> Option<Type<'a>> {
    let get_type = |index: usize| operands.list.get(index).map(|operand| &operand.ty);
    let get_vector = |index| match *get_type(index)? {
        Type::Vector(length, element) => Some((length, element)),
        _ => None,
    };
    Some(match format {
        InstFormat::NoResult | InstFormat::Jump => Type::Void,
        InstFormat::Binary => get_type(0)?.clone(),
        InstFormat::SameAsOperand(index) => get_type(index)?.clone(),
        InstFormat::Compare => {
            get_vector(0).map_or(Type::Scalar(BOOLEAN), |(length, _)| Type::Vector(length, BOOLEAN))
        }
        InstFormat::Cast if operands.list.len() == 2 => get_type(1)?.clone(),
        InstFormat::Alloca if !operands.list.is_empty() => {
            operands.address_space.clone().unwrap_or(Type::Scalar(Scalar::Pointer))
        }
        InstFormat::ElementPointer => {
            let vector = (2..operands.list.len()).find_map(get_vector);
            match (get_type(1)?, vector) {
                (&Type::Scalar(pointer), Some((length, _))) => Type::Vector(length, pointer),
                (base, _) => base.clone(),
            }
        }
        InstFormat::ExtractElement => Type::Scalar(get_vector(0)?.1),
        InstFormat::Shuffle => Type::Vector(get_vector(2)?.0, get_vector(0)?.1),
        InstFormat::CompareExchange => {
            let fields = [get_type(1)?.clone(), Type::Scalar(BOOLEAN)].into();
            Type::Structure { fields, is_packed: false }
        }
        _ => return None,
    })
}
