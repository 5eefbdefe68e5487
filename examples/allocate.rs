//! Allocates a function, checks it, and prints the reason for each spill.
//!
//! Run it with `cargo run --example allocate`.

use regscope::pipeline::{Algorithm, Settings};
use regscope::replay::{Recording, Replay};
use regscope::syntax;

const PROGRAM: &str = "
live-in: x c
x2 = x * x
x3 = x2 * x
s = x3 + x2
t = s + x
return t + c
";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let module = syntax::read(PROGRAM).map_err(|errors| errors[0].message.clone())?;
    let settings = Settings::new(Algorithm::LinearScan, 3);
    let recording =
        Recording::make(&module.functions[0], settings).map_err(|error| error.message)?;
    recording.verdict.clone()?;

    let replay = Replay::new(recording);
    print!("{}", replay.compiled().printer().listing());
    for &step in &replay.spill_steps {
        println!("{}", replay.at(step).explain().body.spell(replay.compiled()));
    }
    Ok(())
}
