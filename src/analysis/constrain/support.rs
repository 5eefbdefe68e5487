//! Rejects what the IR can express and the checker can verify, but no allocator implements.

use crate::ir::{Function, Inst, OperandAnnotation, SlotPool, Value, ValueType};
use crate::support::{Diagnostic, Span};
use crate::target::{Machine, Register};

const SUB_REGISTERS: &str = "sub-registers";
const REGISTER_GROUPS: &str = "register groups";

/// On success, every value fits one full register and one slot, and no operand needs an alias.
pub fn check_support(function: &Function, machine: &Machine) -> Result<(), Diagnostic> {
    for &value_type in function.distinct_value_types() {
        if let ValueType::Bits { .. } = value_type
            && let Some(feature) = find_unsupported_type_feature(value_type, machine)
            && let Some(value) =
                function.values().find(|&value| function.value_type(value) == value_type)
        {
            return Err(make_value_error(function, value, feature));
        }
    }
    for (value, register) in function.pins() {
        if let Some(feature) = find_alias_feature(register, machine) {
            return Err(make_value_error(function, value, feature));
        }
    }
    for &inst in function.insts_with_operand_constraints() {
        for &annotation in function.annotations(inst) {
            if let Some(feature) = find_unsupported_annotation(function, machine, inst, annotation)
            {
                return Err(make_unsupported_error(function, inst, feature));
            }
        }
    }
    Ok(())
}

fn find_unsupported_type_feature(value_type: ValueType, machine: &Machine) -> Option<&'static str> {
    let bytes = value_type.bytes();
    match machine.bank(value_type.bank()).first() {
        None => Some("a bank without allocatable registers"),
        Some(register) if bytes > machine.register_bytes(register) => Some(REGISTER_GROUPS),
        _ if !bytes.is_power_of_two() || u32::from(bytes) > SlotPool::Wide.slot_bytes() => {
            Some("a size other than 1, 2, 4, 8 or 16 bytes")
        }
        _ => None,
    }
}

fn find_alias_feature(register: Register, machine: &Machine) -> Option<&'static str> {
    if register.is_full() {
        None
    } else if machine.full_registers(register).has_multiple() {
        Some(REGISTER_GROUPS)
    } else {
        Some(SUB_REGISTERS)
    }
}

fn find_unsupported_annotation(
    function: &Function,
    machine: &Machine,
    inst: Inst,
    annotation: OperandAnnotation,
) -> Option<&'static str> {
    match annotation {
        OperandAnnotation::SubRegister(..) => Some(SUB_REGISTERS),
        OperandAnnotation::Class(_, class) => {
            let members = machine.class_members(class);
            if members.iter().any(|member| member.is_full()) {
                return None;
            }
            find_alias_feature(members[0], machine)
        }
        _ if annotation.is_asm_constraint() && function.has_target_constraints(inst) => {
            Some("inline assembly constraints on the entry, a call, a return or arithmetic")
        }
        OperandAnnotation::FixedRegister(_, name) | OperandAnnotation::Clobbers(name) => {
            find_alias_feature(machine.find_register(function.register_name(name).0)?, machine)
        }
        _ => None,
    }
}

pub fn make_unsupported_error(function: &Function, inst: Inst, feature: &str) -> Diagnostic {
    make_error(function.inst(inst).span, &format!("`{}`", function.format_inst(inst)), feature)
}

/// The error is located at the first operand that names `value`.
fn make_value_error(function: &Function, value: Value, feature: &str) -> Diagnostic {
    let index = function.operands().iter().position(|operand| operand.value == value);
    let span = match index.map(|index| function.sites()[index]) {
        Some(site) if !site.is_phi() => function.inst(site.inst()).span,
        _ => function.span,
    };
    make_error(span, function.value_name(value), feature)
}

fn make_error(span: Span, construct_name: &str, feature: &str) -> Diagnostic {
    let message = format!("{construct_name} needs {feature}, which the allocators do not support");
    Diagnostic::new(span, message, "the checker can still verify an allocation made elsewhere")
}
