//! Parses `asm`: a template, its operands and their register constraints.

use super::Parser;
use super::ast::{AsmConstraint, SourceType, StatementKind};
use super::lexer::{Kind, Token};
use crate::ir::OperandRef;
use crate::ir::semantics::Type;
use crate::ir::template::{self, Placeholder, TemplatePart};
use crate::support::Span;
use crate::syntax::errors::{ParseResult, QuotedText};

pub const ASM_HELP: &str = "it looks like `asm \"neg {def0}, {use0}\" use(%a) def(w %b)`";
const REGISTER_HELP: &str = "name it as the machine does, like `use(%n in rcx) clobber(rdx)`";

impl Parser<'_> {
    pub fn parse_asm(&mut self, name: Token) -> ParseResult<StatementKind> {
        let string_span = self.expect(Kind::String, "a template in quotes", ASM_HELP)?.span;
        let (mut use_count, mut def_count) = (0, 0);
        loop {
            let is_scratch = self.eat_word("scratch");
            if is_scratch || self.eat_word("def") {
                self.parse_parenthesized_list(ASM_HELP, |parser| {
                    def_count += 1;
                    parser.parse_asm_def(name, OperandRef::Def(def_count - 1), is_scratch)
                })?;
            } else if self.eat_word("use") {
                self.parse_parenthesized_list(ASM_HELP, |parser| {
                    use_count += 1;
                    if !parser.cursor.at(Kind::Temporary) {
                        return Err(parser.report_expected("a temporary", ASM_HELP));
                    }
                    parser.parse_use(None)?;
                    parser.parse_asm_constraint(OperandRef::Use(use_count - 1))
                })?;
            } else if self.eat_word("clobber") {
                self.parse_parenthesized_list(REGISTER_HELP, |parser| {
                    let register = parser.expect(Kind::Word, "a register", REGISTER_HELP)?;
                    parser.ast.constraints.push(AsmConstraint::Clobbers(register.span));
                    Ok(())
                })?;
            } else {
                self.expect_line_end(ASM_HELP)?;
                let template_span =
                    Span { start: string_span.start + 1, end: string_span.end - 1, ..string_span };
                self.check_placeholders(template_span, use_count as usize, def_count as usize);
                return Ok(StatementKind::Asm(template_span));
            }
        }
    }

    /// A scratch temporary is an early-clobber def.
    fn parse_asm_def(
        &mut self,
        name: Token,
        operand_ref: OperandRef,
        is_scratch: bool,
    ) -> ParseResult<()> {
        if self.eat_word("early") || is_scratch {
            self.ast.constraints.push(AsmConstraint::EarlyClobber(operand_ref));
        }
        let (ty, type_span) = (self.parse_type()?, self.cursor.previous_span);
        let temporary = self.expect(Kind::Temporary, "a temporary", ASM_HELP)?;
        self.record_def(temporary, ty, name.span);
        if !matches!(ty, SourceType::Runtime(Type::Base(_))) {
            let help = "use `w`, `l`, `s`, `d`, `p` or `x`";
            return Err(self.cursor.errors.report(
                type_span,
                "the results of `asm` are registers",
                help,
            ));
        }
        self.parse_asm_constraint(operand_ref)
    }

    /// Parses an optional `in rax` or `anywhere` after an operand.
    fn parse_asm_constraint(&mut self, operand_ref: OperandRef) -> ParseResult<()> {
        if self.eat_word("in") {
            let register = self.expect(Kind::Word, "a register", REGISTER_HELP)?;
            self.ast.constraints.push(AsmConstraint::FixedRegister(operand_ref, register.span));
        } else if self.eat_word("anywhere") {
            self.ast.constraints.push(AsmConstraint::Anywhere(operand_ref));
        }
        Ok(())
    }

    fn check_placeholders(&mut self, template_span: Span, use_count: usize, def_count: usize) {
        let mut remaining = &self.cursor.text[template_span.bytes()];
        while let Some(part) =
            template::parse_parts(remaining).next().filter(|_| !self.cursor.errors.is_stopped())
        {
            let length = match part {
                TemplatePart::Text("{" | "}") => 2,
                TemplatePart::Text(text) | TemplatePart::Malformed(text) => text.len(),
                TemplatePart::Placeholder(_) => {
                    remaining.find('}').map_or(remaining.len(), |close| close + 1)
                }
            };
            let start = template_span.end - remaining.len() as u32;
            let span = Span { start, end: start + length as u32, ..template_span };
            let quoted_part = QuotedText(&remaining[..length]);
            remaining = &remaining[length..];
            let format_range_help = |list: &str, count: usize| match count {
                0 => format!("add a `{list}(…)` list after the template"),
                _ => format!("indexes start at 0, so the last one is `{{{list}{}}}`", count - 1),
            };
            let (problem, help) = match part {
                TemplatePart::Placeholder(Placeholder::Use(index)) if index >= use_count => {
                    ("names no operand", format_range_help("use", use_count))
                }
                TemplatePart::Placeholder(Placeholder::Def(index)) if index >= def_count => {
                    ("names no operand", format_range_help("def", def_count))
                }
                TemplatePart::Placeholder(Placeholder::Target(_)) => {
                    ("names a target, but `asm` cannot jump", "use `jmp` or `jnz`".into())
                }
                TemplatePart::Malformed(_) => (
                    "is not a valid placeholder",
                    "use `{use0}` or `{def0}`; write `{{` or `}}` for a brace".into(),
                ),
                TemplatePart::Placeholder(_) | TemplatePart::Text(_) => continue,
            };
            self.cursor.errors.report(span, format!("{quoted_part} {problem}"), help);
        }
    }
}
