//! Lowers a checked [`FunctionAst`] to a function and its semantics.

use std::fmt::Write;

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use rustc_hash::FxHashSet;

use super::ast::{
    AsmConstraint, Atom, BlockAst, FunctionAst, SourceType, Statement, StatementKind, Temporary,
};
use super::lexer::{self, Kind};
use super::operations::parse_class;
use super::structures::AggregateLayouts;
use crate::ir::semantics::{Argument, FunctionSemantics, Input, Operation, Signature, Symbol};
use crate::ir::{
    Function, FunctionBuilder, InstKind, Label, NewInstruction, OpcodeKind, Operand,
    OperandAnnotation, OperandConstraint, OperandRef, PhiInput, Value, template,
};
use crate::support::Span;

pub struct FunctionSource<'a> {
    pub text: &'a str,
    pub name: &'a str,
    pub symbol: Symbol,
    pub structures: &'a AggregateLayouts,
    /// From the first word of the linkage to the end of the parameters.
    pub header: Span,
    pub span: Span,
    pub last_line: u32,
}

struct Lowering<'d, 'a> {
    ast: &'d FunctionAst<'a>,
    text: &'d str,
    structures: &'d AggregateLayouts,
    builder: FunctionBuilder,
    semantics: FunctionSemantics,
    /// Proofs have no value.
    values: PrimaryMap<Temporary, Option<Value>>,
    snapshot: Option<Value>,
    /// Scratch buffers for the current instruction.
    template: String,
    uses: Vec<Operand>,
    defs: Vec<Operand>,
    arguments: Vec<Argument>,
    labels: Vec<Label>,
    inputs: Vec<(Label, PhiInput)>,
    /// For each value, whether the current `asm` has it as a use and as a def.
    asm_use_def_flags: SecondaryMap<Value, (bool, bool)>,
}

pub fn lower_function(ast: &FunctionAst, source: &FunctionSource) -> (Function, FunctionSemantics) {
    let header = &ast.statements[0];
    let parameters = &ast.defs[header.defs.clone()];
    let signature = Signature {
        parameters: parameters.iter().filter_map(|(_, ty)| ty.to_runtime_type()).collect(),
        result: ast.result.and_then(SourceType::to_runtime_type),
        variadic: ast.variadic,
    };
    let mut lowering = Lowering {
        ast,
        text: source.text,
        structures: source.structures,
        builder: FunctionBuilder::new(source.name),
        semantics: FunctionSemantics::new(source.symbol, signature),
        values: PrimaryMap::new(),
        snapshot: None,
        template: String::new(),
        uses: Vec::new(),
        defs: Vec::new(),
        arguments: Vec::new(),
        labels: Vec::new(),
        inputs: Vec::new(),
        asm_use_def_flags: SecondaryMap::new(),
    };
    lowering.declare_values(parameters.len());
    lowering.snapshot = ast.variadic.then(|| lowering.builder.add_va_snapshot());
    lowering.declare_values(ast.temporaries.len());
    for (index, block) in ast.blocks.iter().enumerate() {
        let label = get_label(block);
        lowering.builder.start_block(label, ast.labels[label].name, block.span);
        if index == 0 {
            lowering.lower_entry(header, source.header);
        }
        ast.body(block).iter().for_each(|statement| lowering.lower_statement(statement));
        if ast.terminator(block).is_none() {
            lowering.emit_fall_through(block, get_label(&ast.blocks[index + 1]));
        }
    }
    (lowering.builder.finish(source.span, source.last_line), lowering.semantics)
}

fn get_label(block: &BlockAst) -> Label {
    block.label.expect("a block without a label is an error")
}

impl Lowering<'_, '_> {
    fn declare_values(&mut self, end: usize) {
        for index in self.values.len()..end {
            let temporary = &self.ast.temporaries[Temporary::new(index)];
            let value_type = temporary.class.and_then(|(letter, _)| parse_class(letter));
            self.values.push(
                value_type.map(|value_type| self.builder.add_value(temporary.name, value_type)),
            );
        }
    }

    fn lower_entry(&mut self, header: &Statement, span: Span) {
        self.collect_operands(header, OperandConstraint::Anywhere, OperandConstraint::Anywhere);
        self.defs
            .extend(self.snapshot.map(|value| Operand::new(value, OperandConstraint::Anywhere)));
        self.build_template(header, span);
        self.template.push_str(" {{");
        self.push(InstKind::Entry, header.span);
        // The snapshot is passed in the register that is otherwise reserved for an indirect callee.
        let snapshot = self
            .snapshot
            .map(|_| OperandAnnotation::Callee(OperandRef::Def(self.defs.len() as u32 - 1)));
        let Signature { parameters, result, .. } = &self.semantics.signature;
        let annotations = OperandAnnotation::from_parameters(parameters).chain(snapshot);
        let annotations =
            self.structures.annotate(annotations, parameters.iter().copied(), *result);
        self.builder.set_constraint_info(OpcodeKind::Other, annotations);
        self.semantics.push(Operation::Nop, None, &[]);
    }

    fn emit_fall_through(&mut self, block: &BlockAst, next: Label) {
        let span = self.ast.body(block).last().map_or(block.span, |last| last.span);
        let kind = InstKind::FallThrough;
        self.builder
            .push(&NewInstruction { kind, template: "", uses: &[], defs: &[], span }, &[next]);
        self.semantics.push(Operation::Jump, None, &[]);
    }

    fn lower_statement(&mut self, statement: &Statement) {
        match statement.kind {
            StatementKind::Operation(operation) => self.lower_operation(statement, operation),
            StatementKind::Asm(template) => self.lower_asm(statement, template),
            StatementKind::Phi => self.lower_phi(statement),
            StatementKind::Header => unreachable!("the header is in no block"),
        }
    }

    fn lower_operation(&mut self, statement: &Statement, operation: Operation) {
        let (use_constraint, def_constraint) = match operation {
            Operation::Call { .. } => (OperandConstraint::Anywhere, OperandConstraint::Anywhere),
            Operation::New => (OperandConstraint::Anywhere, OperandConstraint::Register),
            _ => (OperandConstraint::Register, OperandConstraint::Register),
        };
        self.collect_operands(statement, use_constraint, def_constraint);
        self.build_template(statement, statement.span);
        if operation == Operation::VaStart {
            self.uses.extend(
                self.snapshot.map(|value| Operand::new(value, OperandConstraint::KeepAlive)),
            );
        }
        let kind = match operation {
            Operation::Call { .. } => InstKind::Call,
            Operation::New => InstKind::Allocate,
            Operation::Safepoint => InstKind::Safepoint,
            Operation::Copy if statement.name == "copy" && !self.uses.is_empty() => InstKind::Copy,
            _ if statement.is_terminator() => InstKind::Terminator,
            _ if self.ast.is_pointer_arithmetic(statement) => InstKind::DerivePointer,
            _ => InstKind::Plain,
        };
        self.push(kind, statement.span);
        let result =
            self.ast.defs[statement.defs.clone()].first().and_then(|(_, ty)| ty.to_runtime_type());
        if kind == InstKind::Call {
            let annotations = OperandAnnotation::from_call(operation, &self.arguments);
            let types = self.arguments.iter().skip(1).map(|argument| argument.ty);
            let annotations = self.structures.annotate(annotations, types, result);
            self.builder.set_constraint_info(OpcodeKind::Other, annotations);
        } else {
            self.builder.infer_constraint_info(operation, &self.arguments);
        }
        self.semantics.push(operation, result, &self.arguments);
    }

    fn lower_asm(&mut self, statement: &Statement, template: Span) {
        self.collect_operands(statement, OperandConstraint::Register, OperandConstraint::Register);
        let (mut annotations, mut fixed_indexes) = (Vec::new(), FxHashSet::default());
        let use_count = self.uses.len();
        let get_flat_index = |operand_ref| match operand_ref {
            OperandRef::Use(index) => index as usize,
            OperandRef::Def(index) => use_count + index as usize,
        };
        let mut operands = Vec::from_iter(self.uses.iter_mut().chain(&mut self.defs));
        let mut intern_register_name =
            |span: Span| self.builder.add_register_name(&self.text[span.bytes()], span);
        for &constraint in &self.ast.constraints[statement.constraints.clone()] {
            match constraint {
                AsmConstraint::FixedRegister(operand_ref, register) => {
                    fixed_indexes.insert(get_flat_index(operand_ref));
                    annotations.push(OperandAnnotation::FixedRegister(
                        operand_ref,
                        intern_register_name(register),
                    ));
                }
                AsmConstraint::Anywhere(operand_ref) => {
                    operands[get_flat_index(operand_ref)].constraint = OperandConstraint::Anywhere
                }
                AsmConstraint::EarlyClobber(operand_ref) => {
                    annotations.push(OperandAnnotation::EarlyClobber(operand_ref))
                }
                AsmConstraint::Clobbers(register) => {
                    annotations.push(OperandAnnotation::Clobbers(intern_register_name(register)))
                }
            }
        }
        let flags = &mut self.asm_use_def_flags;
        let unfixed_operands = operands
            .into_iter()
            .enumerate()
            .filter(|(operand_index, _)| !fixed_indexes.contains(operand_index));
        let unfixed_operands = Vec::from_iter(unfixed_operands);
        for (operand_index, operand) in &unfixed_operands {
            let (is_used, is_defined) = &mut flags[operand.value];
            *if *operand_index < use_count { is_used } else { is_defined } = true;
        }
        for (_, operand) in
            unfixed_operands.into_iter().filter(|(_, operand)| flags[operand.value] == (true, true))
        {
            operand.constraint = OperandConstraint::Tied;
        }
        self.uses
            .iter()
            .chain(&self.defs)
            .for_each(|operand| flags[operand.value] = (false, false));
        self.template.replace_range(.., &self.text[template.bytes()]);
        self.push(InstKind::Plain, statement.span);
        self.builder.set_constraint_info(OpcodeKind::Other, annotations);
        self.semantics.push(Operation::Opaque, None, &[]);
    }

    fn lower_phi(&mut self, statement: &Statement) {
        let result = self.values[self.ast.defs[statement.defs.start].0];
        let uses = self.ast.uses[statement.uses.clone()].iter().filter(|_| result.is_some());
        self.inputs.clear();
        for (operand, &(label, _)) in uses.zip(&self.ast.label_uses[statement.labels.clone()]) {
            let input = match operand.atom {
                Atom::Temporary(temporary) => {
                    PhiInput::Value(self.values[temporary].expect("only proofs merge proofs"))
                }
                Atom::Literal(literal) => {
                    self.semantics.constants.push(literal);
                    let text = lexer::normalize(&self.text[operand.span.bytes()]);
                    PhiInput::Constant(self.builder.add_constant(&text))
                }
            };
            self.inputs.push((label, input));
        }
        self.build_template(statement, statement.span);
        self.builder.add_phi(&self.template, result, &self.inputs, statement.span);
    }

    /// Fills the scratch buffers for `statement`, omitting proof temporaries.
    fn collect_operands(
        &mut self,
        statement: &Statement,
        use_constraint: OperandConstraint,
        def_constraint: OperandConstraint,
    ) {
        self.uses.clear();
        self.arguments.clear();
        for operand in &self.ast.uses[statement.uses.clone()] {
            let input = match operand.atom {
                Atom::Literal(literal) => Input::Literal(literal),
                Atom::Temporary(temporary) => {
                    let Some(value) = self.values[temporary] else { continue };
                    self.uses.push(Operand::new(value, use_constraint));
                    Input::Use(self.uses.len() as u32 - 1)
                }
            };
            self.arguments.extend(
                operand
                    .expected
                    .and_then(SourceType::to_runtime_type)
                    .map(|ty| Argument { input, ty }),
            );
        }
        let defs = self.ast.defs[statement.defs.clone()].iter();
        let values = defs.filter_map(|&(temporary, _)| self.values[temporary]);
        self.defs.clear();
        self.defs.extend(values.map(|value| Operand::new(value, def_constraint)));
        self.labels.clear();
        self.labels.extend(
            self.ast.label_uses[statement.labels.clone()].iter().map(|label_use| label_use.0),
        );
    }

    /// Builds the template from the statement's tokens, with placeholders for values and targets.
    /// In every statement but `asm`, the defs precede the uses.
    fn build_template(&mut self, statement: &Statement, span: Span) {
        let defs = self.ast.defs[statement.defs.clone()].iter().map(|def| (def.0, true));
        let uses =
            self.ast.uses[statement.uses.clone()].iter().filter_map(|operand| match operand.atom {
                Atom::Temporary(temporary) => Some((temporary, false)),
                Atom::Literal(_) => None,
            });
        let mut temporaries = defs.chain(uses);
        let mut placeholders = [("use", 0), ("def", 0), ("to", 0)];
        self.template.clear();
        for (has_leading_space, token) in lexer::tokenize_with_spacing(&self.text[span.bytes()]) {
            self.template.extend(has_leading_space.then_some(' '));
            let list = match token.kind {
                Kind::Temporary => temporaries.next().and_then(|(temporary, is_def)| {
                    self.values[temporary].map(|_| usize::from(is_def))
                }),
                Kind::Label if statement.is_terminator() => Some(2),
                _ => None,
            };
            match list.map(|list| &mut placeholders[list]) {
                Some((list, next)) => {
                    let _ = write!(self.template, "{{{list}{next}}}");
                    *next += 1;
                }
                None => template::push_literal(&mut self.template, token.text),
            }
        }
    }

    fn push(&mut self, kind: InstKind, span: Span) {
        let Self { template, uses, defs, .. } = self;
        self.builder.push(&NewInstruction { kind, template, uses, defs, span }, &self.labels);
    }
}
