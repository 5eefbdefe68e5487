//! Test vectors for spill slots, GC calls and edge resolution.

use serde_json::{Value as Json, json};

use super::case::{
    self, OwnedInterval, OwnedIntervalTables, parse_list, parse_number, parse_point,
    parse_value_type,
};
use crate::allocation::{Location, Move, MoveKind, MoveSource, Segment, SlotKind};
use crate::analysis::{Intervals, Numbering};
use crate::ir::{Bank, Function, Point, Range, SlotPool, Value, ValueType};
use crate::regalloc::linear_scan::saves::save_around_safepoints;
use crate::regalloc::rewrite::parallel_moves::{ParallelMoveResolver, PendingMove, ScratchContext};
use crate::regalloc::rewrite::slots::SpillArea;
use crate::target::{Machine, Register, RegisterSet};
use crate::trace::Untraced;

pub fn request_slot_offset(area: &mut SpillArea, value: Value, bytes: u8) -> u32 {
    let slot = area.get_or_add_slot(value, SlotPool::Scalar, bytes, &mut Untraced);
    area.frame.slots[slot].offset
}

pub fn check_spill_slots(case: &Json) {
    let mut area = SpillArea::default();
    let offsets = parse_list(&case["requests"]).map(|request| {
        // No value type is a 4-byte integer, so the word size comes from the test case.
        let bytes = match parse_value_type(&request["rep"]) {
            ValueType::Long | ValueType::Pointer => parse_number(&case["word_size"]) as u8,
            other => other.bytes(),
        };
        request_slot_offset(&mut area, Value::from_u32(parse_number(&request["vreg"])), bytes)
    });
    assert_eq!(Json::from_iter(offsets), case["expected"]);
}

pub fn check_spill_area(case: &Json) {
    let mut area = SpillArea::default();
    let requests = (0..).map(Value::from_u32).zip(parse_list(&case["sizes"]));
    let offsets: Vec<_> = requests
        .map(|(value, bytes)| request_slot_offset(&mut area, value, parse_number(bytes) as u8))
        .collect();
    let (size, alignment) = (area.frame.used_bytes(), area.frame.alignment());
    assert_eq!(
        json!({ "offsets": offsets, "size": size, "alignment": alignment }),
        case["expected"]
    );
}

fn parse_function(body: &str) -> Function {
    let text = format!("function $f() {{\n@start\n{body}ret\n}}\n");
    crate::syntax::read(&text).unwrap().functions.remove(0)
}

pub fn check_gc_call_saves(case: &Json) {
    // Safepoints come from a function, so build one with a single safepoint at the case's `at`.
    let safepoint = parse_point(&case["at"]);
    let function =
        parse_function(&("storew 0, $x\n".repeat(safepoint.0 as usize / 2 - 1) + "safepoint\n"));
    let pending_lifetimes = OwnedInterval::parse_all(&case["pending"]);
    let OwnedIntervalTables(ranges, uses, ..) = OwnedIntervalTables::new(pending_lifetimes.iter());
    let intervals = Intervals {
        numbering: Numbering::DefsAtUses,
        ranges,
        uses,
        constrained_operands: Vec::new(),
    };
    let original_segments = pending_lifetimes.iter().zip(0..).map(|(lifetime, number)| {
        let register = Register::new(Bank::INTEGER, number);
        (lifetime.value, Segment { range: lifetime.to_interval().ranges.bounds, register })
    });
    let original_segments: Vec<_> = original_segments.collect();
    let (mut segments, mut requests) = (original_segments.clone(), Vec::new());
    save_around_safepoints(&function, &intervals, &mut segments, &mut requests, &mut Untraced);

    let mut area = SpillArea::default();
    assert_eq!(requests.len(), parse_list(&case["expected"]).count());
    for (&(value, bytes), expected) in requests.iter().zip(parse_list(&case["expected"])) {
        let index = pending_lifetimes.iter().position(|lifetime| lifetime.value == value).unwrap();
        assert_eq!(case["pending"][index]["register"], expected["register"]);
        assert_eq!(bytes, parse_value_type(&expected["rep"]).bytes());
        assert_eq!(request_slot_offset(&mut area, value, bytes), expected["offset"]);
        // The value is spilled at the call and reloaded for the next instruction.
        let Segment { range, register } = original_segments[index].1;
        let split_ranges =
            [Range::new(range.first, safepoint), Range::new(Point(safepoint.0 + 2), range.last)];
        let actual: Vec<_> =
            segments.iter().filter(|entry| entry.0 == value).map(|entry| entry.1).collect();
        assert_eq!(actual, split_ranges.map(|range| Segment { range, register }));
    }
}

pub fn check_resolve_edge(case: &Json) {
    let mut frame = case::create_spill_area(case).frame;
    let mut names: Vec<(&Json, Location)> = Vec::new();
    for name in parse_list(&case["moves"]).flat_map(|mov| [&mov["from"], &mov["to"]]) {
        if names.iter().all(|entry| entry.0 != name) {
            let location = match name["register"].as_str() {
                Some(number) => {
                    Location::Register(Register::new(Bank::INTEGER, number.parse().unwrap()))
                }
                None => Location::Slot(frame.add_slot(SlotKind::SlotPool(SlotPool::Scalar), 8)),
            };
            names.push((name, location));
        }
    }
    let get_location = |name: &Json| names.iter().find(|entry| entry.0 == name).unwrap().1;
    let pending_moves = parse_list(&case["moves"]).zip(0..).map(|(mov, index)| PendingMove {
        value: Value::from_u32(index),
        value_type: parse_value_type(&mov["rep"]),
        from: MoveSource::Location(get_location(&mov["from"])),
        to: get_location(&mov["to"]),
    });
    let (pending_moves, mut moves): (Vec<_>, _) = (pending_moves.collect(), Vec::new());
    let registers = Machine::teaching(3).registers;
    let mut scratch = ScratchContext {
        frame: &mut frame,
        registers,
        find_free_registers: &|| RegisterSet::EMPTY,
    };
    ParallelMoveResolver::new(&parse_function(""), false).sequentialize(
        &pending_moves,
        &mut scratch,
        &mut moves,
        &mut Untraced,
    );

    let get_name = |location: Location| match names.iter().find(|entry| entry.1 == location) {
        Some(entry) => entry.0.clone(),
        None => json!({ "slot": frame.slots[location.slot().unwrap()].offset }),
    };
    let move_to_json = |mov: Move| {
        let op = match mov.kind() {
            MoveKind::Store => "spill",
            MoveKind::Reload => "reload",
            MoveKind::Copy | MoveKind::Constant => "copy",
        };
        let representation = &case["moves"][mov.value.unwrap().as_u32() as usize]["rep"];
        let (from, to) = (get_name(mov.from.location().unwrap()), get_name(mov.to));
        json!({ "op": op, "from": from, "to": to, "rep": representation })
    };
    let actual: Json = moves.into_iter().map(move_to_json).collect();
    assert!(parse_list(&case["expected_any_of"]).any(|expected| *expected == actual), "{actual}");
}
