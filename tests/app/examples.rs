//! Checks that each example exhibits the behavior that its menu entry describes.

use regscope::allocation::SlotKind;
use regscope::app::examples::{EXAMPLES, Example};
use regscope::trace::{DetailEvent, StepEvent};

use crate::common::{get_repository_path, replay_example};

fn has_step(file: &str, keyword: &str) -> bool {
    replay_example(file).find_keyword_steps(keyword, None).next().is_some()
}

#[test]
fn every_example_is_listed_and_passes_checker() {
    for file in std::fs::read_dir(get_repository_path("www/examples")).unwrap() {
        let name = file.unwrap().file_name().into_string().unwrap();
        let example =
            Example::find_by_file(&name).unwrap_or_else(|| panic!("{name} is not in the menu"));
        assert!(replay_example(example.file).recording.verdict.is_ok(), "{name}");
    }
}

#[test]
fn default_example_has_hole_spill_shared_slot_and_root() {
    for file in [EXAMPLES[0].file, "tour.ssa"] {
        for keyword in ["evict", "share"] {
            assert!(has_step(file, keyword), "{keyword} in {file}");
        }
        let replay = replay_example(file);
        let intervals = &replay.compiled().analysis.intervals;
        assert!(replay.function().values().any(|value| intervals.ranges[value].len() > 1));
        let mut details = (0..replay.step_count()).flat_map(|step| replay.details(step));
        assert!(details.any(|detail| matches!(detail, DetailEvent::Root(_))));
    }
    assert!(replay_example(EXAMPLES[0].file).compiled().analysis.flow.has_loops());
    assert!(has_step("tour.ssa", "pause"));
}

#[test]
fn examples_exhibit_their_titled_feature() {
    assert!(has_step("hole.ssa", "pause"));
    assert!(has_step("calls.ssa", "sync"));
    assert!(has_step("swap.ssa", "cycle"));
    let trace = replay_example("irreducible.ssa").recording.trace;
    assert!(
        trace
            .step_events()
            .any(|event| matches!(event, StepEvent::LivenessConverged { rounds: 2.. }))
    );

    let allocate_example = |file| replay_example(file).recording.compiled.allocation;
    let frame = allocate_example("straight-line.ssa").frame;
    assert_eq!(frame.slots.values().filter(|slot| slot.kind != SlotKind::Scratch).count(), 1);
    assert!(allocate_example("shared-slots.ssa").frame.slot_sharing_savings() > 0);
    assert!(
        allocate_example("derived.ssa").gc_maps.sites.iter().any(|site| !site.derived.is_empty())
    );
}
