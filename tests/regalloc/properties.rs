//! Property tests on generated programs. `REGSCOPE_PROGRAMS` sets the number of programs, and
//! `REGSCOPE_SEED` the first seed.

use std::panic;

use regscope::allocation::listing::Line;
use regscope::generate::{self, Random};
use regscope::pipeline::{build_program, compile_traced};
use regscope::run::{self, Program};
use regscope::syntax::qbe;
use regscope::trace::Trace;

use crate::common::{
    GC_STRESS, allocate_all, format_cli_options, generate_settings, get_env_number, parse_module,
    run_main,
};

/// Most programs are small, so that a failure is easy to read.
fn for_each_program(asm: bool, property: fn(&str, &mut Random)) {
    let first_seed = get_env_number("REGSCOPE_SEED", 0);
    for seed in first_seed..first_seed + get_env_number("REGSCOPE_PROGRAMS", 300) {
        let mut random = Random::new(!seed);
        let max_size = random.choose(&[5, 15, 30, 100]);
        let size = random.next_below(max_size + 1);
        let text = generate::generate_program(seed, generate::Options { size, asm });
        let result = panic::catch_unwind(|| property(&text, &mut random.clone()));
        assert!(result.is_ok(), "{text}\nrepeat with REGSCOPE_SEED={seed} REGSCOPE_PROGRAMS=1");
    }
}

#[test]
fn allocation_passes_checker_and_equals_traced_allocation() {
    for_each_program(true, |text, random| {
        let module = parse_module(text);
        for settings in generate_settings(random) {
            let compiled = allocate_all(&module, &settings, "the program below");
            for (function, untraced_result) in module.functions.iter().zip(compiled) {
                let mut trace = Trace::default();
                let traced_result = compile_traced(function, &settings, &mut trace).unwrap();
                assert!(trace.step_count() > 0);
                assert!(traced_result == untraced_result, "{}", format_cli_options(&settings));
            }
        }
    });
}

#[test]
fn print_and_parse_round_trip() {
    for_each_program(true, |text, random| {
        let module = parse_module(text);
        let printed_text = qbe::write_module(&module);
        let reparsed_module = parse_module(&printed_text);
        assert_eq!(qbe::write_module(&reparsed_module), printed_text);

        // A printer that consistently dropped information would also pass the assertion above.
        let settings = generate_settings(random)[0];
        let [original_listings, reparsed_listings] = [&module, &reparsed_module].map(|module| {
            let compiled = allocate_all(module, &settings, "the program below");
            Vec::from_iter(compiled.iter().map(|function| function.printer().listing()))
        });
        assert_eq!(original_listings, reparsed_listings);
    });
}

#[test]
fn preserves_behavior_with_and_without_gc_stress() {
    for_each_program(false, |text, random| {
        let module = parse_module(text);
        let load_source_program = || Program::as_written(&module).unwrap();
        let expected = run_main(load_source_program(), run::Options::default());
        assert!(expected.1.exit_code().is_some() && !expected.0.is_empty(), "{expected:?}");
        assert_eq!(run_main(load_source_program(), GC_STRESS), expected);
        for settings in generate_settings(random) {
            let compiled = allocate_all(&module, &settings, "the program below");
            for run_options in [run::Options::default(), GC_STRESS] {
                let actual =
                    run_main(build_program(&module, &settings, &compiled).unwrap(), run_options);
                assert_eq!(actual, expected, "{} {run_options:?}", format_cli_options(&settings));
            }
        }
    });
}

#[test]
fn return_addresses_match_listing() {
    for_each_program(true, |text, random| {
        let (module, settings) = (parse_module(text), generate_settings(random));
        for compiled in allocate_all(&module, &settings[random.next_index(settings.len())], text) {
            let (function, mut expected) = (&compiled.function, (Vec::new(), 0));
            let code = compiled.allocation.code(function);
            code.for_each_line(|line, address| {
                expected.1 = address + line.bytes();
                if matches!(line, Line::Inst(inst) if function.inst(inst).kind.is_safepoint()) {
                    expected.0.push((line.inst(function), expected.1));
                }
            });
            assert_eq!(code.compute_return_addresses(), expected);
        }
    });
}
