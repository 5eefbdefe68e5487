//! The machine-independent tables of a function, shared between its clones.

use cranelift_entity::{EntityRef, PrimaryMap};
use serde::{Deserialize, Serialize};

use super::{
    Block, Constant, ControlTransfer, Edge, Inst, InstKind, InstOrigin, Instruction, OpcodeKind,
    OperandAnnotation, Phi, Point, RegisterName, Value, ValueType,
};
use crate::support::Span;
use crate::support::lists::EntityLists;
use crate::target::{ClobberMask, OptionalOperation, Register};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct FunctionTables {
    /// Every name and template.
    pub text: String,
    pub values: PrimaryMap<Value, ValueData>,
    pub value_types: PrimaryMap<Value, ValueType>,
    pub constants: PrimaryMap<Constant, IndexRange>,
    pub blocks: PrimaryMap<Block, BlockData>,
    pub labels: PrimaryMap<Block, LabelData>,
    pub insts: PrimaryMap<Inst, InstData>,
    pub inst_metadata: PrimaryMap<Inst, InstMetadata>,
    pub inst_blocks: PrimaryMap<Inst, Block>,
    pub phis: PrimaryMap<Phi, PhiData>,
    pub edges: PrimaryMap<Edge, EdgeData>,
    pub annotations: EntityLists<Inst, OperandAnnotation>,
    pub register_names: PrimaryMap<RegisterName, (IndexRange, Span)>,
    /// Sorted by instruction.
    pub clobber_masks: Vec<(Inst, ClobberMask)>,
    /// Indexed by block, or empty.
    pub block_frequencies: Vec<u32>,

    pub incoming_edges: EntityLists<Block, Edge>,
    pub phi_results: EntityLists<Block, (Phi, Value)>,
    pub edge_copies: EntityLists<Edge, (Edge, Value, PhiInput)>,
    /// Indexed by operand.
    pub sites: Vec<OperandSite>,
    pub safepoints: Vec<Inst>,
    pub synthetic_insts: Vec<Inst>,
    /// The instructions on which a machine may impose operand constraints.
    pub constrainable_insts: Vec<Inst>,
    pub insts_with_operand_constraints: Vec<Inst>,
    pub control_transfers: Vec<(Inst, ControlTransfer)>,
    pub optional_operations: Vec<(Inst, OptionalOperation)>,
    pub copy_insts: Vec<Inst>,
    pub pseudo_insts: Vec<Inst>,
    pub distinct_value_types: Vec<ValueType>,
}

/// A half-open range of indexes into one of the tables.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct IndexRange {
    pub start: u32,
    pub end: u32,
}

impl IndexRange {
    pub fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    pub fn indexes(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct ValueData {
    pub name: IndexRange,
    pub base: Option<Value>,
    pub pin: Option<Register>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct BlockData {
    pub insts: IndexRange,
    pub edges: IndexRange,
}

/// Cold block data, which allocators do not read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct LabelData {
    pub name: IndexRange,
    pub span: Span,
    pub phis: IndexRange,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct InstData {
    pub operands: IndexRange,
    pub use_count: u32,
    pub kind: InstKind,
    pub opcode_kind: OpcodeKind,
}

/// Cold instruction data, which allocators do not read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct InstMetadata {
    pub span: Span,
    pub template: IndexRange,
    pub origin: InstOrigin,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct PhiData {
    pub instruction: Instruction,
    pub block: Block,
    /// Its position among those phis of its block that have a result.
    pub result_index: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct EdgeData {
    pub from: Block,
    pub to: Block,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum PhiInput {
    Value(Value),
    Constant(Constant),
}

impl PhiInput {
    pub fn value(self) -> Option<Value> {
        match self {
            PhiInput::Value(value) => Some(value),
            PhiInput::Constant(_) => None,
        }
    }
}

/// The instruction that an operand belongs to, and whether it is a def. Lets a pass run one flat
/// loop over all operands, avoiding a mispredicted inner loop exit per instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OperandSite(Point);

impl OperandSite {
    /// The entry has no uses, so its use point serves as the sentinel for phi operands.
    pub(super) const PHI: OperandSite = OperandSite(Point(0));

    pub(super) fn new(inst: Inst, is_def: bool) -> Self {
        Self(if is_def { Point::after(inst) } else { Point::at(inst) })
    }

    pub fn is_phi(self) -> bool {
        self == OperandSite::PHI
    }

    pub fn is_def(self) -> bool {
        !self.0.is_use_point()
    }

    pub fn inst(self) -> Inst {
        self.0.inst()
    }
}

impl FunctionTables {
    /// Stores `annotations`, which are in order of instruction, and fills the tables that index them.
    pub fn set_annotations(&mut self, annotations: &[(Inst, OperandAnnotation)]) {
        self.annotations = EntityLists::from_pairs(self.insts.len(), annotations.iter().copied());
        for (inst, data) in &self.insts {
            if data.opcode_kind != OpcodeKind::Other
                || !self.annotations[inst].is_empty()
                || data.kind.is_call()
                || matches!(data.kind, InstKind::Entry | InstKind::Copy)
            {
                self.constrainable_insts.push(inst);
            }
        }
        for &(inst, annotation) in annotations {
            match annotation {
                OperandAnnotation::Control(transfer) => {
                    self.control_transfers.push((inst, transfer))
                }
                OperandAnnotation::OptionalOperation(operation) => {
                    self.optional_operations.push((inst, operation))
                }
                _ if annotation.is_operand_constraint() => {
                    self.insts_with_operand_constraints.push(inst)
                }
                _ => {}
            }
        }
        self.insts_with_operand_constraints.dedup();
    }

    #[inline]
    pub fn get_operand_range(&self, first: Inst, last: Inst) -> std::ops::Range<usize> {
        let [first, last] = [first, last].map(|inst| self.insts[inst].operands);
        first.start as usize..last.end as usize
    }

    /// The number of blocks that end before instruction `index`, which may be out of bounds.
    pub fn count_blocks_before(&self, index: usize) -> usize {
        self.inst_blocks.get(Inst::new(index)).map_or(self.blocks.len(), |block| block.index())
    }
}
