//! Replay of an allocator that takes decisions back, and that does not work in program order.

use regscope::ir::{Inst, Value};
use regscope::pipeline::{Algorithm, Settings, compile};
use regscope::replay::causes::CauseIndex;
use regscope::replay::step_index::{StepFilter, StepIndex};
use regscope::replay::{LocationState, Recording, Replay, Selection, compare};
use regscope::target::{Bank, Register};
use regscope::trace::{Action, EventSink, Fragment, Position, StepEvent, Trace};

use crate::common::parse_first_function;

const PROGRAM: &str = "a = 1\nb = 2\nc = a + b\nreturn c";

fn get_register(number: u8) -> Register {
    Register::new(Bank::INTEGER, number)
}

/// Step 0 gives `b` the register `initial_register`, and step 1 spills `a`. Step 2 takes both back in
/// favor of `a`, and steps 3 and 4 complete the allocation that linear scan makes.
fn replay_backtracking(initial_register: u8) -> (Replay, [Value; 3]) {
    let function = parse_first_function(PROGRAM);
    let settings = Settings::new(Algorithm::LinearScan, 3);
    let compiled = compile(&function, &settings).unwrap().into_owned();
    let values = ["a", "b", "c"].map(|name| compiled.function.find_value(name).unwrap());
    let [a, b, c] = values
        .map(|value| Fragment { range: compiled.analysis.intervals.extent(value).unwrap(), value });
    let steps = [
        vec![Action::Assign(b, get_register(initial_register))],
        vec![Action::Spill(a)],
        vec![Action::Unassign(b), Action::Unassign(a), Action::Assign(a, get_register(0))],
        vec![Action::Assign(c, get_register(0))],
        vec![Action::Assign(b, get_register(1))],
    ];
    let mut trace = Trace::default();
    for actions in steps {
        for action in actions {
            trace.emit_action(|| action);
        }
        // The explainer of `stack` needs only an instruction as the reason.
        trace.emit_decision(Some(Position::Point(a.range.first)), || Inst::from_u32(1));
    }
    trace.emit_step(|| StepEvent::AllocationFinished);
    let verdict = compiled.check();
    let settings = settings.with_algorithm(Algorithm::Stack);
    (Replay::new(Recording::new(settings, compiled, trace, verdict)), values)
}

#[test]
fn locations_follow_revoked_decisions() {
    use LocationState::{Stack, Undecided};
    let (replay, [a, b, _]) = replay_backtracking(0);
    let list_locations = |value| {
        let extent = replay.compiled().analysis.intervals.extent(value).unwrap();
        let states = (0..replay.step_count()).map(|step| replay.at(step));
        Vec::from_iter(states.map(|state| state.compute_location_ranges(value, extent)[0].1))
    };
    let [r0, r1] = [0, 1].map(|number| LocationState::Register(get_register(number)));
    assert_eq!(list_locations(a), [Undecided, Stack, r0, r0, r0, r0]);
    assert_eq!(list_locations(b), [r0, r0, Undecided, Undecided, r1, r1]);
}

#[test]
fn selectors_and_breakpoints_find_revoked_decisions() {
    let (replay, [a, b, _]) = replay_backtracking(0);
    let find_step = |selector: &str| replay.find_step(&selector.parse().unwrap());
    let steps = ["assign b", "assign b 2", "evict b", "evict a", "defer a"].map(find_step);
    assert_eq!(steps, [Some(0), Some(4), Some(2), None, Some(1)]);
    assert_eq!(replay.at(2).collect_involved_values(), [a, b]);
    let index = StepIndex::new(&replay);
    assert_eq!(index.get_matching_steps(StepFilter::Value(b)), [0, 2, 4]);
    assert_eq!(index.get_matching_steps(StepFilter::Register(get_register(0))), [0, 2, 3]);
    assert_eq!(index.get_matching_steps(StepFilter::Spill), [1]);
}

#[test]
fn causes_cite_only_the_decision_in_effect() {
    // If `initial_register` is r1, the revoked assignment equals the final one.
    for initial_register in [0, 1] {
        let (replay, [_, b, _]) = replay_backtracking(initial_register);
        let causes = CauseIndex::new(&replay);
        let report = causes.query(&replay).explain_selection(Selection::Value(b)).unwrap();
        // The chain starts with a fact about the program, which has no step.
        let steps = Vec::from_iter(report.chain.iter().map(|reason| reason.step));
        assert_eq!(steps, [None, Some(4)]);
    }
}

#[test]
fn runs_diverge_at_a_decision_that_both_revoke() {
    let [left, right] = [0, 2].map(|initial_register| replay_backtracking(initial_register).0);
    assert_eq!(compare::find_divergence([&left, &right]), Some([0, 0]));
}
