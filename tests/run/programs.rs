//! Complete programs: the regression programs and randomly generated ones.

use regscope::generate;
use regscope::run::{Options, Run};

use crate::common::load_regression_programs;
use crate::run::harness::{NO_ARGUMENTS, assert_prints, load_source_program, run_to_completion};

#[test]
fn regression_programs_match_native_output() {
    for sample in load_regression_programs() {
        assert_prints(&sample.text, &sample.read_expected_output().unwrap());
    }
}

#[test]
fn random_programs_match_across_configurations() {
    for seed in 0..60 {
        let text = generate::generate_program(seed, generate::Options { size: 30, asm: false });
        let (output, _) = run_to_completion(
            Run::main(load_source_program(&text), NO_ARGUMENTS, Options::default()).unwrap(),
        );
        assert!(!output.is_empty(), "seed {seed}");
        assert_prints(&text, &output);
    }
}
