//! Phrases that name an instruction by its role.

use super::rich_text::{RichText, rich_text};
use crate::ir::{Function, Inst, InstKind, OpcodeKind, Operator};

/// Returns text such as "the call", for an instruction that values live across.
pub fn get_instruction_noun(function: &Function, inst: Inst) -> &'static str {
    match function.inst(inst).kind {
        InstKind::Call => "the call",
        InstKind::Allocate => "the heap allocation",
        InstKind::Safepoint => "the safepoint",
        _ => "the instruction",
    }
}

/// Names an instruction that values live across, as in "the call on line 4".
pub fn describe_instruction(function: &Function, inst: Inst) -> RichText {
    rich_text![get_instruction_noun(function, inst), " on ", inst]
}

/// Names an instruction that constrains registers, as in "the shift on line 4".
pub fn describe_constraining_inst(function: &Function, inst: Inst) -> RichText {
    let prefix = match (function.inst(inst).kind, function.opcode_kind(inst)) {
        (InstKind::Entry, _) => return "the caller".into(),
        (kind, _) if kind.is_call() => return describe_instruction(function, inst),
        (_, OpcodeKind::Return) => "the return on ",
        (_, OpcodeKind::Arithmetic { operator: Operator::Shift, .. }) => "the shift on ",
        (_, OpcodeKind::Arithmetic { operator: Operator::Divide | Operator::Remainder, .. }) => {
            "the division on "
        }
        _ => "",
    };
    rich_text![prefix, inst]
}
