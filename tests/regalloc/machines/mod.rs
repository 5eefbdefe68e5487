//! Tests the constraints of built-in and declared machines, and that the checker and the
//! interpreter enforce them.

mod errors;
mod mutations;
mod operand_rules;
mod random;
mod random_rules;
mod rejections;
mod rules;

use regscope::pipeline::{Compiled, Settings};
use regscope::target::Target;

use crate::common::{allocate_all, parse_module};

#[track_caller]
fn allocate(text: &str, target: Target) -> Compiled<'static> {
    allocate_all(&parse_module(text), &Settings::default().with_target(target), text)
        .remove(0)
        .into_owned()
}

/// The listing without its labels and comments, on one line.
fn render_code(compiled: &Compiled) -> String {
    let (listing, comment_prefix) =
        (compiled.printer().listing(), compiled.printer().comment_prefix());
    let lines = listing.lines().map(|line| line.split(comment_prefix).next().unwrap().trim());
    let lines = lines.filter(|line| !["", "}", "@start"].contains(line));
    Vec::from_iter(lines).join("; ")
}
