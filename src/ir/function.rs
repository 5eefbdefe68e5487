//! [`Function`] and its accessors.

use std::sync::Arc;

use cranelift_entity::EntityRef;
use serde::{Deserialize, Serialize};

use super::tables::{FunctionTables, InstData, InstMetadata};
use super::template::{self, Placeholder};
use super::{
    Block, Constant, Edge, EdgeData, Inst, InstOrigin, Instruction, ListingSyntax, Operand,
    OperandSite, Phi, PhiInput, Point, Range, SourceKind, Value, ValueType,
};
use crate::support::{Span, count_work};
use crate::target::{Bank, Machine, RegisterSet};

/// Bounds [`Function::block_frequencies`], so that weighted sums over a function fit in 64 bits.
pub const MAX_BLOCK_FREQUENCY: u32 = 100_000;

/// Made by [`super::FunctionBuilder`]. [`super::verify_function`] checks its invariants.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Function {
    pub name: String,
    pub source_kind: SourceKind,
    /// The syntax of inserted code, which matches that of the instruction templates.
    pub listing_syntax: Arc<ListingSyntax>,
    /// Whether the function's text can be parsed without the rest of its module.
    pub is_separately_parsable: bool,
    /// The span of the entire definition.
    pub span: Span,
    pub last_line: u32,
    /// The hidden parameter of a variadic function, which stays live to every exit.
    pub va_snapshot: Option<Value>,
    /// The most stack bytes that the arguments of one call take. Constraint lowering sets it.
    pub outgoing_bytes: u32,
    /// The machine declared in the source file. If present, it overrides any other target.
    pub machine: Option<Arc<Machine>>,
    /// Present if the function was lowered from an interval list or an interference graph.
    pub exercise: Option<Box<super::Exercise>>,
    /// Present if the function was parsed from x86 assembly.
    pub x86: Option<Arc<super::x86::FunctionInfo>>,
    /// The compiler's position for each instruction of a dump. Empty for any other function.
    pub inst_positions: Vec<u32>,
    /// The `pin:` directives in the source.
    pub pin_directives: Vec<super::PinDirective>,
    pub(super) pinned_locations: Vec<(Value, super::PinnedLocation)>,
    pub(super) tables: Arc<FunctionTables>,
    pub(super) operands: Vec<Operand>,
    /// Explicit clobbers, indexed by instruction. Missing trailing entries are empty sets.
    pub(super) clobbers: Vec<RegisterSet>,
}

/// An iterator over ids.
pub trait IdIterator<K>: DoubleEndedIterator<Item = K> + ExactSizeIterator + Clone {}
impl<K, I: DoubleEndedIterator<Item = K> + ExactSizeIterator + Clone> IdIterator<K> for I {}

fn iterate_ids<K: EntityRef>(indexes: std::ops::Range<usize>) -> impl IdIterator<K> {
    indexes.map(|index| {
        count_work();
        K::new(index)
    })
}

impl Function {
    pub fn values(&self) -> impl IdIterator<Value> + use<> {
        iterate_ids(0..self.tables.values.len())
    }

    /// The name with its sigil.
    pub fn value_name(&self, value: Value) -> &str {
        &self.tables.text[self.tables.values[value].name.indexes()]
    }

    pub fn value_type(&self, value: Value) -> ValueType {
        count_work();
        self.tables.value_types[value]
    }

    /// The type of each value, indexed by value.
    pub fn value_types(&self) -> &[ValueType] {
        self.tables.value_types.as_values_slice()
    }

    pub fn has_value_type(&self, value_type: ValueType) -> bool {
        self.distinct_value_types().contains(&value_type)
    }

    /// Each type that some value has, once.
    pub fn distinct_value_types(&self) -> &[ValueType] {
        &self.tables.distinct_value_types
    }

    /// Whether some value belongs to `bank`.
    pub fn uses_bank(&self, bank: Bank) -> bool {
        self.distinct_value_types().iter().any(|value_type| value_type.bank() == bank)
    }

    /// For a derived pointer in a prepared function, the value that points to its object's start.
    pub fn base(&self, value: Value) -> Option<Value> {
        self.tables.values[value].base
    }

    pub fn constant_text(&self, constant: Constant) -> &str {
        &self.tables.text[self.tables.constants[constant].indexes()]
    }

    pub fn blocks(&self) -> impl IdIterator<Block> + use<> {
        iterate_ids(0..self.tables.blocks.len())
    }

    pub fn entry_block(&self) -> Block {
        Block::new(0)
    }

    /// The name with its sigil.
    pub fn block_name(&self, block: Block) -> &str {
        &self.tables.text[self.tables.labels[block].name.indexes()]
    }

    /// The relative execution frequency of each block, or empty if the reader supplied none.
    pub fn block_frequencies(&self) -> &[u32] {
        &self.tables.block_frequencies
    }

    /// The span of the block's label.
    pub fn block_span(&self, block: Block) -> Span {
        self.tables.labels[block].span
    }

    /// The instructions of `block`, including the terminator and excluding phis.
    pub fn block_insts(&self, block: Block) -> impl IdIterator<Inst> + use<> {
        iterate_ids(self.tables.blocks[block].insts.indexes())
    }

    pub fn first_inst(&self, block: Block) -> Inst {
        count_work();
        Inst::from_u32(self.tables.blocks[block].insts.start)
    }

    pub fn terminator(&self, block: Block) -> Inst {
        Inst::from_u32(self.tables.blocks[block].insts.end - 1)
    }

    /// From the block's label to its terminator.
    #[inline]
    pub fn get_block_range(&self, block: Block) -> Range {
        Range::new(Point::at(self.first_inst(block)).previous(), Point::at(self.terminator(block)))
    }

    /// The block whose label is at `point`.
    pub fn find_label_at(&self, point: Point) -> Option<Block> {
        let get_block = |inst| self.tables.inst_blocks.get(Inst::from_u32(inst)).copied();
        let (before, after) = (get_block(point.0 / 2)?, get_block(point.0.div_ceil(2))?);
        (before != after).then_some(after)
    }

    pub fn get_block_at(&self, point: Point) -> Block {
        self.get_inst_block(Inst::new(self.insts().len().min(point.0.div_ceil(2) as usize + 1) - 1))
    }

    pub fn edges(&self) -> impl IdIterator<Edge> + use<> {
        iterate_ids(0..self.tables.edges.len())
    }

    #[inline]
    pub fn edge(&self, edge: Edge) -> EdgeData {
        count_work();
        self.tables.edges[edge]
    }

    /// In the order of the terminator's targets.
    pub fn outgoing_edges(&self, block: Block) -> impl IdIterator<Edge> + use<> {
        iterate_ids(self.tables.blocks[block].edges.indexes())
    }

    pub fn incoming_edges(&self, block: Block) -> &[Edge] {
        &self.tables.incoming_edges[block]
    }

    /// The edges whose terminators lie within `range`.
    pub fn find_edges_leaving(&self, range: Range) -> impl IdIterator<Edge> + use<> {
        let get_first_edge = |inst: u32| {
            let block = Block::new(self.tables.count_blocks_before(inst as usize));
            self.tables
                .blocks
                .get(block)
                .map_or(self.edges().len(), |data| data.edges.start as usize)
        };
        iterate_ids(get_first_edge(range.first.0.div_ceil(2))..get_first_edge(range.last.0 / 2 + 1))
    }

    /// The edges whose labels lie within `range`.
    pub fn find_edges_entering(&self, range: Range) -> &[Edge] {
        let get_next_block = |inst: u32| {
            Block::new(self.blocks().len().min(self.tables.count_blocks_before(inst as usize) + 1))
        };
        let blocks = get_next_block(range.first.0 / 2)..get_next_block(range.last.0.div_ceil(2));
        self.tables.incoming_edges.get_concatenated_lists(blocks)
    }

    pub fn successors(&self, block: Block) -> impl IdIterator<Block> {
        self.outgoing_edges(block).map(|edge| self.tables.edges[edge].to)
    }

    pub fn predecessors(&self, block: Block) -> impl IdIterator<Block> {
        self.incoming_edges(block).iter().map(|&edge| self.tables.edges[edge].from)
    }

    pub fn insts(&self) -> impl IdIterator<Inst> + use<> {
        iterate_ids(0..self.tables.insts.len())
    }

    #[inline]
    pub fn inst(&self, inst: Inst) -> Instruction {
        count_work();
        let InstData { operands, use_count, kind, .. } = self.tables.insts[inst];
        let InstMetadata { span, template, .. } = self.tables.inst_metadata[inst];
        Instruction { kind, span, template, operands, use_count }
    }

    /// The calls and the other instructions that may run the garbage collector.
    pub fn safepoints(&self) -> &[Inst] {
        &self.tables.safepoints
    }

    pub fn copy_insts(&self) -> &[Inst] {
        &self.tables.copy_insts
    }

    /// The instructions for which [`super::InstKind::is_pseudo`] holds.
    pub fn pseudo_insts(&self) -> &[Inst] {
        &self.tables.pseudo_insts
    }

    /// The instructions that the compiler inserted.
    pub fn synthetic_insts(&self) -> &[Inst] {
        &self.tables.synthetic_insts
    }

    pub fn get_inst_block(&self, inst: Inst) -> Block {
        count_work();
        self.tables.inst_blocks[inst]
    }

    pub fn origin(&self, inst: Inst) -> InstOrigin {
        self.tables.inst_metadata[inst].origin
    }

    /// Every operand of every instruction and phi. See [`Instruction::use_indexes`].
    pub fn operands(&self) -> &[Operand] {
        &self.operands
    }

    /// The site of each operand, indexed like [`Self::operands`].
    pub fn sites(&self) -> &[OperandSite] {
        &self.tables.sites
    }

    /// The indexes of the operands of the instructions of `block`, and of any phis among them.
    pub fn get_block_operand_range(&self, block: Block) -> std::ops::Range<usize> {
        self.tables.get_operand_range(self.first_inst(block), self.terminator(block))
    }

    #[inline]
    pub fn uses(&self, inst: Inst) -> &[Operand] {
        count_work();
        &self.operands[self.inst(inst).use_indexes()]
    }

    #[inline]
    pub fn defs(&self, inst: Inst) -> &[Operand] {
        count_work();
        &self.operands[self.inst(inst).def_indexes()]
    }

    pub fn defines_value(&self, inst: Inst, value: Value) -> bool {
        self.defs(inst).iter().any(|operand| operand.value == value)
    }

    /// Replaces `old` with `new` in the uses and defs of `inst`, preserving its id and template.
    pub fn replace_value(&mut self, inst: Inst, old: Value, new: Value) {
        let operands = self.inst(inst).operands;
        for operand in &mut self.operands[operands.indexes()] {
            if operand.value == old {
                operand.value = new;
            }
        }
    }

    /// Every phi of `block`, including phis of proof temporaries, which have no result.
    pub fn source_phis(&self, block: Block) -> impl IdIterator<Phi> + use<> {
        iterate_ids(self.tables.labels[block].phis.indexes())
    }

    /// The phis of `block` that have a result, with that result.
    pub fn phis(&self, block: Block) -> impl Iterator<Item = (Phi, Value)> + Clone {
        self.tables.phi_results[block].iter().copied()
    }

    /// [`Self::phis`], of every block.
    pub fn all_phis(&self) -> impl Iterator<Item = (Block, Value)> + Clone {
        self.tables
            .phi_results
            .items()
            .iter()
            .map(|&(phi, result)| (self.tables.phis[phi].block, result))
    }

    pub fn phi(&self, phi: Phi) -> Instruction {
        self.tables.phis[phi].instruction
    }

    /// The input of `phi` for `edge`. `phi` must have a result.
    pub fn phi_input(&self, phi: Phi, edge: Edge) -> PhiInput {
        self.tables.edge_copies[edge][self.tables.phis[phi].result_index as usize].2
    }

    /// The parallel copy that the successor's phis perform on `edge`.
    pub fn edge_copies(&self, edge: Edge) -> impl Iterator<Item = (Value, PhiInput)> + Clone {
        self.tables.edge_copies[edge].iter().map(|&(_, result, input)| (result, input))
    }

    /// [`Self::edge_copies`], of every edge.
    pub fn all_edge_copies(&self) -> impl ExactSizeIterator<Item = (Edge, Value, PhiInput)> {
        self.tables.edge_copies.items().iter().copied()
    }

    /// [`Self::edge_copies`], of every edge that leaves `block`.
    pub fn outgoing_copies(&self, block: Block) -> &[(Edge, Value, PhiInput)] {
        let edges = self.tables.blocks[block].edges;
        self.tables
            .edge_copies
            .get_concatenated_lists(Edge::from_u32(edges.start)..Edge::from_u32(edges.end))
    }

    pub fn template(&self, instruction: Instruction) -> &str {
        &self.tables.text[instruction.template.indexes()]
    }

    /// Prints `instruction`, which is in `block`. `write_operand` receives an index into
    /// [`Self::operands`], and `write_target` the edge whose target label is to be written.
    pub fn print_instruction(
        &self,
        instruction: Instruction,
        block: Block,
        out: &mut String,
        write_operand: impl Fn(usize, &mut String),
        write_target: impl Fn(Edge, &mut String),
    ) {
        let first_edge = self.tables.blocks[block].edges.start as usize;
        template::print(self.template(instruction), out, |placeholder, out| match placeholder {
            Placeholder::Use(index) => write_operand(instruction.use_indexes().start + index, out),
            Placeholder::Def(index) => write_operand(instruction.def_indexes().start + index, out),
            Placeholder::Target(index) => write_target(Edge::new(first_edge + index), out),
        });
    }

    /// Formats `instruction` with the source names of its values and blocks.
    pub fn format_instruction(&self, instruction: Instruction, block: Block) -> String {
        let mut out = String::new();
        self.print_instruction(
            instruction,
            block,
            &mut out,
            |index, out| out.push_str(self.value_name(self.operands[index].value)),
            |edge, out| out.push_str(self.block_name(self.tables.edges[edge].to)),
        );
        out
    }

    pub fn format_inst(&self, inst: Inst) -> String {
        self.format_instruction(self.inst(inst), self.get_inst_block(inst))
    }

    /// The line of the label or instruction at `point`.
    pub fn get_line_at(&self, point: Point) -> u32 {
        match self.find_label_at(point) {
            Some(block) => self.block_span(block).line,
            None => self.inst(point.inst()).span.line,
        }
    }
}
