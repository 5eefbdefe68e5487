//! Prints a module as QBE IL that parses to the same module.

use std::fmt::Write;

use super::literal::quote_string;
use crate::ir::semantics::{
    AggregateData, Data, DataItem, Field, FunctionSemantics, Literal, Operation, Type,
};
use crate::ir::{Function, Inst, InstKind, InstOrigin, Module, OperandConstraint, Semantics};

const INDENT: &str = "    ";

/// Comments and layout are lost. Definitions keep their order, because a type may be redefined.
pub fn write_module(module: &Module) -> String {
    let semantics = &module.semantics;
    let types = semantics.aggregates.values().map(|ty| (ty.span, format_aggregate(ty, semantics)));
    let data = semantics.data.iter().map(|item| (item.span, format_data(item, semantics)));
    let functions = module.functions.iter().zip(&semantics.functions);
    let functions = functions.map(|(function, function_semantics)| {
        (function.span, format_function(function, function_semantics))
    });
    let mut definitions: Vec<_> = types.chain(data).chain(functions).collect();
    definitions.sort_by_key(|(span, _)| span.start);
    definitions.into_iter().map(|(_, text)| text).collect::<Vec<_>>().join("\n")
}

fn format_braced(items: impl Iterator<Item = String>, separator: &str) -> String {
    format!("{{ {} }}", items.collect::<Vec<_>>().join(separator))
}

fn get_integer_letter(bytes: u8) -> char {
    match bytes {
        1 => 'b',
        2 => 'h',
        4 => 'w',
        _ => 'l',
    }
}

fn format_aggregate(aggregate: &AggregateData, semantics: &Semantics) -> String {
    let format_field = |field: &Field| {
        let ty = match field.ty {
            Type::Aggregate(inner) => semantics.aggregates[inner].name.clone(),
            Type::SubWord(width) => get_integer_letter(width.bytes).into(),
            ty => ty.value_type().letter().into(),
        };
        if field.count == 1 { ty } else { format!("{ty} {}", field.count) }
    };
    let format_variant = |fields: &Vec<Field>| format_braced(fields.iter().map(format_field), ", ");
    let body = match aggregate.variants.as_slice() {
        [] => format!("{{ {} }}", aggregate.bytes),
        [fields] => format_variant(fields),
        variants => format_braced(variants.iter().map(format_variant), " "),
    };
    format!("type {} = align {} {body}\n", aggregate.name, aggregate.alignment)
}

fn format_data(data: &Data, semantics: &Semantics) -> String {
    let items = data.items.iter().map(|item| match *item {
        DataItem::Number { bytes, literal, offset } => {
            let letter = get_integer_letter(bytes);
            match literal {
                Literal::Bits(bits) => {
                    format!("{letter} {}", bits.wrapping_add(offset).cast_signed())
                }
                Literal::Address(symbol) if offset == 0 => {
                    format!("{letter} {}", semantics.symbols[symbol])
                }
                Literal::Address(symbol) => {
                    format!("{letter} {} + {}", semantics.symbols[symbol], offset.cast_signed())
                }
            }
        }
        DataItem::Text(ref text) => format!("b {}", quote_string(text)),
        DataItem::Zeros(count) => format!("z {count}"),
    });
    let (name, body) = (&semantics.symbols[data.symbol], format_braced(items, ", "));
    let space = if data.linkage.is_empty() { "" } else { " " };
    format!("{}{space}data {name} = align {} {body}\n", data.linkage, data.alignment)
}

fn format_function(function: &Function, semantics: &FunctionSemantics) -> String {
    let file =
        semantics.debug_file.as_ref().map(|name| format!("dbgfile {}\n", quote_string(name)));
    let mut out = file.unwrap_or_default();
    let _ = writeln!(out, "{}", function.format_inst(function.first_inst(function.entry_block())));
    for block in function.blocks() {
        let _ = writeln!(out, "{}", function.block_name(block));
        for phi in function.source_phis(block) {
            let _ =
                writeln!(out, "{INDENT}{}", function.format_instruction(function.phi(phi), block));
        }
        for inst in function.block_insts(block) {
            let text = match (function.inst(inst).kind, function.origin(inst)) {
                (InstKind::Entry | InstKind::FallThrough, _) | (_, InstOrigin::Synthetic(_)) => {
                    continue;
                }
                (_, InstOrigin::Source(source)) => match semantics.inst(source).operation {
                    Operation::Opaque => format_asm(function, inst),
                    _ => function.format_inst(inst),
                },
            };
            let _ = writeln!(out, "{INDENT}{text}");
        }
    }
    out + "}\n"
}

/// Reconstructs the `asm` statement, because the normal printer would expand its template.
fn format_asm(function: &Function, inst: Inst) -> String {
    let uses = function
        .uses(inst)
        .iter()
        .filter(|operand| operand.constraint != OperandConstraint::KeepAlive);
    let uses: Vec<_> = uses.map(|operand| function.value_name(operand.value)).collect();
    let format_def =
        |value| format!("{} {}", function.value_type(value).letter(), function.value_name(value));
    let defs: Vec<_> =
        function.defs(inst).iter().map(|operand| format_def(operand.value)).collect();
    let template = function.template(function.inst(inst));
    format!("asm \"{template}\" use({}) def({})", uses.join(", "), defs.join(", "))
}
