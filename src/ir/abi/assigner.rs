//! Assigns each argument the next ABI register of its bank, or a stack offset when none remains.

use super::{AbiLocation, PassingRule, RegisterCounts, StructureLayout, UnsupportedFeature};
use crate::ir::ValueType;
use crate::target::{Abi, Bank, CallingConvention, MAX_BANKS, Register, RegisterSet};

/// The largest structure that AAPCS64 and RISC-V pass in integer registers.
const MAX_REGISTER_STRUCTURE_BYTES: u32 = 16;

pub struct AbiAssigner<'a> {
    convention: &'a CallingConvention,
    /// For each bank, the remainder of the convention's register list.
    registers: [std::slice::Iter<'a, Register>; MAX_BANKS],
    /// The remaining registers for [`PassingRule::X87Float`] results.
    x87_registers: std::slice::Iter<'a, Register>,
    /// The rule for the next argument.
    pending_passing: Option<PassingRule>,
    /// How many of the next arguments go on the stack even if a register remains.
    forced_stack_count: u8,
    is_result: bool,
    is_fastcc: bool,
    pub is_variadic: bool,
    /// Whether a built-in ABI has no location for a result once the registers run out.
    pub requires_registers: bool,
    pub occupied_registers: RegisterSet,
    pub stack_words: u32,
}

impl<'a> AbiAssigner<'a> {
    pub fn for_arguments(convention: &'a CallingConvention) -> Self {
        Self {
            convention,
            registers: std::array::from_fn(|_| convention.arguments.iter()),
            x87_registers: convention.x87_results.iter(),
            pending_passing: None,
            forced_stack_count: 0,
            is_result: false,
            is_fastcc: false,
            is_variadic: false,
            requires_registers: false,
            occupied_registers: RegisterSet::EMPTY,
            stack_words: 0,
        }
    }

    pub fn for_results(convention: &'a CallingConvention) -> Self {
        let registers = std::array::from_fn(|_| convention.results.iter());
        Self { registers, is_result: true, ..Self::for_arguments(convention) }
    }

    fn count_remaining_registers(&self, bank: Bank) -> usize {
        self.registers[bank.index()].clone().filter(|register| register.bank() == bank).count()
    }

    fn take_register(&mut self, bank: Bank) -> Option<AbiLocation> {
        let register = *self.registers[bank.index()].find(|register| register.bank() == bank)?;
        Some(self.reserve_register(register))
    }

    fn exhaust_bank(&mut self, bank: Bank) {
        self.registers[bank.index()] = [].iter();
    }

    pub fn reserve_register(&mut self, register: Register) -> AbiLocation {
        self.occupied_registers.insert(register);
        AbiLocation::Register(register)
    }

    fn reserve_stack(&mut self, bytes: u32, alignment: u32) -> AbiLocation {
        let aligned_word = self.stack_words.checked_next_multiple_of(alignment.div_ceil(8));
        let word = aligned_word.unwrap_or(u32::MAX);
        self.stack_words = word.saturating_add(bytes.div_ceil(8));
        AbiLocation::Stack(word)
    }

    pub fn assign_stack(&mut self, value_type: ValueType) -> AbiLocation {
        let bytes = value_type.pool().slot_bytes();
        self.reserve_stack(bytes, bytes)
    }

    /// Prepares for the arguments that `passing` describes.
    pub fn apply_passing(&mut self, passing: PassingRule) -> Result<(), UnsupportedFeature> {
        match (passing, self.convention.abi) {
            (_, Abi::Custom) => {}
            (PassingRule::TargetDependent, _) => {
                return Err("an integer over 128 bits, or a vector that fits no 16-byte register,");
            }
            (PassingRule::X87Float | PassingRule::Float128 | PassingRule::Vector, Abi::RiscV) => {
                return Err("a vector or a 16-byte float in integer registers");
            }
            (PassingRule::Pair { .. } | PassingRule::Array { .. }, _) if self.is_result => {}
            (PassingRule::Pair { is_i128 }, _) => self.align_pair(is_i128),
            (PassingRule::Array { length, element }, Abi::Aapcs64) => {
                if element != ValueType::Word
                    && self.count_remaining_registers(element.bank()) < length.into()
                {
                    if element == ValueType::Single && length > 1 {
                        return Err("an array of 4-byte floats packed on the stack");
                    }
                    self.exhaust_bank(element.bank());
                }
            }
            (PassingRule::Array { .. }, _) => {}
            (PassingRule::StructureResult(layout), _) => {
                if self.is_returned_in_memory(layout) {
                    self.assign_result_address()?;
                }
            }
            (PassingRule::FastCc, _) if self.convention.fastcc_arguments.is_empty() => {}
            (PassingRule::FastCc, _) => {
                self.is_fastcc = true;
                self.registers = std::array::from_fn(|_| self.convention.fastcc_arguments.iter());
            }
            _ => self.pending_passing = Some(passing),
        }
        Ok(())
    }

    fn align_pair(&mut self, is_i128: bool) {
        let remaining_count = self.count_remaining_registers(Bank::INTEGER);
        let (needs_even_register, is_on_stack) = match self.convention.abi {
            Abi::SystemV if !is_i128 => return,
            Abi::RiscV if self.is_fastcc => return,
            Abi::SystemV => (false, remaining_count < 2),
            Abi::RiscV if !self.is_variadic => (false, remaining_count == 0),
            _ => (true, remaining_count < 2),
        };
        if needs_even_register && remaining_count % 2 == 1 {
            self.take_register(Bank::INTEGER);
        }
        if is_on_stack {
            self.reserve_stack(0, 16);
            self.forced_stack_count = 2;
        }
    }

    fn is_returned_in_memory(&self, layout: StructureLayout) -> bool {
        let is_large = layout.bytes > MAX_REGISTER_STRUCTURE_BYTES;
        match self.convention.abi {
            Abi::SystemV => layout.eightbytes.is_none(),
            Abi::Aapcs64 => is_large && layout.homogeneous_count == 0,
            Abi::RiscV => is_large && layout.flattened_counts.is_none(),
            Abi::Custom => false,
        }
    }

    fn assign_result_address(&mut self) -> Result<AbiLocation, UnsupportedFeature> {
        match self.convention.result_address {
            Some(register) => Ok(self.reserve_register(register)),
            None => self.assign_scalar(ValueType::Long),
        }
    }

    /// Returns `None` for the address of an aggregate whose contents take no integer register. The
    /// caller finds a temporary register for it once all arguments are assigned.
    pub fn assign_argument(
        &mut self,
        value_type: ValueType,
    ) -> Result<Option<AbiLocation>, UnsupportedFeature> {
        let location = match (self.pending_passing.take(), self.convention.abi) {
            (Some(PassingRule::Structure(layout)), _) if !self.is_result => {
                return self.assign_structure(layout);
            }
            (Some(PassingRule::ByVal { bytes, alignment }), Abi::SystemV | Abi::Aapcs64) => {
                self.reserve_stack(bytes.max(8), alignment);
                return Ok(None);
            }
            (Some(PassingRule::ResultAddress), _) => self.assign_result_address()?,
            (Some(PassingRule::X87Float), Abi::SystemV) if self.is_result => {
                let register = self.x87_registers.next().ok_or(TOO_MANY_RESULTS)?;
                self.reserve_register(*register)
            }
            (Some(PassingRule::X87Float), Abi::SystemV) => self.assign_stack(value_type),
            // An 8-byte vector is widened.
            (Some(PassingRule::Vector), Abi::SystemV) => self.assign_scalar(ValueType::Wide)?,
            _ => self.assign_scalar(value_type)?,
        };
        Ok(Some(location))
    }

    pub fn assign_scalar(
        &mut self,
        value_type: ValueType,
    ) -> Result<AbiLocation, UnsupportedFeature> {
        if self.forced_stack_count > 0 {
            self.forced_stack_count -= 1;
            return Ok(self.assign_stack(value_type));
        }
        let may_be_integer = self.convention.floats_as_integers
            && !self.is_fastcc
            && matches!(value_type, ValueType::Single | ValueType::Double);
        if !(may_be_integer && self.is_variadic)
            && let Some(location) = self.take_register(value_type.bank())
        {
            return Ok(location);
        }
        if may_be_integer && let Some(location) = self.take_register(Bank::INTEGER) {
            return Ok(location);
        }
        if self.requires_registers && self.convention.abi != Abi::Custom {
            return Err(TOO_MANY_RESULTS);
        }
        if self.is_fastcc && value_type == ValueType::Single {
            return Err("4-byte floats packed on the stack");
        }
        Ok(self.assign_stack(value_type))
    }

    /// Reserves the locations of the structure's contents. Its address is in the first integer
    /// register among them, or is itself the argument if the ABI passes the structure by reference.
    fn assign_structure(
        &mut self,
        layout: StructureLayout,
    ) -> Result<Option<AbiLocation>, UnsupportedFeature> {
        let abi = self.convention.abi;
        let preferred_counts = match abi {
            Abi::SystemV => layout.eightbytes,
            Abi::Aapcs64 => (layout.homogeneous_count > 0)
                .then_some(RegisterCounts { integer: 0, float: layout.homogeneous_count }),
            _ => layout.flattened_counts.filter(|_| !self.is_variadic),
        };
        if let Some(counts) = preferred_counts
            && self.count_remaining_registers(Bank::INTEGER) >= counts.integer.into()
            && self.count_remaining_registers(Bank::FLOAT) >= counts.float.into()
        {
            self.take_registers(Bank::FLOAT, counts.float.into());
            return Ok(self.take_registers(Bank::INTEGER, counts.integer.into()));
        }
        let word_count = layout.bytes.div_ceil(8);
        let mut stack_bytes = layout.bytes;
        let mut address = None;
        match abi {
            Abi::SystemV => {}
            Abi::Aapcs64 if preferred_counts.is_some() => self.exhaust_bank(Bank::FLOAT),
            _ if layout.bytes > MAX_REGISTER_STRUCTURE_BYTES => {
                return self.assign_scalar(ValueType::Long).map(Some);
            }
            _ => {
                if layout.alignment == 16 && word_count == 2 {
                    self.align_pair(true);
                    self.forced_stack_count = 0;
                }
                let register_count =
                    word_count.min(self.count_remaining_registers(Bank::INTEGER) as u32);
                // Only RISC-V splits a structure between the last register and the stack.
                if abi == Abi::RiscV || register_count == word_count {
                    address = self.take_registers(Bank::INTEGER, register_count);
                    stack_bytes = 8 * (word_count - register_count);
                } else {
                    self.exhaust_bank(Bank::INTEGER);
                }
            }
        }
        if stack_bytes > 0 {
            let alignment =
                if abi == Abi::SystemV { layout.alignment } else { layout.alignment.min(16) };
            self.reserve_stack(stack_bytes, if address.is_some() { 8 } else { alignment });
        }
        Ok(address)
    }

    /// Returns the first.
    fn take_registers(&mut self, bank: Bank, count: u32) -> Option<AbiLocation> {
        let mut first = None;
        for _ in 0..count {
            let location = self.take_register(bank);
            first = first.or(location);
        }
        first
    }
}

const TOO_MANY_RESULTS: UnsupportedFeature = "a result that does not fit the result registers";
