//! Sample, corpus and generated programs.

use std::fs;
use std::path::Path;

use regscope::generate;

use super::environment::{get_corpus_path, get_repository_path, list_files};

const PROGRAM_EXTENSIONS: [&str; 9] =
    ["ssa", "tac", "iloc", "bril", "json", "s", "ll", "intervals", "graph"];

pub struct Sample {
    /// The path of the file, or the seed of a generated program.
    pub name: String,
    pub text: String,
}

impl Sample {
    pub fn generate(seed: u64, size: u32, asm: bool) -> Self {
        let text = generate::generate_program(seed, generate::Options { size, asm });
        Self { name: format!("seed {seed}"), text }
    }

    /// Returns the contents of the `.out` file beside the program, if there is one.
    pub fn read_expected_output(&self) -> Option<String> {
        fs::read_to_string(Path::new(&self.name).with_extension("out")).ok()
    }
}

/// Loads the programs under `directory`, in any notation.
pub fn load_samples_from(directory: &Path) -> Vec<Sample> {
    let mut samples = Vec::new();
    for path in list_files(directory) {
        if PROGRAM_EXTENSIONS.iter().any(|extension| path.extension() == Some(extension.as_ref())) {
            let text = fs::read_to_string(&path).unwrap();
            samples.push(Sample { name: path.display().to_string(), text });
        }
    }
    assert!(!samples.is_empty(), "{} has no programs", directory.display());
    samples
}

/// Loads the test programs and the page's examples.
pub fn load_samples() -> Vec<Sample> {
    let mut samples = load_samples_from(&get_repository_path("tests/programs"));
    samples.extend(load_samples_from(&get_repository_path("www/examples")));
    samples
}

/// Loads the QBE programs that each expose a classic allocator bug.
pub fn load_regression_programs() -> Vec<Sample> {
    load_samples_from(&get_repository_path("tests/programs/traps"))
}

/// Loads QBE's own tests.
pub fn load_qbe_corpus() -> Vec<Sample> {
    load_samples_from(&get_corpus_path("qbe"))
}
