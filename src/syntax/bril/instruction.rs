//! Type-checks one Bril instruction and builds its template and semantics.

use super::ast::{Instruction, Lexeme, Type};
use super::function::FunctionLowering;
use super::{literal, operations};
use crate::ir::semantics::{Argument, Comparison, Input, Literal, Operation, Width};
use crate::ir::{InstKind, PhiInput};
use crate::syntax::errors::{ErrorReported, ParseResult, QuotedText};
use crate::syntax::function_builder::{InstBuilder, PhiEntry};

/// The size of an element of any type.
const ELEMENT_BYTES: u8 = 8;

/// The instruction kind, operand types, result type and label count of an operation.
struct OperationSignature {
    kind: InstKind,
    operation: Operation,
    operands: Vec<Type>,
    result: Option<Type>,
    label_count: usize,
}

fn make_literal_argument(literal: Literal, ty: Type) -> Argument {
    Argument { input: Input::Literal(literal), ty: ty.to_semantic_type() }
}

fn make_int_argument(bits: u64) -> Argument {
    make_literal_argument(Literal::Bits(bits), Type::INT)
}

/// The variable that `set` writes and `get` reads.
fn make_shadow_name(name: &Lexeme) -> Lexeme<'static> {
    Lexeme { text: format!("shadow({})", name.text).into(), span: name.span }
}

impl<'a> FunctionLowering<'_, 'a> {
    pub fn lower_instruction(&mut self, instruction: &Instruction<'a>) -> ParseResult<InstBuilder> {
        let name = &*instruction.operation.text;
        let mut inst = InstBuilder::new(InstKind::Copy, Operation::Copy, instruction.span);
        let mut result = None;
        if let Some(destination) = &instruction.destination {
            let value = self.resolve_variable(destination)?;
            let ty = *result.insert(self.types[value]);
            inst.push_def(value).push_text(&format!(": {ty} = "));
        }
        inst.push_text(name);
        if instruction.functions.len() != usize::from(name == "call") {
            return Err(self.report_arity_mismatch(
                instruction,
                usize::from(name == "call"),
                "function",
            ));
        }
        if let Some(literal) = instruction.literal.as_ref().filter(|_| name != "const") {
            let message = format!("this {} takes no literal", QuotedText(name));
            return Err(self.errors.report(literal.span, message, "only `const` has a value"));
        }
        if matches!(name, "get" | "set") && !instruction.labels.is_empty() {
            return Err(self.report_arity_mismatch(instruction, 0, "label"));
        }
        match (name, result, &instruction.destination, instruction.arguments.as_slice()) {
            ("phi", Some(ty), ..) => self.lower_phi(instruction, ty, &mut inst)?,
            ("get", Some(ty), Some(destination), []) => {
                self.declare_variable(&make_shadow_name(destination), ty)?;
                self.lower_operand(&make_shadow_name(destination), ty, &mut inst)?;
            }
            ("set", None, _, [destination, source]) => {
                let ty = self.resolve_variable(source).map(|value| self.types[value])?;
                inst.push_text(" ")
                    .push_def(self.declare_variable(&make_shadow_name(destination), ty)?);
                self.lower_operand(source, ty, &mut inst)?;
            }
            _ => self.lower_operation(instruction, result, &mut inst)?,
        }
        inst.push_text(";");
        Ok(inst)
    }

    fn lower_operation(
        &mut self,
        instruction: &Instruction<'a>,
        result: Option<Type>,
        inst: &mut InstBuilder,
    ) -> ParseResult<()> {
        let signature = self.resolve_signature(instruction, result)?;
        let Lexeme { text: name, span } = &instruction.operation;
        if signature.result != result && !(name == "call" && result.is_none()) {
            let (result_description, help) = match (signature.result, result) {
                (None, _) => ("nothing".to_owned(), "remove the destination"),
                (Some(_), None) => ("a result".to_owned(), "assign it, like `x: int = …`"),
                (Some(ty), _) => (format!("`{ty}`"), "give the destination that type"),
            };
            return Err(self.errors.report(
                *span,
                format!("this {} gives {result_description}", QuotedText(name)),
                help,
            ));
        }
        if instruction.arguments.len() != signature.operands.len() {
            return Err(self.report_arity_mismatch(
                instruction,
                signature.operands.len(),
                "variable",
            ));
        }
        if instruction.labels.len() != signature.label_count {
            return Err(self.report_arity_mismatch(instruction, signature.label_count, "label"));
        }
        (inst.kind, inst.operation) = (signature.kind, signature.operation);
        let callee = match &**name {
            "call" => Some(&*instruction.functions[0].text),
            "alloc" => Some("$calloc"),
            "free" => Some("$free"),
            _ => None,
        };
        let callee = callee.map(|callee| self.symbols.intern(callee, &mut self.module.semantics));
        inst.arguments.extend(
            callee.map(|symbol| make_literal_argument(Literal::Address(symbol), Type::INT)),
        );
        instruction
            .functions
            .iter()
            .for_each(|callee| _ = inst.push_text(" ").push_text(&callee.text));
        for (argument, &ty) in instruction.arguments.iter().zip(&signature.operands) {
            self.lower_operand(argument, ty, inst)?;
        }
        for label in &instruction.labels {
            inst.push_text(" ")
                .push_target(self.builder.intern_label(label.text.clone(), label.span));
        }
        match (&**name, result) {
            ("const", Some(ty)) => self.lower_constant(instruction, ty, inst)?,
            ("undef", Some(ty)) => inst.arguments.push(make_literal_argument(Literal::Bits(0), ty)),
            ("not" | "br", _) => inst.arguments.push(make_int_argument(0)),
            ("alloc", _) => inst.arguments.push(make_int_argument(ELEMENT_BYTES.into())),
            ("store", _) => inst.arguments.reverse(),
            _ => {}
        }
        Ok(())
    }

    fn resolve_signature(
        &mut self,
        instruction: &Instruction<'a>,
        result: Option<Type>,
    ) -> ParseResult<OperationSignature> {
        let build_plain_signature = |operation, operands: &[Type], result| OperationSignature {
            kind: InstKind::Plain,
            operation,
            operands: operands.to_vec(),
            result,
            label_count: 0,
        };
        let build_call_signature = |operands: &[Type], result| OperationSignature {
            kind: InstKind::Call,
            ..build_plain_signature(Operation::Call { fixed_count: None }, operands, result)
        };
        let build_jump_signature = |operation, operands: &[Type], label_count| OperationSignature {
            kind: InstKind::Terminator,
            label_count,
            ..build_plain_signature(operation, operands, None)
        };
        let result_type = result.unwrap_or(Type::INT);
        let result_pointer_type =
            Type { pointer_depth: result_type.pointer_depth.max(1), ..result_type };
        Ok(match &*instruction.operation.text {
            "const" | "undef" | "get" | "phi" => {
                build_plain_signature(Operation::Copy, &[], Some(result_type))
            }
            "id" => OperationSignature {
                kind: InstKind::Copy,
                ..build_plain_signature(Operation::Copy, &[result_type], Some(result_type))
            },
            "set" => build_plain_signature(Operation::Copy, &[result_type, result_type], None),
            "nop" => build_plain_signature(Operation::Nop, &[], None),
            "print" => {
                let types = instruction
                    .arguments
                    .iter()
                    .map(|name| self.resolve_variable(name).map(|value| self.types[value]));
                build_plain_signature(
                    Operation::Print,
                    &types.collect::<ParseResult<Vec<_>>>()?,
                    None,
                )
            }
            "jmp" => build_jump_signature(Operation::Jump, &[], 1),
            "br" => {
                build_jump_signature(Operation::BranchIf(Comparison::NotEqual), &[Type::BOOL], 2)
            }
            "ret" => build_jump_signature(Operation::Return, self.function.result.as_slice(), 0),
            "call" => {
                let callee = self.resolve_callee(&instruction.functions[0])?;
                build_call_signature(
                    &callee.parameters.iter().map(|&(_, ty)| ty).collect::<Vec<_>>(),
                    callee.result,
                )
            }
            "alloc" => build_call_signature(&[Type::INT], Some(result_pointer_type)),
            "free" => build_call_signature(&[self.infer_pointer_type(instruction)?], None),
            "ptradd" => {
                let pointer = self.infer_pointer_type(instruction)?;
                build_plain_signature(
                    Operation::Index { bytes: ELEMENT_BYTES },
                    &[pointer, Type::INT],
                    Some(pointer),
                )
            }
            "load" => {
                let (pointer, width) = (
                    self.infer_pointer_type(instruction)?,
                    Width { bytes: ELEMENT_BYTES, signed: false },
                );
                build_plain_signature(Operation::Load(width), &[pointer], pointer.pointee())
            }
            "store" => {
                let pointer = self.infer_pointer_type(instruction)?;
                build_plain_signature(
                    Operation::Store { bytes: ELEMENT_BYTES },
                    &[pointer, pointer.pointee().unwrap_or(result_type)],
                    None,
                )
            }
            other => {
                let monomorphic_operation = operations::find_monomorphic(other)
                    .expect("`declare_destination` rejects unknown operations");
                let signature = build_plain_signature(
                    monomorphic_operation.operation,
                    &vec![monomorphic_operation.operand; monomorphic_operation.arity],
                    Some(monomorphic_operation.result),
                );
                let is_same_bank = monomorphic_operation.operand.to_semantic_type().value_type()
                    == monomorphic_operation.result.to_semantic_type().value_type();
                let is_copy = monomorphic_operation.operation == Operation::Copy && is_same_bank;
                OperationSignature {
                    kind: if is_copy { InstKind::Copy } else { InstKind::Plain },
                    ..signature
                }
            }
        })
    }

    /// The expected type of the first operand: its own type if that is a pointer, else `ptr<…>`.
    fn infer_pointer_type(&mut self, instruction: &Instruction) -> ParseResult<Type> {
        let first_operand =
            instruction.arguments.first().map(|name| self.resolve_variable(name)).transpose()?;
        let ty = first_operand.map_or(Type::INT, |value| self.types[value]);
        Ok(Type { pointer_depth: ty.pointer_depth.max(1), ..ty })
    }

    fn lower_operand(
        &mut self,
        name: &Lexeme,
        expected: Type,
        inst: &mut InstBuilder,
    ) -> ParseResult<()> {
        let value = self.resolve_variable(name)?;
        let ty = self.types[value];
        if ty != expected {
            let message =
                format!("{} is `{ty}`, but `{expected}` is needed here", QuotedText(&name.text));
            let help =
                format!("it gets its type on line {}", self.builder.variables[value].span.line);
            return Err(self.errors.report(name.span, message, help));
        }
        let input = inst.push_text(" ").push_use(value);
        inst.arguments.push(Argument { input, ty: ty.to_semantic_type() });
        Ok(())
    }

    fn lower_constant(
        &mut self,
        instruction: &Instruction,
        ty: Type,
        inst: &mut InstBuilder,
    ) -> ParseResult<()> {
        let literal_lexeme = instruction.literal.as_ref().unwrap_or(&instruction.operation);
        let bits = literal::parse_bits(&literal_lexeme.text, ty).ok_or_else(|| {
            let help = "constants look like `-7`, `true`, `1.5` or `'a'`, and an `int` has 64 bits";
            self.errors.report(
                literal_lexeme.span,
                format!("expected a constant of type `{ty}`"),
                help,
            )
        })?;
        inst.push_text(" ")
            .push_text(&literal_lexeme.text)
            .arguments
            .push(make_literal_argument(Literal::Bits(bits), ty));
        Ok(())
    }

    /// A phi may omit a predecessor or name an undefined variable. Either input is zero.
    fn lower_phi(
        &mut self,
        instruction: &Instruction<'a>,
        ty: Type,
        inst: &mut InstBuilder,
    ) -> ParseResult<()> {
        if instruction.labels.len() != instruction.arguments.len() {
            return Err(self.report_arity_mismatch(
                instruction,
                instruction.arguments.len(),
                "label",
            ));
        }
        let undefined_constant = self.builder.add_constant("0", Literal::Bits(0));
        (inst.kind, inst.default_phi_input) = (InstKind::Phi, Some(undefined_constant));
        for (name, label) in instruction.arguments.iter().zip(&instruction.labels) {
            let value = self.builder.find_variable(&name.text);
            match value {
                Some(_) => self.lower_operand(name, ty, inst)?,
                None => _ = inst.push_text(" ").push_text(&name.text),
            }
            inst.push_text(" ").push_text(&label.text);
            let input = value.map_or(PhiInput::Constant(undefined_constant), PhiInput::Value);
            let from = Some(self.builder.intern_label(label.text.clone(), label.span));
            inst.phi_entries.push(PhiEntry { from, input, span: label.span });
        }
        Ok(())
    }

    fn report_arity_mismatch(
        &mut self,
        instruction: &Instruction,
        expected_count: usize,
        item_name: &str,
    ) -> ErrorReported {
        let Lexeme { text, span } = &instruction.operation;
        let plural = if expected_count == 1 { "" } else { "s" };
        let help = match &**text {
            "ret" => "it returns what the function's header says",
            "call" => "name the function, then one variable for each of its parameters",
            _ => "variables are written bare, labels like `.loop` and functions like `@f`",
        };
        self.errors.report(
            *span,
            format!("this {} takes {expected_count} {item_name}{plural}", QuotedText(text)),
            help,
        )
    }
}
