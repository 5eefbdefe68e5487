//! The steps that build the interference graph.

use std::collections::BTreeSet;

use regscope::pipeline::{Algorithm, Settings};
use regscope::regalloc::coloring::InterferenceGraph;
use regscope::replay::Replay;
use regscope::trace::Phase;

use crate::common::{build_replay, for_each_replay};

const MOVE_PROGRAM: &str = "a = 1\nb = 2\nc = a\nd = c + a\nb = b + d\nM[b] = d";

fn explain_steps(replay: &Replay) -> Vec<String> {
    let explain_step = |step| {
        let (explanation, compiled) = (replay.at(step).explain(), replay.compiled());
        format!("{}: {}", explanation.title.spell(compiled), explanation.body.spell(compiled))
    };
    replay.phase_steps(Phase::Interference).map(explain_step).collect()
}

#[test]
fn steps_add_each_edge_of_the_graph_once() {
    for_each_replay(30, |replay| {
        let steps = replay.phase_steps(Phase::Interference);
        if !replay.capabilities().has_graph() || !replay.function().source_kind.is_program() {
            return assert!(steps.is_empty());
        }
        let mut actual = BTreeSet::new();
        for step in steps {
            let scan = replay.coloring(step).unwrap().scan_defs().unwrap();
            if !scan.is_complete {
                return;
            }
            assert!(
                scan.earlier_edges.iter().all(|&[a, b]| actual.contains(&[a.min(b), a.max(b)]))
            );
            assert!(scan.exempt_move.is_none_or(|endpoints| !scan.new_edges.contains(&endpoints)));
            for [a, b] in scan.new_edges {
                assert!(actual.insert([a.min(b), a.max(b)]), "step {step} repeats an edge");
            }
        }
        let state = replay.coloring(0).unwrap();
        let graph =
            InterferenceGraph::new(state.coloring_input, state.nodes, state.source_members());
        let mut expected = BTreeSet::new();
        for &node in state.source_members() {
            let others =
                graph.adjacent[node].iter().copied().chain(state.iter_source_registers(node));
            expected.extend(others.map(|other| [node.min(other), node.max(other)]));
        }
        assert_eq!(actual.symmetric_difference(&expected).next(), None);
    });
}

#[test]
fn step_names_def_live_set_new_edges_and_exempt_move() {
    let replay = build_replay(MOVE_PROGRAM, Settings::new(Algorithm::ChaitinBriggs, 3));
    assert_eq!(
        explain_steps(&replay),
        [
            "No new edge for a: The instruction on line 1 defines a. Live after it: a.",
            "Add 1 edge for b: The instruction on line 2 defines b. Live after it: a and b. \
             A def must not overwrite a value that is still needed, so add b–a.",
            "Add 1 edge for c: The instruction on line 3 defines c. Live after it: a, b and c. \
             A def must not overwrite a value that is still needed, so add c–b. \
             No edge between c and a, because this is a move: both hold the same value.",
            "Add 1 edge for d: The instruction on line 4 defines d. Live after it: b and d. \
             A def must not overwrite a value that is still needed, so add d–b.",
            "No new edge for b: The instruction on line 5 defines b. Live after it: b and d. \
             The graph already has b–d.",
        ]
    );
}

/// Stored links and lessons number the steps of this phase.
#[test]
fn allocate_phase_starts_after_the_construction() {
    let replay = build_replay(MOVE_PROGRAM, Settings::new(Algorithm::Irc, 3));
    let find_step = |selector: &str| replay.find_step(&selector.parse().unwrap()).unwrap();
    assert_eq!(find_step("allocate 1"), find_step("build"));
    assert_eq!(find_step("interference end") + 1, find_step("build"));
    assert_eq!(
        replay.build_step_selector(find_step("interference 3")).to_string(),
        "interference 3"
    );
}
