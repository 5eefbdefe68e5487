//! Describes a machine by register names. Used for both built-in and user-declared machines.

use smallvec::SmallVec;

use super::register_file::{
    BankData, ClassData, RegisterData, RegisterFile, slice_units, sum_bytes,
};
use super::{
    Abi, Bank, ByteRange, CallingConvention, MAX_BANKS, MAX_REGISTERS_PER_BANK, Machine,
    OptionalOperation, REGISTER_LIMIT, Register, RegisterSet, RegisterUnit,
};

#[derive(Clone, Debug)]
pub struct BankDescription<'a> {
    pub name: &'a str,
    /// The size of each register.
    pub register_bytes: u8,
    /// The full registers: at most [`MAX_REGISTERS_PER_BANK`].
    pub registers: Vec<&'a str>,
}

impl<'a> BankDescription<'a> {
    /// The usual [`Bank::INTEGER`], of 8-byte registers.
    pub fn integer(registers: Vec<&'a str>) -> Self {
        Self { name: "integer", register_bytes: 8, registers }
    }

    /// The usual [`Bank::FLOAT`], of 16-byte registers.
    pub fn float(registers: Vec<&'a str>) -> Self {
        Self { name: "float", register_bytes: 16, registers }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct SubRegisterDescription<'a> {
    pub name: &'a str,
    pub full_register: &'a str,
    /// A non-empty range within `full_register`.
    pub range: ByteRange,
    /// Whether a write destroys the rest of `full_register`: true for `eax`, false for `al`.
    pub clears_rest: bool,
}

/// A register group or a register class. `members` is not empty, and all are of one bank.
#[derive(Clone, Debug)]
pub struct RegisterList<'a> {
    pub name: &'a str,
    pub members: Vec<&'a str>,
}

/// The fields from `callee_saved` on name full registers only.
#[derive(Clone, Debug, Default)]
pub struct MachineDescription<'a> {
    pub name: &'a str,
    /// The integer bank, the float bank, and then any others: at most [`MAX_BANKS`] in all.
    pub banks: Vec<BankDescription<'a>>,
    pub sub_registers: Vec<SubRegisterDescription<'a>>,
    /// Each holds one value of at most 255 bytes, whose low bytes are in the first member.
    pub groups: Vec<RegisterList<'a>>,
    pub classes: Vec<RegisterList<'a>>,
    pub reserved: Vec<&'a str>,
    pub callee_saved: Vec<&'a str>,
    pub arguments: Vec<&'a str>,
    pub fastcc_arguments: Vec<&'a str>,
    pub results: Vec<&'a str>,
    pub x87_results: Vec<&'a str>,
    pub result_address: Option<&'a str>,
    pub callee: Option<&'a str>,
    pub environment: Option<&'a str>,
    pub abi: Abi,
    pub floats_as_integers: bool,
    pub library_operations: Vec<OptionalOperation>,
    pub two_address: bool,
    pub division: Option<[&'a str; 2]>,
    pub shift_count: Option<&'a str>,
    pub frame_alignment: Option<u32>,
}

impl MachineDescription<'_> {
    /// Panics if the description breaks a rule that its fields state. Parsers report those first.
    pub fn build_machine(&self) -> Machine {
        let reserved = self.reserved.iter().map(|&name| name.to_owned()).collect();
        let base_machine = Machine::unconstrained(self.name, self.build_register_file(), reserved);
        let find_register = |name| get_full_register(&base_machine.tables.register_file, name);
        let callee_saved = self.callee_saved.iter().copied().map(find_register).collect();
        // Callee-saved registers imply a convention: saves and restores must not conflict with the
        // parameter and result registers.
        let has_convention = [&self.arguments, &self.results, &self.callee_saved]
            .iter()
            .any(|names| !names.is_empty());
        let x87_results = self.x87_results.iter().copied().map(find_register);
        Machine {
            registers: base_machine.registers.difference(x87_results.clone().collect()),
            call_clobbers: base_machine.named_registers.difference(callee_saved),
            convention: has_convention.then(|| CallingConvention {
                arguments: self.arguments.iter().copied().map(find_register).collect(),
                results: self.results.iter().copied().map(find_register).collect(),
                abi: self.abi,
                fastcc_arguments: self
                    .fastcc_arguments
                    .iter()
                    .copied()
                    .map(find_register)
                    .collect(),
                x87_results: x87_results.collect(),
                result_address: self.result_address.map(find_register),
                library_operations: self.library_operations.iter().copied().collect(),
                callee: self.callee.map(find_register),
                environment: self.environment.map(find_register),
                floats_as_integers: self.floats_as_integers,
            }),
            two_address: self.two_address,
            division: self.division.map(|pair| pair.map(find_register)),
            shift_count: self.shift_count.map(find_register),
            frame_alignment: self.frame_alignment.unwrap_or(base_machine.frame_alignment),
            ..base_machine
        }
    }

    fn build_register_file(&self) -> RegisterFile {
        assert!((2..=MAX_BANKS).contains(&self.banks.len()), "expected 2 to {MAX_BANKS} banks");
        let mut file = RegisterFile::new(self.build_banks());
        // Aliases copy the units of their full registers, so all units must be final first.
        for sub_register in &self.sub_registers {
            let full_register = get_full_register(&file, sub_register.full_register);
            file.split_units_at(full_register, sub_register.range.offset.into());
            file.split_units_at(full_register, sub_register.range.end());
        }
        for sub_register in &self.sub_registers {
            file.add_sub_register(sub_register);
        }
        for group in &self.groups {
            file.add_group(group);
        }
        for class in &self.classes {
            let members = file.resolve_members(class);
            file.classes.push(ClassData { name: class.name.to_owned(), members });
        }
        file
    }

    fn build_banks(&self) -> Vec<BankData> {
        let mut banks = Vec::new();
        for &BankDescription { name, register_bytes, ref registers } in &self.banks {
            assert!(
                registers.len() <= MAX_REGISTERS_PER_BANK.into(),
                "bank `{name}` has more than {MAX_REGISTERS_PER_BANK} registers"
            );
            // Allocators try registers in order, and a callee-saved one costs a save and a restore.
            let mut names = registers.clone();
            names.sort_by_key(|name| self.callee_saved.contains(name));
            let names = names.into_iter().map(str::to_owned);
            banks.push(BankData::new(Bank::new(banks.len()), name, register_bytes, names));
        }
        banks
    }
}

fn get_register(file: &RegisterFile, name: &str) -> Register {
    file.find(name).unwrap_or_else(|| panic!("register `{name}` is not declared"))
}

fn get_full_register(file: &RegisterFile, name: &str) -> Register {
    let register = get_register(file, name);
    assert!(register.is_full(), "`{name}` is not a full register");
    register
}

impl RegisterFile {
    pub(super) fn new(banks: Vec<BankData>) -> Self {
        Self { banks, classes: Vec::new(), unit_count: REGISTER_LIMIT as u16 }
    }

    /// The data of the full register in which `register` starts.
    fn get_full_register_mut(&mut self, register: Register) -> &mut RegisterData {
        &mut self.banks[register.bank().index()].registers[usize::from(register.number())]
    }

    /// Makes byte `offset` of `full_register` a boundary between units.
    fn split_units_at(&mut self, full_register: Register, offset: usize) {
        let index = self.unit_count;
        let units = &mut self.get_full_register_mut(full_register).units;
        for position in 0..units.len() {
            let start = sum_bytes(&units[..position]);
            let end = start + usize::from(units[position].bytes);
            if start < offset && offset < end {
                units[position].bytes = (offset - start) as u8;
                units.insert(position + 1, RegisterUnit { index, bytes: (end - offset) as u8 });
                self.unit_count += 1;
                return;
            }
        }
    }

    fn add_sub_register(&mut self, description: &SubRegisterDescription) {
        let SubRegisterDescription { name, full_register, range, clears_rest } = *description;
        let parent_register = get_full_register(self, full_register);
        let data = self.get_full_register_mut(parent_register);
        let Some(units @ [_, ..]) = slice_units(&data.units, range) else {
            panic!("sub-register `{name}` is empty or not within `{full_register}`");
        };
        let mut cleared_units = Vec::new();
        if clears_rest {
            cleared_units.extend(data.units.iter().filter(|unit| !units.contains(unit)));
        }
        let alias = RegisterData {
            name: name.to_owned(),
            units: units.iter().copied().collect(),
            cleared_units,
            full_registers: data.full_registers,
            aliases: Vec::new(),
        };
        self.add_alias(parent_register, alias);
    }

    /// Adds `alias` to the full register in which `first_register` starts.
    fn add_alias(&mut self, first_register: Register, alias: RegisterData) {
        let RegisterData { name, aliases, .. } = self.get_full_register_mut(first_register);
        assert!(aliases.len() < u8::MAX.into(), "more than 255 aliases start in `{name}`");
        aliases.push(alias);
    }

    fn add_group(&mut self, group: &RegisterList) {
        let members = self.resolve_members(group);
        let mut data = RegisterData {
            name: group.name.to_owned(),
            units: SmallVec::new(),
            cleared_units: Vec::new(),
            full_registers: RegisterSet::EMPTY,
            aliases: Vec::new(),
        };
        for member in members.iter().map(|&member| &self[member]) {
            let is_disjoint = member.units.iter().all(|unit| !data.units.contains(unit));
            assert!(is_disjoint, "the members of group `{}` overlap", group.name);
            data.units.extend(member.units.iter().copied());
            data.cleared_units.extend(&member.cleared_units);
            data.full_registers = data.full_registers.union(member.full_registers);
        }
        data.cleared_units.retain(|unit| !data.units.contains(unit));
        assert!(sum_bytes(&data.units) <= 255, "group `{}` is larger than 255 bytes", group.name);
        self.add_alias(members[0], data);
    }

    fn resolve_members(&self, list: &RegisterList) -> Vec<Register> {
        let members = Vec::from_iter(list.members.iter().map(|name| get_register(self, name)));
        let bank_count = members.chunk_by(|a, b| a.bank() == b.bank()).count();
        assert!(bank_count == 1, "`{}` must have members of exactly one bank", list.name);
        members
    }
}
