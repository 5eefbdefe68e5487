//! The registers of a machine: its banks, how registers overlap, and its register classes.
//!
//! A *full register* is one that a bank lists. It consists of *register units*, the byte ranges
//! that its sub-registers delimit. An *alias* is a sub-register or a register group, and consists
//! of units of full registers. Two registers overlap exactly if they share a unit.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::{Bank, Machine, Register, RegisterSet};

/// The smallest separately addressable part of a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RegisterUnit {
    /// Below [`Machine::unit_count`]. The first unit of a full register has that register's index.
    pub index: u16,
    pub bytes: u8,
}

/// A range of bytes within a register or a value, counted from the least significant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ByteRange {
    pub offset: u8,
    pub bytes: u8,
}

impl ByteRange {
    pub fn end(self) -> usize {
        usize::from(self.offset) + usize::from(self.bytes)
    }
}

/// A named set of registers of one bank, to which an operand can be restricted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RegisterClass(u16);

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct RegisterFile {
    /// Indexed by [`Bank::index`].
    pub banks: Vec<BankData>,
    pub classes: Vec<ClassData>,
    pub unit_count: u16,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct BankData {
    pub name: String,
    /// The full registers, indexed by [`Register::number`].
    pub registers: Vec<RegisterData>,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct RegisterData {
    pub name: String,
    /// From the least significant byte up.
    pub units: SmallVec<RegisterUnit, 4>,
    /// The units outside `units` that a write to this register destroys.
    pub cleared_units: Vec<RegisterUnit>,
    /// The full registers that contain `units`.
    pub full_registers: RegisterSet,
    /// For a full register, the aliases that start in it.
    pub aliases: Vec<RegisterData>,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct ClassData {
    pub name: String,
    pub members: Vec<Register>,
}

impl BankData {
    /// A bank without aliases, so each register is one unit.
    pub fn new(bank: Bank, name: &str, bytes: u8, names: impl Iterator<Item = String>) -> Self {
        let build_register = |(name, number)| {
            let register = Register::new(bank, number);
            RegisterData {
                name,
                units: SmallVec::from([RegisterUnit { index: register.index() as u16, bytes }]),
                cleared_units: Vec::new(),
                full_registers: RegisterSet::singleton(register),
                aliases: Vec::new(),
            }
        };
        Self { name: name.to_owned(), registers: names.zip(0..).map(build_register).collect() }
    }
}

impl RegisterFile {
    pub fn full_registers(&self) -> RegisterSet {
        let registers = self.banks.iter().flat_map(|bank| &bank.registers);
        registers.map(|data| data.full_registers).fold(RegisterSet::EMPTY, RegisterSet::union)
    }

    pub fn get(&self, register: Register) -> Option<&RegisterData> {
        let bank = self.banks.get(register.bank().index())?;
        let data = bank.registers.get(usize::from(register.number()))?;
        match register.alias_index() {
            Some(index) => data.aliases.get(index),
            None => Some(data),
        }
    }

    /// Each of `full_registers`, followed by the aliases that start in it.
    fn iter_with_aliases(&self, full_registers: RegisterSet) -> impl Iterator<Item = Register> {
        full_registers.iter().flat_map(|full_register| {
            let aliases = (0..self[full_register].aliases.len())
                .map(move |index| full_register.with_alias_index(index));
            std::iter::once(full_register).chain(aliases)
        })
    }

    pub fn find(&self, name: &str) -> Option<Register> {
        self.iter_with_aliases(self.full_registers()).find(|&register| self[register].name == name)
    }
}

impl std::ops::Index<Register> for RegisterFile {
    type Output = RegisterData;

    fn index(&self, register: Register) -> &RegisterData {
        self.get(register).expect("`register` must belong to this machine")
    }
}

/// The units that make up exactly the bytes `range` of `units`.
pub(super) fn slice_units(units: &[RegisterUnit], range: ByteRange) -> Option<&[RegisterUnit]> {
    let find_boundary = |offset| (0..=units.len()).find(|&end| sum_bytes(&units[..end]) == offset);
    Some(&units[find_boundary(range.offset.into())?..find_boundary(range.end())?])
}

pub(super) fn sum_bytes(units: &[RegisterUnit]) -> usize {
    units.iter().map(|unit| usize::from(unit.bytes)).sum()
}

impl Machine {
    fn register_file(&self) -> &RegisterFile {
        &self.tables.register_file
    }

    pub fn banks(&self) -> impl ExactSizeIterator<Item = Bank> + Clone + use<> {
        (0..self.register_file().banks.len()).map(Bank::new)
    }

    pub fn bank_name(&self, bank: Bank) -> &str {
        &self.register_file().banks[bank.index()].name
    }

    /// Whether `register` is a full register or an alias of this machine. The other methods that
    /// take a register require this.
    pub fn has_register(&self, register: Register) -> bool {
        self.register_file().get(register).is_some()
    }

    pub fn register_name(&self, register: Register) -> &str {
        &self.register_file()[register].name
    }

    /// Finds a full register or an alias.
    pub fn find_register(&self, name: &str) -> Option<Register> {
        self.register_file().find(name)
    }

    pub fn register_bytes(&self, register: Register) -> u8 {
        sum_bytes(self.units(register)) as u8
    }

    /// The length of a table indexed by [`RegisterUnit::index`].
    pub fn unit_count(&self) -> usize {
        self.register_file().unit_count.into()
    }

    /// The units of `register`, from the least significant byte up.
    pub fn units(&self, register: Register) -> &[RegisterUnit] {
        &self.register_file()[register].units
    }

    /// The other units that a write to `register` destroys, as `eax` does the top of `rax`.
    pub fn cleared_units(&self, register: Register) -> &[RegisterUnit] {
        &self.register_file()[register].cleared_units
    }

    /// The full registers that `register` occupies: several only for a register group.
    pub fn full_registers(&self, register: Register) -> RegisterSet {
        self.register_file()[register].full_registers
    }

    /// Whether a write to `written_register` changes the contents of `other`.
    pub fn overwrites(&self, written_register: Register, other: Register) -> bool {
        let mut written_units =
            self.units(written_register).iter().chain(self.cleared_units(written_register));
        written_units.any(|unit| self.units(other).contains(unit))
    }

    /// The register that consists of the bytes `range` of `register`.
    pub fn find_sub_register(&self, register: Register, range: ByteRange) -> Option<Register> {
        let units = slice_units(self.units(register), range)?;
        let mut candidates = self.register_file().iter_with_aliases(self.full_registers(register));
        candidates.find(|&candidate| self.units(candidate) == units)
    }

    pub fn find_class(&self, name: &str) -> Option<RegisterClass> {
        let index = self.register_file().classes.iter().position(|class| class.name == name)?;
        Some(RegisterClass(index as u16))
    }

    pub fn has_class(&self, class: RegisterClass) -> bool {
        usize::from(class.0) < self.register_file().classes.len()
    }

    pub fn class_name(&self, class: RegisterClass) -> &str {
        &self.register_file().classes[usize::from(class.0)].name
    }

    /// Not empty, and all of one bank.
    pub fn class_members(&self, class: RegisterClass) -> &[Register] {
        &self.register_file().classes[usize::from(class.0)].members
    }
}
