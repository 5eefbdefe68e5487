//! Any text is rejected with errors whose spans are valid, or each of its functions is allocated
//! correctly or rejected. `REGSCOPE_SYNTAX` names the notation, which is otherwise detected.

#![no_main]

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::LazyLock;

use regscope::generate::Random;
use regscope::ir::Module;
use regscope::regalloc::Switch;

use regscope::pipeline::{Algorithm, Settings, compile};
use regscope::support::Diagnostic;
use regscope::syntax::{self, Notation, qbe};

static NOTATION: LazyLock<Option<Notation>> =
    LazyLock::new(|| std::env::var("REGSCOPE_SYNTAX").ok().map(|name| name.parse().unwrap()));

fn assert_valid_span(text: &str, error: &Diagnostic) {
    assert!(text.get(error.span.bytes()).is_some(), "{error:?}");
    let line = 1 + text[..error.span.start as usize].matches('\n').count();
    assert_eq!(error.span.line as usize, line, "{error:?}");
    assert!(error.span.column(text) > 0 && !error.message.is_empty(), "{error:?}");
}

fn assert_round_trips(module: &Module) {
    let printed_text = qbe::write_module(module);
    let reparsed_module = syntax::read_as(&printed_text, Some("qbe".parse().unwrap()))
        .unwrap_or_else(|errors| panic!("{printed_text}{errors:?}"));
    assert_eq!(qbe::write_module(&reparsed_module), printed_text);
}

/// Derives the settings from the hash of `text`, so that an input is a plain source file.
fn derive_settings(text: &str) -> Settings {
    let mut random = Random::new(BuildHasherDefault::<DefaultHasher>::new().hash_one(text));
    let mut settings =
        Settings::new(random.choose(&Algorithm::ALL), 1 + random.next_below(5) as u8);
    if random.sample_one_in(2) {
        settings.switch_overrides =
            Switch::ALL.into_iter().map(|switch| (switch, random.sample_one_in(2))).collect();
    }
    settings
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let module = match syntax::read_as(text, *NOTATION) {
        Ok(module) => module,
        Err(errors) => {
            assert!(!errors.is_empty());
            return errors.iter().for_each(|error| assert_valid_span(text, error));
        }
    };
    let unparsed = module.unparsed.iter().flat_map(|function| &function.diagnostics);
    unparsed.chain(&module.notes).for_each(|error| assert_valid_span(text, error));
    if module.notation_name == "qbe" {
        assert_round_trips(&module);
    }
    let settings = derive_settings(text).with_supported_algorithm(module.source_kind);
    for function in &module.functions {
        match compile(function, &settings) {
            Ok(compiled) => {
                let listing = compiled.printer().listing();
                if let Err(error) = compiled.check() {
                    panic!("{error}\n{settings:?}\n{listing}");
                }
            }
            Err(error) => {
                assert_valid_span(text, &error);
                // These can have constraints that no register count satisfies.
                let has_constraints = text.contains("asm")
                    || text.contains("pin")
                    || function.machine.is_some()
                    || function.exercise.is_some();
                // Factor's numbering counts the result of a three-operand instruction as a fourth.
                assert!(settings.registers < 4 || has_constraints, "{error:?}");
            }
        }
    }
});
