//! Reads and writes cells. Every use of poison or of a stale pointer is detected here.

use cranelift_entity::EntityRef;

use super::arithmetic::normalize_bits;
use super::cell::{Cell, Poison};
use super::operation::{CellRef, Input, Output};
use super::trap::{INVALID_ALLOCATION_HELP, Trap, TrapResult};
use super::{CellValue, Run};
use crate::allocation::{Location, Slot};
use crate::ir::ValueType;
use crate::support::text_format::format_count;

const STALE_HELP: &str =
    "a pointer that lives across a safepoint must be in a slot that its map names";
const CLOBBERED_HELP: &str =
    "a value that lives across a call or a division must be in a location that it does not clobber";

impl Run {
    #[inline]
    fn get_cell_index(&self, cell_ref: CellRef) -> usize {
        cell_ref.index as usize + if cell_ref.in_frame { self.frame_base } else { 0 }
    }

    #[inline]
    pub(super) fn read_cell(&self, cell_ref: CellRef) -> Cell {
        self.cells[self.get_cell_index(cell_ref)]
    }

    #[inline]
    pub(super) fn write_cell(&mut self, to: Output, cell: Cell) {
        let index = self.get_cell_index(to.cell_ref);
        self.cells[index] = cell.truncate_to(to.capacity);
    }

    #[inline]
    pub(super) fn write_number(&mut self, to: Output, bits: u64) {
        self.write_cell(
            to,
            Cell::Number { bits: normalize_bits(bits, to.value_type), value_type: to.value_type },
        );
    }

    /// The cell for bits that come from memory or from another function.
    pub(super) fn decode_cell(
        &self,
        value_type: ValueType,
        bits: u128,
        verb: &str,
    ) -> TrapResult<Cell> {
        match value_type {
            ValueType::Pointer => self.memory.validate_pointer(bits as u64, verb),
            ValueType::Wide => Ok(Cell::new(bits, value_type)),
            _ => Ok(Cell::Number { bits: normalize_bits(bits as u64, value_type), value_type }),
        }
    }

    #[inline]
    pub(super) fn read_number(&self, input: &Input) -> TrapResult<u64> {
        let bits = match self.cells[self.get_cell_index(input.cell_ref)] {
            Cell::Number { bits, .. } => bits,
            _ => self.read_bits(input)? as u64,
        };
        Ok(normalize_bits(bits, input.value_type))
    }

    fn read_bits(&self, input: &Input) -> TrapResult<u128> {
        if let Some((object, _)) = self.find_base_object(input)
            && self.memory.heap.is_stale(object)
        {
            let outcome = self.memory.heap.describe_outcome(object);
            return Err(self.make_invalid_read_trap(
                input,
                &format!("the pointer is stale: {outcome}"),
                STALE_HELP,
            ));
        }
        self.read_cell(input.cell_ref).bits().map_err(|poison| {
            let help = match poison {
                Poison::Unwritten => INVALID_ALLOCATION_HELP,
                Poison::Clobbered { .. } | Poison::Divided { .. } => CLOBBERED_HELP,
                Poison::NoResult { .. } => "give the callee's `ret` a value",
            };
            self.make_invalid_read_trap(input, &poison.to_string(), help)
        })
    }

    /// The address and size of the base object of a `p` input. An `l` copied from a `p` has the
    /// same cell contents, but is treated as a plain number.
    fn find_base_object(&self, input: &Input) -> Option<(u64, u64)> {
        let Cell::Pointer { object, bytes, .. } = self.read_cell(input.cell_ref) else {
            return None;
        };
        let value_type = self.get_current_function().function.value_type(input.value.expand()?);
        (value_type == ValueType::Pointer).then_some((object, bytes.into()))
    }

    /// Reads an address for an access of `bytes` bytes. A `p` may access only its base object.
    #[inline]
    pub(super) fn read_address(&self, input: &Input, bytes: u64) -> TrapResult<u64> {
        match self.cells[self.get_cell_index(input.cell_ref)] {
            Cell::Number { bits, .. } => Ok(bits),
            _ => self.read_checked_address(input, 0, bytes),
        }
    }

    pub(super) fn read_checked_address(
        &self,
        input: &Input,
        extra_offset: u64,
        bytes: u64,
    ) -> TrapResult<u64> {
        let address = (self.read_bits(input)? as u64).wrapping_add(extra_offset);
        let Some((object, size)) = self.find_base_object(input) else { return Ok(address) };
        if address.wrapping_sub(object).saturating_add(bytes) <= size {
            return Ok(address);
        }
        let CellValue::Pointer { identity, offset, .. } =
            self.inspect_cell(self.read_cell(input.cell_ref))
        else {
            unreachable!("a pointer that is not stale has a live object")
        };
        let (offset, size) =
            (offset.wrapping_add(extra_offset.cast_signed()), format_count(size, "byte"));
        let position = format!("offset {offset} of object {identity}, which has {size}");
        let (reason, help) = match bytes {
            0 => (
                format!("it points to {position}"),
                "a pointer that is stored, passed or returned must be in its object or at its end",
            ),
            _ => (
                format!("there is no room for {} at {position}", format_count(bytes, "byte")),
                "check the offset against the size that `new` was given",
            ),
        };
        Err(self.make_invalid_read_trap(input, &reason, help))
    }

    /// Reads bits that are stored to memory or passed to another function. A pointer must be in
    /// bounds, because from then on the collector identifies its object by address alone.
    #[inline]
    pub(super) fn read_escaping_bits(&self, input: &Input) -> TrapResult<u128> {
        match input.value_type {
            ValueType::Pointer => {
                let address = self.read_address(input, 0)?;
                self.memory
                    .validate_pointer(address, "stores, passes or returns")
                    .map(|_| address.into())
            }
            ValueType::Wide => self.read_bits(input),
            _ => self.read_number(input).map(u128::from),
        }
    }

    #[cold]
    fn make_invalid_read_trap(&self, input: &Input, reason: &str, help: &str) -> Trap {
        let (lowered_function, value) = (self.get_current_function(), input.value.expand());
        let name = value.map_or("a constant", |value| lowered_function.function.value_name(value));
        let index = input.cell_ref.index as usize;
        let named_location =
            self.program.machine.as_ref().zip(lowered_function.frame_metadata.as_ref());
        let named_location = named_location.and_then(|(machine, metadata)| {
            if input.cell_ref.in_frame {
                let slot = Slot::new(index);
                return Some((Location::Slot(slot), metadata.frame.slots[slot].name()));
            }
            let register =
                machine.named_registers.iter().find(|register| register.index() == index)?;
            Some((Location::Register(register), machine.register_name(register).to_owned()))
        });
        let from =
            named_location.as_ref().map_or(String::new(), |(_, name)| format!(" from {name}"));
        let location = named_location.map(|(location, _)| location);
        Trap::new(format!("reads {name}{from}, but {reason}"), help).with_operand(value, location)
    }
}
