//! Random machines, `asm` constraints and precolored programs. Each must be rejected for a
//! conflict that it has, or be allocated, pass the checker and behave like the source program.

use regscope::generate::{self, Random};
use regscope::pipeline::{Settings, build_program, compile_all};
use regscope::run::Program;
use regscope::target::Target;

use super::rejections::is_justified;
use crate::common::{
    GC_STRESS, format_cli_options, generate_settings, get_env_number, parse_module, run_main,
};

const DEFAULT_PROGRAM_COUNT: u64 = 300;

/// Samples up to `count` of `names` without replacement.
fn sample_names<'a>(random: &mut Random, names: &[&'a str], count: usize) -> Vec<&'a str> {
    let mut remaining_names = names.to_vec();
    Vec::from_iter(
        (0..count.min(names.len()))
            .map(|_| remaining_names.swap_remove(random.next_index(remaining_names.len()))),
    )
}

fn generate_machine(random: &mut Random) -> String {
    let count = 4 + random.next_index(4);
    let integer_names = &["r0", "r1", "r2", "r3", "r4", "r5", "r6"][..count];
    let mut text =
        format!("machine random {{\nregisters: {}\nfloat: f0 f1 f2 f3\n", integer_names.join(" "));
    let shuffled_names =
        sample_names(random, &[integer_names, &["f0", "f1", "f2", "f3"]].concat(), usize::MAX);
    let (callee_saved, caller_saved) =
        shuffled_names.split_at(random.next_index(shuffled_names.len()));
    let [arguments, results] = [5, 4].map(|limit| random.next_index(limit));
    let lists = [
        ("callee-saved", callee_saved.to_vec()),
        ("arguments", sample_names(random, caller_saved, arguments)),
        ("results", sample_names(random, caller_saved, results)),
        ("division", sample_names(random, integer_names, 2)),
        ("shift-count", sample_names(random, integer_names, 1)),
        ("two-address", Vec::new()),
    ];
    for (key, names) in lists.into_iter().filter(|_| !random.sample_one_in(4)) {
        text += &format!("{key}: {}\n", names.join(" "));
    }
    text + "}\n"
}

/// At least `min_success_percent` of the attempts must be allocated rather than rejected. A sample
/// smaller than the default, as when reproducing one seed, is too small for that assertion.
fn check_random_programs(
    should_run: bool,
    min_success_percent: usize,
    generate_text: impl Fn(u64, &mut Random) -> String,
) {
    let (first_seed, mut attempt_count, mut success_count) =
        (get_env_number("REGSCOPE_SEED", 0), 0, 0);
    let program_count = get_env_number("REGSCOPE_PROGRAMS", DEFAULT_PROGRAM_COUNT);
    for seed in first_seed..first_seed + program_count {
        let mut random = Random::new(!seed);
        let text = generate_text(seed, &mut random);
        let module = parse_module(&text);
        let expected =
            should_run.then(|| run_main(Program::as_written(&module).unwrap(), GC_STRESS));
        let is_teaching_target = |settings: &Settings| settings.target == Target::Teaching;
        for settings in generate_settings(&mut random).into_iter().filter(is_teaching_target) {
            attempt_count += 1;
            let context = format!("seed {seed}, {}\n{text}", format_cli_options(&settings));
            let result =
                std::panic::catch_unwind(|| compile_all(&module, &settings)).expect(&context);
            let functions = match result {
                Ok(functions) => functions,
                Err(error) => {
                    let is_valid = module
                        .functions
                        .iter()
                        .any(|function| is_justified(&error, function, &settings));
                    assert!(is_valid, "unjustified error {error:?}: {context}");
                    continue;
                }
            };
            success_count += 1;
            for compiled in &functions {
                if let Err(error) = compiled.check() {
                    panic!("{error}: {context}\n{}", compiled.printer().listing());
                }
            }
            let actual = should_run.then(|| {
                run_main(build_program(&module, &settings, &functions).unwrap(), GC_STRESS)
            });
            assert_eq!(actual, expected, "{context}");
        }
    }
    if program_count >= DEFAULT_PROGRAM_COUNT {
        assert!(
            100 * success_count >= min_success_percent * attempt_count,
            "allocated only {success_count} of {attempt_count}"
        );
    }
}

#[test]
fn preserves_behavior_on_random_machines() {
    check_random_programs(true, 100, |seed, random| {
        generate_machine(random)
            + &generate::generate_program(seed, generate::Options { size: 15, asm: false })
    });
}

/// Straight-line code in two nested loops.
fn generate_nested_loops(
    random: &mut Random,
    format_jump: impl Fn(&str) -> String,
    mut generate_statement: impl FnMut(&mut Random) -> String,
) -> String {
    let separators = [
        format_jump("outer:"),
        format_jump("inner:"),
        format_jump("inner"),
        format_jump("outer"),
        String::new(),
    ];
    let mut generate_block = |separator: String| {
        String::from_iter((0..random.next_below(5)).map(|_| generate_statement(random) + "\n"))
            + &separator
            + "\n"
    };
    separators.map(&mut generate_block).concat()
}

#[test]
fn satisfies_or_rejects_random_asm_constraints() {
    const NAMES: [&str; 6] = ["%a", "%b", "%c", "%d", "%e", "%f"];
    check_random_programs(false, 75, |_, random| {
        let format_jump = |label: &str| match label.strip_suffix(':') {
            Some(label) => format!("@{label}"),
            None => format!("jnz %a, @{label}, @after_{label}\n@after_{label}"),
        };
        let body = generate_nested_loops(random, format_jump, |random| {
            let generate_constraint = |random: &mut Random| match random.next_below(6) {
                0 => format!(" in r{}", random.next_below(4)),
                1 => " anywhere".to_owned(),
                _ => String::new(),
            };
            let [use_count, def_count, clobbers] = [3, 3, 4].map(|limit| random.next_index(limit));
            let uses = Vec::from_iter(
                (0..use_count)
                    .map(|_| format!("{}{}", random.choose(&NAMES), generate_constraint(random))),
            );
            let defs =
                Vec::from_iter(sample_names(random, &NAMES, def_count).into_iter().map(|name| {
                    format!(
                        "{} l {name}{}",
                        random.choose(&["", "", "early"]),
                        generate_constraint(random)
                    )
                }));
            let clobbers = sample_names(random, &["r0", "r1", "r2", "r3"], clobbers / 3).join(", ");
            match random.sample_one_in(6) {
                true => format!("call $g(l {})", random.choose(&NAMES)),
                false => format!(
                    "asm \"op\" use({}) def({}) clobber({clobbers})",
                    uses.join(", "),
                    defs.join(", ")
                ),
            }
        });
        let parameters = NAMES.map(|name| format!("l {name}")).join(", ");
        format!("{}function $f({parameters}) {{\n@start\n{body}ret\n}}\n", generate_machine(random))
    });
}

#[test]
fn preserves_behavior_or_rejects_precolored_programs() {
    const NAMES: [&str; 8] = ["a", "b", "c", "d", "e", "f", "r0", "r1"];
    check_random_programs(true, 60, |_, random| {
        let format_jump = |label: &str| match label.ends_with(':') {
            true => label.to_owned(),
            false => format!("fuel = fuel - 1\nif fuel > 0 goto {label}"),
        };
        let body = generate_nested_loops(random, format_jump, |random| {
            let [to, left, right] = [(); 3].map(|()| random.choose(&NAMES));
            match random.choose(&["+", "-", "-", "*", "=", "=", "=", "<<", "%", "r", "r"]) {
                "=" => format!("{to} = {left}"),
                "%" => format!("t = {right} | 1\nt = t & 255\n{to} = {left} % t"),
                "r" => format!("print {left}\nr0 = a\nr1 = b"),
                operator => format!("{to} = {left} {operator} {right}"),
            }
        });
        let initializers =
            String::from_iter(NAMES.iter().zip(1..).map(|(name, n)| format!("{name} = {n}\n")));
        format!(
            "{}fuel = 5\n{initializers}{body}print a, b, c, d, e, f\n",
            generate_machine(random)
        )
    });
}

#[test]
fn allocates_or_rejects_random_x86_programs() {
    const NAMES: [&str; 8] = ["a", "b", "c", "d", "e", "f", "%rbx", "%rax"];
    check_random_programs(false, 70, |_, random| {
        let format_jump = |label: &str| {
            if label.ends_with(':') { label.to_owned() } else { format!("jne {label}") }
        };
        let body = generate_nested_loops(random, format_jump, |random| {
            let [from, to] = [(); 2].map(|()| random.choose(&NAMES));
            match random.choose(&["movq", "movq", "addq", "cmpq", "leaq", "salq", "idivq", "callq"])
            {
                "leaq" => format!("leaq 8({from},{to}), {to}"),
                "salq" => format!("movq {from}, %rcx\nsalq %cl, {to}"),
                "idivq" => format!("movq {to}, %rax\ncqto\nidivq {from}\nmovq %rdx, {to}"),
                "callq" => format!("movq {from}, %rdi\ncallq g\nmovq %rax, {to}"),
                other => format!("{other} {from}, {to}"),
            }
        });
        String::from_iter(NAMES.map(|name| format!("movq $1, {name}\n"))) + &body
    });
}
