//! The word-addressed memory of the course notations: each address refers to a separate word.

use std::collections::BTreeMap;

use super::Run;
use super::arithmetic::normalize_bits;
use super::memory::WORD_BYTES;
use super::operation::{Input, Output};
use super::trap::{Trap, TrapResult};
use crate::ir::ValueType;

/// The accounted size of one stored word.
const ENTRY_BYTES: u64 = 48;

/// The words that have been written, by address. All others are zero.
pub type WordMemory = BTreeMap<u64, u64>;

impl Run {
    /// Adds in the width of `base`. Traps if the sum is misaligned.
    pub(super) fn compute_word_address(&self, base: &Input, offset: u64) -> TrapResult<u64> {
        let address = normalize_bits(self.read_number(base)?.wrapping_add(offset), base.value_type);
        let alignment = self.program.word_memory_image.alignment;
        if address.is_multiple_of(alignment.into()) {
            return Ok(address);
        }
        Err(Trap::new(
            format!("accesses the misaligned address {}", address.cast_signed()),
            format!("the address of a word is a multiple of {alignment}"),
        ))
    }

    pub(super) fn read_word(&self, address: u64) -> u64 {
        self.word_memory.get(&address).copied().unwrap_or(0)
    }

    pub(super) fn load_word(&mut self, base: &Input, offset: &Input, to: Output) -> TrapResult<()> {
        let offset = self.read_number(offset)?;
        let bits = match base.value_type {
            ValueType::Pointer => self
                .memory
                .load(self.read_checked_address(base, offset, WORD_BYTES)?, WORD_BYTES as u8)?,
            _ => self.read_word(self.compute_word_address(base, offset)?).into(),
        };
        self.write_cell(to, self.decode_cell(to.value_type, bits, "loads")?);
        Ok(())
    }

    pub(super) fn store_word(
        &mut self,
        base: &Input,
        offset: &Input,
        value: &Input,
    ) -> TrapResult<()> {
        let (bits, offset) = (self.read_escaping_bits(value)?, self.read_number(offset)?);
        if base.value_type == ValueType::Pointer {
            let address = self.read_checked_address(base, offset, WORD_BYTES)?;
            return match value.value_type {
                ValueType::Pointer => self.memory.store_pointer(address, bits as u64),
                _ => self.memory.store(address, WORD_BYTES as u8, bits),
            };
        }
        let address = self.compute_word_address(base, offset)?;
        if !self.word_memory.contains_key(&address) {
            self.memory.reserve(ENTRY_BYTES)?;
        }
        self.word_memory.insert(address, bits as u64);
        Ok(())
    }
}
