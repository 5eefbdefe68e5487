//! A dump as an ordinary recording: it has what the file has, and claims nothing else.

use std::collections::BTreeSet;

use regscope::allocation::Location;
use regscope::import::dump::{self, DumpFile, Interval, LocationKind, Phase};
use regscope::ir::{Range, Value};
use regscope::replay::search::{SearchIndex, SearchItem};
use regscope::replay::{LocationState, Replay, Selection, StepState, WorklistMember};
use regscope::scene::columns::{self, Chart};
use regscope::scene::{
    Color, DEFAULT_TABLE_LIMIT, Scene, Shape, ViewModel, iterate_available_views,
};

use super::{GRAAL, HOTSPOT, TURBO};
use crate::common::{assert_finite_coordinates, build_request, draw_view};

/// An owner, a location and a half-open range of positions.
type Occupancy = (String, String, u32, u32);

fn replay_last_phase(text: &str) -> Replay {
    let file = dump::read(text).unwrap();
    Replay::new(file.record_phase(0, file.compilations[0].phases.len() - 1).unwrap().recording)
}

fn get_position(state: &StepState) -> u32 {
    state.replay.function().get_source_position(state.point().unwrap()).unwrap()
}

fn seek_position(replay: &Replay, position: u32) -> StepState<'_> {
    let mut states = (0..replay.step_count()).map(|step| replay.at(step));
    states.find(|state| get_position(state) == position).unwrap()
}

/// Sorts `entries`, and joins touching ranges that have the same owner and location.
fn normalize_occupancies(mut entries: Vec<Occupancy>) -> Vec<Occupancy> {
    entries.sort();
    entries.dedup_by(|later, earlier| {
        let is_adjacent = later.0 == earlier.0 && later.1 == earlier.1 && later.2 <= earlier.3;
        if is_adjacent {
            earlier.3 = earlier.3.max(later.3);
        }
        is_adjacent
    });
    entries
}

/// Omits the fixed intervals of locations that no value has, since those get no column.
fn collect_file_occupancies(phase: &Phase) -> Vec<Occupancy> {
    let get_name = |interval| phase.location(interval).map_or("-", |it| it.canonical_name());
    let value_intervals = phase.intervals.iter().filter(|interval| interval.value.is_some());
    let value_locations = BTreeSet::from_iter(value_intervals.map(get_name));
    let mut entries = Vec::new();
    for interval in &phase.intervals {
        let (owner, location) = (phase.value_name(interval), get_name(interval));
        if value_locations.contains(location) {
            let ranges = interval.ranges.iter();
            entries.extend(ranges.map(|range| (owner.into(), location.into(), range.0, range.1)));
        }
    }
    normalize_occupancies(entries)
}

fn collect_recorded_occupancies(state: &StepState) -> Vec<Occupancy> {
    let (compiled, function) = (state.replay.compiled(), state.replay.function());
    let mut entries = Vec::new();
    let mut add_entry = |owner: &str, name: String, range: Range| {
        let name = dump::Location { name, kind: LocationKind::Slot }.canonical_name().to_owned();
        let [start, end] =
            [range.first, range.last].map(|it| function.get_source_position(it).unwrap());
        entries.push((owner.to_owned(), name, start, end));
    };
    for (value, live_range) in compiled.analysis.intervals.ranges.pairs() {
        for (range, location) in state.compute_location_ranges(value, live_range) {
            let name = match location {
                LocationState::Unknown => "-".to_owned(),
                _ => state.describe_location(value, location).unwrap().spell(compiled),
            };
            add_entry(function.value_name(value), name, range);
        }
    }
    for (location, ranges) in &state.dump().unwrap().fixed_intervals {
        let name = match *location {
            Location::Register(register) => compiled.machine.register_name(register).to_owned(),
            Location::Slot(slot) => compiled.allocation.frame.slot_name(slot),
        };
        for &range in ranges {
            add_entry("a fixed use", name.clone(), range);
        }
    }
    normalize_occupancies(entries)
}

fn assert_uses_match(phase: &Phase, replay: &Replay) {
    let mut expected = BTreeSet::new();
    for interval in phase.intervals.iter().filter(|interval| interval.value.is_some()) {
        expected.extend(interval.uses.iter().map(|&it| (phase.value_name(interval), it)));
    }
    let function = replay.function();
    let mut operands = BTreeSet::new();
    for (inst, &position) in function.insts().zip(&function.inst_positions) {
        for operand in function.uses(inst).iter().chain(function.defs(inst)) {
            operands.insert((function.value_name(operand.value), position));
        }
    }
    assert_eq!(operands, expected);
    let uses = replay.compiled().analysis.intervals.uses.pairs();
    let uses = uses
        .map(|(value, it)| (function.value_name(value), function.get_source_position(it.point)));
    assert_eq!(BTreeSet::from_iter(uses.map(|(name, it)| (name, it.unwrap()))), expected);
}

/// The name of the set in which `interval` is at `position`.
fn classify_interval(phase: &Phase, interval: &Interval, position: u32) -> &'static str {
    let (start, end) = interval.extent();
    let is_live = interval.ranges.iter().any(|range| (range.0..range.1).contains(&position));
    match phase.location(interval).map(|location| location.kind) {
        _ if position < start => "unhandled",
        _ if position >= end => "handled",
        Some(LocationKind::Register) if is_live => "active",
        Some(LocationKind::Register) => "inactive",
        _ => "elsewhere",
    }
}

fn assert_sets_match(phase: &Phase, state: &StepState) {
    let (position, views) = (get_position(state), state.build_worklist_views());
    let names = Vec::from_iter(views.iter().map(|view| view.name));
    assert_eq!(names, ["unhandled", "active", "inactive", "elsewhere", "handled"]);
    for view in views {
        let mut expected = Vec::new();
        for interval in phase.intervals.iter().filter(|interval| interval.value.is_some()) {
            if classify_interval(phase, interval, position) == view.name {
                let register = phase.location(interval).filter(|_| view.name.ends_with("active"));
                expected.push((phase.value_name(interval), register.map(|it| it.canonical_name())));
            }
        }
        assert_eq!(view.count, expected.len(), "{} at position {position}", view.name);
        for member in view.members {
            let WorklistMember::Fragment { value, register, .. } = member else {
                panic!("{member:?}")
            };
            let register = register.filter(|_| view.name.ends_with("active"));
            let actual = (
                state.replay.function().value_name(value),
                register.map(|it| state.replay.compiled().machine.register_name(it)),
            );
            assert!(expected.contains(&actual), "{actual:?} is {} at {position}", view.name);
        }
    }
}

/// Asserts that each phase's recording has the file's rows, ranges, locations and uses, that each
/// step has the sets that the ranges imply, and that a frame has a bounded number of shapes.
pub fn assert_recordings_match(file: &DumpFile) {
    for (compilation_index, compilation) in file.compilations.iter().enumerate() {
        for (phase_index, phase) in compilation.phases.iter().enumerate() {
            let recorded_phase = file.record_phase(compilation_index, phase_index).unwrap();
            assert_eq!(recorded_phase.listing.split('\n').count(), phase.rows.len());
            let replay = Replay::new(recorded_phase.recording);
            let function = replay.function();
            for inst in function.insts() {
                let span = function.inst(inst).span;
                assert_eq!(
                    recorded_phase.listing[span.bytes()],
                    phase.rows[span.line as usize - 1].text
                );
            }
            assert_eq!(
                collect_recorded_occupancies(&replay.at(0)),
                collect_file_occupancies(phase)
            );
            assert_uses_match(phase, &replay);

            let (chart, positions) = (Chart::new(&replay), phase.collect_event_positions());
            assert_eq!(replay.step_count(), positions.len());
            for (step, position) in positions.into_iter().enumerate() {
                let state = replay.at(step);
                assert_eq!(get_position(&state), position);
                assert_sets_match(phase, &state);
                if step % 40 == 0 {
                    let mut request = build_request(920.0, 560.0);
                    request.source.top_row = f64::from(state.line().unwrap() - 1);
                    let scene = chart.draw(&state, &request);
                    assert_finite_coordinates(&scene);
                    assert!((5..3_000).contains(&scene.shapes.len()));
                }
            }
        }
    }
}

fn draw_columns(state: &StepState) -> Scene {
    draw_view(&columns::VIEW, state, &build_request(920.0, 560.0))
}

fn count_boxes(scene: &Scene, color: Color) -> usize {
    let has_color = |shape: &&Shape| match shape {
        Shape::Box { fill, stroke, .. } => fill.or(stroke.map(|it| it.color)) == Some(color),
        _ => false,
    };
    scene.shapes.iter().filter(has_color).count()
}

#[test]
fn samples_are_recorded_as_written() {
    for text in [TURBO, HOTSPOT, GRAAL] {
        assert_recordings_match(&dump::read(text).unwrap());
    }
}

#[test]
fn listing_has_one_line_per_row() {
    let listing = dump::read(TURBO).unwrap().record_phase(0, 1).unwrap().listing;
    assert_eq!(listing, "B0\n2  v1:rax = ArchNop\n4    stack:4 ← rax\n6  ArchRet v1:stack:4");
}

#[test]
fn explains_steps_and_selections_with_file_names() {
    let replay = replay_last_phase(TURBO);
    let state = seek_position(&replay, 4);
    let explanation = state.explain();
    assert_eq!(explanation.title.spell(replay.compiled()), "Position 4");
    assert_eq!(
        explanation.body.spell(replay.compiled()),
        "v1 is split, and goes on from rax to stack:4. The line is stack:4 ← rax"
    );
    assert_eq!(explanation.pseudocode, [""; 0]);
    assert_eq!(state.line(), Some(3));
    assert_eq!(replay.spill_steps, [seek_position(&replay, 2).step, state.step]);

    let format_selection =
        |selection| state.describe_selection(selection).unwrap().spell(replay.compiled());
    let v2 = Value::from_u32(1);
    assert_eq!(
        format_selection(Selection::Value(v2)),
        "v2 is live from position 2 to position 7 with 1 hole, and has the slot fp_stack:5"
    );
    let slot = replay.compiled().allocation.frame.spill_slot(v2).unwrap();
    assert_eq!(format_selection(Selection::Slot(slot)), "fp_stack:5 is the stack slot of v2");
}

#[test]
fn draws_missing_location_as_unknown_and_not_as_spilled() {
    let replay = Replay::new(dump::read(TURBO).unwrap().record_phase(0, 0).unwrap().recording);
    let state = replay.at(replay.step_count() - 1);
    assert_eq!(count_boxes(&draw_columns(&state), Color::Hatch), 0);
    assert_eq!(replay.spill_steps, [0; 0]);
    let table = Chart::new(&replay).build_table(&state, DEFAULT_TABLE_LIMIT);
    let cells = table.rows.iter().flatten().map(ToString::to_string);
    assert_eq!(Vec::from_iter(cells), ["v1", "no location from 2 to 7", "none"]);
}

#[test]
fn draws_slot_only_where_value_is_on_stack() {
    let replay = replay_last_phase(TURBO);
    let scene = draw_columns(&replay.at(0));
    // v1 has one range in a slot, and v2 has two. rax has one fixed range.
    assert_eq!(count_boxes(&scene, Color::Slot), 3);
    assert_eq!(count_boxes(&scene, Color::Outline), 1);
    assert_eq!(count_boxes(&scene, Color::Danger), 0);
}

#[test]
fn marks_every_conflict() {
    let text = TURBO.replace("fp_stack:5", "fp_stack:4").replace("[[6, 7]]", "[[3, 7]]");
    let replay = replay_last_phase(&text);
    let error = replay.recording.verdict.as_ref().unwrap_err();
    assert_eq!(error.message, "v1 and a fixed use are both in rax over [3, 4)");
    let scene = draw_columns(&replay.at(0));
    for label in ["v1 overlaps a fixed use", "v1 overlaps v2"] {
        let is_label = |shape: &Shape| matches!(shape, Shape::Text(text) if text.text == label);
        assert!(scene.shapes.iter().any(is_label), "{label}");
    }
    // Each has an outline in its lane, one in its location's column, and a label.
    assert_eq!(count_boxes(&scene, Color::Danger), 6);
}

#[test]
fn has_only_columns_view_and_is_searchable() {
    let replay = replay_last_phase(HOTSPOT);
    assert_eq!(Vec::from_iter(iterate_available_views(&replay)), [&columns::VIEW]);
    let index = SearchIndex::new(&replay);
    let find_first = |query| index.search(query).first().map(|entry| (entry.item, entry.line));
    assert_eq!(find_first("v178"), Some((SearchItem::Value(Value::from_u32(1)), 5)));
    assert_eq!(find_first("return"), Some((SearchItem::Instruction, 8)));
    assert!(matches!(find_first("B1"), Some((SearchItem::Block(_), 6))));
}

#[test]
fn rejects_phases_that_the_model_cannot_represent() {
    let get_error = |intervals: &str| {
        let text = format!("begin_intervals\nname \"last\"\n{intervals}\nend_intervals\n");
        dump::read(&text).unwrap().record_phase(0, 0).err().unwrap()
    };
    assert_eq!(
        get_error("1 int \"rax\" 1 -1 [0, 6[ \"\"\n2 int \"rbx\" 1 -1 [4, 8[ \"\""),
        "phase `last` of `(unnamed)` cannot be shown: intervals 1 and 2 of v1 overlap at position 4"
    );
    let two_slots = "1 int \"stack:1\" 1 -1 [0, 4[ \"\"\n2 int \"stack:2\" 1 -1 [4, 8[ \"\"";
    assert!(get_error(two_slots).ends_with("v1 has two spill slots, stack:1 and stack:2"));
    let generate_interval = |n| format!("{n} int \"r{n}\" {n} -1 [0, 4[ \"\"\n");
    let registers = String::from_iter((0..200).map(generate_interval));
    assert!(get_error(&registers).contains("its registers do not fit"));
}

#[test]
#[cfg(debug_assertions)]
fn work_per_step_is_independent_of_dump_size() {
    use regscope::support::measure_work;

    let [small_work, large_work] = [500, 4_000].map(|count: u32| {
        let format_interval = |n: u32| {
            let (register, start, end) = (n % 8, 2 * n, 2 * n + 14);
            format!("{n} int \"r{register}\" {n} -1 [{start}, {end}[ {start} M \"\"\n")
        };
        let intervals = String::from_iter((0..count).map(format_interval));
        let replay = replay_last_phase(&format!("begin_intervals\n{intervals}end_intervals\n"));
        let chart = Chart::new(&replay);
        let show_middle_step = || {
            let state = replay.at(replay.step_count() / 2);
            let mut request = build_request(920.0, 560.0);
            request.source.top_row = f64::from(state.line().unwrap());
            (state.explain(), state.build_worklist_views(), chart.draw(&state, &request))
        };
        measure_work(show_middle_step).1
    });
    assert!(
        small_work > 0 && 2 * large_work < 3 * small_work,
        "{small_work} and {large_work} units of work"
    );
}
