//! Statements, and the `live-in:`, `live-out:`, `pointers:` and `registers:` declarations.

use super::ast::{Atom, Expression};
use super::body::MAIN_FUNCTION_NAME;
use super::jump::JUMP_KEYWORDS;
use super::lexer::Kind;
use super::{Parser, Token};
use crate::ir::semantics::{Literal, Operation};
use crate::ir::{InstKind, PhiInput, Value};
use crate::syntax::errors::{ErrorReported, ParseResult, QuotedText, suggest_similar_name};
use crate::syntax::function_builder::{InstBuilder, PhiEntry};
use crate::syntax::machine;

const RETURN_KEYWORDS: [&str; 6] = ["return", "ret", "halt", "stop", "exit", "end"];
const KEYWORDS: [&str; 10] =
    ["goto", "if", "while", "ifFalse", "return", "print", "param", "call", "label", "function"];

#[derive(Clone, Copy)]
enum DeclarationKind {
    LiveIn,
    LiveOut,
    Pointers,
    Registers,
}

impl<'a> Parser<'a> {
    pub fn parse_statement(&mut self) -> ParseResult<()> {
        let next_kind = self.cursor.peek().kind;
        if self.at_assignment() {
            self.parse_assignment()
        } else if next_kind == Kind::OpenParen
            && self.function_names.contains(self.cursor.token.text)
        {
            self.parse_call_statement()
        } else if self.at_keyword(&JUMP_KEYWORDS) {
            self.parse_jump()
        } else if self.at_if() {
            self.parse_branch()
        } else if self.at_loop() {
            self.parse_loop()
        } else if self.at_keyword(&["break", "continue"]) {
            self.parse_loop_exit()
        } else if self.at_keyword(&RETURN_KEYWORDS) {
            let is_main = self.body.header.is_none_or(|(_, name)| name.text == MAIN_FUNCTION_NAME);
            if !is_main && self.at_keyword(&["halt", "stop"]) {
                self.halt_outside_main.get_or_insert(self.cursor.token);
            }
            self.parse_keyword_statement(Operation::Return)
        } else if self.at_keyword(&["print", "write", "output"]) && next_kind != Kind::OpenBracket {
            self.parse_keyword_statement(Operation::Print)
        } else if self.at_keyword(&["safepoint"]) {
            self.parse_keyword_statement(Operation::Safepoint)
        } else if self.at_keyword(&["nop", "skip"]) {
            self.parse_keyword_statement(Operation::Nop)
        } else if self.at_keyword(&["param", "arg"]) && next_kind != Kind::OpenBracket {
            self.cursor.advance();
            self.parse_parameter()
        } else if self.at_keyword(&["read", "readln"])
            && matches!(next_kind, Kind::Name | Kind::OpenParen)
        {
            self.parse_read()
        } else if self.at_call() && !self.at_keyword(&["switch"]) {
            self.parse_call_statement()
        } else if self.cursor.at(Kind::TIMES)
            || self.cursor.at(Kind::Name) && next_kind == Kind::OpenBracket
        {
            self.parse_store()
        } else {
            Err(self.report_invalid_statement())
        }
    }

    fn parse_call_statement(&mut self) -> ParseResult<()> {
        let call = self.parse_call()?;
        self.emit_expression(None, &call)
    }

    /// Parses `read a, b` or `read(a, b)`, as one instruction for each variable.
    fn parse_read(&mut self) -> ParseResult<()> {
        const HELP: &str = "input looks like `read x` or `read(x, y)`";
        let keyword = self.cursor.advance().text;
        let is_parenthesized = self.cursor.eat(Kind::OpenParen).is_some();
        loop {
            let name = self.cursor.expect(Kind::Name, "a variable", HELP)?;
            let value = self.intern_variable(name);
            self.copy_pending_parameters(value)?;
            let mut inst =
                InstBuilder::new(InstKind::Plain, Operation::Opaque, self.statement_start);
            inst.push_text(keyword).push_text(" ").push_def(value);
            self.push_inst(inst)?;
            let starts_assignment =
                self.cursor.lookahead().nth(2).is_some_and(|token| token.kind.is_assignment());
            if starts_assignment || self.cursor.eat(Kind::Comma).is_none() {
                break;
            }
        }
        if is_parenthesized {
            self.cursor.expect(Kind::CloseParen, "`,` or `)`", HELP)?;
        }
        Ok(())
    }

    fn report_invalid_statement(&mut self) -> ErrorReported {
        let text = self.cursor.token.text;
        let help = if self.at_keyword(&["else", "switch"]) {
            "write `if (a < b) { … } else { … }`".to_owned()
        } else {
            let default_help = "statements look like `x = a + b`, `goto L1` or `print x`";
            suggest_similar_name(text, KEYWORDS).unwrap_or_else(|| default_help.to_owned())
        };
        self.cursor.report_expected("a statement", &help)
    }

    /// Parses a keyword and its operands.
    fn parse_keyword_statement(&mut self, operation: Operation) -> ParseResult<()> {
        let mut expression = Expression::new(operation).with_text(self.cursor.advance().text);
        let mut operands = Vec::new();
        match operation {
            _ if self.cursor.token.kind.ends_statement() => {}
            Operation::Print
                if self.peek_after_parentheses(0).is_some_and(Kind::ends_statement) =>
            {
                operands = self.parse_parenthesized(Self::parse_operand)?;
            }
            Operation::Print | Operation::Return => {
                operands.push(self.parse_operand()?);
                while operation == Operation::Print && self.cursor.eat(Kind::Comma).is_some() {
                    operands.push(self.parse_operand()?);
                }
            }
            _ => {}
        }
        expression = expression
            .with_text(if operands.is_empty() { "" } else { " " })
            .with_atom_list(operands);
        self.emit_expression(None, &expression)
    }

    pub fn at_phi(&self) -> bool {
        self.at_keyword(&["phi", "φ", "ϕ", "Φ"]) && self.cursor.peek().kind == Kind::OpenParen
    }

    pub fn parse_phi(&mut self, result: Value, operator: &str) -> ParseResult<()> {
        let mut inst = InstBuilder::new(InstKind::Phi, Operation::Nop, self.statement_start);
        inst.push_def(result).push_text(" ").push_text(operator).push_text(" ");
        let expression =
            Expression::new(Operation::Nop).with_text(self.cursor.advance().text).with_text("(");
        let atoms = self.parse_parenthesized(|parser| {
            let (start, item_count) = (parser.cursor.token.span, parser.body.items.len());
            let expression = parser.parse_expression()?;
            let span = parser.cursor.span_since(start);
            let atom = expression.as_atom().filter(|_| parser.body.items.len() == item_count);
            let input = match atom {
                Some(&Atom::Variable(value)) => PhiInput::Value(value),
                Some(&Atom::Literal(_, literal @ Literal::Bits(bits))) => {
                    let text = bits.cast_signed().to_string();
                    PhiInput::Constant(parser.body.builder.add_constant(&text, literal))
                }
                _ => {
                    let help = "compute it in the block that it comes from";
                    let message = "a phi takes only names and numbers";
                    return Err(parser.cursor.errors.report(span, message, help));
                }
            };
            inst.phi_entries.push(PhiEntry { from: None, input, span });
            parser.lower_to_atom(expression)
        })?;
        expression.with_atom_list(atoms).with_text(")").append_to(&mut inst);
        self.push_inst(inst)
    }

    /// Parses a heading such as `live-in:`, ignoring case and any `-`, `_` or space between words.
    fn parse_declaration_kind(&mut self) -> Option<DeclarationKind> {
        let mut heading = String::new();
        for (index, token) in self.cursor.lookahead().take(4).enumerate() {
            match token.kind {
                Kind::Name => heading += &token.text.to_ascii_lowercase().replace('_', ""),
                Kind::MINUS => {}
                Kind::Colon => {
                    let declaration_kind = match heading.as_str() {
                        "livein" => DeclarationKind::LiveIn,
                        "liveout" => DeclarationKind::LiveOut,
                        "pointers" => DeclarationKind::Pointers,
                        "registers" => DeclarationKind::Registers,
                        _ => return None,
                    };
                    (0..=index).for_each(|_| _ = self.cursor.advance());
                    return Some(declaration_kind);
                }
                _ => break,
            }
        }
        None
    }

    /// Parses a declaration and returns whether there was one. Commas and braces are optional.
    pub fn parse_declaration(&mut self) -> ParseResult<bool> {
        let Some(declaration_kind) = self.parse_declaration_kind() else { return Ok(false) };
        let has_braces = self.cursor.eat(Kind::OpenBrace).is_some();
        let mut names = Vec::new();
        while let Some(name) = self.cursor.eat(Kind::Name) {
            names.push(name);
            self.cursor.eat(Kind::Comma);
        }
        if has_braces {
            self.cursor.expect(Kind::CloseBrace, "a name or `}`", "write `{a, b}`")?;
        }
        match declaration_kind {
            DeclarationKind::LiveIn => {
                names.into_iter().try_for_each(|name| self.declare_input(name))?
            }
            DeclarationKind::LiveOut => {
                let values: Vec<_> =
                    names.into_iter().map(|name| self.intern_variable(name)).collect();
                self.body.live_out.extend(values);
                self.body.live_out_span = Some(self.statement_span());
            }
            DeclarationKind::Pointers => self.body.pointers.extend(names),
            DeclarationKind::Registers => self.declare_registers(&names)?,
        }
        Ok(true)
    }

    fn declare_registers(&mut self, names: &[Token<'a>]) -> ParseResult<()> {
        let (declaration_span, register_names) =
            (self.statement_span(), names.iter().map(|name| (name.text, name.span)));
        let errors = &mut self.cursor.errors;
        let machine = machine::build_from_registers(declaration_span, register_names.collect())
            .map_err(|error| errors.push(error))?;
        if self
            .module
            .machine
            .as_deref()
            .is_some_and(|previous_machine| *previous_machine != machine)
        {
            let help = "all the functions of a file run on one machine";
            return Err(errors.report(
                declaration_span,
                "this `registers:` list differs from an earlier one",
                help,
            ));
        }
        self.module.machine = Some(machine.into());
        Ok(())
    }

    pub fn declare_input(&mut self, name: Token<'a>) -> ParseResult<()> {
        let value = self.intern_variable(name);
        if std::mem::replace(&mut self.body.builder.variables[value].is_assigned, true) {
            let message = format!("{} is already an input", QuotedText(name.text));
            return Err(self.cursor.errors.report(name.span, message, "name it once"));
        }
        self.body.inputs.push(value);
        Ok(())
    }
}
