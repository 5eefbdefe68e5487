//! Single-stepping, and inspection of the state between steps.

use regscope::allocation::listing::Line;
use regscope::pipeline::Algorithm;
use regscope::run::{CellValue, ObjectId, Run, Status};

use crate::common::{GC_STRESS, Sample, load_regression_programs};
use crate::run::harness::{
    CompiledModule, NO_ARGUMENTS, assert_prints, load_source_program, wrap_in_main,
};

fn format_contents(contents: impl Iterator<Item = CellValue>) -> String {
    contents.map(|content| content.to_string()).collect::<Vec<_>>().join(" ")
}

fn run_to_line(run: &mut Run, line: u32) {
    while run.frames().next().unwrap().span.line != line {
        assert_eq!(run.step(), &Status::Running);
    }
}

#[test]
fn stepping_follows_listing_and_matches_full_run() {
    for Sample { text, .. } in load_regression_programs() {
        let module = CompiledModule::new(&text, Algorithm::LinearScan, 3);
        let collect_lines = |function: usize| {
            let (compiled, mut lines) = (&module.functions[function], Vec::new());
            let code = compiled.allocation.code(&compiled.function);
            code.for_each_line(|line, address| lines.push((line, address)));
            lines
        };
        let (mut stepped_run, mut full_run, mut steps) = (module.start(), module.start(), 0);
        while stepped_run.status() == &Status::Running {
            for (depth, frame) in stepped_run.frames().enumerate() {
                let position = frame.position;
                assert_eq!(
                    collect_lines(frame.function)[position.index as usize],
                    (position.line, position.address)
                );
                assert!(
                    position.line.bytes() > 0
                        && (depth == 0 || matches!(position.line, Line::Inst(_)))
                );
            }
            stepped_run.step();
            steps += 1;
        }
        full_run.run(u64::MAX);
        assert_eq!(
            (stepped_run.steps(), stepped_run.output()),
            (full_run.steps(), full_run.output())
        );
        stepped_run.step();
        assert_eq!(stepped_run.steps(), steps);
    }
}

const NESTED_CALL_BODY: &str = "%lost =p new 8; %a =p new 12; %b =p new 16; %f =p add %b, 8; storep %f, %a; \
    call $pause(); %lost =p copy 0; storel 5, %f; storel 6, %a";
const SAFEPOINT_FUNCTION: &str = "function $pause() {\n@start\nsafepoint\nret\n}";

#[test]
fn collection_reports_frames_and_objects() {
    let module = CompiledModule::new(
        &(wrap_in_main(NESTED_CALL_BODY) + SAFEPOINT_FUNCTION),
        Algorithm::Stack,
        3,
    );
    let mut run = module.start();
    run_to_line(&mut run, 5);
    let first_report = run.last_collection().unwrap();
    assert_eq!((first_report.number, first_report.line, first_report.moved_count), (1, 4, 0));
    assert_eq!((first_report.freed[0].identity, first_report.freed[0].to), (ObjectId(1), None));

    run_to_line(&mut run, 16);
    let addresses_before: Vec<_> =
        run.objects().map(|object| (object.identity, object.address)).collect();
    run.step();
    let report = run.last_collection().unwrap();
    assert_eq!((report.number, report.line, report.step), (3, 16, run.steps()));
    let [inner_frame, outer_frame] = &report.frames[..] else { panic!("{report:?}") };
    assert_eq!((inner_frame.function, inner_frame.return_address, inner_frame.row), (1, 4, None));

    let allocation = &module.functions[0].allocation;
    let site = &allocation.gc_maps.sites[outer_frame.row.unwrap()];
    assert_eq!(
        (outer_frame.function, outer_frame.line, outer_frame.return_address),
        (0, 8, site.return_address)
    );
    let root_words =
        outer_frame.bits.iter().enumerate().filter(|&(_, &bit)| bit).map(|(word, _)| word as u32);
    assert_eq!(root_words.collect::<Vec<_>>(), site.roots);

    let [derived] = outer_frame.derived[..] else { panic!("{outer_frame:?}") };
    let base = outer_frame.roots.iter().find(|root| root.slot == derived.base).unwrap();
    assert_eq!((derived.old, derived.offset, derived.new), (base.old + 8, 8, base.new + 8));
    assert_eq!(
        report.moved.iter().map(|outcome| (outcome.identity, outcome.from)).collect::<Vec<_>>(),
        addresses_before
    );
    for outcome in &report.moved {
        let object = run.objects().find(|object| object.identity == outcome.identity).unwrap();
        assert!(outcome.to == Some(object.address) && outcome.from != object.address);
        assert!(
            outer_frame
                .roots
                .iter()
                .any(|root| (root.old, root.new) == (outcome.from, object.address))
        );
    }

    let a = run.objects().find(|object| object.identity == ObjectId(2)).unwrap();
    assert_eq!((a.bytes, format_contents(a.words()).as_str()), (12, "#3+8 0"));
    let slots: Vec<_> = run.frames().nth(1).unwrap().contents().collect();
    assert_eq!((run.depth(), slots.len()), (2, allocation.frame.slots.len()));
    assert_eq!(slots[derived.slot.as_u32() as usize].to_string(), "#3+8");
}

#[test]
fn registers_show_numbers_stale_pointers_and_poison() {
    let body = "%o =p new 8; %x =d copy d_1.5; safepoint; call $print(l 1)";
    let mut run = CompiledModule::new(&wrap_in_main(body), Algorithm::Stack, 3).start();
    let mut format_registers_at_line = |line| {
        run_to_line(&mut run, line);
        format_contents(run.registers().map(|(_, content)| content).step_by(3))
    };
    assert_eq!(format_registers_at_line(3), "unwritten unwritten");
    assert_eq!(format_registers_at_line(6), "stale #1 1.5");
    assert_eq!(format_registers_at_line(7), "poison poison");
}

#[test]
fn source_frame_has_one_cell_per_value() {
    let body = "%w =w sub 1, 2; %s =s copy s_0.5; %null =p copy 0; %o =p new 8; %f =p sub %o, 8; safepoint";
    let mut run =
        Run::main(load_source_program(&wrap_in_main(body)), NO_ARGUMENTS, GC_STRESS).unwrap();
    run.run(u64::MAX);
    assert_eq!(format_contents(run.frames().next().unwrap().contents()), "-1 0.5 null #1 #1-8");
    assert_eq!(run.registers().count(), 0);
}

#[test]
fn cloned_run_is_independent() {
    let mut run = CompiledModule::new(
        &wrap_in_main("call $print(l 1); call $print(l 2)"),
        Algorithm::Stack,
        3,
    )
    .start();
    run.step();
    let snapshot = run.clone();
    run.run(u64::MAX);
    assert_eq!((snapshot.output(), run.output()), (&b"1\n"[..], &b"1\n2\n"[..]));
}

#[test]
fn manual_example_prints_sum() {
    let (_, example) = include_str!("../../docs/language.md").split_once("```qbe\n").unwrap();
    assert_prints(example.split_once("```").unwrap().0, "6\n");
}
