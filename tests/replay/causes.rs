//! Cause chains, spill ranking, step filters and search.

use regscope::allocation::listing::Line;
use regscope::pipeline::{Algorithm, Settings};
use regscope::replay::causes::CauseIndex;
use regscope::replay::search::{SearchIndex, SearchItem};
use regscope::replay::step_index::{StepFilter, StepIndex};
use regscope::replay::{GcMapBit, Replay, Selection};
use regscope::trace::Phase;

use crate::common::{for_each_replay, parse_module, replay_function};

fn replay_tour(algorithm: Algorithm) -> Replay {
    let module = parse_module(include_str!("../../www/examples/tour.ssa"));
    replay_function(&module.functions[0], Settings::new(algorithm, 3))
}

fn get_cause_statements(replay: &Replay, selection: Selection) -> Vec<String> {
    let report = CauseIndex::new(replay).query(replay).explain_selection(selection).unwrap();
    report.chain.iter().map(|reason| reason.statement.spell(replay.compiled())).collect()
}

#[test]
fn traces_reload_to_eviction_and_register_pressure() {
    let replay = replay_tour(Algorithm::LinearScan);
    let b = replay.function().find_value("b").unwrap();
    let chain = get_cause_statements(&replay, Selection::Value(b));
    let expected = [
        "4 values are live at line 8, for 3 registers: %b, %k, %x and %y.",
        "%b is live at line 8 because line 17 uses it.",
        "Also, %b is a managed pointer that is live across the heap allocation on line 16, where the \
         collector finds pointers only in slots.",
        "%b was evicted from r0 at line 8 to make room for %y.",
        "%b is reloaded into r2 before line 17.",
    ];
    assert_eq!(chain, expected);
}

#[test]
fn chain_starts_with_program_even_without_pressure_as_cause() {
    let get_first_statement = |text: &str, algorithm, name| {
        let replay = crate::common::build_replay(text, Settings::new(algorithm, 2));
        let value = replay.function().find_value(name).unwrap();
        get_cause_statements(&replay, Selection::Value(value)).remove(0)
    };
    let text = "a = 1\nb = 2\nif b > 0 goto L\nprint b\nL: return a\n";
    let expected = "a is live from line 1 to line 5, in more than one block. \
        The pressure there peaks at 2 values, for 2 registers.";
    for algorithm in Algorithm::ALL {
        assert_eq!(get_first_statement(text, algorithm, "a"), expected, "{algorithm:?}");
    }
    assert_eq!(
        get_first_statement("a -- b\nb -- c\nc -- a\n", Algorithm::ChaitinBriggs, "a"),
        "a interferes with b and c, and the graph is colored with 2 registers."
    );
}

#[test]
fn traces_map_bit_to_use_of_pointer() {
    let replay = replay_tour(Algorithm::LinearScan);
    let chain = get_cause_statements(&replay, Selection::Bit(GcMapBit { row: 0, word: 0 }));
    let expected = [
        "%a is live at line 3 because line 7 uses it.",
        "%a was spilled for the heap allocation on line 3.",
        "%a was given ptr0.",
        "At the heap allocation on line 3, ptr0 holds %a, which the collector must find and update.",
    ];
    assert_eq!(chain, expected);
}

#[test]
fn every_selection_has_cause_and_costs_sum_to_total() {
    for_each_replay(6, |replay| {
        let (compiled, causes) = (replay.compiled(), CauseIndex::new(replay));
        let (function, allocation, query) =
            (replay.function(), &compiled.allocation, causes.query(replay));
        let mut selections = Vec::from_iter(allocation.frame.slots.keys().map(Selection::Slot));
        let is_allocated = |&value: &_| {
            compiled.analysis.intervals.extent(value).is_some() && function.pin(value).is_none()
        };
        selections.extend(function.values().filter(is_allocated).map(Selection::Value));
        if function.exercise.is_some() {
            selections.retain(|selection| matches!(selection, Selection::Value(_)));
        } else {
            allocation.code(function).for_each_line(|line, _| {
                if let Line::Move(insertion_point, inserted_move) = line {
                    selections.push(Selection::Move(insertion_point, inserted_move));
                }
            });
            selections.extend(
                (0..allocation.gc_maps.sites.len())
                    .map(|row| Selection::Bit(GcMapBit { row, word: 0 })),
            );
        }
        for selection in selections {
            let report = query.explain_selection(selection).unwrap();
            let steps = Vec::from_iter(report.chain.iter().filter_map(|reason| reason.step));
            let text = report.question.spell(compiled);
            let is_stack = replay.recording.settings.algorithm == Algorithm::Stack;
            assert!(!report.chain.is_empty(), "{text}");
            if matches!(selection, Selection::Value(_)) && !is_stack {
                assert!(
                    steps.iter().any(|&step| replay.step_event(step).phase() == Phase::Allocate),
                    "{text}"
                );
            }
        }
        let ranking = query.compute_ranking(usize::MAX);
        assert!(ranking.spills.is_sorted_by(|a, b| a.cost >= b.cost));
        assert!(ranking.peaks.iter().map(|peak| peak.cost).sum::<u64>() <= ranking.cost);
        if function.exercise.is_none() {
            assert_eq!(ranking.cost + ranking.other_cost, compiled.stats().weighted_memory_ops);
        }
    });
}

#[test]
fn attributes_spill_to_call_on_x86_64() {
    let values = 0..7;
    let text = values.clone().map(|index| format!("v{index} = x + {index}\n")).collect::<String>()
        + "s = f()\n"
        + &values.map(|index| format!("s = s + v{index}\n")).collect::<String>()
        + "return s\n";
    let function = &parse_module(&text).functions[0];
    for algorithm in Algorithm::ALL.into_iter().filter(|&algorithm| algorithm != Algorithm::Stack) {
        let settings = Settings::new(algorithm, 3).with_target(regscope::target::Target::X86_64);
        let replay = replay_function(function, settings);
        let ranking = CauseIndex::new(&replay).query(&replay).compute_ranking(1);
        let peak = ranking.peaks[0].description.spell(replay.compiled());
        assert_eq!(peak, "7 live across the call on line 8", "{algorithm:?}");
    }
}

#[test]
fn filters_find_next_matching_step() {
    let replay = replay_tour(Algorithm::LinearScan);
    let (step_index, y) = (StepIndex::new(&replay), replay.function().find_value("y").unwrap());
    let start = replay.phase_steps(Phase::Allocate).start;
    let eviction = step_index.find_next(start, &[StepFilter::Value(y)]).unwrap();
    assert!(replay.at(eviction).context().assignments().any(|(fragment, _)| fragment.value == y));
    for filter in [StepFilter::Spill, StepFilter::Split, StepFilter::Line(8)] {
        assert_eq!(step_index.find_previous(eviction + 1, &[filter]), Some(eviction));
        assert_ne!(step_index.find_next(eviction, &[filter]), Some(eviction));
    }
    assert_eq!(
        step_index.find_next(start, &[StepFilter::Line(17), StepFilter::Line(8)]),
        Some(eviction)
    );
    assert_eq!(step_index.find_next(0, &[StepFilter::FailedCoalesce]), None);

    let text = "a = 1\nb = a\na = a + 1\nc = a + b\nreturn c\n";
    let function = &parse_module(text).functions[0];
    let replay = replay_function(function, Settings::new(Algorithm::Irc, 3));
    let step = StepIndex::new(&replay).find_next(0, &[StepFilter::FailedCoalesce]).unwrap();
    assert_eq!(replay.at(step).line(), Some(2));
}

#[test]
fn search_ranks_exact_names_first() {
    let replay = replay_tour(Algorithm::LinearScan);
    let search_index = SearchIndex::new(&replay);
    let search_lines =
        |query| Vec::from_iter(search_index.search(query).iter().map(|entry| entry.line));
    assert_eq!(
        (search_lines("MUL"), search_lines("slow"), search_lines(" ")),
        (vec![4, 9], vec![6, 5], vec![])
    );
    assert_eq!(
        search_index.search("t")[0].item,
        SearchItem::Value(replay.function().find_value("t").unwrap())
    );
}
