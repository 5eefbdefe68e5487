//! Register allocation that explains and checks every decision.
//!
//! [`syntax::read`] turns text into functions. [`pipeline::compile`] allocates one, and
//! [`pipeline::Compiled::check`] proves the result. [`replay::Recording`] does both and keeps every
//! decision, which [`replay::Replay`] explains and [`scene`] draws.
//!
//! ```
//! use regscope::pipeline::{Algorithm, Settings, compile};
//!
//! let module = regscope::syntax::read("c = a + b\nreturn c * a").unwrap();
//! let compiled = compile(&module.functions[0], &Settings::new(Algorithm::Irc, 2)).unwrap();
//! assert!(compiled.check().is_ok());
//! assert_eq!(compiled.stats().stores, 0);
//! ```
//!
//! Each module uses only those listed before it.

pub mod support;

pub mod target;

pub mod ir;

pub mod generate;

pub mod syntax;

pub mod allocation;

pub mod verify;

pub mod run;

pub mod trace;

pub mod analysis;

mod compiled;

pub mod explain;

pub mod regalloc;

pub mod pipeline;

pub mod recording;

pub mod import;

pub mod replay;

pub mod scene;

pub mod app;

#[cfg(all(target_arch = "wasm32", feature = "web"))]
pub mod web;
