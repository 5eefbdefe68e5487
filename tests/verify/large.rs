//! CFG shapes on which a naive checker takes quadratic time or overflows its stack.

#![cfg(debug_assertions)]

use regscope::support::measure_work;

use crate::common::scaling::{Growth, classify_growth, get_scaling_sizes};
use crate::common::shapes::concat_generated;
use crate::verify::check_example;
use crate::verify::notation::parse_example_with_slots;

/// Returns the work of checking `body` with `live_count` values `%{name}0`… live across it, in slots
/// from `sc3` on.
fn measure_check(name: &str, live_count: usize, body: &str) -> u64 {
    let live_operands = concat_generated(live_count, |i| format!(" %{name}{i}:sc{}", i + 3));
    let text = format!("@start\nentry => %n:r0{live_operands}\n{body}jump{live_operands}");
    let example = parse_example_with_slots(&text, live_count);
    let (summary, work) = measure_work(|| check_example(&example).unwrap());
    assert!(summary.reads as usize >= live_count);
    work
}

/// `measure` maps a number of units, each of `insts_per_unit` instructions, to work.
#[track_caller]
fn assert_near_linear(shape: &str, insts_per_unit: usize, measure: impl Fn(usize) -> u64) {
    let work = get_scaling_sizes(20_000).map(|size| measure(size / insts_per_unit));
    assert_eq!(classify_growth(shape, work), Growth::NearLinear, "{shape}");
}

/// Formats an instruction that redefines the `i`th live value.
fn format_update(i: usize) -> String {
    format!("op %v{i}:sc{0} => %v{i}:sc{0}\n", i + 3)
}

fn generate_diamonds(count: usize) -> String {
    concat_generated(count, |i| {
        let (temporary, update) = (format!("op => %t{i}:r1\n"), format_update(i));
        format!(
            "{temporary}jump %t{i}:r1 @then{i} @join{i}\n@then{i}\n{update}fall @join{i}\n@join{i}\n"
        )
    })
}

fn generate_loops(count: usize) -> String {
    concat_generated(count, |i| {
        let update = format_update(i);
        format!("op => %t{i}:r1\nfall @l{i}\n@l{i}\n{update}jump %t{i}:r1 @l{i} @e{i}\n@e{i}\n")
    })
}

fn wrap_in_loop(body: &str) -> String {
    format!("fall @outer\n@outer\n{body}jump @outer @out\n@out\n")
}

#[test]
fn scales_to_long_block() {
    assert_near_linear("straight line", 1, |n| {
        measure_check("v", n, &concat_generated(n, format_update))
    });
}

#[test]
fn scales_to_copy_chain() {
    assert_near_linear("chain of copies", 1, |n| {
        let copies = concat_generated(n, |i| format!("copy %c{i}:r1 => %c{}:r1\n", i + 1));
        measure_check("v", 1, &format!("op => %c0:r1\n{copies}"))
    });
}

#[test]
fn scales_to_many_branches() {
    assert_near_linear("branches", 4, |n| measure_check("v", n, &generate_diamonds(n)));
    assert_near_linear("branches in a loop", 4, |n| {
        measure_check("v", n, &wrap_in_loop(&generate_diamonds(n)))
    });
}

#[test]
fn scales_to_many_loops() {
    assert_near_linear("loops", 4, |n| measure_check("v", n, &generate_loops(n)));
    assert_near_linear("loops in a loop", 4, |n| {
        measure_check("v", n, &wrap_in_loop(&generate_loops(n)))
    });
}

#[test]
fn scales_to_many_predecessors() {
    let generate_jumps =
        |n, to| concat_generated(n, |i| format!("{}jump @{to} @b{i}\n@b{i}\n", format_update(i)));
    assert_near_linear("early exits", 2, |n| {
        measure_check("v", n, &(generate_jumps(n, "exit") + "fall @exit\n@exit\n"))
    });
    assert_near_linear("back edges", 2, |n| {
        measure_check("v", n, &wrap_in_loop(&generate_jumps(n, "outer")))
    });
}

#[test]
fn scales_to_many_safepoints() {
    let call = format!("call |{}\n", concat_generated(20, |i| format!(" sc{}", i + 3)));
    assert_near_linear("safepoints", 1, |n| measure_check("p", 20, &call.repeat(n)));
}

#[test]
fn scales_to_deep_loop_nest() {
    assert_near_linear("nested loops", 20, |depth| {
        let headers =
            concat_generated(depth, |i| format!("fall @h{i}\n@h{i}\njump @b{i} @e{i}\n@b{i}\n"));
        let latches = concat_generated(depth, |i| format!("jump @h{0}\n@e{0}\n", depth - 1 - i));
        measure_check("v", 1, &(headers + &format_update(0) + &latches))
    });
}
