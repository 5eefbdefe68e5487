//! An override changes no earlier step, and yields a correct allocation with true explanations.

use regscope::generate::Random;
use regscope::ir::Function;
use regscope::pipeline::{Algorithm, Settings};
use regscope::replay::{Recording, Replay};
use regscope::trace::{Override, OverrideChoice, Phase};

use super::check_replay;
use crate::common::{
    PanicContext, Sample, format_cli_options, generate_settings, get_env_number,
    parse_first_function, parse_module, replay_example,
};

const MAX_OVERRIDES: usize = 6;

/// Returns the replay that also has `entry`, and asserts that it differs from `replay` only from there.
fn replay_with_override(function: &Function, replay: &Replay, entry: Override) -> Replay {
    let trace = &replay.recording.trace;
    let overrides = [trace.applied_overrides(), &[entry]].concat();
    let _context = PanicContext(format!("{overrides:?}"));
    let recording =
        Recording::with_overrides(function, replay.recording.settings, &overrides).unwrap();
    assert_eq!(recording.verdict.as_ref().err(), None);
    assert_eq!(recording.trace.applied_overrides(), overrides);
    let branch_step = replay.phase_steps(Phase::Allocate).start + entry.decision;
    for step in 0..branch_step {
        assert_eq!(recording.trace.step_event(step), trace.step_event(step));
        assert_eq!(recording.trace.details(step), trace.details(step));
        assert_eq!(recording.trace.actions(step), trace.actions(step));
    }
    let branch = Replay::new(recording);
    let state = branch.at(branch_step);
    assert_eq!(state.find_override(), Some(entry.choice));
    assert!(!state.list_alternatives().contains(&entry));
    assert!(state.explain().title.spell(branch.compiled()).starts_with("Your choice: "));
    branch
}

/// Overrides random decisions in ascending order. Spills are rarer, so they are preferred.
fn check_random_overrides(function: &Function, settings: Settings, random: &mut Random) {
    let mut replay = Replay::new(Recording::make(function, settings).unwrap());
    let mut first_step = 0;
    for remaining_count in (1..=MAX_OVERRIDES).rev() {
        let steps = first_step..replay.phase_steps(Phase::Allocate).end;
        let mut alternatives =
            Vec::from_iter(steps.flat_map(|step| replay.at(step).list_alternatives()));
        let is_spill = |entry: &Override| matches!(entry.choice, OverrideChoice::Spill(_));
        if random.sample_one_in(2) && alternatives.iter().any(is_spill) {
            alternatives.retain(is_spill);
        }
        if alternatives.is_empty() {
            break;
        }
        let entry = random.choose(&alternatives[..alternatives.len().div_ceil(remaining_count)]);
        replay = replay_with_override(function, &replay, entry);
        first_step = replay.phase_steps(Phase::Allocate).start + entry.decision + 1;
    }
    check_replay(&replay);
}

#[test]
fn random_overrides_keep_earlier_steps_and_claims() {
    let first_seed = get_env_number("REGSCOPE_SEED", 0);
    for seed in first_seed..first_seed + get_env_number("REGSCOPE_REPLAYED_PROGRAMS", 50) {
        let mut random = Random::new(!seed);
        let text = Sample::generate(seed, random.next_below(12), true).text;
        let settings = random.choose(&generate_settings(&mut random.clone()));
        let options = format_cli_options(&settings);
        let _context = PanicContext(format!(
            "{options}\nrepeat with REGSCOPE_SEED={seed} REGSCOPE_REPLAYED_PROGRAMS=1"
        ));
        for function in &parse_module(&text).functions {
            check_random_overrides(function, settings, &mut random);
        }
    }
}

#[test]
fn each_alternative_of_each_allocator_applies() {
    let texts = [
        include_str!("../../../www/examples/lecture-loop.tac"),
        include_str!("../../../www/examples/poletto.intervals"),
        include_str!("../../../www/examples/square.graph"),
    ];
    for algorithm in Algorithm::ALL {
        let mut choices = Vec::new();
        for function in texts.map(parse_first_function) {
            let _context = PanicContext(format!("{algorithm:?}, {:?}", function.source_kind));
            let Ok(recording) = Recording::make(&function, Settings::new(algorithm, 2)) else {
                continue;
            };
            let replay = Replay::new(recording);
            for step in replay.phase_steps(Phase::Allocate) {
                for entry in replay.at(step).list_alternatives() {
                    check_replay(&replay_with_override(&function, &replay, entry));
                    choices.push(matches!(entry.choice, OverrideChoice::Spill(_)));
                }
            }
        }
        // The stack allocator has no decisions to make.
        let has_both_kinds = choices.contains(&true) && choices.contains(&false);
        assert_eq!(has_both_kinds, algorithm != Algorithm::Stack, "{algorithm:?}");
    }
}

#[test]
fn eviction_offers_other_evictable_values() {
    let replay = replay_example("tour.ssa");
    let state = replay.at(replay.find_step(&"evict %b".parse().unwrap()).unwrap());
    let mut names = Vec::new();
    for entry in state.list_alternatives() {
        names.push(regscope::replay::describe_choice(entry.choice).spell(replay.compiled()));
    }
    names.sort();
    assert_eq!(names, ["spill %k", "spill %x"]);
}
