//! Environment variables and directories.

use std::env;
use std::path::{Path, PathBuf};

/// Returns the number in the environment variable `variable`, or `default` if it is unset.
pub fn get_env_number(variable: &str, default: u64) -> u64 {
    env::var(variable).map_or(default, |text| text.parse().expect(variable))
}

pub fn get_repository_path(relative_path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative_path)
}

pub fn get_corpus_path(relative_path: &str) -> PathBuf {
    let directory = env::var_os("REGSCOPE_CORPUS");
    Path::new(&directory.expect("set REGSCOPE_CORPUS to the corpus directory")).join(relative_path)
}

pub fn get_llvm_corpus_directory() -> PathBuf {
    let directory = env::var_os("REGSCOPE_LLVM_CORPUS");
    directory.expect("set REGSCOPE_LLVM_CORPUS to the output of tools/llvm-corpus").into()
}

/// Returns a path in the working directory of the command-line tests.
pub fn get_temp_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(name)
}

/// Returns the entries of `directory`, sorted.
pub fn list_directory(directory: &Path) -> Vec<PathBuf> {
    let entries = directory.read_dir().unwrap_or_else(|error| panic!("{directory:?}: {error}"));
    let mut paths = Vec::from_iter(entries.map(|entry| entry.unwrap().path()));
    paths.sort();
    paths
}

/// Returns the files in `directory` and its subdirectories, sorted.
pub fn list_files(directory: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for path in list_directory(directory) {
        if path.is_dir() {
            files.extend(list_files(&path));
        } else {
            files.push(path);
        }
    }
    files
}
