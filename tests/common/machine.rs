//! A small machine with every feature of the machine model.

use regscope::target::{
    BankDescription, ByteRange, MachineDescription, RegisterList, SubRegisterDescription,
};

fn split_names(names: &str) -> Vec<&str> {
    names.split(' ').collect()
}

/// Integer registers like x86-64's, vector registers like Arm's, masks and x87 registers. It has no
/// calling convention.
pub fn describe_aliased_machine() -> MachineDescription<'static> {
    let describe_sub_register =
        |name, full_register, offset, bytes, clears_rest| SubRegisterDescription {
            name,
            full_register,
            range: ByteRange { offset, bytes },
            clears_rest,
        };
    let build_register_list = |name, members| RegisterList { name, members: split_names(members) };
    MachineDescription {
        name: "aliased",
        banks: vec![
            BankDescription::integer(split_names("rax rbx rcx rdx rsi")),
            BankDescription::float(split_names("q0 q1 q2 q3")),
            BankDescription { name: "mask", register_bytes: 8, registers: split_names("k0 k1") },
            BankDescription { name: "x87", register_bytes: 10, registers: split_names("st0 st1") },
        ],
        sub_registers: vec![
            describe_sub_register("eax", "rax", 0, 4, true),
            describe_sub_register("al", "rax", 0, 1, false),
            describe_sub_register("ah", "rax", 1, 1, false),
            describe_sub_register("ebx", "rbx", 0, 4, true),
            describe_sub_register("bl", "rbx", 0, 1, false),
            describe_sub_register("bh", "rbx", 1, 1, false),
            describe_sub_register("d0", "q0", 0, 8, false),
            describe_sub_register("d1", "q0", 8, 8, false),
            describe_sub_register("s0", "q0", 0, 4, false),
            describe_sub_register("s1", "q0", 4, 4, false),
        ],
        groups: vec![
            build_register_list("q0_q1", "q0 q1"),
            build_register_list("q1_q2", "q1 q2"),
            build_register_list("q2_q3", "q2 q3"),
        ],
        classes: vec![
            build_register_list("any", "rax rbx rcx rdx rsi"),
            build_register_list("cd", "rcx rdx"),
            build_register_list("d", "rdx"),
            build_register_list("byte", "al ah bl bh"),
            build_register_list("high-vector", "q2 q3"),
            build_register_list("pair", "q0_q1 q1_q2 q2_q3"),
        ],
        ..MachineDescription::default()
    }
}
