//! Embeds the built web page in the binary, for `regscope view`.
//!
//! `./dev build` passes the page's directory in `REGSCOPE_SITE`, and the packaged crate has it in
//! `site/`. An install from git builds it first. Other builds omit it and need no wasm tools.

use std::env;
use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-env-changed=REGSCOPE_SITE");
    let (root, output_directory) =
        (PathBuf::from(env::var("CARGO_MANIFEST_DIR")?), PathBuf::from(env::var("OUT_DIR")?));
    // Cargo creates `.cargo-ok` in its git checkouts.
    let is_git_install =
        root.join(".cargo-ok").exists() && option_env!("CARGO_PRIMARY_PACKAGE").is_some();
    let site = match env::var_os("REGSCOPE_SITE") {
        _ if env::var("CARGO_CFG_TARGET_ARCH")? == "wasm32" => None,
        Some(site) => Some(root.join(site)),
        None if root.join("site").is_dir() => Some(root.join("site")),
        None if is_git_install => Some(build_site(&root, &output_directory)?),
        None => None,
    };

    let mut files = Vec::new();
    if let Some(site) = site {
        println!("cargo::rerun-if-changed={}", site.display());
        for entry in fs::read_dir(site)? {
            let (name, path) = entry.map(|entry| (entry.file_name(), entry.path()))?;
            if path.is_file() {
                files.push(format!("({name:?}, include_bytes!({path:?})),"));
            }
        }
    }
    files.sort();
    Ok(fs::write(output_directory.join("site.rs"), format!("&[{}]", files.concat()))?)
}

fn build_site(root: &Path, output_directory: &Path) -> Result<PathBuf, Box<dyn Error>> {
    let site = output_directory.join("site");
    let mut command = Command::new(root.join("dev"));
    command.args(["exec", "trunk", "build", "--release", "--dist"]).arg(&site);
    // These variables describe the native build; the wasm build may use another toolchain.
    for name in ["CARGO", "CARGO_ENCODED_RUSTFLAGS", "RUSTC", "RUSTDOC", "TARGET", "HOST"] {
        command.env_remove(name);
    }
    match command.env("CARGO_TARGET_DIR", output_directory.join("wasm")).status()?.success() {
        true => Ok(site),
        false => Err("`trunk build` failed; see its output above".into()),
    }
}
