//! The dependency rules between the top-level modules of `src`.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use crate::common::{get_repository_path, list_files};

/// Returns the top-level modules in the order in which `src/lib.rs` declares them.
fn read_layers() -> Vec<String> {
    let text = fs::read_to_string(get_repository_path("src/lib.rs")).unwrap();
    let declarations = text.lines().map(|line| line.trim_start_matches("pub "));
    declarations
        .filter_map(|line| Some(line.strip_prefix("mod ")?.strip_suffix(';')?.to_owned()))
        .collect()
}

fn get_leading_identifier(text: &str) -> &str {
    text.split(|character: char| !character.is_alphanumeric() && character != '_').next().unwrap()
}

/// Returns the first segment of `path`, or of each of its members if it is a `{...}` group.
fn find_first_segments(path: &str) -> Vec<&str> {
    if !path.starts_with('{') {
        return vec![get_leading_identifier(path)];
    }
    let mut segments = Vec::new();
    let mut depth = 0;
    for (offset, character) in path.char_indices() {
        match character {
            '{' => depth += 1,
            '}' if depth == 1 => break,
            '}' => depth -= 1,
            _ => {}
        }
        if depth == 1 && matches!(character, '{' | ',') {
            segments.push(get_leading_identifier(path[offset + 1..].trim_start()));
        }
    }
    segments
}

/// Returns the names that `source` reaches through the crate root, outside comments. `depth` is the
/// number of `super::` segments that lead from its module to the root.
fn find_dependencies(source: &str, depth: usize) -> BTreeSet<String> {
    let lines = source.lines().filter(|line| !line.trim_start().starts_with("//"));
    let code = Vec::from_iter(lines).join("\n");
    let mut names = BTreeSet::new();
    for prefix in ["crate::".to_owned(), "super::".repeat(depth)] {
        for (offset, _) in code.match_indices(&prefix) {
            let segments = find_first_segments(&code[offset + prefix.len()..]);
            names.extend(segments.into_iter().map(str::to_owned));
        }
    }
    names
}

/// Describes each use of one of the `forbidden_modules` modules in a file of `module`.
fn find_violations(module: &str, forbidden_modules: &[String]) -> Vec<String> {
    let source_directory = get_repository_path("src");
    let files = list_files(&source_directory);
    let mut paths =
        Vec::from_iter(files.iter().map(|path| path.strip_prefix(&source_directory).unwrap()));
    paths.retain(|path| path.starts_with(module) || path.with_extension("") == Path::new(module));
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "rs"));
    assert!(!paths.is_empty(), "module `{module}` has no files");

    let mut violations = Vec::new();
    for path in paths {
        let source = fs::read_to_string(source_directory.join(path)).unwrap();
        let depth = path.components().count() - usize::from(path.ends_with("mod.rs"));
        for name in find_dependencies(&source, depth) {
            if forbidden_modules.contains(&name) {
                violations.push(format!("src/{} uses `{name}`", path.display()));
            }
        }
    }
    violations
}

#[test]
fn finds_dependencies_in_paths_and_groups() {
    let source = "use crate::{ir::{Block, Value},\n run};\n// crate::scene\n\
                  use super::sibling;\nfn f() { super::super::trace::g(); crate::app::h(); }";
    assert_eq!(Vec::from_iter(find_dependencies(source, 2)), ["app", "ir", "run", "trace"]);
}

#[test]
fn modules_use_only_earlier_modules() {
    let layers = read_layers();
    assert!(layers.len() > 10, "{layers:?}");
    let mut violations = Vec::new();
    for (index, module) in layers.iter().enumerate() {
        violations.extend(find_violations(module, &layers[index + 1..]));
    }
    assert!(violations.is_empty(), "{violations:#?}");
}

/// A bug that they shared with the allocators would go undetected. Their dependencies are covered
/// too, since those precede them.
#[test]
fn checker_and_interpreter_are_independent_of_allocators() {
    let layers = read_layers();
    let get_index = |name: &str| layers.iter().position(|layer| layer == name).unwrap();
    let forbidden_modules = ["analysis", "regalloc"].map(str::to_owned);
    for module in ["verify", "run"] {
        assert_eq!(find_violations(module, &forbidden_modules), Vec::<String>::new());
        assert!(forbidden_modules.iter().all(|name| get_index(module) < get_index(name)));
    }
}
