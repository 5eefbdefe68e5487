//! Real programs are allocated and pass the checker with every algorithm, on every machine.

use regscope::pipeline::{Algorithm, Settings};
use regscope::target::Target;

use crate::common::{
    Sample, allocate_all, load_qbe_corpus, load_regression_programs, parse_module,
};

fn assert_all_pass_checker(files: &[Sample]) {
    for Sample { name, text } in files {
        let module = parse_module(text);
        for algorithm in Algorithm::ALL {
            for (target, registers) in Target::ALL
                .into_iter()
                .flat_map(|target| [3, 4, 8, 14, 32].map(|count| (target, count)))
            {
                let settings = Settings::new(algorithm, registers)
                    .with_target(target)
                    .with_registers(registers);
                allocate_all(&module, &settings, name);
            }
        }
    }
}

#[test]
fn regression_programs_pass_checker() {
    let programs = load_regression_programs();
    assert_eq!(programs.len(), 11);
    assert_all_pass_checker(&programs);
}

#[test]
#[ignore = "needs the corpus"]
fn corpus_passes_checker() {
    let corpus = load_qbe_corpus();
    assert_eq!(corpus.len(), 76);
    assert_all_pass_checker(&corpus);
}
