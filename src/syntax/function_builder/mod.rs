//! Builds a function from source order, allowing forward references, unlabelled blocks and
//! fall-through. `build_cfg` validates the control flow; lowering establishes the IR invariants.

mod cfg;
mod control;
mod inputs;
mod inst_builder;
mod lower;

use std::borrow::Cow;

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

pub use cfg::SourceCfg;
pub use inst_builder::{InstBuilder, PhiEntry};
pub use lower::FunctionHeader;

use super::errors::{Errors, ParseResult, QuotedText, suggest_similar_name};
use crate::ir::semantics::Literal;
use crate::ir::{Constant, InstKind, Label, RegisterName, Value, ValueType};
use crate::support::Span;
use crate::support::limits;

pub struct Variable<'a> {
    pub name: Cow<'a, str>,
    pub value_type: ValueType,
    /// The span of the first occurrence.
    pub span: Span,
    pub is_assigned: bool,
}

struct LabelData<'a> {
    name: Cow<'a, str>,
    /// The span of the first occurrence.
    span: Span,
    /// The line that defines the label, or `None` if it has only been referenced.
    definition_line: Option<u32>,
}

struct SourceBlock {
    label: Option<Label>,
    /// The span of the label; zero-length if there is none.
    span: Span,
    phis: Vec<InstBuilder>,
    insts: Vec<InstBuilder>,
}

impl SourceBlock {
    fn new(label: Option<Label>, span: Span) -> Self {
        let span = if label.is_some() { span } else { Span { end: span.start, ..span } };
        Self { label, span, phis: Vec::new(), insts: Vec::new() }
    }

    fn terminator(&self) -> Option<&InstBuilder> {
        self.insts.last().filter(|last| last.kind.is_terminator())
    }
}

/// Identifies an instruction other than a phi, until control flow is rewritten.
#[derive(Clone, Copy)]
pub struct InstPosition {
    block: usize,
    index: usize,
}

#[derive(Default)]
pub struct SourceFunctionBuilder<'a> {
    pub variables: PrimaryMap<Value, Variable<'a>>,
    variables_by_name: FxHashMap<Cow<'a, str>, Value>,
    labels: PrimaryMap<Label, LabelData<'a>>,
    labels_by_name: FxHashMap<Cow<'a, str>, Label>,
    constants: PrimaryMap<Constant, (String, Literal)>,
    pub register_names: PrimaryMap<RegisterName, (String, Span)>,
    blocks: Vec<SourceBlock>,
    instruction_count: usize,
}

impl<'a> SourceFunctionBuilder<'a> {
    /// Returns the variable called `name`, creating it with `value_type` if it does not exist.
    pub fn intern_variable(
        &mut self,
        name: impl Into<Cow<'a, str>>,
        value_type: ValueType,
        span: Span,
    ) -> Value {
        *self.variables_by_name.entry(name.into()).or_insert_with_key(|name| {
            self.variables.push(Variable {
                name: name.clone(),
                value_type,
                span,
                is_assigned: false,
            })
        })
    }

    pub fn find_variable(&self, name: &str) -> Option<Value> {
        self.variables_by_name.get(name).copied()
    }

    pub fn find_label(&self, name: &str) -> Option<Label> {
        self.labels_by_name.get(name).copied()
    }

    pub fn intern_label(&mut self, name: impl Into<Cow<'a, str>>, span: Span) -> Label {
        *self.labels_by_name.entry(name.into()).or_insert_with_key(|name| {
            self.labels.push(LabelData { name: name.clone(), span, definition_line: None })
        })
    }

    /// Adds a constant for use as a phi input.
    pub fn add_constant(&mut self, text: &str, literal: Literal) -> Constant {
        self.constants.push((text.to_owned(), literal))
    }

    /// Whether the last block exists and has no terminator yet.
    pub fn has_open_block(&self) -> bool {
        self.blocks.last().is_some_and(|block| block.terminator().is_none())
    }

    /// Whether control can get past the last instruction.
    pub fn can_fall_off_end(&self) -> bool {
        let last = self.blocks.last().and_then(SourceBlock::terminator);
        last.is_none_or(|jump| jump.targets.contains(&None))
    }

    pub fn is_label_defined(&self, label: Label) -> bool {
        self.labels[label].definition_line.is_some()
    }

    /// Starts a block at `label`. An unterminated previous block falls through into it.
    pub fn define_label(
        &mut self,
        label: Label,
        span: Span,
        errors: &mut Errors,
    ) -> ParseResult<()> {
        let data = &mut self.labels[label];
        if let Some(line) = data.definition_line {
            let message = format!("the label {} is already on line {line}", QuotedText(&data.name));
            return Err(errors.report(span, message, "give one of them another name"));
        }
        data.definition_line = Some(span.line);
        self.blocks.push(SourceBlock::new(Some(label), span));
        check_limit(self.blocks.len(), limits::MAX_FUNCTION_BLOCKS, "blocks", span, errors)
    }

    pub fn push(&mut self, inst: InstBuilder, errors: &mut Errors) -> ParseResult<()> {
        self.instruction_count += 1;
        check_limit(
            self.instruction_count,
            limits::MAX_FUNCTION_INSTRUCTIONS,
            "instructions",
            inst.span,
            errors,
        )?;
        inst.defs.iter().for_each(|&value| self.variables[value].is_assigned = true);
        if !self.has_open_block() {
            self.blocks.push(SourceBlock::new(None, inst.span));
        }
        let block = self.blocks.last_mut().expect("a block has been started");
        if inst.kind != InstKind::Phi {
            block.insts.push(inst);
        } else if block.insts.is_empty() {
            block.phis.push(inst);
        } else {
            let help = "move it up to the label: phis execute on entry to a block";
            return Err(errors.report(inst.span, "a phi must come first in its block", help));
        }
        Ok(())
    }

    /// The position of the last instruction of the last block, which must have one.
    pub fn get_last_position(&self) -> InstPosition {
        let block = self.blocks.len() - 1;
        InstPosition { block, index: self.blocks[block].insts.len() - 1 }
    }

    pub fn get_inst_mut(&mut self, position: InstPosition) -> &mut InstBuilder {
        &mut self.blocks[position.block].insts[position.index]
    }

    pub fn get_block_label(&self, position: InstPosition) -> Option<Label> {
        self.blocks[position.block].label
    }

    /// Reports every variable that has no def.
    pub fn check_variables_assigned(&self, errors: &mut Errors) {
        for variable in self.variables.values().filter(|variable| !variable.is_assigned) {
            if errors.is_stopped() {
                return;
            }
            let assigned_variables = self.variables.values().filter(|other| other.is_assigned);
            let help =
                suggest_similar_name(&variable.name, assigned_variables.map(|other| &*other.name));
            let help = help.as_deref().unwrap_or("assign it first, or make it a parameter");
            let message = format!("{} is never assigned", QuotedText(&variable.name));
            errors.report(variable.span, message, help);
        }
    }
}

/// Reports an error and stops parsing if `count` exceeds `limit`.
pub fn check_limit(
    count: usize,
    limit: usize,
    item_name: &str,
    span: Span,
    errors: &mut Errors,
) -> ParseResult<()> {
    if count <= limit {
        return Ok(());
    }
    let message = format!("this function has more than the limit of {limit} {item_name}");
    let error_reported = errors.report(span, message, "split it into several functions");
    errors.stop();
    Err(error_reported)
}
