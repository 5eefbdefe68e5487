//! Memory, call depth and fuel.

use regscope::run::{Options, Program, Run, Status};
use regscope::support::limits::{MAX_CALL_DEPTH, MAX_REPORTED_ITEMS};

use crate::common::parse_module;
use crate::run::harness::{
    NO_ARGUMENTS, assert_runtime_error, assert_traps, load_all_configurations, load_source_program,
    wrap_in_main,
};

const OUT_OF_MEMORY: &str = "line …needs more than the limit of 256 MiB of memory";

fn start_run(text: &str) -> Run {
    Run::main(load_source_program(text), NO_ARGUMENTS, Options::default()).unwrap()
}

#[test]
fn rejects_oversized_allocation() {
    let requests =
        ["=l alloc8 -1", "=p new -1", "=l call $malloc(l -1)", "=l call $calloc(l -1, l -1)"];
    for request in requests {
        assert_traps(&wrap_in_main(&format!("%m {request}")), OUT_OF_MEMORY);
    }
    let data = parse_module("data $a = { z 9223372036854775807, z 9223372036854775807, z 9 }");
    let error = Program::as_written(&data).err().unwrap();
    assert_eq!(error.message, "the data needs more than the limit of 256 MiB of memory");
}

#[test]
fn memory_limit_covers_all_regions() {
    let leaks = [
        "%m =l alloc8 1000000",
        "%m =l call $malloc(l 1000000)",
        "%cell =p new 1000000; storep %list, %cell; %list =p copy %cell",
        "call $printf(l $wide, ..., w 32)",
    ];
    for leak in leaks {
        let text = wrap_in_main(&format!("%list =p copy 0; @loop; {leak}; jmp @loop; @end"));
        let mut run = start_run(&(text + "data $wide = { b \"%10000c\", b 0 }"));
        assert_runtime_error(run.run(u64::MAX).clone(), OUT_OF_MEMORY);
    }
}

#[test]
fn large_frames_count_as_memory() {
    let values: String = (0..1000).map(|index| format!("; %v{index} =w copy 0")).collect();
    assert_runtime_error(
        start_run(&wrap_in_main(&format!("call $main(){values}"))).run(u64::MAX).clone(),
        OUT_OF_MEMORY,
    );
}

#[test]
fn freed_memory_is_reusable() {
    let body = "%i =w copy 300; @loop; %o =p new 1000000; %m =l call $malloc(l 1000000); call $free(l %m); \
        call $deep(); %i =w sub %i, 1; jnz %i, @loop, @done; @done";
    let text = wrap_in_main(body) + "function $deep() {\n@start\n%m =l alloc8 1000000\nret\n}";
    assert_eq!(start_run(&text).run(u64::MAX).exit_code(), Some(0));
}

#[test]
fn enforces_call_depth_limit() {
    let text = "function $down(w %n) {\n@start\n%n =w sub %n, 1\njnz %n, @more, @done\n\
        @more\ncall $down(w %n)\n@done\nret\n}";
    for (_, program) in load_all_configurations(text) {
        let run_with_depth = |depth: usize| {
            let run =
                Run::function(program.clone(), "$down", &[depth.to_string()], Options::default());
            run.unwrap().run(u64::MAX).clone()
        };
        assert_eq!(run_with_depth(MAX_CALL_DEPTH), Status::Returned(None));
        assert_runtime_error(
            run_with_depth(MAX_CALL_DEPTH + 1),
            "line 6 calls $down past the limit of 100000 nested calls",
        );
    }
}

#[test]
fn fuel_interrupts_infinite_loop() {
    for (_, program) in load_all_configurations(&wrap_in_main("@loop; jmp @loop; @end")) {
        let mut run = Run::main(program, NO_ARGUMENTS, Options::default()).unwrap();
        assert_eq!(run.run(1000), &Status::Running);
        run.run(0);
        run.step();
        assert_eq!(run.steps(), 1001);
    }
}

#[test]
fn bulk_operation_costs_extra_fuel() {
    let body = "%m =l alloc8 1000000; @loop; call $memset(l %m, w 0, l 1000000); jmp @loop; @end";
    let mut run = start_run(&wrap_in_main(body));
    run.run(1_000_000);
    assert!(run.steps() < 100, "{}", run.steps());
}

#[test]
fn collection_report_truncates_object_lists() {
    let mut run = start_run(&wrap_in_main("@loop; %o =p new 8; jmp @loop; @end"));
    while run.last_collection().is_none() {
        run.step();
    }
    let report = run.last_collection().unwrap();
    assert_eq!(
        (report.freed.len(), report.freed_count, report.moved_count),
        (MAX_REPORTED_ITEMS, 65535, 1)
    );
}
