//! The constraint string of inline assembly.

use super::asm_registers;
use super::function::FunctionParser;
use super::lexer::Kind;
use super::operands::TypedOperand;
use super::scanner::Token;
use super::types::Type;
use crate::ir::{Bank, OperandAnnotation, OperandRef, RegisterName};
use crate::support::Span;
use crate::syntax::errors::{ParseResult, QuotedText};
use crate::syntax::function_builder::InstBuilder;
use crate::target::Target;

/// Operand indexes must fit [`OperandAnnotation::Reuse`].
const MAX_OPERANDS: usize = u8::MAX as usize;

/// What one constraint requires of its operand.
#[derive(Clone, Copy)]
enum RegisterConstraint {
    /// Any register of the operand's bank. A constant needs none.
    Register,
    Fixed(RegisterName),
}

/// A direct output, which an input can name by the index of its constraint.
#[derive(Clone, Copy)]
struct Output {
    def: u8,
    register_constraint: RegisterConstraint,
}

struct AsmOperands<'o, 'a> {
    arguments: std::slice::Iter<'o, TypedOperand<'a>>,
    /// For each constraint so far, its output unless that is already tied.
    outputs: Vec<Option<Output>>,
    def_count: usize,
    span: Span,
}

impl<'a> FunctionParser<'_, 'a> {
    /// Parses `asm sideeffect "code", "constraints"`, and returns the second string.
    pub fn parse_asm_strings(&mut self) -> ParseResult<Token<'a>> {
        const HELP: &str = "inline assembly looks like `asm \"neg $0\", \"=r,0\"(i32 %a)`";
        while self.scanner.cursor.at(Kind::Word) && !self.scanner.at_end() {
            self.scanner.consume()?;
        }
        if self.scanner.cursor.at(Kind::String) {
            self.scanner.consume()?;
            self.scanner.expect(",", HELP)?;
        }
        if !self.scanner.cursor.at(Kind::String) {
            return Err(self.scanner.report_expected("a string", HELP));
        }
        self.scanner.consume()
    }

    /// Annotates `inst`, which has its defs.
    pub fn apply_asm_constraints(
        &mut self,
        inst: &mut InstBuilder,
        constraints: Token<'a>,
        arguments: &[TypedOperand<'a>],
        result: &Type<'a>,
    ) -> ParseResult<()> {
        const HELP: &str = "use `r`, a register in braces, a matching digit, `i` or `*m`";
        let span = constraints.span;
        let output_count = match result {
            Type::Void => 0,
            Type::Structure { fields, .. } => fields.len(),
            _ => 1,
        };
        if output_count != inst.defs.len()
            || arguments.iter().any(|argument| argument.uses.len() > 1)
        {
            let feature = "an inline assembly operand that takes several registers";
            return Err(self.report_unsupported(span, feature, "split the operand"));
        }
        if inst.uses.len() > MAX_OPERANDS {
            let feature = format!("inline assembly with more than {MAX_OPERANDS} operands");
            return Err(self.report_unsupported(span, &feature, "split the statement"));
        }
        inst.requires_register_operands = true;
        let mut operands =
            AsmOperands { arguments: arguments.iter(), outputs: Vec::new(), def_count: 0, span };
        for constraint in constraints.text.trim_matches('"').split_terminator(',') {
            if self.apply_constraint(inst, constraint, &mut operands).is_none() {
                let feature = format!("the constraint {} on this operand", QuotedText(constraint));
                return Err(self.report_unsupported(span, &feature, HELP));
            }
        }
        if operands.arguments.len() > 0 || operands.def_count < inst.defs.len() {
            let message = "there are fewer constraints than operands";
            return Err(self.scanner.cursor.errors.report(span, message, HELP));
        }
        Ok(())
    }

    /// Returns `None` if `constraint` is unsupported, or has no operand.
    fn apply_constraint(
        &mut self,
        inst: &mut InstBuilder,
        constraint: &str,
        operands: &mut AsmOperands,
    ) -> Option<()> {
        let codes = constraint.trim_start_matches(['~', '!', '=', '*', '&', '%']);
        let prefix = &constraint[..constraint.len() - codes.len()];
        let mut output = None;
        if prefix == "~" {
            let name = codes.strip_prefix('{')?.strip_suffix('}')?;
            if let Some(name) =
                asm_registers::translate_clobber(name, self.declarations.architecture)
            {
                let name = self.builder.register_names.push((name, operands.span));
                inst.push_annotation(OperandAnnotation::Clobbers(name));
            }
        } else if prefix.contains('*') {
            // The operand is an address, which is in a register if the value is in memory.
            operands
                .arguments
                .next()
                .filter(|_| codes.contains(['m', 'o', 'Q', 'A', 'V', 'X', 'p']))?;
        } else if prefix.starts_with('=') {
            let def = operands.def_count;
            let bank = self.builder.variables[*inst.defs.get(def)?].value_type.bank();
            let register_constraint =
                self.parse_register_constraint(codes, Some(bank), operands.span)?;
            let operand = OperandRef::Def(def as u32);
            if let RegisterConstraint::Fixed(name) = register_constraint {
                inst.push_annotation(OperandAnnotation::FixedRegister(operand, name));
            }
            if prefix.contains('&') {
                inst.push_annotation(OperandAnnotation::EarlyClobber(operand));
            }
            output = Some(Output { def: def as u8, register_constraint });
            operands.def_count += 1;
        } else if prefix != "!" {
            self.apply_input(inst, codes, operands)?;
        }
        operands.outputs.push(output);
        Some(())
    }

    fn apply_input(
        &mut self,
        inst: &mut InstBuilder,
        codes: &str,
        operands: &mut AsmOperands,
    ) -> Option<()> {
        let input = operands.arguments.next()?.uses.clone().next();
        let bank = input.map(|index| self.builder.variables[inst.uses[index]].value_type.bank());
        let (register_constraint, tied_def) = match codes.parse::<usize>() {
            Ok(index) => {
                let Output { def, register_constraint } =
                    operands.outputs.get_mut(index)?.take()?;
                let def_bank =
                    self.builder.variables[inst.defs[usize::from(def)]].value_type.bank();
                if bank.is_some_and(|bank| bank != def_bank) {
                    return None;
                }
                (register_constraint, Some(def))
            }
            Err(_) => (self.parse_register_constraint(codes, bank, operands.span)?, None),
        };
        let annotation = match (register_constraint, input, tied_def) {
            (RegisterConstraint::Fixed(name), Some(index), _) => {
                OperandAnnotation::FixedRegister(OperandRef::Use(index as u32), name)
            }
            (RegisterConstraint::Register, Some(index), Some(def)) => {
                OperandAnnotation::Reuse { def, input: index as u8 }
            }
            // A constant is loaded into its register before the other inputs are read.
            (RegisterConstraint::Fixed(name), None, _) => OperandAnnotation::Clobbers(name),
            (RegisterConstraint::Register, None, Some(def)) => {
                OperandAnnotation::EarlyClobber(OperandRef::Def(def.into()))
            }
            (RegisterConstraint::Register, _, None) => return Some(()),
        };
        inst.push_annotation(annotation);
        Some(())
    }

    /// Chooses among the alternatives in `codes`. `bank` is `None` for a constant.
    fn parse_register_constraint(
        &mut self,
        codes: &str,
        bank: Option<Bank>,
        span: Span,
    ) -> Option<RegisterConstraint> {
        let architecture = self.declarations.architecture;
        let may_be_x86 = matches!(architecture, None | Some(Target::X86_64));
        let register =
            match (codes.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')), codes) {
                // A condition flag is materialized in any register.
                (Some(name), _) if name.starts_with("@cc") => {
                    return Some(RegisterConstraint::Register);
                }
                (Some(name), _) => name,
                (None, "a" | "b" | "c" | "d") if may_be_x86 => &format!("{codes}x"),
                (None, "S") if may_be_x86 => "si",
                (None, "D") if may_be_x86 => "di",
                (None, _) => {
                    let letters = match (bank, architecture) {
                        (None, _) => return Some(RegisterConstraint::Register),
                        (Some(Bank::INTEGER), _) if may_be_x86 => "rqlgXp",
                        (Some(Bank::INTEGER), _) => "rgXp",
                        (_, Some(Target::X86_64)) => "xvX",
                        (_, Some(Target::Aarch64)) => "wX",
                        (_, Some(_)) => "fX",
                        (_, None) => "xvwfX",
                    };
                    let is_allowed = !codes.contains(['{', '^', '@', '|'])
                        && codes.contains(|letter| letters.contains(letter));
                    return is_allowed.then_some(RegisterConstraint::Register);
                }
            };
        let name = asm_registers::translate_register(register, architecture);
        Some(RegisterConstraint::Fixed(self.builder.register_names.push((name, span))))
    }
}
