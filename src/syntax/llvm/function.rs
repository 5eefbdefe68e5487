//! Parses one `define`: its header and blocks, followed by the function-level checks.

use std::borrow::Cow;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use super::declarations::Declarations;
use super::lexer::Kind;
use super::pointers::DerivedPointerCheck;
use super::scanner::Scanner;
use super::signature::Attributes;
use super::statepoints::Statepoints;
use super::values::{canonicalize_name, format_defs};
use crate::ir::semantics::Operation;
use crate::ir::{InstKind, Label, Module, OperandRef, Value, ValueType};
use crate::support::Span;
use crate::syntax::errors::{ErrorReported, ParseResult, QuotedText};
use crate::syntax::function_builder::{FunctionHeader, InstBuilder, SourceFunctionBuilder};

const HEADER_HELP: &str = "a function starts like `define i32 @name(i32 %a) {`";

pub struct FunctionParser<'t, 'a> {
    pub scanner: Scanner<'a>,
    pub declarations: &'t Declarations<'a>,
    pub name: Option<&'a str>,
    pub builder: SourceFunctionBuilder<'a>,
    /// The names that take no storage and so are not values, such as those of type `token`.
    pub token_names: FxHashSet<Cow<'a, str>>,
    pub token_references: Vec<(&'a str, Span)>,
    /// For each label, its most recent index in a terminator's target list.
    pub target_index: SecondaryMap<Label, usize>,
    pub pointers: DerivedPointerCheck,
    pub statepoints: Statepoints<'a>,
    /// The number of the next value or block that has no name.
    pub next_number: u64,
}

impl<'t, 'a> FunctionParser<'t, 'a> {
    pub fn new(text: &'a str, span: Span, declarations: &'t Declarations<'a>) -> Self {
        Self {
            scanner: Scanner::new(text, span),
            declarations,
            name: None,
            builder: SourceFunctionBuilder::default(),
            token_names: FxHashSet::default(),
            token_references: Vec::new(),
            target_index: SecondaryMap::new(),
            pointers: DerivedPointerCheck::default(),
            statepoints: Statepoints::default(),
            next_number: 0,
        }
    }

    /// Parses the function through its closing brace, and returns its entry instruction.
    pub fn parse(&mut self) -> ParseResult<InstBuilder> {
        let entry = self.parse_header()?;
        let mut has_blocks = false;
        loop {
            let token = self.scanner.cursor.token;
            if token.kind == Kind::End || token.text == "define" {
                return Err(self.scanner.cursor.report_missing("`}`", "close the function"));
            }
            let ends_block = token.kind == Kind::Label || token.text == "}";
            if ends_block && self.builder.has_open_block() || token.text == "}" && !has_blocks {
                let help = "end the block with `br`, `ret`, `switch` or `unreachable`";
                return Err(self.scanner.cursor.report_missing("a terminator", help));
            }
            match (token.kind, token.text) {
                (_, "}") => break,
                (Kind::Label, label) => {
                    self.scanner.cursor.advance();
                    self.scanner.finish();
                    let name = format!("%{}", &label[..label.len() - 1]);
                    self.start_block(canonicalize_name(&name).into_owned(), token.span)?;
                    has_blocks = true;
                }
                (Kind::DebugRecord, _) | (_, "uselistorder") => {
                    self.scanner.skip_statement()?;
                    self.scanner.finish();
                }
                _ => {
                    if !self.builder.has_open_block() {
                        let name = format!("%{}", self.next_number);
                        self.start_block(name, Span { end: token.span.start, ..token.span })?;
                        has_blocks = true;
                    }
                    self.parse_instruction()?;
                }
            }
        }
        self.scanner.cursor.advance();
        Ok(entry)
    }

    fn parse_header(&mut self) -> ParseResult<InstBuilder> {
        let flags = self.parse_flags()?;
        self.scanner.parse_type()?;
        let name = self.scanner.cursor.token;
        if name.kind != Kind::Global {
            return Err(self.scanner.report_expected("the function's name", HEADER_HELP));
        }
        self.name = Some(name.text);
        self.check_function_attribute(name)?;
        // Collects the annotations, while the scanner collects the defs and the template.
        let mut signature = InstBuilder::new(InstKind::Entry, Operation::Nop, name.span);
        self.annotate_convention(&mut signature, &flags)?;
        self.scanner.consume()?;
        self.scanner.expect("(", HEADER_HELP)?;
        while !self.scanner.eat(")")? {
            if !self.scanner.eat("...")? {
                self.parse_parameter(&mut signature)?;
            }
            if !self.scanner.at(")") {
                self.scanner.expect(",", HEADER_HELP)?;
            }
        }
        // The attributes that matter were found by the function's name.
        let length = self.scanner.inst.template.len();
        while self.scanner.cursor.token.text != "{" {
            if self.scanner.at_end() {
                return Err(self.scanner.report_expected("`{`", HEADER_HELP));
            }
            if self.scanner.cursor.at(Kind::OpenBracket) {
                self.scanner.consume_group()?;
            } else {
                self.scanner.consume()?;
            }
        }
        self.scanner.cursor.advance();
        let mut entry = self.scanner.finish();
        entry.template.truncate(length);
        entry.push_text(" {");
        Ok(InstBuilder { kind: InstKind::Entry, annotations: signature.annotations, ..entry })
    }

    fn parse_parameter(&mut self, signature: &mut InstBuilder) -> ParseResult<()> {
        let start = self.scanner.cursor.token.span;
        let ty = self.scanner.parse_type()?;
        let mut attributes = Attributes::default();
        while matches!(self.scanner.cursor.token.kind, Kind::Word | Kind::String | Kind::Equals) {
            self.parse_attribute(&mut attributes)?;
        }
        let name =
            self.scanner.cursor.at(Kind::Local).then(|| self.scanner.consume_as_placeholder());
        let span = self.scanner.cursor.span_since(start);
        let values = self.define_values(name, &ty, span)?;
        let inst = &mut self.scanner.inst;
        let indexes = inst.defs.len()..inst.defs.len() + values.len();
        match name {
            Some(name) if values.is_empty() => _ = inst.push_text(name.text),
            Some(_) => {}
            None => _ = inst.push_text(" "),
        }
        inst.template += &format_defs(indexes.clone());
        inst.defs.extend(values);
        self.annotate_attributes(signature, &attributes, span)?;
        self.annotate_parts(
            signature,
            &ty,
            indexes.map(|index| OperandRef::Def(index as u32)),
            span,
        )
    }

    fn start_block(&mut self, name: String, span: Span) -> ParseResult<()> {
        self.update_numbering(&name);
        let label = self.builder.intern_label(name, span);
        self.builder.define_label(label, span, &mut self.scanner.cursor.errors)
    }

    /// If `name` is numeric, implicit numbering continues after it.
    pub fn update_numbering(&mut self, name: &str) {
        if let Ok(number) = name[1..].parse::<u32>() {
            self.next_number = u64::from(number) + 1;
        }
    }

    /// Rejects the function. `feature` is a noun phrase.
    pub fn report_unsupported(&mut self, span: Span, feature: &str, help: &str) -> ErrorReported {
        self.scanner.cursor.errors.report(span, format!("{feature} is not supported"), help)
    }

    pub fn push(&mut self, inst: InstBuilder) -> ParseResult<()> {
        let errors = &mut self.scanner.cursor.errors;
        if !inst.targets.is_empty() && inst.kind != InstKind::Terminator {
            let message = "this instruction names a block, but is not a terminator";
            return Err(errors.report(inst.span, message, "put the jump on a line of its own"));
        }
        let is_managed =
            |&def: &Value| self.builder.variables[def].value_type == ValueType::Pointer;
        if inst.defs.iter().any(is_managed) {
            self.pointers.record(&inst);
        }
        self.builder.push(inst, errors)
    }

    /// Checks the result of [`Self::parse`], and adds it to `module` if there are no errors.
    pub fn finish(&mut self, entry: InstBuilder, module: &mut Module) -> ParseResult<()> {
        self.resolve_projections()?;
        let errors = &mut self.scanner.cursor.errors;
        // A function is often pasted without its module's types, so those may be undefined.
        let is_value = |name| {
            let is_variable = |name: &str| self.builder.find_variable(name).is_some();
            !self.declarations.types.contains_key(name) && {
                let name = canonicalize_name(name);
                is_variable(&name) || is_variable(&format!("{name}#0"))
            }
        };
        let mut references = self.scanner.type_references.iter();
        if let Some(&(name, span)) = references.find(|&&(name, _)| is_value(name)) {
            let message =
                format!("{} stands where only a type or a constant can", QuotedText(name));
            errors.report(span, message, "put its type before it, like `i32 %x`");
        }
        let mut references = self.token_references.iter();
        if let Some(&(name, span)) =
            references.find(|(name, _)| !self.token_names.contains(&canonicalize_name(name)))
        {
            let message = format!("{} is not a token", QuotedText(name));
            errors.report(span, message, "put its own type before it, like `i32 %x`");
        }
        self.builder.check_variables_assigned(errors);
        std::mem::take(&mut self.pointers).check(errors);
        self.builder.check_landing_pads(errors)?;
        self.builder.split_indirect_targets(errors)?;
        let cfg = std::mem::take(&mut self.builder).build_cfg(entry.span, errors)?;
        if !errors.is_empty() {
            return Err(ErrorReported);
        }
        let symbol = module.semantics.symbols.push(self.name.unwrap_or_default().to_owned());
        let end = self.scanner.cursor.previous_span;
        cfg.lower_into(
            module,
            &FunctionHeader { symbol, entry, result: None, end, label_sigil: "%" },
        );
        Ok(())
    }
}
