//! Helpers that several test modules share.

mod allocate;
mod environment;
mod machine;
mod parse;
mod replay;
mod samples;
#[cfg(debug_assertions)]
pub mod scaling;
mod scene;
mod settings;
pub mod shapes;

pub use allocate::*;
pub use environment::*;
pub use machine::*;
pub use parse::*;
pub use replay::*;
pub use samples::*;
pub use scene::*;
pub use settings::*;
