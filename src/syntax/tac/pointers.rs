//! Infers which variables are managed pointers, and rejects code that hides one from the GC.

use rustc_hash::FxHashMap;

use super::body::{FunctionBody, Item};
use crate::ir::semantics::{Arithmetic, Input, Literal, Operation, Symbol, Type};
use crate::ir::{InstKind, Semantics, Value, ValueType};
use crate::support::Span;
use crate::support::lists::EntityLists;
use crate::syntax::errors::{Errors, ParseResult, QuotedText, suggest_similar_name};
use crate::syntax::function_builder::{InstBuilder, SourceFunctionBuilder};

const POINTER: Type = Type::Base(ValueType::Pointer);

/// A call's argument and result types, checked against the callee after all functions are parsed.
pub struct CallSite {
    callee: Symbol,
    span: Span,
    /// The positions of the arguments that are pointers.
    pointer_indexes: Vec<usize>,
    result: Option<ValueType>,
}

fn iter_insts(items: &[Item]) -> impl Iterator<Item = &InstBuilder> + Clone {
    items.iter().filter_map(|item| if let Item::Inst(inst) = item { Some(&**inst) } else { None })
}

fn is_copy(inst: &InstBuilder) -> bool {
    inst.kind == InstKind::Phi || inst.operation == Operation::Copy
}

fn is_offset(inst: &InstBuilder) -> bool {
    matches!(inst.operation, Operation::Arithmetic(Arithmetic::Add | Arithmetic::Subtract))
}

/// Sets the type of every variable and argument, and returns the function's result type.
pub fn infer_types(
    body: &mut FunctionBody,
    call_sites: &mut Vec<CallSite>,
    errors: &mut Errors,
) -> ParseResult<Option<ValueType>> {
    propagate_pointer_types(body, errors)?;
    let mut result = None;
    for item in &mut body.items {
        let Item::Inst(inst) = item else { continue };
        for argument in &mut inst.arguments {
            if let Input::Use(index) = argument.input {
                argument.ty =
                    Type::Base(body.builder.variables[inst.uses[index as usize]].value_type);
            }
        }
        check_pointer_usage(inst, &body.builder, errors)?;
        let def_type = inst.defs.first().map(|&value| body.builder.variables[value].value_type);
        match (inst.operation, inst.arguments.as_slice()) {
            (Operation::Return, [value]) if result != Some(ValueType::Pointer) => {
                result = Some(value.ty.value_type())
            }
            (Operation::Call { .. }, [callee, arguments @ ..]) => {
                let Input::Literal(Literal::Address(callee)) = callee.input else { continue };
                let pointer_indexes =
                    (0..arguments.len()).filter(|&index| arguments[index].ty == POINTER);
                call_sites.push(CallSite {
                    callee,
                    span: inst.span,
                    pointer_indexes: pointer_indexes.collect(),
                    result: def_type,
                });
            }
            _ if is_offset(inst) && def_type == Some(ValueType::Pointer) => {
                inst.kind = InstKind::DerivePointer
            }
            _ => {}
        }
    }
    Ok(result)
}

/// Propagates the pointer type from `pointers:` and `new` through copies, phis and offsets.
fn propagate_pointer_types(body: &mut FunctionBody, errors: &mut Errors) -> ParseResult<()> {
    let builder = &mut body.builder;
    let mut worklist: Vec<Value> = Vec::new();
    for name in &body.pointers {
        worklist.push(builder.find_variable(name.text).ok_or_else(|| {
            let help = suggest_similar_name(
                name.text,
                builder.variables.values().map(|variable| &*variable.name),
            );
            let message = format!("this function has no variable {}", QuotedText(name.text));
            errors.report(name.span, message, help.as_deref().unwrap_or("remove it from the list"))
        })?);
    }
    let allocations = iter_insts(&body.items).filter(|inst| inst.operation == Operation::New);
    worklist.extend(allocations.flat_map(|inst| &inst.defs));
    let propagating_insts = iter_insts(&body.items).filter(|inst| is_copy(inst) || is_offset(inst));
    let destinations =
        propagating_insts.flat_map(|inst| inst.uses.iter().map(|&source| (source, inst.defs[0])));
    let destinations = EntityLists::from_pairs(builder.variables.len(), destinations);
    while let Some(value) = worklist.pop() {
        if std::mem::replace(&mut builder.variables[value].value_type, ValueType::Pointer)
            != ValueType::Pointer
        {
            worklist.extend(&destinations[value]);
        }
    }
    Ok(())
}

fn check_pointer_usage(
    inst: &InstBuilder,
    builder: &SourceFunctionBuilder,
    errors: &mut Errors,
) -> ParseResult<()> {
    let is_pointer =
        |index: usize| inst.arguments.get(index).is_some_and(|argument| argument.ty == POINTER);
    let result = inst.defs.first().map(|&value| &builder.variables[value]);
    let result = result.filter(|variable| variable.value_type == ValueType::Pointer);
    let is_memory_access = matches!(inst.operation, Operation::LoadWord | Operation::StoreWord);
    let is_subtraction = inst.operation == Operation::Arithmetic(Arithmetic::Subtract);
    let (message, help) = if (is_memory_access || is_offset(inst))
        && is_pointer(1)
        && (is_pointer(0) || is_subtraction)
    {
        ("a managed pointer cannot be an offset".to_owned(), "add or subtract a number")
    } else if is_memory_access
        && !is_pointer(0)
        && !is_pointer(1)
        && (result.is_some() || is_pointer(2))
    {
        (
            "a managed pointer can be kept only in a managed object".to_owned(),
            "if this address is one, list it like `pointers: p`",
        )
    } else if let Some(result) = result {
        let null = Input::Literal(Literal::Bits(0));
        let produces_pointer = match inst.operation {
            _ if is_copy(inst) => inst
                .arguments
                .iter()
                .all(|argument| argument.ty == POINTER || argument.input == null),
            _ if is_offset(inst) => is_pointer(0) || is_pointer(1),
            Operation::New | Operation::LoadWord | Operation::Call { .. } | Operation::Opaque => {
                true
            }
            _ => false,
        };
        if produces_pointer {
            return Ok(());
        }
        (
            format!(
                "{} holds a managed pointer, but this assigns it a number",
                QuotedText(&result.name)
            ),
            "use another name for the number, or list what it comes from under `pointers:`",
        )
    } else {
        return Ok(());
    };
    Err(errors.report(inst.span, message, help))
}

pub fn check_call_sites(call_sites: &[CallSite], semantics: &Semantics, errors: &mut Errors) {
    let signatures =
        semantics.functions.iter().map(|function| (function.symbol, &function.signature));
    let signatures: FxHashMap<_, _> = signatures.collect();
    for call in call_sites {
        let Some(signature) = signatures.get(&call.callee) else { continue };
        let callee = QuotedText(&semantics.symbols[call.callee]);
        let takes_number =
            |&&index: &&usize| signature.parameters.get(index).is_some_and(|&ty| ty != POINTER);
        if let Some(index) = call.pointer_indexes.iter().find(takes_number) {
            let message =
                format!("argument {} is a managed pointer, but {callee} takes a number", index + 1);
            errors.report(call.span, message, "list the parameter there, like `pointers: p`");
        } else if signature.result == Some(POINTER) && call.result == Some(ValueType::Long) {
            let message =
                format!("{callee} returns a managed pointer, but it is taken as a number");
            errors.report(
                call.span,
                message,
                "assign it to a name that is listed like `pointers: p`",
            );
        }
    }
}
