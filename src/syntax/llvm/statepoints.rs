//! `gc.statepoint` and its projections, `gc.result` and `gc.relocate`.
//!
//! A statepoint is a call, after which its `gc-live` pointers are read. They are thus roots, which
//! the collector updates in place, and `gc.relocate` is a copy of one. A projection may precede its
//! statepoint in the text, so the two are joined when the function ends.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::aggregates::{finish_part_copy, start_part_copy};
use super::function::FunctionParser;
use super::opcodes::CalleeKind;
use super::operands::TypedOperand;
use super::scanner::Token;
use super::types::Type;
use super::values::{PartValues, canonicalize_name, format_defs};
use crate::ir::semantics::Operation;
use crate::ir::{InstKind, Label, OperandAnnotation, OperandRef, Value};
use crate::support::Span;
use crate::syntax::errors::{ErrorReported, ParseResult};
use crate::syntax::function_builder::{InstBuilder, InstPosition};

/// The operands before the callee's arguments: id, patch bytes, callee, argument count and flags.
const HEADER_LENGTH: usize = 5;

#[derive(Default)]
pub struct Statepoints<'a> {
    list: Vec<Statepoint<'a>>,
    /// Indexes into `list`. A landing pad that several statepoints share has `None`.
    index_by_token: FxHashMap<Cow<'a, str>, usize>,
    index_by_unwind_target: FxHashMap<Label, Option<usize>>,
    /// The block of each landing pad whose result is a token.
    landing_pads: FxHashMap<Cow<'a, str>, Label>,
    /// For each token that has a `gc.result`, the values in which the call returns it.
    results: FxHashMap<Cow<'a, str>, (PartValues, Type<'a>)>,
    gc_relocates: Vec<GcRelocate<'a>>,
}

struct Statepoint<'a> {
    token: Option<Cow<'a, str>>,
    position: InstPosition,
    /// `None` for a constant.
    live_pointers: Vec<Option<Value>>,
}

struct GcRelocate<'a> {
    token: Cow<'a, str>,
    position: InstPosition,
    /// Indexes into the statepoint's `live_pointers`.
    base: usize,
    derived: usize,
}

impl<'a> Statepoints<'a> {
    pub fn add_statepoint(
        &mut self,
        token: Option<Token<'a>>,
        unwind_target: Option<Label>,
        position: InstPosition,
        live_pointers: Vec<Option<Value>>,
    ) {
        let (token, index) = (token.map(|token| canonicalize_name(token.text)), self.list.len());
        self.index_by_token.extend(token.clone().map(|token| (token, index)));
        if let Some(label) = unwind_target {
            self.index_by_unwind_target
                .entry(label)
                .and_modify(|entry| *entry = None)
                .or_insert(Some(index));
        }
        self.list.push(Statepoint { token, position, live_pointers });
    }

    pub fn add_landing_pad(&mut self, token: Token<'a>, block: Label) {
        self.landing_pads.insert(canonicalize_name(token.text), block);
    }

    fn find_statepoint(&self, token: &str) -> Option<&Statepoint<'a>> {
        let index = match self.landing_pads.get(token) {
            Some(label) => (*self.index_by_unwind_target.get(label)?)?,
            None => *self.index_by_token.get(token)?,
        };
        Some(&self.list[index])
    }
}

impl<'a> FunctionParser<'_, 'a> {
    fn parse_index_operand(&self, operand: Option<&TypedOperand>) -> Option<usize> {
        self.scanner.cursor.text[operand?.span.bytes()].parse().ok()
    }

    fn report_malformed(&mut self, span: Span, intrinsic: &str) -> ErrorReported {
        let message = format!("these operands are not those of `{intrinsic}`");
        let help = "list the pointers in a \"gc-live\" bundle, and refer to them by index";
        self.scanner.cursor.errors.report(span, message, help)
    }

    pub fn annotate_statepoint(
        &mut self,
        call: &mut InstBuilder,
        operands: &[TypedOperand<'a>],
    ) -> ParseResult<()> {
        let count = self.parse_index_operand(operands.get(3));
        let Some(arguments) = count.and_then(|count| operands.get(HEADER_LENGTH..)?.get(..count))
        else {
            return Err(self.report_malformed(call.span, "gc.statepoint"));
        };
        let callee = &operands[2].uses;
        let argument_use_count: usize = arguments.iter().map(|argument| argument.uses.len()).sum();
        if callee.len() > 1 || callee.len() + argument_use_count != call.uses.len() {
            return Err(self.report_malformed(call.span, "gc.statepoint"));
        }
        if !callee.is_empty() {
            call.push_annotation(OperandAnnotation::Callee(OperandRef::Use(0)));
        }
        self.annotate_arguments(call, arguments, None)
    }

    /// Emits `gc.result` or `gc.relocate`.
    pub fn emit_projection(
        &mut self,
        kind: CalleeKind,
        name: Option<Token<'a>>,
        ty: &Type<'a>,
        operands: &[TypedOperand<'a>],
        span: Span,
    ) -> ParseResult<()> {
        let intrinsic = if kind == CalleeKind::Relocate { "gc.relocate" } else { "gc.result" };
        let Some(operand) = operands.first().filter(|operand| operand.ty == Type::CompileTimeOnly)
        else {
            return Err(self.report_malformed(span, intrinsic));
        };
        let token = canonicalize_name(&self.scanner.cursor.text[operand.span.bytes()]);
        let defs = self.define_values(name, ty, span)?;
        if kind == CalleeKind::Relocate {
            let indexes = [1, 2].map(|index| self.parse_index_operand(operands.get(index)));
            let (&[def], [Some(base), Some(derived)]) = (defs.as_slice(), indexes) else {
                return Err(self.report_malformed(span, intrinsic));
            };
            self.push(start_part_copy(def, intrinsic, span))?;
            let position = self.builder.get_last_position();
            self.statepoints.gc_relocates.push(GcRelocate { token, position, base, derived });
            return Ok(());
        }
        let parts = self.split_type(ty, span)?;
        let sources = self.resolve_values(format!("{token}#result").into(), &parts, span)?;
        for (&def, &source) in defs.iter().zip(&sources) {
            let mut copy = start_part_copy(def, intrinsic, span);
            finish_part_copy(&mut copy, source);
            self.push(copy)?;
        }
        self.statepoints.results.insert(token, (sources, ty.clone()));
        Ok(())
    }

    /// Gives each statepoint its result, and each `gc.relocate` its source.
    pub fn resolve_projections(&mut self) -> ParseResult<()> {
        let statepoints = std::mem::take(&mut self.statepoints);
        for Statepoint { token, position, .. } in &statepoints.list {
            let Some((values, ty)) =
                token.as_ref().and_then(|token| statepoints.results.get(token))
            else {
                continue;
            };
            let placeholder_inst =
                InstBuilder::new(InstKind::Plain, Operation::Opaque, Span::default());
            let mut call =
                std::mem::replace(self.builder.get_inst_mut(*position), placeholder_inst);
            call.defs = values.clone();
            call.template.insert_str(0, &format!("{}, ", format_defs(0..values.len())));
            self.annotate_results(&mut call, ty)?;
            *self.builder.get_inst_mut(*position) = call;
            for &value in values {
                self.builder.variables[value].is_assigned = true;
            }
        }
        for &GcRelocate { ref token, position, base, derived } in &statepoints.gc_relocates {
            let inst = self.builder.get_inst_mut(position);
            let (def, span) = (inst.defs[0], inst.span);
            let statepoint = statepoints.find_statepoint(token);
            let pointers = statepoint.map_or(&[][..], |statepoint| &statepoint.live_pointers);
            let get_type = |value: Value| self.builder.variables[value].value_type;
            match (pointers.get(base), pointers.get(derived)) {
                (Some(_), Some(None)) => {
                    _ = self.builder.get_inst_mut(position).push_text("constant")
                }
                (Some(&base), Some(&Some(source))) if get_type(source) == get_type(def) => {
                    let inst = self.builder.get_inst_mut(position);
                    finish_part_copy(inst, source);
                    self.pointers.record(inst);
                    if base != Some(source) {
                        self.pointers.require_known_base(source, span);
                    }
                }
                _ => return Err(self.report_malformed(span, "gc.relocate")),
            }
        }
        Ok(())
    }
}
