//! The JSON of V8's `--trace-turbo`. Instruction `i` has two gaps, at `4i` and `4i + 1`, and runs at
//! `4i + 2`.

use rustc_hash::FxHashMap;

use super::{Compilation, Location, Phase, PhaseBuilder, Row, RowKind, format_label, push_row};
use crate::support::Diagnostic;
use crate::support::json::{Json, Object, ParseError};

type ParseResult<T> = Result<T, Diagnostic>;

/// Operands lose their value names after allocation, so the names from earlier phases are cached.
/// The key is the operand list's name and the instruction or block id.
type OperandNames = FxHashMap<(&'static str, u32), Vec<String>>;

pub fn read(text: &str) -> ParseResult<Compilation> {
    let document = Json::parse(text).map_err(|parse_error| match parse_error {
        ParseError::Truncated(span) => Diagnostic::new(
            span,
            "the dump is cut short, most likely because V8 exited while it was still compiling",
            "run it again with --no-concurrent-recompilation",
        ),
        ParseError::Syntax(error) => error,
    })?;
    let document = document.parse_object()?;
    // Older versions and WebAssembly give only the name.
    let function = document.get("function");
    let name = match function.filter(|function| function.is_object()) {
        Some(function) => function.parse_object()?.get("functionName"),
        None => function,
    };
    let name = name.map(Json::parse_string).transpose()?.filter(|name| !name.is_empty());
    let (mut phases, mut operand_names) = (Vec::new(), OperandNames::default());
    for phase in document.get_required("phases")?.parse_array()? {
        let phase = phase.parse_object()?;
        if let Some(allocation) = phase.get("register_allocation") {
            let (name, rows) = (
                phase.get_required("name")?.parse_string()?.into(),
                parse_rows(&phase, &mut operand_names)?.into(),
            );
            phases.push(Phase { name, rows, ..parse_intervals(&allocation.parse_object()?)? });
        }
    }
    Ok(Compilation { name: name.unwrap_or("(anonymous)".into()).into_owned(), phases })
}

fn parse_intervals(allocation: &Object) -> ParseResult<Phase> {
    let mut builder = PhaseBuilder::default();
    for table in ["live_ranges", "fixed_live_ranges", "fixed_double_live_ranges"] {
        for (key, range) in allocation.get_members(table)? {
            let value = format!("v{}", key.parse_string()?);
            let value = (table == "live_ranges").then_some(value.as_str());
            for child in range.parse_object()?.get_array("child_ranges")? {
                let child = child.parse_object()?;
                let location = match child.get("op") {
                    Some(op) if op.is_object() => {
                        let op = op.parse_object()?;
                        let is_constant = op.get_required("type")?.parse_string()? == "constant";
                        Some(if is_constant {
                            "constant".into()
                        } else {
                            op.get_required("text")?.parse_string()?
                        })
                    }
                    op => op.map(Json::parse_string).transpose()?,
                };
                let parse_range = |pair: Json| match pair.parse_array()?[..] {
                    [start, end] => Ok((start.parse_u32()?, end.parse_u32()?)),
                    _ => Err(pair.error("expected a start and an end here", "")),
                };
                builder.add_interval(
                    &format!(
                        "{}:{}",
                        key.parse_string()?,
                        child.get_required("id")?.parse_string()?
                    ),
                    value,
                    location.as_deref().map(Location::from_name),
                    None,
                    child
                        .get_array("intervals")?
                        .into_iter()
                        .map(parse_range)
                        .collect::<ParseResult<_>>()?,
                    child
                        .get_array("uses")?
                        .into_iter()
                        .map(Json::parse_u32)
                        .collect::<ParseResult<_>>()?,
                );
            }
        }
    }
    Ok(builder.phase)
}

fn parse_rows(phase: &Object, operand_names: &mut OperandNames) -> ParseResult<Vec<Row>> {
    let mut rows = Vec::new();
    for block in phase.get_array("blocks")? {
        let block = block.parse_object()?;
        let (id, instructions) =
            (block.get_required("id")?.parse_u32()?, block.get_array("instructions")?);
        let start = match instructions.first() {
            Some(first) => first.parse_object()?.get_required("id")?.parse_u32()?.saturating_mul(4),
            None => 0,
        };
        let has_flag = |key| block.get(key).is_some_and(|flag| ["true", "1"].contains(&flag.raw));
        let annotation = [("loop_header", "(loop) "), ("deferred", "(deferred)")];
        let annotation: String =
            annotation.iter().filter(|entry| has_flag(entry.0)).map(|entry| entry.1).collect();
        let successors = Vec::from_iter(
            block.get_array("successors")?.iter().map(|successor| format!("B{}", successor.raw)),
        );
        push_row(
            &mut rows,
            start,
            RowKind::Label,
            &format_label(&format!("B{id}"), &successors, &annotation),
        );

        let phis = block
            .get_array("phis")?
            .into_iter()
            .map(Json::parse_object)
            .collect::<ParseResult<Vec<_>>>()?;
        let results =
            phis.iter().map(|phi| phi.get_required("output")).collect::<ParseResult<_>>()?;
        for (phi, result) in phis.iter().zip(parse_operands(results, ("phis", id), operand_names)?)
        {
            let inputs = phi.get_array("operands")?.into_iter().map(Json::parse_string);
            let inputs = inputs.collect::<ParseResult<Vec<_>>>()?.join(", ");
            push_row(&mut rows, start, RowKind::Phi, &format!("{result} = phi {inputs}"));
        }
        for instruction in instructions {
            push_instruction(&mut rows, &instruction.parse_object()?, operand_names)?;
        }
    }
    Ok(rows)
}

fn push_instruction(
    rows: &mut Vec<Row>,
    instruction: &Object,
    operand_names: &mut OperandNames,
) -> ParseResult<()> {
    let id = instruction.get_required("id")?.parse_u32()?;
    let get_position = |offset| id.saturating_mul(4).saturating_add(offset);
    for (gap, offset) in instruction.get_array("gaps")?.into_iter().zip(0..2) {
        let mut moves = Vec::new();
        for gap_move in gap.parse_array()? {
            let move_operands = gap_move
                .parse_array()?
                .into_iter()
                .map(parse_operand)
                .collect::<ParseResult<Vec<_>>>()?;
            moves.push(move_operands.join(" ← "));
        }
        if !moves.is_empty() {
            push_row(rows, get_position(offset), RowKind::Moves, &moves.join("; "));
        }
    }
    let [outputs, inputs, temps] = ["outputs", "inputs", "temps"].map(|key| {
        Ok::<_, Diagnostic>(
            parse_operands(instruction.get_array(key)?, (key, id), operand_names)?.join(", "),
        )
    });
    let (outputs, temps) = (outputs?, temps?);
    let mut annotation =
        instruction.get("flags").map(Json::parse_string).transpose()?.unwrap_or_default();
    // A constant is defined by a no-op instruction, and its value appears only in the tooltip.
    if let Some(output) =
        instruction.get_array("outputs")?.first().map(|output| output.parse_object()).transpose()?
        && output.get_required("type")?.parse_string()? == "constant"
        && let Some(constant) = output.get("tooltip")
    {
        annotation = format!("(constant {})", constant.parse_string()?).into();
    }
    let text = format!(
        "{outputs}{} {} {} {}{}{temps}",
        if outputs.is_empty() { "" } else { " =" },
        instruction.get_required("opcode")?.parse_string()?,
        inputs?,
        annotation,
        if temps.is_empty() { "" } else { " temps " },
    );
    push_row(rows, get_position(2), RowKind::Instruction, &text);
    Ok(())
}

/// Prefixes each location with its value's name, if known: `v7:rax`.
fn parse_operands(
    list: Vec<Json>,
    key: (&'static str, u32),
    operand_names: &mut OperandNames,
) -> ParseResult<Vec<String>> {
    let mut texts = list.into_iter().map(parse_operand).collect::<ParseResult<Vec<_>>>()?;
    let is_value =
        |text: &str| text.strip_prefix('v').is_some_and(|digits| digits.parse::<u32>().is_ok());
    let names = operand_names.entry(key).or_default();
    names.resize(texts.len(), String::new());
    for (text, name) in texts.iter_mut().zip(names) {
        if is_value(text) {
            name.clone_from(text);
        } else if !name.is_empty() && !text.starts_with('#') {
            *text = format!("{name}:{text}");
        }
    }
    Ok(texts)
}

fn parse_operand(json: Json) -> ParseResult<String> {
    Ok(json.parse_object()?.get_required("text")?.parse_string()?.into_owned())
}
