//! Finds and describes conflicts: two values that an answer assigns to one register.

use super::locations::compute_live_segments;
use crate::allocation::{Location, Segment};
use crate::ir::{Exercise, InstKind, InstOrigin, Point, Range, SourceKind, SyntheticInst, Value};
use crate::pipeline::Compiled;
use crate::recording::LocationConflict;
use crate::support::lists::EntityLists;
use crate::target::REGISTER_LIMIT;
use crate::verify::CheckError;

/// The maximum number of blocks that a message lists at each end of a path.
const MAX_PATH_END_BLOCKS: usize = 4;

/// Finds the first def of a new value into a register that is assigned to another live value.
/// Copies and phis may make two values equal, so the checker handles those and unreachable code.
pub fn find_conflict(
    compiled: &Compiled,
    assigned_segments: &EntityLists<Value, Segment>,
) -> Option<LocationConflict> {
    let Compiled { function, analysis, .. } = compiled;
    let mut unhandled =
        compute_live_segments(assigned_segments, &analysis.intervals).into_iter().peekable();
    let mut active = vec![Vec::<(Value, Range)>::new(); REGISTER_LIMIT];
    let unreachable_blocks = super::rules::find_unreachable_blocks(compiled);
    let defines_new_value = |&inst: &_| {
        function.inst(inst).kind != InstKind::Copy
            && function.origin(inst) != InstOrigin::Synthetic(SyntheticInst::ZeroInit)
            && !unreachable_blocks.contains(function.get_inst_block(inst))
    };
    for inst in function.insts().filter(defines_new_value) {
        let point = analysis.intervals.numbering.def_point(inst);
        while let Some((value, segment)) = unhandled.next_if(|entry| entry.1.range.first <= point) {
            active[segment.register.index()].push((value, segment.range));
        }
        for conflicting_value in function.defs(inst).iter().map(|def| def.value) {
            let Some(register) =
                super::locations::find_register_at(&assigned_segments[conflicting_value], point)
            else {
                continue;
            };
            let entries = &mut active[register.index()];
            entries.retain(|entry| entry.1.last >= point);
            let def_end = entries
                .iter()
                .find(|entry| entry.0 == conflicting_value)
                .map_or(point, |entry| entry.1.last);
            if let Some(&(value, range)) = entries.iter().find(|entry| entry.0 != conflicting_value)
            {
                let (location, path) = (
                    Location::Register(register),
                    vec![Range::new(point, range.last.min(def_end))],
                );
                return Some(LocationConflict {
                    value,
                    conflicting_value: Some(conflicting_value),
                    location,
                    path,
                });
            }
        }
    }
    None
}

/// Builds the error for a conflict returned by [`find_conflict`].
pub fn describe_overlap(compiled: &Compiled, conflict: &LocationConflict) -> CheckError {
    let (function, Range { first, last }) = (&compiled.function, conflict.path[0]);
    let mut pair = [conflict.value, conflict.conflicting_value.unwrap_or(conflict.value)];
    pair.sort();
    let [a, b] = pair.map(|value| function.value_name(value));
    let (location_name, mut span) =
        (compiled.printer().location_name(conflict.location), function.inst(first.inst()).span);
    let relation = match (
        function.get_source_position(first).zip(function.get_source_position(last)),
        &function.exercise,
    ) {
        (Some((from, to)), Some(exercise)) => {
            span = exercise.spans[pair[1]];
            match from == to {
                true if Exercise::is_closed_end(last) => format!("meet at {from}"),
                true => format!("are live at {from}"),
                false => format!("overlap from {from} to {to}"),
            }
        }
        _ if function.source_kind == SourceKind::Graph => "interfere".to_owned(),
        _ => format!("are live together at line {}", span.line),
    };
    CheckError {
        span,
        message: format!("{a} and {b} {relation}, but both are in {location_name}"),
        help: "give one of them another register, or spill it".to_owned(),
        value: Some(conflict.value),
        location: Some(conflict.location),
    }
}

/// Rewrites `error` to state `conflict` as the cause. The checker's message becomes the help.
pub fn describe_conflict(
    compiled: &Compiled,
    conflict: &LocationConflict,
    error: CheckError,
) -> CheckError {
    let function = &compiled.function;
    let (name, location_name) =
        (function.value_name(conflict.value), compiled.printer().location_name(conflict.location));
    let (write_point, read_line) = (conflict.write_point(), error.span.line);
    let line = function.get_line_at(write_point);
    let mut blocks: Vec<_> = conflict
        .path
        .iter()
        .map(|range| function.block_name(function.get_block_at(range.last)))
        .collect();
    if blocks.len() > 2 * MAX_PATH_END_BLOCKS + 1 {
        blocks.splice(MAX_PATH_END_BLOCKS..blocks.len() - MAX_PATH_END_BLOCKS, ["…"]);
    }
    let path = match blocks.len() {
        1 => String::new(),
        _ => format!(", along {}", blocks.join(" → ")),
    };
    let alias_suffix = error.value.filter(|&value| value != conflict.value);
    let alias_suffix =
        alias_suffix.map_or(String::new(), |value| format!(" as {}", function.value_name(value)));
    let describe_write = |conflicting_value| match function.find_label_at(write_point) {
        Some(block) => {
            format!(
                "{conflicting_value} is put there on the way into {}",
                function.block_name(block)
            )
        }
        None if write_point.is_use_point() && conflict.location.slot().is_some() => {
            format!("{conflicting_value} is stored there before line {line}")
        }
        None if write_point.is_use_point() => {
            format!("{conflicting_value} is moved there before line {line}")
        }
        None if write_point == Point(1) => {
            format!("the parameter {conflicting_value} arrives there")
        }
        None => format!("line {line} writes {conflicting_value} there"),
    };
    let message = match conflict
        .conflicting_value
        .map(|conflicting_value| function.value_name(conflicting_value))
    {
        Some(conflicting_value) => format!(
            "{name} and {conflicting_value} collide in {location_name}: {}, but line {read_line} still needs {name}{alias_suffix}{path}",
            describe_write(conflicting_value)
        ),
        None => format!(
            "line {line} clobbers {location_name}, but line {read_line} still needs {name} from it{alias_suffix}{path}"
        ),
    };
    CheckError { message, help: error.message, ..error }
}
