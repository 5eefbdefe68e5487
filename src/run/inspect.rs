//! A read-only view of a run between two steps.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Run;
use super::arithmetic::normalize_bits;
use super::cell::{Cell, Poison};
use super::heap::Object;
use super::memory::WORD_BYTES;
use super::operation::Position;
use super::report::{GcOutcome, ObjectId};
use crate::ir::ValueType;
use crate::support::Span;
use crate::target::Register;

/// The contents of a register, a slot, a value or a word of an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum CellValue {
    Integer(i64),
    /// The bits of a float.
    Single(u32),
    Double(u64),
    Wide {
        low: u64,
        high: u64,
    },
    Null,
    /// A pointer to a live object. A derived pointer's offset may be out of bounds.
    Pointer {
        address: u64,
        identity: ObjectId,
        offset: i64,
    },
    /// Not updated by a collection. `outcome` is `None` if it is no longer in the heap's history.
    Stale {
        address: u64,
        #[serde(rename = "fate")]
        outcome: Option<GcOutcome>,
    },
    Poison(Poison),
}

impl fmt::Display for CellValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            CellValue::Integer(number) => write!(f, "{number}"),
            CellValue::Single(bits) => write!(f, "{:?}", f32::from_bits(bits)),
            CellValue::Double(bits) => write!(f, "{:?}", f64::from_bits(bits)),
            CellValue::Wide { low, high } => write!(f, "0x{high:016x}{low:016x}"),
            CellValue::Null => f.write_str("null"),
            CellValue::Pointer { identity, offset: 0, .. } => write!(f, "{identity}"),
            CellValue::Pointer { identity, offset, .. } => write!(f, "{identity}{offset:+}"),
            CellValue::Stale { outcome: Some(outcome), .. } => {
                write!(f, "stale {}", outcome.identity)
            }
            CellValue::Stale { outcome: None, .. } => f.write_str("stale"),
            CellValue::Poison(Poison::Unwritten) => f.write_str("unwritten"),
            CellValue::Poison(_) => f.write_str("poison"),
        }
    }
}

/// The frame of an active call.
#[derive(Clone, Copy)]
pub struct FrameView<'a> {
    /// An index into the module's functions.
    pub function: usize,
    /// In the innermost frame, the line that runs next or that ended the run. In the others, a call.
    pub position: Position,
    /// The span of the source instruction at or adjacent to `position`.
    pub span: Span,
    run: &'a Run,
    cells: &'a [Cell],
}

impl<'a> FrameView<'a> {
    /// One entry per slot, in `Frame::slots` order; in a source program, one per value.
    pub fn contents(self) -> impl ExactSizeIterator<Item = CellValue> + use<'a> {
        self.cells.iter().map(move |&cell| self.run.inspect_cell(cell))
    }
}

/// An object in the managed space. It may be garbage that no collection has found yet.
#[derive(Clone, Copy)]
pub struct ObjectView<'a> {
    pub identity: ObjectId,
    pub address: u64,
    pub bytes: u32,
    run: &'a Run,
}

impl<'a> ObjectView<'a> {
    /// The object's 8-byte words: `Pointer` or `Null` if written as a pointer, else `Integer`.
    pub fn words(self) -> impl ExactSizeIterator<Item = CellValue> + use<'a> {
        let space = &self.run.memory.heap.space;
        (0..self.bytes.div_ceil(WORD_BYTES as u32)).map(move |index| {
            let field = self.address + WORD_BYTES * u64::from(index);
            let bits = space.segment.read_word(field);
            if !space.segment.is_pointer(field) {
                return CellValue::Integer(bits.cast_signed());
            }
            space
                .find_object(bits)
                .map_or(CellValue::Null, |object| make_pointer_value(object, bits))
        })
    }
}

impl Run {
    /// The number of active calls.
    pub fn depth(&self) -> usize {
        self.call_stack.len()
    }

    /// Innermost first. Never empty: the entry function's frame is retained after it returns.
    pub fn frames(&self) -> impl Iterator<Item = FrameView<'_>> {
        self.iter_activations().map(|(activation, operation)| FrameView {
            function: activation.function,
            position: self.program.positions[operation],
            span: self.find_source_span(activation, operation),
            run: self,
            cells: &self.cells[activation.base..]
                [..self.program.functions[activation.function].frame_cell_count()],
        })
    }

    /// Each register of the machine with its contents. Empty for a source program.
    pub fn registers(&self) -> impl Iterator<Item = (Register, CellValue)> {
        let registers =
            self.program.machine.iter().flat_map(|machine| machine.named_registers.iter());
        registers.map(|register| (register, self.inspect_cell(self.cells[register.index()])))
    }

    /// In order of address.
    pub fn objects(&self) -> impl ExactSizeIterator<Item = ObjectView<'_>> {
        let build_object_view = |&Object { identity, address, bytes }| ObjectView {
            identity,
            address,
            bytes,
            run: self,
        };
        self.memory.heap.space.objects.iter().map(build_object_view)
    }

    pub(super) fn inspect_cell(&self, cell: Cell) -> CellValue {
        match cell {
            Cell::Number { bits: 0, value_type: ValueType::Pointer } => CellValue::Null,
            Cell::Number { bits, value_type: ValueType::Single } => CellValue::Single(bits as u32),
            Cell::Number { bits, value_type: ValueType::Double } => CellValue::Double(bits),
            Cell::Number { bits, value_type } => {
                CellValue::Integer(normalize_bits(bits, value_type).cast_signed())
            }
            Cell::Wide { low, high } => CellValue::Wide { low, high },
            Cell::Pointer { address, object, .. } => {
                match self.memory.heap.space.find_object(object) {
                    Some(object) => make_pointer_value(object, address),
                    None => {
                        CellValue::Stale { address, outcome: self.memory.heap.find_outcome(object) }
                    }
                }
            }
            Cell::Poison(poison) => CellValue::Poison(poison),
        }
    }
}

fn make_pointer_value(object: Object, address: u64) -> CellValue {
    let offset = address.wrapping_sub(object.address).cast_signed();
    CellValue::Pointer { address, identity: object.identity, offset }
}
