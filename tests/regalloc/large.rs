//! Shapes on which a naive allocator takes quadratic time or memory, or overflows its stack.

#![cfg(debug_assertions)]

use regscope::pipeline::{Algorithm, Settings, compile};
use regscope::support::measure_work;

use crate::common::scaling::{Growth, classify_growth, get_scaling_sizes};
use crate::common::shapes::{
    FUNCTION_SHAPES, FunctionShape, concat_generated, generate_defs, generate_uses,
};
use crate::common::{expand_shorthand, parse_first_function};

/// The shapes on which the checker is known to be quadratic. `docs/performance.md` lists them too.
const QUADRATIC_CHECKS: [&str; 2] = ["live pointers, branches", "phis that shift"];

/// Asserts that allocating and checking take near-linear work under every algorithm. `shape` maps a
/// number of units, each of `insts_per_unit` instructions, to shorthand statements.
fn assert_scales(name: &str, insts_per_unit: usize, shape: impl Fn(usize) -> String) {
    let functions = get_scaling_sizes(6_000)
        .map(|size| parse_first_function(&expand_shorthand(&shape(size / insts_per_unit))));
    let mut failures = Vec::new();
    'algorithms: for algorithm in Algorithm::ALL {
        let (mut allocation_work, mut check_work) = ([0; 2], [0; 2]);
        for (index, function) in functions.iter().enumerate() {
            let (compiled, work) = measure_work(|| compile(function, &Settings::new(algorithm, 4)));
            let compiled = match compiled {
                // Factor shares no slots, so at large sizes its GC maps exceed their limit.
                Err(error) if algorithm.name() == "factor" && error.message.contains("GC maps") => {
                    continue 'algorithms;
                }
                compiled => compiled.unwrap(),
            };
            allocation_work[index] = work;
            check_work[index] = measure_work(|| compiled.check().unwrap()).1;
        }
        for (pass, work) in [("allocate", allocation_work), ("check", check_work)] {
            let is_quadratic = pass == "check" && QUADRATIC_CHECKS.contains(&name);
            let expected = if is_quadratic { Growth::Quadratic } else { Growth::NearLinear };
            let case = format!("{name}, {}, {pass}", algorithm.name());
            let actual = classify_growth(&case, work);
            if actual != expected {
                failures.push(format!("{case}: expected {expected:?}, got {actual:?} {work:?}"));
            }
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

#[test]
fn scales_on_benchmark_shapes() {
    for FunctionShape { name, insts_per_unit, generate } in FUNCTION_SHAPES {
        assert_scales(name, insts_per_unit, generate);
    }
}

#[test]
fn scales_with_live_values_across_branches() {
    assert_scales("live values, branches", 4, |n| {
        concat_generated(n, |i| format!("v{i} =; jnz %v{i}, @t{i}, @j{i}; @t{i}; = v{i}; @j{i};"))
            + &generate_uses(n)
    });
}

#[test]
fn scales_with_live_values_around_loops() {
    assert_scales("live values, loops", 4, |n| {
        let inner_loops =
            concat_generated(n, |i| format!("@l{i}; v{i} = v{i}; jnz %v{i}, @l{i}, @e{i}; @e{i};"));
        generate_defs(n)
            + "@outer;"
            + &inner_loops
            + "jnz 1, @outer, @end; @end;"
            + &generate_uses(n)
    });
}

#[test]
fn scales_with_nested_bottom_tested_loops() {
    assert_scales("nested loops, tested last", 3, |n| {
        let headers = concat_generated(n, |i| format!("v{i} =; @h{i};"));
        headers
            + &concat_generated(n, |i| {
                format!("v{0} = v{0}; jnz %v{0}, @h{0}, @e{0}; @e{0};", n - 1 - i)
            })
    });
}

#[test]
fn scales_with_nested_loops_with_one_def() {
    assert_scales("nested loops, one write", 2, |n| {
        let headers = concat_generated(n, |i| format!("@h{i}; jnz %v, @b{i}, @e{i}; @b{i};"));
        let latches = concat_generated(n, |i| format!("jmp @h{0}; @e{0};", n - 1 - i));
        format!("v =; {headers} v = v; {latches}")
    });
}

/// The checker is quadratic here: it propagates each pointer through the blocks separately.
#[test]
fn scales_with_live_pointers_across_branches() {
    assert_scales("live pointers, branches", 4, |n| {
        let generate_step =
            |i| format!("%v{i} =p copy 0; jnz 1, @t{i}, @j{i}; @t{i}; = v{i}; @j{i};");
        concat_generated(n, generate_step) + "safepoint;" + &generate_uses(n)
    });
}

#[test]
fn scales_with_irreducible_loops() {
    assert_scales("irreducible loops", 3, |n| {
        let entries = concat_generated(n, |i| format!("jnz %v0, @s{i}, @n{i}; @n{i};"));
        let generate_state = |i: usize| {
            format!("@s{i}; v{0} = v{0}; jnz %v0, @s{1}, @s{2};", i % 6, i + 1, i.saturating_sub(1))
        };
        generate_defs(6)
            + &entries
            + &concat_generated(n, generate_state)
            + &format!("@s{n};")
            + &generate_uses(6)
    });
}

#[test]
fn scales_with_swapping_phis() {
    assert_scales("phis that swap", 3, |n| {
        let n = n & !1;
        let phis =
            concat_generated(n, |i| format!("%v{i} =l phi @start %u{i}, @loop %v{};", i ^ 1));
        let inputs = concat_generated(n, |i| format!("u{i} =;"));
        inputs + "@loop;" + &phis + "jnz 1, @loop, @end; @end;" + &generate_uses(n)
    });
}

/// The checker is quadratic here: the phis start equal, and each iteration distinguishes only one.
#[test]
fn scales_with_shifting_phis() {
    assert_scales("phis that shift", 15, |n| {
        let phis = concat_generated(n, |i| format!("%v{i} =l phi @start 0, @loop %v{};", i + 1));
        format!("@loop; {phis} v{n} = v0; jnz 1, @loop, @end; @end")
    });
}

#[test]
fn scales_with_values_in_lifetime_holes() {
    let generate_pass = |n, order: &dyn Fn(usize) -> usize| {
        concat_generated(n, |i| format!("v{0} =; = v{0};", order(i)))
    };
    assert_scales("many values in holes", 6, |n| generate_pass(n, &|i| i).repeat(3));
    assert_scales("many values in nested holes", 4, |n| {
        generate_pass(n, &|i| i) + &generate_pass(n, &|i| n - 1 - i)
    });
}

#[test]
fn scales_with_lifetime_holes_across_calls() {
    assert_scales("holes and calls", 3, |n| {
        concat_generated(n, |i| format!("v{0} =; call $g(); = v{0};", i % 3))
    });
}

#[test]
fn scales_with_cold_blocks_under_pressure() {
    assert_scales("cold blocks", 6, |n| {
        let generate_hot_use = |i| {
            format!("= v{0}; t{i} = v{1}; jnz 1, @c{i}, @n{i}; @n{i}; = v{0};", i % 7, (i + 3) % 7)
        };
        let cold_blocks = concat_generated(n, |i| format!("@c{i}; = t{i}; jmp @n{i};"));
        generate_defs(7) + &concat_generated(n, generate_hot_use) + "ret;" + &cold_blocks + "@end"
    });
}

#[test]
fn scales_with_calls_with_same_arguments() {
    assert_scales("calls", 1, |n| {
        let arguments = concat_generated(6, |i| format!("l %v{i}, "));
        generate_defs(6) + &format!("call $g({arguments}l 0);").repeat(n) + &generate_uses(6)
    });
}

#[test]
fn scales_with_call_argument_count() {
    assert_scales("one wide call", 1, |n| {
        generate_defs(n) + &format!("call $g({}l 0)", concat_generated(n, |i| format!("l %v{i}, ")))
    });
}

#[test]
fn scales_with_derived_pointer_chain() {
    assert_scales("derived pointers", 3, |n| {
        let generate_step =
            |i| format!("%v{} =p add %v{i}, 0; jnz 1, @b{i}, @end; @b{i}; safepoint;", i + 1);
        format!("%v0 =p new 8; {} = v{n}; @end", concat_generated(n, generate_step))
    });
}
