//! Tests banks, register units and aliases.

use regscope::target::{
    Bank, BankDescription, ByteRange, MAX_BANKS, MachineDescription, REGISTER_LIMIT,
};

use crate::common::describe_aliased_machine;

#[test]
fn describes_four_full_banks() {
    let names = Vec::from_iter((0..REGISTER_LIMIT).map(|index| format!("r{index}")));
    let build_bank = |(names, name): (&'_ [String], &'static str)| (name, names.to_vec());
    let banks = Vec::from_iter(names.chunks(32).zip(["a", "b", "c", "d"]).map(build_bank));
    let banks = banks.iter().map(|(name, names)| BankDescription {
        name,
        register_bytes: 8,
        registers: names.iter().map(String::as_str).collect(),
    });
    let description = MachineDescription { banks: banks.collect(), ..Default::default() };
    let machine = description.build_machine();
    assert_eq!(machine.banks().len(), MAX_BANKS);
    assert_eq!(machine.format_registers(machine.registers), names.join(" "));
    assert_eq!(machine.format_registers(machine.bank(Bank::new(2))), names[64..96].join(" "));
    assert_eq!(machine.bank_name(machine.find_register("r127").unwrap().bank()), "d");
}

#[test]
fn registers_alias_if_they_share_a_unit() {
    let machine = describe_aliased_machine().build_machine();
    let find_register = |name| machine.find_register(name).unwrap();
    let get_unit_sizes =
        |name| Vec::from_iter(machine.units(find_register(name)).iter().map(|unit| unit.bytes));
    assert_eq!(get_unit_sizes("rax"), [1, 1, 2, 4]);
    assert_eq!(get_unit_sizes("rcx"), [8]);
    assert_eq!(get_unit_sizes("q0_q1"), [4, 4, 8, 16]);
    for (written_register, other, expected) in [
        ("al", "ah", false),
        ("al", "rax", true),
        ("eax", "ah", true),
        ("eax", "rbx", false),
        ("s1", "d0", true),
        ("s1", "d1", false),
        ("q0_q1", "q1_q2", true),
        ("q0_q1", "q2_q3", false),
    ] {
        let actual = machine.overwrites(find_register(written_register), find_register(other));
        assert_eq!(actual, expected, "{written_register} and {other}");
    }
}

#[test]
fn finds_sub_register_by_byte_range() {
    let machine = describe_aliased_machine().build_machine();
    let find_name = |name, offset, bytes| {
        let register = machine.find_register(name).unwrap();
        let sub_register = machine.find_sub_register(register, ByteRange { offset, bytes })?;
        Some(machine.register_name(sub_register))
    };
    assert_eq!(find_name("eax", 1, 1), Some("ah"));
    assert_eq!(find_name("q1_q2", 16, 16), Some("q2"));
    assert_eq!(find_name("rax", 4, 4), None);
    assert_eq!(find_name("rcx", 0, 1), None);
}

#[test]
#[should_panic(expected = "sub-register `eax` is empty or not within `rax`")]
fn rejects_sub_register_outside_its_register() {
    let mut description = describe_aliased_machine();
    description.sub_registers[0].range.offset = 6;
    description.build_machine();
}

#[test]
#[should_panic(expected = "`any` must have members of exactly one bank")]
fn rejects_class_of_two_banks() {
    let mut description = describe_aliased_machine();
    description.classes[0].members.push("q0");
    description.build_machine();
}
