//! Lowers one Bril function: declares the type of each variable, then builds the blocks.

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use super::ast::{Function, Instruction, Item, Lexeme, Type};
use super::{literal, operations};
use crate::ir::semantics::{Operation, Symbol};
use crate::ir::{InstKind, Module, Value};
use crate::syntax::errors::{ErrorReported, Errors, ParseResult, QuotedText, suggest_similar_name};
use crate::syntax::function_builder::{FunctionHeader, InstBuilder, SourceFunctionBuilder};
use crate::syntax::symbols::Symbols;

pub struct FunctionLowering<'r, 'a> {
    pub function: &'r Function<'a>,
    pub functions: &'r FxHashMap<&'r str, &'r Function<'a>>,
    pub module: &'r mut Module,
    pub symbols: &'r mut Symbols,
    pub errors: &'r mut Errors,
    pub builder: SourceFunctionBuilder<'a>,
    pub types: PrimaryMap<Value, Type>,
}

impl<'r, 'a> FunctionLowering<'r, 'a> {
    pub fn lower(mut self, symbol: Symbol) -> ParseResult<()> {
        let function = self.function;
        let entry = self.build_entry()?;
        self.visit_all(function.instructions(), Self::declare_destination)?;
        self.visit_all(function.items.iter(), |lowering, item| match item {
            Item::Label(name) => {
                let label = lowering.builder.intern_label(name.text.clone(), name.span);
                lowering.builder.define_label(label, name.span, lowering.errors)
            }
            Item::Instruction(instruction) => {
                let inst = lowering.lower_instruction(instruction)?;
                lowering.builder.push(inst, lowering.errors)
            }
        })?;
        if self.builder.can_fall_off_end() {
            let mut exit = InstBuilder::new(InstKind::Terminator, Operation::Return, function.end);
            exit.push_text("ret;");
            self.builder.push(exit, self.errors)?;
        }
        let cfg = self.builder.build_cfg(function.header, self.errors)?;
        let result = function.result.map(|ty| ty.to_semantic_type().value_type());
        cfg.lower_into(
            self.module,
            &FunctionHeader { symbol, entry, result, end: function.end, label_sigil: "." },
        );
        // `ValueType` does not distinguish `bool` and `char`, which argument parsing needs.
        if let Some(semantics) = self.module.semantics.functions.last_mut() {
            semantics.signature.parameters =
                function.parameters.iter().map(|(_, ty)| ty.to_semantic_type()).collect();
        }
        Ok(())
    }

    /// Calls `visit` on every item, continuing after an error so that later ones are reported.
    fn visit_all<T>(
        &mut self,
        items: impl Iterator<Item = T>,
        visit: impl Fn(&mut Self, T) -> ParseResult<()>,
    ) -> ParseResult<()> {
        let mut result = Ok(());
        for item in items {
            if self.errors.is_stopped() {
                return Err(ErrorReported);
            }
            result = visit(self, item).and(result);
        }
        result
    }

    fn build_entry(&mut self) -> ParseResult<InstBuilder> {
        let Function { name, parameters, result, header, .. } = self.function;
        let mut entry = InstBuilder::new(InstKind::Entry, Operation::Nop, *header);
        entry.push_text(&name.text);
        for (index, (name, ty)) in parameters.iter().enumerate() {
            if self.builder.find_variable(&name.text).is_some() {
                let message = format!("{} is already a parameter", QuotedText(&name.text));
                return Err(self.errors.report(
                    name.span,
                    message,
                    "give one of them another name",
                ));
            }
            let value = self.declare_variable(name, *ty)?;
            entry
                .push_text(if index == 0 { "(" } else { ", " })
                .push_def(value)
                .push_text(&format!(": {ty}"));
        }
        entry.push_text(if parameters.is_empty() { "" } else { ")" });
        entry.push_text(&result.map_or(String::new(), |ty| format!(": {ty}"))).push_text(" {");
        Ok(entry)
    }

    pub fn declare_variable(&mut self, name: &Lexeme<'a>, ty: Type) -> ParseResult<Value> {
        let value = self.builder.intern_variable(
            name.text.clone(),
            ty.to_semantic_type().value_type(),
            name.span,
        );
        let Some(&declared_type) = self.types.get(value) else { return Ok(self.types.push(ty)) };
        if declared_type == ty {
            return Ok(value);
        }
        let line = self.builder.variables[value].span.line;
        let message = format!(
            "{} is `{ty}` here, but `{declared_type}` on line {line}",
            QuotedText(&name.text)
        );
        Err(self.errors.report(name.span, message, "a variable has one type, so use another name"))
    }

    fn declare_destination(&mut self, instruction: &Instruction<'a>) -> ParseResult<()> {
        let operation = &instruction.operation;
        if let Some(help) = operations::format_unknown_operation_help(&operation.text) {
            let message = format!("unknown operation {}", QuotedText(&operation.text));
            return Err(self.errors.report(operation.span, message, help));
        }
        let Some(name) = &instruction.destination else { return Ok(()) };
        let ty = instruction
            .ty
            .or_else(|| self.find_variable_type(name))
            .or_else(|| self.infer_type(instruction));
        let ty = ty.ok_or_else(|| {
            let message = format!("the type of {} is not known here", QuotedText(&name.text));
            self.errors.report(name.span, message, "write it, like `x: int = …`")
        })?;
        self.declare_variable(name, ty).map(drop)
    }

    fn find_variable_type(&self, name: &Lexeme) -> Option<Type> {
        self.builder.find_variable(&name.text).map(|value| self.types[value])
    }

    /// Infers the result type from the operation and the variables declared so far.
    fn infer_type(&self, instruction: &Instruction) -> Option<Type> {
        let operand_type =
            instruction.arguments.iter().find_map(|name| self.find_variable_type(name));
        match &*instruction.operation.text {
            "const" => literal::infer_type(&instruction.literal.as_ref()?.text),
            "id" | "phi" | "ptradd" => operand_type,
            "load" => operand_type?.pointee(),
            "call" => self.functions.get(&*instruction.functions.first()?.text)?.result,
            other => Some(operations::find_monomorphic(other)?.result),
        }
    }

    pub fn resolve_variable(&mut self, name: &Lexeme) -> ParseResult<Value> {
        self.builder.find_variable(&name.text).ok_or_else(|| {
            let candidates = self.builder.variables.values().map(|variable| &*variable.name);
            let help = suggest_similar_name(&name.text, candidates);
            let help = help.as_deref().unwrap_or("assign it first, or make it a parameter");
            self.errors.report(
                name.span,
                format!("{} is never assigned", QuotedText(&name.text)),
                help,
            )
        })
    }

    pub fn resolve_callee(&mut self, name: &Lexeme) -> ParseResult<&'r Function<'a>> {
        self.functions.get(&*name.text).copied().ok_or_else(|| {
            let candidates = self.module.semantics.symbols.values().map(String::as_str);
            let help = suggest_similar_name(&name.text, candidates)
                .unwrap_or_else(|| "define it in this file".into());
            self.errors.report(
                name.span,
                format!("there is no function {}", QuotedText(&name.text)),
                help,
            )
        })
    }
}
