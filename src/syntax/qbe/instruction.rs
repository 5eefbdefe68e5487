//! Parses one instruction, and records the expected class of each operand.

use super::Parser;
use super::asm::ASM_HELP;
use super::ast::{Atom, SourceType, StatementKind, Use};
use super::lexer::{Kind, Token};
use super::operations::{self, OpcodeSignature, UNSIZED_LOAD, get_memory_bytes, parse_class};
use crate::ir::ValueType;
use crate::ir::semantics::{Literal, Operation, Type, Width};
use crate::support::Span;
use crate::syntax::errors::{ErrorReported, ParseResult, QuotedText};

const WORD: SourceType = SourceType::from_value_type(ValueType::Word);
const LONG: SourceType = SourceType::from_value_type(ValueType::Long);

const ASSIGNMENT_HELP: &str = "an assignment looks like `%sum =w add %a, %b`";
const CALL_HELP: &str = "a call looks like `%r =w call $f(w %a, l %b)`";
const PHI_HELP: &str = "a phi looks like `%x =w phi @left %a, @right %b`";
const JMP_HELP: &str = "a jump looks like `jmp @label`";
const JNZ_HELP: &str = "a branch looks like `jnz %condition, @if_not_zero, @if_zero`";
const DBGLOC_HELP: &str = "it looks like `dbgloc 12` or `dbgloc 12, 3`";

/// The part of a line before its operation.
#[derive(Clone, Copy)]
struct Assignment {
    ty: SourceType,
    type_span: Span,
}

impl<'a> Parser<'a> {
    pub fn parse_instruction(&mut self) -> ParseResult<()> {
        let start = self.cursor.token.span;
        let mut statement = self.ast.begin_statement(start);
        let result = self.parse_assignment()?;
        let name = self.parse_operation_name(result.is_some())?;
        let (kind, help) = match name.text {
            "phi" => (self.parse_phi(name, result)?, PHI_HELP),
            "call" => (self.parse_call()?, CALL_HELP),
            "asm" | "jmp" | "jnz" | "ret" | "hlt" | "dbgloc" => {
                self.check_result(name, "", result)?;
                self.parse_statement_without_result(name)?
            }
            _ => (self.parse_operation(name, result)?, "each instruction has a line of its own"),
        };
        self.expect_line_end(help)?;
        (statement.kind, statement.name, statement.span) =
            (kind, name.text, self.cursor.span_since(start));
        self.check_statement_order(kind, statement.span);
        self.ast.push(statement);
        Ok(())
    }

    fn parse_assignment(&mut self) -> ParseResult<Option<Assignment>> {
        let Some(name) = self.cursor.eat(Kind::Temporary) else { return Ok(None) };
        self.expect(Kind::Equals, "`=`", ASSIGNMENT_HELP)?;
        if !self.cursor.at(Kind::TypeName)
            && (!self.cursor.at(Kind::Word) || operations::is_opcode(self.cursor.token.text))
        {
            let help = "give the result's class right after `=`, like `%sum =w add %a, %b`";
            return Err(self.report_expected("a class", help));
        }
        let ty = self.parse_type()?;
        let type_span = self.cursor.previous_span;
        let block = self.ast.blocks.last().filter(|_| self.cursor.token.text == "phi");
        self.record_def(name, ty, block.map_or(name.span, |block| block.span));
        Ok(Some(Assignment { ty, type_span }))
    }

    fn parse_operation_name(&mut self, has_result: bool) -> ParseResult<Token<'a>> {
        let help = match self.cursor.token.kind {
            Kind::Temporary | Kind::Integer | Kind::Float if has_result => {
                "write `copy` before it to assign the value itself"
            }
            Kind::Global => "write `call` before the name of a function to call it",
            _ => ASSIGNMENT_HELP,
        };
        self.expect(Kind::Word, if has_result { "an operation" } else { "an instruction" }, help)
    }

    fn report_unknown_operation(&mut self, name: Token) -> ErrorReported {
        let (quoted_name, prepend_sigil) =
            (QuotedText(name.text), |sigil| format!("{sigil}{}", name.text));
        let (message, help) = match self.cursor.token.text {
            ":" => (
                format!("the label {quoted_name} lacks its `@`"),
                format!("write {}, with no colon", QuotedText(&prepend_sigil('@'))),
            ),
            "=" => (
                format!("the temporary {quoted_name} lacks its `%`"),
                format!("write {}", QuotedText(&prepend_sigil('%'))),
            ),
            _ => {
                (format!("unknown operation {quoted_name}"), operations::suggest_opcode(name.text))
            }
        };
        self.cursor.errors.report(name.span, message, help)
    }

    /// `allowed_classes` has the letters of the classes that the result may have.
    fn check_result(
        &mut self,
        name: Token,
        allowed_classes: &str,
        result: Option<Assignment>,
    ) -> ParseResult<()> {
        let operation = name.text;
        let (span, message, help) = match (result, allowed_classes.chars().next()) {
            (None, None) => return Ok(()),
            (None, Some(letter)) => (
                name.span,
                format!("the result of `{operation}` needs a name"),
                format!("write `%result ={letter} {operation} …`"),
            ),
            (Some(_), None) if operation == "asm" => {
                (name.span, "`asm` lists its results in `def(…)`".into(), ASM_HELP.into())
            }
            (Some(_), None) => (
                name.span,
                format!("`{operation}` has no result"),
                format!("remove everything before `{operation}`"),
            ),
            (Some(Assignment { ty, type_span }), Some(_)) => {
                let is_base_type =
                    matches!(ty, SourceType::Proof(_) | SourceType::Runtime(Type::Base(_)));
                if is_base_type && allowed_classes.contains(ty.letter()) {
                    return Ok(());
                }
                let type_name = QuotedText(&self.cursor.text[type_span.bytes()]);
                let choices: Vec<_> =
                    allowed_classes.chars().map(|letter| format!("`={letter}`")).collect();
                let message = format!("`{operation}` cannot give a result of class {type_name}");
                (type_span, message, format!("write {}", choices.join(" or ")))
            }
        };
        Err(self.cursor.errors.report(span, message, help))
    }

    fn parse_operation(
        &mut self,
        name: Token,
        result: Option<Assignment>,
    ) -> ParseResult<StatementKind> {
        let Some(signature) = operations::find_signature(name.text) else {
            return Err(self.report_unknown_operation(name));
        };
        self.check_result(name, signature.results, result)?;
        let result = result.map_or(LONG, |result| result.ty);
        for (index, letter) in signature.operands.chars().enumerate() {
            if self.cursor.at_line_end() {
                return Err(self.report_expected("an operand", &format_usage(name.text, signature)));
            }
            if index > 0 && self.cursor.eat(Kind::Comma).is_none() {
                return Err(self.report_expected("`,`", &format_usage(name.text, signature)));
            }
            if letter == 'n' {
                self.parse_literal_count("the size", "it looks like `blit %from, %to, 16`")?;
            } else {
                self.parse_use(Some(resolve_operand_type(letter, result)))?;
            }
        }
        if self.cursor.at(Kind::Comma) {
            return Err(
                self.report_expected("the end of the line", &format_usage(name.text, signature))
            );
        }
        if signature.operation == Operation::VaStart
            && !self.ast.variadic
            && !self.ast.has_header_error
        {
            let message = "`vastart` is in a function that is not variadic";
            self.cursor.errors.report(
                name.span,
                message,
                "end the function's parameters with `...`",
            );
        }
        Ok(StatementKind::Operation(match (signature.operation, result) {
            (UNSIZED_LOAD, SourceType::Runtime(ty)) => {
                Operation::Load(Width { bytes: get_memory_bytes(ty.value_type()), signed: false })
            }
            (Operation::Copy, SourceType::Proof(_)) => Operation::Nop,
            (operation, _) => operation,
        }))
    }

    fn parse_statement_without_result(
        &mut self,
        name: Token,
    ) -> ParseResult<(StatementKind, &'static str)> {
        let (operation, help) = match name.text {
            "asm" => return Ok((self.parse_asm(name)?, ASM_HELP)),
            "jmp" => {
                self.parse_label_use(JMP_HELP)?;
                (Operation::Jump, JMP_HELP)
            }
            "jnz" => {
                if self.cursor.at(Kind::Label) {
                    return Err(self.report_expected("a condition", JNZ_HELP));
                }
                self.parse_use(Some(WORD))?;
                for _ in 0..2 {
                    self.expect(Kind::Comma, "`,` and a label", JNZ_HELP)?;
                    self.parse_label_use(JNZ_HELP)?;
                }
                (Operation::Branch, JNZ_HELP)
            }
            "ret" => {
                self.parse_return_value()?;
                (Operation::Return, "`ret` takes at most one value")
            }
            "hlt" => (Operation::Halt, "`hlt` takes no operand"),
            _ => {
                self.parse_count("the line", DBGLOC_HELP)?;
                if self.cursor.eat(Kind::Comma).is_some() {
                    self.parse_count("the column", DBGLOC_HELP)?;
                }
                (Operation::Nop, DBGLOC_HELP)
            }
        };
        Ok((StatementKind::Operation(operation), help))
    }

    fn parse_return_value(&mut self) -> ParseResult<()> {
        if self.cursor.at_line_end() || self.cursor.at(Kind::CloseBrace) {
            return Ok(());
        }
        let span = self.parse_use(self.ast.result.filter(|_| !self.ast.has_header_error))?;
        if self.ast.result.is_none() && !std::mem::replace(&mut self.ast.has_header_error, true) {
            let help = "put the result's class before the function's name, like `function w $f()`";
            self.cursor.errors.report(span, "this function is declared to return nothing", help);
        }
        Ok(())
    }

    fn parse_phi(&mut self, name: Token, result: Option<Assignment>) -> ParseResult<StatementKind> {
        self.check_result(name, "wlsdpxaf", result)?;
        let mut has_more = !self.cursor.at_line_end();
        while has_more {
            self.parse_label_use(PHI_HELP)?;
            self.parse_use(result.map(|result| result.ty))?;
            has_more = self.cursor.eat(Kind::Comma).is_some();
        }
        Ok(StatementKind::Phi)
    }

    fn parse_call(&mut self) -> ParseResult<StatementKind> {
        if self.cursor.at(Kind::Word) && !matches!(self.cursor.token.text, "extern" | "thread") {
            return Err(self.report_expected("the `$name` of a function", CALL_HELP));
        }
        self.parse_use(Some(LONG))?;
        let (mut count, mut fixed_count, mut has_environment) = (0, None, false);
        self.parse_parenthesized_list(CALL_HELP, |parser| {
            if let Some(dots) = parser.cursor.eat(Kind::Ellipsis) {
                if fixed_count.replace(count).is_some() {
                    let help = "it stands once, between the fixed and the variadic arguments";
                    parser.cursor.errors.report(dots.span, "this call already has a `...`", help);
                }
                return Ok(());
            }
            let ty = parser.parse_parameter_type(&mut has_environment)?;
            count += u32::from(ty.to_runtime_type().is_some());
            parser.parse_use(Some(ty)).map(drop)
        })?;
        Ok(StatementKind::Operation(Operation::Call { fixed_count }))
    }

    fn parse_label_use(&mut self, help: &str) -> ParseResult<()> {
        let name = self.expect(Kind::Label, "a label", help)?;
        let label = self.intern_label(name);
        self.ast.label_uses.push((label, name.span));
        Ok(())
    }

    fn parse_literal_count(&mut self, description: &str, help: &str) -> ParseResult<()> {
        let atom = Atom::Literal(Literal::Bits(self.parse_count(description, help)?));
        self.ast.uses.push(Use { atom, expected: Some(LONG), span: self.cursor.previous_span });
        Ok(())
    }

    /// Parses a temporary or a constant, and returns its span.
    pub fn parse_use(&mut self, expected: Option<SourceType>) -> ParseResult<Span> {
        let first = self.cursor.token;
        let atom = match first.kind {
            Kind::Temporary => {
                self.cursor.advance();
                Atom::Temporary(self.intern_temporary(first))
            }
            Kind::Integer | Kind::Float => Atom::Literal(Literal::Bits(self.parse_number()?)),
            _ => {
                self.eat_word("extern");
                self.eat_word("thread");
                let help = match first.kind {
                    Kind::String => {
                        "put text in `data $name = { b \"text\", b 0 }` and use `$name`"
                    }
                    _ => "an operand is a `%temporary`, a number or a `$global`",
                };
                let name = self.expect(Kind::Global, "an operand", help)?;
                Atom::Literal(Literal::Address(self.intern_symbol(name)))
            }
        };
        let span = self.cursor.span_since(first.span);
        self.ast.uses.push(Use { atom, expected, span });
        Ok(span)
    }
}

/// Interprets a letter of [`OpcodeSignature::operands`].
fn resolve_operand_type(letter: char, result: SourceType) -> SourceType {
    let letter = match (letter, result.letter()) {
        ('=', _) => return result,
        ('~', 'w') => 's',
        ('~', 'l') => 'd',
        ('~', 's') => 'w',
        ('~' | 'm', _) => 'l',
        (letter, _) => letter,
    };
    parse_class(letter).map_or(LONG, SourceType::from_value_type)
}

fn format_usage(name: &str, signature: OpcodeSignature) -> String {
    let operands = match signature.operands {
        "" => return format!("`{name}` takes no operand"),
        "m" => "%address",
        "mmn" => "%from, %to, 16",
        letters if letters.ends_with('m') => "%value, %address",
        _ if matches!(signature.operation, Operation::New | Operation::StackAllocate { .. }) => {
            "16"
        }
        letters if letters.len() == 1 => "%a",
        _ => "%a, %b",
    };
    let result = signature.results.chars().next().map(|letter| format!("%r ={letter} "));
    format!("it looks like `{}{name} {operands}`", result.unwrap_or_default())
}
