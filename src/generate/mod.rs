//! Random QBE programs that stress allocators. A seed gives the same text on every platform.
//!
//! Each program terminates, has defined behaviour, and prints a checksum of what it computed:
//! - every back edge decrements `%fuel`, and a function calls only earlier functions;
//! - a value is used only where a def dominates, or guarded by the flag that says it is defined;
//! - all defs of a variable respect its `VariableKind`, so pointers stay inside their objects;
//! - no address, NaN or out-of-range conversion reaches the output.
//!
//! No instruction needs more than three registers of a bank.

mod cfg;
mod function;
mod kind;
mod pointers;
mod random;
mod statements;

pub use random::Random;

use function::Signature;

const MAX_HELPER_COUNT: u32 = 3;
/// Helpers stay small, so that the running time is linear in the size.
const MAX_HELPER_SIZE: u32 = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// The number of statements in `$main`. Each becomes about five instructions.
    pub size: u32,
    /// Whether to include `asm` instructions, with which a program can be checked but not run.
    pub asm: bool,
}

pub fn generate_program(seed: u64, options: Options) -> String {
    let mut random = Random::new(seed);
    let (mut text, mut helpers) = (String::new(), Vec::new());
    for number in 0..random.next_below(MAX_HELPER_COUNT + 1) {
        let signature = Signature::generate(number, &mut random);
        let size = random.next_below(options.size.min(MAX_HELPER_SIZE) + 1);
        text += &function::generate_function(
            &signature,
            &helpers,
            Options { size, ..options },
            &mut random,
        );
        helpers.push(signature);
    }
    text + &function::generate_function(&Signature::main(), &helpers, options, &mut random)
}
