//! Bottom-up local allocation.

use regscope::pipeline::{Algorithm, Settings};
use regscope::replay::Replay;

use crate::common::build_replay;

/// At line 4 the next uses are line 7 for `a`, line 5 for `b` and line 6 for `c`.
const BLOCK: &str = "a = 1\nb = 2\nc = 3\nd = 4\ne = d + b\nf = e + c\ng = f + a\nreturn g\n";

const LOOP: &str = "i = 0\ns = 0\nL1: s = s + i\ni = i + 1\nif i < 9 goto L1\nreturn s\n";

fn replay_belady(text: &str, register_count: u8) -> Replay {
    let replay = build_replay(text, Settings::new(Algorithm::Belady, register_count));
    assert!(replay.recording.verdict.is_ok());
    replay
}

#[test]
fn evicts_value_with_furthest_next_use() {
    let replay = replay_belady(BLOCK, 3);
    let [step] = replay.spill_steps[..] else { panic!("expected exactly one spill step") };
    let explanation = replay.at(step).explain();
    assert_eq!(explanation.title.spell(replay.compiled()), "Evict a to make room for d");
    assert_eq!(
        explanation.body.spell(replay.compiled()),
        "d is defined at line 4. No register is free. a has the furthest next use, at line 7, \
         so d takes r0."
    );
    let stats = replay.compiled().stats();
    assert_eq!((stats.stores, stats.reloads, stats.moves), (1, 1, 0));
}

#[test]
fn adds_no_code_to_block_that_fits() {
    let stats = replay_belady(BLOCK, 4).compiled().stats();
    assert_eq!((stats.stores, stats.reloads, stats.moves), (0, 0, 0));
}

#[test]
fn keeps_no_register_across_blocks() {
    let replay = replay_belady(LOOP, 8);
    let compiled = replay.compiled();
    assert_eq!(compiled.allocation.frame.spilled_values().count(), 2);
    for segment in compiled.allocation.segments.items() {
        let range = segment.range;
        assert_eq!(
            compiled.function.get_block_at(range.first),
            compiled.function.get_block_at(range.last)
        );
    }
}
