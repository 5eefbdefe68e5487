//! Building a replay takes near-linear work, and showing a step takes constant work.

#![cfg(debug_assertions)]

use regscope::ir::Function;
use regscope::pipeline::{Algorithm, Settings};
use regscope::replay::{LiveSetPosition, Replay};
use regscope::scene::{ViewCache, iterate_available_views};
use regscope::support::measure_work;

use crate::common::scaling::{Growth, classify_growth, get_scaling_sizes};
use crate::common::shapes::FUNCTION_SHAPES;
use crate::common::{build_request, expand_shorthand, parse_first_function, replay_function};

/// The number of evenly spaced steps over which work is summed.
const SAMPLED_STEP_COUNT: usize = 50;

/// Returns the work of explaining the sampled steps, and of drawing them in each view.
fn measure_steps(replay: &Replay) -> Vec<(&'static str, u64)> {
    let steps =
        (0..SAMPLED_STEP_COUNT).map(|index| index * replay.step_count() / SAMPLED_STEP_COUNT);
    let explain_steps = || steps.clone().for_each(|step| drop(replay.at(step).explain()));
    let mut measurements = vec![("explanation", measure_work(explain_steps).1)];
    let cache = ViewCache::default();
    let request = build_request(900.0, 600.0);
    for view in iterate_available_views(replay) {
        let model = cache.get_model(view, replay).unwrap();
        let draw_steps =
            || steps.clone().for_each(|step| drop(model.draw(&replay.at(step), &request)));
        // The first frame may fill caches, such as the layout of a graph.
        draw_steps();
        measurements.push((view.name, measure_work(draw_steps).1));
    }
    measurements
}

/// Also builds the live sets between instructions, which a replay defers until their first use.
fn build_indexed_replay(function: &Function, algorithm: Algorithm) -> Replay {
    let replay = replay_function(function, Settings::new(algorithm, 4));
    assert!(replay.at(0).find_live_values(LiveSetPosition::Out(function.entry_block())).is_some());
    replay
}

#[test]
fn work_per_step_is_independent_of_function_size() {
    let shape = FUNCTION_SHAPES.iter().find(|shape| shape.name == "straight line").unwrap();
    let functions = get_scaling_sizes(4_000)
        .map(|size| parse_first_function(&expand_shorthand(&(shape.generate)(size))));
    let mut failures = Vec::new();
    for algorithm in Algorithm::ALL {
        let name = algorithm.name();
        let [(small_replay, small_work), (large_replay, large_work)] = functions
            .each_ref()
            .map(|function| measure_work(|| build_indexed_replay(function, algorithm)));
        assert_eq!(classify_growth(name, [small_work, large_work]), Growth::NearLinear, "{name}");
        for ((view, small_work), (_, large_work)) in
            measure_steps(&small_replay).into_iter().zip(measure_steps(&large_replay))
        {
            println!("{name}, {view}: {small_work} and {large_work} units of work");
            // Work proportional to the size would be four times as much.
            if 2 * large_work > 3 * small_work {
                failures.push(format!("{name}, {view}: {small_work} and {large_work}"));
            }
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}
