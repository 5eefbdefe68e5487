//! The state at each step, and its explanation.

use std::collections::{BTreeMap, BTreeSet};

use regscope::allocation::{Location, Move};
use regscope::ir::{InstKind, OperandConstraint, Point, Range, Value};
use regscope::pipeline::{Algorithm, Settings};
use regscope::regalloc::linear_scan::events::Reason;
use regscope::replay::rich_text::{RichText, TextSpan};
use regscope::replay::{GcMapSection, LocationState, Replay, Selection, StepState, WorklistMember};
use regscope::target::Register;
use regscope::trace::{Action, DetailEvent, Phase, StepEvent};

use crate::common::{for_each_replay, parse_module, replay_function};

fn iter_states(replay: &Replay) -> impl Iterator<Item = StepState<'_>> {
    (0..replay.step_count()).map(|step| replay.at(step))
}

#[test]
fn phases_partition_the_steps() {
    for_each_replay(60, |replay| {
        for state in iter_states(replay) {
            assert!(replay.phase_steps(state.phase()).contains(&state.step));
        }
        let mut phases = Phase::ALL.into_iter().filter(|&phase| phase != Phase::Interference);
        let has_all_phases = phases.all(|phase| !replay.phase_steps(phase).is_empty());
        assert_eq!(has_all_phases, replay.function().source_kind.is_program());
    });
}

#[test]
fn replayed_actions_match_final_allocation() {
    for_each_replay(60, |replay| {
        let step = replay.phase_steps(Phase::Allocate).end - 1;
        for ((point, value), expected) in collect_locations(&replay.at(step)) {
            if replay.function().pin(value).is_none() {
                let actual = replay.index.locations.find_location(value, point, step);
                assert_eq!(actual, expected, "{value} at {point:?}");
            }
        }
    });
}

fn unpack_assigned_members(
    members: &[WorklistMember],
) -> impl Iterator<Item = (Value, Register, Option<Point>)> {
    members.iter().map(|member| match *member {
        WorklistMember::Fragment { value, register: Some(register), resume_point, .. } => {
            (value, register, resume_point)
        }
        other => panic!("{other:?} has no register"),
    })
}

#[test]
fn each_fragment_is_in_exactly_one_set() {
    for_each_replay(60, |replay| {
        if !replay.recording.has_switches() {
            return;
        }
        let (function, intervals) = (replay.function(), &replay.compiled().analysis.intervals);
        let is_clobber_step = |&step: &usize| {
            matches!(replay.recording.trace.reason(step), Some(Reason::SpilledAtClobber(_)))
        };
        let mut clobber_site_count =
            replay.phase_steps(Phase::Allocate).filter(is_clobber_step).count();
        let mut fragment_count = function
            .values()
            .filter(|&value| intervals.extent(value).is_some() && function.pin(value).is_none())
            .count();
        for step in replay.phase_steps(Phase::Allocate) {
            let state = replay.at(step);
            fragment_count += state
                .context()
                .actions()
                .iter()
                .filter(|action| matches!(action, Action::Split(_)))
                .count();
            clobber_site_count -= usize::from(is_clobber_step(&step));
            let views = state.build_worklist_views();
            assert_eq!(
                views.iter().map(|view| view.count).sum::<usize>(),
                fragment_count + clobber_site_count
            );
            assert!(views.iter().all(|view| view.members.len() <= view.count));

            let [unhandled, active, inactive, _] = &views[..] else { panic!("{views:?}") };
            let mut used_registers = BTreeSet::new();
            for (value, register, resume_point) in unpack_assigned_members(&active.members) {
                assert!(used_registers.insert(register) && resume_point.is_none(), "step {step}");
                assert_eq!(register.bank(), function.value_type(value).bank());
            }
            for (value, _, resume_point) in unpack_assigned_members(&inactive.members) {
                assert!(
                    intervals.find_range_at(value, resume_point.unwrap()).is_some(),
                    "step {step}"
                );
                assert!(resume_point > state.point(), "step {step}");
            }
            if state.event == StepEvent::AllocationFinished {
                assert_eq!([unhandled.count, active.count, inactive.count], [0; 3]);
            }
        }
    });
}

/// Returns the location of each value at each point of its live ranges in `state`.
fn collect_locations(state: &StepState) -> BTreeMap<(Point, Value), LocationState> {
    let mut locations = BTreeMap::new();
    for (value, ranges) in state.replay.compiled().analysis.intervals.ranges.iter() {
        for &live_range in ranges {
            let mut next = live_range.first;
            for (Range { first, last }, location) in
                state.compute_location_ranges(value, live_range)
            {
                assert!(first == next && first <= last);
                locations.extend((first.0..=last.0).map(|point| ((Point(point), value), location)));
                next = last.next();
            }
            assert_eq!(next, live_range.last.next());
        }
    }
    locations
}

#[test]
fn no_step_shows_two_values_in_one_register() {
    for_each_replay(9, |replay| {
        // Coloring lets a copy share a register with its source.
        let function = replay.function();
        let copies = function.insts().filter(|&inst| function.inst(inst).kind == InstKind::Copy);
        let copy_pairs =
            copies.map(|inst| [function.defs(inst)[0].value, function.uses(inst)[0].value]);
        let copy_pairs = BTreeSet::from_iter(copy_pairs.flat_map(|[a, b]| [(a, b), (b, a)]));
        let is_graph_coloring = replay.capabilities().has_graph();
        let may_share = |a, b| is_graph_coloring && copy_pairs.contains(&(a, b));
        for step in replay.phase_steps(Phase::Allocate) {
            let mut occupants = BTreeMap::new();
            for ((point, value), location) in collect_locations(&replay.at(step)) {
                if let LocationState::Register(register) = location {
                    let other = occupants.insert((point, register), value);
                    let other = other.filter(|&other| !may_share(other, value));
                    assert_eq!(other, None, "step {step}: {value} in {register:?} at {point:?}");
                }
            }
        }
    });
}

#[test]
fn last_step_matches_final_allocation() {
    for_each_replay(60, |replay| {
        let (compiled, function) = (replay.compiled(), replay.function());
        let (allocation, final_state) = (&compiled.allocation, replay.at(replay.step_count() - 1));
        let locations = collect_locations(&final_state);
        assert!(locations.values().all(|&location| location != LocationState::Undecided));

        let numbering = compiled.analysis.intervals.numbering;
        let get_operand_location = |operand| {
            let index = function.operands().element_offset(operand).unwrap();
            allocation.operands[index]
        };
        for inst in function.insts() {
            let uses = function.uses(inst).iter().map(|operand| (operand, Point::at(inst)));
            let defs =
                function.defs(inst).iter().map(|operand| (operand, numbering.def_point(inst)));
            for (operand, point) in uses.chain(defs) {
                // These operands are copied to a location other than the value's assigned one.
                if operand.constraint.is_fixed()
                    || matches!(operand.constraint, OperandConstraint::Reused { .. })
                {
                    continue;
                }
                let point = if operand.late { Point::after(inst) } else { point };
                let expected = match get_operand_location(operand) {
                    Some(Location::Register(register)) => LocationState::Register(register),
                    Some(Location::Slot(_)) => LocationState::Stack,
                    None => continue,
                };
                assert_eq!(locations[&(point, operand.value)], expected, "{operand:?} of {inst}");
            }
        }

        // An interval or graph exercise has no slot or resolution phase.
        if function.exercise.is_some() {
            return;
        }
        for (value, slot) in allocation.frame.spilled_values() {
            assert!(
                final_state.has_slot(value) && final_state.slot_occupants(slot).contains(&value)
            );
        }
        let details = (0..replay.step_count()).flat_map(|step| replay.details(step));
        let emitted_moves = details.filter_map(|detail| {
            if let DetailEvent::MoveEmitted(detail) = detail { Some(detail) } else { None }
        });
        let moves = allocation.moves_before.items().iter().chain(allocation.edge_moves.items());
        let sort_moves = |moves: Vec<Move>| {
            let mut moves =
                Vec::from_iter(moves.iter().map(|inserted_move| format!("{inserted_move:?}")));
            moves.sort();
            moves
        };
        assert_eq!(sort_moves(emitted_moves.collect()), sort_moves(moves.copied().collect()));
    });
}

/// Detects the stray spaces and punctuation that an empty span leaves in `rich_text`.
#[track_caller]
fn assert_well_formed_text(rich_text: &RichText, replay: &Replay) -> String {
    let text = rich_text.spell(replay.compiled());
    let has_stray_separator = ["  ", " ,", ". .", "()"].iter().any(|separator| {
        let spans = rich_text.spans.iter().map(|span| match span {
            TextSpan::Text(text) => text,
            _ => "x",
        });
        spans.collect::<String>().contains(separator)
    });
    assert!(!text.is_empty() && text == text.trim() && !has_stray_separator, "{text:?}");
    text
}

#[test]
fn every_step_is_explained() {
    for_each_replay(60, |replay| {
        for state in iter_states(replay) {
            let explanation = state.explain();
            assert_well_formed_text(&explanation.title, replay);
            let body = assert_well_formed_text(&explanation.body, replay);
            assert!(body.ends_with('.'), "{body}");
            assert!(explanation.pseudocode.get(explanation.current_lines.clone()).is_some());
            if let Some(table) = &explanation.table {
                let width = table.rows[0].cells.len();
                assert!(table.headings.is_empty() || table.headings.len() == width);
                assert!(table.rows.iter().all(|row| row.cells.len() == width));
                let cells = table.rows.iter().flat_map(|row| &row.cells);
                cells.for_each(|cell| _ = cell.spell(replay.compiled()));
            }
            if replay.recording.has_switches()
                && let Some(Reason::Assigned { register, .. }) = state.context().reason()
            {
                let rows = explanation.table.unwrap().rows;
                let chosen = rows.iter().filter(|row| row.chosen).map(|row| &row.cells[0]);
                assert_eq!(Vec::from_iter(chosen), [&RichText::from(register)], "{body}");
            }
            let function = replay.function();
            let lines = function.span.line..=function.last_line;
            assert!(state.line().is_none_or(|line| lines.contains(&line)));
        }
    });
}

#[test]
fn every_value_slot_bit_and_byte_is_described() {
    for_each_replay(60, |replay| {
        let (compiled, inspector) = (replay.compiled(), replay.inspect_gc_maps().unwrap());
        let (allocation, intervals) = (&compiled.allocation, &compiled.analysis.intervals);
        let bytes = 0..allocation.gc_maps.bytes.len();
        assert!(
            GcMapSection::ALL
                .into_iter()
                .flat_map(|section| inspector.get_section_range(section))
                .eq(bytes.clone())
        );
        let live_values =
            replay.function().values().filter(|&value| intervals.extent(value).is_some());
        let mut selections = Vec::from_iter(live_values.map(Selection::Value));
        selections.extend(allocation.frame.slots.keys().map(Selection::Slot));
        for byte in bytes {
            assert_well_formed_text(&inspector.describe_byte(byte), replay);
            for (index, bit) in inspector.iter_bits_in_byte(byte).enumerate() {
                assert_eq!(inspector.find_byte_offset(bit), Some(byte));
                assert_eq!(
                    inspector.find_row(inspector.find_safepoint(bit.row).unwrap()),
                    Some(bit.row)
                );
                let is_set = allocation.gc_maps.bytes[byte] >> index & 1 == 1;
                assert!(!is_set || inspector.find_value(bit).is_some(), "{bit:?}");
                selections.push(Selection::Bit(bit));
            }
        }
        for phase in Phase::ALL.into_iter().filter(|&phase| !replay.phase_steps(phase).is_empty()) {
            let state = replay.at(replay.phase_steps(phase).start);
            for &selection in &selections {
                assert_well_formed_text(&state.describe_selection(selection).unwrap(), replay);
            }
        }
    });
}

#[test]
fn explains_eviction_of_inactive_interval() {
    let module = parse_module(include_str!("../programs/tac/exam.tac"));
    let settings = Settings::new(Algorithm::LinearScan, 3);
    let replay = replay_function(&module.functions[0], settings);
    let bodies = iter_states(&replay).map(|state| state.explain().body.spell(replay.compiled()));
    let actual = Vec::from_iter(bodies.filter(|body| body.contains("only being kept")));
    let expected = "No register is free for all of f. But r1 is only being kept for b, whose hole \
        ends with a def. It can get another register there without a move. \
        The scan takes the first such register. \
        The part of b from line 7 (where its hole ends) returns to unhandled.";
    assert_eq!(actual, [expected]);
    assert!(replay.spill_steps.is_empty());
}
