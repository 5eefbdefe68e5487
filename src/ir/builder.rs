//! Builds a [`Function`] in source order. Parsers report input errors first, and
//! [`super::verify_function`] checks the result.

use std::sync::Arc;

use cranelift_entity::{EntityRef, SecondaryMap, packed_option::PackedOption};

use super::semantics::{Argument, Operation};
use super::tables::{
    BlockData, FunctionTables, IndexRange, InstData, InstMetadata, LabelData, PhiData, ValueData,
};
use super::{
    Block, Constant, Edge, EdgeData, Function, Inst, InstKind, InstOrigin, Instruction, OpcodeKind,
    Operand, OperandAnnotation, OperandConstraint, OperandSite, Phi, PhiInput, RegisterName,
    SourceKind, Value, ValueType, id,
};
use crate::support::Span;
use crate::support::lists::EntityLists;
use crate::target::ClobberMask;

id! {
    /// A dense block number chosen by the caller, usable before the block is started.
    Label, "label"
}

pub struct NewInstruction<'a> {
    pub kind: InstKind,
    pub template: &'a str,
    pub uses: &'a [Operand],
    pub defs: &'a [Operand],
    pub span: Span,
}

pub struct FunctionBuilder {
    /// `finish` moves `tables` into this function.
    function: Function,
    tables: FunctionTables,
    blocks: SecondaryMap<Label, PackedOption<Block>>,
    /// The source and target of each edge.
    jumps: Vec<(Block, Label)>,
    /// For each phi, its index range in `inputs`.
    phi_inputs: Vec<IndexRange>,
    inputs: Vec<(Label, PhiInput)>,
    annotations: Vec<(Inst, OperandAnnotation)>,
}

impl FunctionBuilder {
    pub fn new(name: &str) -> Self {
        let function = Function {
            name: name.to_owned(),
            source_kind: SourceKind::Program,
            listing_syntax: Arc::default(),
            is_separately_parsable: false,
            span: Span::default(),
            last_line: 0,
            va_snapshot: None,
            outgoing_bytes: 0,
            machine: None,
            exercise: None,
            x86: None,
            inst_positions: Vec::new(),
            pin_directives: Vec::new(),
            pinned_locations: Vec::new(),
            tables: Arc::default(),
            operands: Vec::new(),
            clobbers: Vec::new(),
        };
        let (tables, blocks, jumps, phi_inputs, inputs, annotations) = Default::default();
        Self { function, tables, blocks, jumps, phi_inputs, inputs, annotations }
    }

    /// Starts an empty function in which the values and constants of `original_function` keep their ids. It
    /// inherits the block frequencies, so it must get the same blocks.
    pub fn with_values_of(original_function: &Function) -> Self {
        let mut builder = Self::new(&original_function.name);
        for value in original_function.values() {
            builder.add_value(
                original_function.value_name(value),
                original_function.value_type(value),
            );
            builder.tables.values[value].pin = original_function.pin(value);
        }
        for name in original_function.tables.register_names.keys() {
            let (text, span) = original_function.register_name(name);
            builder.add_register_name(text, span);
        }
        for constant in original_function.tables.constants.keys() {
            builder.add_constant(original_function.constant_text(constant));
        }
        builder.function.machine = original_function.machine.clone();
        builder.function.source_kind = original_function.source_kind;
        builder.function.listing_syntax = Arc::clone(&original_function.listing_syntax);
        builder.function.is_separately_parsable = original_function.is_separately_parsable;
        builder.function.exercise = original_function.exercise.clone();
        builder.function.x86 = original_function.x86.clone();
        builder.function.va_snapshot = original_function.va_snapshot;
        builder.function.outgoing_bytes = original_function.outgoing_bytes;
        builder.set_block_frequencies(original_function.block_frequencies().to_vec());
        builder
    }

    fn intern(&mut self, text: &str) -> IndexRange {
        let start = self.tables.text.len();
        self.tables.text.push_str(text);
        IndexRange::new(start, start + text.len())
    }

    pub fn add_value(&mut self, name: &str, value_type: ValueType) -> Value {
        let name = self.intern(name);
        if !self.tables.distinct_value_types.contains(&value_type) {
            self.tables.distinct_value_types.push(value_type);
        }
        self.tables.value_types.push(value_type);
        self.tables.values.push(ValueData { name, base: None, pin: None })
    }

    /// Declares the hidden parameter of a variadic function. The caller lists it among the defs of
    /// the entry; the builder adds a `KeepAlive` use to every exit.
    pub fn add_va_snapshot(&mut self) -> Value {
        let value = self.add_value("hidden(va_snapshot)", ValueType::Pointer);
        *self.function.va_snapshot.insert(value)
    }

    pub fn set_base(&mut self, derived: Value, base: Value) {
        self.tables.values[derived].base = Some(base);
    }

    pub fn add_constant(&mut self, text: &str) -> Constant {
        let text = self.intern(text);
        self.tables.constants.push(text)
    }

    pub fn add_register_name(&mut self, text: &str, span: Span) -> RegisterName {
        let text = self.intern(text);
        self.tables.register_names.push((text, span))
    }

    /// Starts a block. The entry instruction belongs to the first block, although it precedes that
    /// block's label in the source.
    pub fn start_block(&mut self, label: Label, name: &str, span: Span) -> Block {
        let make_empty_range = |index| IndexRange::new(index, index);
        let (name, phis) = (self.intern(name), make_empty_range(self.tables.phis.len()));
        self.tables.labels.push(LabelData { name, span, phis });
        let data = BlockData {
            insts: make_empty_range(self.tables.insts.len()),
            edges: make_empty_range(self.jumps.len()),
        };
        let block = self.tables.blocks.push(data);
        self.blocks[label] = block.into();
        block
    }

    fn get_current_block_mut(&mut self) -> (Block, &mut BlockData) {
        self.tables.blocks.last_mut().expect("a block has been started")
    }

    fn build_instruction(
        &mut self,
        new_inst: &NewInstruction,
        extra_use: Option<Operand>,
    ) -> Instruction {
        let operands = &mut self.function.operands;
        let start = operands.len();
        operands.extend(new_inst.uses.iter().copied().chain(extra_use));
        let use_count = (operands.len() - start) as u32;
        operands.extend(new_inst.defs);
        let operands = IndexRange::new(start, operands.len());
        let template = self.intern(new_inst.template);
        Instruction { kind: new_inst.kind, span: new_inst.span, template, operands, use_count }
    }

    /// Adds a phi with one input for each predecessor. In `template`, the uses are the inputs that
    /// are values, in order. A phi of QBE proof temporaries has no result and no inputs.
    pub fn add_phi(
        &mut self,
        template: &str,
        result: Option<Value>,
        inputs: &[(Label, PhiInput)],
        span: Span,
    ) {
        let build_unconstrained_operand = |value| Operand::new(value, OperandConstraint::Anywhere);
        let uses: Vec<_> = inputs
            .iter()
            .filter_map(|(_, input)| match *input {
                PhiInput::Value(value) => Some(build_unconstrained_operand(value)),
                PhiInput::Constant(_) => None,
            })
            .collect();
        let result = result.map(build_unconstrained_operand);
        let new_inst = NewInstruction {
            kind: InstKind::Phi,
            template,
            uses: &uses,
            defs: result.as_slice(),
            span,
        };
        self.push_phi(&new_inst, inputs);
    }

    /// Copies `phi` from `block` of `original_function`. `label_for_block` maps its predecessors to labels.
    pub fn copy_phi(
        &mut self,
        original_function: &Function,
        block: Block,
        phi: Phi,
        label_for_block: fn(Block) -> Label,
    ) {
        let instruction = original_function.phi(phi);
        let new_inst = NewInstruction {
            kind: InstKind::Phi,
            template: original_function.template(instruction),
            uses: &original_function.operands[instruction.use_indexes()],
            defs: &original_function.operands[instruction.def_indexes()],
            span: instruction.span,
        };
        let edges =
            original_function.incoming_edges(block).iter().filter(|_| !new_inst.defs.is_empty());
        let inputs: Vec<_> = edges
            .map(|&edge| {
                (
                    label_for_block(original_function.edge(edge).from),
                    original_function.phi_input(phi, edge),
                )
            })
            .collect();
        self.push_phi(&new_inst, &inputs);
    }

    fn push_phi(&mut self, new_inst: &NewInstruction, inputs: &[(Label, PhiInput)]) {
        let instruction = self.build_instruction(new_inst, None);
        self.tables.sites.resize(self.function.operands.len(), OperandSite::PHI);
        let (block, _) = self.get_current_block_mut();
        self.tables.labels[block].phis.end += 1;
        self.tables.phis.push(PhiData { instruction, block, result_index: 0 });
        self.phi_inputs.push(IndexRange::new(self.inputs.len(), self.inputs.len() + inputs.len()));
        self.inputs.extend(inputs);
    }

    /// Appends a source instruction. `targets` is empty unless it is a terminator.
    pub fn push(&mut self, new_inst: &NewInstruction, targets: &[Label]) -> Inst {
        self.push_with_origin(InstOrigin::Source(self.tables.insts.next_key()), new_inst, targets)
    }

    pub fn push_with_origin(
        &mut self,
        origin: InstOrigin,
        new_inst: &NewInstruction,
        targets: &[Label],
    ) -> Inst {
        let is_exit = new_inst.kind.is_terminator() && targets.is_empty();
        let snapshot = self.function.va_snapshot.filter(|_| is_exit);
        let keep_alive_use =
            snapshot.map(|value| Operand::new(value, OperandConstraint::KeepAlive));
        let instruction = self.build_instruction(
            new_inst,
            keep_alive_use.filter(|operand| !new_inst.uses.contains(operand)),
        );
        let (block, data) = self.get_current_block_mut();
        data.insts.end += 1;
        data.edges.end += targets.len() as u32;
        self.jumps.extend(targets.iter().map(|&target| (block, target)));
        let Instruction { kind, span, template, operands, use_count } = instruction;
        let tables = &mut self.tables;
        let inst = tables.insts.push(InstData {
            operands,
            use_count,
            kind,
            opcode_kind: OpcodeKind::Other,
        });
        tables.inst_metadata.push(InstMetadata { span, template, origin });
        tables.inst_blocks.push(block);
        tables.copy_insts.extend((kind == InstKind::Copy).then_some(inst));
        tables.pseudo_insts.extend(kind.is_pseudo().then_some(inst));
        tables.sites.resize(instruction.use_indexes().end, OperandSite::new(inst, false));
        tables.sites.resize(instruction.def_indexes().end, OperandSite::new(inst, true));
        tables.safepoints.extend(new_inst.kind.is_safepoint().then_some(inst));
        tables.synthetic_insts.extend(matches!(origin, InstOrigin::Synthetic(_)).then_some(inst));
        inst
    }

    /// Sets the [`OpcodeKind`] and operand annotations of the last instruction.
    pub fn set_constraint_info(
        &mut self,
        opcode_kind: OpcodeKind,
        annotations: impl IntoIterator<Item = OperandAnnotation>,
    ) {
        let (inst, data) = self.tables.insts.last_mut().expect("an instruction has been added");
        data.opcode_kind = opcode_kind;
        while self.annotations.pop_if(|entry| entry.0 == inst).is_some() {}
        self.annotations.extend(annotations.into_iter().map(|annotation| (inst, annotation)));
    }

    /// Calls [`Self::set_constraint_info`] with values derived from `operation` and `arguments`.
    pub fn infer_constraint_info(&mut self, operation: Operation, arguments: &[Argument]) {
        let last_inst = &self.tables.insts[Inst::new(self.tables.insts.len() - 1)];
        let result =
            self.function.operands[last_inst.operands.indexes()].get(last_inst.use_count as usize);
        let result = result.map(|def| self.tables.value_types[def.value]);
        let uses_calling_convention = last_inst.kind.is_call() || operation == Operation::Return;
        let annotations = OperandAnnotation::from_call(
            operation,
            if uses_calling_convention { arguments } else { &[] },
        );
        self.set_constraint_info(
            OpcodeKind::from_operation(operation, result, arguments),
            annotations,
        );
    }

    /// Replaces the machine's mask for the last instruction, which is a call.
    pub fn set_clobber_mask(&mut self, mask: ClobberMask) {
        let (inst, _) = self.tables.insts.last().expect("an instruction has been added");
        self.tables.clobber_masks.pop_if(|entry| entry.0 == inst);
        self.tables.clobber_masks.push((inst, mask));
    }

    /// Replaces the estimates by loop depth with one frequency for each block, in order.
    pub fn set_block_frequencies(&mut self, frequencies: Vec<u32>) {
        self.tables.block_frequencies = frequencies;
    }

    /// Copies the opcode kind, annotations and clobbers of `inst` in `original_function` to the last
    /// instruction. Every rewrite must call this, and preserve each operand's constraint, `late`
    /// flag and index.
    pub fn copy_constraint_info(&mut self, original_function: &Function, inst: Inst) {
        self.set_constraint_info(
            original_function.opcode_kind(inst),
            original_function.annotations(inst).iter().copied(),
        );
        if let Some(mask) = original_function.find_explicit_clobber_mask(inst) {
            self.set_clobber_mask(mask);
        }
        let (clobbers, explicit_clobbers) =
            (&mut self.function.clobbers, original_function.explicit_clobbers(inst));
        if !explicit_clobbers.is_empty() {
            clobbers.resize(self.tables.insts.len() - 1, Default::default());
            clobbers.push(explicit_clobbers);
        }
    }

    /// Requires that every jump target has been started and every block has a terminator.
    pub fn finish(self, span: Span, last_line: u32) -> Function {
        let Self { function, mut tables, blocks, jumps, phi_inputs, inputs, annotations } = self;
        let get_block = |label: Label| blocks[label].expect("every label has a block");
        let build_edge = |(from, label)| EdgeData { from, to: get_block(label) };
        tables.edges = jumps.into_iter().map(build_edge).collect();
        let edges_by_target =
            (0..tables.edges.len()).map(Edge::new).map(|edge| (tables.edges[edge].to, edge));
        tables.incoming_edges = EntityLists::from_pairs(tables.blocks.len(), edges_by_target);

        let (mut input_by_predecessor, mut copies) = (vec![None; tables.blocks.len()], Vec::new());
        for (to, data) in &tables.labels {
            let mut result_index = 0;
            for phi in data.phis.indexes().map(Phi::new) {
                let defs = &function.operands[tables.phis[phi].instruction.def_indexes()];
                let Some(result) = defs.first() else { continue };
                (tables.phis[phi].result_index, result_index) = (result_index, result_index + 1);
                tables.phi_results.push((phi, result.value));
                for &(label, input) in &inputs[phi_inputs[phi.index()].indexes()] {
                    input_by_predecessor[get_block(label).index()] = Some(input);
                }
                for &edge in &tables.incoming_edges[to] {
                    let input = input_by_predecessor[tables.edges[edge].from.index()];
                    copies.push((edge, result.value, input.expect("an input for each edge")));
                }
            }
            tables.phi_results.end_list();
        }
        tables.edge_copies =
            EntityLists::from_pairs(tables.edges.len(), copies.iter().map(|&copy| (copy.0, copy)));
        tables.set_annotations(&annotations);
        Function { span, last_line, tables: Arc::new(tables), ..function }
    }
}
