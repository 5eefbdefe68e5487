//! The built-in machines. `docs/machines.md` gives the source of each register list.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::OptionalOperation::{FusedMultiplyAdd, HalfPrecision, NearbyInt, Rounding};
use super::{Abi, BankDescription, Machine, MachineDescription};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Target {
    #[default]
    Teaching,
    X86_64,
    Aarch64,
    Riscv64,
}

impl Target {
    pub const ALL: [Target; 4] =
        [Target::Teaching, Target::X86_64, Target::Aarch64, Target::Riscv64];

    /// The value of the `--target` option.
    pub fn name(self) -> &'static str {
        match self {
            Target::Teaching => "teaching",
            Target::X86_64 => "x86-64",
            Target::Aarch64 => "aarch64",
            Target::Riscv64 => "riscv64",
        }
    }

    pub fn summary(self) -> &'static str {
        match self {
            Target::Teaching => "Interchangeable registers, all of which a call clobbers",
            Target::X86_64 => "System V, with two-address arithmetic and fixed division and shifts",
            Target::Aarch64 => "64-bit Arm under AAPCS64",
            Target::Riscv64 => "64-bit RISC-V under LP64D",
        }
    }

    /// `None` for the teaching machine, whose register count is configurable.
    pub fn builtin_machine(self) -> Option<&'static Machine> {
        static MACHINES: LazyLock<[Machine; 3]> = LazyLock::new(|| {
            [describe_x86_64(), describe_aarch64(), describe_riscv64()]
                .map(|description| description.build_machine())
        });
        MACHINES.get((self as usize).checked_sub(1)?)
    }
}

fn split_names(names: &str) -> Vec<&str> {
    names.split(' ').collect()
}

fn describe_x86_64() -> MachineDescription<'static> {
    MachineDescription {
        name: Target::X86_64.name(),
        banks: vec![
            BankDescription::integer(split_names(
                "rax rcx rdx rsi rdi r8 r9 r10 r11 rbx r12 r13 r14 r15",
            )),
            BankDescription::float(split_names(
                "xmm0 xmm1 xmm2 xmm3 xmm4 xmm5 xmm6 xmm7 xmm8 xmm9 xmm10 xmm11 xmm12 xmm13 \
                 xmm14 xmm15 st0 st1",
            )),
        ],
        reserved: split_names("rsp rbp"),
        callee_saved: split_names("rbx r12 r13 r14 r15"),
        arguments: split_names("rdi rsi rdx rcx r8 r9 xmm0 xmm1 xmm2 xmm3 xmm4 xmm5 xmm6 xmm7"),
        results: split_names("rax rdx xmm0 xmm1"),
        callee: Some("r11"),
        environment: Some("r10"),
        x87_results: split_names("st0 st1"),
        abi: Abi::SystemV,
        library_operations: vec![Rounding, NearbyInt, FusedMultiplyAdd, HalfPrecision],
        two_address: true,
        division: Some(["rax", "rdx"]),
        shift_count: Some("rcx"),
        frame_alignment: Some(16),
        ..MachineDescription::default()
    }
}

fn describe_aarch64() -> MachineDescription<'static> {
    MachineDescription {
        name: Target::Aarch64.name(),
        banks: vec![
            BankDescription::integer(split_names(
                "x0 x1 x2 x3 x4 x5 x6 x7 x8 x9 x10 x11 x12 x13 x14 x15 x16 x17 x19 x20 x21 \
                 x22 x23 x24 x25 x26 x27 x28",
            )),
            BankDescription::float(split_names(
                "v0 v1 v2 v3 v4 v5 v6 v7 v8 v9 v10 v11 v12 v13 v14 v15 v16 v17 v18 v19 v20 \
                 v21 v22 v23 v24 v25 v26 v27 v28 v29 v30 v31",
            )),
        ],
        reserved: split_names("x18 x29 x30 sp"),
        callee_saved: split_names(
            "x19 x20 x21 x22 x23 x24 x25 x26 x27 x28 v8 v9 v10 v11 v12 v13 v14 v15",
        ),
        arguments: split_names("x0 x1 x2 x3 x4 x5 x6 x7 v0 v1 v2 v3 v4 v5 v6 v7"),
        results: split_names("x0 x1 x2 x3 x4 x5 x6 x7 v0 v1 v2 v3 v4 v5 v6 v7"),
        callee: Some("x17"),
        environment: Some("x9"),
        result_address: Some("x8"),
        abi: Abi::Aapcs64,
        frame_alignment: Some(16),
        ..MachineDescription::default()
    }
}

fn describe_riscv64() -> MachineDescription<'static> {
    MachineDescription {
        name: Target::Riscv64.name(),
        banks: vec![
            BankDescription::integer(split_names(
                "a0 a1 a2 a3 a4 a5 a6 a7 t0 t1 t2 t3 t4 t5 t6 s1 s2 s3 s4 s5 s6 s7 s8 s9 s10 s11",
            )),
            BankDescription::float(split_names(
                "fa0 fa1 fa2 fa3 fa4 fa5 fa6 fa7 ft0 ft1 ft2 ft3 ft4 ft5 ft6 ft7 ft8 ft9 ft10 \
                 ft11 fs0 fs1 fs2 fs3 fs4 fs5 fs6 fs7 fs8 fs9 fs10 fs11",
            )),
        ],
        reserved: split_names("zero ra sp gp tp s0"),
        callee_saved: split_names(
            "s1 s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 fs0 fs1 fs2 fs3 fs4 fs5 fs6 fs7 fs8 fs9 fs10 \
             fs11",
        ),
        arguments: split_names("a0 a1 a2 a3 a4 a5 a6 a7 fa0 fa1 fa2 fa3 fa4 fa5 fa6 fa7"),
        results: split_names("a0 a1 fa0 fa1"),
        callee: Some("t1"),
        environment: Some("t2"),
        fastcc_arguments: split_names(
            "a0 a1 a2 a3 a4 a5 a6 a7 t3 t4 t5 t6 fa0 fa1 fa2 fa3 fa4 fa5 fa6 fa7 ft0 ft1 ft2 ft3 \
             ft4 ft5 ft6 ft7 ft8 ft9 ft10 ft11",
        ),
        abi: Abi::RiscV,
        floats_as_integers: true,
        library_operations: vec![NearbyInt, HalfPrecision],
        frame_alignment: Some(16),
        ..MachineDescription::default()
    }
}
