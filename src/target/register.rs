//! Registers, and sets of them.

use serde::{Deserialize, Serialize};

pub const MAX_BANKS: usize = 4;
pub const MAX_REGISTERS_PER_BANK: u8 = 32;
/// The length of a table indexed by [`Register::index`], and the width of a [`RegisterSet`].
pub const REGISTER_LIMIT: usize = MAX_BANKS * MAX_REGISTERS_PER_BANK as usize;

/// An index into a machine's list of banks. Values of different banks never compete for registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Bank(u8);

impl Bank {
    /// The first bank of every machine, which holds integers and pointers.
    pub const INTEGER: Bank = Bank(0);
    /// The second bank of every machine, which holds floats and vectors.
    pub const FLOAT: Bank = Bank(1);

    pub fn new(index: usize) -> Self {
        assert!(index < MAX_BANKS, "bank index {index} is not below {MAX_BANKS}");
        Self(index as u8)
    }

    pub fn index(self) -> usize {
        usize::from(self.0)
    }
}

/// A full register, or an alias: a sub-register or a register group. Allocators see no aliases.
///
/// Each bank has a fixed range of indexes, so finding a register's bank needs no machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Register {
    index: u8,
    /// 0 for the full register at `index`, and otherwise one of the aliases that start in it.
    alias: u8,
}

impl Register {
    /// The full register `number` of `bank`.
    pub fn new(bank: Bank, number: u8) -> Self {
        debug_assert!(number < MAX_REGISTERS_PER_BANK);
        Self { index: bank.0 * MAX_REGISTERS_PER_BANK + number, alias: 0 }
    }

    pub fn bank(self) -> Bank {
        Bank(self.index / MAX_REGISTERS_PER_BANK)
    }

    /// The index within its bank. An alias has that of the full register in which it starts.
    pub fn number(self) -> u8 {
        self.index % MAX_REGISTERS_PER_BANK
    }

    /// Like [`Self::number`], among the registers of all banks.
    pub fn index(self) -> usize {
        usize::from(self.index)
    }

    pub fn is_full(self) -> bool {
        self.alias == 0
    }

    pub(super) fn with_alias_index(self, alias_index: usize) -> Self {
        Self { alias: alias_index as u8 + 1, ..self }
    }

    pub(super) fn alias_index(self) -> Option<usize> {
        usize::from(self.alias).checked_sub(1)
    }
}

/// A set of full registers. An alias stands for the full register in which it starts; see
/// [`super::Machine::full_registers`] for all that it occupies.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RegisterSet(u128);

impl RegisterSet {
    pub const EMPTY: RegisterSet = RegisterSet(0);

    pub fn singleton(register: Register) -> Self {
        Self(1 << register.index)
    }

    /// One more than the highest index.
    pub fn compute_index_bound(self) -> usize {
        (u128::BITS - self.0.leading_zeros()) as usize
    }

    pub fn contains(self, register: Register) -> bool {
        self.0 & 1 << register.index != 0
    }

    pub fn insert(&mut self, register: Register) {
        self.0 |= 1 << register.index;
    }

    pub fn remove(&mut self, register: Register) {
        self.0 &= !(1 << register.index);
    }

    pub fn set(&mut self, register: Register, is_member: bool) {
        self.0 = self.0 & !(1 << register.index) | u128::from(is_member) << register.index;
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn intersection(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub fn difference(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn in_bank(self, bank: Bank) -> Self {
        Self(self.0 & u128::from(u32::MAX) << Register::new(bank, 0).index)
    }

    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    pub fn has_multiple(self) -> bool {
        self.0 & self.0.wrapping_sub(1) != 0
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn first(self) -> Option<Register> {
        (self.0 != 0).then(|| Register { index: self.0.trailing_zeros() as u8, alias: 0 })
    }

    /// The number of members with a lower index than `register`.
    pub fn rank(self, register: Register) -> usize {
        (self.0 & ((1 << register.index) - 1)).count_ones() as usize
    }

    pub fn iter(mut self) -> impl Iterator<Item = Register> + Clone {
        std::iter::from_fn(move || {
            let register = self.first()?;
            self.0 &= self.0 - 1;
            Some(register)
        })
    }
}

impl FromIterator<Register> for RegisterSet {
    fn from_iter<I: IntoIterator<Item = Register>>(registers: I) -> Self {
        Self(registers.into_iter().fold(0, |bits, register| bits | 1 << register.index))
    }
}
