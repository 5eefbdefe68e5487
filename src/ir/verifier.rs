//! The invariants of a [`Function`], and a check for each. Debug builds run it between passes.
//!
//! - **Blocks.** There is a block. The first instruction, and no other, is the entry; it has no
//!   uses, and no edge leads to its block. Each block ends with its only terminator, which has no
//!   defs. A fall-through has one successor: the next block. Phis are not in instruction lists.
//! - **Values.** Each has a nonzero size and a bank of the machine. A precolored value has a
//!   register of its bank. A derived pointer and its base are managed pointers.
//! - **Operands.** Each names a value. A copy has a source and one def. `KeepAlive` and `Reused`
//!   apply only to uses, `Reused` names a def, a tied use has a tied def, and a fixed operand is
//!   not late. Fixed, reused and late operands and explicit clobbers come only from lowering.
//! - **Templates.** Each placeholder names an operand or a successor.
//! - **Annotations.** Each names operands that have a location. A class belongs to the machine and
//!   to its operand's bank. A sub-register range lies within its value, which is not a managed
//!   pointer. A reuse pairs operands of one bank, and no operand is in two pairs.
//! - **Control transfers.** Each is placed as its [`ControlTransfer`] variant states.
//! - **Clobber masks.** Only calls have one, and it holds only registers of the machine.
//! - **Block frequencies.** There is none, or one for each block, from 1 to
//!   [`MAX_BLOCK_FREQUENCY`].
//!
//! It does not require SSA form, that defs precede uses, or that every block is reachable.

use super::template::{self, Placeholder, TemplatePart};
use super::{
    Bank, Block, ControlTransfer, Function, Inst, InstKind, MAX_BLOCK_FREQUENCY, Operand,
    OperandAnnotation, OperandConstraint, OperandRef, Value, ValueType,
};
use crate::support::{Diagnostic, Span};

/// How far through the pipeline a function is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// As a reader built it.
    Source,
    /// After the machine's rules have been lowered to operand constraints.
    Constrained,
}

/// The error states the broken invariant.
type VerifyResult = Result<(), String>;

/// Returns from the enclosing function with a formatted error unless `condition` holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err(format!($($message)+));
        }
    };
}

/// Reports the first broken invariant. Takes time linear in the size of `function`.
pub fn verify_function(function: &Function, stage: Stage) -> Result<(), Diagnostic> {
    let to_diagnostic = |span: Span, problem: String| {
        let message = format!("invalid IR in {}: {problem}", function.name);
        Diagnostic::new(span, message, "fix the reader or pass that built this function")
    };
    verify_tables(function).map_err(|problem| to_diagnostic(function.span, problem))?;
    for block in function.blocks() {
        verify_block(function, block).map_err(|problem| {
            to_diagnostic(function.block_span(block), format!("{block} {problem}"))
        })?;
        for inst in function.block_insts(block) {
            verify_inst(function, inst, stage).map_err(|problem| {
                to_diagnostic(function.inst(inst).span, format!("{inst} {problem}"))
            })?;
        }
    }
    Ok(())
}

/// In a debug build, panics if [`verify_function`] fails.
#[track_caller]
pub fn debug_assert_valid(function: &Function, stage: Stage) {
    debug_assert_eq!(verify_function(function, stage), Ok(()));
}

fn verify_tables(function: &Function) -> VerifyResult {
    let block_count = function.blocks().len();
    ensure!(block_count > 0, "there is no block");
    for &Operand { value, .. } in function.operands() {
        ensure!(function.tables.values.is_valid(value), "an operand is the undeclared {value}");
    }
    for value in function.values() {
        verify_value(function, value).map_err(|problem| format!("{value} {problem}"))?;
    }
    let frequencies = function.block_frequencies();
    ensure!(
        frequencies.is_empty() || frequencies.len() == block_count,
        "the frequency count {} is not the block count {block_count}",
        frequencies.len()
    );
    for frequency in frequencies {
        ensure!(
            (1..=MAX_BLOCK_FREQUENCY).contains(frequency),
            "block frequency {frequency} is not from 1 to {MAX_BLOCK_FREQUENCY}"
        );
    }
    Ok(())
}

fn verify_value(function: &Function, value: Value) -> VerifyResult {
    let value_type = function.value_type(value);
    let bank = value_type.bank();
    ensure!(value_type.bytes() > 0, "has a size of 0 bytes");
    let machine = function.machine.as_deref();
    ensure!(
        bank <= Bank::FLOAT || machine.is_some_and(|machine| bank.index() < machine.banks().len()),
        "is in bank {}, which the machine does not have",
        bank.index()
    );
    if let Some(register) = function.precolor(value) {
        ensure!(
            register.bank() == bank
                && machine.is_some_and(|machine| machine.has_register(register)),
            "is precolored with a register that is not in its bank"
        );
    }
    if let Some(base) = function.base(value) {
        ensure!(
            value_type == ValueType::Pointer
                && function.tables.value_types.get(base) == Some(&ValueType::Pointer),
            "has the base {base}, but they are not both managed pointers"
        );
    }
    Ok(())
}

fn verify_block(function: &Function, block: Block) -> VerifyResult {
    ensure!(function.block_insts(block).len() > 0, "has no instructions");
    let kind = function.inst(function.terminator(block)).kind;
    ensure!(kind.is_terminator(), "does not end with a terminator");
    ensure!(
        kind != InstKind::FallThrough
            || function.successors(block).eq([Block::from_u32(block.as_u32() + 1)]),
        "falls through, but its only successor is not the next block"
    );
    ensure!(
        block != function.entry_block() || function.incoming_edges(block).is_empty(),
        "is the entry block, but has a predecessor"
    );
    Ok(())
}

fn verify_inst(function: &Function, inst: Inst, stage: Stage) -> VerifyResult {
    verify_kind(function, inst)?;
    verify_constraints(function, inst)?;
    if stage == Stage::Source {
        let mut operands = function.uses(inst).iter().chain(function.defs(inst));
        ensure!(
            !operands.any(Operand::is_lowered) && function.explicit_clobbers(inst).is_empty(),
            "has lowered constraints in a source function"
        );
    }
    verify_template(function, inst)?;
    verify_annotations(function, inst)?;
    if let Some(mask) = function.find_explicit_clobber_mask(inst) {
        ensure!(function.inst(inst).kind.is_call(), "has a clobber mask, but is not a call");
        let registers = mask.clobbered.union(mask.partly_clobbered);
        let machine = function.machine.as_deref();
        ensure!(
            machine.is_some_and(|machine| registers.difference(machine.named_registers).is_empty()),
            "has a clobber mask that is not of the function's machine"
        );
    }
    Ok(())
}

fn verify_kind(function: &Function, inst: Inst) -> VerifyResult {
    let kind = function.inst(inst).kind;
    let uses = function.uses(inst);
    let defs = function.defs(inst);
    if inst.as_u32() == 0 {
        ensure!(kind == InstKind::Entry, "is first, but is not the entry");
        ensure!(uses.is_empty(), "is the entry, but has uses");
    } else {
        ensure!(kind != InstKind::Entry, "is a second entry");
    }
    ensure!(kind != InstKind::Phi, "is a phi in an instruction list");
    if kind.is_terminator() {
        let is_last = inst == function.terminator(function.get_inst_block(inst));
        ensure!(is_last, "is a terminator in the middle of its block");
        ensure!(defs.is_empty(), "is a terminator, but has defs");
    }
    if kind == InstKind::Copy {
        let source = uses.first().filter(|first| first.constraint != OperandConstraint::KeepAlive);
        ensure!(source.is_some() && defs.len() == 1, "is a copy without a source and one def");
    }
    Ok(())
}

fn verify_constraints(function: &Function, inst: Inst) -> VerifyResult {
    let uses = function.uses(inst);
    let defs = function.defs(inst);
    let mut tied_values = Vec::new();
    for def in defs {
        match def.constraint {
            OperandConstraint::KeepAlive | OperandConstraint::Reused { .. } => {
                return Err(format!("has a def of {} with a constraint for uses", def.value));
            }
            OperandConstraint::Tied => tied_values.push(def.value),
            _ => {}
        }
    }
    tied_values.sort_unstable();
    for &Operand { value, constraint, .. } in uses {
        if let OperandConstraint::Reused { def } = constraint {
            ensure!(usize::from(def) < defs.len(), "reuses {value} for the missing def {def}");
        }
        ensure!(
            constraint != OperandConstraint::Tied || tied_values.binary_search(&value).is_ok(),
            "has a tied use of {value}, but no tied def"
        );
    }
    for &Operand { value, constraint, late } in uses.iter().chain(defs) {
        ensure!(!(late && constraint.is_fixed()), "has {value} both fixed and late");
    }
    Ok(())
}

fn verify_template(function: &Function, inst: Inst) -> VerifyResult {
    let instruction = function.inst(inst);
    let mut target_count = 0;
    if instruction.kind.is_terminator() {
        target_count = function.outgoing_edges(function.get_inst_block(inst)).len();
    }
    let text = function.template(instruction);
    for part in template::parse_parts(text) {
        let is_valid = match part {
            TemplatePart::Text(_) => true,
            TemplatePart::Malformed(_) => false,
            TemplatePart::Placeholder(placeholder) => match placeholder {
                Placeholder::Use(index) => index < function.uses(inst).len(),
                Placeholder::Def(index) => index < function.defs(inst).len(),
                Placeholder::Target(index) => index < target_count,
            },
        };
        ensure!(is_valid, "has an invalid placeholder in the template `{text}`");
    }
    Ok(())
}

/// The type of an operand of `inst` that has a location.
fn get_operand_type(
    function: &Function,
    inst: Inst,
    operand_ref: OperandRef,
) -> Result<ValueType, String> {
    let operand = match operand_ref {
        OperandRef::Use(index) => function.uses(inst).get(index as usize),
        OperandRef::Def(index) => function.defs(inst).get(index as usize),
    };
    match operand {
        Some(operand) if operand.constraint != OperandConstraint::KeepAlive => {
            Ok(function.value_type(operand.value))
        }
        _ => Err(format!("annotates {operand_ref}, which is missing or only kept alive")),
    }
}

fn verify_annotations(function: &Function, inst: Inst) -> VerifyResult {
    let mut paired_operands = Vec::new();
    for &annotation in function.annotations(inst) {
        match annotation {
            OperandAnnotation::Constant(_)
            | OperandAnnotation::Variadic
            | OperandAnnotation::PassingRule(_)
            | OperandAnnotation::Results
            | OperandAnnotation::OptionalOperation(_)
            | OperandAnnotation::Clobbers(_) => {}
            OperandAnnotation::Control(transfer) => {
                ensure!(
                    is_valid_control_transfer(function, inst, transfer),
                    "is an invalid {transfer:?}"
                );
            }
            OperandAnnotation::Argument(operand)
            | OperandAnnotation::Callee(operand)
            | OperandAnnotation::Environment(operand)
            | OperandAnnotation::FixedRegister(operand, _)
            | OperandAnnotation::EarlyClobber(operand) => {
                get_operand_type(function, inst, operand)?;
            }
            OperandAnnotation::Class(operand, class) => {
                let bank = get_operand_type(function, inst, operand)?.bank();
                let machine = function.machine.as_ref().filter(|machine| machine.has_class(class));
                ensure!(
                    machine.is_some_and(|machine| machine.class_members(class)[0].bank() == bank),
                    "restricts {operand} to a class that is not of its bank"
                );
            }
            OperandAnnotation::SubRegister(operand, range) => {
                let value_type = get_operand_type(function, inst, operand)?;
                ensure!(
                    range.bytes > 0 && range.end() <= value_type.bytes().into(),
                    "accesses a byte range that is empty or not within {operand}"
                );
                ensure!(
                    value_type != ValueType::Pointer,
                    "accesses part of {operand}, which is a managed pointer"
                );
            }
            OperandAnnotation::Reuse { def, input } => {
                let def = OperandRef::Def(def.into());
                let input = OperandRef::Use(input.into());
                ensure!(
                    get_operand_type(function, inst, def)?.bank()
                        == get_operand_type(function, inst, input)?.bank(),
                    "reuses {input} for {def}, which is of another bank"
                );
                for operand in [def, input] {
                    ensure!(!paired_operands.contains(&operand), "has {operand} in two reuses");
                    paired_operands.push(operand);
                }
            }
        }
    }
    Ok(())
}

fn is_valid_control_transfer(function: &Function, inst: Inst, transfer: ControlTransfer) -> bool {
    let (kind, block) = (function.inst(inst).kind, function.get_inst_block(inst));
    let is_first = inst == function.first_inst(block);
    match transfer {
        ControlTransfer::ReturnsTwice => kind.is_call(),
        ControlTransfer::IndirectJump => {
            let has_one_edge_and_no_phis =
                |to| function.incoming_edges(to).len() == 1 && function.phis(to).next().is_none();
            kind.is_terminator() && function.successors(block).all(has_one_edge_and_no_phis)
        }
        ControlTransfer::AbnormalEdges => {
            kind.is_terminator()
                && !is_first
                && !function.uses(inst).iter().any(|operand| operand.constraint.needs_register())
        }
        ControlTransfer::LandingPad => {
            is_first
                && function.uses(inst).is_empty()
                && function
                    .incoming_edges(block)
                    .iter()
                    .all(|&edge| function.is_abnormal_edge(edge))
        }
    }
}
