//! The degrees and worklists of graph coloring.

use regscope::regalloc::coloring::{ColoringEvent, Worklist};
use regscope::replay::NodeState;
use regscope::trace::Phase;

use crate::common::for_each_replay;

#[test]
fn replayed_degrees_and_worklists_match_trace() {
    for_each_replay(30, |replay| {
        for step in replay.phase_steps(Phase::Allocate) {
            let Some(state) = replay.coloring(step).filter(|state| state.has_simplify_phase())
            else {
                return;
            };
            match state.event() {
                Some(
                    ColoringEvent::Simplified { node, degree }
                    | ColoringEvent::PotentialSpill { node, degree, .. },
                ) => {
                    let actual = state.compute_degree(&state.compute_neighborhood(node));
                    assert!(
                        actual.is_none_or(|actual| actual == degree),
                        "step {step}: {actual:?}, {degree}"
                    );
                    assert_eq!(state.iter_worklist_nodes(Worklist::Stack).next(), Some(node));
                }
                Some(ColoringEvent::Colored { node, register, .. }) => {
                    assert_eq!(
                        state.previous_step().iter_worklist_nodes(Worklist::Stack).next(),
                        Some(node)
                    );
                    let mut neighbors = state.compute_neighborhood(node).neighbors.into_iter();
                    assert!(
                        neighbors
                            .all(|neighbor| state.node_state(neighbor)
                                != NodeState::Colored(register))
                    );
                }
                _ => {}
            }
        }
    });
}
