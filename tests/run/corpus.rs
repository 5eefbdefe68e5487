//! QBE's test suite, with the pass criteria of QBE's test runner.

use std::path::Path;

use regscope::run::{Options, Run, Status};

use crate::common::{GC_STRESS, Sample, load_qbe_corpus, parse_module};
use crate::run::harness::{NO_ARGUMENTS, load_all_configurations, run_to_completion};

const C_DRIVER_PROGRAMS: &str = "abi1 abi2 abi3 abi4 abi5 abi6 abi7 abi8 abi9 align cmp1 collatz conaddr \
    copy cup dark double env eucl euclc fixarg fold1 fpcnv gvn1 gvn2 ifc isel1 isel2 isel3 isel4 isel6 \
    ldbits ldhoist load1 load2 loop max mem1 philv prime rega1 spill1 strcmp strspn sum vararg1 vararg2";
const PROGRAMS_WITHOUT_MAIN: &str = "_alt _chacha20 _dragon _fix1 _fix2 _fix3 _fix4 _gcm1 _gcm2 _live \
    _load-elim _rpo _spill1 _spill2 _spill3";
const THREADED_PROGRAMS: &str = "tls";
/// These declare no expected output, and have a separate test below.
const BRAINFUCK_PROGRAMS: &str = "_bf99 _bfmandel";

fn load_named_programs() -> impl Iterator<Item = (String, String)> {
    let corpus = load_qbe_corpus().into_iter();
    corpus.map(|Sample { name, text }| {
        (Path::new(&name).file_stem().unwrap().to_str().unwrap().to_owned(), text)
    })
}

fn parse_expected_output(text: &str) -> Option<String> {
    let (_, remaining) = text.split_once("# >>> output\n")?;
    let lines = remaining.lines().take_while(|line| !line.starts_with("# <<<"));
    let output_lines = lines.map(|line| line.strip_prefix("# ").unwrap_or(line));
    Some(output_lines.flat_map(|line| [line.strip_suffix('#').unwrap_or(line), "\n"]).collect())
}

#[test]
#[ignore = "needs the corpus"]
fn standalone_programs_print_expected_output() {
    let mut passed_count = 0;
    for (file, text) in load_named_programs() {
        let is_listed_in = |list: &str| list.split(' ').any(|name| name == file);
        let has_main =
            parse_module(&text).functions.iter().any(|function| function.name == "$main");
        let has_driver = text.contains("# >>> driver");
        assert_eq!(is_listed_in(C_DRIVER_PROGRAMS), has_driver, "{file}");
        assert_eq!(is_listed_in(PROGRAMS_WITHOUT_MAIN), !has_driver && !has_main, "{file}");
        assert_eq!(is_listed_in(THREADED_PROGRAMS), text.contains("$pthread_create"), "{file}");
        if [C_DRIVER_PROGRAMS, PROGRAMS_WITHOUT_MAIN, THREADED_PROGRAMS, BRAINFUCK_PROGRAMS]
            .into_iter()
            .any(is_listed_in)
        {
            continue;
        }
        for (configuration, program) in load_all_configurations(&text) {
            let (output, status) =
                run_to_completion(Run::main(program, &[&file, "a", "b", "c"], GC_STRESS).unwrap());
            assert_eq!(status.exit_code(), Some(0), "{file}, {configuration}: {status:?}");
            assert_eq!(
                output,
                parse_expected_output(&text).unwrap_or_default(),
                "{file}, {configuration}"
            );
        }
        passed_count += 1;
    }
    assert_eq!(passed_count, 11);
}

/// `_bfmandel` takes billions of steps, so only its first line is compared.
#[test]
#[ignore = "needs the corpus"]
fn largest_functions_match_across_configurations() {
    let cases = [
        ("_bf99", usize::MAX, "\n\n99 bottles of beer on the wall\n99 bottles of beer\n"),
        ("_bfmandel", 130, "AAAAAAAAAAAAAAAABBBBBBBBBBBBBBBCCCCCCCC"),
    ];
    for (file, bytes, expected_prefix) in cases {
        let (_, text) = load_named_programs().find(|(name, _)| name == file).unwrap();
        let mut first_output = None;
        for (configuration, program) in load_all_configurations(&text) {
            let mut run = Run::main(program, NO_ARGUMENTS, Options::default()).unwrap();
            while run.output().len() < bytes && run.run(1 << 16) == &Status::Running {}
            assert!(
                !matches!(run.status(), Status::Trapped(_)),
                "{file}, {configuration}: {:?}",
                run.status()
            );
            let output = String::from_utf8_lossy(&run.output()[..bytes.min(run.output().len())]);
            assert!(output.starts_with(expected_prefix), "{file}, {configuration}");
            assert_eq!(
                &output,
                first_output.get_or_insert_with(|| output.to_string()),
                "{file}, {configuration}"
            );
        }
    }
}
