//! ILOC, as `docs/notations/iloc.md` describes it. A file is one function, called `main`.

mod header;
mod notation;
mod opcodes;

pub(super) use notation::NOTATION;

use std::borrow::Cow;

use logos::Logos;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::cursor::{Cursor, TokenKind};
use super::errors::{ParseResult, QuotedText, suggest_similar_name};
use super::function_builder::{FunctionHeader, InstBuilder, SourceFunctionBuilder};
use crate::ir::semantics::{Argument, Input, Literal, Operation, Type};
use crate::ir::{InstKind, Module, ValueType};
use crate::support::{Diagnostic, Span};
use opcodes::{OPCODES, Opcode};

/// The distance between the addresses assigned to `@names`, so that each can start an array.
const SYMBOL_ADDRESS_STRIDE: i64 = 1 << 20;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    #[regex(r"[A-Za-z_][A-Za-z0-9_]*")]
    Name,
    #[regex(r"(-|−)?[0-9][A-Za-z0-9_.]*")]
    Number,
    #[regex(r"@[A-Za-z0-9_]+")]
    Symbol,
    #[regex("=>|⇒|->|→")]
    Arrow,
    #[token(",")]
    Comma,
    #[token(":")]
    Colon,
    #[token(";")]
    Semicolon,
    Newline,
    Invalid,
    End,
}

impl TokenKind<'_> for Kind {
    const COMMENTS: &'static [&'static str] = &["//", "#"];
    const NEWLINE: Option<Self> = Some(Kind::Newline);
    const INVALID: Self = Kind::Invalid;
    const END: Self = Kind::End;
}

struct Parser<'a> {
    cursor: Cursor<'a, Kind>,
    builder: SourceFunctionBuilder<'a>,
    symbols: FxHashMap<&'a str, i64>,
    /// The type of every register: `Word` under a simulator header, and otherwise `Long`.
    value_type: ValueType,
}

fn parse(text: &str) -> Result<Module, Vec<Diagnostic>> {
    let (mut cursor, mut module) = (Cursor::new(text), Module::default());
    let mut value_type = ValueType::Long;
    if let Some(word_memory_image) = header::parse_headers(text, &mut cursor.errors) {
        module.semantics.word_memory_image = word_memory_image;
        value_type = ValueType::Word;
    }
    let mut parser = Parser {
        cursor,
        value_type,
        builder: SourceFunctionBuilder::default(),
        symbols: FxHashMap::default(),
    };
    let mut first_span = None;
    while !parser.cursor.at(Kind::End) && !parser.cursor.errors.is_stopped() {
        if parser.cursor.eat(Kind::Newline).or_else(|| parser.cursor.eat(Kind::Semicolon)).is_none()
        {
            let start = parser.cursor.token.span;
            if parser.parse_label_or_operation().is_err() {
                parser.cursor.skip_line();
            }
            first_span.get_or_insert(parser.cursor.span_since(start));
        }
    }
    if let Some(first_span) = first_span.filter(|_| parser.cursor.errors.is_empty()) {
        _ = parser.finish_function(first_span, &mut module);
    }
    parser.cursor.errors.finish(module)
}

/// Removes leading zeros, so that `r07` and `r7` are one register.
fn normalize_register_name(name: &str) -> Cow<'_, str> {
    match name.strip_prefix("r0") {
        Some(digits) if digits.bytes().all(|byte| byte.is_ascii_digit()) => {
            format!("r{:0>1}", digits.trim_start_matches('0')).into()
        }
        _ => name.into(),
    }
}

impl Parser<'_> {
    fn parse_label_or_operation(&mut self) -> ParseResult<()> {
        let help = "an operation looks like `add r1, r2 => r3`";
        let name = self.cursor.expect(Kind::Name, "an operation", help)?;
        if self.cursor.eat(Kind::Colon).is_some() {
            let label = self.builder.intern_label(name.text, name.span);
            return self.builder.define_label(label, name.span, &mut self.cursor.errors);
        }
        let Some(opcode) = opcodes::find_opcode(name.text) else {
            let help = match name.text {
                "jump" | "tbl" => {
                    "a jump through a register is not supported: write `jumpI -> L1`".to_owned()
                }
                other => suggest_similar_name(other, OPCODES.iter().map(|opcode| opcode.name))
                    .unwrap_or(help.to_owned()),
            };
            let message = format!("unknown operation {}", QuotedText(name.text));
            return Err(self.cursor.errors.report(name.span, message, help));
        };
        if self.value_type == ValueType::Word && opcode.accesses_byte() {
            let message = format!("{} is not supported under `//SIM INPUT`", QuotedText(name.text));
            let help = "memory holds only 32-bit words there: use `load` and `store`";
            return Err(self.cursor.errors.report(name.span, message, help));
        }
        let mut inst = InstBuilder::new(InstKind::Plain, opcode.operation, name.span);
        self.parse_operands(opcode, inst.push_text(name.text))?;
        inst.span = self.cursor.span_since(name.span);
        inst.kind = match opcode.operation {
            Operation::Jump | Operation::BranchIf(_) | Operation::Return => InstKind::Terminator,
            Operation::Copy if !inst.uses.is_empty() => InstKind::Copy,
            _ => InstKind::Plain,
        };
        self.builder.push(inst, &mut self.cursor.errors)
    }

    fn parse_operands(&mut self, opcode: &Opcode, inst: &mut InstBuilder) -> ParseResult<()> {
        let mut inputs = SmallVec::<Input, 3>::new();
        let mut is_in_list = false;
        for operand in opcode.operands.chars() {
            let is_arrow = matches!(operand, '=' | '-');
            if std::mem::replace(&mut is_in_list, !is_arrow) && !is_arrow {
                self.expect(Kind::Comma, "`,`", opcode)?;
                inst.push_text(",");
            }
            inst.push_text(" ");
            let (text, span) = (self.cursor.token.text, self.cursor.token.span);
            match operand {
                'c' => {
                    inputs.push(Input::Literal(Literal::Bits(self.parse_constant(opcode)?)));
                    inst.push_text(text);
                }
                'l' => {
                    self.expect(Kind::Name, "a label", opcode)?;
                    inst.push_target(self.builder.intern_label(text, span));
                }
                'r' | 'w' => {
                    self.expect(Kind::Name, "a register", opcode)?;
                    let name = normalize_register_name(text);
                    let value = self.builder.intern_variable(name, self.value_type, span);
                    if operand == 'r' {
                        inputs.push(inst.push_use(value))
                    } else {
                        _ = inst.push_def(value)
                    }
                }
                _ => {
                    self.expect(Kind::Arrow, if operand == '=' { "`=>`" } else { "`->`" }, opcode)?;
                    inst.push_text(text);
                }
            }
        }
        if !self.cursor.at_line_end() {
            self.expect(Kind::Semicolon, "the end of the line", opcode)?;
        }
        let build_argument = |selector: char| Argument {
            input: selector
                .to_digit(10)
                .map_or(Input::Literal(Literal::Bits(0)), |index| inputs[index as usize]),
            ty: Type::Base(self.value_type),
        };
        inst.arguments.extend(opcode.arguments.chars().map(build_argument));
        Ok(())
    }

    fn expect(&mut self, kind: Kind, description: &str, opcode: &Opcode) -> ParseResult<()> {
        match self.cursor.eat(kind) {
            Some(_) => Ok(()),
            None => Err(self.cursor.report_expected(
                description,
                &format!("write it like `{}`", opcode.format_example()),
            )),
        }
    }

    fn parse_constant(&mut self, opcode: &Opcode) -> ParseResult<u64> {
        let token = self.cursor.token;
        let number = if self.cursor.eat(Kind::Symbol).is_some() {
            let next_address = (self.symbols.len() as i64 + 1) * SYMBOL_ADDRESS_STRIDE;
            Some(*self.symbols.entry(token.text).or_insert(next_address))
        } else {
            self.expect(Kind::Number, "a constant", opcode)?;
            token.text.replace('−', "-").parse().ok()
        };
        let (problem, help) = match number {
            None => ("is not an integer", "write it in decimal, within 64 bits"),
            Some(number)
                if self.value_type == ValueType::Word && i32::try_from(number).is_err() =>
            {
                ("does not fit in a word", "under `//SIM INPUT`, words have 32 bits")
            }
            Some(number) => return Ok(number.cast_unsigned()),
        };
        let message = format!("{} {problem}", QuotedText(token.text));
        Err(self.cursor.errors.report(token.span, message, help))
    }

    fn finish_function(&mut self, first_span: Span, module: &mut Module) -> ParseResult<()> {
        let (end, errors) = (self.cursor.previous_span, &mut self.cursor.errors);
        if self.builder.can_fall_off_end() {
            let mut exit = InstBuilder::new(InstKind::Terminator, Operation::Return, end);
            exit.push_text("halt");
            self.builder.push(exit, errors)?;
        }
        let cfg = std::mem::take(&mut self.builder).build_cfg(first_span, errors)?;
        let mut entry = InstBuilder::new(InstKind::Entry, Operation::Nop, first_span);
        entry.push_defs("// live-in: ", &cfg.compute_inputs(&[]));
        let symbol = module.semantics.symbols.push("main".to_owned());
        cfg.lower_into(
            module,
            &FunctionHeader { symbol, entry, result: None, end, label_sigil: "" },
        );
        Ok(())
    }
}
