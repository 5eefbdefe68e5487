//! Machine descriptions: registers, calling conventions and instruction constraints.

mod builtin;
mod clobber_mask;
mod convention;
mod description;
mod register;
mod register_file;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use builtin::Target;
pub use clobber_mask::{ClobberMask, PRESERVED_BYTES};
pub use convention::{Abi, CallingConvention, OptionalOperation};
pub use description::{BankDescription, MachineDescription, RegisterList, SubRegisterDescription};
pub use register::{
    Bank, MAX_BANKS, MAX_REGISTERS_PER_BANK, REGISTER_LIMIT, Register, RegisterSet,
};
pub use register_file::{ByteRange, RegisterClass, RegisterUnit};

use register_file::{BankData, RegisterFile};

/// The minimum register count with which every algorithm can allocate every QBE function.
pub const DEFAULT_REGISTERS: u8 = 3;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Machine {
    /// The allocatable registers. Caller-saved registers come first.
    pub registers: RegisterSet,
    /// The full registers that code may name. [`Self::with_register_limit`] keeps this set,
    /// so an argument or a pinned value can be in a register that is not in `registers`.
    pub named_registers: RegisterSet,
    /// The caller-saved registers.
    pub call_clobbers: RegisterSet,
    /// If `None`, arguments, parameters and results may be in any register or slot.
    pub convention: Option<CallingConvention>,
    /// Whether arithmetic overwrites its left operand.
    pub two_address: bool,
    /// The quotient and remainder registers of a division. The first also holds the dividend.
    pub division: Option<[Register; 2]>,
    /// The register for a non-constant shift count.
    pub shift_count: Option<Register>,
    /// The alignment of the stack pointer at a call, in bytes.
    pub frame_alignment: u32,
    tables: Arc<MachineTables>,
}

/// The part of a machine that its clones share.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
struct MachineTables {
    name: String,
    register_file: RegisterFile,
    reserved: Vec<String>,
}

impl Machine {
    /// `r0…` and `f0…`, `registers_per_bank` of each. Calls clobber them all, and there is no convention.
    pub fn teaching(registers_per_bank: u8) -> Self {
        assert!((1..=MAX_REGISTERS_PER_BANK).contains(&registers_per_bank));
        let build_bank = |bank, description: BankDescription, letter: char| {
            let names = (0..registers_per_bank).map(|number| format!("{letter}{number}"));
            BankData::new(bank, description.name, description.register_bytes, names)
        };
        let banks = vec![
            build_bank(Bank::INTEGER, BankDescription::integer(Vec::new()), 'r'),
            build_bank(Bank::FLOAT, BankDescription::float(Vec::new()), 'f'),
        ];
        Self::unconstrained(Target::Teaching.name(), RegisterFile::new(banks), Vec::new())
    }

    /// A machine with no calling convention and no operand constraints.
    fn unconstrained(name: &str, register_file: RegisterFile, reserved: Vec<String>) -> Self {
        let registers = register_file.full_registers();
        Self {
            registers,
            named_registers: registers,
            call_clobbers: registers,
            convention: None,
            two_address: false,
            division: None,
            shift_count: None,
            frame_alignment: 8,
            tables: Arc::new(MachineTables { name: name.to_owned(), register_file, reserved }),
        }
    }

    /// Limits each bank to `registers_per_bank` allocatable registers. A third of them, rounded down, are
    /// callee-saved if the machine has that many.
    #[must_use]
    pub fn with_register_limit(mut self, registers_per_bank: u8) -> Self {
        let select_registers = |bank| {
            let bank_registers = self.bank(bank);
            let (clobbered, count) =
                (bank_registers.intersection(self.call_clobbers), usize::from(registers_per_bank));
            let callee_saved_count = (count / 3).max(count.saturating_sub(clobbered.len()));
            bank_registers
                .difference(clobbered)
                .iter()
                .take(callee_saved_count)
                .chain(clobbered.iter())
                .take(count)
        };
        self.registers = self.banks().flat_map(select_registers).collect();
        self
    }

    /// Whether the machine imposes fixed-register or two-address constraints.
    pub fn has_constraints(&self) -> bool {
        self.convention.is_some()
            || self.two_address
            || self.division.is_some()
            || self.shift_count.is_some()
    }

    pub fn name(&self) -> &str {
        &self.tables.name
    }

    /// The allocatable registers of `bank`.
    pub fn bank(&self, bank: Bank) -> RegisterSet {
        self.registers.in_bank(bank)
    }

    /// The registers that calls preserve. An allocator may use them freely: the rewrite passes save
    /// each used one at the entry, and restore it before every return.
    pub fn callee_saved(&self) -> RegisterSet {
        self.named_registers.difference(self.call_clobbers)
    }

    /// The names of `registers`, with spaces between them.
    pub fn format_registers(&self, registers: RegisterSet) -> String {
        Vec::from_iter(registers.iter().map(|register| self.register_name(register))).join(" ")
    }

    /// The registers, such as the stack pointer, that never hold a value.
    pub fn reserved(&self) -> &[String] {
        &self.tables.reserved
    }
}
