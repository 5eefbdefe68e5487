//! Garbage collection of managed objects, in source programs and in allocated code.

use regscope::run::Run;

use crate::common::GC_STRESS;
use crate::run::harness::{
    NO_ARGUMENTS, assert_prints, assert_runtime_error, assert_traps, load_all_configurations,
    run_to_completion, wrap_in_main,
};

/// Builds a program whose only pointer to an object, an interior one, is stored at `%m`.
fn build_stored_pointer_program(memory: &str, intervening_code: &str) -> String {
    wrap_in_main(&format!(
        "{memory}; %o =p new 16; %o =p add %o, 8; storel 42, %o; storep %o, %m; %o =p copy 0; \
        {intervening_code}; %other =p new 8; safepoint; %back =p loadp %m; %r =l loadl %back; call $print(l %r)"
    )) + "data $global = { z 8 }"
}

#[test]
fn interior_pointers_survive_in_every_kind_of_memory() {
    for memory in ["%m =p new 8", "%m =l alloc8 8", "%m =l call $malloc(l 8)", "%m =l copy $global"]
    {
        assert_prints(&build_stored_pointer_program(memory, "safepoint"), "42\n");
    }
}

#[test]
fn memory_copies_preserve_pointer_marks() {
    let copies = [
        "%n =l alloc8 8; blit %m, %n, 8",
        "%n =l alloc8 8; call $memcpy(l %n, l %m, l 8)",
        "%n =l call $realloc(l %m, l 64); %m =l alloc8 8",
        "%n =:box call $same(:box %m)",
    ];
    for copy in copies {
        let identity_function =
            "type :box = { p }\nfunction :box $same(:box %b) {\n@start\nsafepoint\nret %b\n}\n";
        let intervening_code = format!("{copy}; storel 0, %m; %m =l copy %n");
        assert_prints(
            &(identity_function.to_owned()
                + &build_stored_pointer_program("%m =l call $malloc(l 8)", &intervening_code)),
            "42\n",
        );
    }
}

#[test]
fn integer_store_clears_pointer_mark() {
    let body = "%m =p new 8; storep %m, %m; %before =l loadl %m; storel %before, %m; safepoint; \
        %after =l loadl %m; %same =w ceql %before, %after; call $print(w %same)";
    assert_prints(&wrap_in_main(body), "1\n");
}

#[test]
fn preserves_cycles_and_sharing() {
    let body = "%a =p new 8; %b =p new 8; storep %b, %a; storep %a, %b; safepoint; \
        %c =p loadp %a; %d =p loadp %c; %same =w ceql %d, %a; call $print(w %same)";
    assert_prints(&wrap_in_main(body), "1\n");
}

#[test]
fn forwards_one_past_the_end_pointer() {
    let body = "%m =l alloc8 8; %a =p new 8; %next =p new 8; %empty =p new 0; storel 7, %a; \
        %a =p add %a, 8; storep %a, %m; safepoint; %end =p loadp %m; %b =p sub %end, 8; \
        %r =l loadl %b; call $print(l %r)";
    assert_prints(&wrap_in_main(body), "7\n");
}

#[test]
fn allows_out_of_bounds_derived_pointer_in_frame() {
    let body = "%a =p new 8; storel 7, %a; %far =p sub %a, 4096; %b =p new 8; safepoint; \
        %near =p add %far, 4096; %r =l loadl %near; call $print(l %r)";
    assert_prints(&wrap_in_main(body), "7\n");
}

#[test]
fn allows_raw_address_in_callee_without_safepoint() {
    let callee = "function $fill(l %to) {\n@start\nstorel 7, %to\nret\n}";
    assert_prints(
        &(wrap_in_main("%o =p new 8; call $fill(l %o); %r =l loadl %o; call $print(l %r)")
            + callee),
        "7\n",
    );
}

#[test]
fn reports_invalid_pointer_use() {
    let cases = [
        (
            "%a =p new 12; %f =p add %a, 8; storel 1, %f",
            "line 5 reads %f…, but there is no room for 8 bytes at offset 8 of object #1, which has 12 bytes",
        ),
        (
            "%a =p new 8; %f =p sub %a, 8; storep %f, %a",
            "line 5 reads %f…, but it points to offset -8 of object #1, which has 8 bytes",
        ),
        (
            "%a =p new 16; %f =p add %a, 4; storep %a, %f",
            "line 5 puts a managed pointer at …, not a multiple of 8",
        ),
        (
            "%a =p new 8; storel 5, %a; %b =p loadp %a",
            "line 5 loads 0x5 as a `p`, but it is in no managed object",
        ),
        ("%a =p copy 0; %f =p add %a, 8; %r =l loadl %f", "line 5 …, through a null pointer"),
    ];
    for (body, message) in cases {
        assert_traps(&wrap_in_main(body), message);
    }
}

#[test]
fn stale_raw_address_traps_only_on_access() {
    let body = "%o =p new 8; %a =l copy %o; safepoint; %moved =w cnel %a, %o; call $print(w %moved); \
        storel 1, %a";
    for (_, program) in load_all_configurations(&wrap_in_main(body)) {
        let (output, status) =
            run_to_completion(Run::main(program, NO_ARGUMENTS, GC_STRESS).unwrap());
        assert_eq!(output, "1\n");
        let message = "line 8 writes 8 bytes at 0x40000000, which is stale: \
            collection 1, on line 5, moved object #1 from 0x40000000 to 0x40001000";
        assert_runtime_error(status, message);
    }
}

#[test]
fn collects_when_space_is_full() {
    let body = "%i =l copy 100000; %list =p copy 0; @build; %garbage =p new 200; %cell =p new 16; \
        storep %list, %cell; %f =p add %cell, 8; storel %i, %f; %list =p copy %cell; \
        %i =l sub %i, 1; jnz %i, @build, @sum; @sum; %f =p add %list, 8; %n =l loadl %f; \
        %i =l add %i, %n; %list =p loadp %list; jnz %list, @sum, @done; @done; call $print(l %i)";
    for (name, program) in load_all_configurations(&wrap_in_main(body)) {
        let mut run = Run::main(program, NO_ARGUMENTS, Default::default()).unwrap();
        assert_eq!(run.run(u64::MAX).exit_code(), Some(0), "{name}");
        assert_eq!(run.output(), b"5000050000\n", "{name}");
        let collections = run.last_collection().unwrap().number;
        assert!((2..30).contains(&collections), "{name}: {collections}");
    }
}
