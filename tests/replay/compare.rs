//! Scoring configurations, and finding the step at which two diverge.

use regscope::app::examples::Example;
use regscope::pipeline::{Algorithm, Settings, score};
use regscope::regalloc::Switch;
use regscope::replay::compare;

use crate::common::{parse_module, replay_function};

/// Returns the title of each side's first diverging step.
fn get_divergence_titles(file: &str, sides: [Settings; 2]) -> Option<[String; 2]> {
    let module = parse_module(Example::find_by_file(file).unwrap().text);
    let replays = sides.map(|settings| replay_function(&module.functions[0], settings));
    let steps = compare::find_divergence(replays.each_ref())?;
    Some(
        [0, 1].map(|side| {
            replays[side].at(steps[side]).explain().title.spell(replays[side].compiled())
        }),
    )
}

fn build_settings_without(switch: Switch) -> Settings {
    let settings = Settings::default();
    Settings { switch_overrides: settings.switch_overrides.with(switch, false), ..settings }
}

#[test]
fn equal_configurations_do_not_diverge() {
    for algorithm in Algorithm::ALL {
        assert_eq!(get_divergence_titles("tour.ssa", [Settings::new(algorithm, 3); 2]), None);
    }
}

#[test]
fn ineffective_switch_does_not_diverge() {
    assert_eq!(
        get_divergence_titles(
            "straight-line.ssa",
            [Settings::default(), build_settings_without(Switch::ShareSlots)]
        ),
        None
    );
}

#[test]
fn extra_register_diverges_at_eviction() {
    let sides = [3, 4].map(|count| Settings::new(Algorithm::LinearScan, count));
    let [three_register_title, four_register_title] =
        get_divergence_titles("straight-line.ssa", sides).unwrap();
    assert_eq!(
        (three_register_title.as_str(), four_register_title.as_str()),
        ("Evict %c to make room for %x3", "Give r3 to %x3")
    );
}

#[test]
fn slot_sharing_diverges_at_slot_assignment() {
    let [_, unshared_title] = get_divergence_titles(
        "tour.ssa",
        [Settings::default(), build_settings_without(Switch::ShareSlots)],
    )
    .unwrap();
    assert_eq!(unshared_title, "Add sc1 for %t");
}

#[test]
fn graph_exercise_cost_is_sum_of_spill_costs() {
    let module = parse_module("a -- b\nb -- c\nc -- a\ncost a 7\ncost b 9\ncost c 8");
    let score =
        score::compute_score(&module.functions[0], &Settings::new(Algorithm::Irc, 2)).unwrap();
    assert_eq!((score.spill_count, score.cost), (1, 7));
}

#[test]
fn score_ignores_spill_code_in_unreachable_blocks() {
    let compute_score = |text: &str| {
        let settings = Settings::new(Algorithm::Stack, 3);
        score::compute_score(&parse_module(text).functions[0], &settings).unwrap()
    };
    let baseline_score = compute_score("a = 1\nreturn a\n");
    let dead_code_score = compute_score("a = 1\nreturn a\nL: b = 2\nb = b * b\nreturn b\n");
    assert!(dead_code_score.stats.weighted_memory_ops > baseline_score.stats.weighted_memory_ops);
    assert_eq!(dead_code_score.cost, baseline_score.cost);
}
