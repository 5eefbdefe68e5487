//! Assembles allocated x86 programs with `cc`, and runs them on the host.

mod generator;

use std::fs;
use std::process::Command;

use regscope::allocation::listing::format_assembly;
use regscope::pipeline::{Algorithm, Compiled, Settings};

use crate::common::{
    allocate_all, format_cli_options, get_env_number, get_repository_path, get_temp_path,
    parse_module,
};
use generator::Generator;

/// Allocating and assembling costs more than the other properties do for each program.
const PROGRAM_COUNT_DIVISOR: u64 = 15;

fn compile_to_assembly(text: &str, settings: &Settings) -> String {
    let module = parse_module(text);
    format_assembly(allocate_all(&module, settings, text).iter().map(Compiled::printer)).unwrap()
}

fn list_settings() -> impl Iterator<Item = Settings> {
    Algorithm::ALL.into_iter().flat_map(|algorithm| {
        [3, 4, 7, 14].map(|count| Settings::new(algorithm, count).with_registers(count))
    })
}

/// Returns the result of each function of `names`, up to the first that crashes.
fn run_natively(file_stem: &str, assembly: &str, names: &[String]) -> Vec<String> {
    let (executable, source) = (get_temp_path(file_stem), get_temp_path(&format!("{file_stem}.s")));
    let table =
        format!(".data\n.globl function_table\nfunction_table: .quad {}, 0", names.join(", "));
    fs::write(&source, format!("{assembly}\n{table}\n")).unwrap();
    let support_files = ["driver.c", "runtime.s"]
        .map(|name| get_repository_path(&format!("tests/syntax/native/{name}")));
    let build =
        Command::new("cc").arg("-o").args([&executable, &source]).args(support_files).output();
    let build = build.expect("cannot run `cc`");
    assert!(build.status.success(), "{}", String::from_utf8_lossy(&build.stderr));
    let output = Command::new(executable).output().unwrap();
    String::from_utf8(output.stdout).unwrap().lines().map(str::to_owned).collect()
}

/// Asserts that `source`, under all settings, computes what `reference` does. Both define the
/// function `NAME`; every global label must start with that.
fn assert_match_references(file_stem: &str, programs: &[(String, String)]) {
    let (mut assembly, mut names) = (String::new(), Vec::new());
    for (index, (source, reference)) in programs.iter().enumerate() {
        names.push(format!("reference{index}"));
        assembly += &format!(".text\n{}\n", reference.replace("NAME", &names[names.len() - 1]));
        for settings in list_settings() {
            let name = format!("allocated{}", names.len());
            assembly += &compile_to_assembly(&source.replace("NAME", &name), &settings);
            names.push(name);
        }
    }
    let mut results = run_natively(file_stem, &assembly, &names).into_iter();
    for (source, reference) in programs {
        let expected = results.next().unwrap_or_else(|| panic!("this crashed:\n{reference}"));
        for settings in list_settings() {
            assert_eq!(
                results.next().as_ref(),
                Some(&expected),
                "{}\n{source}\n{}",
                format_cli_options(&settings),
                compile_to_assembly(source, &settings)
            );
        }
    }
}

#[test]
fn random_programs_match_their_references() {
    let first_seed = get_env_number("REGSCOPE_SEED", 0);
    let count = get_env_number("REGSCOPE_PROGRAMS", 300).div_ceil(PROGRAM_COUNT_DIVISOR);
    let programs = (first_seed..first_seed + count).map(|seed| {
        let Generator { source, reference, .. } = Generator::generate("NAME", seed);
        (format!("# seed {seed}\n{source}"), reference)
    });
    assert_match_references("native-random", &Vec::from_iter(programs));
}

#[test]
fn stack_arguments_and_indirect_calls_work() {
    let stack_arguments = "NAME: pushq $0; pushq $9; pushq $4; callq NAME.subtract; addq $24, %rsp
        pushq %rax; movq %rax, %rdi; movq 16(%rsp), %rsi; movq $0, %rax; callq hash_arguments
        popq %rdx; addq %rdx, %rax; retq
        NAME.subtract: movq 16(%rsp), %rax; subq 8(%rsp), %rax; retq";
    let indirect_source =
        "NAME: leaq hash_arguments(%rip), f; movq $2, %rsi; movb $1, %al; callq *f
        movq %rax, %rdi; pushq $5; movq $3, %rsi; movb $0, %al; callq *f, 2; popq x
        addq x, %rax; retq";
    let indirect_reference = "NAME: pushq $5; movq $2, %rsi; movb $1, %al; callq hash_arguments
        movq %rax, %rdi; movq $3, %rsi; movb $0, %al; callq hash_arguments; popq %rcx
        addq %rcx, %rax; retq";
    let programs = [
        (format!(".globl NAME\n{stack_arguments}"), stack_arguments.to_owned()),
        (format!(".globl NAME\n{indirect_source}"), indirect_reference.to_owned()),
    ];
    assert_match_references("native-calls", &programs);
}
