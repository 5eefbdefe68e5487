//! Lowers a `SourceCfg` to an IR function and its semantics.

use std::borrow::Cow;

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::{InstBuilder, SourceCfg};
use crate::ir::semantics::{FunctionSemantics, Operation, Signature, Symbol, Type};
use crate::ir::{
    Function, FunctionBuilder, InstKind, Label, Module, NewInstruction, OpcodeKind, Operand,
    OperandAnnotation, OperandConstraint, Value, ValueType,
};
use crate::support::Span;
use crate::target::DEFAULT_REGISTERS;

pub struct FunctionHeader {
    pub symbol: Symbol,
    /// The entry instruction, which defines the parameters.
    pub entry: InstBuilder,
    pub result: Option<ValueType>,
    /// The function's last token.
    pub end: Span,
    /// The prefix of the names generated for unlabelled blocks.
    pub label_sigil: &'static str,
}

struct Lowering<'f, 'a> {
    cfg: &'f SourceCfg<'a>,
    builder: FunctionBuilder,
    semantics: FunctionSemantics,
    /// The line of the last unlabelled block, and the number of unlabelled blocks on that line.
    unlabelled_line_and_count: (u32, usize),
}

impl SourceCfg<'_> {
    pub fn lower_into(&self, module: &mut Module, header: &FunctionHeader) {
        let source = &self.function;
        let parameters = header.entry.defs.iter().map(|&value| source.variables[value].value_type);
        let signature = Signature {
            parameters: parameters.map(Type::Base).collect(),
            result: header.result.map(Type::Base),
            variadic: false,
        };
        let mut lowering = Lowering {
            cfg: self,
            builder: FunctionBuilder::new(&module.semantics.symbols[header.symbol]),
            semantics: FunctionSemantics::new(header.symbol, signature),
            unlabelled_line_and_count: (0, 0),
        };
        for variable in source.variables.values() {
            lowering.builder.add_value(&variable.name, variable.value_type);
        }
        for (text, literal) in source.constants.values() {
            lowering.builder.add_constant(text);
            lowering.semantics.constants.push(*literal);
        }
        for (text, span) in source.register_names.values() {
            lowering.builder.add_register_name(text, *span);
        }
        lowering.lower_blocks(header);
        let function_span = Span { end: header.end.end, ..header.entry.span };
        let function: Function = lowering.builder.finish(function_span, header.end.line);
        module.functions.push(function);
        module.semantics.functions.push(lowering.semantics);
    }
}

impl<'f> Lowering<'f, '_> {
    fn lower_blocks(&mut self, header: &FunctionHeader) {
        let cfg = self.cfg;
        let mut phi_inputs = cfg.phi_inputs.iter();
        for (index, block) in cfg.function.blocks.iter().enumerate() {
            let name = self.make_block_name(index, header.label_sigil);
            self.builder.start_block(Label::new(index), &name, block.span);
            if index == 0 {
                self.lower_inst(&header.entry, index);
            }
            for (phi, inputs) in block.phis.iter().zip(&mut phi_inputs) {
                let inputs = inputs.iter().map(|&(from, input)| (Label::new(from), input));
                let inputs: Vec<_> = inputs.collect();
                self.builder.add_phi(&phi.template, phi.defs.first().copied(), &inputs, phi.span);
            }
            block.insts.iter().for_each(|inst| self.lower_inst(inst, index));
            if block.terminator().is_none() {
                let last = block.insts.last().or(block.phis.last());
                let span = last.map_or(block.span, |last| last.span);
                self.lower_inst(
                    &InstBuilder::new(InstKind::FallThrough, Operation::Jump, span),
                    index,
                );
            }
        }
    }

    /// An unlabelled block is named `entry` if it is first, and `line<N>` otherwise.
    fn make_block_name(&mut self, index: usize, sigil: &str) -> Cow<'f, str> {
        let source = &self.cfg.function;
        let block = &source.blocks[index];
        if let Some(label) = block.label {
            return Cow::Borrowed(&source.labels[label].name);
        }
        let line = block.span.line;
        let earlier_count = if self.unlabelled_line_and_count.0 == line {
            self.unlabelled_line_and_count.1
        } else {
            0
        };
        self.unlabelled_line_and_count = (line, earlier_count + usize::from(index > 0));
        let mut name = match (index, earlier_count) {
            (0, _) => format!("{sigil}entry"),
            (_, 0) => format!("{sigil}line{line}"),
            _ => format!("{sigil}line{line}.{}", earlier_count + 1),
        };
        while source.labels_by_name.contains_key(name.as_str()) {
            name.push('_');
        }
        Cow::Owned(name)
    }

    fn lower_inst(&mut self, inst: &InstBuilder, block: usize) {
        let (uses, defs) = self.build_operands(inst);
        let targets = inst.kind.is_terminator().then(|| self.cfg.successors(block).map(Label::new));
        let targets: SmallVec<_, 2> = targets.into_iter().flatten().collect();
        let InstBuilder { kind, span, ref template, .. } = *inst;
        self.builder
            .push(&NewInstruction { kind, template, uses: &uses, defs: &defs, span }, &targets);
        match &inst.annotations {
            Some((opcode_kind, annotations)) => {
                self.builder.set_constraint_info(*opcode_kind, annotations.iter().copied())
            }
            None if kind == InstKind::Entry => {
                let parameters = &self.semantics.signature.parameters;
                self.builder.set_constraint_info(
                    OpcodeKind::Other,
                    OperandAnnotation::from_parameters(parameters),
                );
            }
            None => self.builder.infer_constraint_info(inst.operation, &inst.arguments),
        }
        let result = inst.defs.first().filter(|_| kind != InstKind::Entry);
        let result = result.map(|&value| Type::Base(self.cfg.function.variables[value].value_type));
        self.semantics.push(inst.operation, result, &inst.arguments);
    }

    /// Returns `(uses, defs)`. Only the first `DEFAULT_REGISTERS` values of each bank, defs first,
    /// get a register constraint, so that every function is allocatable on the default machine.
    fn build_operands(&self, inst: &InstBuilder) -> (SmallVec<Operand, 4>, SmallVec<Operand, 4>) {
        let mut register_values: [SmallVec<Value, 4>; crate::target::MAX_BANKS] =
            Default::default();
        let mut make_operand = |value: Value, prefers_register: bool| {
            let bank = self.cfg.function.variables[value].value_type.bank();
            let bank_values = &mut register_values[bank.index()];
            if prefers_register
                && !bank_values.contains(&value)
                && bank_values.len() < DEFAULT_REGISTERS.into()
            {
                bank_values.push(value);
            }
            let needs_register = prefers_register
                && (inst.requires_register_operands || bank_values.contains(&value));
            let is_tied = inst.has_tied_def && inst.defs.first() == Some(&value);
            let constraint =
                if is_tied { OperandConstraint::Tied } else { OperandConstraint::Register };
            Operand::new(
                value,
                if needs_register { constraint } else { OperandConstraint::Anywhere },
            )
        };
        let is_result_in_register = !matches!(inst.kind, InstKind::Entry | InstKind::Call);
        let register_use_count = if inst.kind.is_call() { 0 } else { inst.register_use_count };
        let defs =
            inst.defs.iter().map(|&value| make_operand(value, is_result_in_register)).collect();
        let uses = inst.uses.iter().enumerate();
        (
            uses.map(|(index, &value)| make_operand(value, index < register_use_count)).collect(),
            defs,
        )
    }
}
