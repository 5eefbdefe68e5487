//! The native tests, as one binary whose modules mirror `src`.

mod analysis;
mod app;
mod cli;
mod common;
mod fixtures;
mod import;
mod ir;
mod layering;
mod regalloc;
mod replay;
mod run;
mod scene;
mod syntax;
mod target;
mod trace;
mod verify;
