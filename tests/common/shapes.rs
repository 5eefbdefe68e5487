//! Generators of functions of any size, in shorthand. The benchmarks use them to measure scaling.

pub struct FunctionShape {
    pub name: &'static str,
    pub insts_per_unit: usize,
    /// Generates the statements for a number of units.
    pub generate: fn(usize) -> String,
}

pub const FUNCTION_SHAPES: [FunctionShape; 6] = [
    FunctionShape { name: "straight line", insts_per_unit: 1, generate: generate_straight_line },
    FunctionShape { name: "deep loops", insts_per_unit: 4, generate: generate_deep_loops },
    FunctionShape { name: "wide switch", insts_per_unit: 3, generate: generate_wide_switch },
    FunctionShape {
        name: "many live values",
        insts_per_unit: 2,
        generate: |n| generate_defs(n) + &generate_uses(n),
    },
    FunctionShape { name: "many holes", insts_per_unit: 2, generate: generate_many_holes },
    FunctionShape {
        name: "many safepoints",
        insts_per_unit: 4,
        generate: generate_many_safepoints,
    },
];

pub fn concat_generated(count: usize, generate: impl Fn(usize) -> String) -> String {
    (0..count).map(generate).collect()
}

pub fn generate_defs(count: usize) -> String {
    concat_generated(count, |i| format!("v{i} =;"))
}

pub fn generate_uses(count: usize) -> String {
    concat_generated(count, |i| format!("= v{i};"))
}

fn generate_straight_line(n: usize) -> String {
    generate_defs(8) + &concat_generated(n, |i| format!("v{} = v{i} v{};", i + 8, i + 5))
}

fn generate_deep_loops(n: usize) -> String {
    let headers =
        concat_generated(n, |i| format!("v{i} =; @h{i}; jnz %v{i}, @b{i}, @e{i}; @b{i};"));
    headers + &concat_generated(n, |i| format!("v{0} = v{0}; jmp @h{0}; @e{0};", n - 1 - i))
}

fn generate_wide_switch(n: usize) -> String {
    let tests = concat_generated(n, |i| format!("jnz %v0, @c{i}, @n{i}; @n{i};"));
    let cases = concat_generated(n, |i| format!("@c{i}; t{i} = v{}; jmp @end;", i % 6));
    let inputs = concat_generated(n - 1, |i| format!(", @c{0} %t{0}", i + 1));
    generate_defs(6) + &tests + &cases + &format!("@end; %p =l phi @c0 %t0{inputs}; = p")
}

fn generate_many_holes(n: usize) -> String {
    concat_generated(n, |i| format!("v{} =; = v{};", (i + 5) % 7, i % 7))
}

fn generate_many_safepoints(n: usize) -> String {
    let prologue = concat_generated(10, |i| format!("%v{i} =p new 16; %d{i} =p add %v{i}, 8;"));
    let generate_step =
        |i| format!("%v{0} =p new 16; %d{0} =p add %v{0}, 8; safepoint; = d{i};", i + 10);
    prologue + &concat_generated(n, generate_step)
}
