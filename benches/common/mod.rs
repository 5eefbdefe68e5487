//! What the benchmarks measure: the corpora, the shapes, and the allocators.

// Each benchmark uses a part of this.
#![allow(dead_code)]

#[path = "../../tests/common/environment.rs"]
mod environment;
#[path = "../../tests/common/parse.rs"]
mod parse;
pub mod regalloc2_adapter;
#[path = "../../tests/common/shapes.rs"]
pub mod shapes;

use std::path::Path;

use regscope::ir::Function;
use regscope::pipeline::Settings;
use regscope::target::Target;

use self::environment::{get_llvm_corpus_directory, list_directory};

pub const REGISTER_COUNTS: [u8; 2] = [14, 6];
/// The instructions in the small and the large function of each shape.
const SIZES: [usize; 2] = [5_000, 50_000];

pub struct Corpus {
    pub name: String,
    pub functions: Vec<Function>,
}

impl Corpus {
    /// Loads one corpus for each file or directory in `REGSCOPE_LLVM_CORPUS`.
    pub fn load_all() -> Vec<Corpus> {
        list_directory(&get_llvm_corpus_directory()).iter().map(|path| Self::read(path)).collect()
    }

    fn read(path: &Path) -> Corpus {
        let files = if path.is_dir() { list_directory(path) } else { vec![path.to_owned()] };
        let parse_file =
            |file| parse::parse_module(&std::fs::read_to_string(file).unwrap()).functions;
        let name = path.file_stem().unwrap().to_string_lossy().into_owned();
        Corpus { name, functions: files.iter().flat_map(parse_file).collect() }
    }

    /// A corpus that contains only the largest function.
    pub fn extract_largest(&self) -> Corpus {
        let function =
            self.functions.iter().max_by_key(|function| function.insts().len()).unwrap().clone();
        Corpus { name: format!("`{}`", function.name), functions: vec![function] }
    }

    pub fn instruction_count(&self) -> usize {
        self.functions.iter().map(|function| function.insts().len()).sum()
    }
}

pub fn build_settings(registers: u8) -> Settings {
    Settings::default().with_target(Target::X86_64).with_registers(registers)
}

pub fn build_scaling_functions(shape: &shapes::FunctionShape) -> [Function; 2] {
    let generate_text =
        |size| parse::expand_shorthand(&(shape.generate)(size / shape.insts_per_unit));
    SIZES.map(|size| parse::parse_module(&generate_text(size)).functions.remove(0))
}

/// Prints a Markdown table header and returns true, unless the command line selects other tables.
pub fn begin_table(name: &str, caption: &str, headings: &[&str]) -> bool {
    let selected_names =
        Vec::from_iter(std::env::args().skip(1).filter(|argument| !argument.starts_with('-')));
    let is_selected =
        selected_names.is_empty() || selected_names.iter().any(|argument| argument == name);
    if is_selected {
        let separators = "--:|".repeat(headings.len() - 1);
        println!("\n{caption}\n\n| {} |\n|---|{separators}", headings.join(" | "));
    }
    is_selected
}

/// Formats `number` with thousands separators.
pub fn format_thousands(number: u64) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", format_thousands(thousands), number % 1000),
    }
}
