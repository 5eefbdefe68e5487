//! The function being parsed. Statements are buffered, because the whole body is needed to
//! determine which line numbers start blocks and which variables are pointers.

use rustc_hash::FxHashMap;

use super::ast::{Atom, Expression};
use super::call::PendingParameters;
use super::structured::{LoopLabels, OpenStatement};
use super::{Parser, Token, pointers};
use crate::ir::semantics::Operation;
use crate::ir::{InstKind, Label, Value, ValueType};
use crate::support::Span;
use crate::support::limits;
use crate::syntax::errors::ParseResult;
use crate::syntax::function_builder::{
    FunctionHeader, InstBuilder, SourceFunctionBuilder, check_limit,
};

/// The function that statements without a header belong to.
pub const MAIN_FUNCTION_NAME: &str = "main";

pub enum Item {
    Label(Label, Span),
    /// A label that is not in the text. It takes the span of the item after it.
    GeneratedLabel(Label),
    LineNumber(u64, Span),
    Inst(Box<InstBuilder>),
}

#[derive(Default)]
pub struct FunctionBody<'a> {
    /// The header, or else the first statement. `None` between functions.
    pub start: Option<Span>,
    /// The header's keyword, if it has one, and the name.
    pub header: Option<(Option<&'a str>, Token<'a>)>,
    pub builder: SourceFunctionBuilder<'a>,
    pub items: Vec<Item>,
    pub inputs: Vec<Value>,
    pub live_out: Vec<Value>,
    pub live_out_span: Option<Span>,
    pub pointers: Vec<Token<'a>>,
    pub numbered_targets: FxHashMap<u64, Label>,
    pub pending_parameters: PendingParameters<'a>,
    /// Both are ordered from the outermost to the innermost.
    pub open_statements: Vec<OpenStatement>,
    pub loops: Vec<LoopLabels>,
    /// Set once an error is reported, to suppress cascading errors.
    pub has_error: bool,
    temporaries: Vec<Value>,
    /// How many generated labels have each name, before their suffix.
    generated_label_counts: FxHashMap<String, usize>,
    inst_count: usize,
}

impl<'a> Parser<'a> {
    pub fn intern_variable(&mut self, name: Token<'a>) -> Value {
        self.body.builder.intern_variable(name.text, ValueType::Long, name.span)
    }

    /// Returns `expression` if it is a variable or literal, or else a temporary assigned its value.
    pub fn lower_to_atom(&mut self, expression: Expression<'a>) -> ParseResult<Atom<'a>> {
        match expression.as_atom() {
            Some(atom) => Ok(atom.clone()),
            None => self.emit_temporary(&expression).map(Atom::Variable),
        }
    }

    pub fn emit_temporary(&mut self, expression: &Expression) -> ParseResult<Value> {
        // `name_temporaries` assigns the final name once all source names are known.
        let placeholder = self.body.temporaries.len().to_string();
        let value =
            self.body.builder.intern_variable(placeholder, ValueType::Long, self.statement_start);
        self.body.temporaries.push(value);
        self.emit_expression(Some((value, self.assignment_operator.unwrap_or("="))), expression)
            .map(|()| value)
    }

    /// Returns a new label such as `else-7`. A label of the text cannot contain the hyphen.
    pub fn generate_label(&mut self, prefix: &str, span: Span) -> Label {
        let name = format!("{prefix}-{}", span.line);
        let count = self.body.generated_label_counts.entry(name.clone()).or_default();
        *count += 1;
        let name = if *count == 1 { name } else { format!("{name}.{count}") };
        self.body.builder.intern_label(name, span)
    }

    /// `result` is the assigned variable and the text of the assignment operator.
    pub fn emit_expression(
        &mut self,
        result: Option<(Value, &str)>,
        expression: &Expression,
    ) -> ParseResult<()> {
        let mut inst =
            InstBuilder::new(expression.inst_kind(), expression.operation, self.statement_start);
        if let Some((value, operator)) = result {
            inst.push_def(value).push_text(" ").push_text(operator).push_text(" ");
        }
        expression.append_to(&mut inst);
        self.push_inst(inst)
    }

    pub fn push_inst(&mut self, mut inst: InstBuilder) -> ParseResult<()> {
        if inst.kind.is_terminator() {
            self.reject_pending_parameters();
        }
        inst.span = self.statement_span();
        let (limit, errors) = (limits::MAX_FUNCTION_INSTRUCTIONS, &mut self.cursor.errors);
        check_limit(self.body.inst_count + 1, limit, "instructions", inst.span, errors)?;
        self.body.inst_count += 1;
        self.body.items.push(Item::Inst(Box::new(inst)));
        Ok(())
    }

    /// The limit allows for a line number on every statement, in addition to the labels.
    pub fn check_label_limit(&mut self) -> ParseResult<()> {
        let label_count = self.body.items.len() - self.body.inst_count;
        let limit = limits::MAX_FUNCTION_BLOCKS + limits::MAX_FUNCTION_INSTRUCTIONS;
        check_limit(
            label_count,
            limit,
            "labels and line numbers",
            self.cursor.previous_span,
            &mut self.cursor.errors,
        )
    }

    /// `end` is the span of the function's last token.
    pub fn finish_function(&mut self, end: Span) {
        self.reject_pending_parameters();
        self.reject_open_statements();
        let body = std::mem::take(&mut self.body);
        if let Some(start) = body.start.filter(|_| !body.has_error) {
            _ = self.add_function(body, start, end);
        }
    }

    fn add_function(
        &mut self,
        mut body: FunctionBody<'a>,
        start: Span,
        end: Span,
    ) -> ParseResult<()> {
        let errors = &mut self.cursor.errors;
        let (name, name_span) =
            body.header.map_or((MAIN_FUNCTION_NAME, start), |(_, token)| (token.text, token.span));
        let symbol = self.symbols.define(name, name_span, &mut self.module.semantics, errors)?;
        body.resolve_indirect_calls(&self.function_names, &self.module.semantics);
        body.name_temporaries();
        let result = pointers::infer_types(&mut body, &mut self.call_sites, errors)?;
        body.live_out.sort();
        body.live_out.dedup();

        let exit_span =
            body.live_out_span.filter(|list_span| list_span.end >= end.end).unwrap_or(end);
        body.assign_generated_label_spans(exit_span);
        let (mut last_number, mut return_count) = (None, 0usize);
        for item in std::mem::take(&mut body.items) {
            match item {
                Item::Label(label, span) => body.builder.define_label(label, span, errors)?,
                Item::GeneratedLabel(_) => {
                    unreachable!("generated labels have been assigned spans")
                }
                Item::LineNumber(number, span) => {
                    last_number = Some(number);
                    if let Some(&label) = body.numbered_targets.get(&number) {
                        body.builder.define_label(label, span, errors)?;
                    }
                }
                Item::Inst(mut inst) => {
                    if inst.operation == Operation::Return {
                        return_count += 1;
                        let (use_count, limit) = (
                            return_count.saturating_mul(body.live_out.len()),
                            limits::MAX_FUNCTION_INSTRUCTIONS,
                        );
                        check_limit(
                            use_count,
                            limit,
                            "live-out names over all its returns",
                            inst.span,
                            errors,
                        )?;
                        body.append_live_out_uses(&mut inst, "; live-out: ");
                    }
                    body.builder.push(*inst, errors)?;
                }
            }
        }
        // Textbooks leave a numbered fragment by jumping to the line after its last.
        let exit_label =
            last_number.and_then(|number| body.numbered_targets.get(&number.checked_add(1)?));
        if let Some(&label) = exit_label.filter(|&&label| !body.builder.is_label_defined(label)) {
            body.builder.define_label(label, exit_span, errors)?;
        }
        if body.builder.can_fall_off_end() {
            let mut return_inst =
                InstBuilder::new(InstKind::Terminator, Operation::Return, exit_span);
            return_inst.push_text(if body.live_out.is_empty() { "return" } else { "" });
            body.append_live_out_uses(&mut return_inst, "live-out: ");
            body.builder.push(return_inst, errors)?;
        }

        let cfg = std::mem::take(&mut body.builder).build_cfg(start, errors)?;
        let entry = body.build_entry(&cfg.compute_inputs(&body.inputs), start);
        cfg.lower_into(
            &mut self.module,
            &FunctionHeader { symbol, entry, result, end, label_sigil: "" },
        );
        Ok(())
    }
}

impl FunctionBody<'_> {
    fn assign_generated_label_spans(&mut self, exit_span: Span) {
        let mut next_span = exit_span;
        for item in self.items.iter_mut().rev() {
            match *item {
                Item::GeneratedLabel(label) => *item = Item::Label(label, next_span),
                Item::Label(_, span) | Item::LineNumber(_, span) => next_span = span,
                Item::Inst(ref inst) => next_span = inst.span,
            }
        }
    }

    fn name_temporaries(&mut self) {
        let mut names = (1..).map(|number| format!("tmp{number}"));
        for &value in &self.temporaries {
            let unused_name = names.find(|name| self.builder.find_variable(name).is_none());
            self.builder.variables[value].name = unused_name.unwrap_or_default().into();
        }
    }

    fn build_entry(&self, inputs: &[Value], span: Span) -> InstBuilder {
        let mut entry = InstBuilder::new(InstKind::Entry, Operation::Nop, span);
        match self.header {
            Some((keyword, name)) => {
                keyword.inspect(|keyword| _ = entry.push_text(keyword).push_text(" "));
                entry.push_text(name.text).push_text("(").push_defs("", inputs).push_text("):")
            }
            None => entry.push_defs("live-in: ", inputs),
        };
        entry
    }

    fn append_live_out_uses(&self, return_inst: &mut InstBuilder, prefix: &str) {
        return_inst.register_use_count = return_inst.uses.len();
        for (index, &value) in self.live_out.iter().enumerate() {
            return_inst.push_text(if index == 0 { prefix } else { ", " }).push_use(value);
        }
    }
}
