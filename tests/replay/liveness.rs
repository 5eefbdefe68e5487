//! The steps of liveness: their sets, their arithmetic and their selectors.

use std::collections::{BTreeMap, BTreeSet};

use regscope::ir::{Block, Inst, Operand, Value};
use regscope::pipeline::{Algorithm, Settings};
use regscope::replay::{LiveSetPosition, Replay, StepSelector, StepState};
use regscope::trace::{Phase, StepEvent};

use crate::common::shapes::{generate_defs, generate_uses};
use crate::common::{
    Sample, build_replay, expand_shorthand, load_samples, parse_module, replay_example,
    replay_function,
};

type Values = BTreeSet<Value>;

fn collect_values(operands: &[Operand]) -> Values {
    operands.iter().map(|operand| operand.value).collect()
}

fn find_values(state: &StepState, position: LiveSetPosition) -> Option<Values> {
    let values = state.find_live_values(position)?;
    let members = Values::from_iter(values.iter());
    assert_eq!(members.len(), values.count());
    Some(members)
}

/// Redoes the analysis with plain sets in the order of the steps, and compares the sets of each.
fn assert_steps_match_equations(replay: &Replay) {
    let function = replay.function();
    let mut live_ins = BTreeMap::<Block, Values>::new();
    let mut live_befores = BTreeMap::<Inst, Values>::new();
    for visit in replay.block_visits() {
        let block = visit.block;
        let inputs = function.outgoing_copies(block).iter().filter_map(|copy| copy.2.value());
        let successor_live_ins =
            function.successors(block).filter_map(|successor| live_ins.get(&successor));
        let live_out = Values::from_iter(successor_live_ins.flatten().copied().chain(inputs));
        let mut live = live_out.clone();
        let mut steps = visit.steps.clone().peekable();
        for inst in function.block_insts(block).rev().filter(|inst| inst.as_u32() > 0) {
            let live_after = live;
            live = &(&live_after - &collect_values(function.defs(inst)))
                | &collect_values(function.uses(inst));
            let previous_live = live_befores.insert(inst, live.clone());
            let event = StepEvent::InstVisited(inst);
            let Some(step) = steps.next_if(|&step| replay.step_event(step) == event) else {
                assert!(visit.round > 1 || function.inst(inst).kind.is_pseudo(), "{inst}");
                continue;
            };
            let (state, position) = (replay.at(step), LiveSetPosition::Before(inst));
            assert_eq!(find_values(&state, position).as_ref(), Some(&live));
            assert_eq!(
                find_values(&state, LiveSetPosition::after(function, inst)),
                Some(live_after)
            );
            assert_eq!(
                find_values(&state, LiveSetPosition::In(block)).as_ref(),
                live_ins.get(&block)
            );
            if step > 0 {
                assert_eq!(find_values(&replay.at(step - 1), position), previous_live);
            }
        }
        for (_, result) in function.phis(block) {
            live.remove(&result);
        }
        assert_eq!(steps.len(), 1);
        let state = replay.at(visit.steps.end - 1);
        assert_eq!(find_values(&state, LiveSetPosition::In(block)).as_ref(), Some(&live));
        assert_eq!(find_values(&state, LiveSetPosition::Out(block)), Some(live_out));
        live_ins.insert(block, live);
    }
    let final_state = replay.at(replay.step_count() - 1);
    for (inst, expected) in live_befores {
        assert_eq!(find_values(&final_state, LiveSetPosition::Before(inst)), Some(expected));
    }
}

#[test]
fn sets_of_each_step_match_dataflow_equations() {
    let mut samples = load_samples();
    samples.extend((0..30).map(|seed| Sample::generate(seed, 20, true)));
    // The local values need a higher trie than the global ones.
    let locals = generate_defs(300) + &generate_uses(300);
    let text = expand_shorthand(&format!("g =; @a; {locals} jnz %g, @a, @b; @b; = g"));
    samples.push(Sample { name: "many local values".to_owned(), text });
    for sample in samples {
        for function in &parse_module(&sample.text).functions {
            if function.source_kind.is_program() {
                let settings = Settings::new(Algorithm::Stack, 4);
                assert_steps_match_equations(&replay_function(function, settings));
            }
        }
    }
}

#[test]
fn instruction_step_shows_its_arithmetic() {
    let replay = replay_example("sum-of-squares.tac");
    let step = replay.find_step(&"liveness 5.4".parse().unwrap()).unwrap();
    let (explanation, compiled) = (replay.at(step).explain(), replay.compiled());
    assert_eq!(explanation.title.spell(compiled), "What is live before line 5, in round 2");
    assert_eq!(
        explanation.body.spell(compiled),
        "The instruction defines t, whose old value is dead above it. \
         It uses i, which must be live before it. This round adds p and n."
    );
    let rows = explanation.table.unwrap().rows;
    let sets = Vec::from_iter(rows.iter().map(|row| row.cells[1].spell(compiled)));
    assert_eq!(sets, ["p, i, s, n and t", "t", "i", "p, i, s and n"]);
}

#[test]
fn selectors_round_trip_and_count_visits() {
    let replay = replay_example("sum-of-squares.tac");
    for step in replay.phase_steps(Phase::Liveness) {
        let selector: StepSelector = replay.build_step_selector(step).to_string().parse().unwrap();
        assert!(replay.has_step(&selector), "{selector}");
        assert_eq!(replay.find_step(&selector), Some(step), "{selector}");
    }
    let find_step = |text: &str| replay.find_step(&text.parse().unwrap());
    assert_eq!(find_step("liveness 2"), find_step("visit 2"));
    assert_eq!(find_step("liveness 2.99"), find_step("visit 2"));
    assert_eq!(find_step("liveness 99.1"), find_step("liveness end"));
    for text in ["liveness 2.99", "liveness 20"] {
        assert!(!replay.has_step(&text.parse().unwrap()), "{text}");
    }
    for text in ["liveness 0.1", "liveness 1.0", "liveness 1.", "allocate 1.1"] {
        assert!(text.parse::<StepSelector>().is_err(), "{text}");
    }
}

#[cfg(debug_assertions)]
#[test]
fn instruction_step_work_is_independent_of_block_size_and_live_count() {
    use regscope::support::measure_work;

    let [small_work, large_work] = [2_100, 8_400].map(|count| {
        let text = expand_shorthand(&(generate_defs(count) + &generate_uses(count)));
        let replay = build_replay(&text, Settings::new(Algorithm::Stack, 4));
        let state = replay.at(count);
        let rows = state.explain().table.unwrap().rows;
        assert!(rows[0].cells[1].spell(replay.compiled()).contains(" values, including "));
        measure_work(|| state.explain()).1
    });
    assert!(2 * large_work <= 3 * small_work, "{small_work} and {large_work}");
}
