//! Mutation tests: injects faults into correct allocations. The checker must detect every fault
//! that changes the program's behavior. `REGSCOPE_MUTATED_PROGRAMS` sets the number of programs.

mod faults;

use regscope::generate::{self, Random};
use regscope::pipeline::{Compiled, build_program};
use regscope::run::Program;
use regscope::verify::CheckError;

use faults::InjectedFault;

use crate::common::{
    GC_STRESS, allocate_all, format_cli_options, generate_settings, get_env_number, parse_module,
    run_main,
};

/// Each kind of fault must change the behavior of at least this many mutants.
const MIN_MISCOMPILED_MUTANTS: u32 = 50;

#[derive(Clone, Copy, Default)]
struct MutantCounts {
    injected_count: u32,
    detected_count: u32,
    /// The detected mutants whose behavior differs. In the others, the fault is on a path that is
    /// not executed, or has no observable effect.
    miscompiled_count: u32,
}

/// Whether the message names the line, the value, the location and the location's content.
fn has_complete_message(error: &CheckError, mutant: &Compiled, fault: InjectedFault) -> bool {
    let words: Vec<_> = error.message.split([' ', ',', ':', ';']).collect();
    let (has_word, has_text) =
        (|word: &str| words.contains(&word), |text| error.message.contains(text));
    // An extra root or an inconsistent GC map overwrites no value, so the message may name none.
    let names_value = error.value.is_some_and(|value| has_word(mutant.function.value_name(value)))
        || matches!(fault, InjectedFault::StaleRoot) && has_text("as a root, but")
        || has_text("both as derived and as")
        || has_text("returns without the caller's");
    // For a violated machine constraint, the message names the required location instead.
    let describes_content = has_word("holds")
        || ["has it in", "has it at", "is written over", "clobbers that", "constant goes there"]
            .into_iter()
            .any(has_text)
        || ["would not follow its object", "writes both", "both as derived"]
            .into_iter()
            .any(has_text);
    words.windows(2).any(|pair| pair == ["line", &error.span.line.to_string()])
        && names_value
        && error
            .location
            .is_some_and(|location| has_word(&mutant.printer().location_name(location)))
        && describes_content
}

#[test]
fn checker_detects_every_miscompiled_mutant() {
    let mut counts_by_fault = InjectedFault::ALL.map(|_| MutantCounts::default());
    for seed in 0..get_env_number("REGSCOPE_MUTATED_PROGRAMS", 250) {
        let mut random = Random::new(!seed);
        let text = generate::generate_program(seed, generate::Options { size: 25, asm: false });
        let module = parse_module(&text);
        let expected = run_main(Program::as_written(&module).unwrap(), GC_STRESS);
        for settings in generate_settings(&mut random) {
            let mut compiled = allocate_all(&module, &settings, &text);
            for (fault, counts) in InjectedFault::ALL.into_iter().zip(&mut counts_by_fault) {
                let main = compiled.len() - 1;
                let index =
                    if random.sample_one_in(4) { random.next_index(compiled.len()) } else { main };
                let original = compiled[index].allocation.clone();
                if fault.inject(&mut compiled[index], &mut random).is_none() {
                    continue;
                }
                let mutant = &compiled[index];
                assert!(mutant.allocation != original, "{fault:?} changed nothing");
                let actual =
                    run_main(build_program(&module, &settings, &compiled).unwrap(), GC_STRESS);
                let check_result = mutant.check();
                if actual != expected
                    && !check_result
                        .as_ref()
                        .is_err_and(|error| has_complete_message(error, mutant, fault))
                {
                    let (listing, options) =
                        (mutant.printer().listing(), format_cli_options(&settings));
                    panic!(
                        "{text}\n{listing}\n{fault:?}, seed {seed}, {options}\n{actual:?}\n{check_result:?}"
                    );
                }
                counts.injected_count += 1;
                counts.detected_count += u32::from(check_result.is_err());
                counts.miscompiled_count += u32::from(actual != expected);
                compiled[index].allocation = original;
            }
        }
    }
    for (fault, MutantCounts { injected_count, detected_count, miscompiled_count }) in
        InjectedFault::ALL.into_iter().zip(counts_by_fault)
    {
        println!(
            "{fault:?}: {injected_count} made, {detected_count} caught, {miscompiled_count} misbehaved"
        );
        assert!(miscompiled_count >= MIN_MISCOMPILED_MUTANTS, "{fault:?}");
    }
}
