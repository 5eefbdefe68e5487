//! Compares argument and result locations with those of LLVM 22, which `tools/llvm-abi` records.

use regscope::allocation::listing::Printer;
use regscope::ir::{InstKind, OperandAnnotation, PassingRule};
use regscope::pipeline::{Compiled, Settings, compile};
use regscope::target::Target;

use crate::common::parse_first_function;

const ABI_TABLE: &str = include_str!("../../vectors/llvm-abi.txt");

fn build_llvm_function(kind: &str, items: &[&str]) -> String {
    let format_operands = |types: &[&str]| {
        let operands = types.iter().enumerate().map(|(index, ty)| format!("{ty} %v{index}"));
        Vec::from_iter(operands).join(", ")
    };
    let (header, body) = match kind {
        "parameters" => {
            (format!("{} void @f({})", items[0], format_operands(&items[1..])), String::new())
        }
        "result" => ("void @f()".to_owned(), format!("%r = call {} @g()", items[0])),
        _ => {
            let loads = items
                .iter()
                .enumerate()
                .map(|(index, ty)| format!("%v{index} = load {ty}, ptr @p\n"));
            let call = format!("call void ({}, ...) @g({})", items[0], format_operands(items));
            ("void @f()".to_owned(), String::from_iter(loads) + &call)
        }
    };
    format!("define {header} {{\n{body}\nret void\n}}\n")
}

/// `items` are the result and the parameters.
fn build_qbe_function(items: &[&str]) -> String {
    let (mut text, mut types) = (String::new(), Vec::new());
    for (index, &item) in items.iter().enumerate() {
        if item.len() == 1 {
            types.push(item.to_owned());
        } else {
            text += &format!("type :t{index} = {item}\n");
            types.push(format!(":t{index}"));
        }
    }
    let parameters = types.iter().enumerate().skip(1).map(|(index, ty)| format!("{ty} %v{index}"));
    let parameters = Vec::from_iter(parameters).join(", ");
    format!("{text}function {} $f({parameters}) {{\n@start\nhlt\n}}\n", types[0])
}

/// Formats the locations that a row of `kind` lists.
fn format_locations(compiled: &Compiled, kind: &str, target: Target) -> String {
    let Printer { function, allocation, .. } = compiled.printer();
    let is_call = matches!(kind, "variadic" | "result");
    let expected_kind = if is_call { InstKind::Call } else { InstKind::Entry };
    let inst = function.insts().find(|&inst| function.inst(inst).kind == expected_kind).unwrap();
    let instruction = function.inst(inst);
    let mut indexes = Vec::from_iter(instruction.use_indexes().chain(instruction.def_indexes()));
    for pair in function.annotations(inst).array_windows() {
        // Except on RISC-V, the address of a `byval` object is not itself passed.
        if let [
            OperandAnnotation::PassingRule(PassingRule::ByVal { .. }),
            OperandAnnotation::Argument(address),
        ] = *pair
            && target != Target::Riscv64
        {
            indexes.retain(|&index| index != function.get_operand_index(inst, address));
        }
    }
    let mut locations =
        Vec::from_iter(indexes.iter().map(|&index| allocation.operands[index].unwrap()));
    if kind == "structures" {
        locations.drain(..locations.len() - 1);
    }
    locations.retain(|location| !is_call || location.slot().is_none());
    locations.sort_by_key(|location| location.slot());
    let mut names = Vec::from_iter(
        locations.iter().map(|&location| compiled.printer().location_name(location)),
    );
    if kind == "variadic" {
        names.push(format!("stack{}", function.outgoing_bytes.next_multiple_of(16)));
    }
    names.join(" ")
}

#[test]
fn passes_values_where_llvm_does() {
    let custom_table =
        std::env::var("REGSCOPE_ABI_TABLE").map(|path| std::fs::read_to_string(path).unwrap());
    let table = custom_table.as_deref().unwrap_or(ABI_TABLE);
    let (mut mismatches, mut rejected_row_count) = (Vec::new(), 0);
    for row in table.lines() {
        let [target_name, kind, signature, expected] = Vec::from_iter(row.split(" | "))[..] else {
            panic!("malformed row: {row}");
        };
        let target = Target::ALL.into_iter().find(|target| target.name() == target_name).unwrap();
        let items = Vec::from_iter(signature.split("; "));
        let text = match kind {
            "structures" => build_qbe_function(&items),
            _ => format!(
                "target triple = \"{}\"\n{}",
                target_name.replace('-', "_"),
                build_llvm_function(kind, &items)
            ),
        };
        let function = parse_first_function(&text);
        let actual = match compile(&function, &Settings::default().with_target(target)) {
            Ok(compiled) => {
                compiled.check().unwrap_or_else(|error| panic!("{error}: {row}"));
                format_locations(&compiled, kind, target)
            }
            // The only documented error that the generator can produce.
            Err(error) if error.message.contains("temporary registers") => {
                rejected_row_count += 1;
                continue;
            }
            Err(error) => error.message,
        };
        if actual != expected {
            mismatches.push(format!("{row} | {actual}"));
        }
    }
    assert!(
        rejected_row_count <= table.lines().count() / 100,
        "{rejected_row_count} rows were rejected"
    );
    assert!(mismatches.is_empty(), "{} mismatches:\n{}", mismatches.len(), mismatches.join("\n"));
}
