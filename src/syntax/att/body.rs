//! The function being parsed: its entry, its implicit exit and the passes that complete it.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::instruction::InstProperties;
use super::stack::StackAnalysis;
use super::{MAIN, Parser, Token, arguments, partial_writes};
use crate::ir::semantics::Operation;
use crate::ir::{InstKind, Label, OpcodeKind};
use crate::support::Span;
use crate::syntax::errors::{Errors, ParseResult};
use crate::syntax::function_builder::{FunctionHeader, InstBuilder, SourceFunctionBuilder};

/// The entry label of Siek's programs, which may be printed after other blocks.
pub const START: &str = "start";
/// The exit label that Siek's programs jump to without defining it.
const CONCLUSION: &str = "conclusion";
/// `argc` and `argv`.
const MAIN_PARAMETER_COUNT: usize = 2;

#[derive(Default)]
pub struct FunctionBody<'a> {
    /// The label that starts the function. Code without one is `main`.
    pub name: Option<Token<'a>>,
    /// The spans of the first and the latest statement.
    pub extent: Option<(Span, Span)>,
    pub builder: SourceFunctionBuilder<'a>,
    /// One for each instruction of `builder`, in order.
    pub properties: Vec<InstProperties>,
    /// The label of the first block.
    pub first_label: Option<&'a str>,
    /// The labels that a jump names.
    pub jump_targets: FxHashSet<&'a str>,
    pub falls_into_start: bool,
}

impl FunctionBody<'_> {
    fn find_defined_label(&self, name: &str) -> Option<Label> {
        self.builder.find_label(name).filter(|&label| self.builder.is_label_defined(label))
    }

    /// Returns the entry block's label if that block is not the first.
    fn find_entry_label(&self) -> Option<Label> {
        if self.name.is_some() || self.first_label == Some(MAIN) {
            return None;
        }
        if let Some(main) = self.find_defined_label(MAIN) {
            return Some(main);
        }
        // A first block that nothing jumps to, and that leads to `start`, initializes for it.
        let first_label = self.first_label.filter(|&label| label != START)?;
        let has_edge_to_start = self.falls_into_start || self.jump_targets.contains(START);
        let is_initialization_block = has_edge_to_start && !self.jump_targets.contains(first_label);
        self.find_defined_label(START).filter(|_| !is_initialization_block)
    }

    /// Returns at an undefined `conclusion` and at the end, with `%rax` if the function writes it.
    fn add_implicit_exit(&mut self, end: Span, errors: &mut Errors) -> ParseResult<()> {
        let builder = &mut self.builder;
        if let Some(label) = builder.find_label(CONCLUSION)
            && !builder.is_label_defined(label)
        {
            builder.define_label(label, end, errors)?;
        }
        if builder.can_fall_off_end() {
            let mut exit = InstBuilder::new(InstKind::Terminator, Operation::Return, end);
            let result = builder.find_variable("%rax");
            exit.push_text("retq")
                .uses
                .extend(result.filter(|&rax| builder.variables[rax].is_assigned));
            exit.annotations = Some((OpcodeKind::Return, Vec::new()));
            builder.push(exit, errors)?;
            self.properties.push(InstProperties::default());
        }
        Ok(())
    }
}

impl Parser<'_> {
    pub fn finish_function(&mut self) -> ParseResult<()> {
        let (mut body, errors) = (std::mem::take(&mut self.body), &mut self.cursor.errors);
        let Some((first, end)) = body.extent.filter(|_| errors.is_empty()) else { return Ok(()) };
        body.add_implicit_exit(end, errors)?;
        if let Some(label) = body.find_entry_label() {
            let mut jump = InstBuilder::new(InstKind::Terminator, Operation::Jump, first);
            jump.push_text("jmp ").push_target(label);
            body.builder.prepend_block(jump);
            body.properties.insert(0, InstProperties::default());
        }
        let mut cfg = body.builder.build_cfg(first, errors)?;
        let mut remaining_properties = body.properties.into_iter();
        let take_block_properties =
            |block| remaining_properties.by_ref().take(cfg.insts(block).len()).collect();
        let mut properties: Vec<Vec<_>> =
            (0..cfg.block_count()).map(take_block_properties).collect();
        let max_parameter_count = match body.name {
            None => 0,
            Some(name) if name.text == MAIN => MAIN_PARAMETER_COUNT,
            Some(_) => arguments::ARGUMENT_REGISTERS.len(),
        };
        arguments::add_argument_uses(&mut cfg, &mut properties, max_parameter_count);
        partial_writes::add_merge_uses(&mut cfg, &properties);
        let stack = StackAnalysis::new(&cfg, &properties, errors)?;

        let mut entry = InstBuilder::new(InstKind::Entry, Operation::Nop, first);
        if let Some(name) = body.name {
            entry.push_text(name.text).push_text(":");
        }
        let prefix = if body.name.is_some() { " # live-in: " } else { "# live-in: " };
        entry.push_defs(prefix, &cfg.compute_inputs(&[]));
        let (name, name_span) = body.name.map_or((MAIN, first), |name| (name.text, name.span));
        let symbol = self.symbols.define(name, name_span, &mut self.module.semantics, errors)?;
        let header = FunctionHeader { symbol, entry, result: None, end, label_sigil: "" };
        cfg.lower_into(&mut self.module, &header);
        let function = self.module.functions.last_mut().expect("lowering adds a function");
        let is_global = name == MAIN || self.globals.contains(name);
        function.x86 = Some(Arc::new(stack.build_info(function, properties, is_global)));
        Ok(())
    }
}
