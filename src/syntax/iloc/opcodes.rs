//! ILOC's operations, after appendix A of Cooper and Torczon's *Engineering a Compiler*.

use crate::ir::semantics::{Arithmetic, Comparison, Operation};

pub struct Opcode {
    pub name: &'static str,
    /// The operand syntax: `r` is a register use, `w` a register def, `c` a constant, `l` a label,
    /// and `=` and `-` are the arrows `=>` and `->`.
    pub operands: &'static str,
    pub operation: Operation,
    /// The arguments of `operation`: a digit indexes the `r` and `c` operands, and `z` is zero.
    pub arguments: &'static str,
}

impl Opcode {
    pub fn accesses_byte(&self) -> bool {
        self.name.starts_with("cload") || self.name.starts_with("cstore")
    }

    /// Returns sample syntax, such as `add r1, r2 => r3`.
    pub fn format_example(&self) -> String {
        let (mut text, mut separator) = (self.name.to_owned(), " ");
        let (mut registers, mut labels) = (1.., 1..);
        for operand in self.operands.chars() {
            let is_arrow = matches!(operand, '=' | '-');
            text += if is_arrow { " " } else { separator };
            text += &match operand {
                'r' | 'w' => format!("r{}", registers.next().unwrap_or(0)),
                'l' => format!("L{}", labels.next().unwrap_or(0)),
                'c' => "8".to_owned(),
                arrow => format!("{arrow}>"),
            };
            separator = if is_arrow { " " } else { ", " };
        }
        text
    }
}

const fn make_opcode(
    name: &'static str,
    operands: &'static str,
    operation: Operation,
    arguments: &'static str,
) -> Opcode {
    Opcode { name, operands, operation, arguments }
}

const fn make_register_opcode(name: &'static str, operator: Arithmetic) -> Opcode {
    make_opcode(name, "rr=w", Operation::Arithmetic(operator), "01")
}

const fn make_immediate_opcode(name: &'static str, operator: Arithmetic) -> Opcode {
    make_opcode(name, "rc=w", Operation::Arithmetic(operator), "01")
}

const fn make_compare_opcode(name: &'static str, comparison: Comparison) -> Opcode {
    make_opcode(name, "rr=w", Operation::Compare(comparison), "01")
}

const fn make_branch_opcode(name: &'static str, comparison: Comparison) -> Opcode {
    make_opcode(name, "r-ll", Operation::BranchIf(comparison), "0z")
}

pub const OPCODES: &[Opcode] = {
    use {
        Arithmetic::*,
        Comparison::*,
        Operation::{Copy, Jump, LoadWord, StoreWord},
    };
    &[
        make_register_opcode("add", Add),
        make_register_opcode("sub", Subtract),
        make_register_opcode("mult", Multiply),
        make_register_opcode("div", Divide),
        make_register_opcode("lshift", ShiftLeft),
        make_register_opcode("rshift", ShiftRight),
        make_register_opcode("and", And),
        make_register_opcode("or", Or),
        make_register_opcode("xor", Xor),
        make_register_opcode("comp", ThreeWayCompare),
        make_immediate_opcode("addI", Add),
        make_immediate_opcode("subI", Subtract),
        make_immediate_opcode("multI", Multiply),
        make_immediate_opcode("divI", Divide),
        make_immediate_opcode("lshiftI", ShiftLeft),
        make_immediate_opcode("rshiftI", ShiftRight),
        make_immediate_opcode("andI", And),
        make_immediate_opcode("orI", Or),
        make_immediate_opcode("xorI", Xor),
        make_opcode("rsubI", "rc=w", Operation::Arithmetic(Subtract), "10"),
        make_opcode("rdivI", "rc=w", Operation::Arithmetic(Divide), "10"),
        make_opcode("not", "r=w", Operation::Compare(Equal), "0z"),
        make_opcode("loadI", "c=w", Copy, "0"),
        make_opcode("i2i", "r=w", Copy, "0"),
        make_opcode("c2c", "r=w", Copy, "0"),
        make_opcode("c2i", "r=w", Copy, "0"),
        make_opcode("i2c", "r=w", Copy, "0"),
        make_opcode("load", "r=w", LoadWord, "0z"),
        make_opcode("loadAI", "rc=w", LoadWord, "01"),
        make_opcode("loadAO", "rr=w", LoadWord, "01"),
        make_opcode("cload", "r=w", LoadWord, "0z"),
        make_opcode("cloadAI", "rc=w", LoadWord, "01"),
        make_opcode("cloadAO", "rr=w", LoadWord, "01"),
        make_opcode("store", "r=r", StoreWord, "1z0"),
        make_opcode("storeAI", "r=rc", StoreWord, "120"),
        make_opcode("storeAO", "r=rr", StoreWord, "120"),
        make_opcode("cstore", "r=r", StoreWord, "1z0"),
        make_opcode("cstoreAI", "r=rc", StoreWord, "120"),
        make_opcode("cstoreAO", "r=rr", StoreWord, "120"),
        make_compare_opcode("cmp_LT", Less),
        make_compare_opcode("cmp_LE", LessOrEqual),
        make_compare_opcode("cmp_EQ", Equal),
        make_compare_opcode("cmp_NE", NotEqual),
        make_compare_opcode("cmp_GE", GreaterOrEqual),
        make_compare_opcode("cmp_GT", Greater),
        make_branch_opcode("cbr", NotEqual),
        make_branch_opcode("cbr_LT", Less),
        make_branch_opcode("cbr_LE", LessOrEqual),
        make_branch_opcode("cbr_EQ", Equal),
        make_branch_opcode("cbr_NE", NotEqual),
        make_branch_opcode("cbr_GE", GreaterOrEqual),
        make_branch_opcode("cbr_GT", Greater),
        make_opcode("jumpI", "-l", Jump, ""),
        make_opcode("br", "-l", Jump, ""),
        make_opcode("output", "c", Operation::PrintWord, "0"),
        make_opcode("write", "r", Operation::Print, "0"),
        make_opcode("read", "=w", Operation::Opaque, ""),
        make_opcode("nop", "", Operation::Nop, ""),
        make_opcode("halt", "", Operation::Return, ""),
    ]
};

pub fn find_opcode(name: &str) -> Option<&'static Opcode> {
    OPCODES.iter().find(|opcode| opcode.name.eq_ignore_ascii_case(name))
}
