//! Parameters, results, and how a run starts and ends.

use regscope::run::{CellValue, ObjectId, Options, Run, Status};

use crate::common::GC_STRESS;
use crate::run::harness::{
    NO_ARGUMENTS, assert_prints, assert_traps, load_all_configurations, load_source_program,
    run_to_completion, wrap_in_main,
};

#[test]
fn recursive_calls_have_separate_frames() {
    let fib = "function l $fib(l %n) {\n@start\n%small =w csltl %n, 2\njnz %small, @base, @both\n\
        @base\nret %n\n@both\n%a =l sub %n, 1\n%b =l sub %n, 2\n%a =l call $fib(l %a)\n\
        %b =l call $fib(l %b)\n%sum =l add %a, %b\nret %sum\n}";
    assert_prints(
        &(wrap_in_main("%f =l copy $fib; %r =l call %f(l 15); call $print(l %r)") + fib),
        "610\n",
    );
}

#[test]
fn copies_aggregate_arguments_and_results() {
    let text = "type :pair = { w, l }\n\
        function :pair $bump(:pair %p) {\n@start\n%x =w loadw %p\n%x =w add %x, 1\nstorew %x, %p\nret %p\n}\n";
    let body = "%a =l alloc8 16; storew 1, %a; %b =:pair call $bump(:pair %a); %c =:pair call $bump(:pair %b); \
        %x =w loadw %a; %y =w loadw %b; %z =w loadw %c; call $print(w %x); call $print(w %y); call $print(w %z)";
    assert_prints(&(text.to_owned() + &wrap_in_main(body)), "1\n2\n3\n");
}

#[test]
fn call_in_loop_reuses_aggregate_result_buffer() {
    let text =
        "type :big = { b 1000 }\nfunction :big $make() {\n@start\n%m =l alloc8 1000\nret %m\n}\n";
    let body = "%last =l copy 0; @loop; %new =:big call $make(); %moved =w cnel %new, %last; \
        call $print(w %moved); %last =l copy %new; jnz %moved, @loop, @done; @done";
    assert_prints(&(text.to_owned() + &wrap_in_main(body)), "1\n0\n");
}

#[test]
fn environment_argument_is_optional() {
    let callee =
        "function $f(env %e, l %x) {\n@start\n%r =l add %e, %x\ncall $print(env 9, l %r)\nret\n}";
    assert_prints(&(wrap_in_main("call $f(env 40, l 2); call $f(l 2)") + callee), "42\n2\n");
}

#[test]
fn narrow_arguments_and_results_are_extended() {
    let callee = "function ub $f(sb %x) {\n@start\ncall $print(w %x)\nret %x\n}";
    assert_prints(
        &(wrap_in_main("%r =ub call $f(sb 511); call $print(w %r)") + callee),
        "-1\n255\n",
    );
}

const VARIADIC_FUNCTION: &str = "function $f(l %format, ...) {\n@start\n%list =l alloc8 32\nvastart %list\n\
    safepoint\n%o =p vaarg %list\n%n =l loadl %o\ncall $print(l %n)\n\
    call $vprintf(l %format, l %list)\nret\n}\ndata $format = { b \"%g %d\", b 0 }";

#[test]
fn variadic_arguments_are_ordered_gc_roots() {
    let body = "%o =p new 8; storel 5, %o; call $f(l $format, ..., p %o, d d_1.5, w 7)";
    assert_prints(&(wrap_in_main(body) + VARIADIC_FUNCTION), "5\n1.5 7");
}

#[test]
fn traps_on_invalid_call() {
    let callees = format!("{VARIADIC_FUNCTION}\nfunction $g(p %o) {{\n@start\nret\n}}");
    let cases = [
        ("call $f(l $format, ...)", "line 11 takes more arguments than were passed"),
        ("call $g()", "line 3 passes 0 arguments to $g, which takes 1"),
        ("call $g(l 5)", "line 3 passes 0x5 as a `p`, but it is in no managed object"),
        ("call $fork()", "line 3 calls $fork, which is neither in this file nor built in"),
        ("call $format()", "line 3 calls 0x…, which is not the address of a function"),
        ("call 0()", "line 3 calls 0x0, which is not the address of a function"),
        (
            "%r =w call $g(p 0); %s =w add %r, 1",
            "line 4 reads %r…, but the call on line 3 returned no value",
        ),
    ];
    for (body, message) in cases {
        assert_traps(&(wrap_in_main(body) + &callees), message);
    }
}

#[test]
fn main_receives_argv_and_returns_exit_code() {
    let text = "function w $main(w %argc, l %argv) {\n@start\n%at =l add %argv, 16\n%s =l loadl %at\n\
        call $puts(l %s)\n%at =l add %at, 8\n%end =l loadl %at\ncall $print(l %end)\n%r =w add %argc, 256\nret %r\n}";
    for (_, program) in load_all_configurations(text) {
        let (output, status) =
            run_to_completion(Run::main(program, &["name", "a", "bé"], GC_STRESS).unwrap());
        assert_eq!((output.as_str(), status.exit_code()), ("bé\n0\n", Some(3)));
    }
    let run = Run::main(
        load_source_program(&wrap_in_main("call $exit(w 7); hlt; @next")),
        NO_ARGUMENTS,
        GC_STRESS,
    );
    assert_eq!(run_to_completion(run.unwrap()).1, Status::Exited(7));
}

const ENTRY_FUNCTION: &str = "function p $f(w %n, d %x, p %o, p %none, l %buffer, env %e) {\n@start\n\
    storel 1, %buffer\ncall $print(w %n)\ncall $print(d %x)\ncall $print(l %none)\ncall $print(l %e)\n\
    %field =p add %o, 8\nret %field\n}";

#[test]
fn parses_entry_function_arguments() {
    for (_, program) in load_all_configurations(ENTRY_FUNCTION) {
        let arguments = ["-7", " 2.5 ", "new 16", "0", "new 8", "0x10"];
        let (output, status) =
            run_to_completion(Run::function(program, "f", &arguments, GC_STRESS).unwrap());
        assert_eq!(output, "-7\n2.5\n0\n16\n");
        let Status::Returned(Some(CellValue::Pointer { identity, offset, .. })) = status else {
            panic!("{status:?}")
        };
        assert_eq!((identity, offset), (ObjectId(1), 8));
    }
}

#[test]
fn rejects_invalid_entry_arguments() {
    let get_error_message = |name, arguments: &[&str]| {
        Run::function(load_source_program(ENTRY_FUNCTION), name, arguments, Options::default())
            .err()
            .unwrap()
            .message
    };
    assert_eq!(get_error_message("$main", &[]), "there is no function $main to run");
    assert_eq!(get_error_message("$f", &["1"]), "line 1 takes 6 arguments, but is given 1");
    let cases = [
        (0, "4294967296", "line 1 cannot take `4294967296` for %n"),
        (0, "new 8", "line 1 cannot take `new 8` for %n"),
        (1, "1,5", "line 1 cannot take `1,5` for %x"),
        (2, "8", "line 1 cannot take `8` for %o"),
        (2, "new 4000000000", "line 1 needs more than the limit of 256 MiB of memory"),
    ];
    for (index, text, message) in cases {
        let mut arguments = ["0"; 6];
        arguments[index] = text;
        assert_eq!(get_error_message("$f", &arguments), message);
    }
}
