//! The operations to which source and allocated programs are lowered. Each takes one step.

use cranelift_entity::packed_option::PackedOption;
use serde::{Deserialize, Serialize};

use super::trap::Trap;
use crate::allocation::listing::Line;
use crate::ir::semantics::{Arithmetic, Comparison, Type, Width};
use crate::ir::{Value, ValueType};
use crate::target::RegisterSet;

/// A line of a function's code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    /// In a source program: an instruction, or an `EdgeJump` that represents the edge's phis.
    pub line: Line,
    /// The line's index in `AllocatedCode::for_each_line` order. Zero in a source program.
    pub index: u32,
    /// Byte offset from the start of the function's code. Zero in a source program.
    pub address: u32,
}

/// Refers to a cell: a register or literal by absolute index, or a slot or value by frame index.
#[derive(Clone, Copy, Debug)]
pub struct CellRef {
    pub index: u32,
    pub in_frame: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Input {
    pub cell_ref: CellRef,
    /// The type with which the cell is read.
    pub value_type: ValueType,
    pub value: PackedOption<Value>,
}

#[derive(Clone, Copy, Debug)]
pub struct Output {
    pub cell_ref: CellRef,
    pub value_type: ValueType,
    /// The size of the destination in bytes.
    pub capacity: u8,
}

#[derive(Clone, Debug)]
pub struct Call {
    pub callee: Input,
    pub arguments: Vec<(Input, Type)>,
    pub result: Option<(Output, Type)>,
    /// Offset of an aggregate result within the caller's result area.
    pub result_offset: u64,
}

/// A target is an index into the program's operations.
#[derive(Clone, Debug)]
#[repr(u8)]
pub enum Op {
    Nop,
    /// Copies the cell, including poison: only a use of poison traps.
    Move {
        from: CellRef,
        to: Output,
    },
    Cast {
        input: Input,
        to: Output,
    },
    Negate {
        input: Input,
        to: Output,
    },
    Extend {
        width: Width,
        input: Input,
        to: Output,
    },
    Convert {
        signed: bool,
        input: Input,
        to: Output,
    },
    Arithmetic {
        operator: Arithmetic,
        left: Input,
        right: Input,
        to: Output,
        /// The registers that a division clobbers.
        clobbers: RegisterSet,
    },
    Compare {
        comparison: Comparison,
        left: Input,
        right: Input,
        to: Output,
    },
    DerivePointer {
        subtract: bool,
        base: Input,
        offset: Input,
        to: Output,
    },
    Load {
        width: Width,
        address: Input,
        to: Output,
    },
    Store {
        bytes: u8,
        value: Input,
        address: Input,
    },
    Index {
        bytes: u8,
        address: Input,
        index: Input,
        to: Output,
    },
    /// If either part of an address is a managed pointer, `base` is.
    LoadWord {
        base: Input,
        offset: Input,
        to: Output,
    },
    StoreWord {
        base: Input,
        offset: Input,
        value: Input,
    },
    Print(Box<[(Input, Type)]>),
    PrintWord {
        address: Input,
    },
    CopyMemory {
        from: Input,
        to: Input,
        bytes: Input,
    },
    StackAllocate {
        alignment: u8,
        bytes: Input,
        to: Output,
    },
    New {
        bytes: Input,
        to: Output,
    },
    Safepoint,
    Call(Box<Call>),
    VaStart {
        list: Input,
    },
    VaArg {
        list: Input,
        to: Output,
    },
    Jump {
        target: u32,
    },
    Branch {
        condition: Input,
        targets: [u32; 2],
    },
    BranchIf {
        comparison: Comparison,
        left: Input,
        right: Input,
        targets: [u32; 2],
    },
    /// The parallel copy for the phis on one edge of a source program.
    Phis {
        copies: Box<[(CellRef, Output)]>,
        target: u32,
    },
    Return(Option<(Input, Type)>),
    /// An instruction that cannot be executed. It traps only when reached.
    Trap(Trap),
}
